//! Packs serde types.
//!
//! It must give what packing their encoded values would. So it maps serde's shapes as `codec::ser` does, and gives up on
//! the rarer ones: `flatten`, wide integers, and a `Some` around a null or another `Some`.

use std::sync::Arc;

use serde::ser::{self, Serialize};

use super::flat::{self, FEWEST_VALUES, Tape, TapeRoom};
use super::learn::Output;
use super::map::MapPacker;
use super::shape::Node;
use super::spell::text;
use super::{Attempt, PackedValues, Shape, Unsuited};
use crate::codec::{ENTITY_NAME, Encoder, SharedBytes};
use crate::entity::Entity;

/// Stale output goes on for at least so many values, since one surprise seldom comes alone.
const GRACE: usize = 16;
/// How many values from all over a long column are looked at first, so that a late surprise is rare.
const SCOUTS: usize = 8;
/// Values that are still changing their shape after so many attempts are not packed.
const MAX_ATTEMPTS: usize = 40;
/// How many values tell the size of the rest.
const SAMPLE: usize = 512;

/// After so many values that depart from a tape, or that give none, no other is made.
const MAX_TAPES: usize = 12;

/// The values of one type, while they are packed.
#[derive(Default)]
pub struct Packer {
    pub(super) root: Node,
    pub(super) out: Output,
    rows: usize,
    total: usize,
    /// How many values earlier attempts wrote.
    wasted: usize,
    /// The count of values at which stale output is given up.
    restart_at: Option<usize>,
    novel_rows: Vec<usize>,
    /// Only while the shape is as it was when this was made.
    tape: Option<Box<Tape>>,
    tapes_tried: usize,
    room: Option<TapeRoom>,
}

impl Packer {
    /// Packs the `total` values that `feed` writes: all of them, or the one at a position. Also gives the positions of the
    /// first, and of those that were the first with some field or variant. `None` if they cannot be packed this way.
    pub(crate) fn run(
        total: usize,
        feed: &mut dyn FnMut(&mut Packer, Option<usize>) -> Attempt,
    ) -> Option<(PackedValues, Vec<usize>)> {
        let mut packer = Packer { total, novel_rows: vec![0], ..Packer::default() };
        // A guess, which spares a small column most of its growth.
        packer.out.bytes.reserve(16 * total.min(2 * SAMPLE));
        for row in
            (0..SCOUTS).filter(|_| total >= 16 * SCOUTS).map(|step| total - 1 - step * (total / SCOUTS))
        {
            packer.restart(row);
            feed(&mut packer, Some(row)).ok()?;
        }
        for _ in 0..MAX_ATTEMPTS {
            packer.restart(0);
            let fed = feed(&mut packer, None);
            match (packer.out.has_failed, packer.out.is_stale, fed) {
                (false, false, Ok(())) => return packer.finish(),
                (false, true, _) => {}
                _ => return None,
            }
            packer.wasted += packer.rows;
        }
        None
    }

    fn restart(&mut self, row: usize) {
        (self.rows, self.restart_at, self.out.is_stale) = (row, None, false);
        self.out.bytes.clear();
    }

    fn finish(mut self) -> Option<(PackedValues, Vec<usize>)> {
        let mut shape = Vec::with_capacity(64);
        self.root.write(&mut shape);
        // Whatever the reader would refuse is not packed.
        let shape = Arc::new(Shape::parse(&shape).ok()?);
        self.novel_rows.sort_unstable();
        self.novel_rows.dedup();
        Some((
            PackedValues { shape, bytes: SharedBytes::new(self.out.bytes), len: self.rows },
            self.novel_rows,
        ))
    }

    #[inline]
    pub(crate) fn write<T: Serialize>(&mut self, values: &[T]) -> Attempt {
        T::pack_all(values, self)
    }

    /// Writes the values of a type that has only nulls.
    pub(crate) fn write_nulls(&mut self, count: usize) -> Attempt {
        if count > 0 {
            self.root.put_null(&mut self.out)?;
            self.out.bytes.resize(self.out.bytes.len() + count - 1, 0);
            self.rows += count;
        }
        Ok(())
    }

    /// Whether there is a tape, after making one if that is worth trying.
    fn has_tape(&mut self) -> bool {
        if self.tape.is_none() && self.rows > 0 && !self.out.is_stale {
            self.tapes_tried += 1;
            self.tape = Tape::for_writing(&self.root).map(Box::new);
        }
        self.tape.is_some()
    }

    /// Writes values along the tape while they follow it, and gives the rest.
    #[inline(always)]
    fn write_flat<'v, T: Serialize>(&mut self, values: &'v [T]) -> &'v [T] {
        let Some(tape) = &self.tape else { return values };
        // The first few tell the size of the rest.
        let sample = if self.rows < SAMPLE { values.len().min(SAMPLE - self.rows) } else { values.len() };
        let done =
            flat::write(&values[..sample], tape, self.room.get_or_insert_default(), &mut self.out.bytes);
        self.rows += done;
        if self.rows == SAMPLE {
            self.reserve();
        }
        if done < sample {
            self.tape = None;
        }
        &values[done..]
    }

    #[inline]
    pub(super) fn end_row(&mut self) -> Attempt {
        self.rows += 1;
        if self.out.is_novel | self.out.is_stale | (self.rows == SAMPLE) { self.take_stock() } else { Ok(()) }
    }

    #[cold]
    fn take_stock(&mut self) -> Attempt {
        if self.out.is_novel | self.out.is_stale {
            self.tape = None;
        }
        if std::mem::take(&mut self.out.is_novel) {
            self.novel_rows.push(self.rows - 1);
        }
        // Each attempt is at least as long as all before it, so together they cost at most twice the last.
        if self.out.is_stale
            && *self.restart_at.get_or_insert(self.wasted.max(self.rows + GRACE)) == self.rows
        {
            return Err(Unsuited);
        }
        if self.rows == SAMPLE {
            self.reserve();
        }
        Ok(())
    }

    fn reserve(&mut self) {
        // Large values would mislead.
        let each = self.out.bytes.len().div_ceil(SAMPLE).min(64);
        _ = self.out.bytes.try_reserve(self.total.saturating_mul(each).saturating_sub(self.out.bytes.len()));
    }
}

/// As a method of the value's type, the loop is compiled in the same unit as its `serialize`, and so can inline that
/// without link-time optimisation.
trait PackAll: Sized {
    fn pack_all(values: &[Self], to: &mut Packer) -> Attempt;
}

impl<T: Serialize> PackAll for T {
    #[inline(never)]
    fn pack_all(mut values: &[T], to: &mut Packer) -> Attempt {
        loop {
            // A type that owns memory is hardly ever flat, and is spared the code.
            if const { !std::mem::needs_drop::<T>() }
                && values.len() > 1
                && to.total >= FEWEST_VALUES
                && to.tapes_tried < MAX_TAPES
                && to.has_tape()
            {
                values = to.write_flat(values);
                if to.tape.is_some() {
                    continue;
                }
            }
            let Some(value) = values.split_off_first() else { return Ok(()) };
            if value.serialize(PackPlace::new(&mut to.root, &mut to.out)).is_err() {
                return to.out.fail();
            }
            to.end_row()?;
        }
    }
}

/// Where one part of a value goes.
struct PackPlace<'a> {
    node: &'a mut Node,
    out: &'a mut Output,
    within: Wrapper,
}

/// What the part is directly inside.
#[derive(Clone, Copy, PartialEq)]
enum Wrapper {
    Nothing,
    Some,
    Handle,
}

impl<'a> PackPlace<'a> {
    #[inline]
    fn new(node: &'a mut Node, out: &'a mut Output) -> Self {
        PackPlace { node, out, within: Wrapper::Nothing }
    }

    #[inline]
    fn variant(self, number: u32, name: &'static str) -> Attempt<Self> {
        Ok(PackPlace::new(self.node.open_variant(name, number as usize, self.out)?, self.out))
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty) => $put:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Attempt {
            self.node.$put(value.into(), self.out)
        }
    )*};
}

impl<'a> ser::Serializer for PackPlace<'a> {
    type Ok = ();
    type Error = Unsuited;
    type SerializeSeq = PackItems<'a>;
    type SerializeTuple = PackItems<'a>;
    type SerializeTupleStruct = PackItems<'a>;
    type SerializeTupleVariant = PackItems<'a>;
    type SerializeMap = PackEntries<'a>;
    type SerializeStruct = PackFields<'a>;
    type SerializeStructVariant = PackFields<'a>;

    scalars! {
        serialize_bool(bool) => put_bool,
        serialize_i8(i8) => put_signed,
        serialize_i16(i16) => put_signed,
        serialize_i32(i32) => put_signed,
        serialize_i64(i64) => put_signed,
        serialize_u8(u8) => put_unsigned,
        serialize_u16(u16) => put_unsigned,
        serialize_u32(u32) => put_unsigned,
        serialize_f32(f32) => put_f32,
        serialize_f64(f64) => put_f64,
        serialize_str(&str) => put_text,
        serialize_bytes(&[u8]) => put_blob,
    }

    #[inline]
    fn serialize_u64(self, value: u64) -> Attempt {
        match (self.within, Entity::from_bits(value)) {
            (Wrapper::Handle, Some(entity)) => self.node.put_handle(entity, self.out),
            (Wrapper::Handle, None) => self.out.fail(),
            _ => self.node.put_unsigned(value, self.out),
        }
    }

    fn serialize_i128(self, _: i128) -> Attempt {
        self.out.fail()
    }

    fn serialize_u128(self, _: u128) -> Attempt {
        self.out.fail()
    }

    fn serialize_char(self, value: char) -> Attempt {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_none(self) -> Attempt {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Attempt {
        match self.within {
            Wrapper::Nothing => value.serialize(PackPlace { within: Wrapper::Some, ..self }),
            _ => self.out.fail(),
        }
    }

    #[inline]
    fn serialize_unit(self) -> Attempt {
        if self.within == Wrapper::Nothing { self.node.put_null(self.out) } else { self.out.fail() }
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Attempt {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, number: u32, name: &'static str) -> Attempt {
        self.node.put_variant(name, number as usize, self.out)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Attempt {
        value.serialize(if name == ENTITY_NAME {
            PackPlace { within: Wrapper::Handle, ..self }
        } else {
            self
        })
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        number: u32,
        name: &'static str,
        value: &T,
    ) -> Attempt {
        value.serialize(self.variant(number, name)?)
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Attempt<PackItems<'a>> {
        let Some(len) = len else { return self.out.fail() };
        self.serialize_tuple(len)
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Attempt<PackItems<'a>> {
        let (nodes, step) = self.node.open_list(len, self.out)?;
        Ok(PackItems { nodes, out: self.out, at: 0, step, left: len })
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Attempt<PackItems<'a>> {
        self.serialize_tuple(len)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        number: u32,
        name: &'static str,
        len: usize,
    ) -> Attempt<PackItems<'a>> {
        self.variant(number, name)?.serialize_tuple(len)
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Attempt<PackEntries<'a>> {
        let Some(len) = len else { return self.out.fail() };
        let map = MapPacker::open(self.node, len, self.out)?;
        Ok(PackEntries { map, out: self.out, left: len, has_key: false })
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, len: usize) -> Attempt<PackFields<'a>> {
        let nodes = match len {
            1 => std::slice::from_mut(self.node),
            _ => self.node.open_record(len, self.out)?,
        };
        Ok(PackFields { nodes, out: self.out, is_lone: len == 1 })
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        number: u32,
        name: &'static str,
        len: usize,
    ) -> Attempt<PackFields<'a>> {
        self.variant(number, name)?.serialize_struct(name, len)
    }
}

/// A list that is being written.
struct PackItems<'a> {
    nodes: &'a mut [Node],
    out: &'a mut Output,
    at: usize,
    step: usize,
    /// How many items are still to come, by the type's own word.
    left: usize,
}

/// A struct that is being written.
struct PackFields<'a> {
    /// Those of the fields that are still to come.
    nodes: &'a mut [Node],
    out: &'a mut Output,
    /// A struct with one field is known by that field's name, so its own node stands in until then.
    is_lone: bool,
}

macro_rules! lists {
    ($($trait:ident::$method:ident,)*) => {$(
        impl ser::$trait for PackItems<'_> {
            type Ok = ();
            type Error = Unsuited;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Attempt {
                let Some(node) = self.nodes.get_mut(self.at) else { return self.out.fail() };
                self.at += self.step;
                self.left = self.left.wrapping_sub(1);
                value.serialize(PackPlace::new(node, self.out)).or_else(|_| self.out.fail())
            }

            #[inline]
            fn end(self) -> Attempt {
                if self.left == 0 { Ok(()) } else { self.out.fail() }
            }
        }
    )*};
}

lists! {
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field,
}

macro_rules! structs {
    ($($trait:ident)*) => {$(
        impl ser::$trait for PackFields<'_> {
            type Ok = ();
            type Error = Unsuited;

            #[inline(always)] // Or a name is no constant, and `is_lone` is not folded away.
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Attempt {
                let Some(mut node) = self.nodes.split_off_first_mut() else { return self.out.fail() };
                match self.is_lone {
                    true => node = node.open_variant(name, 0, self.out)?,
                    false => node.expect_field(name, self.out)?,
                }
                value.serialize(PackPlace::new(node, self.out)).or_else(|_| self.out.fail())
            }

            #[inline]
            fn end(self) -> Attempt {
                if self.nodes.is_empty() { Ok(()) } else { self.out.fail() }
            }
        }
    )*};
}

structs!(SerializeStruct SerializeStructVariant);

/// A map that is being written.
struct PackEntries<'a> {
    map: MapPacker<'a>,
    out: &'a mut Output,
    /// How many keys are still to come, by the type's own word.
    left: usize,
    /// Whether a key is waiting for its value.
    has_key: bool,
}

impl PackEntries<'_> {
    #[inline(never)]
    fn offer_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Attempt {
        let mut spelled = self.out.key.take().unwrap_or_else(|| Box::new(Encoder::plain()));
        spelled.bytes.clear();
        key.serialize(&mut *spelled).or_else(|_| self.out.fail())?;
        self.map.offer_key(text(&mut spelled.cursor()), self.out)?;
        self.out.key = Some(spelled);
        Ok(())
    }
}

impl ser::SerializeMap for PackEntries<'_> {
    type Ok = ();
    type Error = Unsuited;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Attempt {
        // After a failure that the type has dropped, the map may not be what its writer takes it for.
        if self.has_key || self.left == 0 || self.out.has_failed {
            return self.out.fail();
        }
        self.left -= 1;
        if self.map.is_record() {
            self.offer_key(key)?;
        }
        if !self.map.is_record() {
            key.serialize(PackPlace::new(self.map.key(), self.out)).or_else(|_| self.out.fail())?;
        }
        self.has_key = true;
        Ok(())
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Attempt {
        if !std::mem::take(&mut self.has_key) {
            return self.out.fail();
        }
        value.serialize(PackPlace::new(self.map.value(), self.out)).or_else(|_| self.out.fail())
    }

    #[inline]
    fn end(self) -> Attempt {
        if self.left == 0 && !self.has_key { Ok(()) } else { self.out.fail() }
    }
}
