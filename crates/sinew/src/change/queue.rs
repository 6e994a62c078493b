//! Events or removals, held until every reader has seen them.
//!
//! Readers run at different rates, so no fixed lifetime suits them all. A queue keeps a cursor for each reader, and
//! drops only what the slowest has passed.

use super::local_log::LocalLog;
use super::names::ReaderNames;
use crate::error::Error;
use crate::raw::{Capture, Column, Page, Pages, Pass, ReaderId, Restore, TypeInfo};
use std::sync::Arc;

pub(super) struct Queue {
    pub values: Column,
    /// How many of `values` each reader has seen.
    pub cursors: Vec<(ReaderId, usize)>,
    /// How many of `values` were there when the current run began. With no reader, they go at its end.
    pub expiring: usize,
    /// Only while it has local readers.
    pub local: Option<Box<LocalLog>>,
}

#[derive(Clone)]
pub(crate) struct QueueData {
    /// The event type, or the component whose removals these are (the values are then `Departed`).
    pub info: &'static TypeInfo,
    pub values: Pages<Page>,
    /// Sorted by name.
    pub cursors: Vec<(Arc<str>, usize)>,
    pub expiring: usize,
}

/// The value of a queue of removals: who lost the component.
#[derive(sinew_derive::Event, Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[event(name = "sinew.Departed")]
pub(crate) struct Departed(pub crate::entity::Entity);

impl Queue {
    pub fn new(info: &'static TypeInfo) -> Queue {
        Queue { values: Column::new(info), cursors: Vec::new(), expiring: 0, local: None }
    }

    /// A new reader starts at `start`.
    pub fn cursor(&mut self, reader: ReaderId, start: usize) -> &mut usize {
        if reader.is_local() {
            let log = self.local.get_or_insert_with(|| Box::new(LocalLog::new(self.values.info())));
            return log.cursor(reader, start);
        }
        let at = self.cursors.iter().position(|cursor| cursor.0 == reader).unwrap_or_else(|| {
            self.cursors.push((reader, start));
            self.cursors.len() - 1
        });
        &mut self.cursors[at].1
    }

    /// Each reader, and how many values wait for it.
    pub fn backlogs(&self) -> impl Iterator<Item = (ReaderId, usize)> {
        let len = self.values.len();
        let local = self.local.iter().flat_map(move |log| {
            log.cursors.iter().map(move |&(reader, seen)| (reader, log.len(len) - seen))
        });
        self.cursors.iter().map(move |&(reader, seen)| (reader, len - seen)).chain(local)
    }

    /// The values that a reader's cursor counts through, in two parts.
    #[inline]
    pub fn held_for<T: 'static>(&self, reader: ReaderId) -> [&[T]; 2] {
        match self.local.as_ref().filter(|_| reader.is_local()) {
            Some(log) => [log.passed.as_slice(), &self.values.as_slice()[log.restored..]],
            None => [self.values.as_slice(), &[]],
        }
    }

    /// Records a removal, for whoever reads them.
    #[inline]
    pub fn push_removal(&mut self, departed: Departed) {
        if !self.cursors.is_empty() {
            self.values.push(departed);
        } else if let Some(log) = &mut self.local {
            log.passed.push(departed);
        }
    }

    /// Drops a reader's place. What was held for the game's readers alone goes with the next `trim`.
    pub fn forget(&mut self, reader: ReaderId) {
        self.cursors.retain(|cursor| cursor.0 != reader);
        self.cursors.shrink_to(2 * self.cursors.len());
        if let Some(log) = &mut self.local {
            log.cursors.retain(|cursor| cursor.0 != reader);
            log.trim();
        }
        self.local.take_if(|log| log.cursors.is_empty());
    }

    /// Drops what every reader has seen, or with no reader the first `otherwise` values.
    pub fn trim(&mut self, otherwise: usize) {
        let seen = self.cursors.iter().map(|cursor| cursor.1).min().unwrap_or(otherwise);
        if seen == 0 {
            return;
        }
        self.cursors.iter_mut().for_each(|cursor| cursor.1 -= seen);
        self.expiring = self.expiring.saturating_sub(seen);
        if let Some(log) = &mut self.local {
            drop(log.take_over(&mut self.values.split_front(seen)));
            log.trim();
        } else if seen == self.values.len() {
            self.values.truncate(0);
        } else {
            drop(self.values.split_front(seen));
        }
    }

    /// `None` if there is nothing to keep. A transient event type keeps only its readers.
    pub fn capture<'w>(
        &'w self,
        info: &'static TypeInfo,
        names: &ReaderNames,
        how: &Capture<'w>,
    ) -> Result<Option<QueueData>, Error> {
        let values =
            if self.values.info().options.transient { Pages::default() } else { self.values.capture(how)? };
        let len = values.len();
        let mut cursors: Vec<_> = self
            .cursors
            .iter()
            .map(|&(reader, seen)| (Arc::clone(names.name(reader)), seen.min(len)))
            .collect();
        cursors.sort_unstable();
        let is_kept = len > 0 || !cursors.is_empty();
        Ok(is_kept.then(|| QueueData { info, values, cursors, expiring: self.expiring.min(len) }))
    }

    /// `None` empties the queue and forgets its readers.
    pub fn restore(&mut self, data: Option<&QueueData>, names: &mut ReaderNames, restore: &mut Restore) {
        if restore.pass == Pass::Adopt && self.values.info().options.transient {
            return;
        }
        let none = Pages::default();
        let saved = data.map_or(&none, |data| &data.values);
        match &mut self.local {
            // The live values go to the local readers, so the saved ones fill a new column.
            Some(log) if restore.pass != Pass::Adopt => {
                let mut values = Column::new(self.values.info());
                values.restore(saved, restore);
                if restore.pass == Pass::Apply {
                    let mut live = std::mem::replace(&mut self.values, values);
                    restore.drop_later(log.take_over(&mut live));
                    // It still holds on to a snapshot's pages.
                    restore.drop_later(live);
                    log.restored = saved.len();
                }
            }
            _ => self.values.restore(saved, restore),
        }
        if restore.pass == Pass::Apply {
            let cursors = data.iter().flat_map(|data| &data.cursors);
            self.cursors = cursors.map(|(name, seen)| (names.intern(name), *seen)).collect();
            self.expiring = data.map_or(0, |data| data.expiring);
        }
    }
}
