//! The real terminal, which is always handed back.

mod decode;
pub(crate) mod inbox;
mod modes;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "portable.rs")]
mod platform;

use std::io::{self, IsTerminal};
use std::time::Duration;

use ratatui::backend::CrosstermBackend;
use ratatui::layout::Size;
use ratatui::{Frame, TerminalOptions, Viewport};

use crate::{Exit, Input, Key, ascii, text};
use inbox::{Listener, Message};

/// The size of a headless frame, and of a terminal that does not tell its own.
pub(crate) const STANDARD_SIZE: Size = Size::new(80, 24);

/// Something that a program must answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    /// The player did something.
    Input(Input),
    /// The window was resized or the program was resumed, so the screen must be drawn again.
    Redraw,
    /// A debugger has something to do.
    Wake,
    /// The program must end.
    Leave(Exit),
}

/// The terminal in raw mode on its alternate screen.
///
/// It is handed back when this is dropped, before a panic's message is printed, on `process::exit`, and
/// while the program is suspended. Ctrl-C, a fatal signal, a closed terminal and the end of piped input arrive as
/// [`Event::Leave`]. If the program then takes no event for five seconds, it is taken to be stuck: the
/// terminal is handed back and the process ends.
pub(crate) struct Terminal {
    /// Remembers what is on screen; `None` when that is unknown and all must be drawn afresh.
    canvas: Option<ratatui::Terminal<CrosstermBackend<modes::Screen>>>,
    size: Size,
    color: bool,
    listener: Listener,
}

impl Terminal {
    /// Takes over the terminal. Keys come from standard input, which may be a pipe.
    ///
    /// It fails if standard output is not a terminal that can move its cursor, or if another `Terminal` is open.
    pub(crate) fn open() -> io::Result<Terminal> {
        if !io::stdout().is_terminal() {
            return Err(io::Error::other("standard output is not a terminal"));
        }
        if let Ok(kind @ ("dumb" | "unknown")) = std::env::var("TERM").as_deref() {
            return Err(io::Error::other(format!("this terminal cannot draw a screen (TERM={kind})")));
        }
        modes::install_hooks();
        // Signals are caught before any mode changes, so that none can strand the terminal.
        let listener = Listener::start()?;
        let color = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let terminal = Terminal { canvas: None, size: platform::size(), color, listener };
        modes::take_over()?;
        Ok(terminal)
    }

    /// The size of the window. It changes only with an [`Event::Redraw`].
    pub(crate) fn size(&self) -> Size {
        self.size
    }

    /// Whether frames keep their colours. They do unless `NO_COLOR` is set.
    pub(crate) fn color(&self) -> bool {
        self.color
    }

    /// Keeps or strips the colours of the frames that follow. Bold, dim and reversed text stays so.
    pub(crate) fn set_color(&mut self, color: bool) {
        self.color = color;
    }

    /// Draws a frame, sending only the cells that differ from the last one. `render` says whether the frame
    /// has a use for the mouse.
    pub(crate) fn draw(&mut self, render: impl FnOnce(&mut Frame<'_>) -> bool) -> io::Result<()> {
        // After a suspension or a panic that was caught, the terminal has to be taken again.
        if modes::take_over()? {
            self.canvas = None;
        }
        let canvas = match &mut self.canvas {
            Some(canvas) => canvas,
            unknown => {
                let options = TerminalOptions { viewport: Viewport::Fixed(self.size.into()) };
                let backend = CrosstermBackend::new(modes::Screen::cleared()?);
                unknown.insert(ratatui::Terminal::with_options(backend, options)?)
            }
        };
        canvas.draw(|frame| {
            modes::capture_mouse(render(frame));
            text::finish_frame(frame.buffer_mut(), self.color);
            if ascii::is_needed() {
                ascii::convert_frame(frame.buffer_mut());
            }
        })?;
        Ok(())
    }

    /// Waits for an event, using no CPU, and gives `None` once `timeout` has passed.
    ///
    /// Ctrl-Z suspends the program inside this call, which gives [`Event::Redraw`] on resuming.
    pub(crate) fn next_event(&mut self, timeout: Option<Duration>) -> io::Result<Option<Event>> {
        let Some(message) = self.listener.next(timeout) else { return Ok(None) };
        match message {
            Message::Input(input) => {
                if input == Input::Key(Key::Ctrl('l')) {
                    modes::reassert();
                    self.canvas = None;
                }
                return Ok(Some(Event::Input(input)));
            }
            Message::Leave(exit) => return Ok(Some(Event::Leave(exit))),
            Message::Wake => return Ok(Some(Event::Wake)),
            Message::Resized => {}
            Message::Continued => modes::reassert(),
            Message::SuspendKey | Message::SuspendSignal => {
                modes::hand_back();
                platform::suspend(message == Message::SuspendKey)?;
                // Taking the terminal from the background would stop the program again.
                if let Some(exit) = inbox::pending_exit() {
                    return Ok(Some(Event::Leave(exit)));
                }
                modes::take_over()?;
            }
        }
        (self.canvas, self.size) = (None, platform::size());
        Ok(Some(Event::Redraw))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        modes::hand_back();
    }
}
