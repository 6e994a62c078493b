//! Commands from a parallel loop. Each task fills a queue of its own, and the queues are joined in the order of the
//! rows, so the result does not depend on the threads.

use super::{CommandBuffer, Commands};
use crate::pool::map_tasks;
use crate::query::{Query, QueryFilter};
use crate::raw::QueryData;

impl<D: QueryData, F: QueryFilter> Query<'_, D, F> {
    /// [`par_for_each`](Self::par_for_each) with commands, which are queued in the order of the rows.
    pub fn par_for_each_with<'q>(
        &'q mut self,
        commands: &mut CommandBuffer,
        visit: impl Fn(D::Item<'q>, &mut Commands<'_>) + Sync,
    ) {
        let parts = self.parts();
        let queues = map_tasks(parts.len(), &|at| {
            let mut queue = CommandBuffer::new();
            let mut commands = Commands::new(&mut queue);
            parts.for_each(at, |item| visit(item, &mut commands));
            queue
        });
        queues.for_each(|mut queue| commands.append(&mut queue));
    }
}
