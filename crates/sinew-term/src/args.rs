//! The command-line flags that every game shares.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Context as _;
use directories::ProjectDirs;

use crate::{Result, SaveSlot, Script, exit, printable};

/// Parses the command line as [`clap::Parser::parse`] does, except that an error shows the control
/// characters in an argument as text. A mistake exits with status 2.
///
/// ```no_run
/// let args: sinew_term::PlayArgs = sinew_term::parse_args();
/// ```
pub fn parse_args<T: clap::Parser>() -> T {
    let error = match T::try_parse() {
        Ok(args) => return args,
        Err(error) => error,
    };
    // clap quotes arguments in many parts of a message, so it is handed harmless ones to complain of.
    let harmless = |arg: OsString| printable(&arg.to_string_lossy()).into_owned();
    if let Err(again) = T::try_parse_from(std::env::args_os().map(harmless)) {
        again.exit();
    }
    exit::say(&error.to_string());
    std::process::exit(error.exit_code())
}

/// Tells the player, on standard error, of flags that were given and have no effect. Each comes with whether
/// it was given. The line is also returned, for the game to show, since its screen will soon cover it.
///
/// ```
/// let line = sinew_term::warn_ignored_flags(&[("--seed", true), ("--map", false)], "a save was resumed");
/// assert_eq!(line.unwrap(), "Ignoring --seed: a save was resumed.");
/// ```
pub fn warn_ignored_flags(flags: &[(&str, bool)], reason: &str) -> Option<String> {
    let given: Vec<&str> = flags.iter().filter(|&&(_, is_given)| is_given).map(|&(flag, _)| flag).collect();
    let line = (!given.is_empty()).then(|| format!("Ignoring {}: {reason}.", given.join(" and ")));
    line.inspect(|line| exit::say(line))
}

// The comments on the fields are the text of `--help`.
/// The flags that [`App::play`](crate::App::play) acts on. [Parse](parse_args) them alone, or add them to
/// a game's own with `#[command(flatten)]`.
#[derive(clap::Parser, Clone, Debug, Default)]
#[command(about = None, long_about = None)]
#[non_exhaustive]
pub struct PlayArgs {
    /// The seed of a new game (random by default, 0 with --keys)
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Play these keys with no terminal and print the last frame
    #[arg(long, value_name = "KEYS", allow_hyphen_values = true)]
    #[arg(help = "Play these keys with no terminal and print the last frame. \
                  Spell other keys <left>, <right>, <up>, <down>, <enter> and <esc>, and a click <click-X-Y>")]
    pub keys: Option<Script>,
    /// With --keys, print the state as JSON instead of the frame
    #[arg(long, requires = "keys")]
    pub json: bool,
    /// Resume from this file if it exists, and save to it (by default a file in your data folder; none
    /// with --keys)
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Start over instead of resuming
    #[arg(long)]
    pub new: bool,
    /// Use no colour (setting NO_COLOR does the same)
    #[arg(long)]
    pub no_color: bool,
}

impl PlayArgs {
    /// The seed given, else 0 with `--keys`, else a random one that is short enough to share. Every call
    /// in one process gives the same.
    pub fn seed(&self) -> u64 {
        static RANDOM: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(()) % 1_000_000_000);
        match (self.seed, &self.keys) {
            (Some(seed), _) => seed,
            (None, Some(_)) => 0,
            (None, None) => *RANDOM,
        }
    }

    /// Where the game is saved: the file given, else nowhere with `--keys`, else `file_name` in the
    /// user's data folder for `game`.
    ///
    /// This makes the folder, and checks that it can be written and that no other game has the file, so
    /// that the player hears of trouble before playing rather than on leaving.
    pub fn save_slot(&self, game: &str, file_name: &str) -> Result<Option<SaveSlot>> {
        let path = match (&self.save, &self.keys) {
            (Some(path), _) => path.clone(),
            (None, Some(_)) => return Ok(None),
            (None, None) => ProjectDirs::from("", "", game)
                .context("there is no home folder to save in; name a file with --save")?
                .data_dir()
                .join(file_name),
        };
        let slot = SaveSlot::claim(&path, !self.new);
        slot.map(Some).with_context(|| format!("cannot save to {}", path.display()))
    }
}
