//! The command line of `sinew-inspect`.

mod commands;
mod opener;
mod serve;
mod viewer;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use sinew_term::{Exit, Script};

use opener::Opener;

const EXAMPLES: &str = "\
Examples:
  sinew-inspect save.json
  sinew-inspect match.replay
  sinew-inspect query save.json 'Health.hp < 10, !Player'
  sinew-inspect diff before.json after.json
  sinew-inspect serve ours.sav theirs.sav
  sinew-inspect convert save.json save.bin
  sinew-inspect convert match.replay moment.json --frame 120

Exit status: 0, or 1 if `diff` finds a difference, or 2 for an error.";

/// See inside a Sinew save or replay. None of the game's types are needed.
#[derive(Parser)]
#[command(name = "sinew-inspect", version, after_help = EXAMPLES)]
#[command(override_usage = "sinew-inspect [OPTIONS] <FILE>...\n       sinew-inspect [OPTIONS] <COMMAND>")]
#[command(arg_required_else_help = true, subcommand_negates_reqs = true)]
struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The save or replay to browse. Several saves, oldest first, become the frames of the timeline
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Press these keys with no terminal and print the last screen
    #[arg(long, allow_hyphen_values = true)]
    keys: Option<Script>,
    /// Use no colour (setting NO_COLOR does the same)
    #[arg(long, global = true)]
    no_color: bool,
    /// Read files up to this size, in place of 1 GiB
    #[arg(long, value_name = "N", global = true)]
    max_bytes: Option<u64>,
    /// Take this frame of a replay, counted from 0, in place of its last
    #[arg(long, value_name = "N", global = true)]
    frame: Option<usize>,
}

impl Args {
    fn inputs(&self) -> Vec<&PathBuf> {
        match &self.command {
            None => self.files.iter().collect(),
            Some(Command::Serve { files, .. }) => files.iter().collect(),
            Some(Command::Diff { a, b }) => vec![a, b],
            Some(
                Command::Query { file, .. } | Command::Convert { input: file, .. } | Command::Stats { file },
            ) => vec![file],
        }
    }
}

#[derive(Subcommand)]
enum Command {
    /// Print the entities that match a query
    Query {
        /// The save
        file: PathBuf,
        /// Such as 'Health.hp < 10, !Player, ?Sprite', 'Goblin || Orc' or '(ChildOf, game.floor)'
        text: String,
        /// Print a JSON list, with an item for each entity
        #[arg(long)]
        json: bool,
    },
    /// Print what differs between two saves, and exit 1 if anything does
    Diff {
        /// The earlier save
        a: PathBuf,
        /// The later save
        b: PathBuf,
    },
    /// Rewrite a save as JSON or binary, losing nothing
    Convert {
        /// The save, in either form
        #[arg(value_name = "IN")]
        input: PathBuf,
        /// Where to write it: JSON if it ends in .json, and binary otherwise
        #[arg(value_name = "OUT")]
        output: PathBuf,
    },
    /// Show saves or a replay in a browser, at the address that it prints
    Serve {
        /// A replay, or saves, oldest first
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        /// Listen on this port of 127.0.0.1 (by default 15702 if it is free; 0 picks one)
        #[arg(long, value_name = "N")]
        port: Option<u16>,
    },
    /// Summarise a save: its entities, components, tables and relations
    Stats {
        /// The save
        file: PathBuf,
    },
}

/// The `main` of the program. It is here to share the scene's private parts, and is no part of the API.
pub fn run_program() -> ExitCode {
    let args: Args = sinew_term::parse_args();
    let mut differ = false;
    let status = sinew_term::main(|| {
        let opener = Opener::new(args.max_bytes, args.frame, &args.inputs())?;
        anyhow::ensure!(
            args.command.is_none() || (args.keys.is_none() && args.files.is_empty()),
            "a command takes its files after its name, and no --keys"
        );
        match args.command {
            None => return viewer::run(args.files, opener, args.keys, args.no_color),
            Some(Command::Query { file, text, json }) => commands::query(&file, &opener, &text, json)?,
            Some(Command::Diff { a, b }) => differ = commands::diff(&a, &b, &opener)?,
            Some(Command::Convert { input, output }) => commands::convert(&input, &output, &opener)?,
            Some(Command::Serve { files, port }) => serve::run(&files, &opener, port)?,
            Some(Command::Stats { file }) => commands::stats(&file, &opener)?,
        }
        Ok(Exit::Quit)
    });
    if differ { ExitCode::from(1) } else { status }
}
