//! The causes of a desync, in words.
//!
//! Two snapshots and two saves are searched in different ways, and must be told apart in the same words. Whatever comes
//! in pairs is the side that was asked ("here"), then the other ("there").

use crate::entity::Entity;
use crate::error::printable;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::fmt;

/// One cause of a difference between two checksums. Made by [`Snapshot::why_different`](crate::Snapshot::why_different)
/// and [`SaveFile::why_different`](crate::save::SaveFile::why_different).
///
/// It prints as one line with no control codes, such as `9v1: Position.y is 0.0 here and -0.0 there`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    entity: Option<Entity>,
    type_name: Option<Box<str>>,
    text: String,
}

impl Divergence {
    /// Whom it is about. `None` for a resource, an order of rows and the unused slots.
    pub fn entity(&self) -> Option<Entity> {
        self.entity
    }

    /// The stable name of the component, relation or resource that differs. `None` for an entity that only one side
    /// has, a name, an order of rows and the unused slots.
    pub fn stable_name(&self) -> Option<&str> {
        self.type_name.as_deref()
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entity.iter().try_for_each(|entity| write!(f, "{entity}: "))?;
        f.write_str(&self.text)
    }
}

/// Where a value is kept.
#[derive(Clone, Copy)]
pub(crate) enum Holder {
    Entity(Entity),
    Link { source: Entity, target: Entity },
    World,
}

/// The causes that have been found. An order is that of what both sides have, since the rest is named by itself.
#[derive(Default)]
pub(crate) struct Causes(pub Vec<Divergence>);

fn side(is_here: bool) -> &'static str {
    if is_here { "here" } else { "there" }
}

fn shown(item: Option<impl fmt::Display>) -> String {
    item.map_or_else(|| "nothing".to_owned(), |item| item.to_string())
}

/// The first place where two sequences part, in words.
fn parting([mut here, mut there]: [impl Iterator<Item = Entity>; 2]) -> Option<String> {
    let mut pairs =
        std::iter::from_fn(|| Some((here.next(), there.next())).filter(|pair| *pair != (None, None)));
    let (here, there) = pairs.find(|(here, there)| here != there)?;
    Some(format!("{} comes here where {} comes there", shown(here), shown(there)))
}

/// What each side has under each key, in the order of the keys.
pub(crate) fn paired<K: Ord, T>(sides: [impl IntoIterator<Item = (K, T)>; 2]) -> BTreeMap<K, [Option<T>; 2]> {
    let mut pairs = BTreeMap::<K, [Option<T>; 2]>::new();
    for (side, items) in sides.into_iter().enumerate() {
        items.into_iter().for_each(|(key, item)| pairs.entry(key).or_default()[side] = Some(item));
    }
    pairs
}

impl Causes {
    fn note(&mut self, entity: Option<Entity>, type_name: Option<&str>, text: &str) {
        self.0.push(Divergence {
            entity,
            type_name: type_name.map(Box::from),
            text: printable(text).into_owned(),
        });
    }

    pub fn alive_only(&mut self, entity: Entity, is_here: bool) {
        self.note(Some(entity), None, &format!("is alive only {}", side(is_here)));
    }

    /// Values that are known to differ. `tell_apart` gets what to call them, if both sides have one.
    pub fn values<T>(
        &mut self,
        holder: Holder,
        name: &str,
        values: [Option<T>; 2],
        tell_apart: impl FnOnce(&str, [T; 2]) -> String,
    ) {
        let (entity, title) = match holder {
            Holder::Entity(entity) => (Some(entity), name.to_owned()),
            Holder::Link { source, target } => (Some(source), format!("({name}, {target})")),
            Holder::World => (None, format!("the resource {name}")),
        };
        let text = match values {
            [Some(here), Some(there)] => tell_apart(&title, [here, there]),
            [here, _] => format!("{title} is only {}", side(here.is_some())),
        };
        self.note(entity, Some(name), &text);
    }

    pub fn sparse_only(&mut self, name: &str, is_here: bool) {
        self.note(None, Some(name), &format!("{name} is sparse only {}", side(is_here)));
    }

    pub fn compare_names(&mut self, entity: Entity, names: [Option<&str>; 2]) {
        if names[0] != names[1] {
            let [here, there] = names.map(|name| shown(name.map(|name| format!("{name:?}"))));
            self.note(Some(entity), None, &format!("the name is {here} here and {there} there"));
        }
    }

    /// `others` says what the lists are to the entity: its targets or its sources.
    pub fn compare_link_order(
        &mut self,
        entity: Entity,
        relation: &str,
        others: &str,
        lists: [Vec<Entity>; 2],
    ) {
        if lists[0] == lists[1] {
            return;
        }
        let held = lists.each_ref().map(|list| list.iter().copied().collect::<FxHashSet<_>>());
        let is_common = |other: &Entity| held.iter().all(|held| held.contains(other));
        if let Some(parting) = parting(lists.map(|list| list.into_iter().filter(is_common))) {
            let text = format!("the order of its {others} in {relation} differs: {parting}");
            self.note(Some(entity), Some(relation), &text);
        }
    }

    pub fn compare_row_order<'a>(
        &mut self,
        types: impl Iterator<Item = &'a str>,
        rows: [impl Iterator<Item = Entity>; 2],
    ) {
        if let Some(parting) = parting(rows) {
            let types = Vec::from_iter(types).join(", ");
            self.note(None, None, &format!("the row order of [{types}] differs: {parting}"));
        }
    }

    /// Each starts with the handle that the next spawn gets.
    pub fn compare_free_lists(&mut self, lists: [impl Iterator<Item = Entity>; 2]) {
        if let Some(parting) = parting(lists) {
            self.note(
                None,
                None,
                &format!("the free list, from which spawns take their handles, differs: {parting}"),
            );
        }
    }

    pub fn retired_only(&mut self, slot: usize, is_here: bool) {
        self.note(None, None, &format!("slot {slot} is retired only {}", side(is_here)));
    }

    /// Each has the next handle of the slots whose entities came back under old ones.
    pub fn compare_resumptions(&mut self, handles: [impl Iterator<Item = Entity>; 2]) {
        if let Some(parting) = parting(handles) {
            self.note(None, None, &format!("the handles that follow restored entities differ: {parting}"));
        }
    }
}
