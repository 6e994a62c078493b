//! Writes the parts of a value, and widens the shape where it does not take one.
//!
//! Nobody knows the shape beforehand, so it starts out unseen and grows with the values. Some growth changes how
//! earlier values should have been written: bytes turn out to need a sign, or a place turns out to be a choice. Then the
//! output is *stale*, and packing starts again with what has been learnt.
//!
//! Each method's usual case is one comparison, and is inlined into the code of the user's type.

use std::mem::take;

use rustc_hash::FxHashSet;

use super::shape::{Form, MAX_ALTERNATIVES, MAX_LEVELS, MAX_NODES, MAX_WORD_LEN, Node, NodeNotes};
use super::{Attempt, Unsuited};
use crate::codec::wire::{fold_sign, put_bytes, put_number};
use crate::codec::{Encoder, float};
use crate::entity::Entity;

/// A place with more texts than this holds free text, and not the names of variants.
const MAX_WORDS: usize = 32;
/// Lists of one length become a tuple while they have at most this many items, counted through the tuples around.
const MAX_COPIES: usize = 32;
/// A map with more keys than this is no struct.
pub(super) const MAX_FIELDS: usize = 256;

#[derive(Default)]
pub(super) struct Output {
    pub bytes: Vec<u8>,
    /// Whether the value that is being written has shown a new field, variant or kind of part.
    pub is_novel: bool,
    pub is_stale: bool,
    /// Stays set even if a type's `Serialize` drops the error.
    pub has_failed: bool,
    /// Where a key is spelled out, to see whether it is a text.
    pub key: Option<Box<Encoder>>,
    nodes: usize,
    /// The addresses of the names of variants that were written as free text.
    variants: FxHashSet<usize>,
}

impl Output {
    #[cold]
    pub fn fail<T>(&mut self) -> Attempt<T> {
        self.has_failed = true;
        Err(Unsuited)
    }
}

/// How a part of a value begins, which decides the alternative that takes it.
#[derive(Clone, Copy)]
pub(super) enum Head<'a> {
    /// With the narrowest form that holds it.
    Scalar(Form),
    Text(&'a str),
    List(usize),
    Record(usize),
    /// A map with only this key, as a variant with data is.
    Lone(&'a str),
    /// A map whose keys are written out.
    Map,
}

impl Node {
    #[inline(always)] // Or each alternative costs a call.
    pub fn takes(&self, head: Head<'_>) -> bool {
        use Form::*;
        match (head, self.form) {
            (Head::Scalar(Byte | Unsigned | Signed), Byte | Unsigned | Signed)
            | (Head::Scalar(F32 | F64), F32 | F64)
            | (Head::Text(_), Text)
            | (Head::Map, Map)
            | (Head::List(_), List | Tuple) => true,
            (Head::Scalar(form), own) => form == own,
            (Head::Text(text), Word) => self.key() == text,
            (Head::Record(len), Record) => self.parts.len() == len,
            (Head::Lone(key), Record) => matches!(&self.parts[..], [only] if only.key() == key),
            _ => false,
        }
    }

    /// The node or alternative that takes `head`, after writing which it is. `hint` goes with the head.
    pub fn enter(&mut self, head: Head<'_>, hint: usize, out: &mut Output) -> Attempt<&mut Node> {
        let hint = hint % self.notes.recent.len();
        if self.form == Form::Choice {
            let recent = usize::from(self.notes.recent[hint]);
            let found = match self.parts.get(recent) {
                Some(part) if part.takes(head) => Some(recent),
                _ => self.parts.iter().position(|part| part.takes(head)),
            };
            if let Some(at) = found {
                self.notes.recent[hint] = at as u8;
                out.bytes.push(at as u8);
                return Ok(&mut self.parts[at]);
            }
        } else if self.takes(head) {
            return Ok(self);
        }
        self.add_alternative(head, out)?;
        self.enter(head, hint, out)
    }

    #[cold]
    fn add_alternative(&mut self, head: Head<'_>, out: &mut Output) -> Attempt {
        // A struct cannot be written as a map, as its encoded values will be.
        if matches!(head, Head::Record(len) if len > MAX_FIELDS)
            || (matches!(head, Head::Record(_) | Head::Lone(_)) && self.has_alternative(Form::Map))
        {
            return out.fail();
        }
        let was = self.form;
        let mut alternatives = match was {
            Form::Unseen | Form::Choice => take(&mut self.parts),
            form => vec![Node { form, parts: take(&mut self.parts), ..self.blank(0, 1) }],
        };
        let mut new = self.blank(0, 1);
        match head {
            Head::Scalar(form) => new.form = form,
            Head::Text(text) => {
                let words = alternatives.iter().filter(|part| part.form == Form::Word).count();
                if words < MAX_WORDS && text.len() <= MAX_WORD_LEN {
                    (new.form, new.key) = (Form::Word, Some(text.into()));
                } else {
                    alternatives.retain(|part| part.form != Form::Word);
                    out.is_stale |= words > 0;
                    new.form = Form::Text;
                }
            }
            Head::List(len @ 1..=MAX_COPIES) if len * usize::from(self.notes.copies.max(1)) <= MAX_COPIES => {
                new.make(Form::Tuple, len, out)?
            }
            Head::List(_) => new.make(Form::List, 1, out)?,
            Head::Record(len) => new.make(Form::Record, len, out)?,
            Head::Map => new.make(Form::Map, 2, out)?,
            Head::Lone(key) => {
                new.make(Form::Record, 1, out)?;
                new.parts[0].key = Some(key.into());
            }
        }
        if alternatives.is_empty() && !new.is_constant() {
            (self.form, self.parts) = (new.form, new.parts);
        } else {
            alternatives.push(new);
            (self.form, self.parts) = (Form::Choice, alternatives);
            out.nodes += 1;
        }
        out.is_novel |= !matches!(head, Head::Text(_));
        out.is_stale |= was != Form::Unseen && was != self.form;
        let has_too_many = self.form == Form::Choice && self.parts.len() > MAX_ALTERNATIVES;
        if has_too_many || out.nodes > MAX_NODES { out.fail() } else { Ok(()) }
    }

    /// An unseen node so many levels below this one, in a tuple of that length.
    fn blank(&self, levels: u8, tuple_len: usize) -> Node {
        let (level, copies) = (self.notes.level + levels, self.notes.copies.max(1) * tuple_len as u8);
        Node { notes: NodeNotes { level, copies, ..NodeNotes::default() }, ..Node::default() }
    }

    /// Becomes a container of unseen parts.
    #[cold]
    fn make(&mut self, form: Form, parts: usize, out: &mut Output) -> Attempt {
        out.nodes = out.nodes.saturating_add(parts);
        if out.nodes > MAX_NODES || self.notes.level == MAX_LEVELS {
            return out.fail();
        }
        self.parts = (0..parts).map(|_| self.blank(1, if form == Form::Tuple { parts } else { 1 })).collect();
        self.form = form;
        Ok(())
    }

    /// Enters a scalar that needs at least this form, and gives the form in which to write it.
    #[inline]
    fn scalar(&mut self, least: Form, out: &mut Output) -> Attempt<Form> {
        let is_integer = |form| matches!(form, Form::Byte | Form::Unsigned | Form::Signed);
        if let Some((at, &Node { form, .. })) = self.recent(31 - least as usize)
            && (form == least || (is_integer(least) && is_integer(form) && form > least))
        {
            out.bytes.push(at);
            return Ok(form);
        }
        self.other_scalar(least, out)
    }

    #[inline(never)]
    fn other_scalar(&mut self, least: Form, out: &mut Output) -> Attempt<Form> {
        let node = self.enter(Head::Scalar(least), 31 - least as usize, out)?;
        if node.form < least {
            (node.form, out.is_stale) = (least, true);
        }
        Ok(node.form)
    }

    #[inline]
    fn exactly(&mut self, form: Form, out: &mut Output) -> Attempt {
        if self.form == form { Ok(()) } else { self.scalar(form, out).map(drop) }
    }

    #[inline]
    pub fn put_null(&mut self, out: &mut Output) -> Attempt {
        self.scalar(Form::Null, out).map(drop)
    }

    #[inline]
    pub fn put_bool(&mut self, value: bool, out: &mut Output) -> Attempt {
        self.exactly(Form::Bool, out).map(|()| out.bytes.push(value.into()))
    }

    #[inline]
    pub fn put_unsigned(&mut self, value: u64, out: &mut Output) -> Attempt {
        match self.form {
            Form::Byte if value < 256 => out.bytes.push(value as u8),
            Form::Unsigned => put_number(&mut out.bytes, value),
            _ => return self.put_other_unsigned(value, out),
        }
        Ok(())
    }

    fn put_other_unsigned(&mut self, value: u64, out: &mut Output) -> Attempt {
        match (self.scalar(if value < 256 { Form::Byte } else { Form::Unsigned }, out)?, i64::try_from(value))
        {
            (Form::Byte, _) => out.bytes.push(value as u8),
            (Form::Unsigned, _) => put_number(&mut out.bytes, value),
            (_, Ok(signed)) => put_number(&mut out.bytes, fold_sign(signed)),
            (_, Err(_)) => return out.fail(),
        }
        Ok(())
    }

    #[inline]
    pub fn put_signed(&mut self, value: i64, out: &mut Output) -> Attempt {
        if self.form != Form::Signed && value >= 0 {
            return self.put_unsigned(value as u64, out);
        }
        self.exactly(Form::Signed, out).map(|()| put_number(&mut out.bytes, fold_sign(value)))
    }

    #[inline]
    pub fn put_f32(&mut self, value: f32, out: &mut Output) -> Attempt {
        if self.form != Form::F32 {
            return self.put_other_float(Some(value), || float::widen(value), out);
        }
        out.bytes.extend_from_slice(&value.to_le_bytes());
        Ok(())
    }

    #[inline]
    pub fn put_f64(&mut self, value: f64, out: &mut Output) -> Attempt {
        if self.form != Form::F64 {
            return self.put_other_float(float::narrow(value), || value, out);
        }
        out.bytes.extend_from_slice(&value.to_le_bytes());
        Ok(())
    }

    #[inline(never)]
    fn put_other_float(&mut self, narrow: Option<f32>, wide: impl Fn() -> f64, out: &mut Output) -> Attempt {
        match (self.scalar(if narrow.is_some() { Form::F32 } else { Form::F64 }, out)?, narrow) {
            (Form::F32, Some(narrow)) => out.bytes.extend_from_slice(&narrow.to_le_bytes()),
            _ => out.bytes.extend_from_slice(&wide().to_le_bytes()),
        }
        Ok(())
    }

    #[inline]
    pub fn put_text(&mut self, text: &str, out: &mut Output) -> Attempt {
        if self.form == Form::Text || self.enter_text(text, out)? {
            put_bytes(&mut out.bytes, text.as_bytes());
        }
        Ok(())
    }

    /// Writes which alternative takes the text, and says whether that is free text.
    fn enter_text(&mut self, text: &str, out: &mut Output) -> Attempt<bool> {
        let ends = |text: &str| (text.len(), text.bytes().next(), text.bytes().next_back());
        let own @ (len, first, last) = ends(text);
        let hint = len + 5 * usize::from(first.unwrap_or(0)) + 3 * usize::from(last.unwrap_or(0));
        // The ends tell most words apart without a call.
        let takes = |part: &Node| match part.form {
            Form::Word => ends(part.key()) == own && part.key() == text,
            form => form == Form::Text,
        };
        let at = match self.recent(hint) {
            Some((at, recent)) if takes(recent) => Some(at.into()),
            Some(_) => self.parts.iter().position(takes),
            None => None,
        };
        let Some(at) = at else { return Ok(self.enter(Head::Text(text), hint, out)?.form == Form::Text) };
        self.notes.recent[hint % self.notes.recent.len()] = at as u8;
        out.bytes.push(at as u8);
        Ok(self.parts[at].form == Form::Text)
    }

    /// [`put_text`](Self::put_text) for the name of a variant, with its number.
    #[inline]
    pub fn put_variant(&mut self, name: &'static str, number: usize, out: &mut Output) -> Attempt {
        if let Some((at, recent)) = self.recent(number)
            && recent.is_known_as(name)
        {
            out.bytes.push(at);
            return Ok(());
        }
        self.put_other_variant(name, number, out)
    }

    fn put_other_variant(&mut self, name: &'static str, number: usize, out: &mut Output) -> Attempt {
        let node = self.enter(Head::Text(name), number, out)?;
        if node.form == Form::Word {
            out.is_novel |= node.notes.name.replace(name).is_none();
        } else {
            put_bytes(&mut out.bytes, name.as_bytes());
            out.is_novel |= out.variants.insert(name.as_ptr().addr());
        }
        Ok(())
    }

    #[inline]
    pub fn put_blob(&mut self, bytes: &[u8], out: &mut Output) -> Attempt {
        self.exactly(Form::Bytes, out).map(|()| put_bytes(&mut out.bytes, bytes))
    }

    #[inline]
    pub fn put_handle(&mut self, entity: Entity, out: &mut Output) -> Attempt {
        self.exactly(Form::Handle, out)?;
        put_number(&mut out.bytes, entity.index().into());
        put_number(&mut out.bytes, entity.generation().into());
        Ok(())
    }

    /// Starts a list. Gives the nodes of its items, and how far to step among them after each.
    #[inline]
    pub fn open_list(&mut self, len: usize, out: &mut Output) -> Attempt<(&mut [Node], usize)> {
        let fits = self.form == Form::List || (self.form == Form::Tuple && self.parts.len() == len);
        let node = if fits { self } else { self.enter_list(len, out)? };
        if node.form == Form::List {
            put_number(&mut out.bytes, len as u64);
        }
        Ok((&mut node.parts, usize::from(node.form == Form::Tuple)))
    }

    fn enter_list(&mut self, len: usize, out: &mut Output) -> Attempt<&mut Node> {
        let node = self.enter(Head::List(len), 31 - Form::List as usize, out)?;
        if node.form == Form::Tuple && node.parts.len() != len {
            node.make(Form::List, 1, out)?;
            out.is_stale = true;
        }
        Ok(node)
    }

    /// Starts a struct, with any number of fields but one. Each of the nodes must then be given its key.
    #[inline]
    pub fn open_record(&mut self, len: usize, out: &mut Output) -> Attempt<&mut [Node]> {
        let fits = self.form == Form::Record && self.parts.len() == len;
        Ok(&mut if fits { self } else { self.enter(Head::Record(len), 31 - Form::Record as usize, out)? }
            .parts)
    }

    /// False if earlier values had another key here.
    pub fn adopts_key(&mut self, key: &str) -> bool {
        **self.key.get_or_insert_with(|| key.into()) == *key
    }

    /// Fails if earlier values had another field here.
    #[inline]
    pub fn expect_field(&mut self, name: &'static str, out: &mut Output) -> Attempt {
        if !self.is_known_as(name) {
            std::hint::cold_path();
            if !self.adopts_key(name) {
                return out.fail();
            }
            self.notes.name = Some(name);
        }
        Ok(())
    }

    /// Starts a record whose one key is the name of a variant, with its number, or of a struct's only field. Gives the
    /// node of its value.
    #[inline(always)] // As a field's, so that the name is a constant.
    pub fn open_variant(
        &mut self,
        name: &'static str,
        number: usize,
        out: &mut Output,
    ) -> Attempt<&mut Node> {
        let is_it = |node: &Node| {
            node.form == Form::Record && matches!(&node.parts[..], [only] if only.is_known_as(name))
        };
        if is_it(self) {
            return Ok(&mut self.parts[0]);
        }
        if let Some((at, _)) = self.recent(number).filter(|(_, recent)| is_it(recent)) {
            out.bytes.push(at);
            return Ok(&mut self.parts[usize::from(at)].parts[0]);
        }
        self.open_other_variant(name, number, out)
    }

    fn open_other_variant(
        &mut self,
        name: &'static str,
        number: usize,
        out: &mut Output,
    ) -> Attempt<&mut Node> {
        let node = &mut self.enter(Head::Lone(name), number, out)?.parts[0];
        node.notes.name = Some(name);
        Ok(node)
    }

    /// If it is a choice: the alternative that was last taken with this hint, and its number.
    #[inline]
    fn recent(&self, hint: usize) -> Option<(u8, &Node)> {
        let at = self.notes.recent[hint % self.notes.recent.len()];
        Some((at, self.parts.get(usize::from(at)).filter(|_| self.form == Form::Choice)?))
    }

    #[inline]
    fn is_known_as(&self, name: &'static str) -> bool {
        self.notes.name.is_some_and(|known| std::ptr::eq(known, name))
    }
}
