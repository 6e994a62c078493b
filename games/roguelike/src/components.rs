//! Everything that the world stores. It is all `Clone` and serde-able, and that is all that
//! rewinding and saving need. (`Position` is in `grid.rs`, and `Kind` in `plan.rs`.)

use rand_pcg::Pcg32;
use serde::{Deserialize, Serialize};
use sinew::prelude::*;

use crate::dungeon::LAST_FLOOR;
use crate::grid::{Direction, Position};
use crate::plan::Kind;
use crate::prefabs::Catalog;
use crate::upgrade::migrate_catalog;

/// The step that an entity means to take this turn. Collisions cancel it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Velocity(pub Option<Direction>);

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facing(pub Direction);

/// What stopped an entity this turn.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Contact {
    #[default]
    None,
    Wall,
    /// It ran into this body, which is a blow if they are enemies.
    Body(Entity),
    /// This body claimed the free cell first.
    LostClaim(Entity),
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sprite {
    pub glyph: char,
    /// One of the terminal's 256 colours.
    pub color: u8,
    /// Higher is on top.
    pub layer: u8,
}

/// Whatever has health is a body: it fills its cell.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub hp: i32,
    pub max: i32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BattleStats {
    pub power: i32,
    pub armour: i32,
}

impl BattleStats {
    /// The damage that a blow of this power does to their holder.
    pub fn damage_from(self, power: i32) -> i32 {
        power.saturating_sub(self.armour).max(0)
    }
}

/// On a prefab: how many each floor holds.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(no_inherit)]
pub struct Stock(pub [u8; LAST_FLOOR as usize]);

/// It shoots bolts along rows and columns.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shoots {
    pub range: u32,
    /// The turns between two shots.
    pub reload: u32,
    /// The turns until the next.
    #[serde(default)]
    pub wait: u32,
}

/// A hit that leaves it at least this many HP splits it in two.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Splits {
    pub least: i32,
}

/// It stays at its [`Post`] until the player is within `reach` of that.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guards {
    pub reach: u32,
    /// HP a turn, while it is left in peace there.
    pub heals: u16,
}

/// Where a guard stood when the floor began.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Post(pub Position);

/// On a child entity: adds to the power of its parent.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PackBonus(pub i32);

/// The points that a death is worth.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounty(pub u32);

/// What the player gains, or loses, by stepping here.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub hp: i32,
    pub points: u32,
}

#[derive(Component, Clone, Copy, Debug)]
pub struct Player;

#[derive(Component, Clone, Copy, Debug)]
pub struct Goblin;

#[derive(Component, Clone, Copy, Debug)]
pub struct Orc;

/// A missile: the player's arrow, or a monster's bolt.
#[derive(Component, Clone, Copy, Debug)]
pub struct Arrow;

/// On a missile: it hits the player, and not monsters.
#[derive(Component, Clone, Copy, Debug)]
pub struct Hostile;

/// Hurt this turn. It comes and goes often, so it is sparse: toggling it moves no row.
#[derive(Component, Clone, Copy, Debug)]
#[component(sparse)]
pub struct Wounded;

/// The parent of every monster, item and arrow.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Floor {
    /// Counted from 1.
    pub depth: u32,
    /// The terrain as text, from which the board's grids are built.
    pub rows: Vec<String>,
}

/// The cells of a floor that the player has seen: a bit for each, in reading order.
#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Explored(Vec<u32>);

impl Explored {
    pub fn contains(&self, cell: usize) -> bool {
        self.0.get(cell / 32).is_some_and(|word| word >> (cell % 32) & 1 == 1)
    }

    pub fn insert(&mut self, cell: usize) {
        self.0.resize(self.0.len().max(cell / 32 + 1), 0);
        self.0[cell / 32] |= 1 << (cell % 32);
    }
}

#[derive(Resource, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seed(pub u64);

/// In the world, so that a rewound or resumed game rolls the same floors.
#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dice(pub Pcg32);

/// How many turns have been played.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn(pub u32);

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score(pub u32);

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Playing,
    Dead,
    Escaped,
}

/// What the last screen tells of the run.
#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// The turn from which it counts, which is 0 unless the game began in the first release.
    pub since: u32,
    pub kills: u32,
    pub items: u32,
    pub arrows: u32,
    pub damage_dealt: i32,
    pub damage_taken: i32,
    pub last_hurt_by: Option<Kind>,
}

impl Tally {
    pub fn hurt(&mut self, by: &Kind, damage: i32) {
        if damage > 0 {
            self.damage_taken = self.damage_taken.saturating_add(damage);
            self.last_hurt_by = Some(by.clone());
        }
    }
}

/// The last messages, oldest first.
#[derive(Resource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Log {
    pub messages: Vec<Message>,
    /// How many of them, at the end, belong to the latest turn.
    pub fresh: usize,
}

impl Log {
    pub const CAPACITY: usize = 200;

    pub fn say(&mut self, tone: Tone, text: impl Into<String>) {
        self.messages.push(Message { turn: None, tone, text: text.into() });
        self.messages.drain(..self.messages.len().saturating_sub(Self::CAPACITY));
        self.fresh = self.fresh.saturating_add(1);
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// Set when the turn ends. The first release kept none.
    #[serde(default)]
    pub turn: Option<u32>,
    pub tone: Tone,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Tone {
    Plain,
    Good,
    Bad,
    Story,
}

/// Combat sends this, and leaves the telling to another system. `None` stands for the player.
#[derive(Event, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blow {
    pub attacker: Option<Kind>,
    pub victim: Option<Kind>,
    pub damage: i32,
}

/// A save holds names, as does a scene, so a world must first know the types behind them.
pub fn registered_world() -> World {
    let mut world = World::new();
    world.register::<Position>();
    world.register::<Velocity>();
    world.register::<Facing>();
    world.register::<Contact>();
    world.register::<Sprite>();
    world.register::<Health>();
    world.register::<BattleStats>();
    world.register::<Stock>();
    world.register::<Shoots>();
    world.register::<Splits>();
    world.register::<Guards>();
    world.register::<Post>();
    world.register::<PackBonus>();
    world.register::<Bounty>();
    world.register::<Item>();
    world.register::<Kind>();
    world.register::<Player>();
    world.register::<Goblin>();
    world.register::<Orc>();
    world.register::<Arrow>();
    world.register::<Hostile>();
    world.register::<Wounded>();
    world.register::<Floor>();
    world.register::<Explored>();
    world.register_resource::<Seed>();
    world.register_resource::<Dice>();
    world.register_resource::<Turn>();
    world.register_resource::<Score>();
    world.register_resource::<Status>();
    world.register_resource::<Tally>();
    world.register_resource::<Log>();
    world.register_event::<Blow>();
    world.register_resource::<Catalog>().migrate(1, migrate_catalog);
    world
}
