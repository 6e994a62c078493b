//! A small game, polled by the test's own thread while another talks to it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sinew::prelude::*;
use sinew_remote::{Remote, RemoteOptions};

pub const TOKEN: &str = "0123456789abcdef";

// The limits that the manual states.
pub const MAX_REQUEST_BYTES: usize = 1 << 20;
pub const MAX_BATCH: usize = 64;
pub const MAX_NAMES: usize = 1024;
pub const MAX_PAGE: usize = 10_000;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub hp: i32,
    pub max: u8,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gold(pub u64);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pack {
    pub items: Vec<String>,
    pub mood: Mood,
    pub friend: Option<Entity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Mood {
    Calm,
    Angry { level: u8 },
}

#[derive(Component, Clone)]
pub struct Poisoned;

#[derive(Component, Clone)]
#[component(one_of = "stance")]
pub struct Standing;

#[derive(Component, Clone)]
#[component(one_of = "stance")]
pub struct Prone;

#[derive(Relation, Clone)]
pub struct Likes;

#[derive(Resource, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub points: u32,
}

pub struct Game {
    pub world: World,
    pub schedule: Schedule,
    pub remote: Remote,
    pub hero: Entity,
    pub orc: Entity,
}

pub fn options() -> RemoteOptions {
    RemoteOptions::new().port(0).token(TOKEN).quiet(true)
}

impl Game {
    pub fn new() -> Game {
        Game::with(options())
    }

    pub fn with(options: RemoteOptions) -> Game {
        let mut world = World::new();
        let pack = Pack { items: vec!["rope".into(), "lamp".into()], mood: Mood::Calm, friend: None };
        let hero = world.spawn((Health { hp: 10, max: 20 }, Gold(u64::MAX), pack, Poisoned, Standing));
        let orc = world.spawn(Health { hp: 3, max: 3 });
        world.set_name(hero, "hero").unwrap();
        world.relate(orc, Likes, hero).unwrap();
        world.insert_resource(Score { points: 0 });
        world.register::<Prone>();
        let mut schedule = Schedule::new();
        schedule.add(each(|health: &mut Health, _: &Poisoned| health.hp -= 1)).named("poison");
        schedule.add(|mut score: ResMut<Score>| score.points += 1).named("tally");
        Game { world, schedule, remote: options.start().unwrap(), hero, orc }
    }

    /// Gives the program this many turns, and says in how many it was let run.
    pub fn turns(&mut self, turns: usize) -> usize {
        let mut turn = || {
            let lets_run = self.remote.poll(&mut self.world, &mut self.schedule);
            lets_run && self.schedule.run(&mut self.world).is_ok()
        };
        (0..turns).filter(|_| turn()).count()
    }

    /// Polls, and runs no frame, until the client is done.
    pub fn client<T: Send>(&mut self, client: impl FnOnce(u16) -> T + Send) -> T {
        let (port, Game { world, schedule, remote, .. }) = (self.remote.port(), self);
        polling(|| _ = remote.poll(world, schedule), || client(port))
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.client(|port| ask(port, method, params))
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut answer = self.ask(method, params);
        assert!(answer.get("result").is_some(), "{method}: {answer}");
        answer["result"].take()
    }

    #[track_caller]
    pub fn code(&mut self, method: &str, params: Value) -> i64 {
        let answer = self.ask(method, params);
        answer["error"]["code"].as_i64().unwrap_or_else(|| panic!("{method} succeeded: {answer}"))
    }

    pub fn hp(&self) -> i32 {
        self.world.get::<Health>(self.hero).unwrap().hp
    }
}

pub fn polling<T: Send>(mut poll: impl FnMut(), client: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let client = scope.spawn(client);
        while !client.is_finished() {
            poll();
            thread::sleep(Duration::from_micros(200));
        }
        client.join().unwrap()
    })
}

pub fn connect(port: u16, sent: &str) -> TcpStream {
    let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    stream.write_all(sent.as_bytes()).unwrap();
    stream
}

/// The status, and all that comes until the server hangs up.
pub fn exchange(port: u16, sent: &str) -> (u16, String) {
    let mut answer = String::new();
    _ = connect(port, sent).read_to_string(&mut answer);
    (answer.split(' ').nth(1).map_or(0, |status| status.parse().unwrap()), answer)
}

pub fn post_head(length: usize) -> String {
    format!(
        "POST /?token={TOKEN} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
    )
}

pub fn post(port: u16, body: &str) -> String {
    exchange(port, &(post_head(body.len()) + body)).1.split_once("\r\n\r\n").unwrap().1.to_owned()
}

pub fn request(method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string()
}

pub fn ask(port: u16, method: &str, params: Value) -> Value {
    serde_json::from_str(&post(port, &request(method, params))).unwrap()
}
