//! The states of the queries that are made straight on a world, which needs only a shared borrow of it.
//!
//! A lock would cost a look-up of one entity many times the look-up itself. So a state that is up to date is found
//! through a small array of atomics, and the lock is taken only to make or refresh one.

use super::state::{QueryState, TableFilter};
use crate::raw::{Structure, lock};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cell::UnsafeCell;
use std::hash::{BuildHasher, Hash};
use std::ptr::NonNull;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};

const RECENT: usize = 64;

pub(crate) struct QueryCache<K, P> {
    /// By a hash of the key: null, or the last entry with that hash that was asked for.
    recent: [AtomicPtr<CacheEntry<K, P>>; RECENT],
    all: Mutex<Entries<K, P>>,
}

struct CacheEntry<K, P> {
    key: K,
    lineage: u64,
    /// The edits of the last version of the tables for which the state was made current.
    current_at: AtomicU64,
    state: UnsafeCell<QueryState<P>>,
}

struct Entries<K, P> {
    /// That of the one structure that it serves, from its first use.
    lineage: Option<u64>,
    by_key: FxHashMap<K, NonNull<CacheEntry<K, P>>>,
}

// SAFETY: it owns the boxes that it points to. Their keys and plans are shared with other threads too, hence `Sync`.
unsafe impl<K: Send + Sync, P: Send + Sync> Send for Entries<K, P> {}

impl<K, P> Default for QueryCache<K, P> {
    fn default() -> Self {
        let all = Mutex::new(Entries { lineage: None, by_key: FxHashMap::default() });
        QueryCache { recent: std::array::from_fn(|_| AtomicPtr::default()), all }
    }
}

impl<K: Copy + Hash + Eq, P: TableFilter> QueryCache<K, P> {
    #[inline]
    fn recent(&self, key: K) -> &AtomicPtr<CacheEntry<K, P>> {
        &self.recent[FxBuildHasher.hash_one(key) as usize % RECENT]
    }

    /// The current state under this key. Panics on a structure of another lineage than the first.
    #[inline]
    pub fn get<'w>(
        &'w self,
        key: K,
        make: fn(K) -> QueryState<P>,
        structure: &'w Structure,
    ) -> &'w QueryState<P> {
        structure.check_copy();
        let version = structure.version();
        // SAFETY: entries live as long as the cache, and their states are the only parts that are not shared.
        if let Some(entry) = unsafe { self.recent(key).load(Acquire).as_ref() }
            && entry.key == key
            && entry.lineage == version.lineage
            && entry.current_at.load(Acquire) == version.edits
        {
            // SAFETY: a current state is not written, and stays current while the structure is borrowed.
            return unsafe { &*entry.state.get() };
        }
        self.refreshed(key, make, structure)
    }

    #[cold]
    fn refreshed<'w>(
        &'w self,
        key: K,
        make: fn(K) -> QueryState<P>,
        structure: &'w Structure,
    ) -> &'w QueryState<P> {
        let mut all = lock(&self.all);
        let version = structure.version();
        assert!(*all.lineage.get_or_insert(version.lineage) == version.lineage);
        let entry = *all.by_key.entry(key).or_insert_with(|| {
            let state = UnsafeCell::new(make(key));
            Box::leak(Box::new(CacheEntry {
                key,
                lineage: version.lineage,
                current_at: u64::MAX.into(),
                state,
            }))
            .into()
        });
        // SAFETY: only `&mut` to that one structure makes a state stale, and it ended every earlier borrow of the
        // state. So a stale state has no readers, and a current one is not written.
        unsafe {
            let state = entry.as_ref().state.get();
            if !(*state).tables.is_current(structure) {
                (*state).refresh(structure);
            }
            entry.as_ref().current_at.store(version.edits, Release);
            self.recent(key).store(entry.as_ptr(), Release);
            &*state
        }
    }

    /// Something of each plan, in no fixed order.
    pub fn map_plans<T>(&self, read: impl Fn(&P) -> T) -> Vec<T> {
        // SAFETY: states are written only under the lock, which is held.
        lock(&self.all)
            .by_key
            .values()
            .map(|entry| read(unsafe { &*entry.as_ref().state.get() }.plan()))
            .collect()
    }
}

impl<K, P> Drop for Entries<K, P> {
    fn drop(&mut self) {
        // SAFETY: each pointer came from a box, and no borrow outlives the cache.
        self.by_key.drain().for_each(|(_, entry)| drop(unsafe { Box::from_raw(entry.as_ptr()) }));
    }
}
