//! Where things go, from the window's size and the cards on the table. Plain arithmetic, in cells.

use sinew::prelude::*;
use sinew_term::prelude::*;

use crate::art::CardSize;
use crate::game::Holder;
use crate::rules::Rank;

/// The smallest window that the game plays in.
pub const MIN_SIZE: Size = Size::new(64, 20);
/// Besides two rows of cards: the top bar, the dealer's call, totals, stakes and the two bottom bars.
const OTHER_ROWS: u16 = 6;
/// Room under a hand for its total and its stake.
const MIN_HAND_WIDTH: i32 = 13;
/// Room beside the dealer's cards for their total.
const DEALER_LABEL: i32 = 9;
/// A covered card shows its border, rank and suit.
const READABLE_STEP: i32 = 3;

#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub struct Layout {
    pub width: i32,
    pub height: i32,
    pub cards: CardSize,
    pub dealer_row: i32,
    pub call_row: i32,
    pub player_row: i32,
    pub dealer: Fan,
    pub hands: Vec<Fan>,
}

/// The columns of one hand.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fan {
    /// Each card's left edge.
    pub columns: Vec<i32>,
    pub left: i32,
    pub centre: i32,
}

impl Layout {
    /// Takes the largest cards that leave every rank and suit readable, or else the smallest, squeezed.
    pub fn new(window: Size, dealer: &[Rank], hands: &[Vec<Rank>]) -> Self {
        let (width, height) = (i32::from(window.width), i32::from(window.height));
        let dealer = [dealer.to_vec()];
        let rows = |cards: CardSize| {
            let beside_dealer = i32::from(cards.width()) + 3 + DEALER_LABEL;
            [
                Row { cards, hands: &dealer, margin: beside_dealer, width },
                Row { cards, hands, margin: 1, width },
            ]
        };
        let fits = |&cards: &CardSize| {
            2 * cards.height() + OTHER_ROWS <= window.height
                && rows(cards).iter().all(|row| row.fits(READABLE_STEP))
        };
        let cards = CardSize::LARGEST_FIRST.into_iter().find(fits).unwrap_or(CardSize::Small);
        let [mut dealer, hands] = rows(cards).map(|row| row.fans());

        let spare = (height - i32::from(2 * cards.height() + OTHER_ROWS)).max(0);
        let gap = (spare / 4).min(2);
        let dealer_row = 1 + (spare - 2 * gap + 1) / 2;
        let call_row = dealer_row + i32::from(cards.height()) + gap;
        let player_row = call_row + 1 + gap;
        Self { width, height, cards, dealer_row, call_row, player_row, dealer: dealer.remove(0), hands }
    }

    pub fn card_height(&self) -> i32 {
        self.cards.height().into()
    }

    pub fn row_of(&self, holder: Holder) -> i32 {
        if holder == Holder::Dealer { self.dealer_row } else { self.player_row }
    }

    pub fn fan_of(&self, holder: Holder) -> Option<&Fan> {
        match holder {
            Holder::Dealer => Some(&self.dealer),
            Holder::Player(place) => self.hands.get(place),
        }
    }

    /// Where the player's chips come from and go to: the bankroll in the bottom bar.
    pub fn rack(&self) -> (i32, i32) {
        (10, self.height - 2)
    }

    pub fn tray_column(&self) -> i32 {
        2
    }

    pub fn shoe_column(&self) -> i32 {
        self.width - 2 - i32::from(self.cards.width())
    }
}

/// Hands side by side, centred in the window.
struct Row<'a> {
    cards: CardSize,
    hands: &'a [Vec<Rank>],
    margin: i32,
    width: i32,
}

impl Row<'_> {
    /// Each card's distance from the first, and the width of them all. A 10 needs a column more.
    fn spread(&self, hand: &[Rank], step: i32) -> (Vec<i32>, i32) {
        let extra = |rank: &Rank| i32::from(rank.number() == 10 && (2..=READABLE_STEP).contains(&step));
        let offsets: Vec<i32> = hand
            .iter()
            .scan(0, |next, rank| Some(std::mem::replace(next, *next + step + extra(rank))))
            .collect();
        let width = offsets.last().unwrap_or(&0) + i32::from(self.cards.width());
        (offsets, width)
    }

    fn hands_width(&self, step: i32) -> i32 {
        self.hands.iter().map(|hand| self.spread(hand, step).1.max(MIN_HAND_WIDTH)).sum()
    }

    fn gaps(&self) -> i32 {
        (self.hands.len() as i32 - 1).max(0)
    }

    fn fits(&self, step: i32) -> bool {
        self.hands_width(step) + 2 * self.gaps() <= self.width - 2 * self.margin
    }

    fn fans(&self) -> Vec<Fan> {
        // Split hands always overlap their cards, so that it is plain where one ends and the next begins.
        let widest = i32::from(self.cards.width()) + if self.hands.len() > 1 { -1 } else { 1 };
        let step = (0..=widest).rfind(|&step| self.fits(step)).unwrap_or(0);
        let gap = ((self.width - 2 * self.margin - self.hands_width(step)) / self.gaps().max(1)).clamp(2, 6);
        let mut start = (self.width - self.hands_width(step) - gap * self.gaps()) / 2;
        let fan = |hand: &Vec<Rank>| {
            let (offsets, width) = self.spread(hand, step);
            let room = width.max(MIN_HAND_WIDTH);
            let (left, centre) = (start + (room - width) / 2, start + room / 2);
            start += room + gap;
            Fan { columns: offsets.into_iter().map(|offset| left + offset).collect(), left, centre }
        };
        self.hands.iter().map(fan).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::parse_cards;

    fn laid(width: u16, height: u16, hands: usize, cards: usize) -> Layout {
        let two = parse_cards("2S").unwrap()[0].rank();
        Layout::new(Size::new(width, height), &[two; 2], &vec![vec![two; cards]; hands])
    }

    #[test]
    fn the_largest_cards_that_fit_are_chosen() {
        let sizes = [laid(80, 23, 1, 2), laid(80, 24, 1, 2), laid(80, 31, 1, 2), laid(80, 32, 1, 2)];
        assert_eq!(sizes.map(|layout| layout.cards.height()), [7, 9, 9, 13]);
        let crowded = [laid(80, 40, 4, 3), laid(80, 40, 4, 4), laid(80, 40, 4, 5)];
        assert_eq!(crowded.map(|layout| layout.cards.height()), [13, 9, 7]);
    }

    #[test]
    fn hands_stay_apart_and_on_the_felt_however_long() {
        for (width, height) in [(64, 20), (80, 24), (81, 25), (100, 32), (300, 90)] {
            for (hands, cards) in (1..=4).flat_map(|hands| (1..=21).map(move |cards| (hands, cards))) {
                let layout = laid(width, height, hands, cards);
                let mut free = 0;
                for fan in &layout.hands {
                    assert!(fan.left > free && fan.columns.is_sorted(), "{layout:?}");
                    free = fan.columns[cards - 1] + i32::from(layout.cards.width());
                }
                assert!(free < layout.width && layout.player_row + layout.card_height() + 4 <= layout.height);
            }
        }
    }
}
