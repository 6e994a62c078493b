//! Moving the bodies, with rapier.
//!
//! rapier's world is built from the components for each step, and then dropped. So the components are the whole state:
//! they roll back with the rest, a delta holds only the bodies that moved, and a desync names one. That suits a few dozen
//! bodies seen from above. Stacks and joints need the contacts of earlier steps, and so would keep rapier's sets.

use crate::DT;
use crate::geometry::{Vec2, angle_of, placement};
use crate::model::{Body, Bumper, Motion, Pose, Shape};
use rapier2d::prelude::{CoefficientCombineRule, ColliderBuilder, PhysicsWorld, RigidBodyBuilder};
use sinew::prelude::*;

const MAX_SPEED: f32 = 26.0;
/// Below this a body stops, so that it drops out of deltas.
const RESTING: f32 = 0.02;

type Fixed<'a> = (&'a Pose, &'a Shape, Has<Bumper>);
type Moving<'a> = (&'a mut Pose, &'a mut Motion, &'a Shape, &'a Body);

fn collider(shape: &Shape) -> ColliderBuilder {
    let builder = match *shape {
        Shape::Ball { radius } => ColliderBuilder::ball(radius),
        Shape::Box { width, height } => ColliderBuilder::cuboid(width / 2.0, height / 2.0),
    };
    builder.friction(0.1).restitution(0.25).restitution_combine_rule(CoefficientCombineRule::Max)
}

pub fn step(fixed: Query<Fixed, Without<Body>>, mut moving: Query<Moving>) {
    let mut space = PhysicsWorld { gravity: Vec2::ZERO, ..PhysicsWorld::default() };
    space.integration_parameters.dt = DT;
    for (pose, shape, is_bumper) in &fixed {
        let collider = collider(shape).position(placement(pose));
        space.insert_collider(if is_bumper { collider.restitution(1.7) } else { collider }, None);
    }
    let mut handles = Vec::new();
    for (pose, motion, shape, body) in &mut moving {
        let builder = RigidBodyBuilder::dynamic()
            .pose(placement(pose))
            .linvel(motion.velocity)
            .angvel(motion.spin)
            .linear_damping(body.drag)
            .angular_damping(body.drag);
        // A ball's angle is free for the game to use, as a ship's aim.
        let builder = if let Shape::Ball { .. } = shape { builder.lock_rotations() } else { builder };
        handles.push(space.insert(builder, collider(shape).mass(body.mass)).0);
    }

    space.step();

    for ((pose, motion, _, _), handle) in (&mut moving).into_iter().zip(handles) {
        let body = &space.bodies[handle];
        let (velocity, spin) = (body.linvel().clamp_length_max(MAX_SPEED), body.angvel());
        motion.velocity = if velocity.length() > RESTING { velocity } else { Vec2::ZERO };
        motion.spin = if spin.abs() > RESTING { spin } else { 0.0 };
        pose.at = body.translation();
        if motion.spin != 0.0 {
            pose.angle = angle_of(Vec2::new(body.rotation().re, body.rotation().im));
        }
    }
}
