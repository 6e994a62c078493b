//! Sorting and searching a save's lists.
//!
//! A file may list things in any order, and may list one twice. Sorting each list gives equal saves equal
//! contents, brings repeats together where they can be refused, and lets later look-ups be binary searches.

use std::cmp::Ordering;
use std::fmt::Display;

use crate::Entity;
use crate::codec::fault::{Result, fault};

/// Sorts `items`, and gives the first two that are equal.
pub(super) fn sort_finding_repeat<T>(
    items: &mut [T],
    compare: impl Fn(&T, &T) -> Ordering,
) -> Option<&[T; 2]> {
    if items.is_sorted_by(|first, second| compare(first, second).is_lt()) {
        return None;
    }
    items.sort_by(&compare);
    items.array_windows().find(|[first, second]| compare(first, second).is_eq())
}

/// Sorts `items`, and refuses a key that comes twice.
pub(super) fn sort_unique<T, K: Ord + Display + ?Sized>(
    items: &mut [T],
    key: impl Fn(&T) -> &K,
) -> Result<()> {
    let repeat = sort_finding_repeat(items, |a, b| key(a).cmp(key(b)));
    repeat.map_or(Ok(()), |[item, _]| Err(fault!("{} is listed twice", key(item))))
}

/// The item with the `wanted` key, in a list that is sorted by that key.
pub(super) fn find<'a, T, K: Ord + ?Sized>(
    items: &'a [T],
    wanted: &K,
    key: impl Fn(&T) -> &K,
) -> Option<&'a T> {
    Some(&items[items.binary_search_by(|item| key(item).cmp(wanted)).ok()?])
}

/// The positions in `entities`, by handle, then by rank if there are any, then as they come.
pub(super) fn positions_by_handle(entities: &[Entity], ranks: &[u32]) -> Vec<u32> {
    if ranks.is_empty() && entities.is_sorted() {
        return (0..entities.len() as u32).collect();
    }
    let slots = entities.iter().map(|entity| entity.index() as usize + 1).max().unwrap_or(0);
    if slots / 8 <= entities.len() {
        let mut positions = positions_by_slot(entities, slots);
        let key = |&at: &u32| (entities[at as usize], ranks.get(at as usize).copied());
        let slot = |at: u32| entities[at as usize].index();
        positions.chunk_by_mut(|&a, &b| slot(a) == slot(b)).for_each(|same| same.sort_by_key(key));
        return positions;
    }
    // Plain numbers sort fastest.
    let key = |(at, entity): (usize, &Entity)| {
        let rank = ranks.get(at).copied().unwrap_or(0);
        u128::from(entity.to_bits().rotate_left(32)) << 64 | u128::from(rank) << 32 | at as u128
    };
    let mut keys: Vec<u128> = entities.iter().enumerate().map(key).collect();
    keys.sort_unstable();
    keys.iter().map(|&key| key as u32).collect()
}

/// A counting sort, which keeps the order within a slot.
fn positions_by_slot(entities: &[Entity], slots: usize) -> Vec<u32> {
    let mut next = vec![0_u32; slots];
    entities.iter().for_each(|entity| next[entity.index() as usize] += 1);
    next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut positions = vec![0; entities.len()];
    for (at, entity) in (0..).zip(entities) {
        let place = &mut next[entity.index() as usize];
        positions[*place as usize] = at;
        *place += 1;
    }
    positions
}
