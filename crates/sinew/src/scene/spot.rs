//! Telling an enum from a map with one key. The two are spelled alike, so the type is asked what it has at that spot.

use crate::codec::leads_to_fields;
use crate::raw::TypeInfo;

/// A place within a value.
#[derive(Clone, Copy)]
pub(super) enum Spot<'a> {
    /// In a value of a former version, whose type is not at hand.
    Unknown,
    Top(&'static TypeInfo),
    /// Under a key, or the number of an item.
    Below(&'a Spot<'a>, &'a str),
}

impl Spot<'_> {
    /// True also where the type does not say, as within an `untagged` enum.
    #[cold]
    pub fn may_be_enum(mut self) -> bool {
        let mut way = Vec::new();
        while let Spot::Below(above, key) = self {
            way.insert(0, key);
            self = *above;
        }
        let Spot::Top(info) = self else { return true };
        !(info.impls.deserialize && leads_to_fields(&|tracer| info.functions.trace(tracer), &way))
    }
}
