//! A value as a tree of fields, each with the control that fits its type.
//!
//! Every value goes out as text, since a reader whose numbers are floats would round a `u64`.

use serde::Serialize;
use serde_json::json;
use sinew::reflect::{Datum, View, printable};
use sinew::save::Value;

use super::schema::Schema;
use super::{field, text};

/// A longer text, or a longer value as JSON, is shown in part and cannot be edited whole.
const LONGEST_EDIT: usize = 50_000;
/// How many parts of one list or map are shown, of each thousand fields that the form may have.
const PARTS_IN_A_THOUSAND: usize = 50;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Control {
    Tag,
    /// It can only be read.
    Fixed,
    /// It is typed as JSON.
    Json,
    Flag,
    Number {
        is_whole: bool,
        min: Option<i64>,
        max: Option<i64>,
    },
    Text,
    Entity {
        title: String,
        is_alive: bool,
    },
    /// Each variant's name, and the JSON that switches to it.
    Choice {
        variants: Vec<(String, String)>,
    },
    /// `item` is the JSON of one more, if there can be more.
    List {
        item: Option<String>,
    },
    Group,
}

#[derive(Serialize)]
pub struct Field {
    pub label: String,
    /// A JSON Pointer.
    pub path: String,
    pub control: Control,
    /// What the control holds, or a preview of the parts.
    pub text: String,
    /// For an `Option`, the JSON that takes it from `None` to `Some` or back.
    pub toggle: Option<String>,
    pub is_removable: bool,
    /// What the other frame has there, if that differs. It is empty if it has nothing.
    pub other: Option<String>,
    pub fields: Vec<Field>,
    /// How many parts are left out.
    pub more: usize,
}

pub struct Form<'a> {
    view: View<'a>,
    most_parts: usize,
    room: usize,
    steps: Vec<String>,
}

/// The outer `None` is for no frame to compare with.
type Other<T> = Option<Option<T>>;

impl<'a> Form<'a> {
    /// The form of one component or resource, of about `room` fields at most.
    pub fn of(
        view: View<'a>,
        name: &str,
        datum: Datum<'_>,
        schema: Schema<'_>,
        other: Other<Datum<'_>>,
        room: usize,
    ) -> Field {
        let mut form =
            Form { view, most_parts: (room * PARTS_IN_A_THOUSAND).div_ceil(1000), room, steps: Vec::new() };
        let label = text::type_name(name);
        if let Some(value) = datum.to_value().filter(|_| !datum.is_tag()) {
            let other = other.map(|other| other.and_then(Datum::to_value));
            return form.field(label, &value, schema, other.as_ref().map(Option::as_ref));
        }
        let text = text::datum(datum);
        let other = other.map(|other| other.map(text::datum)).filter(|other| other.as_ref() != Some(&text));
        let control = if datum.is_tag() { Control::Tag } else { Control::Fixed };
        Field { other: other.map(Option::unwrap_or_default), ..form.leaf(label, control, text) }
    }

    /// The whole value as JSON, unless that is too long to edit.
    pub fn json(datum: Datum<'_>) -> Option<String> {
        Some(datum.to_value()?.to_string()).filter(|json| json.len() <= LONGEST_EDIT && !datum.is_tag())
    }

    fn leaf(&self, label: String, control: Control, text: String) -> Field {
        let path = field::pointer(&self.steps);
        Field {
            label,
            path,
            control,
            text,
            toggle: None,
            is_removable: false,
            other: None,
            fields: Vec::new(),
            more: 0,
        }
    }

    fn field(&mut self, label: String, value: &Value, schema: Schema<'_>, other: Other<&Value>) -> Field {
        self.room = self.room.saturating_sub(1);
        let toggle = schema.optional().map(|inner| match value {
            Value::Null => inner.sample().to_string(),
            _ => "null".to_owned(),
        });
        let schema = schema.optional().unwrap_or(schema);
        let (control, text) = self.control(value, schema);
        let mut field = self.leaf(label, control, text);
        field.toggle = toggle;
        field.other = other
            .filter(|other| *other != Some(value))
            .map(|other| other.map(text::preview).unwrap_or_default());

        let variants = schema.variants();
        let data =
            |name: &str| variants.iter().find(|variant| variant.0 == name).and_then(|variant| variant.1);
        let parts = match value {
            Value::List(items) => items.len(),
            Value::Map(entries) => entries.len(),
            _ => 0,
        };
        while field.fields.len() < parts.min(self.most_parts) && self.room > 0 {
            let at = field.fields.len();
            let (label, step, part, inner) = match value {
                Value::Map(entries) => {
                    let (key, part) = &entries[at];
                    let step = field::step(key);
                    let inner = data(&step).unwrap_or(schema.field(&step));
                    (text::field_name(key), step, part, inner)
                }
                Value::List(items) => (at.to_string(), at.to_string(), &items[at], schema.item(at)),
                _ => break,
            };
            let other = other.map(|other| field::part(other?, &step));
            self.steps.push(step);
            field
                .fields
                .push(Field { is_removable: schema.can_grow(), ..self.field(label, part, inner, other) });
            self.steps.pop();
        }
        field.more = parts - field.fields.len();
        field
    }

    fn control(&self, value: &Value, schema: Schema<'_>) -> (Control, String) {
        let variant = match value {
            Value::Text(name) => Some(name),
            Value::Map(entries) => match &entries[..] {
                [(Value::Text(name), _)] => Some(name),
                _ => None,
            },
            _ => None,
        };
        let variants = schema.variants();
        if let Some(name) = variant.filter(|name| variants.iter().any(|variant| variant.0 == *name)) {
            let switch = |(name, data): (&str, Option<Schema<'_>>)| {
                (name.to_owned(), data.map_or(json!(name), |data| json!({ name: data.sample() })).to_string())
            };
            return (Control::Choice { variants: variants.into_iter().map(switch).collect() }, name.clone());
        }
        let (min, max) = schema.range();
        let control = match value {
            Value::Bool(_) => Control::Flag,
            Value::Int(number) => return (Control::Number { is_whole: true, min, max }, number.to_string()),
            Value::Float(_) => Control::Number { is_whole: false, min, max },
            // A text box would drop a line break, and hide a mark that reorders the line.
            Value::Text(text) if text.len() <= LONGEST_EDIT && printable(text) == **text => {
                return (Control::Text, text.clone());
            }
            &Value::Entity(entity) => Control::Entity {
                title: text::title(self.view, entity),
                is_alive: self.view.contains(entity),
            },
            Value::List(_) => {
                Control::List { item: schema.can_grow().then(|| schema.item(0).sample().to_string()) }
            }
            Value::Map(_) => Control::Group,
            _ => match value.to_string() {
                json if json.len() <= LONGEST_EDIT => return (Control::Json, json),
                _ => Control::Fixed,
            },
        };
        (control, text::preview(value))
    }
}
