//! Refuses a value that would not load again.
//!
//! A save that cannot be loaded must not replace one that can. So each value that the encoder doubts is
//! decoded on the spot, as a load would, and thrown away. A few large ones, such as a map's tiles, are
//! only unpacked.

use crate::codec::fault::{AtPlace, Result, fault};
use crate::codec::{ByteCursor, Decoder, Doubt, Encoder, FragileParts, PackedValues, Unpacker};
use crate::raw::{Column, TypeInfo, ValueRef};
use crate::types::fieldless;

const REFUSAL: &str = "it would not load again";
/// Spelling one value out and decoding it costs as much as unpacking this many.
const UNPACKED_PER_SPELLED: usize = 4;
/// Values that are smaller on average are spelled out, which costs little and also tries the way in which JSON is read.
const LARGE_BYTES: usize = 4096;

/// Tries the values of one type.
pub(super) struct Rehearsal {
    info: &'static TypeInfo,
}

impl Rehearsal {
    /// A struct without fields has only one value, so it is tried here, once and for all.
    pub fn new(info: &'static TypeInfo) -> Result<Rehearsal> {
        if info.impls.fieldless {
            fieldless::push_saved(info, &mut Column::new(info)).at(REFUSAL)?;
        }
        Ok(Rehearsal { info })
    }

    /// Whether the values are few and large, and all come straight from their packed bytes, as a load first tries. Then
    /// none of the `doubted` has to be spelled out.
    pub fn passes_as_packed(&self, values: &PackedValues, doubted: usize) -> bool {
        let is_quicker =
            values.bytes.len() / LARGE_BYTES >= values.len && values.len <= doubted * UNPACKED_PER_SPELLED;
        if !is_quicker || self.info.impls.fieldless || values.shape.repeats_a_key() {
            return false;
        }
        let (mut from, mut column) = (Unpacker::new(values), Column::new(self.info));
        self.info.functions.unpack(&mut from, values.len, &mut column).is_ok() && from.is_at_end()
    }

    /// Writes a value to the type's one encoder. The first is always in doubt.
    #[inline]
    pub fn write(&self, value: ValueRef<'_>, out: &mut Encoder, is_first: bool) -> Result<()> {
        if is_first && !self.info.impls.fieldless {
            (out.seen, out.doubt) = (Some(Box::default()), Some(Doubt::NewShape));
        }
        let start = out.bytes.len();
        value.encode(out)?;
        if out.doubt.is_some() { rehearse(self.info, out, start).at(REFUSAL) } else { Ok(()) }
    }
}

/// Decodes the value that `out` has written since `start`.
#[cold]
fn rehearse(info: &'static TypeInfo, out: &mut Encoder, start: usize) -> Result<()> {
    let is_fragile = out.doubt.take() == Some(Doubt::Fragile);
    let parts = std::mem::take(&mut out.fragile);
    let rest = &out.bytes[start..];
    let mut column = Column::new(info);
    let outcome =
        info.functions.push_decoded(&mut Decoder::new(ByteCursor { rest, ..out.cursor() }), &mut column);
    let too_wide = "serde cannot read an i128 or u128 under `flatten`, `untagged` or `tag`";
    match outcome {
        Err(fault) if parts.wide_integers > 0 => Err(fault!("{fault} ({too_wide})")),
        // A type's own check of a value may rest on something that is there only during a load.
        Err(fault) if is_fragile || fault.is_about_shape() => Err(fault),
        // An untagged enum goes on to its next variant, and a flattened `Option` becomes `None`.
        Ok(()) if parts != FragileParts::default() => {
            let mut again = Encoder::plain();
            column.value(0).encode(&mut again)?;
            if again.fragile.wide_integers < parts.wide_integers {
                return Err(fault!("{too_wide}"));
            }
            if again.fragile.flattenings < parts.flattenings {
                return Err(fault!("a part with `flatten` comes back as something else"));
            }
            Ok(())
        }
        _ => Ok(()),
    }
}
