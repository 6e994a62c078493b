//! An SVG bar chart of each workload's ratio, in columns, on a logarithmic axis.

use super::{conditions, ratio_figure};
use crate::runner::Outcome;

const COLUMNS: usize = 3;
const COLUMN_WIDTH: f64 = 380.0;
/// Where a column's axis starts and ends, from its left edge.
const AXIS: [f64; 2] = [176.0, 336.0];
/// The powers of two at those ends. A longer bar is cut there, and its figure tells the rest.
const EXPONENTS: [i32; 2] = [-2, 4];
const TOP: f64 = 76.0;
const ROW: f64 = 16.0;
const AHEAD: &str = "#0072b2";
const BEHIND: &str = "#d55e00";

pub fn chart(outcomes: &[Outcome]) -> String {
    let bar = |outcome: &Outcome| Some((outcome.workload.spec().name, outcome.ratio()?));
    let bars: Vec<_> = outcomes.iter().filter_map(bar).collect();
    let rows = bars.len().div_ceil(COLUMNS).max(1);
    let (width, height) = (COLUMN_WIDTH * COLUMNS as f64, TOP + ROW * rows as f64 + 16.0);
    let mut lines = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}" font-family="sans-serif" font-size="11" fill="#222" role="img">"##
        ),
        "<title>The best peer's cost divided by Sinew's, per workload</title>".to_owned(),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        r#"<text x="16" y="24" font-size="15" font-weight="bold">The best peer's cost divided by Sinew's</text>"#.to_owned(),
        format!(r#"<text x="16" y="43">Right of 1×, Sinew is ahead. Measured on {}.</text>"#, conditions()),
    ];
    for (column, bars) in bars.chunks(rows).enumerate() {
        draw_column(COLUMN_WIDTH * column as f64, bars, &mut lines);
    }
    lines.join("\n") + "\n</svg>\n"
}

fn draw_column(left: f64, bars: &[(&str, f64)], lines: &mut Vec<String>) {
    let [low, high] = EXPONENTS.map(f64::from);
    let share = |ratio: f64| (ratio.log2().clamp(low, high) - low) / (high - low);
    let x = |ratio: f64| left + AXIS[0] + share(ratio) * (AXIS[1] - AXIS[0]);
    let bottom = TOP + ROW * bars.len() as f64;
    for ratio in (EXPONENTS[0]..=EXPONENTS[1]).step_by(2).map(|exponent| 2_f64.powi(exponent)) {
        let (x, stroke) = (x(ratio), if ratio == 1.0 { "#666" } else { "#ddd" });
        lines.push(format!(r#"<path d="M{x:.1} {TOP}V{bottom}" stroke="{stroke}"/>"#));
        lines.push(format!(r#"<text x="{x:.1}" y="{}" text-anchor="middle">{ratio}×</text>"#, TOP - 6.0));
    }
    for (row, &(workload, ratio)) in bars.iter().enumerate() {
        let (top, colour) = (TOP + ROW * row as f64 + 3.0, if ratio >= 1.0 { AHEAD } else { BEHIND });
        let (start, length) = (x(ratio.min(1.0)), (x(ratio) - x(1.0)).abs().max(1.0));
        let baseline = top + 9.0;
        lines.extend([
            format!(
                r#"<text x="{}" y="{baseline}" text-anchor="end">{workload}</text>"#,
                left + AXIS[0] - 6.0
            ),
            format!(r#"<rect x="{start:.1}" y="{top}" width="{length:.1}" height="10" fill="{colour}"/>"#),
            format!(r#"<text x="{}" y="{baseline}">{}</text>"#, left + AXIS[1] + 6.0, ratio_figure(ratio)),
        ]);
    }
}
