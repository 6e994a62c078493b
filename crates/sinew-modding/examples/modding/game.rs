//! The host: creatures that walk east, and die when their health runs out. It knows nothing of fire.

use serde::{Deserialize, Serialize};
use sinew::prelude::*;

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Position {
    x: i32,
    y: i32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Health {
    pub hp: i32,
}

/// A world that knows the game's own types, by which a script or a save may name them.
pub fn empty_world() -> World {
    let mut world = World::new();
    world.register::<Position>();
    world.register::<Health>();
    world
}

pub fn populate(world: &mut World) {
    world.spawn_batch((0..100).map(|at| (Position { x: at * 3, y: at }, Health { hp: 30 + at })));
}

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    schedule.add(each(|position: &mut Position| position.x = position.x.wrapping_add(1))).named("walk");
    schedule.add(die);
    schedule
}

fn die(creatures: Query<(Entity, &Health)>, mut commands: Commands) {
    creatures.iter().filter(|(_, health)| health.hp <= 0).for_each(|(entity, _)| commands.despawn(entity));
}
