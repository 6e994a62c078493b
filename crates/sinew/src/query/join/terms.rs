//! The variables and terms from which a typed join is written.

use super::graph::Test;
use crate::entity::Entity;
use crate::kind::Kind;
use crate::query::plan::Terms;
use crate::query::{Expr, StaticFilter, With, Without};
use crate::raw::{Component, Relation, TypeInfo};
use crate::types::StoredType;
#[cfg(doc)]
use crate::{Allow, Join};
use std::fmt;

/// One of a [`Join`]'s variables, or with `Variable::from(entity)` an entity that is given. Its methods make terms.
///
/// A given entity may be hidden. A dead one has no links and no components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Variable(pub(super) Operand);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    Position(usize),
    Given(Entity),
}

impl From<Entity> for Variable {
    fn from(entity: Entity) -> Variable {
        Variable(Operand::Given(entity))
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Operand::Position(at) => write!(f, "?{at}"),
            Operand::Given(entity) => write!(f, "#{entity}"),
        }
    }
}

/// One thing that a [`Join`] asks of its [`Variable`]s. `!term` asks the opposite.
#[derive(Clone, Copy)]
#[must_use = "a term does nothing until it is returned to `Join::new`"]
pub struct JoinTerm {
    pub(super) asked: TermKind,
    pub(super) wanted: bool,
}

#[derive(Clone, Copy)]
pub(super) enum TermKind {
    Filter(Variable, Describer),
    Pair([Variable; 2], Test<&'static TypeInfo>),
}

#[derive(Clone, Copy)]
pub(super) enum Describer {
    Typed(fn(&mut Terms) -> Expr),
    Has(&'static TypeInfo),
}

impl Describer {
    pub fn describe(self, terms: &mut Terms) -> Expr {
        match self {
            Describer::Typed(describe) => describe(terms),
            Describer::Has(info) => terms.mention(info),
        }
    }
}

impl Variable {
    /// It has the component.
    pub fn has<T: Component>(self) -> JoinTerm {
        self.matches::<With<T>>()
    }

    /// It lacks the component.
    pub fn lacks<T: Component>(self) -> JoinTerm {
        self.matches::<Without<T>>()
    }

    /// It passes the filter. As in a query, a variable sees prefabs or disabled entities only if one of its terms
    /// names their tag, which [`Allow`] does.
    pub fn matches<F: StaticFilter>(self) -> JoinTerm {
        JoinTerm { asked: TermKind::Filter(self, Describer::Typed(F::describe)), wanted: true }
    }

    /// It links to `target`.
    pub fn link<R: Relation>(self, target: impl Into<Variable>) -> JoinTerm {
        self.pair(Test::Link(R::info()), target.into())
    }

    /// It does not link to `target`.
    pub fn no_link<R: Relation>(self, target: impl Into<Variable>) -> JoinTerm {
        !self.link::<R>(target)
    }

    /// It reaches `target` by one or more links, also through hidden entities. Several routes make one row.
    pub fn reaches<R: Relation>(self, target: impl Into<Variable>) -> JoinTerm {
        self.pair(Test::Reach(R::info()), target.into())
    }

    /// It is another entity than `other`. Without this, two variables may stand for the same one.
    pub fn differs(self, other: impl Into<Variable>) -> JoinTerm {
        !self.is(other)
    }

    /// It is the same entity as `other`.
    pub fn is(self, other: impl Into<Variable>) -> JoinTerm {
        self.pair(Test::Same, other.into())
    }

    /// Like [`has`](Self::has), for a type that is known only at run time.
    ///
    /// # Panics
    /// If it is no component.
    pub fn has_dynamic(self, component: StoredType) -> JoinTerm {
        JoinTerm {
            asked: TermKind::Filter(self, Describer::Has(info_of(component, Kind::Component))),
            wanted: true,
        }
    }

    /// Like [`link`](Self::link), for a type that is known only at run time.
    ///
    /// # Panics
    /// If it is no relation.
    pub fn link_dynamic(self, relation: StoredType, target: impl Into<Variable>) -> JoinTerm {
        self.pair(Test::Link(info_of(relation, Kind::Relation)), target.into())
    }

    /// Like [`reaches`](Self::reaches), for a type that is known only at run time.
    ///
    /// # Panics
    /// If it is no relation.
    pub fn reaches_dynamic(self, relation: StoredType, target: impl Into<Variable>) -> JoinTerm {
        self.pair(Test::Reach(info_of(relation, Kind::Relation)), target.into())
    }

    pub(super) fn given(self) -> Option<Entity> {
        if let Operand::Given(entity) = self.0 { Some(entity) } else { None }
    }

    fn pair(self, test: Test<&'static TypeInfo>, other: Variable) -> JoinTerm {
        JoinTerm { asked: TermKind::Pair([self, other], test), wanted: true }
    }
}

fn info_of(stored: StoredType, kind: Kind) -> &'static TypeInfo {
    assert!(stored.kind() == kind, "this term needs a {}, and not the {stored:?}", kind.noun());
    stored.0
}

impl std::ops::Not for JoinTerm {
    type Output = JoinTerm;

    fn not(self) -> JoinTerm {
        JoinTerm { wanted: !self.wanted, ..self }
    }
}

/// As in a text query, with `?0` for the first variable.
impl fmt::Debug for JoinTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let not = if self.wanted { "" } else { "!" };
        match self.asked {
            TermKind::Filter(of, filter) => {
                write!(f, "{not}{}({of})", filter.describe(&mut Terms::default()))
            }
            TermKind::Pair([a, b], Test::Link(info)) => write!(f, "{not}{}({a}, {b})", info.name),
            TermKind::Pair([a, b], Test::Reach(info)) => write!(f, "{not}{}+({a}, {b})", info.name),
            TermKind::Pair([a, b], Test::Same) => {
                write!(f, "{a} {} {b}", if self.wanted { "==" } else { "!=" })
            }
        }
    }
}
