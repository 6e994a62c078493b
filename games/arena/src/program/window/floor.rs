//! Drawing the floor and what is on it, from the bottom up.

use super::brush::*;
use super::view::{Moment, Shown};
use macroquad::prelude::*;
use sinew::prelude::*;
use sinew_arena::model::*;
use sinew_arena::round::{Contest, Stage};

pub fn schedule() -> Schedule {
    let mut schedule = Schedule::local("floor");
    schedule.add(tiles);
    schedule.add(lights);
    schedule.add(pads_and_items);
    schedule.add(solids);
    schedule.add(shots);
    schedule.add(ships);
    schedule.add(ring);
    schedule
}

fn pulse(rate: f32) -> f32 {
    (get_time() as f32 * rate).sin() * 0.5 + 0.5
}

fn tiles() {
    const GRID: Color = Color::from_hex(0x151c3c);
    let half = point(FLOOR);
    draw_rectangle(-half.x, -half.y, 2.0 * half.x, 2.0 * half.y, Color::from_hex(0x0a0e20));
    let lines = |half: f32| (0..=(2.0 * half / 1.5) as u32).map(move |step| step as f32 * 1.5 - half);
    lines(half.x).for_each(|x| line(vec2(x, -half.y), vec2(x, half.y), 0.03, GRID));
    lines(half.y).for_each(|y| line(vec2(-half.x, y), vec2(half.x, y), 0.03, GRID));
    arc(Vec2::ZERO, 3.0, 0.06, 1.0, GRID);
}

/// Hides what spills over the floor's edge, and outlines it.
pub fn frame() {
    let (half, far) = (point(FLOOR), 200.0);
    for side in [-1.0, 1.0] {
        draw_rectangle(side * half.x, -far, side * far, 2.0 * far, VOID);
        draw_rectangle(-half.x, side * half.y, 2.0 * half.x, side * far, VOID);
    }
    for (width, opacity) in [(0.3, 0.1), (0.16, 0.2), (0.06, 1.0)] {
        let outer = half + width;
        draw_rectangle_lines(
            -outer.x,
            -outer.y,
            2.0 * outer.x,
            2.0 * outer.y,
            2.0 * width,
            STEEL.with_alpha(opacity),
        );
    }
}

type Luminous<'a> =
    (&'a Shown, Option<&'a Ship>, Option<&'a Shot>, Option<&'a Item>, Has<Bumper>, Has<Explosive>);

fn lights(sources: Query<Luminous>, brush: Ctx<Brush>, moment: Ctx<Moment>) {
    brush.lit(|| {
        for (shown, ship, shot, item, is_bumper, is_explosive) in &sources {
            let (radius, color) = match (ship, shot, item) {
                (Some(ship), ..) => (3.2, player_color(ship.player).with_alpha(0.38)),
                (_, Some(shot), _) => (1.3, player_color(shot.owner).with_alpha(0.45)),
                (.., Some(&item)) => (1.9, item_look(item).1.with_alpha(0.35 + 0.2 * pulse(4.0))),
                _ if is_bumper => (2.6, LILAC.with_alpha(0.5)),
                _ if is_explosive => (1.5, FIRE.with_alpha(0.4)),
                _ => continue,
            };
            brush.glow(shown.at(moment.blend).0, radius, color);
        }
    });
}

fn pads_and_items(pads: Query<&Pose, With<Pad>>, items: Query<(&Item, &Pose)>, brush: Ctx<Brush>) {
    pads.iter().for_each(|pad| draw_poly_lines(pad.at.x, pad.at.y, 6, 0.6, 0.0, 0.04, STEEL.with_alpha(0.3)));
    for (&item, pose) in &items {
        let (at, (name, color)) = (point(pose.at), item_look(item));
        draw_poly(at.x, at.y, 6, 0.52, 0.0, mix(PANEL, color, 0.15));
        draw_poly_lines(at.x, at.y, 6, 0.5 + 0.05 * pulse(4.0), 0.0, 0.06, color);
        let strokes: &[[f32; 4]] = match item {
            Item::Repair => &[[-1.0, 0.0, 1.0, 0.0], [0.0, -1.0, 0.0, 1.0]],
            Item::Weapon(Weapon::Scatter) => {
                &[[0.0, 1.0, 0.0, -1.0], [0.0, 1.0, -1.0, -0.6], [0.0, 1.0, 1.0, -0.6]]
            }
            Item::Weapon(Weapon::Rocket) => {
                &[[-0.8, 0.2, 0.0, -1.0], [0.8, 0.2, 0.0, -1.0], [0.0, -1.0, 0.0, 1.1]]
            }
            Item::Weapon(_) => &[[-1.1, 0.4, 0.4, -1.1], [-0.4, 1.1, 1.1, -0.4]],
        };
        strokes
            .iter()
            .for_each(|&[a, b, c, d]| line(at + vec2(a, b) * 0.25, at + vec2(c, d) * 0.25, 0.09, color));
        brush.text(name, at + vec2(0.0, 1.0), 0.3, Align::Centre, color.with_alpha(0.85));
    }
}

type Solid<'a> = (&'a Shown, &'a Shape, Option<&'a Health>, Has<Bumper>, Has<Explosive>);

fn solids(solids: Query<Solid, Without<Ship>>, moment: Ctx<Moment>) {
    for (shown, shape, health, is_bumper, is_explosive) in &solids {
        let (at, angle) = shown.at(moment.blend);
        let share = health.map_or(1.0, Health::share);
        let edge = match health {
            _ if is_bumper => LILAC,
            _ if is_explosive => mix(FIRE, WHITE, if share < 1.0 { pulse(22.0) } else { 0.0 }),
            Some(_) => mix(mix(PANEL, WOOD, 0.4), WOOD, share),
            None => STEEL,
        };
        let fill = mix(PANEL, edge, 0.16);
        match *shape {
            Shape::Ball { radius } => {
                disc(at, radius, fill);
                arc(at, radius - 0.03, 0.08, 1.0, edge);
                if is_bumper {
                    arc(at, radius * (0.45 + 0.15 * pulse(3.0)), 0.05, 1.0, edge.with_alpha(0.7));
                    disc(at, radius * 0.18, edge);
                } else if is_explosive {
                    draw_poly(at.x, at.y, 3, radius * 0.55, -90.0, edge);
                }
            }
            Shape::Box { width, height } => {
                let corner =
                    |[x, y]: [f32; 2]| at + Vec2::from_angle(angle).rotate(vec2(x * width, y * height) / 2.0);
                let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(corner);
                polygon(&corners, fill, edge);
                if health.is_some() {
                    (0..2)
                        .for_each(|from| line(corners[from], corners[from + 2], 0.04, edge.with_alpha(0.45)));
                }
            }
        }
    }
}

fn shots(shots: Query<(&Shown, &Pose, &Shot)>, moment: Ctx<Moment>) {
    for (shown, pose, shot) in &shots {
        let (at, heading, color) = (shown.at(moment.blend).0, point(pose.facing()), player_color(shot.owner));
        let (length, width) = match shot.weapon {
            Weapon::Blaster => (0.8, 0.17),
            Weapon::Scatter => (0.45, 0.13),
            Weapon::Rail => (2.2, 0.2),
            Weapon::Rocket => (0.7, 0.36),
        };
        let tail = heading * f32::min(length, f32::from(shot.age) * 0.3);
        draw_triangle(at + heading.perp() * width * 0.6, at - heading.perp() * width * 0.6, at - tail, color);
        disc(at, width * 0.6, mix(color, WHITE, 0.75));
    }
}

fn ships(
    ships: Query<(&Shown, &Ship, &Health)>,
    contest: Res<Contest>,
    brush: Ctx<Brush>,
    moment: Ctx<Moment>,
) {
    for (shown, ship, health) in &ships {
        let ((at, angle), color) = (shown.at(moment.blend), player_color(ship.player));
        let turned = |[x, y]: [f32; 2]| at + Vec2::from_angle(angle).rotate(vec2(x, y));
        let fill = if ship.is_dashing() { WHITE } else { mix(PANEL, color, 0.45) };
        polygon(&[[0.66, 0.0], [-0.44, 0.46], [-0.2, 0.0], [-0.44, -0.46]].map(turned), fill, color);
        disc(turned([0.08, 0.0]), 0.1, WHITE);
        arc(at, 0.8, 0.06, 1.0, color.with_alpha(0.14));
        arc(
            at,
            0.8,
            0.06,
            health.share(),
            if health.share() < 0.3 { mix(DANGER, WHITE, pulse(12.0)) } else { color },
        );

        if moment.player == Some(ship.player) {
            let sight = |step: u8| turned([1.0 + 0.45 * f32::from(step), 0.0]);
            (1..6).for_each(|step| disc(sight(step), 0.04, color.with_alpha(0.7 - 0.1 * f32::from(step))));
            if contest.stage == Stage::Countdown {
                arc(at, 1.1 + 0.4 * pulse(8.0), 0.05, 1.0, WHITE);
                brush.text(
                    "YOU",
                    at + vec2(0.0, if at.y < 0.0 { 2.2 } else { -1.8 }),
                    0.55,
                    Align::Centre,
                    WHITE,
                );
            }
        }
    }
}

fn ring(contest: Res<Contest>) {
    const BEYOND: f32 = 20.0;
    let radius = contest.ring();
    if radius < FLOOR.length() {
        arc(Vec2::ZERO, radius + BEYOND / 2.0, BEYOND, 1.0, DANGER.with_alpha(0.14));
        arc(Vec2::ZERO, radius, 0.1, 1.0, DANGER.with_alpha(0.6 + 0.4 * pulse(6.0)));
    }
}
