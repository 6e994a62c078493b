//! Whether a value is unchanged, for a diff.
//!
//! A desync is found by checksum and traced by diff, so the diff must see all that the checksum sees, such as 0.0
//! against -0.0. It therefore compares the two hashes, and asks `PartialEq` too, which knows of the
//! fields that serde skips. `Debug` text is the last resort, since equal maps may print in different orders.

#[cfg(feature = "serde")]
use crate::codec::Digest;
use crate::raw::ValueRef;

pub(crate) struct Equality {
    #[cfg(feature = "serde")]
    digest: Digest,
}

impl Equality {
    pub fn new() -> Equality {
        Equality {
            #[cfg(feature = "serde")]
            digest: Digest::new(),
        }
    }

    /// For two values of one type. False also where the type offers no way to tell.
    pub fn same(&mut self, old: ValueRef<'_>, new: ValueRef<'_>) -> bool {
        #[cfg(feature = "serde")]
        if let Some(hash_alike) = self.hash_alike(old, new) {
            return hash_alike && old.same_as(new, false) != Some(false);
        }
        old.same_as(new, true) == Some(true)
    }

    /// `None` if either cannot be hashed.
    #[cfg(feature = "serde")]
    fn hash_alike(&mut self, old: ValueRef<'_>, new: ValueRef<'_>) -> Option<bool> {
        if !old.info().impls.serialize {
            return None;
        }
        let [old, new] = [old, new].map(|value| super::hash_values(value.into(), &mut self.digest).ok());
        Some(old? == new?)
    }
}
