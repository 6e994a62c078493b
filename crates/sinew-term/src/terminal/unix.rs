//! Standard input, signals and job control on Unix.
//!
//! Input is read here and not through crossterm, so that keys can come from a pipe and a closed terminal ends the game.

use std::io::{self, IsTerminal, PipeReader, PipeWriter, Write};
use std::sync::Mutex;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use ratatui::layout::Size;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Signal, getpgrp, kill_current_process_group};
use rustix::termios::{LocalModes, tcgetattr, tcgetpgrp, tcgetwinsize};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGWINCH};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, raise};

use super::STANDARD_SIZE;
use super::decode::Decoder;
use super::inbox::{self, Message};
use crate::{Exit, lock};

/// Has the terminal mark the start and end of what is pasted.
pub(super) fn mark_pastes(out: &mut impl Write, on: bool) -> io::Result<()> {
    out.write_all(if on { b"\x1b[?2004h" } else { b"\x1b[?2004l" })
}

/// Asks for buttons, drags, and cells of any number. crossterm's command would also ask for every movement,
/// each of which would wake the game.
pub(super) fn report_mouse(out: &mut impl Write, on: bool) -> io::Result<()> {
    out.write_all(if on {
        b"\x1b[?1000h\x1b[?1002h\x1b[?1006h"
    } else {
        b"\x1b[?1002l\x1b[?1000l\x1b[?1006l"
    })
}

pub(super) fn size() -> Size {
    match tcgetwinsize(io::stdout()) {
        Ok(size) if size.ws_col > 0 && size.ws_row > 0 => Size::new(size.ws_col, size.ws_row),
        _ => STANDARD_SIZE,
    }
}

pub(super) fn is_raw() -> bool {
    tcgetattr(io::stdin()).is_ok_and(|modes| !modes.local_modes.contains(LocalModes::ICANON))
}

/// Stops the process until it is continued in the foreground, or told to leave.
pub(super) fn suspend(whole_job: bool) -> io::Result<()> {
    // A shell prompts only once the script that started the game has stopped too.
    if whole_job && tcgetpgrp(io::stdout()) == Ok(getpgrp()) {
        kill_current_process_group(Signal::TSTP)?;
        inbox::discard(Message::SuspendSignal, Duration::from_secs(2));
    }
    let in_background = || tcgetpgrp(io::stdout()).is_ok_and(|group| group != getpgrp());
    loop {
        raise(SIGSTOP)?;
        if in_background() {
            // `kill %1` continues a job so that it can die. Let that signal reach the inbox.
            thread::sleep(Duration::from_millis(100));
        }
        if !in_background() || inbox::pending_exit().is_some() {
            return Ok(());
        }
    }
}

/// Handlers cannot be taken out again, so one thread serves the whole process, and acts as the system
/// would have whenever nobody is listening.
fn catch_signals() -> io::Result<()> {
    static CAUGHT: Mutex<bool> = Mutex::new(false);
    let mut caught = lock(&CAUGHT);
    if *caught {
        return Ok(());
    }
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGTSTP, SIGCONT, SIGWINCH])?;
    thread::Builder::new().name("signals".into()).spawn(move || {
        for signal in &mut signals {
            let message = match signal {
                SIGINT => Message::Leave(Exit::Interrupted),
                SIGHUP => Message::Leave(Exit::HungUp),
                SIGTSTP => Message::SuspendSignal,
                SIGCONT => Message::Continued,
                SIGWINCH => Message::Resized,
                _ => Message::Leave(Exit::Terminated),
            };
            if !inbox::post(message) {
                let _ = emulate_default_handler(signal);
            }
        }
    })?;
    *caught = true;
    Ok(())
}

pub(super) struct Reader {
    /// Closing this wakes the thread, which would otherwise steal the next line from the program.
    leash: PipeWriter,
    thread: JoinHandle<()>,
}

impl Reader {
    pub(super) fn start() -> io::Result<Reader> {
        catch_signals()?;
        let (collar, leash) = io::pipe()?;
        let thread = thread::Builder::new().name("keys".into()).spawn(move || {
            if let Some(exit) = read_keys(&collar) {
                inbox::post(Message::Leave(exit));
            }
        })?;
        Ok(Reader { leash, thread })
    }

    pub(super) fn stop(self) {
        drop(self.leash);
        let _ = self.thread.join();
    }
}

/// Reads until the input ends, and says how it did; or until the reader is stopped.
fn read_keys(collar: &PipeReader) -> Option<Exit> {
    let stdin = io::stdin();
    let from_terminal = stdin.is_terminal();
    let mut decoder = Decoder::new(from_terminal);
    let mut bytes = [0; 1024];
    loop {
        let mut sources = [PollFd::new(&stdin, PollFlags::IN), PollFd::new(collar, PollFlags::IN)];
        let timeout = decoder.patience().and_then(|patience| Timespec::try_from(patience).ok());
        let read = match poll(&mut sources, timeout.as_ref()) {
            Ok(_) if !sources[1].revents().is_empty() => return None,
            Ok(0) => {
                inbox::post_inputs(decoder.silence());
                continue;
            }
            ready => ready.and_then(|_| rustix::io::read(&stdin, &mut bytes)),
        };
        match read {
            Err(Errno::INTR | Errno::AGAIN) => {}
            Ok(0) | Err(_) => {
                inbox::post_inputs(decoder.finish());
                return Some(if from_terminal { Exit::HungUp } else { Exit::InputEnded });
            }
            Ok(count) => inbox::post_inputs(decoder.feed(&bytes[..count])),
        }
    }
}
