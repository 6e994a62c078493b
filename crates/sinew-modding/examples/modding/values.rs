//! Between Sinew's values and Rhai's.

use anyhow::{Result, bail};
use rhai::{Array, Dynamic, Map};
use sinew::Entity;
use sinew::save::Value;

const MAX_DEPTH: usize = 64;

/// What Rhai has no form for, such as a handle or a map with number keys, is passed through unopened.
pub fn to_script(value: &Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Bool(value) => (*value).into(),
        Value::Int(number) if let Ok(number) = i64::try_from(*number) => number.into(),
        Value::Float(number) => (*number).into(),
        Value::Text(text) => text.into(),
        Value::Entity(entity) => Dynamic::from(*entity),
        Value::List(items) => items.iter().map(to_script).collect::<Array>().into(),
        Value::Map(entries) if let Some(fields) = to_map(entries) => fields.into(),
        other => Dynamic::from(other.clone()),
    }
}

fn to_map(entries: &[(Value, Value)]) -> Option<Map> {
    let field = |(key, value): &(Value, Value)| match key {
        Value::Text(name) => Some((name.into(), to_script(value))),
        _ => None,
    };
    entries.iter().map(field).collect()
}

/// A Rhai map is sorted by its keys, so the fields of a definition come in the same order on every run.
pub fn from_script(value: &Dynamic) -> Result<Value> {
    convert(value, 0)
}

fn convert(value: &Dynamic, depth: usize) -> Result<Value> {
    if depth > MAX_DEPTH {
        bail!("a value is nested more than {MAX_DEPTH} levels deep");
    }
    let inner = |value| convert(value, depth + 1);
    Ok(if value.is_unit() {
        Value::Null
    } else if let Ok(value) = value.as_bool() {
        Value::Bool(value)
    } else if let Ok(number) = value.as_int() {
        Value::Int(number.into())
    } else if let Ok(number) = value.as_float() {
        Value::Float(number)
    } else if value.is_string() || value.is_char() {
        Value::Text(value.to_string())
    } else if let Some(entity) = value.read_lock::<Entity>() {
        Value::Entity(*entity)
    } else if let Some(items) = value.read_lock::<Array>() {
        Value::List(items.iter().map(inner).collect::<Result<_>>()?)
    } else if let Some(fields) = value.read_lock::<Map>() {
        let fields = fields
            .iter()
            .map(|(name, value)| Ok((Value::Text(name.to_string()), convert(value, depth + 1)?)));
        Value::Map(fields.collect::<Result<_>>()?)
    } else if let Some(unopened) = value.read_lock::<Value>() {
        unopened.clone()
    } else {
        bail!("a component cannot hold a {}", value.type_name());
    })
}
