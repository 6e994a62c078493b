//! Finding the prefabs of a world, and spawning the player and floors from them.
//!
//! ```text
//! game
//! ├─ monsters       from content/standard.json
//! │  ├─ EnemyBase
//! │  ├─ Goblin      is an EnemyBase
//! │  │  └─ PackBonus
//! │  └─ Orc, Archer, Slime, Guardian
//! ├─ items
//! │  └─ Potion, Poison, Gold, Arrow, Bolt
//! ├─ mods           the tree of each --mod
//! ├─ player
//! ├─ phases         each depends on the one before
//! └─ floor          the monsters, items and missiles in play are its children
//! ```

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};
use sinew::SystemParam;
use sinew::prelude::*;

use crate::components::*;
use crate::grid::{Direction, Position};
use crate::plan::{Kind, Plan, Role, Species};

pub const PLAYER_SPRITE: Sprite = Sprite { glyph: '@', color: 231, layer: 3 };

/// The name of the child that gives a monster its bonus.
pub const PACK_BONUS: &str = "PackBonus";

/// The prefabs in use. Handles stay valid through snapshots and saves, so a resource can simply hold them.
#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[resource(version = 2)]
pub struct Catalog {
    /// The family of all monsters.
    pub enemy: Entity,
    /// In the order in which a floor is stocked.
    pub prefabs: Vec<(Kind, Entity)>,
}

impl Catalog {
    /// Of two prefabs of one kind, the later takes the earlier's place. That is how a mod changes a thing.
    pub fn of(world: &World) -> Result<Self> {
        let find = |path| world.lookup(path).with_context(|| format!("{path} is missing"));
        let mut prefabs: Vec<(Kind, Entity)> = Vec::new();
        for prefab in world.descendants::<ChildOf>(find("game")?).filter(|&it| world.has::<Prefab>(it)) {
            let Some(kind) = inherited::<Kind>(world, prefab) else { continue };
            match prefabs.iter_mut().find(|(known, _)| known == kind) {
                Some((_, earlier)) => *earlier = prefab,
                None => prefabs.push((kind.clone(), prefab)),
            }
        }
        Ok(Self { enemy: find("game.monsters.EnemyBase")?, prefabs })
    }

    pub fn prefab(&self, kind: &str) -> Result<Entity> {
        let found = self.prefabs.iter().find(|(known, _)| known.name() == kind);
        found.map(|&(_, prefab)| prefab).with_context(|| format!("the {kind} prefab is missing"))
    }

    /// What the dungeon and the map reader need to know of each. Fails if one is not as listed.
    pub fn species(&self, world: &World) -> Result<Vec<Species>> {
        let species = |(kind, prefab): &(Kind, Entity)| {
            let sprite =
                inherited::<Sprite>(world, *prefab).filter(|_| inherited(world, *prefab) == Some(kind));
            Ok(Species {
                kind: kind.clone(),
                glyph: sprite.with_context(|| format!("the {kind} prefab is missing"))?.glyph,
                role: role(world, *prefab),
                stock: inherited::<Stock>(world, *prefab).map(|stock| stock.0).unwrap_or_default(),
            })
        };
        self.prefabs.iter().map(species).collect()
    }
}

fn role(world: &World, prefab: Entity) -> Role {
    match inherited::<Item>(world, prefab) {
        Some(item) if item.hp < 0 => Role::Hazard,
        Some(_) => Role::Item,
        None if inherited::<Arrow>(world, prefab).is_some() => Role::Missile,
        None if inherited::<Guards>(world, prefab).is_some() => Role::Guard,
        None => Role::Monster,
    }
}

/// An entity, and then its prefabs, nearest first.
pub fn lineage(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::once(entity).chain(world.ancestors::<IsA>(entity))
}

/// What an instance of the prefab would get.
pub fn inherited<T: Component>(world: &World, prefab: Entity) -> Option<&T> {
    lineage(world, prefab).find_map(|holder| world.get(holder))
}

/// Call this first: moves resolve in id order, so the player then wins every contested cell.
pub fn spawn_player(world: &mut World) -> Entity {
    world.spawn((
        (Player, PLAYER_SPRITE),
        (Position::default(), Velocity::default(), Facing(Direction::East), Contact::None),
        (Health { hp: 80, max: 100 }, BattleStats { power: 12, armour: 5 }),
    ))
}

/// Makes an entity `game.{name}`.
pub fn adopt(world: &mut World, name: &str, child: Entity) -> Result<(), Error> {
    let game = world.module("game")?;
    world.relate(child, ChildOf, game)?;
    world.set_name(child, name)
}

/// Spawns floor `depth` with all that it holds, and puts the player at its start.
pub fn enter_floor(world: &mut World, player: Entity, plan: &Plan, depth: u32) -> Result<()> {
    let floor = world.spawn((Floor { depth, rows: plan.tiles.to_rows() }, Explored::default()));
    adopt(world, "floor", floor)?;

    for (kind, at) in &plan.things {
        let thing = world.instantiate(world.resource::<Catalog>()?.prefab(kind.name())?)?;
        world.insert(thing, *at)?;
        world.relate(thing, ChildOf, floor)?;
        if let Some(stats) = world.get_mut::<BattleStats>(thing) {
            stats.power = stats.power.saturating_add_unsigned(depth - 1);
        }
        if world.has::<Guards>(thing) {
            world.insert(thing, Post(*at))?;
        }
    }
    Ok(world.insert(player, plan.start)?)
}

/// What a system needs to find a monster's pack bonus.
#[derive(SystemParam)]
pub struct Packs<'a> {
    entities: Entities<'a>,
    bases: Relations<'a, IsA>,
    bonuses: Query<'a, &'static PackBonus>,
}

impl Packs<'_> {
    /// Each goblin has its own copy of its prefab's child, which goes when the goblin does.
    pub fn bonus(&self, fighter: Entity) -> i32 {
        let part =
            self.bases.ancestors(fighter).find_map(|prefab| self.entities.lookup_in(prefab, PACK_BONUS));
        let own = part.and_then(|part| self.entities.find_instance(fighter, part));
        own.and_then(|own| self.bonuses.get(own)).map_or(0, |bonus| bonus.0)
    }
}
