//! Exact money.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub, SubAssign};

use serde::{Deserialize, Serialize};

/// An amount in tenths of a chip. Bets are whole chips, so halves (3:2, insurance, surrender) and
/// fifths (6:5) are exact.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "i64", into = "i64")]
pub struct Chips(i64);

/// Guards every amount that is read, from a save or the inspector, so that no sum can overflow.
impl TryFrom<i64> for Chips {
    type Error = &'static str;

    fn try_from(tenths: i64) -> Result<Self, Self::Error> {
        (-Self::MAX.0..=Self::MAX.0)
            .contains(&tenths)
            .then_some(Self(tenths))
            .ok_or("the amount is out of range")
    }
}

impl From<Chips> for i64 {
    fn from(amount: Chips) -> Self {
        amount.0
    }
}

impl Chips {
    pub const ZERO: Self = Self(0);
    pub const MAX: Self = Self(10_i64.pow(15));

    pub const fn whole(chips: i64) -> Self {
        Self(chips * 10)
    }

    pub const fn tenths(self) -> i64 {
        self.0
    }

    /// Rounded down to whole chips.
    pub fn floor(self) -> Self {
        Self(self.0 - self.0.rem_euclid(10))
    }

    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }

    pub fn fraction(self, numerator: i64, denominator: i64) -> Self {
        debug_assert_eq!(self.0 * numerator % denominator, 0, "bets are whole chips");
        Self(self.0 * numerator / denominator)
    }

    pub fn half(self) -> Self {
        self.fraction(1, 2)
    }

    /// The amount with no thousands separator, as JSON wants it.
    pub fn plain(self) -> String {
        self.to_string().replace(',', "")
    }
}

/// Prints as `1,007.5`; `{:+}` adds a sign to gains.
impl fmt::Display for Chips {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tenths = self.0.unsigned_abs();
        let mut text = (tenths / 10).to_string();
        for at in (1..text.len()).rev().skip(2).step_by(3) {
            text.insert(at, ',');
        }
        if !tenths.is_multiple_of(10) {
            text = format!("{text}.{}", tenths % 10);
        }
        f.pad_integral(self.0 >= 0, "", &text)
    }
}

impl fmt::Debug for Chips {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Add for Chips {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sub for Chips {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

impl AddAssign for Chips {
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl SubAssign for Chips {
    fn sub_assign(&mut self, other: Self) {
        self.0 -= other.0;
    }
}

impl Sum for Chips {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::ZERO, Add::add)
    }
}
