//! What the values of a type have in common, as a tree.
//!
//! A shape may come from a hostile file, and a few packed bytes could stand for a great deal. So every part of a value
//! takes at least one byte, and the keys that any one byte stands for are limited.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use rustc_hash::FxHashSet;

use crate::codec::fault::{Fault, Result, fault};
use crate::codec::wire::{Wire, put_bytes, put_number};

pub(super) const MAX_NODES: usize = 8192;
/// Counted in lists, tuples, records and maps.
pub(super) const MAX_LEVELS: u8 = 32;
pub(super) const MAX_ALTERNATIVES: usize = 255;
pub(super) const MAX_WORD_LEN: usize = 32;
/// The most that the keys in front of one packed byte may weigh: their lengths, and 2 for each level.
const MAX_WEIGHT: usize = 96;

/// What kind of thing lies at one place in a value. Files store these numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    /// Nothing has been seen here, as in lists that were all empty.
    #[default]
    Unseen = 0,
    Null = 1,
    Bool = 2,
    Byte = 3,
    Unsigned = 4,
    Signed = 5,
    F32 = 6,
    F64 = 7,
    Text = 8,
    Bytes = 9,
    Handle = 10,
    /// One particular text, such as the name of a variant without data.
    Word = 11,
    /// Any number of its one part.
    List = 12,
    /// A list with one of each part.
    Tuple = 13,
    /// A map with one of each part, under that part's key.
    Record = 14,
    /// Any one of its parts, after a byte that says which.
    Choice = 15,
    /// Any number of entries, whose keys are its first part and whose values its second.
    Map = 16,
}

const FORMS: [Form; 17] = {
    use Form::*;
    [
        Unseen, Null, Bool, Byte, Unsigned, Signed, F32, F64, Text, Bytes, Handle, Word, List, Tuple, Record,
        Choice, Map,
    ]
};

#[derive(Default)]
pub(super) struct Node {
    pub form: Form,
    pub parts: Vec<Node>,
    /// Its key, if it is part of a record. A word's text.
    pub key: Option<Box<str>>,
    pub notes: NodeNotes,
}

/// What spares work on the next value. None of it is stored.
#[derive(Default)]
pub(super) struct NodeNotes {
    /// A name that equals the key. Its address is enough to know it again.
    pub name: Option<&'static str>,
    /// In a choice: the alternative that was last taken, under some small number that goes with it.
    pub recent: [u8; 32],
    /// How many lists, tuples, records and maps enclose the node.
    pub level: u8,
    /// The product of the lengths of the tuples around it.
    pub copies: u8,
    /// In a record: the address of a list of fields that has been found to equal its keys.
    pub fields: AtomicUsize,
    /// Its size, if any bytes of that size are a value.
    pub plain_size: Option<u32>,
    /// In a part of a record that is read as a map: its key, as a word.
    pub word: OnceLock<Box<Node>>,
}

impl Node {
    #[inline]
    pub fn key(&self) -> &str {
        self.key.as_deref().unwrap_or_default()
    }

    /// Its key as a value, which takes no bytes.
    pub fn key_as_word(&self) -> &Node {
        self.notes
            .word
            .get_or_init(|| Box::new(Node { form: Form::Word, key: self.key.clone(), ..Node::default() }))
    }

    /// Whether it has the form, or is a choice that offers it.
    pub fn has_alternative(&self, form: Form) -> bool {
        self.form == form || (self.form == Form::Choice && self.parts.iter().any(|part| part.form == form))
    }

    /// Whether a record in it has a key twice, and so can be read only by position.
    pub fn repeats_a_key(&self) -> bool {
        let mut keys = FxHashSet::default();
        self.form == Form::Record && !self.parts.iter().all(|part| keys.insert(part.key()))
            || self.parts.iter().any(Node::repeats_a_key)
    }

    /// Whether its value takes no bytes, so that it can only be an alternative.
    #[inline]
    pub fn is_constant(&self) -> bool {
        matches!(self.form, Form::Null | Form::Word) || (self.form == Form::Record && self.parts.is_empty())
    }

    /// Reads which alternative follows, if it is a choice.
    #[inline]
    pub fn chosen(&self, from: &mut Wire<'_>) -> Option<&Node> {
        if self.form == Form::Choice { self.parts.get(usize::from(from.byte()?)) } else { Some(self) }
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        out.push(self.form as u8);
        match self.form {
            Form::Word => put_bytes(out, self.key().as_bytes()),
            Form::Tuple | Form::Record | Form::Choice => put_number(out, self.parts.len() as u64),
            _ => {}
        }
        for part in &self.parts {
            if self.form == Form::Record {
                put_bytes(out, part.key().as_bytes());
            }
            part.write(out);
        }
    }
}

/// A shape that is within the limits, and its bytes.
pub(crate) struct Shape {
    pub(super) root: Node,
    bytes: Box<[u8]>,
}

/// How many bytes of shapes one save or delta has had. Each may become a node, which is over a hundred times as large.
#[derive(Default)]
pub(crate) struct ShapeBudget(usize);

impl ShapeBudget {
    const LIMIT: usize = 4 << 20;

    pub fn spend<'a>(&mut self, shape: &'a [u8]) -> Result<&'a [u8]> {
        self.0 = self.0.saturating_add(shape.len());
        match self.0 <= Self::LIMIT {
            true => Ok(shape),
            false => Err(fault!("the shapes together are over the limit of {} bytes", Self::LIMIT)),
        }
    }
}

impl Shape {
    pub fn parse(bytes: &[u8]) -> Result<Shape> {
        let mut parser = ShapeParser { rest: Wire(bytes), nodes_left: MAX_NODES };
        let root = parser.node(Form::List, 0, 0)?;
        if !parser.rest.0.is_empty() {
            return Err(malformed());
        }
        Ok(Shape { root, bytes: bytes.into() })
    }

    pub fn repeats_a_key(&self) -> bool {
        self.root.repeats_a_key()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether its only value is null.
    pub fn is_null(&self) -> bool {
        *self.bytes == [Form::Choice as u8, 1, Form::Null as u8]
    }
}

struct ShapeParser<'a> {
    rest: Wire<'a>,
    nodes_left: usize,
}

#[cold]
fn malformed() -> Fault {
    fault!("the shape is not well formed")
}

impl ShapeParser<'_> {
    /// `weight` is that of the keys which will be spelled out for the node's first byte.
    fn node(&mut self, parent: Form, level: u8, weight: usize) -> Result<Node> {
        if level > MAX_LEVELS || weight > MAX_WEIGHT {
            return Err(fault!("the shape is nested too deeply, or its keys are too long"));
        }
        let form = self.rest.byte().and_then(|code| FORMS.get(usize::from(code)).copied());
        let mut node = Node { form: form.ok_or_else(malformed)?, ..Node::default() };
        let count = match node.form {
            Form::Word => {
                let word = self.rest.text().filter(|word| word.len() <= MAX_WORD_LEN);
                node.key = Some(word.ok_or_else(malformed)?.into());
                Some(0)
            }
            Form::List => Some(1),
            Form::Map => Some(2),
            Form::Tuple => self.rest.count().filter(|&count| count > 0),
            Form::Record => self.rest.count(),
            Form::Choice if parent == Form::Choice => None,
            Form::Choice => self.rest.count().filter(|count| (1..=MAX_ALTERNATIVES).contains(count)),
            _ => Some(0),
        };
        let count = count.ok_or_else(malformed)?;
        let too_large = || fault!("the shape has more than {MAX_NODES} parts");
        self.nodes_left = self.nodes_left.checked_sub(count).ok_or_else(too_large)?;
        node.parts.reserve_exact(count);
        for at in 0..count {
            let key =
                (node.form == Form::Record).then(|| self.rest.text().ok_or_else(malformed)).transpose()?;
            let shares_first_byte = at == 0 && matches!(node.form, Form::Tuple | Form::Record);
            let weight = 2 + key.map_or(0, str::len) + if shares_first_byte { weight } else { 0 };
            let mut part = self.node(node.form, level + u8::from(node.form != Form::Choice), weight)?;
            part.key = key.map(Box::from).or(part.key);
            node.parts.push(part);
        }
        if node.is_constant() && parent != Form::Choice {
            return Err(malformed());
        }
        node.notes.plain_size = match node.form {
            Form::Byte => Some(1),
            Form::F32 => Some(4),
            Form::F64 => Some(8),
            Form::Tuple | Form::Record => node.parts.iter().map(|part| part.notes.plain_size).sum(),
            _ => None,
        };
        Ok(node)
    }
}
