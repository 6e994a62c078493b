//! How a world is stored, as lines of text: the Storage page, and what `stats` prints.

use sinew::reflect::View;

use crate::search::with_hidden;
use crate::text::{bytes, count, counted, shown, type_name};

pub struct SummaryLine {
    pub text: String,
    pub is_heading: bool,
    /// A query for the entities that the line counts.
    pub query: Option<String>,
}

#[derive(Default)]
struct Summary(Vec<SummaryLine>);

impl Summary {
    /// An empty section is left out.
    fn section(&mut self, heading: String, lines: impl IntoIterator<Item = (String, Option<String>)>) {
        let lines = lines.into_iter().map(|(text, query)| SummaryLine { text, is_heading: false, query });
        let mut lines = lines.peekable();
        if lines.peek().is_none() {
            return;
        }
        if !self.0.is_empty() {
            self.0.push(SummaryLine { text: String::new(), is_heading: false, query: None });
        }
        self.0.push(SummaryLine { text: heading, is_heading: true, query: None });
        self.0.extend(lines);
    }

    fn counts(&mut self, heading: &str, unit: &str, counts: impl Iterator<Item = (String, usize)>) {
        self.section(columns(heading, unit), counts.map(|(name, number)| (row(&name, number), None)));
    }
}

fn columns(name: &str, figure: &str) -> String {
    format!("{name:<44} {figure:>11}")
}

fn row(name: &str, number: usize) -> String {
    columns(&format!("  {name}"), &count(number))
}

/// It costs the number of types and tables, not of entities.
pub fn summarize(view: View<'_>) -> Vec<SummaryLine> {
    let report = view.report();
    let mut summary = Summary::default();

    let next: Vec<String> = report.next_ids.iter().take(4).map(ToString::to_string).collect();
    let slots =
        [("living", report.living), ("recycled slots", report.recycled), ("retired slots", report.retired)];
    let slots = slots.into_iter().map(|(name, number)| row(name, number));
    let slots = slots.chain([format!("  next ids: {}", next.join(", "))]);
    summary.section("Entities".to_owned(), slots.map(|line| (line, None)));

    let components = report.components.iter().map(|component| {
        let line = row(&type_name(component.name), component.holders);
        let line = format!("{line} {:>5}  {}", component.id, component.storage);
        (line, Some(with_hidden(&report, component.name)))
    });
    summary.section(format!("{} {:>5}  storage", columns("Components", "holders"), "id"), components);

    let relations = report.relations.iter().map(|&(name, links)| {
        (row(&type_name(name), links), Some(with_hidden(&report, &format!("({name}, *)"))))
    });
    summary.section(columns("Relations", "links"), relations);

    let tables = report.tables.iter().enumerate().map(|(index, table)| {
        let names: Vec<String> = table.components.iter().map(|name| type_name(name)).collect();
        let names = if names.is_empty() { "(none)".to_owned() } else { names.join(", ") };
        (format!("  {index:<5} {:>10} {:>10}  {names}", count(table.rows), bytes(table.bytes as u64)), None)
    });
    summary.section(format!("Tables  {:>10} {:>10}  components", "rows", "size"), tables);

    let resources = report.resources.iter().map(|(name, _)| (format!("  {}", type_name(name)), None));
    summary.section("Resources".to_owned(), resources);
    summary.counts("Events", "held", report.events.iter().map(|&(name, held)| (type_name(name), held)));
    let readers = report.readers.iter();
    let readers = readers.map(|reader| (shown(&format!("{} {}", reader.name, reader.reads)), reader.backlog));
    summary.counts("Readers", "backlog", readers);
    let heading = counted(report.cached_queries.len(), "cached query", "cached queries");
    summary.section(heading, report.cached_queries.iter().map(|query| (format!("  {}", shown(query)), None)));
    summary.0
}
