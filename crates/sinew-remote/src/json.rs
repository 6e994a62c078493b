//! JSON that keeps a value as a save spells it.
//!
//! `serde_json::Value` sorts an object's keys and rounds its numbers. So answers are put together from finished text.

use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use sinew::reflect::Datum;

pub type Json = Box<RawValue>;

pub fn json(value: &(impl Serialize + ?Sized)) -> Json {
    to_raw_value(value).expect("an answer has only text for keys")
}

/// `None` if the type has no serde form.
pub fn of_datum(datum: Datum<'_>) -> Option<Json> {
    RawValue::from_string(datum.to_value()?.to_string()).ok()
}

/// An object whose members stay in order.
#[derive(Default)]
pub struct Object(pub Vec<(String, Json)>);

impl Object {
    pub fn set(&mut self, key: &str, value: &(impl Serialize + ?Sized)) {
        self.0.push((key.to_owned(), json(value)));
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// `object! { total: 3, rows: rows }` is the [`Json`] of that object.
macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {{
        let mut object = $crate::json::Object::default();
        $(object.set(stringify!($key), &$value);)*
        $crate::json::json(&object)
    }};
}

pub(crate) use object;
