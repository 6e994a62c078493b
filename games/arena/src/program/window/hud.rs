//! The score, the banners and the lines of news.

use super::brush::*;
use anyhow::Result;
use macroquad::prelude::*;
use sinew::World;
use sinew_arena::model::{Cause, Effect, Health, Item, Ship};
use sinew_arena::round::{COUNTDOWN, Contest, Pilot, ROUNDS_TO_WIN, Stage};
use std::collections::VecDeque;

const CARD: Vec2 = vec2(6.0, 1.45);
const TOP: f32 = -9.4;

pub fn draw(brush: &Brush, world: &World, own: Option<u8>) -> Result<()> {
    let contest = world.resource::<Contest>()?;
    let ships = world.query::<(&Ship, &Health)>();
    let lefts: &[f32] = if contest.pilots.len() == 2 { &[-8.7, 2.7] } else { &[-15.0, -8.7, 2.7, 9.0] };
    for ((player, pilot), &left) in (0..).zip(&contest.pilots).zip(lefts) {
        let ship = ships.iter().find(|(ship, _)| ship.player == player);
        card(brush, vec2(left, TOP), player, pilot, ship, own == Some(player));
    }
    brush.text(&format!("ROUND {}", contest.round), vec2(0.0, TOP + 0.75), 0.7, Align::Centre, TEXT);
    brush.text(&format!("FIRST TO {ROUNDS_TO_WIN}"), vec2(0.0, TOP + 1.25), 0.33, Align::Centre, FAINT);
    announce(brush, contest);
    Ok(())
}

fn card(brush: &Brush, at: Vec2, player: u8, pilot: &Pilot, ship: Option<(&Ship, &Health)>, is_own: bool) {
    let color = player_color(player);
    draw_rectangle(at.x, at.y, CARD.x, CARD.y, PANEL);
    draw_rectangle(at.x, at.y, 0.1, CARD.y, color);
    let name_color = color.with_alpha(if ship.is_some() { 1.0 } else { 0.4 });
    let width = brush.text(player_name(player), at + vec2(0.35, 0.6), 0.52, Align::Left, name_color);
    let (role, role_color) = match pilot.is_bot {
        _ if is_own => ("YOU".to_owned(), TEXT),
        true => ("BOT".to_owned(), FAINT),
        false => (format!("PLAYER {player}"), FAINT),
    };
    brush.text(&role, at + vec2(0.55 + width, 0.6), 0.3, Align::Left, role_color);
    for win in 0..ROUNDS_TO_WIN {
        let pip = at + vec2(3.8 + 0.45 * f32::from(win), 0.42);
        draw_poly(
            pip.x,
            pip.y,
            4,
            0.19,
            0.0,
            if win < pilot.score { color } else { mix(PANEL, color, 0.18) },
        );
    }

    let bar = |y: f32, height: f32, share: f32, color: Color| {
        draw_rectangle(at.x + 0.35, at.y + y, 3.0, height, VOID);
        draw_rectangle(at.x + 0.35, at.y + y, 3.0 * share, height, color);
    };
    let Some((ship, health)) = ship else { return bar(0.83, 0.24, 0.0, color) };
    bar(0.83, 0.24, health.share(), color);
    bar(
        1.15,
        0.08,
        1.0 - f32::from(ship.recharge) / f32::from(Ship::RECHARGE),
        if ship.recharge == 0 { TEXT } else { STEEL },
    );
    let (weapon, weapon_color) = item_look(Item::Weapon(ship.weapon));
    let label =
        if ship.ammunition == 0 { weapon.to_owned() } else { format!("{weapon} {}", ship.ammunition) };
    brush.text(&label, at + vec2(CARD.x - 0.2, 1.17), 0.36, Align::Right, weapon_color);
}

fn announce(brush: &Brush, contest: &Contest) {
    let appearing = (contest.clock.saturating_sub(20) as f32 / 12.0).min(1.0);
    match contest.stage {
        Stage::Countdown => {
            let left = 3.0 * COUNTDOWN.saturating_sub(contest.clock) as f32 / COUNTDOWN as f32;
            disc(Vec2::ZERO, 1.9, VOID.with_alpha(0.85));
            arc(Vec2::ZERO, 1.9, 0.1, left / 3.0, TEXT);
            brush.text(&left.ceil().to_string(), vec2(0.0, 0.8), 2.3, Align::Centre, TEXT);
        }
        Stage::Fight if contest.clock < 30 => {
            brush.text(
                "FIGHT",
                vec2(0.0, 0.8),
                2.3,
                Align::Centre,
                TEXT.with_alpha(1.0 - contest.clock as f32 / 30.0),
            );
        }
        Stage::Fight => {}
        Stage::RoundOver { winner: None } => banner(brush, "DRAW", "nobody is left", TEXT, appearing),
        Stage::RoundOver { winner: Some(winner) } => {
            let is_close =
                contest.pilots.get(usize::from(winner)).is_some_and(|it| it.score == ROUNDS_TO_WIN - 1);
            let detail = if is_close { "takes the round, and needs one more" } else { "takes the round" };
            banner(brush, player_name(winner), detail, player_color(winner), appearing);
        }
        Stage::MatchOver { winner } => {
            let title = format!("{} WINS THE MATCH", player_name(winner));
            banner(brush, &title, "the next one starts in a moment", player_color(winner), appearing);
        }
    }
}

pub fn banner(brush: &Brush, title: &str, detail: &str, color: Color, opacity: f32) {
    draw_rectangle(PAGE.x, -1.8, PAGE.w, 3.6, VOID.with_alpha(0.85 * opacity));
    for y in [-1.8, 1.8] {
        line(vec2(PAGE.x * opacity, y), vec2(-PAGE.x * opacity, y), 0.05, color.with_alpha(opacity));
    }
    brush.text(title, vec2(0.0, 0.25), 1.7, Align::Centre, color.with_alpha(opacity));
    brush.text(detail, vec2(0.0, 1.15), 0.55, Align::Centre, TEXT.with_alpha(opacity));
}

/// Breaks a message into lines that fit the page.
pub fn wrap(message: &str) -> Vec<String> {
    const COLUMNS: usize = 120;
    textwrap::wrap(message.trim_end(), COLUMNS).into_iter().map(String::from).collect()
}

/// Lines that stay for a few seconds.
#[derive(Default)]
pub struct Ticker {
    /// Each with the time at which it goes.
    lines: VecDeque<(String, Color, f64)>,
}

impl Ticker {
    pub fn say(&mut self, text: &str, color: Color) {
        const MAX_LINES: usize = 5;
        let seconds = 3.0 + text.len() as f64 / 20.0;
        wrap(text).into_iter().for_each(|line| self.lines.push_front((line, color, get_time() + seconds)));
        self.lines.truncate(MAX_LINES);
    }

    pub fn report(&mut self, effect: &Effect) {
        let Cause::Destroyed { player, by } = effect.cause else { return };
        let name = player_name(player);
        let text = match by {
            None => format!("the ring took {name}"),
            Some(by) if by == player => format!("{name} stood too close"),
            Some(by) => format!("{} destroyed {name}", player_name(by)),
        };
        self.say(&text, player_color(by.unwrap_or(player)));
    }

    pub fn draw(&mut self, brush: &Brush) {
        self.lines.retain(|(.., end)| *end > get_time());
        for (row, (text, color, end)) in self.lines.iter().enumerate() {
            let opacity = (end - get_time()).min(1.0) as f32;
            brush.text(
                text,
                vec2(-14.7, 7.15 - 0.55 * row as f32),
                0.42,
                Align::Left,
                color.with_alpha(opacity),
            );
        }
    }
}

/// The line under the floor.
pub fn footer(brush: &Brush, left: &str, right: &str) {
    brush.text(left, vec2(-15.0, 8.1), 0.33, Align::Left, FAINT);
    brush.text(right, vec2(15.0, 8.1), 0.33, Align::Right, FAINT);
}
