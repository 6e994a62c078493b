//! What sets some monsters apart. Each way of fighting is a component, so a mod can give it to any monster.

use anyhow::Result;
use sinew::prelude::*;

use crate::board::Board;
use crate::components::*;
use crate::grid::{Direction, Position};
use crate::plan::{Kind, Tiles};
use crate::prefabs::{Catalog, Packs};

/// The way to `target`, if that is on the same row or column with no wall between.
fn line_of_fire(tiles: &Tiles, from: Position, target: Position) -> Option<Direction> {
    Direction::ALL
        .into_iter()
        .find(|&way| from.ray(way).take_while(|&at| !tiles.is_wall(at)).any(|at| at == target))
}

type Archer<'a> = (Entity, &'a Position, &'a BattleStats, Mut<'a, Shoots>, &'a mut Velocity);
type Guard<'a> = (&'a Kind, &'a Position, &'a Guards, &'a Post, Mut<'a, Health>, &'a mut Velocity);
type Slime<'a> = (Entity, &'a Kind, &'a Position, &'a Splits, Mut<'a, Health>);

/// An archer that has a clear shot stands still, also while it reloads.
pub fn shooting(
    board: Ctx<Board>,
    player: Query<&Position, With<Player>>,
    archers: Query<Archer>,
    floor: Query<Entity, With<Floor>>,
    catalog: Res<Catalog>,
    packs: Packs,
    mut commands: Commands,
) -> Result<()> {
    let &prey = player.single()?;
    for (archer, &at, stats, mut bow, velocity) in archers.in_entity_order() {
        let is_loaded = bow.wait == 0;
        if !is_loaded {
            bow.wait -= 1;
        }
        let is_in_range = (2..=bow.range).contains(&at.distance(prey));
        let Some(way) = is_in_range.then(|| line_of_fire(&board.tiles, at, prey)).flatten() else { continue };
        velocity.0 = None;
        if is_loaded {
            bow.wait = bow.reload;
            let force = BattleStats { power: stats.power.saturating_add(packs.bonus(archer)), armour: 0 };
            let bolt = commands.instantiate(catalog.prefab(Kind::BOLT)?);
            bolt.insert((at, Velocity(Some(way)), force)).relate(ChildOf, floor.single()?);
        }
    }
    Ok(())
}

/// A guard fights only near its post. It heals there, so it cannot be shot down from afar.
pub fn guarding(
    board: Ctx<Board>,
    player: Query<&Position, With<Player>>,
    mut guards: Query<Guard>,
    mut log: ResMut<Log>,
) -> Result<(), Error> {
    let &prey = player.single()?;
    for (kind, &at, duty, &Post(post), mut health, velocity) in &mut guards {
        let is_roused = prey.distance(post) <= duty.reach || prey.distance(at) == 1;
        velocity.0 = board.paths.first_step(at, if is_roused { prey } else { post });
        if !is_roused && at == post && health.hp < health.max && duty.heals > 0 {
            health.hp = health.hp.saturating_add(duty.heals.into());
            if board.sight.sees(at) {
                log.say(Tone::Plain, format!("The {kind}'s wounds close."));
            }
        }
    }
    Ok(())
}

/// A slime that was hit and lives shares its HP with a copy of itself, on a free cell beside it.
pub fn splitting(
    board: Ctx<Board>,
    slimes: Query<Slime, With<Wounded>>,
    bodies: Query<&Position, (With<Contact>, Without<Arrow>)>,
    mut log: ResMut<Log>,
    mut commands: Commands,
) {
    let mut taken: Vec<Position> = bodies.iter().copied().collect();
    for (slime, kind, &at, splits, mut health) in slimes.in_entity_order() {
        let free = board.paths.neighbours(at).find(|cell| !taken.contains(cell));
        let Some(cell) = free.filter(|_| health.hp >= splits.least.max(2)) else { continue };
        taken.push(cell);
        let half = Health { hp: health.hp / 2, ..*health };
        health.hp -= half.hp;
        commands.clone_entity(slime).insert((cell, half));
        log.say(Tone::Bad, format!("The {kind} splits in two!"));
    }
}
