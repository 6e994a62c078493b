//! The methods that change a world. Each checks all that it can first, so that a failure has nothing to take back.

use std::collections::{BTreeMap, HashSet};

use sinew::reflect::{Kind, View};
use sinew::save::Value;
use sinew::{ChildOf, Entity, Error, World};

use super::done;
use super::params::{Names, Path, Who, params};
use crate::json::{Json, object};
use crate::model::{field, search, text};
use crate::rpc::{Code, Fault, Outcome, Request};
use crate::session::Call;
use crate::undo::{Inverse, Inverses, patch, writable};

type Components = BTreeMap<String, Json>;

fn value_of(name: &str, json: &Json, code: Code) -> Outcome<Value> {
    Value::from_json(json.get())
        .map_err(|error| Fault::new(code, format_args!("{}: {error}", text::shown(name))))
}

fn values_of(components: &Components) -> Outcome<Vec<(&str, Value)>> {
    components
        .iter()
        .map(|(name, json)| Ok((name.as_str(), value_of(name, json, Code::Component)?)))
        .collect()
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    text::clipped(&Vec::from_iter(names.into_iter().map(|name| text::type_name(name))).join(", "), 60)
}

pub fn spawn(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; components: Components);
    let values = values_of(&components)?;
    call.edit("spawn an entity".to_owned(), |world, inverses| {
        let entity = world.spawn_values(&values)?;
        inverses.0.push(Inverse::Despawn(entity));
        Ok(object! { entity: entity.to_bits(), handle: entity.to_string() })
    })
}

pub fn despawn(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; entity: Who);
    let view = View::from(&*call.program.world());
    let entity = entity.living(view)?;
    let label = format!("despawn {}", text::title(view, entity));
    call.edit(label, |world, inverses| {
        let mut undo = links_into_tree(world, entity);
        undo.push(match world.snapshot() {
            Ok(snapshot) => Inverse::Revive(entity, snapshot),
            Err(error) => Inverse::Impossible(error.to_string()),
        });
        world.despawn(entity)?;
        inverses.0 = undo;
        done()
    })
}

/// The links that a despawn breaks and that `restore_tree` does not bring back, last first.
fn links_into_tree(world: &World, root: Entity) -> Vec<Inverse> {
    let view = View::from(world);
    let tree: Vec<Entity> = std::iter::once(root).chain(world.descendants::<ChildOf>(root)).collect();
    let members: HashSet<Entity> = tree.iter().copied().collect();
    let mut links = Vec::new();
    for (relation, _) in view.report().relations {
        for &target in &tree {
            for source in view.sources(relation, target).filter(|source| !members.contains(source)) {
                let link = view
                    .links(source)
                    .into_iter()
                    .find(|link| (link.relation, link.target) == (relation, target));
                let value = link.and_then(|link| writable(link.value));
                links.extend(value.map(|value| Inverse::Link(source, relation.to_owned(), value, target)));
            }
        }
    }
    links.reverse();
    links
}

pub fn insert(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; entity: Who, components: Components);
    let entity = entity.living(&*call.program.world())?;
    let values = values_of(&components)?;
    let names: Vec<&str> = values.iter().map(|value| value.0).collect();
    call.edit(format!("insert {}", listed(components.keys())), |world, inverses| {
        inverses.of_components(world, entity, &names, |world| world.insert_values(entity, &values))?;
        done()
    })
}

pub fn remove(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; entity: Who, components: Names);
    let components = components.0;
    let world = &*call.program.world();
    let entity = entity.living(world)?;
    components.iter().try_for_each(|name| world.stored_type(Kind::Component, name).map(drop))?;
    call.edit(format!("remove {}", listed(&components)), |world, inverses| {
        inverses.of_components(world, entity, &[], |world| {
            components.iter().for_each(|name| _ = world.remove_by_stable_name(entity, name));
            Ok(())
        })?;
        done()
    })
}

/// A field, with the value that holds it.
struct Place<'a> {
    owner: Option<Entity>,
    name: &'a str,
    steps: Vec<String>,
    /// `None` if there is none to read, which the patch will then put into words.
    whole: Option<Value>,
}

impl<'a> Place<'a> {
    fn find(world: &World, owner: Option<Who>, name: &'a str, path: Path) -> Outcome<Place<'a>> {
        let owner = owner.map(|owner| owner.living(world)).transpose()?;
        let whole = field::held(View::from(world), owner, name).and_then(|datum| datum.to_value());
        let steps = match &whole {
            Some(whole) => field::fitted(whole, path.0),
            None => path.0,
        };
        Ok(Place { owner, name, steps, whole })
    }

    /// Sets it to the first of the values that fits.
    fn set(self, call: &mut Call<'_>, values: &[Value]) -> Outcome {
        let label = [&[text::type_name(self.name)], &self.steps[..]].concat().join(".");
        call.edit(format!("set {}", text::shown(&label)), |world, inverses| {
            let mut attempts = values
                .iter()
                .map(|value| patch(world, self.owner, self.name, &field::pointer(&self.steps), value));
            if let Some(Err(likeliest)) = attempts.next()
                && !attempts.any(|attempt| attempt.is_ok())
            {
                return Err(likeliest);
            }
            self.note_old(inverses);
            done()
        })
    }

    /// Notes the innermost value that was there: the field, or else the list or map that it was added to.
    fn note_old(&self, inverses: &mut Inverses) {
        inverses.0.extend((0..=self.steps.len()).rev().find_map(|depth| {
            let old = field::at(self.whole.as_ref()?, &self.steps[..depth])?.clone();
            Some(Inverse::Patch(self.owner, self.name.to_owned(), field::pointer(&self.steps[..depth]), old))
        }));
    }

    fn take_out(mut self, call: &mut Call<'_>) -> Outcome {
        let absent = || Fault::new(Code::InvalidParams, "there is no such item or entry to take out");
        let last = self.steps.pop().ok_or_else(absent)?;
        let holder = self.whole.as_ref().and_then(|whole| field::at(whole, &self.steps));
        let mut holder =
            holder.filter(|holder| field::part(holder, &last).is_some()).ok_or_else(absent)?.clone();
        match &mut holder {
            Value::List(items) => _ = items.remove(last.parse().map_err(|_| absent())?),
            Value::Map(entries) => entries.retain(|entry| field::step(&entry.0) != last),
            _ => return Err(absent()),
        }
        self.set(call, &[holder])
    }
}

pub fn mutate_component(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; entity: Who, component: String, path: Path, value: Json);
    let place = Place::find(call.program.world(), Some(entity), &component, path)?;
    place.set(call, &[value_of(&component, &value, Code::Component)?])
}

pub fn mutate_resource(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; resource: String, path: Path, value: Json);
    let place = Place::find(call.program.world(), None, &resource, path)?;
    place.set(call, &[value_of(&resource, &value, Code::Resource)?])
}

pub fn set_field(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; entity: Option<Who>, r#type: String, path: Path, text: Option<String>);
    let world = &*call.program.world();
    let place = Place::find(world, entity, &r#type, path)?;
    let Some(typed) = text else { return place.take_out(call) };
    let mut readings = field::readings(typed.trim())?;
    readings.extend(search::entity(View::from(world), &typed).map(Value::Entity));
    place.set(call, &readings)
}

pub fn insert_resource(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; resource: String, value: Json);
    let value = value_of(&resource, &value, Code::Resource)?;
    change_resource(call, "insert", &resource, |world| world.insert_resource_value(&resource, &value))
}

pub fn remove_resource(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; resource: String);
    change_resource(call, "remove", &resource, |world| {
        world.remove_resource_by_stable_name(&resource).map(drop)
    })
}

fn change_resource(
    call: &mut Call<'_>,
    verb: &str,
    name: &str,
    change: impl FnOnce(&mut World) -> Result<(), Error>,
) -> Outcome {
    call.edit(format!("{verb} {}", text::type_name(name)), |world, inverses| {
        let inverse = match field::held(View::from(&*world), None, name).map(writable) {
            Some(None) => Inverse::Impossible(format!("{name} has no serde form")),
            old => Inverse::Resource(name.to_owned(), old.flatten()),
        };
        change(world).map_err(Fault::of_resource)?;
        inverses.0.push(inverse);
        done()
    })
}

pub fn reparent(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(lenient request; entities: Vec<Who>, parent: Option<Who>);
    let world = &*call.program.world();
    let parent = parent.map(|parent| parent.living(world)).transpose()?;
    let entities = entities.iter().map(|entity| entity.living(world)).collect::<Outcome<Vec<_>>>()?;
    check_move(world, &entities, parent)?;
    call.edit("reparent".to_owned(), |world, inverses| {
        for &entity in &entities {
            inverses.of_links(world, &[entity], |world| match (parent, world.target::<ChildOf>(entity)) {
                (Some(parent), _) => world.relate(entity, ChildOf, parent),
                (None, Some(old)) => world.unrelate::<ChildOf>(entity, old).map(drop),
                (None, None) => Ok(()),
            })?;
        }
        done()
    })
}

fn check_move(world: &World, entities: &[Entity], parent: Option<Entity>) -> Outcome<()> {
    let above: HashSet<Entity> =
        parent.into_iter().flat_map(|parent| world.ancestors::<ChildOf>(parent).chain([parent])).collect();
    let mut names = BTreeMap::new();
    for &entity in entities {
        if above.contains(&entity) {
            return Err(Fault::new(
                Code::SelfReparent,
                format_args!("entity {entity} would be its own ancestor"),
            ));
        }
        let Some(name) = world.name(entity) else { continue };
        let sibling = parent.map_or_else(|| world.lookup(name), |parent| world.lookup_in(parent, name));
        if let Some(holder) =
            names.insert(name, entity).into_iter().chain(sibling).find(|&holder| holder != entity)
        {
            let reason =
                format_args!("entity {entity} cannot be beside {holder}, since both are named {name:?}");
            return Err(Fault::refused(reason));
        }
    }
    Ok(())
}

pub fn set_name(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; entity: Who, name: Option<String>);
    let entity = entity.living(&*call.program.world())?;
    call.edit(format!("rename {entity}"), |world, inverses| {
        let old = world.name(entity).map(str::to_owned);
        match &name {
            Some(name) => world.set_name(entity, name)?,
            None => _ = world.remove_name(entity),
        }
        inverses.0.push(Inverse::Name(entity, old));
        done()
    })
}

pub fn link(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; source: Who, relation: String, target: Who, value: Option<Json>);
    let value =
        value.map(|value| value_of(&relation, &value, Code::Component)).transpose()?.unwrap_or_default();
    change_link(call, "link", [source, target], &relation, |world, [source, target]| {
        world.relate_value(source, &relation, &value, target)
    })
}

pub fn unlink(call: &mut Call<'_>, request: &Request) -> Outcome {
    params!(request; source: Who, relation: String, target: Who);
    change_link(call, "unlink", [source, target], &relation, |world, [source, target]| {
        world.unrelate_by_stable_name(source, &relation, target).map(drop)
    })
}

fn change_link(
    call: &mut Call<'_>,
    verb: &str,
    [source, target]: [Who; 2],
    relation: &str,
    change: impl FnOnce(&mut World, [Entity; 2]) -> Result<(), Error>,
) -> Outcome {
    let world = &*call.program.world();
    let ends = [source.living(world)?, target.living(world)?];
    call.edit(format!("{verb} {}", text::type_name(relation)), |world, inverses| {
        // The target's links too, since a symmetric relation that is exclusive replaces one at each end.
        inverses.of_links(world, &ends, |world| change(world, ends))?;
        done()
    })
}

pub fn undo(call: &mut Call<'_>, _: &Request) -> Outcome {
    Ok(object! { undone: call.undo()? })
}
