//! Writes an outline as JSON.
//!
//! People read, edit and diff this form, so each entity, link and event gets one line. The values are kept
//! by columns, so the writer steps through the columns of a row side by side.

use std::io::{self, Write};

use super::outline::Outline;
use crate::codec::{Token, print_entity, print_key, print_new_line, print_text};
use crate::save::values::SaveFile;

/// How much text is gathered for one write.
const BUFFER: usize = 1 << 16;

/// How many handles or numbers share a line.
const SHORT_ITEMS_PER_LINE: usize = 10;

pub(super) fn write(outline: &Outline<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut writer = JsonWriter { text: Vec::new(), out, depth: 0 };
    writer.part(outline)?;
    writer.text.push(b'\n');
    writer.out.write_all(&writer.text)
}

struct JsonWriter<'a> {
    /// What has yet to go to `out`.
    text: Vec<u8>,
    out: &'a mut dyn Write,
    depth: usize,
}

/// Prints the next item of a column at each call.
type PrintNext<'a> = Box<dyn FnMut(&mut Vec<u8>) + 'a>;

const SAME_LENGTH: &str = "the columns have one length";

fn cells<'a>(column: &'a Outline<'_>) -> PrintNext<'a> {
    match column {
        Outline::Handles(entities) => {
            let mut rest = entities.iter();
            Box::new(move |text| print_entity(text, *rest.next().expect(SAME_LENGTH)))
        }
        Outline::Values(values) => {
            let mut rest = values.iter();
            Box::new(move |text| rest.next().expect(SAME_LENGTH).print(text, None))
        }
        _ => unreachable!("rows are made of columns"),
    }
}

impl JsonWriter<'_> {
    fn put(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }

    /// Starts `key`, the entry at `position` in its line.
    fn key(&mut self, position: usize, key: &str) {
        self.put(if position == 0 { "" } else { ", " });
        print_key(&mut self.text, key);
        self.put(": ");
    }

    /// Writes items between `brackets`: so many to a line, or else all on the line of the brackets.
    fn block<T>(
        &mut self,
        [open, close]: [&str; 2],
        per_line: Option<usize>,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut has_lines = false;
        self.put(open);
        self.depth += 1;
        for (at, item) in items.into_iter().enumerate() {
            if self.text.len() >= BUFFER {
                self.out.write_all(&self.text)?;
                self.text.clear();
            }
            self.put(if at == 0 { "" } else { "," });
            if per_line.is_some_and(|per_line| at % per_line == 0) {
                print_new_line(&mut self.text, self.depth);
                has_lines = true;
            } else if at > 0 {
                self.put(" ");
            }
            write(self, item)?;
        }
        self.depth -= 1;
        if has_lines {
            print_new_line(&mut self.text, self.depth);
        }
        self.put(close);
        Ok(())
    }

    fn part(&mut self, part: &Outline<'_>) -> io::Result<()> {
        match part {
            Outline::Number(number) => self.put(&number.to_string()),
            Outline::Text(text) => print_text(&mut self.text, text),
            Outline::Value(value) => value.print(&mut self.text, Some(self.depth)),
            Outline::Map(entries) => self.block(["{", "}"], Some(1), entries, |writer, (key, part)| {
                writer.key(0, key);
                writer.part(part)
            })?,
            Outline::List(items) => self.block(["[", "]"], Some(1), items, Self::part)?,
            Outline::Handles(_) | Outline::Values(_) => self.column(part)?,
            Outline::Rows(columns) => self.rows(columns)?,
            Outline::Entities(file) => self.entities(file)?,
            Outline::Bytes(_) => unreachable!("the outline for JSON has entities instead"),
        }
        Ok(())
    }

    fn column(&mut self, column: &Outline<'_>) -> io::Result<()> {
        let is_short = |token| matches!(token, Token::Entity(_) | Token::Unsigned(_) | Token::Null);
        let per_line = match column {
            Outline::Values(values) if !values.iter().all(|value| is_short(value.token())) => Some(1),
            _ => (column.len() > SHORT_ITEMS_PER_LINE).then_some(SHORT_ITEMS_PER_LINE),
        };
        let mut print_next = cells(column);
        self.block(["[", "]"], per_line, 0..column.len(), |writer, _| {
            print_next(&mut writer.text);
            Ok(())
        })
    }

    /// An object for each row, without its nulls.
    fn rows(&mut self, columns: &[(&str, Outline<'_>)]) -> io::Result<()> {
        let mut printers: Vec<_> = columns.iter().map(|(key, column)| (key, cells(column))).collect();
        self.block(["[", "]"], Some(1), 0..columns[0].1.len(), |writer, _| {
            writer.put("{");
            for (position, (key, print_next)) in printers.iter_mut().enumerate() {
                let start = writer.text.len();
                writer.key(position, key);
                print_next(&mut writer.text);
                if writer.text.ends_with(b"null") {
                    writer.text.truncate(start);
                }
            }
            writer.put("}");
            Ok(())
        })
    }

    fn entities(&mut self, file: &SaveFile) -> io::Result<()> {
        let rows = file
            .contents
            .tables
            .iter()
            .flat_map(|table| (0..table.entities.len()).map(move |row| (table, row)));
        let mut columns = Vec::new();
        self.block(["[", "]"], Some(1), rows, |writer, (table, row)| {
            if row == 0 {
                columns = table.columns().collect();
            }
            writer.put(r#"{"id": "#);
            print_entity(&mut writer.text, table.entities[row]);
            if let Some(name) = file.name(table.entities[row]) {
                writer.put(r#", "name": "#);
                print_text(&mut writer.text, name);
            }
            writer.put(r#", "components": {"#);
            for (position, (name, values)) in columns.iter_mut().enumerate() {
                writer.key(position, name);
                values.next().expect(SAME_LENGTH).print(&mut writer.text, None);
            }
            writer.put("}}");
            Ok(())
        })
    }
}
