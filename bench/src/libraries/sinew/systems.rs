//! The schedule: many small systems, and the `swarm` example.

#[path = "../../../../crates/sinew-remote/examples/swarm/simulation.rs"]
mod simulation;

use sinew::prelude::*;

use self::simulation::Simulation;
use crate::clock::Clock;
use crate::libraries::Registry;
use crate::scenario::swarm::rules::{self, Screen};
use crate::scenario::swarm::{self, Swarm};
use crate::scenario::*;
use crate::workload::Workload;

pub fn register(registry: &mut Registry) {
    registry.add(Workload::ScheduleEmpty, "each", schedule::<0>);
    registry.add(Workload::ScheduleTiny, "each", schedule::<TINY>);
    registry.add(Workload::Swarm, "par_each", |clock| {
        swarm::run(clock, |entities, seed| Simulation::new(entities, seed).unwrap())
    });
}

fn schedule<const MOVERS: usize>(clock: &mut Clock) -> u64 {
    let mut schedule = Schedule::new();
    for number in 0..SYSTEMS {
        schedule.add(each(advance)).named(format!("advance_{number}"));
    }
    drive::schedule(clock, World::new(), MOVERS, |world| assert!(schedule.run(world).unwrap().is_clean()))
}

impl Swarm for Simulation {
    fn frame(&mut self, screen: &mut Screen) {
        self.step(screen).unwrap();
    }

    fn checksum(&mut self, screen: &Screen) -> u64 {
        Simulation::checksum(self, screen)
    }
}
