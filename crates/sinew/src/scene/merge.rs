//! Laying the fields that an entry gives over its prefab's value, and finding which fields it must give.
//!
//! Two objects merge key by key, at any depth. Anything else replaces what was there.

use super::decode::fields;
use crate::codec::fault::Result;
use crate::codec::{EncodedValue, Encoder, Token, Value};
use smallvec::SmallVec;
use std::collections::HashMap;

/// Up to this many keys, a scan finds one sooner than a hash does.
const FEW_KEYS: usize = 16;

/// What becomes of two objects that have one key each, and not the same. Only the type knows whether they are two
/// variants of an enum, so a caller tries one reading and then the other.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LoneKeys {
    Join,
    Replace,
}

type Entries<'a> = SmallVec<[(EncodedValue<'a>, EncodedValue<'a>); 8]>;

fn entries(value: EncodedValue<'_>) -> Option<Entries<'_>> {
    let (Token::Map(_), mut inside) = value.open() else { return None };
    Some(std::iter::from_fn(|| inside.next().zip(inside.next())).collect())
}

fn is_same_key(left: EncodedValue<'_>, right: EncodedValue<'_>) -> bool {
    match (left.token(), right.token()) {
        (Token::Text(left), Token::Text(right)) => left == right,
        _ => left == right,
    }
}

/// Writes the merged value to an encoder that spells its keys out.
pub(super) fn merge(
    base: EncodedValue<'_>,
    over: EncodedValue<'_>,
    lone: LoneKeys,
    out: &mut Encoder,
) -> Result<()> {
    let (Some(base), Some(given)) = (entries(base), entries(over)) else { return out.copy(&mut { over.0 }) };
    let by_key: Option<HashMap<_, _>> = (base.len() > FEW_KEYS)
        .then(|| base.iter().enumerate().map(|(at, (key, _))| (key.to_string(), at)).collect());
    let mut overrides: SmallVec<[_; 8]> = base.iter().map(|_| None).collect();
    let mut added = Entries::new();
    for &(key, value) in &given {
        let at = match &by_key {
            Some(by_key) => by_key.get(&key.to_string()).copied(),
            None => base.iter().position(|(known, _)| is_same_key(*known, key)),
        };
        // A key that is given twice stays so, for the type to refuse.
        match at.filter(|&at| overrides[at].is_none()) {
            Some(at) => overrides[at] = Some(value),
            None => added.push((key, value)),
        }
    }
    if lone == LoneKeys::Replace && (base.len(), given.len(), added.len()) == (1, 1, 1) {
        return out.copy(&mut { over.0 });
    }
    out.map_head(base.len() + added.len());
    for ((key, value), over) in
        base.into_iter().zip(overrides).chain(added.into_iter().map(|entry| (entry, None)))
    {
        out.copy(&mut { key.0 })?;
        match over {
            Some(over) => merge(value, over, lone, out)?,
            None => out.copy(&mut { value.0 })?,
        }
    }
    Ok(())
}

/// The least that gives `wanted` when it is laid over `base`, which it differs from. `None` if nothing does, since a
/// key would have to go.
pub(super) fn difference(base: &Value, wanted: &Value) -> Option<Value> {
    let (Value::Map(base), Value::Map(wanted)) = (base, wanted) else { return Some(wanted.clone()) };
    let mut by_name: HashMap<_, _> = fields(base).collect();
    if by_name.len() < base.len() || fields(wanted).count() < wanted.len() {
        return None;
    }
    let mut differing = Vec::new();
    for (name, wanted) in fields(wanted) {
        let value = match by_name.remove(name) {
            Some(base) if base == wanted => continue,
            Some(base) => difference(base, wanted)?,
            None => wanted.clone(),
        };
        differing.push((Value::Text(name.to_owned()), value));
    }
    by_name.is_empty().then_some(Value::Map(differing))
}
