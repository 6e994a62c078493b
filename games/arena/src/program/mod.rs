//! Everything around the rules: the command line, the ways to play, and the window.
#![cfg_attr(
    not(feature = "window"),
    allow(dead_code, reason = "sessions have parts that only the window shows")
)]

mod cli;
mod headless;
#[cfg(feature = "inspect")]
mod inspected;
mod play;
mod session;
#[cfg(feature = "window")]
mod window;

pub use cli::Cli;

use anyhow::Result;

pub fn run(cli: Cli) -> Result<()> {
    cli.check()?;
    if !cli.has_window() {
        return headless::run(&cli);
    }
    #[cfg(feature = "window")]
    return window::run(cli);
    #[cfg(not(feature = "window"))]
    anyhow::bail!("this build has no window; add --headless")
}
