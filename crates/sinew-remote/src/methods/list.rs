//! Listings: the tree, a query's matches, and how a world is stored.

use sinew::Entity;
use sinew::reflect::{MAX_QUERY_LEN, View};

use super::params::{Who, page, params};
use crate::json::{Json, json, object};
use crate::model::search::{self, quoted};
use crate::model::tree::{self, Node, Tree};
use crate::model::{complete, text};
use crate::rpc::{Code, Fault, Outcome, Request};
use crate::session::{Call, Frame};

/// What an entity is called in a list.
fn label(view: View<'_>, entity: Entity) -> Json {
    let has = |tag| view.get(entity, tag).is_some();
    let state = [
        ("dead", !view.contains(entity)),
        ("prefab", has("sinew.Prefab")),
        ("disabled", has("sinew.Disabled")),
    ];
    object! {
        name: text::nickname(view, entity),
        is_named: view.name(entity).is_some(),
        kinds: text::kinds(view, entity),
        state: state.into_iter().find_map(|(state, holds)| holds.then_some(state)),
    }
}

/// With no `open`, the roots are unfolded unless that shows a crowd. `reveal` unfolds an entity's ancestors.
pub fn tree(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; open: Option<Vec<Who>>, reveal: Option<Who>, offset: Option<usize>, limit: Option<usize>, frame: Option<Frame>);
    let (still, is_fixed) = (call.still(frame)?, call.is_fixed(frame));
    let view = still.view(call.program.world());
    let mut open =
        open.map(|open| open.iter().map(|who| who.handle(view)).collect::<Outcome<Vec<_>>>()).transpose()?;
    let reveal = reveal.and_then(|who| who.living(view).ok());
    let ancestors =
        std::iter::successors(reveal.and_then(|entity| view.parent(entity)), |&entity| view.parent(entity));
    if let Some(open) = &mut open {
        open.extend(ancestors);
        open.sort_unstable();
        open.dedup();
    }
    let tree = call.session.caches.tree.get((frame, open.clone()), is_fixed, || {
        let mut tree = Tree::with_open(open.iter().flatten().copied());
        tree.load(view, tree::roots(view));
        if open.is_none() {
            tree.open_top(view);
        }
        Ok(tree)
    })?;
    let revealed = reveal.and_then(|entity| tree.reveal(view, entity));
    let row = |&Node { entity, depth }: &Node| {
        object! { entity: entity.to_string(), label: label(view, entity), depth: depth, is_open: tree.is_open(view, entity) }
    };
    let mut open: Vec<_> = tree.open().iter().copied().collect();
    open.sort_unstable();
    Ok(object! {
        total: tree.rows.len(),
        rows: tree.rows[page(offset, limit, tree.rows.len())?].iter().map(row).collect::<Vec<_>>(),
        open: open.iter().map(Entity::to_string).collect::<Vec<_>>(),
        revealed: revealed,
    })
}

pub fn query(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; text: String, offset: Option<usize>, limit: Option<usize>, frame: Option<Frame>);
    let (still, is_fixed) = (call.still(frame)?, call.is_fixed(frame));
    let view = still.view(call.program.world());
    let found =
        &*call.session.caches.query.get((frame, text.clone()), is_fixed, || Ok(search::find(view, text)?))?;
    let row = |&entity: &Entity| {
        let values: Vec<_> =
            found.components.iter().map(|name| view.get(entity, name).map(text::datum)).collect();
        object! { entity: entity.to_string(), label: label(view, entity), values: values }
    };
    Ok(object! {
        total: found.entities.len(),
        columns: found.components.iter().map(|name| text::type_name(name)).collect::<Vec<_>>(),
        rows: found.entities[page(offset, limit, found.entities.len())?].iter().map(row).collect::<Vec<_>>(),
    })
}

pub fn why_not(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; entity: Who, text: String, frame: Option<Frame>);
    let still = call.still(frame)?;
    let view = still.view(call.program.world());
    let reasons = view.why_not(entity.handle(view)?, &text)?.into_iter();
    Ok(json(&Vec::from_iter(
        reasons.map(|why| object! { term: text::shown(&why.term), reason: text::shown(&why.reason) }),
    )))
}

pub fn complete(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; text: String, frame: Option<Frame>);
    if text.chars().nth(MAX_QUERY_LEN).is_some() {
        return Err(Fault::new(
            Code::InvalidParams,
            format_args!("a query may have at most {MAX_QUERY_LEN} characters"),
        ));
    }
    let still = call.still(frame)?;
    let (word, choices) = complete::choices(still.view(call.program.world()), &text);
    Ok(object! { word: word, choices: choices })
}

/// It is the tables that are paged, largest first.
pub fn storage(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; offset: Option<usize>, limit: Option<usize>, frame: Option<Frame>);
    let still = call.still(frame)?;
    let report = still.view(call.program.world()).report();
    let holders = |term: String| search::with_hidden(&report, &term);
    let mut tables: Vec<_> = report.tables.iter().enumerate().collect();
    tables.sort_by_key(|(_, table)| std::cmp::Reverse(table.bytes));
    let tables = tables[page(offset, limit, tables.len())?].iter().map(|(number, table)| {
        let names: Vec<_> = table.components.iter().map(|name| text::type_name(name)).collect();
        let query = Vec::from_iter(table.components.iter().map(|name| quoted(name))).join(", ");
        object! { number: number, components: names, rows: table.rows, bytes: table.bytes, query: query }
    });
    let components = report.components.iter().map(|component| {
        let (name, storage) = (text::type_name(component.name), component.storage.to_string());
        object! { name: name, storage: storage, holders: component.holders, query: holders(quoted(component.name)) }
    });
    let relations = report.relations.iter().map(|&(name, links)| {
        object! { name: text::type_name(name), links: links, query: holders(format!("({}, *)", quoted(name))) }
    });
    let events =
        report.events.iter().map(|&(name, held)| object! { name: text::type_name(name), held: held });
    let readers = report.readers.iter().map(|reader| {
        object! { name: text::shown(reader.name), reads: text::shown(&reader.reads), backlog: reader.backlog }
    });
    Ok(object! {
        living: report.living,
        recycled: report.recycled,
        total: report.tables.len(),
        bytes: report.tables.iter().map(|table| table.bytes).sum::<usize>(),
        tables: Vec::from_iter(tables),
        components: Vec::from_iter(components),
        relations: Vec::from_iter(relations),
        events: Vec::from_iter(events),
        readers: Vec::from_iter(readers),
    })
}
