//! What differs between two snapshots.
//!
//! A renderer or a debugger wants to know what a rewind or a frame changed. Each store notes its own differences in
//! a [`Comparison`], skipping the pages that the snapshots share, and the notes are then sorted into a [`Diff`].

use super::equality::Equality;
use crate::entity::Entity;
use crate::raw::{EntityIndex, StorageView, TypeInfo};
use std::fmt;

/// How something differs in the later snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Edit {
    /// Only the later has it.
    Added,
    /// Only the earlier has it.
    Removed,
    /// Both have it, with different values.
    Changed,
}

/// What about an entity or a world differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Aspect {
    /// The component with this stable name.
    Component(&'static str),
    /// The targets, or the values, of the entity's links of the relation with this stable name.
    Relation(&'static str),
    /// The entity's name.
    Name,
    /// The resource with this stable name.
    Resource(&'static str),
}

/// One thing that differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Difference {
    /// What it is.
    pub aspect: Aspect,
    /// How it differs.
    pub edit: Edit,
}

/// What differs from one snapshot to another. Made by [`Snapshot::diff`](crate::Snapshot::diff).
/// All its lists are sorted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diff {
    spawned: Vec<Entity>,
    despawned: Vec<Entity>,
    changed: Vec<(Entity, Difference)>,
    resources: Vec<Difference>,
}

impl Diff {
    /// The entities that only the later snapshot has.
    pub fn spawned(&self) -> impl Iterator<Item = Entity> {
        self.spawned.iter().copied()
    }

    /// The entities that only the earlier snapshot has.
    pub fn despawned(&self) -> impl Iterator<Item = Entity> {
        self.despawned.iter().copied()
    }

    /// The entities that both have, with different components, links or names.
    pub fn changed(&self) -> impl Iterator<Item = Entity> {
        self.changed.chunk_by(|left, right| left.0 == right.0).map(|differences| differences[0].0)
    }

    /// How a [changed](Self::changed) entity differs.
    pub fn differences(&self, entity: Entity) -> impl Iterator<Item = Difference> {
        let from = self.changed.partition_point(|entry| entry.0 < entity);
        self.changed[from..].iter().take_while(move |entry| entry.0 == entity).map(|entry| entry.1)
    }

    /// The stable names of the components in which a [changed](Self::changed) entity differs.
    pub fn components(&self, entity: Entity) -> impl Iterator<Item = &'static str> {
        self.differences(entity).filter_map(|difference| match difference.aspect {
            Aspect::Component(name) => Some(name),
            _ => None,
        })
    }

    /// The resources that differ.
    pub fn resources(&self) -> impl Iterator<Item = Difference> {
        self.resources.iter().copied()
    }

    /// Whether all its lists are empty.
    pub fn is_empty(&self) -> bool {
        *self == Diff::default()
    }
}

/// `+Health`, `-Health` or `~Health`.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.edit {
            Edit::Added => '+',
            Edit::Removed => '-',
            Edit::Changed => '~',
        };
        match self.aspect {
            Aspect::Component(name) | Aspect::Resource(name) => write!(f, "{sign}{name}"),
            Aspect::Relation(name) => write!(f, "{sign}({name}, *)"),
            Aspect::Name => write!(f, "{sign}name"),
        }
    }
}

/// A line for each entity and resource.
impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spawned().try_for_each(|entity| writeln!(f, "spawned {entity}"))?;
        self.despawned().try_for_each(|entity| writeln!(f, "despawned {entity}"))?;
        for entity in self.changed() {
            let parts: Vec<String> =
                self.differences(entity).map(|difference| difference.to_string()).collect();
            writeln!(f, "changed {entity}: {}", parts.join(" "))?;
        }
        self.resources().try_for_each(|difference| writeln!(f, "resource {difference}"))
    }
}

/// A [`Diff`] while the stores fill it in.
pub(crate) struct Comparison<'a> {
    pub before: StorageView<'a>,
    pub after: StorageView<'a>,
    pub equality: Equality,
    diff: Diff,
}

/// The types in either list, each once.
pub(crate) fn either<S>(
    lists: [&[S]; 2],
    type_of: impl Fn(&S) -> &'static TypeInfo,
) -> impl Iterator<Item = &'static TypeInfo> {
    let mut types: Vec<_> = lists.into_iter().flatten().map(type_of).collect();
    types.sort_unstable_by_key(|info| info.index);
    types.dedup();
    types.into_iter()
}

fn difference<T>(
    aspect: Aspect,
    values: [Option<T>; 2],
    same: impl FnOnce(T, T) -> bool,
) -> Option<Difference> {
    let edit = match values {
        [None, None] => None,
        [None, Some(_)] => Some(Edit::Added),
        [Some(_), None] => Some(Edit::Removed),
        [Some(before), Some(after)] => (!same(before, after)).then_some(Edit::Changed),
    };
    edit.map(|edit| Difference { aspect, edit })
}

impl<'a> Comparison<'a> {
    pub fn new(before: StorageView<'a>, after: StorageView<'a>) -> Self {
        Comparison { before, after, equality: Equality::new(), diff: Diff::default() }
    }

    /// Whoever lives in this slot in both snapshots.
    pub fn survivor(&self, entity: EntityIndex) -> Option<Entity> {
        self.after.entity(entity).filter(|&handle| self.before.entity(entity) == Some(handle))
    }

    /// Notes a slot that has no survivor.
    pub fn note_turnover(&mut self, entity: EntityIndex) {
        self.diff.despawned.extend(self.before.entity(entity));
        self.diff.spawned.extend(self.after.entity(entity));
    }

    /// Compares something of a survivor's, as it was before and after.
    pub fn note<T>(
        &mut self,
        entity: EntityIndex,
        aspect: Aspect,
        values: [Option<T>; 2],
        same: impl FnOnce(&mut Equality, T, T) -> bool,
    ) {
        if let Some(entity) = self.survivor(entity) {
            let difference = difference(aspect, values, |old, new| same(&mut self.equality, old, new));
            self.diff.changed.extend(difference.map(|difference| (entity, difference)));
        }
    }

    pub fn note_resource<T>(
        &mut self,
        info: &TypeInfo,
        values: [Option<T>; 2],
        same: impl FnOnce(&mut Equality, T, T) -> bool,
    ) {
        let same = |old, new| same(&mut self.equality, old, new);
        self.diff.resources.extend(difference(Aspect::Resource(info.name), values, same));
    }

    pub fn finish(mut self) -> Diff {
        self.diff.changed.sort_unstable();
        self.diff.changed.dedup();
        self.diff.resources.sort_unstable();
        self.diff
    }
}
