//! Joins: several entities at once, tied together by links.
//!
//! A query asks about one entity. A question such as "ships docked at a port of an ally" is about four, and nested
//! loops for it fix an order that may be far from the cheapest. A join states only the terms. `plan` picks the order
//! from the world's counts, and `run` follows the links. Text queries with variables share both, through `graph`.

mod graph;
mod live;
mod plan;
mod run;
mod terms;

pub(crate) use graph::{Adjacency, Candidate, Constraint, Graph, Test, keep_if};
pub(crate) use plan::Spelling;
pub(crate) use run::Run;
pub use terms::{JoinTerm, Variable};

use super::plan::Terms;
use super::{Expr, passes};
use crate::entity::Entity;
use crate::raw::EntityIndex;
use crate::relation::{Entities, Links};
#[cfg(doc)]
use crate::{Query, World};
use live::{Domain, Filter, LiveGraph};
use std::fmt;
use terms::{Operand, Question};

/// A question about `N` entities at once. Run it with [`World::join`], or in a system with [`Entities::join`], and
/// fetch components with [`Query::get`].
///
/// ```
/// # use sinew::{Join, prelude::*};
/// #[derive(Relation)]
/// struct Likes;
///
/// let mut world = World::new();
/// let [ant, bee, fly] = [(); 3].map(|()| world.spawn(()));
/// world.relate(ant, Likes, bee)?;
/// world.relate(bee, Likes, ant)?;
/// world.relate(fly, Likes, bee)?;
///
/// let unrequited = Join::new(|[fan, idol]| [fan.link::<Likes>(idol), idol.no_link::<Likes>(fan)]);
/// assert!(world.join(&unrequited).eq([[fly, bee]]));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Join<const N: usize> {
    /// The `N` variables, and then each entity that is given.
    variables: Vec<Variable>,
    /// For each of those, all that is asked of it alone, and how many of its parts the terms gave. The rest hide.
    filters: Vec<(Expr, usize)>,
    /// Each with its variables' positions.
    pairs: Vec<([usize; 2], JoinTerm)>,
}

impl<const N: usize> Join<N> {
    /// `terms` gets the variables, and returns the terms that must all hold.
    ///
    /// # Panics
    /// If a term has a variable of a larger join.
    pub fn new<T: IntoIterator<Item = JoinTerm>>(terms: impl FnOnce([Variable; N]) -> T) -> Join<N> {
        let own = std::array::from_fn(|at| Variable(Operand::Position(at)));
        let mut variables = own.to_vec();
        let mut position = |variable: Variable| {
            variables.iter().position(|&known| known == variable).unwrap_or_else(|| {
                assert!(
                    matches!(variable.0, Operand::Given(_)),
                    "the variable {variable} is of another join"
                );
                variables.push(variable);
                variables.len() - 1
            })
        };
        let (mut single, mut pairs) = (Vec::new(), Vec::new());
        for term in terms(own) {
            match term.question {
                Question::Filter(variable, filter) => single.push((position(variable), filter, term.wanted)),
                Question::Pair(ends, _) => pairs.push((ends.map(&mut position), term)),
            }
        }
        let filter_of = |variable| {
            let mut named = Terms::default();
            let own = single.iter().filter(|term| term.0 == variable).map(|&(_, filter, wanted)| {
                let expr = filter.describe(&mut named);
                if wanted { expr } else { expr.negated() }
            });
            let asked = Expr::all(own);
            let count = asked.conjuncts().len();
            (Expr::all([asked].into_iter().chain(named.hiding().filter(|_| variable < N))), count)
        };
        Join { filters: (0..variables.len()).map(filter_of).collect(), variables, pairs }
    }

    /// The entity that a variable is, if it is given or a term says which.
    fn given(&self, variable: usize) -> Option<Entity> {
        let equal = self.pairs.iter().filter_map(|&(ends, term)| match term.question {
            Question::Pair(_, Test::Same) if term.wanted && ends.contains(&variable) => Some(ends),
            _ => None,
        });
        [variable].into_iter().chain(equal.flatten()).find_map(|at| match self.variables[at].0 {
            Operand::Given(entity) => Some(entity),
            Operand::Position(_) => None,
        })
    }
}

impl<const N: usize> fmt::Debug for Join<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let filters =
            self.variables.iter().zip(&self.filters).map(|(name, (filter, _))| format!("{name}: {filter}"));
        let pairs = self.pairs.iter().map(|(_, term)| format!("{term:?}"));
        write!(f, "Join({})", filters.chain(pairs).collect::<Vec<_>>().join(", "))
    }
}

/// The rows of a [`Join`], found as they are asked for: each is one entity for each variable.
///
/// No row comes twice. The order is that of the [plan](Self::plan)'s nested loops, in which a scan goes by index and
/// links in their own order. It depends only on the world's state, so it is the same after a restore or a load.
pub struct JoinRows<'w, const N: usize> {
    join: &'w Join<N>,
    world: Entities<'w>,
    run: Run<LiveGraph<'w>, Option<&'w Links>>,
    /// Whether a given entity fails what is asked of it alone.
    is_ruled_out: bool,
}

impl<'w> Entities<'w> {
    /// As [`World::join`].
    pub fn join<const N: usize>(self, join: &'w Join<N>) -> JoinRows<'w, N> {
        let mut is_ruled_out = false;
        let domain = |(variable, (filter, _)): (usize, &'w (Expr, usize))| {
            let Some(given) = join.given(variable) else { return Domain::Filter(Filter::new(self, filter)) };
            let index = self.structure.slots().index_of(given);
            let answer =
                |term: &_| index.is_some_and(|index| passes(self.structure, self.links, index, term));
            is_ruled_out |= !filter.holds(answer) || (variable < N && index.is_none());
            // Past the end of every array, so it has no links, and yet unlike any other.
            Domain::Fixed(index.unwrap_or(EntityIndex::new(EntityIndex::NONE.index() - variable)))
        };
        let graph = LiveGraph { world: self, domains: join.filters.iter().enumerate().map(domain).collect() };
        let constraint = |&(ends, term): &([usize; 2], JoinTerm)| {
            let test = match term.question {
                Question::Pair(_, Test::Link(info)) => Test::Link(self.links.get(info.index)),
                Question::Pair(_, Test::Reach(info)) => Test::Reach(self.links.get(info.index)),
                _ => Test::Same,
            };
            Constraint { ends, test, wanted: term.wanted }
        };
        let run = Run::new(graph, join.variables.len(), join.pairs.iter().map(constraint).collect());
        JoinRows { join, world: self, run, is_ruled_out }
    }
}

impl<const N: usize> JoinRows<'_, N> {
    /// The steps that find the rows, one to a line, for a person to read. `?0` is the first variable.
    pub fn plan(&self) -> String {
        let variable = |(name, (filter, asked)): (&Variable, &(Expr, usize))| {
            let text =
                filter.conjuncts()[..*asked].iter().map(Expr::to_string).collect::<Vec<_>>().join(", ");
            (name.to_string(), (!text.is_empty()).then_some(text))
        };
        self.run.print(&Spelling {
            variables: self.join.variables.iter().zip(&self.join.filters).map(variable).collect(),
            constraints: self.join.pairs.iter().map(|(_, term)| format!("{term:?}")).collect(),
        })
    }
}

impl<const N: usize> Iterator for JoinRows<'_, N> {
    type Item = [Entity; N];

    #[inline]
    fn next(&mut self) -> Option<[Entity; N]> {
        if self.is_ruled_out {
            return None;
        }
        let (value, slots) = (self.run.next_row()?, self.world.structure.slots());
        Some(std::array::from_fn(|variable| slots.entity(value(variable))))
    }
}

impl<const N: usize> fmt::Debug for JoinRows<'_, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinRows").field("join", self.join).finish_non_exhaustive()
    }
}
