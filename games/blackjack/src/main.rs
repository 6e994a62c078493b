//! Blackjack in the terminal, with a career of three casinos and an odds simulator.
//!
//! Start reading at `game/systems/mod.rs`, which lists a round from the bet to the payout.
#![forbid(unsafe_code)]

mod art;
mod career;
mod cli;
mod felt;
mod game;
mod odds;
mod report;
mod rules;
mod scenes;
mod session;
mod simulate;
mod strategy;

use std::process::ExitCode;

use sinew_term::Exit;

use crate::cli::{Cli, Command};
use crate::session::Session;

fn main() -> ExitCode {
    let cli: Cli = sinew_term::parse_args();
    sinew_term::main(|| match &cli.command {
        Some(Command::Simulate(args)) => sinew_term::print(odds::measure(args)?).map(|()| Exit::Quit),
        None => cli.web.attach(scenes::app(Session::open(&cli)?))?.play(&cli.play),
    })
}
