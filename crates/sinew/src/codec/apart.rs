//! Saying how two values of one type differ.
//!
//! "Position differs" leaves the reader to compare two printouts, which for a large value is hopeless. So both are
//! decoded into trees and walked together, and only the fields that differ are named.

use std::collections::HashMap;

use super::fault::Result;
use super::{Encoder, Value, ValuesBuilder};

/// The fields after this many are only counted.
const MOST_FIELDS: usize = 8;
/// A longer value is cut short.
const LONGEST_VALUE: usize = 120;

/// What a save would hold of a value, if it can hold it.
pub(crate) fn decoded(encode: impl FnOnce(&mut Encoder) -> Result<()>) -> Option<Value> {
    let mut column = ValuesBuilder::new();
    encode(column.push()).ok()?;
    Some(column.finish().get(0)?.to_value())
}

/// The fields in which two unequal values differ, as in `Health.now is 9 here and 7 there`.
pub(crate) fn tell_apart(name: &str, values: [Option<Value>; 2]) -> String {
    let [Some(here), Some(there)] = values else { return format!("{name} differs") };
    let mut fields = FieldsApart { named: Vec::new(), count: 0 };
    fields.compare(name, Some(&here), Some(&there));
    match fields.count {
        0 => format!("{name} is {} on both sides, but in different types or variants", shown(Some(&here))),
        1..=MOST_FIELDS => fields.named.join("; "),
        count => format!("{}; and {} more", fields.named.join("; "), count - MOST_FIELDS),
    }
}

struct FieldsApart {
    named: Vec<String>,
    count: usize,
}

fn shown(value: Option<&Value>) -> String {
    let mut text = value.map_or_else(|| "absent".to_owned(), Value::to_string);
    if text.len() > LONGEST_VALUE {
        text.truncate(text.floor_char_boundary(LONGEST_VALUE));
        text.push('…');
    }
    text
}

/// A map's entries, each under the step that leads to it.
fn by_step(entries: &[(Value, Value)]) -> impl Iterator<Item = (String, &Value)> {
    entries.iter().map(|(key, value)| match key {
        Value::Text(field) if field.chars().all(|c| c.is_alphanumeric() || c == '_') => {
            (format!(".{field}"), value)
        }
        _ => (format!("[{key}]"), value),
    })
}

impl FieldsApart {
    fn compare(&mut self, path: &str, here: Option<&Value>, there: Option<&Value>) {
        match (here, there) {
            (Some(Value::List(here)), Some(Value::List(there))) => {
                for at in 0..here.len().max(there.len()) {
                    self.compare(&format!("{path}[{at}]"), here.get(at), there.get(at));
                }
            }
            // Two variants of an enum read better whole.
            (Some(Value::Map(here)), Some(Value::Map(there))) if !are_variants(here, there) => {
                let mut unmatched: HashMap<_, _> = by_step(there).collect();
                for (step, value) in by_step(here) {
                    self.compare(&format!("{path}{step}"), Some(value), unmatched.remove(&step));
                }
                for (step, value) in by_step(there).filter(|(step, _)| unmatched.contains_key(step)) {
                    self.compare(&format!("{path}{step}"), None, Some(value));
                }
            }
            _ if here == there => {}
            _ => {
                self.count += 1;
                if self.count <= MOST_FIELDS {
                    self.named.push(format!("{path} is {} here and {} there", shown(here), shown(there)));
                }
            }
        }
    }
}

fn are_variants(here: &[(Value, Value)], there: &[(Value, Value)]) -> bool {
    matches!((here, there), ([(here, _)], [(there, _)]) if here != there)
}
