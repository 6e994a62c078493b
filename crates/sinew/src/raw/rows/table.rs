//! A table: the entities of one archetype, and a column for each of its types that has data.

use super::track::Track;
use crate::raw::{
    Column, Component, EntityIndex, Numbering, PagedVec, Row, Stamp, TableId, TypeIndex, TypeInfo, ValueRef,
    grown,
};
use std::cmp::Ordering;
use std::sync::Arc;

/// An archetype: a set of component types, sorted by stable name.
#[derive(Clone)]
pub(super) struct Archetype {
    /// A hash of the names.
    pub key: u64,
    pub types: Arc<[&'static TypeInfo]>,
}

impl Archetype {
    /// Panics if a type comes twice.
    pub fn new(types: &[&'static TypeInfo]) -> Archetype {
        let mut types = Arc::<[_]>::from(types);
        Arc::make_mut(&mut types).sort_by_key(|info| (info.name, info.index));
        assert!(types.windows(2).all(|pair| pair[0] != pair[1]));
        let bytes = types.iter().flat_map(|info| info.name.bytes().chain([0xff]));
        let mix =
            |key: u64, byte| (key ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
        Archetype { key: bytes.fold(0, mix), types }
    }

    /// The order in which tables are visited. It rests on stable names alone, so it is the same in every process.
    #[inline]
    pub fn order(&self, other: &Archetype) -> Ordering {
        self.key.cmp(&other.key).then_with(|| self.names().cmp(other.names()))
    }

    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.types.iter().map(|info| info.name)
    }
}

const ABSENT: u16 = u16::MAX;

/// Whether `T` has no column. It agrees with `TypeInfo::is_tag`.
pub(super) const fn is_tag<T>() -> bool {
    size_of::<T>() == 0 && !std::mem::needs_drop::<T>()
}

/// Outside `raw`, `&Table` gives no access to values. Every column is as long as `entities`, and has room for
/// `capacity`, as do the tracks.
#[repr(C, align(64))]
pub(crate) struct Table {
    pub(super) entities: PagedVec<EntityIndex>,
    capacity: usize,
    pub(super) columns: Box<[Column]>,
    /// By type index: its place in `tracks`, which for a type with data is also its column's; or `ABSENT`.
    lookup: Box<[u16]>,
    numbering: Numbering,
    /// One for each column, then one for each tag.
    pub(super) tracks: Box<[Track]>,
    /// `NONE` in a sparse set.
    pub(super) id: TableId,
    /// Whether any of its types has change bits, or is followed for departures.
    pub(super) is_tracked: bool,
    pub(super) needs_drop: bool,
    /// Whether all its types are `Copy`.
    pub(super) is_copy: bool,
    pub(super) archetype: Archetype,
}

impl Table {
    pub(super) fn new(archetype: Archetype) -> Table {
        let types = &archetype.types;
        assert!(types.len() < ABSENT as usize, "an entity holds fewer than {ABSENT} components");
        let numbering = Numbering::default();
        let mut lookup =
            vec![ABSENT; types.iter().map(|info| numbering.place(info.index) + 1).max().unwrap_or(0)];
        let with_data = || types.iter().filter(|info| !info.is_tag());
        let mut tracks = Vec::with_capacity(types.len());
        for info in with_data().chain(types.iter().filter(|info| info.is_tag())) {
            lookup[numbering.place(info.index)] = tracks.len() as u16;
            tracks.push(Track::new(info.index));
        }
        Table {
            entities: PagedVec::default(),
            capacity: 0,
            columns: with_data().map(|info| Column::new(info)).collect(),
            lookup: lookup.into(),
            numbering,
            tracks: tracks.into(),
            id: TableId::NONE,
            is_tracked: false,
            needs_drop: types.iter().any(|info| info.drop.is_some()),
            is_copy: types.iter().all(|info| info.impls.copy),
            archetype,
        }
    }

    #[inline]
    pub fn id(&self) -> TableId {
        self.id
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    /// The entity of each row.
    #[inline]
    pub fn entities(&self) -> &[EntityIndex] {
        &self.entities
    }

    /// Stands for which entity is in which row, and for where the columns are.
    #[inline]
    pub fn stamp(&self) -> Stamp {
        self.entities.stamp()
    }

    /// Sorted by stable name.
    #[inline]
    pub fn types(&self) -> &[&'static TypeInfo] {
        &self.archetype.types
    }

    #[inline]
    pub fn has(&self, component: TypeIndex) -> bool {
        self.position(component) != ABSENT as usize
    }

    /// The memory of its rows, with their spare room.
    pub fn bytes(&self) -> usize {
        self.entities.bytes() + self.columns.iter().map(Column::bytes).sum::<usize>()
    }

    /// The order in which queries visit tables.
    #[inline]
    pub fn order(&self, other: &Table) -> Ordering {
        self.archetype.order(&other.archetype)
    }

    #[inline]
    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }

    /// Whether it is neither empty nor full, and so takes a row as it is. One comparison covers both.
    #[inline(always)]
    pub(super) fn is_open(&self) -> bool {
        self.len().wrapping_sub(1) < self.capacity.saturating_sub(1)
    }

    /// The position of this type's column; past the end of `columns` if it has none.
    #[inline]
    pub(super) fn position(&self, component: TypeIndex) -> usize {
        self.numbering.place_within(self.lookup.len(), component).map_or(ABSENT, |at| self.lookup[at])
            as usize
    }

    #[inline]
    pub(in crate::raw) fn column(&self, component: TypeIndex) -> Option<&Column> {
        self.columns.get(self.position(component))
    }

    #[inline]
    pub(super) fn column_mut(&mut self, component: TypeIndex) -> Option<&mut Column> {
        self.columns.get_mut(self.position(component))
    }

    /// The address of row 0, which for a tag is any aligned one.
    #[inline]
    pub(in crate::raw) fn first_value<T: Component>(&self) -> Option<*mut T> {
        self.first_value_at(self.position(T::type_index()))
    }

    /// The same, given `T`'s position.
    #[inline]
    pub(super) fn first_value_at<T>(&self, position: usize) -> Option<*mut T> {
        if is_tag::<T>() {
            return (position != ABSENT as usize).then(std::ptr::dangling_mut);
        }
        Some(self.columns.get(position)?.data().cast())
    }

    /// The caller has the right to read all values.
    #[inline(always)]
    pub(super) fn value(&self, info: &'static TypeInfo, row: Row) -> Option<ValueRef<'_>> {
        match self.column(info.index) {
            Some(column) => Some(column.value(row.index())),
            // SAFETY: whoever added the row gave a value of each of the table's tags.
            None if self.has(info.index) && row.index() < self.len() => Some(unsafe { ValueRef::tag(info) }),
            None => None,
        }
    }

    /// Makes room for more rows, which may move the columns.
    pub(super) fn reserve(&mut self, additional: usize) {
        let needed = self.len().checked_add(additional).expect("capacity overflow");
        if needed > self.capacity {
            let capacity = needed.max(grown(self.capacity, self.bytes()));
            self.entities.outdate_stamps();
            self.entities.reserve_total(capacity);
            self.columns.iter_mut().for_each(|column| column.set_capacity(capacity));
            self.resize_tracks(capacity);
            self.capacity = capacity;
        }
    }

    pub(super) fn shrink(&mut self) {
        self.capacity = self.len();
        self.entities.outdate_stamps();
        self.entities.shrink();
        self.resize_tracks(self.capacity);
        self.columns.iter_mut().for_each(Column::shrink);
    }

    /// Takes a row out of all but the columns. Returns who filled the gap.
    #[inline]
    pub(super) fn close_row(&mut self, row: Row) -> Option<EntityIndex> {
        let moved = self.entities.last().copied().filter(|_| row.index() + 1 < self.len());
        self.entities.swap_remove(row.index());
        if self.is_tracked {
            self.close_tracked_row(row);
        }
        moved
    }
}
