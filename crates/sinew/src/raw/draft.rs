//! Editing a frozen sequence, at the cost of the pages that are written.

use super::pages::{PAGE, Pages, page_rows};
use super::shared::Shared;
use super::{RowMask, Sequence};
use rustc_hash::FxHashMap;

/// A frozen sequence with some pages written over. The sequence that it started from stays as it is.
pub(crate) struct Draft<T> {
    base: Pages<[T]>,
    len: usize,
    /// What a place past the base holds until it is written.
    blank: T,
    /// By page. Each is as long as the base's page, or as far as it has been written.
    written: FxHashMap<usize, Vec<T>>,
}

impl<T: Clone> Draft<T> {
    pub fn new(base: &Pages<[T]>, blank: T) -> Self {
        Draft { base: base.clone(), len: base.len(), blank, written: FxHashMap::default() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// A place that is cut off and comes back holds what it held before.
    pub fn resize(&mut self, len: usize) {
        self.len = len;
    }

    /// For a sequence by entity, which grows by whole pages: makes sure that it has this place.
    pub fn cover(&mut self, at: usize) {
        self.len = self.len.max((at + 1).next_multiple_of(PAGE));
    }

    fn page(&self, page: usize) -> &[T] {
        self.written.get(&page).map(Vec::as_slice).or_else(|| self.base.page(page)).unwrap_or_default()
    }

    /// Blank past the end.
    #[inline]
    pub fn get(&self, at: usize) -> &T {
        self.page(at / PAGE).get(at % PAGE).filter(|_| at < self.len).unwrap_or(&self.blank)
    }

    #[inline]
    pub fn at_mut(&mut self, at: usize) -> &mut T {
        assert!(at < self.len);
        let page = self.written.entry(at / PAGE);
        let page = page.or_insert_with(|| self.base.page(at / PAGE).unwrap_or_default().to_vec());
        if page.len() <= at % PAGE {
            page.resize(at % PAGE + 1, self.blank.clone());
        }
        &mut page[at % PAGE]
    }

    pub fn push(&mut self, item: T) {
        self.len += 1;
        *self.at_mut(self.len - 1) = item;
    }

    /// Pages that lie past the base and were never written are all one, so their hash must not rest on their place.
    pub fn finish(self) -> Pages<[T]> {
        let mut blank_page = None;
        self.base.revised(self.len, self.written.keys().copied(), &mut |rows| {
            let items = self.page(rows.start / PAGE);
            let filled =
                || Shared::of((0..rows.len()).map(|at| items.get(at).unwrap_or(&self.blank).clone()));
            match items.get(..rows.len()) {
                Some(items) => items.into(),
                None if items.is_empty() && rows.len() == PAGE => {
                    blank_page.get_or_insert_with(filled).clone()
                }
                None => filled(),
            }
        })
    }
}

impl<T: Clone + Send + Sync> Sequence<T> for Draft<T> {
    fn length(&self) -> usize {
        self.len
    }

    fn at(&self, index: usize) -> Option<&T> {
        (index < self.len).then(|| self.get(index))
    }
}

impl<T> Pages<[T]> {
    /// The places that `earlier` lacks, or where it holds something that is not the same.
    pub fn changed_since(&self, earlier: &Self, is_same: impl Fn(&T, &T) -> bool) -> RowMask {
        let mut changed = RowMask::default();
        for page in self.differing(earlier).filter(|&page| !page_rows(page, self.len()).is_empty()) {
            let mut old = earlier.page(page).unwrap_or_default().chunks(64);
            for (new, word) in self.page(page).unwrap_or_default().chunks(64).zip(page * PAGE / 64..) {
                let pairs = old.next().unwrap_or_default().iter().zip(new).enumerate();
                let same =
                    pairs.fold(0, |same, (bit, (old, new))| same | u64::from(is_same(old, new)) << bit);
                changed.push_word(word, super::low_bits(new.len()) & !same);
            }
        }
        changed
    }
}
