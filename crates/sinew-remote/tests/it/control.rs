use serde_json::json;
use sinew::prelude::*;

use crate::support::*;

#[test]
fn it_pauses_and_steps_by_frame_and_by_system() {
    let mut game = Game::new();
    game.call("sinew.pause", json!({}));
    assert_eq!(game.turns(3), 0);
    game.call("sinew.step_frame", json!({}));
    assert_eq!((game.turns(3), game.hp()), (1, 9));
    assert_eq!(game.call("sinew.step_system", json!({}))["system"], "poison");
    assert_eq!((game.hp(), game.world.resource()), (8, Ok(&Score { points: 1 })));
    assert_eq!(game.call("sinew.status", json!({}))["next_system"], "tally");
    assert_eq!(game.code("world.despawn_entity", json!({ "entity": "hero" })), -32002);
    assert_eq!(game.call("sinew.step_system", json!({}))["ends_run"], true);
    assert_eq!(game.call("sinew.status", json!({}))["frame"], 2);
    game.call("sinew.switch_system", json!({ "path": "poison", "on": false }));
    game.call("sinew.resume", json!({}));
    assert_eq!((game.turns(3), game.hp()), (3, 8));
}

#[test]
fn a_stepped_system_gets_the_lent_context() {
    let Game { mut world, mut remote, .. } = Game::new();
    let (mut schedule, mut calls, port) = (Schedule::new(), 0_u32, remote.port());
    schedule.add(|mut calls: CtxMut<u32>| *calls += 1).named("count");
    polling(
        || _ = remote.poll_with(&mut world, &mut schedule, &mut calls),
        || ask(port, "sinew.step_system", json!({})),
    );
    assert_eq!(calls, 1);
}

#[test]
fn the_timeline_is_read_compared_plotted_and_rewound() {
    let mut game = Game::with(options().record(true));
    game.turns(2);
    let at_two = game.world.checksum().unwrap();
    game.turns(3);
    assert_eq!(game.call("sinew.status", json!({}))["frames"], json!([0, 5]));
    let then =
        game.call("world.get_components", json!({ "entity": "hero", "components": ["Health"], "frame": 1 }));
    assert_eq!(then["components"]["Health"]["hp"], 9);
    let diff = game.call("sinew.diff", json!({ "from": 1, "to": 4 }));
    assert_eq!(diff["entries"][0]["lines"][0]["what"], "resource Score.points");
    let line = &diff["entries"][1]["lines"][1];
    assert_eq!([&line["what"], &line["before"], &line["after"]], ["Health.hp", "9", "6"]);
    let causes = game.call("sinew.why_different", json!({ "from": 4 }))["causes"].to_string();
    assert!(causes.contains("Health.hp is 6 here and 5 there"), "{causes}");
    let plot = std::iter::repeat_with(|| {
        game.call("sinew.plot", json!({ "entity": "hero", "type": "Health", "path": ".hp" }))
    })
    .take(6)
    .find(|plot| plot["is_whole"] == true)
    .unwrap();
    assert_eq!(plot["values"], json!([10.0, 9.0, 8.0, 7.0, 6.0, 5.0]));
    let times = game.call("sinew.schedule", json!({}))["times"].take();
    assert_eq!((&times["frames"], &times["systems"][1]["path"]), (&json!([1, 2, 3, 4, 5]), &json!("tally")));

    assert_eq!(game.code("sinew.rewind", json!({ "frame": 6 })), -32003);
    game.call("sinew.rewind", json!({ "frame": 2 }));
    assert_eq!((game.turns(1), game.world.checksum().unwrap()), (0, at_two));
    game.call("sinew.resume", json!({}));
    game.turns(1);
    assert_eq!(game.call("sinew.status", json!({}))["frames"], json!([0, 3]));
}

#[test]
fn a_world_that_cannot_be_snapshotted_says_why_and_is_still_shown() {
    #[derive(Component)]
    struct Socket(#[allow(dead_code)] u8);
    let mut game = Game::with(options().record(true));
    game.world.spawn(Socket(0));
    assert!(game.call("sinew.status", json!({}))["trouble"].as_str().unwrap().contains("Socket"));
    assert_eq!(game.code("sinew.arm_blame", json!({ "on": true })), -32002);
    assert_eq!(
        game.call("sinew.entity", json!({ "entity": "2v1" }))["items"][0]["field"]["text"],
        "Socket(..)"
    );
}

#[test]
fn a_breakpoint_catches_a_state_that_does_not_last_the_frame() {
    let mut game = Game::new();
    game.schedule
        .add(each(|health: &mut Health| health.hp += if health.hp == 7 { 3 } else { 0 }))
        .named("heal");
    assert_eq!(game.code("sinew.add_breakpoint", json!({ "text": "Helth" })), -32602);
    assert_eq!(game.call("sinew.add_breakpoint", json!({ "text": "Health.hp < 8" }))["matching"], 1);
    assert_eq!((game.turns(6), game.hp()), (3, 10));
    let hit = game.call("sinew.status", json!({}))["hit"].take();
    assert_eq!(
        [&hit["frame"], &hit["by"]["text"], &hit["entities"]],
        [&json!(3), &json!("poison"), &json!(["0v1"])]
    );
    let then = game.call(
        "world.get_components",
        json!({ "entity": "hero", "components": ["Health"], "frame": "break" }),
    );
    assert_eq!(then["components"]["Health"]["hp"], 7);
    game.call("sinew.remove_breakpoint", json!({ "text": "Health.hp < 8" }));
    game.call("sinew.resume", json!({}));
    assert_eq!(game.turns(6), 6);
    assert!(game.world.set_probe(None).is_none(), "nothing is left to slow the world");
}

#[test]
fn half_a_run_is_not_recorded_and_a_reset_leaves_no_probe() {
    let mut game = Game::new();
    game.call("sinew.step_system", json!({}));
    game.call("sinew.record", json!({ "on": true }));
    game.call("sinew.step_system", json!({}));
    assert_eq!(game.call("sinew.status", json!({}))["frames"], json!([1, 1]));
    game.call("sinew.arm_blame", json!({ "on": true }));
    game.remote.reset();
    game.turns(1);
    assert!(game.world.set_probe(None).is_none());
}
