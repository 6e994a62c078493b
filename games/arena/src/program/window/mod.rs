//! The window, and its screens.

mod brush;
mod floor;
mod hud;
mod match_screen;
mod menu;
mod replay_screen;
mod sparks;
mod view;

use super::cli::{Cli, Command};
use super::play::Play;
use super::session::Recording;
use anyhow::Result;
use macroquad::prelude::*;
use sinew_arena::{DT, Game, Setup};
use std::sync::mpsc;
use view::View;

/// What was asked for is opened before the window is, so that a mistake is told on the terminal alone.
enum Opening {
    Menu(Setup),
    Match(Box<Play>),
    Replay(Box<Recording>),
}

pub fn run(cli: Cli) -> Result<()> {
    let has_display = !cfg!(target_os = "linux") || std::env::var_os("DISPLAY").is_some();
    anyhow::ensure!(has_display, "there is no display to open a window on; add --headless");
    let opening = match &cli.command {
        None => Opening::Menu(playable_setup(&cli)?),
        Some(Command::Replay { file }) => Opening::Replay(Recording::open(file)?.into()),
        Some(_) => Opening::Match(Play::start(&cli, &cli.setup()?)?.into()),
    };
    let window = Conf {
        window_title: "Sinew Arena".to_owned(),
        window_width: 1280,
        window_height: 720,
        high_dpi: true,
        sample_count: 4,
        ..Conf::default()
    };
    let (sender, outcome) = mpsc::channel();
    macroquad::Window::from_config(window, async move { _ = sender.send(show(&cli, opening).await) });
    outcome.try_recv().unwrap_or(Ok(()))
}

/// One whose level a game can start in.
fn playable_setup(cli: &Cli) -> Result<Setup> {
    let setup = cli.setup()?;
    Game::new(&setup)?;
    Ok(setup)
}

async fn show(cli: &Cli, opening: Opening) -> Result<()> {
    // So that peers are told when the window is closed.
    prevent_quit();
    let mut view = View::new()?;
    match opening {
        Opening::Match(play) => match_screen::show(&mut view, *play).await,
        Opening::Replay(recording) => replay_screen::show(&mut view, *recording).await,
        Opening::Menu(mut setup) => {
            while !is_quit_requested() && menu::show(&mut view, &mut setup).await? {
                setup.seed = cli.seed.unwrap_or_else(|| (miniquad::date::now() * 1000.0) as u64);
                // The file may have been edited since it was last read. If it has a mistake, the match will say so.
                if let Ok(latest) = playable_setup(cli) {
                    setup.level = latest.level;
                }
                match_screen::show(&mut view, Play::start(cli, &setup)?).await?;
            }
            Ok(())
        }
    }
}

/// Turns the display's frames into the game's.
#[derive(Default)]
struct Metronome {
    /// In the game's frames.
    owed: f32,
}

impl Metronome {
    /// How many frames to run now. A machine that cannot keep up plays slowly.
    fn beats(&mut self, speed: f32) -> usize {
        self.owed += get_frame_time().min(0.2) * speed / DT;
        let beats = self.owed.floor();
        self.owed -= beats;
        beats as usize
    }

    /// How far the display is from the last frame to the next.
    fn blend(&self) -> f32 {
        self.owed
    }
}
