//! The menu, over a match among bots.

use super::brush::*;
use super::view::{Moment, View};
use super::{Metronome, hud};
use anyhow::Result;
use macroquad::prelude::*;
use sinew_arena::round::Skill;
use sinew_arena::{Game, MAX_SHIPS, Setup};

#[derive(Clone, Copy)]
enum Entry {
    Play,
    Rivals,
    Skill,
    Quit,
}

const ENTRIES: [Entry; 4] = [Entry::Play, Entry::Rivals, Entry::Skill, Entry::Quit];
const SKILLS: [Skill; 3] = [Skill::Easy, Skill::Normal, Skill::Hard];

fn button(row: usize) -> Rect {
    Rect::new(-4.0, -0.6 + 1.3 * row as f32, 8.0, 1.05)
}

/// Lets the player change the setup, and says whether they want to play.
pub async fn show(view: &mut View, setup: &mut Setup) -> Result<bool> {
    view.clear();
    let mut backdrop = Game::new(&Setup { ships: MAX_SHIPS, skill: Skill::Normal, ..setup.clone() })?;
    let (mut metronome, mut chosen) = (Metronome::default(), 0);
    while !is_key_pressed(KeyCode::Escape) && !is_quit_requested() {
        let pressed = |keys: [KeyCode; 2]| keys.into_iter().any(is_key_pressed);
        let hovered = (0..ENTRIES.len()).find(|&row| button(row).contains(mouse()));
        let is_clicked = hovered.is_some() && is_mouse_button_pressed(MouseButton::Left);
        chosen = hovered.filter(|_| is_clicked || mouse_delta_position() != Vec2::ZERO).unwrap_or(chosen);
        chosen += usize::from(pressed([KeyCode::Down, KeyCode::S]));
        chosen += usize::from(pressed([KeyCode::Up, KeyCode::W])) * (ENTRIES.len() - 1);
        chosen %= ENTRIES.len();

        let is_entered = is_clicked || pressed([KeyCode::Enter, KeyCode::Space]);
        // Both settings have three values, so two steps on is one step back.
        let step = usize::from(is_entered || pressed([KeyCode::Right, KeyCode::D]))
            + 2 * usize::from(pressed([KeyCode::Left, KeyCode::A]));
        match ENTRIES[chosen] {
            Entry::Play if is_entered => return Ok(true),
            Entry::Quit if is_entered => break,
            Entry::Rivals => setup.ships = 2 + (setup.ships - 2 + step) % (MAX_SHIPS - 1),
            Entry::Skill => setup.skill = SKILLS[(setup.skill as usize + step) % SKILLS.len()],
            Entry::Play | Entry::Quit => {}
        }

        for _ in 0..metronome.beats(1.0) {
            backdrop.run_frame([])?;
            view.follow(&mut backdrop.world)?;
        }
        view.draw_floor(
            &mut backdrop.world,
            Moment { blend: metronome.blend(), player: None },
            get_frame_time(),
        )?;
        draw(&view.brush, setup, chosen);
        next_frame().await;
    }
    Ok(false)
}

fn draw(brush: &Brush, setup: &Setup, chosen: usize) {
    let accent = player_color(0);
    veil(0.62);
    brush.text("S I N E W", vec2(0.0, -5.6), 0.7, Align::Centre, FAINT);
    brush.text("ARENA", vec2(0.09, -2.71), 3.4, Align::Centre, player_color(1));
    brush.text("ARENA", vec2(0.0, -2.8), 3.4, Align::Centre, TEXT);
    brush.text(
        "The last ship flying takes the round. Shots bounce, and barrels burst.",
        vec2(0.0, -1.6),
        0.45,
        Align::Centre,
        TEXT,
    );
    for (row, entry) in ENTRIES.into_iter().enumerate() {
        let label = match entry {
            Entry::Play => "PLAY".to_owned(),
            Entry::Rivals => format!("RIVALS:  {}", setup.ships - 1),
            Entry::Skill => format!("BOTS:  {:?}", setup.skill).to_uppercase(),
            Entry::Quit => "QUIT".to_owned(),
        };
        let (area, (fill, ink)) = (button(row), if row == chosen { (accent, VOID) } else { (PANEL, TEXT) });
        draw_rectangle(area.x, area.y, area.w, area.h, fill);
        brush.text(&label, area.center() + vec2(0.0, 0.2), 0.55, Align::Centre, ink);
    }
    hud::footer(brush, "arrows  choose        enter  select", "to play with friends: sinew-arena --help");
}
