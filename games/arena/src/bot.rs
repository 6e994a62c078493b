//! A pilot that has only a player's controls. It keeps no state, so there is none to roll back.

use crate::geometry::{Vec2, angle_of, direction};
use crate::model::*;
use crate::round::{Contest, Skill};
use sinew::prelude::*;

struct Temper {
    /// The most that its aim is off, in radians.
    wobble: f32,
    /// The share of the time in which it fires at what it sees.
    aggression: f32,
    /// The share of the time in which it notices shots.
    alertness: f32,
}

fn temper(skill: Skill) -> Temper {
    match skill {
        Skill::Easy => Temper { wobble: 0.36, aggression: 0.5, alertness: 0.1 },
        Skill::Normal => Temper { wobble: 0.2, aggression: 0.75, alertness: 0.4 },
        Skill::Hard => Temper { wobble: 0.07, aggression: 1.0, alertness: 0.9 },
    }
}

/// What a bot would do with this player's ship.
pub fn decide(world: &World, player: u8) -> Controls {
    let ships = world.query::<(&Ship, &Pose, &Motion, &Health)>();
    let (Some((ship, pose, _, health)), Ok(contest)) =
        (ships.iter().find(|(ship, ..)| ship.player == player), world.resource::<Contest>())
    else {
        return Controls::default();
    };
    let at = pose.at;
    let rivals = ships.iter().filter(|(ship, ..)| ship.player != player);
    let nearest = rivals.min_by(|a, b| a.1.at.distance(at).total_cmp(&b.1.at.distance(at)));
    let Some((_, target, target_motion, _)) = nearest else {
        return Controls { aim: ship.controls.aim.wrapping_add(4), ..Controls::default() };
    };

    let temper = temper(contest.skill);
    let (mut plan, mut whim) =
        (contest.dice(player, 83 + u32::from(player) * 7), contest.dice(player ^ 8, 17));
    let side = if plan.bool() { 1.0 } else { -1.0 };
    let (range, toward) = (target.at.distance(at), (target.at - at).normalize_or_zero());
    let walls = world.query::<(&Pose, &Shape)>().filter::<Without<Health>>();
    let can_see = !walls.iter().any(|(pose, shape)| shape.cast_ray(pose, at, toward, range).is_some());

    let liked_range = if ship.weapon == Weapon::Scatter { 3.0 } else { 4.5 + 4.0 * plan.f32() };
    let closing = if can_see { ((range - liked_range) / 2.0).clamp(-1.0, 1.0) } else { 1.2 };
    let mut wish = toward * closing + toward.perp() * side * if can_see { 0.9 } else { 0.3 };
    wish +=
        wanted_item(world, ship, health, at).map_or(Vec2::ZERO, |item| (item - at).normalize_or_zero() * 2.2);
    if at.length() > contest.ring() - 2.0 {
        wish -= at.normalize_or_zero() * 3.5;
    }
    let threat = nearest_threat(world, player, at).filter(|_| whim.f32() < temper.alertness);
    wish += threat.map_or(Vec2::ZERO, |(escape, _)| escape * 2.5);
    let heading = around_obstacles(world, at, wish.normalize_or_zero(), side);

    let lead = target_motion.velocity * range / ship.weapon.ballistics().speed * 0.6;
    let wanted_aim = direction(angle_of(target.at + lead - at) + temper.wobble * (2.0 * whim.f32() - 1.0));
    let turn = Controls::aim_along(wanted_aim).wrapping_sub(ship.controls.aim) as i8;
    let key = |along: f32| i8::from(along > 0.38) - i8::from(along < -0.38);
    let is_in_range = match ship.weapon {
        Weapon::Scatter => range < 7.5,
        Weapon::Rocket => range > Blast::RADIUS,
        Weapon::Blaster | Weapon::Rail => range < 17.0,
    };
    Controls {
        x: key(heading.x),
        y: key(heading.y),
        aim: ship.controls.aim.wrapping_add_signed(turn.clamp(-6, 6)),
        fire: can_see && is_in_range && turn.unsigned_abs() < 12 && whim.f32() < temper.aggression,
        dash: threat.is_some_and(|(_, distance)| distance < 2.0),
    }
}

fn wanted_item(world: &World, ship: &Ship, health: &Health, at: Vec2) -> Option<Vec2> {
    let items = world.query::<(&Item, &Pose)>();
    let wanted = items.iter().filter(|(item, pose)| {
        pose.at.distance(at) < 9.0
            && if let Item::Repair = item { health.share() < 0.7 } else { ship.ammunition < 2 }
    });
    wanted.map(|(_, pose)| pose.at).min_by(|a, b| a.distance(at).total_cmp(&b.distance(at)))
}

/// The way out of the path of the nearest shot that would hit, and how far off that is.
fn nearest_threat(world: &World, player: u8, at: Vec2) -> Option<(Vec2, f32)> {
    let shots = world.query::<(&Shot, &Pose)>();
    let threats = shots.iter().filter(|(shot, _)| shot.owner != player).filter_map(|(_, pose)| {
        let (heading, offset) = (pose.facing(), at - pose.at);
        let (ahead, aside) = (offset.dot(heading), offset.dot(heading.perp()));
        let escape = if aside < 0.0 { -heading.perp() } else { heading.perp() };
        ((0.0..6.0).contains(&ahead) && aside.abs() < 0.8).then_some((escape, ahead))
    });
    threats.min_by(|a, b| a.1.total_cmp(&b.1))
}

/// Turns the part of `heading` that leads into something into a slide along it.
fn around_obstacles(world: &World, at: Vec2, mut heading: Vec2, side: f32) -> Vec2 {
    const ROOM: f32 = 1.3;
    for (pose, shape) in &world.query::<(&Pose, &Shape)>().filter::<Without<Ship>>() {
        if pose.at.distance(at) > shape.reach() + ROOM {
            continue;
        }
        let way_out = shape.way_out(pose, at);
        let (normal, inward) = (way_out.normalize_or_zero(), -heading.dot(way_out.normalize_or_zero()));
        if way_out.length() < ROOM && inward > 0.0 {
            let along = heading.dot(normal.perp());
            let slide = if along.abs() > 0.35 { along.signum() } else { side };
            heading = (heading + (normal * 1.1 + normal.perp() * slide) * inward).normalize_or_zero();
        }
    }
    heading
}
