//! What a query hands out for each entity, and how each kind of term finds it.

use super::selection::{Answer, Climb};
use super::state::RecordEntry;
use crate::entity::Entity;
use crate::raw::rows::{Flags, Slot, TrackAddress};
use crate::raw::{
    Component, EntityIndex, Mutable, Places, ReaderId, Row, SparseSet, Structure, Table, TableId, TypeIndex,
    TypeInfo, for_tuples,
};

/// How a term uses a component.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    /// Marked as written for every row that is handed out.
    Write,
    /// Marked as written by the handle, if it is.
    WriteOnDemand,
    /// Read on other entities than the matched ones.
    ReadAnywhere,
    /// Only asked whether it is there.
    Presence,
}

impl Use {
    pub(crate) fn writes(self) -> bool {
        matches!(self, Use::Write | Use::WriteOnDemand)
    }
}

/// Hears what query data fetches, and builds an expression for the entities that it matches. This folder listens for
/// what safety needs, and `query/` for the whole meaning.
#[allow(missing_docs, reason = "it is public only for the derive")]
pub trait Describe: Sized {
    type Expr;
    /// A term that takes one entry in a table's record. Gives "has the component".
    fn fetch(&mut self, info: &'static TypeInfo, how: Use) -> Self::Expr;
    /// Describes a part that matching entities may lack. Its terms are handed out only where all of it matches.
    fn optional(&mut self, describe: fn(&mut Self) -> Self::Expr) -> Self::Expr;
    /// Like `fetch`, for a term that reads an ancestor's component. Gives "has such an ancestor".
    fn fetch_above(&mut self, component: &'static TypeInfo, climb: Climb) -> Self::Expr;
    fn all(parts: Vec<Self::Expr>) -> Self::Expr;
    fn any(parts: Vec<Self::Expr>) -> Self::Expr;
}

/// Gives [`Up`](super::Up) its way. A wrong answer gives the wrong entity's value, or with parents in a circle an endless
/// climb, and nothing worse.
pub trait Ancestry: Sync {
    /// By slot, with `NONE` for a root.
    fn parents(&self, relation: TypeIndex) -> Places<'_, EntityIndex>;
}

/// What a query gives for each entity: a term, or a tuple of up to 16.
///
/// | Term | Gives | Matches |
/// |---|---|---|
/// | `Entity` | the handle | any entity |
/// | `&T` | the component | those with `T` |
/// | `&mut T` | the component; every row handed out counts as changed | those with `T` |
/// | [`Mut<T>`](crate::Mut) | a handle that counts as changed only when written | those with `T` |
/// | `Option<Q>` | `Q` where it matches | any entity |
/// | [`Has<T>`](crate::Has) | a `bool` | any entity |
/// | [`Or<(Q, R)>`](crate::Or) | `(Option<Q>, Option<R>)` | those that match at least one |
/// | [`Up<T, R>`](crate::Up) | `&T` of the nearest ancestor that has it | those with such an ancestor |
/// | [`Nearest<T, R>`](crate::Nearest) | its own `&T`, or else as `Up` | those with either |
///
/// To name the terms, derive it for a struct, which may be generic and hold other such structs. It compiles to the same
/// loops as its tuple. Each field has the type that its term gives, and where the term is another type, names it with
/// `#[term(...)]`. `#[query_data(...)]` takes `crate`, as a [`Component`] does.
///
/// Chunks, and reads through `&Query` of a struct that writes, give a struct with the same field names, which holds
/// slices or shared references.
///
/// ```
/// use sinew::QueryData;
/// use sinew::prelude::*;
///
/// #[derive(Component)]
/// struct Health(i32);
/// #[derive(Component)]
/// struct Undead;
///
/// #[derive(QueryData)]
/// struct Patient<'a> {
///     health: &'a mut Health,
///     #[term(Has<Undead>)]
///     is_undead: bool,
/// }
///
/// let mut world = World::from_iter([(Health(5), Undead)]);
/// world.run_once(each(|patient: Patient| patient.health.0 += if patient.is_undead { -1 } else { 1 }))?;
/// assert_eq!(world.query::<&Health>().single()?.0, 4);
/// # Ok::<(), Error>(())
/// ```
///
/// # Safety
/// Only the derive may implement it. `describe` must declare all that the other items touch.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a query can fetch",
    note = "borrow components, as in `&T` or `&mut T`, where `T` derives `Component`",
    note = "an `immutable` component can only be read: replace it with `insert`",
    note = "filters such as `With<T>` go second, as in `Query<&T, With<U>>` or `.filter::<With<U>>()`"
)]
pub unsafe trait QueryData {
    /// What is handed out through `&mut Query`.
    type Item<'a>;
    /// What is handed out through `&Query`: reads last as long as the world's borrow `'w`, and what
    /// the query could write only as long as the query's borrow `'q`.
    type Shared<'w, 'q>;
    #[doc(hidden)]
    type Fetch<'a>: Copy;
    /// How many entries `describe` adds to the terms.
    #[doc(hidden)]
    const COLUMNS: usize;
    /// How many of those are sparse or on an ancestor.
    #[doc(hidden)]
    const LOOKUPS: usize;
    #[doc(hidden)]
    fn describe<Listener: Describe>(terms: &mut Listener) -> Listener::Expr;
    /// `at` is a table whose record is current, with `columns` at this term's first entry.
    #[doc(hidden)]
    unsafe fn open(at: At<'_>) -> Self::Fetch<'_>;
    /// `found` is at this term's answers for a row of a selection, and the result is used for that row alone.
    #[doc(hidden)]
    unsafe fn with_found<'a>(fetch: Self::Fetch<'a>, found: *const Answer) -> Self::Fetch<'a>;
    /// Finds those answers for a living entity of the table, and the result is used for its row alone.
    #[doc(hidden)]
    unsafe fn look_up<'a>(fetch: Self::Fetch<'a>, entity: EntityIndex) -> Self::Fetch<'a>;
    /// For this and the next two, `row` is in the table.
    #[doc(hidden)]
    unsafe fn matches(fetch: Self::Fetch<'_>, row: usize) -> bool;
    /// The row has each table component that is not optional, and the caller has the right to it for `'a` and hands it out only once.
    #[doc(hidden)]
    unsafe fn item<'a>(fetch: Self::Fetch<'a>, row: usize) -> Self::Item<'a>;
    /// The row matches, and nobody writes it for `'q`.
    #[doc(hidden)]
    unsafe fn shared<'w, 'q>(fetch: Self::Fetch<'w>, row: usize) -> Self::Shared<'w, 'q>;
    /// Records that a look-up hands out this one row to be written; a loop records its rows all at once instead. As
    /// for `item`, and `fetch` was opened at the table and the entry of `at`.
    #[doc(hidden)]
    unsafe fn mark(fetch: Self::Fetch<'_>, at: At<'_>, row: usize);
}

/// Query data that writes nothing, and so needs only `&World`.
///
/// # Safety
/// It cannot be implemented outside the library.
#[diagnostic::on_unimplemented(
    message = "`{Self}` writes, and this query can only read",
    note = "use `world.query_mut` in place of `world.query`"
)]
pub unsafe trait ReadOnly: QueryData {}

/// One table, as one term sees it.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub(super) structure: &'a Structure,
    pub(super) ancestry: &'a dyn Ancestry,
    pub(super) table: TableId,
    pub(super) columns: *const RecordEntry,
    /// The query's list of tracks, and the place in it that goes with `columns`.
    pub(super) tracks: &'a Vec<TrackAddress>,
    pub(super) entry: usize,
    /// Who to record writes as, if anyone needs them recorded.
    pub(super) writer: Option<ReaderId>,
    /// The set of the next term that has a look-up, if that is at hand.
    pub(super) set: Option<OpenSet<'a>>,
}

/// What a look-up needs of a sparse set. Finding that anew for each entity would cost more than the look-up.
#[derive(Clone, Copy)]
pub(super) struct OpenSet<'a> {
    index: Places<'a, Row>,
    /// Null if there is no set, and meaningless for a tag.
    data: *mut u8,
    flags: Option<Flags<'a>>,
}

// SAFETY: the pointers are only followed under a lease, which holds the right to that data and its flags.
unsafe impl Send for OpenSet<'_> {}
// SAFETY: the pointers are only followed under a lease, which holds the right to that data and its flags.
unsafe impl Sync for OpenSet<'_> {}

impl<'a> OpenSet<'a> {
    /// It has flags only for a `writer`.
    #[inline(always)]
    pub fn new(structure: &'a Structure, component: TypeIndex, writer: Option<ReaderId>) -> Self {
        let set = structure.sparse_set(component);
        OpenSet {
            index: set.map_or(Places::BLANK, SparseSet::index),
            data: set.map_or(std::ptr::null_mut(), SparseSet::data),
            flags: writer.and_then(|writer| set?.table().flags(component, writer)),
        }
    }
}

impl<'a> At<'a> {
    #[inline]
    pub(super) fn table(self) -> &'a Table {
        // SAFETY: an `At` is only made for a table that has a current record.
        unsafe { self.structure.tables().get_unchecked(self.table.index()) }
    }

    /// Steps past a term, and returns where it stood.
    #[inline(always)]
    pub(super) fn advance<D: QueryData>(&mut self) -> At<'a> {
        let here = *self;
        self.columns = self.columns.wrapping_add(D::COLUMNS);
        self.entry += D::COLUMNS;
        self.set = self.set.filter(|_| D::LOOKUPS == 0);
        here
    }
}

/// Where one component's values are, for the rows of one table.
pub struct Cells<'a, T> {
    /// Null if the table lacks the component.
    pub(super) data: *mut T,
    /// For a sparse component: its set's index, and the entity of each row.
    index: Places<'a, Row>,
    entities: &'a [EntityIndex],
    /// The set's answer for the one row that this is used for, if it is known.
    found: Option<Answer>,
}

impl<T> Clone for Cells<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Cells<'_, T> {}

impl<'a, T: Component> Cells<'a, T> {
    /// # Safety
    /// `at.columns` points at `T`'s entry.
    #[inline(always)]
    pub(super) unsafe fn open(at: At<'a>) -> Self {
        if T::SPARSE {
            let OpenSet { index, data, .. } = match at.set {
                Some(set) => set,
                None => OpenSet::new(at.structure, T::type_index(), None),
            };
            // A tag has no column, so only here is its alignment known.
            let data = if size_of::<T>() == 0 { std::ptr::dangling_mut() } else { data.cast() };
            return Cells { data, index, entities: at.table().entities(), found: None };
        }
        // SAFETY: the caller points at an entry of a record.
        let data = unsafe { at.columns.read().0.cast() };
        Cells { data, index: Places::BLANK, entities: &[], found: None }
    }

    /// # Safety
    /// As for [`QueryData::with_found`].
    #[inline]
    pub(super) unsafe fn with_found(self, found: *const Answer) -> Self {
        // SAFETY: a sparse component has an answer.
        if T::SPARSE { Cells { found: Some(unsafe { found.read() }), ..self } } else { self }
    }

    #[inline]
    pub(super) fn look_up(self, entity: EntityIndex) -> Self {
        let found = || Answer::in_set(self.index.value(entity.index()));
        Cells { found: T::SPARSE.then(found), ..self }
    }

    #[inline]
    fn sparse_row(self, row: usize) -> Option<usize> {
        match self.found {
            Some(found) => found.position(),
            None => self.index.value(self.entities[row].index()).some().map(Row::index),
        }
    }

    #[inline]
    pub(super) fn has(self, row: usize) -> bool {
        if T::SPARSE { self.sparse_row(row).is_some() } else { !self.data.is_null() }
    }

    /// The position in `data` of a row that has the component. Nothing in `raw` has checked a span for a sparse
    /// component before this does, so the panic is what makes fetching one sound.
    #[inline]
    pub(super) fn position(self, row: usize) -> usize {
        if T::SPARSE { self.sparse_row(row).expect("a matching row") } else { row }
    }

    /// # Safety
    /// The row is in the table, which has the component unless that is sparse.
    #[inline]
    pub(super) unsafe fn at(self, row: usize) -> *mut T {
        let position = self.position(row);
        // SAFETY: the position is that of a row of the table, or of the sparse set, so there is a column. Saying so
        // spares each `Option` of a reference a test.
        unsafe {
            std::hint::assert_unchecked(!self.data.is_null());
            self.data.add(position)
        }
    }

    /// Where to record writes by position, if anyone needs that.
    ///
    /// # Safety
    /// `at` is at the entry of a term that writes `T`.
    #[inline(always)]
    pub(super) unsafe fn flags<'t>(at: At<'t>) -> Option<Flags<'t>> {
        if let Some(set) = at.set.filter(|_| T::SPARSE) {
            return set.flags;
        }
        let writer = at.writer?;
        if T::SPARSE {
            return at.structure.sparse_set(T::type_index())?.table().flags(T::type_index(), writer);
        }
        // SAFETY: the term writes, so its table's current record has a track beside it.
        unsafe { at.table().flags_at(*at.tracks.get_unchecked(at.entry), writer) }
    }
}

macro_rules! reference_term {
    ($bound:ident, $use:ident, $shared:lifetime, $w:lifetime, $q:lifetime, $($mut:ident)?) => {
        // SAFETY: it declares its one component, and touches only that.
        unsafe impl<T: $bound> QueryData for &$($mut)? T {
            type Item<'a> = &'a $($mut)? T;
            type Shared<$w, $q> = &$shared T;
            type Fetch<'a> = Cells<'a, T>;
            const COLUMNS: usize = 1;
            const LOOKUPS: usize = T::SPARSE as usize;

            fn describe<Listener: Describe>(terms: &mut Listener) -> Listener::Expr {
                terms.fetch(T::info(), Use::$use)
            }

            #[inline]
            unsafe fn open(at: At<'_>) -> Cells<'_, T> {
                // SAFETY: `at` is at this term's entries of a current record.
                unsafe { Cells::open(at) }
            }

            #[inline]
            unsafe fn with_found<'a>(cells: Self::Fetch<'a>, found: *const Answer) -> Self::Fetch<'a> {
                // SAFETY: `found` is at this term's answers.
                unsafe { cells.with_found(found) }
            }

            #[inline]
            unsafe fn look_up<'a>(cells: Self::Fetch<'a>, entity: EntityIndex) -> Self::Fetch<'a> {
                cells.look_up(entity)
            }

            #[inline]
            unsafe fn matches(cells: Cells<'_, T>, row: usize) -> bool {
                cells.has(row)
            }

            #[inline]
            unsafe fn item<'a>(cells: Self::Fetch<'a>, row: usize) -> Self::Item<'a> {
                // SAFETY: the row matches, and the caller has the right to it.
                unsafe { &$($mut)? *cells.at(row) }
            }

            #[inline]
            unsafe fn shared<$w, $q>(cells: Self::Fetch<$w>, row: usize) -> Self::Shared<$w, $q> {
                // SAFETY: the row matches. A query that reads `T` never writes it, and one that
                // writes it is borrowed for as long as this reference.
                unsafe { &*cells.at(row) }
            }

            #[inline]
            unsafe fn mark(cells: Cells<'_, T>, at: At<'_>, row: usize) {
                // SAFETY: `at` is at this term's entry.
                if Use::$use == Use::Write && let Some(flags) = unsafe { Cells::<T>::flags(at) } {
                    let position = cells.position(row);
                    // SAFETY: the row matches, so this is its place in the table of the flags, and the caller has the
                    // right to write it.
                    unsafe {
                        flags.of(position).raise();
                        flags.announce(position);
                    }
                }
            }
        }
    };
}
reference_term!(Component, Read, 'w, 'w, 'q,);
reference_term!(Mutable, Write, 'q, 'w, 'q, mut);

// SAFETY: it only reads.
unsafe impl<T: Component> ReadOnly for &T {}

/// The handles of a table's rows.
#[derive(Clone, Copy)]
pub struct Handles<'a> {
    pub(super) rows: &'a [EntityIndex],
    slots: &'a [Slot],
}

impl Handles<'_> {
    /// # Safety
    /// `row` is in `rows`.
    #[inline]
    pub(super) unsafe fn at(self, row: usize) -> Entity {
        // SAFETY: every row of a table names a living slot.
        unsafe {
            let index = *self.rows.get_unchecked(row);
            index.with_generation(self.slots.get_unchecked(index.index()).generation)
        }
    }
}

// SAFETY: it touches no component.
unsafe impl QueryData for Entity {
    type Item<'a> = Entity;
    type Shared<'w, 'q> = Entity;
    type Fetch<'a> = Handles<'a>;
    const COLUMNS: usize = 0;
    const LOOKUPS: usize = 0;

    fn describe<Listener: Describe>(_: &mut Listener) -> Listener::Expr {
        Listener::all(Vec::new())
    }

    #[inline]
    unsafe fn open(at: At<'_>) -> Handles<'_> {
        Handles { rows: at.table().entities(), slots: at.structure.slots().all() }
    }

    #[inline]
    unsafe fn with_found<'a>(handles: Self::Fetch<'a>, _: *const Answer) -> Self::Fetch<'a> {
        handles
    }

    #[inline]
    unsafe fn look_up<'a>(handles: Self::Fetch<'a>, _: EntityIndex) -> Self::Fetch<'a> {
        handles
    }

    #[inline]
    unsafe fn matches(_: Handles<'_>, _: usize) -> bool {
        true
    }

    #[inline]
    unsafe fn item<'a>(handles: Self::Fetch<'a>, row: usize) -> Self::Item<'a> {
        // SAFETY: the row is in the table.
        unsafe { handles.at(row) }
    }

    #[inline]
    unsafe fn shared<'w, 'q>(handles: Self::Fetch<'w>, row: usize) -> Self::Shared<'w, 'q> {
        // SAFETY: the row is in the table.
        unsafe { handles.at(row) }
    }

    #[inline]
    unsafe fn mark(_: Self::Fetch<'_>, _: At<'_>, _: usize) {}
}

// SAFETY: it writes nothing.
unsafe impl ReadOnly for Entity {}

// SAFETY: it declares what `Q` does, and fetches only where `Q` matches.
unsafe impl<Q: QueryData> QueryData for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    type Shared<'w, 'q> = Option<Q::Shared<'w, 'q>>;
    type Fetch<'a> = Q::Fetch<'a>;
    const COLUMNS: usize = Q::COLUMNS;
    const LOOKUPS: usize = Q::LOOKUPS;

    fn describe<Listener: Describe>(terms: &mut Listener) -> Listener::Expr {
        terms.optional(Q::describe);
        Listener::all(Vec::new())
    }

    #[inline]
    unsafe fn open(at: At<'_>) -> Self::Fetch<'_> {
        // SAFETY: `at` is at this term's entries of a current record.
        unsafe { Q::open(at) }
    }

    #[inline]
    unsafe fn with_found<'a>(fetch: Self::Fetch<'a>, found: *const Answer) -> Self::Fetch<'a> {
        // SAFETY: `found` is at this term's answers.
        unsafe { Q::with_found(fetch, found) }
    }

    #[inline]
    unsafe fn look_up<'a>(fetch: Self::Fetch<'a>, entity: EntityIndex) -> Self::Fetch<'a> {
        // SAFETY: the entity is alive, and in the table.
        unsafe { Q::look_up(fetch, entity) }
    }

    #[inline]
    unsafe fn matches(_: Self::Fetch<'_>, _: usize) -> bool {
        true
    }

    #[inline]
    unsafe fn item<'a>(fetch: Self::Fetch<'a>, row: usize) -> Self::Item<'a> {
        // SAFETY: `Q` is fetched only where it matches.
        unsafe { if Q::matches(fetch, row) { Some(Q::item(fetch, row)) } else { None } }
    }

    #[inline]
    unsafe fn shared<'w, 'q>(fetch: Self::Fetch<'w>, row: usize) -> Self::Shared<'w, 'q> {
        // SAFETY: `Q` is fetched only where it matches.
        unsafe { if Q::matches(fetch, row) { Some(Q::shared(fetch, row)) } else { None } }
    }

    #[inline]
    unsafe fn mark(fetch: Self::Fetch<'_>, at: At<'_>, row: usize) {
        // SAFETY: `Q` is marked only where it matches.
        unsafe {
            if Q::matches(fetch, row) {
                Q::mark(fetch, at, row);
            }
        }
    }
}

// SAFETY: `Q` only reads.
unsafe impl<Q: ReadOnly> ReadOnly for Option<Q> {}

macro_rules! tuple_data {
    ($($ty:ident $var:ident)*) => {
        // SAFETY: it passes each call, under the same contract, to its elements in one order.
        #[allow(unused_variables, unused_mut, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($ty: QueryData),*> QueryData for ($($ty,)*) {
            type Item<'a> = ($($ty::Item<'a>,)*);
            type Shared<'w, 'q> = ($($ty::Shared<'w, 'q>,)*);
            type Fetch<'a> = ($($ty::Fetch<'a>,)*);
            const COLUMNS: usize = 0 $(+ $ty::COLUMNS)*;
            const LOOKUPS: usize = 0 $(+ $ty::LOOKUPS)*;

            fn describe<Listener: Describe>(terms: &mut Listener) -> Listener::Expr {
                Listener::all(vec![$($ty::describe(terms)),*])
            }

            #[inline]
            unsafe fn open(mut at: At<'_>) -> Self::Fetch<'_> {
                // SAFETY: each element gets its own columns.
                unsafe { ($($ty::open(at.advance::<$ty>()),)*) }
            }

            #[inline]
            unsafe fn with_found<'a>(($($var,)*): Self::Fetch<'a>, mut found: *const Answer) -> Self::Fetch<'a> {
                let mut advance = |count: usize| {
                    let next = found.wrapping_add(count);
                    std::mem::replace(&mut found, next)
                };
                // SAFETY: each element gets its own answers.
                unsafe { ($($ty::with_found($var, advance($ty::LOOKUPS)),)*) }
            }

            #[inline]
            unsafe fn look_up<'a>(($($var,)*): Self::Fetch<'a>, entity: EntityIndex) -> Self::Fetch<'a> {
                // SAFETY: the entity is alive, and in the table.
                unsafe { ($($ty::look_up($var, entity),)*) }
            }

            #[inline]
            unsafe fn matches(($($var,)*): Self::Fetch<'_>, row: usize) -> bool {
                // SAFETY: the row is in the table.
                unsafe { true $(&& $ty::matches($var, row))* }
            }

            #[inline]
            unsafe fn item<'a>(($($var,)*): Self::Fetch<'a>, row: usize) -> Self::Item<'a> {
                // SAFETY: the query's state has checked that the elements do not alias.
                unsafe { ($($ty::item($var, row),)*) }
            }

            #[inline]
            unsafe fn shared<'w, 'q>(($($var,)*): Self::Fetch<'w>, row: usize) -> Self::Shared<'w, 'q> {
                // SAFETY: the row is in the table, and nobody writes it for `'q`.
                unsafe { ($($ty::shared($var, row),)*) }
            }

            #[inline]
            unsafe fn mark(($($var,)*): Self::Fetch<'_>, mut at: At<'_>, row: usize) {
                // SAFETY: the caller has the right to the row.
                unsafe { $($ty::mark($var, at.advance::<$ty>(), row);)* }
            }
        }

        // SAFETY: every element only reads.
        unsafe impl<$($ty: ReadOnly),*> ReadOnly for ($($ty,)*) {}
    };
}
for_tuples!(tuple_data);
