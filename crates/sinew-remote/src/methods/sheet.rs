//! One entity, or the resources, in detail.

use sinew::reflect::{Datum, Kind, View};
use sinew::{Entity, World};

use super::Caches;
use super::params::{Who, page, params};
use crate::frames::Still;
use crate::json::{Json, json, object};
use crate::model::changes::link_place;
use crate::model::form::Form;
use crate::model::schema::Schema;
use crate::model::{field, search, text};
use crate::rpc::{Outcome, Request};
use crate::session::{Call, Frame};

const USUAL_FIELDS: usize = 1000;
/// How many of one relation's sources a sheet names.
const SOURCES_SHOWN: usize = 5;
/// How many links a graph follows from its entity, and then from each neighbour.
const BRANCHES: [usize; 2] = [12, 4];

/// A frame, and perhaps another to mark the differences from.
struct Sheet<'a> {
    world: &'a World,
    view: View<'a>,
    other: Option<View<'a>>,
    room: usize,
}

impl<'a> Sheet<'a> {
    fn new(
        world: &'a World,
        (still, other): &'a (Still, Option<Still>),
        limit: Option<usize>,
    ) -> Outcome<Sheet<'a>> {
        let room = page(None, limit.or(Some(USUAL_FIELDS)), usize::MAX)?.end;
        Ok(Sheet {
            world,
            view: still.view(world),
            other: other.as_ref().map(|other| other.view(world)),
            room,
        })
    }

    fn items(&self, caches: &mut Caches, owner: Option<Entity>, held: &[(&str, Datum<'_>)]) -> Vec<Json> {
        let kind = if owner.is_some() { Kind::Component } else { Kind::Resource };
        let item = |&(name, datum): &(&str, Datum<'_>)| {
            let schema = self.world.stored_type(kind, name).ok().and_then(|stored| caches.schema(stored));
            let other = self.other.map(|other| field::held(other, owner, name));
            object! {
                name: name,
                is_editable: datum.is_editable(),
                json: Form::json(datum),
                field: Form::of(self.view, name, datum, Schema::of(schema.as_deref()), other, self.room),
            }
        };
        held.iter().map(item).collect()
    }
}

fn stills(
    call: &mut Call<'_>,
    frame: Option<Frame>,
    against: Option<Frame>,
) -> Outcome<(Still, Option<Still>)> {
    // The frame before the oldest is simply not compared with.
    let other = against.and_then(|against| call.still(Some(against)).ok());
    Ok((call.still(frame)?, other))
}

fn mention(view: View<'_>, entity: Entity) -> Json {
    object! { entity: entity.to_string(), title: text::title(view, entity) }
}

pub fn entity(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; entity: Who, against: Option<Frame>, limit: Option<usize>, frame: Option<Frame>);
    let stills = stills(call, frame, against)?;
    let sheet = Sheet::new(call.program.world(), &stills, limit)?;
    let view = sheet.view;
    let report = view.entity(entity.handle(view)?)?;
    let entity = report.entity;
    let links = report.links.iter().take(sheet.room).map(|link| {
        object! {
            relation: link.relation,
            label: text::type_name(link.relation),
            target: mention(view, link.target),
            value: text::datum(link.value),
            place: link_place(link.relation, link.target),
        }
    });
    let linked_from = report.linked_from.iter().map(|&(relation, total)| {
        let sources = view.sources(relation, entity).take(SOURCES_SHOWN).map(|source| mention(view, source));
        let query = search::sources_query(relation, entity);
        object! { label: text::type_name(relation), total: total, sources: Vec::from_iter(sources), query: query }
    });
    Ok(object! {
        entity: entity.to_string(),
        name: view.name(entity),
        nickname: text::nickname(view, entity),
        path: text::shown(&report.path),
        table: report.table,
        row: report.row,
        items: sheet.items(&mut call.session.caches, Some(entity), &report.components),
        links: Vec::from_iter(links),
        more_links: report.links.len().saturating_sub(sheet.room),
        linked_from: Vec::from_iter(linked_from),
    })
}

pub fn resources(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; against: Option<Frame>, limit: Option<usize>, frame: Option<Frame>);
    let stills = stills(call, frame, against)?;
    let sheet = Sheet::new(call.program.world(), &stills, limit)?;
    Ok(object! { items: sheet.items(&mut call.session.caches, None, &sheet.view.resources()) })
}

pub fn types(call: &mut Call<'_>, _: &Request) -> Outcome {
    let types = call.program.world().stored_types().filter_map(|stored| {
        let kind = match stored.kind() {
            Kind::Component => "component",
            Kind::Relation => "relation",
            Kind::Resource => "resource",
            _ => return None,
        };
        let schema = call.session.caches.schema(stored)?;
        let sample = format!("{:#}", Schema::of(Some(&schema)).sample());
        Some(object! { kind: kind, name: stored.name(), label: text::type_name(stored.name()), sample: sample })
    });
    Ok(json(&Vec::from_iter(types)))
}

pub fn graph(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; entity: Who, frame: Option<Frame>);
    let still = call.still(frame)?;
    let view = still.view(call.program.world());
    let entity = entity.living(view)?;
    let relations: Vec<&str> = view.report().relations.into_iter().map(|relation| relation.0).collect();
    let graph = Graph { view, relations, centre: entity };
    Ok(object! {
        title: text::title(view, entity),
        outgoing: graph.branches(entity, true, 0),
        incoming: graph.branches(entity, false, 0),
    })
}

struct Graph<'a> {
    view: View<'a>,
    relations: Vec<&'a str>,
    centre: Entity,
}

impl Graph<'_> {
    /// A branch with no entity stands for those of its relation that are left out.
    fn branches(&self, entity: Entity, is_outgoing: bool, depth: usize) -> Vec<Json> {
        let Some(&most) = BRANCHES.get(depth) else { return Vec::new() };
        let (view, mut branches) = (self.view, Vec::new());
        let links = if is_outgoing { view.links(entity) } else { Vec::new() };
        for &relation in &self.relations {
            let targets = links.iter().filter(|link| link.relation == relation).map(|link| link.target);
            let sources = (!is_outgoing).then(|| view.sources(relation, entity)).into_iter().flatten();
            let mut others = targets.chain(sources).filter(|&other| depth == 0 || other != self.centre);
            let label = text::type_name(relation);
            for other in others.by_ref().take(most) {
                let (title, further) =
                    (text::title(view, other), self.branches(other, is_outgoing, depth + 1));
                branches.push(
                    object! { relation: label, entity: other.to_string(), title: title, branches: further },
                );
            }
            if let more @ 1.. = others.count() {
                let query = (!is_outgoing).then(|| search::sources_query(relation, entity));
                let title = format!("{} more", text::count(more));
                branches.push(object! { relation: label, title: title, query: query, branches: [(); 0] });
            }
        }
        branches
    }
}
