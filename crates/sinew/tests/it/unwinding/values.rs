//! Values that record their own lives, and the fuse that makes one call into a user's code panic.
//!
//! The records are global, because `Default`, `Deserialize` and a value of no size have nowhere to keep a
//! handle. So only one test may use them.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sinew::prelude::*;
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A kind of call from the library into a user's code. It is also the payload of a planned panic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    Clone,
    Drop,
    Observer,
    Required,
    Iterator,
    Hash,
    Eq,
    Command,
    System,
    Serialize,
    Deserialize,
}

/// Lets some calls pass, and makes the next one panic. It blows once: a panic during another would abort.
#[derive(Clone, Copy, Debug)]
pub struct Fuse {
    pub after: u32,
    /// Drops come last in most operations, so a short fuse reaches them only by counting nothing else.
    pub only_drops: bool,
}

struct Records {
    made: u64,
    alive: BTreeSet<u64>,
    hashed: BTreeSet<u64>,
    empties_alive: usize,
    misuse: Option<&'static str>,
    fuse: Option<Fuse>,
}

impl Records {
    const NEW: Records = Records {
        made: 0,
        alive: BTreeSet::new(),
        hashed: BTreeSet::new(),
        empties_alive: 0,
        misuse: None,
        fuse: None,
    };
}

fn records() -> MutexGuard<'static, Records> {
    static RECORDS: Mutex<Records> = Mutex::new(Records::NEW);
    RECORDS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Forgets what an earlier case, which may have failed, left behind.
pub fn reset() {
    *records() = Records::NEW;
}

/// Returns the fuse that was set, unless it blew.
pub fn set_fuse(fuse: Option<Fuse>) -> Option<Fuse> {
    std::mem::replace(&mut records().fuse, fuse)
}

/// How many [`Value`]s and how many [`Empty`]s are alive. Panics if one was ever misused.
#[track_caller]
pub fn alive() -> (usize, usize) {
    let records = records();
    assert_eq!(records.misuse, None);
    (records.alive.len(), records.empties_alive)
}

pub fn may_panic(call: Call) {
    let mut records = records();
    let Some(fuse) = records.fuse.as_mut().filter(|fuse| !fuse.only_drops || call == Call::Drop) else {
        return;
    };
    if fuse.after > 0 {
        fuse.after -= 1;
        return;
    }
    records.fuse = None;
    drop(records);
    // This skips the panic hook, whose backtraces would take longer than the test.
    std::panic::resume_unwind(Box::new(call));
}

/// A number on the heap, where AddressSanitizer watches it too.
#[derive(Debug)]
pub struct Value {
    id: u64,
    number: Option<Box<u8>>,
}

/// What the test stores. Each can be made from a number, and gives it back, or 0 if it has no size.
pub trait Numbered {
    fn of(number: u8) -> Self;
    fn number(&self) -> u8;
}

impl Numbered for Value {
    fn of(number: u8) -> Value {
        let mut records = records();
        records.made += 1;
        let id = records.made;
        records.alive.insert(id);
        Value { id, number: Some(Box::new(number)) }
    }

    fn number(&self) -> u8 {
        let mut records = records();
        if !records.alive.contains(&self.id) {
            records.misuse = Some("a value was read after its drop");
            return 0;
        }
        **self.number.as_ref().unwrap()
    }
}

impl Drop for Value {
    fn drop(&mut self) {
        let mut records = records();
        if !records.alive.remove(&self.id) {
            records.misuse = Some("a value was dropped twice");
            // Freeing it again would end the process before the case could shrink.
            std::mem::forget(self.number.take());
        }
        // The standard `HashMap` leaks its table and other keys if one panics as it drops. That is safe, but
        // LeakSanitizer would fail the run, so the copies that an index keeps as keys drop quietly.
        let is_a_key = records.hashed.remove(&self.id);
        drop(records);
        if !is_a_key {
            may_panic(Call::Drop);
        }
    }
}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        may_panic(Call::Hash);
        records().hashed.insert(self.id);
        self.number().hash(state);
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        may_panic(Call::Eq);
        self.number() == other.number()
    }
}

impl Eq for Value {}

/// A value of no size. They cannot be told apart, so they are only counted.
#[derive(Debug)]
pub struct Empty(());

impl Numbered for Empty {
    fn of(_: u8) -> Empty {
        records().empties_alive += 1;
        Empty(())
    }

    fn number(&self) -> u8 {
        0
    }
}

impl Drop for Empty {
    fn drop(&mut self) {
        let mut records = records();
        match records.empties_alive.checked_sub(1) {
            Some(left) => records.empties_alive = left,
            None => records.misuse = Some("a value of no size was dropped twice"),
        }
        drop(records);
        may_panic(Call::Drop);
    }
}

macro_rules! copied_and_saved_as_numbers {
    ($($name:ident)*) => {$(
        impl Clone for $name {
            fn clone(&self) -> Self {
                may_panic(Call::Clone);
                Self::of(self.number())
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                may_panic(Call::Serialize);
                self.number().serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                may_panic(Call::Deserialize);
                u8::deserialize(deserializer).map(Self::of)
            }
        }
    )*};
}
copied_and_saved_as_numbers!(Value Empty);

macro_rules! wrappers {
    ($($(#[$attribute:meta])* $name:ident($inner:ident);)*) => {$(
        #[derive(Clone, Debug, Serialize, Deserialize)]
        $(#[$attribute])*
        pub struct $name($inner);

        impl Numbered for $name {
            fn of(number: u8) -> Self { $name($inner::of(number)) }
            fn number(&self) -> u8 { self.0.number() }
        }
    )*};
}
wrappers! {
    #[derive(Component, PartialEq, Eq, Hash)]
    InTable(Value);
    #[derive(Component, PartialEq, Eq, Hash)]
    #[component(sparse)]
    InSet(Value);
    #[derive(Component)]
    #[component(requires(InTable = required(), EmptyInTable = required(), InSet = required()))]
    Needy(Value);
    #[derive(Component)]
    Second(Value);
    #[derive(Component)]
    EmptyInTable(Empty);
    #[derive(Component)]
    #[component(sparse)]
    EmptyInSet(Empty);
    #[derive(Relation)]
    Likes(Value);
    #[derive(Relation)]
    #[relation(exclusive, on_target_despawn = "despawn")]
    PartOf(Value);
    #[derive(Relation)]
    Knows(Empty);
    #[derive(Resource)]
    Setting(Value);
    #[derive(Event)]
    Message(Value);
}

fn required<T: Numbered>() -> T {
    may_panic(Call::Required);
    T::of(0)
}

impl Numbered for ChildOf {
    fn of(_: u8) -> Self {
        ChildOf
    }

    fn number(&self) -> u8 {
        0
    }
}

macro_rules! numbered_tuples {
    ($(($($ty:ident)*))*) => {$(
        impl<$($ty: Numbered),*> Numbered for ($($ty,)*) {
            fn of(number: u8) -> Self { ($($ty::of(number),)*) }
            fn number(&self) -> u8 { self.0.number() }
        }
    )*};
}
numbered_tuples!((T U) (T U V W X));
