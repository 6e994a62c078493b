//! A deserializer with no data, which notes what a type asks for.
//!
//! One run follows one path of [`SchemaStep`]s into the type, notes what is asked at its end, and fails. So no value has to
//! be made, and a field that refuses every guess does not hide the fields after it. Only what lies in the way, such as
//! the first item of a pair, is made up as a *sample*.

use super::path::{Asked, Halt, Named, SchemaStep, SerdeNames};
use crate::codec::ENTITY_NAME;
use crate::entity::Entity;
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

/// A name that no type knows.
pub(super) const STRANGER: &str = "\0";

/// How many parts one run's samples may have. It ends those of a type that holds itself.
const FUEL: usize = 4096;
const MAX_SAMPLE_DEPTH: usize = 24;

pub(super) struct TraceNotes {
    pub asked: Option<Asked>,
    /// Picks among samples.
    guess: usize,
    fuel: usize,
}

impl TraceNotes {
    pub fn new(guess: usize) -> TraceNotes {
        TraceNotes { asked: None, guess, fuel: FUEL }
    }
}

/// One place in a type, during one run.
pub struct Tracer<'a> {
    notes: &'a mut TraceNotes,
    /// What is left of the path; `None` within a sample.
    path: Option<&'a [SchemaStep]>,
    /// How many samples enclose it.
    depth: usize,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(notes: &'a mut TraceNotes, path: &'a [SchemaStep]) -> Self {
        Tracer { notes, path: Some(path), depth: 0 }
    }

    /// Takes the next step, or gives `None` within a sample. At the end of the path it notes `asked`, and fails.
    fn step(&mut self, asked: Asked) -> Result<Option<&'a SchemaStep>, Halt> {
        let Some(path) = self.path else {
            self.notes.fuel = self.notes.fuel.checked_sub(1).ok_or(Halt::Other)?;
            self.depth += 1;
            return if self.depth > MAX_SAMPLE_DEPTH { Err(Halt::Other) } else { Ok(None) };
        };
        let Some((step, rest)) = path.split_first() else { return Err(self.note(asked)) };
        self.path = Some(rest);
        Ok(Some(step))
    }

    fn note(&mut self, asked: Asked) -> Halt {
        self.notes.asked.get_or_insert(asked);
        Halt::Other
    }

    /// At a place that holds no others. Gives the guess for a sample.
    fn leaf(mut self, asked: Asked) -> Result<usize, Halt> {
        self.step(asked)?.map_or(Ok(self.notes.guess), |_| Err(Halt::Other))
    }

    fn inside(&mut self, is_on_path: bool) -> Tracer<'_> {
        Tracer { notes: self.notes, path: self.path.filter(|_| is_on_path), depth: self.depth }
    }

    fn items(self, len: usize, step: Option<&'a SchemaStep>) -> Members<'a> {
        Members { tracer: self, step, next: 0, len }
    }

    fn entries<'de, V: Visitor<'de>>(
        mut self,
        step: Option<&'a SchemaStep>,
        visitor: V,
    ) -> Result<V::Value, Halt> {
        let len = match step {
            Some(SchemaStep::Offer(names)) => names.len(),
            step => usize::from(step.is_some()),
        };
        let visited = visitor.visit_map(Members { tracer: self.inside(true), step, next: 0, len });
        match step {
            Some(SchemaStep::Offer(_)) => Err(self.note(Asked::Reply(visited.map(drop)))),
            _ => visited,
        }
    }
}

macro_rules! leaves {
    ($($method:ident: $asked:expr => $visit:ident($($sample:expr)?);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Halt> {
            let _guess = self.leaf($asked)?;
            visitor.$visit($(pick($sample, _guess))?)
        }
    )*};
}

fn pick<T: Copy, const N: usize>(samples: [T; N], guess: usize) -> T {
    samples[guess % N]
}

const fn integer(bits: u32, is_signed: bool) -> Asked {
    Asked::Integer { bits, is_signed }
}

const TEXTS: [&str; 4] = ["a", "0", "", "00000000-0000-0000-0000-000000000000"];

impl<'de> Deserializer<'de> for Tracer<'_> {
    type Error = Halt;

    leaves! {
        deserialize_bool: Asked::Bool => visit_bool([false]);
        deserialize_u8: integer(8, false) => visit_u64([1, 0]);
        deserialize_u16: integer(16, false) => visit_u64([1, 0]);
        deserialize_u32: integer(32, false) => visit_u64([1, 0]);
        deserialize_u64: integer(64, false) => visit_u64([1, 0]);
        deserialize_u128: integer(128, false) => visit_u64([1, 0]);
        deserialize_i8: integer(8, true) => visit_i64([1, 0]);
        deserialize_i16: integer(16, true) => visit_i64([1, 0]);
        deserialize_i32: integer(32, true) => visit_i64([1, 0]);
        deserialize_i64: integer(64, true) => visit_i64([1, 0]);
        deserialize_i128: integer(128, true) => visit_i64([1, 0]);
        deserialize_f32: Asked::Float { bits: 32 } => visit_f64([1.0, 0.0]);
        deserialize_f64: Asked::Float { bits: 64 } => visit_f64([1.0, 0.0]);
        deserialize_char: Asked::Char => visit_char(['a']);
        deserialize_str: Asked::Text => visit_borrowed_str(TEXTS);
        deserialize_string: Asked::Text => visit_borrowed_str(TEXTS);
        deserialize_bytes: Asked::Bytes => visit_borrowed_bytes([&b""[..]]);
        deserialize_byte_buf: Asked::Bytes => visit_borrowed_bytes([&b""[..]]);
        deserialize_unit: Asked::Null => visit_unit();
        deserialize_ignored_any: Asked::Any => visit_unit();
    }

    fn deserialize_any<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Halt> {
        match self.step(Asked::Any)? {
            None if self.notes.guess.is_multiple_of(2) => visitor.visit_u64(1),
            None => visitor.visit_borrowed_str(TEXTS[0]),
            step => self.entries(step, visitor),
        }
    }

    fn deserialize_identifier<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Halt> {
        if self.path.is_none() {
            return visitor.visit_u64(0);
        }
        let known = match visitor.visit_borrowed_str(STRANGER) {
            Err(Halt::UnknownName(known)) => Some(known),
            _ => None,
        };
        Err(self.note(Asked::Name(known)))
    }

    fn deserialize_option<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Halt> {
        if self.step(Asked::Option)?.is_some() { visitor.visit_some(self) } else { visitor.visit_none() }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Halt> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        mut self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Halt> {
        if name == ENTITY_NAME {
            self.leaf(Asked::Entity)?;
            return visitor.visit_u64(Entity::PLACEHOLDER.to_bits());
        }
        self.step(Asked::Newtype(Named::new::<V>(name, &[])))?;
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Halt> {
        let step = self.step(Asked::List)?;
        visitor.visit_seq(self.items(usize::from(step.is_some()), step))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Halt> {
        self.deserialize_tuple_struct("", len, visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        mut self,
        name: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Halt> {
        let step = self.step(Asked::Tuple(Named::new::<V>(name, &[]), len))?;
        visitor.visit_seq(self.items(len, step))
    }

    fn deserialize_map<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value, Halt> {
        let step = self.step(Asked::Map)?;
        self.entries(step, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        mut self,
        name: &'static str,
        fields: SerdeNames,
        visitor: V,
    ) -> Result<V::Value, Halt> {
        match self.step(Asked::Struct(Named::new::<V>(name, fields), fields))? {
            // By position, since the names include each field's aliases.
            None => visitor.visit_seq(self.items(fields.len(), None)),
            step => self.entries(step, visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        mut self,
        name: &'static str,
        variants: SerdeNames,
        visitor: V,
    ) -> Result<V::Value, Halt> {
        let variant = match self.step(Asked::Enum(Named::new::<V>(name, variants), variants))? {
            Some(SchemaStep::Variant(variant)) => variant,
            // Another one at each depth, so that an enum that holds itself soon comes to one that does not.
            _ => variants[(self.notes.guess + self.depth).checked_rem(variants.len()).ok_or(Halt::Other)?],
        };
        visitor.visit_enum(TracedVariant { tracer: self, variant })
    }
}

fn spell<'de, S: DeserializeSeed<'de>>(name: &'static str, seed: S) -> Result<S::Value, Halt> {
    seed.deserialize(BorrowedStrDeserializer::new(name))
}

/// The items of a list or the entries of a map, of which `step` picks the one that the path goes on in.
struct Members<'a> {
    tracer: Tracer<'a>,
    step: Option<&'a SchemaStep>,
    next: usize,
    len: usize,
}

impl Members<'_> {
    fn advance(&mut self) -> Option<usize> {
        let at = Some(self.next).filter(|&at| at < self.len)?;
        self.next += 1;
        Some(at)
    }

    /// What goes wrong within a member says nothing of the struct that holds it.
    fn member<'de, S: DeserializeSeed<'de>>(&mut self, is_on_path: bool, seed: S) -> Result<S::Value, Halt> {
        seed.deserialize(self.tracer.inside(is_on_path)).map_err(|_| Halt::Other)
    }
}

impl<'de> SeqAccess<'de> for Members<'_> {
    type Error = Halt;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Halt> {
        let Some(at) = self.advance() else { return Ok(None) };
        self.member(!matches!(self.step, Some(&SchemaStep::Item(wanted)) if wanted != at), seed).map(Some)
    }
}

impl<'de> MapAccess<'de> for Members<'_> {
    type Error = Halt;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Halt> {
        let Some(at) = self.advance() else { return Ok(None) };
        match self.step {
            Some(SchemaStep::Field(name)) => spell(name, seed).map(Some),
            Some(SchemaStep::Offer(names)) => spell(names[at], seed).map(Some),
            step => self.member(matches!(step, Some(SchemaStep::Key)), seed).map(Some),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Halt> {
        self.member(matches!(self.step, Some(SchemaStep::Field(_) | SchemaStep::Value)), seed)
    }
}

struct TracedVariant<'a> {
    tracer: Tracer<'a>,
    variant: &'static str,
}

impl<'de, 'a> EnumAccess<'de> for TracedVariant<'a> {
    type Error = Halt;
    type Variant = Tracer<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Tracer<'a>), Halt> {
        Ok((spell(self.variant, seed)?, self.tracer))
    }
}

impl<'de> VariantAccess<'de> for Tracer<'_> {
    type Error = Halt;

    fn unit_variant(self) -> Result<(), Halt> {
        self.leaf(Asked::UnitVariant).map(drop)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Halt> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Halt> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: SerdeNames, visitor: V) -> Result<V::Value, Halt> {
        self.deserialize_struct("", fields, visitor)
    }
}
