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
