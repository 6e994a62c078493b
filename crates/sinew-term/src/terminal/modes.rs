//! Enters and leaves raw mode, the alternate screen, and the reporting of pastes and the mouse. The state is
//! global, as the terminal is, so that a hook or another thread can hand it back.

use std::io::{self, IsTerminal, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use ratatui::crossterm::style::{Attribute, SetAttribute};
use ratatui::crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute, queue};

use super::inbox::{self, Message};
use super::platform;
use crate::{Exit, logging};

/// Changed only under the lock on standard output, so that no frame lands on the player's own screen.
static TAKEN: AtomicBool = AtomicBool::new(false);
/// Whether the terminal reports the mouse. It is changed under the same lock.
static MOUSE: AtomicBool = AtomicBool::new(false);
/// The process is ending, so the terminal must not be taken again.
static LEAVING: AtomicBool = AtomicBool::new(false);

/// Undoes a switch to the line-drawing characters, which stray binary output can make.
const PLAIN_CHARACTER_SET: &[u8] = b"\x1b(B\x0f";

/// With keys from a pipe the terminal is not read. It must then go on turning Ctrl-C into a signal, and send
/// nothing that the shell would find later.
pub(super) fn is_read() -> bool {
    io::stdin().is_terminal()
}

/// Takes the terminal if it is not taken, and says whether it had to.
pub(super) fn take_over() -> io::Result<bool> {
    let mut out = io::stdout().lock();
    if LEAVING.load(Ordering::SeqCst) || TAKEN.swap(true, Ordering::SeqCst) {
        return Ok(false);
    }
    logging::hold_warnings();
    if is_read() {
        terminal::enable_raw_mode()?;
        platform::mark_pastes(&mut out, true)?;
    }
    execute!(out, EnterAlternateScreen, cursor::Hide)?;
    Ok(true)
}

/// Has the terminal report the mouse, or use it for selecting text again. A failure shows in the next frame.
pub(super) fn capture_mouse(wanted: bool) {
    let mut out = io::stdout().lock();
    if MOUSE.load(Ordering::SeqCst) != wanted && TAKEN.load(Ordering::SeqCst) && is_read() {
        MOUSE.store(wanted, Ordering::SeqCst);
        let _ = platform::report_mouse(&mut out, wanted);
    }
}

/// Undoes `take_over`. Each step is tried whatever became of the last, since the terminal may be gone.
pub(super) fn hand_back() {
    let mut out = io::stdout().lock();
    capture_mouse(false);
    if TAKEN.swap(false, Ordering::SeqCst) {
        if is_read() {
            // Before the echo is back, so that no report of the mouse is shown.
            let _ = platform::mark_pastes(&mut out, false).and_then(|()| out.flush());
        }
        let _ = terminal::disable_raw_mode();
        let _ = execute!(out, SetAttribute(Attribute::Reset), LeaveAlternateScreen, cursor::Show);
        logging::release_warnings();
    }
}

/// Sets the modes again, after something else may have reset them: stray output, or a shell during a
/// `SIGSTOP`, which cannot be caught.
pub(super) fn reassert() {
    let mut out = io::stdout().lock();
    if !TAKEN.load(Ordering::SeqCst) {
        return;
    }
    if terminal::is_raw_mode_enabled().unwrap_or(false) && !platform::is_raw() {
        let _ = terminal::disable_raw_mode().and_then(|()| terminal::enable_raw_mode());
    }
    if is_read() {
        let _ = platform::mark_pastes(&mut out, true);
    }
    if MOUSE.load(Ordering::SeqCst) {
        let _ = platform::report_mouse(&mut out, true);
    }
    let _ = out.write_all(PLAIN_CHARACTER_SET);
    let _ = execute!(out, SetAttribute(Attribute::Reset), cursor::Hide);
}

/// Notes that the process is ending, and says whether that is news. Whoever brings it hands the terminal back.
pub(super) fn leave_for_good() -> bool {
    !LEAVING.swap(true, Ordering::SeqCst)
}

/// Covers the two ways of leaving in which a destructor comes too late or never: a panic, whose message must
/// be readable, and `process::exit`.
pub(super) fn install_hooks() {
    extern "C" fn at_exit() {
        if leave_for_good() && TAKEN.load(Ordering::SeqCst) {
            hand_back();
        }
    }
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        shutdown_hooks::add_shutdown_hook(at_exit);
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            hand_back();
            report(panic);
        }));
    });
}

/// Gathers a frame and writes it in one piece. A failed write means that the terminal has closed.
pub(super) struct Screen(Vec<u8>);

impl Screen {
    pub(super) fn cleared() -> io::Result<Screen> {
        let mut screen = Screen(Vec::new());
        queue!(screen, Clear(ClearType::All))?;
        Ok(screen)
    }
}

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut out = io::stdout().lock();
        if TAKEN.load(Ordering::SeqCst) && out.write_all(&self.0).and_then(|()| out.flush()).is_err() {
            inbox::post(Message::Leave(Exit::HungUp));
        }
        self.0.clear();
        Ok(())
    }
}
