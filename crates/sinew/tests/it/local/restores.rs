//! Local state through restores and loads.

use super::{Camera, Hovered, Ship, Texture, run};
use crate::support::{A, B, Census, Log, Ping, Score, Token, logging, panic_message, world_of};
use sinew::prelude::*;
use sinew::{entered, resource_changed};

#[test]
fn a_renderer_uploads_only_what_a_rollback_moved() -> Result<(), Error> {
    fn upload(moved: Query<(Entity, &A), Changed<A>>, mut camera: ResMut<Camera>, mut commands: Commands) {
        for (entity, a) in &moved {
            commands.insert(entity, Texture(a.0));
            camera.0 += 1;
        }
    }
    let mut world = World::new();
    let all = world.spawn_batch((0..2000).map(A));
    let start = world.snapshot()?;
    world.insert_resource(Camera(0));
    let mut draw = Schedule::local("draw");
    draw.add(upload);
    run(&mut draw, &mut world);

    world.insert(all[700], A(-1))?;
    world.snapshot()?;
    world.insert(all[701], A(701))?;
    world.insert(all[3], B(0))?;
    run(&mut draw, &mut world);
    assert_eq!(world.insert_resource(Camera(0)), Some(Camera(2002)));
    world.restore(&start)?;
    run(&mut draw, &mut world);
    assert_eq!(world.resource(), Ok(&Camera(1)));
    assert!(all.iter().zip(0..).all(|(&entity, a)| world.get(entity) == Some(&Texture(a))));
    Ok(())
}

#[test]
fn a_local_component_goes_with_its_entity_and_its_readers_and_index_hear_of_it() -> Result<(), Error> {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[component(local)]
    struct Layer(u8);

    let (mut world, [old, kept]) = world_of();
    let start = world.snapshot()?;
    let seen = Log::new();
    let mut draw = Schedule::local("draw");
    draw.add(logging!(seen, |added: Query<Entity, Added<Layer>>, mut removed: Removed<Layer>| {
        seen.push((added.iter().collect::<Vec<_>>(), removed.read().collect::<Vec<_>>()));
    }))
    .named("layers");
    run(&mut draw, &mut world);

    world.add_index::<Layer>();
    world.despawn(old)?;
    let usurper = world.spawn((Layer(1), Hovered));
    world.insert(kept, Layer(1))?;
    assert_eq!((usurper.index(), world.find(&Layer(1))?.len()), (old.index(), 2));
    world.restore(&start)?;
    run(&mut draw, &mut world);
    assert_eq!(seen.take()[1], (vec![kept], vec![usurper]));
    assert!(world.components(old).is_empty() && world.find(&Layer(1))?.eq([kept]));
    Ok(())
}

#[test]
fn what_comes_back_gets_the_local_components_that_it_requires() -> Result<(), Error> {
    #[derive(Component, Default)]
    #[component(local, requires(Hovered))]
    struct Glow;
    #[derive(Component, Clone)]
    #[component(requires(Ship = Ship, Texture = Texture(9), Glow))]
    struct Tanker;

    let mut world = World::new();
    let [sunk, stripped, bare, painted] = [(); 4].map(|()| world.spawn(Ship));
    let (tanker, prefab) = (world.spawn(Tanker), world.spawn_prefab(Ship));
    let start = world.snapshot()?;
    let everyone = [sunk, stripped, bare, painted, tanker, prefab];
    for is_whole in [true, false] {
        [sunk, tanker, prefab].into_iter().try_for_each(|entity| world.despawn(entity))?;
        world.remove::<(Ship, Texture)>(stripped);
        world.remove::<Texture>(bare);
        world.remove::<Ship>(painted);
        world.insert(painted, Texture(1))?;
        match is_whole {
            true => world.restore(&start)?,
            false => everyone.into_iter().try_for_each(|entity| world.restore_entity(entity, &start))?,
        }
        let textures = everyone.map(|entity| world.get::<Texture>(entity).map(|texture| texture.0));
        assert_eq!(textures, [Some(7), Some(7), None, Some(1), Some(9), None]);
        assert_eq!(world.components(tanker), ["Glow", "Hovered", "Ship", "Tanker", "Texture"]);
    }
    let mut other = World::new();
    other.restore(&start)?;
    assert_eq!(other.query::<&Texture>().len(), 5);
    Ok(())
}

#[test]
fn a_local_reader_hears_each_event_once_without_holding_it_in_the_game() -> Result<(), Error> {
    #[derive(Event)]
    #[event(transient)]
    struct Bang(Token);

    let census = Census::new();
    let (heard, mut world, mut game) = (Log::new(), World::new(), Schedule::new());
    let mut sound = Schedule::local("sound");
    sound
        .add(logging!(heard, |mut pings: EventReader<Ping>, mut bangs: EventReader<Bang>| {
            assert_eq!(pings.len(), pings.read().len());
            let pings: Vec<_> = pings.read().take(2).map(|ping| ping.0).collect();
            heard.push((pings, bangs.read().filter(|bang| bang.0.is_alive()).count()));
        }))
        .named("play");
    run(&mut sound, &mut world);

    world.send(Ping(1));
    let start = world.snapshot()?;
    run(&mut game, &mut world);
    assert_eq!(format!("{:#?}", world.snapshot()?), "Snapshot {\n}");
    world.send(Ping(2));
    world.send(Bang(census.token()));
    world.restore(&start)?;
    world.send(Ping(3));
    (0..3).for_each(|_| run(&mut sound, &mut world));
    assert_eq!(heard.take(), [(vec![], 0), (vec![1, 2], 1), (vec![3], 0), (vec![], 0)]);
    assert_eq!(census.alive(), 0);

    world.send(Bang(census.token()));
    run(&mut game, &mut world);
    assert_eq!(census.alive(), 1);
    assert!(world.forget_reader("sound/play") && census.alive() == 0);
    Ok(())
}

#[test]
fn a_restore_that_panics_loses_no_local_state() -> Result<(), Error> {
    #[derive(Component, Clone)]
    struct Cargo(#[allow(dead_code, reason = "it is only counted")] Token);
    #[derive(Component)]
    #[component(local)]
    struct Buffer(#[allow(dead_code, reason = "it is only counted")] Token);

    let census = Census::new();
    let mut world = World::new();
    let ship = world.spawn((Ship, Cargo(census.token())));
    let start = world.snapshot()?;
    world.despawn(ship)?;
    let later = [(); 3].map(|()| world.spawn(Buffer(census.token())));

    census.panic_in_clone_after(0);
    panic_message(|| world.restore(&start));
    assert!(later.iter().all(|&entity| world.has::<Buffer>(entity)));
    census.panic_in_drop_after(1);
    panic_message(|| world.restore(&start));
    assert!(world.has::<Texture>(ship) && world.query::<&Buffer>().is_empty());
    assert_eq!(census.alive(), 2);
    Ok(())
}

#[test]
fn local_conditions_do_not_rewind_and_see_what_a_restore_changes() -> Result<(), Error> {
    let (ran, mut world) = (Log::new(), World::new());
    let mut hud = Schedule::local("hud");
    hud.add(logging!(ran, || ran.push("score"))).named("score").run_if(resource_changed::<Score>());
    hud.add(logging!(ran, || ran.push("camera"))).named("camera").run_if(resource_changed::<Camera>());
    hud.add(logging!(ran, || ran.push("fanfare"))).named("fanfare").run_if(entered(Score(1)));
    let mut frame = |world: &mut World| {
        run(&mut hud, world);
        ran.take()
    };
    world.insert_resource(Score(1));
    world.insert_resource(Camera(0));
    let start = world.snapshot()?;
    assert_eq!(frame(&mut world), ["score", "camera", "fanfare"]);
    assert_eq!(format!("{:#?}", world.snapshot()?), format!("{start:#?}"));
    world.restore(&start)?;
    assert!(frame(&mut world).is_empty());
    world.insert_resource(Score(2));
    world.resource_mut::<Camera>()?.0 += 1;
    assert_eq!(frame(&mut world), ["score", "camera"]);
    world.restore(&start)?;
    assert_eq!(frame(&mut world), ["score", "fanfare"]);
    Ok(())
}

#[test]
fn a_reader_of_a_local_type_outside_a_schedule_does_not_rewind() -> Result<(), Error> {
    let (mut world, [entity]) = world_of();
    let start = world.snapshot()?;
    world.insert(entity, Texture(1))?;
    let changed = |world: &mut World| world.reader("tool").query::<Entity, Changed<Texture>>().len();
    assert_eq!((changed(&mut world), world.reader("tool").removed::<Texture>().len()), (1, 0));
    #[cfg(feature = "serde")]
    {
        let mut text = Vec::new();
        world.write_to(&mut text, Format::Json)?;
        assert!(!String::from_utf8_lossy(&text).contains("Texture"));
    }
    world.restore(&start)?;
    assert_eq!(changed(&mut world), 0);
    world.remove::<Texture>(entity);
    world.restore(&start)?;
    assert!(world.reader("tool").removed::<Texture>().eq([entity]));
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_save_from_before_a_type_was_local_loads_without_it() -> Result<(), Error> {
    let mut world = World::new();
    let entity = world.spawn(Texture(1));
    world.insert_resource(Camera(1));
    let old = r#"{"sinew": 1, "entities": [{"id": "0v1", "components": {"Texture": 5}}], "resources": {"Camera": 5}}"#;
    world.read_from(old.as_bytes())?;
    assert_eq!((world.get(entity), world.resource()), (Some(&Texture(1)), Ok(&Camera(1))));
    Ok(())
}
