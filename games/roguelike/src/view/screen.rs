//! Lays the picture out on the terminal: the floor, the sidebar, the messages and the keys.

use sinew::World;
use sinew_term::prelude::{Frame, Key, Rect, Size, Style, centered, printable};
use sinew_term::ratatui::buffer::Buffer;
use sinew_term::ratatui::layout::{Constraint, Layout, Margin};
use sinew_term::ratatui::text::{Line, Span};
use sinew_term::ratatui::widgets::{Paragraph, Widget, Wrap};

use super::palette::{self, Theme};
use super::{Cell, Hud, Light, Picture, ending, look, sidebar};
use crate::components::{Log, Status};
use crate::dungeon::{self, LAST_FLOOR};
use crate::grid::{Grid, Position};
use crate::plan::Tile;

const SIDEBAR_WIDTH: u16 = 22;
const MIN_MESSAGES: u16 = 4;
const MAX_MESSAGES: u16 = 8;
/// A generated floor in its frame, the sidebar, the messages and the line of keys: 80×24.
pub const MIN_SIZE: Size =
    Size::new(dungeon::WIDTH as u16 + 2 + SIDEBAR_WIDTH, dungeon::HEIGHT as u16 + 2 + MIN_MESSAGES + 1);

/// A key's name, what it does, and what a click on it presses.
type Hint = (&'static str, &'static str, Option<Key>);

const fn hint(name: &'static str, action: &'static str, key: char) -> Hint {
    (name, action, Some(Key::Char(key)))
}

const REWIND: Hint = hint("U", "rewind", 'u');
const QUIT: Hint = hint("P", "save and quit", 'p');
const MESSAGES: Hint = hint("M", "log", 'm');
const PLAYING: &[Hint] = &[
    ("WASD", "move", None),
    hint("Space", "wait", ' '),
    hint("Q", "shoot", 'q'),
    REWIND,
    QUIT,
    hint("?", "help", '?'),
];
/// These are in the floor's frame.
const ERRANDS: &[Hint] =
    &[hint("E", "explore", 'e'), hint("T", "stairs", 't'), hint("X", "look", 'x'), MESSAGES];
const LOOKING: &[Hint] = &[hint("X", "next monster", 'x'), ("Any other key", "returns", Some(Key::Esc))];
const ENDED: &[Hint] = &[hint("N", "new game", 'n'), REWIND, MESSAGES, QUIT];

/// What shows in the place of the messages.
#[derive(Clone, Copy)]
pub enum Overlay<'a> {
    /// News from outside the game, such as a save that failed.
    Notice(&'a str),
    /// The facts of this one of the monsters in sight.
    Look(usize),
}

/// Gives the keys that can be clicked.
pub fn draw(frame: &mut Frame, world: &World, overlay: Option<Overlay>) -> Vec<(Rect, Key)> {
    // A game that lacks one of these is refused when it is loaded or edited.
    let (Ok(Picture(cells)), Ok(hud), Ok(log), Ok(tally)) =
        (world.resource(), world.resource::<Hud>(), world.resource(), world.resource())
    else {
        return Vec::new();
    };
    let (screen, buffer) = (frame.area(), frame.buffer_mut());
    buffer.set_style(screen, palette::PAGE);

    // The game takes the room that its floor needs, in the middle of a larger window.
    let width = cells.width().max(dungeon::WIDTH) as u16 + 2;
    let height = cells.height().max(dungeon::HEIGHT) as u16 + 2;
    let lines = screen.height.saturating_sub(height + 1).clamp(MIN_MESSAGES, MAX_MESSAGES);
    let area = centered(screen, width + SIDEBAR_WIDTH, height + lines + 1);

    let (rest, exactly) = (Constraint::Fill(1), Constraint::Length);
    let [top, messages, keys] = Layout::vertical([rest, exactly(lines), exactly(1)]).areas(area);
    let [floor, side] = Layout::horizontal([rest, exactly(SIDEBAR_WIDTH)]).areas(top);
    let (window, free_frame) = draw_frame(buffer, floor, hud);
    let seen = if let Some(Overlay::Look(which)) = overlay { hud.in_sight.get(which) } else { None };
    let player_is_high = draw_floor(buffer, window, cells, hud, seen.map(|seen| seen.at));
    ending::draw(buffer, window, hud, tally, player_is_high);
    sidebar::draw(buffer, side, hud);

    let messages = messages.inner(Margin::new(1, 0));
    if let Some(seen) = seen {
        let facts = look::describe(world, hud, seen).unwrap_or_default();
        Paragraph::new(facts).wrap(Wrap { trim: true }).render(messages, buffer);
        return draw_keys(buffer, keys, LOOKING);
    }
    draw_messages(
        buffer,
        messages,
        log,
        if let Some(Overlay::Notice(text)) = overlay { Some(text) } else { None },
    );
    match hud.status {
        Status::Playing => {
            [draw_keys(buffer, keys, PLAYING), draw_keys(buffer, free_frame, ERRANDS)].concat()
        }
        Status::Dead | Status::Escaped => draw_keys(buffer, keys, ENDED),
    }
}

/// Gives what is inside the frame, and the part of its lower edge that is free.
fn draw_frame(buffer: &mut Buffer, area: Rect, hud: &Hud) -> (Rect, Rect) {
    let theme = Theme::of(hud.floor);
    let title = format!(" Floor {} of {LAST_FLOOR} · {} ", hud.floor, theme.name);
    let seed = Line::styled(format!(" Seed {} ", hud.seed), palette::LABEL).right_aligned();
    let seed_width = seed.width() as u16;
    let panel = palette::panel().title(Span::styled(title, theme.accent())).title_bottom(seed);
    let window = panel.inner(area);
    panel.render(area, buffer);
    (window, Rect::new(window.x, window.bottom(), window.width.saturating_sub(seed_width), 1))
}

/// Says whether the player is in the upper half.
fn draw_floor(
    buffer: &mut Buffer,
    window: Rect,
    cells: &Grid<Cell>,
    hud: &Hud,
    marked: Option<Position>,
) -> bool {
    let corner = Position::new(
        scroll(hud.at.x, cells.width(), window.width),
        scroll(hud.at.y, cells.height(), window.height),
    );
    let is_open = |cell: &Cell| cell.light == Light::Visible && cell.tile != Tile::Wall;
    let line_of_fire: Vec<Position> =
        hud.at.ray(hud.facing).take_while(|&at| cells.get(at).is_some_and(is_open)).collect();
    for spot in window.positions() {
        let at = corner.offset((spot.x - window.x).into(), (spot.y - window.y).into());
        let Some(cell) = cells.get(at) else { continue };
        let (glyph, style) = match cell.light {
            Light::Unseen => continue,
            Light::Remembered => (cell.tile.glyph(), remembered(cell.tile)),
            Light::Visible => visible(cell, at, hud, line_of_fire.contains(&at)),
        };
        buffer[spot].set_char(glyph).set_style(if marked == Some(at) { style.reversed() } else { style });
    }
    hud.at.y.saturating_sub(corner.y) <= i32::from(window.height / 2)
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

fn draw_messages(buffer: &mut Buffer, area: Rect, log: &Log, notice: Option<&str>) {
    let notice = notice.map(|notice| Line::styled(printable(notice), palette::WARNING));
    if let Some(long) = notice.clone().filter(|notice| notice.width() > area.width.into()) {
        return Paragraph::new(long).wrap(Wrap { trim: true }).render(area, buffer);
    }
    let room = usize::from(area.height).saturating_sub(notice.iter().len());
    let newest_first = log.messages.iter().rev().take(room).enumerate();
    let lines = newest_first.rev().map(|(age, message)| {
        let style = if age < log.fresh { palette::tone(message.tone) } else { palette::LABEL };
        Line::styled(printable(&message.text), style)
    });
    Paragraph::new(lines.chain(notice).collect::<Vec<_>>()).render(area, buffer);
}

/// As many as fit in the row.
fn draw_keys(buffer: &mut Buffer, row: Rect, hints: &[Hint]) -> Vec<(Rect, Key)> {
    let mut buttons = Vec::new();
    let mut x = row.x;
    for &(name, action, key) in hints {
        let spans = [
            Span::styled(format!(" {name} "), palette::KEY),
            Span::styled(format!("{action}  "), palette::LABEL),
        ];
        let hint = Line::from_iter(spans);
        let area = Rect { x, width: hint.width() as u16, ..row };
        if area.right() > row.right() {
            break;
        }
        hint.render(area, buffer);
        buttons.extend(key.map(|key| (area.inner(Margin::new(1, 0)), key)));
        x = area.right();
    }
    buttons
}
