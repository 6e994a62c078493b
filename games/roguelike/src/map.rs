//! Reads a floor that someone drew in a text file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::content::STANDARD_SPECIES;
use crate::grid::Position;
use crate::plan::{MAX_SIDE, Plan, Role, Species, Tile, Tiles};

/// More than the largest map needs in any encoding, so that an endless file is refused quickly.
const MAX_BYTES: u64 = 1 << 20;

/// Why a map was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MapError {
    /// The file could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The drawing breaks a rule.
    #[error("line {line}, column {column}: {problem}")]
    #[non_exhaustive]
    Drawing {
        /// Counted from 1.
        line: usize,
        /// In characters, counted from 1.
        column: usize,
        /// What is wrong there.
        problem: String,
    },
}

impl Plan {
    /// Reads a map file in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn read(path: &Path, species: &[Species]) -> Result<Self, MapError> {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        let plan = Self::parse_with(&decode(&bytes), species)?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(io::Error::other("the file is over the limit of 1 MiB").into());
        }
        Ok(plan)
    }

    /// Reads a drawing of `#`, `.` and the game's glyphs. A space, and all outside it, is wall.
    pub fn parse(drawing: &str) -> Result<Self, MapError> {
        Self::parse_with(drawing, &STANDARD_SPECIES)
    }

    pub(crate) fn parse_with(drawing: &str, species: &[Species]) -> Result<Self, MapError> {
        let text = drawing.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        // Blanks at the end of a line or of the file are wall anyway.
        let lines: Vec<&str> = text.trim_end().split('\n').map(str::trim_end).collect();
        let width = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);

        let mut tiles = Tiles::new(width.min(MAX_SIDE) as i32, lines.len().min(MAX_SIDE) as i32, Tile::Wall);
        let mut start: Option<Position> = None;
        let mut things = Vec::new();
        for (y, line) in lines.iter().enumerate() {
            for (x, glyph) in line.chars().enumerate() {
                let refuse = |problem| Err(MapError::Drawing { line: y + 1, column: x + 1, problem });
                if x >= MAX_SIDE || y >= MAX_SIDE {
                    return refuse(format!("a map has at most {MAX_SIDE} rows and {MAX_SIDE} columns"));
                }
                let at = Position::new(x as i32, y as i32);
                tiles[at] = Tile::from_glyph(glyph).unwrap_or(Tile::Ground);
                match (glyph, species.iter().find(|it| it.glyph == glyph)) {
                    ('#' | '.' | '>', _) => {}
                    (' ' | '\u{a0}', _) => tiles[at] = Tile::Wall,
                    ('@', _) => {
                        if let Some(first) = start.replace(at) {
                            let (line, column) = (first.y + 1, first.x + 1);
                            return refuse(format!(
                                "a second '@'; the first is at line {line}, column {column}"
                            ));
                        }
                    }
                    (_, Some(Species { role: Role::Missile, .. })) => {
                        return refuse(format!("a map cannot hold an arrow or a bolt ({glyph:?})"));
                    }
                    (_, Some(found)) => things.push((found.kind.clone(), at)),
                    (_, None) => return refuse(unknown(glyph, species)),
                }
            }
        }
        let start = start.ok_or_else(|| MapError::Drawing {
            line: lines.len(),
            column: lines.last().map_or(0, |line| line.chars().count()) + 1,
            problem: "the map ends with no '@' for the player".into(),
        })?;
        Ok(Self { tiles, start, things })
    }
}

/// UTF-8, unless a byte-order mark says otherwise. Bytes that are not text become U+FFFD, which the parser
/// then reports with its place.
fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

fn unknown(glyph: char, species: &[Species]) -> String {
    let look_alike = species.iter().find(|it| it.glyph.eq_ignore_ascii_case(&glyph));
    let drawn = species.iter().filter(|it| it.role != Role::Missile);
    let known: String = drawn.flat_map(|it| [it.glyph, ' ']).collect();
    match (glyph, look_alike) {
        ('\t', _) => "a tab has no fixed width; use spaces".into(),
        (char::REPLACEMENT_CHARACTER, _) => "this is not text; save the map as UTF-8".into(),
        (_, Some(near)) => format!("unknown glyph {glyph:?}; the {} is {:?}", near.kind, near.glyph),
        (_, None) => format!("unknown glyph {glyph:?}; a map is drawn with # . @ {known}> and spaces"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "#####\n#@g!\n #>x$O\n";

    #[test]
    fn reads_tiles_and_things_in_reading_order() {
        let plan = Plan::parse(CLEAN).unwrap();
        assert_eq!(plan.tiles.to_rows(), ["######", "#...##", "##>..."]);
        assert_eq!(plan.start, Position::new(1, 1));
        let things: Vec<_> = plan.things.iter().map(|(kind, at)| (kind.name(), at.x, at.y)).collect();
        assert_eq!(
            things,
            [("goblin", 2, 1), ("potion", 3, 1), ("poison", 3, 2), ("gold", 4, 2), ("orc", 5, 2)]
        );
    }

    #[test]
    fn files_as_people_save_them_read_like_the_clean_one() {
        let marked = format!("\u{feff}{CLEAN}");
        let files = [
            CLEAN.replace('\n', "\r\n").into_bytes(),
            CLEAN.replace('\n', "\r").into_bytes(),
            CLEAN.replace('\n', " \t\n").into_bytes(),
            CLEAN.trim_end().into(),
            format!("{CLEAN}\n  \r\n{}", "\n".repeat(1000)).into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into_bytes(),
        ];
        for file in files {
            assert_eq!(Plan::parse(&decode(&file)).unwrap(), Plan::parse(CLEAN).unwrap(), "{file:?}");
        }
    }

    #[test]
    fn blank_lines_at_the_top_are_rows_of_wall() {
        assert_eq!(Plan::parse("\n\n @").unwrap().start, Position::new(1, 2));
    }

    #[test]
    fn a_bad_map_names_the_place_and_the_cause() {
        let (wide, tall) = (format!("@{}", ".".repeat(MAX_SIDE)), format!("@{}", "\n.".repeat(MAX_SIDE)));
        let cases: [(&[u8], &str); 10] = [
            (b"", "line 1, column 1: the map ends with no '@'"),
            (b"##\n#.\n", "line 2, column 3: the map ends with no '@'"),
            (b"#@\r\n.@", "line 2, column 2: a second '@'; the first is at line 1, column 2"),
            (b"\xef\xbb\xbf@*", "line 1, column 2: a map cannot hold an arrow"),
            (b"@.o", "line 1, column 3: unknown glyph 'o'; the orc is 'O'"),
            (b"@\x1b[2J", "line 1, column 2: unknown glyph '\\u{1b}'"),
            (b"@\t.", "line 1, column 2: a tab"),
            (b"@\n.\xff", "line 2, column 2: this is not text"),
            (wide.as_bytes(), "line 1, column 257: a map has at most 256"),
            (tall.as_bytes(), "line 257, column 1: a map has at most 256"),
        ];
        for (file, expected) in cases {
            let message = Plan::parse(&decode(file)).unwrap_err().to_string();
            assert!(message.starts_with(expected), "{message}");
        }
    }
}
