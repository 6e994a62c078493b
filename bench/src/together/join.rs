//! Six terms over four variables: the ships that are docked at a planet whose ruler is allied with their faction.

use sinew::Join;
use sinew::prelude::*;

use crate::clock::Clock;
use crate::libraries::{BY_HAND, Registry, SINEW};
use crate::scenario::{SMALL, mix};
use crate::workload::Workload;

const PLANETS: usize = 200;
const FACTIONS: usize = 16;

pub fn register(registry: &mut Registry) {
    registry.library(SINEW).add(Workload::Join, "Join", joined);
    registry.library(BY_HAND).add(Workload::Join, "from the ships", from_the_ships);
    registry.add(Workload::Join, "from the planets", from_the_planets);
    #[cfg(feature = "bevy_ecs")]
    registry.library("bevy_ecs").add(Workload::Join, "from the ships", bevy::from_the_ships);
}

/// A ship's planet and faction.
fn ship(index: usize) -> (usize, usize) {
    (mix(1, index as u64) as usize % PLANETS, mix(2, index as u64) as usize % FACTIONS)
}

/// Each faction has four allies.
fn alliances() -> impl Iterator<Item = (usize, usize)> {
    (0..FACTIONS).flat_map(|faction| [1, 5].map(|step| (faction, (faction + step) % FACTIONS)))
}

/// Times `find`, and sums the rows by each entity's place among `spawned`.
fn measure<E: Copy + Ord>(clock: &mut Clock, spawned: &[E], mut find: impl FnMut(&mut Vec<[E; 4]>)) -> u64 {
    let mut rows = Vec::new();
    clock.repeat(|| {
        rows.clear();
        find(&mut rows);
    });
    let places: std::collections::BTreeMap<E, u64> = spawned.iter().copied().zip(0..).collect();
    rows.iter().map(|row| row.iter().map(|entity| places[entity]).fold(1, mix)).fold(0, u64::wrapping_add)
}

#[derive(Component)]
struct Ship;
#[derive(Component)]
struct Planet;
#[derive(Relation)]
#[relation(exclusive)]
struct Docked;
#[derive(Relation)]
#[relation(exclusive)]
struct Serves;
#[derive(Relation)]
#[relation(exclusive)]
struct RuledBy;
#[derive(Relation)]
#[relation(symmetric)]
struct Allied;

fn galaxy() -> (World, Vec<Entity>) {
    let mut world = World::new();
    let factions = world.spawn_batch([(); FACTIONS]);
    let planets = world.spawn_batch((0..PLANETS).map(|_| Planet));
    let ships = world.spawn_batch((0..SMALL).map(|_| Ship));
    alliances().for_each(|(a, b)| world.relate(factions[a], Allied, factions[b]).unwrap());
    for (index, &planet) in planets.iter().enumerate() {
        world.relate(planet, RuledBy, factions[index % FACTIONS]).unwrap();
    }
    for (index, &entity) in ships.iter().enumerate() {
        let (planet, faction) = ship(index);
        world.relate(entity, Docked, planets[planet]).unwrap();
        world.relate(entity, Serves, factions[faction]).unwrap();
    }
    (world, [factions, planets, ships].concat())
}

fn joined(clock: &mut Clock) -> u64 {
    let (world, spawned) = galaxy();
    let welcome = Join::new(|[ship, planet, own, host]| {
        [
            ship.has::<Ship>(),
            ship.link::<Docked>(planet),
            planet.has::<Planet>(),
            ship.link::<Serves>(own),
            planet.link::<RuledBy>(host),
            own.link::<Allied>(host),
        ]
    });
    measure(clock, &spawned, |rows| rows.extend(world.join(&welcome)))
}

fn from_the_ships(clock: &mut Clock) -> u64 {
    let (world, spawned) = galaxy();
    let (docked, serves) = (world.relations::<Docked>(), world.relations::<Serves>());
    let (ruled_by, allied) = (world.relations::<RuledBy>(), world.relations::<Allied>());
    measure(clock, &spawned, |rows| {
        let planets = world.query::<()>().filter::<With<Planet>>();
        world.query::<Entity>().filter::<With<Ship>>().for_each(|ship| {
            if let Some(planet) = docked.target(ship).filter(|&planet| planets.contains(planet))
                && let Some((own, host)) = serves.target(ship).zip(ruled_by.target(planet))
                && allied.contains(own, host)
            {
                rows.push([ship, planet, own, host]);
            }
        });
    })
}

fn from_the_planets(clock: &mut Clock) -> u64 {
    let (world, spawned) = galaxy();
    let (docked, serves) = (world.relations::<Docked>(), world.relations::<Serves>());
    let (ruled_by, allied) = (world.relations::<RuledBy>(), world.relations::<Allied>());
    measure(clock, &spawned, |rows| {
        let ships = world.query::<()>().filter::<With<Ship>>();
        for planet in world.query::<Entity>().filter::<With<Planet>>() {
            let Some(host) = ruled_by.target(planet) else { continue };
            for ship in docked.sources(planet).filter(|&ship| ships.contains(ship)) {
                let own = serves.target(ship).filter(|&own| allied.contains(own, host));
                rows.extend(own.map(|own| [ship, planet, own, host]));
            }
        }
    })
}

#[cfg(feature = "bevy_ecs")]
mod bevy {
    use bevy_ecs::prelude::*;

    use super::{Clock, FACTIONS, PLANETS, SMALL, alliances, measure, ship};

    #[derive(Component)]
    struct Ship;
    #[derive(Component)]
    struct Planet;
    #[derive(Component)]
    struct Docked(Entity);
    #[derive(Component)]
    struct Serves(Entity);
    #[derive(Component)]
    struct RuledBy(Entity);
    #[derive(Component)]
    struct Allies(Vec<Entity>);

    pub fn from_the_ships(clock: &mut Clock) -> u64 {
        let mut world = World::new();
        let factions: Vec<_> = world.spawn_batch((0..FACTIONS).map(|_| Allies(Vec::new()))).collect();
        for (a, b) in alliances().flat_map(|(a, b)| [(a, b), (b, a)]) {
            world.get_mut::<Allies>(factions[a]).unwrap().0.push(factions[b]);
        }
        let planets = (0..PLANETS).map(|index| (Planet, RuledBy(factions[index % FACTIONS])));
        let planets: Vec<_> = world.spawn_batch(planets).collect();
        let ships = (0..SMALL).map(ship).map(|(at, of)| (Ship, Docked(planets[at]), Serves(factions[of])));
        let ships: Vec<_> = world.spawn_batch(ships).collect();

        let mut fleet = world.query_filtered::<(Entity, &Docked, &Serves), With<Ship>>();
        let (mut rulers, mut allies) =
            (world.query_filtered::<&RuledBy, With<Planet>>(), world.query::<&Allies>());
        measure(clock, &[factions, planets, ships].concat(), |rows| {
            let (rulers, allies) = (rulers.query(&world), allies.query(&world));
            fleet.iter(&world).for_each(|(ship, &Docked(planet), &Serves(own))| {
                if let Ok(&RuledBy(host)) = rulers.get(planet)
                    && allies.get(own).is_ok_and(|allies| allies.0.contains(&host))
                {
                    rows.push([ship, planet, own, host]);
                }
            });
        })
    }
}
