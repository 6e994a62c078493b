//! The fields of a type that is defined at run time, as they are declared.
//!
//! A declaration looks like the values that it describes: an object for a struct, and a list for a list. So it can be
//! written in JSON, or in any scripting language's own maps and arrays.

use super::{bad_definition, excerpt};
use crate::codec::Value;
use crate::error::Error;
use crate::raw::Scalar;
use rustc_hash::FxHashSet;
use std::fmt;
use std::str::FromStr;

const SCALARS: [(&str, Scalar); 12] = [
    ("bool", Scalar::Bool),
    ("u8", Scalar::U8),
    ("u16", Scalar::U16),
    ("u32", Scalar::U32),
    ("u64", Scalar::U64),
    ("i8", Scalar::I8),
    ("i16", Scalar::I16),
    ("i32", Scalar::I32),
    ("i64", Scalar::I64),
    ("f32", Scalar::F32),
    ("f64", Scalar::F64),
    ("entity", Scalar::Entity),
];

/// The fields of a type that is defined at run time. The default has none, which makes a tag.
///
/// | Declared as | Holds | A value |
/// |---|---|---|
/// | `"u8"` to `"u64"`, `"i8"` to `"i64"`, `"f32"`, `"f64"` | a number | `4` |
/// | `"bool"`, `"string"` | those | `true`, `"fire"` |
/// | `"entity"` | a handle, or none | `"3v1"`, `null` |
/// | `["f32"]` | a list of any length | `[1, 2.5]` |
/// | `{"x": "f32", "y": "f32"}` | a struct | `{"x": 1, "y": 0}` |
/// | `{"enum": ["Idle", {"Chasing": "entity"}]}` | one of the variants | `"Idle"`, `{"Chasing": "3v1"}` |
///
/// A name has letters, digits and `_`, does not start with a digit, and is not `enum`. The order of the fields is
/// part of the definition. It prints as the JSON that [`parse`](Self::parse) reads.
///
/// ```
/// use sinew::reflect::Fields;
///
/// assert!(Fields::parse(r#"{"now": "f32", "spells": [{"name": "string", "cost": "u8"}]}"#).is_ok());
/// let mistake = Fields::parse(r#"{"spells": [{"cost": "byte"}]}"#).unwrap_err();
/// assert!(mistake.to_string().starts_with("field spells.cost: "));
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Fields(pub(super) Vec<(String, FieldShape)>);

#[derive(Clone, PartialEq, Eq)]
pub(super) enum FieldShape {
    Scalar(Scalar),
    Text,
    List(Box<FieldShape>),
    Struct(Fields),
    Enum(Vec<(String, Option<FieldShape>)>),
}

impl Fields {
    /// The most fields and variants that one type may have, with the nested ones.
    pub const MAX_FIELDS: usize = 1024;
    /// How many structs, lists and enums may enclose a field.
    pub const MAX_DEPTH: usize = 16;
    /// The longest name of a field or variant, in bytes.
    pub const MAX_NAME_LEN: usize = 64;
    /// The longest text that [`parse`](Self::parse) reads, in bytes.
    pub const MAX_TEXT_LEN: usize = 256 << 10;

    /// Reads a declaration in JSON. An error names the field, or gives the line and column.
    pub fn parse(json: &str) -> Result<Fields, Error> {
        Fields::from_value(&parse_bounded(json)?)
    }

    /// Like [`parse`](Self::parse), for a declaration that is already a tree, such as a script's map.
    pub fn from_value(declaration: &Value) -> Result<Fields, Error> {
        let Value::Map(entries) = declaration else {
            return Err(bad_definition(r#"fields are declared as an object, such as {"hp": "i32"}"#));
        };
        DeclarationReader::default().fields(entries, 1)
    }
}

pub(super) fn parse_bounded(json: &str) -> Result<Value, Error> {
    if json.len() > Fields::MAX_TEXT_LEN {
        return Err(bad_definition(format_args!("a definition has at most {} bytes", Fields::MAX_TEXT_LEN)));
    }
    Value::from_json(json.strip_prefix('\u{feff}').unwrap_or(json)).map_err(bad_definition)
}

/// Letters, digits and `_`, and no digit first. Such a name needs no escape in JSON, a pointer or a text query.
pub(super) fn is_word(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// Checks a declaration as it reads it.
#[derive(Default)]
struct DeclarationReader<'a> {
    /// The fields and variants around the place that it has reached.
    path: Vec<&'a str>,
    count: usize,
}

impl<'a> DeclarationReader<'a> {
    fn refuse<T>(&self, reason: impl fmt::Display) -> Result<T, Error> {
        let path: Vec<_> = self.path.iter().map(|name| excerpt(name)).collect();
        Err(match path.is_empty() {
            true => bad_definition(reason),
            false => bad_definition(format_args!("field {}: {reason}", path.join("."))),
        })
    }

    /// Reads one field or variant, whose `siblings` came before it.
    fn member<T>(
        &mut self,
        name: &'a Value,
        siblings: &mut FxHashSet<&'a str>,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<(String, T), Error> {
        let Value::Text(name) = name else {
            return self.refuse(format_args!("{} is not a name", excerpt(&name.to_string())));
        };
        self.path.push(name);
        self.count += 1;
        if self.count > Fields::MAX_FIELDS {
            return self
                .refuse(format_args!("a type has at most {} fields and variants", Fields::MAX_FIELDS));
        } else if name.len() > Fields::MAX_NAME_LEN {
            return self.refuse(format_args!("a name has at most {} bytes", Fields::MAX_NAME_LEN));
        } else if name == "enum" {
            return self.refuse("`enum` declares an enum, as the only key of a field's object");
        } else if !is_word(name) {
            return self.refuse("a name has letters, digits and `_`, and does not start with a digit");
        } else if !siblings.insert(name) {
            return self.refuse("it is declared twice");
        }
        let content = read(self)?;
        self.path.pop();
        Ok((name.clone(), content))
    }

    fn fields(&mut self, entries: &'a [(Value, Value)], depth: usize) -> Result<Fields, Error> {
        let mut siblings = FxHashSet::default();
        let field = |(name, shape): &'a (Value, Value)| {
            self.member(name, &mut siblings, |reader| reader.shape(shape, depth))
        };
        entries.iter().map(field).collect::<Result<_, _>>().map(Fields)
    }

    fn variants(&mut self, variants: &'a Value, depth: usize) -> Result<FieldShape, Error> {
        let wanted = r#"an enum lists at least one variant, as in ["Idle", {"Chasing": "entity"}]"#;
        let variants = match variants {
            Value::List(variants) if !variants.is_empty() => variants,
            _ => return self.refuse(wanted),
        };
        let mut siblings = FxHashSet::default();
        let variant = |variant: &'a Value| match variant {
            Value::Map(entries) => match &entries[..] {
                [(name, data)] => {
                    self.member(name, &mut siblings, |reader| reader.shape(data, depth).map(Some))
                }
                _ => self.refuse(wanted),
            },
            name => self.member(name, &mut siblings, |_| Ok(None)),
        };
        variants.iter().map(variant).collect::<Result<_, _>>().map(FieldShape::Enum)
    }

    fn shape(&mut self, declared: &'a Value, depth: usize) -> Result<FieldShape, Error> {
        if depth > Fields::MAX_DEPTH {
            return self.refuse(format_args!("it is nested more than {} levels deep", Fields::MAX_DEPTH));
        }
        let scalar = |name: &str| SCALARS.iter().find(|known| known.0 == name).map(|known| known.1);
        match declared {
            Value::Text(name) if name == "string" => Ok(FieldShape::Text),
            Value::Text(name) if let Some(scalar) = scalar(name) => Ok(FieldShape::Scalar(scalar)),
            Value::List(items) => match &items[..] {
                [item] => Ok(FieldShape::List(Box::new(self.shape(item, depth + 1)?))),
                _ => self.refuse(r#"a list is declared by the one type of its items, as in ["f32"]"#),
            },
            Value::Map(entries) => match &entries[..] {
                [(Value::Text(key), variants)] if key == "enum" => self.variants(variants, depth + 1),
                entries => self.fields(entries, depth + 1).map(FieldShape::Struct),
            },
            other => self.refuse(format_args!(
                "{} is not a type; use {}, string, a list, an object or an enum",
                excerpt(&other.to_string()),
                SCALARS.map(|known| known.0).join(", ")
            )),
        }
    }
}

impl FromStr for Fields {
    type Err = Error;

    fn from_str(json: &str) -> Result<Fields, Error> {
        Fields::parse(json)
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fields: Vec<_> = self.0.iter().map(|(name, shape)| format!(r#""{name}": {shape}"#)).collect();
        write!(f, "{{{}}}", fields.join(", "))
    }
}

impl fmt::Debug for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for FieldShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            FieldShape::Scalar(scalar) => {
                write!(
                    f,
                    r#""{}""#,
                    SCALARS.iter().find(|known| known.1 == *scalar).expect("a declared one").0
                )
            }
            FieldShape::Text => f.write_str(r#""string""#),
            FieldShape::List(item) => write!(f, "[{item}]"),
            FieldShape::Struct(fields) => fields.fmt(f),
            FieldShape::Enum(variants) => {
                let spell = |(name, data): &(String, Option<FieldShape>)| match data {
                    Some(data) => format!(r#"{{"{name}": {data}}}"#),
                    None => format!(r#""{name}""#),
                };
                write!(f, r#"{{"enum": [{}]}}"#, variants.iter().map(spell).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
