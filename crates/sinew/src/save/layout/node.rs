//! Reads the parts of a file's tree as what the layout expects there.
//!
//! A key that is left out reads as null, and a null list or map is empty.

use std::borrow::Cow;
use std::sync::Arc;

use super::binary::unpack_entities;
use crate::Entity;
use crate::codec::fault::{AtPlace, Fault, Result, fault};
use crate::codec::{EncodedValue, Token, Values, ValuesBuilder, ValuesIter};

#[derive(Clone, Copy)]
pub(super) struct Node<'a>(pub EncodedValue<'a>);

/// The form of the file that a tree came from.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Json,
    /// With the bytes that the tree lies in, which its columns go on to share.
    Binary(&'a Arc<Vec<u8>>),
}

impl<'a> Node<'a> {
    pub const MISSING: Node<'static> = Node(EncodedValue::NULL);

    fn not(self, expected: &str) -> Fault {
        match self.0.token() {
            Token::Null => fault!("expected {expected}, but it is null or left out"),
            Token::List(_) => fault!("expected {expected}, found a list"),
            Token::Map(_) => fault!("expected {expected}, found an object"),
            _ => fault!("expected {expected}, found {}", self.0),
        }
    }

    pub fn is_missing(self) -> bool {
        self.0.is_null()
    }

    pub fn number(self, most: u64) -> Result<u64> {
        match self.0.token().as_whole() {
            Token::Unsigned(number) if number <= most => Ok(number),
            Token::Unsigned(number) => Err(fault!("{number} is too large")),
            _ => Err(self.not("a whole number")),
        }
    }

    pub fn u32(self) -> Result<u32> {
        Ok(self.number(u32::MAX.into())? as u32)
    }

    pub fn count(self) -> Result<usize> {
        Ok(self.number(usize::MAX as u64)? as usize)
    }

    pub fn text(self) -> Result<Cow<'a, str>> {
        match self.0.token() {
            Token::Text(text) => Ok(Cow::Borrowed(text)),
            Token::Entity(lookalike) => Ok(Cow::Owned(format!("{lookalike}"))),
            _ => Err(self.not("a string")),
        }
    }

    pub fn entity(self) -> Result<Entity> {
        let entity = match self.0.token() {
            Token::Entity(entity) => Some(entity),
            Token::Text(text) => Entity::parse(text),
            _ => None,
        };
        entity.ok_or_else(|| self.not(r#"an entity handle such as "3v1""#))
    }

    pub fn items(self) -> Result<ValuesIter<'a>> {
        match self.0.open() {
            (Token::List(_) | Token::Null, items) => Ok(items),
            _ => Err(self.not("a list")),
        }
    }

    pub fn for_each(self, read: &mut dyn FnMut(Node<'a>) -> Result<()>) -> Result<()> {
        for_each(self.items()?, read)
    }

    /// Visits each entry of a map.
    pub fn visit(self, visit: &mut dyn FnMut(Cow<'a, str>, Node<'a>) -> Result<()>) -> Result<()> {
        let (Token::Map(_) | Token::Null, mut parts) = self.0.open() else {
            return Err(self.not("an object"));
        };
        while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
            visit(Node(key).text()?, Node(value))?;
        }
        Ok(())
    }

    /// Reads each entry of a map from names, naming the one that fails.
    pub fn for_each_named(self, read: &mut dyn FnMut(String, Node<'a>) -> Result<()>) -> Result<()> {
        self.visit(&mut |name, value| read((*name).to_owned(), value).at(format_args!("{name}")))
    }

    /// The values under up to four `keys`, in that order, from a map that has no others.
    pub fn fields(self, keys: &[&str]) -> Result<[Node<'a>; 4]> {
        let mut found = [Node::MISSING; 4];
        self.find_fields(keys, &mut found)?;
        Ok(found)
    }

    pub fn find_fields(self, keys: &[&str], found: &mut [Node<'a>]) -> Result<()> {
        let mut seen = 0u32;
        self.visit(&mut |key, value| {
            let mut at = 0;
            while at < keys.len() && !keys[at].eq_ignore_ascii_case(&key) {
                at += 1;
            }
            if at == keys.len() {
                return Err(fault!("the key {key:?} is not one of {keys:?}"));
            } else if seen & 1 << at != 0 {
                return Err(fault!("the key {key:?} comes twice"));
            }
            (found[at], seen) = (value, seen | 1 << at);
            Ok(())
        })
    }

    /// A list of handles.
    pub fn entities(self, source: Source<'_>) -> Result<Vec<Entity>> {
        match (source, self.0.token()) {
            (Source::Binary(_), Token::Bytes(packed)) => unpack_entities(packed),
            _ => entities_in(self.items()?),
        }
    }

    /// A list of values.
    pub fn values(self, source: Source<'_>) -> Result<Values> {
        let (Source::Binary(file), false) = (source, self.is_missing()) else {
            let mut values = ValuesBuilder::new();
            self.for_each(&mut |item| values.copy(item.0))?;
            return Ok(values.finish());
        };
        let mut parts = self.items()?;
        if let (3, Some(len), Some(listed), Some(packed)) =
            (parts.len(), parts.next(), parts.next(), parts.next())
            && let Token::Bytes(packed) = packed.token()
        {
            let mut keys = Vec::new();
            Node(listed).for_each(&mut |key| {
                keys.push(Box::from(&*key.text()?));
                Ok(())
            })?;
            return Values::from_packed(Node(len).number(u64::MAX)?, keys, file, packed);
        }
        Err(self.not("a count, keys and packed values"))
    }

    /// Rows with up to four `keys`.
    pub fn rows(self, source: Source<'a>, keys: &'static [&'static str]) -> Result<Rows<'a>> {
        let mut rows = Rows { source, keys, packed: [Node::MISSING; 4], gathered: Vec::new() };
        if let Source::Binary(_) = source {
            self.find_fields(keys, &mut rows.packed)?;
            return Ok(rows);
        }
        for _ in keys {
            rows.gathered.push(ValuesBuilder::new());
        }
        self.for_each(&mut |row| {
            let (cells, mut at) = (row.fields(keys)?, 0);
            for column in &mut rows.gathered {
                column.copy(cells[at].0)?;
                at += 1;
            }
            Ok(())
        })?;
        Ok(rows)
    }
}

/// Reads each of some values, naming the one that fails by its position from 0.
pub(super) fn for_each<'a>(
    items: ValuesIter<'a>,
    read: &mut dyn FnMut(Node<'a>) -> Result<()>,
) -> Result<()> {
    for (at, item) in items.enumerate() {
        if let Err(fault) = read(Node(item)) {
            return Err(fault.at(format_args!("item {at}")));
        }
    }
    Ok(())
}

fn entities_in(items: ValuesIter<'_>) -> Result<Vec<Entity>> {
    let mut entities = Vec::new();
    for_each(items, &mut |item| {
        entities.push(item.entity()?);
        Ok(())
    })?;
    Ok(entities)
}

/// Named columns: as the binary form packs them, or gathered from the rows of JSON. Each can be taken once.
pub(super) struct Rows<'a> {
    source: Source<'a>,
    keys: &'static [&'static str],
    packed: [Node<'a>; 4],
    gathered: Vec<ValuesBuilder>,
}

impl Rows<'_> {
    fn take_gathered(&mut self, column: usize) -> Values {
        std::mem::replace(&mut self.gathered[column], ValuesBuilder::new()).finish()
    }

    pub fn entities(&mut self, column: usize) -> Result<Vec<Entity>> {
        let entities = match self.source {
            Source::Json => entities_in(self.take_gathered(column).iter()),
            Source::Binary(_) => self.packed[column].entities(self.source),
        };
        entities.at(format_args!("{}", self.keys[column]))
    }

    /// A value for each of `rows`.
    pub fn values(&mut self, column: usize, rows: usize) -> Result<Values> {
        let key = self.keys[column];
        let values = match self.source {
            Source::Json => self.take_gathered(column),
            Source::Binary(_) => self.packed[column].values(self.source).at(format_args!("{key}"))?,
        };
        if values.len() != rows {
            return Err(fault!("{key}: there are {} values for {rows} rows", values.len()));
        }
        Ok(values)
    }

    /// Reads the value in each of `rows`.
    pub fn for_each(
        &mut self,
        column: usize,
        rows: usize,
        read: &mut dyn FnMut(Node<'_>) -> Result<()>,
    ) -> Result<()> {
        for_each(self.values(column, rows)?.iter(), &mut |item| read(item))
            .at(format_args!("{}", self.keys[column]))
    }
}
