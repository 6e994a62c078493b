//! The tree that both forms write.

use std::borrow::Cow;

use super::{CHANGES, KINDS, VERSION};
use crate::Entity;
use crate::codec::{EncodedValue, Values, ValuesBuilder};
use crate::save::file::{SavedChanges, SavedQueue, SavedRelation, SavedTable};
use crate::save::{Format, SaveFile};

pub(super) type Entries<'a> = Vec<(&'a str, Part<'a>)>;

pub(super) enum Part<'a> {
    Number(u64),
    Text(&'a str),
    Value(EncodedValue<'a>),
    Map(Entries<'a>),
    List(Vec<Part<'a>>),
    /// A column of handles.
    Handles(Cow<'a, [Entity]>),
    /// Any other column.
    Values(Cow<'a, Values>),
    /// Named columns of one length.
    Rows(Entries<'a>),
    /// Every entity with its name and components, as only JSON has it.
    Entities(&'a SaveFile),
}

impl<'a> Part<'a> {
    fn handles(entities: &'a [Entity]) -> Part<'a> {
        Part::Handles(Cow::Borrowed(entities))
    }

    fn values(values: &'a Values) -> Part<'a> {
        Part::Values(Cow::Borrowed(values))
    }

    fn built(values: ValuesBuilder) -> Part<'a> {
        Part::Values(Cow::Owned(values.finish()))
    }

    /// How many entries, items or rows it has.
    pub fn len(&self) -> usize {
        match self {
            Part::Map(entries) => entries.len(),
            Part::List(items) => items.len(),
            Part::Handles(entities) => entities.len(),
            Part::Values(values) => values.len(),
            Part::Rows(columns) => columns[0].1.len(),
            Part::Number(_) | Part::Text(_) | Part::Value(_) | Part::Entities(_) => 1,
        }
    }
}

/// Adds an entry, unless it holds nothing.
fn add<'a>(record: &mut Entries<'a>, key: &'a str, part: Part<'a>) {
    if part.len() > 0 {
        record.push((key, part));
    }
}

pub(super) fn outline(file: &SaveFile, format: Format) -> Part<'_> {
    let (contents, mut root) = (&file.contents, vec![("sinew", Part::Number(VERSION.into()))]);
    add_types(&mut root, file);
    let mut resources = Vec::new();
    for (name, value) in &contents.resources {
        resources.push((&**name, Part::Value(EncodedValue(value.cursor()))));
    }
    add(&mut root, "resources", Part::Map(resources));
    match format {
        Format::Json => add(&mut root, "entities", Part::Entities(file)),
        Format::Binary => {
            add(&mut root, "tables", tables(&contents.tables));
            add(&mut root, "names", names(&contents.names));
        }
    }
    add(&mut root, "sparse", sparse_sets(&contents.sparse_sets));
    add(&mut root, "relations", relations(&contents.relations));
    add(&mut root, "free", Part::handles(&contents.free));
    let mut retired = ValuesBuilder::new();
    for &index in &contents.retired {
        retired.push().unsigned(index.into());
    }
    add(&mut root, "retired", Part::built(retired));
    add(&mut root, "revived", revived(&contents.revived));
    add(&mut root, "events", queues(&contents.events));
    add(&mut root, "removals", queues(&contents.removals));
    add(&mut root, "changes", changes(&contents.changes));
    Part::Map(root)
}

fn add_types<'a>(root: &mut Entries<'a>, file: &'a SaveFile) {
    let (mut all_versions, mut all_tags) = (Vec::new(), Vec::new());
    for &(section, kind) in &KINDS {
        let (mut versions, mut tags) = (Vec::new(), Vec::new());
        for saved in file.types() {
            if saved.kind == kind {
                versions.push((&*saved.name, Part::Number(saved.version.into())));
                if saved.is_tag {
                    tags.push(Part::Text(&saved.name));
                }
            }
        }
        add(&mut all_versions, section, Part::Map(versions));
        add(&mut all_tags, section, Part::List(tags));
    }
    add(root, "versions", Part::Map(all_versions));
    add(root, "tags", Part::Map(all_tags));
}

fn tables(tables: &[SavedTable]) -> Part<'_> {
    let mut list = Vec::new();
    for table in tables {
        let (mut record, mut columns) = (vec![("ids", Part::handles(&table.entities))], Vec::new());
        for (name, values) in &table.columns {
            columns.push((&**name, Part::values(values)));
        }
        add(&mut record, "components", Part::Map(columns));
        list.push(Part::Map(record));
    }
    Part::List(list)
}

fn names(names: &[(Entity, String)]) -> Part<'_> {
    let (mut ids, mut texts) = (Vec::new(), ValuesBuilder::new());
    for (entity, name) in names {
        ids.push(*entity);
        texts.push().text(name);
    }
    Part::Rows(vec![("id", Part::Handles(Cow::Owned(ids))), ("name", Part::built(texts))])
}

fn revived(revived: &[(Entity, u32)]) -> Part<'_> {
    let (mut ids, mut generations) = (Vec::new(), ValuesBuilder::new());
    for &(entity, next) in revived {
        ids.push(entity);
        generations.push().unsigned(next.into());
    }
    Part::Rows(vec![("id", Part::Handles(Cow::Owned(ids))), ("next", Part::built(generations))])
}

fn sparse_sets(sets: &[SavedTable]) -> Part<'_> {
    let mut entries = Vec::new();
    for set in sets {
        let (name, values) = &set.columns[0];
        entries.push((
            &**name,
            Part::Rows(vec![("id", Part::handles(&set.entities)), ("value", Part::values(values))]),
        ));
    }
    Part::Map(entries)
}

fn relations(relations: &[SavedRelation]) -> Part<'_> {
    let mut entries = Vec::new();
    for relation in relations {
        let mut columns =
            vec![("source", Part::handles(&relation.sources)), ("target", Part::handles(&relation.targets))];
        columns.push(("rank", ranks(relation)));
        columns.push(("value", Part::values(&relation.values)));
        entries.push((relation.name(), Part::Rows(columns)));
    }
    Part::Map(entries)
}

/// Only sources that are not listed in their target's order need a rank.
fn ranks(relation: &SavedRelation) -> Part<'_> {
    let mut from_one = vec![0u32; relation.len()];
    relation.for_each_incoming(&mut |links| {
        let mut in_order = 1;
        while in_order < links.len() && links[in_order - 1] < links[in_order] {
            in_order += 1;
        }
        if in_order < links.len() {
            for rank in 0..links.len() {
                from_one[links[rank] as usize] = rank as u32 + 1;
            }
        }
    });
    let mut ranks = ValuesBuilder::new();
    for &rank in &from_one {
        if rank == 0 { ranks.push().null() } else { ranks.push().unsigned((rank - 1).into()) }
    }
    Part::built(ranks)
}

fn queues(queues: &[SavedQueue]) -> Part<'_> {
    let mut entries = Vec::new();
    for queue in queues {
        let (mut record, mut seen) = (Vec::new(), Vec::new());
        for (reader, count) in &queue.readers {
            seen.push((&**reader, Part::Number(*count as u64)));
        }
        add(&mut record, "held", Part::values(&queue.held));
        add(&mut record, "seen", Part::Map(seen));
        if queue.expiring > 0 {
            add(&mut record, "expiring", Part::Number(queue.expiring as u64));
        }
        entries.push((&*queue.name, Part::Map(record)));
    }
    Part::Map(entries)
}

fn changes(records: &[SavedChanges]) -> Part<'_> {
    let mut list = Vec::new();
    for changes in records {
        let mut record = Vec::new();
        add(&mut record, "component", Part::Text(&changes.component));
        add(&mut record, "reader", Part::Text(&changes.reader));
        add(&mut record, "change", Part::Text(CHANGES[changes.change as usize].0));
        add(&mut record, "unseen", Part::handles(&changes.unseen));
        list.push(Part::Map(record));
    }
    Part::List(list)
}
