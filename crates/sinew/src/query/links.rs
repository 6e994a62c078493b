//! A query's entities together with their links: a row for each link, or a group for each target.
//!
//! Links lie outside the tables, so no table is a group. The matches are listed first, and their links then followed.

#[cfg(doc)]
use super::Related;
use super::{Query, QueryFilter};
use crate::entity::Entity;
use crate::raw::{QueryData, Relation};
use crate::relation::Relations;

/// Each of these costs the matches and their links. Where few matches have a link, filter by [`Related`].
impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    fn relations<R: Relation>(&self) -> Relations<'w, R> {
        Relations::new(self.selector.matcher.structure.slots(), self.selector.matcher.links)
    }

    /// Each matching entity, with each of its targets and that link's value.
    fn sources_and_links<R: Relation>(
        &self,
    ) -> impl Iterator<Item = (Entity, Entity, &'w R)> + use<'w, D, F, R> {
        let relations = self.relations::<R>();
        let links_of =
            move |source| relations.links_from(source).map(move |(target, value)| (source, target, value));
        self.handles().into_iter().flat_map(links_of)
    }

    /// Reads a row for each link from a matching entity: the entity's item, the target and the link's value.
    pub fn links<R: Relation>(&self) -> impl Iterator<Item = (D::Shared<'w, '_>, Entity, &'w R)> {
        self.sources_and_links()
            .map(|(source, target, value)| (self.get(source).expect("it matches"), target, value))
    }

    /// Like [`links`](Self::links), with the right to write. An entity with three links is visited three times.
    pub fn for_each_link<R: Relation>(&mut self, mut visit: impl for<'a> FnMut(D::Item<'a>, Entity, &R)) {
        for (source, target, value) in self.sources_and_links() {
            visit(self.get_mut(source).expect("it matches"), target, value);
        }
    }

    /// Visits each entity that some match links to, in the order of their handles, with a query of those matches.
    /// They keep this query's order, and a match with several targets is in the group of each.
    pub fn for_each_group<R: Relation>(&mut self, mut visit: impl FnMut(Entity, Query<'_, D, F>)) {
        let mut links: Vec<_> =
            self.sources_and_links::<R>().map(|(source, target, _)| (target, source)).collect();
        links.sort_by_key(|&(target, _)| target);
        // Each group has its own order, so the whole query's need not be copied for each.
        let mut all = self.reborrow().ordered(std::iter::empty());
        for group in links.chunk_by(|a, b| a.0 == b.0) {
            let target = group[0].0;
            let members = group.iter().map(|&(_, source)| source);
            visit(target, all.reborrow().related_to::<R>(target).ordered(members));
        }
    }
}
