//! Turns a document into a snapshot of a world's own types.
//!
//! The stores trust a snapshot, so all that depends on the types is checked here. The rest was checked
//! when the file was opened.

mod entities;
mod types;

use std::sync::Arc;

use super::file::{SaveFile, SavedChanges, SavedQueue, SavedRelation};
use super::{LoadOptions, LoadReport};
use crate::codec::Token;
use crate::codec::fault::{AtPlace, Result, fault};
use crate::component::info::{Kind, TypeInfo};
use crate::snapshot::image::{Image, WatcherImage};
use crate::sort::{sort, sort_by};
use crate::storage::NONE;
use crate::storage::column::Column;
use crate::storage::links::{End, Link, LinksImage};
use crate::storage::names::{Name, NamesImage};
use crate::storage::pages::Pages;
use crate::storage::queue::{Departed, QueueImage};
use crate::storage::table::TableImage;
use crate::{ChildOf, Error, Event, Relation, Snapshot, World};
use types::{Known, Types};

/// Each reader of changes costs memory in every table that has its component, which a few bytes of a
/// file can ask for. This is the most that all of them together may take.
const MAX_CHANGE_RECORD_BYTES: u64 = 1 << 30;

pub(super) fn to_snapshot(
    world: &World,
    file: &SaveFile,
    options: &LoadOptions,
) -> Result<(Snapshot, LoadReport), Error> {
    let types = Types::new(world, file, options)?;
    let (contents, mut image) = (&file.contents, Image::default());
    entities::build(file, &types, &mut image)?;
    for relation in file.relations() {
        if let Some(known) = types.find(Kind::Relation, relation.name()) {
            image.links.push(build_links(file, relation, known, &types)?);
        }
    }
    sort_by(&mut image.links, |a, b| TypeInfo::by_name(&a.info, &b.info));
    image.names = build_names(file, &image);

    for (name, value) in &contents.resources {
        if let Some(known) = types.find_kept(Kind::Resource, name) {
            let mut column = Column::new(known.info);
            types.read(known, value, &mut column, &|_| format!("resource {name}"))?;
            image.resources.push((known.info, column.into_pages()));
        }
    }
    sort_by(&mut image.resources, |a, b| TypeInfo::by_name(&a.0, &b.0));

    image.events = build_queues(&contents.events, Kind::Event, &types)?;
    image.removals = build_queues(&contents.removals, Kind::Component, &types)?;
    image.watchers = build_watchers(&contents.changes, &types, &image)?;
    Ok((Snapshot(Arc::new(image)), types.report))
}

fn build_links(
    file: &SaveFile,
    relation: &SavedRelation,
    known: Known,
    types: &Types<'_>,
) -> Result<LinksImage, Error> {
    let (info, SavedRelation { sources, targets, .. }) = (known.info, relation);
    file.check_traits(relation, info).at(format_args!("relation {}", info.name))?;
    let mut data = Column::new(info);
    let place = |link: usize| format!("{} from {} to {}", info.name, sources[link], targets[link]);
    types.read(known, &relation.values, &mut data, &place)?;

    let (mut pool, mut heads) = (Vec::with_capacity(relation.len()), Vec::new());
    for link in 0..relation.len() {
        let ends = [sources[link].index(), targets[link].index()];
        heads.resize(heads.len().max(ends[0].max(ends[1]) as usize + 1), [NONE; 2]);
        pool.push(Link { ends, next: [NONE; 2], previous: [NONE; 2] });
    }
    // Each list is a ring, so a link joins it just before its head.
    let mut append = |link: u32, end: End| {
        let end = end as usize;
        let head = &mut heads[pool[link as usize].ends[end] as usize][end];
        let last = if *head == NONE { link } else { pool[*head as usize].previous[end] };
        *head = if *head == NONE { link } else { *head };
        (pool[last as usize].next[end], pool[link as usize].previous[end]) = (link, last);
        (pool[link as usize].next[end], pool[*head as usize].previous[end]) = (*head, link);
    };
    for link in 0..relation.len() {
        append(link as u32, End::Source);
        append(relation.by_target[link], End::Target);
    }
    Ok(LinksImage {
        info,
        heads: Pages::from_slice(&heads),
        pool: Pages::from_slice(&pool),
        data: data.into_pages(),
    })
}

fn build_names(file: &SaveFile, image: &Image) -> NamesImage {
    let family = image.links_of(ChildOf::info());
    let mut names = Vec::new();
    for (entity, text) in &file.contents.names {
        let parent = match family.and_then(|family| family.list(entity.index(), End::Source).next()) {
            Some((parent, _)) => parent,
            None => NONE,
        };
        names.resize(entity.index() as usize, None);
        names.push(Some(Name { parent, text: (**text).into() }));
    }
    Pages::from_slice(&names)
}

/// Queues of events, or of the removals of components.
fn build_queues(saved: &[SavedQueue], kind: Kind, types: &Types<'_>) -> Result<Vec<QueueImage>, Error> {
    let mut queues = Vec::new();
    for queue in saved {
        let Some(known) = types.find(kind, &queue.name) else { continue };
        let mut values = Column::new(if kind == Kind::Event { known.info } else { Departed::info() });
        if kind != Kind::Event {
            for handle in queue.held.iter() {
                let Token::Entity(entity) = handle.token() else {
                    unreachable!("removals have been checked")
                };
                values.push(Departed(entity));
            }
        } else if !known.info.traits.transient {
            types.read(known, &queue.held, &mut values, &|at| format!("event {} number {at}", queue.name))?;
        }
        let held = values.len();
        let mut cursors = Vec::new();
        for (name, seen) in &queue.readers {
            cursors.push((Arc::from(&**name), held.min(*seen)));
        }
        if held > 0 || !cursors.is_empty() {
            queues.push(QueueImage {
                info: known.info,
                values: values.into_pages(),
                cursors,
                expiring: held.min(queue.expiring),
            });
        }
    }
    sort_by(&mut queues, |a, b| TypeInfo::by_name(&a.info, &b.info));
    Ok(queues)
}

fn build_watchers(saved: &[SavedChanges], types: &Types<'_>, image: &Image) -> Result<Vec<WatcherImage>> {
    // By type slot.
    let mut cost_of_reader: Vec<usize> = Vec::new();
    let mut count = |table: &TableImage| {
        for info in &table.types[..] {
            cost_of_reader.resize(cost_of_reader.len().max(info.slot as usize + 1), 0);
            cost_of_reader[info.slot as usize] += 256 + table.rows.len() / 4;
        }
    };
    for table in &image.tables {
        count(table);
    }
    for set in &image.sparse {
        count(&set.table);
    }
    let (mut watchers, mut cost) = (Vec::new(), 0);
    for changes in saved {
        let Some(Known { info, .. }) = types.find(Kind::Component, &changes.component) else { continue };
        cost += *cost_of_reader.get(info.slot as usize).unwrap_or(&0) as u64;
        if cost > MAX_CHANGE_RECORD_BYTES {
            return Err(fault!(
                "changes: the readers would need more than the limit of {MAX_CHANGE_RECORD_BYTES} bytes"
            ));
        }
        let (mut words, mut pending) = (Vec::new(), Vec::new());
        for entity in &changes.unseen {
            if let Some((table, row)) = row_holding(image, entity.index(), info) {
                push_word(&mut words, (table, row / 64, 1 << (row % 64)));
            }
        }
        sort(&mut words);
        for &word in &words {
            push_word(&mut pending, word);
        }
        watchers.push(WatcherImage {
            info,
            reader: Arc::from(&*changes.reader),
            change: changes.change,
            pending,
        });
    }
    // Stable, so each type's readers stay sorted.
    sort_by(&mut watchers, |a, b| TypeInfo::by_name(&a.info, &b.info));
    Ok(watchers)
}

/// Appends a table, a word of its rows and their bits, or joins them to the last if that is the same word.
fn push_word(words: &mut Vec<(u32, u32, u64)>, new: (u32, u32, u64)) {
    match &mut words[..] {
        [.., last] if last.0 == new.0 && last.1 == new.1 => last.2 |= new.2,
        _ => words.push(new),
    }
}

/// The table and row of an entity's component. `None` if an edit of the file took the component away.
fn row_holding(image: &Image, index: u32, info: &'static TypeInfo) -> Option<(u32, u32)> {
    if info.traits.sparse {
        let row = *image.sparse_set(info)?.index.get(index as usize)?;
        return (row != NONE).then_some((NONE, row));
    }
    let slot = image.living(index)?;
    image.table(slot.table)?.types.contains(&info).then_some((slot.table, slot.row))
}
