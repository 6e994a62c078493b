//! A hand of cards and its total.

use arrayvec::ArrayVec;

use super::{Card, Outcome};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hand {
    cards: ArrayVec<Card, { Hand::MAX_CARDS }>,
    /// The total with every ace as 1.
    hard: u8,
    has_ace: bool,
    total: u8,
}

impl Hand {
    /// Each card counts at least 1 and nobody draws to 21, so no hand is longer.
    pub const MAX_CARDS: usize = 21;

    pub fn push(&mut self, card: Card) {
        self.cards.push(card);
        self.hard += card.value();
        self.has_ace |= card.is_ace();
        self.total = self.hard + 10 * u8::from(self.has_ace & (self.hard <= 11));
    }

    pub fn cards(&self) -> &[Card] {
        &self.cards
    }

    /// Whether an ace counts as 11.
    pub fn is_soft(&self) -> bool {
        self.total != self.hard
    }

    pub fn total(&self) -> u8 {
        self.total
    }

    pub fn is_bust(&self) -> bool {
        self.hard > 21
    }

    /// A natural, unless the hand came from a split.
    pub fn is_two_card_21(&self) -> bool {
        (self.cards.len() == 2) & (self.total() == 21)
    }

    /// Whether the outcome depends on what the dealer draws.
    #[inline]
    pub fn is_live(&self, was_split: bool) -> bool {
        !self.is_bust() & (was_split | !self.is_two_card_21())
    }

    /// How this hand fares against the dealer's finished one.
    #[inline]
    pub fn against(&self, dealer: &Hand, was_split: bool) -> Outcome {
        match (self.is_two_card_21() & !was_split, dealer.is_two_card_21()) {
            (true, true) => Outcome::Push,
            (true, false) => Outcome::Blackjack,
            (false, true) => Outcome::Lose,
            (false, false) => {
                // Counted rather than branched on: who wins is the least predictable thing in a simulation.
                static FROM_WORST: [Outcome; 4] = [Outcome::Bust, Outcome::Lose, Outcome::Push, Outcome::Win];
                let to_beat = if dealer.is_bust() { 0 } else { dealer.total };
                let rank = 1 + usize::from(self.total >= to_beat) + usize::from(self.total > to_beat);
                FROM_WORST[std::hint::select_unpredictable(self.is_bust(), 0, rank)]
            }
        }
    }
}

impl FromIterator<Card> for Hand {
    fn from_iter<I: IntoIterator<Item = Card>>(cards: I) -> Self {
        let mut hand = Self::default();
        cards.into_iter().for_each(|card| hand.push(card));
        hand
    }
}
