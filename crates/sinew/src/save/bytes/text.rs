//! The text of a JSON save.
//!
//! People edit saves, and some Windows tools write them back as UTF-16. A byte-order mark says so. Where
//! there is none, the zero byte beside the opening brace does.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::codec::fault::{Result, fault};

fn encoding(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        [b'{', 0, ..] => UTF_16LE,
        [0, b'{', ..] => UTF_16BE,
        _ => Encoding::for_bom(bytes).map_or(UTF_8, |(marked, _)| marked),
    }
}

/// A comment counts, so that the parser can say what is wrong with it.
pub(super) fn may_be_json(start: &[u8]) -> bool {
    let text = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start();
    encoding(start) != UTF_8 || matches!(text, [] | [b'{', ..] | [b'/', b'/' | b'*', ..] | [b'#', b' ', ..])
}

/// The text keeps its byte-order mark.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let encoding = encoding(bytes);
    encoding.decode_without_bom_handling_and_without_replacement(bytes).ok_or_else(|| {
        let (true, Err(error)) = (encoding == UTF_8, str::from_utf8(bytes)) else {
            return fault!("the UTF-16 text is damaged or cut short");
        };
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        match error.error_len() {
            Some(_) => fault!("line {line} is not UTF-8; save the file in that encoding"),
            None => fault!("the JSON is cut short in line {line}"),
        }
    })
}
