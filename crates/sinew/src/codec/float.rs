//! One kind of float for both widths.
//!
//! JSON cannot tell `0.1f32` from `0.1f64`, so neither may the binary form if converting is to lose
//! nothing. An `f32` therefore stands for the short decimal that it prints as, and an `f64` is stored in
//! four bytes when it is such a decimal. Either type gets its own bits back.

const POWERS: [f64; 14] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13];

/// The number that `x` stands for: `x` rounded to the fewest of 6 to 9 significant digits that still
/// identify it. Stored files depend on this, so it does not rest on a library's idea of "shortest".
#[inline]
pub(super) fn widen(x: f32) -> f64 {
    if stands_for_itself(x) { x.into() } else { widen_by_rounding(x) }
}

/// True of small whole numbers, and of the halves and quarters that have at most six digits.
#[inline]
fn stands_for_itself(x: f32) -> bool {
    let (size, quarters) = (x.abs(), f64::from(x.abs()) * 4.0);
    let unit = if size < 10_000.0 { quarters } else { size.into() };
    size < 16_777_216.0 && round_half_even(unit) == unit
}

fn widen_by_rounding(x: f32) -> f64 {
    if x.is_nan() {
        // A cast may change a NaN's bits.
        let bits = u64::from(x.to_bits());
        return f64::from_bits((bits >> 31) << 63 | 0x7ff << 52 | (bits & 0x7f_ffff) << 29);
    }
    let size = f64::from(x.abs());
    if x.is_infinite() {
        return f64::from(x);
    }
    if !(1e-4..1e6).contains(&size) {
        return widen_through_text(x);
    }
    // Each product below is exact, and each quotient is correctly rounded.
    let mut six_digits = 0;
    while six_digits < 10 && size * POWERS[six_digits] < 1e5 {
        six_digits += 1;
    }
    for power in &POWERS[six_digits..six_digits + 4] {
        let decimal = round_half_even(size * power) / power;
        if decimal as f32 == x.abs() {
            return decimal.copysign(f64::from(x));
        }
    }
    f64::from(x)
}

/// An everyday `size` with few digits, as those digits and how many of them follow the point.
pub(super) fn short_decimal(size: f64) -> Option<(u64, usize)> {
    if size != 0.0 && !(1e-4..1e9).contains(&size) {
        return None;
    }
    let mut decimals = 1;
    // With under 15 digits, no other decimal as short has the same `f64`.
    while decimals < POWERS.len() && size * POWERS[decimals] < 1e11 {
        let digits = round_half_even(size * POWERS[decimals]);
        if digits / POWERS[decimals] == size {
            return Some((digits as u64, decimals));
        }
        decimals += 1;
    }
    None
}

/// True of most numbers with more than nine digits and of no other, and far quicker than `widen`.
fn is_long(x: f64) -> bool {
    let binary_exponent = (x.to_bits() >> 52 & 0x7ff) as i32 - 1023;
    // From 9 to 11 digits come before the point, so the errors of `powi` stay far below the margin.
    let scaled = x.abs() * 10f64.powi(9 - ((binary_exponent * 1233) >> 12));
    (scaled - round_half_even(scaled)).abs() > 0.01
}

/// `f64::round_ties_even` is a library call on baseline x86-64.
#[inline]
fn round_half_even(x: f64) -> f64 {
    const NO_FRACTION_BITS: f64 = (1u64 << 52) as f64;
    x + NO_FRACTION_BITS - NO_FRACTION_BITS
}

fn widen_through_text(x: f32) -> f64 {
    for decimals in 5..9 {
        if let Ok(decimal) = format!("{x:.decimals$e}").parse::<f64>()
            && decimal as f32 == x
        {
            return decimal;
        }
    }
    f64::from(x)
}

/// The `f32` that stands for exactly `x`, if there is one.
#[inline]
pub(super) fn narrow(x: f64) -> Option<f32> {
    let near = x as f32;
    if f64::from(near) == x && stands_for_itself(near) { Some(near) } else { narrow_by_rounding(x) }
}

fn narrow_by_rounding(x: f64) -> Option<f32> {
    let bits = x.to_bits();
    let near = if x.is_nan() {
        f32::from_bits(((bits >> 63) << 31 | 0xff << 23 | (bits >> 29) & 0x7f_ffff) as u32)
    } else {
        x as f32
    };
    if f64::from(near) != x && is_long(x) {
        return None;
    }
    (widen(near).to_bits() == bits).then_some(near)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_f32_comes_back_and_matches_the_definition() {
        let edges = [
            0.1,
            -0.0,
            0.25,
            -9_999.75,
            10_000.25,
            7.038531e-26,
            1e-4,
            1.0001e-4,
            999_999.94,
            2_097_152.2,
            f32::MAX,
            f32::INFINITY,
        ];
        for x in (0..=u32::MAX).step_by(40_009).map(f32::from_bits).chain(edges) {
            assert_eq!(narrow(widen(x)).map(f32::to_bits), Some(x.to_bits()), "{x:e}");
            if x.is_finite() {
                assert_eq!(widen(x).to_bits(), widen_through_text(x).to_bits(), "{x:e}");
                assert_eq!(super::super::Value::Float(widen(x)).to_string(), format!("{:?}", widen(x)));
            }
        }
    }

    #[test]
    fn only_short_decimals_narrow() {
        assert_eq!((widen(0.1), narrow(0.1)), (0.1, Some(0.1)));
        for x in [f64::from(0.1f32), 1.0 / 3.0, 1e300, 1e-300, f64::from_bits(0x7ff0_0000_0000_0001)] {
            assert_eq!(narrow(x), None, "{x:e}");
        }
    }
}
