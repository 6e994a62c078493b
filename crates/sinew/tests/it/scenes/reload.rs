//! A scene that changes while it is in play.

use super::*;

const CAMP: &str = r#"
    {"name": "Orc", "prefab": true,
     "components": {"Health": {"now": 9, "max": 9}, "Aim": {"at": {"$ref": "Orc.Axe"}, "spare": []}},
     "children": [{"name": "Axe", "components": {"Place": [0, 1]}}, {"name": "Bow"}]},
    {"name": "Chief", "is_a": "Orc", "components": {"Speed": {"walk": 1, "run": 2}}},
    {"name": "Guard", "is_a": "Orc", "links": [{"relation": "Owes", "target": "Chief", "value": 5}]}"#;

fn camp() -> (World, Entity) {
    let mut world = used_world();
    let root = world.spawn_scene(&scene(CAMP)).unwrap();
    (world, root)
}

fn edit(world: &mut World, root: Entity, from: &str, to: &str) -> Result<(), Error> {
    assert!(CAMP.contains(from));
    world.reload_scene(root, &scene(CAMP), &scene(&CAMP.replacen(from, to, 1)))
}

#[test]
fn a_field_that_an_entry_changes_is_set_and_the_rest_is_the_games() -> Result<(), Error> {
    let (mut world, root) = camp();
    let chief = at(&world, root, "Chief");
    world.insert(chief, (Speed { walk: 7, run: 7 }, Foe))?;
    edit(&mut world, root, r#""run": 2"#, r#""run": 3"#)?;
    assert_eq!((world.get(chief), world.has::<Foe>(chief)), (Some(&Speed { walk: 7, run: 3 }), true));
    Ok(())
}

#[test]
fn a_prefabs_field_reaches_each_instance_that_still_holds_the_old_value() -> Result<(), Error> {
    let (mut world, root) = camp();
    let [orc, chief, guard] = children(&world, root)[..] else { panic!() };
    let derived = world.spawn_prefab(());
    world.relate(derived, IsA, orc)?;
    let [fresh, blessed, indirect] = [orc, orc, derived].map(|prefab| world.instantiate(prefab).unwrap());
    world.insert(chief, Health { now: 1, max: 9 })?;
    [guard, blessed].into_iter().try_for_each(|it| world.insert(it, Health { now: 9, max: 11 }))?;

    let new = CAMP.replace(r#""max": 9}"#, r#""max": 20}, "Foe": null"#).replace("Orc.Axe", "Orc.Bow");
    world.reload_scene(root, &scene(CAMP), &scene(&new.replace("[0, 1]", "[0, 4]")))?;
    let healths = [orc, chief, guard, fresh, blessed, indirect].map(|it| *world.get::<Health>(it).unwrap());
    assert_eq!(healths.map(|it| (it.now, it.max)), [(9, 20), (1, 20), (9, 11), (9, 20), (9, 11), (9, 20)]);
    assert!(!world.has::<Health>(derived) && !world.has::<Foe>(derived));
    for instance in [chief, fresh, indirect] {
        assert!(world.has::<Foe>(instance));
        assert_eq!(world.get::<Aim>(instance).unwrap().at, at(&world, instance, "Bow"));
        assert_eq!(world.get(at(&world, instance, "Axe")), Some(&Place(0.0, 4.0)));
    }
    Ok(())
}

#[test]
fn entries_come_go_and_move_among_the_games_own() -> Result<(), Error> {
    let old = scene(r#"{"name": "A"}, {"name": "B", "children": [{}]}, {"name": "C"}, {"name": "Slain"}"#);
    let new = scene(r#"{"name": "C"}, {"name": "D"}, {"name": "A"}, {"name": "Slain", "children": [{}]}"#);
    let mut world = used_world();
    let root = world.spawn_scene(&old)?;
    let (own, a) = (world.spawn_child(root, ())?, at(&world, root, "A"));
    world.despawn(at(&world, root, "Slain"))?;
    let before = world.len();
    world.reload_scene(root, &old, &new)?;
    assert_eq!(children(&world, root), [at(&world, root, "C"), at(&world, root, "D"), a, own]);
    assert_eq!(world.len(), before - 1);
    Ok(())
}

#[test]
fn entities_without_names_are_found_after_their_siblings_have_gone_and_after_a_load() -> Result<(), Error> {
    let row = |ys: &[i32]| {
        scene(
            &Vec::from_iter(ys.iter().map(|y| format!(r#"{{"components": {{"Place": [0, {y}]}}}}"#)))
                .join(","),
        )
    };
    let mut played = used_world();
    let root = played.spawn_scene(&row(&[0, 1, 2]))?;
    let [first, second, third] = children(&played, root)[..] else { panic!() };
    played.despawn(first)?;
    let (mut world, mut file) = (used_world(), Vec::new());
    played.write_to(&mut file, Format::Binary)?;
    world.read_from(&file[..])?;

    world.reload_scene(root, &row(&[0, 1, 2]), &row(&[5, 6, 2, 3]))?;
    world.reload_scene(root, &row(&[5, 6, 2, 3]), &row(&[5, 6, 2, 8]))?;
    let now = children(&world, root);
    assert_eq!(now[..2], [second, third]);
    assert_eq!(Vec::from_iter(now.iter().map(|&it| world.get::<Place>(it).unwrap().1)), [6.0, 2.0, 8.0]);
    Ok(())
}

#[test]
fn entities_without_names_are_found_after_a_prefab_in_the_world_has_gained_parts() -> Result<(), Error> {
    let level = |y| {
        let place = |y| format!(r#"{{"components": {{"Place": [0, {y}]}}}}"#);
        scene(&format!(r#"{{"is_a": "Town", "children": [{}, {}]}}"#, place(0), place(y)))
    };
    for is_named in [true, false] {
        let mut world = used_world();
        let root = world.spawn_scene(&level(1))?;
        let [first, second] = children(&world, children(&world, root)[0])[..] else { panic!() };
        world.despawn(first)?;
        let part = world.spawn_child(world.lookup("Town").unwrap(), ())?;
        if is_named {
            world.set_name(part, "Well")?;
        }
        world.reload_scene(root, &level(1), &level(5))?;
        assert_eq!(world.get(second), Some(&Place(0.0, 5.0)));
    }
    Ok(())
}

#[test]
fn links_are_changed_made_and_broken() -> Result<(), Error> {
    let (mut world, root) = camp();
    let [_, chief, guard] = children(&world, root)[..] else { panic!() };
    edit(&mut world, root, r#""value": 5"#, r#""value": 6"#)?;
    assert_eq!(world.relation(guard, chief), Some(&Owes(6)));
    world.relate(guard, Serves, guard)?;
    edit(&mut world, root, r#""Owes", "target": "Chief", "value": 5"#, r#""Serves", "target": "Chief""#)?;
    assert_eq!((world.target::<Owes>(guard), world.target::<Serves>(guard)), (None, Some(chief)));
    Ok(())
}

#[test]
fn a_reload_that_fails_changes_nothing() -> Result<(), Error> {
    let (mut world, root) = camp();
    let [_, chief, guard] = children(&world, root)[..] else { panic!() };
    world.relate(chief, DependsOn, guard)?;
    world.relate(chief, Holds, at(&world, guard, "Bow"))?;
    let own = world.spawn_child(root, ())?;
    world.set_name(own, "Taken")?;
    let before = world.checksum()?;
    for (from, to, cause) in [
        (r#""value": 5"#, r#""value": -5"#, "expected u32"),
        (r#""Owes", "target": "Chief", "value": 5"#, r#""sinew.DependsOn", "target": "Chief""#, "cycle"),
        (r#", {"name": "Bow"}"#, "", "cannot be despawned"),
        (r#""Guard""#, r#""Taken""#, "the game has given the name"),
    ] {
        let new = CAMP.replacen(from, to, 1).replace(r#""max": 9"#, r#""max": 10"#) + ", {}";
        let error = world.reload_scene(root, &scene(CAMP), &scene(&new)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(world.checksum()?, before);
    }
    world.despawn(root)?;
    assert_eq!(edit(&mut world, root, "9", "8"), Err(Error::NoSuchEntity(root)));
    Ok(())
}

#[test]
fn only_what_differs_counts_as_a_change() -> Result<(), Error> {
    let (mut world, root) = camp();
    let changed = |world: &mut World| Vec::from_iter(world.reader("hud").query::<Entity, Changed<Health>>());
    assert_eq!(changed(&mut world).len(), 2);
    edit(&mut world, root, r#""run": 2}"#, r#""run": 3}, "Health": {"max": 9}"#)?;
    assert_eq!(changed(&mut world), []);
    edit(&mut world, root, r#""run": 2}"#, r#""run": 2}, "Health": {"max": 3}"#)?;
    assert_eq!(changed(&mut world), [at(&world, root, "Chief")]);
    Ok(())
}
