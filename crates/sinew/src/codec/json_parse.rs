//! Translates JSON into a packed value, undoing the `$` spellings.

use super::fault::{Fault, Result, fault};
use super::json_scan::Scanner;
use super::{Encoder, Token, parse_handle};

/// How often, in bytes of text, progress is reported.
const PROGRESS_STEP: usize = 1 << 20;

/// Parses one JSON value, which may nest `depth` deep. `progress` hears how many bytes are done.
pub(crate) fn parse_json(text: &str, depth: u32, progress: &mut dyn FnMut(usize)) -> Result<Encoder> {
    let mut parser = Parser { text: Scanner::new(text), out: Encoder::new(), reported: 0, progress };
    parser.out.depth_left = depth;
    let fault = match parser.value() {
        Ok(()) if parser.text.peek().is_none() => return Ok(parser.out),
        Ok(()) => parser.text.expected("nothing more after the value"),
        Err(fault) => fault,
    };
    Err(parser.text.locate(fault))
}

/// The encoder's limit on depth also bounds the recursion.
struct Parser<'a> {
    text: Scanner<'a>,
    out: Encoder,
    reported: usize,
    progress: &'a mut dyn FnMut(usize),
}

impl Parser<'_> {
    fn value(&mut self) -> Result<()> {
        match self.text.peek() {
            Some(b'[') => return self.list(),
            Some(b'{') => return self.object(),
            Some(b'"') => {
                let text = self.text.string()?;
                match parse_handle(&text) {
                    Some(entity) => self.out.entity(entity),
                    None => self.out.text(&text),
                }
            }
            _ => match self.text.scalar()? {
                Token::Bool(value) => self.out.bool(value),
                Token::Unsigned(value) => self.out.unsigned(value),
                Token::Negative(value) => self.out.signed(value),
                Token::F64(value) => self.out.f64(value),
                _ => self.out.null(),
            },
        }
        Ok(())
    }

    fn list(&mut self) -> Result<()> {
        let mut list = self.out.open_list(0)?;
        self.text.at += 1;
        let mut has_more = !self.text.eat(b']');
        while has_more {
            if self.text.at >= self.reported + PROGRESS_STEP {
                self.reported = self.text.at;
                (self.progress)(self.reported);
            }
            self.value()?;
            list.len += 1;
            has_more = self.text.has_more(b']')?;
        }
        self.out.close(list);
        Ok(())
    }

    fn object(&mut self) -> Result<()> {
        self.text.at += 1;
        if self.text.eat(b'}') {
            let empty = self.out.open_map(0)?;
            self.out.close(empty);
            return Ok(());
        }
        let mut key = self.text.string()?;
        if is_mark(&key) {
            self.text.expect(b':', "`:`")?;
            self.spelled(&key)?;
            return if self.text.has_more(b'}')? { Err(not_alone(&key)) } else { Ok(()) };
        }
        let mut map = self.out.open_map(0)?;
        loop {
            match parse_handle(&key) {
                Some(entity) => self.out.entity(entity),
                None => self.out.key(&key[usize::from(matches!(key.as_bytes(), [b'$', ..]))..]),
            }
            self.text.expect(b':', "`:`")?;
            self.value()?;
            map.len += 1;
            if !self.text.has_more(b'}')? {
                self.out.close(map);
                return Ok(());
            }
            key = self.text.string()?;
            if is_mark(&key) {
                return Err(not_alone(&key));
            }
        }
    }

    /// Reads the value of an object such as `{"$float": "NaN"}`.
    fn spelled(&mut self, mark: &str) -> Result<()> {
        let wanted = match mark {
            "$some" => {
                let start = self.out.bytes.len();
                self.out.descend()?;
                self.value()?;
                self.out.depth_left += 1;
                return self.out.make_some(start);
            }
            "$map" => return self.pairs(),
            "$text" => "a string",
            "$int" => "a string that holds a whole number of up to 128 bits",
            "$float" => r#""NaN", "-NaN", "inf" or "-inf""#,
            "$bytes" => "a string of hexadecimal digits, two for each byte",
            _ => {
                return Err(fault!(
                    r#""{mark}" means nothing; a key that starts with $ is written "${mark}""#
                ));
            }
        };
        if matches!(self.text.peek(), Some(b'"') | None) {
            let text = self.text.string()?;
            if self.spelled_scalar(mark, &text).is_some() {
                return Ok(());
            }
        }
        Err(fault!(r#""{mark}" must be followed by {wanted}"#))
    }

    fn spelled_scalar(&mut self, mark: &str, text: &str) -> Option<()> {
        match (mark, text.as_bytes()) {
            ("$int", [b'-', ..]) => self.out.big_signed(text.parse().ok()?),
            ("$int", _) => self.out.big_unsigned(text.parse().ok()?),
            ("$float", _) => self.out.f64(parse_float(text)?),
            ("$bytes", digits) => self.out.blob(&parse_hex(digits)?),
            _ => self.out.text(text),
        }
        Some(())
    }

    /// The list after `$map`.
    fn pairs(&mut self) -> Result<()> {
        const PAIR: &str = "a [key, value] pair";
        let mut map = self.out.open_map(0)?;
        self.text.expect(b'[', "a list of [key, value] pairs")?;
        let mut has_more = !self.text.eat(b']');
        while has_more {
            let start = self.out.bytes.len();
            self.text.expect(b'[', PAIR)?;
            self.value()?;
            self.out.make_key(start);
            self.text.expect(b',', PAIR)?;
            self.value()?;
            self.text.expect(b']', PAIR)?;
            map.len += 1;
            has_more = self.text.has_more(b']')?;
        }
        self.out.close(map);
        Ok(())
    }
}

fn is_mark(key: &str) -> bool {
    matches!(key.as_bytes(), [b'$', rest @ ..] if !matches!(rest, [b'$', ..]))
}

fn not_alone(mark: &str) -> Fault {
    fault!(r#""{mark}" must be the only key of its object"#)
}

fn parse_float(text: &str) -> Option<f64> {
    let bits = match text.as_bytes() {
        [b'0', b'x', ..] => u64::from_str_radix(&text[2..], 16).ok()?,
        _ if text.eq_ignore_ascii_case("NaN") => super::json_print::NAN,
        _ if text.eq_ignore_ascii_case("-NaN") => super::json_print::NEGATIVE_NAN,
        _ => return text.parse().ok(),
    };
    Some(f64::from_bits(bits))
}

fn parse_hex(mut digits: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let [high, low, rest @ ..] = digits {
        bytes.push((char::from(*high).to_digit(16)? << 4 | char::from(*low).to_digit(16)?) as u8);
        digits = rest;
    }
    digits.is_empty().then_some(bytes)
}
