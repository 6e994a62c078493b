//! The panel beside the floor: the player's figures, and a line for each monster in sight.

use sinew_term::prelude::Rect;
use sinew_term::ratatui::buffer::Buffer;
use sinew_term::ratatui::text::{Line, Span};
use sinew_term::ratatui::widgets::{Padding, Paragraph, Widget};

use super::{Hud, Sighting, capitalised, palette};
use crate::components::Health;
use crate::grid::Direction;

pub fn draw(buffer: &mut Buffer, area: Rect, hud: &Hud) {
    let turn = Line::styled(format!(" Turn {} ", hud.turn), palette::LABEL).right_aligned();
    let panel = palette::panel().padding(Padding::horizontal(1)).title_bottom(turn);
    let inside = panel.inner(area);

    let hp =
        Span::styled(format!("{}/{}", hud.health.hp, hud.health.max), palette::health(hud.health).bold());
    let mut lines = vec![
        Line::from(vec![Span::styled("HP ", palette::LABEL), hp]),
        health_bar(hud.health, inside.width),
        figure("Score", hud.score),
        figure("Enemies", hud.enemies),
        figure("Aim", compass(hud.facing)),
        Line::styled("─".repeat(inside.width.into()), palette::FRAME),
    ];

    let room = usize::from(inside.height).saturating_sub(lines.len());
    let listed = if hud.in_sight.len() > room { room.saturating_sub(1) } else { hud.in_sight.len() };
    lines.extend(hud.in_sight[..listed].iter().map(monster));
    match hud.in_sight.len() - listed {
        0 if listed == 0 => lines.push(Line::styled("All is quiet", palette::REMEMBERED)),
        0 => {}
        more => lines.push(Line::styled(format!("and {more} more"), palette::LABEL)),
    }
    Paragraph::new(lines).block(panel).render(area, buffer);
}

fn figure(label: &str, value: impl ToString) -> Line<'static> {
    Line::from(vec![
        Span::styled(format!("{label} "), palette::LABEL),
        Span::styled(value.to_string(), palette::VALUE),
    ])
}

fn compass(facing: Direction) -> &'static str {
    match facing {
        Direction::North => "↑ north",
        Direction::East => "→ east",
        Direction::South => "↓ south",
        Direction::West => "← west",
    }
}

/// Only the dead have an empty bar, and only the unhurt a full one.
fn health_bar(health: Health, width: u16) -> Line<'static> {
    let max = health.max.max(1);
    let full = (health.hp.clamp(0, max) as u64 * u64::from(width) / max as u64) as usize;
    let full = full.max((health.hp > 0).into());
    Line::from(vec![
        Span::styled("█".repeat(full), palette::health(health)),
        Span::styled("░".repeat(usize::from(width).saturating_sub(full)), palette::FRAME),
    ])
}

fn monster(&Sighting { ref kind, sprite, health, bonus, .. }: &Sighting) -> Line<'static> {
    let bonus = if bonus == 0 { String::new() } else { format!(" {bonus:+}") };
    let hp = format!("{:>2}/{}", health.hp, health.max);
    // A long name gives way to the HP.
    let room = 17_usize.saturating_sub(hp.len()).min(12);
    Line::from(vec![
        Span::styled(format!("{:<room$.room$} ", capitalised(kind) + &bonus), palette::sprite(sprite)),
        Span::styled(hp, palette::health(health)),
    ])
}
