//! Laying the fields that an entry gives over its prefab's value, and finding which fields it must give.
//!
//! Two objects merge key by key, at any depth. Anything else replaces what was there.

use super::decode::fields;
use super::spot::Spot;
use crate::codec::fault::Result;
use crate::codec::{EncodedValue, Encoder, Token, Value};
use smallvec::SmallVec;
use std::collections::HashMap;
use std::ops::Range;

/// Up to this many keys, a scan finds one sooner than a hash does.
const FEW_KEYS: usize = 16;

/// Where the fields of a prefab's value lie in its bytes, which spell their keys out. Each instance that changes a
/// field can then copy the others without reading them.
pub(super) struct FieldMap {
    fields: Vec<FieldSpan>,
    /// By key as JSON. It is empty if the keys are few, and all text.
    by_key: HashMap<String, usize>,
}

struct FieldSpan {
    name: Box<str>,
    key: Range<usize>,
    end: usize,
    inside: Option<FieldMap>,
}

impl FieldMap {
    /// `None` unless the value is an object.
    pub fn of(base: &Encoder) -> Option<FieldMap> {
        FieldMap::within(EncodedValue(base.cursor()), base.bytes.len())
    }

    fn within(value: EncodedValue<'_>, total: usize) -> Option<FieldMap> {
        let (Token::Map(len), _) = value.open() else { return None };
        let (mut fields, mut keys) = (Vec::with_capacity(len), Vec::with_capacity(len));
        for (key, value) in entries(value) {
            let mut after = value.0;
            after.skip(1).ok()?;
            let [start, middle, end] = [key.0, value.0, after].map(|cursor| total - cursor.rest.len());
            let name = if let Token::Text(name) = key.token() { name } else { "" };
            fields.push(FieldSpan {
                name: name.into(),
                key: start..middle,
                end,
                inside: FieldMap::within(value, total),
            });
            keys.push(key);
        }
        let is_scanned = len <= FEW_KEYS && keys.iter().all(|key| matches!(key.token(), Token::Text(_)));
        let by_key = keys.iter().filter(|_| !is_scanned).map(ToString::to_string).zip(0..).collect();
        Some(FieldMap { fields, by_key })
    }

    fn position(&self, key: EncodedValue<'_>) -> Option<usize> {
        match key.token() {
            _ if !self.by_key.is_empty() => self.by_key.get(&key.to_string()).copied(),
            Token::Text(name) => self.fields.iter().position(|field| *field.name == *name),
            _ => None,
        }
    }
}

fn entries(object: EncodedValue<'_>) -> impl Iterator<Item = (EncodedValue<'_>, EncodedValue<'_>)> {
    let mut inside = object.open().1;
    std::iter::from_fn(move || inside.next().zip(inside.next()))
}

/// Writes the merged value to an encoder that spells its keys out. `outline` is that of a value in `base`.
///
/// Two objects with one key each, and not the same, may be two variants of an enum. Given the value's `spot`, this
/// asks the type. That is slow, so callers first try without: the keys then join, which an enum refuses.
pub(super) fn merge(
    base: &[u8],
    outline: Option<&FieldMap>,
    over: EncodedValue<'_>,
    spot: Option<Spot<'_>>,
    out: &mut Encoder,
) -> Result<()> {
    const ADDED: usize = usize::MAX;
    let (Some(outline), Token::Map(len)) = (outline, over.token()) else { return out.copy(&mut { over.0 }) };
    // The place of each given key among the base's fields, and the key, which its value follows.
    let mut given = SmallVec::<[(usize, EncodedValue<'_>); 4]>::new();
    let mut cursor = over.0;
    cursor.next()?;
    for entry in 0..len {
        cursor.skip(if entry == 0 { 0 } else { 2 })?;
        given.push((outline.position(EncodedValue(cursor)).unwrap_or(ADDED), EncodedValue(cursor)));
    }
    given.sort_by_key(|entry| entry.0);
    // A key that is given twice stays so, for the type to refuse.
    let added =
        (0..len).filter(|&at| given[at].0 == ADDED || at > 0 && given[at - 1].0 == given[at].0).count();
    if (outline.fields.len(), len, added) == (1, 1, 1) && spot.is_some_and(Spot::may_be_enum) {
        return out.copy(&mut { over.0 });
    }
    out.map_head(outline.fields.len() + added);
    let (mut copied, end) =
        outline.fields.first().zip(outline.fields.last()).map_or((0, 0), |it| (it.0.key.start, it.1.end));
    for &(at, EncodedValue(mut cursor)) in &given {
        match outline.fields.get(at) {
            Some(field) if field.key.start >= copied => {
                out.bytes.extend_from_slice(&base[copied..field.key.end]);
                cursor.skip(1)?;
                let below = spot.as_ref().map(|spot| Spot::Below(spot, &field.name));
                merge(base, field.inside.as_ref(), EncodedValue(cursor), below, out)?;
                copied = field.end;
            }
            repeated => {
                if repeated.is_none() {
                    out.bytes.extend_from_slice(&base[std::mem::replace(&mut copied, end)..end]);
                }
                out.copy(&mut cursor).and_then(|()| out.copy(&mut cursor))?;
            }
        }
    }
    out.bytes.extend_from_slice(&base[copied..end]);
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
