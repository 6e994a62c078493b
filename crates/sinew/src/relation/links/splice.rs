//! Joining and cutting the circular lists of links.

use super::{ByEnd, End, Heads, PooledLink};
use crate::raw::{EntityIndex, ItemsMut, LinkId, PlacesMut};

/// An array that splices write to: a world's, or a draft of a snapshot's.
pub(super) trait Spliced<T> {
    fn get(&self, at: usize) -> T;
    fn at_mut(&mut self, at: usize) -> &mut T;
}

macro_rules! spliced {
    ($($(#[$only:meta])* $array:ty,)*) => {$(
        $(#[$only])*
        impl<T: Copy> Spliced<T> for $array {
            #[inline(always)]
            fn get(&self, at: usize) -> T {
                *std::borrow::Borrow::<T>::borrow(&<$array>::get(self, at))
            }

            #[inline(always)]
            fn at_mut(&mut self, at: usize) -> &mut T {
                <$array>::at_mut(self, at)
            }
        }
    )*};
}

spliced! {
    PlacesMut<'_, T>,
    ItemsMut<'_, T>,
    #[cfg(feature = "serde")]
    crate::raw::Draft<T>,
}

impl<T: Copy> Spliced<T> for &mut [T] {
    #[inline(always)]
    fn get(&self, at: usize) -> T {
        self[at]
    }

    #[inline(always)]
    fn at_mut(&mut self, at: usize) -> &mut T {
        &mut self[at]
    }
}

/// The heads and the pool, for a few splices.
pub(super) struct Lists<H, P> {
    pub heads: H,
    pub pool: P,
}

impl<H: Spliced<Heads>, P: Spliced<PooledLink>> Lists<H, P> {
    #[inline(always)]
    pub fn head(&self, owner: EntityIndex, end: End) -> LinkId {
        self.heads.get(owner.index())[end]
    }

    #[inline(always)]
    pub fn head_mut(&mut self, owner: EntityIndex, end: End) -> &mut LinkId {
        &mut self.heads.at_mut(owner.index())[end]
    }

    #[inline(always)]
    pub fn link(&self, link: LinkId) -> PooledLink {
        self.pool.get(link.index())
    }

    #[inline(always)]
    fn link_mut(&mut self, link: LinkId) -> &mut PooledLink {
        self.pool.at_mut(link.index())
    }

    #[inline(always)]
    pub fn join(&mut self, previous: LinkId, next: LinkId, end: End) {
        self.link_mut(previous).next[end] = next;
        self.link_mut(next).previous[end] = previous;
    }

    /// Points the ends of `owner`'s list at a link that is yet to be written. Returns its next and its previous.
    #[inline(always)]
    pub fn append(&mut self, link: LinkId, owner: EntityIndex, end: End) -> (LinkId, LinkId) {
        let Some(first) = self.head(owner, end).some() else {
            *self.head_mut(owner, end) = link;
            return (link, link);
        };
        let last = std::mem::replace(&mut self.link_mut(first).previous[end], link);
        self.link_mut(last).next[end] = link;
        (first, last)
    }

    /// [`append`](Self::append) at both ends. Gives the link to write.
    #[inline(always)]
    pub fn append_at_both_ends(&mut self, link: LinkId, ends: ByEnd<EntityIndex>) -> PooledLink {
        let (first_source, last_source) = self.append(link, ends[End::Source], End::Source);
        let (first_target, last_target) = self.append(link, ends[End::Target], End::Target);
        PooledLink {
            ends,
            next: ByEnd([first_source, first_target]),
            previous: ByEnd([last_source, last_target]),
        }
    }

    /// Takes a link out of both its lists, and moves the pool's last into its place. Gives the ends that it had.
    #[inline(always)]
    pub fn replace_with_last(&mut self, at: LinkId, last: LinkId) -> ByEnd<EntityIndex> {
        let gone = self.link(at);
        self.splice_out(at, gone, End::Source);
        self.splice_out(at, gone, End::Target);
        if at != last {
            self.relocate(last, at);
        }
        gone.ends
    }

    #[inline(always)]
    pub fn splice_out(&mut self, at: LinkId, link: PooledLink, end: End) {
        let owner = link.ends[end];
        let next = link.next[end];
        if next == at {
            *self.head_mut(owner, end) = LinkId::NONE;
            return;
        }
        if self.head(owner, end) == at {
            *self.head_mut(owner, end) = next;
        }
        self.join(link.previous[end], next, end);
    }

    /// Moves a link within its list, to just before `next` or else to the end.
    pub fn reorder(&mut self, at: LinkId, next: Option<LinkId>, end: End) {
        let link = self.link(at);
        if next == Some(at) || link.next[end] == at {
            return;
        }
        self.splice_out(at, link, end);
        let first = self.head(link.ends[end], end);
        let follower = next.unwrap_or(first);
        self.join(self.link(follower).previous[end], at, end);
        self.join(at, follower, end);
        if next == Some(first) {
            *self.head_mut(link.ends[end], end) = at;
        }
    }

    /// Moves a link to another position, along with all that points at it. Returns its ends.
    #[inline(always)]
    pub fn relocate(&mut self, old: LinkId, new: LinkId) -> ByEnd<EntityIndex> {
        let mut link = self.link(old);
        for end in [End::Source, End::Target] {
            if self.head(link.ends[end], end) == old {
                *self.head_mut(link.ends[end], end) = new;
            }
            if link.next[end] == old {
                (link.next[end], link.previous[end]) = (new, new);
            } else {
                self.link_mut(link.previous[end]).next[end] = new;
                self.link_mut(link.next[end]).previous[end] = new;
            }
        }
        *self.link_mut(new) = link;
        link.ends
    }
}
