//! Making many rows of one kind, whose types are known only at run time.
//!
//! A [`DynamicBundle`] finds the table and each column anew for every entity. Prefabs and scenes make the same kind of
//! entity again and again, so a [`RowRecipe`] looks those up once. Values that take the user's code to make are
//! *staged* beforehand, so that a spawn cannot fail. `Copy` values may come straight from another entity's row.

use super::Storage;
use crate::raw::{Column, DynamicBundle, EntityIndex, TableId, TypeInfo, ValueRef};

/// Where a column of the table gets its value.
enum Fill {
    Copy { entity: EntityIndex, table: TableId, column: usize },
    Staged(usize),
}

pub(crate) struct RowRecipe {
    lineage: u64,
    table: TableId,
    /// One for each of the table's columns.
    fills: Box<[Fill]>,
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
        let fill = |column: &Column| {
            let at = types.iter().position(|&info| info == column.info()).expect("the table has these types");
            let Some(copy) = at.checked_sub(staged.len()) else { return Fill::Staged(at) };
            let (entity, source) = (copied[copy].0, self.table_of(copied[copy].0));
            Fill::Copy { entity, table: source.id, column: source.position(column.type_index()) }
        };
        RowRecipe {
            lineage: self.version().lineage,
            table,
            fills: self.tables[table].columns.iter().map(fill).collect(),
            has_others: staged_types.iter().any(|info| info.is_tag() || info.options.sparse),
            staged_types,
            staged,
        }
    }

    /// Makes an entity. Panics, before anything changes, unless a value of each type is staged, the tables have not
    /// been renumbered, and the entities that are copied are in the tables where they were.
    #[inline]
    pub fn spawn_by(&mut self, recipe: &mut RowRecipe) -> EntityIndex {
        let this = &mut self.0;
        let RowRecipe { lineage, table: id, fills, staged_types, staged, has_others } = recipe;
        assert!(*lineage == this.version().lineage);
        assert!(
            staged
                .iter()
                .zip(&*staged_types)
                .all(|(column, &info)| column.info() == info && column.len() > 0)
        );
        this.slots.check_room(1);
        this.tables.reserve(*id, 1);
        let row = this.tables[*id].len();
        // The copies go to spare room, where a panic harms nothing.
        for (to, fill) in this.tables[*id].columns.iter().zip(&*fills) {
            if let Fill::Copy { entity, table, column } = *fill {
                let from = this.slots.location(entity);
                assert!(from.table == table);
                // SAFETY: the row is reserved and the source's is live. Both columns were found to have one `Copy`
                // type, in tables that have kept their numbers.
                unsafe { to.copy_row(row, &this.tables[table].columns[column], from.row.index()) };
            }
        }
        let table = this.tables.open_row(*id);
        if !staged.is_empty() {
            for (to, fill) in table.columns.iter_mut().zip(&*fills) {
                if let Fill::Staged(at) = *fill {
                    to.push_last_of(&mut staged[at]);
                }
            }
        }
        // SAFETY: the row was opened, and each column has been given a copy or a staged value, which were checked
        // to be there. Of each tag, a value is staged or was found to be `Copy`.
        let (entity, _) = unsafe { table.add_entity(&mut this.slots) };
        if *has_others {
            self.add_others(entity, staged);
        }
        entity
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
