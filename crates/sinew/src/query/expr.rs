//! The one query expression: what a typed query, a text query or an observer asks of an entity.
//!
//! Each way of writing a question becomes the same small tree, so that "and", "or" and "not" mean the same
//! everywhere, and a new kind of [`Term`] is added once. The tree is generic over how it names a type, because a
//! text query can run on a save, whose types exist only as names.

use crate::entity::Entity;
use crate::raw::{Change, TypeInfo};
use std::convert::Infallible;
use std::fmt;

/// A single question about an entity. `Test` is a test of a value, which a typed query leaves to its loop.
#[derive(Clone, Copy, PartialEq)]
pub enum Term<Type = &'static TypeInfo, Test = Infallible> {
    Has(Type),
    /// Has the component, and the reader has yet to see this change to it.
    Saw(Type, Change),
    /// Is the source of a link of this relation: to this target, or to any.
    Link(Type, Option<Entity>),
    /// Has an ancestor along `relation` with the component, or `with_self` has it itself.
    Above {
        relation: Type,
        component: Type,
        with_self: bool,
    },
    /// Reaches `base` along `IsA`, or with `with_base` is it.
    Family {
        base: Entity,
        with_base: bool,
    },
    Value(Test),
}

impl Term {
    /// The component or relation that it asks an entity for.
    pub(crate) fn named_type(&self) -> Option<&'static TypeInfo> {
        if let Term::Has(info) | Term::Link(info, _) = *self { Some(info) } else { None }
    }
}

#[derive(Clone)]
pub enum Expr<Type = &'static TypeInfo, Test = Infallible> {
    Term(Term<Type, Test>),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

/// Several entities, of which an expression can be asked all at once.
pub(crate) trait Candidates: Clone {
    fn is_empty(&self) -> bool;
    fn without(self, others: &Self) -> Self;
}

/// One word of a table's rows.
impl Candidates for u64 {
    fn is_empty(&self) -> bool {
        *self == 0
    }

    fn without(self, others: &u64) -> u64 {
        self & !others
    }
}

impl<Type, Test> Expr<Type, Test> {
    pub(crate) fn has(component: Type) -> Self {
        Expr::Term(Term::Has(component))
    }

    pub(crate) fn negated(self) -> Self {
        Expr::Not(Box::new(self))
    }

    /// A flat conjunction.
    pub(crate) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let flat = |part| if let Expr::All(inner) = part { inner } else { vec![part] };
        Expr::All(parts.into_iter().flat_map(flat).collect())
    }

    /// The parts that must each hold.
    pub(crate) fn conjuncts(&self) -> &[Self] {
        match self {
            Expr::All(parts) => parts,
            other => std::slice::from_ref(other),
        }
    }

    /// Whether `wanted` takes one of the terms. It sees them in the order written, up to the first that it takes.
    pub(crate) fn mentions(&self, mut wanted: impl FnMut(&Term<Type, Test>) -> bool) -> bool {
        self.find_term(&mut wanted)
    }

    fn find_term(&self, wanted: &mut dyn FnMut(&Term<Type, Test>) -> bool) -> bool {
        match self {
            Expr::Term(term) => wanted(term),
            Expr::Not(inner) => inner.find_term(wanted),
            Expr::All(parts) | Expr::Any(parts) => parts.iter().any(|part| part.find_term(wanted)),
        }
    }

    /// What `pick` takes from the terms, each once, in the order written.
    pub(crate) fn collect<T: PartialEq>(&self, pick: impl Fn(&Term<Type, Test>) -> Option<T>) -> Vec<T> {
        let mut picked = Vec::new();
        self.mentions(|term| {
            picked.extend(pick(term).filter(|new| !picked.contains(new)));
            false
        });
        picked
    }

    /// Evaluates with three values: `None` is "it depends".
    pub(crate) fn decide(&self, answer: &impl Fn(&Term<Type, Test>) -> Option<bool>) -> Option<bool> {
        let (parts, decisive) = match self {
            Expr::Term(term) => return answer(term),
            Expr::Not(inner) => return inner.decide(answer).map(|holds| !holds),
            Expr::All(parts) => (parts, false),
            Expr::Any(parts) => (parts, true),
        };
        let mut result = Some(!decisive);
        for part in parts {
            match part.decide(answer) {
                Some(value) if value == decisive => return Some(decisive),
                Some(_) => {}
                None => result = None,
            }
        }
        result
    }

    /// Evaluates for one entity.
    #[inline]
    pub(crate) fn holds(&self, answer: impl Fn(&Term<Type, Test>) -> bool) -> bool {
        // Most are a flat list of terms and their negations, which need no recursion.
        self.conjuncts().iter().all(|part| {
            let (inner, wanted) = if let Expr::Not(inner) = part { (&**inner, false) } else { (part, true) };
            match inner {
                Expr::Term(term) => answer(term) == wanted,
                _ => inner.decide(&|term| Some(answer(term))) == Some(wanted),
            }
        })
    }

    /// Those of the candidates that match. `keep` does the same for one term, and is asked only about those whom
    /// the parts before it have left open.
    pub(crate) fn select<C: Candidates>(
        &self,
        candidates: C,
        keep: &impl Fn(&Term<Type, Test>, C) -> C,
    ) -> C {
        let reject = |open: C, part: &Self| open.clone().without(&part.select(open, keep));
        match self {
            _ if candidates.is_empty() => candidates,
            Expr::Term(term) => keep(term, candidates),
            Expr::Not(inner) => reject(candidates, inner),
            Expr::All(parts) => parts.iter().fold(candidates, |open, part| part.select(open, keep)),
            Expr::Any(parts) => candidates.clone().without(&parts.iter().fold(candidates, reject)),
        }
    }

    /// Moves the tests of values behind the other terms, so that [`select`](Self::select) reads fewer values.
    pub(crate) fn put_values_last(&mut self) {
        match self {
            Expr::Term(_) => {}
            Expr::Not(inner) => inner.put_values_last(),
            Expr::All(parts) | Expr::Any(parts) => {
                parts.iter_mut().for_each(Self::put_values_last);
                parts.sort_by_cached_key(|part| part.mentions(|term| matches!(term, Term::Value(_))));
            }
        }
    }
}

impl Expr {
    /// A local component on which its answer may depend.
    pub(crate) fn local_term(&self) -> Option<&'static TypeInfo> {
        let local = |term: &Term| match *term {
            Term::Has(info) if info.options.local => Some(info),
            _ => None,
        };
        self.collect(local).pop()
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (parts, separator) = match self {
            Expr::Term(term) => {
                return match *term {
                    Term::Has(info) => f.write_str(info.name),
                    Term::Saw(info, change) => write!(f, "{change:?}<{}>", info.name),
                    Term::Link(info, None) => write!(f, "({}, *)", info.name),
                    Term::Link(info, Some(target)) => write!(f, "({}, #{target})", info.name),
                    Term::Above { relation, component, with_self } => {
                        let term = if with_self { "Nearest" } else { "Up" };
                        write!(f, "{term}<{}, {}>", component.name, relation.name)
                    }
                    Term::Family { base, .. } => write!(f, "(IsA, #{base})"),
                    Term::Value(never) => match never {},
                };
            }
            Expr::Not(inner) => return write!(f, "!{inner}"),
            Expr::All(parts) => (parts, ", "),
            Expr::Any(parts) => (parts, " || "),
        };
        write!(f, "({})", parts.iter().map(Expr::to_string).collect::<Vec<_>>().join(separator))
    }
}
