//! The loops of a query that was built at run time.

use crate::codec::Value;
use crate::entity::Entity;
use crate::error::Error;
use crate::pool::run_tasks;
use crate::query::Query;
use crate::raw::{FieldSet, Untyped, UntypedPart, UntypedRun};
use crate::types::{StoredType, value};
use std::fmt;

/// The entities that match a [`DynamicQuery`](super::DynamicQuery) in one world.
///
/// Get it from [`DynamicQuery::on`](super::DynamicQuery::on), or take it as a parameter of a system that is added
/// through [`with_queries`](crate::reflect::with_queries).
///
/// # Panics
/// A loop panics, before it visits anything, on a field of another query, or one that it would borrow mutably and a
/// second time.
pub struct DynamicRows<'w>(pub(crate) Query<'w, Untyped>);

impl DynamicRows<'_> {
    /// How many entities match. It costs the tables, or for a filter that goes by row, a scan.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether no entity matches.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Visits these fields of each matching entity, as [`Query::for_each`] does.
    #[inline(always)]
    pub fn for_each<'q, F: FieldSet>(&'q mut self, fields: F, visit: impl FnMut(F::Item<'q>)) {
        UntypedPart::from(self.0.lease.part(&self.0.selector.marked_spans())).for_each(fields, visit);
    }

    /// [`for_each`](Self::for_each) on several threads.
    pub fn par_for_each<'q, F: FieldSet>(&'q mut self, fields: F, visit: impl Fn(F::Item<'q>) + Sync) {
        let tasks = self.0.tasks();
        run_tasks(tasks.len(), &|at| UntypedPart::from(tasks.take(at)).for_each(fields, &visit));
    }

    /// Visits runs of neighbouring rows: whole tables, unless a filter goes by row or a fetched component is sparse.
    #[inline(always)]
    pub fn for_each_chunk<'q>(&'q mut self, mut visit: impl FnMut(DynamicChunk<'q>)) {
        UntypedPart::from(self.0.lease.part(&self.0.selector.marked_spans())).for_each_run(
            #[inline(always)]
            move |run| visit(DynamicChunk(run)),
        );
    }

    /// [`for_each_chunk`](Self::for_each_chunk), up to the first error. What the query writes counts as changed also
    /// in the rows after that.
    pub fn try_for_each_chunk<'q, E>(
        &'q mut self,
        mut visit: impl FnMut(DynamicChunk<'q>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut outcome = Ok(());
        self.for_each_chunk(|chunk| {
            if outcome.is_ok() {
                outcome = visit(chunk);
            }
        });
        outcome
    }

    /// One entity, as a chunk of one row; `None` if it is dead or does not match.
    pub fn get(&mut self, entity: Entity) -> Option<DynamicChunk<'_>> {
        let matcher = self.0.selector.matcher;
        let index = matcher.structure.slots().index_of(entity)?;
        let admits = |entity, at| matcher.admits(entity, at);
        let row = matcher.state.select_entities(matcher.structure, &[index], admits);
        matcher.mark(&row);
        self.0.lease.first_run(&row).map(DynamicChunk)
    }
}

impl fmt::Debug for DynamicRows<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DynamicRows{}", self.0.selector.matcher.plan().text)
    }
}

/// Neighbouring rows that match a [`DynamicQuery`](super::DynamicQuery), counted from 0.
///
/// # Panics
/// Its calls panic on a row past its end, and on a field or component that the query did not ask for in that way.
pub struct DynamicChunk<'q>(UntypedRun<'q>);

impl<'q> DynamicChunk<'q> {
    /// How many rows it has; at least one.
    #[allow(clippy::len_without_is_empty, reason = "a chunk is never empty")]
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The entity of each row.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = Entity> + use<'q> {
        self.0.entities()
    }

    /// These fields of all its rows, each as a [`Strided`](crate::reflect::Strided) or a
    /// [`StridedMut`](crate::reflect::StridedMut).
    #[inline]
    pub fn slices<F: FieldSet>(&mut self, fields: F) -> F::Slices<'_> {
        self.0.slices(fields)
    }

    /// A whole component of one row, as a save would hold it. Fails if its type is not `Serialize`.
    pub fn value(&self, component: StoredType, row: usize) -> Result<Value, Error> {
        value::encode(self.0.value(component.0, row))
    }

    /// Overwrites a whole component of one row. Like a write through `&mut T`, it runs no observer.
    /// An error names the field, and leaves the value as it was.
    pub fn set_value(&mut self, component: StoredType, row: usize, value: &Value) -> Result<(), Error> {
        self.0.swap_value(row, &mut value::decode(component.0, value)?);
        Ok(())
    }
}

impl fmt::Debug for DynamicChunk<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.entities()).finish()
    }
}
