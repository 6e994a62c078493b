//! A duel on a ring. The game knows nothing of rollback: it is a world, a schedule and two inputs a frame.

use serde::{Deserialize, Serialize};
use sinew::prelude::*;

const RING: i32 = 40;

/// The buttons that a player holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub step: i8,
    pub fire: bool,
}

/// Lent to the schedule for one frame. A player who has left has none.
struct Inputs([Option<Input>; 2]);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Ship {
    player: usize,
    reload: u8,
}

#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Place(i32);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Hull(i32);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Shot {
    speed: i32,
    range: u8,
}

/// A ship's shots vanish with it.
#[derive(Relation, Clone)]
#[relation(exclusive, on_target_despawn = "despawn")]
struct FiredBy;

#[derive(Event, Clone)]
struct Hit(Entity);

#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub shots: u32,
    pub hits: u32,
    /// How often `Changed<Hull>` reported a ship. A rewind that got this wrong would show in the checksum.
    pub hull_changes: u32,
    pub wins: [u32; 2],
}

fn new_ship(player: usize) -> (Ship, Place, Hull) {
    (Ship { player, reload: 0 }, Place(player as i32 * RING / 2), Hull(3))
}

fn withdraw(entity: Entity, ship: &Ship, inputs: Ctx<Inputs>, mut commands: Commands) {
    if inputs.0[ship.player].is_none() {
        commands.despawn(entity);
    }
}

fn steer(
    mut ships: Query<(Entity, &mut Ship, &mut Place)>,
    inputs: Ctx<Inputs>,
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) {
    for (entity, ship, place) in &mut ships {
        let Some(input) = inputs.0[ship.player] else { continue };
        place.0 = (place.0 + i32::from(input.step)).rem_euclid(RING);
        ship.reload = ship.reload.saturating_sub(1);
        if input.fire && ship.reload == 0 {
            ship.reload = 4;
            tally.shots += 1;
            let shot = Shot { speed: if input.step < 0 { -2 } else { 2 }, range: 9 };
            commands.spawn((shot, *place)).relate(FiredBy, entity);
        }
    }
}

fn fly(
    mut shots: Query<(Entity, &mut Shot, &mut Place), Without<Ship>>,
    ships: Query<(Entity, &Place), With<Ship>>,
    fired_by: Relations<FiredBy>,
    mut hits: EventWriter<Hit>,
    mut commands: Commands,
) {
    for (entity, shot, place) in &mut shots {
        place.0 = (place.0 + shot.speed).rem_euclid(RING);
        shot.range -= 1;
        let struck = ships.iter().find(|&(ship, at)| at == place && !fired_by.contains(entity, ship));
        hits.send_all(struck.map(|(ship, _)| Hit(ship)));
        if struck.is_some() || shot.range == 0 {
            commands.despawn(entity);
        }
    }
}

fn damage(mut hits: EventReader<Hit>, mut hulls: Query<Mut<Hull>>, mut tally: ResMut<Tally>) {
    for hit in hits.read() {
        if let Some(mut hull) = hulls.get_mut(hit.0) {
            hull.0 -= 1;
            tally.hits += 1;
        }
    }
}

fn respawn(
    ships: Query<(Entity, &Ship, &Hull), Changed<Hull>>,
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) {
    for (entity, ship, hull) in &ships {
        tally.hull_changes += 1;
        if hull.0 <= 0 {
            tally.wins[1 - ship.player] += 1;
            commands.despawn(entity);
            commands.spawn(new_ship(ship.player));
        }
    }
}

pub struct Game {
    pub world: World,
    schedule: Schedule,
}

impl Game {
    pub fn new() -> Game {
        let mut world = World::new();
        world.insert_resource(Tally::default());
        world.spawn_batch([0, 1].map(new_ship));

        // Each reader runs before its writer, so unread events and unseen changes cross every snapshot.
        let mut schedule = Schedule::new();
        schedule.add(respawn);
        schedule.add(damage);
        schedule.add(each(withdraw)).after("respawn");
        schedule.add(steer).after("withdraw");
        schedule.add(fly);
        Game { world, schedule }
    }

    /// Nothing in this game should fail, so a failed system, a skipped command or a warning stops it.
    pub fn advance(&mut self, inputs: [Option<Input>; 2]) -> crate::Result<()> {
        let report = self.schedule.run_with(&mut self.world, &mut Inputs(inputs))?;
        if let Some(warning) = report.warnings().next() {
            return Err(warning.to_string().into());
        }
        if report.is_clean() { Ok(()) } else { Err(report.to_string().into()) }
    }
}
