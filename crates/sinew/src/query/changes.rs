//! Lists the rows of a query that asks about changes, at the cost of those changes.
//!
//! Each reader knows in which tables it is shown any, and a table's bits know in which words. The changes to a sparse
//! component are in the order of its set, so they are first laid out by table too. Only words that may have a match are
//! then tested, 64 rows at a time.

use super::matcher::{Matcher, inherits};
use super::sieve::those;
use super::{Expr, Term};
use crate::raw::{
    Ancestry, Bits, Change, Interest, Masks, RowSink, SparseSet, Table, TableId, TableList, TypeInfo,
    low_bits, ones,
};
use rustc_hash::FxHashMap;

/// Putting a table in its place in the query's order costs as much as looking at this many.
const LOOKS_PER_SORTED_TABLE: usize = 8;

/// Testing one holder of a sparse component costs as much as scanning this many changed rows.
const CHANGES_PER_HOLDER: usize = 12;

/// Looking this many rows up one by one costs as much as looking up a whole word at once.
const FEW_LOOKUPS: u32 = 16;

/// One kind of change to a sparse component, by the tables of its holders.
pub(super) struct SparseChanges {
    of: (&'static TypeInfo, Change),
    /// A bit for each row, by table and word.
    words: FxHashMap<(TableId, usize), u64>,
    /// A bit for each of those words, by table and block.
    blocks: FxHashMap<(TableId, usize), u64>,
}

impl<'w> Matcher<'w> {
    pub fn select_changes(self) -> Masks<'w> {
        let Matcher { structure, state, .. } = self;
        let sparse_changes = self.required_terms().find_map(|term| {
            let Term::Saw(info, change) = *term else { return None };
            self.shown_in_set(info, change).map(|(set, changed)| (set, (change, changed)))
        });
        if let Some((set, shown)) = sparse_changes {
            return self.select_holders(set, Some(shown));
        }
        let sparse: Vec<_> = self.plan().tracked.iter().filter_map(|&of| self.sparse_changes(of)).collect();
        let tables = self.tables_with_changes(&sparse);
        match self.smallest_set() {
            Some(None) => state.no_rows(),
            Some(Some(set))
                if self.has_candidates(&tables, &sparse, set.table().len() * CHANGES_PER_HOLDER) =>
            {
                self.select_holders(set, None)
            }
            _ => state.select_by_table(structure, &tables, |table, rows| {
                Scan { matcher: self, sparse: &sparse, table }.run(rows);
            }),
        }
    }

    /// The matches among the holders of a sparse component that all matches have, or among those with a change.
    fn select_holders(self, set: &'w SparseSet, shown: Option<(Change, &'w Bits)>) -> Masks<'w> {
        let (change, changed) = shown.unzip();
        let is_open = |part: &&Expr| match **part {
            Expr::Term(Term::Has(info)) => info != set.info(),
            Expr::Term(Term::Saw(info, asked)) => info != set.info() || Some(asked) != change,
            _ => true,
        };
        let open: Vec<&Expr> = self.plan().by_row.iter().filter(is_open).collect();
        if open.is_empty() {
            return self.state.select_holders(self.structure, set, changed, |_, _| true);
        }
        self.state.select_holders(self.structure, set, changed, |entity, at| {
            open.iter().all(|part| self.meets(part, entity, at))
        })
    }

    /// At least the tables that have a match. Whether it is all of them or fewer, their order is the same.
    #[inline]
    pub fn tables_with_changes(self, sparse: &[SparseChanges]) -> TableList<'w> {
        let has_many = self.state.tables().len() >= LOOKS_PER_SORTED_TABLE;
        match has_many.then(|| Matcher { ..self }.few_changed_tables(sparse)).flatten() {
            Some(ids) => self.state.tables_among(self.structure, ids),
            None => self.state.all_tables(),
        }
    }

    #[inline(never)]
    fn few_changed_tables(&self, sparse: &[SparseChanges]) -> Option<Vec<TableId>> {
        let needed = &self.plan().needed_changes;
        let limit = self.state.tables().len() / LOOKS_PER_SORTED_TABLE;
        let mut ids = Vec::new();
        for changes in sparse.iter().filter(|changes| needed.contains(&changes.of)) {
            ids.extend(changes.blocks.keys().map(|&(table, _)| table));
        }
        for &(info, change) in needed.iter().filter(|(info, _)| !info.options.sparse) {
            self.structure.list_shown(Interest { info, reader: self.reader, change }, &mut ids, limit)?;
        }
        (!needed.is_empty() && ids.len() <= limit).then_some(ids)
    }

    fn shown_in_set(self, info: &'static TypeInfo, change: Change) -> Option<(&'w SparseSet, &'w Bits)> {
        let set = self.structure.sparse_set(info.index)?;
        Some((set, self.shown(set.table(), info, change)?))
    }

    fn sparse_changes(self, of @ (info, change): (&'static TypeInfo, Change)) -> Option<SparseChanges> {
        let (set, changed) = self.shown_in_set(info, change)?;
        let mut changes = SparseChanges { of, words: FxHashMap::default(), blocks: FxHashMap::default() };
        for &entity in changed.rows().filter_map(|row| set.table().entities().get(row)) {
            let at = self.structure.slots().location(entity);
            *changes.words.entry((at.table, at.row.index() / 64)).or_default() |= 1 << (at.row.index() % 64);
        }
        for &(table, word) in changes.words.keys() {
            *changes.blocks.entry((table, word / 64)).or_default() |= 1 << (word % 64);
        }
        Some(changes)
    }

    fn required_terms(self) -> impl Iterator<Item = &'w Term> {
        let parts = self.plan().expr.conjuncts().iter();
        parts.filter_map(|part| if let Expr::Term(term) = part { Some(term) } else { None })
    }

    /// The rarest sparse component that every match must have. Within that, `None` if nobody has ever held it.
    fn smallest_set(self) -> Option<Option<&'w SparseSet>> {
        let sets = self.required_terms().filter_map(|term| match term {
            Term::Has(info) | Term::Saw(info, _) if info.options.sparse => {
                Some(self.structure.sparse_set(info.index))
            }
            _ => None,
        });
        sets.min_by_key(|set| set.map_or(0, |set| set.table().len()))
    }

    /// Whether a scan would test this many rows. That decides the order of the matches, so it counts changed rows,
    /// which follow from the world alone, and not the words or tables that may have some.
    fn has_candidates(self, tables: &TableList<'_>, sparse: &[SparseChanges], wanted: usize) -> bool {
        let needed = &self.plan().needed_changes;
        if needed.is_empty() {
            return self.has_rows(wanted);
        }
        let mut rows = 0;
        wanted == 0
            || tables.ids().any(|id| {
                let scan = Scan { matcher: self, sparse, table: self.structure.table(id) };
                needed.iter().any(|&(info, change)| {
                    let term = Term::Saw(info, change);
                    scan.words(&Expr::Term(term)).any(|(word, all)| {
                        rows += scan.keep(&term, word, all).count_ones() as usize;
                        rows >= wanted
                    })
                })
            })
    }
}

/// Tests the rows of one table.
#[derive(Clone, Copy)]
struct Scan<'a> {
    matcher: Matcher<'a>,
    sparse: &'a [SparseChanges],
    table: &'a Table,
}

impl<'a> Scan<'a> {
    fn run(self, mut rows: RowSink<'_>) {
        let plan = self.matcher.plan();
        if let Some(changed) = plan.only_change.and_then(|(info, change)| self.shown(info, change)) {
            return changed.words().for_each(|(word, changed)| rows.push_word(word, changed));
        }
        for (word, all) in self.words(&plan.expr) {
            let keep = |term: &Term, open| self.keep(term, word, open);
            // The other parts are settled by the table.
            rows.push_word(word, plan.by_row.iter().fold(all, |open, part| part.select(open, &keep)));
        }
    }

    fn shown(self, info: &'static TypeInfo, change: Change) -> Option<&'a Bits> {
        self.matcher.shown(self.table, info, change)
    }

    fn sparse(self, info: &'static TypeInfo, change: Change) -> Option<&'a SparseChanges> {
        self.sparse.iter().find(|changes| changes.of == (info, change))
    }

    /// The words that the change records do not rule out, each with a bit for every row in it.
    fn words(self, expr: &Expr) -> impl Iterator<Item = (usize, u64)> {
        let words = self.table.len().div_ceil(64);
        (0..words.div_ceil(64)).flat_map(move |block| {
            let possible = self.possible_words(expr, block) & low_bits(words - block * 64);
            let words = ones(possible).map(move |bit| block * 64 + bit);
            words.map(move |word| (word, low_bits(self.table.len() - word * 64)))
        })
    }

    fn possible_words(self, expr: &Expr, block: usize) -> u64 {
        let of = |part| self.possible_words(part, block);
        match *expr {
            Expr::Term(Term::Saw(info, change)) if info.options.sparse => {
                let changes = self.sparse(info, change);
                changes
                    .and_then(|changes| changes.blocks.get(&(self.table.id(), block)))
                    .map_or(0, |&words| words)
            }
            Expr::Term(Term::Saw(info, change)) => {
                self.shown(info, change).map_or(0, |changed| changed.summary(block))
            }
            Expr::All(ref parts) => parts.iter().fold(!0, |words, part| words & of(part)),
            Expr::Any(ref parts) => parts.iter().fold(0, |words, part| words | of(part)),
            _ if expr.on_table(self.table) == Some(false) => 0,
            _ => !0,
        }
    }

    /// Those of `rows`, a mask within one word, that pass the term.
    fn keep(self, term: &Term, word: usize, rows: u64) -> u64 {
        let entities = &self.table.entities()[word * 64..];
        match *term {
            Term::Has(info) => match self.matcher.structure.sparse_set(info.index) {
                Some(set) if rows.count_ones() > FEW_LOOKUPS => rows & set.holders_among(entities),
                Some(set) => those(entities, rows, |entity| set.row(entity).is_some()),
                None if self.table.has(info.index) => rows,
                None => 0,
            },
            Term::Saw(info, change) if info.options.sparse => {
                let changes = self.sparse(info, change);
                changes
                    .and_then(|changes| changes.words.get(&(self.table.id(), word)))
                    .map_or(0, |changed| rows & changed)
            }
            Term::Saw(info, change) => {
                rows & self.shown(info, change).map_or(0, |changed| changed.word(word))
            }
            Term::Above { relation, component, with_self } => {
                let Matcher { structure, links, .. } = self.matcher;
                let parents = links.parents(relation.index);
                those(entities, rows, |entity| inherits(structure, parents, entity, component, with_self))
            }
            _ => those(entities, rows, |entity| self.matcher.passes(entity, term)),
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use crate::prelude::*;
    use crate::query::QueryFilter;
    use std::cell::Cell;

    thread_local! {
        /// How often a query has looked at a table's change records.
        pub static LOOKS: Cell<usize> = const { Cell::new(0) };
    }

    #[derive(Component)]
    struct Health(u8);
    #[derive(Component)]
    #[component(sparse)]
    struct Fuel(u8);
    #[derive(Component)]
    struct Bit<const N: usize>;

    /// Entities with both components, spread over `1 << bits` tables.
    fn crowd(count: usize, bits: usize) -> (World, Vec<Entity>) {
        let mut world = World::new();
        let entities = world.spawn_batch((0..count).map(|_| (Health(0), Fuel(0))));
        macro_rules! spread {
            ($($bit:literal)*) => {$(
                for &entity in entities.iter().filter(|entity| $bit < bits && entity.index() >> $bit & 1 != 0) {
                    world.insert(entity, Bit::<$bit>).unwrap();
                }
            )*};
        }
        spread!(0 1 2 3 4 5 6 7 8 9 10 11);
        (world, entities)
    }

    /// What a loop and an iterator both give after `edit`, and the most looks that either takes.
    fn seen<F: QueryFilter>(world: &mut World, edit: impl FnOnce(&mut World)) -> (Vec<Entity>, usize) {
        world.reader("test").query::<Entity, F>().len();
        edit(world);
        let reader = world.reader("test");
        let mut query = reader.query::<Entity, F>();
        let mut looped = Vec::new();
        LOOKS.set(0);
        query.for_each(|entity| looped.push(entity));
        let looks = LOOKS.replace(0);
        assert_eq!(looped, query.iter().collect::<Vec<_>>());
        (looped, looks.max(LOOKS.get()))
    }

    #[test]
    fn one_change_costs_the_same_among_thousands_of_tables_or_rows() {
        for (count, bits) in [(4096, 12), (4096, 0)] {
            let (mut world, all) = crowd(count, bits);
            let heal = |world: &mut World| world.get_mut::<Health>(all[3000]).unwrap().0 += 1;
            let refuel = |world: &mut World| world.get_mut::<Fuel>(all[3000]).unwrap().0 += 1;
            type Either = Or<(Changed<Health>, Changed<Fuel>)>;
            for (matches, looks) in [
                seen::<Changed<Health>>(&mut world, heal),
                seen::<(Changed<Health>, With<Fuel>)>(&mut world, heal),
                seen::<Either>(&mut world, heal),
                seen::<Either>(&mut world, refuel),
            ] {
                assert!(matches == [all[3000]] && (1..8).contains(&looks), "{matches:?} in {looks} looks");
            }
        }
    }

    #[test]
    fn few_changes_or_many_come_in_the_order_of_the_tables() {
        let (mut world, all) = crowd(2000, 8);
        let order: Vec<Entity> = world.query::<Entity>().iter().collect();
        for step in [701, 97, 3] {
            let changed: Vec<Entity> = all.iter().rev().copied().step_by(step).collect();
            let (matches, _) = seen::<Or<(Changed<Health>, Changed<Fuel>)>>(&mut world, |world| {
                changed.iter().step_by(2).for_each(|&entity| world.get_mut::<Health>(entity).unwrap().0 += 1);
                changed[1..].iter().for_each(|&entity| world.get_mut::<Fuel>(entity).unwrap().0 += 1);
            });
            assert!(matches.iter().eq(order.iter().filter(|entity| changed.contains(entity))));
        }
    }
}
