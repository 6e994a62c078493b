//! Finds the matches of a query, a term at a time over sets of entities.
//!
//! Asking each entity about each term would cost a look-up by name every time. So a term's holders are listed once,
//! as a set of bits, and the expression combines those sets.

use super::{TextSubject, TextTerm};
use crate::query::{Candidates, Expr, Term};
use crate::raw::EntityIndex;
use crate::reflect::View;
use crate::reflect::backend::IS_A;
use crate::reflect::entity_set::EntitySet;
use crate::relation::End;

impl View<'_> {
    /// Those who pass the subject's terms, which it takes.
    pub(super) fn select(self, query: &mut TextSubject<'_>) -> EntitySet {
        let mut visible = if query.given.is_some() { self.nobody() } else { self.everyone() };
        query.given.into_iter().for_each(|entity| visible.insert(entity.slot()));
        for tag in &query.hiding() {
            visible = visible.without(&self.members(&self.holding(tag)));
        }
        let mut expr = Expr::All(std::mem::take(&mut query.terms));
        expr.put_values_last();
        expr.select(visible, &|term, open| self.keep(term, open))
    }

    /// Those of `set` who pass the term.
    fn keep(self, term: &TextTerm<'_>, set: EntitySet) -> EntitySet {
        match *term {
            Term::Has(component) => set.within(&self.members(&self.holding(component))),
            Term::Link(relation, None) => set.within(&self.linked(relation, End::Source)),
            Term::Link(relation, Some(target)) => {
                let mut sources = self.nobody();
                for (source, _) in self.backend.links(relation, target.slot(), End::Target) {
                    sources.insert(source);
                }
                set.within(&sources)
            }
            Term::Family { base, .. } => set.within(&self.family(base.slot())),
            #[cfg(feature = "serde")]
            Term::Value(ref comparison) => comparison.keep(self, &set),
            #[cfg(not(feature = "serde"))]
            Term::Value(never) => match never {},
            Term::Saw(..) | Term::Above { .. } => unreachable!("no text spells these"),
        }
    }

    fn family(self, base: EntityIndex) -> EntitySet {
        // Most members have no instances of their own, and asking each of them would cost a search.
        let bases = self.linked(IS_A, End::Target);
        let mut family = self.nobody();
        let mut open = vec![base];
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
