//! Features that were each built for themselves, used together.

use crate::support::{Log, assert_mentions};
use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew::reflect::{
    Definition, DynamicQuery, DynamicRows, Fields, Kind, Moment, StoredType, View, with_queries,
};
use sinew::save::Value;
use sinew::{Join, QueryData, SystemParam, entered, every_runs, every_seconds, resource_changed};

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Health(i32);
#[derive(Component, Debug, Default, PartialEq)]
#[component(local)]
struct Shown(i32);
#[derive(Relation, Clone)]
#[relation(symmetric)]
struct Allied;
#[derive(Resource, Clone, PartialEq, Serialize, Deserialize)]
struct Level {
    number: u8,
}

/// A component with one field, `n`.
fn counter(world: &mut World, name: &str, options: &[&str]) -> StoredType {
    let plain = Definition::new(Kind::Component, name, &Fields::parse(r#"{"n": "i32"}"#).unwrap());
    world.define(&options.iter().fold(plain, |definition, option| definition.with(option))).unwrap()
}

fn count(n: i32) -> Value {
    Value::from_json(&format!(r#"{{"n": {n}}}"#)).unwrap()
}

fn found(world: &World, query: &str) -> Vec<Entity> {
    View::from(world).query(query).unwrap().entities
}

fn saved(world: &World) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.write_to(&mut bytes, Format::Binary).unwrap();
    bytes
}

#[test]
fn a_resource_that_is_edited_by_name_has_changed() -> Result<(), Error> {
    let log = Log::new();
    let mut schedules = [("game", Schedule::new()), ("hud", Schedule::local("hud"))];
    for (name, schedule) in &mut schedules {
        let (name, log) = (*name, log.clone());
        schedule.add(move || log.push(name)).named("watch").run_if(resource_changed::<Level>());
    }
    let mut turns = |world: &mut World| {
        schedules.iter_mut().for_each(|(_, schedule)| _ = schedule.run(world).unwrap());
        log.take()
    };
    let mut world = World::new();
    world.insert_resource(Level { number: 1 });
    assert_eq!(turns(&mut world), ["game", "hud"]);

    assert!(world.patch_resource_value("Level", "/number", &Value::Int(-1)).is_err());
    assert!(turns(&mut world).is_empty());
    world.patch_resource_value("Level", "/number", &Value::Int(2))?;
    assert_eq!(turns(&mut world), ["game", "hud"]);
    world.insert_resource_value("Level", &Value::of(&Level { number: 3 })?)?;
    assert_eq!(turns(&mut world), ["game", "hud"]);

    let before = world.snapshot()?;
    assert_eq!([(); 2].map(|()| world.remove_resource_by_stable_name("Level")), [Ok(true), Ok(false)]);
    assert_mentions(world.remove_resource_by_stable_name("Levle").unwrap_err(), &["did you mean Level"]);
    assert!(turns(&mut world).is_empty() && world.snapshot()?.resource::<Level>().is_err());
    world.restore(&before)?;
    assert_eq!((world.resource::<Level>()?.number, turns(&mut world)), (3, vec!["hud"]));
    Ok(())
}

#[test]
fn commands_take_a_component_by_name_and_a_local_schedule_only_a_local_one() -> Result<(), Error> {
    let mut world = World::new();
    counter(&mut world, "Fuel", &[]);
    counter(&mut world, "Glow", &["local"]);
    let mut commands = CommandBuffer::new();
    let pending = commands.spawn(Health(1)).id();
    commands.insert_value(pending, "Fuel", count(4));
    commands.insert_value(pending, "Fuel", Value::Bool(true));
    commands.remove_by_stable_name(pending, "Health");
    assert_eq!(commands.apply(&mut world).failures().len(), 1);
    let [lamp] = found(&world, "Fuel.n == 4, !Health")[..] else { panic!("no lamp") };

    let before = saved(&world);
    let mut render = Schedule::local("render");
    render.add(move |mut commands: Commands| {
        commands.insert_value(lamp, "Glow", count(9));
        commands.insert_value(lamp, "Fuel", count(0));
        commands.remove_by_stable_name(lamp, "Fuel");
    });
    let refused: Vec<_> = render.run(&mut world)?.failures().iter().map(ToString::to_string).collect();
    assert!(refused.len() == 2 && refused.iter().all(|text| text.contains("Fuel")), "{refused:?}");
    assert_eq!((found(&world, "Glow.n == 9"), saved(&world)), (vec![lamp], before));
    Ok(())
}

#[test]
fn run_time_queries_and_observers_keep_to_their_side_of_the_local_line() -> Result<(), Error> {
    let mut world = World::new();
    let (fuel, glow) = (counter(&mut world, "Fuel", &[]), counter(&mut world, "Glow", &["local"]));
    let mut run = |mut schedule: Schedule, build: &dyn Fn(&mut DynamicQuery)| {
        let mut query = DynamicQuery::new();
        build(&mut query);
        schedule.add(with_queries([query], |_: DynamicRows| {})).named("script");
        schedule.run(&mut world).map(drop)
    };
    let local = || Schedule::local("render");
    assert!(matches!(run(local(), &|it| _ = it.write_value(fuel)), Err(Error::WritesGameState { .. })));
    assert_eq!(run(local(), &|it| _ = it.write_value(glow).unwrap().changed(fuel)), Ok(()));
    for ask in [DynamicQuery::read_value, DynamicQuery::with, DynamicQuery::without, DynamicQuery::changed] {
        assert!(matches!(run(Schedule::new(), &|it| _ = ask(it, glow)), Err(Error::DependsOnLocal { .. })));
    }

    world.observe_dynamic(glow, Moment::Add, |seen, _, commands| commands.despawn(seen.entity))?;
    let lamp = world.spawn(());
    world.insert_value(lamp, "Glow", &count(1))?;
    assert!(world.contains(lamp) && matches!(world.take_errors()[..], [Error::NotLocal { .. }]));
    Ok(())
}

#[test]
fn a_local_reader_of_a_run_time_type_sees_an_undo_and_a_redo() -> Result<(), Error> {
    let (mut world, mut history, log) = (World::new(), History::new(9), Log::new());
    let fuel = counter(&mut world, "Fuel", &[]);
    let mut changed = DynamicQuery::new();
    let level = changed.read::<i32>(fuel, "/n")?;
    changed.changed(fuel)?;
    let (mut hud, seen) = (Schedule::local("hud"), log.clone());
    hud.add(with_queries([changed], move |mut rows: DynamicRows| rows.for_each(level, |&n| seen.push(n))))
        .named("gauge");
    let mut news = |world: &mut World| hud.run(world).map(|_| log.take());

    let [car, van] = [(); 2].map(|()| world.spawn(()));
    world.insert_value(van, "Fuel", &count(7))?;
    for n in [1, 2] {
        world.insert_value(car, "Fuel", &count(n))?;
        history.record(&mut world)?;
    }
    let undrawn = saved(&world);
    assert_eq!((news(&mut world)?, saved(&world)), (vec![7, 2], undrawn));
    history.rewind(&mut world, 1)?;
    assert_eq!(news(&mut world)?, [1]);
    history.redo(&mut world, 1)?;
    assert_eq!((news(&mut world)?, news(&mut world)?), (vec![2], vec![]));
    Ok(())
}

#[test]
fn a_tree_comes_back_with_its_run_time_types_even_in_a_world_that_was_loaded() -> Result<(), Error> {
    let mut first = World::new();
    counter(&mut first, "Fuel", &["sparse"]);
    first.define(
        &Definition::new(Kind::Relation, "Tows", &Fields::parse(r#"{"n": "i32"}"#)?).with("symmetric"),
    )?;
    let (tug, barge) = (first.spawn(()), first.spawn(()));
    let engine = first.spawn_child(tug, ())?;
    first.insert_value(engine, "Fuel", &count(5))?;
    first.relate_value(barge, "Tows", &count(2), tug)?;

    let mut world = World::new();
    world.read_from(&saved(&first)[..])?;
    let afloat = world.snapshot()?;
    world.despawn(tug)?;
    assert!(found(&world, "(Tows, *)").is_empty());
    world.restore_tree(tug, &afloat)?;
    assert_eq!(found(&world, "Fuel.n == 5, (ChildOf, ?tug), Tows(?tug, ?barge)"), [engine]);
    assert!(afloat.diff(&world.snapshot()?).is_empty());
    Ok(())
}

#[test]
fn a_local_system_joins_through_derived_parameters() -> Result<(), Error> {
    #[derive(QueryData)]
    struct Gauge<'a> {
        shown: &'a mut Shown,
        health: &'a Health,
    }
    #[derive(SystemParam)]
    struct Friends<'a> {
        entities: Entities<'a>,
        gauges: Query<'a, Gauge<'static>>,
    }
    fn tally(mut friends: Friends) {
        let allies = Join::new(|[own, ally]| [own.link::<Allied>(ally), ally.has::<Health>()]);
        for [own, ally] in friends.entities.join(&allies) {
            let strength = friends.gauges.get(ally).unwrap().health.0;
            friends.gauges.get_mut(own).unwrap().shown.0 += strength;
        }
    }

    let mut world = World::new();
    let [north, south, west] = [1, 10, 100].map(|health| world.spawn((Health(health), Shown(0))));
    world.relate(north, Allied, south)?;
    world.relate(west, Allied, north)?;
    let before = saved(&world);
    let mut render = Schedule::local("render");
    render.module("map", |schedule| _ = schedule.add(tally));
    assert!(render.run(&mut world)?.is_clean());
    assert_eq!([north, south, west].map(|it| world.get::<Shown>(it).unwrap().0), [110, 1, 1]);
    assert_eq!(saved(&world), before);

    let mut game = Schedule::new();
    game.add(tally);
    assert!(matches!(game.run(&mut world), Err(Error::DependsOnLocal { name: "Shown", .. })));
    Ok(())
}

#[test]
fn every_condition_that_remembers_leaves_a_save_alone_in_a_local_schedule() -> Result<(), Error> {
    let mut render = Schedule::local("render");
    render.add(|| {}).named("runs").run_if(every_runs(2));
    render.add(|| {}).named("seconds").run_if(every_seconds(1.0));
    render.add(|| {}).named("level").run_if(entered(Level { number: 1 }));
    render.add(|_: Res<Time>| {}).named("clock").run_if(resource_changed::<Level>());
    // Before the game has run, there is no `Time`.
    let mut world = World::new();
    world.insert_resource(Level { number: 1 });
    for _ in 0..3 {
        let before = saved(&world);
        render.run(&mut world)?;
        assert_eq!(saved(&world), before);
        world.set_dt(0.6);
    }
    Ok(())
}
