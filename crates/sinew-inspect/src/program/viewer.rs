//! The scenes that open saves or a replay, and browse them.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use sinew_term::prelude::*;
use sinew_term::ratatui::text::Line;
use sinew_term::ratatui::widgets::{Gauge, Padding};
use sinew_term::{Input, Mouse};

use super::opener::{Opener, unread_remark};
use crate::panel::{Panel, Request};
use crate::reel::Reel;
use crate::subject::{Save, Subject};
use crate::text;
use crate::widgets::{ACCENT, border, faint};

/// How long the terminal is left alone, so that a small file or an error comes without a flash.
const QUIET_TIME: Duration = Duration::from_millis(100);

pub fn run(files: Vec<PathBuf>, opener: Opener, keys: Option<Script>, no_color: bool) -> Result<Exit> {
    ensure!(
        keys.is_some() || io::stdout().is_terminal() || !io::stdin().is_terminal(),
        "standard output is not a terminal; for text, use `stats`, `query` or --keys"
    );
    let is_watched = keys.is_none() && io::stdin().is_terminal();
    let (sender, news) = mpsc::channel();
    thread::spawn(move || sender.send(News::Done(open_all(&files, &opener, &sender))).is_ok());
    let mut opening = Opening { news, name: String::new(), fraction: 0.0 };
    let app = match opening.wait(is_watched.then_some(QUIET_TIME))? {
        Some(browser) => App::new(*browser),
        None => App::new(opening),
    };
    let mut args = PlayArgs::default();
    (args.keys, args.no_color) = (keys, no_color);
    app.rate(30).min_size(40, 10).play(&args)
}

enum News {
    Started(String),
    Progress(f32),
    Done(Result<Box<Browser>>),
}

/// Saves of one name in several folders are told apart by their paths.
pub fn name_among(path: &Path, files: &[PathBuf]) -> String {
    let is_unique = files.iter().filter(|other| other.file_name() == path.file_name()).count() == 1;
    path.file_name().filter(|_| is_unique).unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

fn open_all(files: &[PathBuf], opener: &Opener, sender: &Sender<News>) -> Result<Box<Browser>> {
    if let Some((replay, frame)) = opener.lone_replay(files)? {
        let (warning, reel) = (unread_remark(&replay), Reel::new(replay));
        let panel = Panel::on_frame(Subject::Replay(&reel), frame, warning);
        return Ok(Box::new(Browser { panel, files: Files::Replay(Box::new(reel)) }));
    }
    let mut saves: Vec<Save> = Vec::new();
    for path in files {
        let name = name_among(path, files);
        _ = sender.send(News::Started(text::shown(&name)));
        let file = opener.save(path, |fraction| {
            _ = sender.send(News::Progress((saves.len() as f32 + fraction) / files.len() as f32));
        })?;
        saves.push(Save::new(&name, file, saves.last()));
    }
    Ok(Box::new(Browser { panel: Panel::new(Subject::Saves(&saves)), files: Files::Saves(saves) }))
}

/// Shows how far another thread has read.
struct Opening {
    news: Receiver<News>,
    name: String,
    fraction: f32,
}

impl Opening {
    /// Without a limit to its `patience`, it waits to the end.
    fn wait(&mut self, patience: Option<Duration>) -> Result<Option<Box<Browser>>> {
        let start = Instant::now();
        loop {
            match self
                .news
                .recv_timeout(patience.map_or(Duration::MAX, |all| all.saturating_sub(start.elapsed())))
            {
                Ok(News::Started(name)) => self.name = name,
                Ok(News::Progress(fraction)) => self.fraction = fraction.clamp(0.0, 1.0),
                Ok(News::Done(browser)) => return browser.map(Some),
                Err(RecvTimeoutError::Timeout) => return Ok(None),
                Err(RecvTimeoutError::Disconnected) => {
                    bail!("reading {} stopped without an answer", self.name)
                }
            }
        }
    }
}

impl Scene for Opening {
    fn input(&mut self, key: Key, cx: &mut Context<'_>) -> Result {
        if matches!(key, Key::Esc | Key::Char('q' | 'Q')) {
            cx.quit();
        }
        Ok(())
    }

    fn update(&mut self, cx: &mut Context<'_>) -> Result {
        if let Some(browser) = self.wait(Some(Duration::ZERO))? {
            cx.replace(*browser);
        }
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame<'_>, _: &mut Context<'_>) {
        let block = border(&format!("Opening {}", self.name), true).padding(Padding::proportional(1));
        let block = block.title_bottom(Line::from(faint(" q quits ")).right_aligned());
        let gauge = Gauge::default().block(block).gauge_style(ACCENT).ratio(self.fraction.into());
        frame.render_widget(gauge.use_unicode(true), centered(frame.area(), 60, 5));
    }
}

enum Files {
    Saves(Vec<Save>),
    Replay(Box<Reel>),
}

impl Files {
    fn subject(&mut self) -> Subject<'_> {
        match self {
            Files::Saves(saves) => Subject::Saves(saves),
            Files::Replay(reel) => {
                reel.trim();
                Subject::Replay(reel)
            }
        }
    }
}

struct Browser {
    files: Files,
    panel: Panel,
}

impl Browser {
    fn handle(&mut self, input: Input, cx: &mut Context<'_>) -> Result {
        if let Some(Request::Close) = self.panel.input(input, self.files.subject()) {
            cx.quit();
        }
        Ok(())
    }
}

impl Scene for Browser {
    fn pace(&self) -> Pace {
        if self.panel.is_busy() { Pace::WhileAnimating } else { Pace::TurnBased }
    }

    fn is_busy(&mut self) -> bool {
        self.panel.is_busy()
    }

    fn input(&mut self, key: Key, cx: &mut Context<'_>) -> Result {
        self.handle(key.into(), cx)
    }

    fn wants_mouse(&self) -> bool {
        true
    }

    fn mouse(&mut self, mouse: Mouse, cx: &mut Context<'_>) -> Result {
        self.handle(mouse.into(), cx)
    }

    fn paste(&mut self, text: &str, cx: &mut Context<'_>) -> Result {
        self.handle(Input::Paste(text.to_owned()), cx)
    }

    fn update(&mut self, _: &mut Context<'_>) -> Result {
        self.panel.update(self.files.subject());
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame<'_>, _: &mut Context<'_>) {
        self.panel.draw(frame, self.files.subject());
    }
}
