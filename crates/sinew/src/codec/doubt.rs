//! Notices, while a value is encoded, that it may not decode again.
//!
//! Serde writes some things that it cannot read: a `u128` under `flatten`, or a skipped field with no default.
//! Only decoding tells, and decoding everything would double the cost of a save. But a type's plain values are
//! all read by the same code, so the encoder doubts only the first that shows each struct, field or variant, and
//! those with a part that serde is known to lose.

use rustc_hash::FxHashSet;

use super::Encoder;

/// Why the value that was just encoded should be decoded again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Doubt {
    /// It is the first with some struct, field or variant.
    NewShape,
    /// It has a 128-bit integer or a flattened part, or is the first to skip some field.
    Fragile,
}

/// The parts of a value that serde may write and then lose.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct FragileParts {
    pub wide_integers: usize,
    pub flattenings: usize,
}

/// Stands for a struct, a variant or a field, by the addresses of its name and of its owner's.
///
/// A name's own address would not do, since the compiler makes one string of equal names in different types.
#[derive(Clone, Copy, Default)]
pub(super) struct Site(usize);

impl Site {
    #[inline]
    pub fn of(name: &'static str) -> Site {
        Site::default().part(name)
    }

    #[inline]
    pub fn part(self, name: &'static str) -> Site {
        self.and(name.as_ptr().addr())
    }

    /// An enum with `tag` and `content` is also a struct, where a field may be named like a variant.
    #[inline]
    pub fn field(self, name: &'static str) -> Site {
        self.part(name).and(usize::MAX)
    }

    /// Serde gives the variants of an enum with `tag` as structs of one name, so their lengths must tell them apart.
    #[inline]
    pub fn with_len(self, len: usize) -> Site {
        self.and(len)
    }

    #[inline]
    fn and(self, word: usize) -> Site {
        // An odd factor spreads the owner's address over the word, so that sums of near addresses stay apart.
        Site(self.0.wrapping_mul(0x9e37_79b9).wrapping_add(word))
    }
}

/// The sites that one type has written.
pub(crate) struct SeenSites {
    /// Spares most look-ups in `all`.
    recent: [usize; RECENT],
    all: FxHashSet<usize>,
}

/// Enough that the fields of one type seldom share a place.
const RECENT: usize = 128;

impl Default for SeenSites {
    fn default() -> Self {
        SeenSites { recent: [0; RECENT], all: FxHashSet::default() }
    }
}

impl Encoder {
    fn doubt(&mut self, doubt: Doubt) {
        self.doubt = self.doubt.max(Some(doubt));
    }

    /// Doubts the value unless `site` has been seen for this reason before.
    #[inline]
    pub(super) fn doubt_once(&mut self, site: Site, doubt: Doubt) {
        let Some(seen) = &self.seen else { return };
        let key = site.0 << 1 | doubt as usize;
        if seen.recent[slot(key)] != key {
            self.doubt_if_new(key, doubt);
        }
    }

    fn doubt_if_new(&mut self, key: usize, doubt: Doubt) {
        let Some(seen) = &mut self.seen else { return };
        seen.recent[slot(key)] = key;
        if seen.all.insert(key) {
            self.doubt(doubt);
        }
    }

    /// Serde's buffer holds no 128-bit integer, however small.
    pub(super) fn count_wide_integer(&mut self) {
        self.fragile.wide_integers += 1;
        self.doubt(Doubt::Fragile);
    }

    /// A flattened map is read as a struct's fields are, so few kinds of key survive.
    pub(super) fn count_flattening(&mut self) {
        self.fragile.flattenings += 1;
        self.doubt(Doubt::Fragile);
    }
}

#[inline]
fn slot(key: usize) -> usize {
    (key >> 1) % RECENT
}
