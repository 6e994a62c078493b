//! Whether a value is unchanged, for a diff.
//!
//! A desync is found by checksum and traced by diff, so the diff must see all that the checksum sees, such as 0.0
//! against -0.0. It therefore compares the bytes that would be hashed, and asks `PartialEq` too, which knows of the
//! fields that serde skips. `Debug` text is the last resort, since equal maps may print in different orders.

#[cfg(feature = "serde")]
use crate::codec::Encoder;
use crate::raw::ValueRef;

pub(crate) struct Equality {
    #[cfg(feature = "serde")]
    scratch: Encoder,
}

impl Equality {
    pub fn new() -> Equality {
        Equality {
            #[cfg(feature = "serde")]
            scratch: Encoder::for_checksum(),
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
        let to = &mut self.scratch;
        to.bytes.clear();
        let Ok(middle) = old.encode(to).map(|()| to.bytes.len()).and_then(|end| new.encode(to).map(|()| end))
        else {
            // It may have been left inside a list or map.
            *to = Encoder::for_checksum();
            return None;
        };
        Some(to.bytes[..middle] == to.bytes[middle..])
    }
}
