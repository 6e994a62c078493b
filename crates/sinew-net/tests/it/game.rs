//! A small game in which every input leaves a trace.

use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew_net::{Feed, Heard, Inputs};

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Runner {
    pub player: usize,
    pub distance: i64,
    pub frames_absent: u32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Footprint(pub u8);

/// Makes a world large, at little cost to an unoptimised build.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Ballast(pub String);

impl Ballast {
    pub fn of(bytes: usize) -> Ballast {
        Ballast("x".repeat(bytes))
    }
}

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Clock(pub u32);

/// Each has its own frame in it, so no two are equal.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Leapt {
    pub frame: u32,
    pub player: usize,
}

/// What the game knows to have happened, to hold a feed to.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Leaps(pub u32);

#[derive(Resource, Clone, Serialize, Deserialize)]
pub struct Total(pub i32);

/// A frame in which this machine alone goes wrong.
#[derive(Resource)]
#[resource(local)]
pub struct Fault(pub u32);

/// Makes the next frame fail on this machine alone.
#[derive(Resource)]
#[resource(local)]
pub struct Breakdown;

pub const LEAP: u8 = 3;

fn run(
    mut runners: Query<&mut Runner>,
    inputs: Ctx<Inputs<u8>>,
    (clock, mut count): (Res<Clock>, ResMut<Leaps>),
    mut leaps: EventWriter<Leapt>,
    mut commands: Commands,
) {
    runners.for_each(|runner| match inputs.get(runner.player) {
        None => runner.frames_absent += 1,
        Some(&input) => {
            runner.distance = (runner.distance * 3 + i64::from(input)) % 1_000_003;
            if input == LEAP {
                count.0 += 1;
                leaps.send(Leapt { frame: clock.0, player: runner.player });
                commands.spawn(Footprint(5));
            }
        }
    });
}

fn fade(entity: Entity, footprint: &mut Footprint, mut commands: Commands) {
    footprint.0 -= 1;
    if footprint.0 == 0 {
        commands.despawn(entity);
    }
}

fn tick(world: &mut World) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    if world.has_resource::<Breakdown>() {
        return Err("it broke down".into());
    }
    let frame = world.resource::<Clock>()?.0;
    if world.resource::<Fault>().is_ok_and(|fault| fault.0 == frame) {
        world.query_mut::<&mut Runner>().for_each(|runner| runner.distance += i64::from(runner.player == 1));
    }
    world.resource_mut::<Clock>()?.0 += 1;
    Ok(())
}

pub fn new_game(players: usize) -> (World, Schedule) {
    let mut world = World::new();
    world.register::<Runner>();
    world.register::<Footprint>();
    world.register::<Ballast>();
    world.extend((0..players).map(|player| Runner { player, distance: 0, frames_absent: 0 }));
    world.insert_resource(Clock(0));
    world.insert_resource(Leaps(0));
    Feed::<Leapt>::add_to(&mut world);
    let mut schedule = Schedule::new();
    schedule.add(run);
    schedule.add(each(fade));
    schedule.add(tick);
    (world, schedule)
}

pub fn news(world: &mut World) -> Vec<Heard<Leapt>> {
    world.resource_mut::<Feed<Leapt>>().unwrap().drain().collect()
}
