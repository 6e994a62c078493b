//! Encodes all the values of one type, for a save or a delta.
//!
//! They share one shape, so they are packed together, wherever they lie. If the quick way of packing gives up on them,
//! or they are bound for JSON, they are spelled out one by one.

use super::rehearsal::Rehearsal;
use super::types::check_savable;
use crate::Error;
use crate::codec::{Attempt, EncodedValues, Packer, ValuesBuilder};
use crate::raw::{Page, Pages, TypeInfo, ValueRef};
use crate::save::Format;

/// How many values tell the size of the rest.
const SAMPLE: usize = 256;

/// Where the values of one column come from.
pub(crate) enum ValueSource<'a> {
    Column(&'a Pages<Page>),
    /// A tag's one value, so many times.
    Repeated(ValueRef<'a>, usize),
    Picked(Vec<ValueRef<'a>>),
}

impl<'a> ValueSource<'a> {
    pub fn len(&self) -> usize {
        match self {
            ValueSource::Column(pages) => pages.len(),
            ValueSource::Repeated(_, count) => *count,
            ValueSource::Picked(values) => values.len(),
        }
    }

    fn get(&self, row: usize) -> ValueRef<'a> {
        match self {
            ValueSource::Column(pages) => pages.value(row).expect("a row of this column"),
            ValueSource::Repeated(value, _) => *value,
            ValueSource::Picked(values) => values[row],
        }
    }

    fn try_for_each<E>(&self, mut visit: impl FnMut(usize, ValueRef<'a>) -> Result<(), E>) -> Result<(), E> {
        match self {
            ValueSource::Column(pages) => {
                pages.values().enumerate().try_for_each(|(row, value)| visit(row, value))
            }
            _ => (0..self.len()).try_for_each(|row| visit(row, self.get(row))),
        }
    }

    fn pack(&self, info: &TypeInfo, to: &mut Packer) -> Attempt {
        match self {
            _ if info.impls.fieldless => to.write_nulls(self.len()),
            ValueSource::Column(pages) => {
                pages.pages().try_for_each(|page| page.with_values(|values| info.functions.pack(values, to)))
            }
            _ => self.try_for_each(|_, value| info.functions.pack(value.into(), to)),
        }
    }
}

/// Names a value that fails, by the number of its source and its row there.
pub(crate) type ValueNamer<'a> = &'a dyn Fn(usize, usize) -> String;

/// Gives a column for each source. Refuses a value that would not load again.
pub(in crate::save) fn encode(
    info: &'static TypeInfo,
    sources: &[ValueSource<'_>],
    format: Format,
    place: ValueNamer<'_>,
) -> Result<Vec<EncodedValues>, Error> {
    let total: usize = sources.iter().map(ValueSource::len).sum();
    if total == 0 {
        return Ok(sources.iter().map(|_| ValuesBuilder::new().finish()).collect());
    }
    check_savable(info)?;
    let mut rehearsal = Rehearsal::new(info).map_err(|fault| fault.at(place(0, 0)))?;
    let feed = &mut |to: &mut Packer| {
        sources.iter().try_for_each(|source| source.pack(info, to).map(|()| to.end_column()))
    };
    let Some((packed, novel)) = (format == Format::Binary).then(|| Packer::run(total, feed)).flatten() else {
        let spell = |(at, source)| spell(source, &mut rehearsal, &|row| place(at, row));
        return sources.iter().enumerate().map(spell).collect();
    };
    // Only a value that has shown something new can be in doubt.
    let (mut at, mut first) = (0, 0);
    for position in novel {
        while position >= first + sources[at].len() {
            (at, first) = (at + 1, first + sources[at].len());
        }
        let row = position - first;
        spell(&ValueSource::Repeated(sources[at].get(row), 1), &mut rehearsal, &|_| place(at, row))?;
    }
    Ok(packed.into_iter().map(Into::into).collect())
}

fn spell(
    source: &ValueSource<'_>,
    rehearsal: &mut Rehearsal,
    place: &dyn Fn(usize) -> String,
) -> Result<EncodedValues, Error> {
    let mut values = ValuesBuilder::new();
    rehearsal.attend(&mut values.encoder);
    source.try_for_each(|row, value| {
        if row == SAMPLE {
            values.reserve_for(source.len());
        }
        rehearsal.write(value, values.push()).map_err(|fault| fault.at(place(row)))
    })?;
    rehearsal.leave(&mut values.encoder);
    Ok(values.finish())
}
