//! Making a selection, a window of candidates at a time.
//!
//! Who holds a sparse component is as good as random, so a branch on it would often be mispredicted. Instead each
//! term is asked of 64 candidates at once, for a word of answers, and only then are the rows written down.

use super::super::kept::{Inputs, trim};
use super::super::spans::Span;
use super::super::state::{MatchedTables, TableMatch};
use super::climb::Climber;
use super::words::{extend_by_bits, extend_rows, word_of};
use super::{Found, Group, List, Lookup, Sieve, Source, WORD};
use crate::raw::{EntityIndex, Location, Row, SparseSet, Structure, TableId, TypeInfo, low_bits, ones};
use std::sync::Arc;

/// Windows start at one word and grow to this, in a table and in a list of entities. The latter are longer, so that
/// entities from many tables still make groups of some length.
const TABLE_WINDOW: usize = 16 * WORD;
const LIST_WINDOW: usize = 256 * WORD;
/// A window is cut into runs if they are this long on average, since only a loop over a run is vectorised.
const LONG_RUN: usize = 32;

/// One look-up's answers for a word of entities.
struct Answers {
    lookup: Lookup,
    climber: Option<Climber>,
    found: [Found; WORD],
    /// A bit for each that is something.
    present: u64,
}

impl Answers {
    /// `candidates` counts the entities that it may be asked about.
    fn of(matched: &MatchedTables, candidates: impl Fn() -> usize) -> Vec<Answers> {
        let blank = |&lookup: &Lookup| Answers {
            lookup,
            climber: lookup.climb.map(|climb| Climber::new(lookup.component, climb, candidates())),
            found: [Found::NOTHING; WORD],
            present: 0,
        };
        matched.lookups.iter().map(blank).collect()
    }

    /// Answers at least for the `open` entities.
    fn look_up(
        &mut self,
        structure: &Structure,
        sieve: &dyn Sieve,
        entities: &[EntityIndex],
        origin: Origin,
        open: u64,
    ) {
        let found = &mut self.found[..entities.len()];
        if let Some(climber) = &mut self.climber {
            let first = if let Origin::Table(first) = origin { Some(first) } else { None };
            self.present = climber.locate(structure, sieve, entities, first, open, found);
        } else if let Some(set) = structure.sparse_set(self.lookup.component.index) {
            rows_in(set, entities, found);
            self.present = word_of(found, Found::is_something);
        }
    }
}

/// Kept apart, so that the compiler knows that writing `found` leaves the set as it is.
#[inline(never)]
fn rows_in(set: &SparseSet, entities: &[EntityIndex], found: &mut [Found]) {
    found.iter_mut().zip(entities).for_each(|(found, &entity)| *found = Found::in_set(set.row(entity)));
}

impl List {
    fn add_found(&mut self, answers: &[Answers], word: u64) {
        match answers {
            [] => {}
            [only] if word == !0 => self.found.extend_from_slice(&only.found),
            [only] => extend_by_bits(&mut self.found, word, |bit| only.found[bit]),
            _ => {
                let first = self.found.len();
                self.found.resize(first + word.count_ones() as usize * answers.len(), Found::NOTHING);
                for (term, answers_of_term) in answers.iter().enumerate() {
                    let rows = self.found[first..].chunks_exact_mut(answers.len());
                    rows.zip(ones(word)).for_each(|(row, bit)| row[term] = answers_of_term.found[bit]);
                }
            }
        }
    }

    fn add_group(&mut self, table: TableId, end: usize, is_run: bool) {
        if end > self.len() {
            self.groups.push(Group::new(table, self.len()..end, is_run));
        }
    }

    /// Groups the new rows, of which `tables` has each one's table. Tables come in the order of their first rows.
    fn group_by_table(&mut self, tables: &[TableId], table_count: usize) {
        let first = self.len();
        let Some(&first_table) = tables.first() else { return };
        if tables.len() <= WORD || tables.iter().fold(true, |same, &table| same & (table == first_table)) {
            for neighbours in tables.chunk_by(|left, right| left == right) {
                self.add_group(neighbours[0], self.len() + neighbours.len(), false);
            }
            return;
        }
        // A counting sort: each table's count becomes the place of its next row.
        let mut places = vec![0_u32; table_count];
        let mut order = Vec::new();
        for &table in tables {
            if places[table.index()] == 0 {
                order.push(table);
            }
            places[table.index()] += 1;
        }
        for table in order {
            let count = std::mem::replace(&mut places[table.index()], self.len() as u32);
            self.add_group(table, self.len() + count as usize, false);
        }
        let stride = self.found.len() / self.rows.len();
        let rows = self.rows[first..].to_vec();
        let found = self.found[first * stride..].to_vec();
        for (from, &table) in tables.iter().enumerate() {
            let to = places[table.index()] as usize;
            places[table.index()] += 1;
            self.rows[to] = rows[from];
            (0..stride).for_each(|term| self.found[to * stride + term] = found[from * stride + term]);
        }
    }
}

/// A selection of which some windows have been listed. It must always be given the same state and structure.
pub(super) struct Builder {
    pub list: List,
    inputs: Inputs,
    source: Source,
    /// For `Source::Tables`, a position among the matching tables.
    next_table: usize,
    /// A row of that table, or a position in the source's list.
    next: usize,
    window: usize,
    answers: Vec<Answers>,
    /// For a window of entities, the table of each that matched.
    tables: Vec<TableId>,
}

impl Builder {
    pub fn new(
        matched: &MatchedTables,
        structure: &Structure,
        source: Source,
        mut list: List,
        inputs: Inputs,
    ) -> Box<Builder> {
        if let Source::Entities(entities) = &source {
            assert!(entities.is_sorted_by(|left, right| left < right));
        }
        list.groups.clear();
        list.rows.clear();
        list.found.clear();
        let answers = Answers::of(matched, || match &source {
            Source::Tables => matched.spans.iter().map(|span| span.rows(structure).len()).sum(),
            Source::Holders(info) => structure.sparse_set(info.index).map_or(0, |set| set.table().len()),
            Source::Entities(entities) => entities.len(),
        });
        let tables = Vec::new();
        Box::new(Builder { list, inputs, source, next_table: 0, next: 0, window: WORD, answers, tables })
    }

    /// Lists the matches among the next candidates, and says whether they were the last.
    pub fn add_window(&mut self, matched: &MatchedTables, structure: &Structure, sieve: &dyn Sieve) -> bool {
        // This drops the spare row, and whatever a window that panicked left behind.
        self.list.rows.truncate(self.list.len());
        self.list.found.truncate(self.list.len() * self.answers.len());
        let mut window =
            Window { list: &mut self.list, answers: &mut self.answers, matched, structure, sieve };
        let start = self.next;
        let is_done = if let Source::Tables = self.source {
            if let Some(span) = matched.spans.get(self.next_table) {
                let entities = structure.table(span.table).entities();
                self.next = entities.len().min(start + self.window.min(TABLE_WINDOW));
                let entities = &entities[start..self.next];
                if self.next == structure.table(span.table).len() {
                    (self.next_table, self.next) = (self.next_table + 1, 0);
                }
                window.add_rows(span.table, start, entities);
            }
            self.next_table == matched.spans.len()
        } else {
            let (set, entities) = match &self.source {
                Source::Holders(info) => {
                    let holders = structure.sparse_set(info.index).map(|set| set.table().entities());
                    (Some(*info), holders.unwrap_or_default())
                }
                Source::Entities(entities) => (None, &entities[..]),
                Source::Tables => unreachable!("handled above"),
            };
            self.next = entities.len().min(start + self.window);
            window.add_entities(set, start, &entities[start..self.next], &mut self.tables);
            self.next == entities.len()
        };
        self.list.rows.push(Row::NONE);
        self.window = LIST_WINDOW.min(self.window * 4);
        is_done
    }

    /// Keeps the list for later loops. It has had its last window.
    pub fn finish(self, matched: &MatchedTables) -> Arc<List> {
        let Builder { mut list, inputs, .. } = self;
        trim(&mut list.groups);
        trim(&mut list.rows);
        trim(&mut list.found);
        matched.selection.put(inputs, list)
    }
}

/// What is known of a word of candidates.
#[derive(Clone, Copy)]
enum Origin {
    /// They are in neighbouring rows, from this one on.
    Table(Location),
    /// Likewise, in the set of a sparse component.
    Set(&'static TypeInfo, usize),
    Anywhere,
}

struct Window<'a> {
    list: &'a mut List,
    answers: &'a mut [Answers],
    matched: &'a MatchedTables,
    structure: &'a Structure,
    sieve: &'a dyn Sieve,
}

impl Window<'_> {
    /// Those of a word of entities that match, of which the `open` ones are in matching tables. It leaves their
    /// answers to the look-ups.
    fn test(&mut self, entities: &[EntityIndex], mut open: u64, origin: Origin) -> u64 {
        let first_row_in = |info| match origin {
            Origin::Set(held, first) if held == info => Some(first),
            _ => None,
        };
        for &(info, is_held) in &self.matched.unfetched_bounds {
            if is_held && first_row_in(info).is_some() {
                continue;
            }
            let set = self.structure.sparse_set(info.index).filter(|set| !set.table().is_empty());
            let holders = set.map_or(0, |set| word_of(entities, |entity| set.row(entity).is_some()));
            open &= if is_held { holders } else { !holders };
        }
        open &= self.sieve.keep(entities, open);
        for answers in self.answers.iter_mut() {
            if open == 0 {
                break;
            }
            if let Some(first) = first_row_in(answers.lookup.component).filter(|_| answers.climber.is_none())
            {
                // Only the answers of the open entities are used, and those are rows of the set.
                let rows = answers.found[..entities.len()].iter_mut().zip(first..);
                rows.for_each(|(found, row)| *found = Found::in_set(Some(Row::new(row))));
                answers.present = !0;
            } else {
                answers.look_up(self.structure, self.sieve, entities, origin, open);
            }
            if answers.lookup.is_required {
                open &= answers.present;
            }
        }
        open
    }

    /// Splits a full word by what its first two optional look-ups found. A loop's body is likely to branch on that,
    /// and then guesses wrong once for each part, and not for every other row.
    fn parts(&self, word: u64, is_full: bool) -> impl Iterator<Item = u64> + use<> {
        // A transient component does not rewind, so it must have no say in the order.
        let splits = |lookup: Lookup| is_full && !lookup.is_required && !lookup.component.options.transient;
        let optional = self.answers.iter().filter(|answers| splits(answers.lookup));
        let mut present = optional.map(|answers| answers.present).chain(std::iter::repeat(0));
        let [a, b] = [(); 2].map(|()| present.next().unwrap_or(0));
        [!a & !b, !a & b, a & b, a & !b].into_iter().map(move |part| part & word).filter(|&part| part != 0)
    }

    /// `entities` are those of a matching table, from row `first` on.
    fn add_rows(&mut self, table: TableId, first: usize, entities: &[EntityIndex]) {
        let mut dropped = [0; TABLE_WINDOW / WORD];
        let mut is_in_order = true;
        for (at, entities) in entities.chunks(WORD).enumerate() {
            let all = low_bits(entities.len());
            let word =
                self.test(entities, all, Origin::Table(Location { table, row: Row::new(first + at * WORD) }));
            dropped[at] = all & !word;
            for part in self.parts(word, entities.len() == WORD) {
                is_in_order &= part == word;
                extend_rows(&mut self.list.rows, part, first + at * WORD);
                self.list.add_found(self.answers, part);
            }
        }
        let start = self.list.len();
        let gaps = entities.len() - (self.list.rows.len() - start);
        let has_runs = is_in_order && gaps * LONG_RUN <= entities.len();
        if has_runs {
            let gaps =
                dropped.iter().enumerate().flat_map(|(at, &word)| ones(word).map(move |bit| at * WORD + bit));
            gaps.enumerate().for_each(|(before, gap)| self.list.add_group(table, start + gap - before, true));
        }
        self.list.add_group(table, self.list.rows.len(), has_runs);
    }

    /// `entities` all differ from each other and from those of earlier windows. If they are holders from a
    /// set, they start at its row `start`.
    fn add_entities(
        &mut self,
        set: Option<&'static TypeInfo>,
        start: usize,
        entities: &[EntityIndex],
        tables: &mut Vec<TableId>,
    ) {
        let slots = self.structure.slots().all();
        let mut places = [Location { table: TableId::NONE, row: Row::NONE }; WORD];
        tables.clear();
        for (at, entities) in entities.chunks(WORD).enumerate() {
            places.iter_mut().zip(entities).for_each(|(place, entity)| *place = slots[entity.index()].at);
            let matches = |place: Location| self.matched.table_match(place.table) != TableMatch::Nothing;
            let (found, first) = (&places[..entities.len()], places[0]);
            let open = match found.iter().fold(true, |same, place| same & (place.table == first.table)) {
                true if matches(first) => low_bits(entities.len()),
                true => continue,
                false => word_of(found, matches),
            };
            let word = self.test(
                entities,
                open,
                set.map_or(Origin::Anywhere, |info| Origin::Set(info, start + at * WORD)),
            );
            for part in self.parts(word, entities.len() == WORD) {
                extend_by_bits(&mut self.list.rows, part, |bit| places[bit].row);
                extend_by_bits(tables, part, |bit| places[bit].table);
                self.list.add_found(self.answers, part);
            }
        }
        self.list.group_by_table(tables, self.structure.tables().len());
    }
}

/// Every row of some checked spans, with a group for each span. Panics on one outside the sparse bounds.
pub(super) fn list_spans(
    matched: &MatchedTables,
    structure: &Structure,
    spans: &[Span],
    sieve: &dyn Sieve,
) -> List {
    let mut list = List::default();
    let mut entities = Vec::new();
    for span in spans {
        list.rows.extend(span.rows(structure).map(Row::new));
        list.add_group(span.table, list.rows.len(), true);
        entities.extend_from_slice(span.entities(structure));
    }
    list.rows.push(Row::NONE);
    let mut answers = Answers::of(matched, || entities.len());
    for entities in entities.chunks(WORD) {
        for &(info, is_held) in &matched.sparse_bounds {
            let set = structure.sparse_set(info.index);
            assert!(entities.iter().all(|&entity| set.and_then(|set| set.row(entity)).is_some() == is_held));
        }
        let all = low_bits(entities.len());
        answers
            .iter_mut()
            .for_each(|answers| answers.look_up(structure, sieve, entities, Origin::Anywhere, all));
        list.add_found(&answers, all);
    }
    list
}
