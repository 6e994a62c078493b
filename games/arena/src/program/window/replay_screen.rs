//! Playing and scrubbing a recording.

use super::brush::*;
use super::view::{Moment, View};
use super::{Metronome, hud};
use crate::program::session::Recording;
use anyhow::Result;
use macroquad::prelude::*;
use sinew_arena::FRAME_RATE;

const KEYS: &str =
    "space  pause        left, right  5 s, or a frame when paused        up, down  speed        drag  scrub";
const BAR: Rect = Rect { x: -15.0, y: 7.3, w: 30.0, h: 0.2 };

pub async fn show(view: &mut View, mut recording: Recording) -> Result<()> {
    let (mut metronome, mut is_paused, mut speed) = (Metronome::default(), false, 1.0_f32);
    view.follow(&mut recording.game.world)?;
    while !is_key_pressed(KeyCode::Escape) && !is_quit_requested() {
        let net = |more, less| i32::from(is_key_pressed(more)) - i32::from(is_key_pressed(less));
        is_paused ^= is_key_pressed(KeyCode::Space);
        speed = (speed * 2.0_f32.powi(net(KeyCode::Up, KeyCode::Down))).clamp(0.125, 4.0);
        let stride = if is_paused { 1 } else { 5 * FRAME_RATE as isize };
        let is_dragging = is_mouse_button_down(MouseButton::Left);
        let wanted = match is_dragging {
            true => ((mouse().x - BAR.x) / BAR.w * recording.last() as f32) as usize,
            false => {
                recording.shown().saturating_add_signed(net(KeyCode::Right, KeyCode::Left) as isize * stride)
            }
        };
        if wanted.min(recording.last()) != recording.shown() {
            recording.show(wanted.min(recording.last()))?;
            view.clear();
            view.follow(&mut recording.game.world)?;
        }

        let is_playing = !is_paused && !is_dragging && recording.shown() < recording.last();
        let pace = if is_playing { speed } else { 0.0 };
        for _ in 0..metronome.beats(pace).min(recording.last() - recording.shown()) {
            recording.show(recording.shown() + 1)?;
            view.follow(&mut recording.game.world)?;
            recording.effects().iter().for_each(|effect| view.replay(effect));
        }
        let moment = Moment { blend: if is_playing { metronome.blend() } else { 1.0 }, player: None };
        view.draw(&mut recording.game.world, moment, get_frame_time() * pace)?;

        let played = BAR.w * recording.shown() as f32 / recording.last().max(1) as f32;
        draw_rectangle(BAR.x, BAR.y, BAR.w, BAR.h, PANEL);
        draw_rectangle(BAR.x, BAR.y, played, BAR.h, STEEL);
        disc(vec2(BAR.x + played, BAR.center().y), 0.2, TEXT);
        let state = if is_paused { "paused".to_owned() } else { format!("speed {speed}") };
        hud::footer(
            &view.brush,
            KEYS,
            &format!("{state}, frame {} of {}", recording.shown(), recording.last()),
        );
        next_frame().await;
    }
    Ok(())
}
