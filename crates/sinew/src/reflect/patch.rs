//! Changing one field of a value without its type.
//!
//! Only a type's own code knows which values it allows. So the value is encoded, the field is replaced in that tree,
//! and the type decodes the result.

use crate::codec::Value;
use crate::error::Error;
use crate::raw::{Column, ValueRef};
use crate::types::pointer::{dead_end, steps};
use crate::types::value::{decode, encode, ignores_field, misfit};

/// A column that holds the value with `field` at the pointer.
pub(super) fn patched(value: ValueRef<'_>, pointer: &str, field: &Value) -> Result<Column, Error> {
    let info = value.info();
    let steps = steps(pointer).map_err(|why| misfit(info, &why))?;
    let old = encode(value)?;
    let mut tree = old.clone();
    let (place, absence) = place_of(&mut tree, pointer, &steps).map_err(|why| misfit(info, &why))?;
    place.clone_from(field);
    let column = decode(info, &tree)?;
    if let Some(absence) = absence
        && encode(column.value(0))? == old
        && ignores_field(info, old.clone(), |tree| Some(place_of(tree, pointer, &steps).ok()?.0), &old)
    {
        return Err(misfit(info, &absence));
    }
    Ok(column)
}

/// A map's key, as a pointer spells it.
fn spelled(key: &Value) -> String {
    match key {
        Value::Text(text) => text.clone(),
        Value::Entity(entity) => entity.to_string(),
        other => other.to_string(),
    }
}

/// The place that the steps lead to. The last may add a key to a map, or with `-` an item to a list. Where it adds a
/// key, the message for that being a mistake comes too.
fn place_of<'a>(
    mut value: &'a mut Value,
    pointer: &str,
    steps: &[String],
) -> Result<(&'a mut Value, Option<String>), String> {
    let mut absence = None;
    for (at, step) in steps.iter().enumerate() {
        let is_last = at + 1 == steps.len();
        value = match value {
            Value::Map(entries) => {
                let keys: Vec<_> = entries.iter().map(|entry| spelled(&entry.0)).collect();
                let found = keys.iter().position(|key| key == step);
                if found.is_none() {
                    let message = dead_end(pointer, step, &Vec::from_iter(keys.iter().map(String::as_str)));
                    if !is_last {
                        return Err(message);
                    }
                    absence = Some(message);
                    entries.push((new_key(step, entries.first().map(|entry| &entry.0)), Value::Null));
                }
                &mut entries[found.unwrap_or(keys.len())].1
            }
            Value::List(items) => match step.parse::<usize>() {
                Ok(at) if at < items.len() && at.to_string() == *step => &mut items[at],
                _ if step == "-" && is_last => items.push_mut(Value::Null),
                _ => {
                    return Err(format!(
                        "{}, where the list has {} items",
                        dead_end(pointer, step, &[]),
                        items.len()
                    ));
                }
            },
            _ => return Err(dead_end(pointer, step, &[])),
        };
    }
    Ok((value, absence))
}

/// A step as a key: text or a handle, unless the map's `other` keys are neither.
fn new_key(step: &str, other: Option<&Value>) -> Value {
    match (other, step.parse(), Value::from_json(step)) {
        (Some(Value::Text(_)), ..) => Value::Text(step.to_owned()),
        (_, Ok(entity), _) => Value::Entity(entity),
        (Some(_), _, Ok(key)) => key,
        _ => Value::Text(step.to_owned()),
    }
}
