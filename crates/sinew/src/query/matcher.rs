//! Answering a query's terms for one entity.

use super::marks::writes_tracked;
use super::{Expr, Plan, Term};
use crate::raw::{
    Ancestry, Bits, Change, EntityIndex, Interest, Location, Places, QueryState, ReaderId, Structure, Table,
    TableMatch, TypeInfo,
};
use crate::relation::LinkStore;

/// Whether an ancestor of a living entity has the component, or `with_self` the entity itself.
#[inline(always)]
pub(super) fn inherits(
    structure: &Structure,
    parents: Places<'_, EntityIndex>,
    entity: EntityIndex,
    component: &TypeInfo,
    with_self: bool,
) -> bool {
    let mut next = if with_self { entity } else { parents.value(entity.index()) };
    while next != EntityIndex::NONE && !structure.holds(next, component) {
        next = parents.value(next.index());
    }
    next != EntityIndex::NONE
}

/// Answers a term about a living entity, for someone who is shown no changes.
pub(crate) fn passes(structure: &Structure, links: &LinkStore, entity: EntityIndex, term: &Term) -> bool {
    match *term {
        Term::Has(info) => structure.holds(entity, info),
        Term::Saw(..) => false,
        Term::Link(relation, None) => links.is_source(relation.index, entity),
        Term::Link(relation, Some(target)) => {
            let link = links.get(relation.index).zip(structure.slots().index_of(target));
            link.is_some_and(|(links, target)| links.find(entity, target).is_some())
        }
        Term::Above { relation, component, with_self } => {
            inherits(structure, links.parents(relation.index), entity, component, with_self)
        }
        Term::Family { base, with_base } => {
            let mut bases = links.lineage(entity).skip(usize::from(!with_base));
            structure.slots().index_of(base).is_some_and(|base| bases.any(|other| other == base))
        }
        Term::Value(never) => match never {},
    }
}

/// A query without its types or its rights: enough to tell which rows match.
#[derive(Clone, Copy)]
pub(super) struct Matcher<'w> {
    pub structure: &'w Structure,
    pub links: &'w LinkStore,
    /// Current for `structure`.
    pub state: &'w QueryState<Plan>,
    pub reader: ReaderId,
    /// Whether a snapshot, a reader or an index needs to know of this query's writes.
    pub marks: bool,
    /// Whether another query may be recording writes in the same tables meanwhile.
    pub shares_tables: bool,
}

impl<'w> Matcher<'w> {
    #[inline]
    pub fn new(
        structure: &'w Structure,
        links: &'w LinkStore,
        state: &'w QueryState<Plan>,
        reader: ReaderId,
    ) -> Self {
        let marks = state.writes()
            && (structure.has_snapshot()
                || structure.has_change_readers() && writes_tracked(structure, state));
        Matcher { structure, links, state, reader, marks, shares_tables: true }
    }

    #[inline]
    pub fn plan(self) -> &'w Plan {
        self.state.plan()
    }

    /// The changes that this reader is shown in a table.
    #[inline]
    pub fn shown(self, table: &'w Table, info: &'static TypeInfo, change: Change) -> Option<&'w Bits> {
        #[cfg(test)]
        super::changes::tests::LOOKS.with(|looks| looks.set(looks.get() + 1));
        table.change_bits(Interest { info, reader: self.reader, change }).map(|bits| &bits.shown)
    }

    /// Answers a term about a living entity, with the changes that this reader is shown.
    pub fn passes(self, entity: EntityIndex, term: &Term) -> bool {
        let Term::Saw(info, change) = *term else { return passes(self.structure, self.links, entity, term) };
        let place = self.structure.place_of(entity, info);
        place.is_some_and(|(table, row)| {
            self.shown(table, info, change).is_some_and(|shown| shown.get(row.index()))
        })
    }

    /// Whether a living entity meets the query's own terms.
    #[inline]
    pub fn admits(self, entity: EntityIndex, at: Location) -> bool {
        match self.state.table_match(at.table) {
            TableMatch::Nothing => false,
            TableMatch::AllRows => true,
            // The other parts are settled by the table.
            TableMatch::SomeRows => self.plan().by_row.iter().all(|part| self.meets(part, entity, at)),
        }
    }

    /// Whether this reader is shown a change to a table component in that row.
    #[inline]
    pub fn is_shown(self, at: Location, info: &'static TypeInfo, change: Change) -> bool {
        self.shown(self.structure.table(at.table), info, change)
            .is_some_and(|shown| shown.get(at.row.index()))
    }

    /// Whether the living entity in that row meets a part of the query.
    #[inline]
    pub fn meets(self, part: &Expr, entity: EntityIndex, at: Location) -> bool {
        let holds = |info| self.structure.holds(entity, info);
        match *part {
            Expr::Term(Term::Saw(info, change)) if !info.options.sparse => self.is_shown(at, info, change),
            Expr::Term(Term::Has(info)) => holds(info),
            Expr::Not(ref inner) if let Expr::Term(Term::Has(info)) = **inner => !holds(info),
            _ => part.holds(|term| self.passes(entity, term)),
        }
    }
}
