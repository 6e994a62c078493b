//! The types that one world has met, by stable name.
//!
//! A save names its types, and only the program knows which Rust type each name stands for. So a world notes each
//! type when it first stores or registers it, which is also when two types with one name are caught.

use crate::error::Error;
use crate::kind::Kind;
use crate::raw::{Numbering, TypeInfo};
use fixedbitset::FixedBitSet;

pub(crate) struct Registry {
    /// By type index.
    known: FixedBitSet,
    numbering: Numbering,
    /// By kind, then by name.
    sorted: Vec<&'static TypeInfo>,
    has_local_state: bool,
    /// Whether a save or a delta may add a type by bringing its definition.
    #[cfg(feature = "serde")]
    pub accepts_definitions: bool,
}

impl Default for Registry {
    fn default() -> Registry {
        let mut registry = Registry {
            known: FixedBitSet::new(),
            numbering: Numbering::default(),
            sorted: Vec::new(),
            has_local_state: false,
            #[cfg(feature = "serde")]
            accepts_definitions: true,
        };
        super::built_in().into_iter().for_each(|info| registry.add(info));
        registry
    }
}

pub(crate) fn clash(first: &TypeInfo, second: &TypeInfo) -> Error {
    if first.definition.or(second.definition).is_none() {
        return Error::NameClash { name: first.name, first: first.rust_name, second: second.rust_name };
    }
    let [old, new] = [first, second].map(|info| info.definition.unwrap_or(info.rust_name));
    Error::BadDefinition(format!(
        "this world has the {} {} as {old}, so it cannot also be {new}",
        first.kind.noun(),
        first.name
    ))
}

impl Registry {
    /// Panics if another type of the same kind has the same stable name, which is a mistake in the program's types.
    #[inline]
    pub fn add(&mut self, info: &'static TypeInfo) {
        if !self.knows(info)
            && let Err(clash) = self.add_new(info)
        {
            panic!("{clash}");
        }
    }

    /// Adds all or none of some types that have no clash among themselves, such as a snapshot's.
    pub fn try_add_all(&mut self, types: impl Iterator<Item = &'static TypeInfo>) -> Result<(), Error> {
        self.try_add_unknown(types).map(drop)
    }

    /// Like [`try_add_all`](Self::try_add_all), and gives those that were new.
    pub fn try_add_unknown(
        &mut self,
        types: impl Iterator<Item = &'static TypeInfo>,
    ) -> Result<Vec<&'static TypeInfo>, Error> {
        let mut new = Vec::new();
        // A snapshot's types are a nest of iterators, which `for` would walk slowly.
        types.filter(|info| !self.knows(info)).for_each(|info| {
            if !new.contains(&info) {
                new.push(info);
            }
        });
        new.iter().try_for_each(|info| self.free_place(info).map(drop))?;
        new.iter().try_for_each(|info| self.add_new(info))?;
        Ok(new)
    }

    /// Takes back types that have just been added, of which the world holds no value yet.
    pub fn withdraw(&mut self, types: &[&'static TypeInfo]) {
        types.iter().for_each(|info| self.known.remove(self.numbering.place(info.index)));
        self.sorted.retain(|info| self.known.contains(self.numbering.place(info.index)));
    }

    #[inline]
    fn knows(&self, info: &TypeInfo) -> bool {
        self.known.contains(self.numbering.place(info.index))
    }

    fn free_place(&self, info: &TypeInfo) -> Result<usize, Error> {
        match self.search(info.kind, info.name) {
            Ok(at) => Err(clash(self.sorted[at], info)),
            Err(at) => Ok(at),
        }
    }

    #[cold]
    fn add_new(&mut self, info: &'static TypeInfo) -> Result<(), Error> {
        self.sorted.insert(self.free_place(info)?, info);
        self.known.grow_and_insert(self.numbering.place(info.index));
        self.has_local_state |= info.options.local || info.requires_local();
        Ok(())
    }

    /// Whether one of its types is local, or requires one that is.
    pub fn has_local_state(&self) -> bool {
        self.has_local_state
    }

    pub fn find(&self, kind: Kind, name: &str) -> Option<&'static TypeInfo> {
        self.search(kind, name).ok().map(|at| self.sorted[at])
    }

    /// The type with this name, or else the one that formerly had it. Fails if several did.
    pub fn resolve(&self, kind: Kind, name: &str) -> Result<Option<&'static TypeInfo>, Error> {
        self.find(kind, name).map_or_else(|| self.formerly(kind, name), |info| Ok(Some(info)))
    }

    /// The type that has this among its former names. Fails if several do.
    pub fn formerly(&self, kind: Kind, name: &str) -> Result<Option<&'static TypeInfo>, Error> {
        let mut heirs = self.iter().filter(|info| info.kind == kind && info.former_names.contains(&name));
        match (heirs.next(), heirs.next()) {
            (Some(first), Some(second)) => {
                Err(Error::AmbiguousType { name: name.to_owned(), first: first.name, second: second.name })
            }
            (only, _) => Ok(only),
        }
    }

    fn search(&self, kind: Kind, name: &str) -> Result<usize, usize> {
        self.sorted.binary_search_by(|info| info.kind.cmp(&kind).then(info.name.cmp(name)))
    }

    /// By kind, then by name.
    pub fn iter(&self) -> impl Iterator<Item = &'static TypeInfo> {
        self.sorted.iter().copied()
    }
}
