//! Why one entity does not match a text query.
//!
//! The verdicts are worded as a typed query's are. This only answers each term from a view, and quotes names so
//! that they are safe to print.

use super::scanner::quote;
use super::{TextSubject, TextTerm, ValueTest};
use crate::entity::Entity;
use crate::query::{Term, Verdict, Wording};
use crate::reflect::backend::IS_A;
use crate::reflect::{Mismatch, View, printable};
use crate::relation::End;

impl View<'_> {
    pub(super) fn mismatches(self, entity: Entity, query: &TextSubject<'_>) -> Vec<Mismatch> {
        if !self.contains(entity) {
            return vec![Mismatch::dead(entity)];
        }
        let terms = query.terms.iter().zip(&query.texts);
        let failed = terms.filter_map(|(term, text)| term.judge(&(self, entity)).mismatch(printable(text)));
        let hidden = query.hiding().into_iter().filter(|tag| self.get(entity, tag).is_some());
        failed.chain(hidden.map(Mismatch::hidden)).collect()
    }
}

impl<'a> Wording<&'a str, ValueTest<'a>> for (View<'_>, Entity) {
    fn passes(&self, term: &TextTerm<'a>) -> bool {
        let (view, entity) = *self;
        match *term {
            Term::Has(component) => view.get(entity, component).is_some(),
            Term::Link(relation, wanted) => {
                let mut links = view.backend.links(relation, entity.slot(), End::Source);
                links.any(|(target, _)| wanted.is_none_or(|wanted| wanted.slot() == target))
            }
            Term::Family { base, .. } => {
                let mut lineage =
                    std::iter::successors(Some(entity.slot()), |&member| view.backend.target(IS_A, member));
                lineage.any(|member| member == base.slot())
            }
            _ => unreachable!("no text spells the others"),
        }
    }

    fn judge_value(&self, test: &ValueTest<'a>) -> Verdict {
        #[cfg(feature = "serde")]
        return test.judge(self.0, self.1);
        #[cfg(not(feature = "serde"))]
        match *test {}
    }

    fn type_name(&self, name: &str) -> String {
        quote(&name)
    }

    fn entity_name(&self, entity: Entity) -> String {
        quote(&self.0.path(entity).unwrap_or_default())
    }
}
