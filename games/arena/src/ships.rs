//! Flying a ship: steering, firing and picking things up.

use crate::model::*;
use crate::round::{Contest, Stage};
use crate::{DT, Vec2, bot};
use sinew::prelude::*;
use sinew_net::Inputs;

const THRUST: f32 = 48.0;
const DASH_SPEED: f32 = 23.0;
const PELLET_SPREAD: f32 = 0.085;
const REPAIR: i32 = 45;

pub fn new_ship(player: u8, pose: Pose) -> impl Bundle {
    let health = Health { now: 100, max: 100, last_hurt_by: None };
    let body = Body { mass: 1.0, drag: 6.0 };
    (Ship { player, ..Ship::default() }, pose, Shape::Ball { radius: Ship::RADIUS }, body, health, InRound)
}

/// A ship whose player is absent, or has left, is flown by a bot. Each machine works out the same bot.
pub fn take_controls(world: &mut World, inputs: CtxMut<Inputs<Controls>>) -> Result<(), Error> {
    let contest = world.resource_mut::<Contest>()?;
    contest
        .pilots
        .iter_mut()
        .enumerate()
        .for_each(|(player, pilot)| pilot.is_bot = inputs.get(player).is_none());
    let is_held = contest.stage == Stage::Countdown;

    let ships: Vec<_> =
        world.query::<(Entity, &Ship)>().iter().map(|(entity, ship)| (entity, ship.player)).collect();
    for (entity, player) in ships {
        let controls = inputs.get(player.into()).copied().unwrap_or_else(|| bot::decide(world, player));
        if let Some(ship) = world.get_mut::<Ship>(entity) {
            ship.controls =
                if is_held { Controls { aim: controls.aim, ..Controls::default() } } else { controls };
        }
    }
    Ok(())
}

pub fn steer(ship: &mut Ship, pose: &mut Pose, motion: &mut Motion, mut effects: EventWriter<Effect>) {
    let thrust = ship.controls.thrust();
    pose.angle = ship.controls.aim_angle();
    motion.velocity += thrust * THRUST * DT;
    ship.recharge = ship.recharge.saturating_sub(1);
    if ship.controls.dash && ship.recharge == 0 {
        ship.recharge = Ship::RECHARGE;
        motion.velocity = DASH_SPEED * if thrust == Vec2::ZERO { pose.facing() } else { thrust };
        effects.send(Effect { cause: Cause::Dashed { player: ship.player }, pose: *pose });
    }
}

pub fn fire(
    ship: &mut Ship,
    pose: &Pose,
    motion: &mut Motion,
    mut effects: EventWriter<Effect>,
    mut commands: Commands,
) {
    ship.reload = ship.reload.saturating_sub(1);
    if !ship.controls.fire || ship.reload > 0 {
        return;
    }
    let (weapon, ballistics) = (ship.weapon, ship.weapon.ballistics());
    for pellet in 0..ballistics.pellets {
        let angle =
            pose.angle + PELLET_SPREAD * (f32::from(pellet) - f32::from(ballistics.pellets - 1) / 2.0);
        let shot = Shot { owner: ship.player, weapon, age: 0, bounces: ballistics.bounces };
        commands.spawn((shot, Pose { at: pose.at, angle }, InRound));
    }
    motion.velocity -= pose.facing() * ballistics.recoil;
    effects.send(Effect { cause: Cause::Fired { player: ship.player, weapon }, pose: *pose });
    ship.reload = ballistics.reload;
    ship.ammunition = ship.ammunition.saturating_sub(1);
    if ship.ammunition == 0 {
        ship.weapon = Weapon::Blaster;
    }
}

pub fn collect_items(
    items: Query<(Entity, &Item, &Pose)>,
    mut ships: Query<(&mut Ship, &mut Health, &Pose)>,
    mut effects: EventWriter<Effect>,
    mut commands: Commands,
) {
    for (entity, &item, &pose) in &items {
        let within_reach = (&mut ships).into_iter().find(|(_, _, ship)| ship.at.distance(pose.at) < 1.0);
        let Some((ship, health, _)) = within_reach else { continue };
        match item {
            Item::Weapon(weapon) => (ship.weapon, ship.ammunition) = (weapon, weapon.ballistics().ammunition),
            Item::Repair => health.now = health.max.min(health.now + REPAIR),
        }
        effects.send(Effect { cause: Cause::Collected { player: ship.player, item }, pose });
        commands.despawn(entity);
    }
}
