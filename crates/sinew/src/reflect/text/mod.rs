//! Queries written as text.
//!
//! Someone at an inspector cannot compile a typed query, so they type one. `scanner` cuts the text into signs
//! and names, and `parse` builds terms of them, with `names` to resolve types and paths, and `compare` and
//! `literal` for comparisons. `select` then finds the matches, or `explain` says why one entity is not among them.
//! With `variables`, each has its own matches, and `join` ties those together.

#[cfg(feature = "serde")]
mod compare;
mod explain;
mod join;
#[cfg(feature = "serde")]
mod literal;
mod names;
mod parse;
mod scanner;
mod select;
mod variables;

pub use join::TextJoinRows;

use super::{Mismatch, View};
use crate::entity::Entity;
use crate::error::Error;
use crate::query::join::Constraint;
use crate::query::{Expr, Term};
use rustc_hash::FxHashSet;

/// The most characters in a text query.
pub const MAX_QUERY_LEN: usize = 1024;

/// The most parentheses and `!` that may enclose a part of a text query.
pub const MAX_QUERY_DEPTH: usize = 16;

/// The most variables in a text query, beside `?this`.
pub const MAX_QUERY_VARIABLES: usize = 8;

/// The most terms in a text query that has variables.
pub const MAX_JOIN_TERMS: usize = 32;

/// The tags that hide an entity from a query that does not name them.
const HIDING: [&str; 2] = ["sinew.Disabled", "sinew.Prefab"];

/// What [`View::query`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Matches {
    /// In order of index.
    pub entities: Vec<Entity>,
    /// The stable names of the components that the query asks for, in the order written: the columns
    /// in which to show the matches. A match may lack one that is optional or an alternative.
    pub components: Vec<String>,
}

#[cfg(feature = "serde")]
type ValueTest<'a> = compare::FieldComparison<'a>;
#[cfg(not(feature = "serde"))]
type ValueTest<'a> = std::convert::Infallible;

/// A condition on an entity, with its names resolved in one view.
type TextExpr<'a> = Expr<&'a str, ValueTest<'a>>;
type TextTerm<'a> = Term<&'a str, ValueTest<'a>>;

struct Parsed<'a> {
    /// The query's own entity comes first.
    subjects: Vec<TextSubject<'a>>,
    /// The terms about two of them, each with how it was written.
    constraints: Vec<(Constraint<&'a str>, String)>,
}

impl Parsed<'_> {
    fn is_join(&self) -> bool {
        self.subjects.len() > 1 || !self.constraints.is_empty()
    }
}

/// A variable or a given entity, with the terms that are about it alone.
struct TextSubject<'a> {
    name: String,
    given: Option<Entity>,
    /// Each must hold.
    terms: Vec<TextExpr<'a>>,
    /// How each term was written.
    texts: Vec<String>,
    /// Every component that is named, and whether outside a negation.
    named: Vec<(&'a str, bool)>,
}

impl TextSubject<'_> {
    fn new(name: String, given: Option<Entity>) -> Self {
        TextSubject { name, given, terms: Vec::new(), texts: Vec::new(), named: Vec::new() }
    }

    /// The tags that hide an entity from it.
    fn hiding(&self) -> Vec<&'static str> {
        let hides = |tag: &&str| self.given.is_none() && self.named.iter().all(|(name, _)| name != tag);
        HIDING.into_iter().filter(hides).collect()
    }
}

impl<'a> View<'a> {
    /// The entities that match a query written as text. As in a typed query, disabled entities and
    /// prefabs match only if it names their tag.
    ///
    /// | Text | Matches an entity that |
    /// |---|---|
    /// | `Health` | has the component |
    /// | `?Sprite` | has it or not |
    /// | `!Player` | does not match the term |
    /// | `Goblin \|\| Orc` | matches either |
    /// | `Health, Goblin \|\| Orc` | matches both sides of the comma |
    /// | `(Goblin, Boss) \|\| Orc` | matches the group, or the other term |
    /// | `(ChildOf, game.floor)`, `(ChildOf, #3v1)` | has a link to that entity |
    /// | `(ChildOf, *)` | has a link of that relation |
    /// | `(IsA, game.Enemy)` | is in that family, as with [`Query::is_a`](crate::Query::is_a) |
    /// | `Health.hp < 10` | has such a field; also `<=`, `>`, `>=`, `==` and `!=` |
    /// | `(ChildOf+, game)` | reaches that entity by one or more links |
    /// | `(Docked, ?port), Harbour(?port)` | has a link to some entity with the component |
    /// | `Serves(?port, ?host)`, `Gold(?host).amount > 9`, `?host != ?own` | (terms about other variables) |
    ///
    /// With variables, it gives those that are in some row of the [`join`](Self::join), as `?this` or, if no term is
    /// about that, as the first variable.
    ///
    /// A comparison reads the value as a save holds it, so it needs the `serde` feature and a type that is
    /// `Serialize`. Each term costs a pass over the holders of its type. A mistake, or a text past
    /// [`MAX_QUERY_LEN`] or [`MAX_QUERY_DEPTH`], is an [`Error::BadQuery`].
    pub fn query(self, text: &str) -> Result<Matches, Error> {
        let mut parsed = parse::parse(self, text)?;
        let mut seen = FxHashSet::default();
        let asked_for =
            parsed.subjects[0].named.iter().filter(|&&(name, is_wanted)| is_wanted && seen.insert(name));
        let components = asked_for.map(|&(name, _)| name.to_owned()).collect();
        let found = match parsed.is_join() {
            true => TextJoinRows::new(self, parsed, None).first_column()?,
            false => self.select(&mut parsed.subjects[0]),
        };
        Ok(Matches { entities: self.handles(found).collect(), components })
    }

    /// The rows of a text query, as [`query`](Self::query) reads it: each way to give all its variables an entity.
    ///
    /// It costs a pass over the holders and links of the types that it names, and then the links that it follows.
    /// A text past [`MAX_QUERY_VARIABLES`] or [`MAX_JOIN_TERMS`] is an [`Error::BadQuery`], and a join that would
    /// explode [gives up](TextJoinRows::max_work).
    pub fn join(self, text: &str) -> Result<TextJoinRows<'a>, Error> {
        Ok(TextJoinRows::new(self, parse::parse(self, text)?, None))
    }

    /// Each term of a text query that the entity fails, with the reason. It is empty exactly if
    /// [`query`](Self::query) finds the entity.
    pub fn why_not(self, entity: Entity, text: &str) -> Result<Vec<Mismatch>, Error> {
        let parsed = parse::parse(self, text)?;
        let own = self.mismatches(entity, &parsed.subjects[0]);
        if !own.is_empty() || !parsed.is_join() {
            return Ok(own);
        }
        Ok(TextJoinRows::new(self, parsed, Some(entity)).first_unmet()?.into_iter().collect())
    }
}
