//! Reads the signs, strings and numbers of JSON (RFC 8259).

use std::borrow::Cow;

use super::Token;
use super::fault::{Fault, Result, fault};

pub(super) struct Scanner<'a> {
    text: &'a str,
    /// Always between two characters.
    pub at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Scanner<'a> {
        Scanner { text, at: 0 }
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline]
    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// The next byte that is not a space.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\n' | b'\r' | b'\t') = self.byte() {
            self.at += 1;
        }
        self.byte()
    }

    /// Steps over the sign, if it comes next.
    #[inline]
    pub fn eat(&mut self, sign: u8) -> bool {
        let is_next = self.peek() == Some(sign);
        self.at += usize::from(is_next);
        is_next
    }

    #[inline]
    pub fn expect(&mut self, sign: u8, wanted: &str) -> Result<()> {
        if self.eat(sign) { Ok(()) } else { Err(self.expected(wanted)) }
    }

    /// After an item of a list or an object: whether another follows. If not, it steps over `closer`.
    #[inline]
    pub fn has_more(&mut self, closer: u8) -> Result<bool> {
        if !self.eat(b',') {
            self.expect(closer, if closer == b']' { "`,` or `]`" } else { "`,` or `}`" })?;
            return Ok(false);
        }
        if self.peek() == Some(closer) { Err(fault!("JSON allows no trailing comma")) } else { Ok(true) }
    }

    /// Names the cause where the text has something that people often take for JSON.
    #[cold]
    pub fn expected(&self, wanted: &str) -> Fault {
        let hint = match self.rest() {
            [] => return fault!("the JSON is cut short"),
            [b'N', b'a', b'N', ..] | [b'I' | b'i', b'n', b'f', ..] => {
                r#"; JSON lacks such numbers, so write {"$float": "NaN"}, or "inf" or "-inf" in its place"#
            }
            [b'/' | b'#', ..] => "; JSON has no comments",
            [b'\'', ..] => "; JSON has only double quotes",
            _ => "",
        };
        fault!("expected {wanted}{hint}")
    }

    /// Adds the line and column of the next character.
    #[cold]
    pub fn locate(&self, fault: Fault) -> Fault {
        let (mut line, mut column) = (1, 1);
        for c in self.text[..self.at].chars() {
            (line, column) = if c == '\n' { (line + 1, 1) } else { (line, column + 1) };
        }
        fault.at(format_args!("line {line} column {column}"))
    }

    /// `true`, `false`, `null` or a number.
    pub fn scalar(&mut self) -> Result<Token<'static>> {
        let (word, token) = match self.byte() {
            Some(b'-' | b'0'..=b'9') => return self.number(),
            Some(b't') => ("true", Token::Bool(true)),
            Some(b'f') => ("false", Token::Bool(false)),
            _ => ("null", Token::Null),
        };
        if !self.rest().starts_with(word.as_bytes()) {
            if word.as_bytes().starts_with(self.rest()) {
                self.at = self.text.len();
            }
            return Err(self.expected("a value"));
        }
        self.at += word.len();
        Ok(token)
    }

    /// Steps over one digit or more, and gives their value unless it overflows.
    #[inline]
    fn digits(&mut self) -> Result<Option<u64>> {
        let (start, mut value) = (self.at, 0u128);
        while let Some(digit @ b'0'..=b'9') = self.byte() {
            value = (value * 10 + u128::from(digit - b'0')).min(1 << 64);
            self.at += 1;
        }
        if self.at == start { Err(self.expected("a digit")) } else { Ok(u64::try_from(value).ok()) }
    }

    /// An integer that needs more than 64 bits is a float, as it is to the tools that write one.
    fn number(&mut self) -> Result<Token<'static>> {
        let (start, is_negative) = (self.at, self.eat(b'-'));
        if let [b'0', b'0'..=b'9', ..] = self.rest() {
            return Err(fault!("a number may not have a leading zero"));
        }
        let mut whole = self.digits()?;
        if self.byte() == Some(b'.') {
            self.at += 1;
            whole = self.digits()?.and(None);
        }
        if let [b'e' | b'E', rest @ ..] = self.rest() {
            self.at += if matches!(rest, [b'+' | b'-', ..]) { 2 } else { 1 };
            whole = self.digits()?.and(None);
        }
        match whole {
            Some(size) if !is_negative => Ok(Token::Unsigned(size)),
            Some(size) if size > 0 && size <= 1 << 63 => Ok(Token::Negative((size as i64).wrapping_neg())),
            _ => match self.text[start..self.at].parse::<f64>() {
                Ok(float) if float.is_finite() => Ok(Token::F64(float)),
                _ => Err(fault!("the number is out of range")),
            },
        }
    }

    /// A string, which must come next.
    pub fn string(&mut self) -> Result<Cow<'a, str>> {
        self.expect(b'"', "a string")?;
        let mut unescaped = String::new();
        loop {
            let start = self.at;
            while matches!(self.byte(), Some(byte) if byte >= b' ' && byte != b'"' && byte != b'\\') {
                self.at += 1;
            }
            let plain = &self.text[start..self.at];
            match self.byte() {
                Some(b'"') => {
                    self.at += 1;
                    return Ok(if unescaped.is_empty() { plain.into() } else { (unescaped + plain).into() });
                }
                Some(b'\\') => {
                    unescaped += plain;
                    unescaped.push(self.escape()?);
                }
                _ => return Err(self.expected(r#"`"`; in a string, a line break is \n and a tab \t"#)),
            }
        }
    }

    fn escape(&mut self) -> Result<char> {
        self.at += 1;
        let c = match self.byte() {
            Some(same @ (b'"' | b'\\' | b'/')) => char::from(same),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => return self.code_point(),
            _ => return Err(self.expected(r"an escape; a backslash is written \\")),
        };
        self.at += 1;
        Ok(c)
    }

    fn code_point(&mut self) -> Result<char> {
        let mut code = self.code_unit()?;
        if code >> 10 == 0xd800 >> 10 && self.rest().starts_with(br"\u") {
            self.at += 1;
            if let low @ 0xdc00..0xe000 = self.code_unit()? {
                code = 0x1_0000 + ((code & 0x3ff) << 10 | low & 0x3ff);
            }
        }
        char::from_u32(code).ok_or_else(|| fault!(r"\u{code:x} is half of a surrogate pair"))
    }

    /// A `u` and four hexadecimal digits.
    fn code_unit(&mut self) -> Result<u32> {
        let mut unit = 0;
        for _ in 0..4 {
            self.at += 1;
            let Some(digit) = char::from(self.byte().unwrap_or(0)).to_digit(16) else {
                return Err(self.expected("a hexadecimal digit"));
            };
            unit = unit << 4 | digit;
        }
        self.at += 1;
        Ok(unit)
    }
}
