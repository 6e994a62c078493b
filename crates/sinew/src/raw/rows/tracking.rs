//! Giving each table the change bits that its readers need, collecting the logs of writes, and telling of the
//! components that entities lose.

use super::change_bits::{ChangeBits, ChangeReader, Interest};
use super::pending::PendingWords;
use super::track::{Inbox, Track};
use super::{Storage, Structure, Table};
use crate::entity::Entity;
use crate::raw::{ByType, TableId, TypeIndex, TypeInfo, lock};
use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Hears of lost components: of all that are [followed](Storage::follow_departures), and perhaps of others.
/// It is told before the value drops, and only where a panic either leaves every invariant standing or aborts.
pub(crate) trait Departures {
    fn note(&mut self, entity: Entity, component: TypeIndex);
}

/// A type that has, or has had, a reader.
#[derive(Default)]
struct TrackedType {
    /// In the order of each table's bits.
    readers: Vec<Arc<ChangeReader>>,
    /// Its own, so that a reader collects only what it reads, even while other types are being written.
    inbox: Arc<Inbox>,
}

impl TrackedType {
    #[inline]
    fn position(&self, interest: Interest) -> Result<usize, usize> {
        self.readers.binary_search_by_key(&interest.key(), |reader| reader.interest.key())
    }
}

/// Who wants to hear of what.
#[derive(Default)]
pub(super) struct Tracking {
    types: ByType<TrackedType>,
    /// For the other types, whose writes concern only snapshots.
    inbox: Arc<Inbox>,
    /// The types of which someone wants to hear when an entity loses one.
    followed: ByType<()>,
}

impl Tracking {
    /// Gives a new table bits for each reader of its types.
    pub fn enrol(&self, table: &mut Table) {
        for track in &mut table.tracks {
            let tracked = self.types.get(track.component);
            track.inbox = Some(Arc::clone(tracked.map_or(&self.inbox, |tracked| &tracked.inbox)));
            for (at, reader) in tracked.iter().flat_map(|tracked| &tracked.readers).enumerate() {
                track.add_reader(at, reader);
            }
        }
        self.review(table);
    }

    fn review(&self, table: &mut Table) {
        let mut tracks = table.tracks.iter();
        table.is_tracked =
            tracks.any(|track| !track.readers.is_empty() || self.followed.get(track.component).is_some());
    }
}

/// Takes an item out, and gives the room back once most of it is spare.
fn remove_and_shrink<T>(list: &mut Vec<T>, at: usize) {
    list.remove(at);
    if list.len() < list.capacity() / 4 {
        list.shrink_to(list.len() * 2);
    }
}

impl Structure {
    /// A table by id, where `NONE` stands for the component's sparse set.
    #[inline]
    pub(crate) fn holder(&self, component: TypeIndex, id: TableId) -> Option<&Table> {
        match id {
            TableId::NONE => self.sparse.get(component).map(|set| set.table()),
            _ => self.tables.get(id.index()),
        }
    }

    #[inline]
    pub(super) fn holder_mut(&mut self, component: TypeIndex, id: TableId) -> Option<&mut Table> {
        match id {
            TableId::NONE => self.sparse.get_mut(component).map(|set| &mut set.table),
            _ => self.tables.all_mut().get_mut(id.index()),
        }
    }

    /// Every table that can hold the component. It scans them all.
    pub(crate) fn holders(&self, component: TypeIndex) -> impl Iterator<Item = &Table> {
        let sparse = self.sparse.get(component).map(|set| set.table());
        self.tables.iter().chain(sparse).filter(move |table| table.has(component))
    }

    /// Edits the component's track in every table that has one.
    fn edit_tracks(&mut self, component: TypeIndex, mut edit: impl FnMut(&mut Track)) {
        let sparse = self.sparse.get_mut(component).map(|set| &mut set.table);
        for table in self.tables.all_mut().iter_mut().chain(sparse) {
            if let Some(track) = table.track_mut(component) {
                edit(track);
                self.tracking.review(table);
            }
        }
    }

    #[inline]
    pub(crate) fn has_change_readers(&self) -> bool {
        !self.tracking.types.is_empty()
    }

    #[inline]
    pub(crate) fn is_tracked(&self, component: TypeIndex) -> bool {
        self.tracking.types.get(component).is_some_and(|tracked| !tracked.readers.is_empty())
    }

    /// False only if the component's index has nothing pending, and no write waits in a log.
    #[inline]
    pub(crate) fn may_have_unfiled_writes(&self, component: TypeIndex) -> bool {
        self.tracking.types.get(component).is_some_and(|tracked| {
            // An index sorts before every reader.
            tracked.inbox.is_filled.load(Acquire)
                || tracked.readers.first().is_some_and(|index| index.has_pending.load(Relaxed))
        })
    }

    /// By the stable names of their types.
    pub(crate) fn interests(&self) -> impl Iterator<Item = Interest> {
        self.tracking.types.iter().flat_map(|tracked| &tracked.readers).map(|reader| reader.interest)
    }

    #[inline]
    pub(crate) fn has_interest(&self, interest: Interest) -> bool {
        self.change_reader(interest).is_some()
    }

    #[inline]
    pub(super) fn change_reader(&self, interest: Interest) -> Option<&Arc<ChangeReader>> {
        let tracked = self.tracking.types.get(interest.info.index)?;
        Some(&tracked.readers[tracked.position(interest).ok()?])
    }

    pub(super) fn bits_in(&self, id: TableId, interest: Interest) -> Option<(&Table, &ChangeBits)> {
        let table = self.holder(interest.info.index, id)?;
        Some((table, table.change_bits(interest)?))
    }

    pub(super) fn bits_in_mut(&mut self, id: TableId, interest: Interest) -> Option<&mut ChangeBits> {
        self.holder_mut(interest.info.index, id)?.change_bits_mut(interest)
    }

    /// # Safety
    /// Nobody has the right to write a type whose tracks go to this inbox.
    unsafe fn empty_inbox(&self, inbox: &Inbox) {
        if !inbox.is_filled.load(Acquire) {
            return;
        }
        let mut tracks = lock(&inbox.tracks);
        for (id, component) in tracks.drain(..) {
            let table = self.holder(component, id).expect("a listed table");
            let track = table.track(component).expect("a listed track");
            track.is_listed.store(false, Relaxed);
            // SAFETY: nobody writes the type, and any other collector waits for the inbox's lock.
            unsafe { track.collect(id, table.column(component)) };
        }
        inbox.is_filled.store(false, Release);
    }

    /// Brings the bits of the component's readers up to date.
    ///
    /// # Safety
    /// Nobody has the right to write the component.
    pub(in crate::raw) unsafe fn collect_component(&self, component: TypeIndex) {
        if let Some(tracked) = self.tracking.types.get(component) {
            // SAFETY: only this component's tracks go to its inbox.
            unsafe { self.empty_inbox(&tracked.inbox) };
        }
    }

    /// To be called when the tables have been renumbered, with no write left in a log.
    pub(super) fn relist_pending_changes(&mut self) {
        for reader in self.tracking.types.iter().flat_map(|tracked| &tracked.readers) {
            *lock(&reader.frozen) = PendingWords::default();
            reader.is_edited.store(true, Relaxed);
            if !reader.interest.info.options.sparse {
                lock(&reader.pending_in).clear();
                lock(&reader.shown_in).clear();
            }
        }
        for table in self.tables.all_mut() {
            for bits in table.tracks.iter_mut().flat_map(|track| &mut track.readers) {
                bits.shown.clear();
                if bits.unlist() {
                    bits.note_edit(table.id);
                }
            }
        }
    }

    /// Tells of the components that an entity lost by leaving a table for `to`, or for nowhere.
    pub(super) fn note_departures(
        &self,
        entity: Entity,
        from: TableId,
        to: Option<TableId>,
        departures: &mut dyn Departures,
    ) {
        for info in self.tables[from].types() {
            if to.is_none_or(|to| !self.tables[to].has(info.index)) {
                departures.note(entity, info.index);
            }
        }
    }
}

impl Storage {
    /// Brings every reader's bits and every column's dirty marks up to date. Costs the writes since the last time.
    pub fn collect_writes(&self) {
        let Tracking { types, inbox, .. } = &self.tracking;
        for inbox in types.iter().map(|tracked| &tracked.inbox).chain([inbox]) {
            // SAFETY: the whole storage is borrowed, so nobody writes.
            unsafe { self.empty_inbox(inbox) };
        }
    }

    pub(super) fn collect_writes_of(&self, component: TypeIndex) {
        // SAFETY: the whole storage is borrowed, so nobody writes.
        unsafe { self.collect_component(component) };
    }

    /// Starts to record changes, with none pending. Does nothing if they are recorded already.
    pub fn add_interest(&mut self, interest: Interest) {
        let component = interest.info.index;
        match self.tracking.types.get(component) {
            Some(tracked) if tracked.position(interest).is_ok() => return,
            Some(_) => self.collect_writes_of(component),
            // Its tracks are about to change inbox.
            None => self.collect_writes(),
        }
        let reader = Arc::new(ChangeReader::new(interest));
        let tracked = self.0.tracking.types.get_or_insert(interest.info, TrackedType::default);
        let (Ok(at) | Err(at)) = tracked.position(interest);
        tracked.readers.insert(at, Arc::clone(&reader));
        let inbox = Arc::clone(&tracked.inbox);
        self.0.edit_tracks(component, |track| {
            if track.readers.is_empty() {
                track.inbox = Some(Arc::clone(&inbox));
            }
            track.add_reader(at, &reader);
        });
    }

    pub fn remove_interest(&mut self, interest: Interest) {
        let component = interest.info.index;
        // The others have yet to hear of what this reader wrote.
        self.collect_writes_of(component);
        if let Some(tracked) = self.0.tracking.types.get_mut(component)
            && let Ok(at) = tracked.position(interest)
        {
            remove_and_shrink(&mut tracked.readers, at);
            self.0.edit_tracks(component, |track| remove_and_shrink(&mut track.readers, at));
        }
    }

    /// From now on, [`Departures`] hears whenever an entity loses this component.
    pub fn follow_departures(&mut self, info: &'static TypeInfo) {
        self.0.tracking.followed.get_or_insert(info, || ());
        self.0.edit_tracks(info.index, |_| {});
    }

    /// Shows the reader what changed since the last call. Costs the tables that had changes.
    pub fn show_changes(&mut self, interest: Interest) {
        let component = interest.info.index;
        let Some(tracked) = self.tracking.types.get(component) else { return };
        let Ok(at) = tracked.position(interest) else { return };
        let reader = Arc::clone(&tracked.readers[at]);
        self.collect_writes_of(component);
        let mut shown_in = lock(&reader.shown_in);
        let mut pending_in = lock(&reader.pending_in);
        let mut for_each = |ids: &[TableId], act: fn(&mut ChangeBits)| {
            for &id in ids {
                if let Some(track) =
                    self.0.holder_mut(component, id).and_then(|table| table.track_mut(component))
                {
                    act(&mut track.readers[at]);
                }
            }
        };
        for_each(&shown_in, |bits| bits.shown.clear());
        for_each(&pending_in, ChangeBits::show);
        shown_in.clear();
        reader.has_pending.store(false, Relaxed);
        mem::swap(&mut *shown_in, &mut *pending_in);
    }
}
