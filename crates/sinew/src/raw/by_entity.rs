//! An array with a place for every entity, which takes memory only near the places that are used.
//!
//! A sparse set or a relation finds an entity's entry by its index. A flat array does that in one load, and would make
//! one entry on the millionth entity cost megabytes. So the array is flat as far as its pages are well used, and
//! beyond that has only the pages that hold something. In a snapshot, one blank page stands for all the others.

use super::pages::{DirtyPages, Marks, PAGE, Pages, Sequence};
use super::shared::Shared;
use super::{EntityIndex, Pass, grown};

/// The flat part grows over a stretch of pages once one in this many of them is used.
const SPREAD: usize = 8;

/// What a place holds until it is written.
pub(crate) trait Blank: Clone + PartialEq + 'static {
    const BLANK: &'static Self;
}

impl<T: Clone + PartialEq + 'static> Blank for Option<T> {
    const BLANK: &'static Self = &None;
}

type FarPage<T> = Option<Box<[T; PAGE]>>;

pub(crate) struct ByEntity<T> {
    /// Whole pages.
    near: Vec<T>,
    /// By page, and `None` for those in `near`.
    far: Vec<FarPage<T>>,
    /// How many of `far` are there.
    far_pages: usize,
    dirty: DirtyPages<[T]>,
}

impl<T> Default for ByEntity<T> {
    fn default() -> Self {
        ByEntity { near: Vec::new(), far: Vec::new(), far_pages: 0, dirty: DirtyPages::default() }
    }
}

/// The places, for a loop that must not load their address anew at each step.
#[derive(Clone, Copy)]
pub struct Places<'a, T> {
    near: &'a [T],
    far: &'a Vec<FarPage<T>>,
}

impl<'a, T> Places<'a, T> {
    /// The flat part, which has the first places.
    #[inline(always)]
    pub fn near(self) -> &'a [T] {
        self.near
    }

    /// `None` for a place that is blank and has no page.
    #[inline(always)]
    pub fn get(self, at: usize) -> Option<&'a T> {
        match self.near.get(at) {
            Some(item) => Some(item),
            None => Some(&self.far.get(at / PAGE)?.as_ref()?[at % PAGE]),
        }
    }
}

impl<T: Blank + Copy> Places<'_, T> {
    pub const BLANK: Self = Places { near: &[], far: &Vec::new() };

    #[inline(always)]
    pub fn value(self, at: usize) -> T {
        if at < self.near.len() {
            return self.near[at];
        }
        std::hint::cold_path();
        *self.get(at).unwrap_or(T::BLANK)
    }

    /// The values of some entities. Where they are all in the flat part, that is a load each and no branch.
    #[inline(always)]
    pub fn gather(self, entities: &[EntityIndex], values: &mut [T]) {
        let len = u32::try_from(self.near.len()).unwrap_or(u32::MAX);
        let pairs = values.iter_mut().zip(entities);
        if entities.iter().fold(0, |beyond, entity| beyond | u32::from(entity.index() as u32 >= len)) == 0 {
            // SAFETY: each index has just been compared with the length.
            pairs.for_each(|(value, entity)| *value = unsafe { *self.near.get_unchecked(entity.index()) });
        } else {
            pairs.for_each(|(value, entity)| *value = *self.get(entity.index()).unwrap_or(T::BLANK));
        }
    }
}

/// The places, borrowed for several writes. Each panics unless it has been [covered](ByEntity::cover).
pub(crate) struct PlacesMut<'a, T> {
    near: &'a mut [T],
    far: &'a mut Vec<FarPage<T>>,
    marks: Marks<'a>,
}

#[inline(always)]
#[expect(clippy::ptr_arg, reason = "a slice's address and length would be loaded on the hot path too")]
fn place_in<'a, T>(near: &'a mut [T], far: &'a mut Vec<FarPage<T>>, at: usize) -> &'a mut T {
    match near.get_mut(at) {
        Some(item) => item,
        None => {
            std::hint::cold_path();
            &mut far[at / PAGE].as_mut().expect("a covered place")[at % PAGE]
        }
    }
}

impl<T: Copy> PlacesMut<'_, T> {
    #[inline(always)]
    pub fn get(&self, at: usize) -> T {
        *Places { near: self.near, far: self.far }.get(at).expect("a covered place")
    }

    #[inline(always)]
    pub fn at_mut(&mut self, at: usize) -> &mut T {
        self.marks.mark(at);
        place_in(self.near, self.far, at)
    }
}

impl<T: Blank> ByEntity<T> {
    /// Every place from here on is blank.
    pub fn len(&self) -> usize {
        self.near.len().max(self.far.len() * PAGE)
    }

    #[inline(always)]
    pub fn places(&self) -> Places<'_, T> {
        Places { near: &self.near, far: &self.far }
    }

    /// `None` for a place that is blank and has no page.
    #[inline(always)]
    pub fn get(&self, at: usize) -> Option<&T> {
        self.places().get(at)
    }

    #[inline(always)]
    pub fn edit(&mut self) -> PlacesMut<'_, T> {
        PlacesMut { near: &mut self.near, far: &mut self.far, marks: self.dirty.marks() }
    }

    /// The flat part, for writes that need no marks, as there is no snapshot to tell.
    #[inline(always)]
    pub(super) fn near_unmarked(&mut self) -> &mut [T] {
        debug_assert!(self.dirty.is_blank());
        &mut self.near
    }

    /// Whether every covered place is in the flat part.
    #[inline(always)]
    pub(super) fn is_flat(&self) -> bool {
        self.far_pages == 0
    }

    /// All the places that are covered, unless some are far or a snapshot needs to know of writes.
    #[inline(always)]
    pub fn plain(&mut self) -> Option<&mut [T]> {
        (self.is_flat() && self.dirty.is_blank()).then_some(&mut self.near)
    }

    /// Covers a place, and gives it to write.
    #[inline]
    pub fn reach(&mut self, at: usize) -> &mut T {
        self.cover(at);
        self.dirty.mark_mut(at);
        place_in(&mut self.near, &mut self.far, at)
    }

    /// Like `reach`, in an array that is never captured.
    #[inline(always)]
    pub fn reach_unmarked(&mut self, at: usize) -> &mut T {
        debug_assert!(self.dirty.is_blank());
        if at < self.near.len() { &mut self.near[at] } else { self.reach_far(at) }
    }

    #[cold]
    fn reach_far(&mut self, at: usize) -> &mut T {
        self.reach(at)
    }

    /// Makes sure that a place has a page. It keeps that until a restore or a shrink.
    #[inline(always)]
    pub fn cover(&mut self, at: usize) {
        if self.get(at).is_none() {
            self.add_page(at / PAGE);
        }
    }

    #[cold]
    fn add_page(&mut self, page: usize) {
        let (near_pages, all_pages) = (self.near.len() / PAGE, self.far.len().max(page + 1));
        if all_pages - near_pages <= SPREAD * (self.far_pages + 1) {
            self.flatten(all_pages);
            self.far = Vec::new();
        } else if page - near_pages < SPREAD {
            self.flatten(page + 1);
        } else {
            self.far.resize_with(all_pages, || None);
            self.far[page] = vec![T::BLANK.clone(); PAGE].into_boxed_slice().try_into().ok();
            self.far_pages += 1;
        }
    }

    /// Grows the flat part to this many pages.
    fn flatten(&mut self, pages: usize) {
        let capacity = self.near.capacity();
        if pages * PAGE > capacity {
            let wanted = grown(capacity, capacity * size_of::<T>()).max(pages * PAGE);
            self.near.reserve_exact(wanted - self.near.len());
        }
        for page in self.near.len() / PAGE..pages {
            match self.far.get_mut(page).and_then(Option::take) {
                Some(items) => {
                    self.near.extend_from_slice(&items[..]);
                    self.far_pages -= 1;
                }
                None => self.near.resize((page + 1) * PAGE, T::BLANK.clone()),
            }
        }
    }

    fn page(&self, page: usize) -> Option<&[T]> {
        self.near.get(page * PAGE..(page + 1) * PAGE).or_else(|| Some(&self.far.get(page)?.as_ref()?[..]))
    }

    /// Gives a page these items, and blanks after them. It marks nothing.
    fn overwrite(&mut self, page: usize, items: &[T]) {
        if self.page(page).is_none() {
            if items.iter().all(|item| item == T::BLANK) {
                return;
            }
            self.add_page(page);
        }
        let own = match self.near.get_mut(page * PAGE..(page + 1) * PAGE) {
            Some(own) => own,
            None => &mut self.far[page].as_mut().expect("the page was added")[..],
        };
        let (written, rest) = own.split_at_mut(items.len());
        written.clone_from_slice(items);
        rest.fill(T::BLANK.clone());
    }

    /// Drops blank pages, spare room, and the hold on the last snapshot.
    pub fn shrink(&mut self) {
        let old = std::mem::take(self);
        (0..old.len() / PAGE).for_each(|page| self.overwrite(page, old.page(page).unwrap_or_default()));
        self.near.shrink_to_fit();
        self.far.shrink_to_fit();
    }

    pub fn capture(&self) -> Pages<[T]> {
        let mut blank = None;
        self.dirty.capture(self.len(), &mut |rows| match self.page(rows.start / PAGE) {
            Some(items) => items.into(),
            None => blank.get_or_insert_with(|| Shared::of(rows.map(|_| T::BLANK.clone()))).clone(),
        })
    }

    /// Freezes the items and makes that the base, so that capturing them next copies nothing.
    pub(super) fn freeze(&mut self) {
        if !self.dirty.is_clean(self.len()) {
            self.dirty.adopt(self.capture());
        }
    }

    /// The pages that restoring `target` would replace.
    pub fn differing<'a>(&'a self, target: &'a Pages<[T]>) -> impl Iterator<Item = usize> + 'a {
        self.dirty.differing(self.len(), target)
    }

    pub fn restore(&mut self, target: &Pages<[T]>, pass: Pass) {
        if pass == Pass::Apply {
            let (len, pages) = (self.len(), target.len().div_ceil(PAGE));
            let dirty = std::mem::take(&mut self.dirty);
            self.near.truncate(pages * PAGE);
            self.far_pages -= self.far.drain(pages.min(self.far.len())..).flatten().count();
            for page in dirty.differing(len, target) {
                let Some(saved) = target.page(page) else { break };
                self.overwrite(page, saved);
            }
            if self.len() < pages * PAGE {
                self.far.resize_with(pages, || None);
            }
            self.dirty = dirty;
        }
        if pass != Pass::Stage {
            self.dirty.rebase(target);
        }
    }
}

impl<T: Blank + Send + Sync> Sequence<T> for ByEntity<T> {
    fn length(&self) -> usize {
        self.len()
    }

    fn at(&self, index: usize) -> Option<&T> {
        self.get(index).or((index < self.len()).then_some(T::BLANK))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;

    #[test]
    fn it_agrees_with_a_map_through_writes_snapshots_restores_and_shrinks() {
        let mut random = fastrand::Rng::with_seed(1);
        for reach in [3 * PAGE, 40 * PAGE, 200 * PAGE] {
            let (mut array, mut model) = (ByEntity::<Option<u8>>::default(), BTreeMap::new());
            let mut kept = vec![(array.capture(), model.clone())];
            for _ in 0..200 {
                match random.u8(..12) {
                    0 => array.shrink(),
                    1 | 2 => {
                        array.freeze();
                        kept.push((array.capture(), model.clone()));
                    }
                    3 => {
                        let (pages, then) = &kept[random.usize(..kept.len())];
                        let blanked = model.keys().map(|&at| (at, None));
                        model = blanked.chain(then.clone()).collect();
                        array.restore(pages, Pass::Apply);
                        assert!(array.capture().is(pages));
                    }
                    _ => {
                        let (at, value) = (random.usize(..reach), random.bool().then(|| random.u8(..)));
                        *array.reach(at) = value;
                        model.insert(at, value);
                    }
                }
                assert!(model.iter().all(|(&at, &value)| array.get(at).copied().flatten() == value));
                assert_eq!(array.far_pages, array.far.iter().flatten().count());
            }
        }
    }
}
