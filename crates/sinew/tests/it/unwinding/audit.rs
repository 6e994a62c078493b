//! Reads a world in several ways, which must agree.

use super::values::*;
use crate::support::sorted;
use sinew::prelude::*;
use std::hash::Hash;

/// All that a world holds, as plain numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Contents {
    entities: Vec<Entity>,
    components: [Vec<(Entity, u8)>; 6],
    links: [Vec<(Entity, Entity, u8)>; 4],
    setting: Option<u8>,
}

/// Reads every value, and checks that queries agree with `get`, and each link's two ends with each other.
pub fn contents(world: &World) -> Contents {
    let entities: Vec<Entity> = world.entities().collect();
    assert_eq!(entities.len(), world.len());
    assert_eq!(sorted(world.query::<Entity>().filter::<Allow<Prefab>>()), entities);
    let components = [
        holders::<InTable>(world),
        holders::<InSet>(world),
        holders::<Needy>(world),
        holders::<Second>(world),
        holders::<EmptyInTable>(world),
        holders::<EmptyInSet>(world),
    ];
    let links =
        [links::<ChildOf>(world), links::<Likes>(world), links::<PartOf>(world), links::<Knows>(world)];
    let setting = world.resource::<Setting>().ok().map(Setting::number);
    Contents { entities, components, links, setting }
}

fn holders<T: Component + Numbered>(world: &World) -> Vec<(Entity, u8)> {
    let by_get = Vec::from_iter(
        world.entities().filter_map(|entity| Some((entity, world.get::<T>(entity)?.number()))),
    );
    let query = world.query::<(Entity, &T)>().filter::<Allow<Prefab>>();
    assert_eq!(sorted(query.iter().map(|(entity, value)| (entity, value.number()))), by_get);
    assert_eq!(query.len(), by_get.len());
    by_get
}

fn links<R: Relation + Numbered>(world: &World) -> Vec<(Entity, Entity, u8)> {
    let links = world.relations::<R>();
    let outgoing =
        |source| links.links_from(source).map(move |(target, link)| (source, target, link.number()));
    let incoming = |target| links.links_to(target).map(move |(source, link)| (source, target, link.number()));
    let all: Vec<_> = world.entities().flat_map(outgoing).collect();
    assert_eq!(sorted(world.entities().flat_map(incoming)), sorted(all.clone()));
    all
}

/// Readers are shown only what the world holds.
pub fn readers(world: &mut World) {
    fn changes<T: Component + Numbered>(world: &mut World) {
        let changed = world.reader("audit").query::<(Entity, &T), Changed<T>>();
        let seen: Vec<_> = changed.iter().map(|(entity, value)| (entity, value.number())).collect();
        assert!(seen.iter().all(|&(entity, number)| world.get::<T>(entity).map(T::number) == Some(number)));
        world.reader("audit").removed::<T>().for_each(drop);
    }
    changes::<InTable>(world);
    changes::<InSet>(world);
    world.reader("audit").events::<Message>().for_each(|message| _ = message.number());
}

/// An index finds what a search does.
pub fn indexes(world: &mut World, number: u8) {
    fn find<T: Component + Numbered + Hash + Eq + Clone>(world: &mut World, number: u8) {
        world.add_index::<T>();
        let found = sorted(world.find(&T::of(number)).unwrap());
        let holders = world.query::<(Entity, &T)>().into_iter().filter(|(_, value)| value.number() == number);
        assert_eq!(found, sorted(holders.map(|(entity, _)| entity)));
    }
    find::<InTable>(world, number);
    find::<InSet>(world, number);
}
