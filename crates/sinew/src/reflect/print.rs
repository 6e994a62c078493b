//! How reports print.
//!
//! Names and values may come from a file, and a terminal would obey any control codes in them. So all such text
//! goes through [`printable`], and only then is it measured and set in columns.

use super::{Datum, EntityReport, ScheduleReport, Storage, SystemReport, WorldReport};
use crate::error::printable;
use std::fmt::{self, Display, Formatter};

/// A name wider than this does not widen its column.
const WIDEST_COLUMN: usize = 48;

fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

fn shown(value: Datum<'_>) -> String {
    if value.is_tag() { String::new() } else { format!("{value}") }
}

/// Writes a title and a row of aligned cells for each item, each on a new line, or nothing if there are no items.
fn section<T, const COLUMNS: usize>(
    f: &mut Formatter<'_>,
    title: &str,
    items: impl IntoIterator<Item = T>,
    cells: impl Fn(T) -> [String; COLUMNS],
) -> fmt::Result {
    let rows: Vec<_> =
        items.into_iter().map(|item| cells(item).map(|cell| printable(&cell).into_owned())).collect();
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.filter(|&width| width <= WIDEST_COLUMN).max().unwrap_or(0)
    });
    if !rows.is_empty() {
        write!(f, "\n{title}")?;
    }
    rows.iter().try_for_each(|row| {
        let line: String = row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}")).collect();
        write!(f, "\n{}", line.trim_end())
    })
}

impl Display for Storage {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Storage::Table => "table",
            Storage::Tag => "tag",
            Storage::Sparse => "sparse",
            Storage::Local => "local",
            Storage::Transient => "transient",
        })
    }
}

impl Display for EntityReport<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mask: String = self.mask.iter().map(|&has| if has { '1' } else { '0' }).collect();
        writeln!(f, "{} {}", self.entity, printable(&self.path))?;
        write!(f, "table {}, row {}, mask {mask}", self.table, self.row)?;
        section(f, "components", &self.components, |&(name, value)| [name.into(), shown(value)])?;
        section(f, "links", &self.links, |link| {
            [link.relation.into(), link.target.to_string(), shown(link.value)]
        })?;
        section(f, "linked from", &self.linked_from, |&(name, count)| [name.into(), counted(count, "source")])
    }
}

impl Display for WorldReport<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let WorldReport { living, recycled, retired, .. } = self;
        writeln!(f, "entities: {living} living, {recycled} recycled, {retired} retired")?;
        let next_ids: Vec<_> = self.next_ids.iter().map(ToString::to_string).collect();
        write!(f, "next ids: {}", next_ids.join(", "))?;
        section(f, "components", &self.components, |each| {
            [each.id.to_string(), each.name.into(), each.storage.to_string(), counted(each.holders, "holder")]
        })?;
        section(f, "tables", self.tables.iter().enumerate(), |(at, table)| {
            let components = format!("[{}]", table.components.join(", "));
            [at.to_string(), counted(table.rows, "row"), counted(table.bytes, "byte"), components]
        })?;
        section(f, "relations", &self.relations, |&(name, links)| [name.into(), counted(links, "link")])?;
        section(f, "resources", &self.resources, |&(name, value)| [name.into(), shown(value)])?;
        section(f, "events", &self.events, |&(name, held)| [name.into(), format!("{held} held")])?;
        section(f, "cached queries", &self.cached_queries, |text| [text.clone()])?;
        section(f, "readers", &self.readers, |each| {
            [each.name.into(), each.reads.clone(), format!("{} unseen", each.backlog)]
        })
    }
}

fn counts(is_enabled: bool, runs: u64, skips: u64) -> String {
    let state = if is_enabled { "" } else { "disabled, " };
    format!("{state}{}, {}", counted(runs, "run"), counted(skips, "skip"))
}

fn write_system(f: &mut Formatter<'_>, system: &SystemReport) -> fmt::Result {
    write!(f, "\n  {}: {}", printable(&system.name), counts(system.is_enabled, system.runs, system.skips))?;
    if let Some(time) = system.timing {
        write!(f, ", last {:.1?}, mean {:.1?}, max {:.1?}", time.last, time.mean, time.max)?;
    }
    for (title, list) in [("after", &system.after), ("reads", &system.reads), ("writes", &system.writes)] {
        if !list.is_empty() {
            write!(f, "\n    {title} {}", printable(&list.join(", ")))?;
        }
    }
    Ok(())
}

impl Display for ScheduleReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "schedule {}", printable(&self.name))?;
        for phase in &self.phases {
            if phase.path.is_empty() {
                write!(f, "\n(no phase)")?;
            } else {
                let counts = counts(phase.is_enabled, phase.runs, phase.skips);
                write!(f, "\n{}: {counts}", printable(&phase.path))?;
            }
            if let Some(step) = phase.fixed_step {
                write!(f, ", every {step} s")?;
            }
            phase.systems.iter().try_for_each(|system| write_system(f, system))?;
        }
        Ok(())
    }
}
