//! `remap`, `inherit` and `no_copy`, and the plans that instances are made by.

use super::*;

fn part(world: &mut World, parent: Entity, name: &str, base: Option<Entity>) -> Entity {
    let part = world.spawn_child(parent, Prefab).unwrap();
    world.set_name(part, name).unwrap();
    base.into_iter().for_each(|base| world.relate(part, IsA, base).unwrap());
    part
}

#[test]
fn handles_and_links_find_the_nearest_copy() -> Result<(), Error> {
    let mut world = used_world();
    let (wheel, cart, town) = (world.spawn_prefab(()), world.spawn_prefab(()), world.lookup("Town").unwrap());
    let hub = part(&mut world, wheel, "Hub", None);
    let [left, right] = ["Left", "Right"].map(|name| part(&mut world, cart, name, Some(wheel)));
    world.insert(wheel, (Aim { at: hub, spare: vec![wheel, town] }, Order::Follow(hub)))?;
    world.insert(cart, Aim { at: right, spare: vec![wheel] })?;
    world.relate(hub, Serves, wheel)?;
    world.relate(left, Allied, right)?;
    world.relate(town, Allied, cart)?;
    world.relate(wheel, Owes(1), town)?;
    world.relate(left, Owes(2), town)?;
    world.relate(cart, Holds, town)?;

    let instance = world.instantiate(cart)?;
    for copy in [instance, world.clone_entity(instance)?, world.instantiate_many(cart, 2)?[1]] {
        let wheels = ["Left", "Right"].map(|name| at(&world, copy, name));
        assert_eq!(world.get(copy), Some(&Aim { at: wheels[1], spare: vec![wheel] }));
        assert!(
            world.targets::<Allied>(wheels[0]).eq([wheels[1]]) && world.targets::<Allied>(copy).eq([town])
        );
        assert_eq!(wheels.map(|it| world.relation(it, town)), [Some(&Owes(2)), Some(&Owes(1))]);
        assert_eq!(world.target::<Holds>(copy), None);
        for own in wheels {
            let own_hub = at(&world, own, "Hub");
            assert_eq!(world.get(own), Some(&Aim { at: own_hub, spare: vec![own, town] }));
            assert_eq!(
                (world.get(own), world.target::<Serves>(own_hub)),
                (Some(&Order::Follow(hub)), Some(own))
            );
        }
    }
    Ok(())
}

#[test]
fn a_prefab_without_children_remaps_and_passes_links_on() -> Result<(), Error> {
    let mut world = used_world();
    let (first, second, town) =
        (world.spawn_prefab(()), world.spawn_prefab(()), world.lookup("Town").unwrap());
    world.insert(first, Aim { at: first, spare: vec![] })?;
    world.relate(second, Serves, town)?;
    let instances = [world.instantiate(first)?, world.instantiate(second)?];
    assert_eq!(world.get::<Aim>(instances[0]).unwrap().at, instances[0]);
    assert_eq!(world.target::<Serves>(instances[1]), Some(town));
    Ok(())
}

#[test]
fn inherited_links_close_no_cycle() -> Result<(), Error> {
    #[derive(Relation, Clone)]
    #[relation(acyclic, inherit)]
    struct Above;

    let mut world = World::new();
    let [base, derived] = [(); 2].map(|()| world.spawn_prefab(()));
    world.relate(derived, IsA, base)?;
    for (prefab, names) in [(base, ["A", "B"]), (derived, ["B", "A"])] {
        let [upper, lower] = names.map(|name| part(&mut world, prefab, name, None));
        world.relate(upper, Above, lower)?;
    }
    assert!(matches!(world.instantiate(derived), Err(Error::Cycle { .. })) && world.len() == 6);
    Ok(())
}

#[test]
fn no_copy_leaves_a_component_out_or_starts_it_afresh() -> Result<(), Error> {
    #[derive(Component, Debug, Default, PartialEq)]
    #[component(no_copy)]
    struct Serial(u32);
    #[derive(Component, Clone)]
    #[component(requires(Serial))]
    struct Tracked;

    let mut world = World::new();
    let (plain, tracked) = (world.spawn((Serial(7), Foe)), world.spawn((Serial(8), Tracked)));
    for copy in [World::instantiate, World::clone_entity] {
        let copies = [copy(&mut world, plain)?, copy(&mut world, tracked)?];
        assert_eq!(copies.map(|it| world.get(it)), [None, Some(&Serial(0))]);
    }
    Ok(())
}

#[test]
fn an_instance_follows_every_change_to_its_prefab() -> Result<(), Error> {
    let mut world = used_world();
    let empty = world.snapshot()?;
    let (base, prefab) = (world.spawn_prefab(Place(1.0, 1.0)), world.spawn_prefab(Health::default()));
    world.set_name(prefab, "Subject")?;
    let [first, second] = ["A", "B"].map(|name| part(&mut world, prefab, name, None));
    let start = world.snapshot()?;
    type Change<'a> = &'a dyn Fn(&mut World) -> Result<(), Error>;
    let changes: [Change<'_>; 13] = [
        &|_| Ok(()),
        &|world| world.insert(prefab, Health { now: 1, max: 2 }),
        &|world| world.insert(first, Friend),
        &|world| world.insert(second, Label("sparse".into())),
        &|world| world.relate(second, IsA, base),
        &|world| world.insert(base, Order::Wait),
        &|world| world.set_name(first, "C"),
        &|world| world.reorder::<ChildOf>(second, prefab, 0),
        &|world| world.spawn_child(base, (Prefab, Foe)).map(drop),
        &|world| world.despawn(first),
        &|world| {
            world.shrink_to_fit();
            Ok(())
        },
        &|world| world.restore(&start),
        &|world| {
            world.restore(&empty)?;
            let again = [(); 2].map(|()| world.spawn_prefab(Health::default()));
            world.set_name(again[1], "Subject")
        },
    ];
    for change in changes {
        change(&mut world)?;
        // A scene keeps no plan.
        let (expected, holder) = (world.spawn_scene(&scene(r#"{"is_a": "Subject"}"#))?, world.spawn(()));
        world.scope(holder, |world| world.instantiate(prefab))??;
        assert_eq!(describe(&world, holder), describe(&world, expected));
    }
    Ok(())
}
