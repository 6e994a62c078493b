//! Cards and their spelling.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sinew::Component;

/// 1 for an ace, up to 13 for a king.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank(u8);

impl Rank {
    const NAMES: [&str; 13] = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"];

    pub fn number(self) -> u8 {
        self.0
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[usize::from(self.0) - 1]
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suit {
    Spades,
    Hearts,
    Diamonds,
    Clubs,
}

impl Suit {
    const ALL: [Self; 4] = [Self::Spades, Self::Hearts, Self::Diamonds, Self::Clubs];

    fn letter(self) -> char {
        ['S', 'H', 'D', 'C'][self as usize]
    }

    pub fn symbol(self) -> char {
        ['♠', '♥', '♦', '♣'][self as usize]
    }

    pub fn is_red(self) -> bool {
        matches!(self, Self::Hearts | Self::Diamonds)
    }
}

/// A rank and a suit in one byte. It prints and parses as `AS` or `10H`.
#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Card(u8);

impl Card {
    pub fn new(rank: Rank, suit: Suit) -> Self {
        Self(rank.0 << 2 | suit as u8)
    }

    /// The 52 cards of one deck.
    pub fn deck() -> impl Iterator<Item = Self> + Clone {
        (4..56).map(Self)
    }

    pub fn rank(self) -> Rank {
        Rank(self.0 >> 2)
    }

    pub fn suit(self) -> Suit {
        Suit::ALL[usize::from(self.0 & 3)]
    }

    /// From 1 for an ace to 10 for a ten or a court card.
    pub fn value(self) -> u8 {
        self.rank().0.min(10)
    }

    pub fn is_ace(self) -> bool {
        self.rank().0 == 1
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.rank().name(), self.suit().letter())
    }
}

impl fmt::Debug for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A word that is not a card. Control characters in it are printed as escapes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "unknown card {0:?}: write a rank (A, 2 to 10, T, J, Q or K) and a suit (S, H, D or C), as in AS or 10H"
)]
pub struct UnknownCard(String);

impl FromStr for Card {
    type Err = UnknownCard;

    fn from_str(word: &str) -> Result<Self, UnknownCard> {
        let unknown = || UnknownCard(word.chars().take(24).collect());
        let upper = word.to_ascii_uppercase();
        let (name, suit) = Suit::ALL
            .into_iter()
            .find_map(|suit| Some((upper.strip_suffix([suit.letter(), suit.symbol()])?, suit)))
            .ok_or_else(unknown)?;
        let name = if name == "T" { "10" } else { name };
        let rank = (1..=13).map(Rank).find(|rank| rank.name() == name).ok_or_else(unknown)?;
        Ok(Self::new(rank, suit))
    }
}

impl TryFrom<String> for Card {
    type Error = UnknownCard;

    fn try_from(word: String) -> Result<Self, UnknownCard> {
        word.parse()
    }
}

impl From<Card> for String {
    fn from(card: Card) -> Self {
        card.to_string()
    }
}

/// Reads cards in either case, separated by white space or commas.
pub fn parse_cards(text: &str) -> Result<Vec<Card>, UnknownCard> {
    text.split(|c: char| c.is_whitespace() || c == ',' || c == '\u{feff}')
        .filter(|word| !word.is_empty())
        .map(str::parse)
        .collect()
}
