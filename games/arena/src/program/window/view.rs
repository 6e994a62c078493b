//! The picture of a game. It is drawn by local schedules, so it cannot change the game, and it does not roll back.

use super::brush::{self, Brush, VOID, point};
use super::hud::{self, Ticker};
use super::{floor, sparks::Sparks};
use anyhow::Result;
use macroquad::prelude::*;
use sinew::prelude::*;
use sinew_arena::model::{Effect, Pose};
use sinew_net::Feed;
use std::f32::consts::{PI, TAU};

/// An entity's last two poses, which the picture blends.
#[derive(Component)]
#[component(local)]
pub struct Shown {
    before: Pose,
    now: Pose,
}

impl Shown {
    /// Its place and angle.
    pub fn at(&self, blend: f32) -> (Vec2, f32) {
        let turn = (self.now.angle - self.before.angle + PI).rem_euclid(TAU) - PI;
        (point(self.before.at.lerp(self.now.at, blend)), self.before.angle + turn * blend)
    }
}

fn follow(entity: Entity, &pose: &Pose, shown: Option<&mut Shown>, mut commands: Commands) {
    const LONGEST_GLIDE: f32 = 3.0;
    match shown {
        Some(shown) if shown.now.at.distance(pose.at) < LONGEST_GLIDE => {
            *shown = Shown { before: shown.now, now: pose }
        }
        _ => commands.insert(entity, Shown { before: pose, now: pose }),
    }
}

/// What the drawing systems need to know of this moment.
#[derive(Clone, Copy)]
pub struct Moment {
    /// From the frame before the last, to the last.
    pub blend: f32,
    pub player: Option<u8>,
}

pub struct View {
    pub brush: Brush,
    pub ticker: Ticker,
    sparks: Sparks,
    follow: Schedule,
    floor: Schedule,
}

impl View {
    pub fn new() -> Result<View> {
        let mut following = Schedule::local("follow");
        following.add(each(follow));
        let (ticker, sparks) = (Ticker::default(), Sparks::new());
        Ok(View { brush: Brush::new()?, ticker, sparks, follow: following, floor: floor::schedule() })
    }

    pub fn clear(&mut self) {
        self.sparks = Sparks::new();
        self.ticker = Ticker::default();
    }

    /// Call it after each of the game's frames, even one that had to wait.
    pub fn follow(&mut self, world: &mut World) -> Result<()> {
        self.follow.run(world)?.into_result()?;
        for heard in world.resource_mut::<Feed<Effect>>()?.drain() {
            // A spark for what never happened does no harm, but the news of a kill would.
            heard.first().inspect(|effect| self.sparks.throw(effect));
            heard.certain().inspect(|effect| self.ticker.report(effect));
        }
        Ok(())
    }

    pub fn replay(&mut self, effect: &Effect) {
        self.sparks.throw(effect);
        self.ticker.report(effect);
    }

    /// Draws the floor and all on it. `dt` is the time that passes for sparks.
    pub fn draw_floor(&mut self, world: &mut World, mut moment: Moment, dt: f32) -> Result<()> {
        clear_background(VOID);
        self.sparks.animate(world, moment, dt)?;
        set_camera(&brush::camera(self.sparks.shake()));
        self.floor.run_with(world, (&mut self.brush, &mut moment))?.into_result()?;
        self.sparks.draw(&self.brush);
        floor::frame();
        set_camera(&brush::camera(Vec2::ZERO));
        Ok(())
    }

    pub fn draw(&mut self, world: &mut World, moment: Moment, dt: f32) -> Result<()> {
        self.draw_floor(world, moment, dt)?;
        hud::draw(&self.brush, world, moment.player)?;
        self.ticker.draw(&self.brush);
        Ok(())
    }
}
