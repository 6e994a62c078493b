//! Angles and rays. The platform's own `sin` may differ in its last bit between machines, so these use libm's.

use crate::model::{Pose, Shape};
use rapier2d::math::{Pose as Placement, Rotation};
use rapier2d::parry::query::{Ray, RayCast};
use rapier2d::parry::shape::{Ball, Cuboid};

pub use rapier2d::math::Vector as Vec2;

pub fn direction(angle: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(angle);
    Vec2::new(cos, sin)
}

pub fn angle_of(vector: Vec2) -> f32 {
    libm::atan2f(vector.y, vector.x)
}

pub fn placement(pose: &Pose) -> Placement {
    let facing = direction(pose.angle);
    Placement::from_parts(pose.at, Rotation::from_cos_sin_unchecked(facing.x, facing.y))
}

/// Where a ray meets a shape.
pub struct Impact {
    pub distance: f32,
    /// Zero if the ray starts inside.
    pub normal: Vec2,
}

impl Shape {
    /// How far it extends from its centre, at most.
    pub fn reach(&self) -> f32 {
        match *self {
            Shape::Ball { radius } => radius,
            Shape::Box { width, height } => (width * width + height * height).sqrt() / 2.0,
        }
    }

    /// `heading` has length 1.
    pub(crate) fn cast_ray(&self, pose: &Pose, from: Vec2, heading: Vec2, length: f32) -> Option<Impact> {
        if from.distance(pose.at) > self.reach() + length {
            return None;
        }
        let (place, ray) = (placement(pose), Ray::new(from, heading));
        let hit = match *self {
            Shape::Ball { radius } => Ball::new(radius).cast_ray_and_get_normal(&place, &ray, length, true),
            Shape::Box { width, height } => Cuboid::new(Vec2::new(width, height) / 2.0)
                .cast_ray_and_get_normal(&place, &ray, length, true),
        }?;
        let normal = if hit.time_of_impact > 0.0 { hit.normal } else { Vec2::ZERO };
        Some(Impact { distance: hit.time_of_impact, normal })
    }

    /// The way from its nearest point to `point`, which is zero inside it.
    pub(crate) fn way_out(&self, pose: &Pose, point: Vec2) -> Vec2 {
        let offset = point - pose.at;
        match *self {
            Shape::Ball { radius } => offset - offset.clamp_length_max(radius),
            Shape::Box { width, height } => {
                let (rotation, half) = (placement(pose).rotation, Vec2::new(width, height) / 2.0);
                let local = rotation.inverse_transform_vector(offset);
                rotation.transform_vector(local - local.clamp(-half, half))
            }
        }
    }
}
