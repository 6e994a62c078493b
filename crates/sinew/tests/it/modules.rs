//! Putting a schedule together: modules, order by function, optional order, and phases from entities.

use crate::support::*;
use sinew::prelude::*;

fn update() {}
fn tidy() {}
fn grow(a: &mut A) {
    a.0 += 1;
}

#[test]
fn modules_nest_and_a_name_means_the_nearest() {
    let mut schedule = Schedule::new();
    schedule.add(update);
    schedule.module("game", |schedule| {
        schedule.module("lava", |schedule| {
            schedule.add(tidy).after("update").after("score");
            // Not itself, but the next one out.
            schedule.add(update).before("update");
        });
        schedule.add(update).before("lava.tidy");
        schedule.add(|| {}).named("score");
    });
    schedule.add(tidy).before("game.lava.update");
    let order = ["update", "game.score", "tidy", "game.lava.update", "game.update", "game.lava.tidy"];
    assert_eq!(schedule.order().unwrap(), order);

    schedule.module("ice", |schedule| _ = schedule.add(tidy).after("score"));
    assert_mentions(schedule.order().unwrap_err(), &["\"score\"", "ice.tidy"]);
}

#[test]
fn a_module_has_phases_of_its_own_and_can_join_those_around_it() {
    let mut schedule = Schedule::new();
    schedule.phase("app.Update");
    schedule.phase("app.Draw");
    schedule.module("lava", |schedule| {
        schedule.phase("Update").before("app.Update");
        schedule.phase("Flow").after("Update").before("Draw");
        schedule.add(update).in_phase("Update");
        schedule.add(tidy).in_phase("Draw");
        schedule.disable("tidy").unwrap();
    });
    schedule.add(update).in_phase("Update");
    schedule.add(tidy).in_phase("Flow");
    let order = ["lava.Update.lava.update", "app.Update.update", "lava.Flow.tidy", "app.Draw.lava.tidy"];
    assert_eq!(schedule.order().unwrap(), order);
    assert!(schedule.find("tidy").unwrap().is_enabled && !schedule.find("lava.tidy").unwrap().is_enabled);
}

#[test]
fn a_module_ends_with_a_panic_and_needs_a_valid_name() {
    let mut schedule = Schedule::new();
    panic_message(|| schedule.module("lava", |_| panic!("halfway")));
    schedule.add(update);
    assert_eq!(schedule.order().unwrap(), ["update"]);
    schedule.module("", |schedule| _ = schedule.add(tidy));
    assert!(matches!(schedule.order(), Err(Error::BadPath { .. })));
}

#[test]
fn one_function_reads_for_itself_in_each_module_and_keeps_its_place_when_it_moves_into_one() {
    fn count(mut pings: EventReader<Ping>, mut score: ResMut<Score>) {
        score.0 += pings.read().map(|ping| ping.0).sum::<i32>();
    }
    fn count_changes(changed: Query<&A, Changed<A>>, mut score: ResMut<Score>) {
        score.0 += changed.iter().map(|a| a.0).sum::<i32>();
    }
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    world.insert_resource(Score(0));
    world.spawn(A(100));
    schedule.add(count_changes);
    schedule.run(&mut world).unwrap();

    schedule = Schedule::new();
    schedule.module("left", |schedule| _ = schedule.add(count));
    schedule.module("right", |schedule| {
        schedule.add(count);
        schedule.add(count_changes).renamed_from("count_changes");
    });
    world.send(Ping(1));
    assert_eq!(schedule.run(&mut world).unwrap().warnings().count(), 0);
    assert_eq!(world.resource(), Ok(&Score(102)));
    assert!(world.forget_reader("main/right.count"));
}

#[test]
fn a_function_stands_for_its_system_under_any_name() {
    fn load(_: &mut World) {}
    let mut schedule = Schedule::new();
    schedule.phase("Last").after_system(tidy);
    schedule.add(|| {}).named("end").in_phase("Last");
    schedule.add(tidy).after_system(grow).after_system(each(grow));
    schedule.add(each(grow)).named("renamed").after_system(load);
    schedule.add(load);
    schedule.add(update).before_system(load);
    assert_eq!(schedule.order().unwrap(), ["update", "load", "renamed", "tidy", "Last.end"]);
}

#[test]
fn a_function_must_be_one_system_in_the_nearest_module_that_has_it() {
    let mut schedule = Schedule::new();
    schedule.add(tidy).after_system(update);
    assert_mentions(schedule.order().unwrap_err(), &["modules::update", "tidy"]);
    schedule.module("left", |schedule| _ = schedule.add(update));
    assert_eq!(schedule.order().unwrap(), ["left.update", "tidy"]);
    schedule.module("right", |schedule| {
        schedule.add(tidy).after_system(update);
        schedule.add(update);
    });
    assert!(matches!(schedule.order(), Err(Error::AmbiguousName(_))));
    schedule.add(update);
    assert_eq!(schedule.order().unwrap(), ["left.update", "right.update", "right.tidy", "update", "tidy"]);
}

#[test]
fn an_optional_name_may_be_absent_but_not_ambiguous() {
    let mut schedule = Schedule::new();
    schedule.add(tidy).after_if_present("update");
    schedule.add(|| {}).named("first").before_if_present("tidy").before_if_present("nobody");
    assert_eq!(schedule.order().unwrap(), ["first", "tidy"]);
    schedule.add(update);
    assert_eq!(schedule.order().unwrap(), ["first", "update", "tidy"]);
    schedule.add(update);
    assert_eq!(schedule.order(), Err(Error::AmbiguousName("update".into())));
}

#[test]
fn phases_follow_the_links_between_their_entities() -> Result<(), Error> {
    let phases = |schedule: &Schedule| -> Vec<String> {
        schedule
            .describe()
            .unwrap()
            .phases
            .iter()
            .map(|phase| phase.path.replace("game.phases.", ""))
            .collect()
    };
    let (mut world, mut schedule) = (World::new(), Schedule::new());
    let [view, sound, rules, input] =
        ["View", "Sound", "Rules", "Input"].map(|name| world.module(&format!("game.phases.{name}")).unwrap());
    let parent = world.module("game.phases")?;
    let (barrier, net) = (world.spawn_child(parent, ())?, world.module("net.Receive")?);
    for (late, early) in [(view, barrier), (barrier, rules), (rules, input), (input, net)] {
        world.relate(late, DependsOn, early)?;
    }
    schedule.add_phases(&world, parent)?;
    assert_eq!(phases(&schedule), ["Sound", "Input", "Rules", "View"]);
    schedule.phase("net.Receive");
    schedule.phase("game.phases.Sound").after("Input");
    assert_eq!(phases(&schedule), ["net.Receive", "Input", "Sound", "Rules", "View"]);

    world.unrelate::<DependsOn>(view, barrier)?;
    world.relate(rules, DependsOn, view)?;
    world.relate(view, DependsOn, sound)?;
    schedule.add_phases(&world, parent)?;
    assert_eq!(phases(&schedule), ["net.Receive", "Input", "Sound", "View", "Rules"]);

    assert!(matches!(schedule.add_phases(&world, barrier), Err(Error::BadPath { .. })));
    world.despawn(parent)?;
    assert_eq!(schedule.add_phases(&world, parent), Err(Error::NoSuchEntity(parent)));
    Ok(())
}

#[test]
fn each_visits_every_entity_and_reports_the_first_failure() {
    fn check(a: &mut A) -> Result<(), String> {
        a.0 += 1;
        if a.0 % 700 == 0 { Err(format!("{} is too round", a.0)) } else { Ok(()) }
    }
    for is_parallel in [false, true] {
        let mut world = World::from_iter((0..5000).map(A));
        let run = || if is_parallel { world.run_once(par_each(check)) } else { world.run_once(each(check)) };
        assert_eq!(on_threads(3, run).unwrap().to_string(), "check: 700 is too round");
        assert!(world.query::<&A>().iter().map(|a| a.0).eq(1..=5000));
    }
    let mut world = World::from_iter([A(0)]);
    assert!(world.run_once(each(check)).unwrap().is_clean());
    assert!(world.run_once(each(|_: &B| unreachable!())).unwrap().is_clean());
}
