//! Between rounds: the bet, the casino, and getting the table ready.

use sinew::prelude::*;

use crate::career::{Casino, FIRST_BET, Move, Record, STARTING_BANKROLL};
use crate::game::cards;
use crate::game::components::*;
use crate::rules::{Rules, Shoe};

pub fn change_bet(chosen: Ctx<Move>, mut bet: Query<&mut Bet>) -> Result<(), Error> {
    if let Move::Bet(amount) = *chosen {
        bet.single_mut()?.0 = amount;
    }
    Ok(())
}

pub fn change_casino(world: &mut World, chosen: CtxMut<Move>) -> Result<(), Error> {
    if let Move::GoTo(casino) = *chosen { sit_at(world, casino) } else { Ok(()) }
}

/// A broke player begins again, at the first casino or the same practice table.
pub fn start_afresh(world: &mut World) -> Result<(), Error> {
    let (bankroll, bet, record) =
        world.query_mut::<(&mut Bankroll, &mut Bet, &mut Record)>().into_single()?;
    (bankroll.0, bet.0) = (STARTING_BANKROLL, FIRST_BET);
    record.peak = STARTING_BANKROLL;
    record.fresh_starts += 1;
    let is_practice = *world.resource::<Casino>()? == Casino::Practice;
    sit_at(world, if is_practice { Casino::Practice } else { Casino::CAREER[0] })
}

fn sit_at(world: &mut World, casino: Casino) -> Result<(), Error> {
    world.insert_resource(casino);
    if casino != Casino::Practice {
        world.insert_resource(casino.rules());
    }
    let (bankroll, bet, &record) = world.query_mut::<(&Bankroll, &mut Bet, &Record)>().into_single()?;
    bet.0 = casino.fit(bet.0, bankroll.0);

    // The round count is in the seed, so that leaving and coming back never repeats cards already seen.
    let visit = record.rounds.wrapping_mul(4).wrapping_add(casino as u64).rotate_left(32);
    let shoe = Shoe::new(world.resource::<Rules>()?.decks, world.resource::<Seed>()?.0 ^ visit);
    cards::clear_table(world)?;
    cards::load_shoe(world, &shoe)
}

pub fn start_round(world: &mut World) -> Result<(), Error> {
    world.insert_resource(State::Dealing);
    cards::clear_table(world)
}

/// A run condition: three quarters of the shoe have been dealt.
pub fn shuffle_is_due(
    places: Res<Places>,
    rules: Res<Rules>,
    family: Relations<ChildOf>,
    refilled: Query<&Refilled>,
) -> bool {
    let quarter = 13 * usize::from(rules.decks);
    refilled.contains(places.shoe) || family.sources(places.shoe).nth(quarter).is_none()
}
