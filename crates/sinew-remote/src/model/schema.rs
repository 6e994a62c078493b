//! Reading a type's JSON Schema, for what a value alone cannot tell: an enum's other variants, what a `None` could
//! hold, and the range of a number.

use serde_json::{Value as Json, json};
use sinew::Entity;

/// How deep a sample goes. It ends a type that must hold itself.
const MAX_SAMPLE_DEPTH: usize = 8;

static UNKNOWN: Json = Json::Null;

/// One place in a schema. Of a type that has no schema, nothing is known anywhere.
#[derive(Clone, Copy)]
pub struct Schema<'a> {
    root: &'a Json,
    here: &'a Json,
}

impl<'a> Schema<'a> {
    pub fn of(root: Option<&'a Json>) -> Schema<'a> {
        let root = root.unwrap_or(&UNKNOWN);
        Schema { root, here: root }.go_to(root)
    }

    fn go_to(self, mut here: &'a Json) -> Schema<'a> {
        for _ in 0..MAX_SAMPLE_DEPTH {
            let Some(pointer) = here["$ref"].as_str().and_then(|target| target.strip_prefix('#')) else {
                break;
            };
            here = self.root.pointer(pointer).unwrap_or(&UNKNOWN);
        }
        Schema { here, ..self }
    }

    /// What an `Option` holds.
    pub fn optional(self) -> Option<Schema<'a>> {
        (self.here["anyOf"][1]["type"] == "null").then(|| self.go_to(&self.here["anyOf"][0]))
    }

    pub fn field(self, name: &str) -> Schema<'a> {
        let map = self.here["anyOf"].get(1).unwrap_or(self.here);
        self.go_to(self.here["properties"].get(name).unwrap_or(&map["additionalProperties"]))
    }

    pub fn item(self, at: usize) -> Schema<'a> {
        self.go_to(self.here["prefixItems"].get(at).unwrap_or(&self.here["items"]))
    }

    /// Whether it is a list of any length, or a map of any keys.
    pub fn can_grow(self) -> bool {
        let map = self.here["anyOf"].get(1).unwrap_or(self.here);
        self.here["items"].is_object() || map["propertyNames"].is_object()
    }

    pub fn range(self) -> (Option<i64>, Option<i64>) {
        (self.here["minimum"].as_i64(), self.here["maximum"].as_i64())
    }

    /// An enum's variants, each with its data if it has any.
    pub fn variants(self) -> Vec<(&'a str, Option<Schema<'a>>)> {
        let choices = self.here["oneOf"].as_array().map_or(std::slice::from_ref(self.here), Vec::as_slice);
        let mut variants = Vec::new();
        for choice in choices {
            let bare = choice["enum"].as_array().into_iter().flatten().filter_map(Json::as_str);
            variants.extend(bare.map(|name| (name, None)));
            let with_data =
                choice["properties"].as_object().filter(|_| choices.len() > 1).into_iter().flatten();
            variants.extend(with_data.map(|(name, data)| (name.as_str(), Some(self.go_to(data)))));
        }
        variants
    }

    /// The plainest value that fits: zeros, empty lists and first variants.
    pub fn sample(self) -> Json {
        self.sample_to(MAX_SAMPLE_DEPTH)
    }

    fn sample_to(self, depth: usize) -> Json {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.optional().is_none()) else {
            return Json::Null;
        };
        let inner = |here| self.go_to(here).sample_to(depth);
        if let Some(first) = self.here["oneOf"].get(0).or(self.here["anyOf"].get(1)) {
            return inner(first);
        }
        match self.here["type"].as_str().unwrap_or_default() {
            "boolean" => json!(false),
            "integer" | "number" => json!(0),
            "string" if self.here["format"] == "entity" => json!(Entity::PLACEHOLDER.to_string()),
            "string" if self.here["minLength"] == 1 => json!("?"),
            "string" => self.here["enum"].get(0).cloned().unwrap_or(json!("")),
            "array" => self.here["prefixItems"].as_array().into_iter().flatten().map(inner).collect(),
            "object" => {
                let fields = self.here["properties"].as_object().into_iter().flatten();
                Json::Object(fields.map(|(name, field)| (name.clone(), inner(field))).collect())
            }
            _ => Json::Null,
        }
    }
}
