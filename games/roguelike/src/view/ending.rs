//! The card that sums a run up.

use sinew_term::prelude::{Rect, centered};
use sinew_term::ratatui::buffer::Buffer;
use sinew_term::ratatui::layout::{Constraint, Layout};
use sinew_term::ratatui::text::Line;
use sinew_term::ratatui::widgets::{Clear, Paragraph, Widget};

use super::{Hud, count, palette};
use crate::components::{Status, Tally};
use crate::plan::Kind;

/// It takes the half of the window that the player is not in.
pub fn draw(buffer: &mut Buffer, window: Rect, hud: &Hud, tally: &Tally, at_the_bottom: bool) {
    let (title, style, story) = match (hud.status, &tally.last_hurt_by) {
        (Status::Playing, _) => return,
        (Status::Dead, Some(kind)) if kind.name() == Kind::BOLT => {
            ("You died", palette::BAD, format!("Shot down on floor {}", hud.floor))
        }
        (Status::Dead, Some(kind)) => {
            ("You died", palette::BAD, format!("Killed by the {kind} on floor {}", hud.floor))
        }
        (Status::Dead, None) => {
            ("You died", palette::BAD, format!("Your torch gutters out on floor {}", hud.floor))
        }
        (Status::Escaped, _) => {
            ("You escaped", palette::GOOD, "Five floors down, and out into the sun".into())
        }
    };
    let Tally { since, kills, items, arrows, damage_dealt, damage_taken, .. } = *tally;
    let since = if since > 0 { format!(", since turn {since}") } else { String::new() };
    let lines = vec![
        Line::styled(title, style.bold()),
        Line::from(story),
        Line::styled(format!("{} in {}", count(hud.score, "point"), count(hud.turn, "turn")), palette::VALUE),
        Line::from(format!(
            "{} · {} taken · {} shot",
            count(kills, "kill"),
            count(items, "item"),
            count(arrows, "arrow")
        )),
        Line::from(format!("{damage_dealt} damage dealt and {damage_taken} suffered{since}")),
        Line::styled("N starts a new game · U takes it back", palette::LABEL),
    ];
    let [upper, lower] = Layout::vertical([Constraint::Fill(1); 2]).spacing(1).areas(window);
    let card = centered(if at_the_bottom { lower } else { upper }, 54, lines.len() as u16 + 2);
    Clear.render(card, buffer);
    let panel = palette::panel().border_style(style);
    Paragraph::new(lines).centered().style(palette::PAGE).block(panel).render(card, buffer);
}
