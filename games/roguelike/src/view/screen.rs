//! Lays the board out on the terminal: the floor, the sidebar, the messages and the keys.

use sinew_term::prelude::{Frame, Rect, Size, Style, centered, printable};
use sinew_term::ratatui::buffer::Buffer;
use sinew_term::ratatui::layout::{Constraint, Layout, Margin};
use sinew_term::ratatui::text::{Line, Span};
use sinew_term::ratatui::widgets::{Clear, Paragraph, Widget, Wrap};

use super::palette::{self, Theme};
use super::{Cell, Hud, Light, sidebar};
use crate::board::Board;
use crate::components::{Log, Status};
use crate::dungeon::{self, LAST_FLOOR};
use crate::grid::Position;
use crate::plan::Tile;

const SIDEBAR_WIDTH: u16 = 22;
const MIN_MESSAGES: u16 = 4;
/// A generated floor in its frame, the sidebar, the messages and the line of keys: 80×24.
pub const MIN_SIZE: Size =
    Size::new(dungeon::WIDTH as u16 + 2 + SIDEBAR_WIDTH, dungeon::HEIGHT as u16 + 2 + MIN_MESSAGES + 1);

/// `notice` is news from outside the game, such as a save that failed. Gives the keys that can be clicked.
pub fn draw(frame: &mut Frame, board: &Board, notice: Option<&str>) -> Vec<(Rect, char)> {
    let (screen, buffer) = (frame.area(), frame.buffer_mut());
    buffer.set_style(screen, palette::PAGE);

    // The game takes the room that its floor needs, in the middle of a larger window.
    let width = board.tiles.width().max(dungeon::WIDTH) as u16 + 2;
    let height = board.tiles.height().max(dungeon::HEIGHT) as u16 + 2;
    let lines = screen.height.saturating_sub(height + 1).clamp(MIN_MESSAGES, Log::CAPACITY as u16);
    let area = centered(screen, width + SIDEBAR_WIDTH, height + lines + 1);

    let (rest, exactly) = (Constraint::Fill(1), Constraint::Length);
    let [top, messages, keys] = Layout::vertical([rest, exactly(lines), exactly(1)]).areas(area);
    let [floor, side] = Layout::horizontal([rest, exactly(SIDEBAR_WIDTH)]).areas(top);
    draw_floor(buffer, floor, board);
    sidebar::draw(buffer, side, &board.hud);
    draw_messages(buffer, messages, &board.hud.log, notice);
    draw_keys(buffer, keys, &board.hud)
}

fn draw_floor(buffer: &mut Buffer, area: Rect, board: &Board) {
    let (hud, theme) = (&board.hud, Theme::of(board.hud.floor));
    let title = format!(" Floor {} of {LAST_FLOOR} · {} ", hud.floor, theme.name);
    let seed = Line::styled(format!(" Seed {} ", hud.seed), palette::LABEL).right_aligned();
    let panel = palette::panel().title(Span::styled(title, theme.accent())).title_bottom(seed);
    let window = panel.inner(area);
    panel.render(area, buffer);

    let corner = Position::new(
        scroll(hud.at.x, board.tiles.width(), window.width),
        scroll(hud.at.y, board.tiles.height(), window.height),
    );
    let line_of_fire: Vec<Position> = std::iter::successors(Some(hud.at), |at| Some(at.step(hud.facing)))
        .skip(1)
        .take_while(|&at| board.sight.sees(at) && !board.tiles.is_wall(at))
        .collect();
    for spot in window.positions() {
        let at = corner.offset((spot.x - window.x).into(), (spot.y - window.y).into());
        let Some(cell) = board.picture.get(at) else { continue };
        let (glyph, style) = match cell.light {
            Light::Unseen => continue,
            Light::Remembered => (cell.tile.glyph(), remembered(cell.tile)),
            Light::Visible => visible(cell, at, hud, line_of_fire.contains(&at)),
        };
        buffer[spot].set_char(glyph).set_style(style);
    }

    let player_is_high = hud.at.y.saturating_sub(corner.y) <= i32::from(window.height / 2);
    draw_ending(buffer, window, hud, player_is_high);
}

/// The first cell that the window shows: a small floor is centred, and a large one follows the player.
fn scroll(player: i32, floor: i32, window: u16) -> i32 {
    let window = i32::from(window);
    if floor <= window {
        (floor - window) / 2
    } else {
        player.saturating_sub(window / 2).clamp(0, floor - window)
    }
}

fn remembered(tile: Tile) -> Style {
    if tile == Tile::Stairs { palette::STAIRS.not_bold().dim() } else { palette::REMEMBERED }
}

fn visible(cell: &Cell, at: Position, hud: &Hud, aimed_at: bool) -> (char, Style) {
    let squared_distance = (at.x - hud.at.x).pow(2) + (at.y - hud.at.y).pow(2);
    let lit = Theme::of(hud.floor).lit(squared_distance, cell.tile == Tile::Wall);
    let lit = if aimed_at { lit.bg(palette::AIM) } else { lit };
    match cell.sprite {
        Some(sprite) if cell.wounded => (sprite.glyph, palette::WOUNDED),
        Some(sprite) => (sprite.glyph, lit.patch(palette::sprite(sprite))),
        None if cell.tile == Tile::Stairs => (cell.tile.glyph(), lit.patch(palette::STAIRS)),
        None => (cell.tile.glyph(), lit),
    }
}

/// A card in the half of the window that the player is not in.
fn draw_ending(buffer: &mut Buffer, window: Rect, hud: &Hud, at_the_bottom: bool) {
    let (title, style, story) = match hud.status {
        Status::Playing => return,
        Status::Dead => ("You died", palette::BAD, format!("Your torch gutters out on floor {}", hud.floor)),
        Status::Escaped => ("You escaped", palette::GOOD, "Five floors down, and out into the sun".into()),
    };
    let turns = if hud.turn == 1 { "turn" } else { "turns" };
    let lines = vec![
        Line::styled(title, style.bold()),
        Line::from(story),
        Line::styled(format!("{} points in {} {turns}", hud.score, hud.turn), palette::VALUE),
        Line::styled("U takes it back · --new starts over", palette::LABEL),
    ];
    let [upper, lower] = Layout::vertical([Constraint::Fill(1); 2]).spacing(1).areas(window);
    let card = centered(if at_the_bottom { lower } else { upper }, 46, lines.len() as u16 + 2);
    Clear.render(card, buffer);
    let panel = palette::panel().border_style(style);
    Paragraph::new(lines).centered().style(palette::PAGE).block(panel).render(card, buffer);
}

fn draw_messages(buffer: &mut Buffer, area: Rect, log: &Log, notice: Option<&str>) {
    let area = area.inner(Margin::new(1, 0));
    if let Some(notice) = notice {
        let notice = Paragraph::new(printable(notice)).style(palette::WARNING).wrap(Wrap { trim: true });
        return notice.render(area, buffer);
    }
    let newest_first = log.messages.iter().rev().take(area.height.into()).enumerate();
    let lines = newest_first.rev().map(|(age, message)| {
        let style = if age < log.fresh { palette::tone(message.tone) } else { palette::LABEL };
        Line::styled(printable(&message.text), style)
    });
    Paragraph::new(lines.collect::<Vec<_>>()).render(area, buffer);
}

fn draw_keys(buffer: &mut Buffer, row: Rect, hud: &Hud) -> Vec<(Rect, char)> {
    let keys: &[_] = match hud.status {
        Status::Playing => &[
            ("WASD", "move", None),
            ("Space", "wait", Some(' ')),
            ("Q", "shoot", Some('q')),
            ("U", "rewind", Some('u')),
            ("P", "save and quit", Some('p')),
            ("?", "help", Some('?')),
        ],
        Status::Dead | Status::Escaped => &[("U", "rewind", Some('u')), ("P", "save and quit", Some('p'))],
    };
    let mut buttons = Vec::new();
    let mut x = row.x;
    for &(name, action, key) in keys {
        let spans = [
            Span::styled(format!(" {name} "), palette::KEY),
            Span::styled(format!("{action}  "), palette::LABEL),
        ];
        let hint = Line::from_iter(spans);
        let area = Rect { x, width: hint.width() as u16, ..row }.intersection(row);
        hint.render(area, buffer);
        buttons.extend(key.map(|key| (area.inner(Margin::new(1, 0)), key)));
        x = area.right();
    }
    buttons
}
