//! What every library shares: sizes, components, loop bodies, checksums and the steps of each workload.

mod components;
pub mod drive;
pub mod rewind;
pub mod swarm;

pub use self::components::*;

const SCALE: usize = if cfg!(feature = "tenfold") { 10 } else { 1 };

pub const SMALL: usize = 10_000 * SCALE;
pub const LARGE: usize = 100_000 * SCALE;
pub const HUGE: usize = 1_000_000 * SCALE;
/// Entities in a small save.
pub const VILLAGE: usize = 1000 * SCALE;
/// Entities in `parallel`.
pub const HEAVY: usize = 20_000 * SCALE;
pub const FRAGMENTS: usize = 1024;
pub const PER_FRAGMENT: usize = 10 * SCALE;
pub const SYSTEMS: usize = 100 * SCALE;
/// Entities under the systems of the schedule workloads.
pub const TINY: usize = 100;
pub const FAMILIES: usize = 10_000 * SCALE;
/// Children of one parent.
pub const FAMILY: usize = 10;
/// Entities written in one frame of `changed` or of a rollback.
pub const WRITES: usize = 1000 * SCALE;
/// Extra entities or families that outlive a despawn workload, so that its checksum says something.
pub const SURVIVORS: usize = 10;

/// The loop body of the iteration and schedule workloads.
#[inline(always)]
pub fn advance(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0;
}

/// [`advance`] for a library that hands out columns.
#[inline(always)]
pub fn advance_all(positions: &mut [Position], velocities: &[Velocity]) {
    for (position, velocity) in positions.iter_mut().zip(velocities) {
        advance(position, velocity);
    }
}

/// The loop body of `hierarchy_propagate`.
#[inline(always)]
pub fn inherit(child: &mut Position, parent: &Position) {
    child.0 += parent.0;
}

/// The loop body of `parallel`: a long chain of matrix products.
#[inline]
pub fn churn(position: &mut Position, transform: &Transform) {
    let [a, b, c, d] = transform.0;
    for _ in 0..100 {
        let Vec3 { x, y, z } = position.0;
        let along = |axis: usize| a[axis] * x + b[axis] * y + c[axis] * z + d[axis];
        position.0 = Vec3 { x: along(0), y: along(1), z: along(2) };
    }
}

/// The write of `changed` and the snapshot workloads.
#[inline(always)]
pub fn nudge(value: &mut Vec3) {
    value.x += 1.0;
}

/// The loop body of `get`. It depends on the order, so a look-up that finds the wrong entity shows.
#[inline(always)]
pub fn read(sum: u64, position: &Position) -> u64 {
    sum.rotate_left(1) ^ u64::from(position.0.x.to_bits())
}

/// The loop body of `changed`, which visits in any order.
#[inline(always)]
pub fn notice(sum: u64, position: &Position) -> u64 {
    sum + u64::from(position.0.x.to_bits())
}

/// A checksum of entities' values that ignores their order.
pub fn checksum<T: Digest>(entities: impl IntoIterator<Item = T>) -> u64 {
    entities.into_iter().map(|entity| entity.digest(1)).fold(0, u64::wrapping_add)
}

/// Folds `value` into `state`, in a way that depends on the order.
pub fn mix(state: u64, value: u64) -> u64 {
    let product = (state.rotate_left(23) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 29)
}

/// The same permutation for every library.
pub fn shuffled<T>(mut items: Vec<T>) -> Vec<T> {
    let mut state = 1;
    for last in (1..items.len()).rev() {
        state = mix(state, last as u64);
        items.swap(last, (state % (last as u64 + 1)) as usize);
    }
    items
}

/// For each frame, [`WRITES`] distinct indices from all over a world of [`LARGE`].
pub fn scattered_writes() -> Vec<Vec<usize>> {
    shuffled((0..LARGE).collect()).chunks(WRITES).map(<[usize]>::to_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checksum_ignores_order_but_not_which_values_share_an_entity() {
        let ((p0, v0), (p1, v1)) = (mover(0), mover(1));
        assert_eq!(checksum([(p0, v0), (p1, v1)]), checksum([(p1, v1), (p0, v0)]));
        assert_ne!(checksum([(p0, v0), (p1, v1)]), checksum([(p0, v1), (p1, v0)]));
        assert_ne!(checksum([(p0, v0)]), checksum([(p0, v0), (p0, v0)]));
    }

    #[test]
    fn scattered_writes_reach_most_pages() {
        let mut pages: Vec<usize> = scattered_writes()[0].iter().map(|index| index / 1024).collect();
        pages.sort_unstable();
        pages.dedup();
        assert!(pages.len() > 95, "{}", pages.len());
    }
}
