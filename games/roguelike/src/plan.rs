//! A floor before it enters the world: its tiles, and what stands where.

use std::fmt;

use serde::{Deserialize, Serialize};
use sinew::Component;

use crate::dungeon::LAST_FLOOR;
use crate::grid::{Grid, Position};

/// The most rows, and the most columns, that a floor may have.
pub const MAX_SIDE: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tile {
    #[default]
    Wall,
    Ground,
    Stairs,
}

impl Tile {
    pub const fn glyph(self) -> char {
        match self {
            Self::Wall => '#',
            Self::Ground => '.',
            Self::Stairs => '>',
        }
    }

    pub fn from_glyph(glyph: char) -> Option<Self> {
        [Self::Wall, Self::Ground, Self::Stairs].into_iter().find(|tile| tile.glyph() == glyph)
    }
}

pub type Tiles = Grid<Tile>;

impl Tiles {
    /// Everything outside the grid is wall.
    pub fn at(&self, at: Position) -> Tile {
        self.get(at).copied().unwrap_or(Tile::Wall)
    }

    pub fn is_wall(&self, at: Position) -> bool {
        self.at(at) == Tile::Wall
    }

    /// One line of glyphs for each row.
    pub fn to_rows(&self) -> Vec<String> {
        let row = |y| (0..self.width()).map(|x| self[Position::new(x, y)].glyph()).collect();
        (0..self.height()).map(row).collect()
    }

    /// Reads what [`Self::to_rows`] wrote. Anything else is wall, as is all past [`MAX_SIDE`].
    pub fn from_rows(rows: &[String]) -> Self {
        let width = rows.iter().map(|row| row.chars().count()).max().unwrap_or(0);
        let mut tiles = Self::new(width.min(MAX_SIDE) as i32, rows.len().min(MAX_SIDE) as i32, Tile::Wall);
        for (y, row) in (0..).zip(rows) {
            for (x, glyph) in (0..).zip(row.chars()) {
                tiles.set(Position::new(x, y), Tile::from_glyph(glyph).unwrap_or_default());
            }
        }
        tiles
    }
}

/// What a thing on the floor is called, as in "goblin". A mod can bring new ones.
#[derive(Component, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Kind(String);

impl Kind {
    pub const ARROW: &str = "arrow";
    pub const BOLT: &str = "bolt";
    const MAX_LETTERS: usize = 16;

    pub fn name(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Kind {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || " -'".contains(letter));
        if is_plain && name.starts_with(char::is_alphanumeric) && name.chars().count() <= Self::MAX_LETTERS {
            return Ok(Self(name));
        }
        Err(format!(
            "a kind is a name of 1 to {} letters, digits, spaces, hyphens and apostrophes",
            Self::MAX_LETTERS
        ))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// One kind of thing, as far as laying out a floor goes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Species {
    pub(crate) kind: Kind,
    pub(crate) glyph: char,
    pub(crate) role: Role,
    /// How many each floor holds.
    pub(crate) stock: [u8; LAST_FLOOR as usize],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Monster,
    /// A monster that starts on the stairs.
    Guard,
    Item,
    /// An item that hurts.
    Hazard,
    Missile,
}

/// A floor as the generator or a map file describes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub(crate) tiles: Tiles,
    pub(crate) start: Position,
    /// In the order in which they are spawned.
    pub(crate) things: Vec<(Kind, Position)>,
}
