//! Encodes columns, and refuses a value that would not load again.
//!
//! A save that cannot be loaded must not replace one that can. So each value that the encoder doubts is
//! decoded on the spot, as a load would, and thrown away.

use rustc_hash::FxHashMap;

use super::types::check_savable;
use crate::Error;
use crate::codec::fault::{AtPlace, Result, fault};
use crate::codec::{
    ByteCursor, Decoder, Doubt, EncodedValues, Encoder, FragileParts, SeenNames, ValuesBuilder,
};
use crate::raw::{Column, TypeIndex, TypeInfo, ValueRef};
use crate::types::fieldless;

/// How many values tell the size of the rest.
const SAMPLE: usize = 256;

/// The shapes that each type has shown in one save.
#[derive(Default)]
pub(super) struct Rehearsal(FxHashMap<TypeIndex, Option<Box<SeenNames>>>);

impl Rehearsal {
    /// Encodes the values of `len` rows. `place` names one that fails.
    pub fn encode<'a>(
        &mut self,
        info: &'static TypeInfo,
        len: usize,
        values: impl Iterator<Item = ValueRef<'a>>,
        place: &dyn Fn(usize) -> String,
    ) -> Result<EncodedValues, Error> {
        let mut encoded = ValuesBuilder::new();
        if len == 0 {
            return Ok(encoded.finish());
        }
        check_savable(info)?;
        if info.impls.sealed {
            let made = fieldless::push_saved(info, &mut Column::new(info));
            made.at("it would not load again").map_err(|why| why.at(place(0)))?;
        }
        let seen = self.0.entry(info.index).or_insert_with(|| {
            encoded.encoder.doubt = (!info.impls.fieldless).then_some(Doubt::NewShape);
            Some(Box::default())
        });
        encoded.encoder.seen = seen.take();
        for (row, value) in values.enumerate() {
            if row == SAMPLE {
                encoded.reserve_for(len);
            }
            let out = encoded.push();
            let start = out.bytes.len();
            value.encode(out).map_err(|fault| fault.at(place(row)))?;
            if out.doubt.is_some() {
                rehearse(info, out, start).at("it would not load again").map_err(|why| why.at(place(row)))?;
            }
        }
        *seen = encoded.encoder.seen.take();
        Ok(encoded.finish())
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
