//! Types for scenes, and what must hold for any text. The fuzzer uses this file too.

use serde::{Deserialize, Serialize};
use sinew::SceneFile;
use sinew::prelude::*;
use std::collections::BTreeMap;

pub const FIXTURE: &str = include_str!("../../fixtures/scene-v1.json");

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub now: i32,
    pub max: i32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place(pub f32, pub f32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(sparse)]
pub struct Label(pub String);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pack(pub BTreeMap<String, u32>);

/// Version 1 was a number.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(version = 2)]
pub struct Speed {
    pub walk: i32,
    pub run: i32,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(remap)]
pub struct Aim {
    pub at: Entity,
    pub spare: Vec<Entity>,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Wait,
    Follow(Entity),
    March { x: i32, y: i32 },
}

#[derive(Component, Clone, Debug, PartialEq)]
#[component(one_of = "side", requires(Health))]
pub struct Friend;

#[derive(Component, Clone, Debug, PartialEq)]
#[component(one_of = "side")]
pub struct Foe;

#[derive(Relation, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[relation(inherit)]
pub struct Owes(pub u32);

#[derive(Relation, Clone)]
#[relation(inherit, exclusive)]
pub struct Serves;

#[derive(Relation, Clone)]
#[relation(symmetric, inherit)]
pub struct Allied;

#[derive(Relation, Clone)]
#[relation(on_target_despawn = "refuse")]
pub struct Holds;

/// It knows the types, has an entity called `Town`, and has slots to use again.
pub fn used_world() -> World {
    let mut world = World::new();
    world.register::<Health>();
    world.register::<Place>();
    world.register::<Label>();
    world.register::<Pack>();
    world.register::<Speed>().migrate(1, |walk: i16| Speed { walk: walk.into(), run: 2 * i32::from(walk) });
    world.register::<Aim>();
    world.register::<Order>();
    world.register::<Friend>();
    world.register::<Foe>();
    world.register_relation::<Owes>();
    world.register_relation::<Serves>();
    world.register_relation::<Allied>();
    world.register_relation::<Holds>();
    let earlier = world.spawn_batch((0..6).map(|x| Place(x as f32, 0.0)));
    world.set_name(earlier[2], "Town").unwrap();
    for at in [4, 0, 3] {
        world.despawn(earlier[at]).unwrap();
    }
    world
}

/// Text is refused with a printable message and no change, or spawns a tree that reloads and exports.
pub fn check_text(bytes: &[u8]) {
    let is_clear = |error: Error| assert!(!error.to_string().contains(char::is_control), "{error:?}");
    let scene = match SceneFile::from_bytes(bytes) {
        Ok(scene) => scene,
        Err(error) => return is_clear(error),
    };
    let (mut world, known) = (used_world(), SceneFile::parse(FIXTURE).unwrap());
    let first = world.spawn_scene(&known).unwrap();
    let mut attempt = |change: &dyn Fn(&mut World) -> Result<Entity, Error>| {
        let before = world.checksum().unwrap();
        let Ok(root) = change(&mut world).map_err(is_clear) else {
            return assert_eq!(world.checksum().unwrap(), before);
        };
        let after = world.checksum().unwrap();
        world.reload_scene(root, &scene, &scene).unwrap();
        assert_eq!(world.checksum().unwrap(), after);
        let exported = world.scene_of(world.sources::<ChildOf>(root)).unwrap();
        let copy = world.spawn_scene(&exported).unwrap();
        assert_eq!(world.descendants::<ChildOf>(copy).count(), world.descendants::<ChildOf>(root).count());
    };
    attempt(&|world| world.spawn_scene(&scene));
    attempt(&|world| world.reload_scene(first, &known, &scene).map(|()| first));
}
