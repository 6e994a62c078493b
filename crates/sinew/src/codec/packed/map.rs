//! Writes a map, as a record if it can.
//!
//! In JSON a struct and a map look alike, so only the values can tell which a place holds. It has records for as long
//! as the maps of each length there have the same texts as keys. From the first that does not, it has one
//! [`Form::Map`] for them all, in which a key is a value like any other.

use super::Attempt;
use super::learn::{Head, MAX_FIELDS, Output};
use super::shape::{Form, MAX_ALTERNATIVES, Node};
use crate::codec::wire::put_number;

pub(super) struct MapPacker<'a> {
    place: &'a mut Node,
    /// Which of the place's alternatives it is, if that is a choice.
    alternative: usize,
    len: usize,
    /// How many values have been begun.
    done: usize,
    is_record: bool,
}

impl<'a> MapPacker<'a> {
    #[inline]
    pub fn open(place: &'a mut Node, len: usize, out: &mut Output) -> Attempt<MapPacker<'a>> {
        let mut map = MapPacker { place, alternative: 0, len, done: 0, is_record: false };
        match map.place.form {
            Form::Map => put_number(&mut out.bytes, len as u64),
            _ => map.open_other(out)?,
        }
        Ok(map)
    }

    fn open_other(&mut self, out: &mut Output) -> Attempt {
        self.is_record = self.len <= MAX_FIELDS && !self.place.has_alternative(Form::Map);
        match (self.is_record, self.len) {
            (true, 0) => self.enter_record(Head::Record(0), 0, out),
            // Its first key decides.
            (true, _) => Ok(()),
            (false, _) => self.enter_map(out),
        }
    }

    /// Whether the next key must be [offered](Self::offer_key).
    #[inline]
    pub fn is_record(&self) -> bool {
        self.is_record
    }

    /// Gives a record the next key, or `None` if that is no text. It may then be a record no longer.
    pub fn offer_key(&mut self, key: Option<&str>, out: &mut Output) -> Attempt {
        let Some(key) = key else { return self.enter_map(out) };
        if self.done == 0 {
            let head = if self.len == 1 { Head::Lone(key) } else { Head::Record(self.len) };
            self.enter_record(head, self.len + key.len(), out)?;
        }
        let done = self.done;
        if self.is_record && !self.node().parts[done].adopts_key(key) { self.enter_map(out) } else { Ok(()) }
    }

    /// Where the next key goes, unless it is a record.
    #[inline]
    pub fn key(&mut self) -> &mut Node {
        &mut self.node().parts[0]
    }

    /// Where the next value goes.
    #[inline]
    pub fn value(&mut self) -> &mut Node {
        let at = if self.is_record { self.done } else { 1 };
        self.done += 1;
        &mut self.node().parts[at]
    }

    #[inline]
    fn node(&mut self) -> &mut Node {
        if self.place.form == Form::Choice { &mut self.place.parts[self.alternative] } else { self.place }
    }

    fn enter(&mut self, head: Head<'_>, hint: usize, out: &mut Output) -> Attempt {
        self.place.enter(head, hint, out)?;
        self.alternative = out.bytes.last().copied().unwrap_or(0).into();
        Ok(())
    }

    fn enter_record(&mut self, head: Head<'_>, hint: usize, out: &mut Output) -> Attempt {
        let Node { form, parts, .. } = &*self.place;
        let is_full = *form == Form::Choice && parts.len() == MAX_ALTERNATIVES;
        match is_full && !parts.iter().any(|part| part.takes(head)) {
            true => self.enter_map(out),
            false => self.enter(head, hint, out),
        }
    }

    /// Also gives up the place's records, and with them what has been written.
    fn enter_map(&mut self, out: &mut Output) -> Attempt {
        let place = &mut *self.place;
        if place.has_alternative(Form::Record) {
            place.parts.retain(|part| place.form == Form::Choice && part.form != Form::Record);
            place.form = if place.parts.is_empty() { Form::Unseen } else { Form::Choice };
            out.is_stale = true;
        }
        self.is_record = false;
        self.enter(Head::Map, Form::Map as usize, out)?;
        put_number(&mut out.bytes, self.len as u64);
        Ok(())
    }
}
