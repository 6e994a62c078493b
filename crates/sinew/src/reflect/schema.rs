//! The schema of a type that no world stores.

use serde::de::DeserializeOwned;

/// As [`StoredType::json_schema`](super::StoredType::json_schema), for any type, such as a message or an input.
///
/// ```
/// #[derive(serde::Deserialize)]
/// struct Chat {
///     text: String,
/// }
///
/// assert!(sinew::reflect::json_schema_of::<Chat>("Chat").contains(r#""required": ["text"]"#));
/// ```
pub fn json_schema_of<T: DeserializeOwned>(title: &str) -> String {
    crate::codec::json_schema(title, Some(&|tracer| drop(T::deserialize(tracer))))
}
