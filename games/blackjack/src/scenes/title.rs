//! The main menu.

use serde_json::Value;
use sinew::prelude::*;
use sinew_term::Mouse;
use sinew_term::prelude::*;
use sinew_term::ratatui::text::Line;
use sinew_term::ratatui::widgets::Paragraph;

use super::casinos::Casinos;
use super::help::Help;
use super::panel::panel;
use super::{Cx, TableScene};
use crate::art::{self, CardSize, WHITE};
use crate::career::{Career, Casino};
use crate::felt::TICK;
use crate::report::report;
use crate::rules::parse_cards;
use crate::session::Session;

#[derive(Clone, Copy)]
enum Choice {
    Play,
    Casinos,
    NewCareer,
    Help,
    Quit,
}

pub struct Title {
    stage: Stage,
    menu: Menu<Choice>,
    /// The first row under the cards and the logo.
    menu_row: u16,
    menu_area: Rect,
}

impl Default for Title {
    fn default() -> Self {
        Self { stage: Stage::with_effects(), menu: Menu::default(), menu_row: 0, menu_area: Rect::ZERO }
    }
}

impl Title {
    /// Spawns the logo under a royal flush, which is either dealt or already there.
    fn lay_out(&mut self, window: Size, deal: bool) -> Result {
        /// The logo, the menu and the record, with their gaps.
        const BELOW_CARDS: u16 = 12;
        let fits = |size: &CardSize| size.height() + BELOW_CARDS + 2 <= window.height;
        let size = CardSize::LARGEST_FIRST.into_iter().find(fits).unwrap_or(CardSize::Small);
        let top = window.height.saturating_sub(size.height() + BELOW_CARDS) / 2;
        self.menu_row = top + size.height() + 5;

        let world = &mut self.stage.world;
        world.despawn_all::<With<Layer>>()?;
        let logo_row = f32::from(top + size.height() + 1) / f32::from(window.height);
        world.spawn((art::logo(), Position::relative(0.5, logo_row).anchored(Anchor::Top), Layer(0)));
        let step = size.width() + 1;
        for (place, card) in (0..).zip(parse_cards("10H JC QD KH AS")?) {
            let (x, y) = (
                f32::from(window.width.saturating_sub(5 * step - 1).div_ceil(2) + place * step),
                f32::from(top),
            );
            if deal {
                let delay = f32::from(place) * TICK;
                let slide = Tween::to(x, y, 4.0 * TICK).eased(Easing::Out).after(delay);
                let flip = Animation::once(art::flip(card, size), TICK).after(delay + 4.0 * TICK);
                world.spawn((
                    art::card_back(size),
                    Position::new(window.width.into(), y),
                    Layer(place),
                    slide,
                    flip,
                ));
            } else {
                world.spawn((art::card_face(card, size), Position::new(x, y), Layer(place)));
            }
        }
        Ok(())
    }
}

fn menu_for(career: &Career) -> Menu<Choice> {
    let (started, in_career) = (career.round_number() > 0, career.casino != Casino::Practice);
    let entries = [
        Some((if started { "Continue" } else { "Play" }, Choice::Play)),
        (in_career && !career.in_round()).then_some(("Casinos", Choice::Casinos)),
        (in_career && started).then_some(("New career", Choice::NewCareer)),
        Some(("Help", Choice::Help)),
        Some(("Quit", Choice::Quit)),
    ];
    Menu::new(entries.into_iter().flatten()).styled(Style::new().fg(WHITE))
}

fn summary(career: &Career) -> String {
    let (record, bankroll) = (career.record, career.bankroll);
    let progress = match record.rounds {
        0 => format!("seed {}", career.seed),
        rounds => format!("best {} · round {rounds}", record.best),
    };
    format!("{} · bankroll {bankroll} · {progress}", career.casino.name())
}

fn carry_out(choice: Option<Choice>, cx: &mut Cx) -> Result {
    match choice {
        Some(Choice::Play) => cx.replace(TableScene::default()),
        Some(Choice::Casinos) => cx.push(Casinos::new(cx.state.career())),
        Some(Choice::NewCareer) => cx.push(Confirm::new()),
        Some(Choice::Help) => cx.push(Help),
        Some(Choice::Quit) => cx.quit(),
        None => {}
    }
    Ok(())
}

impl Scene<Session> for Title {
    fn stage(&mut self) -> Option<&mut Stage> {
        Some(&mut self.stage)
    }

    fn pace(&self) -> Pace {
        Pace::WhileAnimating
    }

    fn start(&mut self, cx: &mut Cx) -> Result {
        self.menu = menu_for(cx.state.career());
        cx.state.save_if_new()?;
        self.lay_out(cx.size(), true)
    }

    fn pause(&mut self, _: &mut Cx) -> Result {
        self.stage.settle(TICK)
    }

    fn resize(&mut self, cx: &mut Cx) -> Result {
        self.lay_out(cx.size(), false)
    }

    fn input(&mut self, key: Key, cx: &mut Cx) -> Result {
        let shortcuts = KeyMap::new().bind("?", Choice::Help).bind("q", Choice::Quit);
        carry_out(shortcuts.get(key).or_else(|| self.menu.handle(key)), cx)
    }

    fn wants_mouse(&self) -> bool {
        true
    }

    fn mouse(&mut self, mouse: Mouse, cx: &mut Cx) -> Result {
        carry_out(self.menu.handle_mouse(mouse, self.menu_area), cx)
    }

    fn draw(&mut self, frame: &mut Frame, cx: &mut Cx) {
        let (area, career) = (frame.area(), cx.state.career());
        frame.buffer_mut().set_style(area, art::cloth(career.casino));
        self.stage.draw(frame, area);
        let menu = Rect { y: self.menu_row, ..centered(area, 16, self.menu.size().height) };
        self.menu_area = menu.intersection(area);
        frame.render_widget(&self.menu, self.menu_area);
        let record = Rect { y: self.menu_row + 6, height: 1, ..area };
        frame.render_widget(Line::from(summary(career)).centered(), record.intersection(area));
    }

    fn report(&mut self, cx: &mut Cx) -> Result<Option<Value>> {
        Ok(Some(report(cx.state.career())))
    }
}

/// Asks before a career is given up.
struct Confirm {
    menu: Menu<bool>,
    menu_area: Rect,
}

impl Confirm {
    fn new() -> Self {
        Self { menu: Menu::new([("Keep my career", false), ("Start over", true)]), menu_area: Rect::ZERO }
    }

    fn answer(starts_over: Option<bool>, cx: &mut Cx) -> Result {
        match starts_over {
            Some(true) => {
                cx.state.start_over()?;
                cx.pop();
                cx.replace(TableScene::default());
            }
            Some(false) => cx.pop(),
            None => {}
        }
        Ok(())
    }
}

impl Scene<Session> for Confirm {
    fn is_transparent(&self) -> bool {
        true
    }

    fn input(&mut self, key: Key, cx: &mut Cx) -> Result {
        Self::answer(if key == Key::Esc { Some(false) } else { self.menu.handle(key) }, cx)
    }

    fn wants_mouse(&self) -> bool {
        true
    }

    fn mouse(&mut self, mouse: Mouse, cx: &mut Cx) -> Result {
        Self::answer(self.menu.handle_mouse(mouse, self.menu_area), cx)
    }

    fn draw(&mut self, frame: &mut Frame, cx: &mut Cx) {
        let inside = panel(frame, cx, "New career", &[("Esc back", Key::Esc)], Size::new(36, 5));
        frame.render_widget(
            Paragraph::new("Start again at the first casino?\nThe old save is kept as a backup."),
            inside,
        );
        self.menu_area = Rect { y: inside.y + 3, height: 2, ..inside };
        frame.render_widget(&self.menu, self.menu_area);
    }
}
