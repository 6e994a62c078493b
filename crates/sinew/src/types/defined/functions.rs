//! The code behind a type that is defined at run time.
//!
//! Whatever a Rust type does through `Serialize`, this one does through [`Defined::serialized`], and whatever through
//! `Deserialize`, through [`Defined::push`].

use super::node::ShapeNode;
use super::read::Room;
use super::write::Serialized;
use crate::codec::fault::Fault;
use crate::codec::{Attempt, Decoder, Digest, Encoder, HashRows, Packer, Tracer, Unpacker, Value};
use crate::raw::{Column, Functions, Part, RecordRef, ValueRef, ValueRun};
use serde::de::DeserializeSeed;
use serde::{Deserializer, Serialize};
use smallvec::{SmallVec, smallvec};
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

type ScalarList = SmallVec<[u64; 16]>;
type PartList = SmallVec<[Part; 4]>;

pub(super) struct Defined {
    pub root: ShapeNode,
    /// Whether the program has given this definition, and not only files.
    pub is_programs: &'static AtomicBool,
}

impl Defined {
    #[inline]
    fn serialized<'a>(&'a self, value: ValueRef<'a>) -> Serialized<'a> {
        Serialized::of(&self.root, RecordRef::of(value))
    }

    /// Appends a value that has exactly the declared fields.
    fn push<'de, D: Deserializer<'de>>(&self, from: D, column: &mut Column) -> Result<(), D::Error> {
        self.push_as(false, from, column)
    }

    fn push_as<'de, D: Deserializer<'de>>(
        &self,
        is_lenient: bool,
        from: D,
        column: &mut Column,
    ) -> Result<(), D::Error> {
        self.read(is_lenient, from).map(|(scalars, parts)| column.push_record(&scalars, parts))
    }

    #[inline]
    fn read<'de, D: Deserializer<'de>>(
        &self,
        is_lenient: bool,
        from: D,
    ) -> Result<(ScalarList, PartList), D::Error> {
        let mut scalars: ScalarList = smallvec![0; self.root.size.scalars];
        let mut parts: PartList = smallvec![Part::Blank; self.root.size.parts];
        Room { node: &self.root, scalars: &mut scalars, parts: &mut parts, is_lenient }.deserialize(from)?;
        Ok((scalars, parts))
    }
}

impl Functions for Defined {
    fn debug(&self, value: ValueRef<'_>, f: &mut fmt::Formatter<'_>) -> Option<fmt::Result> {
        let fields = Value::of(&self.serialized(value)).ok().filter(|_| !value.info().impls.fieldless)?;
        Some(write!(f, "{} {fields}", self.root.name))
    }

    fn same(&self, value: ValueRef<'_>, other: ValueRef<'_>, _: bool) -> Option<bool> {
        let (left, right) = (RecordRef::of(value), RecordRef::of(other));
        // Different bits may still be one value: two NaNs, or a blank part and an empty one.
        let is_identical = left.scalars().eq(right.scalars()) && left.parts() == right.parts();
        Some(is_identical || Value::of(&self.serialized(value)) == Value::of(&self.serialized(other)))
    }

    fn trace(&self, tracer: Tracer<'_>) {
        _ = self.read(false, tracer);
    }

    fn push_fieldless(&self, column: &mut Column) {
        column.push_record(&[], []);
    }

    fn encode(&self, value: ValueRef<'_>, to: &mut Encoder) -> Result<(), Fault> {
        self.serialized(value).serialize(to)
    }

    fn hash(&self, values: ValueRun<'_>, to: &mut Digest) -> Result<(), Fault> {
        values.iter().try_for_each(|value| to.write(&[self.serialized(value)]))
    }

    fn hash_rows(&self, values: ValueRun<'_>, first: usize, rows: &[u16]) -> Result<u64, Fault> {
        values.iter().zip(rows).try_fold(0_u64, |sum, (value, &row)| {
            Ok(sum.wrapping_add(HashRows::hash_rows(&[self.serialized(value)], first, &[row])?))
        })
    }

    fn compare(
        &self,
        old: ValueRun<'_>,
        new: ValueRun<'_>,
        digest: &mut Digest,
        differs: &mut [u64],
    ) -> Result<(), Fault> {
        for (at, (old, new)) in old.iter().zip(new.iter()).enumerate() {
            let is_different = digest.hashes_differ(&self.serialized(old), &self.serialized(new))?;
            differs[at / 64] |= u64::from(is_different) << (at % 64);
        }
        Ok(())
    }

    fn pack(&self, values: ValueRun<'_>, to: &mut Packer) -> Attempt {
        values.iter().try_for_each(|value| to.write(&[self.serialized(value)]))
    }

    fn unpack(&self, from: &mut Unpacker<'_>, count: usize, column: &mut Column) -> Attempt {
        for _ in 0..count {
            let len = column.len();
            from.read(|place| self.push(place, column)).inspect_err(|_| column.truncate(len))?;
        }
        Ok(())
    }

    fn push_decoded(&self, from: &mut Decoder<'_>, column: &mut Column) -> Result<(), Fault> {
        // A save may be older than the program's definition. One that brings its own must spell out every field, or
        // each byte of it could ask for a whole record.
        if from.is_refit() && self.is_programs.load(Relaxed) {
            return self.push_as(true, from, column);
        }
        self.push(from, column)
    }
}
