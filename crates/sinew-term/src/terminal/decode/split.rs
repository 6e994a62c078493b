//! Cuts a stream of bytes into characters, escape sequences and pastes.
//!
//! A terminal sends an arrow as `ESC [ D`, and a slow link may deliver that in pieces. If any piece were taken
//! alone, the game would see the key `D`. So nothing leaves here until it is whole, and what never becomes
//! whole is dropped. Where a sequence ends follows from its shape (ECMA-48), whatever it means.
//!
//! The same bytes also start keys: `ESC` is the Esc key, and `ESC [` is Alt-[. Only silence tells them apart.
//! The reader waits for as long as [`Splitter::patience`] says, and reports a silence if nothing has come.

use std::mem;
use std::time::Duration;

const ESC: u8 = 0x1b;
const BELL: u8 = 0x07;
const CTRL_C: u8 = 0x03;
const CTRL_Z: u8 = 0x1a;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

/// Bytes closer together than this were sent together. It is also how long the Esc key takes to act.
const BURST_WAIT: Duration = Duration::from_millis(20);
/// How long a `[` that follows the Esc key is held, in case the two were the start of a sequence.
const TAIL_WAIT: Duration = Duration::from_millis(200);
/// How long the rest of a sequence may take, where its start could also have been typed.
const SEQUENCE_WAIT: Duration = Duration::from_secs(1);

/// No key's sequence is as long.
const LONGEST_SEQUENCE: usize = 64;
const LONGEST_PASTE: usize = 1 << 20;

#[derive(Debug)]
pub(super) enum Piece {
    /// `after_escape` is how a terminal says Alt.
    Character {
        character: char,
        after_escape: bool,
    },
    /// All the bytes of a sequence that starts with `ESC [` or `ESC O`.
    Sequence {
        bytes: Vec<u8>,
        after_escape: bool,
    },
    Paste(String),
}

/// What came before the `ESC` that starts a sequence.
#[derive(Clone, Copy, PartialEq)]
enum Lead {
    Nothing,
    /// Another `ESC`.
    Escape,
    /// The `ESC` itself came so early that it has been given out as the Esc key.
    Spent,
}

#[derive(Default)]
enum State {
    #[default]
    Ground,
    /// The Esc key has just been given out.
    AfterEscKey,
    /// A part of a UTF-8 character.
    Character {
        bytes: Vec<u8>,
        after_escape: bool,
    },
    Escape(Lead),
    /// `ESC`, and a byte that can open a sequence.
    Opened(u8, Lead),
    Sequence(Vec<u8>, Lead),
    /// A terminal's answer to some program's question (OSC, DCS, APC, PM or SOS). None is kept.
    Reply {
        after_escape: bool,
    },
    Paste {
        bytes: Vec<u8>,
        is_too_long: bool,
    },
}

pub(super) struct Splitter {
    state: State,
    /// There has been a silence since the last byte.
    paused: bool,
    /// In a pipe everything comes together, so that coming together means nothing.
    from_terminal: bool,
    pieces: Vec<Piece>,
}

impl Splitter {
    pub(super) fn new(from_terminal: bool) -> Splitter {
        Splitter { state: State::Ground, paused: false, from_terminal, pieces: Vec::new() }
    }

    /// How long to wait for the next byte before calling [`silence`](Splitter::silence); `None` for ever.
    #[cfg_attr(not(unix), allow(dead_code))]
    pub(super) fn patience(&self) -> Option<Duration> {
        match self.state {
            State::Escape(_) => Some(BURST_WAIT),
            State::Opened(..) | State::Paste { .. } if !self.paused => Some(BURST_WAIT),
            State::Opened(_, Lead::Spent) => Some(TAIL_WAIT),
            State::Opened(..) | State::AfterEscKey | State::Reply { .. } => Some(SEQUENCE_WAIT),
            State::Ground | State::Character { .. } | State::Sequence(..) | State::Paste { .. } => None,
        }
    }

    pub(super) fn feed(&mut self, bytes: &[u8]) -> Vec<Piece> {
        for &byte in bytes {
            let state = mem::take(&mut self.state);
            self.state = self.next(state, byte);
            self.paused = false;
        }
        mem::take(&mut self.pieces)
    }

    pub(super) fn silence(&mut self) -> Vec<Piece> {
        let was_paused = mem::replace(&mut self.paused, true);
        self.state = match mem::take(&mut self.state) {
            State::Escape(lead) => {
                self.give_lead(lead);
                self.give(ESC, false);
                State::AfterEscKey
            }
            State::Opened(opener, lead) if was_paused => {
                self.give_opener(opener, lead);
                State::Ground
            }
            State::AfterEscKey | State::Reply { .. } => State::Ground,
            waiting => waiting,
        };
        mem::take(&mut self.pieces)
    }

    /// The input has ended, which is the longest of silences.
    pub(super) fn finish(&mut self) -> Vec<Piece> {
        self.paused = true;
        self.silence()
    }

    fn next(&mut self, state: State, byte: u8) -> State {
        match state {
            State::AfterEscKey if is_opener(byte) => State::Opened(byte, Lead::Spent),
            State::Ground | State::AfterEscKey => self.begin(byte),
            State::Character { bytes, after_escape } if (0x80..0xc0).contains(&byte) => {
                self.in_character(bytes, byte, after_escape)
            }
            State::Character { .. } => self.begin(byte),
            State::Escape(lead) => self.after_escape(lead, byte),
            State::Opened(opener, lead) => self.after_opener(opener, lead, byte),
            State::Sequence(bytes, lead) => self.in_sequence(bytes, lead, byte),
            State::Reply { after_escape } => self.in_reply(after_escape, byte),
            State::Paste { bytes, is_too_long } => self.in_paste(bytes, is_too_long, byte),
        }
    }

    fn begin(&mut self, byte: u8) -> State {
        if byte == ESC { State::Escape(Lead::Nothing) } else { self.in_character(Vec::new(), byte, false) }
    }

    fn in_character(&mut self, mut bytes: Vec<u8>, byte: u8, after_escape: bool) -> State {
        bytes.push(byte);
        match str::from_utf8(&bytes) {
            Ok(text) => {
                self.pieces.extend(text.chars().map(|character| Piece::Character { character, after_escape }))
            }
            Err(error) if error.error_len().is_none() => return State::Character { bytes, after_escape },
            Err(_) => {}
        }
        State::Ground
    }

    fn after_escape(&mut self, lead: Lead, byte: u8) -> State {
        if is_opener(byte) {
            return State::Opened(byte, lead);
        }
        self.give_lead(lead);
        match byte {
            ESC => State::Escape(Lead::Escape),
            // These must work whatever came just before them.
            CTRL_C | CTRL_Z => {
                self.give(ESC, false);
                self.begin(byte)
            }
            _ => self.in_character(Vec::new(), byte, true),
        }
    }

    fn after_opener(&mut self, opener: u8, lead: Lead, byte: u8) -> State {
        let sent_together = self.from_terminal && !self.paused && lead != Lead::Spent;
        match opener {
            b'[' if is_printable(byte) => self.in_sequence(vec![ESC, opener], lead, byte),
            b'O' if byte.is_ascii_alphanumeric() => self.in_sequence(vec![ESC, opener], lead, byte),
            b']' | b'P' | b'_' | b'^' | b'X' if sent_together || starts_known_reply(opener, byte) => {
                self.give_lead(lead);
                self.in_reply(false, byte)
            }
            _ => {
                self.give_opener(opener, lead);
                self.begin(byte)
            }
        }
    }

    fn in_sequence(&mut self, mut bytes: Vec<u8>, lead: Lead, byte: u8) -> State {
        let is_whole = match bytes[1..] {
            // The oldest form of mouse report ends with three raw bytes. A cell too far out to name is 0.
            [b'[', b'M', ..] if byte == 0 || byte >= b' ' => bytes.len() == 5,
            // Cut short by another key, which may well be Ctrl-C.
            _ if !is_printable(byte) => return self.begin(byte),
            // The Linux console's F1 is `ESC [ [ A`.
            [b'['] if byte == b'M' || byte == b'[' => false,
            // A terminal written in JavaScript may give the mouse's place as `NaN`.
            [b'[', b'<', ..] if byte == b'N' || byte == b'a' => false,
            // rxvt ends a shifted key with `$`.
            [b'[', ref number @ ..] if byte == b'$' => number.iter().all(u8::is_ascii_digit),
            _ => byte >= b'@',
        };
        if bytes.len() < LONGEST_SEQUENCE {
            bytes.push(byte);
        }
        if !is_whole {
            return State::Sequence(bytes, lead);
        }
        if bytes == PASTE_START {
            self.give_lead(lead);
            return State::Paste { bytes: Vec::new(), is_too_long: false };
        }
        if lead != Lead::Spent && bytes.len() < LONGEST_SEQUENCE {
            self.pieces.push(Piece::Sequence { bytes, after_escape: lead == Lead::Escape });
        }
        State::Ground
    }

    fn in_reply(&mut self, after_escape: bool, byte: u8) -> State {
        match (after_escape, byte) {
            (true, b'\\') | (false, BELL) => State::Ground,
            (true, _) => self.after_escape(Lead::Nothing, byte),
            (false, CTRL_C | CTRL_Z) => self.begin(byte),
            (false, _) => State::Reply { after_escape: byte == ESC },
        }
    }

    fn in_paste(&mut self, mut bytes: Vec<u8>, mut is_too_long: bool, byte: u8) -> State {
        // A paste has no time limit, so this is the way out of one whose end was lost.
        if byte == CTRL_C && self.paused {
            self.give(CTRL_C, false);
        }
        bytes.push(byte);
        if let Some(text) = bytes.strip_suffix(PASTE_END) {
            if is_too_long {
                log::warn!("a paste of more than {} MiB was dropped", LONGEST_PASTE >> 20);
            } else {
                self.pieces.push(Piece::Paste(String::from_utf8_lossy(text).into_owned()));
            }
            return State::Ground;
        }
        if bytes.len() == LONGEST_PASTE + PASTE_END.len() {
            bytes.drain(..LONGEST_PASTE);
            is_too_long = true;
        }
        State::Paste { bytes, is_too_long }
    }

    fn give(&mut self, byte: u8, after_escape: bool) {
        self.pieces.push(Piece::Character { character: byte.into(), after_escape });
    }

    fn give_lead(&mut self, lead: Lead) {
        if lead == Lead::Escape {
            self.give(ESC, false);
        }
    }

    /// What looked like the start of a sequence was typed.
    fn give_opener(&mut self, opener: u8, lead: Lead) {
        self.give_lead(lead);
        self.give(opener, lead != Lead::Spent);
    }
}

fn is_opener(byte: u8) -> bool {
    b"[O]P_^X".contains(&byte)
}

fn is_printable(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte)
}

/// Tells a reply that was held up from a key that was typed after Alt-] or the like.
fn starts_known_reply(opener: u8, byte: u8) -> bool {
    match opener {
        b']' => byte.is_ascii_digit(),
        b'P' => byte.is_ascii_digit() || b">!=$+".contains(&byte),
        b'_' => byte == b'G',
        _ => false,
    }
}
