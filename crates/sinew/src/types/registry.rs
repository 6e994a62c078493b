//! The types that one world has met, by stable name.
//!
//! A save names its types, and only the program knows which Rust type each name stands for. So a world notes each
//! type when it first stores or registers it, which is also when two types with one name are caught.

use crate::error::Error;
use crate::kind::Kind;
use crate::raw::TypeInfo;
use fixedbitset::FixedBitSet;

pub(crate) struct Registry {
    /// By type index.
    known: FixedBitSet,
    /// By kind, then by name.
    sorted: Vec<&'static TypeInfo>,
}

impl Default for Registry {
    fn default() -> Registry {
        let mut registry = Registry { known: FixedBitSet::new(), sorted: Vec::new() };
        super::built_in().into_iter().for_each(|info| registry.add(info));
        registry
    }
}

impl Registry {
    /// Fails if another type of the same kind has the same stable name.
    #[inline]
    pub fn try_add(&mut self, info: &'static TypeInfo) -> Result<(), Error> {
        if self.known.contains(info.index.index()) { Ok(()) } else { self.add_new(info) }
    }

    /// Panics where `try_add` fails, since that is a mistake in the program's types.
    #[inline]
    pub fn add(&mut self, info: &'static TypeInfo) {
        if let Err(clash) = self.try_add(info) {
            panic!("{clash}");
        }
    }

    #[cold]
    fn add_new(&mut self, info: &'static TypeInfo) -> Result<(), Error> {
        match self.search(info.kind, info.name) {
            Ok(at) => {
                return Err(Error::NameClash {
                    name: info.name,
                    first: self.sorted[at].rust_name,
                    second: info.rust_name,
                });
            }
            Err(at) => self.sorted.insert(at, info),
        }
        self.known.grow_and_insert(info.index.index());
        Ok(())
    }

    pub fn find(&self, kind: Kind, name: &str) -> Option<&'static TypeInfo> {
        self.search(kind, name).ok().map(|at| self.sorted[at])
    }

    fn search(&self, kind: Kind, name: &str) -> Result<usize, usize> {
        self.sorted.binary_search_by(|info| info.kind.cmp(&kind).then(info.name.cmp(name)))
    }

    /// By kind, then by name.
    pub fn iter(&self) -> impl Iterator<Item = &'static TypeInfo> {
        self.sorted.iter().copied()
    }
}
