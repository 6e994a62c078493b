//! A game that a script extends at run time with a component and two systems. What the script does then rewinds, is
//! saved, and has the same checksum on every run, with no code for any of that in the script or in its host.
//!
//! `cargo run --example modding` plays `fire.rhai`, and `cargo run --example modding -- my.rhai` a script of yours.

mod game;
mod sandbox;
mod script;
#[cfg(test)]
mod tests;
mod values;

use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use sinew::prelude::*;
use sinew::reflect::{View, printable};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const FIRE: &str = include_str!("fire.rhai");
const MAX_SCRIPT_BYTES: usize = 1 << 20;

/// Plays a small game with a mod, and checks that it rewinds and is saved.
#[derive(Parser)]
struct Options {
    /// A Rhai script, in place of the one that is built in
    script: Option<PathBuf>,
    /// Frames to play before the snapshot and the save, and again after them
    #[arg(long, default_value_t = 30)]
    frames: u32,
}

struct Game {
    world: World,
    schedule: Schedule,
}

impl Game {
    fn with_mod(source: &str) -> Result<Game> {
        let (mut world, mut schedule) = (game::empty_world(), game::schedule());
        script::load(source, &mut world, &mut schedule)?;
        game::populate(&mut world);
        Ok(Game { world, schedule })
    }

    /// Gives the checksum at the end.
    fn play(&mut self, frames: u32) -> Result<u64> {
        for _ in 0..frames {
            if let Some(failure) = self.schedule.run(&mut self.world)?.failures().first() {
                bail!("{failure}");
            }
        }
        Ok(self.world.checksum()?)
    }
}

/// The lines to print.
fn demonstrate(source: &str, frames: u32) -> Result<Vec<String>> {
    let mut game = Game::with_mod(source)?;
    let middle = game.play(frames)?;
    let (snapshot, mut save) = (game.world.snapshot()?, Vec::new());
    game.world.write_to(&mut save, Format::Binary)?;
    let end = game.play(frames)?;
    let mut lines = vec![format!("played    {end:016x}  {} creatures are left", game.world.len())];

    game.world.restore(&snapshot)?;
    ensure!(game.play(frames)? == end, "the game went differently after a rewind");
    lines.push(format!("rewound   {end:016x}  from frame {frames}"));

    let mut resumed = Game::with_mod(source)?;
    resumed.world.read_from(&save[..])?;
    ensure!(resumed.play(frames)? == end, "the game went differently after a load");
    lines.push(format!("loaded    {end:016x}  from a save of {} bytes", save.len()));

    let mut unmodded = game::empty_world();
    unmodded.read_from(&save[..])?;
    ensure!(unmodded.checksum()? == middle, "the save is not whole without the script");
    for stored in unmodded.stored_types() {
        let Some(definition) = stored.definition() else { continue };
        let holders = View::from(&unmodded).query(stored.name())?.entities.len();
        lines.push(format!(
            "without the script, the save has {holders} of {} {}",
            stored.name(),
            definition.fields()
        ));
    }
    Ok(lines)
}

fn read_script(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_SCRIPT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_SCRIPT_BYTES, "a script has at most {MAX_SCRIPT_BYTES} bytes");
    String::from_utf8(bytes).context("a script is UTF-8 text")
}

fn main() -> ExitCode {
    let Options { script, frames } = Options::parse();
    let source = script.as_deref().map_or_else(|| Ok(FIRE.to_owned()), read_script);
    match source.and_then(|source| demonstrate(&source, frames)) {
        Ok(lines) => {
            lines.iter().for_each(|line| println!("{line}"));
            ExitCode::SUCCESS
        }
        Err(error) => {
            let file = script.unwrap_or_else(|| "fire.rhai".into());
            eprintln!("{}", printable(&format!("{}: {error:#}", file.display())));
            ExitCode::FAILURE
        }
    }
}
