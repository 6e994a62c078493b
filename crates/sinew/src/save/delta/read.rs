//! Reads a delta, and checks all that needs neither the types nor the earlier state.
//!
//! No count is believed before the bytes for it are there. Types are listed once, in order, and are numbers from then
//! on, so that no long name is compared twice.

use std::collections::HashSet;
use std::sync::Arc;

use super::MARK;
use super::edits::{Edits, QueueEdit, RecordEdit, TableEdit, TypeEdit};
use super::write::{KINDS, MOST_LISTED};
use crate::codec::fault::{AtPlace, Fault, Result, fault};
use crate::codec::wire::{Wire, unfold_sign, unpack_handles};
use crate::codec::{EncodedValues, PackedValues, Shape, ShapeBudget, SharedBytes, ValuesBuilder, hash_bytes};
use crate::kind::Kind;
use crate::raw::{Change, EntityIndex, ListEdit, RowMask};
use crate::relation::{LinkScript, fault_in_name};
use crate::save::values::{MAX_READERS, SavedDefinition, SavedType};

pub(super) fn read(bytes: &[u8]) -> Result<Edits> {
    match *bytes {
        [first, version, ..] if first == MARK[0] && version > MARK[1] => {
            return Err(fault!(
                "the delta has format version {version}, but this program reads only up to {}",
                MARK[1]
            ));
        }
        _ if !bytes.starts_with(&MARK) => {
            return Err(fault!(
                "this is not a Sinew delta: it starts with \"{}\"",
                bytes[..bytes.len().min(8)].escape_ascii()
            ));
        }
        _ => {}
    }
    let whole =
        bytes.split_last_chunk().filter(|(hashed, hash)| hash_bytes(hashed) == u64::from_le_bytes(**hash));
    let Some(body) = whole.and_then(|(hashed, _)| hashed.get(MARK.len()..)) else {
        return Err(fault!(
            "the delta is damaged or cut short: its {} bytes fail their integrity check",
            bytes.len()
        ));
    };
    let body = SharedBytes::new(body.to_vec());
    let mut from = DeltaReader {
        body: &body,
        rest: Wire(&body),
        shapes: Vec::new(),
        shape_budget: ShapeBudget::default(),
        types: Vec::new(),
        unused: Vec::new(),
    };
    from.edits().map_err(|fault| {
        fault.at(format_args!("byte {} of the delta", MARK.len() + body.len() - from.rest.0.len()))
    })
}

struct DeltaReader<'a> {
    body: &'a SharedBytes,
    rest: Wire<'a>,
    shapes: Vec<Arc<Shape>>,
    shape_budget: ShapeBudget,
    types: Vec<TypeEdit>,
    /// For each type, how many of its values no edit has used yet.
    unused: Vec<usize>,
}

#[cold]
fn malformed() -> Fault {
    fault!("it is not well formed")
}

fn check_ascending<'a, T, K: Ord>(items: &'a [T], key: impl Fn(&'a T) -> K, what: &str) -> Result<()> {
    match items.is_sorted_by(|left, right| key(left) < key(right)) {
        true => Ok(()),
        false => Err(fault!("the {what} are out of order, or one is listed twice")),
    }
}

impl<'a> DeltaReader<'a> {
    #[inline]
    fn need<T>(&mut self, read: impl FnOnce(&mut Wire<'a>) -> Option<T>) -> Result<T> {
        read(&mut self.rest).ok_or_else(malformed)
    }

    #[inline]
    fn number(&mut self) -> Result<usize> {
        Ok(self.need(Wire::small_number)? as usize)
    }

    fn text(&mut self) -> Result<String> {
        self.need(Wire::text).map(str::to_owned)
    }

    /// So many items, each of at least a byte.
    fn items<T>(&mut self, count: usize, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..count).map(|_| read(self)).collect()
    }

    fn list<T>(&mut self, read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.need(Wire::count)?;
        self.items(count, read)
    }

    fn optional_list<T>(&mut self, read: impl FnMut(&mut Self) -> Result<T>) -> Result<Option<Vec<T>>> {
        self.need(Wire::flag)?.then(|| self.list(read)).transpose()
    }

    #[inline]
    fn slot(&mut self, expected: &mut i64) -> Result<EntityIndex> {
        let index = unfold_sign(self.need(Wire::number)?).checked_add(*expected);
        let index = index.filter(|index| (0..u32::MAX.into()).contains(index)).ok_or_else(malformed)?;
        *expected = index + 1;
        Ok(EntityIndex::new(index as usize))
    }

    fn rows(&mut self) -> Result<RowMask> {
        let (mut rows, mut next) = (RowMask::default(), 0);
        for _ in 0..self.need(Wire::count)? {
            let code = self.need(Wire::number)?;
            let bits = match code & 7 {
                0 => Some(!0),
                count @ 1..=MOST_LISTED => (0..count)
                    .try_fold(0, |bits, _| Some(bits | 1_u64.checked_shl(self.rest.byte()?.into())?)),
                _ => self.rest.array().map(u64::from_le_bytes),
            };
            let word = next + (code >> 3);
            let bits =
                bits.filter(|&bits| bits != 0 && word < RowMask::MAX_WORDS as u64).ok_or_else(malformed)?;
            rows.push_word(word as usize, bits);
            next = word + 1;
        }
        Ok(rows)
    }

    fn list_edit<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<ListEdit<T>> {
        let (len, rows) = (self.number()?, self.rows()?);
        Ok(ListEdit { len, items: self.items(rows.len(), item)?, rows })
    }

    fn entities(&mut self) -> Result<ListEdit> {
        let mut expected = 0;
        self.list_edit(|from| from.slot(&mut expected))
    }

    /// The number of a type with one of these roles.
    fn type_of(&mut self, kinds: &[Kind]) -> Result<usize> {
        let of = self.number()?;
        match self.types.get(of) {
            Some(edit) if kinds.contains(&edit.saved.kind) => Ok(of),
            _ => Err(fault!("type {of} is not a {} of this delta", kinds[0].noun())),
        }
    }

    fn use_values(&mut self, of: usize, count: usize) -> Result<()> {
        let left = self.unused[of].checked_sub(count);
        self.unused[of] =
            left.ok_or_else(|| fault!("there are too few values of {}", self.types[of].saved.name))?;
        Ok(())
    }

    fn edits(&mut self) -> Result<Edits> {
        let start = u64::from_le_bytes(self.need(Wire::array)?);
        let end = u64::from_le_bytes(self.need(Wire::array)?);
        self.types = self.list(DeltaReader::type_edit)?;
        check_ascending(&self.types, |edit| (edit.saved.kind, &edit.saved.name), "types")?;
        // A resource uses its one value.
        let unused =
            |edit: &TypeEdit| edit.values.len().saturating_sub((edit.saved.kind == Kind::Resource).into());
        self.unused = self.types.iter().map(unused).collect();

        let generations = self.list_edit(|from| from.need(Wire::small_number))?;
        let free = self.entities()?;
        let revived = self
            .optional_list(|from| Ok((EntityIndex::new(from.number()?), from.need(Wire::small_number)?)))?;
        let tables = self.list(DeltaReader::table)?;
        if HashSet::<_>::from_iter(tables.iter().map(|table| &table.types)).len() < tables.len() {
            return Err(fault!("a table is listed twice"));
        }
        let relations = self.list(DeltaReader::relation)?;
        check_ascending(&relations, |relation| relation.0, "relations")?;
        let mut expected = 0;
        let names = self.list(|from| Ok((from.slot(&mut expected)?, from.name()?)))?;
        check_ascending(&names, |name| name.0, "names")?;
        let queues = self.list(DeltaReader::queue)?;
        check_ascending(&queues, |queue| queue.of, "queues")?;
        let records = self.list(|from| from.record(&tables))?;
        check_ascending(&records, RecordEdit::key, "change records")?;
        if records.len() > 2 * MAX_READERS {
            return Err(fault!("there are {} change records, and the limit is {MAX_READERS}", records.len()));
        }

        if let Some((edit, _)) = self.types.iter().zip(&self.unused).find(|(_, unused)| **unused > 0) {
            return Err(fault!("there are too many values of {}", edit.saved.name));
        }
        if !self.rest.0.is_empty() {
            return Err(fault!("there is more after the end of the data"));
        }
        let types = std::mem::take(&mut self.types);
        Ok(Edits { start, end, types, generations, free, revived, tables, relations, names, queues, records })
    }

    fn type_edit(&mut self) -> Result<TypeEdit> {
        let byte = self.need(|rest| rest.byte().filter(|byte| byte >> 6 == 0))?;
        let kind = KINDS[usize::from(byte & 3)];
        let [is_sparse, is_tag, is_symmetric, is_defined] = [2, 3, 4, 5].map(|bit| byte >> bit & 1 == 1);
        let (name, version) = (self.text()?, self.need(Wire::small_number)?);
        if version == 0 || (is_sparse && kind != Kind::Component) || (is_symmetric && kind != Kind::Relation)
        {
            return Err(malformed());
        }
        let definition = is_defined.then(|| SavedDefinition::from_text(kind, &name, self.need(Wire::text)?));
        let (definition, values) = (definition.transpose().at(&name)?, self.values().at(&name)?);
        Ok(TypeEdit {
            saved: SavedType { name, kind, version, is_sparse, is_tag, is_symmetric },
            definition,
            values,
        })
    }

    fn values(&mut self) -> Result<EncodedValues> {
        let len = self.need(Wire::number)?;
        if len == 0 {
            return Ok(ValuesBuilder::new().finish());
        }
        let Some(shape) = self.number()?.checked_sub(1) else {
            let keys = self.list(|from| from.need(Wire::text).map(Box::from))?;
            return EncodedValues::from_spelled(len, keys, self.body.part(self.need(Wire::bytes)?));
        };
        if shape == self.shapes.len() {
            let new = self.need(Wire::bytes)?;
            self.shapes.push(Arc::new(Shape::parse(self.shape_budget.spend(new)?)?));
        }
        let bytes = self.body.part(self.need(Wire::bytes)?);
        let packed = PackedValues::new(self.shapes.get(shape).ok_or_else(malformed)?, len, bytes)?;
        packed.check()?;
        Ok(packed.into())
    }

    fn table(&mut self) -> Result<TableEdit> {
        let types = self.list(|from| from.type_of(&[Kind::Component]))?;
        check_ascending(&types, |&of| of, "components of a table")?;
        if types.len() > 1 && types.iter().any(|&of| self.types[of].saved.is_sparse) {
            return Err(fault!("a sparse component is in a table"));
        }
        let entities = self.entities()?;
        let column = |&of: &usize| {
            let rows = match if self.types[of].saved.is_tag { 0 } else { self.need(Wire::byte)? } {
                0 => RowMask::default(),
                1 => entities.rows.clone(),
                2 => self.rows()?,
                _ => return Err(malformed()),
            };
            self.use_values(of, rows.len())?;
            if rows.end() > entities.len {
                Err(fault!("a value is past the end of its table"))
            } else {
                Ok(rows)
            }
        };
        let columns = types.iter().map(column).collect::<Result<_>>()?;
        Ok(TableEdit { types, entities, columns })
    }

    fn relation(&mut self) -> Result<(usize, LinkScript)> {
        let of = self.type_of(&[Kind::Relation])?;
        let ends =
            |from: &mut Self, [source, target]: &mut [i64; 2]| Ok([from.slot(source)?, from.slot(target)?]);
        let mut script = LinkScript::default();
        for links in [&mut script.removed, &mut script.added, &mut script.rewritten] {
            let mut expected = [0; 2];
            *links = self.list(|from| ends(from, &mut expected))?;
        }
        for moves in &mut script.moved {
            let mut expected = [0; 2];
            *moves = self.list(|from| {
                Ok((ends(from, &mut expected)?, from.number()?.checked_sub(1).map(EntityIndex::new)))
            })?;
        }
        self.use_values(of, script.value_count())?;
        Ok((of, script))
    }

    fn name(&mut self) -> Result<String> {
        let name = self.text()?;
        match fault_in_name(&name).filter(|_| !name.is_empty()) {
            Some(reason) => Err(fault!("an entity cannot be called {name:?}: {reason}")),
            None => Ok(name),
        }
    }

    fn queue(&mut self) -> Result<QueueEdit> {
        let of = self.type_of(&[Kind::Event, Kind::Component])?;
        let (len, rows) = (self.number()?, self.rows()?);
        let departed = match self.types[of].saved.kind {
            Kind::Event => self.use_values(of, rows.len()).map(|()| Vec::new())?,
            _ => Some(unpack_handles(self.need(Wire::bytes)?)?)
                .filter(|all| all.len() == rows.len())
                .ok_or_else(malformed)?,
        };
        let expiring = self.number()?;
        let cursors = self.list(|from| Ok((from.text()?, from.number()?.checked_sub(1))))?;
        check_ascending(&cursors, |cursor| &cursor.0, "readers")?;
        Ok(QueueEdit { of, len, rows, departed, expiring, cursors })
    }

    fn record(&mut self, tables: &[TableEdit]) -> Result<RecordEdit> {
        let (of, reader) = (self.type_of(&[Kind::Component])?, self.text()?);
        let change = if self.need(Wire::flag)? { Change::Changed } else { Change::Added };
        let toggles = self.optional_list(|from| {
            let (number, rows) = (from.number()?, from.rows()?);
            match tables.get(number) {
                Some(table) if table.types.binary_search(&of).is_ok() && rows.end() <= table.entities.len => {
                    Ok((number, rows))
                }
                _ => Err(fault!("{reader} is to see a change in a row that lacks the component")),
            }
        })?;
        check_ascending(
            toggles.as_deref().unwrap_or_default(),
            |toggle| toggle.0,
            "tables of a change record",
        )?;
        Ok(RecordEdit { of, reader, change, toggles })
    }
}
