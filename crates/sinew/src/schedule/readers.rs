//! A schedule's readers in a world.
//!
//! A world knows a reader by the name `schedule/system`, and keeps it when the program changes. So a renamed system
//! would start afresh while its old reader held every event for ever, and two systems of one name would take each
//! other's events. Before each run, a schedule takes over its former readers, and warns of what still does not match.

use super::Schedule;
use super::directory::NodeId;
use super::node::Unit;
use super::plan::RunPlan;
use crate::change::Place;
use crate::error::Error;
use crate::report::{Cause, Warning};
use crate::world::World;

/// Another schedule's reader may only be waiting for its turn. It counts as lost once this much is held for it.
const LONGEST_WAIT: usize = 1024;

/// The schedule in a reader's name, and the rest. `None` if no schedule gives such a name.
fn split_name(reader: &str) -> Option<(&str, &str)> {
    let is_condition = |last: &str| last.strip_prefix("if").is_some_and(|at| at.parse::<usize>().is_ok());
    let (head, last) = reader.rsplit_once('/')?;
    let schedule =
        head.rsplit_once('/').filter(|_| is_condition(last)).map_or(head, |(schedule, _)| schedule);
    Some((schedule, &reader[schedule.len() + 1..]))
}

impl Unit {
    /// Wherever it has no place yet, takes the one that it had under a former name.
    fn inherit(&mut self, world: &mut World) {
        let heir = self.reader(world);
        for name in &self.former_names {
            let Some(former) = world.changes.find_reader(name, self.is_local) else { continue };
            for &reading in &self.access.readings {
                if let Some(place) = Place::find(world, former, reading)
                    && Place::find(world, heir, reading).is_none()
                {
                    place.copy_to(world, heir);
                }
            }
        }
    }
}

/// Drops the unclaimed places of the chosen readers, and gives those readers' names, sorted.
fn forget_unclaimed(world: &mut World, is_local: bool, is_chosen: impl Fn(&str) -> bool) -> Vec<String> {
    let name = |place: &Place| world.changes.reader_name(place.reader);
    let places: Vec<_> = Place::unclaimed(world, is_local).filter(|place| is_chosen(name(place))).collect();
    let mut names: Vec<_> = places.iter().map(|place| name(place).to_owned()).collect();
    names.sort();
    names.dedup();
    places.into_iter().for_each(|place| place.forget(world));
    names
}

impl Schedule {
    /// Forgets the readers that a world keeps under this schedule's name for systems and conditions that it
    /// lacks, and what a system no longer reads. Gives their names, sorted. Call it after loading an older save.
    ///
    /// It keeps what a [renamed](crate::SystemConfig::renamed_from) system takes over, and the readers that
    /// [`World::reader`] or another living schedule has used on this world. It fails where [`run`](Self::run)
    /// would for a mistake in the schedule, and then changes nothing.
    pub fn forget_lost_readers(&mut self, world: &mut World) -> Result<Vec<String>, Error> {
        world.storage.check_copy();
        self.with_plan(|schedule, plan| {
            schedule.claim_readers(plan, world);
            Ok(forget_unclaimed(world, schedule.is_local, |reader| schedule.could_have_named(reader)))
        })
    }

    /// Gives each reader its places, so that nothing expires before its turn.
    #[inline]
    pub(super) fn enrol_readers(&mut self, plan: &RunPlan, world: &mut World) -> Vec<Warning> {
        let has_run_before = world.changes.claims.note_run(&self.identity);
        if plan.readers.is_empty() && !world.changes.has_readers() {
            return Vec::new();
        }
        self.match_readers(plan, world, has_run_before)
    }

    #[inline(never)]
    fn match_readers(&mut self, plan: &RunPlan, world: &mut World, has_run_before: bool) -> Vec<Warning> {
        let mut warnings = self.claim_readers(plan, world);
        Place::unclaimed(world, self.is_local)
            .for_each(|place| warnings.extend(self.warn_of(place, world, has_run_before)));
        // Places come in an order that depends on the world's history.
        warnings.sort();
        warnings.dedup();
        self.for_each_reader(plan, |unit| unit.enrol(world));
        warnings
    }

    /// Claims each reader, and moves it from its former names. Warns of those that are shared.
    fn claim_readers(&mut self, plan: &RunPlan, world: &mut World) -> Vec<Warning> {
        let mut warnings = Vec::new();
        self.for_each_reader(plan, |unit| {
            unit.inherit(world);
            let reader = unit.reader(world);
            if let Some(own) = &unit.claimant
                && let Some(rival) = world.changes.claims.claim(reader, own)
            {
                let cause = Cause::Shared([rival.rust_name, own.rust_name]);
                warnings.push(Warning { reader: unit.reader_name.clone(), cause });
            }
        });
        if !plan.former_names.is_empty() {
            forget_unclaimed(world, self.is_local, |reader| {
                plan.former_names.iter().any(|former| former == reader)
            });
        }
        warnings
    }

    /// A place that nobody has claimed may belong to a schedule that has yet to run on this world. So a first run
    /// warns only where one of its own readers is about to start afresh on the same thing, as after a renaming.
    fn warn_of(&self, place: Place, world: &World, has_run_before: bool) -> Option<Warning> {
        let reader = world.changes.reader_name(place.reader);
        let (_, system) = split_name(reader)?;
        let is_own = self.could_have_named(reader);
        let may_be_heir = |unit: &Unit| {
            unit.access.readings.contains(&place.reading)
                && (is_own || split_name(&unit.reader_name).is_some_and(|(_, own)| own == system))
                && (world.changes.find_reader(&unit.reader_name, self.is_local))
                    .is_some_and(|heir| Place::find(world, heir, place.reading).is_none())
        };
        let is_lost = has_run_before && (is_own || place.held >= LONGEST_WAIT)
            || self.nodes().flat_map(|node| self.units(node)).any(may_be_heir);
        let cause = if is_own { Cause::Lost } else { Cause::LostElsewhere };
        is_lost.then(|| Warning { reader: reader.to_owned(), cause })
    }

    fn could_have_named(&self, reader: &str) -> bool {
        split_name(reader).is_some_and(|(schedule, _)| schedule == self.name)
    }

    fn for_each_reader(&mut self, plan: &RunPlan, mut visit: impl FnMut(&mut Unit)) {
        for &node in &plan.readers {
            self.header_mut(node).conditions.iter_mut().for_each(|condition| visit(&mut condition.unit));
            if let NodeId::System(system) = node {
                visit(&mut self.systems[system].body);
            }
        }
    }
}
