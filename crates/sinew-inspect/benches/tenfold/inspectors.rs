//! Both inspectors on one crowd, from a request or a key to its answer.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;

use anyhow::{Result, ensure};
use sinew::Entity;
use sinew_inspect::Inspector;
use sinew_remote::{Remote, RemoteOptions};
use sinew_term::prelude::{App, Pace, Scene, Stage};

use crate::{Costs, crowd, wound};

const TOKEN: &str = "only-for-a-benchmark";

fn staged_crowd(size: usize) -> Result<(Stage, Vec<Entity>)> {
    let ((world, all), mut stage) = (crowd(size)?, Stage::new());
    stage.world = world;
    Ok((stage, all))
}

fn ask(remote: &mut Remote, stage: &mut Stage, method: &str, params: &str) -> Result<()> {
    let body = format!(r#"{{"id": 1, "method": "{method}", "params": {params}}}"#);
    let head = format!("POST /?token={TOKEN} HTTP/1.1\r\nHost: localhost\r\nConnection: close");
    let mut stream = TcpStream::connect(("127.0.0.1", remote.port()))?;
    stream.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    let client = thread::spawn(move || {
        let mut answer = String::new();
        stream.read_to_string(&mut answer).map(|_| answer)
    });
    while !client.is_finished() {
        remote.poll(&mut stage.world, &mut stage.schedule);
        thread::yield_now();
    }
    let answer = client.join().expect("reading does not panic")?;
    ensure!(answer.contains(r#""result":"#) && !answer.contains(r#""total":0"#), "{method}: {answer}");
    Ok(())
}

pub fn web(size: usize, costs: &mut Costs) -> Result<()> {
    let (mut stage, all) = staged_crowd(size)?;
    let mut remote = RemoteOptions::new().port(0).token(TOKEN).quiet(true).start()?;
    let mut ask_all = |stage: &mut Stage, requests: &[(&'static str, &str, &str)]| {
        requests.iter().try_for_each(|&(step, method, params)| {
            costs.of(step, || ask(&mut remote, stage, method, params))
        })
    };
    let looking = [
        ("unfold the tree", "sinew.tree", r#"{"open": ["floor"], "limit": 300}"#),
        ("query a field", "sinew.query", r#"{"text": "Health.hp < 10", "limit": 300}"#),
        ("show a child", "sinew.entity", r#"{"entity": "7v1"}"#),
        ("show the parent", "sinew.entity", r#"{"entity": "floor"}"#),
        ("graph the parent", "sinew.graph", r#"{"entity": "floor"}"#),
        ("show the storage", "sinew.storage", "{}"),
        ("start recording", "sinew.record", r#"{"on": true}"#),
    ];
    ask_all(&mut stage, &looking)?;
    wound(&mut stage.world, &all);
    let changing = [
        ("compare with 1% changed", "sinew.diff", r#"{"from": 0, "limit": 100}"#),
        ("explain that difference", "sinew.why_different", r#"{"from": 0, "limit": 100}"#),
        ("despawn them all", "world.despawn_entity", r#"{"entity": "floor"}"#),
        ("undo that", "sinew.undo", "{}"),
    ];
    ask_all(&mut stage, &changing)
}

struct Level(Stage);

impl Scene for Level {
    fn stage(&mut self) -> Option<&mut Stage> {
        Some(&mut self.0)
    }

    fn pace(&self) -> Pace {
        Pace::TurnBased
    }
}

pub fn terminal(size: usize, costs: &mut Costs) -> Result<()> {
    let (mut stage, all) = staged_crowd(size)?;
    stage.checkpoint()?;
    wound(&mut stage.world, &all);
    let mut app = App::new(Level(stage)).shortcut('`', Inspector::new).headless()?;
    for (step, keys, result) in [
        ("open", "`", "floor"),
        ("unfold the tree", "<right>", "Tree"),
        ("go to the last row", "<end>", "Health"),
        ("type a query of a field", "/Health.hp <lt> 10", "matches"),
        ("clear the query", "<esc>", "Tree"),
        ("show the storage", "3", "holders"),
        ("show the timeline", "4", "Health"),
        ("step a frame back", "1,", "1 frame ago"),
    ] {
        let screen = costs.of(step, || app.play(keys))?;
        ensure!(screen.contains(result), "after {keys} the screen lacks {result}:\n{screen}");
    }
    Ok(())
}
