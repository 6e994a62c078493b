//! Numbering a query's matches, so that the numbers ascend in its order.
//!
//! Where that is the order of the tables' rows, each table gets a *lane* of seats with some to spare, and a row's seat
//! is its place in the lane. An entity then keeps its seat for as long as its row, and what has changed is found by
//! comparing the rows with the seats, which costs far less than a loop. Any other order is numbered as it comes.

use crate::raw::{EntityIndex, Location, Row, Span, Structure, TableId, ones, word_of_differences};
use std::ops::Range;

/// Lanes are used if at least one row in this many matches.
const ROWS_PER_MATCH: usize = 8;
/// A lane's length is a multiple of this.
const STRETCH: usize = 32;
const VACANT: [EntityIndex; 256] = [EntityIndex::NONE; 256];

/// The lane that each table should have, as if it were the first. A small table also gets a share of spare seats that
/// goes by all the rows, so that making room for it is paid for by the rows that it has gained.
fn wanted_lanes(structure: &Structure, tables: &[Span]) -> impl Iterator<Item = (TableId, Range<usize>)> {
    let share = 16 + count_rows(structure, tables) / (8 * tables.len().max(1));
    tables.iter().map(move |span| {
        (span.table, 0..(span.rows(structure).len() * 9 / 8 + share).next_multiple_of(STRETCH))
    })
}

fn count_rows(structure: &Structure, spans: &[Span]) -> usize {
    spans.iter().map(|span| span.rows(structure).len()).sum()
}

#[derive(Default)]
pub(super) struct Seating {
    /// In the order of the tables, including some that have emptied. None if matches are numbered as they come.
    lanes: Vec<(TableId, Range<usize>)>,
    /// The first row of each stretch of the lanes. They are few enough to stay in the cache, as the slots do not.
    stretches: Vec<Location>,
    /// The matches, if they are numbered as they come.
    spans: Vec<Span>,
    /// By seat, with `NONE` for a vacant one.
    pub occupants: Vec<EntityIndex>,
}

/// Gives `visit` the first seat and the entities of each span. `None` unless they all fit the lanes, in order.
#[inline]
fn for_each_seated<'s>(
    mut lanes: &[(TableId, Range<usize>)],
    structure: &'s Structure,
    spans: &[Span],
    mut visit: impl FnMut(usize, &'s [EntityIndex]) -> Option<()>,
) -> Option<()> {
    let mut next_free = 0;
    for span in spans {
        lanes = &lanes[lanes.iter().position(|lane| lane.0 == span.table)?..];
        let (seats, rows) = (&lanes[0].1, span.rows(structure));
        if seats.start + rows.start < next_free || rows.end > seats.len() {
            return None;
        }
        visit(seats.start + rows.start, span.entities(structure))?;
        next_free = seats.start + rows.end;
    }
    Some(())
}

impl Seating {
    /// The row of a seat that someone has. `None` past the last seat.
    #[inline(always)]
    pub fn place(&self, structure: &Structure, seat: usize) -> Option<Location> {
        match self.stretches.get(seat / STRETCH) {
            Some(&first) => Some(Location { row: Row::new(first.row.index() + seat % STRETCH), ..first }),
            None => Some(structure.slots().location(*self.occupants.get(seat)?)),
        }
    }

    /// Whether this many seats are far more than the tables need.
    fn is_wasteful(seats: usize, structure: &Structure, tables: &[Span]) -> bool {
        seats > 4096 && seats / 3 > wanted_lanes(structure, tables).map(|lane| lane.1.len()).sum()
    }

    /// Gives each of the tables a lane with room to spare. Old lanes stay, as a table that has emptied tends to fill.
    fn lay_lanes(&mut self, structure: &Structure, tables: &[Span]) {
        if Seating::is_wasteful(self.occupants.len(), structure, tables) {
            *self = Seating::default();
        }
        self.lanes.extend(wanted_lanes(structure, tables));
        self.lanes.sort_by(|left, right| {
            let roomier = || right.1.len().cmp(&left.1.len());
            structure.table(left.0).order(structure.table(right.0)).then_with(roomier)
        });
        self.lanes.dedup_by_key(|lane| lane.0);
        let seats = self.lanes.iter_mut().fold(0, |start, (_, seats)| {
            *seats = start..start + seats.len();
            seats.end
        });
        self.stretches.clear();
        for &(table, ref seats) in &self.lanes {
            self.stretches
                .extend((0..seats.len()).step_by(STRETCH).map(|row| Location { table, row: Row::new(row) }));
        }
        self.occupants.clear();
        self.occupants.resize(seats, EntityIndex::NONE);
    }

    /// Seats the `matches`. They can have lanes only if they are among the rows of some `tables`.
    pub fn reseat(&mut self, structure: &Structure, tables: Option<&[Span]>, matches: &[Span]) {
        self.spans.clear();
        if let Some(tables) = tables
            && count_rows(structure, tables) / ROWS_PER_MATCH <= count_rows(structure, matches)
        {
            self.lay_lanes(structure, tables);
            let seated = for_each_seated(&self.lanes, structure, matches, |first, entities| {
                self.occupants[first..][..entities.len()].copy_from_slice(entities);
                Some(())
            });
            if seated.is_some() {
                return;
            }
        }
        self.spans.extend_from_slice(matches);
        self.lanes.clear();
        self.stretches.clear();
        self.occupants.clear();
        matches.iter().for_each(|span| self.occupants.extend_from_slice(span.entities(structure)));
    }

    /// Lists each seat that should have another occupant, with that one. `None` if they are more than `limit`, or the
    /// matches need other lanes, or there are no lanes and anything has changed. So a seat stays with its row.
    pub fn list_changes(
        &self,
        structure: &Structure,
        tables: Option<&[Span]>,
        matches: &[Span],
        limit: usize,
        changes: &mut Vec<(u32, EntityIndex)>,
    ) -> Option<()> {
        if self.lanes.is_empty() {
            let rest = matches
                .iter()
                .try_fold(&self.occupants[..], |rest, span| rest.strip_prefix(span.entities(structure)));
            return (rest?.is_empty() && self.spans == matches).then_some(());
        }
        if Seating::is_wasteful(self.occupants.len(), structure, tables?) {
            return None;
        }
        let mut compared = 0;
        let mut compare_up_to = |first: usize, entities: &[EntityIndex]| {
            for start in (compared..first).step_by(VACANT.len()) {
                self.compare(start, &VACANT[..VACANT.len().min(first - start)], limit, changes)?;
            }
            compared = first + entities.len();
            self.compare(first, entities, limit, changes)
        };
        for_each_seated(&self.lanes, structure, matches, &mut compare_up_to)?;
        compare_up_to(self.occupants.len(), &[])
    }

    #[inline]
    fn compare(
        &self,
        first: usize,
        entities: &[EntityIndex],
        limit: usize,
        changes: &mut Vec<(u32, EntityIndex)>,
    ) -> Option<()> {
        let mut list = |old: &[EntityIndex], new: &[EntityIndex], first: usize| {
            ones(word_of_differences(old, new)).for_each(|at| changes.push(((first + at) as u32, new[at])));
            (changes.len() <= limit).then_some(())
        };
        let (old, old_rest) = self.occupants[first..][..entities.len()].as_chunks::<64>();
        let (new, new_rest) = entities.as_chunks::<64>();
        for (at, (old, new)) in old.iter().zip(new).enumerate() {
            list(old, new, first + at * 64)?;
        }
        // The short spans of a sparse filter seldom differ.
        if old_rest == new_rest { Some(()) } else { list(old_rest, new_rest, first + old.len() * 64) }
    }
}
