//! The screen that a game and the program share. It only reads; changes go to its owner as requests.

mod chrome;
mod entities;
mod help;
mod mouse;
mod search;
mod sheet;
mod storage;
mod systems;
mod timeline;

use std::time::Duration;

use sinew::Entity;
use sinew::reflect::View;
use sinew_term::prelude::*;
use sinew_term::{Input, Modifiers};

use crate::subject::Subject;
use crate::widgets::{Field, Popup};
use entities::Entities;
use mouse::Target;
use sheet::Sheet;
pub use sheet::{Place, part_mut};
use storage::Storage;
use systems::Systems;
use timeline::Timeline;

/// What the user asks of the panel's owner.
#[derive(Clone)]
pub enum Request {
    Close,
    /// Put the value typed in this place.
    Set(Place, String),
    Undo,
    Rewind(usize),
    Step,
    Enable(String, bool),
    ToggleTiming,
}

/// What a page asks of the panel.
#[derive(Clone)]
enum Action {
    Nothing,
    Show(usize),
    GoTo(Entity),
    GoToIn(usize, Entity),
    Query(String),
    /// Start editing, from this text.
    Edit(Place, String),
    Read(Popup),
    Refuse(String),
    Request(Request),
}

/// The frame that is shown.
#[derive(Clone, Copy)]
struct Moment<'a> {
    subject: Subject<'a>,
    frame: usize,
    view: View<'a>,
    earlier: Option<View<'a>>,
}

impl<'a> Moment<'a> {
    fn new(subject: Subject<'a>, frame: usize) -> Moment<'a> {
        let earlier = frame.checked_sub(1).map(|earlier| subject.view(earlier));
        Moment { subject, frame, view: subject.view(frame), earlier }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Page {
    Entities,
    Resources,
    Storage,
    Timeline,
    Systems,
}

impl Page {
    /// A save has no systems.
    fn all(subject: Subject<'_>) -> &'static [Page] {
        let pages = &[Page::Entities, Page::Resources, Page::Storage, Page::Timeline, Page::Systems];
        if subject.stage().is_some() { pages } else { &pages[..4] }
    }
}

/// What has the keys in place of the page.
enum Dialog {
    Reading(Popup),
    Editing(Place, Field),
    ConfirmingRewind,
}

pub struct Panel {
    page: Page,
    frame: usize,
    /// By page: whether it has read the frame that is shown.
    is_loaded: [bool; 5],
    entities: Entities,
    resources: Sheet,
    storage: Storage,
    timeline: Timeline,
    systems: Systems,
    dialog: Option<Dialog>,
    /// Shown until the next key.
    notice: Option<Result<String, String>>,
    /// As they were last drawn.
    targets: Vec<(Rect, Target)>,
    /// The slider's track, from a click on it until the button comes up.
    held_slider: Option<Rect>,
}

impl Panel {
    /// Starts on the last frame.
    pub fn new(subject: Subject<'_>) -> Panel {
        Panel::on_frame(subject, subject.last(), None)
    }

    /// `warning` is shown until the first key.
    pub fn on_frame(subject: Subject<'_>, frame: usize, warning: Option<String>) -> Panel {
        Panel {
            page: Page::Entities,
            frame,
            is_loaded: [true, false, false, false, false],
            entities: Entities::new(Moment::new(subject, frame)),
            resources: Sheet::default(),
            storage: Storage::default(),
            timeline: Timeline::new(),
            systems: Systems::default(),
            dialog: None,
            notice: warning.map(Err),
            targets: Vec::new(),
            held_slider: None,
        }
    }

    /// Whether a query is running on another thread.
    pub fn is_busy(&self) -> bool {
        self.entities.search.is_running()
    }

    /// Waits a moment for a running query.
    pub fn update(&mut self, subject: Subject<'_>) {
        self.entities.advance(Moment::new(subject, self.frame), Duration::from_millis(10));
    }

    /// Takes in how a request went, and whatever it did to the subject.
    pub fn answer(&mut self, subject: Subject<'_>, outcome: Result<String, String>) {
        if outcome.is_ok() {
            (self.dialog, self.frame) = (None, subject.last());
        }
        self.notice = Some(outcome);
        self.timeline.forget();
        self.show(subject, self.frame);
        self.load(subject);
    }

    fn show(&mut self, subject: Subject<'_>, frame: usize) {
        (self.frame, self.is_loaded) = (frame.min(subject.last()), [false; 5]);
    }

    /// Only the page in sight is kept up to date.
    fn load(&mut self, subject: Subject<'_>) {
        if std::mem::replace(&mut self.is_loaded[self.page as usize], true) {
            return;
        }
        let moment = Moment::new(subject, self.frame);
        match self.page {
            Page::Entities => self.entities.load(moment),
            Page::Resources => self.resources.show_resources(moment),
            Page::Storage => self.storage.load(moment.view),
            Page::Timeline => self.timeline.load(moment),
            Page::Systems => subject.stage().into_iter().for_each(|stage| self.systems.load(&stage.schedule)),
        }
    }

    pub fn input(&mut self, input: Input, subject: Subject<'_>) -> Option<Request> {
        match input {
            // It redraws the screen, and must not close what is on it.
            Input::Key(Key::Ctrl('l')) => None,
            Input::Key(key) if key.modifiers() == Modifiers::SHIFT => self.press(key.unmodified(), subject),
            Input::Key(key) => self.press(key, subject),
            Input::Mouse(mouse) => self.mouse(mouse, subject),
            Input::Paste(text) => {
                self.paste(&text, subject);
                None
            }
            _ => None,
        }
    }

    fn press(&mut self, key: Key, subject: Subject<'_>) -> Option<Request> {
        self.notice = None;
        let moment = Moment::new(subject, self.frame);
        if let Some(dialog) = self.dialog.take() {
            return self.continue_dialog(dialog, key);
        }
        if self.entities.search.is_typing {
            self.entities.search.handle(key);
            self.entities.advance(moment, Duration::ZERO);
            return None;
        }
        let action = match self.page {
            Page::Entities => self.entities.handle(key, moment),
            Page::Resources => self.resources.handle(key, moment),
            Page::Storage => self.storage.handle(key),
            Page::Timeline => self.timeline.handle(key, moment),
            Page::Systems => self.systems.handle(key),
        };
        let request =
            action.or_else(|| self.on_any_page(key, subject)).and_then(|action| self.act(action, subject));
        self.load(subject);
        request
    }

    fn continue_dialog(&mut self, mut dialog: Dialog, key: Key) -> Option<Request> {
        let (stays, request) = match (&mut dialog, key) {
            (Dialog::Reading(popup), key) => (popup.handle(key), None),
            (Dialog::ConfirmingRewind, Key::Char('y' | 'Y')) => (false, Some(Request::Rewind(self.frame))),
            (Dialog::ConfirmingRewind, _) | (Dialog::Editing(..), Key::Esc) => (false, None),
            // It stays until the value is accepted, so that a mistake can be put right.
            (Dialog::Editing(place, field), Key::Enter) => {
                (true, Some(Request::Set(place.clone(), field.text())))
            }
            (Dialog::Editing(_, field), key) => {
                field.handle(key);
                (true, None)
            }
        };
        self.dialog = stays.then_some(dialog);
        request
    }

    fn on_any_page(&mut self, key: Key, subject: Subject<'_>) -> Option<Action> {
        let (pages, is_game) = (Page::all(subject), subject.stage().is_some());
        match key {
            Key::Char(digit @ '1'..='9') => self.page = *pages.get(digit as usize - '1' as usize)?,
            Key::Tab => self.page = pages[(self.page as usize + 1) % pages.len()],
            Key::BackTab => self.page = pages[(self.page as usize + pages.len() - 1) % pages.len()],
            Key::Char('/') => {
                self.page = Page::Entities;
                self.entities.start_typing();
            }
            Key::Char(',' | '[') => return Some(Action::Show(self.frame.saturating_sub(1))),
            Key::Char('.' | ']') => return Some(Action::Show(self.frame + 1)),
            Key::Char('<') => return Some(Action::Show(0)),
            Key::Char('>') => return Some(Action::Show(subject.last())),
            Key::Char('r') if is_game && self.frame == subject.last() => {
                return Some(Action::Refuse(
                    "Press , to go back to a frame, and then r to rewind to it.".to_owned(),
                ));
            }
            Key::Char('r') if is_game => self.dialog = Some(Dialog::ConfirmingRewind),
            Key::Char('u') if is_game => return Some(Action::Request(Request::Undo)),
            Key::Char('?') | Key::F(1) => {
                return Some(Action::Read(help::help(is_game)));
            }
            Key::Char('q' | 'Q') => return Some(Action::Request(Request::Close)),
            Key::Char('`') | Key::Esc if is_game => return Some(Action::Request(Request::Close)),
            _ => {}
        }
        None
    }

    fn act(&mut self, action: Action, subject: Subject<'_>) -> Option<Request> {
        let moment = Moment::new(subject, self.frame);
        match action {
            Action::Nothing => {}
            Action::Show(frame) if frame.min(subject.last()) == self.frame => {}
            Action::Show(frame) => self.show(subject, frame),
            Action::GoTo(entity) if !moment.view.contains(entity) => {
                self.notice = Some(Err(format!("{entity} is not alive in this frame.")));
            }
            Action::GoTo(entity) => self.turn_to_entities(subject).go_to(entity, moment),
            Action::GoToIn(frame, entity) => {
                self.act(Action::Show(frame), subject);
                self.act(Action::GoTo(entity), subject);
            }
            Action::Query(query) => self.turn_to_entities(subject).query(&query, moment),
            Action::Edit(place, text) => self.dialog = Some(Dialog::Editing(place, Field::selected(&text))),
            Action::Read(popup) => self.dialog = Some(Dialog::Reading(popup)),
            Action::Refuse(reason) => self.notice = Some(Err(reason)),
            Action::Request(request) => return Some(request),
        }
        None
    }

    fn turn_to_entities(&mut self, subject: Subject<'_>) -> &mut Entities {
        self.page = Page::Entities;
        self.load(subject);
        &mut self.entities
    }
}
