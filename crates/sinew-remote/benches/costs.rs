//! What the inspector costs a program: an idle poll, the page's requests to a million entities, and blame.
//!
//! ```sh
//! cargo bench -p sinew-remote --bench costs
//! ```

use std::hint::black_box;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew_remote::{Remote, RemoteOptions};

const TOKEN: &str = "only-for-a-benchmark";
const POLLS: u32 = 1_000_000;
const BLAMED: u32 = 1000;
const FRAMES: u32 = 100;
const REQUESTS: [(&str, &str); 6] = [
    ("sinew.tree", r#"{"offset": 500000, "limit": 300}"#),
    ("sinew.tree", r#"{"offset": 500300, "limit": 300}"#),
    ("sinew.query", r#"{"text": "Health", "limit": 300}"#),
    ("sinew.query", r#"{"text": "Health.hp < 10", "limit": 300}"#),
    ("sinew.complete", r#"{"text": "Health."}"#),
    ("sinew.entity", r#"{"entity": "7v1"}"#),
];

#[derive(Component, Clone, Serialize, Deserialize)]
struct Health {
    hp: u32,
}

fn time_request(port: u16, (method, params): (&str, &str)) -> std::io::Result<()> {
    let body = format!(r#"{{"id": 1, "method": "{method}", "params": {params}}}"#);
    let head = format!("POST /?token={TOKEN} HTTP/1.1\r\nHost: localhost\r\nConnection: close");
    let (start, mut answer) = (Instant::now(), String::new());
    let mut stream = TcpStream::connect(("127.0.0.1", port))?;
    stream.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    stream.read_to_string(&mut answer)?;
    assert!(answer.contains(r#""result":"#), "{answer}");
    println!("{:>10.1?}  {method} {params}", start.elapsed());
    Ok(())
}

fn ask(remote: &mut Remote, world: &mut World, request: (&'static str, &'static str)) -> std::io::Result<()> {
    let port = remote.port();
    let client = thread::spawn(move || time_request(port, request));
    while !client.is_finished() {
        remote.poll_world(world);
        thread::yield_now();
    }
    client.join().expect("every request has a result")
}

fn main() -> std::io::Result<()> {
    let mut world = World::from_iter((0..1_000_000).map(|at| Health { hp: at % 100 }));
    let mut schedule = Schedule::new();
    let mut remote = RemoteOptions::new().port(0).token(TOKEN).quiet(true).start()?;

    let start = Instant::now();
    (0..POLLS).for_each(|_| _ = black_box(remote.poll(&mut world, &mut schedule)));
    println!("{:>10.1?}  an idle poll", start.elapsed() / POLLS);

    REQUESTS.into_iter().try_for_each(|request| ask(&mut remote, &mut world, request))?;

    let mut world = World::from_iter((0..BLAMED).map(|hp| Health { hp }));
    schedule.add(each(|health: &mut Health| health.hp += 1)).named("heal");
    remote.reset();
    ask(&mut remote, &mut world, ("sinew.arm_blame", r#"{"on": true}"#))?;
    let start = Instant::now();
    (0..FRAMES).for_each(|_| _ = schedule.run(&mut world).expect("the schedule is sound"));
    println!("{:>10.1?}  blame, for each value that changes", start.elapsed() / (BLAMED * FRAMES));
    Ok(())
}
