//! A system's hold on a resource.
//!
//! A snapshot clones only the resources that were written, and a plain `&mut` would not tell. So [`ResMut`] notes
//! the write when it is dereferenced mutably.

use crate::raw::{Resource, ResourceMut};
use std::fmt;
use std::ops::{Deref, DerefMut};

/// A system's parameter for reading a resource. If the world lacks it, the system is skipped and the
/// `Report` says so; take `Option<Res<R>>` to run anyway.
#[derive(Debug)]
pub struct Res<'a, R: Resource>(pub(super) &'a R);

/// Like [`Res`], with the right to write. Only a mutable dereference counts as a write, for snapshots and for
/// [`resource_changed`](crate::resource_changed).
pub struct ResMut<'a, R: Resource> {
    pub(super) resource: ResourceMut<'a, R>,
    /// Passed on to `resource_changed` when the system has finished.
    pub(super) is_written: &'a mut bool,
}

impl<'a, R: Resource> Res<'a, R> {
    /// The plain reference, for as long as the system runs.
    #[inline]
    pub fn into_inner(self) -> &'a R {
        self.0
    }
}

impl<'a, R: Resource> ResMut<'a, R> {
    /// Counts as a write, and gives the plain reference, through which fields can be borrowed apart.
    #[inline]
    pub fn into_inner(self) -> &'a mut R {
        *self.is_written = true;
        self.resource.into_mut()
    }

    #[inline]
    pub(super) fn reborrow(&mut self) -> ResMut<'_, R> {
        ResMut { resource: self.resource.reborrow(), is_written: self.is_written }
    }
}

impl<R: Resource> Deref for Res<'_, R> {
    type Target = R;

    #[inline]
    fn deref(&self) -> &R {
        self.0
    }
}

impl<R: Resource> Deref for ResMut<'_, R> {
    type Target = R;

    #[inline]
    fn deref(&self) -> &R {
        self.resource.get()
    }
}

impl<R: Resource> DerefMut for ResMut<'_, R> {
    #[inline]
    fn deref_mut(&mut self) -> &mut R {
        self.reborrow().into_inner()
    }
}

impl<R: Resource + fmt::Debug> fmt::Debug for ResMut<'_, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ResMut").field(self.resource.get()).finish()
    }
}
