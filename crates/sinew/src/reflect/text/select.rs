//! Finds the matches of a query, a term at a time over sets of entities.

use super::{Parsed, Term};
use crate::reflect::View;
use crate::reflect::backend::IS_A;
use crate::reflect::entity_set::EntitySet;
use crate::storage::links::End;

impl Term<'_> {
    fn reads_values(&self) -> bool {
        match self {
            Term::Has(_) | Term::Link(..) | Term::Family(_) => false,
            #[cfg(feature = "serde")]
            Term::Compare(_) => true,
            Term::Not(inner) => inner.reads_values(),
            Term::All(parts) | Term::Any(parts) => parts.iter().any(Term::reads_values),
        }
    }
}

impl View<'_> {
    pub(super) fn select(self, query: &Parsed<'_>) -> EntitySet {
        let mut visible = self.everyone();
        for tag in &query.hiding() {
            visible = visible.without(&self.members(&self.holding(tag)));
        }
        self.narrow(visible, &query.terms, View::keep)
    }

    /// Comparisons go last, so that they read only the values of those whom the other terms leave open.
    fn narrow(
        self,
        mut set: EntitySet,
        terms: &[Term<'_>],
        by: fn(Self, EntitySet, &Term<'_>) -> EntitySet,
    ) -> EntitySet {
        for &reads_values in &[false, true] {
            for term in terms {
                if term.reads_values() == reads_values {
                    set = by(self, set, term);
                }
            }
        }
        set
    }

    /// Those of `set` who do not match.
    fn reject(self, set: EntitySet, term: &Term<'_>) -> EntitySet {
        set.clone().without(&self.keep(set, term))
    }

    /// Those of `set` who match.
    fn keep(self, set: EntitySet, term: &Term<'_>) -> EntitySet {
        if set.is_empty() {
            return set;
        }
        match term {
            Term::Has(component) => set.within(&self.members(&self.holding(component))),
            Term::Link(relation, None) => set.within(&self.linked(relation, End::Source)),
            Term::Link(relation, Some(target)) => {
                let mut sources = self.nobody();
                for (source, _) in self.backend.links(relation, target.index(), End::Target) {
                    sources.insert(source);
                }
                set.within(&sources)
            }
            Term::Family(base) => set.within(&self.family(base.index())),
            #[cfg(feature = "serde")]
            Term::Compare(comparison) => comparison.keep(self, &set),
            Term::Not(inner) => self.reject(set, inner),
            Term::All(parts) => self.narrow(set, parts, View::keep),
            Term::Any(parts) => set.clone().without(&self.narrow(set, parts, View::reject)),
        }
    }

    fn family(self, base: u32) -> EntitySet {
        // Most members have no instances of their own, and asking each of them would cost a search.
        let (bases, mut family, mut open) = (self.linked(IS_A, End::Target), self.nobody(), vec![base]);
        family.insert(base);
        while let Some(base) = open.pop() {
            for (member, _) in self.backend.links(IS_A, base, End::Target) {
                if bases.contains(member) && !family.contains(member) {
                    open.push(member);
                }
                family.insert(member);
            }
        }
        family
    }
}
