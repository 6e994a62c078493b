//! The JSON form, with a line for each entity, link and event.

use std::borrow::Cow;
use std::io::{self, Write};

use super::Progress;
use super::outline::Part;
use crate::codec::fault::{Result, fault};
use crate::codec::{Encoder, MAX_DEPTH, Token, ValuesIter, parse_json, print_entity, print_key, print_text};
use crate::save::SaveFile;

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

/// The levels of the file itself that can enclose a value.
const OWN_DEPTH: u32 = 4;

/// How to read a pair of bytes, if the text is UTF-16, as some Windows tools write it.
fn utf16(bytes: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    match bytes {
        [0xff, 0xfe, ..] | [b'{', 0, ..] => Some(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, b'{', ..] => Some(u16::from_be_bytes),
        _ => None,
    }
}

/// A comment counts, so that the parser can say what is wrong with it.
pub(super) fn may_start_with(start: &[u8]) -> bool {
    let text = start.strip_prefix(UTF8_MARK).unwrap_or(start).trim_ascii_start();
    utf16(start).is_some() || matches!(text, [] | [b'{', ..] | [b'/', b'/' | b'*', ..] | [b'#', b' ', ..])
}

fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    if let Some(unit) = utf16(bytes) {
        let (mut units, mut rest) = (Vec::new(), bytes);
        while let [first, second, after @ ..] = rest {
            units.push(unit([*first, *second]));
            rest = after;
        }
        return match (String::from_utf16(&units), rest) {
            (Ok(text), []) => Ok(Cow::Owned(text)),
            _ => Err(fault!("the UTF-16 text is damaged or cut short")),
        };
    }
    let error = match str::from_utf8(bytes) {
        Ok(text) => return Ok(Cow::Borrowed(text)),
        Err(error) => error,
    };
    let mut line = 1;
    for &byte in &bytes[..error.valid_up_to()] {
        line += usize::from(byte == b'\n');
    }
    Err(match error.error_len() {
        Some(_) => fault!("line {line} is not UTF-8; save the file in that encoding"),
        None => fault!("the JSON is cut short in line {line}"),
    })
}

pub(super) fn parse(bytes: &[u8], progress: Progress<'_>) -> Result<Encoder> {
    let text = decode(bytes)?;
    let mut text = &*text;
    while text.as_bytes().starts_with(UTF8_MARK) {
        text = &text[UTF8_MARK.len()..];
    }
    parse_json(text, MAX_DEPTH + OWN_DEPTH, &mut |done| progress(done as f32 / text.len() as f32))
}

pub(super) fn write(outline: &Part<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = Writer { text: Vec::new(), out, depth: 0 };
    writer.part(outline)?;
    writer.text.push(b'\n');
    writer.out.write_all(&writer.text)
}

struct Writer<'a> {
    /// What has yet to go to `out`.
    text: Vec<u8>,
    out: &'a mut dyn Write,
    depth: usize,
}

/// Prints a column's items in turn.
enum Cells<'a> {
    Entities(std::slice::Iter<'a, crate::Entity>),
    Values(ValuesIter<'a>),
}

impl Cells<'_> {
    fn of<'a>(column: &'a Part<'_>) -> Cells<'a> {
        match column {
            Part::Handles(entities) => Cells::Entities(entities.iter()),
            Part::Values(values) => Cells::Values(values.iter()),
            _ => unreachable!("rows are made of columns"),
        }
    }

    fn print_next(&mut self, text: &mut Vec<u8>) {
        const SAME_LENGTH: &str = "the columns have one length";
        match self {
            Cells::Entities(entities) => print_entity(text, *entities.next().expect(SAME_LENGTH)),
            Cells::Values(values) => values.next().expect(SAME_LENGTH).print(text, None),
        }
    }
}

impl Writer<'_> {
    fn put(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }

    /// Starts `key`, the entry at `position` in an object that is on one line.
    fn inline_key(&mut self, position: usize, key: &str) {
        self.put(if position == 0 { "" } else { ", " });
        print_key(&mut self.text, key);
        self.put(": ");
    }

    fn new_line(&mut self) -> io::Result<()> {
        if self.text.len() >= 1 << 16 {
            self.out.write_all(&self.text)?;
            self.text.clear();
        }
        self.text.push(b'\n');
        self.text.resize(self.text.len() + 2 * self.depth, b' ');
        Ok(())
    }

    /// Writes `len` items between `brackets`, `per_line` to a line.
    fn block(
        &mut self,
        brackets: &str,
        (len, per_line): (usize, usize),
        item: &mut dyn FnMut(&mut Self, usize) -> io::Result<()>,
    ) -> io::Result<()> {
        let has_lines = len > per_line || (len > 0 && per_line == 1);
        self.put(&brackets[..1]);
        self.depth += 1;
        for at in 0..len {
            self.put(if at == 0 { "" } else { "," });
            if has_lines && at % per_line == 0 {
                self.new_line()?;
            } else if at > 0 {
                self.put(" ");
            }
            item(self, at)?;
        }
        self.depth -= 1;
        if has_lines {
            self.new_line()?;
        }
        self.put(&brackets[1..]);
        Ok(())
    }

    fn part(&mut self, part: &Part<'_>) -> io::Result<()> {
        match part {
            Part::Number(number) => self.put(&format!("{number}")),
            Part::Text(text) => print_text(&mut self.text, text),
            Part::Value(value) => value.print(&mut self.text, Some(self.depth)),
            Part::Map(entries) => self.block("{}", (entries.len(), 1), &mut |writer, at| {
                writer.inline_key(0, entries[at].0);
                writer.part(&entries[at].1)
            })?,
            Part::List(items) => {
                self.block("[]", (items.len(), 1), &mut |writer, at| writer.part(&items[at]))?
            }
            Part::Handles(_) | Part::Values(_) => self.column(part)?,
            Part::Rows(columns) => self.rows(columns)?,
            Part::Entities(file) => self.entities(file)?,
        }
        Ok(())
    }

    fn column(&mut self, column: &Part<'_>) -> io::Result<()> {
        let mut per_line = 10;
        if let Part::Values(values) = column {
            for value in values.iter() {
                if !matches!(value.token(), Token::Entity(_) | Token::Unsigned(_) | Token::Null) {
                    per_line = 1;
                }
            }
        }
        let mut cells = Cells::of(column);
        self.block("[]", (column.len(), per_line), &mut |writer, _| {
            cells.print_next(&mut writer.text);
            Ok(())
        })
    }

    /// An object for each row, without its nulls.
    fn rows(&mut self, columns: &[(&str, Part<'_>)]) -> io::Result<()> {
        let mut cells = Vec::new();
        for (name, column) in columns {
            cells.push((*name, Cells::of(column)));
        }
        self.block("[]", (columns[0].1.len(), 1), &mut |writer, _| {
            writer.put("{");
            for (position, (name, cells)) in cells.iter_mut().enumerate() {
                let start = writer.text.len();
                writer.inline_key(position, name);
                cells.print_next(&mut writer.text);
                if writer.text.ends_with(b"null") {
                    writer.text.truncate(start);
                }
            }
            writer.put("}");
            Ok(())
        })
    }

    fn entities(&mut self, file: &SaveFile) -> io::Result<()> {
        let mut tables = file.contents.tables.iter();
        let (mut entities, mut columns) = ([].iter(), Vec::new());
        self.block("[]", (file.len(), 1), &mut |writer, _| {
            if entities.len() == 0
                && let Some(table) = tables.next()
            {
                entities = table.entities.iter();
                columns.clear();
                for (name, values) in &table.columns {
                    columns.push((&**name, Cells::Values(values.iter())));
                }
            }
            let entity = *entities.next().expect("the tables hold every entity");
            writer.put(r#"{"id": "#);
            print_entity(&mut writer.text, entity);
            if let Some(name) = file.name(entity) {
                writer.put(r#", "name": "#);
                print_text(&mut writer.text, name);
            }
            writer.put(r#", "components": {"#);
            for (position, (name, cells)) in columns.iter_mut().enumerate() {
                writer.inline_key(position, name);
                cells.print_next(&mut writer.text);
            }
            writer.put("}}");
            Ok(())
        })
    }
}
