//! The subcommands, which print and exit.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context as _, bail};
use indicatif::{ProgressBar, ProgressStyle};
use sinew::reflect::{Datum, Matches, View};
use sinew::save::{Format, SaveFile, Value};
use sinew::{Entity, Error};
use sinew_term::{Result, printable};

use super::opener::{Opener, unread_remark};
use crate::changes::{Changes, Sign};
use crate::summary::summarize;
use crate::text;

/// A file that opens sooner than this shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(150);

/// Opens a save, with a bar on standard error if that is a terminal.
pub fn open(path: &Path, opener: &Opener) -> Result<SaveFile> {
    let style = ProgressStyle::with_template("Opening {msg} {bar:30} {percent}%")?.progress_chars("#-");
    let name = text::shown(&path.to_string_lossy());
    let (bar, start) = (ProgressBar::new(1000).with_style(style).with_message(name), Instant::now());
    let opened = opener.save(path, |fraction| {
        if start.elapsed() > QUIET_TIME {
            bar.set_position((fraction * 1000.0) as u64);
        }
    });
    bar.finish_and_clear();
    opened
}

/// Streams to standard output. A reader that has had enough is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
    // The engine knows which characters the terminal can show.
    if io::stdout().is_terminal() {
        let mut text = Vec::new();
        write(&mut text)?;
        return String::from_utf8_lossy(&text).lines().try_for_each(sinew_term::print);
    }
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn query(path: &Path, opener: &Opener, query: &str, json: bool) -> Result {
    let file = open(path, opener)?;
    let view = View::from(&file);
    let matches = match view.query(query) {
        Ok(matches) => matches,
        Err(Error::BadQuery(error)) if query.len() <= 200 => {
            let before: String = query.chars().take(error.column.saturating_sub(1)).collect();
            let indent = " ".repeat(printable(&before).chars().count());
            bail!("{error}\n  {}\n  {indent}^", printable(query));
        }
        Err(error) => return Err(error.into()),
    };
    print(
        |out| if json { write_json(out, view, &matches.entities) } else { write_lines(out, view, &matches) },
    )
}

/// A line for each entity, with the components that the query names, or all if it names none.
fn write_lines(out: &mut dyn Write, view: View<'_>, matches: &Matches) -> io::Result<()> {
    for &entity in &matches.entities {
        write!(out, "{entity}")?;
        if let Some(path) = path_of(view, entity) {
            write!(out, "  {}", printable(&path))?;
        }
        let named = |name| Some((name, view.get(entity, name)?));
        let components: Vec<(&str, Datum<'_>)> = match matches.components.is_empty() {
            true => view.components(entity),
            false => matches.components.iter().map(String::as_str).filter_map(named).collect(),
        };
        for (name, datum) in components {
            write!(out, "  {}", printable(name))?;
            if !datum.is_tag() {
                write!(out, " {datum}")?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Only an entity with a name has a path that says more than its handle.
fn path_of(view: View<'_>, entity: Entity) -> Option<String> {
    view.name(entity).and_then(|_| view.path(entity))
}

fn write_json(out: &mut dyn Write, view: View<'_>, entities: &[Entity]) -> io::Result<()> {
    let separator = |index| if index == 0 { "" } else { ", " };
    write!(out, "[")?;
    for (index, &entity) in entities.iter().enumerate() {
        let path = path_of(view, entity).map_or_else(|| "null".to_owned(), |path| quoted(&path));
        let comma = if index == 0 { "" } else { "," };
        write!(out, "{comma}\n  {{\"id\": \"{entity}\", \"path\": {path}, \"components\": {{")?;
        for (index, (name, datum)) in view.components(entity).into_iter().enumerate() {
            write!(out, "{}{}: {}", separator(index), quoted(name), json_of(datum))?;
        }
        write!(out, "}}, \"links\": [")?;
        for (index, link) in view.links(entity).into_iter().enumerate() {
            let (relation, target, value) = (quoted(link.relation), link.target, json_of(link.value));
            write!(
                out,
                r#"{}{{"relation": {relation}, "target": "{target}", "value": {value}}}"#,
                separator(index)
            )?;
        }
        write!(out, "]}}")?;
    }
    writeln!(out, "{}]", if entities.is_empty() { "" } else { "\n" })
}

fn json_of(datum: Datum<'_>) -> String {
    if datum.is_tag() { "null".to_owned() } else { datum.to_string() }
}

/// A JSON string with no control codes.
fn quoted(text: &str) -> String {
    match text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte)) {
        // As a value, a text such as `3v1` would be wrapped to tell it from a handle.
        true => format!("\"{text}\""),
        false => Value::Text(text.to_owned()).to_string(),
    }
}

/// Says whether they differ.
pub fn diff(a: &Path, b: &Path, opener: &Opener) -> Result<bool> {
    let (before, after) = (open(a, opener)?, open(b, opener)?);
    let changes = Changes::of_files(&before, &after);
    if changes.is_empty() {
        return Ok(false);
    }
    print(|out| {
        changes
            .lines(View::from(&before), View::from(&after))
            .try_for_each(|line| writeln!(out, "{line}"))?;
        let [spawned, despawned, changed] =
            [Sign::Added, Sign::Removed, Sign::Changed].map(|sign| text::count(changes.total(sign)));
        writeln!(out, "Entities: {spawned} spawned, {despawned} despawned, {changed} changed")
    })?;
    Ok(true)
}

pub fn convert(input: &Path, output: &Path, opener: &Opener) -> Result {
    open(input, opener)?.save(output).context("nothing was written")
}

pub fn stats(path: &Path, opener: &Opener) -> Result {
    let file = open(path, opener)?;
    let replay = opener.replay(path)?;
    let form = match &replay {
        Some((replay, _)) => format!("replay of {}", text::counted(replay.len(), "frame", "frames")),
        None => if file.format() == Some(Format::Json) { "JSON" } else { "binary" }.to_owned(),
    };
    let holder = replay.as_ref().map_or(String::new(), |(_, frame)| format!("frame {frame} has "));
    let remark =
        replay.and_then(|(replay, _)| unread_remark(&replay)).map_or(String::new(), |remark| remark + "\n");
    let size = path.metadata().ok().filter(|metadata| metadata.is_file());
    let size = size.map_or(String::new(), |metadata| format!(", {}", text::bytes(metadata.len())));
    let entities = text::counted(file.len(), "entity", "entities");
    print(|out| {
        writeln!(out, "{}: {form}{size}, {holder}{entities}\n{remark}", printable(&path.to_string_lossy()))?;
        summarize(View::from(&file)).iter().try_for_each(|line| writeln!(out, "{}", line.text))?;
        let mut revised = file.types().iter().filter(|saved| saved.version != 1).peekable();
        if revised.peek().is_some() {
            writeln!(out, "\nVersions other than 1")?;
        }
        revised.try_for_each(|saved| {
            writeln!(out, "  {:<42} {:>11}", text::type_name(&saved.name), saved.version)
        })
    })
}
