//! Ships that are docked at a shipyard which serves their own lord.

use anyhow::{Result, ensure};
use sinew::Join;
use sinew::prelude::*;
use sinew::reflect::View;

use crate::Costs;

const LORDS: usize = 7;

#[derive(Component, Clone)]
struct Shipyard;
#[derive(Relation, Clone)]
#[relation(exclusive)]
struct Docked;
#[derive(Relation, Clone)]
struct Serves;

pub fn run(size: usize, costs: &mut Costs) -> Result<()> {
    let mut world = World::new();
    let lords = world.spawn_batch((0..LORDS).map(|_| ()));
    let ports = world.spawn_batch((0..size.div_ceil(100)).map(|_| Shipyard));
    let ships = world.spawn_batch((0..size).map(|_| ()));
    for (at, &port) in ports.iter().enumerate() {
        world.relate(port, Serves, lords[at % LORDS])?;
    }
    for (at, &ship) in ships.iter().enumerate() {
        world.relate(ship, Serves, lords[at % LORDS])?;
        world.relate(ship, Docked, ports[at / 100])?;
    }

    let at_home = Join::new(|[ship, port, lord]| {
        [
            ship.link::<Docked>(port),
            port.has::<Shipyard>(),
            ship.link::<Serves>(lord),
            port.link::<Serves>(lord),
        ]
    });
    let rows = costs.of("in Rust", || world.join(&at_home).count());
    let text = "(Docked, ?port), Shipyard(?port), (Serves, ?lord), Serves(?port, ?lord)";
    let found = costs.of("as text", || View::from(&world).query(text))?;
    ensure!(rows > 0 && rows == found.entities.len(), "the two must agree");
    let above = Join::new(|[ship, lord]| [ship.reaches::<Serves>(lord)]);
    costs.of("to any depth", || world.join(&above).count());

    world.on_match(&at_home, |_, _, _| {});
    let mut sail = |by: usize| {
        let mut moved = ships.iter().step_by(100).zip(ports.iter().cycle().skip(by));
        moved.try_for_each(|(&ship, &port)| world.relate(ship, Docked, port).map(drop))
    };
    sail(1)?;
    costs.of("observed: 1% of ships move", || sail(2))?;
    costs.of("observed: each port gains a lord", || {
        ports.iter().try_for_each(|&port| world.relate(port, Serves, lords[0]).map(drop))
    })?;
    costs.of("observed: a lord is despawned", || world.despawn(lords[0]))?;
    Ok(())
}
