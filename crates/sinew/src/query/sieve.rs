//! The query's side of a selection: where to start, and the terms that `raw` leaves open.
//!
//! A loop should cost its rarest term, and not the world. So it starts from the links of a relation or the holders
//! of a sparse component that every match must have, where those are few, and otherwise from the tables.

use super::matcher::Matcher;
use super::{Expr, Term};
use crate::entity::Entity;
use crate::raw::{
    Ancestry, Driver, EntityIndex, Places, Relation, Sieve, Stamps, TableId, TypeInfo, ones, word_of,
};
use crate::relation::{End, Links};
use crate::types::IsA;

/// What a candidate costs, in rows of a table that is scanned. Those from links must be sorted, since the order of
/// links is an accident of history.
const ROWS_PER_LINK: usize = 16;
const ROWS_PER_HOLDER: usize = 4;
/// Past this many rows, the holders are used as long as they are no more than the rows. A scan would be as fast,
/// but might be long in finding its first match.
const SHORT_SCAN: usize = 256;

/// Those of the `open` entities, a bit for each, that pass.
#[inline]
pub(super) fn those(entities: &[EntityIndex], open: u64, passes: impl Fn(EntityIndex) -> bool) -> u64 {
    ones(open).fold(0, |kept, bit| kept | u64::from(passes(entities[bit])) << bit)
}

impl Matcher<'_> {
    /// Whether the matching tables have this many rows. It counts no further.
    pub fn has_rows(self, wanted: usize) -> bool {
        let mut rows = 0;
        let mut tables = self.state.tables().iter();
        while rows < wanted {
            let Some(span) = tables.next() else { return false };
            rows += self.structure.table(span.table).len();
        }
        true
    }

    /// The entity that alone holds a sparse component which every match must have.
    #[inline]
    pub fn sole_holder(self) -> Option<Entity> {
        self.plan().by_row.iter().find_map(|part| {
            let Expr::Term(Term::Has(info)) = *part else { return None };
            let &[holder] = self.structure.sparse_set(info.index)?.table().entities() else { return None };
            Some(self.structure.slots().entity(holder))
        })
    }
}

impl Sieve for Matcher<'_> {
    fn driver(&self) -> Driver {
        let mut fewest_holders = None;
        let mut fewest_links = None;
        for part in &self.plan().by_row {
            match *part {
                Expr::Term(Term::Has(info)) => {
                    let holders = self.structure.sparse_set(info.index).map_or(0, |set| set.table().len());
                    if fewest_holders.is_none_or(|(fewest, _)| holders < fewest) {
                        fewest_holders = Some((holders, info));
                    }
                }
                Expr::Term(Term::Link(relation, _) | Term::Above { relation, with_self: false, .. }) => {
                    let Some(links) = self.links.get(relation.index) else {
                        return Driver::Entities(Vec::new());
                    };
                    if fewest_links.is_none_or(|fewest: &Links| links.len() < fewest.len()) {
                        fewest_links = Some(links);
                    }
                }
                _ => {}
            }
        }
        if let Some(links) = fewest_links
            && let cost = links.len().saturating_mul(ROWS_PER_LINK)
            && fewest_holders.is_none_or(|(holders, _)| cost < holders)
            && self.has_rows(cost)
        {
            return Driver::Entities(links.sources());
        }
        match fewest_holders {
            Some((holders, info))
                if self.has_rows(holders.saturating_mul(ROWS_PER_HOLDER).min(holders.max(SHORT_SCAN))) =>
            {
                Driver::Holders(info)
            }
            _ => Driver::Tables,
        }
    }

    fn sift(&self, entities: &[EntityIndex], table: Option<TableId>, open: &mut [u64]) {
        for (open, entities) in open.iter_mut().zip(entities.chunks(64)) {
            let keep =
                |term: &Term, open: u64| match *term {
                    Term::Has(info) if info.options.sparse => self
                        .structure
                        .sparse_set(info.index)
                        .map_or(0, |set| open & set.holders_among(entities)),
                    Term::Has(info) if let Some(table) = table => {
                        if self.structure.table(table).has(info.index) { open } else { 0 }
                    }
                    Term::Link(relation, None) => {
                        let links = self.links.get(relation.index);
                        links.map_or(0, |links| {
                            open & word_of(entities, |entity| links.is_end(entity, End::Source))
                        })
                    }
                    _ => those(entities, open, |entity| self.passes(entity, term)),
                };
            *open = self.plan().sifted.iter().fold(*open, |open, part| part.select(open, &keep));
        }
    }

    fn parents(&self, relation: &TypeInfo) -> Places<'_, EntityIndex> {
        self.links.parents(relation.index)
    }

    fn stamps(&self, stamps: &mut Stamps) {
        let of_links = |relation| self.links.get(relation).map(Links::stamp).unwrap_or_default();
        let slots = || self.structure.slots().stamp();
        for term in &self.plan().row_terms {
            match *term {
                // Then it is a bound or a look-up, whose stamp `raw` has taken.
                Term::Has(_) if self.plan().sifted.is_empty() => {}
                Term::Has(info) => stamps.push(self.structure.sparse_stamp(info.index)),
                Term::Link(relation, None) => stamps.push(of_links(relation.index)),
                Term::Link(relation, Some(_)) => stamps.extend([of_links(relation.index), slots()]),
                // It is a look-up, so `raw` has taken the stamps of its holders.
                Term::Above { relation, .. } => stamps.push(of_links(relation.index)),
                Term::Family { .. } => stamps.extend([of_links(IsA::type_index()), slots()]),
                Term::Saw(..) => unreachable!("nothing is kept for a query about changes"),
                Term::Value(never) => match never {},
            }
        }
    }
}
