//! A round of blackjack, as a schedule.
//!
//! One run plays one [`Move`], which the caller lends. There is a phase for each [`State`], and it runs only in
//! that state. A system hands over to a later phase by writing the state, so a run flows down the list below
//! until it meets a state that needs the player again.
//!
//! Most systems declare what they touch, and queue their changes as commands. Those that must see a card before
//! they know whether to deal another take the whole world, and change it at once.

mod betting;
mod cashier;
mod dealing;
mod playing;
mod settling;

use sinew::in_state;
use sinew::prelude::*;

use super::cards;
use super::components::State;
use crate::career::Move;
use crate::rules::Action;

pub fn schedule() -> Schedule {
    let mut round = Schedule::named("round");
    round.phase("Scorekeeping").run_if(chose_an_action);
    round.add(playing::note_decision).in_phase("Scorekeeping");

    round.phase("Betting").run_if(in_state(State::Betting));
    round.add(betting::change_bet).in_phase("Betting").run_if(chose_a_bet);
    round.add(betting::change_casino).in_phase("Betting").run_if(chose_a_casino);
    round.add(betting::start_afresh).in_phase("Betting").run_if(chose(Move::FreshStart));
    round.add(betting::start_round).in_phase("Betting").run_if(chose(Move::Deal));
    round.add(cards::reshuffle).in_phase("Betting").run_if(chose(Move::Deal)).run_if(betting::shuffle_is_due);

    round.phase("Dealing").run_if(in_state(State::Dealing));
    round.add(dealing::deal_cards).in_phase("Dealing");
    round.add(dealing::offer_insurance).in_phase("Dealing").after_system(dealing::deal_cards);

    round.phase("Insurance").run_if(in_state(State::Insurance));
    round.add(dealing::insure).in_phase("Insurance").run_if(chose_to(Action::Insure));
    round.add(dealing::decline).in_phase("Insurance").run_if(chose_to(Action::Decline));

    round.phase("Peeking").run_if(in_state(State::Peeking));
    round.add(dealing::peek).in_phase("Peeking");

    round.phase("Playing").run_if(in_state(State::Playing));
    round.add(playing::hit).in_phase("Playing").run_if(chose_to(Action::Hit));
    round.add(playing::stand).in_phase("Playing").run_if(chose_to(Action::Stand));
    round.add(playing::double).in_phase("Playing").run_if(chose_to(Action::Double));
    round.add(playing::split).in_phase("Playing").run_if(chose_to(Action::Split));
    round.add(playing::surrender).in_phase("Playing").run_if(chose_to(Action::Surrender));
    round.add(playing::next_decision).in_phase("Playing");

    round.phase("DealersTurn").run_if(in_state(State::DealersTurn));
    round.add(settling::turn_hole_card).in_phase("DealersTurn");
    round.add(settling::draw_to_17).in_phase("DealersTurn");

    round.phase("Settling").run_if(in_state(State::Settling));
    round.add(settling::pay_insurance).in_phase("Settling");
    round.add(settling::pay_hands).in_phase("Settling");
    round.add(settling::close_round).in_phase("Settling");
    round
}

// Run conditions, on the move that is being played.

fn chose(wanted: Move) -> impl Fn(Ctx<Move>) -> bool {
    move |chosen| *chosen == wanted
}

fn chose_to(action: Action) -> impl Fn(Ctx<Move>) -> bool {
    chose(Move::Act(action))
}

fn chose_an_action(chosen: Ctx<Move>) -> bool {
    matches!(*chosen, Move::Act(_))
}

fn chose_a_bet(chosen: Ctx<Move>) -> bool {
    matches!(*chosen, Move::Bet(_))
}

fn chose_a_casino(chosen: Ctx<Move>) -> bool {
    matches!(*chosen, Move::GoTo(_))
}
