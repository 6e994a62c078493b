//! Joins: several entities at once, tied together by links.
//!
//! A query asks about one entity. A question such as "ships docked at a port of an ally" is about four, and nested
//! loops for it fix an order that may be far from the cheapest. A join states only the terms. `plan` picks the order
//! from the world's counts, and `run` follows the links. Text queries with variables share both, through `graph`.

mod graph;
mod known_links;
mod live;
mod plan;
mod question;
mod run;
mod terms;

pub(crate) use graph::{Adjacency, Candidate, Constraint, Graph, Test, keep_if};
pub(crate) use plan::Spelling;
pub(crate) use question::{Pin, Question};
pub(crate) use run::Run;
pub use terms::{JoinTerm, Variable};

use crate::entity::Entity;
use crate::relation::Entities;
#[cfg(doc)]
use crate::{Query, World};
use question::LiveRun;
use std::fmt;
use terms::Operand;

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
#[derive(Clone, Debug)]
pub struct Join<const N: usize>(pub(crate) Question);

impl<const N: usize> Join<N> {
    /// `terms` gets the variables, and returns the terms that must all hold.
    ///
    /// # Panics
    /// If a term has a variable of a larger join.
    pub fn new<T: IntoIterator<Item = JoinTerm>>(terms: impl FnOnce([Variable; N]) -> T) -> Join<N> {
        let variables = std::array::from_fn(|at| Variable(Operand::Position(at)));
        Join(Question::new(N, &mut terms(variables).into_iter()))
    }
}

/// The rows of a [`Join`], found as they are asked for: each is one entity for each variable.
///
/// No row comes twice. The order is that of the [plan](Self::plan)'s nested loops, in which a scan goes by index and
/// links in their own order, or in that of a far shorter list which the step checks. It depends only on the world's
/// state, so it is the same after a restore or a load.
pub struct JoinRows<'w, const N: usize> {
    join: &'w Join<N>,
    world: Entities<'w>,
    run: LiveRun<'w>,
    may_have_rows: bool,
}

impl<'w> Entities<'w> {
    /// As [`World::join`].
    pub fn join<const N: usize>(self, join: &'w Join<N>) -> JoinRows<'w, N> {
        let (run, may_have_rows) = join.0.start(self, &[]);
        JoinRows { join, world: self, run, may_have_rows }
    }
}

impl<const N: usize> JoinRows<'_, N> {
    /// The steps that find the rows, one to a line, for a person to read. `?0` is the first variable.
    pub fn plan(&self) -> String {
        self.run.print(&self.join.0.spelling())
    }
}

impl<const N: usize> Iterator for JoinRows<'_, N> {
    type Item = [Entity; N];

    #[inline]
    fn next(&mut self) -> Option<[Entity; N]> {
        if !self.may_have_rows {
            return None;
        }
        let (value, slots) = (self.run.next_row()?, self.world.structure.slots());
        let mut row = [Entity::PLACEHOLDER; N];
        row.iter_mut().enumerate().for_each(|(variable, entity)| *entity = slots.entity(value(variable)));
        Some(row)
    }
}

impl<const N: usize> fmt::Debug for JoinRows<'_, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinRows").field("join", self.join).finish_non_exhaustive()
    }
}
