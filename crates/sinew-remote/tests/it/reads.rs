use std::io::{BufRead, BufReader};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn components_and_resources_are_read_as_in_the_bevy_remote_protocol() {
    let mut game = Game::new();
    let (hero, orc) = (game.hero.to_bits(), game.orc.to_bits());
    let got =
        game.call("world.get_components", json!({ "entity": orc, "components": ["Health", "Gold", "Nope"] }));
    assert_eq!(got["components"], json!({ "Health": { "hp": 3, "max": 3 } }));
    assert_eq!([&got["errors"]["Gold"]["code"], &got["errors"]["Nope"]["code"]], [-23403, -23402]);
    for entity in [json!(hero), json!("0v1"), json!("hero")] {
        let params = json!({ "entity": entity, "components": ["Gold", "Poisoned"], "strict": true });
        assert_eq!(game.call("world.get_components", params), json!({ "Gold": u64::MAX, "Poisoned": null }));
    }
    assert_eq!(
        game.code("world.get_components", json!({ "entity": orc, "components": ["Gold"], "strict": true })),
        -23403
    );
    assert_eq!(game.code("world.get_components", json!({ "entity": "9v1", "components": [] })), -23401);
    assert_eq!(game.code("world.get_components", json!({ "entity": orc })), -32602);
    assert_eq!(game.code("world.nothing", json!({})), -32601);
    assert_eq!(game.call("world.list_components", json!({ "entity": orc })), json!(["Health"]));
    assert!(game.call("world.list_components", Value::Null).as_array().unwrap().contains(&json!("Prone")));
    assert_eq!(game.call("world.list_resources", Value::Null), json!(["Score"]));
    assert_eq!(
        game.call("world.get_resources", json!({ "resource": "Score" })),
        json!({ "value": { "points": 0 } })
    );
    assert_eq!(game.code("world.get_resources", json!({ "resource": "Nope" })), -23501);
    game.world.remove_resource::<Score>();
    assert_eq!(game.code("world.get_resources", json!({ "resource": "Score" })), -23502);
    assert_eq!(game.call("registry.schema", Value::Null)["Health"]["required"], json!(["hp", "max"]));
}

#[test]
fn a_query_filters_and_is_paged() {
    let mut game = Game::new();
    let data = json!({ "components": ["Health"], "option": ["Gold", "Nope"], "has": ["Pack", "Nope"] });
    assert_eq!(
        game.call("world.query", json!({ "data": data, "filter": { "without": ["Poisoned"] } })),
        json!([{
            "entity": game.orc.to_bits(),
            "components": { "Health": { "hp": 3, "max": 3 } },
            "has": { "Pack": false, "Nope": false },
        }])
    );
    assert_eq!(game.code("world.query", json!({ "data": data, "strict": true })), -23402);
    assert_eq!(game.call("world.query", json!({ "data": { "components": ["Nope"] } })), json!([]));
    assert_eq!(
        game.call("world.query", json!({ "data": { "option": "all" } }))[0]["components"]["Gold"],
        u64::MAX
    );

    game.world.extend((0..MAX_PAGE as u64).map(Gold));
    assert_eq!(game.code("world.query", Value::Null), -32602);
    let page =
        game.call("world.query", json!({ "data": { "components": ["Gold"] }, "offset": 6, "limit": 1 }));
    assert_eq!(page, json!([{ "entity": (1_u64 << 32) + 7, "components": { "Gold": 5 } }]));
    assert_eq!(game.code("sinew.tree", json!({ "limit": MAX_PAGE + 1 })), -32602);
    assert_eq!(game.call("sinew.tree", json!({ "offset": u64::MAX }))["rows"], json!([]));
}

#[test]
fn a_batch_answers_each_call_but_its_notifications() {
    let mut game = Game::new();
    let batch =
        "\u{feff}[{\"id\": null, \"method\": \"world.list_resources\"},\r\n{\"method\": \"sinew.pause\"}, 4,
                 {\"id\": \"w\", \"method\": \"world.list_components+watch\"}]";
    let answers: Value = serde_json::from_str(&game.client(|port| post(port, batch))).unwrap();
    assert_eq!(answers[0], json!({ "jsonrpc": "2.0", "id": null, "result": ["Score"] }));
    assert_eq!([&answers[1]["error"]["code"], &answers[2]["error"]["code"]], [-32600, -32600]);
    assert!(answers[3].is_null() && game.remote.is_paused());
}

fn next_event(game: &mut Game, events: &mut BufReader<TcpStream>) -> Value {
    let data = |line: std::io::Result<String>| line.unwrap().strip_prefix("data: ").map(str::to_owned);
    serde_json::from_str(&game.client(|_| events.lines().find_map(data)).unwrap()).unwrap()
}

#[test]
fn a_watch_streams_what_changes_and_ends_with_its_entity() {
    let mut game = Game::new();
    let watch = |game: &Game, method, params| {
        let body = request(method, params);
        BufReader::new(connect(game.remote.port(), &(post_head(body.len()) + &body)))
    };
    let params = json!({ "entity": "0v1", "components": ["Health", "Gold"], "strict": true });
    let mut values = watch(&game, "world.get_components+watch", params);
    let mut names = watch(&game, "world.list_components+watch", json!({ "entity": "0v1" }));
    assert_eq!(next_event(&mut game, &mut values)["result"]["components"]["Gold"], u64::MAX);
    assert_eq!(next_event(&mut game, &mut names)["result"]["added"][0], "Gold");
    game.turns(1);
    game.world.remove::<Gold>(game.hero);
    let changed = json!({ "components": { "Health": { "hp": 9, "max": 20 } }, "removed": ["Gold"] });
    assert_eq!(next_event(&mut game, &mut values)["result"], changed);
    assert_eq!(next_event(&mut game, &mut names)["result"], json!({ "added": [], "removed": ["Gold"] }));
    game.world.despawn(game.hero).unwrap();
    assert_eq!(next_event(&mut game, &mut values)["error"]["code"], -23401);
}

#[test]
fn the_tree_unfolds_and_reveals() {
    let mut game = Game::new();
    let child = game.world.spawn_child(game.orc, ()).unwrap();
    let grandchild = game.world.spawn_child(child, ()).unwrap().to_string();
    assert_eq!(game.call("sinew.tree", json!({}))["total"], 3);
    assert_eq!(game.call("sinew.tree", json!({ "open": [] }))["total"], 2);
    let tree = game.call("sinew.tree", json!({ "open": [], "reveal": grandchild }));
    assert_eq!(
        (&tree["revealed"], &tree["rows"][3]["depth"], &tree["open"]),
        (&json!(3), &json!(2), &json!(["1v1", "2v1"]))
    );
}

#[test]
fn a_text_query_is_completed_explained_and_corrected() {
    let mut game = Game::new();
    let found = game.call("sinew.query", json!({ "text": "Health.hp < 5" }));
    assert_eq!(found["rows"][0]["values"], json!(["{hp: 3, max: 3}"]));
    let mistake = game.ask("sinew.query", json!({ "text": "Gold, Helth" }));
    assert_eq!(mistake["error"]["data"], json!({ "column": 7, "suggestion": "Health" }));
    let why = game.call("sinew.why_not", json!({ "entity": "hero", "text": "Health.hp < 5" }));
    assert_eq!(why[0]["reason"], "its Health.hp is 10");
    for (typed, first) in
        [("Gold, !hea", "Health"), ("Health.m", "Health.max"), ("(Li", "Likes"), ("(Likes, h", "hero")]
    {
        assert_eq!(
            game.call("sinew.complete", json!({ "text": typed }))["choices"][0]["text"],
            first,
            "{typed}"
        );
    }
}

#[test]
fn a_form_has_the_control_that_fits_each_field() {
    let mut game = Game::new();
    let sheet = game.call("sinew.entity", json!({ "entity": "hero" }));
    let [gold, health, pack] = [0, 1, 2].map(|at| &sheet["items"][at]["field"]);
    assert_eq!(gold["text"], u64::MAX.to_string());
    assert_eq!(
        health["fields"][1]["control"],
        json!({ "kind": "number", "is_whole": true, "min": 0, "max": 255 })
    );
    let [items, mood, friend] = [0, 1, 2].map(|at| &pack["fields"][at]);
    assert_eq!(
        (&items["control"]["item"], &items["fields"][1]["path"]),
        (&json!("\"\""), &json!("/items/1"))
    );
    assert_eq!(
        mood["control"]["variants"],
        json!([["Calm", "\"Calm\""], ["Angry", r#"{"Angry":{"level":0}}"#]])
    );
    assert!(friend["toggle"].is_string());
    assert_eq!(sheet["linked_from"][0]["sources"][0]["entity"], "1v1");
    assert_eq!(game.call("sinew.graph", json!({ "entity": "1v1" }))["outgoing"][0]["title"], "hero 0v1");
    let storage = game.call("sinew.storage", json!({ "offset": 1 }));
    assert_eq!((&storage["total"], storage["tables"].as_array().unwrap().len()), (&json!(2), 1));
}
