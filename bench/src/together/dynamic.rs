//! `pos += vel` over components that are defined at run time, against the same over Rust types.

use serde::Serialize;
use sinew::prelude::*;
use sinew::reflect::{DynamicQuery, Fields, StoredType};
use sinew::save::Value;

use crate::clock::Clock;
use crate::libraries::{BY_HAND, Registry, SINEW};
use crate::scenario::*;
use crate::workload::Workload as W;

const VEC3: &str = r#"{"x": "f32", "y": "f32", "z": "f32"}"#;
const FRAGMENTED: usize = FRAGMENTS * PER_FRAGMENT;

pub fn register(registry: &mut Registry) {
    macro_rules! movers {
        ($($workload:ident: $count:expr, $tables:expr;)*) => {$(
            registry.library(SINEW).add(W::$workload, "for_each", |clock| whole(clock, $count, $tables));
            registry.add(W::$workload, "by field", |clock| by_field(clock, $count, $tables));
            registry.add(W::$workload, "slices", |clock| slices(clock, $count, $tables));
            registry.library(BY_HAND).add(W::$workload, "for_each", |clock| typed(clock, $count, $tables));
        )*};
    }
    movers! {
        Dynamic: LARGE, 1;
        DynamicSmall: SMALL, 1;
        DynamicFragmented: FRAGMENTED, FRAGMENTS;
    }
    registry.library(SINEW).add(W::DynamicFields, "for_each", defined_ships);
    registry.library(BY_HAND).add(W::DynamicFields, "for_each", typed_ships);
}

/// Entities that are spread over that many tables by their tags.
fn spread(world: &mut World, count: usize, tables: usize) -> Vec<Entity> {
    let entities = world.spawn_batch((0..count).map(|_| ()));
    for (index, &entity) in entities.iter().enumerate() {
        for_each_tag!(index % tables, Tag => world.insert(entity, Tag).unwrap());
    }
    entities
}

fn define(world: &mut World, name: &str, fields: &str) -> StoredType {
    world.define_component(name, &Fields::parse(fields).unwrap()).unwrap()
}

fn defined_movers(count: usize, tables: usize) -> (World, StoredType, StoredType) {
    let mut world = World::new();
    let (position, velocity) = (define(&mut world, "Position", VEC3), define(&mut world, "Velocity", VEC3));
    for (index, entity) in spread(&mut world, count, tables).into_iter().enumerate() {
        let (position, velocity) = mover(index);
        world.insert_value(entity, "Position", &Value::of(&position).unwrap()).unwrap();
        world.insert_value(entity, "Velocity", &Value::of(&velocity).unwrap()).unwrap();
    }
    (world, position, velocity)
}

fn defined_checksum(world: &mut World, component: StoredType, pointer: &str) -> u64 {
    let (mut query, mut positions) = (DynamicQuery::new(), Vec::new());
    let position = query.read::<[f32; 3]>(component, pointer).unwrap();
    query.on(world).unwrap().for_each(position, |&[x, y, z]| positions.push(Vec3 { x, y, z }));
    checksum(positions)
}

#[inline(always)]
fn add(position: &mut [f32; 3], velocity: &[f32; 3]) {
    *position = [position[0] + velocity[0], position[1] + velocity[1], position[2] + velocity[2]];
}

fn whole(clock: &mut Clock, count: usize, tables: usize) -> u64 {
    let (mut world, position, velocity) = defined_movers(count, tables);
    let mut query = DynamicQuery::new();
    let fields = (query.write(position, "").unwrap(), query.read(velocity, "").unwrap());
    clock.repeat(|| query.on(&mut world).unwrap().for_each(fields, |(p, v)| add(p, v)));
    defined_checksum(&mut world, position, "")
}

fn by_field(clock: &mut Clock, count: usize, tables: usize) -> u64 {
    let (mut world, position, velocity) = defined_movers(count, tables);
    let mut query = DynamicQuery::new();
    let [x, y, z] = ["/x", "/y", "/z"].map(|axis| {
        (query.write::<f32>(position, axis).unwrap(), query.read::<f32>(velocity, axis).unwrap())
    });
    clock.repeat(|| {
        query.on(&mut world).unwrap().for_each((x, y, z), |(x, y, z)| {
            *x.0 += x.1;
            *y.0 += y.1;
            *z.0 += z.1;
        });
    });
    defined_checksum(&mut world, position, "")
}

fn slices(clock: &mut Clock, count: usize, tables: usize) -> u64 {
    let (mut world, position, velocity) = defined_movers(count, tables);
    let mut query = DynamicQuery::new();
    let fields =
        (query.write::<[f32; 3]>(position, "").unwrap(), query.read::<[f32; 3]>(velocity, "").unwrap());
    clock.repeat(|| {
        query.on(&mut world).unwrap().for_each_chunk(|mut chunk| {
            let (mut positions, velocities) = chunk.slices(fields);
            let positions = positions.as_mut_slice().unwrap().as_flattened_mut();
            positions
                .iter_mut()
                .zip(velocities.as_slice().unwrap().as_flattened())
                .for_each(|(p, v)| *p += v);
        });
    });
    defined_checksum(&mut world, position, "")
}

fn typed(clock: &mut Clock, count: usize, tables: usize) -> u64 {
    let mut world = World::new();
    for (index, entity) in spread(&mut world, count, tables).into_iter().enumerate() {
        world.insert(entity, mover(index)).unwrap();
    }
    clock.repeat(|| world.query_mut::<(&mut Position, &Velocity)>().for_each(|(p, v)| advance(p, v)));
    checksum(world.query::<&Position>().iter().map(|position| position.0))
}

#[derive(Component, Serialize)]
struct Ship {
    name: String,
    position: Position,
    velocity: Velocity,
}

fn ship(index: usize) -> Ship {
    let (position, velocity) = mover(index);
    Ship { name: format!("ship {index}"), position, velocity }
}

fn defined_ships(clock: &mut Clock) -> u64 {
    let mut world = World::new();
    let ships = define(
        &mut world,
        "Ship",
        &format!(r#"{{"name": "string", "position": {VEC3}, "velocity": {VEC3}}}"#),
    );
    for (index, entity) in spread(&mut world, SMALL, 1).into_iter().enumerate() {
        world.insert_value(entity, "Ship", &Value::of(&ship(index)).unwrap()).unwrap();
    }
    let mut query = DynamicQuery::new();
    let fields = (query.write(ships, "/position").unwrap(), query.read(ships, "/velocity").unwrap());
    clock.repeat(|| query.on(&mut world).unwrap().for_each(fields, |(p, v)| add(p, v)));
    defined_checksum(&mut world, ships, "/position")
}

fn typed_ships(clock: &mut Clock) -> u64 {
    let mut world = World::from_iter((0..SMALL).map(ship));
    clock.repeat(|| {
        world.query_mut::<&mut Ship>().for_each(|ship| advance(&mut ship.position, &ship.velocity))
    });
    checksum(world.query::<&Ship>().iter().map(|ship| ship.position.0))
}
