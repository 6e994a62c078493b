//! The `simulate` command: its progress bar and its report.

use std::time::Instant;

use anyhow::{Context, Result};
use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use serde_json::json;

use crate::cli::SimulateArgs;
use crate::simulate::simulate;

/// Runs the simulation and gives the text to print. The bar shows only if standard error is a terminal.
pub fn measure(args: &SimulateArgs) -> Result<String> {
    let rules = args.rules.rules();
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {human_pos} rounds, {eta} left")?;
    let bar = ProgressBar::new(args.rounds).with_style(style.progress_chars("#-"));
    let started = Instant::now();
    let tally = simulate(rules, args.rounds, args.seed, args.threads(), |played| bar.inc(played));
    bar.finish_and_clear();
    let tally = tally.context("could not start that many threads; try a smaller --threads")?;

    if args.json {
        let report = json!({
            "rounds": tally.rounds,
            "house_edge_percent": tally.house_edge_percent(),
            "standard_error_percent": tally.standard_error_percent(),
            "natural_percent": tally.natural_percent(),
            "seed": args.seed,
            "rules": rules,
        });
        return Ok(report.to_string());
    }
    // The speed goes apart from the result, which is the same on every run.
    let seconds = started.elapsed().as_secs_f64();
    if !bar.is_hidden() {
        eprintln!("{seconds:.2} s, {:.1} million rounds a second", tally.rounds as f64 / seconds / 1e6);
    }
    Ok([
        format!("Rules       {}", rules.phrases().join(", ")),
        format!("Rounds      {} (seed {})", HumanCount(tally.rounds), args.seed),
        format!("House edge  {:.3}% ± {:.3}", tally.house_edge_percent(), tally.standard_error_percent()),
        format!("Naturals    {:.3}%", tally.natural_percent()),
    ]
    .join("\n"))
}
