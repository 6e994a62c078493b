//! Shuffling, and a shoe as a plain list. The simulator deals from the list. The game makes an entity of each
//! of its cards, and deals those.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};
use sinew::Component;

use super::card::UnknownCard;
use super::{Card, MAX_DECKS, parse_cards};

/// The random state from which all of a shoe's shuffles follow.
#[derive(Component, Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shuffler(Xoshiro256PlusPlus);

impl Shuffler {
    /// Fisher-Yates, spelled out because `rand` may change its own between versions, and a seed has to
    /// keep its cards. Each 64 random bits are read as a fraction and give three picks, with a bias below
    /// 2^-37.
    pub fn shuffle<T>(&mut self, cards: &mut [T]) {
        let (mut left, mut rng) = (cards.len(), self.0.clone());
        while left > 1 {
            let mut fraction = rng.next_u64();
            for _ in 0..left.min(3) {
                let scaled = u128::from(fraction) * left as u128;
                (fraction, left) = (scaled as u64, left - 1);
                cards.swap(left, (scaled >> 64) as usize);
            }
        }
        self.0 = rng;
    }

    /// Only the all-zero state never changes.
    fn is_stuck(&self) -> bool {
        let mut stepped = self.0.clone();
        stepped.next_u64();
        stepped == self.0
    }
}

/// Every card of the game in one list: the discards, then this round's cards in the order dealt,
/// then those still to come. Cards only ever change places, so none can be made or lost.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "SpelledShoe", into = "SpelledShoe")]
pub struct Shoe {
    cards: Vec<Card>,
    round_start: usize,
    next: usize,
    /// The shoe ran out in mid-round, so it is past the cut card whatever `next` says.
    pub refilled: bool,
    pub shuffler: Shuffler,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ShoeError {
    #[error(transparent)]
    Unknown(#[from] UnknownCard),
    #[error("{asked} copies of {card}, but the shoe holds only {decks}")]
    TooMany { card: Card, asked: usize, decks: usize },
    #[error("the shoe's {0} cards are not 1 to {MAX_DECKS} whole decks")]
    NotWholeDecks(usize),
    #[error("the shoe's random state is all zeros")]
    StuckGenerator,
}

impl Shoe {
    /// A shuffled shoe.
    pub fn new(decks: u8, seed: u64) -> Self {
        let cards = (0..decks).flat_map(|_| Card::deck()).collect();
        let shuffler = Shuffler(Xoshiro256PlusPlus::seed_from_u64(seed));
        let mut shoe = Self { cards, round_start: 0, next: 0, refilled: false, shuffler };
        shoe.shuffle_undealt();
        shoe
    }

    /// A shuffled shoe that deals `top` first.
    pub fn stacked(decks: u8, seed: u64, top: &[Card]) -> Result<Self, ShoeError> {
        let mut shoe = Self::new(decks, seed);
        for (place, &card) in top.iter().enumerate() {
            let Some(distance) = shoe.cards[place..].iter().position(|&other| other == card) else {
                let asked = top.iter().filter(|&&other| other == card).count();
                return Err(ShoeError::TooMany { card, asked, decks: shoe.decks() });
            };
            shoe.cards.swap(place, place + distance);
        }
        Ok(shoe)
    }

    /// A shoe in use, from its discards, the cards in play and those to come. They must add up to whole decks.
    pub fn from_piles(piles: [Vec<Card>; 3], refilled: bool, shuffler: Shuffler) -> Result<Self, ShoeError> {
        let [discards, in_play, _] = &piles;
        let (round_start, next) = (discards.len(), discards.len() + in_play.len());
        let cards = piles.concat();

        let decks = cards.len() / 52;
        if cards.len() % 52 != 0 || !(1..=usize::from(MAX_DECKS)).contains(&decks) {
            return Err(ShoeError::NotWholeDecks(cards.len()));
        }
        let mut sorted = cards.clone();
        sorted.sort_unstable();
        if let Some(copies) = sorted.chunk_by(Card::eq).find(|copies| copies.len() > decks) {
            return Err(ShoeError::TooMany { card: copies[0], asked: copies.len(), decks });
        }
        if shuffler.is_stuck() {
            return Err(ShoeError::StuckGenerator);
        }
        Ok(Self { cards, round_start, next, refilled, shuffler })
    }

    pub fn decks(&self) -> usize {
        self.cards.len() / 52
    }

    pub fn discards(&self) -> &[Card] {
        &self.cards[..self.round_start]
    }

    /// The cards of the current or last round, in the order dealt.
    pub fn in_play(&self) -> &[Card] {
        &self.cards[self.round_start..self.next]
    }

    pub fn undealt(&self) -> &[Card] {
        &self.cards[self.next..]
    }

    /// Discards the last round's cards, and reshuffles if 75% are dealt. Says whether it did.
    pub fn start_round(&mut self) -> bool {
        let reshuffle = self.refilled || self.next * 4 >= self.cards.len() * 3;
        if reshuffle {
            (self.next, self.refilled) = (0, false);
            self.shuffle_undealt();
        }
        self.round_start = self.next;
        reshuffle
    }

    #[inline]
    pub fn draw(&mut self) -> Card {
        if self.next == self.cards.len() {
            self.refill_from_discards();
        }
        self.next += 1;
        self.cards[self.next - 1]
    }

    /// There always are discards: five hands hold at most 146 points, and one deck has 340.
    #[cold]
    fn refill_from_discards(&mut self) {
        self.cards.rotate_left(self.round_start);
        self.next -= self.round_start;
        (self.round_start, self.refilled) = (0, true);
        self.shuffle_undealt();
    }

    fn shuffle_undealt(&mut self) {
        self.shuffler.shuffle(&mut self.cards[self.next..]);
    }
}

/// A shoe as the first release saved it.
#[derive(Serialize, Deserialize)]
struct SpelledShoe {
    discards: String,
    in_play: String,
    undealt: String,
    refilled: bool,
    rng: Shuffler,
}

impl From<Shoe> for SpelledShoe {
    fn from(shoe: Shoe) -> Self {
        let spell = |cards: &[Card]| cards.iter().map(Card::to_string).collect::<Vec<_>>().join(" ");
        let [discards, in_play, undealt] = [shoe.discards(), shoe.in_play(), shoe.undealt()].map(spell);
        Self { discards, in_play, undealt, refilled: shoe.refilled, rng: shoe.shuffler }
    }
}

impl TryFrom<SpelledShoe> for Shoe {
    type Error = ShoeError;

    fn try_from(shoe: SpelledShoe) -> Result<Self, ShoeError> {
        let piles = [parse_cards(&shoe.discards)?, parse_cards(&shoe.in_play)?, parse_cards(&shoe.undealt)?];
        Self::from_piles(piles, shoe.refilled, shoe.rng)
    }
}
