//! What is known of a stored type once its Rust type is erased.

use super::record::RecordLayout;
#[cfg(feature = "serde")]
use crate::codec::{Attempt, Decoder, Encoder, Packer, Unpacker, fault::Fault};
use crate::kind::Kind;
use crate::raw::{Column, DynamicBundle, TypeIndex, ValueRef};
use std::alloc::Layout;
use std::any::TypeId;
use std::fmt;

/// What a link does when its target is despawned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Policy {
    #[default]
    Unlink,
    DespawnSource,
    Refuse,
}

/// The options given in a derive's attribute.
#[derive(Default)]
pub(crate) struct Options {
    pub sparse: bool,
    pub immutable: bool,
    /// Left out of snapshots and saves.
    pub transient: bool,
    /// Transient, but kept by a restore.
    pub local: bool,
    pub no_inherit: bool,
    pub no_copy: bool,
    pub remap: bool,
    pub inherit: bool,
    pub one_of: Option<&'static str>,
    pub requires: Vec<Requirement>,
    pub exclusive: bool,
    pub acyclic: bool,
    pub symmetric: bool,
    pub on_target_despawn: Policy,
}

/// A component that another one brings along.
pub(crate) struct Requirement {
    /// Looked up late, since two types may require each other.
    pub info: fn() -> &'static TypeInfo,
    /// Adds a new value of that type.
    pub add_to: Box<dyn Fn(&mut DynamicBundle) + Send + Sync>,
}

/// What a type turned out to implement.
#[derive(Clone, Copy, Default)]
pub(crate) struct Impls {
    pub copy: bool,
    pub clone: bool,
    pub serialize: bool,
    pub deserialize: bool,
    /// A struct with no fields, which can be made from nothing.
    pub fieldless: bool,
    /// A `#[non_exhaustive]` one, which its crate does not let others make.
    pub sealed: bool,
}

/// A type's own code, behind its erased values. Each function panics on a value or column of another type, and
/// if the type lacks the trait that it needs.
pub(crate) trait Functions: Send + Sync {
    /// `None` if the type is not `Debug`.
    fn debug(&self, value: ValueRef<'_>, f: &mut fmt::Formatter<'_>) -> Option<fmt::Result>;

    /// `None` where the type offers no way to tell. `by_text` lets `Debug` text decide.
    fn same(&self, value: ValueRef<'_>, other: ValueRef<'_>, by_text: bool) -> Option<bool>;

    /// Deserializes from the tracer, for the type's schema.
    #[cfg(feature = "serde")]
    fn trace(&self, tracer: crate::codec::Tracer<'_>);

    /// Appends the one value of a struct without fields.
    fn push_fieldless(&self, column: &mut Column);

    #[cfg(feature = "serde")]
    fn encode(&self, value: ValueRef<'_>, to: &mut Encoder) -> Result<(), Fault>;

    /// Sets a bit in `differs` for each pair that a checksum would tell apart, as far as both runs go.
    #[cfg(feature = "serde")]
    fn compare(
        &self,
        old: crate::raw::ValueRun<'_>,
        new: crate::raw::ValueRun<'_>,
        digest: &mut crate::codec::Digest,
        differs: &mut [u64],
    ) -> Result<(), Fault>;

    /// Writes values for a checksum.
    #[cfg(feature = "serde")]
    fn hash(&self, values: crate::raw::ValueRun<'_>, to: &mut crate::codec::Digest) -> Result<(), Fault>;

    /// The sum of a hash for each value and its row, which is `first` plus its entry in `rows`.
    #[cfg(feature = "serde")]
    fn hash_rows(&self, values: crate::raw::ValueRun<'_>, first: usize, rows: &[u16]) -> Result<u64, Fault>;

    /// The quick way to encode many values. Giving up is always right, and only slower.
    #[cfg(feature = "serde")]
    fn pack(&self, values: crate::raw::ValueRun<'_>, to: &mut Packer) -> Attempt;

    /// The quick way to append the next `count` values. If it gives up, those before have been appended.
    #[cfg(feature = "serde")]
    fn unpack(&self, from: &mut Unpacker<'_>, count: usize, column: &mut Column) -> Attempt;

    #[cfg(feature = "serde")]
    fn push_decoded(&self, from: &mut Decoder<'_>, column: &mut Column) -> Result<(), Fault>;
}

pub(in crate::raw) trait CloneValue: Send + Sync {
    /// If a clone panics, those before it are dropped.
    ///
    /// # Safety
    /// `values` has `count` live values of the type, and `out` is aligned room for as many.
    unsafe fn clone_to(&self, values: *const u8, out: *mut u8, count: usize);
}

impl<T> CloneValue for super::probe::CloneFn<T> {
    unsafe fn clone_to(&self, values: *const u8, out: *mut u8, count: usize) {
        use std::slice::{from_raw_parts, from_raw_parts_mut};
        // SAFETY: the caller passes `count` live `T`s and room for as many.
        unsafe { self(from_raw_parts(values.cast(), count), from_raw_parts_mut(out.cast(), count)) }
    }
}

/// The description of one stored type. There is one per type and kind, for the life of the process.
///
/// Only a [`Descriptor`](super::descriptor::Descriptor) can make one for a Rust type, and only `record` for a type
/// that is defined at run time. It is only ever shared, so its fields cannot change.
pub struct TypeInfo {
    pub(crate) index: TypeIndex,
    /// The stable name.
    pub(crate) name: &'static str,
    /// What it would be called without `set_stable_name`, or without its arguments' stable names, where that differs.
    /// Older saves and programs know it by these.
    pub(crate) former_names: Vec<&'static str>,
    pub(crate) rust_name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) version: u32,
    pub(crate) layout: Layout,
    pub(crate) options: Options,
    pub(crate) impls: Impls,
    pub(crate) functions: Box<dyn Functions>,
    /// The fields and options of a type that was defined at run time, as JSON.
    pub(crate) definition: Option<&'static str>,
    /// Where such a type's fields lie.
    pub(in crate::raw) record: Option<RecordLayout>,
    /// All types that were defined at run time share one.
    pub(in crate::raw) type_id: TypeId,
    /// Drops that many values in a row. It is given this description.
    pub(in crate::raw) drop: Option<unsafe fn(&TypeInfo, *mut u8, usize)>,
    pub(in crate::raw) clone: Option<Box<dyn CloneValue>>,
}

impl TypeInfo {
    #[doc(hidden)]
    #[inline]
    pub fn type_index(&self) -> TypeIndex {
        self.index
    }

    /// Whether a value is nothing but its presence, and so needs no column.
    pub(crate) fn is_tag(&self) -> bool {
        self.layout.size() == 0 && self.drop.is_none()
    }

    /// Whether inserting it involves other components.
    #[inline]
    pub(crate) fn has_rules(&self) -> bool {
        !self.options.requires.is_empty() || self.options.one_of.is_some()
    }

    /// Whether it is part of the game, and directly requires a local component.
    pub(crate) fn requires_local(&self) -> bool {
        !self.options.local && self.options.requires.iter().any(|required| (required.info)().options.local)
    }

    /// This type's entry in a list that is sorted by stable name.
    pub(crate) fn find_in<'a, S>(
        &self,
        list: &'a [S],
        type_of: impl Fn(&S) -> &'static TypeInfo,
    ) -> Option<&'a S> {
        let at = list.partition_point(|entry| type_of(entry).name < self.name);
        // A miss is compared too, which catches a list from another copy of the library.
        list.get(at).or(list.last()).filter(|entry| type_of(entry) == self)
    }

    /// Whether the two are different members of one `one_of` set. Local types have sets of their own, or
    /// inserting one could change the game.
    pub(crate) fn excludes(&self, other: &TypeInfo) -> bool {
        self.options.one_of.is_some()
            && self.options.one_of == other.options.one_of
            && self.options.local == other.options.local
            && self != other
    }
}

impl PartialEq for TypeInfo {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.index.is(other.index)
    }
}

impl Eq for TypeInfo {}

impl fmt::Debug for TypeInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
