//! What the arena is made of. Lengths are in ships' widths, `y` points down, and times are in frames.

use crate::geometry::{Vec2, angle_of, direction};
use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use std::f32::consts::TAU;

/// Half the size of the floor.
pub const FLOOR: Vec2 = Vec2::new(15.0, 7.5);

/// What a player does in one frame. It is coarse, so that it often stays the same and is predicted well.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Controls {
    pub x: i8,
    pub y: i8,
    /// In 256ths of a turn.
    pub aim: u8,
    pub fire: bool,
    pub dash: bool,
}

impl Controls {
    pub fn aim_along(vector: Vec2) -> u8 {
        (angle_of(vector) / TAU * 256.0 + 256.5) as u32 as u8
    }

    pub fn aim_angle(self) -> f32 {
        f32::from(self.aim) / 256.0 * TAU
    }

    pub fn thrust(self) -> Vec2 {
        Vec2::new(f32::from(self.x), f32::from(self.y)).normalize_or_zero()
    }
}

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    pub at: Vec2,
    #[serde(default)]
    pub angle: f32,
}

impl Pose {
    pub fn facing(&self) -> Vec2 {
        direction(self.angle)
    }
}

/// Makes an entity solid. Without a [`Body`] it never moves.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Ball { radius: f32 },
    Box { width: f32, height: f32 },
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[component(requires(Motion))]
pub struct Body {
    pub mass: f32,
    /// How quickly it slows down.
    pub drag: f32,
}

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Motion {
    pub velocity: Vec2,
    pub spin: f32,
}

/// Throws back whatever touches it, and reflects every shot.
#[derive(Component, Clone, Copy)]
pub struct Bumper;

/// Leaves a [`Blast`] when it is destroyed.
#[derive(Component, Clone, Copy)]
pub struct Explosive;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub now: i32,
    pub max: i32,
    #[serde(default)]
    pub last_hurt_by: Option<u8>,
}

impl Health {
    pub fn share(&self) -> f32 {
        (self.now as f32 / self.max as f32).clamp(0.0, 1.0)
    }

    pub fn hurt(&mut self, damage: i32, by: Option<u8>) {
        self.now = self.now.saturating_sub(damage);
        self.last_hurt_by = by;
    }
}

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ship {
    pub player: u8,
    pub controls: Controls,
    pub weapon: Weapon,
    /// Shots left, of any weapon but the blaster.
    pub ammunition: u8,
    pub reload: u8,
    /// Frames until it can dash again.
    pub recharge: u8,
}

impl Ship {
    pub const RADIUS: f32 = 0.5;
    pub const RECHARGE: u8 = 80;
    const DASH: u8 = 12;

    /// Shots and blasts pass through it meanwhile.
    pub fn is_dashing(&self) -> bool {
        self.recharge > Ship::RECHARGE - Ship::DASH
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Weapon {
    #[default]
    Blaster,
    Scatter,
    Rail,
    Rocket,
}

pub struct Ballistics {
    pub reload: u8,
    pub ammunition: u8,
    pub pellets: u8,
    pub speed: f32,
    pub lifetime: u8,
    pub damage: i32,
    pub bounces: u8,
    pub recoil: f32,
}

impl Weapon {
    pub fn ballistics(self) -> Ballistics {
        let (reload, ammunition, pellets, speed, lifetime, damage, bounces, recoil) = match self {
            Weapon::Blaster => (13, 0, 1, 21.0, 80, 10, 1, 0.5),
            Weapon::Scatter => (32, 8, 6, 23.0, 24, 9, 1, 4.0),
            Weapon::Rail => (42, 5, 1, 55.0, 50, 36, 3, 5.0),
            Weapon::Rocket => (48, 4, 1, 15.0, 120, 10, 0, 3.0),
        };
        Ballistics { reload, ammunition, pellets, speed, lifetime, damage, bounces, recoil }
    }
}

/// It flies the way that its pose faces.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shot {
    pub owner: u8,
    pub weapon: Weapon,
    pub age: u8,
    pub bounces: u8,
}

/// An explosion that is about to take effect.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blast {
    pub owner: Option<u8>,
}

impl Blast {
    pub const RADIUS: f32 = 3.2;
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Item {
    Weapon(Weapon),
    Repair,
}

/// Goes when the round is over.
#[derive(Component, Clone, Copy)]
pub struct InRound;

/// In a level: a group of entries that is used in some rounds.
#[derive(Component, Clone, Copy)]
pub struct Layout;

/// In a level: where a ship starts.
#[derive(Component, Clone, Copy)]
pub struct Start;

/// In a level: where items appear.
#[derive(Component, Clone, Copy)]
pub struct Pad;

/// In a level: where each round gets a new instance of this prefab.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Places(pub Entity);

/// Something to show.
#[derive(Event, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Effect {
    pub cause: Cause,
    pub pose: Pose,
}

/// A rollback that only moves an effect has not made a new one.
impl PartialEq for Effect {
    fn eq(&self, other: &Effect) -> bool {
        self.cause == other.cause
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cause {
    Fired {
        player: u8,
        weapon: Weapon,
    },
    Dashed {
        player: u8,
    },
    /// A shot of this player's struck something other than a ship.
    Struck {
        player: u8,
    },
    Wounded {
        player: u8,
    },
    Exploded,
    Shattered,
    Destroyed {
        player: u8,
        by: Option<u8>,
    },
    Collected {
        player: u8,
        item: Item,
    },
}

/// Levels, peers, mirrors and replays all name types, so the world must know each beforehand.
pub(crate) fn register(world: &mut World) {
    world.register::<Pose>();
    world.register::<Shape>();
    world.register::<Body>();
    world.register::<Motion>();
    world.register::<Bumper>();
    world.register::<Explosive>();
    world.register::<Health>();
    world.register::<Ship>();
    world.register::<Shot>();
    world.register::<Blast>();
    world.register::<Item>();
    world.register::<InRound>();
    world.register::<Layout>();
    world.register::<Start>();
    world.register::<Pad>();
    world.register::<Places>();
}
