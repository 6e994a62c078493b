//! Why one entity does not match a text query.

use super::scanner::quote;
use super::{Parsed, Term};
use crate::entity::Entity;
use crate::query::explain::Verdict;
use crate::reflect::backend::IS_A;
use crate::reflect::{Mismatch, View, printable};
use crate::storage::links::End;

impl View<'_> {
    pub(super) fn mismatches(self, entity: Entity, query: &Parsed<'_>) -> Vec<Mismatch> {
        if !self.contains(entity) {
            return vec![Mismatch::dead(entity)];
        }
        let mut mismatches = Vec::new();
        for at in 0..query.terms.len() {
            if let Some(mismatch) = self.judge(entity, &query.terms[at]).mismatch(printable(&query.texts[at]))
            {
                mismatches.push(mismatch);
            }
        }
        for tag in &query.hiding() {
            if self.get(entity, tag).is_some() {
                mismatches.push(Mismatch::hidden(tag));
            }
        }
        mismatches
    }

    fn judge(self, entity: Entity, term: &Term<'_>) -> Verdict {
        let path = |entity| quote(&self.path(entity).unwrap_or_default());
        match term {
            Term::Has(component) => Verdict::having(self.get(entity, component).is_some(), quote(&component)),
            Term::Link(relation, wanted) => {
                let mut links = self.backend.links(relation, entity.index(), End::Source);
                let holds = links.any(|(target, _)| wanted.is_none_or(|wanted| wanted.index() == target));
                let to = wanted.map(|wanted| format!(" to {}", path(wanted))).unwrap_or_default();
                Verdict::linked(holds, format_args!("{} link{to}", quote(&relation)))
            }
            Term::Family(base) => {
                let mut member = Some(entity.index());
                while let Some(other) = member
                    && other != base.index()
                {
                    member = self.backend.target(IS_A, other);
                }
                let holds = member.is_some();
                Verdict::new(
                    holds,
                    format!("it is {}in the family of {}", if holds { "" } else { "not " }, path(*base)),
                )
            }
            #[cfg(feature = "serde")]
            Term::Compare(comparison) => comparison.judge(self, entity),
            Term::Not(inner) => self.judge(entity, inner).negated(),
            Term::All(parts) | Term::Any(parts) => {
                let mut verdicts = Vec::new();
                for part in parts {
                    verdicts.push(self.judge(entity, part));
                }
                if matches!(term, Term::All(_)) { Verdict::all(verdicts) } else { Verdict::any(verdicts) }
            }
        }
    }
}
