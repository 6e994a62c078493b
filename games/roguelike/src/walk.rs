//! Exploring and travelling: many ordinary turns for one key, over ground that the player has seen.

use anyhow::Result;
use pathfinding::directed::bfs::bfs;

use crate::board::Intent;
use crate::components::{Explored, Floor, Item};
use crate::game::Game;
use crate::grid::{Direction, Grid, Position};
use crate::plan::Tile;
use crate::state;

/// For one key, so that the game answers soon on the largest map.
const MAX_STEPS: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum Errand {
    Explore,
    Stairs,
}

/// What a cell holds, from the most welcome on a route to the least.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Footing {
    Treasure,
    Bare,
    /// It would be wasted on a player who is well, so that choice is left to them.
    Potion,
    /// Poison, or the stairs.
    Barred,
}

impl Game {
    /// Walks until something needs the player, and says what, unless the screen will.
    pub(crate) fn walk(&mut self, errand: Errand) -> Result<Option<String>> {
        if let Some((kind, _)) = self.monsters_in_sight().first() {
            return Ok(Some(format!("Not with the {kind} in sight. X looks at it.")));
        }
        let depth = |game: &Game| game.world().query::<&Floor>().single().map(|floor| floor.depth);
        let floor = depth(self)?;
        for _ in 0..MAX_STEPS {
            let before = state::player(self.world())?;
            match self.next_step(errand, before.at)? {
                Ok(way) => self.play(Intent::Move(way))?,
                Err(reason) => return Ok(Some(reason.into())),
            }
            if self.is_over() || depth(self)? != floor || state::player(self.world())?.hp < before.hp {
                return Ok(None);
            }
            if let Some((kind, _)) = self.monsters_in_sight().first() {
                return Ok(Some(format!("You stop: the {kind} comes into sight. X looks at it.")));
            }
        }
        Ok(Some("You pause for breath. The same key goes on.".into()))
    }

    /// The first step to the nearest goal, or why there is none.
    fn next_step(&self, errand: Errand, from: Position) -> Result<Result<Direction, &'static str>> {
        let (world, tiles) = (self.world(), &self.board.tiles);
        let explored = world.query::<&Explored>().single()?;
        let is_known = |at: Position| tiles.ordinal(at).is_none_or(|cell| explored.contains(cell));
        // Items never move, so the player has seen those on every cell that is known.
        let mut ground = Grid::like(tiles, Footing::Bare);
        for (&at, item) in world.query::<(&Position, &Item)>() {
            let footing = match item.hp {
                0 => Footing::Treasure,
                1.. => Footing::Potion,
                _ => Footing::Barred,
            };
            ground.set(at, footing);
        }
        let is_stairs = |at| tiles.at(at) == Tile::Stairs;
        let is_goal = |&at: &Position| match errand {
            _ if at == from => false,
            Errand::Stairs => is_stairs(at),
            Errand::Explore => {
                ground[at] == Footing::Treasure || Direction::ALL.iter().any(|&way| !is_known(at.step(way)))
            }
        };
        let footing =
            |at| if is_stairs(at) && errand == Errand::Explore { Footing::Barred } else { ground[at] };
        let route = |worst: Footing| {
            let steps = |&at: &Position| {
                self.board.paths.neighbours(at).filter(move |&next| is_known(next) && footing(next) <= worst)
            };
            bfs(&from, steps, is_goal).and_then(|route| from.direction_to(route[1]))
        };
        Ok(route(Footing::Bare).or_else(|| route(Footing::Potion)).ok_or_else(|| {
            let knows_stairs = tiles.positions().any(|at| is_stairs(at) && is_known(at));
            match (errand, route(Footing::Barred).is_some(), knows_stairs) {
                (Errand::Explore, true, _) => "The only way on is over poison or the stairs.",
                (Errand::Explore, false, true) => "There is no more to explore. T takes the stairs.",
                (Errand::Explore, false, false) => "There is no more to explore.",
                (Errand::Stairs, true, _) => "The only way that you know to the stairs is over poison.",
                (Errand::Stairs, false, true) => "You know no way to the stairs yet. E explores.",
                (Errand::Stairs, false, false) => "You have not found the stairs yet. E explores.",
            }
        }))
    }
}
