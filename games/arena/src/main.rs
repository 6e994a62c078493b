//! The arena's program.

mod program;

use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    match program::run(program::Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("sinew-arena: {error:#}");
            ExitCode::FAILURE
        }
    }
}
