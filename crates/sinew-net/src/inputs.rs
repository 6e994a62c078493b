//! One frame of a game: what the players do in it, and running it.

use crate::Error;
use crate::feed::{self, Step};
use serde::{Deserialize, Serialize};
use sinew::{Schedule, World};

/// Each player's input for one frame. Systems take it as `Ctx<Inputs<I>>`.
///
/// It does not say which inputs are predictions, since that differs between machines and the game must not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inputs<I>(Vec<Option<I>>);

impl<I> Inputs<I> {
    /// The inputs of players 0, 1 and so on, with `None` for one who is absent.
    pub fn new(inputs: impl IntoIterator<Item = Option<I>>) -> Inputs<I> {
        Inputs(inputs.into_iter().collect())
    }

    /// A player's input, or `None` if there is no such player or they have left.
    pub fn get(&self, player: usize) -> Option<&I> {
        self.0.get(player)?.as_ref()
    }

    /// The players who are present, in order, with their inputs.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &I)> {
        self.0.iter().enumerate().filter_map(|(player, input)| Some((player, input.as_ref()?)))
    }
}

/// Runs a frame that will never be rolled back, as a game does alone or on a server. Its events reach each
/// [`Feed`](crate::Feed) as confirmed. A system that fails is an error.
pub fn run_frame<I: 'static>(
    world: &mut World,
    schedule: &mut Schedule,
    mut inputs: Inputs<I>,
) -> Result<(), Error> {
    run(world, schedule, &mut inputs)?;
    feed::follow(world, Step::RanCertain);
    Ok(())
}

pub(crate) fn run<I: 'static>(
    world: &mut World,
    schedule: &mut Schedule,
    inputs: &mut Inputs<I>,
) -> Result<(), Error> {
    schedule.run_with(world, inputs)?.into_result().map_err(Error::System)
}
