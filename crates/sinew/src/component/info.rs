//! What is known of a stored type once its Rust type is erased.

#[cfg(feature = "serde")]
use crate::codec::{Decoder, Encoder, fault::Fault};
use std::alloc::Layout;
use std::any::TypeId;
use std::cmp::Ordering;
use std::fmt;

/// The role in which a type is stored. Each role has its own stable names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Kind {
    /// A [`Component`](trait@crate::Component).
    Component,
    /// A [`Relation`](trait@crate::Relation).
    Relation,
    /// A [`Resource`](trait@crate::Resource).
    Resource,
    /// An [`Event`](trait@crate::Event).
    Event,
}

impl Kind {
    /// The role as messages name it.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Kind::Component => "component",
            Kind::Relation => "relation",
            Kind::Resource => "resource",
            Kind::Event => "event",
        }
    }
}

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
pub(crate) struct Traits {
    pub sparse: bool,
    pub immutable: bool,
    pub transient: bool,
    pub no_inherit: bool,
    pub one_of: Option<&'static str>,
    pub requires: Vec<Requirement>,
    pub exclusive: bool,
    pub acyclic: bool,
    pub on_target_despawn: Policy,
}

/// A component that another one brings along.
pub(crate) struct Requirement {
    /// Looked up late, since two types may require each other.
    pub info: fn() -> &'static TypeInfo,
    /// Writes a new value of that type, to memory that must be fit for it.
    pub write: Box<dyn Fn(*mut u8) + Send + Sync>,
}

/// What a type turned out to implement.
#[derive(Clone, Copy, Default)]
pub(crate) struct Abilities {
    pub copy: bool,
    pub clone: bool,
    pub serialize: bool,
    pub deserialize: bool,
    /// A struct with no fields, which can be made from nothing.
    pub fieldless: bool,
}

/// A type's functions, on untyped pointers.
///
/// Every `value` must point to a live, aligned value of the type, and every `out` to aligned room for one.
pub(crate) trait Operations: Send + Sync {
    /// Panics if the type is not `Clone`.
    unsafe fn clone_to(&self, value: *const u8, out: *mut u8);
    unsafe fn debug(&self, value: *const u8, f: &mut fmt::Formatter<'_>) -> Option<fmt::Result>;
    /// False also where the type offers no way to tell.
    unsafe fn same(&self, value: *const u8, other_value: *const u8) -> bool;
    /// Panics if the type is not fieldless.
    unsafe fn write_fieldless(&self, out: *mut u8);
    /// Panics if the type is not `Serialize`.
    #[cfg(feature = "serde")]
    unsafe fn encode(&self, value: *const u8, to: &mut Encoder) -> Result<(), Fault>;
    /// Leaves `out` unwritten on an error. Panics if the type is not `Deserialize`.
    #[cfg(feature = "serde")]
    unsafe fn decode(&self, from: &mut Decoder<'_>, out: *mut u8) -> Result<(), Fault>;
}

/// The description of one stored type. There is one per type and kind, for the life of the process.
pub struct TypeInfo {
    /// Indexes the arrays of every world. It depends on the order of first use, so it must never
    /// reach an order, a checksum or a file.
    pub(crate) slot: u32,
    pub(crate) name: &'static str,
    pub(crate) rust_name: &'static str,
    pub(crate) type_id: TypeId,
    pub(crate) kind: Kind,
    pub(crate) version: u32,
    pub(crate) layout: Layout,
    /// Drops that many values in a row.
    pub(crate) drop: Option<unsafe fn(*mut u8, usize)>,
    pub(crate) traits: Traits,
    pub(crate) can: Abilities,
    pub(crate) ops: Box<dyn Operations>,
}

impl TypeInfo {
    #[doc(hidden)]
    #[inline]
    pub fn slot(&self) -> u32 {
        self.slot
    }

    /// Whether a value is nothing but its presence, and so needs no column.
    pub(crate) fn is_tag(&self) -> bool {
        self.layout.size() == 0 && self.drop.is_none()
    }

    /// Whether inserting it involves other components.
    pub(crate) fn has_rules(&self) -> bool {
        !self.traits.requires.is_empty() || self.traits.one_of.is_some()
    }

    /// Whether the two are different members of one `one_of` set.
    pub(crate) fn excludes(&self, other: &TypeInfo) -> bool {
        self.traits.one_of.is_some() && self.traits.one_of == other.traits.one_of && self != other
    }

    /// The canonical order of types: by stable name.
    pub(crate) fn by_name(left: &&'static TypeInfo, right: &&'static TypeInfo) -> Ordering {
        left.name.cmp(right.name)
    }
}

impl PartialEq for TypeInfo {
    fn eq(&self, other: &Self) -> bool {
        self.slot == other.slot
    }
}

impl Eq for TypeInfo {}

impl fmt::Debug for TypeInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// `a::b::Foo<c::Bar>` as `Foo<Bar>`.
pub(crate) fn without_paths(rust_name: &str) -> String {
    let in_path = |c: char| c.is_alphanumeric() || "_:{}".contains(c);
    let pieces = rust_name.split_inclusive(|c| !in_path(c));
    pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece)).collect()
}
