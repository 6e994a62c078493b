//! Colours, glows and text. All is drawn in the game's units, on a page of 32 by 18 that is fitted into the window.

use anyhow::Result;
use macroquad::miniquad::{BlendFactor, BlendState, BlendValue, Equation};
use macroquad::prelude::*;
use sinew_arena::model::{Item, Weapon};

pub const PAGE: Rect = Rect { x: -16.0, y: -9.7, w: 32.0, h: 18.0 };

pub const VOID: Color = Color::from_hex(0x05060f);
pub const PANEL: Color = Color::from_hex(0x11162c);
pub const STEEL: Color = Color::from_hex(0x5d7bd6);
pub const TEXT: Color = Color::from_hex(0xe6ecff);
pub const FAINT: Color = Color::from_hex(0x8793bd);
pub const FIRE: Color = Color::from_hex(0xff7a2f);
pub const WOOD: Color = Color::from_hex(0xb99a6b);
pub const DANGER: Color = Color::from_hex(0xff3355);
pub const LILAC: Color = Color::from_hex(0xa77bff);

const PLAYERS: [(&str, u32); 4] =
    [("CYAN", 0x2fe0ff), ("ROSE", 0xff4f9a), ("LIME", 0x8dff4a), ("GOLD", 0xffd23c)];

pub fn player_name(player: u8) -> &'static str {
    PLAYERS[usize::from(player) % PLAYERS.len()].0
}

pub fn player_color(player: u8) -> Color {
    Color::from_hex(PLAYERS[usize::from(player) % PLAYERS.len()].1)
}

pub fn item_look(item: Item) -> (&'static str, Color) {
    match item {
        Item::Weapon(Weapon::Blaster) => ("BLASTER", FAINT),
        Item::Weapon(Weapon::Scatter) => ("SCATTER", Color::from_hex(0xffe9a8)),
        Item::Weapon(Weapon::Rail) => ("RAIL", Color::from_hex(0x9fc4ff)),
        Item::Weapon(Weapon::Rocket) => ("ROCKET", FIRE),
        Item::Repair => ("REPAIR", Color::from_hex(0x5dffb0)),
    }
}

pub fn mix(from: Color, to: Color, share: f32) -> Color {
    Color::from_vec(from.to_vec().lerp(to.to_vec(), share))
}

/// macroquad and rapier have different versions of glam.
pub fn point(vector: sinew_arena::Vec2) -> Vec2 {
    vec2(vector.x, vector.y)
}

pub fn line(from: Vec2, to: Vec2, width: f32, color: Color) {
    draw_line(from.x, from.y, to.x, to.y, width, color);
}

pub fn disc(at: Vec2, radius: f32, color: Color) {
    draw_poly(at.x, at.y, if radius < 0.3 { 12 } else { 32 }, radius, 0.0, color);
}

/// This share of a ring, clockwise from the top.
pub fn arc(at: Vec2, radius: f32, width: f32, share: f32, color: Color) {
    let steps = ((20.0 + radius * 8.0) * share).ceil().min(128.0);
    let spoke = |step: f32| Vec2::from_angle((step / steps * share - 0.25) * std::f32::consts::TAU);
    let (inner, outer) = ((radius - width / 2.0).max(0.0), radius + width / 2.0);
    for step in 0..steps as u32 {
        let (a, b) = (spoke(step as f32), spoke(step as f32 + 1.0));
        draw_triangle(at + a * inner, at + a * outer, at + b * outer, color);
        draw_triangle(at + a * inner, at + b * outer, at + b * inner, color);
    }
}

/// Fills a shape whose corners can all be seen from its first, and outlines it.
pub fn polygon(corners: &[Vec2], fill: Color, edge: Color) {
    corners[1..].windows(2).for_each(|pair| draw_triangle(corners[0], pair[0], pair[1], fill));
    corners.iter().zip(corners.iter().cycle().skip(1)).for_each(|(&from, &to)| line(from, to, 0.065, edge));
}

#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Centre,
    Right,
}

pub struct Brush {
    font: Font,
    glow: Texture2D,
    additive: Material,
}

const VERTEX: &str = "#version 100
attribute vec3 position; attribute vec2 texcoord; attribute vec4 color0;
varying mediump vec2 place; varying lowp vec4 tint;
uniform mat4 Model; uniform mat4 Projection;
void main() { place = texcoord; tint = color0 / 255.0; gl_Position = Projection * Model * vec4(position, 1.0); }";
const FRAGMENT: &str = "#version 100
varying mediump vec2 place; varying lowp vec4 tint; uniform sampler2D Texture;
void main() { gl_FragColor = texture2D(Texture, place) * tint; }";

fn pixels_per_unit() -> f32 {
    (screen_width() / PAGE.w).min(screen_height() / PAGE.h).max(1.0)
}

pub fn camera(shift: Vec2) -> Camera2D {
    let zoom = 2.0 * pixels_per_unit() / vec2(screen_width(), screen_height());
    Camera2D { target: PAGE.center() + shift, zoom, ..Camera2D::default() }
}

pub fn mouse() -> Vec2 {
    camera(Vec2::ZERO).screen_to_world(mouse_position().into())
}

/// Darkens all that has been drawn.
pub fn veil(opacity: f32) {
    draw_rectangle(-200.0, -200.0, 400.0, 400.0, VOID.with_alpha(opacity));
}

impl Brush {
    pub fn new() -> Result<Brush> {
        const SIZE: u16 = 64;
        let texels = (0..SIZE * SIZE).flat_map(|at| {
            let offset = (vec2((at % SIZE).into(), (at / SIZE).into()) + 0.5) / f32::from(SIZE / 2) - 1.0;
            [255, 255, 255, (255.0 * (1.0 - offset.length()).max(0.0).powf(2.2)) as u8]
        });
        let add =
            BlendState::new(Equation::Add, BlendFactor::Value(BlendValue::SourceAlpha), BlendFactor::One);
        let pipeline_params = PipelineParams { color_blend: Some(add), ..PipelineParams::default() };
        let shader = ShaderSource::Glsl { vertex: VERTEX, fragment: FRAGMENT };
        Ok(Brush {
            font: load_ttf_font_from_bytes(include_bytes!("../../../assets/Oxanium-SemiBold.ttf"))?,
            glow: Texture2D::from_rgba8(SIZE, SIZE, &texels.collect::<Vec<_>>()),
            additive: load_material(shader, MaterialParams { pipeline_params, ..MaterialParams::default() })?,
        })
    }

    /// What `draw` draws adds to the light that is there.
    pub fn lit(&self, draw: impl FnOnce()) {
        gl_use_material(&self.additive);
        draw();
        gl_use_default_material();
    }

    pub fn glow(&self, at: Vec2, radius: f32, color: Color) {
        let size =
            DrawTextureParams { dest_size: Some(Vec2::splat(2.0 * radius)), ..DrawTextureParams::default() };
        draw_texture_ex(&self.glow, at.x - radius, at.y - radius, color, size);
    }

    /// `at` is on the baseline. Gives the width. Each size is rasterised, so sizes should not be animated.
    pub fn text(&self, text: &str, at: Vec2, size: f32, align: Align, color: Color) -> f32 {
        let font_size = (size * pixels_per_unit()).round().clamp(1.0, 256.0);
        let (font, font_scale, font_size) = (Some(&self.font), size / font_size, font_size as u16);
        let width = measure_text(text, font, font_size, font_scale).width;
        let left = match align {
            Align::Left => at.x,
            Align::Centre => at.x - width / 2.0,
            Align::Right => at.x - width,
        };
        draw_text_ex(
            text,
            left,
            at.y,
            TextParams { font, font_size, font_scale, color, ..TextParams::default() },
        );
        width
    }
}
