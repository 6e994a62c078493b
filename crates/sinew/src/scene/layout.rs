//! Which entities a scene makes.
//!
//! An entry with `is_a` gets its prefab's children, which have children of their own, so a short file may stand for
//! many entities. The layout has a [`SceneNode`] for each. Most nodes inherit from one of a few *chains* of prefabs, so a
//! chain is numbered, and its parts are worked out and counted once.

use super::document::{Document, PathStep, ROOT};
use super::{MAX_BASES, MAX_BASES_IN_ALL, MAX_DEPTH, MAX_ENTITIES};
use crate::codec::fault::{Fault, fault};
use crate::codec::unknown_name;
use crate::error::Error;
use crate::raw::EntityIndex;
use crate::relation::prefab::{Child, Family, Live, children_of};
use crate::world::World;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

/// The number of the chain with no prefab in it.
pub(super) const NO_BASES: usize = 0;

/// How many prefabs may be looked at while chains are worked out. Prefabs that are never instantiated can take much
/// work and make few entities.
const MAX_WORK: usize = 8 * MAX_ENTITIES;

/// A prefab, in the scene or in the world.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PrefabRef {
    Entry(usize),
    World(EntityIndex),
}

/// One entity of a scene.
pub(super) struct SceneNode {
    /// `None` for a part that the file does not mention.
    pub entry: Option<usize>,
    pub parent: usize,
    pub step: PathStep,
    /// What it inherits from.
    pub chain: usize,
    /// Whether it comes with its parent's prefab.
    pub is_part: bool,
}

#[derive(Default)]
struct Chain {
    sources: Rc<[PrefabRef]>,
    /// The step and the chain of each child.
    parts: Option<Rc<[(PathStep, usize)]>>,
    /// How many entities an instance has, and on how many levels.
    size: Option<(usize, usize)>,
}

pub(super) struct Layout<'a> {
    pub document: &'a Document,
    pub world: &'a World,
    /// Depth first, from the root.
    pub nodes: Vec<SceneNode>,
    /// By entry.
    pub node_of: Vec<usize>,
    /// By path, for those in an `is_a`.
    bases: Vec<Option<PrefabRef>>,
    chains: Vec<Chain>,
    chain_numbers: FxHashMap<Rc<[PrefabRef]>, usize>,
    /// By path: the chain of the prefab with its bases, once it has been needed.
    lineages: Vec<Option<usize>>,
    entities: usize,
    work: usize,
}

impl Family for Layout<'_> {
    type Id = PrefabRef;

    fn base(&self, prefab: PrefabRef) -> Option<PrefabRef> {
        match prefab {
            PrefabRef::Entry(entry) => {
                self.bases[self.document.references[self.document.entries[entry].base?].path]
            }
            PrefabRef::World(entity) => Live(self.world).base(entity).map(PrefabRef::World),
        }
    }

    fn parent(&self, prefab: PrefabRef) -> Option<PrefabRef> {
        match prefab {
            PrefabRef::Entry(entry) => Some(PrefabRef::Entry(self.document.entries[entry].parent)),
            PrefabRef::World(entity) => self.world.links.parent(entity).map(PrefabRef::World),
        }
    }

    fn children(&self, prefab: PrefabRef) -> impl Iterator<Item = PrefabRef> {
        let children: Vec<_> = match prefab {
            PrefabRef::Entry(entry) => self.document.children(entry).map(PrefabRef::Entry).collect(),
            PrefabRef::World(entity) => Live(self.world).children(entity).map(PrefabRef::World).collect(),
        };
        children.into_iter()
    }

    fn name(&self, prefab: PrefabRef) -> Option<&Arc<str>> {
        match prefab {
            PrefabRef::Entry(entry) => self.document.entries[entry].step.name(),
            PrefabRef::World(entity) => self.world.names.get(entity).map(|name| &name.text),
        }
    }
}

impl<'a> Layout<'a> {
    pub fn of(document: &'a Document, world: &'a World) -> Result<Layout<'a>, Error> {
        let mut layout = Layout {
            document,
            world,
            nodes: Vec::with_capacity(document.entries.len()),
            node_of: vec![ROOT; document.entries.len()],
            bases: super::paths::bases(document, world)?,
            chains: vec![Chain::default()],
            chain_numbers: FxHashMap::from_iter([(Rc::default(), NO_BASES)]),
            lineages: vec![None; document.paths.len()],
            entities: document.entries.len() - 1,
            work: 0,
        };
        let mut waiting = vec![layout.node(ROOT, ROOT, NO_BASES)];
        let mut bases = 0;
        while let Some(node) = waiting.pop() {
            bases += layout.sources(node.chain).len();
            let (at, first_child) = (layout.nodes.len(), waiting.len());
            if let Some(entry) = node.entry {
                layout.node_of[entry] = at;
                layout.add_children(entry, at, node.chain, &mut waiting)?;
            } else {
                let parts = layout.chains[node.chain].parts.as_ref().expect("it has been counted");
                waiting.extend(parts.iter().map(|(step, chain)| part(at, step, *chain)));
            }
            waiting[first_child..].reverse();
            layout.nodes.push(node);
            if bases > MAX_BASES_IN_ALL {
                let fault = fault!(
                    "the scene's entities have more than the limit of {MAX_BASES_IN_ALL} prefabs in all"
                );
                return Err(document.mistake_in_entry(layout.entry_around(at), fault));
            }
        }
        Ok(layout)
    }

    pub fn sources(&self, chain: usize) -> &[PrefabRef] {
        &self.chains[chain].sources
    }

    #[inline]
    pub fn is_prefab(&self, node: &SceneNode) -> bool {
        node.entry.is_some_and(|entry| self.document.entries[entry].is_prefab)
    }

    /// What a node's `IsA` link leads to. A prefab's child that overrides another by name has none.
    #[inline]
    pub fn base_of(&self, node: &SceneNode) -> Option<PrefabRef> {
        let nearest = *self.sources(node.chain).first()?;
        match node.entry.filter(|_| self.is_prefab(node)) {
            Some(entry) => self.base(PrefabRef::Entry(entry)),
            None => Some(nearest),
        }
    }

    /// The node's own entry, or that of its nearest ancestor.
    pub fn entry_around(&self, node: usize) -> usize {
        let mut upwards =
            std::iter::successors(Some(&self.nodes[node]), |node| Some(&self.nodes[node.parent]));
        upwards.find_map(|node| node.entry).unwrap_or(ROOT)
    }

    fn node(&self, entry: usize, parent: usize, chain: usize) -> SceneNode {
        SceneNode {
            entry: Some(entry),
            parent,
            step: self.document.entries[entry].step.clone(),
            chain,
            is_part: false,
        }
    }

    /// Lists the children of an entry, which is the node `at`.
    #[inline]
    fn add_children(
        &mut self,
        entry: usize,
        at: usize,
        chain: usize,
        out: &mut Vec<SceneNode>,
    ) -> Result<(), Error> {
        let document = self.document;
        let own = &document.entries[entry];
        let blame = |entry| move |fault| document.mistake_in_entry(entry, fault);
        let mut chains = FxHashMap::default();
        let mut changed_parts = FxHashSet::default();
        if own.is_prefab && chain != NO_BASES && own.end > entry + 1 {
            chains = self.overriding_chains(entry, chain).map_err(blame(entry))?;
        } else if !own.is_prefab && (chain != NO_BASES || own.without.is_some()) {
            changed_parts = self.add_parts(entry, at, chain, out)?;
        }
        for child in document.children(entry).filter(|child| !changed_parts.contains(child)) {
            if let step @ PathStep::Part(_) = &document.entries[child].step {
                return Err(blame(child)(fault!("its parent is no instance with a part {step}")));
            }
            let chain = match chains.get(&child) {
                Some(&chain) => chain,
                None => self.lineage_above(child).map_err(blame(child))?,
            };
            out.push(self.node(child, at, chain));
        }
        Ok(())
    }

    /// The chains of a prefab's children, which may override those of its bases.
    fn overriding_chains(&mut self, prefab: usize, chain: usize) -> Result<FxHashMap<usize, usize>, Fault> {
        let sources = [&[PrefabRef::Entry(prefab)], self.sources(chain)].concat();
        let mut chains = FxHashMap::default();
        for child in self.children_within_limit(&sources)? {
            if let [PrefabRef::Entry(child), above @ ..] = &child.chain[..]
                && let entry = &self.document.entries[*child]
                && entry.parent == prefab
                && entry.is_prefab
            {
                chains.insert(*child, self.number(above)?);
            }
        }
        Ok(chains)
    }

    /// Lists the parts of an instance. Returns those of its entry's children that change one.
    fn add_parts(
        &mut self,
        entry: usize,
        at: usize,
        chain: usize,
        out: &mut Vec<SceneNode>,
    ) -> Result<FxHashSet<usize>, Error> {
        let document = self.document;
        let blame = |entry| move |fault| document.mistake_in_entry(entry, fault);
        let parts = self.parts(chain).map_err(blame(entry))?;
        let left_out = left_out(document, entry, &parts)?;
        let has_children = document.entries[entry].end > entry + 1;
        let mut changed = FxHashSet::default();
        for (step, chain) in
            parts.iter().filter(|(step, _)| left_out.as_ref().is_none_or(|it| !it.contains(step)))
        {
            let mut node = part(at, step, *chain);
            node.entry =
                if has_children { document.index.get(&(entry, step.clone())).copied() } else { None };
            if let Some(child) = node.entry {
                changed.insert(child);
                node.chain = self.put_own_bases_first(child, *chain).map_err(blame(child))?;
            } else {
                self.count(*chain).map_err(blame(entry))?;
            }
            out.push(node);
        }
        Ok(changed)
    }

    /// The chain of a part whose entry may have an `is_a`. Bases that the two share come last, as for any override.
    fn put_own_bases_first(&mut self, entry: usize, chain: usize) -> Result<usize, Fault> {
        let own = self.lineage_above(entry)?;
        let (own, inherited) = (self.sources(own), self.sources(chain));
        let sources: Vec<_> =
            own.iter().filter(|own| !inherited.contains(own)).chain(inherited).copied().collect();
        self.number(&sources)
    }

    /// The chain of an entry's `is_a`.
    #[inline]
    fn lineage_above(&mut self, entry: usize) -> Result<usize, Fault> {
        let Some(reference) = self.document.entries[entry].base else { return Ok(NO_BASES) };
        let path = self.document.references[reference].path;
        if self.lineages[path].is_none() {
            let sources: Vec<_> = self.lineage(PrefabRef::Entry(entry)).skip(1).take(MAX_BASES + 1).collect();
            self.lineages[path] = Some(self.number(&sources)?);
        }
        Ok(self.lineages[path].unwrap_or(NO_BASES))
    }

    fn number(&mut self, sources: &[PrefabRef]) -> Result<usize, Fault> {
        if let Some(&number) = self.chain_numbers.get(sources) {
            return Ok(number);
        }
        if sources.len() > MAX_BASES {
            return Err(fault!("it inherits from more than the limit of {MAX_BASES} prefabs"));
        }
        self.spend(sources.len())?;
        let sources = Rc::<[_]>::from(sources);
        self.chain_numbers.insert(Rc::clone(&sources), self.chains.len());
        self.chains.push(Chain { sources, ..Chain::default() });
        Ok(self.chains.len() - 1)
    }

    fn spend(&mut self, work: usize) -> Result<(), Fault> {
        self.work += work;
        match self.work > MAX_WORK {
            true => Err(fault!(
                "the scene's prefabs inherit from more than the limit of {MAX_WORK} others in all"
            )),
            false => Ok(()),
        }
    }

    fn children_within_limit(&mut self, sources: &[PrefabRef]) -> Result<Vec<Child<PrefabRef>>, Fault> {
        let all = sources.iter().flat_map(|&prefab| self.children(prefab));
        let work: usize = all.map(|child| self.lineage(child).count()).sum();
        self.spend(work + sources.len())?;
        Ok(children_of(self, sources))
    }

    fn parts(&mut self, chain: usize) -> Result<Rc<[(PathStep, usize)]>, Fault> {
        if let Some(parts) = &self.chains[chain].parts {
            return Ok(Rc::clone(parts));
        }
        let mut unnamed = 0..;
        let mut parts = Vec::new();
        for Child { chain, name } in self.children_within_limit(&Rc::clone(&self.chains[chain].sources))? {
            if let PrefabRef::Entry(entry) = chain[0]
                && let PathStep::Part(_) = self.document.entries[entry].step
            {
                let path = self.document.path_of(entry);
                return Err(fault!(
                    "it would inherit {path}, which changes a part without a name; name that part"
                ));
            }
            let step = name.map_or_else(|| PathStep::Part(unnamed.next().unwrap_or(0)), PathStep::Name);
            parts.push((step, self.number(&chain)?));
        }
        Ok(Rc::clone(self.chains[chain].parts.insert(parts.into())))
    }

    /// Counts the entities of a part against the limit, without listing them.
    fn count(&mut self, chain: usize) -> Result<(), Fault> {
        if self.chains[chain].size.is_none() {
            self.measure(chain)?;
        }
        self.entities += self.chains[chain].size.map_or(0, |size| size.0);
        if self.entities > MAX_ENTITIES { Err(too_many()) } else { Ok(()) }
    }

    fn measure(&mut self, chain: usize) -> Result<(), Fault> {
        // Each chain that is being measured, how many of its parts are, and their size with itself.
        let mut open = vec![(chain, 0, (1, 1))];
        while let Some(&(chain, done, (entities, levels))) = open.last() {
            if entities > MAX_ENTITIES {
                return Err(too_many());
            } else if levels > MAX_DEPTH || open.len() > MAX_DEPTH {
                return Err(match open.iter().filter(|above| above.0 == chain).count() {
                    1 => fault!("prefabs are nested deeper than the limit of {MAX_DEPTH} levels"),
                    _ => fault!("a prefab would contain itself without end"),
                });
            }
            let last = open.len() - 1;
            match self.parts(chain)?.get(done).map(|part| (part.1, self.chains[part.1].size)) {
                Some((part, None)) => open.push((part, 0, (1, 1))),
                Some((_, Some(size))) => {
                    open[last] = (chain, done + 1, (entities + size.0, levels.max(size.1 + 1)))
                }
                None => self.chains[chain].size = open.pop().map(|measured| measured.2),
            }
        }
        Ok(())
    }
}

fn too_many() -> Fault {
    fault!("with the parts of its prefabs, the scene has more than the limit of {MAX_ENTITIES} entities")
}

fn part(parent: usize, step: &PathStep, chain: usize) -> SceneNode {
    SceneNode { entry: None, parent, step: step.clone(), chain, is_part: true }
}

/// The parts that an entry does without, if any.
fn left_out<'a>(
    document: &'a Document,
    entry: usize,
    parts: &[(PathStep, usize)],
) -> Result<Option<HashSet<&'a PathStep>>, Error> {
    let Some(without) = &document.entries[entry].without else { return Ok(None) };
    let known: HashSet<_> = parts.iter().map(|part| &part.0).collect();
    if let Some((unknown, at)) = without.children.iter().find(|(step, _)| !known.contains(step)) {
        let names: Vec<_> = parts.iter().map(|part| part.0.to_string()).collect();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        return Err(document.mistake(*at, entry, unknown_name("part", &unknown.to_string(), &names)));
    }
    Ok(Some(without.children.iter().map(|child| &child.0).collect()))
}
