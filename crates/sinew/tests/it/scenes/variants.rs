//! An enum and a map with one key are spelled alike. Another variant replaces, and another key joins.

use super::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Kit {
    order: Order,
    pack: Option<Pack>,
    plans: BTreeMap<String, Order>,
}

fn map<T, const N: usize>(entries: [(&str, T); N]) -> BTreeMap<String, T> {
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

#[test]
fn a_map_keeps_its_one_key_beside_a_variant_that_changes() -> Result<(), Error> {
    let mut world = used_world();
    world.register::<Kit>();
    let root = world.spawn_scene(&scene(
        r#"{"name": "Scout", "prefab": true, "components": {"Kit":
            {"order": {"Follow": {"$ref": null}}, "pack": {"rope": 1}, "plans": {"dawn": {"March": {"x": 1, "y": 2}}}}}},
           {"name": "A", "is_a": "Scout", "components": {"Kit":
            {"order": {"March": {"x": 3, "y": 4}}, "pack": {"salt": 2}, "plans": {"dusk": "Wait"}}}},
           {"name": "B", "is_a": "Scout", "components": {"Kit":
            {"pack": {"salt": 2}, "plans": {"dawn": {"Follow": {"$ref": "A"}}}}}}"#,
    ))?;
    let [a, b] = ["A", "B"].map(|name| at(&world, root, name));
    let pack = Some(Pack(map([("rope", 1), ("salt", 2)])));
    let plans = map([("dawn", Order::March { x: 1, y: 2 }), ("dusk", Order::Wait)]);
    assert_eq!(world.get(a), Some(&Kit { order: Order::March { x: 3, y: 4 }, pack: pack.clone(), plans }));
    let kit = world.get::<Kit>(b).unwrap();
    assert_eq!((&kit.pack, &kit.plans), (&pack, &map([("dawn", Order::Follow(a))])));
    Ok(())
}

#[test]
fn a_reload_that_changes_a_maps_one_key_keeps_the_games_keys() -> Result<(), Error> {
    let version = |pack, order| {
        scene(&format!(r#"{{"name": "A", "components": {{"Pack": {{{pack}}}, "Order": {{{order}}}}}}}"#))
    };
    let old = version(r#""rope": 1"#, r#""Follow": {"$ref": "A"}"#);
    let mut world = used_world();
    let root = world.spawn_scene(&old)?;
    let a = at(&world, root, "A");
    world.insert(a, (Pack(map([("rope", 1), ("gold", 5)])), Order::Follow(root)))?;
    world.reload_scene(root, &old, &version(r#""salt": 2"#, r#""March": {"x": 1, "y": 2}"#))?;
    assert_eq!(world.get(a), Some(&Pack(map([("gold", 5), ("salt", 2)]))));
    assert_eq!(world.get(a), Some(&Order::March { x: 1, y: 2 }));
    Ok(())
}

#[test]
fn a_flattened_variant_replaces_too() -> Result<(), Error> {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Duty {
        #[serde(flatten)]
        order: Order,
    }
    let mut world = used_world();
    world.register::<Duty>();
    let root = world.spawn_scene(&scene(
        r#"{"name": "Scout", "prefab": true, "components": {"Duty": {"Wait": null}}},
           {"name": "A", "is_a": "Scout", "components": {"Duty": {"March": {"x": 3, "y": 4}}}}"#,
    ))?;
    assert_eq!(world.get(at(&world, root, "A")), Some(&Duty { order: Order::March { x: 3, y: 4 } }));
    Ok(())
}
