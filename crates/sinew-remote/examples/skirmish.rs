//! Two fleets that fight for ever, with a bug to find: now and then a hull is stronger than its maximum.
//!
//! ```sh
//! cargo run -p sinew-remote --example skirmish -- [PORT] [ASTEROIDS]
//! ```
//!
//! Open the address that it prints, type the query `Hull.now > 100`, and choose to pause when that matches.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew_remote::RemoteOptions;

const FRAME: Duration = Duration::from_millis(33);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Hull {
    now: i32,
    max: i32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Cannon {
    damage: u8,
    reload: u8,
    is_armed: bool,
}

#[derive(Component, Clone, Serialize, Deserialize)]
enum Order {
    Hold,
    Circle { speed: f32 },
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Crew {
    captain: String,
    cargo: Vec<String>,
    rival: Option<Entity>,
    serial: u64,
}

#[derive(Component, Clone)]
struct Crippled;

#[derive(Component, Clone)]
struct Asteroid;

#[derive(Relation, Clone)]
struct Targets;

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct Battle {
    shots: u32,
    rescues: u32,
}

fn sail(position: &mut Position, order: &Order) {
    if let Order::Circle { speed } = order {
        position.x -= position.y * speed;
        position.y += position.x * speed;
    }
}

fn fire(
    mut guns: Query<(Entity, &mut Cannon)>,
    mut hulls: Query<&mut Hull>,
    targets: Relations<Targets>,
    mut battle: ResMut<Battle>,
) {
    for (ship, cannon) in guns.iter_mut().filter(|(_, cannon)| cannon.is_armed) {
        cannon.reload = cannon.reload.checked_sub(1).unwrap_or(cannon.damage);
        for target in targets.targets(ship).filter(|_| cannon.reload == 0) {
            if let Some(hull) = hulls.get_mut(target) {
                hull.now -= i32::from(cannon.damage);
                battle.shots += 1;
            }
        }
    }
}

fn cripple(hulls: Query<(Entity, &Hull), Without<Crippled>>, mut commands: Commands) {
    hulls.iter().filter(|(_, hull)| hull.now < 20).for_each(|(ship, _)| commands.insert(ship, Crippled));
}

fn repair(
    mut hulls: Query<(Entity, &mut Hull), With<Crippled>>,
    mut battle: ResMut<Battle>,
    mut commands: Commands,
) {
    for (ship, hull) in hulls.iter_mut() {
        let was_whole = hull.now >= hull.max;
        hull.now = if was_whole { hull.max } else { hull.now + 3 };
        if was_whole {
            battle.rescues += 1;
            commands.remove::<Crippled>(ship);
        }
    }
}

fn fleets(world: &mut World) -> Result<(), Error> {
    let frigate = world.spawn_prefab(Hull { now: 100, max: 100 });
    world.set_name(frigate, "Frigate")?;
    let rolls = [
        ("red", ["Kestrel", "Merlin", "Osprey", "Harrier"]),
        ("blue", ["Marlin", "Tarpon", "Wahoo", "Bonito"]),
    ];
    let mut ships = Vec::new();
    for (colour, names) in rolls {
        let fleet = world.module(&format!("fleets.{colour}"))?;
        for name in names {
            let (ship, number) = (world.instantiate(frigate)?, ships.len() as u8);
            let cargo = vec!["powder".to_owned(), "biscuit".to_owned()];
            let (captain, serial) = (format!("of the {name}"), u64::MAX - u64::from(number));
            world.insert(
                ship,
                (Position { x: 10.0 + f32::from(number), y: 0.0 }, Order::Circle { speed: 0.05 }),
            )?;
            world.insert(ship, Cannon { damage: 4 + number, reload: number, is_armed: true })?;
            world.insert(ship, Crew { captain, cargo, rival: ships.last().copied(), serial })?;
            world.relate(ship, ChildOf, fleet)?;
            world.set_name(ship, name)?;
            ships.push(ship);
        }
    }
    (0..ships.len()).try_for_each(|at| world.relate(ships[at], Targets, ships[(at + 4) % ships.len()]))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args().skip(1);
    let port = args.next().map(|port| port.parse()).transpose()?;
    let asteroids: u32 = args.next().map_or(Ok(12), |count| count.parse())?;

    let mut world = World::new();
    world.insert_resource(Battle::default());
    world.register::<Crippled>();
    world.on_add::<Crippled>(|ship, _, _, commands| commands.insert(ship, Order::Hold));
    world.on_remove::<Crippled>(|ship, _, _, commands| commands.insert(ship, Order::Circle { speed: 0.05 }));
    fleets(&mut world)?;
    world.extend(
        (0..asteroids).map(|at| (Asteroid, Position { x: (at % 1000) as f32, y: (at / 1000) as f32 })),
    );

    let mut schedule = Schedule::new();
    schedule.add(each(sail));
    schedule.add(fire);
    schedule.add(cripple);
    schedule.add(repair);

    let mut remote = RemoteOptions::new().port(port).start()?;
    loop {
        if remote.poll(&mut world, &mut schedule) {
            schedule.run(&mut world)?;
            std::thread::sleep(FRAME);
        }
    }
}
