//! The query's side of a selection: where to start, and the terms that `raw` leaves open.
//!
//! A loop should cost its rarest term, and not the world. So it starts from the links of a relation or the holders
//! of a sparse component that every match must have, where those are few, and otherwise from the tables.

use super::matcher::Matcher;
use super::{Expr, Term};
use crate::raw::{EntityIndex, GroupRows, Relation, Sieve, Source, Span, Stamps, TypeInfo, ones};
use crate::relation::{End, Links};
use crate::types::IsA;

/// What a candidate costs, in rows of a table that is scanned. Those from links must be sorted, since the order of
/// links is an accident of history.
const ROWS_PER_LINK: usize = 16;
pub(super) const ROWS_PER_HOLDER: usize = 4;
/// Past this many rows, the holders are used as long as they are no more than the rows. A scan would be as fast,
/// but might be long in finding its first match.
const SHORT_SCAN: usize = 256;

/// Those of the `open` entities, a bit for each, that pass.
#[inline]
pub(super) fn those(entities: &[EntityIndex], open: u64, passes: impl Fn(EntityIndex) -> bool) -> u64 {
    ones(open).fold(0, |kept, bit| kept | u64::from(passes(entities[bit])) << bit)
}

impl Matcher<'_> {
    /// Whether the matching tables have this many rows. It counts no further.
    pub fn has_rows(self, wanted: usize) -> bool {
        let mut rows = 0;
        let mut tables = self.state.tables().iter();
        while rows < wanted {
            let Some(span) = tables.next() else { return false };
            rows += self.structure.table(span.table).len();
        }
        true
    }
}

impl Sieve for Matcher<'_> {
    fn source(&self) -> Source {
        let mut fewest_holders = None;
        let mut fewest_links = None;
        for part in &self.plan().by_row {
            match *part {
                Expr::Term(Term::Has(info)) => {
                    let holders = self.structure.sparse_set(info.index).map_or(0, |set| set.table().len());
                    if fewest_holders.is_none_or(|(fewest, _)| holders < fewest) {
                        fewest_holders = Some((holders, info));
                    }
                }
                Expr::Term(Term::Link(relation, _) | Term::Above { relation, with_self: false, .. }) => {
                    let Some(links) = self.links.get(relation.index) else {
                        return Source::Entities(Vec::new());
                    };
                    if fewest_links.is_none_or(|fewest: &Links| links.len() < fewest.len()) {
                        fewest_links = Some(links);
                    }
                }
                _ => {}
            }
        }
        if let Some(links) = fewest_links
            && let cost = links.len().saturating_mul(ROWS_PER_LINK)
            && fewest_holders.is_none_or(|(holders, _)| cost < holders)
            && self.has_rows(cost)
        {
            return Source::Entities(links.sources());
        }
        match fewest_holders {
            Some((holders, info))
                if self.has_rows(holders.saturating_mul(ROWS_PER_HOLDER).min(holders.max(SHORT_SCAN))) =>
            {
                Source::Holders(info)
            }
            _ => Source::Tables,
        }
    }

    fn keep(&self, entities: &[EntityIndex], open: u64) -> u64 {
        let keep = |term: &Term, open| match *term {
            Term::Has(info) if info.options.sparse => {
                let set = self.structure.sparse_set(info.index);
                set.map_or(0, |set| those(entities, open, |entity| set.row(entity).is_some()))
            }
            Term::Link(relation, None) => {
                let links = self.links.get(relation.index);
                links.map_or(0, |links| those(entities, open, |entity| links.is_end(entity, End::Source)))
            }
            _ => those(entities, open, |entity| self.passes(entity, term)),
        };
        self.plan().sifted.iter().fold(open, |open, part| part.select(open, &keep))
    }

    fn replace_by_parents(&self, relation: &TypeInfo, entities: &mut [EntityIndex]) {
        let Some(forest) = self.links.get(relation.index).map(Links::forest) else {
            return entities.fill(EntityIndex::NONE);
        };
        for entity in entities {
            *entity = forest.family(*entity).0.unwrap_or(EntityIndex::NONE);
        }
    }

    fn stamps(&self, stamps: &mut Stamps) {
        let of_links = |relation| self.links.get(relation).map(Links::stamp).unwrap_or_default();
        let slots = || self.structure.slots().stamp();
        for term in &self.plan().row_terms {
            match *term {
                Term::Has(info) => stamps.push(self.structure.sparse_stamp(info.index)),
                Term::Link(relation, None) => stamps.push(of_links(relation.index)),
                Term::Link(relation, Some(_)) => stamps.extend([of_links(relation.index), slots()]),
                Term::Above { relation, component, .. } => {
                    stamps.extend([
                        of_links(relation.index),
                        slots(),
                        self.structure.sparse_stamp(component.index),
                    ]);
                }
                Term::Family { .. } => stamps.extend([of_links(IsA::type_index()), slots()]),
                Term::Saw(..) => unreachable!("nothing is kept for a query about changes"),
                Term::Value(never) => match never {},
            }
        }
    }

    #[inline]
    fn enter_spans(&self, spans: &[Span]) {
        self.mark(spans);
    }

    fn enter_group(&self, group: GroupRows<'_>) {
        match group {
            GroupRows::Run(span) => self.mark(&[span]),
            GroupRows::Scattered(table, rows) => self.mark_rows(self.structure.table(table), rows),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prelude::*;
    use crate::query::QueryFilter;
    use crate::raw::QueryData;
    use std::cell::Cell;

    #[derive(Component)]
    struct Health(u8);
    #[derive(Component)]
    #[component(sparse)]
    struct Burning;

    /// Counts the candidates that are tested, and the parents that are read.
    #[derive(Clone, Copy)]
    struct Counting<'a>(Matcher<'a>, &'a Cell<usize>);

    impl Sieve for Counting<'_> {
        fn source(&self) -> Source {
            self.0.source()
        }

        fn keep(&self, entities: &[EntityIndex], open: u64) -> u64 {
            self.1.set(self.1.get() + entities.len());
            self.0.keep(entities, open)
        }

        fn replace_by_parents(&self, relation: &TypeInfo, entities: &mut [EntityIndex]) {
            self.1.set(self.1.get() + entities.len());
            self.0.replace_by_parents(relation, entities);
        }

        fn stamps(&self, stamps: &mut Stamps) {
            self.0.stamps(stamps);
        }

        fn enter_spans(&self, _: &[Span]) {}

        fn enter_group(&self, _: GroupRows<'_>) {}
    }

    /// How many matches an iterator gives when asked for at most `wanted`, and how much work that takes.
    fn work<D: QueryData, F: QueryFilter>(query: Query<'_, D, F>, wanted: usize) -> (usize, usize) {
        let tested = Cell::new(0);
        let sieve = Counting(query.selector.matcher, &tested);
        let mut cursor = query.lease.listed_cursor(None, sieve);
        (std::iter::from_fn(|| cursor.next(&sieve)).take(wanted).count(), tested.get())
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
        assert_eq!(work(world.query::<Up<Health>>(), usize::MAX), (1, 2));
    }

    #[test]
    fn climbing_a_chain_costs_its_length_in_either_direction() {
        for is_reversed in [false, true] {
            let mut world = World::new();
            let mut chain = world.spawn_batch([(); 3000]);
            if is_reversed {
                chain.reverse();
            }
            world.insert(chain[0], Health(1)).unwrap();
            chain.windows(2).for_each(|pair| world.relate(pair[1], ChildOf, pair[0]).unwrap());
            let (matches, steps) = work(world.query::<Up<Health>>(), usize::MAX);
            assert!(matches == 2999 && steps < 4 * 3000, "{matches} in {steps} steps");
        }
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
}
