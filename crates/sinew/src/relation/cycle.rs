//! Refusing cycles.
//!
//! Walks up and down a tree would never end in a cycle, so an acyclic relation checks each new link. Searching from
//! one end alone could cost the whole graph for each link, so the search runs from both.

use super::links::{End, Links, List};
use crate::raw::EntityIndex;
use rustc_hash::FxHashSet;
use std::collections::hash_map::{Entry, HashMap};
use std::hash::Hash;

/// Whether a link from `source` to `target` would close a cycle.
///
/// It searches up from the target and down from the source in step, and stops when either runs out.
/// So it costs the smaller side, and a chain is built in linear time from either end.
#[inline]
pub(super) fn would_close_cycle(links: &Links, source: EntityIndex, target: EntityIndex) -> bool {
    source == target
        || links.first(source, End::Target).is_some()
            && links.first(target, End::Source).is_some()
            && search(links, source, target)
}

#[inline(never)]
fn search(links: &Links, source: EntityIndex, target: EntityIndex) -> bool {
    if links.info().options.exclusive {
        // If the target is below the source, the source has at least as many descendants as the climb has steps.
        return links
            .ancestors(target)
            .zip(links.descendants(source))
            .any(|(ancestor, _)| ancestor == source);
    }
    let (up, down) = (steps(links, target, End::Source), steps(links, source, End::Target));
    up.zip(down).any(|(above, below)| above == source || below == target)
}

/// The far end of every link that can be reached from `start`, one link a step.
fn steps(links: &Links, start: EntityIndex, end: End) -> impl Iterator<Item = EntityIndex> {
    let mut seen = FxHashSet::default();
    let mut open: Vec<List<'_>> = vec![links.list(start, end)];
    std::iter::from_fn(move || {
        loop {
            let Some((_, reached)) = open.last_mut()?.next() else {
                open.pop();
                continue;
            };
            if seen.insert(reached) {
                open.push(links.list(reached, end));
            }
            return Some(reached);
        }
    })
}

/// For many new links at once: a way from one of `starts` that ends by running into itself, as the labels of its steps.
/// `onward` is asked once for the steps from each place that can be reached.
pub(super) fn way_into_cycle<Place: Copy + Eq + Hash, Label, Steps: Iterator<Item = (Place, Label)>>(
    starts: impl IntoIterator<Item = Place>,
    mut onward: impl FnMut(Place) -> Steps,
) -> Option<Vec<Label>> {
    // The links may come from a stranger's file, so the hash is seeded.
    let mut is_on_the_way = HashMap::new();
    let (mut way, mut labels) = (Vec::new(), Vec::new());
    for start in starts {
        if let Entry::Vacant(unreached) = is_on_the_way.entry(start) {
            unreached.insert(true);
            way.push((start, onward(start)));
        }
        while let Some((place, steps)) = way.last_mut() {
            let Some((next, label)) = steps.next() else {
                is_on_the_way.insert(*place, false);
                way.pop();
                labels.pop();
                continue;
            };
            match is_on_the_way.get(&next) {
                Some(true) => return Some(labels.into_iter().chain([label]).collect()),
                Some(false) => {}
                None => {
                    is_on_the_way.insert(next, true);
                    way.push((next, onward(next)));
                    labels.push(label);
                }
            }
        }
    }
    None
}
