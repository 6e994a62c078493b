//! A typed join without its number of variables, which an observer keeps and runs again for a few entities at a time.

use super::graph::{Constraint, Test};
use super::live::{Domain, Filter, LiveGraph};
use super::plan::Spelling;
use super::run::Run;
use super::terms::{JoinTerm, Operand, TermKind, Variable};
use crate::entity::Entity;
use crate::query::plan::Terms;
use crate::query::{Expr, Term, passes};
use crate::raw::{EntityIndex, TypeInfo};
use crate::relation::{End, Entities, Links, Reach};
use smallvec::SmallVec;
use std::fmt;

/// A variable, and the one entity that it is to stand for.
pub(crate) type Pin = (usize, Entity);

pub(super) type LiveRun<'w> = Run<LiveGraph<'w>, Option<&'w Links>>;

#[derive(Clone)]
pub(crate) struct Question {
    /// How many of `subjects` are variables. They come first, and the rest are given entities.
    width: usize,
    subjects: Vec<Subject>,
    pairs: Vec<(Constraint<&'static TypeInfo>, JoinTerm)>,
}

#[derive(Clone)]
struct Subject {
    name: Variable,
    /// The entity that it is, if it is given or a term says which.
    given: Option<Entity>,
    /// All that is asked of it alone.
    filter: Expr,
    /// How many parts of the filter the terms gave. The rest hide prefabs and disabled entities.
    asked: usize,
}

impl Question {
    pub(super) fn new(width: usize, terms: &mut dyn Iterator<Item = JoinTerm>) -> Question {
        let mut names: Vec<_> = (0..width).map(|at| Variable(Operand::Position(at))).collect();
        let mut position = |name: Variable| {
            names.iter().position(|&known| known == name).unwrap_or_else(|| {
                assert!(name.given().is_some(), "the variable {name} is of another join");
                names.push(name);
                names.len() - 1
            })
        };
        let (mut single, mut pairs) = (Vec::new(), Vec::new());
        for term @ JoinTerm { asked, wanted } in terms {
            match asked {
                TermKind::Filter(name, filter) => single.push((position(name), filter, wanted)),
                TermKind::Pair(ends, test) => {
                    pairs.push((Constraint { ends: ends.map(&mut position), test, wanted }, term))
                }
            }
        }
        let subject = |(at, &name): (usize, &Variable)| {
            let mut named = Terms::default();
            let own = Expr::all(single.iter().filter(|term| term.0 == at).map(|&(_, filter, wanted)| {
                let expr = filter.describe(&mut named);
                if wanted { expr } else { expr.negated() }
            }));
            let equalities =
                pairs.iter().map(|pair| pair.0).filter(|pair| pair.wanted && matches!(pair.test, Test::Same));
            let mut equals = equalities.filter(|pair| pair.ends.contains(&at)).flat_map(|pair| pair.ends);
            Subject {
                name,
                given: name.given().or_else(|| equals.find_map(|other| names[other].given())),
                asked: own.conjuncts().len(),
                filter: Expr::all([own].into_iter().chain(named.hiding().filter(|_| at < width))),
            }
        };
        let subjects = names.iter().enumerate().map(subject).collect();
        Question { width, subjects, pairs }
    }

    /// The flag is false if a given or pinned entity fails what is asked of it alone, so that there is no row.
    pub(super) fn start<'w>(&'w self, world: Entities<'w>, pins: &[Pin]) -> (LiveRun<'w>, bool) {
        let mut may_have_rows = true;
        let domain = |(at, subject): (usize, &'w Subject)| {
            let pinned = pins.iter().find(|pin| pin.0 == at).map(|pin| pin.1);
            let Some(entity) = pinned.or(subject.given) else {
                return Domain::Filter(Filter::new(world, &subject.filter));
            };
            may_have_rows &= self.admits(world, at, entity);
            // A dead one is past the end of every array, so it has no links, and yet is unlike any other.
            let dead = EntityIndex::new(EntityIndex::NONE.index() - at);
            Domain::Fixed(world.structure.slots().index_of(entity).unwrap_or(dead))
        };
        let graph = LiveGraph { world, domains: self.subjects.iter().enumerate().map(domain).collect() };
        let constraints = self.pairs.iter().map(|(pair, _)| pair.map(|info| world.links.get(info.index)));
        (Run::new(graph, self.subjects.len(), constraints.collect()), may_have_rows)
    }

    fn admits(&self, world: Entities<'_>, subject: usize, entity: Entity) -> bool {
        let index = world.structure.slots().index_of(entity);
        let answer = |term: &_| index.is_some_and(|index| passes(world.structure, world.links, index, term));
        (index.is_some() || subject >= self.width) && self.subjects[subject].filter.holds(answer)
    }

    pub fn for_each_row(&self, world: Entities<'_>, pins: &[Pin], mut visit: impl FnMut(&[Entity])) {
        if !pins.iter().all(|&(variable, entity)| self.admits(world, variable, entity)) {
            return;
        }
        let (mut run, true) = self.start(world, pins) else { return };
        while let Some(value) = run.next_row() {
            let handles = (0..self.width).map(|variable| world.structure.slots().entity(value(variable)));
            visit(&handles.collect::<SmallVec<[_; 4]>>());
        }
    }

    pub(super) fn spelling(&self) -> Spelling {
        let variable = |subject: &Subject| {
            let parts: Vec<_> =
                subject.filter.conjuncts()[..subject.asked].iter().map(Expr::to_string).collect();
            (subject.name.to_string(), (!parts.is_empty()).then(|| parts.join(", ")))
        };
        Spelling {
            variables: self.subjects.iter().map(variable).collect(),
            constraints: self.pairs.iter().map(|(_, term)| format!("{term:?}")).collect(),
        }
    }
}

/// What a change can do to the rows.
impl Question {
    /// The components and relations that it names, perhaps more than once.
    pub fn types(&self) -> impl Iterator<Item = &'static TypeInfo> {
        let filtered = self.subjects.iter().flat_map(|subject| subject.filter.collect(Term::named_type));
        filtered.chain(self.pairs.iter().filter_map(|(pair, _)| pair.relation().copied()))
    }

    /// Whether an entity with no component and no link can be in a row.
    pub fn takes_bare_entities(&self) -> bool {
        let is_linked = |at| {
            self.pairs
                .iter()
                .any(|(pair, _)| pair.wanted && pair.relation().is_some() && pair.ends.contains(&at))
        };
        (0..self.width).any(|at| self.subjects[at].filter.holds(|_| false) && !is_linked(at))
    }

    /// The pins for the rows in which each of these subjects is that entity, or `None` if no row can be so.
    fn pins(&self, wanted: &[Pin]) -> Option<SmallVec<[Pin; 2]>> {
        let fits = |&(at, entity): &Pin| {
            self.subjects[at].given.is_none_or(|given| given == entity)
                && wanted.iter().all(|other| other.0 != at || other.1 == entity)
        };
        wanted.iter().all(fits).then(|| wanted.iter().copied().filter(|pin| pin.0 < self.width).collect())
    }

    /// The pins for each way in which a row can depend on the entity.
    pub fn pins_of_entity(&self, entity: Entity) -> impl Iterator<Item = SmallVec<[Pin; 2]>> {
        (0..self.subjects.len()).filter_map(move |at| self.pins(&[(at, entity)]))
    }

    /// Adds the pins for each way in which a row can depend on a link, which exists.
    pub fn pins_of_link(
        &self,
        world: Entities<'_>,
        relation: &TypeInfo,
        ends: [EntityIndex; 2],
        all: &mut Vec<SmallVec<[Pin; 2]>>,
    ) {
        let handle = |entity| world.structure.slots().entity(entity);
        let directions = [ends, [ends[1], ends[0]]];
        for &[source, target] in &directions[..1 + usize::from(relation.options.symmetric)] {
            for (at, subject) in self.subjects.iter().enumerate() {
                if subject.filter.mentions(|term| term.named_type() == Some(relation)) {
                    all.extend(self.pins(&[(at, handle(source))]));
                }
            }
            for (Constraint { ends: [from, to], test, .. }, _) in &self.pairs {
                match *test {
                    Test::Link(own) if own == relation => {
                        all.extend(self.pins(&[(*from, handle(source)), (*to, handle(target))]));
                    }
                    Test::Reach(own) if own == relation => {
                        let (mut behind, mut next) = (Reach::default(), Some(source));
                        let sources = |of| world.links.around(own.index, of, End::Target).map(|link| link.1);
                        behind.start_at(source);
                        while let Some(entity) = next {
                            all.extend(self.pins(&[(*from, handle(entity))]));
                            next = behind.next(sources);
                        }
                    }
                    _ => {}
                }
            }
        }
    }
}

impl fmt::Debug for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Spelling { variables, constraints } = self.spelling();
        let filters = variables.into_iter().filter_map(|(name, filter)| Some(format!("{name}: {}", filter?)));
        f.write_str(&filters.chain(constraints).collect::<Vec<_>>().join(", "))
    }
}
