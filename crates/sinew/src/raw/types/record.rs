//! Records: the values of types that are defined at run time.
//!
//! Such a type has no Rust type to give it a layout, a clone and a drop, so they are made here from a list of its
//! fields. A record lays its *scalars* (numbers, handles and the like) side by side, as C would. Whatever has no
//! fixed size is a [`Part`], and all of those hang from one pointer in front. So a record of scalars alone is `Copy`,
//! and any other is cloned by counting a reference.
//!
//! What the fields mean is the business of `types/defined`. This file only keeps each scalar valid for its kind.

use super::info::{CloneValue, Functions, Impls, Options, TypeInfo};
use crate::entity::Entity;
use crate::kind::Kind;
use crate::raw::{Column, TypeIndex, ValueRef};
use std::alloc::Layout;
use std::any::TypeId;
use std::ptr;
use std::sync::Arc;

/// A field of fixed size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
    /// An `Option<Entity>`.
    Entity,
    /// The position of a variant, in an enum whose variants have no data.
    Variant,
}

impl Scalar {
    /// In bytes. It is also the alignment.
    fn size(self) -> usize {
        match self {
            Scalar::Bool | Scalar::U8 | Scalar::I8 => 1,
            Scalar::U16 | Scalar::I16 | Scalar::Variant => 2,
            Scalar::U32 | Scalar::I32 | Scalar::F32 => 4,
            Scalar::U64 | Scalar::I64 | Scalar::F64 | Scalar::Entity => 8,
        }
    }
}

/// A field without a fixed size.
#[derive(Clone, Default, PartialEq)]
pub(crate) enum Part {
    /// An empty string or list, or an enum's first variant with all its fields empty or zero.
    #[default]
    Blank,
    Text(Box<str>),
    /// A list of `number` items, or the variant at that position, with the fields of all that it holds in order.
    Group {
        number: usize,
        scalars: Box<[u64]>,
        parts: Box<[Part]>,
    },
}

/// What a record starts with, unless it has scalars alone.
type SharedParts = Arc<[Part]>;

/// What every record is to a check by `TypeId`. Nothing else can name it, so no Rust type passes for a record.
enum NoRustType {}

pub(in crate::raw) struct RecordLayout {
    /// Each with its offset, which ascends.
    pub scalars: Box<[(Scalar, usize)]>,
    has_parts: bool,
}

/// All that describes a type that is defined at run time.
pub(crate) struct RecordType<'a> {
    pub kind: Kind,
    pub name: &'static str,
    pub definition: &'static str,
    pub options: Options,
    pub scalars: &'a [Scalar],
    pub has_parts: bool,
    pub is_fieldless: bool,
    pub functions: Box<dyn Functions>,
}

struct CloneRecord {
    size: usize,
    has_parts: bool,
}

impl CloneValue for CloneRecord {
    unsafe fn clone_to(&self, values: *const u8, out: *mut u8, count: usize) {
        // SAFETY: the caller passes live records and room for them. The copy of each pointer is replaced by a clone.
        unsafe {
            ptr::copy_nonoverlapping(values, out, count * self.size);
            if self.has_parts {
                for at in (0..count).map(|record| record * self.size) {
                    out.add(at)
                        .cast::<SharedParts>()
                        .write(Arc::clone(&*values.add(at).cast::<SharedParts>()));
                }
            }
        }
    }
}

/// # Safety
/// The caller owns `count` live records of this type from `first` on, and does not use them again.
unsafe fn drop_parts(info: &TypeInfo, first: *mut u8, count: usize) {
    for at in 0..count {
        // SAFETY: the caller owns `count` live records of this type, each of which starts with its parts.
        unsafe { first.add(at * info.layout.size()).cast::<SharedParts>().drop_in_place() };
    }
}

impl RecordType<'_> {
    /// Gives the type its index, for the life of the process.
    pub fn leak(self) -> &'static TypeInfo {
        let RecordType { kind, name, definition, options, scalars, has_parts, is_fieldless, functions } =
            self;
        let mut layout = if has_parts { Layout::new::<SharedParts>() } else { Layout::new::<()>() };
        let place = |&scalar: &Scalar| {
            let own = Layout::from_size_align(scalar.size(), scalar.size()).expect("a power of two");
            let offset;
            (layout, offset) = layout.extend(own).expect("a record is no larger than the list of its fields");
            (scalar, offset)
        };
        let scalars = scalars.iter().map(place).collect();
        let layout = layout.pad_to_align();
        Box::leak(Box::new(TypeInfo {
            index: TypeIndex::next(),
            name,
            former_names: Vec::new(),
            rust_name: "a type defined at run time",
            kind,
            version: 1,
            layout,
            options,
            impls: Impls {
                copy: !has_parts,
                clone: true,
                serialize: true,
                deserialize: true,
                fieldless: is_fieldless,
                ..Impls::default()
            },
            functions,
            definition: Some(definition),
            record: Some(RecordLayout { scalars, has_parts }),
            type_id: TypeId::of::<NoRustType>(),
            drop: has_parts.then_some(drop_parts as _),
            clone: Some(Box::new(CloneRecord { size: layout.size(), has_parts })),
        }))
    }
}

fn layout_of(info: &'static TypeInfo) -> &'static RecordLayout {
    info.record.as_ref().expect("a type that was defined at run time")
}

/// A record, to read.
#[derive(Clone, Copy)]
pub(crate) struct RecordRef<'a> {
    value: ValueRef<'a>,
    layout: &'static RecordLayout,
}

impl<'a> RecordRef<'a> {
    /// Panics on a value of a Rust type.
    #[inline]
    pub fn of(value: ValueRef<'a>) -> Self {
        RecordRef { value, layout: layout_of(value.info()) }
    }

    /// The bits of the scalar at this position, padded with zeroes.
    #[inline]
    pub fn scalar(self, position: usize) -> u64 {
        let (scalar, offset) = self.layout.scalars[position];
        // SAFETY: the record is live, and has an aligned scalar there, all of whose bytes were written.
        unsafe {
            let at = self.value.ptr().add(offset);
            match scalar.size() {
                1 => at.read().into(),
                2 => at.cast::<u16>().read().into(),
                4 => at.cast::<u32>().read().into(),
                _ => at.cast::<u64>().read(),
            }
        }
    }

    pub fn scalars(self) -> impl Iterator<Item = u64> {
        (0..self.layout.scalars.len()).map(move |position| self.scalar(position))
    }

    #[inline]
    pub fn parts(self) -> &'a [Part] {
        // SAFETY: a record that has parts starts with them, and is borrowed for `'a`.
        if self.layout.has_parts { unsafe { &*self.value.ptr().cast::<SharedParts>() } } else { &[] }
    }
}

impl Column {
    /// Appends a record, from the bits of each of its scalars. Panics if the column is of a Rust type.
    pub(crate) fn push_record(&mut self, scalars: &[u64], parts: impl IntoIterator<Item = Part>) {
        let layout = layout_of(self.info());
        assert!(scalars.len() == layout.scalars.len());
        let parts = layout.has_parts.then(|| SharedParts::from_iter(parts));
        self.reserve(1);
        let row = self.row_ptr(self.len());
        // SAFETY: the row is spare room for a record. Each field gets a valid value before the row counts as live.
        unsafe {
            if let Some(parts) = parts {
                row.cast::<SharedParts>().write(parts);
            }
            for (&(scalar, offset), &bits) in layout.scalars.iter().zip(scalars) {
                let at = row.add(offset);
                match (scalar, scalar.size()) {
                    (Scalar::Bool, _) => at.cast::<bool>().write(bits != 0),
                    (Scalar::Entity, _) => at.cast::<Option<Entity>>().write(Entity::from_bits(bits)),
                    (_, 1) => at.write(bits as u8),
                    (_, 2) => at.cast::<u16>().write(bits as u16),
                    (_, 4) => at.cast::<u32>().write(bits as u32),
                    _ => at.cast::<u64>().write(bits),
                }
            }
            self.extend_to(self.len() + 1);
        }
    }
}
