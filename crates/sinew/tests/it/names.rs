//! Names, paths, modules and scopes.

use crate::support::*;
use sinew::prelude::*;

#[test]
fn a_path_follows_renaming_moving_and_despawning() -> Result<(), Error> {
    let (mut world, [room, chest]) = world_of();
    world.relate(chest, ChildOf, room)?;
    world.set_name(chest, "old chest")?;
    assert_eq!(world.path(chest), Some(format!("#{room}.old chest")));
    world.set_name(room, "Höhle")?;
    assert_eq!(
        ["Höhle.old chest", "höhle", "old chest"].map(|path| world.lookup(path)),
        [Some(chest), None, None]
    );

    world.set_name(chest, "box")?;
    world.unrelate::<ChildOf>(chest, room)?;
    assert_eq!(
        ["box", "Höhle.box", "Höhle.old chest"].map(|path| world.lookup(path)),
        [Some(chest), None, None]
    );
    world.despawn(chest)?;
    let newcomer = world.spawn(());
    assert_eq!((world.lookup("box"), world.name(newcomer), world.path(chest)), (None, None, None));
    Ok(())
}

#[test]
fn no_operation_gives_two_siblings_one_name() -> Result<(), Error> {
    let (mut world, [parent, inside, outside, other]) = world_of();
    world.relate(inside, ChildOf, parent)?;
    for (entity, name) in [(inside, "twin"), (outside, "twin"), (outside, "twin"), (other, "other")] {
        world.set_name(entity, name)?;
    }
    let before = world.snapshot()?;
    let clash = |result| match result {
        Err(Error::DuplicateName { name, entity, holder, .. }) if name == "twin" => (entity, holder),
        other => panic!("{other:?}"),
    };
    assert_eq!(clash(world.set_name(other, "twin")), (other, outside));
    assert_eq!(clash(world.relate(outside, ChildOf, parent)), (outside, inside));
    assert_eq!(clash(world.unrelate::<ChildOf>(inside, parent).map(drop)), (inside, outside));
    assert!(before.diff(&world.snapshot()?).is_empty());
    Ok(())
}

#[test]
fn a_bad_name_or_path_is_an_error_that_makes_nothing() {
    let (mut world, [entity]) = world_of();
    for name in ["", "a.b", "#0v1"] {
        assert!(matches!(world.set_name(entity, name), Err(Error::BadPath { path, .. }) if path == name));
    }
    for bad in ["", ".", "a.", ".a", "a..b", "a.#1v1", "#", "#0v0", "#9v1", "#99999999999v1"] {
        assert!(matches!(world.module(bad), Err(Error::BadPath { path, .. }) if path == bad));
        assert_eq!(world.lookup(bad), None);
    }
    assert_eq!((world.len(), world.name(entity)), (1, None));
}

#[test]
fn a_module_is_made_once() -> Result<(), Error> {
    let mut world = World::new();
    let (monsters, items) = (world.module("game.monsters")?, world.module("game.items")?);
    let game = world.module("game")?;
    assert!(world.sources::<ChildOf>(game).eq([monsters, items]));
    assert_eq!((world.module("game.items")?, world.len()), (items, 3));
    Ok(())
}

#[test]
fn a_scope_adopts_whatever_is_made_inside_it() -> Result<(), Error> {
    let (mut world, [outer, inner]) = world_of();
    let prefab = world.spawn_prefab(A(1));
    let (made, nested) = world.scope(outer, |world| {
        let nested = world.scope(inner, |world| world.spawn(A(0)))?;
        let mut made = vec![world.spawn(A(0)), world.instantiate(prefab)?, world.clone_entity(nested)?];
        made.extend(world.spawn_batch([A(0); 2]));
        made.extend(world.instantiate_many(prefab, 2)?);
        Ok::<_, Error>((made, nested))
    })??;
    panic_message(|| world.scope(outer, |_| std::panic::resume_unwind(Box::new(()))));
    world.spawn(A(0));
    assert!(world.sources::<ChildOf>(outer).eq(made) && world.sources::<ChildOf>(inner).eq([nested]));
    Ok(())
}

#[test]
fn a_scope_ends_for_both_worlds_when_they_are_swapped_inside_it() -> Result<(), Error> {
    let ((mut world, [outer, inner]), (mut other, [_, _])) = (world_of(), world_of());
    let is_root = |world: &mut World| {
        let spawned = world.spawn(());
        world.target::<ChildOf>(spawned).is_none()
    };
    world.scope(outer, |world| {
        world.scope(inner, |world| std::mem::swap(world, &mut other)).unwrap();
        assert!(is_root(world));
        let child = other.spawn(());
        assert_eq!(other.target::<ChildOf>(child), Some(outer));
    })?;
    assert!(is_root(&mut world) && is_root(&mut other));
    Ok(())
}

#[test]
fn names_are_found_among_any_number_of_siblings_and_after_a_restore() -> Result<(), Error> {
    let mut world = World::new();
    let parent = world.spawn(());
    let (mut children, mut snapshots) = (Vec::new(), Vec::new());
    for number in 0..20 {
        snapshots.push(world.snapshot()?);
        children.push(world.spawn_child(parent, ())?);
        world.set_name(children[number], &number.to_string())?;
    }
    for count in [19, 3, 12, 0, 8, 9] {
        world.restore(&snapshots[count])?;
        for (number, &child) in children.iter().enumerate() {
            assert_eq!(world.lookup_in(parent, &number.to_string()), (number < count).then_some(child));
        }
    }
    Ok(())
}
