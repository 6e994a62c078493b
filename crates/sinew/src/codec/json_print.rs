//! Spells an encoded value as JSON.
//!
//! JSON has no handles, bytes, NaNs or keys other than strings. A handle becomes a string such as `"3v1"`,
//! and the rest become objects with one key that starts with `$`. Ordinary text that could be mistaken for
//! either is marked in turn, so `json_parse` always gets the same value back.

use super::fault::Result;
use super::{ByteCursor, Token, float, parse_handle};
use crate::entity::Entity;

const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";
pub(super) const NAN: u64 = 0x7ff8_0000_0000_0000;
pub(super) const NEGATIVE_NAN: u64 = 0xfff8_0000_0000_0000;

/// Prints the next value of `cursor`, which has been checked. A map whose keys suit JSON gets a line
/// for each entry if `indent` says how deep its own line is.
pub(super) fn print(out: &mut Vec<u8>, cursor: &mut ByteCursor<'_>, indent: Option<usize>) -> Result<()> {
    print_value(out, cursor, indent, None)
}

/// Gives the path that a scene has in place of a handle, or `None` for one that is to be dead.
type Paths<'a> = &'a dyn Fn(Entity) -> Option<String>;

/// Prints a value on one line, as a scene spells it.
pub(crate) fn print_for_scene(out: &mut Vec<u8>, mut cursor: ByteCursor<'_>, paths: Paths<'_>) -> Result<()> {
    print_value(out, &mut cursor, None, Some(paths))
}

fn print_value(
    out: &mut Vec<u8>,
    cursor: &mut ByteCursor<'_>,
    indent: Option<usize>,
    paths: Option<Paths<'_>>,
) -> Result<()> {
    match cursor.next()? {
        Token::Null => out.extend_from_slice(b"null"),
        Token::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
        Token::Unsigned(value) => print_digits(out, value, 0),
        Token::Negative(value) => {
            out.push(b'-');
            print_digits(out, value.unsigned_abs(), 0);
        }
        Token::BigUnsigned(bytes) => print_spelled(out, "$int", &format!("{}", u128::from_be_bytes(*bytes))),
        Token::BigNegative(bytes) => print_spelled(out, "$int", &format!("{}", !i128::from_be_bytes(*bytes))),
        Token::F32(value) => print_float(out, float::widen(value)),
        Token::F64(value) => print_float(out, value),
        Token::Text(text) if parse_handle(text).is_some() => print_spelled(out, "$text", text),
        Token::Text(text) => print_text(out, text),
        Token::Bytes(bytes) => {
            let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
            let hex: String = digits.map(|digit| char::from(HEX_DIGITS[usize::from(digit)])).collect();
            print_spelled(out, "$bytes", &hex);
        }
        Token::Entity(entity) => match paths {
            Some(paths) => print_reference(out, paths(entity)),
            None => print_entity(out, entity),
        },
        Token::Some => {
            out.extend_from_slice(br#"{"$some": "#);
            print_value(out, cursor, None, paths)?;
            out.push(b'}');
        }
        Token::List(len) => print_list(out, cursor, len, paths)?,
        Token::Map(len) if keys_suit_json(*cursor, len, paths.is_none())? => {
            print_object(out, cursor, len, indent, paths)?
        }
        Token::Map(len) => {
            out.extend_from_slice(br#"{"$map": ["#);
            for entry in 0..len {
                separate(out, entry);
                print_list(out, cursor, 2, paths)?;
            }
            out.extend_from_slice(b"]}");
        }
    }
    Ok(())
}

fn separate(out: &mut Vec<u8>, item: usize) {
    if item > 0 {
        out.extend_from_slice(b", ");
    }
}

fn print_list(
    out: &mut Vec<u8>,
    cursor: &mut ByteCursor<'_>,
    len: usize,
    paths: Option<Paths<'_>>,
) -> Result<()> {
    out.push(b'[');
    for item in 0..len {
        separate(out, item);
        print_value(out, cursor, None, paths)?;
    }
    out.push(b']');
    Ok(())
}

fn print_object(
    out: &mut Vec<u8>,
    cursor: &mut ByteCursor<'_>,
    len: usize,
    indent: Option<usize>,
    paths: Option<Paths<'_>>,
) -> Result<()> {
    out.push(b'{');
    for entry in 0..len {
        separate(out, entry);
        if let Some(depth) = indent {
            out.pop_if(|last| *last == b' ');
            print_new_line(out, depth + 1);
        }
        match cursor.next()? {
            Token::Text(key) => print_key(out, key),
            Token::Entity(key) => print_entity(out, key),
            _ => unreachable!("the keys suit JSON"),
        }
        out.extend_from_slice(b": ");
        print_value(out, cursor, None, paths)?;
    }
    if let Some(depth) = indent {
        print_new_line(out, depth);
    }
    out.push(b'}');
    Ok(())
}

pub(crate) fn print_new_line(out: &mut Vec<u8>, depth: usize) {
    out.push(b'\n');
    out.resize(out.len() + 2 * depth, b' ');
}

fn keys_suit_json(mut cursor: ByteCursor<'_>, len: usize, handles_are_text: bool) -> Result<bool> {
    for entry in 0..len {
        cursor.skip(entry.min(1))?;
        match cursor.next()? {
            Token::Entity(_) if handles_are_text => {}
            Token::Text(key) if parse_handle(key).is_none() => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn print_reference(out: &mut Vec<u8>, path: Option<String>) {
    out.extend_from_slice(br#"{"$ref": "#);
    match path {
        Some(path) => print_text(out, &path),
        None => out.extend_from_slice(b"null"),
    }
    out.push(b'}');
}

fn print_spelled(out: &mut Vec<u8>, mark: &str, text: &str) {
    out.extend_from_slice(format!(r#"{{"{mark}": "{text}"}}"#).as_bytes());
}

/// Prints a number, the last `decimals` of whose digits come after a point.
fn print_digits(out: &mut Vec<u8>, mut number: u64, decimals: usize) {
    let mut text = [b'.'; 24];
    let mut at = text.len();
    let mut printed = 0;
    while number > 0 || printed <= decimals {
        at -= if printed == decimals && decimals > 0 { 2 } else { 1 };
        text[at] = b'0' + (number % 10) as u8;
        number /= 10;
        printed += 1;
    }
    out.extend_from_slice(&text[at..]);
}

fn print_float(out: &mut Vec<u8>, value: f64) {
    if let Some((digits, decimals)) = float::short_decimal(value.abs()) {
        if value.is_sign_negative() {
            out.push(b'-');
        }
        return print_digits(out, digits, decimals);
    }
    match value.to_bits() {
        _ if value.is_finite() => out.extend_from_slice(format!("{value:?}").as_bytes()),
        NAN => print_spelled(out, "$float", "NaN"),
        NEGATIVE_NAN => print_spelled(out, "$float", "-NaN"),
        bits if value.is_nan() => print_spelled(out, "$float", &format!("{bits:#x}")),
        _ => print_spelled(out, "$float", if value > 0.0 { "inf" } else { "-inf" }),
    }
}

pub(crate) fn print_entity(out: &mut Vec<u8>, entity: Entity) {
    out.push(b'"');
    print_digits(out, entity.index().into(), 0);
    out.push(b'v');
    print_digits(out, entity.generation().into(), 0);
    out.push(b'"');
}

/// Doubles a leading `$`, so that the key is not taken for a mark.
pub(crate) fn print_key(out: &mut Vec<u8>, key: &str) {
    if key.starts_with('$') { print_text(out, &format!("${key}")) } else { print_text(out, key) }
}

/// Prints a JSON string. It escapes more than JSON demands, so that a terminal can show the result.
pub(crate) fn print_text(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend_from_slice(&[b'\\', c as u8]),
            ' '..='~' => out.push(c as u8),
            '\n' => out.extend_from_slice(br"\n"),
            '\r' => out.extend_from_slice(br"\r"),
            '\t' => out.extend_from_slice(br"\t"),
            // Control codes, and marks that break or reorder a line. A save's bytes rest on this very list.
            _ if c.is_control()
                || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}') =>
            {
                out.extend_from_slice(format!("\\u{:04x}", u32::from(c)).as_bytes())
            }
            _ => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    out.push(b'"');
}
