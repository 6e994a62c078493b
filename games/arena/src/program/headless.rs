//! Playing with no window.

use super::cli::{Cli, Command};
use super::play::{Play, starts_here};
use super::session::{Recording, Tick};
use anyhow::{Result, bail};
use sinew::Snapshot;
use sinew_arena::round::Contest;
use sinew_arena::{Controls, DT, bot};
use std::io::Write;
use std::time::{Duration, Instant};

pub fn run(cli: &Cli) -> Result<()> {
    let state = match &cli.command {
        Some(Command::Replay { file }) => {
            let mut recording = Recording::open(file)?;
            match cli.frames {
                Some(frame) => recording.find(frame)?,
                None => recording.show(recording.last())?,
            }
            recording.game.world.snapshot()?
        }
        None if cli.frames.is_none() => bail!("--headless needs --frames, when you play alone"),
        _ => {
            let mut play = Play::start(cli, &cli.setup()?)?;
            let state = play_to_the_end(cli, &mut play);
            let finished = play.finish();
            state.and_then(|state| finished.map(|()| state))?
        }
    };
    let contest = state.resource::<Contest>()?;
    let scores: Vec<_> = contest.pilots.iter().map(|pilot| pilot.score.to_string()).collect();
    let mut output = std::io::stdout();
    writeln!(output, "frame {}, round {}, score {}", contest.frame, contest.round, scores.join("-"))?;
    Ok(writeln!(output, "checksum {}", state.checksum()?)?)
}

fn play_to_the_end(cli: &Cli, play: &mut Play) -> Result<Snapshot> {
    if cli.frames == Some(0) && starts_here(cli) {
        return Ok(play.game.world.snapshot()?);
    }
    let mut next_frame = Instant::now();
    loop {
        let player = play.session.player(&play.game);
        let controls = player.map_or(Controls::default(), |player| bot::decide(&play.game.world, player));
        let Tick { has_moved, confirmed, messages, is_deserted } = play.tick(controls)?;
        messages.iter().for_each(|message| eprintln!("{message}"));
        // A mirror may pass over a frame, and then stops at the next that it gets.
        for state in confirmed {
            if cli.frames.is_some_and(|last| state.resource::<Contest>().is_ok_and(|it| it.frame >= last)) {
                return Ok(state);
            }
        }
        if is_deserted {
            bail!("every other player has disconnected, at frame {}", play.game.contest().frame);
        }
        if let Some(Command::Serve { .. }) = cli.command {
            // After a stall it goes on at its own pace, and does not race to catch up.
            next_frame = (next_frame + Duration::from_secs_f32(DT)).max(Instant::now());
            std::thread::sleep(next_frame.saturating_duration_since(Instant::now()));
        } else if !has_moved {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
