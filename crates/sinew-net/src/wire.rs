//! Messages as bytes.

use crate::Error;
use bincode::Options;
use serde::{Serialize, de::DeserializeOwned};

/// The most that a whole world may take on the wire.
pub const MAX_STATE_BYTES: usize = 64 << 20;

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>, Error> {
    bincode::options()
        .serialize(value)
        .map_err(|error| Error::Invalid(format!("cannot encode a message: {error}")))
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    bincode::options().deserialize(bytes).ok()
}

/// Decodes a value from the start of `bytes`, and gives what follows it.
pub fn decode_header<T: DeserializeOwned>(mut bytes: &[u8]) -> Option<(T, &[u8])> {
    let header = bincode::options().with_limit(bytes.len() as u64).deserialize_from(&mut bytes).ok()?;
    Some((header, bytes))
}
