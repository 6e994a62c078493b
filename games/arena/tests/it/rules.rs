//! The rules, and levels.

use sinew::{SceneFile, prelude::*};
use sinew_arena::model::*;
use sinew_arena::round::{COUNTDOWN, Contest, Stage};
use sinew_arena::{Controls, Game, Setup, Vec2, level};

const FOUNDRY: &str = include_str!("../../levels/foundry.json");
const IDLE: Controls = Controls { x: 0, y: 0, aim: 0, fire: false, dash: false };
const FIRE: Controls = Controls { fire: true, ..IDLE };

/// Player 0 faces player 1 across five units of an empty floor, with these entries added.
fn duel(entries: &str) -> Game {
    let starts =
        [0, 5, -9, 9].map(|x| format!(r#"{{"components": {{"Pose": {{"at": [{x}, 0]}}, "Start": null}}}}"#));
    let text = format!(r#"{{"sinew_scene": 1, "entities": [{} {entries}]}}"#, starts.join(","));
    let mut game =
        Game::new(&Setup { level: SceneFile::parse(&text).unwrap(), ships: 2, ..Setup::new(1) }).unwrap();
    run(&mut game, COUNTDOWN, [FIRE, IDLE]);
    assert_eq!(game.world.query::<&Shot>().iter().count(), 0, "nobody fires during the countdown");
    game
}

fn run(game: &mut Game, frames: u32, controls: [Controls; 2]) {
    (0..frames).for_each(|_| game.run_frame(controls.map(Some)).unwrap());
}

fn ship(game: &Game, player: u8) -> (i32, Vec2) {
    let ships = game.world.query::<(&Ship, &Health, &Pose)>();
    ships
        .iter()
        .find(|(ship, ..)| ship.player == player)
        .map(|(_, health, pose)| (health.now, pose.at))
        .unwrap()
}

#[test]
fn shots_wound_and_the_last_ship_takes_the_round_and_then_the_match() {
    let mut game = duel("");
    run(&mut game, 1, [FIRE, IDLE]);
    run(&mut game, 30, [IDLE; 2]);
    assert_eq!([ship(&game, 0).0, ship(&game, 1).0], [100, 90]);
    game.world.resource_mut::<Contest>().unwrap().pilots[0].score = 4;
    run(&mut game, 200, [FIRE, IDLE]);
    assert_eq!(game.contest().stage, Stage::MatchOver { winner: 0 });
    run(&mut game, 420, [IDLE; 2]);
    assert_eq!((game.contest().round, game.contest().pilots[0].score, ship(&game, 1).0), (1, 0, 100));
}

#[test]
fn a_dash_passes_through_a_shot() {
    let mut game = duel("");
    run(&mut game, 1, [FIRE, IDLE]);
    run(&mut game, 8, [IDLE; 2]);
    run(&mut game, 6, [IDLE, Controls { x: -1, dash: true, ..IDLE }]);
    run(&mut game, 30, [IDLE; 2]);
    assert_eq!(ship(&game, 1).0, 100);
}

#[test]
fn a_wall_stops_a_dash_and_turns_a_shot_back() {
    let wall =
        r#", {"components": {"Pose": {"at": [-2, 0]}, "Shape": {"Box": {"width": 0.7, "height": 9}}}}"#;
    let mut game = duel(wall);
    run(&mut game, 1, [Controls { aim: 128, ..FIRE }, IDLE]);
    run(&mut game, 60, [Controls { x: -1, dash: true, ..IDLE }, IDLE]);
    assert!((ship(&game, 0).1.x + 1.15).abs() < 0.1, "{}", ship(&game, 0).1);
    assert_eq!(ship(&game, 1).0, 90);
}

#[test]
fn a_barrel_bursts_and_throws_those_near_it() {
    let barrel = r#", {"components": {"Pose": {"at": [3.5, 0]}, "Shape": {"Ball": {"radius": 0.5}},
        "Health": {"now": 1, "max": 1}, "Explosive": null}}"#;
    let mut game = duel(barrel);
    run(&mut game, 1, [FIRE, IDLE]);
    run(&mut game, 40, [IDLE; 2]);
    let (health, at) = ship(&game, 1);
    assert!(health == 69 && at.x > 6.0 && ship(&game, 0).0 == 100, "{health} at {at}");
}

#[test]
fn bots_finish_a_round_on_the_floor_and_physics_rewinds_exactly() {
    let mut game = Game::new(&Setup::new(2)).unwrap();
    let (mut start, mut checksum) = (None, 0);
    while game.contest().round == 1 {
        game.run_frame([]).unwrap();
        assert!(
            game.world.query::<(&Pose, &Body)>().iter().all(|(pose, _)| pose.at.abs().cmplt(FLOOR).all())
        );
        match game.contest().frame {
            300 => start = Some(game.world.snapshot().unwrap()),
            400 => checksum = game.world.checksum().unwrap(),
            frame => assert!(frame < 3000, "the ring should have ended the round"),
        }
    }
    let mut other = Game::new(&Setup::new(9)).unwrap();
    other.world.restore(&start.unwrap()).unwrap();
    (0..100).for_each(|_| other.run_frame([]).unwrap());
    assert_eq!(other.world.checksum().unwrap(), checksum);
}

#[test]
fn a_level_cannot_bring_a_ship_of_its_own() {
    let ship = r#""Ship": {"player": 250, "controls": {"x": 0, "y": 0, "aim": 0, "fire": false, "dash": false},
        "weapon": "Rail", "ammunition": 1, "reload": 0, "recharge": 0}"#;
    let level = SceneFile::parse(&FOUNDRY.replace(r#""Bumper": null"#, ship)).unwrap();
    let error = Game::new(&Setup { level, ..Setup::new(1) }).err().unwrap().to_string();
    assert!(error.ends_with("Bumper: only the game makes a Ship, a Shot or a Blast"), "{error}");
}

/// A recording throws its sparks from these.
#[test]
fn a_state_holds_the_effects_of_its_own_frame_alone() {
    let (mut game, mut viewer) = (duel(""), Game::new(&Setup::new(1)).unwrap());
    let mut shown = 0;
    for _ in 0..5 {
        run(&mut game, 1, [FIRE, IDLE]);
        viewer.world.restore(&game.world.snapshot().unwrap()).unwrap();
        shown += viewer.world.reader("recording").events::<Effect>().count();
    }
    assert_eq!(shown, 1, "one shot was fired");
}

#[test]
fn a_reload_reaches_the_crates_in_play_and_a_mistake_changes_nothing() {
    let mut game = Game::new(&Setup::new(1)).unwrap();
    let edited = |from, to| SceneFile::parse(&FOUNDRY.replace(from, to)).unwrap();
    let before = game.world.checksum().unwrap();
    for (from, to, expected) in [
        (r#""radius": 0.5"#, r#""radius": -1"#, "Barrel: its size is not from"),
        (r#""mass": 1.6"#, r#""mass": 0"#, "line 4 column 5: Crate: its mass"),
        (r#""Start": null"#, r#""Pad": null"#, "a round needs 4 starts, and has 0"),
        (r#""$ref": "Crate""#, r#""$ref": "Border""#, "Crossroads.#8: what it places is not a prefab"),
        (r#""Bumper": null"#, r#""Blast": {"owner": 250}"#, "Bumper: only the game makes a Ship, a Shot or"),
        (r#""Explosive""#, r#""Explosiv""#, "Explosive"),
    ] {
        let error =
            level::reload(&mut game.world, &level::built_in(), &edited(from, to)).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert_eq!(game.world.checksum().unwrap(), before);
    }

    level::reload(&mut game.world, &level::built_in(), &edited(r#""mass": 1.6"#, r#""mass": 7"#)).unwrap();
    let crates = game.world.query::<&Body>().filter::<(Without<Explosive>, Without<Ship>)>();
    assert!(!crates.is_empty() && crates.iter().all(|body| body.mass == 7.0));
}
