//! What the player knows when a turn is over. That is part of the game, unlike the picture of it.

use sinew::prelude::*;

use crate::board::Board;
use crate::components::*;
use crate::grid::Position;
use crate::sight::Sight;

pub fn date_messages(turn: Res<Turn>, mut log: ResMut<Log>) {
    let fresh = log.fresh;
    if fresh > 0 {
        log.messages.iter_mut().rev().take(fresh).for_each(|message| message.turn = Some(turn.0));
    }
}

/// What is in view now can be worked out again, so it is on the board. What has been seen cannot,
/// so it is in the world.
pub fn sight(
    mut board: CtxMut<Board>,
    player: Query<&Position, With<Player>>,
    mut floor: Query<Mut<Explored>>,
) -> Result<(), Error> {
    board.sight = Sight::new(&board.tiles, *player.single()?);
    let mut explored = floor.single_mut()?;
    for ordinal in board.sight.cells().iter().filter_map(|&at| board.tiles.ordinal(at)) {
        if !explored.contains(ordinal) {
            explored.insert(ordinal);
        }
    }
    Ok(())
}
