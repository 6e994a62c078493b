//! What the schedule borrows for each run. A grid answers "what is at this cell?" better than
//! entities do, so grids live here. None of it is rewound or saved: it is rebuilt from the world.

use sinew::prelude::*;

use crate::components::Floor;
use crate::grid::{Direction, Grid};
use crate::paths::Paths;
use crate::plan::Tiles;
use crate::sight::Sight;

/// What the player does with a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Intent {
    Move(Direction),
    #[default]
    Wait,
    Shoot,
}

#[derive(Debug, Default)]
pub struct Board {
    pub intent: Intent,
    pub tiles: Tiles,
    pub paths: Paths,
    /// Where each body stood when the turn began.
    pub occupancy: Grid<Option<Entity>>,
    /// Who has won each free cell this turn.
    pub claims: Grid<Option<Entity>>,
    /// What the player saw when the last turn ended.
    pub sight: Sight,
}

impl Board {
    /// The board of the world's floor. The systems fill in the rest.
    pub fn of(world: &World) -> Result<Self, Error> {
        let tiles = Tiles::from_rows(&world.query::<&Floor>().single()?.rows);
        Ok(Self {
            paths: Paths::new(&tiles),
            occupancy: Grid::like(&tiles, None),
            claims: Grid::like(&tiles, None),
            tiles,
            ..Self::default()
        })
    }
}
