//! Copying a value so that its handles lead to other entities.
//!
//! Only a type's serde knows where its handles are. So the value is encoded, the handles in those bytes are replaced,
//! and it is decoded again. A value whose handles all stay is simply cloned.

use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Column, ValueRef};

/// Appends a copy of a `Clone` value, with each handle for which `map` has another replaced.
#[cfg(feature = "serde")]
pub(crate) fn push_remapped(
    column: &mut Column,
    value: ValueRef<'_>,
    map: impl Fn(Entity) -> Option<Entity>,
) -> Result<(), Error> {
    use crate::codec::{Decoder, EncodedValue, Encoder, fault::Fault, map_handles};

    let info = value.info();
    if !(info.impls.serialize && info.impls.deserialize) {
        return Err(Error::NotSerde(info.name));
    }
    let misfit = |fault: Fault| Error::BadValue { name: info.name, reason: fault.to_string() };
    let mut encoded = Encoder::plain();
    value.encode(&mut encoded).map_err(misfit)?;
    let mapped = map_handles(EncodedValue(encoded.cursor()), |handle| map(handle).unwrap_or(handle));
    let mapped = mapped.map_err(misfit)?;
    if mapped.bytes == encoded.bytes {
        column.push_clone(value);
        return Ok(());
    }
    info.functions.push_decoded(&mut Decoder::new(mapped.cursor()), column).map_err(misfit)
}

#[cfg(not(feature = "serde"))]
pub(crate) fn push_remapped(
    _: &mut Column,
    value: ValueRef<'_>,
    _: impl Fn(Entity) -> Option<Entity>,
) -> Result<(), Error> {
    Err(Error::BadValue { name: value.info().name, reason: "`remap` needs Sinew's `serde` feature".into() })
}
