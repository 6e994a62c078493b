//! The methods of the Bevy Remote Protocol that only read.

use serde::Deserialize;
use serde_json::value::RawValue;
use sinew::Entity;
use sinew::reflect::{Datum, Kind, View};

use super::params::{Names, Who, page, params};
use crate::MAX_PAGE;
use crate::json::{Json, Object, json, object, of_datum};
use crate::model::{field, search, text};
use crate::rpc::{Code, Fault, Outcome, Request};
use crate::session::{Call, Frame};

/// A query's answer is given up at this size.
const MOST_ANSWER_BYTES: usize = 64 << 20;

pub fn known_components(view: View<'_>) -> Vec<&str> {
    view.report().components.into_iter().map(|component| component.name).collect()
}

pub fn unknown_component(name: &str) -> Fault {
    let reason =
        format_args!("there is no component {}; `world.list_components` names them", text::shown(name));
    Fault::new(Code::Component, reason)
}

pub fn serialized(name: &str, datum: Datum<'_>, code: Code) -> Outcome {
    of_datum(datum)
        .ok_or_else(|| Fault::new(code, format_args!("{name} cannot be read: it needs `Serialize`")))
}

fn component(view: View<'_>, known: &[&str], entity: Entity, name: &str) -> Outcome {
    match view.get(entity, name) {
        Some(datum) => serialized(name, datum, Code::Component),
        None if known.contains(&name) => {
            Err(Fault::new(Code::ComponentNotPresent, format_args!("entity {entity} has no {name}")))
        }
        None => Err(unknown_component(name)),
    }
}

pub fn get_components(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; entity: Who, components: Names, strict: Option<bool>, frame: Option<Frame>);
    let still = call.still(frame)?;
    let view = still.view(call.program.world());
    let entity = entity.living(view)?;
    let (mut values, mut errors) = (Object::default(), Object::default());
    let known = known_components(view);
    for name in &components.0 {
        match component(view, &known, entity, name) {
            Ok(value) => values.set(name, &value),
            Err(fault) if strict == Some(true) => return Err(fault),
            Err(fault) => errors.set(name, &fault),
        }
    }
    Ok(if strict == Some(true) {
        json(&values)
    } else {
        object! { components: values, errors: errors }
    })
}

pub fn list_components(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; entity: Option<Who>, frame: Option<Frame>);
    let still = call.still(frame)?;
    let view = still.view(call.program.world());
    Ok(json(&match entity {
        Some(entity) => view.components(entity.living(view)?).into_iter().map(|held| held.0).collect(),
        None => known_components(view),
    }))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Data {
    components: Names,
    option: Option<Optional>,
    has: Names,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`option` is a list of at most 1024 names, or \"all\"")]
enum Optional {
    Names(Names),
    All(All),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum All {
    All,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Filter {
    with: Names,
    without: Names,
}

pub fn query(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request;
        data: Option<Data>, filter: Option<Filter>, strict: Option<bool>,
        offset: Option<usize>, limit: Option<usize>, frame: Option<Frame>,
    );
    let (data, filter) = (data.unwrap_or_default(), filter.unwrap_or_default());
    let still = call.still(frame)?;
    let view = still.view(call.program.world());
    let known = known_components(view);
    let is_known = |name: &&String| known.binary_search(&name.as_str()).is_ok();
    let (optional, wants_all) = match data.option {
        Some(Optional::Names(names)) => (names, false),
        Some(Optional::All(All::All)) => (Names::default(), true),
        None => (Names::default(), false),
    };
    let required = data.components.0.iter().chain(&filter.with.0);
    let allowed = optional.0.iter().chain(&data.has.0);
    let unknown =
        required.clone().chain(allowed.clone()).chain(&filter.without.0).find(|name| !is_known(name));
    if let Some(name) = unknown.filter(|_| strict == Some(true)) {
        return Err(unknown_component(name));
    } else if !required.clone().all(|name| is_known(&name)) {
        return Ok(json(&[(); 0]));
    }
    let term = |sign: &'static str| move |name: &String| format!("{sign}{}", search::quoted(name));
    let terms = (required.map(term("")))
        .chain(allowed.filter(is_known).map(term("?")))
        .chain(filter.without.0.iter().filter(is_known).map(term("!")));
    let matches = view.query(&Vec::from_iter(terms).join(", "))?.entities;
    if limit.is_none() && matches.len().saturating_sub(offset.unwrap_or(0)) > MAX_PAGE {
        let reason = format_args!(
            "{} entities match; ask for up to {MAX_PAGE} at a time, with `offset` and `limit`",
            matches.len()
        );
        return Err(Fault::new(Code::InvalidParams, reason));
    }
    let has = data.has.0;
    let row = |&entity: &Entity| {
        let held = view.components(entity);
        let is_wanted = |name| wants_all || data.components.has(name) || optional.has(name);
        let values = held.iter().filter(|held| is_wanted(held.0));
        let values =
            Object(values.filter_map(|&(name, datum)| Some((name.to_owned(), of_datum(datum)?))).collect());
        if has.is_empty() {
            return object! { entity: entity.to_bits(), components: values };
        }
        let has = Object(
            has.iter().map(|name| (name.clone(), json(&held.iter().any(|held| held.0 == name)))).collect(),
        );
        object! { entity: entity.to_bits(), components: values, has: has }
    };
    let rows = page(offset, limit.or(Some(MAX_PAGE)), matches.len())?;
    let mut room = MOST_ANSWER_BYTES;
    let fitting = |row: Json| {
        room = room.checked_sub(row.get().len())?;
        Some(row)
    };
    let rows: Option<Vec<_>> = matches[rows].iter().map(row).map(fitting).collect();
    let too_large =
        || Fault::new(Code::InvalidParams, "the answer would be over 64 MiB; ask for less, with `limit`");
    Ok(json(&rows.ok_or_else(too_large)?))
}

pub fn get_resource(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; resource: String, frame: Option<Frame>);
    let (still, is_file) = (call.still(frame)?, call.session.archive.is_some());
    let world = &*call.program.world();
    let Some(datum) = field::held(still.view(world), None, &resource) else {
        if !is_file {
            world.stored_type(Kind::Resource, &resource).map_err(Fault::of_resource)?;
        }
        return Err(Fault::new(
            Code::ResourceNotPresent,
            format_args!("the world holds no {}", text::shown(&resource)),
        ));
    };
    Ok(object! { value: serialized(&resource, datum, Code::Resource)? })
}

pub fn list_resources(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; frame: Option<Frame>);
    let still = call.still(frame)?;
    let world = &*call.program.world();
    let registered =
        world.stored_types().filter(|stored| stored.kind() == Kind::Resource).map(|stored| stored.name());
    let mut names: Vec<&str> = still.view(world).resources().into_iter().map(|held| held.0).collect();
    registered.for_each(|name| names.push(name));
    names.sort_unstable();
    names.dedup();
    Ok(json(&names))
}

/// Of two types with one name, the component's comes first and stays.
pub fn schemas(call: &mut Call<'_>, _: &Request) -> Outcome {
    let mut types: Vec<_> = call.program.world().stored_types().collect();
    types.sort_by_key(|stored| stored.name());
    types.dedup_by_key(|stored| stored.name());
    let schemas = types.into_iter().filter_map(|stored| {
        Some((stored.name().to_owned(), RawValue::from_string(stored.json_schema().ok()?).ok()?))
    });
    Ok(json(&Object(schemas.collect())))
}
