//! The steps of `swarm`. Its rules are those of the `swarm` example.

#[path = "../../../crates/sinew-remote/examples/swarm/rules.rs"]
pub mod rules;

use self::rules::{REFERENCE_CHECKSUM, Screen};
use super::HUGE;
use crate::clock::Clock;

const SEED: u32 = 1;

/// A library's swarm: six systems on any number of threads, then `draw` on one.
pub trait Swarm {
    fn frame(&mut self, screen: &mut Screen);
    fn checksum(&mut self, screen: &Screen) -> u64;
}

/// Checks the swarm that `new` makes from an entity count and a seed against the known checksum,
/// then times a large one.
pub fn run<S: Swarm>(clock: &mut Clock, new: impl Fn(u32, u32) -> S) -> u64 {
    let (mut swarm, mut screen) = (new(1000, SEED), Screen::default());
    (0..50).for_each(|_| swarm.frame(&mut screen));
    clock.expect("the reference checksum", swarm.checksum(&screen), REFERENCE_CHECKSUM);

    swarm = new(HUGE as u32, SEED);
    clock.repeat(|| swarm.frame(&mut screen));
    swarm.checksum(&screen)
}

/// The swarm's components in wrappers, for peers whose component trait must be derived.
#[cfg(any(feature = "bevy_ecs", feature = "flecs_ecs"))]
pub mod wrapped {
    macro_rules! wrappers {
        ($($name:ident)*) => {$(
            #[derive(Clone, Copy)]
            #[cfg_attr(feature = "bevy_ecs", derive(bevy_ecs::component::Component))]
            #[cfg_attr(feature = "flecs_ecs", derive(flecs_ecs::macros::Component))]
            pub struct $name(pub super::rules::$name);
        )*};
    }
    wrappers!(Position Velocity Kind Health Damage Mind Glyph);
}
