//! Standard input on systems other than Unix, which have no signals or job control.

use std::io::{self, IsTerminal, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::crossterm::{queue, terminal};
use ratatui::layout::Size;

use super::STANDARD_SIZE;
use super::decode::Decoder;
use super::inbox::{self, Message};
use crate::{Exit, Input, Key, Modifiers, Mouse, MouseAction};

/// A Windows console gives pasted text as keys, and cannot be asked not to.
pub(super) fn mark_pastes(_out: &mut impl Write, _on: bool) -> io::Result<()> {
    Ok(())
}

pub(super) fn report_mouse(out: &mut impl Write, on: bool) -> io::Result<()> {
    if on { queue!(out, event::EnableMouseCapture) } else { queue!(out, event::DisableMouseCapture) }
}

pub(super) fn size() -> Size {
    terminal::size().map_or(STANDARD_SIZE, Size::from)
}

pub(super) fn is_raw() -> bool {
    true
}

pub(super) fn suspend(_whole_job: bool) -> io::Result<()> {
    Ok(())
}

pub(super) struct Reader {
    stopped: Arc<AtomicBool>,
}

impl Reader {
    pub(super) fn start() -> io::Result<Reader> {
        let stopped = Arc::new(AtomicBool::new(false));
        let reader = Reader { stopped: stopped.clone() };
        thread::Builder::new().name("keys".into()).spawn(move || {
            let read = if io::stdin().is_terminal() { read_console(&stopped) } else { read_pipe(&stopped) };
            if !stopped.load(Ordering::SeqCst) {
                inbox::post(Message::Leave(read.map_or(Exit::HungUp, |()| Exit::InputEnded)));
            }
        })?;
        Ok(reader)
    }

    pub(super) fn stop(self) {
        self.stopped.store(true, Ordering::SeqCst);
    }
}

fn read_pipe(stopped: &AtomicBool) -> io::Result<()> {
    let (mut decoder, mut bytes) = (Decoder::new(false), [0; 1024]);
    while !stopped.load(Ordering::SeqCst) {
        match io::stdin().read(&mut bytes)? {
            0 => break,
            count => inbox::post_inputs(decoder.feed(&bytes[..count])),
        }
    }
    inbox::post_inputs(decoder.finish());
    Ok(())
}

fn read_console(stopped: &AtomicBool) -> io::Result<()> {
    while !stopped.load(Ordering::SeqCst) {
        if event::poll(Duration::from_millis(100))? && !stopped.load(Ordering::SeqCst) {
            match event::read()? {
                Event::Key(event) if !event.is_release() => inbox::post_inputs(key(event).map(Input::Key)),
                Event::Mouse(event) => inbox::post_inputs(mouse(event).map(Input::Mouse)),
                Event::Resize(..) => _ = inbox::post(Message::Resized),
                _ => {}
            }
        }
    }
    Ok(())
}

fn key(event: KeyEvent) -> Option<Key> {
    let held = modifiers(event.modifiers);
    let key = match event.code {
        // Both at once are AltGr, which types a plain character.
        KeyCode::Char(c) if held.contains(Modifiers::CTRL | Modifiers::ALT) => return Some(Key::Char(c)),
        // Shift and Caps Lock have already had their effect on the character.
        KeyCode::Char(c) => return Some(Key::Char(c).with(held - Modifiers::SHIFT)),
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::Enter => Key::Enter,
        KeyCode::Esc => Key::Esc,
        KeyCode::Tab => Key::Tab,
        KeyCode::BackTab => Key::BackTab,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Delete => Key::Delete,
        KeyCode::Insert => Key::Insert,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        KeyCode::PageUp => Key::PageUp,
        KeyCode::PageDown => Key::PageDown,
        KeyCode::F(n) => Key::F(n),
        _ => return None,
    };
    Some(key.with(held))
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

fn modifiers(held: KeyModifiers) -> Modifiers {
    let pairs = [
        (KeyModifiers::CONTROL, Modifiers::CTRL),
        (KeyModifiers::ALT, Modifiers::ALT),
        (KeyModifiers::SHIFT, Modifiers::SHIFT),
    ];
    pairs.into_iter().filter(|&(theirs, _)| held.contains(theirs)).map(|(_, ours)| ours).collect()
}
