//! The systems that write on the felt. They read only the cards that are face up and at rest, so no text
//! runs ahead of the picture.

use sinew::prelude::*;
use sinew_term::prelude::*;
use sinew_term::ratatui::text::{Line, Text};

use super::components::*;
use super::layout::Layout;
use super::script::RoundScript;
use crate::art::{self, GAIN, GOLD, LOSS, PRINT, WHITE};
use crate::game::{Holder, TableEvent};
use crate::rules::{Card, Chips, Hand, Outcome, Rank, Suit};

type Cards<'w> = Query<'w, (&'static Rank, &'static Suit, &'static Facing), Without<Animation>>;

fn readable(hand: Entity, cards: &Cards, family: &Relations<ChildOf>) -> Hand {
    let face_up = |(&rank, &suit, &facing)| (facing == Facing::Up).then(|| Card::new(rank, suit));
    family.sources(hand).filter_map(|child| cards.get(child)).filter_map(face_up).collect()
}

pub fn label_hands(
    hands: Query<(Entity, &HandOf, Option<&Verdict>)>,
    cards: Cards,
    mut labels: Query<(&Label, &mut Sprite, &mut Position)>,
    family: Relations<ChildOf>,
    script: Res<RoundScript>,
    layout: Res<Layout>,
) {
    let was_split = layout.hands.len() > 1;
    let active =
        script.ending.active_hand.filter(|_| was_split && script.pending().is_empty()).map(Holder::Player);
    for (hand, &HandOf(holder), verdict) in &hands {
        let Some(fan) = layout.fan_of(holder) else { continue };
        let held = readable(hand, &cards, &family);
        for child in family.sources(hand) {
            let Some((label, sprite, position)) = labels.get_mut(child) else { continue };
            let (text, row) = match (label, holder) {
                (Label::Total, Holder::Dealer) => (dealer_total(&held), layout.card_height() / 2 - 1),
                (Label::Total, _) => {
                    (player_total(&held, was_split, active == Some(holder)), layout.card_height())
                }
                (Label::Verdict, _) => {
                    (verdict.map(verdict_text).unwrap_or_default(), layout.card_height() + 1)
                }
            };
            *sprite = Sprite::new(text);
            let beside_dealer = fan.left - 2 - i32::from(sprite.width());
            let column =
                if holder == Holder::Dealer { beside_dealer } else { centred_on(fan.centre, sprite) };
            *position = beside_parent(column, row);
        }
    }
}

fn total_words(hand: &Hand) -> String {
    match hand.total() {
        0 => String::new(),
        11 if hand.is_soft() => "Ace".into(),
        total if hand.is_soft() && total < 21 => format!("Soft {total}"),
        total if hand.is_bust() => format!("Bust {total}"),
        total => total.to_string(),
    }
}

fn total_style(hand: &Hand) -> Style {
    Style::new().bold().fg(if hand.is_bust() { LOSS } else { WHITE })
}

fn dealer_total(hand: &Hand) -> Text<'static> {
    let total = Line::styled(format!("{:>7}", total_words(hand)), total_style(hand));
    Text::from(vec![Line::styled(" Dealer", PRINT), total])
}

fn player_total(hand: &Hand, was_split: bool, is_active: bool) -> Text<'static> {
    if is_active {
        Line::styled(format!(" ▲ {} ▲ ", total_words(hand)), SELECTED.fg(GOLD).bg(art::BLACK)).into()
    } else if hand.is_two_card_21() && !was_split {
        Line::styled("Blackjack", total_style(hand).fg(GOLD)).into()
    } else {
        Line::styled(total_words(hand), total_style(hand)).into()
    }
}

fn money_style(net: Chips) -> Style {
    Style::new().bold().fg([LOSS, WHITE, GAIN][(net.tenths().signum() + 1) as usize])
}

fn verdict_text(&Verdict { outcome, net }: &Verdict) -> Text<'static> {
    let words = match outcome {
        Outcome::Win | Outcome::Blackjack => format!("Win {net:+}"),
        Outcome::Lose | Outcome::Bust => format!("Lose {net}"),
        Outcome::Surrender => format!("Surrender {net}"),
        Outcome::Push => "Push".into(),
    };
    Line::styled(words, money_style(net)).into()
}

/// The line between the hands: the result, a notice, or else what is printed on the cloth.
pub fn call(
    mut calls: Query<(&mut Sprite, &mut Position), With<Call>>,
    hands: Query<(Entity, &HandOf, Option<&Verdict>)>,
    notices: Query<&Notice>,
    cards: Cards,
    family: Relations<ChildOf>,
    script: Res<RoundScript>,
    layout: Res<Layout>,
) {
    let outcomes: Vec<_> = hands.iter().filter_map(|(.., verdict)| Some(verdict?.outcome)).collect();
    let dealer = hands.iter().find(|(_, of, _)| of.0 == Holder::Dealer);
    let dealer = dealer.map(|(hand, ..)| readable(hand, &cards, &family)).unwrap_or_default();
    let spoken = |words: &str, style: Style| Line::styled(format!("  {words}  "), art::RAIL.patch(style));
    let all_shown = script.pending().is_empty();

    let line = if all_shown && !outcomes.is_empty() {
        let net = script.net;
        let insured = script.events.iter().any(|event| matches!(event, TableEvent::Insured { .. }));
        let words = result_words(&outcomes, &dealer, net) + if insured { " after insurance" } else { "" };
        spoken(&words, money_style(net))
    } else if script.events.is_empty() {
        spoken("Place your bet", Style::new().fg(GOLD).bold())
    } else if let Some(Notice(words)) = notices.iter().next() {
        spoken(words, Style::new())
    } else if all_shown && script.ending.offers_insurance {
        spoken("Insurance? It pays 2 to 1", Style::new().fg(GOLD).bold())
    } else {
        let pays = if script.ending.rules.six_to_five { "6 TO 5" } else { "3 TO 2" };
        let soft_17 = if script.ending.rules.hit_soft_17 { "HITS" } else { "STANDS ON" };
        Line::styled(format!("BLACKJACK PAYS {pays} · DEALER {soft_17} SOFT 17"), PRINT)
    };
    for (sprite, position) in &mut calls {
        *sprite = Sprite::new(line.clone());
        *position = cell(centred_on(layout.width / 2, sprite), layout.call_row);
    }
}

fn result_words(outcomes: &[Outcome], dealer: &Hand, net: Chips) -> String {
    let cause = match outcomes {
        [Outcome::Blackjack] => "Blackjack!".into(),
        [Outcome::Surrender] => "Surrendered.".into(),
        _ if outcomes.iter().all(|&outcome| outcome == Outcome::Bust) => "Bust.".into(),
        _ if dealer.is_two_card_21() => "Dealer has blackjack.".into(),
        _ if dealer.is_bust() => "Dealer busts!".into(),
        _ => format!("Dealer has {}.", dealer.total()),
    };
    match net.tenths() {
        1.. => format!("{cause} You win {net}"),
        0 if outcomes == [Outcome::Push] => format!("{cause} Push"),
        0 => format!("{cause} You break even"),
        _ => format!("{cause} You lose {}", net.abs()),
    }
}

pub fn furnish(
    mut furniture: Query<(&Furniture, &mut Sprite, &mut Position)>,
    script: Res<RoundScript>,
    layout: Res<Layout>,
) {
    let to_come = script.pending().iter().filter(|event| matches!(event, TableEvent::Dealt { .. })).count();
    for (piece, sprite, position) in &mut furniture {
        let (look, column, row) = match piece {
            Furniture::Shoe => (
                art::stack(script.ending.undealt + to_come, layout.cards),
                layout.shoe_column(),
                layout.dealer_row,
            ),
            Furniture::Tray => {
                (art::stack(script.ending.discards, layout.cards), layout.tray_column(), layout.dealer_row)
            }
            Furniture::Placard if script.events.is_empty() => {
                let drop = (layout.player_row - layout.dealer_row) as u16;
                let placard = art::placard(&script.ending.rules, layout.cards, drop);
                let column = centred_on(layout.width / 2, &placard);
                (placard, column, layout.dealer_row)
            }
            Furniture::Placard => (Sprite::new(""), 0, 0),
        };
        (*sprite, *position) = (look, cell(column, row));
    }
}
