//! The names that users type, in use.

use serde::{Deserialize, Serialize};
use sinew::SceneFile;
use sinew::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Position(f32, f32);
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Health {
    now: i32,
    max: i32,
}

#[test]
fn scenes_add_to_a_world_and_reload() -> Result<(), Error> {
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(remap)]
    struct MainGun(Entity);
    #[derive(Relation, Clone)]
    struct Guards;
    let text = r#"{"sinew_scene": 1, "entities": [
        {"name": "Tank", "prefab": true,
         "components": {"Health": {"now": 9, "max": 9}, "MainGun": {"$ref": "Tank.Turret"}},
         "children": [{"name": "Turret", "components": {"Position": [0, 1]}}]},
        {"name": "Boss", "is_a": "Tank", "components": {"Health": {"max": 30}}},
        {"name": "Escort", "is_a": "Tank", "links": [{"relation": "Guards", "target": "Boss"}]}
    ]}"#;

    let mut world = World::new();
    world.register::<Health>();
    world.register::<Position>();
    world.register::<MainGun>();
    world.register_relation::<Guards>();
    let level = SceneFile::parse(text)?; // Or `SceneFile::open(path)`.
    let (east, west) = (world.spawn_scene(&level)?, world.spawn_scene(&level)?);
    let [boss, escort] = ["Boss", "Escort"].map(|name| world.lookup_in(west, name).unwrap());
    assert_eq!(world.get(boss), Some(&Health { now: 9, max: 30 }));
    assert_eq!(Some(world.get::<MainGun>(boss).unwrap().0), world.lookup_in(boss, "Turret"));
    assert_eq!(world.target::<Guards>(escort), Some(boss));

    // A reload applies what the designer changed, and leaves what the game has.
    world.get_mut::<Health>(boss).unwrap().now = 2;
    world.reload_scene(west, &level, &SceneFile::parse(&text.replace("30", "50"))?)?;
    assert_eq!(world.get(boss), Some(&Health { now: 2, max: 50 }));

    let exported = world.scene_of(world.sources::<ChildOf>(west))?; // `exported.save(path)` writes it.
    world.despawn(east)?;
    let copy = world.spawn_scene(&exported)?;
    assert_eq!(world.get(world.lookup_in(copy, "Boss").unwrap()), Some(&Health { now: 2, max: 50 }));
    Ok(())
}
