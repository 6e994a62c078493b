//! The rules. One run of this schedule is one turn.

mod battle;
mod input;
mod monsters;
mod motion;
mod perception;

use anyhow::{Context as _, Result};
use sinew::prelude::*;

use crate::components::{Splits, Wounded};

const PHASES: &str = "game.phases";
const INPUT: &str = "game.phases.Input";
const SIMULATION: &str = "game.phases.Simulation";
const AFTERMATH: &str = "game.phases.Aftermath";
pub const VIEW: &str = "game.phases.View";

/// The phases are entities, so their order is saved, and shows in the inspector.
pub fn spawn_phases(world: &mut World) -> Result<(), Error> {
    let mut earlier = world.module(INPUT)?;
    for path in [SIMULATION, AFTERMATH, VIEW] {
        let phase = world.module(path)?;
        world.relate(phase, DependsOn, earlier)?;
        earlier = phase;
    }
    Ok(())
}

/// Orders the schedule's phases as the world's links do now.
pub fn follow_phases(schedule: &mut Schedule, world: &World) -> Result<()> {
    for path in [INPUT, SIMULATION, AFTERMATH, VIEW] {
        world.lookup(path).with_context(|| format!("{path} is missing"))?;
    }
    Ok(schedule.add_phases(world, world.lookup(PHASES).expect("it has children"))?)
}

/// Within a phase, systems run as if one at a time, in the order added. Commands apply when it ends.
pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(input::begin_turn).in_phase(INPUT);
    schedule.add(input::player_intent).in_phase(INPUT);
    schedule.add(input::monster_intent).in_phase(INPUT);
    schedule.add(monsters::guarding).in_phase(INPUT);
    schedule.add(monsters::shooting).in_phase(INPUT);
    schedule.add(input::occupancy).in_phase(INPUT);

    schedule.add(each(motion::facing)).named("facing").in_phase(SIMULATION);
    schedule.add(motion::body_collisions).in_phase(SIMULATION);
    schedule.add(motion::arrow_collisions).in_phase(SIMULATION);
    schedule.add(each(motion::movement)).named("movement").in_phase(SIMULATION);
    schedule.add(motion::stairs).in_phase(SIMULATION);
    schedule.add(battle::combat).in_phase(SIMULATION);
    schedule.add(battle::report_blows).in_phase(SIMULATION);
    schedule.add(battle::pickups).in_phase(SIMULATION);
    schedule.add(battle::clamp_health).in_phase(SIMULATION);
    schedule.add(battle::deaths).in_phase(SIMULATION);

    schedule.add(monsters::splitting).in_phase(AFTERMATH).run_if(any::<(With<Splits>, With<Wounded>)>());
    schedule.add(perception::date_messages).in_phase(AFTERMATH);

    schedule.add(perception::sight).in_phase(VIEW);
    schedule
}
