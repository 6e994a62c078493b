//! Queries written as text.
//!
//! Someone at an inspector cannot compile a typed query, so they type one. `scanner` cuts the text into signs
//! and names, and `parse` builds terms of them, with `names` to resolve types and paths, and `compare` and
//! `literal` for comparisons. `select` then finds the matches, or `explain` says why one entity is not among them.

#[cfg(feature = "serde")]
mod compare;
mod explain;
#[cfg(feature = "serde")]
mod literal;
mod names;
mod parse;
mod scanner;
mod select;

use super::{Mismatch, View};
use crate::entity::Entity;
use crate::error::Error;
use crate::query::{Expr, Term};
use rustc_hash::FxHashSet;

/// The most characters in a text query.
pub const MAX_QUERY_LEN: usize = 1024;

/// The most parentheses and `!` that may enclose a part of a text query.
pub const MAX_QUERY_DEPTH: usize = 16;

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
    /// Each must hold.
    terms: Vec<TextExpr<'a>>,
    /// How each term was written.
    texts: Vec<String>,
    /// Every component that is named, and whether outside a negation.
    named: Vec<(&'a str, bool)>,
}

impl Parsed<'_> {
    /// The tags that hide an entity from this query.
    fn hiding(&self) -> Vec<&'static str> {
        HIDING.into_iter().filter(|&tag| self.named.iter().all(|&(name, _)| name != tag)).collect()
    }
}

impl View<'_> {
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
    ///
    /// A comparison reads the value as a save holds it, so it needs the `serde` feature and a type that is
    /// `Serialize`. Each term costs a pass over the holders of its type. A mistake, or a text past
    /// [`MAX_QUERY_LEN`] or [`MAX_QUERY_DEPTH`], is an [`Error::BadQuery`].
    pub fn query(self, text: &str) -> Result<Matches, Error> {
        let parsed = parse::parse(self, text)?;
        let mut seen = FxHashSet::default();
        let asked_for = parsed.named.iter().filter(|&&(name, is_wanted)| is_wanted && seen.insert(name));
        let components = asked_for.map(|&(name, _)| name.to_owned()).collect();
        Ok(Matches { entities: self.handles(self.select(parsed)).collect(), components })
    }

    /// Each term of a text query that the entity fails, with the reason. It is empty exactly if
    /// [`query`](Self::query) finds the entity.
    pub fn why_not(self, entity: Entity, text: &str) -> Result<Vec<Mismatch>, Error> {
        Ok(self.mismatches(entity, &parse::parse(self, text)?))
    }
}
