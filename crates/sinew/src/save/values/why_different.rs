//! The causes of a desync, from two saves alone.

use std::collections::{BTreeSet, HashMap};

use super::{SaveFile, SavedSet};
use crate::Entity;
use crate::codec::{EncodedValue, tell_apart};
use crate::raw::EntityIndex;
use crate::store::{Causes, Divergence, Holder, paired};

type Files<'a> = [&'a SaveFile; 2];

impl SaveFile {
    /// What [`Snapshot::why_different`](crate::Snapshot::why_different) says of the two states, without their types.
    /// This save is "here", and `other` is "there". It visits both whole.
    ///
    /// As in a checksum, events and readers do not count; [`differences`](Self::differences) has those too.
    ///
    /// ```
    /// use sinew::save::SaveFile;
    ///
    /// let text = r#"{"sinew": 1, "entities": [{"id": "0v1", "components": {"Health": {"hp": 7}}}]}"#;
    /// let ours = SaveFile::from_bytes(text.as_bytes())?;
    /// let theirs = SaveFile::from_bytes(text.replace('7', "8").as_bytes())?;
    /// assert_eq!(ours.why_different(&theirs)[0].to_string(), "0v1: Health.hp is 7 here and 8 there");
    /// # Ok::<(), sinew::Error>(())
    /// ```
    pub fn why_different(&self, other: &SaveFile) -> Vec<Divergence> {
        let (files, mut causes) = ([self, other], Causes::default());
        compare_entities(files, &mut causes);
        compare_sparse_sets(files, &mut causes);
        compare_links(files, &mut causes);
        for (name, values) in paired(files.map(SaveFile::resources)) {
            compare_values(Holder::World, name, values, &mut causes);
        }
        compare_row_orders(files, &mut causes);
        compare_unused_slots(files, &mut causes);
        causes.0
    }
}

fn is_in_both(files: Files<'_>, entity: Entity) -> bool {
    files.iter().all(|file| file.contains(entity))
}

fn compare_values(holder: Holder, name: &str, values: [Option<EncodedValue<'_>>; 2], causes: &mut Causes) {
    if values[0] != values[1] {
        causes.values(holder, name, values, |title, values| {
            tell_apart(title, values.map(|value| Some(value.to_value())))
        });
    }
}

/// Who is alive, and their names and table components.
fn compare_entities(files @ [here, there]: Files<'_>, causes: &mut Causes) {
    here.entities()
        .filter(|&entity| !there.contains(entity))
        .for_each(|entity| causes.alive_only(entity, true));
    there
        .entities()
        .filter(|&entity| !here.contains(entity))
        .for_each(|entity| causes.alive_only(entity, false));
    for entity in here.entities() {
        let [Some(ours), Some(theirs)] = files.map(|file| file.place_of(entity)) else { continue };
        if !ours.0.row(ours.1).eq(theirs.0.row(theirs.1)) {
            for name in paired([ours, theirs].map(|(table, row)| table.row(row))).into_keys() {
                compare_values(
                    Holder::Entity(entity),
                    name,
                    files.map(|file| file.get(entity, name)),
                    causes,
                );
            }
        }
        causes.compare_names(entity, files.map(|file| file.name(entity)));
    }
}

fn compare_sparse_sets(files: Files<'_>, causes: &mut Causes) {
    let sets = files.map(|file| file.contents.sparse_sets.iter().map(|set| (&*set.name, set)));
    for (name, sets) in paired(sets) {
        if files.iter().any(|file| file.contents.tables.position(name).is_some()) {
            causes.sparse_only(name, sets[0].is_some());
        }
        let holders: BTreeSet<_> = sets.iter().flatten().flat_map(|set| &set.entities).copied().collect();
        for entity in holders.into_iter().filter(|&entity| is_in_both(files, entity)) {
            let is_compared =
                |file: &&SaveFile| file.place_of(entity).is_some_and(|(table, _)| table.has(name));
            if !files.iter().any(is_compared) {
                compare_values(
                    Holder::Entity(entity),
                    name,
                    files.map(|file| file.get(entity, name)),
                    causes,
                );
            }
        }
        if let [Some(here), Some(there)] = sets {
            let order = |set: &'_ SavedSet, twin: &'_ SavedSet| {
                Vec::from_iter(set.entities.iter().copied().filter(|&entity| twin.row_of(entity).is_some()))
                    .into_iter()
            };
            causes.compare_row_order([name].into_iter(), [order(here, there), order(there, here)]);
        }
    }
}

fn compare_links(files: Files<'_>, causes: &mut Causes) {
    let relations = files.map(|file| file.relations().iter().map(|relation| (relation.name(), relation)));
    for (name, sides) in paired(relations).into_iter().filter(|(_, sides)| sides[0] != sides[1]) {
        let ends =
            sides.iter().flatten().flat_map(|relation| relation.links()).flat_map(|link| [link.0, link.1]);
        for entity in BTreeSet::from_iter(ends).into_iter().filter(|&entity| is_in_both(files, entity)) {
            let outgoing =
                || sides.map(|side| side.into_iter().flat_map(|relation| relation.targets(entity)));
            let incoming = sides.map(|side| side.into_iter().flat_map(|relation| relation.sources(entity)));
            for (target, values) in paired(outgoing()) {
                compare_values(Holder::Link { source: entity, target }, name, values, causes);
            }
            causes.compare_link_order(
                entity,
                name,
                "targets",
                outgoing().map(|links| links.map(|link| link.0).collect()),
            );
            causes.compare_link_order(
                entity,
                name,
                "sources",
                incoming.map(|links| links.map(|link| link.0).collect()),
            );
        }
    }
}

fn compare_row_orders([here, there]: Files<'_>, causes: &mut Causes) {
    let (ours, theirs) = (&here.contents.tables, &there.contents.tables);
    let twins: HashMap<_, _> = theirs.iter().map(|table| (table.positions, table)).collect();
    let moved: Vec<_> = ours.names().map(|name| theirs.position(name)).collect();
    for table in ours.iter() {
        let positions: Option<Vec<_>> = table.positions.iter().map(|&at| moved[at as usize]).collect();
        let Some(twin) = positions.and_then(|positions| twins.get(&positions[..]).copied()) else { continue };
        let orders = [(table, there, twin), (twin, here, table)].map(|(table, other, twin)| {
            let is_in_twin = move |&entity: &Entity| {
                other.place_of(entity).is_some_and(|place| place.0.number == twin.number)
            };
            table.entities.iter().copied().filter(is_in_twin)
        });
        causes.compare_row_order(table.components(), orders);
    }
}

fn compare_unused_slots(files: Files<'_>, causes: &mut Causes) {
    let is_unused = |slot: usize| files.iter().all(|file| file.occupant(EntityIndex::new(slot)).is_none());
    causes.compare_free_lists(
        files.map(|file| file.contents.free.iter().copied().filter(|free| is_unused(free.slot().index()))),
    );
    for (slot, [here, there]) in
        paired(files.map(|file| file.contents.retired.iter().map(|&slot| (slot as usize, ()))))
    {
        if here != there && is_unused(slot) {
            causes.retired_only(slot, here.is_some());
        }
    }
    let resumptions = files
        .map(|file| file.contents.revived.iter().map(|&(entity, next)| entity.slot().with_generation(next)));
    causes.compare_resumptions(resumptions);
}
