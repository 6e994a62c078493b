//! Listing the matches among one window of candidates.
//!
//! Who holds a sparse component is as good as random, so a branch on it would often be mispredicted. Instead each
//! term is asked of the whole window, for a bit each, and only then are the rows written down.

use super::super::state::{MatchedTables, TableMatch};
use super::climb::Climber;
use super::holder_rows::HolderRows;
use super::words::{extend_rows, gaps};
use super::{Answer, BLANK_ANSWERS, Lookup, RowGroup, RowList, Sieve, WORD};
use crate::raw::{
    EntityIndex, Location, Row, RowWord, SparseSet, Structure, TableId, TypeInfo, low_bits, word_of,
};

/// A window is cut into runs if they are this long on average, since only a loop over a run is vectorised.
const LONG_RUN: usize = 32;
/// How many optional look-ups a window is split by.
pub(super) const SPLITS: usize = 2;

/// The memory that a window needs, which serves the next one too.
#[derive(Default)]
pub(super) struct Workspace {
    /// A bit for each candidate that has passed every term so far.
    open: Vec<u64>,
    /// For each look-up that splits the window, a bit for each candidate for which it found something.
    present: [Vec<u64>; SPLITS],
    /// Those of the open candidates that are being listed, as bits and as positions in the window.
    part: Vec<u64>,
    picks: Vec<Row>,
    /// For each look-up, if it climbs.
    climbers: Vec<Option<Climber>>,
    holder_rows: HolderRows,
    /// Where the candidates are, unless they come from a table.
    places: Vec<Location>,
    by_table: TableSort,
}

impl Workspace {
    /// Gets ready for a new list. `candidates` counts the entities of all its windows.
    #[inline]
    pub fn begin(&mut self, matched: &MatchedTables, structure: &Structure, candidates: impl Fn() -> usize) {
        if self.climbers.is_empty() {
            let climber = |lookup: &Lookup| Some(Climber::new(lookup.component, lookup.climb?));
            self.climbers.extend(matched.lookups.iter().map(climber));
        }
        self.holder_rows.begin();
        self.climbers.iter_mut().flatten().for_each(|climber| climber.begin(structure, candidates()));
    }
}

/// A counting sort of candidates by their tables, which come in the order of their first candidates.
#[derive(Default)]
struct TableSort {
    /// By table, and all 0 between sorts.
    counts: Vec<u32>,
    tables: Vec<TableId>,
    sorted: Vec<Row>,
}

impl TableSort {
    fn sort(&mut self, picks: &mut Vec<Row>, places: &[Location], table_count: usize) {
        self.counts.resize(table_count, 0);
        let counts = &mut self.counts[..];
        for table in picks.iter().map(|pick| places[pick.index()].table) {
            if counts[table.index()] == 0 {
                self.tables.push(table);
            }
            counts[table.index()] += 1;
        }
        // Each table's count becomes the place of its next candidate.
        self.tables
            .iter()
            .fold(0, |place, table| place + std::mem::replace(&mut counts[table.index()], place));
        self.sorted.resize(picks.len(), Row::NONE);
        for &pick in picks.iter() {
            let place = &mut counts[places[pick.index()].table.index()];
            self.sorted[*place as usize] = pick;
            *place += 1;
        }
        self.tables.drain(..).for_each(|table| counts[table.index()] = 0);
        std::mem::swap(picks, &mut self.sorted);
    }
}

/// What is known of a window's candidates.
#[derive(Clone, Copy)]
enum Provenance {
    /// They are in neighbouring rows, from this one on.
    Table(Location),
    /// Likewise, in the set of a sparse component.
    Set(&'static TypeInfo, usize),
    Anywhere,
}

impl Provenance {
    #[inline]
    fn first_row_in(self, component: &'static TypeInfo) -> Option<usize> {
        match self {
            Provenance::Set(held, first) if held == component => Some(first),
            _ => None,
        }
    }

    #[inline]
    fn first_place(self) -> Option<Location> {
        if let Provenance::Table(first) = self { Some(first) } else { None }
    }
}

/// Sets a bit for each of this many candidates.
#[inline]
fn open_all(open: &mut Vec<u64>, count: usize) {
    open.clear();
    open.extend((0..count.div_ceil(WORD)).map(|word| low_bits(count - word * WORD)));
}

#[inline]
fn is_full(words: &[u64], count: usize) -> bool {
    words.iter().enumerate().all(|(at, &word)| word == low_bits(count - at * WORD))
}

/// A bit for each of the first entities that is in the set, unless none of them is `open`.
#[inline]
fn holders(set: Option<&SparseSet>, entities: &[EntityIndex], open: u64) -> u64 {
    set.filter(|set| open != 0 && !set.table().is_empty()).map_or(0, |set| set.holders_among(entities))
}

/// Its workspace was begun for this state and structure.
pub(super) struct Window<'a> {
    pub list: &'a mut RowList,
    pub work: &'a mut Workspace,
    pub matched: &'a MatchedTables,
    pub structure: &'a Structure,
    pub sieve: &'a dyn Sieve,
}

impl Window<'_> {
    /// Closes the open candidates that do not match, and says how many look-ups split the rest.
    ///
    /// A loop's body is likely to branch on an optional term. With like rows together, it guesses wrong once for each
    /// part of the window, and not for every other row.
    #[inline]
    fn test(&mut self, entities: &[EntityIndex], provenance: Provenance) -> usize {
        #[cfg(test)]
        super::listing::tests::TESTED.with(|tested| tested.set(tested.get() + entities.len()));
        let Workspace { open, present, part, climbers, holder_rows, .. } = &mut *self.work;
        let Window { matched, structure, .. } = *self;
        for &(info, is_held) in &self.matched.unfetched_bounds {
            if !is_held || provenance.first_row_in(info).is_none() {
                let (set, flip) = (self.structure.sparse_set(info.index), if is_held { 0 } else { !0 });
                let in_table = set.zip(provenance.first_place());
                match in_table.and_then(|(set, first)| {
                    holder_rows.words(matched, structure, set, first, entities.len())
                }) {
                    Some(held) => open.iter_mut().zip(held).for_each(|(open, held)| *open &= held ^ flip),
                    None => {
                        let words = open.iter_mut().zip(entities.chunks(WORD));
                        words.for_each(|(open, entities)| *open &= holders(set, entities, *open) ^ flip);
                    }
                }
            }
        }
        // It gets a copy, since it may only take candidates away.
        if self.matched.sifts {
            part.clone_from(open);
            self.sieve.sift(entities, provenance.first_place().map(|first| first.table), part);
            open.iter_mut().zip(&*part).for_each(|(open, kept)| *open &= kept);
        }
        let mut splits = 0;
        for (lookup, climber) in self.matched.lookups.iter().zip(climbers) {
            // A transient component does not rewind, so it must have no say in the order.
            let does_split = !lookup.is_required
                && splits < SPLITS
                && entities.len() >= WORD
                && !lookup.component.options.transient;
            let located = climber.as_mut().map(|climber| {
                climber.locate(self.structure, self.sieve, entities, provenance.first_place(), open)
            });
            let is_known = located.is_none() && provenance.first_row_in(lookup.component).is_some();
            if is_known || !lookup.is_required && !does_split {
                continue;
            }
            let set = self.structure.sparse_set(lookup.component.index);
            let located = located.or_else(|| {
                holder_rows.words(matched, structure, set?, provenance.first_place()?, entities.len())
            });
            let word = |at: usize, open| match located {
                Some(located) => located[at],
                None => holders(set, &entities[at * WORD..], open),
            };
            if does_split {
                present[splits].clear();
                present[splits].extend(open.iter().enumerate().map(|(at, &open)| word(at, open)));
                splits += 1;
            } else {
                open.iter_mut().enumerate().for_each(|(at, open)| *open &= word(at, *open));
            }
        }
        splits
    }

    /// Makes the part those open candidates for which each splitting look-up found something just if `pattern` has its
    /// bit. Says whether they all found nothing at all.
    #[inline]
    fn choose_part(&mut self, splits: usize, pattern: usize) -> bool {
        let Workspace { open, present, part, .. } = &mut *self.work;
        if splits == 0 {
            std::mem::swap(part, open);
        } else {
            part.clone_from(open);
        }
        for (split, present) in present[..splits].iter().enumerate() {
            let flip = if pattern >> split & 1 == 0 { !0 } else { 0 };
            part.iter_mut().zip(present).for_each(|(part, present)| *part &= present ^ flip);
        }
        pattern == 0 && splits == self.matched.lookups.len()
    }

    #[inline]
    fn pick_part(&mut self) {
        let Workspace { part, picks, .. } = &mut *self.work;
        picks.clear();
        part.iter().enumerate().for_each(|(at, &word)| extend_rows(picks, word, at * WORD));
    }

    /// `entities` are those of a matching table, from row `first` on.
    pub fn add_rows(&mut self, table: TableId, first: usize, entities: &[EntityIndex]) {
        let provenance = Provenance::Table(Location { table, row: Row::new(first) });
        open_all(&mut self.work.open, entities.len());
        let splits = self.test(entities, provenance);
        for pattern in 0..1 << splits {
            let is_blank = self.choose_part(splits, pattern);
            let count: usize = self.work.part.iter().map(|word| word.count_ones() as usize).sum();
            let has_runs = (entities.len() - count) * LONG_RUN <= entities.len();
            if count == 0 {
                continue;
            }
            if !has_runs && is_blank {
                self.list.add_plain_rows(table, first, &self.work.part);
                continue;
            }
            if !has_runs {
                self.pick_part();
            }
            let Workspace { part, picks, climbers, .. } = &*self.work;
            let answerer =
                Answerer { matched: self.matched, structure: self.structure, climbers, entities, provenance };
            let row = |pick| Row::new(first + pick);
            if has_runs {
                // It is quicker to list the gaps too, and leave them out of the groups.
                let all = answerer.add(self.list, 0..entities.len(), (0..entities.len()).map(row), is_blank);
                gaps(part, entities.len()).chain([entities.len()]).fold(0, |start, gap| {
                    self.list.add_group(RowGroup { table, is_run: true, ..all.piece(start..gap) });
                    gap + 1
                });
            } else {
                let picks = picks.iter().map(|pick| pick.index());
                let all = answerer.add(self.list, picks.clone(), picks.map(row), is_blank);
                self.list.add_group(RowGroup { table, ..all });
            }
        }
    }

    /// `entities` all differ from each other and from those of earlier windows. If they are holders from a
    /// set, they start at its row `start`.
    pub fn add_entities(&mut self, set: Option<&'static TypeInfo>, start: usize, entities: &[EntityIndex]) {
        let provenance = set.map_or(Provenance::Anywhere, |info| Provenance::Set(info, start));
        let (slots, Workspace { open, places, .. }) = (self.structure.slots().all(), &mut *self.work);
        places.clear();
        places.extend(entities.iter().map(|entity| slots[entity.index()].at));
        let Some(&first) = places.first() else { return };
        let is_one_table = places.iter().fold(true, |same, place| same & (place.table == first.table));
        let matches = |place: Location| self.matched.table_match(place.table) != TableMatch::Nothing;
        match is_one_table {
            true if matches(first) => open_all(open, entities.len()),
            true => return,
            false => {
                open.clear();
                open.extend(places.chunks(WORD).map(|places| word_of(places, matches)));
            }
        }
        let splits = self.test(entities, provenance);
        for pattern in 0..1 << splits {
            let is_blank = self.choose_part(splits, pattern);
            let is_all = is_one_table && is_full(&self.work.part, entities.len());
            if !is_all {
                self.pick_part();
            }
            let Workspace { picks, climbers, places, by_table, .. } = &mut *self.work;
            let places = &places[..entities.len()];
            if !is_one_table && picks.len() > WORD {
                by_table.sort(picks, places, self.structure.tables().len());
            }
            let answerer =
                Answerer { matched: self.matched, structure: self.structure, climbers, entities, provenance };
            let all = match is_all {
                true => {
                    answerer.add(self.list, 0..places.len(), places.iter().map(|place| place.row), is_blank)
                }
                false => {
                    let picks = picks.iter().map(|pick| pick.index());
                    answerer.add(self.list, picks.clone(), picks.map(|pick| places[pick].row), is_blank)
                }
            };
            if is_one_table {
                self.list.add_group(RowGroup { table: first.table, ..all });
                continue;
            }
            let table_of = |pick: &Row| places[pick.index()].table;
            picks.chunk_by(|left, right| table_of(left) == table_of(right)).fold(0, |start, neighbours| {
                let end = start + neighbours.len();
                self.list.add_group(RowGroup { table: table_of(&neighbours[0]), ..all.piece(start..end) });
                end
            });
        }
    }

    /// Writes down living entities' rows, and their answers, for the caller to make groups of.
    pub fn add_unsifted(&mut self, entities: &[EntityIndex], rows: impl Iterator<Item = Row>) -> RowGroup {
        let Workspace { open, climbers, .. } = &mut *self.work;
        open_all(open, entities.len());
        for climber in climbers.iter_mut().flatten() {
            climber.locate(self.structure, self.sieve, entities, None, open);
        }
        let provenance = Provenance::Anywhere;
        let answerer =
            Answerer { matched: self.matched, structure: self.structure, climbers, entities, provenance };
        answerer.add(self.list, 0..entities.len(), rows, false)
    }
}

impl RowList {
    /// Adds a group with no answers: the row `first + bit` for each set bit. `first` begins a word.
    #[inline]
    fn add_plain_rows(&mut self, table: TableId, first: usize, words: &[u64]) {
        self.rows.pop();
        let start = self.rows.len();
        words.iter().enumerate().for_each(|(at, &word)| extend_rows(&mut self.rows, word, first + at * WORD));
        let end = self.rows.len();
        self.rows.push(Row::NONE);
        let first_word = self.words.len() as u32;
        let masks = words.iter().zip(first / WORD..).filter(|(rows, _)| **rows != 0);
        self.words.extend(masks.map(|(&rows, word)| RowWord::new(table, word, rows)));
        let words = (first_word, self.words.len() as u32);
        self.add_group(RowGroup { table, is_run: false, start, end, answers: BLANK_ANSWERS, words });
    }
}

/// Answers the look-ups for a window's candidates, once its climbers have located theirs.
struct Answerer<'a> {
    matched: &'a MatchedTables,
    structure: &'a Structure,
    climbers: &'a [Option<Climber>],
    entities: &'a [EntityIndex],
    provenance: Provenance,
}

impl Answerer<'_> {
    /// Writes down the rows and answers of some candidates, and gives them as a group that has yet to get a table.
    #[inline]
    fn add(
        &self,
        list: &mut RowList,
        picks: impl ExactSizeIterator<Item = usize> + Clone,
        rows: impl Iterator<Item = Row>,
        is_blank: bool,
    ) -> RowGroup {
        // The first takes the place of the spare row.
        let start = list.rows.len().saturating_sub(1);
        list.rows.truncate(start);
        list.rows.extend(rows);
        let end = list.rows.len();
        list.rows.push(Row::NONE);
        assert!(end - start == picks.len());
        let mut group = RowGroup {
            table: TableId::NONE,
            is_run: false,
            start,
            end,
            answers: BLANK_ANSWERS,
            words: (0, 0),
        };
        let width = self.climbers.len();
        if is_blank || width == 0 {
            return group;
        }
        let first = list.found.len();
        group.answers = first / width;
        for (term, (lookup, climber)) in self.matched.lookups.iter().zip(self.climbers).enumerate() {
            let column = AnswerColumn { found: &mut list.found, first, width, term };
            let picks = picks.clone();
            if let Some(climber) = climber {
                let found = &climber.found()[..self.entities.len()];
                column.write(picks.map(|pick| found[pick]));
            } else if let Some(first) = self.provenance.first_row_in(lookup.component) {
                column.write(picks.map(|pick| Answer::in_set(Row::new(first + pick))));
            } else if let Some(set) = self.structure.sparse_set(lookup.component.index) {
                let (index, entities) = (set.index(), self.entities);
                column.write(picks.map(|pick| Answer::in_set(index.value(entities[pick].index()))));
            } else {
                column.write(picks.map(|_| Answer::NOTHING));
            }
        }
        group
    }
}

/// One look-up's share of the answers from `first` on, of which each row has `width`.
struct AnswerColumn<'a> {
    found: &'a mut Vec<Answer>,
    first: usize,
    width: usize,
    term: usize,
}

impl AnswerColumn<'_> {
    #[inline]
    fn write(self, answers: impl ExactSizeIterator<Item = Answer>) {
        if self.width == 1 {
            return self.found.extend(answers);
        }
        self.found.resize(self.first + answers.len() * self.width, Answer::NOTHING);
        let rows = self.found[self.first..].chunks_exact_mut(self.width);
        rows.zip(answers).for_each(|(row, answer)| row[self.term] = answer);
    }
}
