//! Encodes any serde type.
//!
//! Serde has more shapes than the encoding does, so several share one: a struct is a map, a tuple is a list,
//! and a newtype or a `Some` is what it wraps. `docs/save-format.md` has the table.

use serde::ser::{self, Serialize};

use super::fault::{Fault, Result, fault};
use super::{ByteCursor, Container, Doubt, ENTITY_NAME, Encoder, MAX_DEPTH, Site, Token, too_deep};
use crate::entity::Entity;

/// Most `Some`s are not written, so they are no level of a value. This only keeps a chain of them off the stack.
const MAX_SOMES: u32 = 8 * MAX_DEPTH;

impl Encoder {
    /// An enum variant with data is a map of one entry.
    fn open_variant(&mut self, name: &'static str, variant: &'static str) -> Result<Site> {
        let site = Site::of(name).part(variant);
        self.doubt_once(site, Doubt::NewShape);
        self.descend()?;
        self.map_head(1);
        self.field(variant);
        Ok(site)
    }

    /// Rewrites the bits written since `start` as a handle.
    fn make_entity(&mut self, start: usize) -> Result<()> {
        let entity = match (ByteCursor { rest: &self.bytes[start..], keys: &[] }).next() {
            Ok(Token::Unsigned(bits)) => Entity::from_bits(bits),
            _ => None,
        };
        self.bytes.truncate(start);
        self.entity(entity.ok_or_else(|| fault!("only Entity may use the serde name {ENTITY_NAME}"))?);
        Ok(())
    }

    /// Sorts the map entries that begin at `starts` and run to the end.
    fn sort_entries(&mut self, starts: &[usize]) {
        let [first, _, ..] = *starts else { return };
        let unsorted = self.bytes.split_off(first);
        let ends = starts[1..].iter().map(|next| next - first).chain([unsorted.len()]);
        let mut entries: Vec<_> =
            starts.iter().zip(ends).map(|(start, end)| &unsorted[start - first..end]).collect();
        entries.sort_unstable();
        self.bytes.extend(entries.concat());
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty) => $write:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<()> {
            self.$write(value.into());
            Ok(())
        }
    )*};
}

impl<'a> ser::Serializer for &'a mut Encoder {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = MapCompound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    scalars! {
        serialize_bool(bool) => bool,
        serialize_i8(i8) => signed,
        serialize_i16(i16) => signed,
        serialize_i32(i32) => signed,
        serialize_i64(i64) => signed,
        serialize_u8(u8) => unsigned,
        serialize_u16(u16) => unsigned,
        serialize_u32(u32) => unsigned,
        serialize_u64(u64) => unsigned,
        serialize_f32(f32) => f32,
        serialize_f64(f64) => f64,
        serialize_str(&str) => text,
        serialize_bytes(&[u8]) => blob,
    }

    fn serialize_i128(self, value: i128) -> Result<()> {
        self.count_wide_integer();
        self.big_signed(value);
        Ok(())
    }

    fn serialize_u128(self, value: u128) -> Result<()> {
        self.count_wide_integer();
        self.big_unsigned(value);
        Ok(())
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_none(self) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        let start = self.bytes.len();
        if self.somes == MAX_SOMES {
            return Err(too_deep());
        }
        self.somes += 1;
        let written = value.serialize(&mut *self);
        self.somes -= 1;
        written?;
        self.make_some(start)
    }

    fn serialize_unit(self) -> Result<()> {
        self.null();
        Ok(())
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, name: &'static str, _: u32, variant: &'static str) -> Result<()> {
        self.doubt_once(Site::of(name).part(variant), Doubt::NewShape);
        self.serialize_str(variant)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result<()> {
        let start = self.bytes.len();
        match value.serialize(&mut *self) {
            Ok(()) if name == ENTITY_NAME => self.make_entity(start),
            result => result,
        }
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<()> {
        self.open_variant(name, variant)?;
        value.serialize(&mut *self)?;
        self.ascend();
        Ok(())
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Compound<'a>> {
        self.serialize_tuple(len.unwrap_or(0))
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<Compound<'a>> {
        Ok(Compound { container: self.open_list(len)?, site: Site::default(), out: self })
    }

    #[inline]
    fn serialize_tuple_struct(self, name: &'static str, len: usize) -> Result<Compound<'a>> {
        self.doubt_once(Site::of(name).with_len(len), Doubt::NewShape);
        self.serialize_tuple(len)
    }

    fn serialize_tuple_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Compound<'a>> {
        self.open_variant(name, variant)?;
        self.serialize_tuple(len)
    }

    #[inline]
    fn serialize_map(self, len: Option<usize>) -> Result<MapCompound<'a>> {
        // That is how a struct with a flattened field is written.
        if len.is_none() {
            self.count_flattening();
        }
        let map = Compound { container: self.open_map(len.unwrap_or(0))?, site: Site::default(), out: self };
        Ok(MapCompound { map, starts: Vec::new() })
    }

    #[inline]
    fn serialize_struct(self, name: &'static str, len: usize) -> Result<Compound<'a>> {
        let site = Site::of(name);
        self.doubt_once(site.with_len(len), Doubt::NewShape);
        Ok(Compound { container: self.open_map(len)?, site, out: self })
    }

    fn serialize_struct_variant(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Compound<'a>> {
        let site = self.open_variant(name, variant)?;
        Ok(Compound { container: self.open_map(len)?, site, out: self })
    }
}

/// A list or struct that is being written.
pub struct Compound<'a> {
    out: &'a mut Encoder,
    container: Container,
    /// The owner of any named fields.
    site: Site,
}

macro_rules! compounds {
    ($($trait:ident::$method:ident($($key:ident)?) inside $variants:literal,)*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = Fault;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result<()> {
                self.container.len += 1;
                $(
                    self.out.doubt_once(self.site.field($key), Doubt::NewShape);
                    self.out.field($key);
                )?
                value.serialize(&mut *self.out)
            }

            $(#[inline]
            fn skip_field(&mut self, $key: &'static str) -> Result<()> {
                self.out.doubt_once(self.site.field($key), Doubt::Fragile);
                Ok(())
            })?

            #[inline]
            fn end(self) -> Result<()> {
                self.out.close(self.container);
                self.out.depth_left += $variants;
                Ok(())
            }
        }
    )*};
}

compounds! {
    SerializeSeq::serialize_element() inside 0,
    SerializeTuple::serialize_element() inside 0,
    SerializeTupleStruct::serialize_field() inside 0,
    SerializeTupleVariant::serialize_field() inside 1,
    SerializeStruct::serialize_field(key) inside 0,
    SerializeStructVariant::serialize_field(key) inside 1,
}

/// A map that is being written.
pub struct MapCompound<'a> {
    map: Compound<'a>,
    /// Where each entry begins, if they are to be sorted.
    starts: Vec<usize>,
}

impl ser::SerializeMap for MapCompound<'_> {
    type Ok = ();
    type Error = Fault;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        let start = self.map.out.bytes.len();
        if self.map.out.for_checksum {
            self.starts.push(start);
        }
        ser::SerializeSeq::serialize_element(&mut self.map, key)?;
        self.map.out.make_key(start);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        value.serialize(&mut *self.map.out)
    }

    fn end(self) -> Result<()> {
        self.map.out.sort_entries(&self.starts);
        ser::SerializeSeq::end(self.map)
    }
}
