//! Makes a struct without fields from a null.
//!
//! A tag needs no serde, since the derive can make one from nothing. But a crate marks a struct `#[non_exhaustive]`
//! so that nobody else makes one, as for a proof that a check was passed. So such a *sealed* type is made by its own
//! `Deserialize`.

use crate::codec::fault::Result;
use crate::codec::{Decoder, Encoder, Value};
use crate::raw::{Column, TypeInfo};

/// Appends one, unless it is sealed and its `Deserialize` refuses. A sealed type must have one.
pub(crate) fn push_from_null(info: &'static TypeInfo, column: &mut Column) -> Result<()> {
    if !info.impls.sealed {
        info.functions.push_fieldless(column);
        return Ok(());
    }
    let mut push =
        |value: Value| info.functions.push_decoded(&mut Decoder::new(value.encoded()?.cursor()), column);
    // To serde, `struct Tag {}` and `struct Tag()` are empty lists.
    push(Value::Null).or_else(|refusal| push(Value::List(Vec::new())).map_err(|_| refusal))
}

/// Appends one that a save holds. A save has a null for it whatever its serde, so there may be no `Deserialize` to
/// ask, or one that wants what the type's `Serialize` writes.
pub(crate) fn push_saved(info: &'static TypeInfo, column: &mut Column) -> Result<()> {
    if !info.impls.sealed || !info.impls.deserialize {
        info.functions.push_fieldless(column);
        return Ok(());
    }
    push_from_null(info, column).or_else(|refusal| {
        if !info.impls.serialize {
            return Err(refusal);
        }
        let mut sample = Column::new(info);
        let mut written = Encoder::plain();
        info.functions.push_fieldless(&mut sample);
        info.functions.encode(sample.value(0), &mut written)?;
        info.functions.push_decoded(&mut Decoder::new(written.cursor()), column)
    })
}
