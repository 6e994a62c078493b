//! Shots, blasts and what they destroy.

use crate::geometry::{Impact, angle_of};
use crate::model::*;
use crate::round::{Contest, Stage};
use crate::{DT, Vec2};
use sinew::{QueryData, prelude::*};

const BLAST_DAMAGE: f32 = 60.0;
const BLAST_PUSH: f32 = 24.0;

#[derive(QueryData)]
pub struct Solid<'a> {
    pose: &'a Pose,
    shape: &'a Shape,
    ship: Option<&'a Ship>,
    health: Option<&'a mut Health>,
    body: Option<(&'a Body, &'a mut Motion)>,
    #[term(Has<Bumper>)]
    is_bumper: bool,
}

pub fn fly_shots(
    mut shots: Query<(Entity, &mut Shot, &mut Pose)>,
    mut solids: Query<Solid, Without<Shot>>,
    mut effects: EventWriter<Effect>,
    mut commands: Commands,
) {
    for (entity, shot, pose) in &mut shots {
        let (ballistics, heading) = (shot.weapon.ballistics(), pose.facing());
        let length = ballistics.speed * DT;
        let hits = (&mut solids)
            .into_iter()
            .filter(|solid| !solid.ship.is_some_and(|ship| ship.player == shot.owner || ship.is_dashing()))
            .filter_map(|solid| Some((solid.shape.cast_ray(solid.pose, pose.at, heading, length)?, solid)));
        shot.age = shot.age.saturating_add(1);
        let mut is_spent = shot.age >= ballistics.lifetime;

        match hits.min_by(|(a, _), (b, _)| a.distance.total_cmp(&b.distance)) {
            None => pose.at += heading * length,
            Some((Impact { distance, normal }, solid)) => {
                pose.at += heading * distance + normal * 0.01;
                if let Some((body, motion)) = solid.body {
                    let push = heading * ballistics.damage as f32 * 0.2 / body.mass;
                    motion.velocity += push;
                    if let Shape::Box { .. } = solid.shape {
                        motion.spin += (pose.at - solid.pose.at).perp_dot(push) * 3.0;
                    }
                }
                if let Some(health) = solid.health {
                    health.hurt(ballistics.damage, Some(shot.owner));
                    is_spent = true;
                } else if !solid.is_bumper {
                    is_spent |= shot.bounces == 0;
                    shot.bounces = shot.bounces.saturating_sub(1);
                }
                is_spent |= normal == Vec2::ZERO;
                pose.angle = angle_of(heading - normal * 2.0 * heading.dot(normal));
                let cause = match solid.ship {
                    Some(ship) => Cause::Wounded { player: ship.player },
                    None => Cause::Struck { player: shot.owner },
                };
                effects.send(Effect { cause, pose: *pose });
            }
        }
        if is_spent {
            commands.despawn(entity);
            if shot.weapon == Weapon::Rocket {
                commands.spawn((Blast { owner: Some(shot.owner) }, *pose, InRound));
            }
        }
    }
}

pub fn explode(
    blasts: Query<(Entity, &Blast, &Pose)>,
    mut solids: Query<Solid>,
    mut effects: EventWriter<Effect>,
    mut commands: Commands,
) {
    for (entity, blast, &pose) in &blasts {
        for solid in &mut solids {
            let offset = solid.pose.at - pose.at;
            let strength = 1.0 - offset.length() / Blast::RADIUS;
            if strength <= 0.0 || solid.ship.is_some_and(Ship::is_dashing) {
                continue;
            }
            if let Some((body, motion)) = solid.body {
                motion.velocity += offset.normalize_or_zero() * BLAST_PUSH * strength / body.mass;
            }
            if let Some(health) = solid.health {
                health.hurt((BLAST_DAMAGE * strength) as i32, blast.owner);
            }
        }
        effects.send(Effect { cause: Cause::Exploded, pose });
        commands.despawn(entity);
    }
}

pub fn burn_outside_ring(
    ship: &Ship,
    &pose: &Pose,
    health: &mut Health,
    contest: Res<Contest>,
    mut effects: EventWriter<Effect>,
) {
    if contest.stage == Stage::Fight && contest.clock.is_multiple_of(15) && pose.at.length() > contest.ring()
    {
        health.hurt(5, None);
        effects.send(Effect { cause: Cause::Wounded { player: ship.player }, pose });
    }
}

pub fn destroy(
    mortals: Query<(Entity, &Health, &Pose, Option<&Ship>)>,
    explosives: Query<&Explosive>,
    mut effects: EventWriter<Effect>,
    mut commands: Commands,
) {
    for (entity, health, &pose, ship) in mortals.iter().filter(|(_, health, _, _)| health.now <= 0) {
        commands.despawn(entity);
        let by = health.last_hurt_by;
        if explosives.contains(entity) {
            commands.spawn((Blast { owner: by }, pose, InRound));
        } else {
            let cause = ship.map_or(Cause::Shattered, |ship| Cause::Destroyed { player: ship.player, by });
            effects.send(Effect { cause, pose });
        }
    }
}
