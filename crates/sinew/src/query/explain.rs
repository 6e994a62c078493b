//! Why an entity does not match a query.
//!
//! A query that finds nothing gives no hint of which term is to blame. So each term is asked again of one entity,
//! and its answer keeps the facts that decided it.

use super::matcher::Matcher;
use super::select::Selector;
use super::{Expr, Query, QueryFilter, Term};
use crate::entity::Entity;
use crate::raw::{Change, Component, EntityIndex, QueryData, TypeInfo};
use crate::types::{Disabled, Prefab};
use std::convert::Infallible;
use std::fmt;

/// One term of a query that an entity fails. It prints as `!Player: it has Player`, with no control codes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The term.
    pub term: String,
    /// What is true of the entity instead.
    pub reason: String,
}

impl Mismatch {
    pub(crate) fn new(term: impl Into<String>, reason: impl Into<String>) -> Mismatch {
        Mismatch { term: term.into(), reason: reason.into() }
    }

    pub(crate) fn dead(entity: Entity) -> Mismatch {
        Mismatch::new(entity.to_string(), "it is not alive")
    }

    pub(crate) fn hidden(tag: &str) -> Mismatch {
        Mismatch::new(
            format!("!{tag}"),
            format!("it has {tag}, which hides it unless the query names that tag"),
        )
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.term, self.reason)
    }
}

/// Whether a term holds for an entity, and the facts that decide it.
pub(crate) struct Verdict {
    holds: bool,
    facts: Vec<String>,
}

impl Verdict {
    pub fn new(holds: bool, fact: String) -> Verdict {
        Verdict { holds, facts: vec![fact] }
    }

    pub fn having(holds: bool, what: impl fmt::Display) -> Verdict {
        Verdict::new(holds, format!("it has {}{what}", if holds { "" } else { "no " }))
    }

    /// One part with the `decisive` outcome settles the whole, and only such parts' facts then matter.
    fn decided_by(decisive: bool, parts: impl Iterator<Item = Verdict>) -> Verdict {
        let mut whole = Verdict { holds: !decisive, facts: Vec::new() };
        for mut part in parts {
            if part.holds == decisive && whole.holds != decisive {
                whole = Verdict { holds: decisive, facts: Vec::new() };
            }
            if part.holds == whole.holds {
                whole.facts.append(&mut part.facts);
            }
        }
        whole
    }

    pub fn mismatch(self, term: impl fmt::Display) -> Option<Mismatch> {
        let reason = if self.facts.is_empty() { "nothing can".to_owned() } else { self.facts.join(", and ") };
        (!self.holds).then(|| Mismatch::new(term.to_string(), reason))
    }
}

/// What it takes to put an expression's verdict on one entity into words.
pub(crate) trait Wording<Type, Test> {
    /// It is not asked about a [`Term::Value`].
    fn passes(&self, term: &Term<Type, Test>) -> bool;
    fn judge_value(&self, test: &Test) -> Verdict;
    fn type_name(&self, name: Type) -> String;
    fn entity_name(&self, entity: Entity) -> String;
}

impl<Type: Copy, Test> Expr<Type, Test> {
    pub(crate) fn judge(&self, words: &impl Wording<Type, Test>) -> Verdict {
        let term = match self {
            Expr::Term(term) => term,
            Expr::Not(inner) => {
                let verdict = inner.judge(words);
                return Verdict { holds: !verdict.holds, ..verdict };
            }
            Expr::All(parts) => {
                return Verdict::decided_by(false, parts.iter().map(|part| part.judge(words)));
            }
            Expr::Any(parts) => return Verdict::decided_by(true, parts.iter().map(|part| part.judge(words))),
        };
        let holds = !matches!(term, Term::Value(_)) && words.passes(term);
        let not = if holds { "" } else { "not " };
        let name = |name| words.type_name(name);
        match *term {
            Term::Has(component) => Verdict::having(holds, name(component)),
            Term::Saw(component, _) if !words.passes(&Term::Has(component)) => {
                Verdict::having(false, name(component))
            }
            Term::Saw(component, change) => {
                let verb = if change == Change::Added { "added" } else { "changed" };
                Verdict::new(
                    holds,
                    format!("its {} was {not}{verb} since this reader last looked", name(component)),
                )
            }
            Term::Link(relation, target) => {
                let to =
                    target.map(|target| format!(" to {}", words.entity_name(target))).unwrap_or_default();
                Verdict::new(
                    holds,
                    format!("it has {} {} link{to}", if holds { "a" } else { "no" }, name(relation)),
                )
            }
            Term::Above { relation, component, with_self } => {
                let own = if with_self { "of its own or " } else { "" };
                Verdict::having(
                    holds,
                    format_args!("{} {own}on an ancestor along {}", name(component), name(relation)),
                )
            }
            Term::Family { base, .. } => {
                Verdict::new(holds, format!("it is {not}in the family of {}", words.entity_name(base)))
            }
            Term::Value(ref test) => words.judge_value(test),
        }
    }
}

impl Wording<&'static TypeInfo, Infallible> for (Matcher<'_>, EntityIndex) {
    fn passes(&self, term: &Term) -> bool {
        self.0.passes(self.1, term)
    }

    fn judge_value(&self, test: &Infallible) -> Verdict {
        match *test {}
    }

    fn type_name(&self, info: &'static TypeInfo) -> String {
        info.name.to_owned()
    }

    fn entity_name(&self, entity: Entity) -> String {
        entity.to_string()
    }
}

impl Selector<'_> {
    #[cold]
    fn why_not(&self, entity: Entity) -> Vec<Mismatch> {
        let matcher = self.matcher;
        let Some(entity) = matcher.structure.slots().index_of(entity) else {
            return vec![Mismatch::dead(entity)];
        };
        let allowed = matcher.plan().allowed;
        let hides =
            |tag| tag == Disabled::info() && !allowed.disabled || tag == Prefab::info() && !allowed.prefab;
        let explain = |part: &Expr| {
            let mismatch = part.judge(&(matcher, entity)).mismatch(part)?;
            if let Expr::Not(inner) = part
                && let Expr::Term(Term::Has(tag)) = **inner
                && hides(tag)
            {
                return Some(Mismatch::hidden(tag.name));
            }
            Some(mismatch)
        };
        let narrowed = self.narrowing.iter().flat_map(|narrowing| narrowing.mismatches(matcher, entity));
        matcher.plan().expr.conjuncts().iter().filter_map(explain).chain(narrowed).collect()
    }
}

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// Each term that the entity fails, with the reason. It is empty exactly if the entity matches.
    ///
    /// ```
    /// use sinew::prelude::*;
    ///
    /// #[derive(Component)]
    /// struct Health(i32);
    /// #[derive(Component)]
    /// struct Player;
    ///
    /// let mut world = World::new();
    /// let hero = world.spawn((Health(9), Player));
    /// let monsters = world.query::<&Health>().filter::<Without<Player>>();
    /// assert_eq!(monsters.why_not(hero)[0].to_string(), "!Player: it has Player");
    /// ```
    pub fn why_not(&self, entity: Entity) -> Vec<Mismatch> {
        self.selector.why_not(entity)
    }
}
