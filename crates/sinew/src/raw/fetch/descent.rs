//! Writing each row while another, its parent's, is read.
//!
//! The steps come from safe code, which keeps them from loop to loop and mends them. What no change to the world can
//! alter is checked once, as a step is stored: that its two rows differ. The loop then only compares each row with the
//! length of its table. No item outlives its call, so a row may even come twice.

use super::data::QueryData;
use super::inputs::Inputs;
use super::lease::{Lease, Scope};
use super::selection::{Answer, Listing, Sieve};
use super::state::TableMatch;
use crate::raw::{EntityIndex, Location, Row, TableId};
use std::any::TypeId;
use std::ops::Range;

/// One row's turn in a cascade.
#[derive(Clone, Copy)]
pub(crate) struct CascadeStep {
    pub written: Location,
    /// The row that is read meanwhile, or `NOWHERE`. One that is not the query's is never read: it counts as none, or
    /// panics.
    pub read: Location,
}

impl CascadeStep {
    pub const NOWHERE: Location = Location { table: TableId::NONE, row: Row::NONE };
    const SPARE: CascadeStep = CascadeStep { written: Self::NOWHERE, read: Self::NOWHERE };
}

/// One comparison of these takes the place of two, of which the first would be a guess.
#[inline]
fn number(at: Location) -> u64 {
    (at.row.index() as u64) << 32 | at.table.index() as u64
}

/// A block is taken run by run if its runs are this long on average. The end of a short loop is often mispredicted.
const LONG_RUN: usize = 12;

/// No step reads the row that it writes.
#[derive(Default)]
struct StepBlock {
    /// There is a spare one at the end, so that a loop can always read ahead.
    steps: Vec<CascadeStep>,
    /// Empty, or all the steps as runs that write neighbouring rows and read the same: each one's first, and its length.
    runs: Vec<(CascadeStep, usize)>,
    /// How many more loops must begin before its runs are found. One that is edited for each loop is not worth that.
    wait: u8,
}

impl StepBlock {
    fn steps(&self) -> &[CascadeStep] {
        &self.steps[..self.steps.len() - 1]
    }

    fn find_runs(&mut self) {
        let steps = &self.steps[..self.steps.len() - 1];
        self.runs.clear();
        let follows = |step: &CascadeStep, next: &CascadeStep| {
            number(next.read) == number(step.read)
                && number(step.written).checked_add(1 << 32) == Some(number(next.written))
        };
        for run in steps.chunk_by(follows) {
            if self.runs.len() == steps.len() / LONG_RUN {
                return self.runs.clear();
            }
            self.runs.push((run[0], run.len()));
        }
    }
}

/// The steps of a cascade, in blocks that are short enough to edit.
#[derive(Default)]
pub(crate) struct CascadeSteps {
    blocks: Vec<StepBlock>,
    /// The blocks that wait for their runs.
    waiting: Vec<usize>,
    /// By table: how many rows it has if it is among the `measured`, and otherwise 0.
    lengths: Vec<u32>,
    measured: Vec<TableId>,
    /// Since the answers were found.
    is_edited: bool,
    /// Only for data that climbs.
    answers: Option<Box<StepAnswers>>,
}

/// The answers to the look-ups of each step's written row, and then to those of its read one.
struct StepAnswers {
    data: TypeId,
    /// What they rest on, beside the steps.
    inputs: Option<Inputs>,
    entities: Vec<EntityIndex>,
    listing: Listing,
}

impl CascadeSteps {
    /// Leaves this many blocks, which are all empty.
    pub fn clear(&mut self, blocks: usize) {
        self.blocks.resize_with(blocks, StepBlock::default);
        for block in &mut self.blocks {
            block.wait = 0;
            block.runs.clear();
            block.steps.clear();
            block.steps.shrink_to(512);
            block.steps.push(CascadeStep::SPARE);
        }
        self.waiting.clear();
        self.is_edited = true;
    }

    /// Panics on a step that reads the row that it writes.
    #[inline]
    pub fn replace(&mut self, block: usize, old: Range<usize>, new: &[CascadeStep]) {
        let StepBlock { steps, runs, wait } = &mut self.blocks[block];
        let (len, new_end) = (steps.len(), old.start + new.len());
        assert!(old.start <= old.end && old.end < len);
        assert!(new.iter().all(|step| number(step.written) != number(step.read)));
        runs.clear();
        self.is_edited = true;
        if std::mem::replace(wait, 2) == 0 {
            self.waiting.push(block);
        }
        if new_end != old.end {
            steps.resize(len.max(len - old.end + new_end), CascadeStep::SPARE);
            steps.copy_within(old.end..len, new_end);
            steps.truncate(len - old.end + new_end);
        }
        steps[old.start..new_end].copy_from_slice(new);
    }

    /// Finds the runs that are due, and brings the lengths up to date, and the answers if there are to be any.
    #[inline(never)]
    fn prepare(&mut self, scope: &Scope<'_>, data: TypeId, sieve: &dyn Sieve, has_stamps: bool) {
        let Scope { structure, matched, .. } = *scope;
        self.waiting.retain(|&block| {
            let block = &mut self.blocks[block];
            block.wait -= 1;
            if block.wait == 0 {
                block.find_runs();
            }
            block.wait > 0
        });
        self.measured.drain(..).for_each(|table| self.lengths[table.index()] = 0);
        for table in matched.spans.iter().map(|span| span.table) {
            if self.lengths.len() <= table.index() {
                self.lengths.resize(table.index() + 1, 0);
            }
            self.measured.push(table);
            self.lengths[table.index()] = structure.table(table).len() as u32;
        }
        // They are taken out, so that a panic leaves none.
        let kept = self.answers.take().filter(|answers| answers.data == data);
        let is_edited = std::mem::take(&mut self.is_edited);
        if matched.lookups.iter().any(|lookup| lookup.climb.is_some()) {
            let mut answers = kept.unwrap_or_else(|| {
                Box::new(StepAnswers {
                    data,
                    inputs: None,
                    entities: Vec::new(),
                    listing: Listing::default(),
                })
            });
            let inputs = has_stamps.then(|| matched.inputs(structure, sieve));
            if is_edited || inputs.is_none() || inputs != answers.inputs {
                self.list_entities(scope, &mut answers.entities);
                answers.listing.answer(matched, structure, sieve, &answers.entities);
                answers.inputs = inputs;
            }
            self.answers = Some(answers);
        }
    }

    /// Each step's written entity and then its read one, for which the former stands in if there is none. Panics on a
    /// row that is not in one of the query's tables.
    fn list_entities(&self, scope: &Scope<'_>, entities: &mut Vec<EntityIndex>) {
        let entity = |at: Location| {
            assert!(scope.matched.table_match(at.table) != TableMatch::Nothing);
            scope.structure.table(at.table).entities()[at.row.index()]
        };
        entities.clear();
        for step in self.blocks.iter().flat_map(StepBlock::steps) {
            let read = if step.read.table == TableId::NONE { step.written } else { step.read };
            entities.extend_from_slice(&[entity(step.written), entity(read)]);
        }
    }

    /// Panics unless every entity that the steps may touch is within the sparse bounds.
    #[inline(never)]
    fn check_bounds(&self, scope: &Scope<'_>) {
        let places = self.blocks.iter().flat_map(StepBlock::steps).flat_map(|step| [step.written, step.read]);
        let entity = |at: Location| scope.structure.table(at.table).entities()[at.row.index()];
        let entities = places.filter(|at| at.table != TableId::NONE).map(entity);
        scope.matched.check_sparse_bounds(scope.structure, entities);
    }
}

impl<D: QueryData> Lease<'_, D> {
    /// Panics on a step that writes a row to which the lease has no right. The sieve is asked only for parents, and if
    /// it `has_stamps`, for those.
    #[inline(never)]
    pub fn descend(
        &mut self,
        steps: &mut CascadeSteps,
        sieve: &dyn Sieve,
        has_stamps: bool,
        visit: impl for<'a> FnMut(D::Item<'a>, Option<D::Shared<'a, 'a>>),
    ) {
        let (scope, records) = (self.scope, self.records);
        assert!(scope.matched.terms().len() == D::COLUMNS && scope.matched.lookups.len() == D::LOOKUPS);
        steps.prepare(&self.scope, typeid::of::<D>(), sieve, has_stamps);
        if self.checks_rows() {
            steps.check_bounds(&self.scope);
        }
        let (blocks, lengths) = (&steps.blocks[..], &steps.lengths[..]);
        let found = steps.answers.as_ref().map(|answers| answers.listing.answers(D::LOOKUPS).as_ptr());
        // SAFETY: only a matching table has a length, and the lease has the right to its rows within the sparse bounds.
        // The lease is borrowed mutably, an edit clears a block's runs, and the answers have just been brought up to date.
        unsafe {
            let [only] = scope.matched.spans[..] else {
                let open = move |at: Location| {
                    let is_there = at.row.index() < *lengths.get(at.table.index())? as usize;
                    is_there.then(|| scope.open::<D>(records, at.table))
                };
                return take_steps::<D>(blocks, found, open, visit);
            };
            // With one table, its columns stay in registers.
            let (fetch, len) = (scope.open::<D>(records, only.table), lengths[only.table.index()] as usize);
            let open = move |at: Location| (at.table == only.table && at.row.index() < len).then_some(fetch);
            take_steps::<D>(blocks, found, open, visit);
        }
    }
}

/// # Safety
/// `open` gives the columns only for a row that a matching table has. The caller has the sole right to those of such
/// rows that the steps name. The runs are those of the steps, and `found` has `D`'s answers for both rows of each.
#[inline(always)]
unsafe fn take_steps<'w, D: QueryData>(
    blocks: &[StepBlock],
    mut found: Option<*const Answer>,
    open: impl Fn(Location) -> Option<D::Fetch<'w>>,
    mut visit: impl for<'a> FnMut(D::Item<'a>, Option<D::Shared<'a, 'a>>),
) {
    for block in blocks {
        if D::LOOKUPS == 0 && !block.runs.is_empty() {
            for &(CascadeStep { written, read }, len) in &block.runs {
                let last = Location { row: Row::new(written.row.index() + (len - 1)), ..written };
                let (own, above) = (open(last).expect("a matching row"), open(read));
                for row in written.row.index()..last.row.index() + 1 {
                    // SAFETY: the run's last row exists, none of its rows is the one that is read, and no item outlives
                    // its call.
                    unsafe {
                        visit(D::item(own, row), above.map(|above| D::shared(above, read.row.index())))
                    };
                }
            }
            continue;
        }
        let mut ahead = block.steps[0].written;
        for (step, next) in block.steps.iter().zip(&block.steps[1..]) {
            // Read before this row's stores, which on some CPUs it would have to wait for.
            let (written, read) = (std::mem::replace(&mut ahead, next.written), step.read);
            let (mut own, mut above) = (open(written).expect("a matching row"), open(read));
            // SAFETY: the rows exist and differ, the answers are theirs, and no item outlives its call.
            unsafe {
                if D::LOOKUPS > 0
                    && let Some(found) = &mut found
                {
                    own = D::with_found(own, *found);
                    above = above.map(|above| D::with_found(above, found.add(D::LOOKUPS)));
                    *found = found.add(2 * D::LOOKUPS);
                }
                visit(
                    D::item(own, written.row.index()),
                    above.map(|above| D::shared(above, read.row.index())),
                );
            }
        }
    }
}
