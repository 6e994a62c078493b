use serde_json::{Value, json};
use sinew::prelude::*;
use sinew_remote::{Program, Refusal};

use crate::support::*;

#[test]
fn each_edit_does_what_it_says_and_is_undone() {
    let mut game = Game::new();
    let (hero, orc) = (game.hero, game.orc);
    game.world.spawn_child(hero, Gold(1)).unwrap();
    let set = |component: &str, path: &str, value: Value| {
        (
            "world.mutate_components",
            json!({ "entity": hero.to_bits(), "component": component, "path": path, "value": value }),
        )
    };
    let typed = |path: &str, text: Value| {
        ("sinew.set_field", json!({ "entity": "hero", "type": "Pack", "path": path, "text": text }))
    };
    let edits = [
        (set("Health", ".hp", json!(4)), "Health.hp == 4"),
        (set("Health", "/hp", json!(5)), "Health.hp == 5"),
        (set("Health", "#1", json!(6)), "Health.max == 6"),
        (set("Gold", ".0", json!(u64::MAX - 1)), "Gold == 18446744073709551614"),
        (set("Gold", "", json!(7)), "Gold == 7"),
        (set("Pack", ".items[1]", json!("oil")), "Pack.items.1 == oil"),
        (set("Pack", "/items/-", json!("oil")), "Pack.items.2 == oil"),
        (typed("/items/0", Value::Null), "Pack.items.0 == lamp"),
        (typed("/items/0", json!("12")), "Pack.items.0 == \"12\""),
        (typed("/friend", json!("hero")), "Pack.friend == 0v1"),
        (
            (
                "world.insert_components",
                json!({ "entity": "hero", "components": { "Prone": null, "Gold": 2 } }),
            ),
            "Prone, Gold == 2",
        ),
        (
            ("world.remove_components", json!({ "entity": "hero", "components": ["Gold", "Poisoned"] })),
            "Pack, !Gold",
        ),
        (("world.spawn_entity", json!({ "components": { "Gold": 99, "Prone": null } })), "Prone, Gold == 99"),
        (("world.despawn_entity", json!({ "entity": "hero" })), "Health.hp == 3, !(Likes, *)"),
        (
            ("world.reparent_entities", json!({ "entities": ["2v1"], "parent": orc.to_bits() })),
            "(ChildOf, 1v1)",
        ),
        (("world.reparent_entities", json!({ "entities": ["2v1"] })), "Gold == 1, !(ChildOf, *)"),
        (("sinew.link", json!({ "source": "hero", "relation": "Likes", "target": "1v1" })), "(Likes, 1v1)"),
        (
            ("sinew.unlink", json!({ "source": "1v1", "relation": "Likes", "target": "hero" })),
            "Health.hp == 3, !(Likes, *)",
        ),
    ];
    let before = game.world.snapshot().unwrap();
    for ((method, params), proof) in edits {
        let matches =
            |game: &Game| sinew::reflect::View::from(&game.world).query(proof).unwrap().entities.len();
        assert_eq!(matches(&game), 0, "{proof}");
        game.call(method, params.clone());
        assert_eq!(matches(&game), 1, "{method} {params}");
        game.call("sinew.undo", json!({}));
        assert_eq!(before.diff(&game.world.snapshot().unwrap()).to_string(), "", "{method} {params}");
    }

    game.call("world.mutate_resources", json!({ "resource": "Score", "path": ".points", "value": 5 }));
    assert_eq!(game.world.resource(), Ok(&Score { points: 5 }));
    game.call("world.remove_resources", json!({ "resource": "Score" }));
    assert!(!game.world.has_resource::<Score>());
    game.call("world.insert_resources", json!({ "resource": "Score", "value": { "points": 8 } }));
    game.call("sinew.set_name", json!({ "entity": "hero", "name": "fool" }));
    assert_eq!((game.world.resource(), game.world.name(hero)), (Ok(&Score { points: 8 }), Some("fool")));
    (0..4).for_each(|_| _ = game.call("sinew.undo", json!({})));
    assert!(before.diff(&game.world.snapshot().unwrap()).is_empty());
    assert_eq!(game.code("sinew.undo", json!({})), -32002);
}

#[test]
fn an_undo_leaves_what_the_game_has_done_since() {
    let mut game = Game::new();
    game.call(
        "world.mutate_components",
        json!({ "entity": "hero", "component": "Health", "path": ".max", "value": 99 }),
    );
    game.turns(3);
    game.call("sinew.undo", json!({}));
    assert_eq!(game.world.get(game.hero), Some(&Health { hp: 7, max: 20 }));
}

#[test]
fn a_failed_edit_changes_nothing() {
    let mut game = Game::new();
    let twin = game.world.spawn_child(game.orc, ()).unwrap();
    game.world.set_name(twin, "hero").unwrap();
    let half_bad = json!({ "Gold": 1, "Health": { "hp": 1, "max": 300 } });
    let failures = [
        ("world.spawn_entity", json!({ "components": half_bad }), -23402),
        ("world.spawn_entity", json!({ "components": { "Prone": null, "Standing": null } }), -23402),
        ("world.insert_components", json!({ "entity": "hero", "components": half_bad }), -23402),
        (
            "world.insert_components",
            json!({ "entity": "hero", "components": { "Gold": 1, "Nope": 1 } }),
            -23402,
        ),
        ("world.remove_components", json!({ "entity": "hero", "components": ["Gold", "Nope"] }), -23402),
        (
            "world.mutate_components",
            json!({ "entity": "hero", "component": "Health", "path": ".hq", "value": 1 }),
            -23402,
        ),
        (
            "world.mutate_components",
            json!({ "entity": "1v1", "component": "Gold", "path": "", "value": 1 }),
            -23403,
        ),
        ("world.mutate_resources", json!({ "resource": "Score", "path": ".points", "value": -1 }), -23501),
        ("world.despawn_entity", json!({ "entity": 0 }), -23401),
        ("world.reparent_entities", json!({ "entities": ["hero", "1v1"], "parent": "2v1" }), -23404),
        ("world.reparent_entities", json!({ "entities": ["2v1", "9v1"], "parent": "hero" }), -23401),
        ("world.reparent_entities", json!({ "entities": ["2v1", "hero"], "parent": "1v1" }), -32002),
        ("sinew.set_field", json!({ "entity": "hero", "type": "Pack", "path": "/items/7" }), -32602),
        ("sinew.set_name", json!({ "entity": "1v1", "name": "hero" }), -32002),
    ];
    let before = game.world.checksum().unwrap();
    for (method, params, code) in failures {
        assert_eq!(game.code(method, params.clone()), code, "{method} {params}");
        assert_eq!(game.world.checksum().unwrap(), before, "{method} {params}");
    }
    assert!(game.call("sinew.status", json!({}))["undo"].is_null());
}

struct Picky<'a>(&'a mut World, Option<History>);

impl Program for Picky<'_> {
    fn world(&mut self) -> &mut World {
        self.0
    }

    fn history(&mut self) -> Option<&mut History> {
        self.1.as_mut()
    }

    fn accept_change(&mut self) -> Result<(), Refusal> {
        self.0.lookup("hero").map(drop).ok_or("it needs its hero".into())
    }
}

#[test]
fn an_edit_that_the_program_refuses_is_taken_back() {
    for history in [None, Some(History::new(1))] {
        let Game { mut world, mut remote, .. } = Game::new();
        let (before, port) = (world.snapshot().unwrap(), remote.port());
        let mut program = Picky(&mut world, history);
        let despawn = || ask(port, "world.despawn_entity", json!({ "entity": "hero" }));
        let answer = polling(|| _ = remote.poll_program(&mut program), despawn);
        assert_eq!(answer["error"]["message"], "the program refuses that: it needs its hero");
        assert_eq!(before.diff(&world.snapshot().unwrap()).to_string(), "");
    }
}

#[test]
fn undoing_the_removal_of_a_type_without_serde_leaves_the_others() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Secret(u8);
    let mut game = Game::new();
    game.world.insert(game.hero, Secret(5)).unwrap();
    game.call("world.remove_components", json!({ "entity": "hero", "components": ["Secret"] }));
    game.turns(3);
    game.world.remove::<Gold>(game.hero);
    game.call("sinew.undo", json!({}));
    assert_eq!((game.world.get(game.hero), game.hp()), (Some(&Secret(5)), 7));
    assert_eq!(game.world.get::<Gold>(game.hero), None);
}

#[test]
fn the_removal_of_a_transient_type_without_serde_is_not_called_undone() {
    #[derive(Component)]
    #[component(transient)]
    struct Texture;
    #[derive(Component)]
    #[component(transient)]
    struct Buffer(u8);
    let Game { mut world, mut remote, hero, .. } = Game::new();
    world.insert(hero, (Texture, Buffer(1))).unwrap();
    let port = remote.port();
    let mut call =
        |method, params| polling(|| _ = remote.poll_world(&mut world), || ask(port, method, params));
    call("world.remove_components", json!({ "entity": "hero", "components": ["Buffer"] }));
    let answer = call("sinew.undo", json!({}));
    assert!(answer["error"]["message"].as_str().is_some_and(|text| text.contains("Buffer")), "{answer}");
    assert!(world.has::<Texture>(hero) && !world.has::<Buffer>(hero));
}

#[test]
fn an_undo_that_the_program_refuses_changes_nothing() {
    let Game { mut world, mut remote, hero, .. } = Game::new();
    let port = remote.port();
    let mut call = |world: &mut World, method, params| {
        polling(|| _ = remote.poll_program(&mut Picky(world, None)), || ask(port, method, params))
    };
    let spawned = call(&mut world, "world.spawn_entity", json!({ "components": {} }));
    world.remove_name(hero);
    world.set_name(spawned["result"]["handle"].as_str().unwrap().parse().unwrap(), "hero").unwrap();
    let before = world.checksum().unwrap();
    assert_eq!(call(&mut world, "sinew.undo", json!({}))["error"]["code"], -32002);
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn only_the_latest_despawns_keep_their_snapshots() {
    let mut game = Game::new();
    for _ in 0..20 {
        let entity = game.world.spawn(()).to_string();
        game.call("world.despawn_entity", json!({ "entity": entity }));
    }
    let mut undos = 0;
    while !game.call("sinew.status", json!({}))["undo"].is_null() {
        game.ask("sinew.undo", json!({}));
        undos += 1;
    }
    assert_eq!(undos, 16);
}
