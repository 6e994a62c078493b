//! A map from types to one store each.
//!
//! Look-ups go by a type's index, which is fast but differs between runs. So visits go by stable name.

use super::{Numbering, TypeIndex, TypeInfo};

pub(crate) struct ByType<S> {
    by_index: Vec<Option<Box<S>>>,
    numbering: Numbering,
    types: Vec<&'static TypeInfo>,
}

impl<S> Default for ByType<S> {
    fn default() -> Self {
        ByType { by_index: Vec::new(), numbering: Numbering::default(), types: Vec::new() }
    }
}

impl<S> ByType<S> {
    #[inline]
    pub(super) fn numbering(&self) -> Numbering {
        self.numbering
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.types.is_empty()
    }

    #[inline]
    pub fn types(&self) -> &[&'static TypeInfo] {
        &self.types
    }

    #[inline(always)]
    pub fn get(&self, index: TypeIndex) -> Option<&S> {
        self.by_index[self.numbering.place_within(self.by_index.len(), index)?].as_deref()
    }

    #[inline(always)]
    pub fn get_mut(&mut self, index: TypeIndex) -> Option<&mut S> {
        let at = self.numbering.place_within(self.by_index.len(), index)?;
        self.by_index[at].as_deref_mut()
    }

    #[inline]
    pub fn get_or_insert(&mut self, info: &'static TypeInfo, make: impl FnOnce() -> S) -> &mut S {
        let at = self.numbering.place(info.index);
        if self.by_index.get(at).is_none_or(Option::is_none) {
            self.insert(at, info, make);
        }
        self.by_index[at].as_deref_mut().expect("it is there now")
    }

    #[cold]
    fn insert(&mut self, at: usize, info: &'static TypeInfo, make: impl FnOnce() -> S) {
        if self.by_index.len() <= at {
            self.by_index.resize_with(at + 1, || None);
        }
        self.by_index[at] = Some(Box::new(make()));
        self.types.insert(self.types.partition_point(|other| other.name < info.name), info);
    }

    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (&'static TypeInfo, &S)> {
        self.types.iter().filter_map(|&info| Some((info, self.get(info.index)?)))
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &S> {
        self.entries().map(|(_, store)| store)
    }

    pub fn for_each_mut(&mut self, mut visit: impl FnMut(&'static TypeInfo, &mut S)) {
        for &info in &self.types {
            if let Some(store) = &mut self.by_index[self.numbering.place(info.index)] {
                visit(info, store);
            }
        }
    }
}
