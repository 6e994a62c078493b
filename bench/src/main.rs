//! Measures Sinew beside its peers. See `README.md` for the method.

mod clock;
mod heap;
mod libraries;
mod report;
mod runner;
mod scenario;
mod together;
mod workload;

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use crate::runner::{Case, Outcome};
use crate::workload::Workload;

/// Measures Sinew beside its peers and prints the best peer's cost divided by Sinew's.
#[derive(Parser)]
struct Options {
    /// Run only these workloads
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Run only these libraries
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',')]
    library: Vec<String>,
    /// Interleaved rounds; each value is the median over them
    #[arg(long, value_name = "N", default_value = "7")]
    rounds: NonZeroUsize,
    /// Whole runs; each workload is reported from the run with its median ratio
    #[arg(long, value_name = "N", default_value = "1")]
    runs: NonZeroUsize,
    /// Also print every variant, not only each library's fastest
    #[arg(long)]
    variants: bool,
    /// Write one row per workload and library as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the tables as Markdown
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
    /// Draw each ratio as a bar
    #[arg(long, value_name = "FILE.svg")]
    chart: Option<PathBuf>,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<()> {
    let cases = select(&options.only, &options.library)?;
    type Render = fn(&[Outcome]) -> String;
    let files: [(_, Render); 3] = [
        (&options.json, report::json),
        (&options.markdown, report::markdown),
        (&options.chart, report::chart),
    ];
    let files: Vec<_> = files.iter().filter_map(|(path, render)| Some((path.as_deref()?, render))).collect();
    for (path, _) in &files {
        check_destination(path)?;
    }
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build, so its times mean nothing; pass --release");
    }
    if !heap::SUPPORTED {
        eprintln!("warning: without glibc the heap is not kept warm, and `memory` is left out");
    }

    heap::warm();
    let mut by_workload: Vec<Vec<Outcome>> = Workload::ALL.iter().map(|_| Vec::new()).collect();
    for _ in 0..options.runs.get() {
        for (&workload, runs) in Workload::ALL.iter().zip(&mut by_workload) {
            let cases: Vec<Case> = cases.iter().filter(|case| case.workload == workload).copied().collect();
            if !cases.is_empty() {
                show_progress(workload.spec().name);
                let outcome = runner::measure(workload, &cases, options.rounds.get());
                show_progress("");
                runs.push(outcome?);
            }
        }
    }
    let outcomes: Vec<Outcome> = by_workload.into_iter().filter_map(report::median_run).collect();

    // The table comes first, so that a file that cannot be written does not lose the run.
    let printed = io::stdout().write_all(report::text(&outcomes, options.variants).as_bytes());
    for (path, render) in files {
        std::fs::write(path, render(&outcomes))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    match printed {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot print the table"),
        _ => Ok(()),
    }
}

/// The cases of the named workloads and libraries. An empty list names them all.
fn select(workloads: &[String], libraries: &[String]) -> Result<Vec<Case>> {
    let known: Vec<&str> = Workload::ALL.iter().map(|workload| workload.spec().name).collect();
    for name in workloads {
        ensure!(
            known.contains(&name.as_str()),
            "no workload is named {name:?}; there are: {}",
            known.join(", ")
        );
    }
    let mut cases = libraries::cases();
    for name in libraries {
        let known = libraries::NAMES;
        ensure!(
            known.contains(&name.as_str()),
            "no library is named {name:?}; there are: {}",
            known.join(", ")
        );
        ensure!(
            cases.iter().any(|case| case.library == name),
            "this build leaves out {name}; build with --features {name}"
        );
    }
    let wanted = |names: &[String], name| names.is_empty() || names.iter().any(|wanted| wanted == name);
    cases.retain(|case| wanted(workloads, case.workload.spec().name) && wanted(libraries, case.library));
    cases.retain(|case| heap::SUPPORTED || case.workload != Workload::Memory);
    ensure!(!cases.is_empty(), "none of the chosen libraries runs any of the chosen workloads");
    Ok(cases)
}

/// Catches a mistyped path before the run and not after it.
fn check_destination(path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
    if let Some(folder) = path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        ensure!(folder.is_dir(), "cannot write {}: there is no folder {}", path.display(), folder.display());
    }
    Ok(())
}

fn show_progress(name: &str) {
    if io::stderr().is_terminal() {
        eprint!("\r\x1b[K{name}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_name_is_an_error_that_lists_the_known_ones() {
        let error = select(&["spwan".into()], &[]).err().unwrap().to_string();
        assert!(
            error.starts_with("no workload is named \"spwan\"; there are: spawn, spawn_batch"),
            "{error}"
        );
        let error = select(&[], &["specs".into()]).err().unwrap().to_string();
        assert!(error.starts_with("no library is named \"specs\"; there are: sinew, limit"), "{error}");
    }

    #[test]
    fn selection_keeps_only_what_is_named() {
        let cases = select(&["spawn".into(), "get".into()], &["limit".into()]).unwrap();
        let found: Vec<_> = cases.iter().map(|case| (case.library, case.workload)).collect();
        assert_eq!(found, [("limit", Workload::Spawn), ("limit", Workload::Get)]);
    }

    #[test]
    fn sinew_runs_every_workload_and_the_limit_checks_each_single_one() {
        let cases = libraries::cases();
        for (&workload, library) in
            Workload::ALL.iter().flat_map(|workload| [(workload, "sinew"), (workload, "limit")])
        {
            let found = cases.iter().any(|case| (case.library, case.workload) == (library, workload));
            assert!(found || (library == "limit" && workload.is_combined()), "{library} lacks {workload:?}");
        }
    }
}
