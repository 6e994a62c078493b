//! Sorts a text query's terms by whom they are about.
//!
//! A term about one variable joins that variable's filter, where it may nest freely. A term about two is a
//! constraint of the join, and must stand on its own.

use super::scanner::{mistake, quote};
use super::{MAX_JOIN_TERMS, MAX_QUERY_VARIABLES, Parsed, TextExpr, TextSubject};
use crate::entity::Entity;
use crate::error::Error;
use crate::query::join::{Constraint, Test};

/// The entity that a term is about unless it says otherwise, which `?this` also names.
pub(super) const THIS: usize = 0;

/// A smallest part of a term.
pub(super) enum Leaf<'a> {
    About(usize),
    Between(Constraint<&'a str>),
}

pub(super) struct Variables<'a> {
    query: Parsed<'a>,
    /// Those of the term that is being read.
    pub leaves: Vec<Leaf<'a>>,
    /// For each variable, where it first stands, and whether a term says what it is and not only what it is not.
    uses: Vec<(usize, bool)>,
    /// Where each term starts.
    columns: Vec<usize>,
}

impl<'a> Variables<'a> {
    pub fn new() -> Self {
        let query =
            Parsed { subjects: vec![TextSubject::new("?this".to_owned(), None)], constraints: Vec::new() };
        Variables { query, leaves: Vec::new(), uses: vec![(1, true)], columns: Vec::new() }
    }

    pub fn named(&mut self, name: &str, column: usize) -> Result<usize, Error> {
        let variable = self.find_or_add(TextSubject::new(format!("?{name}"), None), column);
        if self.query.subjects.iter().filter(|subject| subject.given.is_none()).count()
            > MAX_QUERY_VARIABLES + 1
        {
            return Err(mistake(column, format!("a query has at most {MAX_QUERY_VARIABLES} variables")));
        }
        Ok(variable)
    }

    pub fn given(&mut self, entity: Entity, text: String) -> usize {
        self.find_or_add(TextSubject::new(text, Some(entity)), 0)
    }

    fn find_or_add(&mut self, new: TextSubject<'a>, column: usize) -> usize {
        let subjects = &mut self.query.subjects;
        subjects.iter().position(|known| (&known.name, known.given) == (&new.name, new.given)).unwrap_or_else(
            || {
                self.uses.push((column, new.given.is_some()));
                subjects.push(new);
                subjects.len() - 1
            },
        )
    }

    pub fn mention(&mut self, subject: usize, component: &'a str, is_wanted: bool) {
        self.query.subjects[subject].named.push((component, is_wanted));
        self.leaves.push(Leaf::About(subject));
    }

    /// Files a whole term, one of those that commas part.
    pub fn end_term(&mut self, term: TextExpr<'a>, text: String, column: usize) -> Result<(), Error> {
        self.columns.push(column);
        match std::mem::take(&mut self.leaves)[..] {
            [Leaf::Between(constraint)] => {
                constraint.ends.iter().for_each(|&end| self.uses[end].1 |= constraint.wanted);
                self.query.constraints.push((constraint, text));
            }
            [Leaf::About(subject), ref rest @ ..]
                if rest.iter().all(|leaf| matches!(*leaf, Leaf::About(other) if other == subject)) =>
            {
                self.uses[subject].1 = true;
                self.query.subjects[subject].terms.push(term);
                self.query.subjects[subject].texts.push(text);
            }
            _ => {
                let rule = "terms in one group or `||` must be about the same variable, and no other";
                return Err(mistake(column, format!("{rule}; part them with commas")));
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Parsed<'a>, Error> {
        if let Some(&column) = self.columns.get(MAX_JOIN_TERMS).filter(|_| self.query.is_join()) {
            return Err(mistake(
                column,
                format!("a query with variables has at most {MAX_JOIN_TERMS} terms"),
            ));
        }
        if let Some(variable) = self.uses.iter().position(|&(_, is_bound)| !is_bound) {
            let is_linked = |(constraint, _): &(Constraint<_>, _)| {
                constraint.ends.contains(&variable) && !matches!(constraint.test, Test::Same)
            };
            let hint = if self.query.constraints.iter().any(is_linked) {
                "; for \"no such link\", write `*`"
            } else {
                ""
            };
            let name = quote(&self.query.subjects[variable].name);
            return Err(mistake(
                self.uses[variable].0,
                format!("no term says what {name} is, only what it is not{hint}"),
            ));
        }
        // Without a term of its own, `?this` would multiply the rows by every entity.
        let Parsed { subjects, constraints } = &mut self.query;
        let is_unused =
            subjects[THIS].terms.is_empty() && constraints.iter().all(|(each, _)| !each.ends.contains(&THIS));
        if let Some(first) =
            subjects.iter().skip(1).position(|subject| subject.given.is_none()).filter(|_| is_unused)
        {
            let first = first + 1;
            subjects[THIS] = subjects.remove(first);
            for end in constraints.iter_mut().flat_map(|(constraint, _)| &mut constraint.ends) {
                *end = if *end == first { THIS } else { *end - usize::from(*end > first) };
            }
        }
        Ok(self.query)
    }
}
