//! What the game's world is made of.
//!
//! Where a card is, is whose child it is. Children keep their order, so the shoe's first child is the next card.
//!
//! ```text
//! dealer             Seat
//! └ hand
//!   ├ 6H             Card
//!   └ KC             Card, FaceDown
//! player             Seat, Bankroll, Bet, Insurance, Record
//! ├ a hand           Stake, Finished
//! │ └ 8S, KD         Card
//! └ a hand           Stake, Decision
//!   └ 8D, 3S         Card
//! shoe               Shuffler
//! └ the cards to come
//! tray
//! └ the discards
//! ```

use serde::{Deserialize, Serialize};
use sinew::prelude::*;

use crate::career::{Casino, Decision, Insurance, Record};
use crate::rules::{Action, Card, Chips, Outcome, Rules, Shuffler};

/// How far the round has got. Between moves it is `Betting`, `Insurance` or `Playing`.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum State {
    Betting,
    Dealing,
    Insurance,
    Peeking,
    Playing,
    DealersTurn,
    Settling,
}

/// The entities that are always there.
#[derive(Resource, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Places {
    pub dealers_hand: Entity,
    pub player: Entity,
    pub shoe: Entity,
    pub tray: Entity,
}

/// Each casino's shoe follows from it.
#[derive(Resource, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Seed(pub u64);

/// The current or last round, as what it takes to play it again.
#[derive(Resource, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Round {
    pub bet: Chips,
    pub actions: Vec<Action>,
    /// In the order dealt, which after a split is not the order in which they lie.
    pub cards: Vec<Entity>,
}

/// A place at the table. Its children are hands.
#[derive(Component, Clone, Copy, Debug)]
pub struct Seat;

/// The player's chips, less what is staked.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bankroll(pub Chips);

/// What the player will stake on the next round.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Bet(pub Chips);

/// The chips on one of the player's hands.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stake(pub Chips);

/// The hand takes no more cards.
#[derive(Component, Clone, Copy, Debug)]
pub struct Finished;

/// How a hand ended. The payout includes the stake.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Settled {
    pub outcome: Outcome,
    pub payout: Chips,
}

/// The dealer's hole card, until it is turned over.
#[derive(Component, Clone, Copy, Debug)]
pub struct FaceDown;

/// The shoe ran out in mid-round, so it is due a shuffle however full it is now.
#[derive(Component, Clone, Copy, Debug)]
pub struct Refilled;

/// Tells a world of every type that a save may hold.
pub fn register(world: &mut World) {
    world.register::<Card>();
    world.register::<FaceDown>();
    world.register::<Shuffler>();
    world.register::<Refilled>();
    world.register::<Seat>();
    world.register::<Bankroll>();
    world.register::<Bet>();
    world.register::<Insurance>();
    world.register::<Record>();
    world.register::<Stake>();
    world.register::<Decision>();
    world.register::<Finished>();
    world.register::<Settled>();
    world.register_resource::<State>();
    world.register_resource::<Places>();
    world.register_resource::<Round>();
    world.register_resource::<Seed>();
    world.register_resource::<Casino>();
    world.register_resource::<Rules>();
}
