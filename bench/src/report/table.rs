//! The result tables, as aligned text or as Markdown.

use super::{conditions, figure, ratio_figure};
use crate::libraries::{LIMIT, NAMES, SINEW};
use crate::runner::Outcome;

#[derive(Clone, Copy)]
enum Align {
    Left,
    Right,
}
use Align::{Left, Right};

/// The first column is always the workload.
struct Table {
    columns: Vec<(&'static str, Align)>,
    rows: Vec<Vec<String>>,
}

impl Table {
    fn header(&self) -> Vec<String> {
        self.columns.iter().map(|(title, _)| title.to_string()).collect()
    }

    fn text(&self) -> String {
        let header = self.header();
        let rows = || std::iter::once(&header).chain(&self.rows);
        let line = |row: &Vec<String>| {
            let cells = row.iter().zip(&self.columns).enumerate().map(|(column, (cell, (_, align)))| {
                let width = rows().map(|row| row[column].len()).max().unwrap_or(0);
                match align {
                    Left => format!("{cell:<width$}"),
                    Right => format!("{cell:>width$}"),
                }
            });
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned() + "\n"
        };
        rows().map(line).collect()
    }

    fn markdown(&self) -> String {
        let rule = self.columns.iter().map(|(_, align)| match align {
            Left => "---|",
            Right => "--:|",
        });
        let rows = self.rows.iter().map(|row| format!("| `{}` | {} |\n", row[0], row[1..].join(" | ")));
        format!(
            "| {} |\n|{}\n{}",
            self.header().join(" | "),
            rule.collect::<String>(),
            rows.collect::<String>()
        )
    }
}

fn summary(outcomes: &[Outcome]) -> Table {
    let columns = vec![
        ("Workload", Left),
        ("Unit", Left),
        (SINEW, Right),
        (LIMIT, Right),
        ("Best peer", Left),
        ("Its cost", Right),
        ("Ratio", Right),
        ("Target", Right),
        ("Result", Left),
    ];
    let row = |outcome: &Outcome| {
        let (spec, peer) = (outcome.workload.spec(), outcome.best_peer());
        let cells = [
            Some(spec.name.to_owned()),
            Some(spec.unit.to_owned()),
            outcome.value(SINEW).map(figure),
            outcome.value(LIMIT).map(figure),
            peer.map(|peer| peer.library.to_owned()),
            peer.map(|peer| figure(peer.value)),
            outcome.ratio().map(ratio_figure),
            spec.target.map(|target| target.to_string()),
            outcome.met().map(|met| if met { "met" } else { "missed" }.to_owned()),
        ];
        cells.map(Option::unwrap_or_default).into()
    };
    Table { columns, rows: outcomes.iter().map(row).collect() }
}

/// Every peer's cost, unless no peer ran.
fn peers(outcomes: &[Outcome]) -> Option<Table> {
    let ran = |name: &str| outcomes.iter().any(|outcome| outcome.value(name).is_some());
    let peers: Vec<&str> =
        NAMES.into_iter().filter(|&name| name != SINEW && name != LIMIT && ran(name)).collect();
    let row = |outcome: &Outcome| {
        let spec = outcome.workload.spec();
        let costs = peers.iter().map(|peer| match outcome.value(peer).map(figure) {
            Some(cost) if spec.bystanders.contains(peer) => format!("({cost})"),
            cost => cost.unwrap_or_default(),
        });
        std::iter::once(spec.name.to_owned()).chain(costs).collect()
    };
    let columns =
        std::iter::once(("Workload", Left)).chain(peers.iter().map(|&peer| (peer, Right))).collect();
    (!peers.is_empty()).then(|| Table { columns, rows: outcomes.iter().map(row).collect() })
}

fn variants(outcomes: &[Outcome]) -> Table {
    let rows = outcomes.iter().flat_map(|outcome| {
        outcome.measurements.iter().map(|case| {
            vec![
                outcome.workload.spec().name.into(),
                case.library.into(),
                case.variant.into(),
                figure(case.value),
            ]
        })
    });
    let columns = vec![("Workload", Left), ("Library", Left), ("Variant", Left), ("Cost", Right)];
    Table { columns, rows: rows.collect() }
}

fn footer(outcomes: &[Outcome]) -> String {
    let verdicts: Vec<bool> = outcomes.iter().filter_map(Outcome::met).collect();
    let met = verdicts.iter().filter(|&&met| met).count();
    let score = if verdicts.is_empty() {
        String::new()
    } else {
        format!("{met} of {} targets met. ", verdicts.len())
    };
    format!(
        "{score}Measured on {}.\nThe ratio is the best peer's cost over Sinew's. A cost in brackets is left out of it.\n",
        conditions()
    )
}

pub fn text(outcomes: &[Outcome], with_variants: bool) -> String {
    let tables = [with_variants.then(|| variants(outcomes)), peers(outcomes), Some(summary(outcomes))];
    tables.iter().flatten().map(|table| table.text() + "\n").collect::<String>() + &footer(outcomes)
}

pub fn markdown(outcomes: &[Outcome]) -> String {
    let peers = peers(outcomes).map(|table| format!("\n{}", table.markdown())).unwrap_or_default();
    let groups = outcomes.chunk_by(|a, b| a.workload.is_combined() == b.workload.is_combined());
    let summaries: String = groups.map(|group| summary(group).markdown() + "\n").collect();
    format!("{summaries}{}{peers}", footer(outcomes))
}
