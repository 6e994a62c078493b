use serde_json::{Value, json};
use sinew::prelude::*;

use crate::support::*;

/// Adds a system, a command and an observer that each write a part of the hero. Gives the observer's line.
fn add_writers(game: &mut Game) -> u32 {
    let collapse = |sick: Query<(Entity, &Health), With<Standing>>, mut commands: Commands| {
        sick.iter()
            .filter(|(_, health)| health.hp == 8)
            .for_each(|(entity, _)| commands.insert(entity, Prone));
    };
    game.schedule.add(collapse).named("collapse");
    game.world.on_add::<Gold>(|_, _, _, _| {});
    game.world.on_add::<Prone>(|entity, _, _, commands| commands.insert(entity, Gold(0)));
    line!() - 1
}

fn latest(game: &mut Game, name: &str, path: &str) -> Value {
    game.call("sinew.blame", json!({ "entity": "0v1", "type": name, "path": path }))["writes"][0].clone()
}

#[test]
fn each_field_is_laid_at_the_right_door() {
    for entities in [Value::Null, json!(["hero"])] {
        let mut game = Game::new();
        let line = add_writers(&mut game);
        assert_eq!(game.code("sinew.blame", json!({ "entity": "hero" })), -32002);
        game.call("sinew.arm_blame", json!({ "on": true, "entities": entities }));
        game.turns(4);
        let who = |write: Value| format!("{} {}", write["frame"], write["by"]["text"].as_str().unwrap());
        assert_eq!(who(latest(&mut game, "Health", ".hp")), "4 poison");
        assert!(latest(&mut game, "Health", ".max").is_null());
        assert_eq!(who(latest(&mut game, "Prone", "")), "2 a command of collapse");
        let gold = latest(&mut game, "Gold", ".0");
        assert_eq!(gold["by"]["source"], format!("{}:{line}", file!()));
        assert_eq!(
            (&gold["by"]["within"], &gold["change"]["after"]),
            (&json!(["a command of collapse"]), &json!("0"))
        );
        assert_eq!(who(gold), "2 an observer of Prone");

        game.world.get_mut::<Health>(game.hero).unwrap().max = 1;
        assert_eq!(who(latest(&mut game, "Health", ".max")), "4 the program, outside any schedule");
        game.call(
            "sinew.set_field",
            json!({ "entity": "hero", "type": "Health", "path": "/max", "text": "2" }),
        );
        assert_eq!(who(latest(&mut game, "Health", "/max")), "4 the inspector");

        let hero = game.hero;
        game.schedule.add(move |mut commands: Commands| commands.despawn(hero)).named("reap");
        game.turns(1);
        assert_eq!(who(latest(&mut game, "Health", ".hp")), "5 a command of reap");
    }
}

#[test]
fn blame_follows_resources_looks_back_and_is_rewound() {
    let mut game = Game::with(options().record(true));
    game.call("sinew.arm_blame", json!({ "on": true }));
    game.turns(5);
    let score = game.call("sinew.blame", json!({ "type": "Score", "path": ".points", "frame": 3 }));
    assert_eq!(
        (&score["writes"][0]["frame"], &score["writes"][0]["by"]["name"]),
        (&json!(3), &json!("tally"))
    );
    game.call("sinew.rewind", json!({ "frame": 2 }));
    let write = latest(&mut game, "Health", ".hp");
    assert_eq!((&write["frame"], &write["by"]["name"]), (&json!(2), &json!("poison")));
}

#[test]
fn being_followed_changes_nothing_in_the_game() {
    let [followed, alone] = [true, false].map(|is_followed| {
        let mut game = Game::with(options().record(is_followed));
        add_writers(&mut game);
        let count = |changed: Query<&Health, Changed<Health>>, mut score: ResMut<Score>| {
            score.points += changed.iter().count() as u32;
        };
        game.schedule.add(count).named("count");
        game.call("sinew.arm_blame", json!({ "on": is_followed }));
        game.turns(6);
        let mut save = Vec::new();
        game.world.write_to(&mut save, Format::Json).unwrap();
        String::from_utf8(save).unwrap()
    });
    assert_eq!(followed, alone);
}

#[test]
fn blame_never_calls_a_field_unchanged_that_it_has_not_followed() {
    #[derive(Resource, Clone, serde::Serialize)]
    struct Grid(Vec<u8>);
    #[derive(Component)]
    #[component(local)]
    struct Glow;

    let mut game = Game::new();
    game.world.insert_resource(Grid(vec![0; 300]));
    game.world.insert(game.hero, Glow).unwrap();
    game.call("sinew.arm_blame", json!({ "on": true }));
    game.turns(1);
    // This poll ends frame 1, so frame 2 is the first to show what follows.
    game.call("sinew.status", json!({}));
    for cells in [0..60, 60..120, 120..180, 180..240, 240..300] {
        game.world.resource_mut::<Grid>().unwrap().0[cells].fill(1);
        game.call("sinew.status", json!({}));
    }
    let mut blame = |params| game.call("sinew.blame", params);
    assert_eq!(blame(json!({ "type": "Score" }))["total"], 1);
    let forgotten = blame(json!({ "type": "Grid", "path": "/0" }));
    assert_eq!([&forgotten["total"], &forgotten["since"]], [0, 2]);
    assert_eq!(blame(json!({ "entity": "hero", "type": "Glow" }))["is_blind"], true);
    assert_eq!(blame(json!({ "entity": "hero", "type": "Gold" }))["is_blind"], false);

    game.call("sinew.arm_blame", json!({ "on": true, "entities": ["hero"] }));
    game.turns(4);
    game.call("sinew.arm_blame", json!({ "on": true, "entities": ["hero", "1v1"] }));
    let since =
        ["hero", "1v1"].map(|entity| game.call("sinew.blame", json!({ "entity": entity }))["since"].take());
    assert_eq!(since, [0, 5]);
}
