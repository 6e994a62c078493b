//! Takes a file's tree apart into its sections.
//!
//! Only the shape is checked here: that each part is the list, map or number that belongs there. Whether
//! the parts agree with each other is for `check`.

use std::sync::Arc;

use super::node::{BinaryFile, TreeNode, map_values};
use super::tables::unpack_layout;
use super::{CHANGES, KINDS, version_1};
use crate::Entity;
use crate::codec::fault::{AtPlace, Result, fault};
use crate::codec::{ByteCursor, EncodedValue, EncodedValues, Shape, ShapeBudget, ValuesBuilder};
use crate::kind::Kind;
use crate::save::bytes::{FileTree, OnProgress, check_version};
use crate::save::values::order::sort_unique;
use crate::save::values::{
    Contents, SavedChanges, SavedDefinition, SavedQueue, SavedRelation, SavedSet, SavedTables, SavedType,
    TablesBuilder,
};

#[rustfmt::skip]
const SECTIONS: [&str; 18] = [
    "sinew", "versions", "tags", "resources", "entities", "tables", "names", "sparse", "relations", "free",
    "retired", "revived", "events", "removals", "changes", "shapes", "symmetric", "definitions",
];

/// The oldest version of the format that has a section. Version 1's end with `changes`.
pub(super) fn first_version_with(key: &str) -> u32 {
    if SECTIONS.iter().rev().skip_while(|&&known| known != "changes").any(|&known| known == key) {
        1
    } else {
        2
    }
}

/// How often, in entities, progress is reported.
const PROGRESS_STEP: usize = 8192;

/// Takes the tree, so that it is freed before the contents are checked.
pub(in crate::save) fn read(tree: FileTree, progress: OnProgress<'_>) -> Result<Contents> {
    match tree {
        FileTree::Json(parsed) => sections(parsed.cursor(), None, progress),
        FileTree::Binary { tree, version } => {
            let file = BinaryFile { tree: tree.clone(), version, shapes: Vec::new() };
            sections(ByteCursor { rest: &tree, keys: &[] }, Some(file), progress)
        }
    }
}

fn parse_shapes(node: TreeNode<'_>) -> Result<Vec<Arc<Shape>>> {
    let mut budget = ShapeBudget::default();
    node.map_items(|shape| Shape::parse(budget.spend(shape.bytes()?)?).map(Arc::new))
}

fn sections(
    root: ByteCursor<'_>,
    mut file: Option<BinaryFile>,
    progress: OnProgress<'_>,
) -> Result<Contents> {
    let root = TreeNode::plain(EncodedValue(root));
    // The version comes first, since a newer file may have keys that are unknown here.
    let Some(version) = ["sinew", "Sinew", "SINEW"].iter().find_map(|key| root.value.get(key)) else {
        return Err(fault!(r#"this is not a Sinew save: it has no "sinew" key"#));
    };
    let version = TreeNode::plain(version).number().at("sinew")?;
    check_version(version)?;
    if let Some(file) = file.as_ref().filter(|file| u64::from(file.version) != version) {
        return Err(fault!("the header has format version {}, but the tree has {version}", file.version));
    }

    let nodes = root.fields(&SECTIONS)?;
    let sections = || SECTIONS.into_iter().zip(nodes).skip(1);
    if let (Some(file), Some((key, shapes))) = (&mut file, sections().find(|(key, _)| *key == "shapes")) {
        file.shapes = parse_shapes(shapes).at(key)?;
    }

    let mut contents = Contents::default();
    for (key, node) in sections() {
        if node.is_missing() {
            continue;
        }
        let needed = first_version_with(key);
        if version < needed.into() {
            return Err(fault!(
                "the key {key:?} needs format version {needed}, but the save has version {version}"
            ));
        }
        section(key, node.within(file.as_ref()), &mut contents, progress).at(key)?;
    }
    Ok(contents)
}

fn section(key: &str, node: TreeNode<'_>, to: &mut Contents, progress: OnProgress<'_>) -> Result<()> {
    match key {
        "versions" => to.declared.extend(by_kind(node, versions)?),
        "tags" => to.declared.extend(by_kind(node, tags)?),
        "definitions" => to.definitions = definitions(node)?,
        "resources" => to.resources = node.map_entries(resource)?,
        "entities" if !node.is_binary() => to.tables = entities(node, &mut to.names, progress)?,
        "tables" if node.has_shapes() => to.tables = tables(node, progress)?,
        "tables" if node.is_binary() => to.tables = version_1::tables(node, progress)?,
        "names" if node.is_binary() => to.names = pairs(node, "name", |name| name.string())?,
        "shapes" if node.is_binary() => {}
        "sparse" => to.sparse_sets = kept(node.map_entries(sparse_set)?),
        "relations" => to.relations = kept(node.map_entries(relation)?),
        "free" => to.free = node.entities()?,
        "retired" => to.retired = map_values(node.values()?.iter(), TreeNode::number)?,
        "revived" => to.revived = pairs(node, "next", |next| next.number())?,
        "events" => to.events = kept(node.map_entries(queue)?),
        "removals" => to.removals = kept(node.map_entries(queue)?),
        "changes" => to.changes = node.map_items(changes)?,
        "symmetric" => to.declared.extend(node.map_items(symmetric)?),
        _ => {
            return Err(fault!(
                r#"JSON has "entities", and only the binary form has "tables", "names" and "shapes""#
            ));
        }
    }
    Ok(())
}

/// The parts that are not empty.
fn kept<T>(parts: Vec<Option<T>>) -> Vec<T> {
    parts.into_iter().flatten().collect()
}

fn by_kind(
    node: TreeNode<'_>,
    read: fn(Kind, TreeNode<'_>) -> Result<Vec<SavedType>>,
) -> Result<Vec<SavedType>> {
    let mut all = Vec::new();
    for ((key, kind), node) in KINDS.into_iter().zip(node.fields(&KINDS.map(|(key, _)| key))?) {
        let mut types = read(kind, node).at(key)?;
        sort_unique(&mut types, |saved| &saved.name)?;
        all.extend(types);
    }
    Ok(all)
}

fn definitions(node: TreeNode<'_>) -> Result<Vec<SavedDefinition>> {
    let mut all = Vec::new();
    for ((key, kind), node) in KINDS.into_iter().zip(node.fields(&KINDS.map(|(key, _)| key))?) {
        let mut saved =
            node.map_entries(|name, node| SavedDefinition::read(kind, &name, node.value)).at(key)?;
        sort_unique(&mut saved, |saved| saved.key().1)?;
        all.extend(saved);
    }
    Ok(all)
}

fn versions(kind: Kind, node: TreeNode<'_>) -> Result<Vec<SavedType>> {
    node.map_entries(|name, version| match version.number()? {
        0 => Err(fault!("versions start at 1")),
        version => Ok(SavedType { version, ..SavedType::new(kind, &name) }),
    })
}

fn tags(kind: Kind, node: TreeNode<'_>) -> Result<Vec<SavedType>> {
    node.map_items(|name| Ok(SavedType { is_tag: true, ..SavedType::new(kind, &name.text()?) }))
}

fn symmetric(name: TreeNode<'_>) -> Result<SavedType> {
    Ok(SavedType { is_symmetric: true, ..SavedType::new(Kind::Relation, &name.text()?) })
}

fn resource(name: String, value: TreeNode<'_>) -> Result<(String, EncodedValues)> {
    if value.has_shapes() {
        let values = value.values()?;
        return if values.len() == 1 { Ok((name, values)) } else { Err(fault!("expected one value")) };
    }
    let mut values = ValuesBuilder::new();
    values.copy(value.value)?;
    Ok((name, values.finish()))
}

fn entities(
    node: TreeNode<'_>,
    names: &mut Vec<(Entity, String)>,
    progress: OnProgress<'_>,
) -> Result<SavedTables> {
    let mut tables = TablesBuilder::default();
    let mut held = Vec::new();
    let rows = node.items()?;
    let total = rows.len();
    for (at, row) in rows.map(TreeNode::plain).enumerate() {
        if at % PROGRESS_STEP == 0 {
            progress(at as f32 / total as f32);
        }
        let [id, name, components] =
            row.fields(&["id", "name", "components"]).at(format_args!("item {at}"))?;
        let entity = id.entity().at(format_args!("item {at}: id"))?;
        if !name.is_missing() {
            names.push((entity, name.string().at(format_args!("entity {entity}: name"))?));
        }
        held.clear();
        let listed = components.for_each_entry(|name, component| {
            held.push((name, component.value));
            Ok(())
        });
        listed
            .and_then(|()| tables.add(entity, &mut held))
            .at(format_args!("entity {entity}: components"))?;
    }
    tables.finish()
}

fn tables(node: TreeNode<'_>, progress: OnProgress<'_>) -> Result<SavedTables> {
    let [layout, ids, components] = node.fields(&["layout", "ids", "components"])?;
    let components = components.map_entries(|name, column| {
        progress(column.progress_in(node));
        Ok((name, column.unchecked_values()?))
    })?;
    let layout = layout.bytes().and_then(unpack_layout).at("layout")?;
    SavedTables::new(ids.entities().at("ids")?, components, layout)
}

/// Rows of `id` and `key`.
fn pairs<T>(
    node: TreeNode<'_>,
    key: &'static str,
    read: fn(TreeNode<'_>) -> Result<T>,
) -> Result<Vec<(Entity, T)>> {
    let [ids, values] = node.columns(&["id", key])?;
    let ids = ids.entities()?;
    let values = values.map(ids.len(), read)?;
    Ok(ids.into_iter().zip(values).collect())
}

fn sparse_set(name: String, node: TreeNode<'_>) -> Result<Option<SavedSet>> {
    let [ids, values] = node.columns(&["id", "value"])?;
    let ids = ids.entities()?;
    let values = values.values(ids.len())?;
    Ok(SavedSet::new(name, ids, values))
}

fn relation(name: String, node: TreeNode<'_>) -> Result<Option<SavedRelation>> {
    let [sources, targets, ranks, values] = node.columns(&["source", "target", "rank", "value"])?;
    let sources = sources.entities()?;
    let targets = targets.entities()?;
    if sources.len() != targets.len() {
        return Err(fault!("there are {} sources for {} targets", sources.len(), targets.len()));
    }
    let ranks = if ranks.is_missing() {
        Vec::new()
    } else {
        ranks.map(sources.len(), |rank| if rank.is_missing() { Ok(u32::MAX) } else { rank.number() })?
    };
    let values = values.values(sources.len())?;
    SavedRelation::new(name, [sources, targets], values, &ranks)
}

fn queue(name: String, node: TreeNode<'_>) -> Result<Option<SavedQueue>> {
    let [held, seen, expiring] = node.fields(&["held", "seen", "expiring"])?;
    let held = held.values().at("held")?;
    let readers = seen.map_entries(|reader, seen| Ok((reader, seen.number()?))).at("seen")?;
    let expiring = if expiring.is_missing() { 0 } else { expiring.number().at("expiring")? };
    Ok(SavedQueue { name, held, readers, expiring }.unless_blank())
}

fn changes(node: TreeNode<'_>) -> Result<SavedChanges> {
    let [component, reader, change, unseen] = node.fields(&["component", "reader", "change", "unseen"])?;
    let text = change.text().at("change")?;
    let Some(&(_, change)) = CHANGES.iter().find(|(word, _)| text.eq_ignore_ascii_case(word)) else {
        return Err(fault!(r#"change: expected "added" or "changed", found {text:?}"#));
    };
    Ok(SavedChanges {
        component: component.string().at("component")?,
        reader: reader.string().at("reader")?,
        change,
        unseen: unseen.entities().at("unseen")?,
    })
}
