//! Builds a world by playing its round from the start.
//!
//! That serves three ends. A new game is a transcript with no round. The first release saved a transcript, so
//! its saves open this way. And a world is [checked](audit) by writing out its transcript and playing that: if the
//! two worlds differ, the first could not have come from its shoe.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use sinew::prelude::*;

use super::components::*;
use super::{cards, read, systems};
use crate::career::{Career, Casino, Decision, FIRST_BET, Insurance, Move, Record, STARTING_BANKROLL};
use crate::rules::{Action, Card, Chips, Rules, Shoe};

/// Far beyond any real career, and far below where arithmetic overflows.
const MOST_COUNTED: u64 = 1_000_000_000_000;

/// It is a resource only in a save of the first release, which holds nothing else.
#[derive(Resource, Clone, Serialize, Deserialize)]
#[resource(name = "blackjack.Career")]
pub struct Transcript {
    seed: u64,
    casino: Casino,
    rules: Rules,
    bankroll: Chips,
    bet: Chips,
    record: Record,
    round: Option<PlayedRound>,
    shoe: Shoe,
}

#[derive(Clone, Serialize, Deserialize)]
struct PlayedRound {
    /// Before the bet.
    bankroll: Chips,
    bet: Chips,
    actions: Vec<Action>,
}

impl Transcript {
    /// A player who has just sat down for the first time.
    pub fn opening(seed: u64, casino: Casino, rules: Rules, shoe: Shoe) -> Self {
        let record = Record { peak: STARTING_BANKROLL, best: STARTING_BANKROLL, ..Record::default() };
        Self { seed, casino, rules, bankroll: STARTING_BANKROLL, bet: FIRST_BET, record, round: None, shoe }
    }

    fn of(career: &Career, round: &Round) -> Self {
        let Career { seed, casino, rules, bankroll, bet, record, .. } = *career;
        let round = (!round.cards.is_empty()).then(|| PlayedRound {
            bankroll: career.bankroll_before_round(),
            bet: round.bet,
            actions: round.actions.clone(),
        });
        Self { seed, casino, rules, bankroll, bet, record, round, shoe: career.shoe.clone() }
    }

    /// The world that this describes, unless the rules could not have reached it.
    pub fn play(&self) -> Result<World> {
        self.check_ranges()?;
        let mut world = self.set_table()?;
        if let Some(round) = &self.round {
            round.play(&mut world)?;
        }
        let played = read::career(&world)?;
        ensure!(played.shoe == self.shoe, "the round's actions do not match the cards in play");
        let (stored, left) = (self.bankroll, played.bankroll);
        ensure!(stored == left, "the bankroll is {stored}, but the round leaves {left}");

        let bet = if played.in_round() { self.bet } else { self.casino.fit(self.bet, self.bankroll) };
        let player = world.resource::<Places>()?.player;
        world.insert(player, (Bet(bet), self.record))?;
        Ok(world)
    }

    fn set_table(&self) -> Result<World, Error> {
        let mut world = World::new();
        let dealer = world.spawn(Seat);
        let places = Places {
            dealers_hand: world.spawn_child(dealer, ())?,
            player: world.spawn((
                Seat,
                Bankroll(self.bankroll),
                Bet(self.bet),
                Insurance::default(),
                self.record,
            )),
            shoe: world.spawn(()),
            tray: world.spawn(()),
        };
        world.set_name(dealer, "dealer")?;
        world.set_name(places.dealers_hand, "hand")?;
        world.set_name(places.player, "player")?;
        world.set_name(places.shoe, "shoe")?;
        world.set_name(places.tray, "tray")?;
        world.insert_resource(places);
        world.insert_resource(Seed(self.seed));
        world.insert_resource(self.casino);
        world.insert_resource(self.rules);
        world.insert_resource(State::Betting);
        world.insert_resource(Round::default());
        cards::load_shoe(&mut world, &self.shoe)?;
        Ok(world)
    }

    fn check_ranges(&self) -> Result<()> {
        let amount = |chips: Chips| (Chips::ZERO..=Chips::MAX).contains(&chips);
        let Record { rounds, decisions, by_the_book, peak, best, fresh_starts } = self.record;
        for (what, is_in_range) in [
            ("bankroll", amount(self.bankroll)),
            ("bet", amount(self.bet) && self.bet == self.bet.floor()),
            ("highest bankroll", amount(peak) && amount(best)),
            ("count of rounds", rounds.max(fresh_starts) <= MOST_COUNTED),
            ("strategy score", by_the_book <= decisions && decisions <= MOST_COUNTED),
        ] {
            ensure!(is_in_range, "the {what} is out of range");
        }
        let (in_shoe, in_rules) = (self.shoe.decks(), usize::from(self.rules.decks));
        ensure!(in_shoe == in_rules, "the shoe has {in_shoe} decks, but the rules say {in_rules}");
        Ok(())
    }
}

impl PlayedRound {
    fn play(&self, world: &mut World) -> Result<()> {
        let Self { bankroll, bet, .. } = *self;
        let could_bet = Chips::ZERO < bet && bet <= bankroll && bet == bet.floor();
        ensure!(could_bet, "the round's bet of {bet} could not have been placed");
        world.insert(world.resource::<Places>()?.player, (Bankroll(bankroll), Bet(bet)))?;
        // Any shuffle came before these cards, so the round starts one state on.
        world.insert_resource(State::Dealing);

        let mut schedule = systems::schedule();
        schedule.run_with(world, &mut Move::Deal)?.into_result()?;
        for &action in &self.actions {
            let is_legal = world.query::<&Decision>().single().is_ok_and(|it| it.legal.contains(action));
            ensure!(is_legal, "the round's action {:?} is not legal on its cards", action.name());
            schedule.run_with(world, &mut Move::Act(action))?.into_result()?;
        }
        Ok(())
    }
}

/// Reads the world, and refuses one that the rules could not have reached.
pub fn audit(world: &World) -> Result<Career> {
    let career = read::career(world)?;
    let replayed_world = Transcript::of(&career, world.resource::<Round>()?).play()?;
    let replayed = read::career(&replayed_world)?;

    ensure!(career.bet == replayed.bet, "a bet of {} is outside the limits or the bankroll", career.bet);
    let same_cards = career.dealer == replayed.dealer
        && career.spots.iter().map(|spot| &spot.hand).eq(replayed.spots.iter().map(|spot| &spot.hand));
    ensure!(same_cards, "the cards on the table could not have come from the shoe");
    let same_round = career == replayed && arrangement(world)? == arrangement(&replayed_world)?;
    ensure!(same_round, "the table is not as the round's bet and actions leave it");
    Ok(career)
}

/// What a `Career` leaves out: where each card of the round lies, the tags, and anything astray.
fn arrangement(world: &World) -> Result<impl PartialEq, Error> {
    let (places, round) = (world.resource::<Places>()?, world.resource::<Round>()?);
    let on_table =
        world.descendants::<ChildOf>(places.dealers_hand).chain(world.descendants::<ChildOf>(places.player));
    let describe = |entity| {
        let order_dealt = round.cards.iter().position(|&card| card == entity);
        (order_dealt, world.has::<FaceDown>(entity), world.has::<Finished>(entity))
    };
    let counts = [
        world.query::<&Card>().len(),
        world.descendants::<ChildOf>(places.shoe).count(),
        world.descendants::<ChildOf>(places.tray).count(),
        world.query::<&FaceDown>().len(),
        world.query::<&Finished>().len(),
        world.query::<&Stake>().len(),
        world.query::<&Decision>().len(),
    ];
    Ok((Vec::from_iter(on_table.map(describe)), counts))
}
