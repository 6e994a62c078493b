//! Playing or watching a match.

use super::brush::*;
use super::view::{Moment, View};
use super::{Metronome, hud};
use crate::program::play::Play;
use crate::program::session::Status;
use anyhow::Result;
use macroquad::prelude::*;
use sinew_arena::model::{Pose, Ship};
use sinew_arena::round::Stage;
use sinew_arena::{Controls, Game};

const KEYS: &str = "WASD  move        mouse  aim and fire        space  dash        esc  leave";

pub async fn show(view: &mut View, mut play: Play) -> Result<()> {
    view.clear();
    show_mouse(false);
    let outcome = play_until_left(view, &mut play).await;
    show_mouse(true);
    let outcome = outcome.and(play.finish());
    if let Err(error) = &outcome {
        show_error(view, &format!("{error:#}")).await;
    }
    // The key that left must not also leave the menu, but a closed window must.
    if !is_quit_requested() {
        next_frame().await;
    }
    outcome
}

fn wants_to_leave() -> bool {
    is_key_pressed(KeyCode::Escape) || is_quit_requested()
}

async fn play_until_left(view: &mut View, play: &mut Play) -> Result<()> {
    let (mut metronome, mut pilot) = (Metronome::default(), Keyboard::default());
    while !wants_to_leave() {
        let player = play.session.player(&play.game);
        pilot.read(&play.game, player);
        // Nobody wants to wait while bots finish a round.
        let is_flying = play.game.world.query::<&Ship>().iter().any(|ship| Some(ship.player) == player);
        let pace =
            if play.is_alone && !is_flying && play.game.contest().stage == Stage::Fight { 2.5 } else { 1.0 };
        for _ in 0..metronome.beats(pace) {
            let tick = play.tick(pilot.controls)?;
            if tick.has_moved {
                pilot.forget_taps();
            }
            for message in tick.messages {
                eprintln!("{message}");
                view.ticker.say(&message, TEXT);
            }
            view.follow(&mut play.game.world)?;
        }
        match play.session.status() {
            Status::Running(connection) => {
                view.draw(
                    &mut play.game.world,
                    Moment { blend: metronome.blend(), player },
                    get_frame_time() * pace,
                )?;
                hud::footer(
                    &view.brush,
                    if player.is_some() { KEYS } else { "watching        esc  leave" },
                    &connection,
                );
            }
            Status::Waiting(reason) => {
                clear_background(VOID);
                set_camera(&camera(Vec2::ZERO));
                hud::banner(&view.brush, "CONNECTING", &reason, STEEL, 1.0);
            }
        }
        arc(mouse(), 0.26, 0.05, 1.0, player.map_or(TEXT, player_color));
        disc(mouse(), 0.05, WHITE);
        next_frame().await;
    }
    Ok(())
}

async fn show_error(view: &View, message: &str) {
    let lines = hud::wrap(message);
    while !wants_to_leave() {
        clear_background(VOID);
        set_camera(&camera(Vec2::ZERO));
        view.brush.text("THE GAME HAS STOPPED", vec2(-14.0, -5.0), 1.2, Align::Left, DANGER);
        for (row, line) in lines.iter().enumerate() {
            view.brush.text(line, vec2(-14.0, -3.5 + 0.7 * row as f32), 0.45, Align::Left, TEXT);
        }
        hud::footer(&view.brush, "esc  quit", "");
        next_frame().await;
    }
}

/// The display may be faster than the game, so a tap is kept until a frame has taken it.
#[derive(Default)]
struct Keyboard {
    controls: Controls,
    held: (bool, bool),
    tapped: (bool, bool),
}

impl Keyboard {
    fn read(&mut self, game: &Game, player: Option<u8>) {
        let is_down = |keys: [KeyCode; 2]| i8::from(keys.into_iter().any(is_key_down));
        self.controls.x = is_down([KeyCode::D, KeyCode::Right]) - is_down([KeyCode::A, KeyCode::Left]);
        self.controls.y = is_down([KeyCode::S, KeyCode::Down]) - is_down([KeyCode::W, KeyCode::Up]);
        let ships = game.world.query::<(&Ship, &Pose)>();
        if let Some((_, pose)) = ships.iter().find(|(ship, _)| Some(ship.player) == player) {
            self.controls.aim = Controls::aim_along(sinew_arena::Vec2::from(mouse().to_array()) - pose.at);
        }
        self.held = (
            is_mouse_button_down(MouseButton::Left),
            is_key_down(KeyCode::Space) || is_mouse_button_down(MouseButton::Right),
        );
        self.tapped.0 |= is_mouse_button_pressed(MouseButton::Left);
        self.tapped.1 |= is_key_pressed(KeyCode::Space) || is_mouse_button_pressed(MouseButton::Right);
        (self.controls.fire, self.controls.dash) =
            (self.held.0 || self.tapped.0, self.held.1 || self.tapped.1);
    }

    fn forget_taps(&mut self) {
        self.tapped = (false, false);
        (self.controls.fire, self.controls.dash) = self.held;
    }
}
