//! Encodes all the values of one type, for a save or a delta.
//!
//! They share one shape, so they are packed together, wherever they lie. If the quick way of packing gives up on them,
//! or they are bound for JSON, they are spelled out one by one.

use super::rehearsal::Rehearsal;
use super::types::check_savable;
use crate::Error;
use crate::codec::{Attempt, EncodedValues, Encoder, Packer, ValuesBuilder};
use crate::raw::{Page, Pages, TypeInfo, ValueRef};
use crate::save::Format;

/// How many values tell the size of the rest.
const SAMPLE: usize = 256;

/// Where the values of one type come from.
pub(crate) enum ValueSource<'a> {
    Columns(Vec<&'a Pages<Page>>),
    /// A tag's one value, so many times.
    Repeated(ValueRef<'a>, usize),
    Picked(Vec<ValueRef<'a>>),
}

impl<'a> ValueSource<'a> {
    pub fn column(pages: &'a Pages<Page>) -> ValueSource<'a> {
        ValueSource::Columns(vec![pages])
    }

    fn len(&self) -> usize {
        match self {
            ValueSource::Columns(columns) => columns.iter().map(|pages| pages.len()).sum(),
            ValueSource::Repeated(_, count) => *count,
            ValueSource::Picked(values) => values.len(),
        }
    }

    fn get(&self, mut row: usize) -> ValueRef<'a> {
        match self {
            ValueSource::Columns(columns) => {
                let mut is_before = |pages: &Pages<Page>| row.checked_sub(pages.len()).map(|left| row = left);
                let pages = columns.iter().find(|pages| is_before(pages).is_none());
                pages.and_then(|pages| pages.value(row)).expect("a row of these columns")
            }
            ValueSource::Repeated(value, _) => *value,
            ValueSource::Picked(values) => values[row],
        }
    }

    fn try_for_each<E>(&self, mut visit: impl FnMut(usize, ValueRef<'a>) -> Result<(), E>) -> Result<(), E> {
        match self {
            ValueSource::Columns(columns) => {
                let values = columns.iter().flat_map(|pages| pages.values());
                values.enumerate().try_for_each(|(row, value)| visit(row, value))
            }
            _ => (0..self.len()).try_for_each(|row| visit(row, self.get(row))),
        }
    }

    fn pack(&self, info: &TypeInfo, to: &mut Packer) -> Attempt {
        match self {
            _ if info.impls.fieldless => to.write_nulls(self.len()),
            ValueSource::Columns(columns) => (columns.iter().flat_map(|pages| pages.pages()))
                .try_for_each(|page| page.with_values(|values| info.functions.pack(values, to))),
            _ => self.try_for_each(|_, value| info.functions.pack(value.into(), to)),
        }
    }
}

/// Refuses a value that would not load again, which `place` names by its position.
pub(in crate::save) fn encode(
    info: &'static TypeInfo,
    source: &ValueSource<'_>,
    format: Format,
    place: &dyn Fn(usize) -> String,
) -> Result<EncodedValues, Error> {
    let total = source.len();
    if total == 0 {
        return Ok(ValuesBuilder::new().finish());
    }
    check_savable(info)?;
    let rehearsal = Rehearsal::new(info).map_err(|fault| fault.at(place(0)))?;
    let feed = &mut |to: &mut Packer, only: Option<usize>| match only {
        Some(row) => ValueSource::Repeated(source.get(row), 1).pack(info, to),
        None => source.pack(info, to),
    };
    if let Some((packed, novel)) = (format == Format::Binary).then(|| Packer::run(total, feed)).flatten() {
        if rehearsal.passes_as_packed(&packed, novel.len()) {
            return Ok(packed.into());
        }
        // Only a value that has shown something new can be in doubt.
        let mut scratch = Encoder::plain();
        for row in novel {
            rehearsal.write(source.get(row), &mut scratch, row == 0).map_err(|fault| fault.at(place(row)))?;
        }
        return Ok(packed.into());
    }
    let mut values = ValuesBuilder::new();
    source.try_for_each(|row, value| {
        if row == SAMPLE {
            values.reserve_for(total);
        }
        rehearsal.write(value, values.push(), row == 0).map_err(|fault| fault.at(place(row)))
    })?;
    Ok(values.finish())
}
