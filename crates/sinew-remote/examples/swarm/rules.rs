//! The swarm's components and what each system does to one entity. The arithmetic is exact, so
//! any correct run reaches the same checksum. The benchmarks run these same bodies in every library.

// These choices fall at random, so a branch would cost more than the rest of its system.
use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};
use sinew::Component;

const WIDTH: usize = 320;
const HEIGHT: usize = 240;

/// The checksum of 1,000 entities with seed 1 after 50 frames.
#[allow(dead_code, reason = "only tests and benchmarks compare against it")]
pub const REFERENCE_CHECKSUM: u64 = 408_947_167_952_752;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Velocity {
    dx: f32,
    dy: f32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Kind(u8);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Health {
    hp: i32,
    max: i32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Damage {
    attack: i32,
    defence: i32,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Mind {
    ticks: u32,
    dice: Dice,
}

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Glyph(u8);

/// A linear congruential generator.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Dice(u32);

impl Dice {
    #[inline]
    fn draw(&mut self, sides: u32) -> i32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        ((self.0 >> 16) % sides) as i32
    }
}

/// What one entity starts with.
pub struct Creature {
    pub position: Position,
    pub velocity: Option<Velocity>,
    pub kind: Kind,
    pub health: Health,
    pub damage: Option<Damage>,
    pub mind: Option<Mind>,
    pub glyph: Glyph,
}

impl Creature {
    pub fn new(index: u32, seed: u32) -> Self {
        let mut dice = Dice(index.wrapping_mul(2_654_435_761).wrapping_add(seed));
        let position = Position { x: dice.draw(WIDTH as u32) as f32, y: dice.draw(HEIGHT as u32) as f32 };
        let velocity = Velocity { dx: (dice.draw(17) - 8) as f32, dy: (dice.draw(17) - 8) as f32 };
        let kind = Kind(match dice.draw(100) {
            ..3 => b'h',
            3..30 => b'@',
            _ => b'k',
        });
        let max = 5 + dice.draw(10);
        let damage = Damage { attack: dice.draw(10), defence: dice.draw(6) };
        Self {
            position,
            velocity: (index % 4 != 1).then_some(velocity),
            kind,
            health: Health { hp: max, max },
            damage: (index % 7 != 3).then_some(damage),
            mind: (index % 5 != 2).then_some(Mind { ticks: index % 10, dice }),
            glyph: Glyph(b' '),
        }
    }
}

#[inline]
fn wrap(value: f32, end: f32) -> f32 {
    let value = if value < 0.0 { value + end } else { value };
    if value >= end { value - end } else { value }
}

#[inline]
pub fn travel(position: &mut Position, velocity: &Velocity) {
    position.x = wrap(position.x + velocity.dx / 8.0, WIDTH as f32);
    position.y = wrap(position.y + velocity.dy / 8.0, HEIGHT as f32);
}

#[inline]
pub fn think(mind: &mut Mind) {
    mind.ticks = mind.ticks.wrapping_add(1);
}

#[inline]
pub fn steer(position: &Position, velocity: &mut Velocity, mind: &mut Mind) {
    if mind.ticks.is_multiple_of(10) {
        let (a, b) = (mind.dice.draw(17) - 8, mind.dice.draw(5));
        let (dx, dy) = select_unpredictable(position.x > position.y, (a, b), (b, a));
        *velocity = Velocity { dx: dx as f32, dy: dy as f32 };
    }
}

#[inline]
pub fn revive(health: &mut Health) {
    health.hp = select_unpredictable(health.hp == 0, health.max, health.hp);
}

#[inline]
pub fn hurt(health: &mut Health, damage: &Damage) {
    health.hp = (health.hp - (damage.attack - damage.defence).max(0)).max(0);
}

#[inline]
pub fn dress(glyph: &mut Glyph, health: &Health, kind: &Kind) {
    glyph.0 = select_unpredictable(health.hp == 0, b'_', kind.0);
}

/// A grid of characters. It belongs to the application, not to the world.
pub struct Screen(Box<[u8; WIDTH * HEIGHT]>);

impl Default for Screen {
    fn default() -> Self {
        Self(Box::new([0; WIDTH * HEIGHT]))
    }
}

impl Screen {
    pub fn clear(&mut self) {
        self.0.fill(0);
    }

    #[inline]
    pub fn draw(&mut self, position: &Position, glyph: &Glyph) {
        let cell = &mut self.0[usize::from(position.y as u16) * WIDTH + usize::from(position.x as u16)];
        // Glyphs are ASCII, so the difference has the right sign. A plain `max` compiles to a branch.
        *cell = select_unpredictable(glyph.0.wrapping_sub(*cell) as i8 > 0, glyph.0, *cell);
    }

    /// The scenario's checksum, given every entity's [`score`].
    pub fn checksum(&self, scores: impl IntoIterator<Item = u64>) -> u64 {
        scores.into_iter().chain(self.0.iter().map(|&cell| u64::from(cell))).fold(0, u64::wrapping_add)
    }
}

/// One entity's share of the checksum.
pub fn score(position: &Position, health: &Health, glyph: &Glyph) -> u64 {
    let place = (position.x * 8.0) as u64 + (position.y * 8.0) as u64 * 4096;
    place + ((health.hp as u64) << 24) + (u64::from(glyph.0) << 32)
}
