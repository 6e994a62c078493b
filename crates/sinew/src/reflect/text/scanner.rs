//! Reads a query's text, a sign or a name at a time.
//!
//! What a character means depends on where it stands: a dot parts two names, but not the digits of a number. So
//! there is no list of tokens, and the parser asks for what it expects next. Columns count characters from 1,
//! so that an error can point at its place.

use crate::error::{Error, QueryError};
use crate::reflect::printable;
use std::fmt::Display;

/// Messages quote names from files, which may be of any length.
const LONGEST_QUOTE: usize = 200;

/// One part of a dotted name.
#[derive(Clone)]
pub(super) struct NamePart {
    pub text: String,
    pub column: usize,
}

pub(super) struct QueryScanner {
    chars: Vec<char>,
    at: usize,
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn is_bare(c: char) -> bool {
    !is_space(c) && !matches!(c, ',' | '!' | '?' | '|' | '(' | ')' | '<' | '>' | '=' | '.' | '"' | '*' | '&')
}

/// A name or path as a query must spell it.
pub(super) fn spelled(name: &str) -> String {
    let spell = |step: &str| {
        let needs_quotes = step.is_empty() || step.starts_with('\'') || !step.chars().all(is_bare);
        if needs_quotes {
            format!("\"{}\"", step.replace('\\', "\\\\").replace('"', "\\\""))
        } else {
            step.to_owned()
        }
    };
    name.split('.').map(spell).collect::<Vec<_>>().join(".")
}

pub(super) fn dotted(steps: &[NamePart]) -> String {
    steps.iter().map(|step| &*step.text).collect::<Vec<_>>().join(".")
}

/// Text for a message: printable, and cut short if it is long.
pub(super) fn quote(text: &dyn Display) -> String {
    let mut text = format!("{text}");
    if text.chars().count() > LONGEST_QUOTE {
        text = format!("{text:.LONGEST_QUOTE$}…");
    }
    printable(&text).into_owned()
}

pub(super) fn mistake(column: usize, message: impl Display) -> Error {
    mistake_suggesting(column, message, None)
}

pub(super) fn mistake_suggesting(column: usize, message: impl Display, suggestion: Option<String>) -> Error {
    let message = printable(&message.to_string()).into_owned();
    Error::BadQuery(Box::new(QueryError { column, message, suggestion: suggestion.map(|text| quote(&text)) }))
}

impl QueryScanner {
    pub fn new(text: &str) -> QueryScanner {
        QueryScanner { chars: text.chars().collect(), at: 0 }
    }

    /// The column of whatever comes next, after any spaces.
    pub fn column(&mut self) -> usize {
        self.take_while(is_space);
        self.at + 1
    }

    pub fn go_back_to(&mut self, column: usize) {
        self.at = column - 1;
    }

    pub fn text_since(&self, column: usize) -> String {
        String::from_iter(&self.chars[column - 1..self.at]).trim_end_matches(is_space).to_owned()
    }

    pub fn peek(&mut self) -> Option<char> {
        self.column();
        self.chars.get(self.at).copied()
    }

    /// Steps over the sign, if it comes next.
    pub fn eat(&mut self, sign: &str) -> bool {
        self.column();
        let is_next = self.chars[self.at..].iter().copied().take(sign.len()).eq(sign.chars());
        self.at += if is_next { sign.len() } else { 0 };
        is_next
    }

    fn take_while(&mut self, wanted: fn(char) -> bool) -> String {
        let taken: String = self.chars[self.at..].iter().take_while(|&&c| wanted(c)).collect();
        self.at += taken.chars().count();
        taken
    }

    /// The error for finding something else than `wanted` next.
    pub fn expected(&mut self, wanted: &str) -> Error {
        let column = self.column();
        let found = match self.peek() {
            None => "the query ends".to_owned(),
            Some('&') => "found `&`; a comma means \"and\"".to_owned(),
            Some('|') if !self.eat("||") => "found `|`; \"or\" is `||`".to_owned(),
            Some(c) if is_bare(c) => format!("found `{}`", quote(&self.take_while(is_bare))),
            Some(c) => format!("found `{c}`"),
        };
        mistake(column, format!("expected {wanted}, but {found}"))
    }

    /// Text in double or single quotes, if that comes next. A backslash takes the next character as it is.
    pub fn quoted(&mut self) -> Result<Option<String>, Error> {
        let Some(mark @ ('"' | '\'')) = self.peek() else { return Ok(None) };
        let mut text = String::new();
        let mut rest = self.chars[self.at + 1..].iter();
        while let Some(&c) = rest.next() {
            if c == mark {
                self.at = self.chars.len() - rest.len();
                return Ok(Some(text));
            }
            text.extend(if c == '\\' { rest.next() } else { Some(&c) });
        }
        Err(mistake(self.at + 1, "this quote is never closed"))
    }

    /// Whatever comes next up to a space or a sign, with its dots. It may be empty.
    #[cfg(feature = "serde")]
    pub fn word(&mut self) -> String {
        self.column();
        self.take_while(|c| is_bare(c) || c == '.')
    }

    /// One or more names with dots between them. A quoted name may hold several steps.
    pub fn steps(&mut self, mut wanted: &str) -> Result<Vec<NamePart>, Error> {
        let mut steps = Vec::new();
        loop {
            let column = self.column();
            let text = match self.quoted()? {
                Some(text) => text,
                None if self.peek().is_some_and(is_bare) => self.take_while(is_bare),
                None => return Err(self.expected(wanted)),
            };
            steps.extend(text.split('.').map(|text| NamePart { text: text.to_owned(), column }));
            if !self.eat(".") {
                return Ok(steps);
            }
            wanted = "a name after the dot";
        }
    }
}
