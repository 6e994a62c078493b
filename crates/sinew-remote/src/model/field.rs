//! Naming a field, and reading what someone typed for it.

use sinew::reflect::{Datum, View};
use sinew::save::Value;
use sinew::{Entity, Error};

/// A component of an entity, or with no entity a resource.
pub fn held<'a>(view: View<'a>, owner: Option<Entity>, name: &str) -> Option<Datum<'a>> {
    match owner {
        Some(entity) => view.get(entity, name),
        None => view.resources().into_iter().find(|held| held.0 == name).map(|held| held.1),
    }
}

/// A key of a map, as a step of a JSON Pointer.
pub fn step(key: &Value) -> String {
    match key {
        Value::Text(text) => text.clone(),
        Value::Entity(entity) => entity.to_string(),
        other => other.to_string(),
    }
}

pub fn pointer(steps: &[String]) -> String {
    steps.iter().map(|step| format!("/{}", step.replace('~', "~0").replace('/', "~1"))).collect()
}

/// The steps of a JSON Pointer, or of a path such as `.stats.hp`, `items[2]` or `.0`.
pub fn steps(path: &str) -> Vec<String> {
    match path.strip_prefix('/') {
        Some(pointer) => pointer.split('/').map(|step| step.replace("~1", "/").replace("~0", "~")).collect(),
        None => path.split(['.', '[', ']']).filter(|step| !step.is_empty()).map(str::to_owned).collect(),
    }
}

/// Spells the steps as the value has them. A save holds a newtype as what it wraps, so its `.0` is no step; and `#1`
/// is a struct's second field.
pub fn fitted(mut value: &Value, steps: Vec<String>) -> Vec<String> {
    let (mut fitted, mut rest) = (Vec::new(), steps.into_iter());
    for mut next in rest.by_ref() {
        if let (Value::Map(entries), None) = (value, part(value, &next))
            && let Some(entry) = next.strip_prefix('#').and_then(|at| entries.get(at.parse::<usize>().ok()?))
        {
            next = step(&entry.0);
        }
        let inner = part(value, &next);
        // In a list, or a map of numbers, a missing 0 is a mistake or is about to be added.
        let may_be_wrapped = match value {
            Value::List(_) => false,
            Value::Map(entries) => matches!(entries.first(), Some((Value::Text(_), _))),
            _ => true,
        };
        if inner.is_none() && next == "0" && may_be_wrapped {
            continue;
        }
        fitted.push(next);
        let Some(inner) = inner else { break };
        value = inner;
    }
    fitted.extend(rest);
    fitted
}

pub fn part<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    match value {
        Value::Map(entries) => entries.iter().find(|entry| step(&entry.0) == name).map(|entry| &entry.1),
        value => value.get(name),
    }
}

pub fn at<'a>(value: &'a Value, steps: &[String]) -> Option<&'a Value> {
    steps.iter().try_fold(value, |value, name| part(value, name))
}

/// What typed text may mean, likeliest first: JSON, or a handle, a number or a text without its quotes.
pub fn readings(typed: &str) -> Result<Vec<Value>, Error> {
    if typed.len() > 1 && typed.starts_with(['"', '{', '[']) {
        return Ok(vec![Value::from_json(typed)?]);
    }
    let exact = Value::from_json(typed).ok().or_else(|| typed.parse().ok().map(Value::Entity));
    // Such as `.5` and `inf`, which JSON lacks.
    let loose = typed.parse().ok().filter(|_| exact.is_none()).map(Value::Float);
    Ok(exact.into_iter().chain([Value::Text(typed.to_owned())]).chain(loose).collect())
}

/// A number or a flag, as a height on a chart.
pub fn height(value: &Value) -> Option<f64> {
    match *value {
        Value::Bool(flag) => Some(f64::from(u8::from(flag))),
        Value::Int(number) => Some(number as f64),
        Value::BigInt(number) => Some(number as f64),
        Value::Float(number) => Some(number).filter(|number| number.is_finite()),
        _ => None,
    }
}
