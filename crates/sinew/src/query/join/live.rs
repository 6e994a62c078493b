//! A live world as the graph of a typed join.

use super::graph::{Adjacency, Candidate, Graph, keep_if};
use crate::query::{Expr, Term, passes};
use crate::raw::{EntityIndex, Table, TypeInfo};
use crate::relation::{End, Entities, Forest, Links};

/// `None` is a relation that has never had a link.
impl Adjacency for Option<&Links> {
    fn len(&self) -> usize {
        self.map_or(0, |links| links.len() << u8::from(links.info().options.symmetric))
    }

    fn is_exclusive(&self) -> bool {
        self.is_none_or(|links| links.len() == 0 || links.info().options.exclusive)
    }

    #[inline]
    fn others(&self, entity: EntityIndex, end: End) -> impl Iterator<Item = EntityIndex> {
        self.iter().flat_map(move |links| links.around(entity, end)).map(|(_, other)| other)
    }

    #[inline]
    fn first_targets(&self) -> impl Fn(EntityIndex) -> Option<EntityIndex> {
        let forest = self.map_or(Forest::EMPTY, Links::forest);
        let symmetric = self.filter(|links| links.info().options.symmetric);
        move |source| forest.family(source).0.or_else(|| symmetric?.first_target(source))
    }

    #[inline]
    fn contains(&self, source: EntityIndex, target: EntityIndex) -> bool {
        self.is_some_and(|links| links.find(source, target).is_some())
    }

    fn list_ends(&self, end: End, list: &mut Vec<EntityIndex>) {
        let Some(links) = self else { return };
        list.extend(links.all_ends().map(|ends| ends[end as usize]));
        if links.info().options.symmetric {
            list.extend(links.all_ends().map(|ends| ends[end.opposite() as usize]));
        }
    }
}

/// What one variable may stand for.
pub(super) enum Domain<'a> {
    /// `NONE` if the entity is dead.
    Fixed(EntityIndex),
    Filter(Filter<'a>),
}

pub(super) struct Filter<'a> {
    expr: &'a Expr,
    /// The rarest component that it demands, with how many hold it.
    rarest: Option<(usize, &'static TypeInfo)>,
    /// Whether no living entity can fail it, as when it only hides prefabs and there are none.
    takes_all: bool,
    /// By table, as far as they have been asked about.
    verdicts: Vec<TableVerdict>,
}

#[derive(Clone, Copy, PartialEq)]
enum TableVerdict {
    NoRows,
    AllRows,
    ByRow,
    Unknown,
}

pub(super) struct LiveGraph<'a> {
    pub world: Entities<'a>,
    pub domains: Vec<Domain<'a>>,
}

fn holders<'a>(world: Entities<'a>, info: &'static TypeInfo) -> impl Iterator<Item = &'a Table> {
    let set = world.structure.sparse_set(info.index).map(|set| set.table());
    let tables = (!info.options.sparse).then(|| world.structure.occupied_tables());
    tables.into_iter().flatten().filter(move |table| table.has(info.index)).chain(set)
}

impl<'a> Filter<'a> {
    pub fn new(world: Entities<'_>, expr: &'a Expr) -> Filter<'a> {
        let demanded = expr.conjuncts().iter().filter_map(|part| match *part {
            Expr::Term(Term::Has(info)) => Some((holders(world, info).map(Table::len).sum(), info)),
            _ => None,
        });
        let if_nobody_has_it = |term: &Term| match *term {
            Term::Has(info) if holders(world, info).all(Table::is_empty) => Some(false),
            _ => None,
        };
        let takes_all = expr.decide(&if_nobody_has_it) == Some(true);
        Filter { expr, rarest: demanded.min_by_key(|&(count, _)| count), takes_all, verdicts: Vec::new() }
    }

    #[inline(never)]
    fn admits_slowly(&mut self, world: Entities<'_>, entity: EntityIndex) -> bool {
        let table = world.structure.table_of(entity);
        let at = table.id().index();
        self.verdicts.resize(self.verdicts.len().max(at + 1), TableVerdict::Unknown);
        if self.verdicts[at] == TableVerdict::Unknown {
            self.verdicts[at] = match self.expr.on_table(table) {
                Some(true) => TableVerdict::AllRows,
                Some(false) => TableVerdict::NoRows,
                None => TableVerdict::ByRow,
            };
        }
        self.expr.holds(|term| passes(world.structure, world.links, entity, term))
    }
}

impl Graph for LiveGraph<'_> {
    fn fixed(&self, variable: usize) -> Option<EntityIndex> {
        match self.domains[variable] {
            Domain::Fixed(entity) => Some(entity),
            Domain::Filter(_) => None,
        }
    }

    fn at_most(&self, variable: usize) -> usize {
        match &self.domains[variable] {
            Domain::Fixed(_) => 1,
            Domain::Filter(filter) => filter.rarest.map_or(self.world.len(), |(count, _)| count),
        }
    }

    fn list(&self, variable: usize, list: &mut Vec<EntityIndex>) {
        let add = |table: &Table| list.extend_from_slice(table.entities());
        match self.domains[variable] {
            Domain::Fixed(entity) => list.push(entity),
            Domain::Filter(Filter { rarest: Some((_, info)), .. }) => holders(self.world, info).for_each(add),
            Domain::Filter(_) => self.world.structure.occupied_tables().for_each(add),
        }
    }

    fn keep(&mut self, variable: usize, candidates: &mut Vec<Candidate>) {
        // A given entity is only ever scanned, and is its own filter.
        let Domain::Filter(filter @ Filter { takes_all: false, .. }) = &mut self.domains[variable] else {
            return;
        };
        let (world, slots) = (self.world, self.world.structure.slots());
        let (all, verdicts) = (slots.all(), &filter.verdicts[..]);
        let is_in_a_matching_table = |candidate: &Candidate| {
            verdicts.get(all[candidate.entity.index()].at.table.index()) == Some(&TableVerdict::AllRows)
        };
        // Mostly the links lead only to the right kind of entity.
        if candidates.iter().all(is_in_a_matching_table) {
            return;
        }
        keep_if(candidates, |Candidate { entity, .. }| {
            match filter.verdicts.get(slots.location(entity).table.index()) {
                Some(&verdict @ (TableVerdict::NoRows | TableVerdict::AllRows)) => {
                    verdict == TableVerdict::AllRows
                }
                _ => filter.admits_slowly(world, entity),
            }
        });
    }
}
