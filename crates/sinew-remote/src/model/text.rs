//! Spells names, values and figures for people. Whatever comes out of here holds no control code.

use std::fmt::Write as _;
use std::time::Duration;

use sinew::Entity;
use sinew::reflect::{Datum, View, printable};
use sinew::save::Value;

/// The most characters of a name or value that go on one line, however long it is in the file.
const LINE_LIMIT: usize = 300;

/// Text from a world or a file, escaped and cut to the length of a long line.
pub fn shown(text: &str) -> String {
    match text.char_indices().nth(LINE_LIMIT) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text).into_owned(),
    }
}

/// `text` in at most `width` characters.
pub fn clipped(text: &str, width: usize) -> String {
    match text.chars().nth(width) {
        Some(_) => text.chars().take(width.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// A type's name without the library's own prefix.
pub fn type_name(name: &str) -> String {
    shown(name.strip_prefix("sinew.").unwrap_or(name))
}

/// `1,234,567`.
pub fn count(number: impl TryInto<u64>) -> String {
    indicatif::HumanCount(number.try_into().unwrap_or(u64::MAX)).to_string()
}

/// `1 entity` or `2 entities`.
pub fn counted(number: usize, one: &str, many: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { many })
}

pub fn bytes(number: u64) -> String {
    indicatif::DecimalBytes(number).to_string()
}

pub fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds < 1e-3 => format!("{:.1}µs", seconds * 1e6),
        seconds if seconds < 1.0 => format!("{:.1}ms", seconds * 1e3),
        seconds => format!("{seconds:.2}s"),
    }
}

/// What to call an entity in a word: its own name, or else that of its prefab.
pub fn nickname(view: View<'_>, entity: Entity) -> Option<String> {
    let prefab = || view.links(entity).into_iter().find(|link| link.relation == "sinew.IsA");
    view.name(entity).or_else(|| view.name(prefab()?.target)).map(shown)
}

/// The names of some of an entity's components, to tell it by when it has no name.
pub fn kinds(view: View<'_>, entity: Entity) -> Vec<String> {
    let mut names: Vec<&str> = view.components(entity).iter().map(|component| component.0).collect();
    // A game's own types have no prefix, and say the most about what an entity is.
    names.sort_by_key(|name| name.contains('.'));
    names.into_iter().take(12).map(type_name).collect()
}

/// An entity's path and handle, such as `game.player 0v1` or `Goblin 14v1`.
pub fn title(view: View<'_>, entity: Entity) -> String {
    if !view.contains(entity) {
        return format!("{entity} (dead)");
    }
    let path = view.name(entity).and_then(|_| view.path(entity)).map(|path| shown(&path));
    match path.or_else(|| nickname(view, entity)) {
        Some(name) => format!("{name} {entity}"),
        None => entity.to_string(),
    }
}

/// A component or resource on one line. A tag gives nothing.
pub fn datum(datum: Datum<'_>) -> String {
    match datum.to_value() {
        _ if datum.is_tag() => String::new(),
        Some(value) => preview(&value),
        None => shown(&datum.to_string()),
    }
}

/// The start of a value, as JSON without the quotes around field names. It costs no more than it shows.
pub fn preview(value: &Value) -> String {
    let mut line = String::new();
    write_preview(&mut line, value);
    shown(&line)
}

/// A key of a map, as the name of a field.
pub fn field_name(key: &Value) -> String {
    match key {
        Value::Text(name) if !name.is_empty() => shown(name),
        key => preview(key),
    }
}

fn write_preview(line: &mut String, value: &Value) {
    match value {
        Value::List(items) => write_parts(line, ['[', ']'], items, write_preview),
        Value::Map(entries) => write_parts(line, ['{', '}'], entries, |line, (key, value)| {
            _ = write!(line, "{}: ", field_name(key));
            write_preview(line, value);
        }),
        Value::Entity(entity) => _ = write!(line, "{entity}"),
        Value::Float(number) if !number.is_finite() => _ = write!(line, "{number}"),
        Value::Text(text) => _ = write!(line, "{}", Value::Text(text.chars().take(LINE_LIMIT).collect())),
        Value::Bytes(bytes) if bytes.len() > LINE_LIMIT => _ = write!(line, "<{} bytes>", count(bytes.len())),
        value => _ = write!(line, "{value}"),
    }
}

fn write_parts<T>(line: &mut String, [open, close]: [char; 2], parts: &[T], write: fn(&mut String, &T)) {
    line.push(open);
    for (index, part) in parts.iter().enumerate() {
        // Four bytes a character at most, so `shown` cuts whatever is left unwritten.
        if line.len() > 4 * LINE_LIMIT {
            return;
        }
        if index > 0 {
            line.push_str(", ");
        }
        write(line, part);
    }
    line.push(close);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped_in_threes() {
        let spelled = [0, 999, 1000, 123_456, 1_234_567].map(count);
        assert_eq!(spelled, ["0", "999", "1,000", "123,456", "1,234,567"]);
    }

    #[test]
    fn a_preview_is_short_and_says_when_it_was_cut() {
        let value = Value::from_json(r#"{"hp": 7, "foe": "3v1", "tags": ["a\u001b", null]}"#).unwrap();
        assert_eq!(preview(&value), r#"{hp: 7, foe: 3v1, tags: ["a\u001b", null]}"#);
        let long = preview(&Value::List(vec![Value::Int(1); 100_000]));
        assert!(long.ends_with('…') && long.chars().count() == LINE_LIMIT + 1);
    }
}
