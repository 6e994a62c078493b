//! Translates JSON into an encoded value.
//!
//! JSON has no handles, bytes or NaNs, so a save spells them as strings such as `"3v1"`, or as objects
//! with a single *mark* for a key, such as `{"$float": "NaN"}`. A pull parser reads the syntax, and this
//! module undoes those spellings as it hands each value to an [`Encoder`].

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::fault::{Fault, Result, fault};
use super::json_print::{NAN, NEGATIVE_NAN};
use super::{Encoder, MAX_DEPTH, parse_handle};
use crate::entity::Entity;

/// How often, in bytes of text, progress is reported.
const PROGRESS_STEP: usize = 1 << 20;

/// Parses one JSON value, which may nest `depth` deep. `progress` hears how many bytes are done.
pub(crate) fn parse_json(text: &str, depth: u32, progress: &mut dyn FnMut(usize)) -> Result<Encoder> {
    let mut reader = JsonReader::new(text, progress);
    reader.out.depth_left = depth;
    match reader.next_value().and_then(|()| Ok(reader.json.finish()?)) {
        Ok(()) => Ok(reader.out),
        Err(fault) => {
            let (fault, at) = fault.placed(text, reader.json.current_index());
            Err(fault.at(line_and_column(text, at)))
        }
    }
}

/// Says where a byte of the text is. The parser would count the column in bytes.
pub(crate) fn line_and_column(text: &str, at: usize) -> String {
    let before = &text[..text.floor_char_boundary(at)];
    let line = before.split('\n').count();
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    format!("line {line} column {column}")
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(crate) enum JsonFault {
    Syntax(#[from] JiterError),
    /// The text is JSON, but spells no value.
    Meaning(#[from] Fault),
}

impl JsonFault {
    /// The fault and its place, which is `reached` unless the parser knows better.
    pub fn placed(self, text: &str, reached: usize) -> (Fault, usize) {
        match self {
            JsonFault::Syntax(error) => explain(text, &error),
            JsonFault::Meaning(fault) => (fault, reached),
        }
    }
}

/// What a scene's values have that a save's lack. A scene has no ids, so there `"3v1"` is only text.
#[derive(Default)]
pub(crate) struct SceneMarks {
    /// Each `{"$ref": path}` with its place in the text. It is encoded as a handle whose index is its number.
    pub references: Vec<(String, usize)>,
    /// The number of the first.
    pub first_reference: usize,
    /// Whether the latest value was wrapped in `{"$whole": ..}`.
    pub is_whole: bool,
}

/// The fault and its place. It names the cure where the text has something that people often take for JSON.
fn explain(text: &str, error: &JiterError) -> (Fault, usize) {
    use JsonErrorType::*;
    let JiterErrorType::JsonError(kind) = &error.error_type else {
        return (fault!("{}", error.error_type), error.index);
    };
    let hint = match (kind, text.as_bytes().get(error.index..).unwrap_or_default()) {
        (EofWhileParsingList | EofWhileParsingObject | EofWhileParsingString | EofWhileParsingValue, _) => {
            return (fault!("the JSON is cut short"), text.len());
        }
        (TrailingComma, _) => return (fault!("JSON allows no trailing comma"), error.index),
        (InvalidNumber, [b'0'..=b'9', ..]) => "; a number may not have a leading zero",
        (InvalidEscape, _) => r"; a backslash is written \\",
        (ControlCharacterWhileParsingString, _) => r"; a line break is written \n and a tab \t",
        (_, [b'N', b'a', b'N', ..] | [b'I' | b'i', b'n', b'f', ..]) => {
            r#"; JSON lacks such numbers, so write {"$float": "NaN"}, or "inf" or "-inf" in its place"#
        }
        (_, [b'/' | b'#', ..]) => "; JSON has no comments",
        (_, [b'\'', ..]) => "; JSON has only double quotes",
        _ => "",
    };
    match kind {
        // The parser says "ident" for `true`, `false` and `null`.
        ExpectedSomeIdent | ExpectedSomeValue => (fault!("expected a value{hint}"), error.index),
        _ => (fault!("{kind}{hint}"), error.index),
    }
}

/// Its methods recurse as the JSON nests, which the encoder's limit on depth keeps in bounds.
pub(crate) struct JsonReader<'a> {
    text: &'a str,
    pub json: Jiter<'a>,
    pub out: Encoder,
    /// `None` unless the text is a scene.
    pub scene: Option<SceneMarks>,
    reported: usize,
    progress: &'a mut dyn FnMut(usize),
}

impl<'a> JsonReader<'a> {
    pub fn new(text: &'a str, progress: &'a mut dyn FnMut(usize)) -> JsonReader<'a> {
        let json = Jiter::new(text.as_bytes());
        JsonReader { text, json, out: Encoder::new(), scene: None, reported: 0, progress }
    }

    pub fn next_value(&mut self) -> Result<(), JsonFault> {
        match self.json.peek()? {
            Peek::Null => self.json.known_null().map(|()| self.out.null())?,
            word @ (Peek::True | Peek::False) => self.out.bool(self.json.known_bool(word)?),
            Peek::String => {
                let text = self.json.known_str()?;
                match parse_handle(text).filter(|_| self.scene.is_none()) {
                    Some(entity) => self.out.entity(entity),
                    None => self.out.text(text),
                }
            }
            Peek::Array => return self.list(),
            Peek::Object => return self.object(),
            first => return self.number(first),
        }
        Ok(())
    }

    /// An integer that needs more than 64 bits is a float, as it is to the tools that write one. So is `-0`.
    fn number(&mut self, first: Peek) -> Result<(), JsonFault> {
        let start = self.json.current_index();
        self.json.known_number_bytes(first)?;
        let text = &self.text[start..self.json.current_index()];
        if let Ok(whole) = text.parse() {
            self.out.unsigned(whole);
        } else if first == Peek::Minus
            && let Ok(negative @ ..0) = text.parse()
        {
            self.out.signed(negative);
        } else {
            let float = text.parse().ok().filter(|float: &f64| float.is_finite());
            self.out.f64(float.ok_or_else(|| fault!("the number is out of range"))?);
        }
        Ok(())
    }

    fn list(&mut self) -> Result<(), JsonFault> {
        let mut list = self.out.open_list(0)?;
        let mut item = self.json.known_array()?;
        while item.is_some() {
            if self.json.current_index() >= self.reported + PROGRESS_STEP {
                self.reported = self.json.current_index();
                (self.progress)(self.reported);
            }
            self.next_value()?;
            list.len += 1;
            item = self.json.array_step()?;
        }
        self.out.close(list);
        Ok(())
    }

    fn object(&mut self) -> Result<(), JsonFault> {
        let not_alone = |mark: &str| Err(fault!(r#""{mark}" must be the only key of its object"#).into());
        let mut next_key = self.json.known_object()?;
        if let Some(mark) = next_key.filter(|key| is_mark(key)).map(str::to_owned) {
            self.marked_value(&mark)?;
            return if self.json.next_key()?.is_none() { Ok(()) } else { not_alone(&mark) };
        }
        let mut map = self.out.open_map(0)?;
        while let Some(key) = next_key {
            match parse_handle(key).filter(|_| self.scene.is_none()) {
                Some(entity) => self.out.entity(entity),
                None if is_mark(key) => return not_alone(key),
                None => self.out.key(key.strip_prefix('$').unwrap_or(key)),
            }
            self.next_value()?;
            map.len += 1;
            next_key = self.json.next_key()?;
        }
        self.out.close(map);
        Ok(())
    }

    fn marked_value(&mut self, mark: &str) -> Result<(), JsonFault> {
        let wanted = match mark {
            "$some" => {
                let start = self.out.bytes.len();
                self.out.descend()?;
                self.next_value()?;
                self.out.ascend();
                return Ok(self.out.make_some(start)?);
            }
            "$map" => return self.pairs(),
            "$ref" if self.scene.is_some() => return self.reference(),
            "$whole" if self.scene.is_some() => return self.whole(),
            "$text" => "a string",
            "$int" => "a string that holds a whole number of up to 128 bits",
            "$float" => r#""NaN", "-NaN", "inf" or "-inf""#,
            "$bytes" => "a string of hexadecimal digits, two for each byte",
            _ => {
                return Err(fault!(
                    r#""{mark}" means nothing; a key that starts with $ is written "${mark}""#
                )
                .into());
            }
        };
        if self.json.peek()? == Peek::String
            && marked_scalar(&mut self.out, mark, self.json.known_str()?).is_some()
        {
            return Ok(());
        }
        Err(fault!(r#""{mark}" must be followed by {wanted}"#).into())
    }

    /// The path after `$ref`, or a null for a dead handle.
    fn reference(&mut self) -> Result<(), JsonFault> {
        let SceneMarks { references, first_reference, .. } = self.scene.get_or_insert_default();
        match self.json.peek()? {
            Peek::Null => self.json.known_null().map(|()| self.out.entity(Entity::PLACEHOLDER))?,
            Peek::String => {
                let at = self.json.current_index();
                self.out.entity(Entity::new((*first_reference + references.len()) as u32, 1));
                references.push((self.json.known_str()?.to_owned(), at));
            }
            _ => return Err(fault!(r#""$ref" must be followed by a path or null"#).into()),
        }
        Ok(())
    }

    /// The value after `$whole`.
    fn whole(&mut self) -> Result<(), JsonFault> {
        let is_repeated = std::mem::replace(&mut self.scene.get_or_insert_default().is_whole, true);
        if is_repeated || self.out.depth_left < MAX_DEPTH {
            return Err(fault!(r#""$whole" goes around all of a component's value"#).into());
        }
        self.next_value()
    }

    /// The list after `$map`.
    fn pairs(&mut self) -> Result<(), JsonFault> {
        let expect_pair =
            |holds: bool| if holds { Ok(()) } else { Err(fault!("expected a [key, value] pair")) };
        let mut map = self.out.open_map(0)?;
        if self.json.peek()? != Peek::Array {
            return Err(fault!("expected a list of [key, value] pairs").into());
        }
        let mut pair = self.json.known_array()?;
        while let Some(first) = pair {
            let start = self.out.bytes.len();
            expect_pair(first == Peek::Array && self.json.known_array()?.is_some())?;
            self.next_value()?;
            self.out.make_key(start);
            expect_pair(self.json.array_step()?.is_some())?;
            self.next_value()?;
            expect_pair(self.json.array_step()?.is_none())?;
            map.len += 1;
            pair = self.json.array_step()?;
        }
        self.out.close(map);
        Ok(())
    }
}

fn marked_scalar(out: &mut Encoder, mark: &str, text: &str) -> Option<()> {
    match mark {
        "$int" if text.starts_with('-') => out.big_signed(text.parse().ok()?),
        "$int" => out.big_unsigned(text.parse().ok()?),
        "$float" => out.f64(parse_float(text)?),
        "$bytes" => out.blob(&parse_hex(text)?),
        _ => out.text(text),
    }
    Some(())
}

/// An ordinary key that starts with `$` has it doubled.
fn is_mark(key: &str) -> bool {
    key.starts_with('$') && !key.starts_with("$$")
}

fn parse_float(text: &str) -> Option<f64> {
    let bits = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None if text.eq_ignore_ascii_case("NaN") => NAN,
        None if text.eq_ignore_ascii_case("-NaN") => NEGATIVE_NAN,
        None => return text.parse().ok(),
    };
    Some(f64::from_bits(bits))
}

fn parse_hex(text: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let (pairs, []) = text.as_bytes().as_chunks() else { return None };
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}
