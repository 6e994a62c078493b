//! Takes a file's tree apart.

use super::node::{Node, Source, for_each};
use super::{CHANGES, KINDS, Progress, check_version};
use crate::codec::fault::{AtPlace, Result, fault};
use crate::codec::{Cursor, EncodedValue, ValuesBuilder};
use crate::save::SavedType;
use crate::save::file::{
    Contents, SavedChanges, SavedQueue, SavedRelation, SavedTable, TablesBuilder, sort_by_name,
};

/// Names the key, which is the variable that holds its node, under which `$read` fails.
macro_rules! under {
    ($key:ident, $read:expr) => {
        match $read {
            Ok(value) => value,
            Err(fault) => return Err(fault.at(format_args!(stringify!($key)))),
        }
    };
}

const SECTIONS: [&str; 15] = [
    "sinew",
    "versions",
    "tags",
    "resources",
    "entities",
    "tables",
    "names",
    "sparse",
    "relations",
    "free",
    "retired",
    "revived",
    "events",
    "removals",
    "changes",
];

/// `tree` is well formed.
pub(super) fn contents(tree: Cursor<'_>, source: Source<'_>, progress: Progress<'_>) -> Result<Contents> {
    let root = Node(EncodedValue(tree));
    // The version comes first, since a newer file may have keys that are unknown here.
    let Some(sinew) = root.0.get("sinew").or_else(|| root.0.get("Sinew").or(root.0.get("SINEW"))) else {
        return Err(fault!(r#"this is not a Sinew save: it has no "sinew" key"#));
    };
    check_version(under!(sinew, Node(sinew).number(u64::MAX)))?;

    let mut sections = [Node::MISSING; SECTIONS.len()];
    root.find_fields(&SECTIONS, &mut sections)?;
    let mut reader = Reader { source, progress, to: Contents::default() };
    for at in 1..SECTIONS.len() {
        if !sections[at].is_missing() {
            reader.section(SECTIONS[at], sections[at]).at(format_args!("{}", SECTIONS[at]))?;
        }
    }
    Ok(reader.to)
}

struct Reader<'a> {
    source: Source<'a>,
    progress: Progress<'a>,
    to: Contents,
}

impl Reader<'_> {
    fn section(&mut self, key: &str, node: Node<'_>) -> Result<()> {
        let source = self.source;
        match (key, source) {
            ("versions" | "tags", _) => self.types(node, key == "tags"),
            ("resources", _) => node.for_each_named(&mut |name, value| {
                let mut values = ValuesBuilder::new();
                values.copy(value.0)?;
                self.to.resources.push((name, values.finish()));
                Ok(())
            }),
            ("entities", Source::Json) => self.entities(node),
            ("tables", Source::Binary(_)) => self.tables(node),
            ("names", Source::Binary(_)) => self.names(node),
            ("sparse", _) => node.for_each_named(&mut |name, set| self.sparse_set(name, set)),
            ("relations", _) => node.for_each_named(&mut |name, links| self.relation(name, links)),
            ("free", _) => {
                self.to.free = node.entities(source)?;
                Ok(())
            }
            ("retired", _) => for_each(node.values(source)?.iter(), &mut |index| {
                self.to.retired.push(index.u32()?);
                Ok(())
            }),
            ("revived", _) => self.revived(node),
            ("events", _) => read_queues(node, source, &mut self.to.events),
            ("removals", _) => read_queues(node, source, &mut self.to.removals),
            ("changes", _) => node.for_each(&mut |record| self.changes(record)),
            _ => Err(fault!(r#"JSON has "entities", and only the binary form has "tables" and "names""#)),
        }
    }

    /// Lists of tags, or maps to versions, by kind.
    fn types(&mut self, node: Node<'_>, are_tags: bool) -> Result<()> {
        let (by_kind, all) =
            (node.fields(&[KINDS[0].0, KINDS[1].0, KINDS[2].0, KINDS[3].0])?, &mut self.to.declared);
        for at in 0..KINDS.len() {
            let ((section, kind), start) = (KINDS[at], all.len());
            let read = if are_tags {
                by_kind[at].for_each(&mut |name| {
                    all.push(SavedType { is_tag: true, ..SavedType::new(kind, &name.text()?) });
                    Ok(())
                })
            } else {
                by_kind[at].for_each_named(&mut |name, version| {
                    let version = version.u32()?;
                    all.push(SavedType { version, ..SavedType::new(kind, &name) });
                    if version == 0 { Err(fault!("versions start at 1")) } else { Ok(()) }
                })
            };
            read.at(format_args!("{section}"))?;
            sort_by_name(&mut all[start..], |listed| &listed.name)?;
        }
        Ok(())
    }

    fn entities(&mut self, node: Node<'_>) -> Result<()> {
        let (mut tables, mut held, rows) = (TablesBuilder::default(), Vec::new(), node.items()?);
        let total = rows.len();
        for (at, row) in rows.enumerate() {
            if at % 8192 == 0 {
                (self.progress)(at as f32 / total as f32);
            }
            let [id, name, components, _] =
                Node(row).fields(&["id", "name", "components"]).at(format_args!("item {at}"))?;
            let entity = id.entity().at(format_args!("item {at}: id"))?;
            if !name.is_missing() {
                self.to
                    .names
                    .push((entity, name.text().at(format_args!("entity {entity}: name"))?.into_owned()));
            }
            held.clear();
            let listed = components.visit(&mut |name, value| {
                held.push((name, value.0));
                Ok(())
            });
            listed
                .and_then(|()| tables.add(entity, &mut held))
                .at(format_args!("entity {entity}: components"))?;
        }
        tables.finish(&mut self.to.tables)
    }

    fn tables(&mut self, node: Node<'_>) -> Result<()> {
        let left = |node: Node<'_>| node.0.0.rest.len() as f32;
        node.for_each(&mut |table| {
            let ([ids, components, ..], mut columns) = (table.fields(&["ids", "components"])?, Vec::new());
            components.for_each_named(&mut |name, column| {
                (self.progress)(1.0 - left(column) / left(node));
                columns.push((name, column.values(self.source)?));
                Ok(())
            })?;
            SavedTable::add_to(&mut self.to.tables, under!(ids, ids.entities(self.source)), columns)
        })
    }

    fn names(&mut self, node: Node<'_>) -> Result<()> {
        let (mut rows, names) = (node.rows(self.source, &["id", "name"])?, &mut self.to.names);
        let entities = rows.entities(0)?;
        rows.for_each(1, entities.len(), &mut |name| {
            names.push((entities[names.len()], name.text()?.into_owned()));
            Ok(())
        })
    }

    fn revived(&mut self, node: Node<'_>) -> Result<()> {
        let (mut rows, revived) = (node.rows(self.source, &["id", "next"])?, &mut self.to.revived);
        let entities = rows.entities(0)?;
        rows.for_each(1, entities.len(), &mut |next| {
            revived.push((entities[revived.len()], next.u32()?));
            Ok(())
        })
    }

    fn sparse_set(&mut self, name: String, set: Node<'_>) -> Result<()> {
        let mut rows = set.rows(self.source, &["id", "value"])?;
        let entities = rows.entities(0)?;
        let values = rows.values(1, entities.len())?;
        SavedTable::add_to(&mut self.to.sparse_sets, entities, vec![(name, values)])
    }

    fn relation(&mut self, name: String, links: Node<'_>) -> Result<()> {
        let mut rows = links.rows(self.source, &["source", "target", "rank", "value"])?;
        let (sources, targets, mut ranks) = (rows.entities(0)?, rows.entities(1)?, Vec::new());
        if sources.len() != targets.len() {
            return Err(fault!("there are {} sources for {} targets", sources.len(), targets.len()));
        }
        rows.for_each(2, sources.len(), &mut |rank| {
            ranks.push(if rank.is_missing() { u32::MAX } else { rank.u32()? });
            Ok(())
        })?;
        let values = rows.values(3, sources.len())?;
        SavedRelation::add_to(&mut self.to.relations, name, [sources, targets], values, &ranks)
    }

    fn changes(&mut self, record: Node<'_>) -> Result<()> {
        let [component, reader, change, unseen] =
            record.fields(&["component", "reader", "change", "unseen"])?;
        let change = match under!(change, change.text()) {
            text if text.eq_ignore_ascii_case(CHANGES[0].0) => CHANGES[0].1,
            text if text.eq_ignore_ascii_case(CHANGES[1].0) => CHANGES[1].1,
            text => return Err(fault!(r#"change: expected "added" or "changed", found {text:?}"#)),
        };
        self.to.changes.push(SavedChanges {
            component: under!(component, component.text()).into_owned(),
            reader: under!(reader, reader.text()).into_owned(),
            change,
            unseen: under!(unseen, unseen.entities(self.source)),
        });
        Ok(())
    }
}

fn read_queues(node: Node<'_>, source: Source<'_>, to: &mut Vec<SavedQueue>) -> Result<()> {
    node.for_each_named(&mut |name, queue| {
        let ([held, seen, expiring, _], mut readers) =
            (queue.fields(&["held", "seen", "expiring"])?, Vec::new());
        let held = under!(held, held.values(source));
        let mut add_reader = |reader, seen: Node<'_>| {
            readers.push((reader, seen.count()?));
            Ok(())
        };
        under!(seen, seen.for_each_named(&mut add_reader));
        let expiring = if expiring.is_missing() { 0 } else { under!(expiring, expiring.count()) };
        SavedQueue { name, held, readers, expiring }.add_to(to);
        Ok(())
    })
}
