//! The web inspector's server: for files, and in a terminal game.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::thread;

use clap::Parser;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sinew::prelude::*;
use sinew_inspect::{InspectArgs, Inspector};
use sinew_term::prelude::*;

use crate::support::*;

fn ask(url: &str, method: &str, params: Value) -> Value {
    let (host, token) = url.trim().strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
    let mut stream = TcpStream::connect(host).unwrap();
    let head = format!("Host: {host}\r\nAuthorization: Bearer {token}\r\nContent-Length: {}", body.len());
    write!(stream, "POST / HTTP/1.1\r\nConnection: close\r\n{head}\r\n\r\n{body}").unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap()
}

struct Served {
    program: Child,
    url: String,
}

impl Served {
    fn new(files: &[String]) -> Served {
        let mut command = Command::new(PROGRAM);
        let program =
            command.arg("serve").args(files).args(["--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
        let mut served = Served { program, url: String::new() };
        BufReader::new(served.program.stdout.take().unwrap()).read_line(&mut served.url).unwrap();
        served
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.program.kill();
        _ = self.program.wait();
    }
}

#[test]
fn serves_saves_as_frames_that_cannot_be_changed() {
    let served = Served::new(&[fixture("start.json"), fixture("later.sav")]);
    let ask = |method, params| ask(&served.url, method, params);
    assert_eq!(ask("sinew.status", json!({}))["result"]["labels"], json!(["start.json", "later.sav"]));
    let health = ask("world.get_components", json!({ "entity": "game.player", "components": ["Health"] }));
    assert_eq!(health["result"]["components"]["Health"]["hp"], 74);
    let causes = ask("sinew.why_different", json!({ "from": 0, "to": 1 })).to_string();
    assert_has(&causes, ["Health.hp is 80 here and 74 there"]);
    assert_eq!(ask("world.despawn_entity", json!({ "entity": "game.player" }))["error"]["code"], -32001);
}

#[test]
fn serves_a_replay_as_its_frames() {
    let (_folder, path) = crate::replays::recording(|_| {});
    let served = Served::new(&[path.to_str().unwrap().to_owned()]);
    let causes = ask(&served.url, "sinew.why_different", json!({ "from": 3, "to": 39 })).to_string();
    assert_has(&causes, ["Health.hp is 97 here and 61 there"]);
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Age(i32);

struct Level(Stage);

impl Scene for Level {
    fn stage(&mut self) -> Option<&mut Stage> {
        Some(&mut self.0)
    }

    fn pace(&self) -> Pace {
        Pace::TurnBased
    }

    fn input(&mut self, _: Key, cx: &mut Context) -> Result {
        cx.take_turn();
        Ok(())
    }

    fn resume(&mut self, _: &mut Context) -> Result {
        anyhow::ensure!(self.0.world.query::<&Age>().single()?.0 >= 0, "nobody is that young");
        Ok(())
    }
}

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    play: PlayArgs,
    #[command(flatten)]
    web: InspectArgs,
}

#[test]
fn a_terminal_game_is_paused_stepped_edited_and_rewound() -> Result {
    let mut stage = Stage::new();
    stage.world.spawn(Age(0));
    stage.schedule.add(each(|age: &mut Age| age.0 += 1)).named("grow");
    let app = App::new(Level(stage)).shortcut('`', Inspector::new);
    let mut game = Args::parse_from(["game", "--inspect", "0"]).web.attach(app)?.headless()?;
    let url = game.play("ab")?.split_once("Inspector: ").expect("the address is on the screen").1.to_owned();
    let ask = |game: &mut Headless, method, params| {
        thread::scope(|scope| {
            let client = scope.spawn(|| ask(&url, method, params));
            while !client.is_finished() {
                game.tick().unwrap();
            }
            client.join().unwrap()
        })
    };
    let state = |game: &Headless| {
        let stage = &game.scene::<Level>().unwrap().0;
        (stage.world.query::<&Age>().single().unwrap().0, stage.history.len())
    };
    let set = |age: &str| json!({ "entity": "0v1", "type": "Age", "path": "", "text": age });

    ask(&mut game, "sinew.pause", json!({}));
    assert_has(&game.play("cd")?, ["Paused by the web inspector"]);
    assert_eq!(state(&game), (2, 2));
    ask(&mut game, "sinew.step_frame", json!({}));
    assert_eq!(state(&game), (3, 3));
    assert_has(&ask(&mut game, "sinew.set_field", set("-1")).to_string(), ["nobody is that young"]);
    assert_eq!(state(&game), (3, 3));
    ask(&mut game, "sinew.rewind", json!({ "frame": 1 }));
    ask(&mut game, "sinew.resume", json!({}));
    assert_eq!(state(&game), (1, 1));
    ask(&mut game, "sinew.set_field", set("40"));
    assert_lacks(&game.play("e")?, ["Inspector", "Paused"]);
    assert_eq!(state(&game), (41, 2));
    game.play("`")?;
    assert_has(&ask(&mut game, "sinew.set_field", set("5")).to_string(), ["close it first"]);
    Ok(())
}
