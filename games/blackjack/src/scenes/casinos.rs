//! The choice of casino.

use sinew_term::Mouse;
use sinew_term::prelude::*;
use sinew_term::ratatui::text::Line;
use sinew_term::ratatui::widgets::{Paragraph, Wrap};

use super::panel::panel;
use super::{Cx, TableScene};
use crate::art::{GOLD, GREY};
use crate::career::{Career, Casino, Move};
use crate::game::Played;
use crate::session::Session;

/// It lies over the title or the table, and a choice replaces that with the new table.
pub struct Casinos {
    menu: Menu<Casino>,
    menu_area: Rect,
}

impl Casinos {
    /// Whether there is anywhere else to go.
    pub fn is_offered(career: &Career) -> bool {
        Casino::CAREER.into_iter().any(|casino| casino != career.casino && career.can_sit_at(casino))
    }

    pub fn new(career: &Career) -> Self {
        let entry = |casino: Casino| {
            let (least, most) = casino.limits();
            let status = match casino {
                _ if casino == career.casino => "you are here".into(),
                _ if !career.is_open(casino) => format!("opens at {}", casino.opens_at()),
                _ if !career.can_sit_at(casino) => format!("needs {least}"),
                _ => "open".into(),
            };
            (format!("{:<16} {:>10}   {status}", casino.name(), format!("{least}–{most}")), casino)
        };
        let mut menu = Menu::new(Casino::CAREER.map(entry));
        let best = Casino::CAREER.iter().rposition(|&casino| career.can_sit_at(casino));
        menu.select(best.unwrap_or(0));
        Self { menu, menu_area: Rect::ZERO }
    }
}

fn sit_down(choice: Option<Casino>, cx: &mut Cx) -> Result {
    if let Some(casino) = choice
        && (casino == cx.state.career().casino || cx.state.play(Move::GoTo(casino))? == Played::Made)
    {
        cx.pop();
        cx.replace(TableScene::default());
    }
    Ok(())
}

impl Scene<Session> for Casinos {
    fn is_transparent(&self) -> bool {
        true
    }

    fn input(&mut self, key: Key, cx: &mut Cx) -> Result {
        if matches!(key.to_lowercase(), Key::Esc | Key::Char('c' | 'p' | 'q')) {
            cx.pop();
            return Ok(());
        }
        sit_down(self.menu.handle(key), cx)
    }

    fn wants_mouse(&self) -> bool {
        true
    }

    fn mouse(&mut self, mouse: Mouse, cx: &mut Cx) -> Result {
        sit_down(self.menu.handle_mouse(mouse, self.menu_area), cx)
    }

    fn draw(&mut self, frame: &mut Frame, cx: &mut Cx) {
        let footer = [("Enter sit down", Key::Enter), ("Esc back", Key::Esc)];
        let inside = panel(frame, cx, "Casinos", &footer, Size::new(52, 8));
        let [list, _, details] =
            [(0, 3), (3, 1), (4, 4)].map(|(y, height)| Rect { y: inside.y + y, height, ..inside });
        self.menu_area = list;
        frame.render_widget(&self.menu, list);
        let Some(casino) = self.menu.selected() else { return };
        let bankroll = format!("Your bankroll is {}", cx.state.career().bankroll);
        let lines =
            vec![Line::from(bankroll).fg(GOLD), Line::from(casino.rules().phrases().join(", ")).fg(GREY)];
        frame.render_widget(Paragraph::new(lines).centered().wrap(Wrap { trim: true }), details);
    }
}
