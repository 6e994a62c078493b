//! Sorting and searching a save's lists, in code that is compiled once for all of them.

use std::cmp::Ordering;

use crate::Entity;
use crate::codec::fault::{Result, fault};
use crate::sort::sort_by;

/// The first of `len` positions at which `is_before` is false, as in `partition_point`.
pub(super) fn first_not(len: usize, is_before: &dyn Fn(usize) -> bool) -> usize {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low + (high - low) / 2;
        if is_before(middle) { low = middle + 1 } else { high = middle }
    }
    low
}

/// A binary search. `compare` tells how the item at a position stands to the one wanted.
pub(super) fn find(len: usize, compare: &dyn Fn(usize) -> Ordering) -> Option<usize> {
    let at = first_not(len, &|at| compare(at).is_lt());
    (at < len && compare(at).is_eq()).then_some(at)
}

/// Sorts `items`, and gives the position of one that equals the next.
pub(super) fn sort_finding_repeat<T>(items: &mut [T], compare: &dyn Fn(&T, &T) -> Ordering) -> Option<usize> {
    sort_by(items, compare);
    let mut at = 1;
    while at < items.len() {
        if compare(&items[at - 1], &items[at]).is_eq() {
            return Some(at - 1);
        }
        at += 1;
    }
    None
}

/// Sorts `items` by name, and refuses a name that comes twice.
pub(crate) fn sort_by_name<T>(items: &mut [T], name: fn(&T) -> &str) -> Result<()> {
    match sort_finding_repeat(items, &|a, b| name(a).cmp(name(b))) {
        Some(at) => Err(fault!("{} is listed twice", name(&items[at]))),
        None => Ok(()),
    }
}

pub(super) fn sort_by_entity<T>(items: &mut [T], entity: fn(&T) -> Entity) -> Result<()> {
    match sort_finding_repeat(items, &|a, b| entity(a).cmp(&entity(b))) {
        Some(at) => Err(fault!("{} is listed twice", entity(&items[at]))),
        None => Ok(()),
    }
}

/// The positions in `entities`, by handle, then by rank if there are any, then as they come.
pub(super) fn positions_by_handle(entities: &[Entity], ranks: &[u32]) -> Vec<u32> {
    // There may be millions, so this is the one list that gets a sort of its own.
    let key = |at: usize| {
        let rank = if ranks.is_empty() { 0 } else { ranks[at] };
        u128::from(entities[at].to_bits().rotate_left(32)) << 64 | u128::from(rank) << 32 | at as u128
    };
    let (mut positions, mut is_sorted) = (Vec::with_capacity(entities.len()), true);
    for at in 0..entities.len() {
        is_sorted &= at == 0 || key(at - 1) < key(at);
        positions.push(at as u32);
    }
    if !is_sorted {
        let mut keys = Vec::with_capacity(entities.len());
        for at in 0..entities.len() {
            keys.push(key(at));
        }
        keys.sort_unstable();
        positions.clear();
        for &key in &keys {
            positions.push(key as u32);
        }
    }
    positions
}
