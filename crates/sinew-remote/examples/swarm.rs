//! Runs seven systems over a million mixed entities, and prints a checksum that is the same on any
//! number of threads.
//!
//! ```sh
//! cargo run --release --example swarm -- --entities 1000 --frames 50 --seed 1
//! ```

#[path = "swarm/rules.rs"]
mod rules;
#[path = "swarm/simulation.rs"]
mod simulation;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use clap::{Parser, value_parser};
use indicatif::{ProgressBar, ProgressStyle};

use crate::rules::Screen;
use crate::simulation::Simulation;

const USUAL_FRAMES: u32 = 100;
const INSPECTED_FRAME: Duration = Duration::from_micros(16_667);

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Runs seven systems over a swarm of entities, then prints the time per frame and a checksum.
#[derive(Debug, Parser)]
#[command(name = "swarm", allow_negative_numbers = true)]
struct Options {
    /// Entities in the swarm, at most 100 million
    #[arg(long, value_name = "N", default_value_t = 1_000_000, value_parser = value_parser!(u32).range(..=100_000_000))]
    entities: u32,
    /// Frames to run [default: 100, or with --inspect until it is interrupted]
    #[arg(long, value_name = "N")]
    frames: Option<u32>,
    /// Seed of the entities' starting values
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// Threads to use, at most 1,024 [default: one per core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Serve the web inspector, on this port (by default 15702 if it is free; 0 picks one), at up to 60 frames a second
    #[arg(long, value_name = "PORT")]
    inspect: Option<Option<u16>>,
}

fn main() -> ExitCode {
    let options = Options::parse();
    // The bar goes to standard error, and only if that is a terminal.
    let progress = if options.inspect.is_some() { ProgressBar::hidden() } else { ProgressBar::no_length() };
    let printed =
        run(&options, &progress).and_then(|summary| match io::stdout().write_all(summary.as_bytes()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        });
    if let Err(error) = printed {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// Runs the swarm on a pool of the chosen size, and returns the lines to print.
fn run(options: &Options, progress: &ProgressBar) -> Result<String, Failure> {
    let &Options { entities, frames, seed, threads, inspect } = options;
    let frames = frames.unwrap_or(if inspect.is_some() { u32::MAX } else { USUAL_FRAMES });
    progress.set_length(frames.into());
    // Zero leaves the choice to rayon.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).build();
    let pool = pool.map_err(|error| format!("cannot start the threads: {error}"))?;
    progress.set_style(ProgressStyle::with_template("frame {pos}/{len} {wide_bar} {eta} left")?);
    progress.tick();

    pool.install(|| {
        let (mut simulation, mut screen) = (Simulation::new(entities, seed)?, Screen::default());
        let mut remote =
            inspect.map(|port| sinew_remote::RemoteOptions::new().port(port).start()).transpose()?;
        let mut time = Duration::ZERO;
        while simulation.schedule.runs() < frames.into() {
            let Simulation { world, schedule } = &mut simulation;
            if remote.as_mut().is_some_and(|remote| !remote.poll_with(world, schedule, &mut screen)) {
                continue;
            }
            let start = Instant::now();
            simulation.step(&mut screen)?;
            time += start.elapsed();
            if remote.is_some() {
                thread::sleep(INSPECTED_FRAME.saturating_sub(start.elapsed()));
            }
            progress.inc(1);
        }
        let frame_time = time.checked_div(frames);
        progress.finish_and_clear();

        let lines = [
            format!(
                "entities {entities}, frames {frames}, seed {seed}, threads {}",
                pool.current_num_threads()
            ),
            format!("time per frame {}", frame_time.map_or("none".into(), |time| format!("{time:.2?}"))),
            format!("instruction set {}", simulation.world.instruction_set()),
            format!("checksum {}", simulation.checksum(&screen)),
        ];
        Ok(lines.join("\n") + "\n")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(flags: &str) -> Result<Options, clap::Error> {
        Options::try_parse_from(["swarm"].into_iter().chain(flags.split(' ')))
    }

    fn last_line(flags: &str) -> String {
        let summary = run(&parse(flags).unwrap(), &ProgressBar::hidden()).unwrap();
        summary.lines().last().unwrap().to_owned()
    }

    #[test]
    fn reaches_the_reference_checksum_on_any_number_of_threads() {
        for threads in [1, 2, 8] {
            let line = last_line(&format!("--entities 1000 --frames 50 --seed 1 --threads {threads}"));
            assert_eq!(line, format!("checksum {}", rules::REFERENCE_CHECKSUM), "{threads} threads");
        }
    }

    #[test]
    fn a_swarm_large_enough_to_be_split_is_the_same_on_any_number_of_threads() {
        let [one, eight] =
            [1, 8].map(|threads| last_line(&format!("--entities 50000 --frames 4 --threads {threads}")));
        assert_eq!(one, eight);
    }

    #[test]
    fn being_inspected_changes_nothing() {
        assert_eq!(
            last_line("--entities 100 --frames 3 --inspect 0"),
            last_line("--entities 100 --frames 3")
        );
    }

    #[test]
    fn runs_with_nothing_to_do() {
        assert_eq!(last_line("--entities 0 --frames 3"), "checksum 0");
        assert_eq!(last_line("--entities 0 --frames 0"), "checksum 0");
    }

    #[test]
    fn a_bad_value_is_refused_with_its_flag_named() {
        for flags in
            ["--threads 0", "--entities -5", "--entities 100000001", "--frames many", "--seed 4294967296"]
        {
            let (flag, value) = flags.split_once(' ').unwrap();
            let error = parse(flags).unwrap_err().to_string();
            assert!(error.contains(&format!("invalid value '{value}' for '{flag} <N>'")), "{error}");
        }
    }
}
