//! What differs between two frames: first who, which is quick, and then how, for those who are shown.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;

use sinew::reflect::{Datum, View};
use sinew::save::{SaveFile, SavedRelation, Value};
use sinew::{Aspect, Entity, Snapshot};

use super::{field, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    Added,
    Removed,
    Changed,
}

impl Sign {
    pub fn symbol(self) -> &'static str {
        match self {
            Sign::Added => "+",
            Sign::Removed => "-",
            Sign::Changed => "~",
        }
    }
}

/// Who differs between two frames.
#[derive(Default)]
pub struct Changes {
    /// Sorted by entity.
    entities: Vec<(Entity, Sign)>,
    /// How many entities have each sign.
    totals: [usize; 3],
    resources: Vec<String>,
    /// Differences that belong to no entity or resource, in words.
    others: Vec<String>,
}

/// One line of an account of changes.
#[derive(Clone)]
pub struct Change {
    pub sign: Sign,
    /// Whether it is a part of the entity on a line above.
    pub is_detail: bool,
    pub entity: Option<Entity>,
    pub what: String,
    /// The stable name of a component or resource, and the steps to a field. A link or a name has one step, in
    /// parentheses, and a whole entity has none.
    pub place: Vec<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Changes {
    fn new(mut entities: Vec<(Entity, Sign)>, resources: Vec<String>, others: Vec<String>) -> Changes {
        entities.sort_unstable();
        entities.dedup();
        let mut totals = [0; 3];
        entities.iter().for_each(|&(_, sign)| totals[sign as usize] += 1);
        Changes { entities, totals, resources, others }
    }

    pub fn of_snapshots(before: &Snapshot, after: &Snapshot) -> Changes {
        let diff = before.diff(after);
        let entities = (diff.spawned().map(|entity| (entity, Sign::Added)))
            .chain(diff.despawned().map(|entity| (entity, Sign::Removed)))
            .chain(diff.changed().map(|entity| (entity, Sign::Changed)));
        let resources = diff.resources().filter_map(|difference| match difference.aspect {
            Aspect::Resource(name) => Some(name.to_owned()),
            _ => None,
        });
        Changes::new(entities.collect(), resources.collect(), Vec::new())
    }

    /// Empty exactly when the files are equal.
    pub fn of_files(before: &SaveFile, after: &SaveFile) -> Changes {
        let (mut entities, mut resources, mut others) = (Vec::new(), Vec::new(), Vec::new());
        let survives = |entity: &Entity| before.contains(*entity) && after.contains(*entity);
        let changed = |entity| (entity, Sign::Changed);
        for part in before.differences(after) {
            let found = entities.len();
            match part.split_once(' ').unwrap_or((&part, "")) {
                ("entities", _) => {
                    let gone = before.entities().filter(|&entity| !after.contains(entity));
                    entities.extend(gone.map(|entity| (entity, Sign::Removed)));
                    entities.extend(after.entities().filter_map(|entity| match before.contains(entity) {
                        true => (!same_components(before, after, entity)).then(|| changed(entity)),
                        false => Some((entity, Sign::Added)),
                    }));
                    if entities.len() == found {
                        others.push("the order or storage of entities".to_owned());
                    }
                }
                ("names", _) => {
                    let renamed =
                        before.entities().filter(|&entity| before.name(entity) != after.name(entity));
                    entities.extend(renamed.filter(survives).map(changed));
                }
                ("relation", name) => {
                    let relinked = relinked([before, after].map(|file| file.relation(name)));
                    if relinked.is_empty() {
                        others.push(format!("the order of the sources of {}", text::type_name(name)));
                    }
                    entities.extend(relinked.into_iter().filter(survives).map(changed));
                }
                ("resource", name) => resources.push(name.to_owned()),
                _ => others.push(text::shown(&part)),
            }
        }
        Changes::new(entities, resources, others)
    }

    pub fn is_empty(&self) -> bool {
        self.entities.is_empty() && self.resources.is_empty() && self.others.is_empty()
    }

    pub fn sign_of(&self, entity: Entity) -> Option<Sign> {
        Some(self.entities[self.entities.binary_search_by_key(&entity, |entry| entry.0).ok()?].1)
    }

    /// How many entities have the sign.
    pub fn total(&self, sign: Sign) -> usize {
        self.totals[sign as usize]
    }

    pub fn resource_count(&self) -> usize {
        self.resources.len()
    }

    /// How many entities, resources and other things differ.
    pub fn entry_count(&self) -> usize {
        self.entities.len() + self.resources.len() + self.others.len()
    }

    /// How many of the entries are entities, which come first.
    pub fn entity_count(&self) -> usize {
        self.entities.len()
    }

    /// The lines about one of those, between the frames that the changes were found in.
    pub fn entry<'a>(&self, at: usize, before: View<'a>, after: View<'a>) -> Vec<Change> {
        let Some(&(entity, sign)) = self.entities.get(at) else {
            let at = at - self.entities.len();
            return match self.resources.get(at) {
                Some(name) => of_resource(before, after, name),
                None => vec![Change::remark(self.others[at - self.resources.len()].clone())],
            };
        };
        let view = if sign == Sign::Removed { before } else { after };
        let title = match text::nickname(view, entity) {
            Some(_) => text::title(view, entity),
            None => format!("{entity} ({})", text::clipped(&text::kinds(view, entity).join(", "), 40)),
        };
        let mut lines = vec![Change { sign, ..Change::remark(title) }];
        lines.extend(of_entity(before, after, entity));
        for (index, line) in lines.iter_mut().enumerate() {
            (line.entity, line.is_detail) = (Some(entity), index > 0);
        }
        lines
    }

    /// The whole account. It is made as it is read.
    pub fn lines<'a>(&'a self, before: View<'a>, after: View<'a>) -> impl Iterator<Item = Change> {
        (0..self.entry_count()).flat_map(move |at| self.entry(at, before, after))
    }
}

fn same_components(before: &SaveFile, after: &SaveFile, entity: Entity) -> bool {
    // A type that is sparse in only one of the files comes at another place in the list.
    before.components(entity).eq(after.components(entity))
        || (before.components(entity).count() == after.components(entity).count()
            && before.components(entity).all(|(name, value)| after.get(entity, name) == Some(value)))
}

/// The sources whose links differ.
fn relinked(relations: [Option<&SavedRelation>; 2]) -> Vec<Entity> {
    let mut sources: Vec<Entity> =
        relations.iter().flatten().flat_map(|relation| relation.links().map(|link| link.0)).collect();
    sources.sort();
    sources.dedup();
    if let [Some(before), Some(after)] = relations {
        sources.retain(|&source| !before.targets(source).eq(after.targets(source)));
    }
    sources
}

impl Change {
    /// A line with no values.
    pub fn remark(what: String) -> Change {
        let (sign, place) = (Sign::Changed, Vec::new());
        Change { sign, is_detail: false, entity: None, what, place, before: None, after: None }
    }

    fn at(what: String, place: &str) -> Change {
        Change { place: vec![place.to_owned()], ..Change::remark(what) }
    }

    /// The line for the whole component or resource that this is about.
    pub fn whole(&self) -> Change {
        let name = self.place.first().map_or("", String::as_str);
        Change::at(text::type_name(name), name)
    }

    fn part(&self, label: &str, step: String) -> Change {
        let place = self.place.iter().cloned().chain([step]).collect();
        Change { place, ..Change::remark(format!("{}.{label}", self.what)) }
    }

    fn between(self, before: Option<String>, after: Option<String>) -> Change {
        let sign = match (&before, &after) {
            (None, Some(_)) => Sign::Added,
            (Some(_), None) => Sign::Removed,
            _ => Sign::Changed,
        };
        Change { sign, before, after, ..self }
    }

    /// `20 → 17`, or the only value that there is.
    pub fn values(&self) -> String {
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => format!("{before} → {after}"),
            (Some(value), None) | (None, Some(value)) => value.clone(),
            (None, None) => String::new(),
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} {}", if self.is_detail { "    " } else { "" }, self.sign.symbol(), self.what)?;
        match self.values() {
            values if values.is_empty() => Ok(()),
            values => write!(f, ": {values}"),
        }
    }
}

/// Pairs up what has the same key on the two sides.
fn paired<K: Ord, T>(sides: [Vec<(K, T)>; 2]) -> BTreeMap<K, [Option<T>; 2]> {
    let mut pairs: BTreeMap<K, [Option<T>; 2]> = BTreeMap::new();
    for (side, items) in sides.into_iter().enumerate() {
        items.into_iter().for_each(|(key, item)| pairs.entry(key).or_default()[side] = Some(item));
    }
    pairs
}

/// How an entity's name, components and links differ.
pub fn of_entity<'a>(before: View<'a>, after: View<'a>, entity: Entity) -> Vec<Change> {
    let mut lines = of_name(before, after, entity);
    for (name, [old, new]) in paired([before, after].map(|view| view.components(entity))) {
        compare_data(&mut lines, Change::at(text::type_name(name), name), old, new);
    }
    lines.extend(of_links(before, after, entity));
    lines
}

pub fn of_name(before: View<'_>, after: View<'_>, entity: Entity) -> Vec<Change> {
    let (old, new) = (before.name(entity), after.name(entity));
    let is_renamed = old != new && before.contains(entity) && after.contains(entity);
    let line = || Change::at("name".to_owned(), "(name)").between(old.map(text::shown), new.map(text::shown));
    is_renamed.then(line).into_iter().collect()
}

pub fn of_component(before: View<'_>, after: View<'_>, entity: Entity, name: &str) -> Vec<Change> {
    let mut lines = Vec::new();
    compare_data(
        &mut lines,
        Change::at(text::type_name(name), name),
        before.get(entity, name),
        after.get(entity, name),
    );
    lines
}

pub fn of_resource(before: View<'_>, after: View<'_>, name: &str) -> Vec<Change> {
    let (mut lines, line) = (Vec::new(), Change::at(format!("resource {}", text::type_name(name)), name));
    compare_data(&mut lines, line, field::held(before, None, name), field::held(after, None, name));
    lines
}

pub fn link_place(relation: &str, target: Entity) -> String {
    format!("({relation}, {target})")
}

pub fn of_links<'a>(before: View<'a>, after: View<'a>, entity: Entity) -> Vec<Change> {
    let mut lines = Vec::new();
    let links: [Vec<_>; 2] = [before, after].map(|view| {
        view.links(entity).into_iter().map(|link| ((link.relation, link.target), link.value)).collect()
    });
    let [old_order, new_order] = links.each_ref().map(|links| links.iter().map(|link| link.0));
    if !old_order.clone().eq(new_order.clone()) && BTreeSet::from_iter(old_order) == new_order.collect() {
        lines.push(Change::at("the order of its links".to_owned(), "(order)"));
    }
    for ((relation, target), [old, new]) in paired(links) {
        let title = text::title(if new.is_some() { after } else { before }, target);
        let what = format!("({}, {title})", text::type_name(relation));
        compare_data(&mut lines, Change::at(what, &link_place(relation, target)), old, new);
    }
    lines
}

fn compare_data(lines: &mut Vec<Change>, line: Change, old: Option<Datum<'_>>, new: Option<Datum<'_>>) {
    match (old.and_then(Datum::to_value), new.and_then(Datum::to_value)) {
        (Some(old), Some(new)) => compare_values(lines, || line, Some(&old), Some(&new)),
        _ if old.map(|datum| datum.to_string()) == new.map(|datum| datum.to_string()) => {}
        _ => lines.push(line.between(old.map(text::datum), new.map(text::datum))),
    }
}

/// Goes down to the fields that differ. The library limits how deep a value nests.
fn compare_values(
    lines: &mut Vec<Change>,
    line: impl FnOnce() -> Change,
    old: Option<&Value>,
    new: Option<&Value>,
) {
    if old != new {
        compare_parts(lines, line(), old, new);
    }
}

fn compare_parts(lines: &mut Vec<Change>, line: Change, old: Option<&Value>, new: Option<&Value>) {
    match (old, new) {
        (Some(Value::List(old)), Some(Value::List(new))) => {
            for index in 0..old.len().max(new.len()) {
                let item = || line.part(&index.to_string(), index.to_string());
                compare_values(lines, item, old.get(index), new.get(index));
            }
        }
        // Maps of one entry each under different keys are two variants of an enum.
        (Some(Value::Map(old)), Some(Value::Map(new)))
            if old.len() != 1 || new.len() != 1 || old[0].0 == new[0].0 =>
        {
            let mut unpaired: HashMap<_, _> =
                old.iter().map(|(key, value)| (key.to_string(), value)).collect();
            let entry = |key| line.part(&text::field_name(key), field::step(key));
            for (key, value) in new {
                compare_values(lines, || entry(key), unpaired.remove(&key.to_string()), Some(value));
            }
            for (key, _) in old {
                compare_values(lines, || entry(key), unpaired.remove(&key.to_string()), None);
            }
        }
        _ => lines.push(line.between(old.map(text::preview), new.map(text::preview))),
    }
}
