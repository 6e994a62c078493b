//! Reading one relation's links by handle.
//!
//! The pool of links knows entities only by index, and its values without their type. [`Relations`] checks each
//! handle and knows the type, for systems and for the world's own calls alike.

use super::links::Around;
use super::reach::Reach;
use super::{End, LinkStore, Links};
use crate::entity::Entity;
use crate::raw::{Hierarchy, LinkId, Relation, Slots};
#[cfg(doc)]
use crate::world::World;
use std::fmt;
use std::marker::PhantomData;

/// The links of one relation, to read: a system's parameter, and what [`World::relations`] gives.
///
/// Links change only through commands or `&mut World`, so this conflicts with no other parameter.
/// A dead entity has no links. Every step of every method takes constant time.
///
/// In a `symmetric` relation an entity's targets and sources are the same: those that it linked to, and then those
/// that linked to it.
pub struct Relations<'w, R: Relation> {
    slots: &'w Slots,
    links: Option<&'w Links>,
    relation: PhantomData<fn() -> R>,
}

impl<R: Relation> Clone for Relations<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: Relation> Copy for Relations<'_, R> {}

impl<R: Relation> fmt::Debug for Relations<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Relations<{}>", R::info().name)
    }
}

impl<'w, R: Relation> Relations<'w, R> {
    pub(crate) fn new(slots: &'w Slots, links: &'w LinkStore) -> Self {
        Relations { slots, links: links.get(R::type_index()), relation: PhantomData }
    }

    fn values(self) -> &'w [R] {
        self.links.map_or(&[], |links| links.values.as_slice())
    }

    fn find(self, source: Entity, target: Entity) -> Option<LinkId> {
        self.links?.find(self.slots.index_of(source)?, self.slots.index_of(target)?)
    }

    fn others(self, entity: Entity, end: End) -> impl DoubleEndedIterator<Item = (Entity, &'w R)> {
        let values = self.values();
        self.around(entity, end).map(move |(link, other)| (self.slots.entity(other), &values[link.index()]))
    }

    #[inline]
    fn around(self, entity: Entity, end: End) -> Around<'w> {
        let found = self.links.zip(self.slots.index_of(entity));
        found.map_or(Around::EMPTY, |(links, entity)| links.around_in::<R>(entity, end))
    }

    /// The value of the link from `source` to `target`.
    pub fn get(self, source: Entity, target: Entity) -> Option<&'w R> {
        self.values().get(self.find(source, target)?.index())
    }

    /// Whether `source` links to `target`.
    pub fn contains(self, source: Entity, target: Entity) -> bool {
        self.find(source, target).is_some()
    }

    /// The first of `source`'s targets: for an exclusive relation, the only one.
    #[inline]
    pub fn target(self, source: Entity) -> Option<Entity> {
        let (links, source) = (self.links?, self.slots.index_of(source)?);
        Some(self.slots.entity(if R::__SINEW_SYMMETRIC {
            links.first_target(source)
        } else {
            links.target(source)
        }?))
    }

    /// Whom `source` links to, oldest link first.
    pub fn targets(self, source: Entity) -> impl DoubleEndedIterator<Item = Entity> {
        self.around(source, End::Source).map(move |(_, target)| self.slots.entity(target))
    }

    /// Who links to `target`, in their order: for `ChildOf`, its children.
    pub fn sources(self, target: Entity) -> impl DoubleEndedIterator<Item = Entity> {
        self.around(target, End::Target).map(move |(_, source)| self.slots.entity(source))
    }

    /// [`targets`](Self::targets), each with its link's value.
    pub fn links_from(self, source: Entity) -> impl DoubleEndedIterator<Item = (Entity, &'w R)> {
        self.others(source, End::Source)
    }

    /// [`sources`](Self::sources), each with its link's value.
    pub fn links_to(self, target: Entity) -> impl DoubleEndedIterator<Item = (Entity, &'w R)> {
        self.others(target, End::Target)
    }

    /// Whom `source` reaches by one or more links, nearest first and each once. It is among them only if it is in
    /// a cycle. It costs the links that it follows, and keeps a set of those reached.
    pub fn reachable_from(self, source: Entity) -> impl Iterator<Item = Entity> {
        self.reach(source, End::Source)
    }

    /// Like [`reachable_from`](Self::reachable_from), against the links: those who reach `target`.
    pub fn reaching(self, target: Entity) -> impl Iterator<Item = Entity> {
        self.reach(target, End::Target)
    }

    fn reach(self, start: Entity, end: End) -> impl Iterator<Item = Entity> {
        let walk = move |(links, start): (&'w Links, _)| {
            let mut reach = Reach::default();
            reach.start_at(start);
            let others = move |entity| links.around(entity, end).map(|(_, other)| other);
            std::iter::from_fn(move || reach.next(others))
        };
        let start = self.links.zip(self.slots.index_of(start));
        start.into_iter().flat_map(walk).map(move |entity| self.slots.entity(entity))
    }
}

impl<R: Hierarchy> Relations<'_, R> {
    /// The entity's target, that one's target and so on, nearest first.
    pub fn ancestors(self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(self.target(entity), move |&entity| self.target(entity))
    }

    /// Everything below the entity, depth first and in order, each before its own descendants.
    pub fn descendants(self, entity: Entity) -> impl Iterator<Item = Entity> {
        let root = self.links.zip(self.slots.index_of(entity));
        root.into_iter()
            .flat_map(|(links, root)| links.descendants(root))
            .map(move |entity| self.slots.entity(entity))
    }
}
