//! Turns the bytes of a terminal or a pipe into keys, mouse events and pastes.
//!
//! Terminals spell keys in many ways, and termina's parser knows them. It cannot be given a raw stream, though:
//! it leaks the tail of a sequence that it does not know as keys, and waits for ever on one that is cut short.
//! So the stream is first [split], and a fresh parser reads each whole sequence.

mod split;

use std::time::Duration;

use termina::event::{self, KeyCode, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use termina::{Event, Parser};

use self::split::{Piece, Splitter};
use crate::{Input, Key, Modifiers, Mouse, MouseAction};

const BYTE_ORDER_MARK: char = '\u{feff}';

pub(super) struct Decoder {
    splitter: Splitter,
    /// On a terminal, Esc and a key together are Alt. In a pipe they are two keys.
    from_terminal: bool,
    after_return: bool,
}

impl Decoder {
    pub(super) fn new(from_terminal: bool) -> Decoder {
        Decoder { splitter: Splitter::new(from_terminal), from_terminal, after_return: false }
    }

    /// How long to wait for more bytes before calling [`silence`](Decoder::silence); `None` for ever.
    #[cfg_attr(not(unix), allow(dead_code))]
    pub(super) fn patience(&self) -> Option<Duration> {
        self.splitter.patience()
    }

    pub(super) fn feed(&mut self, bytes: &[u8]) -> Vec<Input> {
        let pieces = self.splitter.feed(bytes);
        self.decode(pieces)
    }

    #[cfg_attr(not(unix), allow(dead_code))]
    pub(super) fn silence(&mut self) -> Vec<Input> {
        let pieces = self.splitter.silence();
        self.decode(pieces)
    }

    /// Decides what the last bytes were, now that no more will follow them.
    pub(super) fn finish(&mut self) -> Vec<Input> {
        let pieces = self.splitter.finish();
        self.decode(pieces)
    }

    fn decode(&mut self, pieces: Vec<Piece>) -> Vec<Input> {
        let mut inputs = Vec::new();
        for piece in pieces {
            let is_return = matches!(piece, Piece::Character { character: '\r', .. });
            let after_return = std::mem::replace(&mut self.after_return, is_return);
            let (input, after_escape) = match piece {
                Piece::Character { character: '\n', after_escape: false } if after_return => continue,
                Piece::Character { character: BYTE_ORDER_MARK, after_escape } => (None, after_escape),
                Piece::Character { character, after_escape } => {
                    (Some(Key::from(character).into()), after_escape)
                }
                Piece::Sequence { bytes, after_escape } => (parse(bytes), after_escape),
                Piece::Paste(text) => (Some(Input::pasted(&text)), false),
            };
            match input {
                Some(Input::Key(key)) if after_escape && self.from_terminal => {
                    inputs.push(key.with(Modifiers::ALT).into());
                }
                input => inputs.extend(after_escape.then_some(Key::Esc.into()).into_iter().chain(input)),
            }
        }
        inputs
    }
}

fn parse(mut sequence: Vec<u8>) -> Option<Input> {
    // Some terminals put modifiers after `ESC O`, as in `ESC O 5 D`. termina reads them only after `ESC [`.
    if sequence.len() > 3 {
        sequence[1] = b'[';
    }
    // No long sequence of a key or the mouse starts otherwise, and the parser would make keys of the rest.
    if sequence.len() > 3 && !matches!(sequence[2], b'0'..=b'9' | b'<' | b'M' | b'[') {
        return None;
    }
    // The parser would put a click that is too far out to name in the first column.
    if sequence.contains(&0) {
        return None;
    }
    let mut parser = Parser::default();
    parser.parse(&sequence, false);
    match parser.pop()? {
        Event::Key(event) => key(event).map(Input::Key),
        Event::Mouse(event) => mouse(event).map(Input::Mouse),
        _ => None,
    }
}

fn key(event: KeyEvent) -> Option<Key> {
    let key = match event.code {
        // A terminal left in the kitty keyboard protocol reports releases, and keys that have no character.
        _ if event.kind == KeyEventKind::Release => return None,
        KeyCode::Char('\u{e000}'..='\u{f8ff}') => return None,
        KeyCode::Char(character) => Key::from(character),
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::Enter => Key::Enter,
        KeyCode::Escape => Key::Esc,
        KeyCode::Tab => Key::Tab,
        KeyCode::BackTab => Key::BackTab,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Delete => Key::Delete,
        KeyCode::Insert => Key::Insert,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        KeyCode::PageUp => Key::PageUp,
        KeyCode::PageDown => Key::PageDown,
        KeyCode::Function(number @ 1..=12) => Key::F(number),
        _ => return None,
    };
    Some(key.with(modifiers(event.modifiers)))
}

fn mouse(event: MouseEvent) -> Option<Mouse> {
    let action = match event.kind {
        MouseEventKind::Down(MouseButton::Left) => MouseAction::Click,
        MouseEventKind::Drag(MouseButton::Left) => MouseAction::Drag,
        MouseEventKind::Up(MouseButton::Left) => MouseAction::Release,
        MouseEventKind::Down(MouseButton::Right) => MouseAction::RightClick,
        MouseEventKind::Down(MouseButton::Middle) => MouseAction::MiddleClick,
        MouseEventKind::ScrollUp => MouseAction::WheelUp,
        MouseEventKind::ScrollDown => MouseAction::WheelDown,
        _ => return None,
    };
    Some(Mouse { action, x: event.column, y: event.row, modifiers: modifiers(event.modifiers) })
}

fn modifiers(held: event::Modifiers) -> Modifiers {
    use event::Modifiers as Theirs;
    let pairs = [
        (Theirs::CONTROL, Modifiers::CTRL),
        (Theirs::ALT, Modifiers::ALT),
        (Theirs::SHIFT, Modifiers::SHIFT),
        (Theirs::SUPER | Theirs::HYPER | Theirs::META, Modifiers::SUPER),
    ];
    pairs.into_iter().filter(|&(theirs, _)| held.intersects(theirs)).map(|(_, ours)| ours).collect()
}

#[cfg(test)]
mod tests;
