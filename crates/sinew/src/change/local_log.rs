//! What a queue holds for its local readers.
//!
//! A local reader must hear each event, but a queue is saved, so it cannot hold one back for that reader. And an
//! event need not be `Clone`. So the values that the game is done with are moved here and not dropped, and a local
//! reader reads these and then the queue's own.

use crate::raw::{Column, ReaderId, TypeInfo};

pub(super) struct LocalLog {
    /// The values that have left the queue.
    pub passed: Column,
    /// How many of the queue's first values came with a restore, and so are no news.
    pub restored: usize,
    /// How far each reader has come: through `passed`, and then through the queue's values after `restored`.
    pub cursors: Vec<(ReaderId, usize)>,
}

impl LocalLog {
    pub fn new(info: &'static TypeInfo) -> LocalLog {
        LocalLog { passed: Column::new(info), restored: 0, cursors: Vec::new() }
    }

    /// How many values its readers can see, while the queue has this many.
    pub fn len(&self, queued: usize) -> usize {
        self.passed.len() + queued - self.restored
    }

    /// A new reader starts at `start` among the queue's own values.
    pub fn cursor(&mut self, reader: ReaderId, start: usize) -> &mut usize {
        let at = self.cursors.iter().position(|cursor| cursor.0 == reader).unwrap_or_else(|| {
            self.cursors.push((reader, self.passed.len() + start.saturating_sub(self.restored)));
            self.cursors.len() - 1
        });
        &mut self.cursors[at].1
    }

    /// Takes over the queue's first values, and gives back those that came with a restore.
    pub fn take_over(&mut self, front: &mut Column) -> Column {
        let stale = front.split_front(self.restored.min(front.len()));
        self.restored -= stale.len();
        self.passed.append(front);
        stale
    }

    /// Drops what every reader has seen.
    pub fn trim(&mut self) {
        let seen = self.cursors.iter().map(|cursor| cursor.1).fold(self.passed.len(), usize::min);
        if seen > 0 {
            self.cursors.iter_mut().for_each(|cursor| cursor.1 -= seen);
            drop(self.passed.split_front(seen));
        }
    }
}
