//! Finding the description of one instance of a generic type, which cannot have a static of its own.
//!
//! All of them are in one map, behind a lock. In front of it is an array by a hash of the `TypeId`. The compiler works
//! that hash out, so a type that has its first place there costs one load more than a type with a static.

use super::descriptor::Descriptor;
use super::info::TypeInfo;
use crate::kind::Kind;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::TypeId;
use std::hash::BuildHasher;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{PoisonError, RwLock};

const PLACES: usize = 4096;
/// A type takes the first free one of this many places. If there is none, it is found through the lock.
const TRIES: usize = 8;

/// Each is null or, for good, one of `ALL`.
static QUICK: [AtomicPtr<TypeInfo>; PLACES] = [const { AtomicPtr::new(ptr::null_mut()) }; PLACES];
static ALL: RwLock<FxHashMap<(TypeId, u8), &'static TypeInfo>> =
    RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

#[inline]
fn place(id: TypeId, attempt: usize) -> &'static AtomicPtr<TypeInfo> {
    &QUICK[(FxBuildHasher.hash_one(id) as usize).wrapping_add(attempt) % PLACES]
}

#[inline]
fn quickly(id: TypeId, kind: Kind, attempt: usize) -> Option<&'static TypeInfo> {
    // SAFETY: the array holds only descriptions that are never changed or freed.
    unsafe { place(id, attempt).load(Acquire).as_ref() }
        .filter(|info| info.type_id == id && info.kind == kind)
}

/// # Safety
/// `describe` is the derive's own for `T` and `kind`: the first description given is trusted ever after.
#[inline]
pub unsafe fn generic_info<T: Send + Sync + 'static>(
    kind: Kind,
    describe: fn() -> Descriptor<T>,
) -> &'static TypeInfo {
    #[cold]
    fn slowly<T: Send + Sync + 'static>(kind: Kind, describe: fn() -> Descriptor<T>) -> &'static TypeInfo {
        find_or_add(TypeId::of::<T>(), kind, &|| describe().erase())
    }
    quickly(TypeId::of::<T>(), kind, 0).unwrap_or_else(|| slowly(kind, describe))
}

fn find_or_add(id: TypeId, kind: Kind, describe: &dyn Fn() -> TypeInfo) -> &'static TypeInfo {
    let key = (id, kind as u8);
    let locked = || ALL.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied();
    if let Some(info) = (0..TRIES).find_map(|attempt| quickly(id, kind, attempt)).or_else(locked) {
        return info;
    }
    // Describing a type may ask for its arguments, so no lock is held meanwhile.
    let info = describe();
    ALL.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with(|| {
        let info: &'static TypeInfo = Box::leak(Box::new(info));
        let mut places = (0..TRIES).map(|attempt| place(id, attempt));
        if let Some(free) = places.find(|place| place.load(Relaxed).is_null()) {
            free.store(ptr::from_ref(info).cast_mut(), Release);
        }
        info
    })
}
