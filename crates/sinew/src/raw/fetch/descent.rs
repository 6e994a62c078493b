//! Writing each row while another, its parent's, is read.
//!
//! Working out such an order takes a walk over the links, which costs more than most loops. So untyped code records
//! it as a list of steps, which is kept until rows or links change, and the typed loop only follows it.

use super::Invariant;
use super::data::QueryData;
use super::kept::{Inputs, Stamps, trim};
use super::lease::Lease;
use super::spans::{Span, Spans};
use super::state::{MatchedTables, QueryState, TableMatch};
use crate::raw::rows::Slot;
use crate::raw::{EntityIndex, Location, Row, Structure};
use std::marker::PhantomData;
use std::sync::Arc;

/// Rows of matching tables: one to write, and one to read. If they are the same, there is none to read.
#[derive(Clone, Copy)]
pub(super) struct Step {
    written: Location,
    read: Location,
    /// How many of the next rows are written in the same way. The one that is read is not among them.
    followers: u32,
}

impl Step {
    #[inline]
    fn single(written: Member<'_>, read: Option<Member<'_>>) -> Step {
        Step { written: written.at, read: read.map_or(written.at, |read| read.at), followers: 0 }
    }
}

/// Fewer siblings than this get a step each, since the end of a short loop is often mispredicted.
const LONG_RUN: usize = 5;

/// A list of steps, for one query while the structure is borrowed.
pub(crate) struct Descent<'w> {
    steps: Arc<Vec<Step>>,
    of: &'w MatchedTables,
}

/// A row of a matching table. `'id` is a lifetime that only its own [`StepList`] has.
#[derive(Clone, Copy)]
pub(crate) struct Member<'id> {
    at: Location,
    id: Invariant<&'id ()>,
}

/// Finds the members that its list of steps takes.
#[derive(Clone, Copy)]
pub(crate) struct Members<'id, 'w> {
    structure: &'w Structure,
    slots: &'w [Slot],
    matched: &'w MatchedTables,
    id: Invariant<&'id ()>,
}

impl<'id, 'w> Members<'id, 'w> {
    /// The entity's row, if its table matches and either does so whole or `admits` says that the row does.
    #[inline]
    pub fn get(self, entity: EntityIndex, admits: impl FnOnce(Location) -> bool) -> Option<Member<'id>> {
        let at = self.slots[entity.index()].at;
        let how = self.matched.table_match(at.table);
        (how == TableMatch::AllRows || how == TableMatch::SomeRows && admits(at))
            .then_some(Member { at, id: PhantomData })
    }

    #[inline]
    pub fn of_spans(self, spans: &Spans<'_>) -> impl Iterator<Item = Neighbours<'id, 'w>> {
        assert!(std::ptr::eq(spans.of, self.matched));
        spans.iter().map(move |&span| Neighbours {
            next: Location { table: span.table, row: span.start },
            entities: span.entities(self.structure),
            id: PhantomData,
        })
    }
}

/// The members that are left of one span.
pub(crate) struct Neighbours<'id, 'w> {
    next: Location,
    entities: &'w [EntityIndex],
    id: Invariant<&'id ()>,
}

impl<'id, 'w> Neighbours<'id, 'w> {
    #[inline]
    pub fn entities(&self) -> &'w [EntityIndex] {
        self.entities
    }

    /// Passes this many, and gives the first one's row.
    #[inline]
    fn take(&mut self, count: usize) -> Location {
        self.entities = &self.entities[count..];
        let next = Location { row: Row::new(self.next.row.index() + count), ..self.next };
        std::mem::replace(&mut self.next, next)
    }

    #[inline]
    pub fn rest(self) -> impl Iterator<Item = (EntityIndex, Member<'id>)> {
        let Location { table, row } = self.next;
        self.entities.iter().enumerate().map(move |(offset, &entity)| {
            (entity, Member { at: Location { table, row: Row::new(row.index() + offset) }, id: PhantomData })
        })
    }

    #[inline]
    pub fn next(&mut self) -> Option<(EntityIndex, Member<'id>)> {
        Some((*self.entities.first()?, Member { at: self.take(1), id: PhantomData }))
    }
}

/// Takes steps, in order.
pub(crate) struct StepList<'id> {
    steps: Vec<Step>,
    id: Invariant<&'id ()>,
}

impl<'id> StepList<'id> {
    #[inline]
    pub fn push(&mut self, written: Member<'id>, read: Option<Member<'id>>) {
        self.steps.push(Step::single(written, read));
    }

    #[inline]
    pub fn extend(&mut self, steps: impl Iterator<Item = (Member<'id>, Option<Member<'id>>)>) {
        self.steps.extend(steps.map(|(written, read)| Step::single(written, read)));
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// The next `count` neighbours, with one member to read. Panics if that is among them.
    #[inline]
    pub fn push_siblings(&mut self, neighbours: &mut Neighbours<'id, '_>, count: usize, read: Member<'id>) {
        let (first, read) = (neighbours.take(count), read.at);
        let rows = first.row.index()..first.row.index() + count;
        assert!(read.table != first.table || !rows.contains(&read.row.index()));
        if count >= LONG_RUN {
            return self.steps.push(Step { written: first, read, followers: count as u32 - 1 });
        }
        for row in rows {
            self.steps.push(Step { written: Location { row: Row::new(row), ..first }, read, followers: 0 });
        }
    }
}

impl<P> QueryState<P> {
    /// The steps that `record` gives. With the `stamps` of the links and sparse sets that they rest on, they are kept,
    /// and it is not asked again until something changes. Panics unless the state is current.
    pub fn descent<'w>(
        &'w self,
        structure: &'w Structure,
        stamps: Option<Stamps>,
        record: impl for<'id> FnOnce(Members<'id, 'w>, StepList<'id>) -> StepList<'id>,
    ) -> Descent<'w> {
        let matched = &self.tables;
        let mut inputs = Inputs::of_tables(matched, structure);
        let record = |mut steps: Vec<Step>| {
            steps.clear();
            let members = Members { structure, slots: structure.slots().all(), matched, id: PhantomData };
            let mut steps = record(members, StepList { steps, id: PhantomData }).steps;
            trim(&mut steps);
            steps
        };
        let steps = match stamps {
            Some(stamps) => {
                inputs.stamps.extend(stamps);
                matched
                    .descent
                    .get(&inputs)
                    .unwrap_or_else(|spare| matched.descent.put(inputs, record(spare)))
            }
            None => Arc::new(record(Vec::new())),
        };
        Descent { steps, of: matched }
    }
}

impl<D: QueryData> Lease<'_, D> {
    #[inline(never)]
    pub fn descend(
        &mut self,
        descent: &Descent<'_>,
        mut visit: impl for<'a> FnMut(D::Item<'a>, Option<D::Shared<'a, 'a>>),
    ) {
        let (scope, records, steps) = (self.scope, self.records, &descent.steps[..]);
        assert!(std::ptr::eq(descent.of, scope.matched));
        if self.checks_rows() {
            let spans = |&Step { written, read, followers }: &Step| {
                let first = written.row.index();
                [Span::new(written.table, first..first + 1 + followers as usize), Span::one(read)]
            };
            let rows: Vec<_> = steps.iter().flat_map(spans).collect();
            self.check(&Spans { list: rows.into(), of: descent.of });
        }
        // SAFETY: a step's tables match.
        let open = |step: &Step| unsafe {
            (
                scope.open::<D>(records, step.written.table),
                step.written.row,
                scope.open::<D>(records, step.read.table),
            )
        };
        let Some(last) = steps.last() else { return };
        let mut ahead = open(&steps[0]);
        for (at, step) in steps.iter().enumerate() {
            // Opened before this step's stores, which on some CPUs it would have to wait for.
            let (own, row, other) = std::mem::replace(&mut ahead, open(steps.get(at + 1).unwrap_or(last)));
            let (row, read) = (row.index(), step.read.row.index());
            // SAFETY: the lease has the right to the rows and is borrowed mutably, the one that is read differs from
            // those that are written, and no item outlives its call.
            unsafe {
                if step.followers == 0 {
                    visit(D::item(own, row), (step.read != step.written).then(|| D::shared(other, read)));
                    continue;
                }
                for row in row..row + 1 + step.followers as usize {
                    visit(D::item(own, row), Some(D::shared(other, read)));
                }
            }
        }
    }
}
