//! The JSON Schema of a serde type, with no value of it at hand.
//!
//! A type does not list its fields, but its `Deserialize` asks for them. So the `tracer` asks about one place in the
//! type at a time, and this file walks all the places and writes down the answers. Each struct and enum is written
//! once, under `$defs`, which is also what ends a type that holds itself.

mod path;
mod tracer;

pub use tracer::Tracer;

use super::print_text;
use path::{Asked, Halt, Named, SchemaStep, SerdeNames};
use rustc_hash::{FxHashMap, FxHashSet};
use tracer::{STRANGER, TraceNotes};

/// How many different samples are tried where one lies in the way.
const GUESSES: usize = 4;
/// How many lists, options and the like may enclose each other. It ends a type that holds itself without a name.
const MAX_NAMELESS_DEPTH: usize = 18;

const ANYTHING: &str = "{}";
const NULL: &str = r#"{"type": "null"}"#;

/// The schema of what a JSON save holds for the type that `trace` deserializes, or for a tag if there is none.
pub(crate) fn json_schema(title: &str, trace: Option<&dyn Fn(Tracer<'_>)>) -> String {
    let mut members =
        vec![("$schema", quoted("https://json-schema.org/draft/2020-12/schema")), ("title", quoted(title))];
    let mut root = NULL.to_owned();
    if let Some(trace) = trace {
        let mut walk = Walk::new(trace);
        root = walk.here(0);
        if !walk.defs.is_empty() {
            members.push(("$defs", object(walk.defs.iter().map(|(name, schema)| (&**name, schema.clone())))));
        }
    }
    let (head, tail) = (object(members.drain(..2)), object(members));
    let parts = [&head, &root, &tail].map(|object| &object[1..object.len() - 1]);
    format!("{{{}}}", parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", "))
}

/// Whether these keys and item numbers lead to a map or a struct in the type. Where it does not say, they do not.
pub(crate) fn leads_to_fields(trace: &dyn Fn(Tracer<'_>), way: &[&str]) -> bool {
    let mut walk = Walk::new(trace);
    for &key in way {
        let among = |names: SerdeNames| names.iter().copied().find(|&name| name == key);
        let step = match walk.enter_wrappers() {
            Asked::Struct(_, fields) => among(fields).map(SchemaStep::Field),
            Asked::Enum(_, variants) => among(variants).map(SchemaStep::Variant),
            Asked::Tuple(..) => key.parse().ok().map(SchemaStep::Item),
            Asked::Map => Some(SchemaStep::Value),
            Asked::List => Some(SchemaStep::Inner),
            _ => None,
        };
        let Some(step) = step else { return false };
        walk.path.push(step);
    }
    match walk.enter_wrappers() {
        Asked::Struct(..) => true,
        // A struct with a `flatten` is read as a map of names, and may hold an enum.
        Asked::Map => !matches!(walk.within(SchemaStep::Key, Walk::unwrapped), Asked::Name(_)),
        _ => false,
    }
}

fn quoted(text: &str) -> String {
    let mut out = Vec::new();
    print_text(&mut out, text);
    String::from_utf8(out).expect("JSON is text")
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}

fn object<'a>(members: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let members = members.into_iter().map(|(key, value)| format!("{}: {value}", quoted(key)));
    format!("{{{}}}", Vec::from_iter(members).join(", "))
}

/// A field's name as a key in a JSON save, where a leading `$` is doubled.
fn as_key(name: &str) -> String {
    if name.starts_with('$') { format!("${name}") } else { name.to_owned() }
}

/// An object with exactly one key.
fn wrapped(key: &str, schema: String) -> String {
    let (properties, required) = (object([(key, schema)]), list([quoted(key)]));
    format!(
        r#"{{"type": "object", "properties": {properties}, "required": {required}, "additionalProperties": false}}"#
    )
}

fn tuple(items: Vec<String>) -> String {
    let len = items.len();
    let prefix = if len == 0 { String::new() } else { format!(r#""prefixItems": {}, "#, list(items)) };
    format!(r#"{{"type": "array", {prefix}"minItems": {len}, "maxItems": {len}}}"#)
}

fn one_of_names(names: &[&str]) -> String {
    format!(r#"{{"type": "string", "enum": {}}}"#, list(names.iter().map(|name| quoted(name))))
}

fn integer(bits: u32, is_signed: bool) -> String {
    let magnitude = bits - u32::from(is_signed);
    // Wider bounds than these do not survive a reader whose numbers are floats.
    let bounds = match (bits <= 32, is_signed) {
        (true, true) => {
            format!(r#", "minimum": {}, "maximum": {}"#, -(1_i64 << magnitude), (1_i64 << magnitude) - 1)
        }
        (true, false) => format!(r#", "minimum": 0, "maximum": {}"#, (1_i64 << magnitude) - 1),
        (false, true) => String::new(),
        (false, false) => r#", "minimum": 0"#.to_owned(),
    };
    format!(r#"{{"type": "integer", "format": "{}int{bits}"{bounds}}}"#, if is_signed { "" } else { "u" })
}

struct Walk<'a> {
    trace: &'a dyn Fn(Tracer<'_>),
    /// To the place that it has reached.
    path: Vec<SchemaStep>,
    /// How to refer to each struct and enum that it has met.
    known: FxHashMap<Named, String>,
    /// The names in `defs`, also those that are still being worked out.
    taken: FxHashSet<String>,
    defs: Vec<(String, String)>,
}

impl<'a> Walk<'a> {
    fn new(trace: &'a dyn Fn(Tracer<'_>)) -> Self {
        let (path, known, taken, defs) = Default::default();
        Walk { trace, path, known, taken, defs }
    }

    fn ask_with(&self, guess: usize) -> Option<Asked> {
        let mut notes = TraceNotes::new(guess);
        (self.trace)(Tracer::new(&mut notes, &self.path));
        notes.asked
    }

    fn ask(&self) -> Asked {
        (0..GUESSES).find_map(|guess| self.ask_with(guess)).unwrap_or(Asked::Any)
    }

    fn within<T>(&mut self, step: SchemaStep, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(step);
        let result = visit(self);
        self.path.pop();
        result
    }

    fn below(&mut self, step: SchemaStep, depth: usize) -> String {
        self.within(step, |walk| walk.here(depth + 1))
    }

    /// What is asked for under any newtypes.
    fn unwrapped(&mut self) -> Asked {
        let len = self.path.len();
        let mut asked = self.ask();
        while matches!(asked, Asked::Newtype(_)) && self.path.len() < len + MAX_NAMELESS_DEPTH {
            self.path.push(SchemaStep::Inner);
            asked = self.ask();
        }
        self.path.truncate(len);
        asked
    }

    /// Goes into any newtypes and options, and gives what is asked for there.
    fn enter_wrappers(&mut self) -> Asked {
        for _ in 0..MAX_NAMELESS_DEPTH {
            match self.ask() {
                Asked::Newtype(_) | Asked::Option => self.path.push(SchemaStep::Inner),
                asked => return asked,
            }
        }
        Asked::Any
    }

    /// The schema of the place that it has reached, `depth` steps below the last struct or enum.
    fn here(&mut self, depth: usize) -> String {
        let asked = if depth > MAX_NAMELESS_DEPTH { Asked::Any } else { self.ask() };
        let named = match asked {
            Asked::Newtype(named)
            | Asked::Tuple(named, _)
            | Asked::Struct(named, _)
            | Asked::Enum(named, _)
                if !named.name.is_empty() =>
            {
                named
            }
            _ => return self.describe(asked, depth),
        };
        if self.path.is_empty() {
            self.known.insert(named, "#".to_owned());
            return self.describe(asked, 0);
        }
        if !self.known.contains_key(&named) {
            // A reference is a URI, so only what needs no escape there is kept of the name.
            let stem = named.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let mut names =
                std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}{number}")));
            let name = names.find(|name| self.taken.insert(name.clone())).expect("numbers do not run out");
            self.known.insert(named, format!("#/$defs/{name}"));
            let schema = self.describe(asked, 0);
            self.defs.push((name, schema));
        }
        object([("$ref", quoted(&self.known[&named]))])
    }

    fn describe(&mut self, asked: Asked, depth: usize) -> String {
        match asked {
            Asked::Null | Asked::UnitVariant => NULL.to_owned(),
            Asked::Bool => r#"{"type": "boolean"}"#.to_owned(),
            Asked::Integer { bits, is_signed } => integer(bits, is_signed),
            Asked::Float { bits } => {
                format!(
                    r#"{{"type": "number", "format": "{}"}}"#,
                    if bits == 32 { "float" } else { "double" }
                )
            }
            Asked::Char => r#"{"type": "string", "minLength": 1, "maxLength": 1}"#.to_owned(),
            Asked::Text | Asked::Name(None) => r#"{"type": "string"}"#.to_owned(),
            Asked::Name(Some(names)) => one_of_names(names),
            Asked::Bytes => {
                wrapped("$bytes", r#"{"type": "string", "pattern": "^([0-9a-f]{2})*$"}"#.to_owned())
            }
            Asked::Entity => {
                r#"{"type": "string", "format": "entity", "pattern": "^[0-9]+v[1-9][0-9]*$"}"#.to_owned()
            }
            Asked::Option => {
                let inner = self.below(SchemaStep::Inner, depth);
                let may_be_null =
                    matches!(self.within(SchemaStep::Inner, Self::unwrapped), Asked::Null | Asked::Option);
                let marked = may_be_null.then(|| wrapped("$some", ANYTHING.to_owned()));
                object([("anyOf", list([inner, NULL.to_owned()].into_iter().chain(marked)))])
            }
            Asked::List => {
                format!(r#"{{"type": "array", "items": {}}}"#, self.below(SchemaStep::Inner, depth))
            }
            Asked::Newtype(_) => self.below(SchemaStep::Inner, depth),
            Asked::Tuple(_, len) => {
                tuple((0..len).map(|at| self.below(SchemaStep::Item(at), depth)).collect())
            }
            Asked::Struct(_, fields) => self.fields(Some(fields), depth),
            Asked::Enum(_, variants) => self.variants(variants, depth),
            Asked::Map => self.map(depth),
            // An enum with a `tag` asks for anything, but then misses its tag.
            Asked::Any
                if depth <= MAX_NAMELESS_DEPTH && matches!(self.offer(&[]), Err(Halt::MissingField(_))) =>
            {
                self.fields(None, depth)
            }
            Asked::Any | Asked::Reply(_) => ANYTHING.to_owned(),
        }
    }

    /// What a struct says to these fields, with the first samples that it does not simply refuse.
    fn offer(&mut self, fields: &[&'static str]) -> Result<(), Halt> {
        self.within(SchemaStep::Offer(fields.to_vec()), |walk| {
            let reply = |guess| match walk.ask_with(guess) {
                Some(Asked::Reply(reply)) if !matches!(reply, Err(Halt::Other)) => Some(reply),
                _ => None,
            };
            (0..GUESSES).find_map(reply).unwrap_or(Err(Halt::Other))
        })
    }

    /// A struct. Where it does not list its fields, those that it misses are all that can be known.
    fn fields(&mut self, listed: Option<SerdeNames>, depth: usize) -> String {
        let mut required = Vec::new();
        while let Err(Halt::MissingField(field)) = self.offer(&required)
            && !required.contains(&field)
        {
            required.push(field);
        }
        let fields = listed.unwrap_or(&required).iter();
        let fields: Vec<_> =
            fields.map(|field| (as_key(field), self.below(SchemaStep::Field(field), depth))).collect();
        let mut members = vec![
            ("type", quoted("object")),
            ("properties", object(fields.iter().map(|(key, schema)| (&**key, schema.clone())))),
        ];
        if !required.is_empty() {
            members.push(("required", list(required.iter().map(|field| quoted(&as_key(field))))));
        }
        if matches!(self.offer(&[STRANGER]), Err(Halt::UnknownName(_))) {
            members.push(("additionalProperties", "false".to_owned()));
        }
        object(members)
    }

    fn split_variants(&mut self, variants: SerdeNames) -> (Vec<&'static str>, Vec<&'static str>) {
        variants.iter().partition(|name| {
            matches!(self.within(SchemaStep::Variant(name), |walk| walk.ask()), Asked::UnitVariant)
        })
    }

    fn variants(&mut self, variants: SerdeNames, depth: usize) -> String {
        let (bare, with_data) = self.split_variants(variants);
        let mut choices = Vec::from_iter((!bare.is_empty()).then(|| one_of_names(&bare)));
        choices.extend(
            with_data.iter().map(|name| wrapped(&as_key(name), self.below(SchemaStep::Variant(name), depth))),
        );
        match choices.len() {
            0 => object([("not", ANYTHING.to_owned())]),
            1 => choices.remove(0),
            _ if variants.starts_with(&bare) => object([("oneOf", list(choices))]),
            // The order matters to formats that number the variants, and the choices do not show it.
            _ => {
                let order = quoted(&format!("declared as {}", variants.join(", ")));
                object([("oneOf", list(choices)), ("$comment", order)])
            }
        }
    }

    fn map(&mut self, depth: usize) -> String {
        let has_text_keys = match self.within(SchemaStep::Key, Self::unwrapped) {
            // That is how a struct with a `flatten` is read.
            Asked::Name(_) => return self.fields(None, depth),
            Asked::Text | Asked::Char | Asked::Entity => true,
            _ => false,
        };
        let (key, value) = (self.below(SchemaStep::Key, depth), self.below(SchemaStep::Value, depth));
        // A map is an object while all its keys are text, as those of an empty one are.
        let plain =
            format!(r#"{{"type": "object", "propertyNames": {key}, "additionalProperties": {value}}}"#);
        if has_text_keys {
            return plain;
        }
        let pairs = wrapped("$map", format!(r#"{{"type": "array", "items": {}}}"#, tuple(vec![key, value])));
        object([("anyOf", list([pairs, plain]))])
    }
}
