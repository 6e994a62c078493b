//! Listings that are kept from one page of them to the next.
//!
//! Listing a million entities takes tens of milliseconds, and scrolling asks for many pages a second. So a listing of the
//! live world is used again until it is ten times as old as it was slow. A small world's is therefore always fresh, and a
//! large one's takes at most a tenth of the program's time.

use std::collections::{BTreeMap, HashMap};
use std::mem::take;
use std::sync::Arc;
use std::time::Instant;

use sinew::reflect::StoredType;
use sinew::{Divergence, Entity};

use crate::frames::Still;
use crate::model::changes::Changes;
use crate::model::search::Found;
use crate::model::tree::Tree;
use crate::rpc::Outcome;
use crate::session::Frame;

const AGE_TO_COST: u32 = 10;

pub struct Cache<K, V>(Option<(K, V, Option<Instant>)>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Cache(None)
    }
}

impl<K: PartialEq, V> Cache<K, V> {
    /// What `is_fixed` is never made again.
    pub fn get(&mut self, key: K, is_fixed: bool, make: impl FnOnce() -> Outcome<V>) -> Outcome<&mut V> {
        let start = Instant::now();
        let entry = match self
            .0
            .take()
            .filter(|(held, _, until)| *held == key && until.is_none_or(|until| start < until))
        {
            Some(entry) => entry,
            None => {
                let value = make()?;
                (key, value, (!is_fixed).then(|| start + start.elapsed() * AGE_TO_COST))
            }
        };
        Ok(&mut self.0.insert(entry).1)
    }
}

/// An owner, a type and the steps to a field.
type Plotted = (Option<Entity>, Option<String>, Vec<String>);

#[derive(Default)]
pub struct Caches {
    pub tree: Cache<(Option<Frame>, Option<Vec<Entity>>), Tree>,
    pub query: Cache<(Option<Frame>, String), Found>,
    pub changes: Cache<(Frame, Option<Frame>), (Changes, [Still; 2])>,
    pub causes: Cache<(Frame, Option<Frame>), Vec<Divergence>>,
    /// The past does not change, so the points last until a rewind.
    pub plot: (Option<Plotted>, BTreeMap<u64, Option<f64>>),
    schemas: HashMap<StoredType, Option<Arc<serde_json::Value>>>,
}

impl Caches {
    /// To be called when a client changes the world, so that it sees its own change.
    pub fn clear(&mut self) {
        *self = Caches { plot: take(&mut self.plot), schemas: take(&mut self.schemas), ..Caches::default() };
    }

    /// `None` if the type is not `Deserialize`.
    pub fn schema(&mut self, stored: StoredType) -> Option<Arc<serde_json::Value>> {
        self.schemas
            .entry(stored)
            .or_insert_with(|| serde_json::from_str(&stored.json_schema().ok()?).ok().map(Arc::new))
            .clone()
    }
}
