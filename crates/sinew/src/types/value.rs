//! Between a stored value and a [`Value`], for a caller that lacks the type.
//!
//! The type's description has its own serde code. Decoding fills a column of one value, which can then be moved to
//! wherever it belongs.

use super::fieldless;
use crate::codec::{EncodedValue, Encoder, Value};
use crate::error::Error;
use crate::kind::Kind;
use crate::raw::{Column, TypeInfo, ValueRef};
use std::fmt::Display;

pub(crate) fn misfit(info: &TypeInfo, reason: &dyn Display) -> Error {
    Error::BadValue { name: info.name, reason: format!("{reason}") }
}

/// What a save would hold.
pub(crate) fn encode(value: ValueRef<'_>) -> Result<Value, Error> {
    let info = value.info();
    if !info.impls.fieldless && !info.impls.serialize {
        return Err(Error::NotSerde(info.name));
    }
    let mut encoder = Encoder::plain();
    value.encode(&mut encoder).map_err(|fault| fault.at(info.name))?;
    Ok(EncodedValue(encoder.cursor()).to_value())
}

/// A column that holds the one value.
pub(crate) fn decode(info: &'static TypeInfo, value: &Value) -> Result<Column, Error> {
    let mut column = Column::new(info);
    if info.impls.sealed && !info.impls.deserialize {
        return Err(misfit(
            info,
            &"it is `#[non_exhaustive]` and lacks `Deserialize`, so only its own crate can make one",
        ));
    } else if info.impls.fieldless && matches!(value, Value::Null) {
        fieldless::push_from_null(info, &mut column).map_err(|why| misfit(info, &why))?;
    } else if info.impls.deserialize {
        let decoded = value.encoded().and_then(|bytes| {
            EncodedValue(bytes.cursor())
                .read_erased(&mut |from| info.functions.push_decoded(from, &mut column))
        });
        decoded.map_err(|why| misfit(info, &why))?;
    } else if info.impls.fieldless && info.kind == Kind::Component {
        return Err(misfit(info, &"it has no fields, so its value is null"));
    } else {
        return Err(Error::NotSerde(info.name));
    }
    Ok(column)
}

/// Whether the type lacks a field, which serde then ignores without a word. Being left out of `kept`, which is what the
/// type makes of `tree`, does not prove it: a field may be `skip_serializing_if`. So nonsense is put in its place.
pub(crate) fn ignores_field(
    info: &'static TypeInfo,
    mut tree: Value,
    field: impl FnOnce(&mut Value) -> Option<&mut Value>,
    kept: &Value,
) -> bool {
    let Some(field) = field(&mut tree) else { return false };
    *field = Value::List(vec![Value::Bytes(vec![0xff])]);
    decode(info, &tree).and_then(|spoiled| encode(spoiled.value(0))).is_ok_and(|spoiled| spoiled == *kept)
}
