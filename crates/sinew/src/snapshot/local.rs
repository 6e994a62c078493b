//! Bringing local state up to date with a restore.
//!
//! What one machine shows does not rewind, so to it a restore is one more change to the game. Its readers are told of
//! each value that differs, and the components that come back get the local ones that they require. Comparing and
//! making values runs the user's code, so all of it is worked out before the restore changes anything.

use super::SnapshotData;
use crate::entity::Entity;
use crate::kind::Kind;
use crate::raw::{
    Change, Departures, DynamicBundle, EntityIndex, Interest, StorageData, StorageView, TypeInfo, TypeList,
};
use crate::store::{Edit, Equality};
use crate::world::{World, local_requirements};

/// What a restore does to one type that local readers track.
struct News {
    info: &'static TypeInfo,
    /// Those who lose it.
    removed: Vec<Entity>,
    /// Those who have it afterwards, and whose row or value is replaced. `None` if the value is as before.
    held: Vec<(EntityIndex, Option<Edit>)>,
    /// Those who have it now, and whose row is replaced.
    displaced: Vec<EntityIndex>,
}

/// What must happen to local state around one restore.
pub(super) struct CatchUp {
    news: Vec<News>,
    /// The resources that differ, of those that local readers track.
    resources: Vec<&'static str>,
    /// Those who will be gone.
    dying: Vec<Entity>,
    required: Vec<(EntityIndex, DynamicBundle)>,
    /// What each reader has yet to see among the rows that are replaced.
    pending: Vec<(Interest, Vec<EntityIndex>)>,
}

fn local_readers(world: &World) -> impl Iterator<Item = Interest> {
    world.storage.interests().filter(|interest| interest.reader.is_local() && !interest.info.options.local)
}

fn differing_resources(world: &World, snapshot: &SnapshotData) -> Vec<&'static str> {
    let mut equality = Equality::new();
    let mut is_same = |info: &TypeInfo| {
        let live = world.resources.values().find(|value| value.info() == info);
        let saved = snapshot.resources.get(info).and_then(|pages| pages.value(0));
        info.options.local || live.zip(saved).is_some_and(|(live, saved)| equality.same(live, saved))
    };
    let awaited =
        world.changes.locally_awaited().filter_map(|name| world.registry.find(Kind::Resource, name));
    awaited.filter(|info| !is_same(info)).map(|info| info.name).collect()
}

/// The world and the snapshot, side by side.
struct RestoreSides<'a> {
    world: &'a World,
    data: &'a StorageData,
    turnover: Vec<EntityIndex>,
}

impl<'a> RestoreSides<'a> {
    fn views(&self) -> [StorageView<'a>; 2] {
        [StorageView::Live(&self.world.storage), self.data.view()]
    }

    /// The slots in which the type may differ, in order.
    fn suspects(&self, info: &TypeInfo) -> Vec<EntityIndex> {
        let mut suspects = self.world.storage.unshared_holders(info, self.data);
        suspects.extend(&self.turnover);
        suspects.sort_unstable();
        suspects.dedup();
        suspects
    }

    fn survives(&self, entity: EntityIndex) -> bool {
        self.turnover.binary_search(&entity).is_err()
    }

    fn news(&self, info: &'static TypeInfo) -> News {
        let is_compared = local_readers(self.world).any(|it| it.info == info && it.change == Change::Changed);
        let mut equality = Equality::new();
        let mut news = News { info, removed: Vec::new(), held: Vec::new(), displaced: Vec::new() };
        let [live, saved] = self.views();
        for entity in self.suspects(info) {
            let (old, new) = (live.value(entity, info), saved.value(entity, info));
            let kept = old.zip(new).filter(|_| self.survives(entity));
            news.displaced.extend(old.map(|_| entity));
            if let Some((old, new)) = kept {
                news.held.push((entity, (is_compared && !equality.same(old, new)).then_some(Edit::Changed)));
            } else {
                news.removed.extend(old.map(|_| live.handle(entity)));
                news.held.extend(new.map(|_| (entity, Some(Edit::Added))));
            }
        }
        news
    }

    /// Each entity that gains one of these components, with all that it gains and all that it keeps.
    fn gains(&self, requirers: &[&'static TypeInfo]) -> Vec<(EntityIndex, TypeList, TypeList)> {
        let [live, saved] = self.views();
        let gains = |entity, info| {
            saved.value(entity, info).is_some()
                && !(self.survives(entity) && live.value(entity, info).is_some())
        };
        let gaining =
            |&info: &&'static TypeInfo| self.suspects(info).into_iter().filter(move |&it| gains(it, info));
        let mut entities: Vec<_> = requirers.iter().flat_map(gaining).collect();
        entities.sort_unstable();
        entities.dedup();
        let split = |entity| {
            let (gained, mut kept): (TypeList, TypeList) =
                saved.values(entity).map(|value| value.info()).partition(|info| gains(entity, info));
            if self.survives(entity) {
                kept.extend(self.world.storage.types_of(entity).filter(|info| info.options.local));
            }
            (entity, gained, kept)
        };
        entities.into_iter().map(split).collect()
    }
}

impl CatchUp {
    /// `None` if the world has no local state. The snapshot's types are registered.
    pub fn plan(world: &mut World, snapshot: &SnapshotData) -> Option<CatchUp> {
        if !world.registry.has_local_state() && !world.changes.has_local_readers() {
            return None;
        }
        let data = &snapshot.storage;
        world.storage.collect_writes();
        let requirers: Vec<_> = world.registry.iter().filter(|info| info.requires_local()).collect();
        let mut tracked: Vec<_> = local_readers(world).map(|interest| interest.info).collect();
        tracked.extend(world.changes.locally_followed().filter(|info| !info.options.local));
        tracked.sort_unstable_by_key(|info| info.index);
        tracked.dedup();

        let sides = RestoreSides { world, data, turnover: world.storage.turnover(data) };
        let news = tracked.into_iter().map(|info| sides.news(info)).collect();
        let dying = sides.turnover.iter().filter_map(|&entity| sides.views()[0].entity(entity)).collect();
        let mut required = Vec::new();
        for (entity, gained, kept) in sides.gains(&requirers) {
            let mut values = DynamicBundle::default();
            for requirement in local_requirements(&mut world.registry, &gained, &kept) {
                (requirement.add_to)(&mut values);
            }
            required.push((entity, values));
        }
        Some(CatchUp {
            news,
            resources: differing_resources(world, snapshot),
            dying,
            required,
            pending: Vec::new(),
        })
    }

    /// Just before the rows are replaced. Change records lie by row, so those in the way are lifted out.
    pub fn before(&mut self, world: &mut World) {
        for &entity in &self.dying {
            for info in world.storage.types_of(entity.slot()).filter(|info| info.options.local) {
                world.changes.note(entity, info.index);
            }
        }
        for interest in local_readers(world).collect::<Vec<_>>() {
            let Some(news) = self.news.iter().find(|news| news.info == interest.info) else { continue };
            let displaced = news.displaced.iter().copied();
            let pending = displaced.filter(|&entity| world.storage.take_pending(interest, entity));
            self.pending.push((interest, pending.collect()));
        }
    }

    /// Just after. It runs no user code.
    pub fn after(&mut self, world: &mut World) {
        world.changes.written_for_local_readers(|name| self.resources.contains(&name));
        for news in &self.news {
            news.removed
                .iter()
                .for_each(|&entity| world.changes.note_rewound_removal(entity, news.info.index));
            for (interest, pending) in self.pending.iter().filter(|(interest, _)| interest.info == news.info)
            {
                let mut pending = pending.iter().peekable();
                for &(entity, edit) in &news.held {
                    while pending.next_if(|&&earlier| earlier < entity).is_some() {}
                    let is_news =
                        edit.is_some_and(|edit| edit == Edit::Added || interest.change == Change::Changed);
                    if is_news || pending.peek() == Some(&&entity) {
                        world.storage.set_pending(*interest, entity);
                    }
                }
            }
        }
        for (entity, values) in &mut self.required {
            world.storage.edit(*entity, values, &[], &mut world.changes);
        }
    }
}
