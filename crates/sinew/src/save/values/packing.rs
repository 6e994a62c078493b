//! Packs a save's values for the binary form.
//!
//! A save of a world is packed as it is captured. One that came from JSON or version 1 is not, and nor are the types
//! that the quick way gave up on. They are packed here, type by type and in the same order, so that converting a save
//! gives the bytes that saving its world would.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::{Contents, SaveFile};
use crate::codec::fault::{AtPlace, Result};
use crate::codec::{EncodedValues, pack_encoded};
use crate::kind::Kind;

/// The columns of the program's own values, each with its type. `$iter` and `$($mut)?` say how they are borrowed.
macro_rules! columns {
    ($contents:expr, $iter:ident $(, $mut:tt)?) => {{
        let Contents { tables, sparse_sets, relations, resources, events, .. } = $contents;
        let components = tables.$iter().chain(sparse_sets.$iter()).flat_map(|table| table.columns.$iter());
        (components.map(|(name, values)| ((Kind::Component, &**name), values)))
            .chain(relations.$iter().map(|links| ((Kind::Relation, &*links.name), & $($mut)? links.values)))
            .chain(resources.$iter().map(|(name, value)| ((Kind::Resource, &**name), value)))
            .chain(events.$iter().map(|queue| ((Kind::Event, &*queue.name), & $($mut)? queue.held)))
            .filter(|(_, values)| values.len() > 0)
    }};
}

impl SaveFile {
    /// The same save, with every type packed that can be.
    pub(super) fn packed(&self) -> Cow<'_, SaveFile> {
        let columns = || columns!(&self.contents, iter);
        let loose = columns().filter(|(_, values)| values.packed().is_none());
        let loose: BTreeSet<_> = loose.map(|(stored, _)| stored).collect();
        if loose.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut by_type = BTreeMap::<_, Vec<&EncodedValues>>::new();
        for (stored, values) in columns().filter(|(stored, _)| loose.contains(stored)) {
            by_type.entry(stored).or_default().push(values);
        }
        let pack = |(stored, columns): (_, Vec<_>)| Some((stored, pack_encoded(&columns)?.into_iter()));
        let mut packed: BTreeMap<_, _> = by_type.into_iter().filter_map(pack).collect();
        if packed.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut file = self.clone();
        let packed: Vec<_> = columns().map(|(stored, _)| packed.get_mut(&stored)?.next()).collect();
        for ((_, values), packed) in columns!(&mut file.contents, iter_mut, mut).zip(packed) {
            packed.into_iter().for_each(|packed| *values = packed.into());
        }
        Cow::Owned(file)
    }
}

impl Contents {
    /// Checks the packed values in tables, which reading leaves out, since a load checks them as it decodes them.
    pub(in crate::save) fn check_packed(&self) -> Result<()> {
        let mut columns = self.tables.iter().flat_map(|table| &table.columns);
        columns.try_for_each(|(name, values)| values.check().at(name)).at("tables")
    }
}
