//! Writes an outline as CBOR.
//!
//! The columns are nearly all of a save, and are bytes already. So only the small tree around them is encoded, and
//! the file is written from pieces of the two in turn.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use super::outline::Outline;
use crate::codec::wire::pack_handles;
use crate::codec::{ByteCursor, EncodedValues, Encoder, ShapeBudget};
use crate::save::bytes;

pub(super) fn write(sections: &[(&str, Outline<'_>)], out: &mut dyn Write) -> io::Result<()> {
    let mut tree = BinaryTree { small: Encoder::plain(), columns: Vec::new(), shapes: BTreeMap::new() };
    tree.small.bytes.reserve(512);
    tree.small.map_head(sections.len() + 1);
    tree.add_entries(sections);
    let mut budget = ShapeBudget::default();
    let spent = tree.shapes.keys().try_for_each(|shape| budget.spend(shape).map(drop));
    spent.map_err(|fault| io::Error::other(fault.to_string()))?;
    tree.add_shapes();
    let mut pieces = Vec::with_capacity(2 * tree.columns.len() + 1);
    let mut taken = 0;
    for (at, column) in &tree.columns {
        pieces.extend([&tree.small.bytes[taken..*at], column]);
        taken = *at;
    }
    pieces.push(&tree.small.bytes[taken..]);
    bytes::binary::write(&pieces, out)
}

struct BinaryTree<'a> {
    /// All but the columns.
    small: Encoder,
    /// Each with the place in `small` at which it belongs.
    columns: Vec<(usize, Cow<'a, [u8]>)>,
    /// Numbered in order of first use.
    shapes: BTreeMap<&'a [u8], usize>,
}

impl<'a> BinaryTree<'a> {
    fn add(&mut self, part: &'a Outline<'_>) {
        let out = &mut self.small;
        match part {
            Outline::Number(number) => out.unsigned(*number),
            Outline::Text(text) => out.text(text),
            Outline::Value(value) => out.copy(&mut { value.0 }).expect("the value has been checked"),
            Outline::Map(entries) | Outline::Rows(entries) => {
                out.map_head(entries.len());
                self.add_entries(entries);
            }
            Outline::List(items) => {
                out.list_head(items.len());
                items.iter().for_each(|item| self.add(item));
            }
            Outline::Bytes(bytes) => self.add_column(bytes.into()),
            Outline::Handles(entities) => self.add_column(pack_handles(entities).into()),
            Outline::Values(values) => self.add_values(values),
            Outline::Entities(_) => unreachable!("the binary outline has tables instead"),
        }
    }

    fn add_entries(&mut self, entries: &'a [(&str, Outline<'_>)]) {
        for (key, value) in entries {
            self.small.text(key);
            self.add(value);
        }
    }

    fn add_values(&mut self, values: &'a EncodedValues) {
        let out = &mut self.small;
        out.list_head(3);
        out.unsigned(values.len() as u64);
        if let Some(packed) = values.packed() {
            let next = self.shapes.len();
            out.unsigned(*self.shapes.entry(packed.shape.bytes()).or_insert(next) as u64);
            return self.add_column(Cow::Borrowed(&packed.bytes));
        }
        let ByteCursor { rest, keys } = values.cursor();
        out.list_head(keys.len());
        keys.iter().for_each(|key| out.text(key));
        self.add_column(rest.into());
    }

    fn add_column(&mut self, bytes: Cow<'a, [u8]>) {
        self.small.blob_head(bytes.len());
        self.columns.push((self.small.bytes.len(), bytes));
    }

    fn add_shapes(&mut self) {
        let mut shapes = Vec::from_iter(&self.shapes);
        shapes.sort_unstable_by_key(|(_, number)| **number);
        self.small.text("shapes");
        self.small.list_head(shapes.len());
        shapes.iter().for_each(|(shape, _)| self.small.blob(shape));
    }
}
