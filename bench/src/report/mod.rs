//! Turns outcomes into tables, JSON and a chart.

mod chart;
mod table;

use serde::Serialize;

pub use self::chart::chart;
pub use self::table::{markdown, text};
use crate::libraries::{LIMIT, NAMES, SINEW};
use crate::runner::{Measurement, Outcome};

impl Outcome {
    fn fastest(&self, wanted: impl Fn(&str) -> bool) -> Option<&Measurement> {
        let candidates = self.measurements.iter().filter(|measurement| wanted(measurement.library));
        candidates.min_by(|a, b| a.value.total_cmp(&b.value))
    }

    /// The cost of a library's fastest variant.
    fn value(&self, library: &str) -> Option<f64> {
        self.fastest(|name| name == library).map(|measurement| measurement.value)
    }

    fn best_peer(&self) -> Option<&Measurement> {
        let bystanders = self.workload.spec().bystanders;
        self.fastest(|name| name != SINEW && name != LIMIT && !bystanders.contains(&name))
    }

    /// The best peer's cost over Sinew's.
    fn ratio(&self) -> Option<f64> {
        Some(self.best_peer()?.value / self.value(SINEW)?)
    }

    fn met(&self) -> Option<bool> {
        Some(self.ratio()? >= self.workload.spec().target?)
    }
}

/// Of one workload's runs, the one with the median ratio, or the lower of two. Without a peer it goes by Sinew's cost.
pub fn median_run(mut runs: Vec<Outcome>) -> Option<Outcome> {
    let merit = |run: &Outcome| run.ratio().or(run.value(SINEW).map(f64::recip)).unwrap_or_default();
    runs.sort_by(|a, b| merit(a).total_cmp(&merit(b)));
    let middle = runs.len().checked_sub(1)? / 2;
    Some(runs.swap_remove(middle))
}

pub fn json(outcomes: &[Outcome]) -> String {
    #[derive(Serialize)]
    struct Row {
        workload: &'static str,
        library: &'static str,
        value: f64,
        checksum: u64,
    }
    let rows: Vec<Row> = outcomes
        .iter()
        .flat_map(|outcome| {
            let (workload, checksum) = (outcome.workload.spec().name, outcome.checksum);
            NAMES.iter().filter_map(move |&library| {
                Some(Row { workload, library, value: outcome.value(library)?, checksum })
            })
        })
        .collect();
    serde_json::to_string_pretty(&rows).expect("rows hold only strings and numbers") + "\n"
}

/// How many decimals leave `value` three significant digits.
fn decimals(value: f64) -> usize {
    [100.0, 10.0, 1.0, 0.1].iter().filter(|&&step| value < step).count()
}

fn figure(value: f64) -> String {
    format!("{value:.*}", decimals(value))
}

/// Rounds down, so that a missed target never prints as reached.
fn ratio_figure(ratio: f64) -> String {
    let decimals = decimals(ratio).min(2);
    let scale = 10_f64.powi(decimals as i32);
    format!("{:.decimals$}", (ratio * scale).floor() / scale)
}

/// What the figures were measured on.
fn conditions() -> String {
    let threads = rayon::current_num_threads();
    let build = if cfg!(target_feature = "avx2") { "built with AVX2" } else { "built without AVX2" };
    format!("{}, {threads} threads, {build}", std::env::consts::ARCH)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::Workload;

    fn outcome(workload: Workload, values: &[(&'static str, f64)]) -> Outcome {
        let measurements =
            values.iter().map(|&(library, value)| Measurement { library, variant: "plain", value });
        Outcome { workload, checksum: u64::MAX, measurements: measurements.collect() }
    }

    fn outcomes() -> [Outcome; 2] {
        [
            outcome(Workload::Spawn, &[("sinew", 10.0), ("limit", 1.0), ("hecs", 50.0), ("hecs", 19.999)]),
            outcome(Workload::Fragmented, &[("sinew", 1.0), ("legion", 2.0), ("sparsey", 0.5)]),
        ]
    }

    #[test]
    fn the_ratio_takes_the_fastest_variant_of_the_best_compared_peer() {
        let report = markdown(&outcomes());
        assert!(
            report.contains("| `spawn` | ns/entity | 10.0 | 1.00 | hecs | 20.0 | 1.99 | 2 | missed |"),
            "{report}"
        );
        assert!(
            report.contains("| `fragmented` | ns/entity | 1.00 |  | legion | 2.00 | 2.00 | 1.3 | met |"),
            "{report}"
        );
        assert!(report.contains("(0.500)") && report.contains("1 of 2 targets met"), "{report}");
    }

    #[test]
    fn several_runs_give_the_one_with_the_median_ratio() {
        let run = |(own, peer)| outcome(Workload::Spawn, &[("sinew", own), ("hecs", peer)]);
        let runs = [(2.0, 10.0), (1.0, 1.0), (4.0, 8.0)];
        assert_eq!(median_run(runs.map(run).into()).unwrap().ratio(), Some(2.0));
        assert_eq!(median_run(runs[..2].iter().copied().map(run).collect()).unwrap().ratio(), Some(1.0));
    }

    #[test]
    fn json_has_one_row_per_workload_and_library() {
        let rows: Vec<serde_json::Value> = serde_json::from_str(&json(&outcomes())).unwrap();
        assert_eq!(rows.len(), 6);
        let hecs = serde_json::json!({"workload": "spawn", "library": "hecs", "value": 19.999, "checksum": u64::MAX});
        assert_eq!(rows[2], hecs);
    }

    #[test]
    fn the_chart_gives_each_ratio() {
        let svg = chart(&outcomes());
        assert!(svg.contains(">1.99<") && svg.contains(">2.00<"), "{svg}");
    }
}
