//! The links of every relation, as a store.

use super::{Around, End, Links, LinksData, List};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{
    Ancestry, ByType, Capture, EntityIndex, LinkId, Pass, Places, Relation, Restore, Slots, TypeIndex,
    TypeInfo,
};
#[cfg(feature = "serde")]
use crate::store::Hasher;
use crate::store::{Aspect, Comparison, Store, either};
use crate::types::{ChildOf, IsA};
use crate::world::World;
use std::ops::{Deref, DerefMut};

#[derive(Default)]
pub(crate) struct LinkStore {
    by_relation: ByType<Links>,
    has_inherited: bool,
}

impl Deref for LinkStore {
    type Target = ByType<Links>;

    #[inline]
    fn deref(&self) -> &ByType<Links> {
        &self.by_relation
    }
}

impl DerefMut for LinkStore {
    #[inline]
    fn deref_mut(&mut self) -> &mut ByType<Links> {
        &mut self.by_relation
    }
}

impl LinkStore {
    /// The relation is registered.
    #[inline]
    pub(in crate::relation) fn of(&mut self, info: &'static TypeInfo) -> &mut Links {
        self.by_relation.get_or_insert(info, || {
            self.has_inherited |= info.options.inherit;
            Links::new(info)
        })
    }

    /// The links in which the entity is this end, in order.
    #[inline]
    pub fn list(&self, relation: TypeIndex, entity: EntityIndex, end: End) -> List<'_> {
        self.get(relation).map_or(List::EMPTY, |links| links.list(entity, end))
    }

    /// As [`Links::around`].
    #[inline]
    pub fn around(&self, relation: TypeIndex, entity: EntityIndex, end: End) -> Around<'_> {
        self.get(relation).map_or(Around::EMPTY, |links| links.around(entity, end))
    }

    /// Whether the entity has a target.
    #[inline]
    pub fn is_source(&self, relation: TypeIndex, entity: EntityIndex) -> bool {
        self.get(relation).is_some_and(|links| links.is_end(entity, End::Source))
    }

    /// `None` also if either is dead.
    pub fn find(&self, relation: TypeIndex, slots: &Slots, source: Entity, target: Entity) -> Option<LinkId> {
        self.get(relation)?.find(slots.index_of(source)?, slots.index_of(target)?)
    }

    #[inline]
    pub fn target(&self, relation: TypeIndex, source: EntityIndex) -> Option<EntityIndex> {
        self.get(relation)?.target(source)
    }

    pub fn parent(&self, entity: EntityIndex) -> Option<EntityIndex> {
        self.target(ChildOf::type_index(), entity)
    }

    /// Whether any relation is marked `inherit`.
    #[inline]
    pub fn has_inherited(&self) -> bool {
        self.has_inherited
    }

    /// Whether the prefab has links that its instances inherit.
    #[inline]
    pub fn passes_on(&self, prefab: EntityIndex) -> bool {
        self.types().iter().any(|info| info.options.inherit && self.is_source(info.index, prefab))
    }

    /// The entity and then its bases along `IsA`, nearest first.
    pub fn lineage(&self, entity: EntityIndex) -> impl Iterator<Item = EntityIndex> {
        std::iter::successors(Some(entity), |&entity| self.target(IsA::type_index(), entity))
    }

    /// In a relation that forms trees, depth first.
    pub fn descendants(&self, relation: TypeIndex, root: EntityIndex) -> impl Iterator<Item = EntityIndex> {
        self.get(relation).into_iter().flat_map(move |links| links.descendants(root))
    }
}

impl Ancestry for LinkStore {
    #[inline]
    fn parents(&self, relation: TypeIndex) -> Places<'_, EntityIndex> {
        self.get(relation).map_or(Places::BLANK, |links| links.parents().places())
    }
}

impl Store for LinkStore {
    /// By stable name.
    type Data = Vec<LinksData>;

    fn capture<'w>(world: &'w World, how: &Capture<'w>) -> Result<Self::Data, Error> {
        world.links.iter().filter(|links| links.len() > 0).map(|links| links.capture(how)).collect()
    }

    fn restore(world: &mut World, data: &Self::Data, restore: &mut Restore) {
        data.iter().for_each(|saved| _ = world.links.of(saved.info));
        world.links.for_each_mut(|info, links| match info.find_in(data, |saved| saved.info) {
            Some(saved) => links.restore(saved, restore),
            None if restore.pass == Pass::Adopt || links.len() == 0 => {}
            None => links.restore(&LinksData::empty(info), restore),
        });
    }

    fn shrink(world: &mut World) {
        world.links.for_each_mut(|_, links| links.shrink());
    }

    fn types(data: &Self::Data) -> impl Iterator<Item = &'static TypeInfo> {
        data.iter().map(|links| links.info)
    }

    #[cfg(feature = "serde")]
    fn hash(data: &Self::Data, hasher: &mut Hasher) -> Result<(), Error> {
        hasher.count(data.len());
        data.iter().try_for_each(|links| links.hash(hasher))
    }

    fn compare(before: &Self::Data, after: &Self::Data, comparison: &mut Comparison<'_>) {
        let (rows_before, rows_after) = (comparison.before, comparison.after);
        for info in either([before, after], |links| links.info) {
            let none = LinksData::empty(info);
            let [old, new] =
                [before, after].map(|data| info.find_in(data, |links| links.info).unwrap_or(&none));
            for source in new.ends_apart_from(old, End::Source) {
                let lists = [old, new].map(|links| {
                    let mut list = links.view().values(source, End::Source).peekable();
                    list.peek().is_some().then_some(list)
                });
                comparison.note(source, Aspect::Relation(info.name), lists, |equality, mut old, mut new| {
                    old.all(|then| {
                        let now = new.next();
                        now.is_some_and(|now| {
                            rows_before.entity(then.0) == rows_after.entity(now.0)
                                && equality.same(then.1, now.1)
                        })
                    }) && new.next().is_none()
                });
            }
        }
    }
}
