//! Families, instances and clones.

use crate::support::*;
use sinew::prelude::*;

#[derive(Relation, Clone, Copy, Debug, PartialEq)]
struct Aims(i32);

/// Adds a prefab below `parent`.
fn part(world: &mut World, parent: Entity, name: Option<&str>, bundle: impl Bundle) -> Result<Entity, Error> {
    let part = world.scope(parent, |world| world.spawn_prefab(bundle))?;
    name.map_or(Ok(part), |name| world.set_name(part, name).map(|()| part))
}

/// Three prefabs, each the base of the next.
fn family(world: &mut World) -> Result<[Entity; 3], Error> {
    let levels =
        [world.spawn_prefab((A(1), B(1), C(1))), world.spawn_prefab((A(2), B(2))), world.spawn_prefab(A(3))];
    levels.windows(2).try_for_each(|pair| world.relate(pair[1], IsA, pair[0])).map(|()| levels)
}

fn values(world: &World, entity: Entity) -> [Option<i32>; 3] {
    [
        world.get::<A>(entity).map(|a| a.0),
        world.get::<B>(entity).map(|b| b.0),
        world.get::<C>(entity).map(|c| c.0),
    ]
}

#[test]
fn an_instance_has_its_own_copy_of_each_nearest_value() -> Result<(), Error> {
    let mut world = World::new();
    let [base, _, top] = family(&mut world)?;
    let (one, many) = (world.instantiate(top)?, world.instantiate_many(top, 3)?);
    world.insert(base, C(9))?;
    for &instance in many.iter().chain([&one]) {
        assert_eq!(values(&world, instance), [3, 2, 1].map(Some));
        assert!(world.is_a(instance, base) && !world.is_a(base, instance) && !world.has::<Prefab>(instance));
    }
    let later = world.instantiate(top)?;
    assert_eq!(world.get::<C>(later), Some(&C(9)));
    assert_eq!((world.query::<&A>().len(), world.instantiate_many(top, 0)?), (5, vec![]));
    Ok(())
}

#[test]
fn some_components_stay_on_the_prefab() -> Result<(), Error> {
    #[derive(Component)]
    #[component(no_inherit)]
    struct SpawnWeight;

    let mut world = World::new();
    let prefab = world.spawn_prefab((A(1), SpawnWeight));
    let plain = world.instantiate(prefab)?;
    world.insert(prefab, Sparse(2))?;
    let with_sparse = world.instantiate(prefab)?;
    assert!(!world.has::<SpawnWeight>(plain) && !world.has::<SpawnWeight>(with_sparse));
    assert_eq!(world.get::<Sparse>(with_sparse), Some(&Sparse(2)));
    Ok(())
}

#[test]
fn children_overridden_on_three_levels_appear_once_with_the_nearest_values() -> Result<(), Error> {
    #[derive(Clone, Copy, Debug)]
    enum Override {
        ByName,
        OfThePrevious,
        OfTheFirst,
    }
    for how in [Override::ByName, Override::OfThePrevious, Override::OfTheFirst] {
        let mut world = World::new();
        let [base, middle, top] = family(&mut world)?;
        let name = matches!(how, Override::ByName).then_some("hand");
        let first = part(&mut world, base, Some("hand"), (A(10), B(10), C(10)))?;
        let (ring, foot) =
            (part(&mut world, first, Some("ring"), A(5))?, part(&mut world, base, None, A(6))?);
        let second = part(&mut world, middle, name, (A(20), B(20)))?;
        let third = part(&mut world, top, name, A(30))?;
        if name.is_none() {
            world.relate(second, IsA, first)?;
            world.relate(third, IsA, if matches!(how, Override::OfTheFirst) { first } else { second })?;
        }

        let instance = world.instantiate(top)?;
        let hand = world.lookup_in(instance, "hand").unwrap();
        assert_eq!(values(&world, hand), [30, 20, 10].map(Some), "{how:?}");
        let parts = [third, ring, foot].map(|part| world.find_instance(instance, part).unwrap());
        assert!(world.descendants::<ChildOf>(instance).eq(parts), "{how:?}");
        assert_eq!(world.find_instance(instance, first), Some(hand), "{how:?}");
        assert_eq!(world.lookup_in(instance, "hand.ring"), Some(parts[1]));
    }
    Ok(())
}

#[test]
fn a_base_that_two_parts_share_does_not_hide_the_overridden_one() -> Result<(), Error> {
    let mut world = World::new();
    let [item, soldier, archer] = family(&mut world)?;
    world.unrelate::<IsA>(soldier, item)?;
    for weapon in
        [part(&mut world, soldier, Some("weapon"), B(20))?, part(&mut world, archer, Some("weapon"), A(30))?]
    {
        world.relate(weapon, IsA, item)?;
    }
    let instance = world.instantiate(archer)?;
    assert_eq!(values(&world, world.lookup_in(instance, "weapon").unwrap()), [30, 20, 1].map(Some));
    Ok(())
}

#[test]
fn siblings_made_from_one_prefab_all_appear() -> Result<(), Error> {
    let mut world = World::new();
    let [wheel, cart, wagon] = [(); 3].map(|()| world.spawn_prefab(()));
    part(&mut world, wheel, Some("hub"), A(1))?;
    world.relate(wagon, IsA, cart)?;
    for owner in [cart, cart, wagon, wagon] {
        let own = part(&mut world, owner, None, ())?;
        world.relate(own, IsA, wheel)?;
    }
    let instance = world.instantiate(wagon)?;
    assert_eq!((world.sources::<ChildOf>(instance).count(), world.query::<&A>().len()), (4, 4));
    Ok(())
}

#[test]
fn a_required_default_does_not_hide_a_bases_value() -> Result<(), Error> {
    #[derive(Component, Clone)]
    #[component(requires(A, B = B(5)))]
    struct Orc;

    let mut world = World::new();
    let (base, spawned, inserted) =
        (world.spawn_prefab(A(50)), world.spawn_prefab(Orc), world.spawn_prefab(()));
    world.insert(inserted, Orc)?;
    for prefab in [spawned, inserted] {
        world.relate(prefab, IsA, base)?;
        let orc = world.instantiate(prefab)?;
        assert_eq!(values(&world, orc), [Some(50), Some(5), None]);
    }
    Ok(())
}

#[test]
fn the_nearest_member_of_a_set_wins() -> Result<(), Error> {
    #[derive(Component, Clone)]
    #[component(one_of = "side")]
    struct FaceUp;
    #[derive(Component, Clone)]
    #[component(one_of = "side")]
    struct FaceDown;

    let mut world = World::new();
    let (card, shown) = (world.spawn_prefab((A(1), FaceDown)), world.spawn_prefab(FaceUp));
    world.relate(shown, IsA, card)?;
    let instance = world.instantiate(shown)?;
    assert!(world.has::<FaceUp>(instance) && !world.has::<FaceDown>(instance));
    world.apply_prefab(instance, card)?;
    assert!(!world.has::<FaceUp>(instance) && world.has::<FaceDown>(instance));
    Ok(())
}

#[test]
fn the_root_takes_neither_name_nor_parent() -> Result<(), Error> {
    let mut world = World::new();
    let module = world.module("game")?;
    let prefab = part(&mut world, module, Some("Goblin"), A(1))?;
    let goblin = world.instantiate(prefab)?;
    assert_eq!((world.name(goblin), world.target::<ChildOf>(goblin)), (None, None));
    world.despawn(module)?;
    assert!(world.entities().eq([goblin]) && !world.is_a(goblin, prefab));
    Ok(())
}

#[test]
fn a_prefab_that_cannot_be_copied_is_an_error_that_changes_nothing() -> Result<(), Error> {
    #[derive(Component)]
    struct Unique;

    let mut world = World::new();
    let [holder, endless] = [(); 2].map(|()| world.spawn_prefab(A(1)));
    part(&mut world, holder, None, Unique)?;
    let child = part(&mut world, endless, None, ())?;
    world.relate(child, IsA, endless)?;
    assert_eq!(world.instantiate_many(holder, 2), Err(Error::NotClone("Unique")));
    assert_eq!(world.clone_entity(holder), Err(Error::NotClone("Unique")));
    let Err(Error::RecursivePrefab { prefab, child: through, .. }) = world.instantiate(endless) else {
        panic!("no error")
    };
    assert_eq!((prefab, through), (endless, child));
    assert_eq!(world.len(), 4);
    Ok(())
}

#[test]
fn a_transient_component_that_cannot_be_copied_is_left_out() -> Result<(), Error> {
    #[derive(Component)]
    #[component(transient)]
    struct Texture;

    let mut world = World::new();
    let original = world.spawn((A(1), Texture));
    for copy in [world.clone_entity(original)?, world.instantiate(original)?] {
        assert!(world.has::<A>(copy) && !world.has::<Texture>(copy));
    }
    Ok(())
}

#[test]
fn a_clone_has_the_tree_with_its_inner_links_turned_to_the_copies() -> Result<(), Error> {
    let (mut world, [parent, original, turret, enemy]) = world_of();
    world.relate(original, ChildOf, parent)?;
    world.relate(turret, ChildOf, original)?;
    world.set_name(original, "tank")?;
    world.set_name(turret, "turret")?;
    world.insert(turret, (A(1), Sparse(2)))?;
    for (source, value, target) in [(turret, 1, enemy), (turret, 2, original), (enemy, 3, original)] {
        world.relate(source, Aims(value), target)?;
    }
    let copy = world.clone_entity(original)?;
    let its_turret = world.lookup_in(copy, "turret").unwrap();
    assert!(world.sources::<ChildOf>(parent).eq([original, copy]) && world.name(copy).is_none());
    assert!(world.relations().links_from(its_turret).eq([(enemy, &Aims(1)), (copy, &Aims(2))]));
    assert!(world.targets::<Aims>(enemy).eq([original]));
    assert_eq!(world.query::<(&A, &Sparse)>().get(its_turret), Some((&A(1), &Sparse(2))));
    Ok(())
}

#[test]
fn a_query_narrows_to_a_family_with_or_without_its_base() -> Result<(), Error> {
    let mut world = World::new();
    let [base, middle, top] = family(&mut world)?;
    let [of_base, of_top] = [world.instantiate(base)?, world.instantiate(top)?];
    world.spawn(A(0));
    let all = world.query::<Entity>().filter::<Allow<Prefab>>();
    assert_eq!(sorted(world.query::<Entity>().is_a(base)), [of_base, of_top]);
    assert_eq!(sorted(all.clone().is_a(middle)), [middle, top, of_top]);
    assert_eq!(sorted(all.derived_from(middle)), [top, of_top]);
    Ok(())
}

#[test]
fn systems_find_and_instantiate_prefabs_without_the_whole_world() -> Result<(), Error> {
    fn summon(entities: Entities, mut commands: Commands) {
        commands.instantiate(entities.lookup("game.Goblin").unwrap()).insert(A(2)).named("grunt");
    }
    fn arm(entities: Entities, mut values: Query<&mut A>) {
        let [goblin, club, grunt] =
            ["game.Goblin", "game.Goblin.club", "grunt"].map(|path| entities.lookup(path).unwrap());
        assert!(entities.is_a(grunt, goblin));
        values.get_mut(entities.find_instance(grunt, club).unwrap()).unwrap().0 += 1;
        values.is_a(goblin).for_each(|value| value.0 *= 100);
    }
    let mut world = World::new();
    let game = world.module("game")?;
    let goblin = part(&mut world, game, Some("Goblin"), A(1))?;
    part(&mut world, goblin, Some("club"), A(5))?;
    let mut schedule = Schedule::new();
    schedule.add(summon);
    schedule.add(arm).after("summon");
    assert!(schedule.run(&mut world)?.is_clean());
    assert_eq!(sorted(world.query::<&A>()), [&A(6), &A(200)]);
    Ok(())
}

#[test]
fn an_instance_is_right_after_the_prefab_and_its_columns_have_moved() -> Result<(), Error> {
    let mut world = World::new();
    let neighbour = world.spawn_prefab((A(0), B(0)));
    let prefab = world.spawn_prefab((A(1), B(2)));
    let start = world.snapshot()?;
    let moves: [&dyn Fn(&mut World); 6] = [
        &|_| {},
        &|world| world.despawn(neighbour).unwrap(),
        &|world| (0..1000).for_each(|_| _ = world.spawn_prefab((A(0), B(0)))),
        &|world| _ = world.spawn_batch((0..1000).map(|_| (A(0), B(0)))),
        &|world| world.restore(&start).unwrap(),
        &World::shrink_to_fit,
    ];
    for (step, change) in (10..).zip(moves) {
        change(&mut world);
        world.get_mut::<A>(prefab).unwrap().0 = step;
        for _ in 0..2 {
            let instance = world.instantiate(prefab)?;
            assert_eq!(values(&world, instance), [Some(step), Some(2), None]);
        }
    }
    Ok(())
}

#[test]
fn an_observer_hears_of_instances_of_a_prefab_that_was_used_before() -> Result<(), Error> {
    let mut world = World::new();
    let prefab = world.spawn_prefab(A(1));
    part(&mut world, prefab, None, B(2))?;
    let observers: [fn(&mut World) -> sinew::ObserverId; 3] = [
        |world| world.on_add::<B>(|entity, _, _, commands| commands.insert(entity, C(3))),
        |world| world.on_relate::<ChildOf>(|child, _, _, _, commands| commands.insert(child, C(3))),
        |world| world.on_enter::<Without<A>>(|entity, _, commands| commands.insert(entity, C(3))),
    ];
    for (heard, observe) in (1..).zip(observers) {
        (0..3).try_for_each(|_| world.instantiate(prefab).map(drop))?;
        let observer = observe(&mut world);
        world.instantiate(prefab)?;
        world.remove_observer(observer);
        assert_eq!(world.query::<&C>().len(), heard);
    }
    Ok(())
}
