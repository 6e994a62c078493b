//! The mouse and pasted text. Drawing notes where each thing is, and a click is looked up there. A click on a row
//! selects it, and a second does what Enter would.

use sinew_term::prelude::*;
use sinew_term::{Mouse, MouseAction};

use super::{Action, Dialog, Moment, Page, Panel, Request};
use crate::subject::Subject;
use crate::widgets::Touch;

/// Something outside the page that can be clicked.
#[derive(Clone, Copy)]
pub enum Target {
    /// A hint on the bottom line.
    Key(Key),
    Tab(Page),
    /// The words at either end of the slider.
    Frame(usize),
    Slider,
}

impl Panel {
    pub(super) fn paste(&mut self, text: &str, subject: Subject<'_>) {
        self.notice = None;
        match &mut self.dialog {
            Some(Dialog::Editing(_, field)) => field.paste(text),
            Some(_) => {}
            None if self.entities.search.is_typing => {
                self.entities.paste(text, Moment::new(subject, self.frame));
            }
            None => self.notice = Some(Err("To paste a query, press / first.".to_owned())),
        }
    }

    pub(super) fn mouse(&mut self, mouse: Mouse, subject: Subject<'_>) -> Option<Request> {
        // The release may never have come, as when the button went up outside the window.
        if mouse.action != MouseAction::Drag {
            self.held_slider = None;
        }
        let target = match mouse.action {
            MouseAction::Click => self.targets.iter().copied().find(|&(area, _)| mouse.is_in(area)),
            MouseAction::Drag => Some((self.held_slider?, Target::Slider)),
            MouseAction::WheelUp | MouseAction::WheelDown => None,
            _ => return None,
        };
        self.notice = None;
        if let Some((_, Target::Key(key))) = target {
            return self.press(key, subject);
        }
        match (&self.dialog, mouse.action) {
            (None, _) => {}
            (Some(Dialog::Reading(_)), MouseAction::WheelUp) => return self.press(Key::Up, subject),
            (Some(Dialog::Reading(_)), MouseAction::WheelDown) => return self.press(Key::Down, subject),
            (Some(Dialog::Reading(_)), _) => return self.press(Key::Esc, subject),
            (Some(_), _) => return None,
        }
        self.entities.search.is_typing = false;
        let action = match target {
            Some((_, Target::Tab(page))) => {
                self.page = page;
                None
            }
            Some((_, Target::Frame(frame))) => Some(Action::Show(frame)),
            Some((track, _)) => {
                self.held_slider = Some(track);
                // Rounded up, since the knob's place is rounded down.
                let along = usize::from(mouse.x.saturating_sub(track.x)) * subject.last();
                Some(Action::Show(along.div_ceil(usize::from(track.width.max(2)) - 1)))
            }
            None => self.on_page(mouse, Moment::new(subject, self.frame)),
        };
        let request = action.and_then(|action| self.act(action, subject));
        self.load(subject);
        request
    }

    fn on_page(&mut self, mouse: Mouse, moment: Moment<'_>) -> Option<Action> {
        let enter = |touch: Option<Touch>| (touch == Some(Touch::Again)).then_some(Key::Enter);
        match self.page {
            Page::Entities => self.entities.point(mouse, moment),
            Page::Timeline => self.timeline.point(mouse, moment),
            Page::Resources => {
                enter(self.resources.point(mouse)).and_then(|key| self.resources.handle(key, moment))
            }
            Page::Storage => enter(self.storage.point(mouse)).and_then(|key| self.storage.handle(key)),
            Page::Systems => enter(self.systems.point(mouse)).and_then(|key| self.systems.handle(key)),
        }
    }
}
