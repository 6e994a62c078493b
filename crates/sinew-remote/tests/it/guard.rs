//! What is refused is refused by the server's own thread. These tests do not poll meanwhile, so a refusal that needed
//! the program would never come.

use std::io::{Read, Write};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

fn get(port: u16, target: &str, headers: &str) -> (u16, String) {
    exchange(port, &format!("GET {target} HTTP/1.1\r\nConnection: close\r\n{headers}\r\n"))
}

#[test]
fn strangers_are_turned_away() {
    let game = Game::new();
    let (port, with_token) = (game.remote.port(), &format!("/?token={TOKEN}"));
    let host = &format!("Host: 127.0.0.1:{port}\r\n");
    let status = |target: &str, headers: &str| get(port, target, headers).0;
    assert_eq!(status(with_token, host), 200);
    assert_eq!(status("/", &format!("{host}Authorization: bearer {TOKEN}\r\n")), 200);
    assert_eq!(status(with_token, &format!("{host}Origin: http://127.0.0.1:{port}\r\n")), 200);
    for target in ["/", "/?token=", "/?token=0123456789abcde", "/?token=0123456789abcdef0", "/app.js"] {
        assert_eq!(status(target, host), 401, "{target}");
    }
    for name in
        ["site.invalid", "localhost.site.invalid", "127.0.0.1.site.invalid:80", "localhost:80@site.invalid"]
    {
        assert_eq!(status(with_token, &format!("Host: {name}\r\n")), 403, "{name}");
    }
    assert_eq!(status(with_token, ""), 403);
    for origin in ["http://site.invalid", "null", "http://127.0.0.1:1"] {
        assert_eq!(status(with_token, &format!("{host}Origin: {origin}\r\n")), 403, "{origin}");
    }
    assert!(get(port, with_token, host).1.contains("default-src 'none'"));
}

#[test]
fn a_request_past_a_limit_is_refused() {
    let game = Game::new();
    let port = game.remote.port();
    assert_eq!(exchange(port, &post_head(MAX_REQUEST_BYTES + 1)).0, 413);
    let chunked = post_head(0).replace("Content-Length: 0", "Transfer-Encoding: chunked");
    let size = MAX_REQUEST_BYTES + 1;
    assert_eq!(exchange(port, &format!("{chunked}{size:x}\r\n{}", " ".repeat(size))).0, 413);
    assert_eq!(exchange(port, &format!("GET / HTTP/1.1\r\nPadding: {}", "x".repeat(64 << 10))).0, 431);

    let code =
        |body: &str| serde_json::from_str::<Value>(&post(port, body)).unwrap()["error"]["code"].clone();
    assert_eq!(code(&"[".repeat(100_000)), -32700);
    assert_eq!(
        code(&format!(r#"{{"id": 1, "method": "a", "params": {}{}}}"#, "[".repeat(200), "]".repeat(200))),
        -32700
    );
    assert_eq!(code(&format!("[{}1]", "1,".repeat(MAX_BATCH))), -32600);
    for mistake in ["[]", "7", r#"{"id": 1}"#, r#"{"jsonrpc": "1.0", "id": 1, "method": "a"}"#] {
        assert_eq!(code(mistake), -32600, "{mistake}");
    }
}

#[test]
fn a_stalled_client_holds_up_nobody() {
    let mut game = Game::with(options().timeout(Duration::from_secs(3600)));
    let port = game.remote.port();
    game.world.get_mut::<Pack>(game.hero).unwrap().items = vec!["x".repeat(1 << 20)];
    let watch =
        request("world.get_components+watch", json!({ "entity": "hero", "components": ["Pack", "Health"] }));
    let _stalled = ["", "POST / HT", &post_head(100), &(post_head(watch.len()) + &watch)]
        .map(|sent| connect(port, sent));
    assert_eq!(game.call("sinew.status", json!({}))["entities"], 2);
    assert_eq!(game.turns(20), 20);
}

#[test]
fn a_stalled_client_is_dropped() {
    let game = Game::with(options().timeout(Duration::from_secs(2)));
    let port = game.remote.port();
    let silent = ["", "POST / HT"].map(|sent| connect(port, sent));
    assert_eq!(exchange(port, &post_head(100)).0, 408);
    for mut stream in silent {
        stream.read_to_end(&mut Vec::new()).expect("the server hangs up");
    }
}

#[test]
fn a_request_that_would_take_far_longer_than_its_size_is_refused() {
    let mut game = Game::new();
    let (names, steps) = (Vec::from_iter((0..=MAX_NAMES).map(|at| format!("T{at}"))), ".a".repeat(10_000));
    for (method, params) in [
        (
            "world.mutate_components",
            json!({ "entity": "hero", "component": "Health", "path": steps, "value": 1 }),
        ),
        ("sinew.complete", json!({ "text": format!("Health{steps}") })),
        ("world.query", json!({ "data": { "has": names } })),
        ("world.get_components", json!({ "entity": "hero", "components": names })),
    ] {
        assert_eq!(game.code(method, params), -32602, "{method}");
    }
}

#[test]
fn a_client_that_stops_reading_is_dropped() {
    let mut game = Game::with(options().timeout(Duration::from_secs(2)));
    let watch = request("world.get_components+watch", json!({ "entity": "hero", "components": ["Pack"] }));
    let mut stream = connect(game.remote.port(), &(post_head(watch.len()) + &watch));
    stream.peek(&mut [0]).unwrap();
    // More than the sockets' buffers hold.
    for letter in 'a'..='h' {
        game.world.get_mut::<Pack>(game.hero).unwrap().items = vec![letter.to_string().repeat(2 << 20)];
        assert_eq!(game.turns(1), 1);
    }
    // Reading would revive it, but writing fails once the server has hung up.
    let is_open = |_: &u32| {
        std::thread::sleep(Duration::from_millis(50));
        stream.write_all(b"\r\n").is_ok()
    };
    assert!((0..1000).take_while(is_open).count() < 1000);
}

#[test]
fn an_edit_that_was_given_up_is_not_made_later() {
    let mut game = Game::with(options().timeout(Duration::from_secs(2)));
    let answer = ask(game.remote.port(), "world.despawn_entity", json!({ "entity": "hero" }));
    assert_eq!(answer["error"]["code"], -32004);
    game.turns(1);
    assert!(game.world.contains(game.hero));
}

#[test]
fn starting_says_what_is_wrong_and_dropping_frees_the_port() {
    let first = options().start().unwrap();
    let port = first.port();
    assert!(options().port(port).start().unwrap_err().to_string().contains(&format!("port {port}")));
    assert!(options().token("short").start().unwrap_err().to_string().contains("16 characters"));
    drop(first);
    assert_eq!(
        options().port(port).start().unwrap().url(),
        format!("http://127.0.0.1:{port}/?token={TOKEN}")
    );
}

#[test]
fn a_read_only_server_refuses_every_method_that_could_desync() {
    let mut game = Game::with(options().read_only(true));
    let document = game.call("rpc.discover", json!({}));
    let methods =
        document["methods"].as_array().unwrap().iter().map(|method| method["name"].as_str().unwrap());
    let is_change = |name: &str| {
        let verbs =
            ["spawn", "insert", "remove", "mutate", "reparent", "set_", "link", "undo", "pause", "resume"];
        verbs.iter().chain(&["step", "switch", "rewind", "breakpoint"]).any(|verb| name.contains(verb))
    };
    for method in methods.filter(|name| !name.ends_with("+watch")) {
        assert_eq!(game.ask(method, json!({}))["error"]["code"] == -32001, is_change(method), "{method}");
    }
    assert_eq!(game.turns(2), 2);
}
