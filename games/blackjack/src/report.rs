//! The state that `--json` prints.

use serde_json::{Value, json};

use crate::career::Career;
use crate::rules::{Chips, Hand};

pub fn report(career: &Career) -> Value {
    let record = career.record;
    let hands = career.spots.iter().map(|spot| {
        let mut hand = hand(&spot.hand);
        hand["bet"] = number(spot.stake);
        hand["outcome"] = json!(spot.outcome);
        hand["payout"] = spot.outcome.map_or(Value::Null, |_| number(spot.payout));
        hand
    });
    json!({
        "bankroll": number(career.bankroll),
        "rounds": record.rounds,
        "dealer": dealer(career),
        "hands": hands.collect::<Vec<_>>(),
        "active_hand": career.active_hand(),
        "insurance": number(career.insurance.cost),
        "phase": career.phase,
        "legal": career.legal(),
        "bet": number(career.bet),
        "casino": career.casino,
        "rules": career.rules,
        "seed": career.seed,
        "strategy": { "decisions": record.decisions, "followed": record.by_the_book },
    })
}

fn hand(hand: &Hand) -> Value {
    json!({ "cards": hand.cards(), "total": hand.total(), "soft": hand.is_soft() })
}

/// The hole card is `??`, and not in the total, until it is turned over.
fn dealer(career: &Career) -> Value {
    let dealer = &career.dealer;
    if !career.in_round() {
        return hand(dealer);
    }
    let up_card = dealer.cards()[0];
    let mut shown = hand(&Hand::from_iter([up_card]));
    shown["cards"] = json!([up_card, "??"]);
    shown
}

/// Read from the amount's own digits, so that it prints back as exactly those.
fn number(amount: Chips) -> Value {
    amount.plain().parse().unwrap_or_default()
}
