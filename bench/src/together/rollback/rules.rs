//! The game: units that move and heal, scenery that stays, and bullets that come and go.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::scenario::mix;

macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Pod, Zeroable, Serialize, Deserialize, sinew::Component)]
        #[cfg_attr(feature = "bevy_ecs", derive(bevy_ecs::component::Component))]
        #[repr(C)]
        $item
    )*};
}

components! {
    pub struct Place { x: f32, y: f32, z: f32 }
    pub struct Speed { x: f32, y: f32, z: f32 }
    pub struct Health { now: i32, most: i32 }
    pub struct Team(u32);
    pub struct Look { model: u32, scale: f32 }
    pub struct Fuse(u32);
}

pub type Unit = (Place, Speed, Health, Team);
pub type Scenery = (Place, Look);
pub type Bullet = (Place, Speed, Fuse);

/// How many frames a bullet lives.
pub const FUSE: u32 = 30;

fn place(number: usize) -> Place {
    Place { x: (number % 1000) as f32, y: (number / 1000) as f32, z: 0.0 }
}

fn speed(number: usize) -> Speed {
    Speed { x: (number % 7) as f32 - 3.0, y: (number % 5) as f32 - 2.0, z: 0.25 }
}

pub fn units(entities: usize) -> impl ExactSizeIterator<Item = Unit> {
    let health = |number| Health { now: (number % 100) as i32, most: 1000 };
    (0..entities / 10 * 7)
        .map(move |number| (place(number), speed(number), health(number), Team(number as u32 % 4)))
}

pub fn scenery(entities: usize) -> impl ExactSizeIterator<Item = Scenery> {
    (0..entities / 10 * 2).map(|number| (place(number), Look { model: number as u32 % 16, scale: 1.5 }))
}

/// The first bullets, of every age.
pub fn bullets(entities: usize) -> impl ExactSizeIterator<Item = Bullet> {
    (0..entities / 10).map(|number| (place(number), speed(number), Fuse(number as u32 % FUSE + 1)))
}

/// The bullets that take the place of those spent in a frame.
pub fn volley(frame: usize, count: usize) -> impl ExactSizeIterator<Item = Bullet> {
    (frame..frame + count).map(|number| (place(number), speed(number), Fuse(FUSE)))
}

#[inline(always)]
pub fn travel(place: &mut Place, speed: &Speed) {
    place.x += speed.x;
    place.y += speed.y;
    place.z += speed.z;
}

#[inline(always)]
pub fn heal(health: &mut Health) {
    health.now = (health.now + 1).min(health.most);
}

/// Whether the bullet is spent.
#[inline(always)]
pub fn burn(fuse: &mut Fuse) -> bool {
    fuse.0 -= 1;
    fuse.0 == 0
}

pub fn shove(place: &mut Place) {
    place.x += 1.0;
}

/// One entity's part in an outcome, which is the sum of these.
pub fn score(place: &Place, health: Option<&Health>, fuse: Option<&Fuse>) -> u64 {
    let others = [health.map_or(0, |health| health.now as u32), fuse.map_or(0, |fuse| fuse.0)];
    let numbers = [place.x, place.y, place.z].map(f32::to_bits).into_iter().chain(others);
    numbers.map(u64::from).fold(1, mix)
}

/// [`travel`] for a library that hands out columns.
#[cfg(any(feature = "hecs", feature = "bevy_ecs"))]
#[inline]
pub fn travel_all(places: &mut [Place], speeds: &[Speed]) {
    places.iter_mut().zip(speeds).for_each(|(place, speed)| travel(place, speed));
}
