//! Turns what a derive found out about a type into its [`TypeInfo`].

use super::Component;
use super::bundle::Sink;
use super::info::{Functions, Impls, Options, Policy, Requirement, TypeInfo};
use super::naming::settle_names;
use super::probe::{
    CloneFn, CompareFn, DebugFn, DeserializeFn, HashFn, PackFn, SerializeFn, TraceFn, UnpackFn,
};
#[cfg(feature = "serde")]
use crate::codec::{Attempt, Decoder, Encoder, Packer, Unpacker, fault::Fault};
use crate::kind::Kind;
use crate::raw::{Column, DynamicBundle, TypeIndex, ValueRef};
use std::alloc::Layout;
use std::any::{TypeId, type_name};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fmt, mem, ptr};

/// A type's description while a derive builds it. The methods mirror the attribute's options.
pub struct Descriptor<T> {
    kind: Kind,
    name: &'static str,
    version: u32,
    arguments: Vec<Option<&'static TypeInfo>>,
    is_copy: bool,
    is_sealed: bool,
    options: Options,
    functions: Typed<T>,
}

struct Typed<T> {
    same: fn(&T, &T, bool) -> Option<bool>,
    clone: Option<CloneFn<T>>,
    debug: Option<DebugFn<T>>,
    fieldless: Option<fn() -> T>,
    hash: Option<HashFn<T>>,
    compare: Option<CompareFn<T>>,
    pack: Option<PackFn<T>>,
    unpack: Option<UnpackFn<T>>,
    serialize: Option<SerializeFn<T>>,
    deserialize: Option<DeserializeFn<T>>,
    trace: Option<TraceFn>,
}

macro_rules! flags {
    ($($method:ident: $($field:ident = $value:expr),+;)*) => {$(
        pub fn $method(mut self) -> Self {
            $(self.options.$field = $value;)+
            self
        }
    )*};
}

#[allow(missing_docs)]
impl<T: Send + Sync + 'static> Descriptor<T> {
    pub fn new(kind: Kind, name: &'static str, same: fn(&T, &T, bool) -> Option<bool>) -> Self {
        let functions = Typed {
            same,
            clone: None,
            debug: None,
            fieldless: None,
            hash: None,
            compare: None,
            pack: None,
            unpack: None,
            serialize: None,
            deserialize: None,
            trace: None,
        };
        Descriptor {
            kind,
            name,
            version: 1,
            arguments: Vec::new(),
            is_copy: false,
            is_sealed: false,
            options: Options::default(),
            functions,
        }
    }

    pub fn impls(
        self,
        is_copy: bool,
        clone: Option<CloneFn<T>>,
        debug: Option<DebugFn<T>>,
        serialize: Option<SerializeFn<T>>,
        deserialize: Option<DeserializeFn<T>>,
    ) -> Self {
        let functions = Typed { clone, debug, serialize, deserialize, ..self.functions };
        Descriptor { is_copy, functions, ..self }
    }

    flags! {
        sparse: sparse = true;
        immutable: immutable = true;
        transient: transient = true, sparse = true;
        local: local = true, transient = true, sparse = true;
        no_inherit: no_inherit = true;
        no_copy: no_copy = true, no_inherit = true;
        remap: remap = true;
        inherit: inherit = true;
        exclusive: exclusive = true;
        acyclic: acyclic = true;
        symmetric: symmetric = true;
        despawn_with_target: on_target_despawn = Policy::DespawnSource;
        protect_target: on_target_despawn = Policy::Refuse;
    }

    pub fn fieldless(mut self, make: fn() -> T) -> Self {
        self.functions.fieldless = Some(make);
        self
    }

    pub fn hashing(mut self, hash: Option<HashFn<T>>) -> Self {
        self.functions.hash = hash;
        self
    }

    pub fn tracing(mut self, trace: Option<TraceFn>) -> Self {
        self.functions.trace = trace;
        self
    }

    pub fn comparing(mut self, compare: Option<CompareFn<T>>) -> Self {
        self.functions.compare = compare;
        self
    }

    pub fn packing(mut self, pack: Option<PackFn<T>>, unpack: Option<UnpackFn<T>>) -> Self {
        (self.functions.pack, self.functions.unpack) = (pack, unpack);
        self
    }

    pub fn sealed(self) -> Self {
        Descriptor { is_sealed: true, ..self }
    }

    /// The next generic argument, if it is known to be a stored type.
    pub fn argument(mut self, info: Option<&'static TypeInfo>) -> Self {
        self.arguments.push(info);
        self
    }

    pub fn version(self, version: u32) -> Self {
        Descriptor { version, ..self }
    }

    pub fn one_of(mut self, set: &'static str) -> Self {
        self.options.one_of = Some(set);
        self
    }

    pub fn requires<R: Component>(mut self, make: fn() -> R) -> Self {
        let add_to = Box::new(move |bundle: &mut DynamicBundle| bundle.put(make()));
        self.options.requires.push(Requirement { info: R::info, add_to });
        self
    }

    /// Compiles only if `R`, which a local component requires, is local too.
    pub fn check_local<R: super::LocalComponent>(self) -> Self {
        self
    }

    pub(super) fn erase(self) -> TypeInfo {
        unsafe fn drop_values<T>(_: &TypeInfo, first: *mut u8, count: usize) {
            // SAFETY: the caller owns `count` live values of `T` at `first`.
            unsafe { ptr::slice_from_raw_parts_mut(first.cast::<T>(), count).drop_in_place() }
        }
        let functions = self.functions;
        let (name, former_names) = settle_names::<T>(self.name, &self.arguments);
        TypeInfo {
            index: TypeIndex::next(),
            name,
            former_names,
            rust_name: type_name::<T>(),
            definition: None,
            record: None,
            type_id: TypeId::of::<T>(),
            kind: self.kind,
            version: self.version,
            layout: Layout::new::<T>(),
            drop: mem::needs_drop::<T>().then_some(drop_values::<T> as _),
            options: self.options,
            impls: Impls {
                copy: self.is_copy,
                clone: functions.clone.is_some(),
                serialize: functions.serialize.is_some(),
                deserialize: functions.deserialize.is_some(),
                fieldless: functions.fieldless.is_some(),
                sealed: self.is_sealed,
            },
            clone: functions.clone.map(|clone| Box::new(clone) as _),
            functions: Box::new(functions),
        }
    }
}

impl<T: Send + Sync + 'static> Functions for Typed<T> {
    fn debug(&self, value: ValueRef<'_>, f: &mut fmt::Formatter<'_>) -> Option<fmt::Result> {
        Some(self.debug?(value.expect(), f))
    }

    fn same(&self, value: ValueRef<'_>, other: ValueRef<'_>, by_text: bool) -> Option<bool> {
        (self.same)(value.expect(), other.expect(), by_text)
    }

    #[cfg(feature = "serde")]
    fn trace(&self, tracer: crate::codec::Tracer<'_>) {
        self.trace.expect("the type was checked to be Deserialize")(tracer);
    }

    fn push_fieldless(&self, column: &mut Column) {
        column.push(self.fieldless.expect("the type was checked to be fieldless")());
    }

    #[cfg(feature = "serde")]
    fn encode(&self, value: ValueRef<'_>, to: &mut Encoder) -> Result<(), Fault> {
        self.serialize.expect("the type was checked to be Serialize")(value.expect(), to)
    }

    #[cfg(feature = "serde")]
    fn hash(&self, values: crate::raw::ValueRun<'_>, to: &mut crate::codec::Digest) -> Result<(), Fault> {
        self.hash.expect("the type was checked to be Serialize").0(to, values.expect())
    }

    #[cfg(feature = "serde")]
    fn hash_rows(&self, values: crate::raw::ValueRun<'_>, first: usize, rows: &[u16]) -> Result<u64, Fault> {
        self.hash.expect("the type was checked to be Serialize").1(values.expect(), first, rows)
    }

    #[cfg(feature = "serde")]
    fn compare(
        &self,
        old: crate::raw::ValueRun<'_>,
        new: crate::raw::ValueRun<'_>,
        digest: &mut crate::codec::Digest,
        differs: &mut [u64],
    ) -> Result<(), Fault> {
        self.compare.expect("the type was checked to be Serialize")(
            digest,
            old.expect(),
            new.expect(),
            differs,
        )
    }

    #[cfg(feature = "serde")]
    fn pack(&self, values: crate::raw::ValueRun<'_>, to: &mut Packer) -> Attempt {
        self.pack.expect("the type was checked to be Serialize")(to, values.expect())
    }

    #[cfg(feature = "serde")]
    fn unpack(&self, from: &mut Unpacker<'_>, count: usize, column: &mut Column) -> Attempt {
        self.unpack.expect("the type was checked to be Deserialize")(
            from,
            count,
            column,
            std::marker::PhantomData,
        )
    }

    #[cfg(feature = "serde")]
    fn push_decoded(&self, from: &mut Decoder<'_>, column: &mut Column) -> Result<(), Fault> {
        self.deserialize.expect("the type was checked to be Deserialize")(
            from,
            column,
            std::marker::PhantomData,
        )
    }
}

/// The static that a derive gives each non-generic type, so that finding its index is one load.
#[derive(Default)]
pub struct TypeCell {
    index: AtomicU64,
    info: OnceLock<TypeInfo>,
}

#[allow(missing_docs)]
impl TypeCell {
    pub const fn new() -> Self {
        TypeCell { index: AtomicU64::new(0), info: OnceLock::new() }
    }

    /// Relaxed is enough: whoever holds a world that stores the type has seen its `info` finish.
    #[inline]
    pub fn type_index(&self) -> TypeIndex {
        TypeIndex(self.index.load(Ordering::Relaxed))
    }

    /// # Safety
    /// `describe` is the derive's own for this cell's type: the first description given is trusted ever after.
    #[inline]
    pub unsafe fn info<T: Send + Sync + 'static>(&self, describe: fn() -> Descriptor<T>) -> &TypeInfo {
        self.info.get_or_init(|| {
            let info = describe().erase();
            self.index.store(info.index.0, Ordering::Relaxed);
            info
        })
    }
}
