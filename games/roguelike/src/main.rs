//! The command line of the roguelike.
#![forbid(unsafe_code)]

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use sinew_roguelike::{Content, Game, Plan, Play, smoke};
use sinew_term::{Exit, PlayArgs, warn_ignored_flags};

/// A five-floor roguelike in which any turn can be taken back. Press ? in the game for help.
#[derive(Parser)]
#[command(version)]
struct Args {
    #[command(flatten)]
    play: PlayArgs,
    /// Draw floor 1 yourself, with # . @ g O a s G ! x $ and >
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Add or change monsters and items with a scene file; give it again for more
    #[arg(long = "mod", value_name = "FILE")]
    mods: Vec<PathBuf>,
    /// Run the built-in scenarios, and exit 1 if one fails
    #[arg(long)]
    smoke: bool,
    #[command(flatten)]
    web: sinew_inspect::InspectArgs,
}

fn main() -> ExitCode {
    let args: Args = sinew_term::parse_args();
    if !args.smoke {
        return sinew_term::main(|| play(&args));
    }
    let flags = [
        ("--seed", args.play.seed.is_some()),
        ("--map", args.map.is_some()),
        ("--mod", !args.mods.is_empty()),
        ("--keys", args.play.keys.is_some()),
        ("--save", args.play.save.is_some()),
        ("--new", args.play.new),
        ("--inspect", args.web.inspect.is_some()),
    ];
    warn_ignored_flags(&flags, "--smoke plays its own games");
    smoke()
}

fn play(args: &Args) -> Result<Exit> {
    let slot = args.play.save_slot("sinew-roguelike", "save.json")?;
    let game = match slot.as_ref().and_then(|slot| slot.resume_from()) {
        Some(save) => Game::load(save).context("cannot resume (the file is untouched; --new starts over)")?,
        None => {
            let content =
                args.mods.iter().try_fold(Content::standard()?, |content, it| content.with_mod(it))?;
            let species = content.species()?;
            let read =
                |map: &PathBuf| Plan::read(map, &species).with_context(|| format!("map {}", map.display()));
            Game::with(content, args.play.seed(), args.map.as_ref().map(read).transpose()?)?
        }
    };
    let resumes = slot.as_ref().is_some_and(|slot| slot.resume_from().is_some());
    let other_seed = args.play.seed.is_some_and(|seed| Some(seed) != game.seed());
    let notice = warn_ignored_flags(
        &[
            ("--map", resumes && args.map.is_some()),
            ("--mod", resumes && !args.mods.is_empty()),
            ("--seed", other_seed),
        ],
        "this is your saved game. Add --new to start over, which keeps it as a backup",
    );
    args.web.attach(Play::new(game, slot).with_notice(notice).into_app())?.play(&args.play)
}
