//! The pause menu.

use sinew_term::Mouse;
use sinew_term::prelude::*;

use super::Cx;
use super::casinos::Casinos;
use super::help::Help;
use super::panel::panel;
use super::title::Title;
use crate::career::{Career, Casino};
use crate::session::Session;

#[derive(Clone, Copy)]
enum Choice {
    Resume,
    Casinos,
    Help,
    MainMenu,
    Quit,
}

pub struct Pause {
    menu: Menu<Choice>,
    menu_area: Rect,
    keys: KeyMap<Choice>,
}

impl Pause {
    pub fn new(career: &Career) -> Self {
        let can_move = career.casino != Casino::Practice && !career.in_round();
        let entries = [
            Some(("Resume", Choice::Resume)),
            can_move.then_some(("Casinos", Choice::Casinos)),
            Some(("Help", Choice::Help)),
            Some(("Main menu", Choice::MainMenu)),
            Some(("Quit", Choice::Quit)),
        ];
        let keys =
            KeyMap::new().bind("p<esc>", Choice::Resume).bind("?", Choice::Help).bind("q", Choice::Quit);
        Self { menu: Menu::new(entries.into_iter().flatten()), menu_area: Rect::ZERO, keys }
    }
}

fn carry_out(choice: Option<Choice>, cx: &mut Cx) -> Result {
    match choice {
        Some(Choice::Resume) => cx.pop(),
        Some(Choice::Casinos) => cx.replace(Casinos::new(cx.state.career())),
        Some(Choice::Help) => cx.push(Help),
        Some(Choice::MainMenu) => {
            cx.pop();
            cx.replace(Title::default());
        }
        Some(Choice::Quit) => cx.quit(),
        None => {}
    }
    Ok(())
}

impl Scene<Session> for Pause {
    fn is_transparent(&self) -> bool {
        true
    }

    fn input(&mut self, key: Key, cx: &mut Cx) -> Result {
        carry_out(self.keys.get(key).or_else(|| self.menu.handle(key)), cx)
    }

    fn wants_mouse(&self) -> bool {
        true
    }

    fn mouse(&mut self, mouse: Mouse, cx: &mut Cx) -> Result {
        carry_out(self.menu.handle_mouse(mouse, self.menu_area), cx)
    }

    fn draw(&mut self, frame: &mut Frame, cx: &mut Cx) {
        let footer = [("P resume", Key::Char('p')), ("Q quit", Key::Char('q'))];
        self.menu_area = panel(frame, cx, "Paused", &footer, Size::new(22, self.menu.size().height));
        frame.render_widget(&self.menu, self.menu_area);
    }
}
