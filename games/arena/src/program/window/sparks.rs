//! Sparks, flashes and the shaking of the screen. They live in a second world, which never rolls back.

use super::brush::*;
use super::view::{Moment, Shown};
use anyhow::Result;
use macroquad::prelude::*;
use macroquad::rand::gen_range;
use sinew::prelude::*;
use sinew_arena::model::{Blast, Cause, Effect, Ship, Shot, Weapon};
use std::f32::consts::PI;

#[derive(Component)]
struct Fading {
    at: Vec2,
    color: Color,
    /// From 1 down to 0.
    left: f32,
    seconds: f32,
}

#[derive(Component)]
struct Streak {
    velocity: Vec2,
}

#[derive(Component)]
struct Flash {
    radius: f32,
}

#[derive(Component)]
struct Shockwave {
    radius: f32,
}

fn fade(entity: Entity, fading: &mut Fading, time: Res<Time>, mut commands: Commands) {
    fading.left -= time.dt / fading.seconds;
    if fading.left <= 0.0 {
        commands.despawn(entity);
    }
}

fn drift(fading: &mut Fading, streak: &mut Streak, time: Res<Time>) {
    fading.at += streak.velocity * time.dt;
    streak.velocity *= (-3.5 * time.dt).exp();
}

pub struct Sparks {
    world: World,
    schedule: Schedule,
    shaking: f32,
}

impl Sparks {
    pub fn new() -> Sparks {
        let mut schedule = Schedule::new();
        schedule.add(each(fade));
        schedule.add(each(drift));
        Sparks { world: World::new(), schedule, shaking: 0.0 }
    }

    fn add(&mut self, at: Vec2, color: Color, seconds: f32, look: impl Component) {
        self.world.spawn((Fading { at, color, left: 1.0, seconds }, look));
    }

    fn spray(&mut self, at: Vec2, (angle, spread): (f32, f32), count: u32, speed: f32, color: Color) {
        for _ in 0..count {
            let velocity =
                Vec2::from_angle(angle + gen_range(-spread, spread)) * speed * gen_range(0.25, 1.0);
            let seconds = gen_range(0.2, 0.3 + speed * 0.04);
            self.add(at, mix(color, WHITE, gen_range(0.0, 0.5)), seconds, Streak { velocity });
        }
    }

    fn explosion(&mut self, at: Vec2, color: Color) {
        self.spray(at, (0.0, PI), 90, 19.0, color);
        self.add(at, color, 0.6, Flash { radius: 6.5 });
        self.add(at, WHITE, 0.25, Flash { radius: 3.0 });
        self.add(at, color, 0.45, Shockwave { radius: Blast::RADIUS });
        self.shaking = self.shaking.max(0.3);
    }

    pub fn throw(&mut self, effect: &Effect) {
        let (at, angle) = (point(effect.pose.at), effect.pose.angle);
        match effect.cause {
            Cause::Fired { player, weapon } => {
                let muzzle = at + Vec2::from_angle(angle) * 0.7;
                self.add(muzzle, player_color(player), 0.1, Flash { radius: 1.2 });
                self.spray(
                    muzzle,
                    (angle, 0.5),
                    if weapon == Weapon::Blaster { 2 } else { 9 },
                    8.0,
                    player_color(player),
                );
            }
            Cause::Dashed { player } => self.add(at, player_color(player), 0.3, Shockwave { radius: 1.3 }),
            Cause::Struck { player } => self.spray(at, (angle, 0.9), 7, 8.0, player_color(player)),
            Cause::Wounded { player } => {
                self.spray(at, (angle, 2.0), 14, 10.0, player_color(player));
                self.add(at, WHITE, 0.14, Flash { radius: 1.6 });
                self.shaking = self.shaking.max(0.05);
            }
            Cause::Exploded => self.explosion(at, FIRE),
            Cause::Shattered => self.spray(at, (0.0, PI), 36, 9.0, WOOD),
            Cause::Destroyed { player, .. } => self.explosion(at, player_color(player)),
            Cause::Collected { item, .. } => {
                self.add(at, item_look(item).1, 0.4, Shockwave { radius: 1.7 });
                self.spray(at, (0.0, PI), 16, 6.0, item_look(item).1);
            }
        }
    }

    pub fn animate(&mut self, game: &World, moment: Moment, dt: f32) -> Result<()> {
        self.world.set_dt(dt);
        self.schedule.run(&mut self.world)?.into_result()?;
        self.shaking *= (-7.0 * dt).exp();

        // How many to leave in this frame, for this many in a second.
        let count = |rate: f32| (rate * dt + gen_range(0.0, 0.999)) as u32;
        for (shown, ship) in &game.query::<(&Shown, &Ship)>() {
            let (at, thrust) = (shown.at(moment.blend).0, point(ship.controls.thrust()));
            if ship.is_dashing() {
                (0..count(60.0))
                    .for_each(|_| self.add(at, player_color(ship.player), 0.3, Flash { radius: 1.0 }));
            } else if thrust != Vec2::ZERO {
                self.spray(
                    at - thrust * 0.4,
                    ((-thrust).to_angle(), 0.35),
                    count(45.0),
                    3.0,
                    player_color(ship.player),
                );
            }
        }
        for (shown, _) in
            game.query::<(&Shown, &Shot)>().iter().filter(|(_, shot)| shot.weapon == Weapon::Rocket)
        {
            let (at, angle) = shown.at(moment.blend);
            self.spray(at, (angle + PI, 0.4), count(90.0), 4.0, FIRE);
        }
        Ok(())
    }

    pub fn shake(&self) -> Vec2 {
        let time = get_time() as f32;
        vec2((time * 71.0).sin(), (time * 59.0).cos()) * self.shaking
    }

    pub fn draw(&self, brush: &Brush) {
        brush.lit(|| {
            for (it, flash) in &self.world.query::<(&Fading, &Flash)>() {
                brush.glow(it.at, flash.radius, it.color.with_alpha(it.left));
            }
            for (it, wave) in &self.world.query::<(&Fading, &Shockwave)>() {
                arc(
                    it.at,
                    wave.radius * (1.0 - it.left.powi(3)),
                    0.25 * it.left,
                    1.0,
                    it.color.with_alpha(it.left),
                );
            }
            for (it, streak) in &self.world.query::<(&Fading, &Streak)>() {
                let tail = streak.velocity * 0.04 + streak.velocity.normalize_or_zero() * 0.06;
                line(it.at, it.at - tail, 0.07, it.color.with_alpha(it.left));
            }
        });
    }
}
