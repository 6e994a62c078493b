//! Keeping a table's change records and dirty marks in step with its rows.

use super::Table;
use super::change_bits::{Change, ChangeBits, Interest, ReaderId};
use super::track::{RowRecorder, Track};
use super::write_log::Flags;
use crate::raw::{Row, TypeIndex};
use std::ops::Range;

/// Finds one track of a table without a look-up by type. A table's tracks never move.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::raw) struct TrackAddress(usize);

impl TrackAddress {
    pub const NONE: TrackAddress = TrackAddress(0);
}

impl Table {
    #[inline]
    pub(super) fn track(&self, component: TypeIndex) -> Option<&Track> {
        self.tracks.get(self.position(component))
    }

    #[inline]
    pub(super) fn track_mut(&mut self, component: TypeIndex) -> Option<&mut Track> {
        self.tracks.get_mut(self.position(component))
    }

    #[inline]
    pub fn change_bits(&self, interest: Interest) -> Option<&ChangeBits> {
        self.track(interest.info.index)?.bits(interest)
    }

    #[inline]
    pub(super) fn change_bits_mut(&mut self, interest: Interest) -> Option<&mut ChangeBits> {
        self.track_mut(interest.info.index)?.bits_mut(interest)
    }

    /// The components that a value index follows.
    pub(super) fn indexed(&self) -> impl Iterator<Item = Interest> {
        // An index sorts before every reader.
        let first = self.tracks.iter().filter(|_| self.is_tracked).filter_map(|track| track.readers.first());
        first.filter(|bits| bits.key == (ReaderId::INDEX, Change::Changed)).map(|bits| bits.owner.interest)
    }

    pub(super) fn resize_tracks(&mut self, capacity: usize) {
        for (at, track) in self.tracks.iter_mut().enumerate() {
            track.resize(self.id, self.columns.get(at), capacity);
        }
    }

    /// The row has been filled with what was the last.
    #[inline(never)]
    pub(super) fn close_tracked_row(&mut self, row: Row) {
        let last = self.len();
        for track in self.tracks.iter_mut().filter(|track| !track.readers.is_empty()) {
            track.settle(self.id, row);
            track.settle(self.id, Row::new(last));
            for bits in &mut track.readers {
                let was_pending = bits.pending.take(row.index());
                if bits.pending.take(last) {
                    bits.flag(self.id, row);
                } else if was_pending {
                    bits.note_edit(self.id);
                }
            }
        }
    }

    /// Records that all the components of these rows are new.
    #[inline(never)]
    pub(super) fn note_born(&mut self, rows: Range<usize>) {
        for track in &mut self.tracks {
            for bits in &mut track.readers {
                if rows.len() == 1 {
                    bits.pending.set_mut(rows.start);
                } else {
                    bits.pending.set_rows(rows.clone());
                }
                bits.note_edit(self.id);
            }
        }
    }

    /// Carries a moving row's bits over from its old table. What that table lacks is new.
    #[inline(never)]
    pub(super) fn note_moved_in(&mut self, row: Row, from: &mut Table, from_row: Row) {
        let from_id = from.id;
        for track in self.tracks.iter_mut().filter(|track| !track.readers.is_empty()) {
            let Some(before) = from.track_mut(track.component) else {
                track.readers.iter_mut().for_each(|bits| bits.flag(self.id, row));
                continue;
            };
            before.settle(from_id, from_row);
            for (bits, before) in track.readers.iter_mut().zip(&before.readers) {
                if before.pending.get(from_row.index()) {
                    bits.flag(self.id, row);
                }
            }
        }
    }

    /// Records a write for readers and for snapshots.
    #[inline]
    pub(super) fn note_write_mut(&mut self, component: TypeIndex, row: Row) {
        self.note_write_at(self.position(component), row);
    }

    /// The same, given the component's position.
    #[inline(always)]
    pub(super) fn note_write_at(&mut self, at: usize, row: Row) {
        if !self.is_tracked {
            self.columns.get_mut(at).into_iter().for_each(|column| column.dirty.mark_mut(row.index()));
        } else if let Some(track) = self.tracks.get_mut(at)
            && !track.try_log_write(row)
        {
            track.note_write(self.id, self.columns.get_mut(at), row);
        }
    }

    /// For recording single writes from inside a query. `None` if the table lacks the component.
    #[inline]
    pub(in crate::raw) fn flags(&self, component: TypeIndex, writer: ReaderId) -> Option<Flags<'_>> {
        Some(self.track(component)?.flags(&self.id, writer))
    }

    pub(in crate::raw) fn track_address(&self, component: TypeIndex) -> TrackAddress {
        self.track(component)
            .map_or(TrackAddress::NONE, |track| TrackAddress(std::ptr::from_ref(track).addr()))
    }

    /// [`flags`](Self::flags), for a track that has been looked up.
    ///
    /// # Safety
    /// This table gave the address.
    #[inline(always)]
    pub(in crate::raw) unsafe fn flags_at(&self, track: TrackAddress, writer: ReaderId) -> Option<Flags<'_>> {
        // SAFETY: the address is null, or that of one of these tracks.
        let track = unsafe { self.tracks.as_ptr().with_addr(track.0).as_ref() }?;
        Some(track.flags(&self.id, writer))
    }

    /// For recording many. `is_shared` says whether another thread may be using a recorder of the same column.
    #[inline]
    pub fn recorder(
        &self,
        component: TypeIndex,
        writer: ReaderId,
        is_shared: bool,
    ) -> Option<RowRecorder<'_>> {
        Some(self.track(component)?.recorder(self.id, writer, is_shared))
    }

    /// Records that a run of rows is written. For a whole column that nobody reads, that is one store.
    #[inline]
    pub fn note_writes(&self, component: TypeIndex, rows: Range<usize>, writer: ReaderId, is_shared: bool) {
        let at = self.position(component);
        let is_whole = rows.len() == self.len();
        if is_whole && let Some(column) = self.columns.get(at) {
            column.dirty.mark_all();
        }
        if (self.is_tracked || !is_whole)
            && let Some(track) = self.tracks.get(at).filter(|track| !is_whole || !track.readers.is_empty())
        {
            track.recorder(self.id, writer, is_shared).range(rows);
        }
    }
}
