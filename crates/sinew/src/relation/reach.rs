//! Following links to any depth, in a graph that may have cycles.

use crate::raw::EntityIndex;
use rustc_hash::FxHashSet;

/// A breadth-first search. It can be started again, and then keeps its memory.
#[derive(Default)]
pub(crate) struct Reach {
    /// The start, and then each entity as it was found.
    queue: Vec<EntityIndex>,
    /// Those in `queue` after the start.
    found: FxHashSet<EntityIndex>,
    /// How many of `queue` have had their links followed, and how many have been given out or skipped.
    followed: usize,
    given: usize,
}

impl Reach {
    pub fn start_at(&mut self, start: EntityIndex) {
        // `clear` would cost the capacity, which one large search may have left far above the next one's needs.
        self.queue.drain(..).for_each(|entity| _ = self.found.remove(&entity));
        self.queue.push(start);
        (self.followed, self.given) = (0, 1);
    }

    pub fn start(&self) -> Option<EntityIndex> {
        self.queue.first().copied()
    }

    /// The next entity that the start reaches, where `others` gives those one link away.
    pub fn next<Others: Iterator<Item = EntityIndex>>(
        &mut self,
        mut others: impl FnMut(EntityIndex) -> Others,
    ) -> Option<EntityIndex> {
        while self.given == self.queue.len() {
            let from = *self.queue.get(self.followed)?;
            self.followed += 1;
            self.queue.extend(others(from).filter(|&other| self.found.insert(other)));
        }
        self.given += 1;
        Some(self.queue[self.given - 1])
    }

    /// Whether the search has come across the entity so far.
    pub fn has_found(&self, entity: EntityIndex) -> bool {
        self.found.contains(&entity)
    }
}
