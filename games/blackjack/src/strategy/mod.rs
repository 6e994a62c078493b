//! Basic strategy: the best play from a hand's total and the dealer's up-card, for a table's rules.

#[cfg(test)]
mod exact;

use crate::rules::{Action, Actions, Card, Hand, Rules};

/// The up-card's value in the chart below, so that ranges read as they do on a printed one.
const ACE: u8 = 11;

/// The chart for one set of rules. Each cell holds every action that beats the ones after it, so a play
/// that is not legal (a double on three cards, a fifth hand) falls through to the next best.
#[derive(Clone, Debug)]
pub struct Strategy {
    /// By the first card's value if the hand can be split (else 0), softness, total and up-card.
    cells: Box<[[[[Actions; 11]; 21]; 2]; 11]>,
}

impl Strategy {
    pub fn new(rules: &Rules) -> Self {
        use std::array::from_fn;
        let cells =
            from_fn(|p| from_fn(|s| from_fn(|t| from_fn(|u| Cell::at(rules, [p, s, t, u]).wanted()))));
        Self { cells: Box::new(cells) }
    }

    /// The best of the `legal` plays for `hand` against the dealer's `up_card`, if there is any.
    #[inline]
    pub fn advise(&self, hand: &Hand, up_card: Card, legal: Actions) -> Option<Action> {
        let [pair, soft, total, up] = place_in_chart(hand, up_card, legal);
        self.cells[pair][soft][total][up].first_shared(legal)
    }

    /// The same as [`Self::advise`], working out only the one cell.
    pub fn look_up(rules: &Rules, hand: &Hand, up_card: Card, legal: Actions) -> Option<Action> {
        Cell::at(rules, place_in_chart(hand, up_card, legal)).wanted().first_shared(legal)
    }
}

#[inline]
fn place_in_chart(hand: &Hand, up_card: Card, legal: Actions) -> [usize; 4] {
    let pair = hand.cards()[0].value() * u8::from(legal.contains(Action::Split));
    // A hand of 21 is only ever asked about insurance, which every row declines.
    let total = hand.total().min(20);
    [pair, u8::from(hand.is_soft()), total, up_card.value()].map(usize::from)
}

struct Cell<'a> {
    rules: &'a Rules,
    pair: u8,
    soft: bool,
    total: u8,
    up: u8,
}

impl<'a> Cell<'a> {
    fn at(rules: &'a Rules, place: [usize; 4]) -> Self {
        let [pair, soft, total, up] = place.map(|index| index as u8);
        Self { rules, pair, soft: soft == 1, total, up: if up == 1 { ACE } else { up } }
    }

    fn wanted(&self) -> Actions {
        Actions::NONE
            .with(Action::Decline, true)
            .with(Action::Surrender, self.surrenders())
            .with(Action::Split, self.splits())
            .with(Action::Double, if self.soft { self.doubles_soft() } else { self.doubles_hard() })
            .with(Action::Hit, self.hits())
            .with(Action::Stand, true)
    }

    fn surrenders(&self) -> bool {
        let Rules { decks, hit_soft_17: h17, double_after_split: das, .. } = *self.rules;
        match (self.pair, self.total, self.up) {
            _ if self.soft => false,
            (8, _, up) => up == ACE && h17 && (decks > 2 || decks == 2 && !das),
            (7, _, 10) => decks == 1,
            (7, _, ACE) => decks == 1 && h17,
            (_, 16, 9) => decks > 3,
            (_, 16, 10 | ACE) => true,
            (_, 15, 10) => decks > 1,
            (_, 15 | 17, ACE) => h17,
            _ => false,
        }
    }

    fn splits(&self) -> bool {
        let Rules { decks, hit_soft_17: h17, double_after_split: das, .. } = *self.rules;
        match (self.pair, self.up) {
            (1 | 8, _) | (2 | 3, 4..=7) | (6, 3..=6) | (7, 2..=7) | (9, 2..=6 | 8 | 9) => true,
            (2, 3) => das || decks == 1,
            (2 | 3, 2 | 3) | (4, 5 | 6) => das,
            (3, 8) | (4, 4) => das && decks == 1,
            (6, 2) => das || decks <= 2,
            (6, 7) | (7, 8) => das && decks <= 2,
            (9, ACE) => das && h17 && decks == 1,
            _ => false,
        }
    }

    fn doubles_hard(&self) -> bool {
        let Rules { decks, hit_soft_17: h17, .. } = *self.rules;
        match (self.total, self.up) {
            (9, 3..=6) | (10, 2..=9) | (11, 2..=10) => true,
            (8, 5 | 6) => decks == 1,
            (9, 2) => decks <= 2,
            (11, ACE) => h17 || decks <= 2,
            _ => false,
        }
    }

    fn doubles_soft(&self) -> bool {
        let Rules { decks, hit_soft_17: h17, .. } = *self.rules;
        match (self.total, self.up) {
            (13..=18, 5 | 6) | (15..=18, 4) | (17 | 18, 3) => true,
            (13, 4) | (17, 2) => decks == 1,
            (14, 4) => decks == 1 || decks == 2 && h17,
            (18, 2) => h17 && decks > 1,
            (19, 6) => h17 || decks == 1,
            _ => false,
        }
    }

    fn hits(&self) -> bool {
        let Rules { decks, hit_soft_17: h17, .. } = *self.rules;
        match (self.soft, self.total, self.up) {
            (true, 18, ACE) => h17 || decks > 1,
            (true, 18, up) => up >= 9,
            (true, total, _) => total < 18,
            (false, 14, 10) if self.pair == 7 => decks > 1,
            (false, 12, up) => !(4..=6).contains(&up),
            (false, 13..=16, up) => up >= 7,
            (false, total, _) => total < 12,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::{Chips, Shoe, parse_cards};
    use crate::simulate::Table;

    const DAS: Rules = Rules { double_after_split: true, surrender: true, ..Rules::DEFAULT };
    const H17: Rules = Rules { hit_soft_17: true, ..DAS };

    /// The plays against 2 to ace, by their keys. Cards after the second are hit first.
    fn row(rules: Rules, hand: &str) -> String {
        let (first, rest) = hand.split_once(' ').unwrap();
        let (second, drawn) = rest.split_once(' ').unwrap_or((rest, ""));
        let play = |up: char| {
            let hole = if up == '2' { "3D" } else { "2D" };
            let cards = parse_cards(&format!("{first} {up}D {second} {hole} {drawn}")).unwrap();
            let mut table =
                Table::new(rules, Shoe::stacked(rules.decks, 0, &cards).unwrap(), Chips::whole(100));
            table.deal(Chips::whole(10));
            let strategy = Strategy::new(&rules);
            assert_eq!(table.advice(&strategy) == Some(Action::Decline), up == 'A');
            table.act(Action::Decline);
            drawn.split_whitespace().for_each(|_| assert!(table.act(Action::Hit)));
            let action = table.advice(&strategy).unwrap();
            let looked_up = Strategy::look_up(&rules, &table.spots[0].hand, cards[1], table.legal);
            assert_eq!(looked_up, Some(action));
            char::from(b"NYRXDHS"[action as usize])
        };
        "23456789TA".chars().map(play).collect()
    }

    #[test]
    fn six_deck_chart() {
        for (hand, plain, das, h17) in [
            ("5S 3S", "HHHHHHHHHH", "HHHHHHHHHH", "HHHHHHHHHH"),
            ("5S 4S", "HDDDDHHHHH", "HDDDDHHHHH", "HDDDDHHHHH"),
            ("5S 5H", "DDDDDDDDHH", "DDDDDDDDHH", "DDDDDDDDHH"),
            ("5S 6S", "DDDDDDDDDH", "DDDDDDDDDH", "DDDDDDDDDD"),
            ("TS 2S", "HHSSSHHHHH", "HHSSSHHHHH", "HHSSSHHHHH"),
            ("TS 3S", "SSSSSHHHHH", "SSSSSHHHHH", "SSSSSHHHHH"),
            ("TS 5S", "SSSSSHHHHH", "SSSSSHHHRH", "SSSSSHHHRR"),
            ("TS 6S", "SSSSSHHHHH", "SSSSSHHRRR", "SSSSSHHRRR"),
            ("TS 7S", "SSSSSSSSSS", "SSSSSSSSSS", "SSSSSSSSSR"),
            ("AS 2S", "HHHDDHHHHH", "HHHDDHHHHH", "HHHDDHHHHH"),
            ("AS 4S", "HHDDDHHHHH", "HHDDDHHHHH", "HHDDDHHHHH"),
            ("AS 6S", "HDDDDHHHHH", "HDDDDHHHHH", "HDDDDHHHHH"),
            ("AS 7S", "SDDDDSSHHH", "SDDDDSSHHH", "DDDDDSSHHH"),
            ("AS 8S", "SSSSSSSSSS", "SSSSSSSSSS", "SSSSDSSSSS"),
            ("2S 2H", "HHXXXXHHHH", "XXXXXXHHHH", "XXXXXXHHHH"),
            ("4S 4H", "HHHHHHHHHH", "HHHXXHHHHH", "HHHXXHHHHH"),
            ("6S 6H", "HXXXXHHHHH", "XXXXXHHHHH", "XXXXXHHHHH"),
            ("7S 7H", "XXXXXXHHHH", "XXXXXXHHHH", "XXXXXXHHHH"),
            ("8S 8H", "XXXXXXXXXX", "XXXXXXXXXX", "XXXXXXXXXR"),
            ("9S 9H", "XXXXXSXXSS", "XXXXXSXXSS", "XXXXXSXXSS"),
            ("TS KH", "SSSSSSSSSS", "SSSSSSSSSS", "SSSSSSSSSS"),
            ("AS AH", "XXXXXXXXXX", "XXXXXXXXXX", "XXXXXXXXXX"),
        ] {
            assert_eq!([Rules::DEFAULT, DAS, H17].map(|rules| row(rules, hand)), [plain, das, h17], "{hand}");
        }
    }

    #[test]
    fn three_cards_fall_back_to_the_next_best_play() {
        assert_eq!(row(DAS, "2S 4S 5S"), "HHHHHHHHHH");
        assert_eq!(row(DAS, "AS 2S 5S"), "SSSSSSSHHH");
        assert_eq!(row(H17, "TS 2S 5S"), "SSSSSSSSSS");
    }

    #[test]
    fn fewer_decks_double_and_split_more() {
        let [one, two] = [1, 2].map(|decks| Rules { decks, ..DAS });
        assert_eq!([row(one, "5S 3S"), row(two, "5S 3S")], ["HHHDDHHHHH", "HHHHHHHHHH"]);
        assert_eq!([row(one, "5S 4S"), row(two, "5S 6S")], ["DDDDDHHHHH", "DDDDDDDDDD"]);
        assert_eq!([row(one, "7S 7H"), row(two, "7S 7H")], ["XXXXXXXHRH", "XXXXXXXHHH"]);
        assert_eq!(row(one, "AS 7S"), "SDDDDSSHHS");
    }
}
