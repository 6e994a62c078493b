//! What keeps local schedules and the game apart.

use super::{Camera, Hovered, Texture, run};
use crate::support::{A, B, Log, Ping, Score, assert_mentions, logging, on_threads, world_of};
use sinew::prelude::*;
use sinew::reflect::{Storage, View};
use sinew::{Executor, IntoSystem};

/// The error of a schedule with this system, which must come before any system runs.
#[track_caller]
fn refusal<Marker>(mut schedule: Schedule, system: impl IntoSystem<Marker>) -> Error {
    schedule.add(|| -> () { panic!("a system ran") });
    schedule.add(system).named("culprit");
    schedule.run(&mut World::new()).unwrap_err()
}

#[test]
fn a_local_system_that_could_write_the_game_is_refused() {
    let local = || Schedule::local("draw");
    let refusals = [
        (refusal(local(), |_: Query<(&mut Texture, &mut A)>| {}), "A"),
        (refusal(local(), |_: Query<Option<Mut<A>>>| {}), "A"),
        (refusal(local(), each(|_: &mut B| {})), "B"),
        (refusal(local(), |_: IndexedMut<A>| {}), "A"),
        (refusal(local(), |_: Option<ResMut<Score>>| {}), "Score"),
        (refusal(local(), |_: ResMut<Time>| {}), "sinew.Time"),
        (refusal(local(), |_: EventWriter<Ping>| {}), "Ping"),
        (refusal(local(), |_: &mut World| {}), "the whole world"),
    ];
    for (error, written) in refusals {
        assert!(matches!(error, Error::WritesGameState { name, .. } if name == written), "{error}");
        assert_mentions(error, &["culprit", written]);
    }
    let mut stepped = local();
    stepped.phase("tween").fixed_step(0.1, 4);
    assert_mentions(refusal(stepped, || {}), &["tween", "fixed step"]);
}

#[test]
fn a_system_of_the_game_that_names_a_local_type_is_refused() {
    let game = Schedule::new;
    let refusals = [
        refusal(game(), |_: Query<&Texture>| {}),
        refusal(game(), |_: Query<(&A, Option<&mut Texture>)>| {}),
        refusal(game(), |_: Query<Has<Texture>>| {}),
        refusal(game(), |_: Query<Up<Texture>>| {}),
        refusal(game(), |_: Query<&A, Without<Texture>>| {}),
        refusal(game(), |_: Query<&A, Or<(With<B>, Not<Changed<Texture>>)>>| {}),
        refusal(game(), each(|_: &Texture| {})),
        refusal(game(), |_: Removed<Texture>| {}),
        refusal(game(), |_: Indexed<Texture>| {}),
    ];
    for error in refusals {
        assert!(matches!(error, Error::DependsOnLocal { name: "Texture", .. }), "{error}");
    }
    assert_mentions(refusal(game(), |_: Option<Res<Camera>>| {}), &["culprit", "Camera", "Schedule::local"]);

    let (mut by_system, mut by_phase) = (game(), game());
    by_system.add(|| {}).named("pause").run_if(any::<With<Hovered>>());
    by_phase.phase("ai").run_if(has_resource::<Camera>());
    assert_mentions(refusal(by_system, || {}), &["pause", "Hovered"]);
    assert_mentions(refusal(by_phase, || {}), &["ai", "Camera"]);
}

#[test]
fn the_game_can_give_local_components_but_not_despawn_by_them() {
    let mut world = World::new();
    let mut game = Schedule::new();
    game.add(|mut commands: Commands| {
        commands.spawn((A(1), Hovered));
        commands.despawn_all::<With<Hovered>>();
    });
    assert_mentions(game.run(&mut world).unwrap(), &["skipped", "despawn_all", "Hovered"]);
    assert_eq!(world.query::<(&A, &Hovered)>().len(), 1);
}

#[test]
fn only_local_commands_are_applied() -> Result<(), Error> {
    let (mut world, [first, second]) = world_of();
    world.insert(first, (A(1), Hovered))?;
    world.insert_resource(Score(1));
    let before = world.snapshot()?;

    let mut draw = Schedule::local("draw");
    draw.add(move |mut commands: Commands| {
        commands.insert(first, Texture(1));
        commands.entity(first).remove::<Hovered>();
        commands.insert_resource(Camera(2));

        commands.insert(second, (Texture(2), B(2)));
        commands.remove::<A>(first);
        commands.remove_resource::<Score>();
        commands.spawn(Texture(3));
        commands.despawn(first);
        commands.relate(first, ChildOf, second);
        commands.entity(first).named("First").disable().trigger(Ping(1));
        commands.send(Ping(2));
        commands.queue(World::clear);
        let mut smuggled = CommandBuffer::new();
        smuggled.despawn(second);
        commands.append(&mut smuggled);
    })
    .named("meddle");
    let report = draw.run(&mut world)?;
    assert_eq!((report.skipped_commands().count(), report.system_errors().count()), (12, 0));
    assert_mentions(&report.failures()[0], &["meddle", "B is not local"]);

    assert_eq!(format!("{:#?}", world.snapshot()?), format!("{before:#?}"));
    assert_eq!(world.components(first), ["A", "Texture"]);
    assert!(world.components(second).is_empty() && world.resource() == Ok(&Camera(2)));
    Ok(())
}

#[test]
fn an_observer_of_a_local_type_is_local() -> Result<(), Error> {
    let (mut world, [entity]) = world_of();
    world.on_add(|entity, _: &Texture, _, commands| _ = commands.entity(entity).insert(Hovered).insert(A(1)));
    world.on_enter::<(With<B>, With<Hovered>)>(|entity, _, commands| commands.despawn(entity));
    world.on_add(|_, _: &B, _, commands| commands.insert_resource(Score(3)));

    world.insert(entity, (B(0), Texture(0)))?;
    assert_eq!(world.components(entity), ["B", "Hovered", "Texture"]);
    assert_eq!(world.resource(), Ok(&Score(3)));

    // Each report has its own side's errors.
    let other = world.spawn(());
    let mut draw = Schedule::local("draw");
    draw.add(move |mut commands: Commands| commands.insert(other, Texture(1)));
    assert_eq!(draw.run(&mut world)?.skipped_commands().count(), 1);
    let errors = world.take_errors();
    assert!(matches!(
        errors[..],
        [Error::NotLocal { name: Some("A"), .. }, Error::NotLocal { name: None, .. }]
    ));
    Ok(())
}

#[test]
fn an_endless_chain_of_local_observers_does_not_fail_the_games_call() {
    let (mut world, [entity]) = world_of();
    world.on_add(|entity, _: &Hovered, _, commands| commands.remove::<Hovered>(entity));
    world.on_remove(|entity, _: &Hovered, _, commands| commands.insert(entity, Hovered));
    assert_eq!(world.insert(entity, (A(1), Hovered)), Ok(()));
    assert!(matches!(world.take_errors()[..], [Error::EndlessChain { .. }]));
}

#[test]
fn a_local_component_excludes_only_local_ones() {
    #[derive(Component)]
    #[component(one_of = "pose")]
    struct Running;
    #[derive(Component)]
    #[component(local, one_of = "pose")]
    struct Waving;
    #[derive(Component)]
    #[component(local, one_of = "pose")]
    struct Bowing;

    let mut world = World::new();
    let actor = world.spawn((Running, Waving));
    world.insert(actor, Bowing).unwrap();
    assert_eq!(world.components(actor), ["Bowing", "Running"]);
}

#[test]
fn a_local_run_passes_no_time_expires_no_event_and_keeps_to_its_thread() -> Result<(), Error> {
    let mut world = World::new();
    world.set_dt(0.5);
    world.send(Ping(1));
    let threads = Log::new();
    let mut draw = Schedule::local("draw");
    draw.set_executor(Executor::Overlapping);
    for _ in 0..8 {
        draw.add(logging!(threads, |_: Res<Time>| {
            std::thread::sleep(std::time::Duration::from_millis(1));
            threads.push(std::thread::current().id());
        }));
    }
    let caller = on_threads(4, || {
        run(&mut draw, &mut world);
        while !draw.step(&mut world).unwrap().ends_run {}
        std::thread::current().id()
    });
    assert_eq!(threads.take(), [caller; 16]);
    assert_eq!(world.resource(), Ok(&Time::new(0.5)));
    assert_eq!(world.reader("late").events::<Ping>().count(), 1);
    Ok(())
}

#[test]
fn a_view_of_the_live_world_shows_local_values() -> Result<(), Error> {
    let mut world = World::new();
    let ship = world.spawn((A(1), Texture(4)));
    world.insert_resource(Camera(6));
    let view = View::from(&world);
    assert_eq!(view.query("A, Texture")?.entities, [ship]);
    assert_mentions(view.entity(ship).unwrap(), &["Texture(4)"]);
    let report = view.report();
    assert!(report.components.iter().any(|it| it.name == "Texture" && it.storage == Storage::Local));
    assert_mentions(report, &["local", "Camera"]);
    Ok(())
}
