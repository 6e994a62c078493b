//! The tree that both forms write.
//!
//! Building the whole tree as encoded values would copy every column. An outline only borrows them, and
//! says where each belongs. Then either writer can spell them in its own way.

use std::borrow::Cow;

use super::read::first_version_with;
use super::tables::pack_layout;
use super::{CHANGES, KINDS};
use crate::Entity;
use crate::codec::{EncodedValue, EncodedValues, Encoder, pack_encoded};
use crate::save::Format;
use crate::save::bytes::VERSION;
use crate::save::values::{SaveFile, SavedChanges, SavedQueue, SavedRelation, SavedSet, SavedTables};

pub(super) enum Outline<'a> {
    Number(u64),
    Text(&'a str),
    Value(EncodedValue<'a>),
    Map(Vec<(&'a str, Outline<'a>)>),
    List(Vec<Outline<'a>>),
    /// A column of handles.
    Handles(Cow<'a, [Entity]>),
    /// Any other column.
    Values(Cow<'a, EncodedValues>),
    /// Named columns of one length.
    Rows(Vec<(&'a str, Outline<'a>)>),
    /// Every entity with its name and components, as only JSON has it.
    Entities(&'a SaveFile),
    /// Only the binary form has any.
    Bytes(Vec<u8>),
}

impl Outline<'_> {
    /// How many entries, items or rows it has. Zero counts as nothing, since a missing number reads as zero.
    pub fn len(&self) -> usize {
        match self {
            Outline::Number(0) => 0,
            Outline::Map(entries) => entries.len(),
            Outline::List(items) => items.len(),
            Outline::Bytes(bytes) => bytes.len(),
            Outline::Handles(entities) => entities.len(),
            Outline::Values(values) => values.len(),
            Outline::Rows(columns) => columns[0].1.len(),
            Outline::Number(_) | Outline::Text(_) | Outline::Value(_) | Outline::Entities(_) => 1,
        }
    }
}

/// A map with the format's own keys, less those that hold nothing.
fn record<'a>(entries: impl IntoIterator<Item = (&'a str, Outline<'a>)>) -> Outline<'a> {
    Outline::Map(entries.into_iter().filter(|(_, part)| part.len() > 0).collect())
}

/// A map with an entry for each item.
fn map<'a, T>(items: &'a [T], entry: impl Fn(&'a T) -> (&'a str, Outline<'a>)) -> Outline<'a> {
    Outline::Map(items.iter().map(entry).collect())
}

fn handles(entities: &[Entity]) -> Outline<'_> {
    Outline::Handles(entities.into())
}

/// Those from JSON or version 1 are not packed yet, and nor are those that the quick way gave up on. Packing them here
/// makes converting a save give the bytes that saving its world would.
fn values(values: &EncodedValues, format: Format) -> Outline<'_> {
    let is_loose = format == Format::Binary && values.packed().is_none() && values.len() > 0;
    let packed = is_loose.then(|| pack_encoded(values)).flatten();
    Outline::Values(packed.map_or(Cow::Borrowed(values), |packed| Cow::Owned(packed.into())))
}

fn encoded<T>(items: &[T], write: impl Fn(&mut Encoder, &T)) -> Outline<'static> {
    Outline::Values(Cow::Owned(EncodedValues::encode(items, write)))
}

/// Rows of `id` and `key`.
fn pairs<'a, T>(pairs: &[(Entity, T)], key: &'a str, write: impl Fn(&mut Encoder, &T)) -> Outline<'a> {
    let ids = Outline::Handles(pairs.iter().map(|pair| pair.0).collect());
    Outline::Rows(vec![("id", ids), (key, encoded(pairs, |out, pair| write(out, &pair.1)))])
}

/// The entries at the top of the tree, but for the shapes, which the binary writer gathers.
pub(super) fn sections(file: &SaveFile, format: Format) -> Vec<(&str, Outline<'_>)> {
    let Outline::Map(mut sections) = outline(file, format) else { unreachable!("a record is a map") };
    if format == Format::Json {
        // An older program can then read whatever holds nothing new.
        let oldest = sections.iter().map(|(key, _)| first_version_with(key)).max();
        sections[0].1 = Outline::Number(oldest.unwrap_or(VERSION).into());
    }
    sections
}

fn outline(file: &SaveFile, format: Format) -> Outline<'_> {
    let contents = &file.contents;
    let types = |kind| file.types().iter().filter(move |saved| saved.kind == kind);
    // JSON lists them all, for whoever edits it.
    let versions = |kind| {
        let listed = types(kind).filter(move |saved| saved.version > 1 || format == Format::Json);
        listed.map(|saved| (&*saved.name, Outline::Number(saved.version.into())))
    };
    let tags = |kind| types(kind).filter(|saved| saved.is_tag).map(|saved| Outline::Text(&saved.name));
    let symmetric =
        file.types().iter().filter(|saved| saved.is_symmetric).map(|saved| Outline::Text(&saved.name));
    let definitions = |kind| {
        let saved = contents.definitions.iter().filter(|saved| saved.key().0 == kind);
        Outline::Map(saved.map(|saved| (saved.key().1, Outline::Value(saved.value()))).collect())
    };
    let mut sections = vec![
        ("sinew", Outline::Number(VERSION.into())),
        ("versions", record(KINDS.map(|(key, kind)| (key, Outline::Map(versions(kind).collect()))))),
        ("definitions", record(KINDS.map(|(key, kind)| (key, definitions(kind))))),
        ("tags", record(KINDS.map(|(key, kind)| (key, Outline::List(tags(kind).collect()))))),
        ("resources", map(&contents.resources, |(name, value)| (name, resource(value, format)))),
    ];
    match format {
        Format::Json => sections.push(("entities", Outline::Entities(file))),
        Format::Binary => sections.extend([
            ("tables", tables(&contents.tables)),
            ("names", pairs(&contents.names, "name", |out, name| out.text(name))),
        ]),
    }
    record(sections.into_iter().chain([
        ("sparse", map(&contents.sparse_sets, |set| sparse_set(set, format))),
        ("relations", map(&contents.relations, |links| relation(links, format))),
        ("free", handles(&contents.free)),
        ("retired", encoded(&contents.retired, |out, &index| out.unsigned(index.into()))),
        ("revived", pairs(&contents.revived, "next", |out, &next| out.unsigned(next.into()))),
        ("events", map(&contents.events, |events| queue(events, format))),
        ("removals", map(&contents.removals, |removals| queue(removals, format))),
        ("changes", Outline::List(contents.changes.iter().map(changes).collect())),
        ("symmetric", Outline::List(symmetric.collect())),
    ]))
}

fn resource(value: &EncodedValues, format: Format) -> Outline<'_> {
    match format {
        Format::Json => Outline::Value(EncodedValue(value.cursor())),
        Format::Binary => values(value, format),
    }
}

fn tables(tables: &SavedTables) -> Outline<'_> {
    record([
        ("layout", Outline::Bytes(pack_layout(tables))),
        ("ids", handles(&tables.entities)),
        ("components", map(&tables.components, |(name, column)| (name, values(column, Format::Binary)))),
    ])
}

fn sparse_set(set: &SavedSet, format: Format) -> (&str, Outline<'_>) {
    (&set.name, Outline::Rows(vec![("id", handles(&set.entities)), ("value", values(&set.values, format))]))
}

fn relation(relation: &SavedRelation, format: Format) -> (&str, Outline<'_>) {
    // Only sources that are not listed in their target's order need a rank.
    let mut ranks = Vec::new();
    for links in relation.incoming().filter(|links| !links.is_sorted()) {
        ranks.resize(relation.len(), None);
        for (rank, &link) in (0u32..).zip(links) {
            ranks[link as usize] = Some(rank);
        }
    }
    let ranks = encoded(&ranks, |out, rank| match *rank {
        Some(rank) => out.unsigned(rank.into()),
        None => out.null(),
    });
    let mut columns = vec![("source", handles(&relation.sources)), ("target", handles(&relation.targets))];
    columns.extend((ranks.len() > 0).then_some(("rank", ranks)));
    columns.push(("value", values(&relation.values, format)));
    (relation.name(), Outline::Rows(columns))
}

fn queue(queue: &SavedQueue, format: Format) -> (&str, Outline<'_>) {
    let seen = map(&queue.readers, |(reader, seen)| (reader, Outline::Number(*seen as u64)));
    let expiring = Outline::Number(queue.expiring as u64);
    (&queue.name, record([("held", values(&queue.held, format)), ("seen", seen), ("expiring", expiring)]))
}

fn changes(changes: &SavedChanges) -> Outline<'_> {
    record([
        ("component", Outline::Text(&changes.component)),
        ("reader", Outline::Text(&changes.reader)),
        ("change", Outline::Text(CHANGES[changes.change as usize].0)),
        ("unseen", handles(&changes.unseen)),
    ])
}
