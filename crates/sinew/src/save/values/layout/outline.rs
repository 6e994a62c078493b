//! The tree that both forms write.
//!
//! Building the whole tree as encoded values would copy every column. An outline only borrows them, and
//! says where each belongs. Then either writer can spell them in its own way.

use std::borrow::Cow;

use super::read::first_version_with;
use super::{CHANGES, KINDS};
use crate::Entity;
use crate::codec::{EncodedValue, EncodedValues, Encoder};
use crate::save::Format;
use crate::save::bytes::VERSION;
use crate::save::values::{SaveFile, SavedChanges, SavedQueue, SavedRelation, SavedTable};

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
    /// As only the binary form has them. There may be thousands, so they get no outline of their own.
    Tables(&'a [SavedTable]),
}

impl Outline<'_> {
    /// How many entries, items or rows it has. Zero counts as nothing, since a missing number reads as zero.
    pub fn len(&self) -> usize {
        match self {
            Outline::Number(0) => 0,
            Outline::Map(entries) => entries.len(),
            Outline::List(items) => items.len(),
            Outline::Tables(tables) => tables.len(),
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

fn values(values: &EncodedValues) -> Outline<'_> {
    Outline::Values(Cow::Borrowed(values))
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
    let versions = |kind| types(kind).map(|saved| (&*saved.name, Outline::Number(saved.version.into())));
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
            ("tables", Outline::Tables(&contents.tables)),
            ("names", pairs(&contents.names, "name", |out, name| out.text(name))),
        ]),
    }
    record(sections.into_iter().chain([
        ("sparse", map(&contents.sparse_sets, sparse_set)),
        ("relations", map(&contents.relations, relation)),
        ("free", handles(&contents.free)),
        ("retired", encoded(&contents.retired, |out, &index| out.unsigned(index.into()))),
        ("revived", pairs(&contents.revived, "next", |out, &next| out.unsigned(next.into()))),
        ("events", map(&contents.events, queue)),
        ("removals", map(&contents.removals, queue)),
        ("changes", Outline::List(contents.changes.iter().map(changes).collect())),
        ("symmetric", Outline::List(symmetric.collect())),
    ]))
}

fn resource(value: &EncodedValues, format: Format) -> Outline<'_> {
    match format {
        Format::Json => Outline::Value(EncodedValue(value.cursor())),
        Format::Binary => values(value),
    }
}

fn sparse_set(set: &SavedTable) -> (&str, Outline<'_>) {
    let (name, column) = &set.columns[0];
    (name, Outline::Rows(vec![("id", handles(&set.entities)), ("value", values(column))]))
}

fn relation(relation: &SavedRelation) -> (&str, Outline<'_>) {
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
    columns.push(("value", values(&relation.values)));
    (relation.name(), Outline::Rows(columns))
}

fn queue(queue: &SavedQueue) -> (&str, Outline<'_>) {
    let seen = map(&queue.readers, |(reader, seen)| (reader, Outline::Number(*seen as u64)));
    let expiring = Outline::Number(queue.expiring as u64);
    (&queue.name, record([("held", values(&queue.held)), ("seen", seen), ("expiring", expiring)]))
}

fn changes(changes: &SavedChanges) -> Outline<'_> {
    record([
        ("component", Outline::Text(&changes.component)),
        ("reader", Outline::Text(&changes.reader)),
        ("change", Outline::Text(CHANGES[changes.change as usize].0)),
        ("unseen", handles(&changes.unseen)),
    ])
}
