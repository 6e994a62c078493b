//! Why two checksums differ.
//!
//! A desync shows as two numbers, and someone must find the cause. A [`Diff`](crate::Diff) has most of it, but names
//! no field, leaves out the orders, and also knows of fields that a checksum cannot see. So this goes through the diff
//! and keeps what hashes differently, then compares the orders and the unused slots.

use super::{Snapshot, SnapshotData};
use crate::codec::{Digest, decoded, tell_apart};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{EntityIndex, Pages, StorageData, TableData, TypeInfo, ValueRef};
use crate::relation::{End, LinksData};
use crate::store::{Aspect, Causes, Divergence, Holder, either, hash_values, paired};

impl Snapshot {
    /// Each cause of a difference between this snapshot's [checksum](Self::checksum) ("here") and `other`'s ("there").
    /// It is empty exactly when they agree.
    ///
    /// A cause is an entity that only one has; a component, link, name or resource, with the fields that differ and
    /// both their values; an order of rows or links; or the free list. It costs the pages that the two do not share,
    /// and the tables whose entities differ. It fails where a checksum would.
    ///
    /// ```
    /// # use sinew::prelude::*;
    /// #[derive(Component, Clone, serde::Serialize)]
    /// struct Health {
    ///     now: i32,
    /// }
    ///
    /// let ours = World::from_iter([Health { now: 9 }]).snapshot()?;
    /// let theirs = World::from_iter([Health { now: 7 }]).snapshot()?;
    /// assert_eq!(ours.why_different(&theirs)?[0].to_string(), "0v1: Health.now is 9 here and 7 there");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn why_different(&self, other: &Snapshot) -> Result<Vec<Divergence>, Error> {
        // Each store is named, so that a new one does not compile until it is explained.
        let SnapshotData { storage: _, links: _, names: _, resources: _, changes: _ } = *self.0;
        if self.checksum()? == other.checksum()? {
            return Ok(Vec::new());
        }
        let mut inquiry =
            Inquiry { sides: [&self.0, &other.0], digest: Digest::new(), causes: Causes::default() };
        let diff = self.diff(other);
        diff.despawned().for_each(|entity| inquiry.causes.alive_only(entity, true));
        diff.spawned().for_each(|entity| inquiry.causes.alive_only(entity, false));
        for entity in diff.changed() {
            let mut aspects: Vec<_> = diff.differences(entity).map(|difference| difference.aspect).collect();
            aspects.dedup();
            aspects.into_iter().try_for_each(|aspect| inquiry.compare_aspect(entity, aspect))?;
        }
        for difference in diff.resources() {
            let Aspect::Resource(name) = difference.aspect else { continue };
            let values = inquiry.sides.map(|side| named(side.resources.values(), name));
            inquiry.compare_values(Holder::World, name, values)?;
        }
        inquiry.compare_link_orders();
        inquiry.compare_row_orders();
        inquiry.compare_unused_slots();
        Ok(inquiry.causes.0)
    }
}

/// Everything in pairs is this snapshot's, then the other's.
struct Inquiry<'a> {
    sides: [&'a SnapshotData; 2],
    digest: Digest,
    causes: Causes,
}

fn named<'a>(mut values: impl Iterator<Item = ValueRef<'a>>, name: &str) -> Option<ValueRef<'a>> {
    values.find(|value| value.info().name == name)
}

fn links_named<'a>(side: &'a SnapshotData, name: &str) -> Option<&'a LinksData> {
    side.links.iter().find(|links| links.info.name == name)
}

impl<'a> Inquiry<'a> {
    fn rows(&self) -> [&'a StorageData; 2] {
        self.sides.map(|side| &side.storage)
    }

    /// Notes only what the checksum sees.
    fn compare_values(
        &mut self,
        holder: Holder,
        name: &str,
        values: [Option<ValueRef<'_>>; 2],
    ) -> Result<(), Error> {
        let [here, there] =
            values.map(|value| value.map(|value| hash_values(value.into(), &mut self.digest)));
        if here.transpose()? != there.transpose()? {
            self.causes.values(holder, name, values, |title, values| {
                tell_apart(title, values.map(|value| decoded(|to| value.encode(to))))
            });
        }
        Ok(())
    }

    fn compare_aspect(&mut self, entity: Entity, aspect: Aspect) -> Result<(), Error> {
        let slot = entity.slot();
        match aspect {
            Aspect::Component(name) => {
                let values = self.rows().map(|rows| named(rows.view().values(slot), name));
                self.compare_values(Holder::Entity(entity), name, values)?;
            }
            Aspect::Relation(name) => {
                for (target, values) in paired(self.lists(slot, name, End::Source)) {
                    self.compare_values(Holder::Link { source: entity, target }, name, values)?;
                }
            }
            Aspect::Name => self.causes.compare_names(entity, self.sides.map(|side| side.names.get(slot))),
            Aspect::Resource(_) => {}
        }
        Ok(())
    }

    /// An entity's links at one end, by the entity at the other.
    fn lists(&self, entity: EntityIndex, relation: &str, end: End) -> [Vec<(Entity, ValueRef<'a>)>; 2] {
        self.sides.map(|side| {
            let links =
                links_named(side, relation).into_iter().flat_map(|links| links.view().values(entity, end));
            links.map(|(other, value)| (side.storage.view().handle(other), value)).collect()
        })
    }

    fn compare_link_orders(&mut self) {
        for info in either(self.sides.map(|side| &side.links[..]), |links| links.info) {
            let [Some(here), Some(there)] = self.sides.map(|side| links_named(side, info.name)) else {
                continue;
            };
            for (end, others) in [(End::Source, "targets"), (End::Target, "sources")] {
                for slot in here.ends_apart_from(there, end) {
                    if let [Some(entity), twin] = self.rows().map(|rows| rows.view().entity(slot))
                        && twin == Some(entity)
                    {
                        let lists = self
                            .lists(slot, info.name, end)
                            .map(|list| list.iter().map(|link| link.0).collect());
                        self.causes.compare_link_order(entity, info.name, others, lists);
                    }
                }
            }
        }
    }

    fn compare_row_orders(&mut self) {
        let sides @ [here, there] = self.rows();
        let tables = here.tables().iter().filter_map(|table| Some([table, there.table_like(table)?]));
        let sets = here
            .sparse_sets()
            .iter()
            .filter_map(|set| Some([set.table(), there.sparse_set(set.info())?.table()]));
        for pair in tables.chain(sets).filter(|pair| !pair[0].entities().is(pair[1].entities())) {
            let types = pair[0].types();
            let is_common = |entity: &Entity| sides.iter().all(|rows| holds(rows, *entity, types));
            let order = |(table, rows): (&'a TableData, &'a StorageData)| {
                handles(table.entities(), rows).filter(is_common)
            };
            self.causes.compare_row_order(
                types.iter().map(|info| info.name),
                [(pair[0], here), (pair[1], there)].map(order),
            );
        }
    }

    fn compare_unused_slots(&mut self) {
        let sides = self.rows();
        let is_unused = |slot: EntityIndex| sides.iter().all(|rows| rows.view().entity(slot).is_none());
        self.causes.compare_free_lists(sides.map(|rows| {
            let free: Vec<_> = handles(rows.free(), rows).filter(|free| is_unused(free.slot())).collect();
            free.into_iter().rev()
        }));
        for slot in sides[0].slots().differing_rows(sides[1].slots()) {
            let [here, there] =
                sides.map(|rows| rows.slots().get(slot).is_some_and(|slot| slot.generation == 0));
            if here != there && is_unused(EntityIndex::new(slot)) {
                self.causes.retired_only(slot, here);
            }
        }
        let resumptions =
            sides.map(|rows| rows.resumptions().iter().map(|&(slot, next)| slot.with_generation(next)));
        self.causes.compare_resumptions(resumptions);
    }
}

fn handles<'a>(entities: &'a Pages<[EntityIndex]>, rows: &'a StorageData) -> impl Iterator<Item = Entity> {
    entities.iter().map(|&entity| rows.view().handle(entity))
}

/// Whether the entity is in the table, or the sparse set, of these types.
fn holds(rows: &StorageData, entity: Entity, types: &[&'static TypeInfo]) -> bool {
    let (rows, slot) = (rows.view(), entity.slot());
    rows.entity(slot) == Some(entity)
        && match *types {
            [info] if info.options.sparse => rows.value(slot, info).is_some(),
            _ => rows.types_in_table(slot) == Some(types),
        }
}
