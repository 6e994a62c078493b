//! Reads a part of a file's tree as what the layout expects there.
//!
//! An edited file may have anything anywhere, so each method checks the shape, and names the item or entry
//! that is wrong. A key that is left out reads as null, and a null list or map is empty.

use std::borrow::Cow;
use std::sync::Arc;

use super::version_1;
use crate::Entity;
use crate::codec::fault::{AtPlace, Fault, Result, fault};
use crate::codec::wire::unpack_handles;
use crate::codec::{
    EncodedValue, EncodedValues, PackedValues, Shape, SharedBytes, Token, ValuesBuilder, ValuesIter,
};

/// The most entries of a map that are given room before they have been read.
const MAX_RESERVED: usize = 64;

/// What the columns of a binary file need in order to be read.
pub(super) struct BinaryFile {
    pub tree: SharedBytes,
    pub version: u32,
    pub shapes: Vec<Arc<Shape>>,
}

#[derive(Clone, Copy)]
pub(super) struct TreeNode<'a> {
    pub value: EncodedValue<'a>,
    /// The binary file that it lies in. Without one, its lists are spelled as in JSON.
    file: Option<&'a BinaryFile>,
}

impl<'a> TreeNode<'a> {
    /// The same part, which lies in `file` if there is one.
    pub fn within(self, file: Option<&'a BinaryFile>) -> TreeNode<'a> {
        TreeNode { file, ..self }
    }

    /// Whether it lies in a binary file of version 2 or later.
    pub fn has_shapes(self) -> bool {
        self.file.is_some_and(|file| file.version >= 2)
    }

    /// A part that holds no binary columns.
    pub fn plain(value: EncodedValue<'a>) -> TreeNode<'a> {
        TreeNode { value, file: None }
    }

    pub fn is_binary(self) -> bool {
        self.file.is_some()
    }

    pub fn is_missing(self) -> bool {
        self.value.is_null()
    }

    /// How far it lies from the start of `whole` to the end of the file, from 0 to 1.
    pub fn progress_in(self, whole: TreeNode<'_>) -> f32 {
        1.0 - self.value.0.rest.len() as f32 / whole.value.0.rest.len() as f32
    }

    fn not(self, expected: &str) -> Fault {
        match self.value.token() {
            Token::Null => fault!("expected {expected}, but it is null or left out"),
            Token::List(_) => fault!("expected {expected}, found a list"),
            Token::Map(_) => fault!("expected {expected}, found an object"),
            _ => fault!("expected {expected}, found {}", self.value),
        }
    }

    pub fn number<T: TryFrom<u64>>(self) -> Result<T> {
        match self.value.token().as_whole() {
            Token::Unsigned(number) => T::try_from(number).map_err(|_| fault!("{number} is too large")),
            _ => Err(self.not("a whole number")),
        }
    }

    pub fn text(self) -> Result<Cow<'a, str>> {
        match self.value.token() {
            Token::Text(text) => Ok(text.into()),
            Token::Entity(lookalike) => Ok(lookalike.to_string().into()),
            _ => Err(self.not("a string")),
        }
    }

    pub fn string(self) -> Result<String> {
        self.text().map(Cow::into_owned)
    }

    pub fn bytes(self) -> Result<&'a [u8]> {
        match self.value.token() {
            Token::Bytes(bytes) => Ok(bytes),
            Token::Null => Ok(&[]),
            _ => Err(self.not("a byte string")),
        }
    }

    pub fn entity(self) -> Result<Entity> {
        let entity = match self.value.token() {
            Token::Entity(entity) => Some(entity),
            Token::Text(text) => Entity::parse(text),
            _ => None,
        };
        entity.ok_or_else(|| self.not(r#"an entity handle such as "3v1""#))
    }

    pub fn items(self) -> Result<ValuesIter<'a>> {
        match self.value.open() {
            (Token::List(_) | Token::Null, items) => Ok(items),
            _ => Err(self.not("a list")),
        }
    }

    pub fn map_items<T>(self, mut read: impl FnMut(TreeNode<'a>) -> Result<T>) -> Result<Vec<T>> {
        map_values(self.items()?, |item| read(TreeNode { file: self.file, ..item }))
    }

    pub fn for_each_entry(
        self,
        mut visit: impl FnMut(Cow<'a, str>, TreeNode<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut cursor = self.value.0;
        let len = match cursor.next()? {
            Token::Map(len) => len,
            Token::Null => 0,
            _ => return Err(self.not("an object")),
        };
        for left in (0..len).rev() {
            let key = TreeNode::plain(EncodedValue(cursor));
            let key = if let Token::Text(text) = cursor.next()? { text.into() } else { key.text()? };
            visit(key, TreeNode { value: EncodedValue(cursor), ..self })?;
            if left > 0 {
                cursor.skip(1)?;
            }
        }
        Ok(())
    }

    /// Reads each entry of a map from names, naming the one that fails.
    pub fn map_entries<T>(self, mut read: impl FnMut(String, TreeNode<'a>) -> Result<T>) -> Result<Vec<T>> {
        let mut all = Vec::with_capacity((self.value.token().children() / 2).min(MAX_RESERVED));
        self.for_each_entry(|name, node| read(name.to_string(), node).map(|item| all.push(item)).at(name))?;
        Ok(all)
    }

    /// The parts under `keys`, in that order, from a map that has no others.
    pub fn fields<const N: usize>(self, keys: &[&str; N]) -> Result<[TreeNode<'a>; N]> {
        let mut found = [None; N];
        self.for_each_entry(|key, node| {
            match keys.iter().position(|known| known.eq_ignore_ascii_case(&key)) {
                None => Err(fault!("the key {key:?} is not one of {keys:?}")),
                Some(at) if found[at].replace(node).is_some() => Err(fault!("the key {key:?} comes twice")),
                Some(_) => Ok(()),
            }
        })?;
        Ok(found.map(|node| node.unwrap_or(TreeNode::plain(EncodedValue::NULL))))
    }

    /// A list of handles.
    pub fn entities(self) -> Result<Vec<Entity>> {
        match self.value.token() {
            Token::Bytes(packed) if self.has_shapes() => unpack_handles(packed),
            Token::Bytes(packed) if self.is_binary() => version_1::unpack_handles(packed),
            _ => self.map_items(TreeNode::entity),
        }
    }

    /// A list of values.
    pub fn values(self) -> Result<EncodedValues> {
        let values = self.unchecked_values()?;
        values.check().map(|()| values)
    }

    /// [`values`](Self::values), where packed ones are left for the caller to check.
    pub fn unchecked_values(self) -> Result<EncodedValues> {
        let Some(file) = self.file.filter(|_| !self.is_missing()) else {
            let mut values = ValuesBuilder::new();
            self.map_items(|item| values.copy(item.value))?;
            return Ok(values.finish());
        };
        let mut parts = self.items()?.map(TreeNode::plain);
        let (3, Some(len), Some(keys), Some(Token::Bytes(bytes))) =
            (parts.len(), parts.next(), parts.next(), parts.next().map(|bytes| bytes.value.token()))
        else {
            return Err(self.not("a count, keys or a shape, and the bytes of the values"));
        };
        let (len, bytes) = (len.number()?, file.tree.part(bytes));
        let Token::Unsigned(number) = keys.value.token() else {
            return EncodedValues::from_spelled(len, keys.map_items(|key| Ok(key.text()?.into()))?, bytes);
        };
        let shape = usize::try_from(number).ok().and_then(|number| file.shapes.get(number));
        PackedValues::new(shape.ok_or_else(|| fault!("there is no shape {number}"))?, len, bytes)
            .map(Into::into)
    }

    /// The column for each of `keys`, from rows that have no others.
    pub fn columns<const N: usize>(self, keys: &[&'static str; N]) -> Result<[TreeColumn<'a>; N]> {
        if self.is_binary() {
            let nodes = self.fields(keys)?;
            return Ok(std::array::from_fn(|at| TreeColumn::Stored(keys[at], nodes[at])));
        }
        let mut columns = keys.map(|key| (key, ValuesBuilder::new()));
        self.map_items(|row| {
            columns
                .iter_mut()
                .zip(row.fields(keys)?)
                .try_for_each(|((_, column), cell)| column.copy(cell.value))
        })?;
        Ok(columns.map(|(key, column)| TreeColumn::Gathered(key, column.finish())))
    }
}

/// Reads each of some values, naming the one that fails by its position from 0.
pub(super) fn map_values<'a, T>(
    values: ValuesIter<'a>,
    mut read: impl FnMut(TreeNode<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    let named = |(at, value)| read(TreeNode::plain(value)).map_err(|fault| fault.at(format!("item {at}")));
    values.enumerate().map(named).collect()
}

/// One field of some rows, with its key.
pub(super) enum TreeColumn<'a> {
    /// As the binary form stores it.
    Stored(&'static str, TreeNode<'a>),
    /// Gathered from the rows of JSON.
    Gathered(&'static str, EncodedValues),
}

impl TreeColumn<'_> {
    /// Whether the binary form leaves it out.
    pub fn is_missing(&self) -> bool {
        matches!(self, TreeColumn::Stored(_, node) if node.is_missing())
    }

    pub fn entities(self) -> Result<Vec<Entity>> {
        match self {
            TreeColumn::Stored(key, node) => node.entities().at(key),
            TreeColumn::Gathered(key, values) => map_values(values.iter(), TreeNode::entity).at(key),
        }
    }

    /// A value for each of `rows`.
    pub fn values(self, rows: usize) -> Result<EncodedValues> {
        let (key, values) = match self {
            TreeColumn::Stored(key, node) => (key, node.values().at(key)?),
            TreeColumn::Gathered(key, values) => (key, values),
        };
        if values.len() != rows {
            return Err(fault!("{key}: there are {} values for {rows} rows", values.len()));
        }
        Ok(values)
    }

    /// Reads the value in each of `rows`.
    pub fn map<T>(self, rows: usize, read: impl FnMut(TreeNode<'_>) -> Result<T>) -> Result<Vec<T>> {
        let (TreeColumn::Stored(key, _) | TreeColumn::Gathered(key, _)) = self;
        map_values(self.values(rows)?.iter(), read).at(key)
    }
}
