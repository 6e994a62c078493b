//! A delta as bytes. `read` is its mirror, part for part.

use std::collections::HashMap;

use super::MARK;
use super::edits::{Edits, QueueEdit, RecordEdit, TableEdit, TypeEdit};
use crate::codec::wire::{fold_sign, pack_handles, put_bytes, put_number};
use crate::codec::{ByteCursor, EncodedValues, hash_bytes};
use crate::kind::Kind;
use crate::raw::{Change, EntityIndex, ListEdit, RowMask, ones};
use crate::relation::LinkScript;
use crate::save::values::SavedType;

/// A word of 64 rows with at most this many lists them, a byte each. With more, its 8 bytes are given.
pub(super) const MOST_LISTED: u64 = 6;
pub(super) const KINDS: [Kind; 4] = [Kind::Component, Kind::Relation, Kind::Resource, Kind::Event];

pub(super) fn write(edits: &Edits) -> Vec<u8> {
    let Edits { start, end, types, generations, free, revived, tables, relations, names, queues, records } =
        edits;
    let values: usize = types.iter().map(|edit| edit.values.stored_size()).sum();
    let mut out =
        DeltaWriter { bytes: Vec::with_capacity(values + values / 4 + 256), shapes: HashMap::new() };
    out.bytes.extend(MARK.into_iter().chain(start.to_le_bytes()).chain(end.to_le_bytes()));
    out.list(types, DeltaWriter::type_edit);
    out.number(generations.len);
    out.rows(&generations.rows);
    generations.items.iter().for_each(|&generation| out.number(generation as usize));
    out.entities(free);
    out.optional_list(revived.as_deref(), |out, &(entity, next)| {
        out.number(entity.index());
        out.number(next as usize);
    });
    out.list(tables, |out, table| out.table(table, types));
    out.list(relations, |out, (of, script)| {
        out.number(*of);
        out.script(script);
    });
    let mut expected = 0;
    out.list(names, |out, (entity, name)| {
        out.slot(*entity, &mut expected);
        out.text(name);
    });
    out.list(queues, |out, queue| out.queue(queue, types));
    out.list(records, DeltaWriter::record);
    let hash = hash_bytes(&out.bytes);
    out.bytes.extend(hash.to_le_bytes());
    out.bytes
}

struct DeltaWriter<'a> {
    bytes: Vec<u8>,
    /// Numbered from 1, in order of first use.
    shapes: HashMap<&'a [u8], usize>,
}

impl<'a> DeltaWriter<'a> {
    #[inline]
    fn number(&mut self, number: usize) {
        put_number(&mut self.bytes, number as u64);
    }

    fn text(&mut self, text: &str) {
        put_bytes(&mut self.bytes, text.as_bytes());
    }

    fn list<T>(&mut self, items: &'a [T], mut write: impl FnMut(&mut Self, &'a T)) {
        self.number(items.len());
        items.iter().for_each(|item| write(self, item));
    }

    fn optional_list<T>(&mut self, items: Option<&'a [T]>, write: impl FnMut(&mut Self, &'a T)) {
        self.bytes.push(items.is_some().into());
        if let Some(items) = items {
            self.list(items, write);
        }
    }

    /// Slots mostly count up, so each is written as its distance from the one after the last.
    #[inline]
    fn slot(&mut self, entity: EntityIndex, expected: &mut i64) {
        put_number(&mut self.bytes, fold_sign(entity.index() as i64 - *expected));
        *expected = entity.index() as i64 + 1;
    }

    fn rows(&mut self, rows: &RowMask) {
        self.number(rows.words().len());
        let mut next = 0;
        for (word, bits) in rows.words() {
            let form = if bits == !0 { 0 } else { u64::from(bits.count_ones()).min(MOST_LISTED + 1) };
            put_number(&mut self.bytes, ((word - next) as u64) << 3 | form);
            match form {
                0 => {}
                1..=MOST_LISTED => self.bytes.extend(ones(bits).map(|bit| bit as u8)),
                _ => self.bytes.extend_from_slice(&bits.to_le_bytes()),
            }
            next = word + 1;
        }
    }

    fn entities(&mut self, edit: &ListEdit) {
        self.number(edit.len);
        self.rows(&edit.rows);
        let mut expected = 0;
        edit.items.iter().for_each(|&entity| self.slot(entity, &mut expected));
    }

    fn type_edit(&mut self, TypeEdit { saved, definition, values }: &'a TypeEdit) {
        let SavedType { name, kind, version, is_sparse, is_tag, is_symmetric } = saved;
        let flags = [*is_sparse, *is_tag, *is_symmetric, definition.is_some()];
        let role = KINDS.iter().take_while(|other| *other != kind).count() as u8;
        self.bytes
            .push(flags.into_iter().zip(2..).fold(role, |byte, (flag, bit)| byte | u8::from(flag) << bit));
        self.text(name);
        self.number(*version as usize);
        if let Some(definition) = definition {
            self.text(&definition.value().to_string());
        }
        self.values(values);
    }

    fn values(&mut self, values: &'a EncodedValues) {
        self.number(values.len());
        if values.len() == 0 {
            return;
        }
        let Some(packed) = values.packed() else {
            let ByteCursor { rest, keys } = values.cursor();
            self.number(0);
            self.list(keys, |out, key| out.text(key));
            return put_bytes(&mut self.bytes, rest);
        };
        let new = self.shapes.len() + 1;
        let shape = *self.shapes.entry(packed.shape.bytes()).or_insert(new);
        self.number(shape);
        if shape == new {
            put_bytes(&mut self.bytes, packed.shape.bytes());
        }
        put_bytes(&mut self.bytes, &packed.bytes);
    }

    fn table(&mut self, table: &'a TableEdit, types: &[TypeEdit]) {
        self.list(&table.types, |out, &of| out.number(of));
        self.entities(&table.entities);
        for (_, rows) in table.types.iter().zip(&table.columns).filter(|(of, _)| !types[**of].saved.is_tag) {
            match rows {
                _ if rows.is_empty() => self.bytes.push(0),
                _ if *rows == table.entities.rows => self.bytes.push(1),
                _ => {
                    self.bytes.push(2);
                    self.rows(rows);
                }
            }
        }
    }

    fn script(&mut self, LinkScript { removed, added, rewritten, moved }: &'a LinkScript) {
        let ends = |out: &mut Self, ends: [EntityIndex; 2], expected: &mut [i64; 2]| {
            ends.into_iter().zip(expected).for_each(|(end, expected)| out.slot(end, expected));
        };
        for links in [removed, added, rewritten] {
            let mut expected = [0; 2];
            self.list(links, |out, &link| ends(out, link, &mut expected));
        }
        for moves in moved {
            let mut expected = [0; 2];
            self.list(moves, |out, &(link, follower)| {
                ends(out, link, &mut expected);
                out.number(follower.map_or(0, |far_end| far_end.index() + 1));
            });
        }
    }

    fn queue(
        &mut self,
        QueueEdit { of, len, rows, departed, expiring, cursors }: &'a QueueEdit,
        types: &[TypeEdit],
    ) {
        self.number(*of);
        self.number(*len);
        self.rows(rows);
        if types[*of].saved.kind == Kind::Component {
            put_bytes(&mut self.bytes, &pack_handles(departed));
        }
        self.number(*expiring);
        self.list(cursors, |out, (reader, seen)| {
            out.text(reader);
            out.number(seen.map_or(0, |seen| seen + 1));
        });
    }

    fn record(&mut self, RecordEdit { of, reader, change, toggles }: &'a RecordEdit) {
        self.number(*of);
        self.text(reader);
        self.bytes.push((*change == Change::Changed).into());
        self.optional_list(toggles.as_deref(), |out, (table, rows)| {
            out.number(*table);
            out.rows(rows);
        });
    }
}
