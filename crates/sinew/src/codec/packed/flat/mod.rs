//! The quickest way for the commonest values: structs and tuples of numbers.
//!
//! Walking a shape's tree costs far more than moving a few floats. But a shape without choices, lists or texts is the
//! same calls in the same order for every value. So it is laid out as a [`Tape`] with a word for each call, and once a
//! type's code is inlined, checking a call is one comparison at a fixed place.
//!
//! A tape is made from a shape that a value has just passed through the general way, which has compared the names. Any
//! value that departs from it goes the general way too, so the bytes are always the same.

mod de;
mod ser;

pub(super) use de::read;
pub(super) use ser::{Room, write};

use std::sync::atomic::Ordering::Relaxed;

use super::shape::{Form, Node};
use super::{Attempt, Unsuited};

const MAX_STEPS: usize = 128;
/// Fewer values do not repay making a tape.
pub(super) const FEWEST_VALUES: usize = 8;
/// The step that closes a tuple or a record.
const END: u64 = 0xff;

/// A scalar's step is its form. The others also have a length or an address, above the form's byte.
pub(super) struct Tape {
    steps: [u64; MAX_STEPS],
    len: usize,
}

#[inline(always)]
fn opening(form: Form, len: usize) -> u64 {
    (len as u64) << 8 | form as u64
}

/// The step that stands for a field's name, or for a struct's list of them. Its length is checked beside it.
#[inline(always)]
fn address<T>(names: *const T) -> u64 {
    names.addr() as u64
}

impl Tape {
    /// `None` unless the shape is flat and short.
    fn new(root: &Node, is_for_writing: bool) -> Option<Tape> {
        let mut tape = Tape { steps: [0; MAX_STEPS], len: 0 };
        tape.add(root, is_for_writing).map(|()| tape)
    }

    pub fn for_writing(root: &Node) -> Option<Tape> {
        Tape::new(root, true)
    }

    pub fn for_reading(root: &Node) -> Option<Tape> {
        Tape::new(root, false)
    }

    fn push(&mut self, step: u64) -> Option<()> {
        *self.steps.get_mut(self.len)? = step;
        self.len += 1;
        Some(())
    }

    fn add(&mut self, node: &Node, is_for_writing: bool) -> Option<()> {
        use Form::*;
        match node.form {
            Bool | Byte | Unsigned | Signed | F32 | F64 | Handle => return self.push(node.form as u64),
            Tuple | Record => self.push(opening(node.form, node.parts.len()))?,
            _ => return None,
        }
        if node.form == Record && !is_for_writing {
            self.push(node.notes.fields.load(Relaxed) as u64)?;
        }
        for part in &node.parts {
            if node.form == Record && is_for_writing {
                let name = part.notes.name?;
                self.push(address(name.as_ptr()))?;
                self.push(name.len() as u64)?;
            }
            self.add(part, is_for_writing)?;
        }
        self.push(END)
    }
}

/// How far one value has got along a tape.
struct Head<'a> {
    tape: &'a Tape,
    at: usize,
}

impl Head<'_> {
    /// It also goes off the tape for good, since a type may drop the error.
    #[inline(always)]
    fn fail<T>(&mut self) -> Attempt<T> {
        std::hint::cold_path();
        self.at = usize::MAX;
        Err(Unsuited)
    }

    #[inline(always)]
    fn next(&mut self) -> Attempt<u64> {
        let Some(&step) = self.tape.steps.get(self.at) else { return self.fail() };
        self.at += 1;
        Ok(step)
    }

    #[inline(always)]
    fn expect(&mut self, step: u64) -> Attempt {
        if self.next()? == step { Ok(()) } else { self.fail() }
    }

    #[inline(always)]
    fn is_at_end(&self) -> bool {
        self.at == self.tape.len
    }
}

const BYTE: u64 = Form::Byte as u64;
const UNSIGNED: u64 = Form::Unsigned as u64;
const SIGNED: u64 = Form::Signed as u64;
