//! Making many rows of one kind, whose types are known only at run time.
//!
//! A [`DynamicBundle`] finds the table and each column anew for every entity. Prefabs and scenes make the same kind of
//! entity again and again, so a [`RowRecipe`] looks those up once. Values that take the user's code to make are
//! *staged* beforehand, so that a spawn cannot fail. `Copy` values may come straight from another entity's row.

use super::{Location, Storage, Structure, Version};
use crate::entity::Entity;
use crate::raw::value::move_value;
use crate::raw::{Column, DynamicBundle, EntityIndex, TableId, TypeInfo, ValueRef};
use std::ptr;

/// A column that is filled from another entity's row.
struct Copied {
    /// Among the recipe's sources.
    source: usize,
    size: usize,
    /// The source's value, and row 0 of the column, as of the recipe's `seen`.
    from: *const u8,
    to: *mut u8,
    info: &'static TypeInfo,
}

// SAFETY: the pointers are only followed under `&mut Storage`, once they are known to be its current ones.
unsafe impl Send for Copied {}
// SAFETY: `&Copied` follows no pointer.
unsafe impl Sync for Copied {}

pub(crate) struct RowRecipe {
    /// When the addresses were looked up.
    seen: Version,
    table: TableId,
    /// The entities that are copied, and where they were then.
    sources: Box<[(EntityIndex, Location)]>,
    copied: Box<[Copied]>,
    /// For each other column of the table: its position, and that of the staged column which fills it.
    moved: Box<[(usize, usize)]>,
    staged_types: Box<[&'static TypeInfo]>,
    /// A spawn takes the last value of each.
    staged: Vec<Column>,
    /// Whether some of those are tags or sparse, and so fill no column.
    has_others: bool,
}

impl RowRecipe {
    /// Where the values for the next spawn go, in the order given to [`Storage::recipe`].
    #[inline]
    pub fn staged(&mut self) -> &mut [Column] {
        &mut self.staged
    }

    /// Whether a value can come straight from another entity's row.
    pub fn can_copy(value: ValueRef<'_>) -> bool {
        value.info().impls.copy && !value.info().options.sparse
    }

    /// Whether the addresses still hold, and the table is ready for a row.
    #[inline(always)]
    fn is_ready(&self, structure: &Structure) -> bool {
        for &(entity, at) in &self.sources {
            if structure.slots.location(entity) != at {
                return false;
            }
        }
        self.seen == structure.version() && structure.table(self.table).is_open()
    }

    /// Opens a row, and finds the addresses anew.
    #[cold]
    fn catch_up(&mut self, structure: &mut Structure) {
        assert!(self.seen.lineage == structure.version().lineage);
        structure.tables.reserve(self.table, 1);
        self.find_addresses(structure);
        // It has room, so this moves no column.
        structure.tables.open_row(self.table);
    }

    fn find_addresses(&mut self, structure: &Structure) {
        // No version is this one, so a panic leaves no stale address in use.
        self.seen.edits = u64::MAX;
        self.sources.iter_mut().for_each(|(entity, at)| *at = structure.slots.location(*entity));
        for copied in &mut self.copied {
            let column_in =
                |table| structure.table(table).column(copied.info.index).expect("a copied column");
            let source = self.sources[copied.source].1;
            (copied.from, copied.to) =
                (column_in(source.table).row_ptr(source.row.index()), column_in(self.table).data());
        }
        self.seen = structure.version();
    }
}

impl Storage {
    /// The recipe for entities with a value from each staged column, and a copy of each of these living entities'
    /// components. Panics if a type comes twice or [cannot be copied](RowRecipe::can_copy).
    pub fn recipe(&mut self, staged: Vec<Column>, copied: &[(EntityIndex, &'static TypeInfo)]) -> RowRecipe {
        assert!(
            copied.iter().all(|&(entity, info)| self.value(entity, info).is_some_and(RowRecipe::can_copy))
        );
        let staged_types: Box<[_]> = staged.iter().map(Column::info).collect();
        let types: Vec<_> = staged_types.iter().copied().chain(copied.iter().map(|copy| copy.1)).collect();
        assert!(types.iter().enumerate().all(|(at, info)| !types[..at].contains(info)));
        let table = self.0.table_after(TableId::NONE, &types, &[]);
        let mut sources: Vec<_> =
            copied.iter().map(|&(entity, _)| (entity, self.slots.location(entity))).collect();
        sources.dedup();
        let copy = |&(entity, info): &(EntityIndex, &'static TypeInfo)| {
            let source = sources.iter().position(|source| source.0 == entity).expect("a listed source");
            Copied { source, size: info.layout.size(), from: ptr::null(), to: ptr::null_mut(), info }
        };
        let with_data =
            staged_types.iter().enumerate().filter(|(_, info)| !info.is_tag() && !info.options.sparse);
        let mut recipe = RowRecipe {
            seen: self.version(),
            table,
            copied: copied.iter().filter(|(_, info)| !info.is_tag()).map(copy).collect(),
            sources: sources.into(),
            moved: with_data.map(|(at, info)| (self.tables[table].position(info.index), at)).collect(),
            has_others: staged_types.iter().any(|info| info.is_tag() || info.options.sparse),
            staged_types,
            staged,
        };
        recipe.find_addresses(self);
        recipe
    }

    /// Makes room for this many more spawns by each recipe.
    pub fn reserve_for<'r>(&mut self, recipes: impl Iterator<Item = &'r RowRecipe>, count: usize) {
        let mut tables: Vec<TableId> = recipes.map(|recipe| recipe.table).collect();
        tables.sort_unstable();
        self.0.slots.reserve(tables.len().saturating_mul(count));
        for same in tables.chunk_by(PartialEq::eq) {
            self.0.tables.reserve(same[0], same.len().saturating_mul(count));
        }
    }

    /// Makes an entity. Panics, before anything changes, unless a value of each type is staged, the tables have not
    /// been renumbered, and the entities that are copied still have those components, tags aside.
    #[inline(always)]
    pub fn spawn_by(&mut self, recipe: &mut RowRecipe) -> Entity {
        let this = &mut self.0;
        this.slots.check_room(1);
        let is_staged = |(column, &info): (&Column, &&TypeInfo)| column.info() == info && column.len() > 0;
        assert!(recipe.staged.is_empty() || recipe.staged.iter().zip(&recipe.staged_types).all(is_staged));
        if !recipe.is_ready(this) {
            recipe.catch_up(this);
        }
        let RowRecipe { table: id, copied, moved, staged, has_others, .. } = recipe;
        let table = &mut this.tables[*id];
        let row = table.len();
        for &Copied { from, to, size, .. } in &*copied {
            // SAFETY: no column and no source has moved since the addresses were found, and the row is spare room. Each
            // pair has one `Copy` type.
            unsafe { move_value(from, to.add(row * size), size) };
        }
        for &(to, from) in &*moved {
            table.columns[to].push_last_of(&mut staged[from]);
        }
        // SAFETY: the row was opened, and each column has been given a copy or a staged value, which were checked
        // to be there. Of each tag, a value is staged or was found to be `Copy`.
        let (entity, generation) = unsafe { table.add_entity(&mut this.slots) };
        if *has_others {
            self.add_others(entity, staged);
        }
        entity.with_generation(generation)
    }

    /// Takes the staged values that fill no column of the table.
    #[inline(never)]
    fn add_others(&mut self, entity: EntityIndex, staged: &mut [Column]) {
        let mut bundle = DynamicBundle::default();
        for column in staged {
            if column.info().options.sparse {
                bundle.add_last(column);
                self.0.unpack_sparse(entity, &[column.info()], &mut bundle);
            } else if column.info().is_tag() {
                column.truncate(column.len() - 1);
            }
        }
    }
}
