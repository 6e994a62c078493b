//! The links that a scene's entities get: those that their entries give, and those that they inherit.

use super::contents::{Sample, SceneContents};
use super::document::WrittenLink;
use super::layout::{NO_BASES, PrefabRef};
use super::{MAX_ENTITIES, MAX_VALUE_BYTES};
use crate::codec::fault::{Fault, fault};
use crate::entity::Entity;
use crate::error::Error;
use crate::raw::{Capture, Column, Relation, TypeInfo, ValueRef};
use crate::relation::prefab::{LinkSet, find_cycle, is_pairing, links_to_inherit};
use crate::types::{ChildOf, IsA};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) enum LinkValue<'a> {
    Written(&'a WrittenLink),
    /// That of a prefab in the world.
    Live(ValueRef<'a>),
    /// It is the `IsA` link to the node's prefab.
    Base,
}

#[derive(Clone, Copy)]
pub(super) struct SceneLink<'a> {
    pub node: usize,
    pub relation: &'static TypeInfo,
    pub ends: [Entity; 2],
    pub value: LinkValue<'a>,
    pub is_inherited: bool,
}

/// A link that a prefab passes on, with its target.
type PassedLink<'a> = (&'static TypeInfo, Entity, LinkValue<'a>);

impl<'a> SceneContents<'a> {
    /// The links of all nodes, in order, checked against each other. Those to prefabs are among them only if asked
    /// for, or if the scene has other `IsA` links to check them against.
    pub fn links(&self, with_bases: bool) -> Result<Vec<SceneLink<'a>>, Error> {
        let with_bases = with_bases || self.types.iter().any(|known| known.info == IsA::info());
        let mut admitted = LinkSet::default();
        let mut links = Vec::new();
        if with_bases {
            for (node, laid_out) in self.layout.nodes.iter().enumerate() {
                let Some(base) = self.layout.base_of(laid_out) else { continue };
                let (relation, ends) = (IsA::info(), [self.handles[node], self.handle_of(base)]);
                admitted.admit(relation, ends);
                links.push(SceneLink { node, relation, ends, value: LinkValue::Base, is_inherited: false });
            }
        }
        // An entry's own links win over inherited ones, and come after them, as if it had been given them later.
        let own = self.own_links(&mut admitted)?;
        self.add_inherited(&own, &mut admitted, &mut links)?;
        links.extend(own);
        links.sort_by_key(|link| link.node);
        match find_cycle(links.iter().map(|link| (link.relation, link.ends)), |_, _| Vec::new()) {
            Some(at) => Err(self.cycle_at(&links[at])),
            None => Ok(links),
        }
    }

    pub fn cycle_at(&self, link: &SceneLink<'_>) -> Error {
        self.mistake_in_link(link, fault!("its link of {:?} would make a cycle", link.relation))
    }

    fn mistake_in_link(&self, link: &SceneLink<'_>, fault: Fault) -> Error {
        match link.value {
            LinkValue::Written(own) if !link.is_inherited => {
                self.layout.document.mistake_in_reference(own.target, fault)
            }
            _ => self.mistake(link.node, fault),
        }
    }

    fn own_links(&self, admitted: &mut LinkSet) -> Result<Vec<SceneLink<'a>>, Error> {
        let document = self.layout.document;
        let mut links = Vec::with_capacity(document.links.len());
        // In the order of the entries, since `children` may come before `links` in the text.
        let entries = document.entries.iter().filter(|_| !document.links.is_empty());
        for written in entries.flat_map(|entry| &document.links[entry.links.clone()]) {
            let (node, relation) =
                (self.layout.node_of[written.entry], self.types[written.value.of_type].info);
            let ends = [self.handles[node], self.target(written.target)];
            let link =
                SceneLink { node, relation, ends, value: LinkValue::Written(written), is_inherited: false };
            let fault = if relation == ChildOf::info() {
                fault!(r#"put the entry among its parent's "children" in place of a link of {relation:?}"#)
            } else if admitted.admit(relation, ends) {
                links.push(link);
                continue;
            } else if !admitted.contains(relation, ends) {
                fault!("{relation:?} is exclusive, and there is a link of it already")
            } else if relation.options.symmetric {
                // Both ends may say so.
                self.push_link(&link, &mut Column::new(relation))?;
                continue;
            } else {
                fault!("this link of {relation:?} is given twice")
            };
            return Err(self.mistake_in_link(&link, fault));
        }
        Ok(links)
    }

    fn add_inherited(
        &self,
        own: &[SceneLink<'a>],
        admitted: &mut LinkSet,
        links: &mut Vec<SceneLink<'a>>,
    ) -> Result<(), Error> {
        let layout = self.layout;
        let mut passed: FxHashMap<Entity, Vec<PassedLink<'a>>> = FxHashMap::default();
        for link in own.iter().filter(|link| link.relation.options.inherit) {
            let [source, target] = link.ends;
            passed.entry(source).or_default().push((link.relation, target, link.value));
            if link.relation.options.symmetric {
                passed.entry(target).or_default().push((link.relation, source, link.value));
            }
        }
        if passed.is_empty() && !layout.world.links.has_inherited() {
            return Ok(());
        }
        let passed_by = |source| {
            let live = if let PrefabRef::World(prefab) = source { Some(prefab) } else { None };
            let live = live.into_iter().flat_map(|prefab| links_to_inherit(layout.world, prefab));
            let slots = layout.world.storage.slots();
            let live =
                live.map(|(target, value)| (value.info(), slots.entity(target), LinkValue::Live(value)));
            live.chain(passed.get(&self.handle_of(source)).into_iter().flatten().copied())
        };
        let instances = || {
            layout
                .nodes
                .iter()
                .enumerate()
                .filter(|(_, node)| node.chain != NO_BASES && !layout.is_prefab(node))
        };
        let mut by_chain: FxHashMap<usize, Vec<PassedLink<'a>>> = FxHashMap::default();
        let (mut total, mut bytes) = (0, 0_usize);
        for (at, node) in instances() {
            let all = || layout.sources(node.chain).iter().flat_map(|&source| passed_by(source)).collect();
            let inherited = by_chain.entry(node.chain).or_insert_with(all);
            total += inherited.len();
            let written = inherited
                .iter()
                .filter_map(|it| if let LinkValue::Written(it) = it.2 { Some(it) } else { None });
            bytes = written.fold(bytes, |bytes, link| bytes.saturating_add(link.value.len));
            if total > MAX_ENTITIES {
                return Err(
                    self.mistake(at, fault!("instances inherit more than the limit of {MAX_ENTITIES} links"))
                );
            } else if bytes > MAX_VALUE_BYTES {
                let limit = MAX_VALUE_BYTES >> 20;
                return Err(
                    self.mistake(at, fault!("inherited links take more than the limit of {limit} MiB"))
                );
            }
        }
        for (node, laid_out) in instances() {
            let left_out = laid_out.entry.map_or(&[][..], |entry| layout.document.types_left_out(entry));
            for &(relation, target, value) in &by_chain[&laid_out.chain] {
                let counterpart = self.counterpart(node, target);
                let ends = [self.handles[node], counterpart.unwrap_or(target)];
                if left_out.iter().all(|&named| self.types[named].info != relation)
                    && (counterpart.is_some() || !is_pairing(relation))
                    && admitted.admit(relation, ends)
                {
                    links.push(SceneLink { node, relation, ends, value, is_inherited: true });
                }
            }
        }
        Ok(())
    }

    /// Appends a link's value.
    pub fn push_link(&self, link: &SceneLink<'_>, column: &mut Column) -> Result<(), Error> {
        match link.value {
            LinkValue::Written(own) => drop(self.push_written(&own.value, own.entry, None, column)?),
            LinkValue::Live(value) => {
                Capture::cloning()
                    .check(link.relation)
                    .map_err(|error| self.mistake(link.node, fault!("{error}")))?;
                column.push_clone(value);
            }
            LinkValue::Base => column.push(IsA),
        }
        Ok(())
    }

    pub fn link_sample(&self, link: &SceneLink<'_>) -> Result<Sample, Error> {
        let mut column = Column::new(link.relation);
        match link.value {
            LinkValue::Written(own) => self.sample_written(&own.value, own.entry, None),
            _ => self.push_link(link, &mut column).map(|()| Sample::of(column)),
        }
    }
}
