//! A selection in the making, and the one that a query keeps.

use super::super::inputs::Inputs;
use super::super::spans::Span;
use super::super::state::MatchedTables;
use super::window::{Window, Workspace};
use super::{Answer, Driver, RowList, Sieve, WORD};
use crate::raw::{EntityIndex, Row, Structure, lock};
use std::sync::Arc;

/// Windows start at one word and grow to this, in a table and in a list of entities. The latter are longer, so that
/// entities from many tables still make groups of some length.
const TABLE_WINDOW: usize = 16 * WORD;
const LIST_WINDOW: usize = 256 * WORD;

/// How much of a selection is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    FirstMatch,
    Whole,
}

/// The rows among some or all of a query's candidates. Until it is whole, it has one owner.
#[derive(Default)]
pub(in crate::raw::fetch) struct Listing {
    pub(super) list: RowList,
    pub(super) is_whole: bool,
    inputs: Inputs,
    driver: Driver,
    /// For `Driver::Tables`, a position among the matching tables.
    next_table: usize,
    /// A row of that table, or a position in the driver's list.
    next: usize,
    window: usize,
    workspace: Workspace,
}

impl MatchedTables {
    /// The kept listing if it still holds, or else a new one in its memory. Panics unless the state is current.
    pub(super) fn listing(&self, structure: &Structure, sieve: &dyn Sieve, extent: Extent) -> Arc<Listing> {
        let inputs = self.inputs(structure, sieve);
        // It is held throughout, so that threads which want the same list make it once.
        let mut kept = lock(&self.kept);
        if let Some(whole) = kept.as_ref().filter(|listing| listing.is_whole && listing.inputs == inputs) {
            return Arc::clone(whole);
        }
        let mut shared = kept.take().filter(|listing| Arc::strong_count(listing) == 1).unwrap_or_default();
        let listing = Arc::get_mut(&mut shared).expect("one owner");
        if listing.inputs != inputs {
            listing.begin(self, structure, sieve.driver());
            listing.inputs = inputs;
        }
        while !listing.is_whole && (extent == Extent::Whole || listing.list.len == 0) {
            listing.add_window(self, structure, sieve);
        }
        if listing.is_whole {
            *kept = Some(Arc::clone(&shared));
        }
        shared
    }

    /// Leaves one of its listings for the next loop, which takes it up where it stands.
    pub(super) fn keep(&self, listing: Arc<Listing>) {
        *lock(&self.kept) = Some(listing);
    }
}

fn listed_entities<'a>(driver: &'a Driver, structure: &'a Structure) -> &'a [EntityIndex] {
    match driver {
        Driver::Tables => &[],
        Driver::Holders(info) => structure.sparse_set(info.index).map_or(&[], |set| set.table().entities()),
        Driver::Entities(entities) => entities,
    }
}

/// Gives back the room that a much longer list left behind.
#[inline]
fn trim<T>(items: &mut Vec<T>) {
    if items.capacity() > 4 * items.len() + 4096 {
        items.shrink_to(2 * items.len());
    }
}

impl Listing {
    #[inline]
    fn clear(&mut self, matched: &MatchedTables, structure: &Structure, candidates: impl Fn() -> usize) {
        let list = &mut self.list;
        list.len = 0;
        list.groups.clear();
        list.rows.clear();
        list.words.clear();
        list.found.resize(matched.lookups.len(), Answer::NOTHING);
        self.workspace.begin(matched, structure, candidates);
    }

    #[inline]
    fn begin(&mut self, matched: &MatchedTables, structure: &Structure, driver: Driver) {
        // So no entity comes twice, even in a list that is taken up later: the inputs have the stamps of the bounds.
        match &driver {
            Driver::Tables => {}
            Driver::Holders(info) => assert!(matched.sparse_bounds.contains(&(info, true))),
            Driver::Entities(entities) => assert!(entities.is_sorted_by(|left, right| left < right)),
        }
        self.clear(matched, structure, || match driver {
            Driver::Tables => matched.spans.iter().map(|span| span.rows(structure).len()).sum(),
            _ => listed_entities(&driver, structure).len(),
        });
        (self.driver, self.is_whole) = (driver, false);
        (self.next_table, self.next, self.window) = (0, 0, WORD);
    }

    /// Lists the matches among the next candidates. Its inputs still hold for the state and the structure.
    pub(super) fn add_window(&mut self, matched: &MatchedTables, structure: &Structure, sieve: &dyn Sieve) {
        let mut window =
            Window { list: &mut self.list, work: &mut self.workspace, matched, structure, sieve };
        // Each window is passed before it is tested, so that after a panic no row can come twice.
        let (start, length) = (self.next, self.window);
        self.window = LIST_WINDOW.min(length * 4);
        if let Driver::Tables = self.driver {
            if let Some(span) = matched.spans.get(self.next_table) {
                let entities = structure.table(span.table).entities();
                let end = entities.len().min(start + length.min(TABLE_WINDOW));
                (self.next_table, self.next) =
                    if end == entities.len() { (self.next_table + 1, 0) } else { (self.next_table, end) };
                window.add_rows(span.table, start, &entities[start..end]);
            }
            self.is_whole = self.next_table == matched.spans.len();
        } else {
            let entities = listed_entities(&self.driver, structure);
            let set = if let Driver::Holders(info) = self.driver { Some(info) } else { None };
            self.next = entities.len().min(start + length);
            window.add_entities(set, start, &entities[start..self.next]);
            self.is_whole = self.next == entities.len();
        }
        if self.is_whole {
            trim(&mut self.list.groups);
            trim(&mut self.list.rows);
            trim(&mut self.list.found);
            trim(&mut self.list.words);
        }
    }

    /// Makes it a list of nothing but the look-ups' answers for these living entities. It must always be given the same
    /// look-ups.
    pub(in crate::raw::fetch) fn answer(
        &mut self,
        matched: &MatchedTables,
        structure: &Structure,
        sieve: &dyn Sieve,
        entities: &[EntityIndex],
    ) {
        self.clear(matched, structure, || entities.len());
        let mut window =
            Window { list: &mut self.list, work: &mut self.workspace, matched, structure, sieve };
        for entities in entities.chunks(TABLE_WINDOW) {
            window.add_unsifted(entities, entities.iter().map(|_| Row::NONE));
            window.list.rows.clear();
        }
    }

    /// Those that `answer` gave, entity by entity.
    #[inline]
    pub(in crate::raw::fetch) fn answers(&self, lookups: usize) -> &[Answer] {
        &self.list.found[lookups..]
    }

    /// Every row of some checked spans, with a group for each span. Panics on one outside the sparse bounds.
    pub(super) fn of_spans(
        matched: &MatchedTables,
        structure: &Structure,
        spans: &[Span],
        sieve: &dyn Sieve,
    ) -> Listing {
        let entities: Vec<_> = spans.iter().flat_map(|span| span.entities(structure)).copied().collect();
        matched.check_sparse_bounds(structure, entities.iter().copied());
        let mut listing = Listing { is_whole: true, ..Listing::default() };
        listing.clear(matched, structure, || entities.len());
        let mut window =
            Window { list: &mut listing.list, work: &mut listing.workspace, matched, structure, sieve };
        let rows = spans.iter().flat_map(|span| span.rows(structure)).map(Row::new);
        let all = window.add_unsifted(&entities, rows);
        for span in spans {
            let done = listing.list.len;
            let piece = all.piece(done..done + span.rows(structure).len());
            listing.list.add_group(super::RowGroup { table: span.table, is_run: true, ..piece });
        }
        listing
    }
}

#[cfg(test)]
pub(super) mod tests {
    use crate::prelude::*;
    use crate::{QueryData, QueryFilter};
    use std::cell::Cell;

    thread_local! {
        /// How many candidates have been tested.
        pub static TESTED: Cell<usize> = const { Cell::new(0) };
    }

    #[derive(Component)]
    struct Health(u8);
    #[derive(Component)]
    #[component(sparse)]
    struct Burning;

    /// How many matches an iterator gives when asked for at most `wanted`, and how much work that takes.
    fn work<D: QueryData, F: QueryFilter>(query: Query<'_, D, F>, wanted: usize) -> (usize, usize) {
        TESTED.set(0);
        let mut items = query.iter();
        (std::iter::from_fn(|| items.next()).take(wanted).count(), TESTED.get())
    }

    fn crowd() -> (World, Vec<Entity>) {
        let mut world = World::new();
        let entities = world.spawn_batch((0..20_000).map(|_| Health(1)));
        (world, entities)
    }

    #[test]
    fn the_first_match_costs_one_word_however_many_there_are() {
        for holders in [200, 10_000, 19_000] {
            let (mut world, entities) = crowd();
            entities[20_000 - holders..].iter().for_each(|&entity| world.insert(entity, Burning).unwrap());
            assert_eq!(work(world.query::<(&Health, &Burning)>(), 1), (1, 64));
            assert_eq!(work(world.query::<&Health>().filter::<Without<Burning>>(), 1), (1, 64));
        }
    }

    #[test]
    fn a_relation_with_few_links_costs_its_links() {
        let (mut world, entities) = crowd();
        assert_eq!(work(world.query::<&Health>().filter::<Related<DependsOn>>(), usize::MAX), (0, 0));
        world.relate(entities[15_000], DependsOn, entities[0]).unwrap();
        world.relate(entities[15_000], DependsOn, entities[1]).unwrap();
        world.relate(entities[9], ChildOf, entities[1]).unwrap();
        assert_eq!(work(world.query::<&Health>().filter::<Related<DependsOn>>(), usize::MAX), (1, 1));
        assert_eq!(work(world.query::<Up<Health>>(), usize::MAX), (1, 1));
    }

    #[test]
    fn a_second_loop_tests_nothing_until_its_holders_or_tables_change() {
        let (mut world, entities) = crowd();
        entities[..500].iter().for_each(|&entity| world.insert(entity, Burning).unwrap());
        let burning = |world: &World| work(world.query::<&Health>().filter::<With<Burning>>(), usize::MAX);
        assert_eq!(burning(&world), (500, 500));
        world.get_mut::<Health>(entities[0]).unwrap().0 = 2;
        world.spawn(());
        assert_eq!(burning(&world), (500, 0));
        world.remove::<Burning>(entities[0]);
        assert_eq!(burning(&world), (499, 499));
        world.despawn(entities[700]).unwrap();
        assert_eq!(burning(&world), (499, 499));
    }

    #[test]
    fn a_climb_is_kept_while_entities_come_and_go_in_other_tables() {
        #[derive(Component)]
        struct Team(u8);
        #[derive(Component)]
        struct Bullet;

        let (mut world, entities) = crowd();
        let [red, squad] = [world.spawn(Team(1)), world.spawn(())];
        world.relate(squad, ChildOf, red).unwrap();
        entities.iter().for_each(|&entity| world.relate(entity, ChildOf, squad).unwrap());
        let teams = |world: &World| {
            TESTED.set(0);
            let sum: usize =
                world.query::<(&Health, Up<Team>)>().iter().map(|(_, team)| usize::from(team.0)).sum();
            (sum, TESTED.get())
        };
        assert_eq!(teams(&world), (20_000, 20_000));
        let bullet = world.spawn(Bullet);
        assert_eq!(teams(&world), (20_000, 0));
        world.despawn(bullet).unwrap();
        world.insert(squad, Bullet).unwrap();
        assert_eq!(teams(&world), (20_000, 0));
        world.insert(squad, Team(2)).unwrap();
        assert_eq!(teams(&world), (40_000, 20_000));
    }

    #[test]
    fn a_loop_takes_up_the_list_where_is_empty_left_it() {
        let (mut world, entities) = crowd();
        entities[..500].iter().for_each(|&entity| world.insert(entity, Burning).unwrap());
        assert!(!world.query::<&Burning>().is_empty());
        assert_eq!(work(world.query::<&Burning>(), usize::MAX), (500, 500 - 64));

        world.remove::<Burning>(entities[0]);
        assert!(!world.query::<&Burning>().is_empty());
        world.remove::<Burning>(entities[1]);
        assert_eq!(work(world.query::<&Burning>(), usize::MAX), (498, 498));
    }
}
