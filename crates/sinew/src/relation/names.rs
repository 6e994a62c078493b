//! Entity names, unique under each parent, so that a path such as `game.monsters.Goblin` finds one entity.
//!
//! A name is looked up from its entity, and an entity from its parent and name. Only the first of those maps is in
//! a snapshot: a restore mends the second from the pages that differ.

use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{ByEntity, Capture, EntityIndex, Pages, Pass, Restore, TypeInfo, page_rows};
#[cfg(feature = "serde")]
use crate::store::Hasher;
use crate::store::{Aspect, Comparison, Store};
use crate::world::World;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::HashMap;
use std::sync::Arc;

/// Why the text cannot be one step of a path, if it cannot.
pub(crate) fn fault_in_name(name: &str) -> Option<&'static str> {
    if name.is_empty() {
        Some("a name cannot be empty")
    } else if name.contains('.') {
        Some("a name cannot contain a dot, which separates the steps of a path")
    } else if name.starts_with('#') {
        Some("a name cannot start with #, which stands for an unnamed entity in a path")
    } else {
        None
    }
}

/// Fails unless each step of the path is a valid name.
pub(crate) fn check_path(path: &str) -> Result<(), Error> {
    path.split('.')
        .find_map(fault_in_name)
        .map_or(Ok(()), |reason| Err(Error::BadPath { path: path.to_owned(), reason }))
}

/// The path of an entity, given it and then its ancestors. One without a name appears as its handle.
pub(crate) fn spell_path<'a>(
    upwards: impl Iterator<Item = Entity>,
    name: impl Fn(Entity) -> Option<&'a str>,
) -> String {
    let step = |entity| name(entity).map_or_else(|| format!("#{entity}"), str::to_owned);
    let mut steps: Vec<String> = upwards.map(step).collect();
    steps.reverse();
    steps.join(".")
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Name {
    /// The entity's `ChildOf` target. Kept here so that `holders` can be restored from the names alone.
    pub parent: Option<EntityIndex>,
    pub text: Arc<str>,
}

#[derive(Default)]
pub(crate) struct Names {
    by_entity: ByEntity<Option<Name>>,
    /// By parent.
    holders: FxHashMap<Option<EntityIndex>, Siblings>,
}

/// Up to this many names are compared one by one, which spares each instance of a prefab a map of its own.
const FEW_SIBLINGS: usize = 8;

/// The named children of one parent.
enum Siblings {
    Few(SmallVec<[EntityIndex; 4]>),
    /// Names may come from a file, so they get the keyed hasher.
    #[expect(clippy::box_collection, reason = "most parents have few, and should not pay for a map's size")]
    Many(Box<HashMap<Arc<str>, EntityIndex>>),
}

impl Names {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.holders.is_empty()
    }

    #[inline]
    pub fn get(&self, entity: EntityIndex) -> Option<&Name> {
        self.by_entity.get(entity.index())?.as_ref()
    }

    pub fn holder(&self, parent: Option<EntityIndex>, text: &str) -> Option<EntityIndex> {
        match self.holders.get(&parent)? {
            Siblings::Few(few) => {
                few.iter().copied().find(|&it| self.get(it).is_some_and(|name| *name.text == *text))
            }
            Siblings::Many(many) => many.get(text).copied(),
        }
    }

    pub fn frozen(&self) -> NamesData {
        NamesData(self.by_entity.capture())
    }

    /// The caller has checked that no sibling has the name.
    pub(super) fn set(&mut self, entity: EntityIndex, name: Name) {
        self.unfile(entity);
        *self.by_entity.reach(entity.index()) = Some(name);
        self.file(entity);
    }

    /// Files an entity's name, if it has one, under its new parent.
    pub(super) fn reparent(&mut self, entity: EntityIndex, parent: Option<EntityIndex>) {
        if let Some(name) = self.get(entity) {
            self.set(entity, Name { parent, text: Arc::clone(&name.text) });
        }
    }

    #[inline]
    pub fn remove(&mut self, entity: EntityIndex) {
        if self.get(entity).is_some() {
            self.unfile(entity);
            *self.by_entity.reach(entity.index()) = None;
        }
    }

    fn file(&mut self, entity: EntityIndex) {
        let name_of = |entity: EntityIndex| self.by_entity.get(entity.index())?.as_ref();
        let Some(name) = name_of(entity) else { return };
        let siblings = self.holders.entry(name.parent).or_insert_with(|| Siblings::Few(SmallVec::new()));
        match siblings {
            Siblings::Few(few) if few.len() < FEW_SIBLINGS => few.push(entity),
            Siblings::Few(few) => {
                let all =
                    few.iter().chain([&entity]).filter_map(|&it| Some((Arc::clone(&name_of(it)?.text), it)));
                *siblings = Siblings::Many(Box::new(all.collect()));
            }
            Siblings::Many(many) => _ = many.insert(Arc::clone(&name.text), entity),
        }
    }

    fn unfile(&mut self, entity: EntityIndex) {
        let Some(Some(name)) = self.by_entity.get(entity.index()) else { return };
        let is_empty = match self.holders.get_mut(&name.parent) {
            Some(Siblings::Few(few)) => {
                few.retain(|it| *it != entity);
                few.is_empty()
            }
            Some(Siblings::Many(many)) => many.remove(&name.text).is_some() && many.is_empty(),
            None => false,
        };
        if is_empty {
            self.holders.remove(&name.parent);
        }
    }
}

/// By entity.
#[derive(Default)]
pub(crate) struct NamesData(pub Pages<[Option<Name>]>);

impl NamesData {
    pub fn get(&self, entity: EntityIndex) -> Option<&str> {
        Some(&self.0.get(entity.index())?.as_ref()?.text)
    }

    /// In order of entity.
    #[cfg(feature = "serde")]
    pub fn iter(&self) -> impl Iterator<Item = (EntityIndex, &str)> {
        self.0
            .iter()
            .enumerate()
            .filter_map(|(entity, name)| Some((EntityIndex::new(entity), &*name.as_ref()?.text)))
    }
}

impl Store for Names {
    type Data = NamesData;

    fn capture(world: &World, _: &Capture<'_>) -> Result<NamesData, Error> {
        Ok(world.names.frozen())
    }

    fn restore(world: &mut World, NamesData(saved): &NamesData, restore: &mut Restore) {
        let names = &mut world.names;
        let replaced: Vec<usize> =
            if restore.pass == Pass::Apply { names.by_entity.differing(saved).collect() } else { Vec::new() };
        let entities =
            |len| replaced.iter().flat_map(move |&page| page_rows(page, len)).map(EntityIndex::new);
        entities(names.by_entity.len()).for_each(|entity| names.unfile(entity));
        names.by_entity.restore(saved, restore.pass);
        entities(saved.len()).for_each(|entity| names.file(entity));
    }

    fn shrink(world: &mut World) {
        world.names.by_entity.shrink();
        world.names.holders.shrink_to_fit();
    }

    fn types(_: &NamesData) -> impl Iterator<Item = &'static TypeInfo> {
        std::iter::empty()
    }

    #[cfg(feature = "serde")]
    fn hash(data: &NamesData, hasher: &mut Hasher) -> Result<(), Error> {
        use crate::codec::{hash_bytes, hash_pair};
        // A sum over the named, so that it does not matter how far the blanks reach.
        hasher.pages(&data.0, |first, names, _| {
            let named =
                names.iter().zip(first as u64..).filter_map(|(name, entity)| Some((name.as_ref()?, entity)));
            let hashes = named.map(|(name, entity)| hash_pair(entity, hash_bytes(name.text.as_bytes())));
            Ok(hashes.fold(0, u64::wrapping_add))
        })
    }

    fn compare(before: &NamesData, after: &NamesData, comparison: &mut Comparison<'_>) {
        for entity in after.0.differing_rows(&before.0).map(EntityIndex::new) {
            comparison.note(entity, Aspect::Name, [before.get(entity), after.get(entity)], |_, old, new| {
                old == new
            });
        }
    }
}
