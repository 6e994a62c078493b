//! The quickest way for the commonest values: structs and tuples of numbers.
//!
//! Walking a shape's tree costs far more than moving a few floats. But a shape without choices, lists or texts is the
//! same calls in the same order for every value. So it is boiled down to a [`Tape`]: a hash of those calls, and how each
//! number is stored. A value hashes its own calls as it goes, which the compiler mostly works out beforehand, and the
//! two are compared once.
//!
//! A tape is made from a shape that a value has just passed through the general way, which has compared the names. Any
//! value that departs from it goes the general way too, so the bytes are always the same.

mod de;
mod ser;

pub(super) use de::read;
pub(super) use ser::{TapeRoom, write};

use std::sync::atomic::Ordering::Relaxed;

use super::shape::{Form, Node};
use super::{Attempt, Unsuited};

/// The most numbers in a value, and the most tuples and records.
const MAX_PARTS: usize = 128;
/// Fewer values do not repay making a tape.
pub(super) const FEWEST_VALUES: usize = 8;

/// A hash of some calls. Nothing in a value's data goes into it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Calls(u64);

impl Calls {
    /// A scalar, or the start of a tuple or a record of `len`. Every integer counts as `Unsigned`, and every float as `F32`.
    #[inline(always)]
    fn note(&mut self, form: Form, len: usize) {
        // Codes that are not evenly spaced, so that two changes do not cancel out.
        let code = (form as u32 + 1).wrapping_mul(0x9e37_79b9).wrapping_pow(3) >> 1;
        self.0 = self.0.wrapping_mul(9).wrapping_add(u64::from(code) + ((len as u64) << 36));
    }

    #[inline(always)]
    fn note_end(&mut self) {
        self.note(Form::Unseen, 0);
    }

    /// A field's name, or a struct's list of them, which is known again by its address.
    #[inline(always)]
    fn note_names(&mut self, address: usize, len: usize) {
        let names = (address as u64).wrapping_add((len as u64) << 48);
        self.0 = (self.0 ^ names).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}

pub(super) struct Tape {
    calls: Calls,
    /// The form of each integer, in turn.
    integers: [Form; MAX_PARTS],
    /// A bit for each float, in turn, which is set if it takes 8 bytes.
    wide_floats: u128,
}

/// How much of each kind a tape has taken.
#[derive(Default)]
struct TapeTally {
    scalars: usize,
    integers: usize,
    floats: usize,
    opened: usize,
}

impl Tape {
    /// `None` unless the shape is flat and short.
    fn new(root: &Node, is_for_writing: bool) -> Option<Tape> {
        let mut tape = Tape { calls: Calls::default(), integers: [Form::Unseen; MAX_PARTS], wide_floats: 0 };
        tape.add(root, is_for_writing, &mut TapeTally::default()).map(|()| tape)
    }

    pub fn for_writing(root: &Node) -> Option<Tape> {
        Tape::new(root, true)
    }

    pub fn for_reading(root: &Node) -> Option<Tape> {
        Tape::new(root, false)
    }

    fn add(&mut self, node: &Node, is_for_writing: bool, tally: &mut TapeTally) -> Option<()> {
        use Form::*;
        let count = if matches!(node.form, Tuple | Record) { &mut tally.opened } else { &mut tally.scalars };
        *count = Some(*count + 1).filter(|&count| count <= MAX_PARTS)?;
        match node.form {
            Bool | Handle => self.calls.note(node.form, 0),
            F32 | F64 => {
                self.calls.note(F32, 0);
                self.wide_floats |= u128::from(node.form == F64) << tally.floats;
                tally.floats += 1;
            }
            Byte | Unsigned | Signed => {
                self.calls.note(Unsigned, 0);
                self.integers[tally.integers] = node.form;
                tally.integers += 1;
            }
            Tuple | Record => {
                self.calls.note(node.form, node.parts.len());
                if node.form == Record && !is_for_writing {
                    self.calls.note_names(node.notes.fields.load(Relaxed), 0);
                }
                for part in &node.parts {
                    if node.form == Record && is_for_writing {
                        let name = part.notes.name?;
                        self.calls.note_names(name.as_ptr().addr(), name.len());
                    }
                    self.add(part, is_for_writing, tally)?;
                }
                self.calls.note_end();
            }
            _ => return None,
        }
        Some(())
    }
}

/// How far one value has got along a tape. Its methods are small, so that a type from another module is inlined too.
struct TapeHead<'a> {
    tape: &'a Tape,
    calls: Calls,
    integers: usize,
    /// The bit of the next float, and those of the floats that were `f32`s.
    float: u128,
    narrow_floats: u128,
    /// Past the limit once it has failed.
    opened: usize,
}

impl TapeHead<'_> {
    #[inline(always)]
    fn new(tape: &Tape) -> TapeHead<'_> {
        TapeHead { tape, calls: Calls::default(), integers: 0, float: 1, narrow_floats: 0, opened: 0 }
    }

    /// It also goes off the tape for good, since a type may drop the error.
    #[inline(always)]
    fn fail<T>(&mut self) -> Attempt<T> {
        std::hint::cold_path();
        self.opened = MAX_PARTS + 1;
        Err(Unsuited)
    }

    #[inline(always)]
    fn integer(&mut self) -> Form {
        self.calls.note(Form::Unsigned, 0);
        self.integers = self.integers.wrapping_add(1);
        self.tape.integers[self.integers.wrapping_sub(1) % MAX_PARTS]
    }

    #[inline(always)]
    fn f32(&mut self) {
        self.narrow_floats |= self.float;
        self.f64();
    }

    /// Whether it takes 8 bytes.
    #[inline(always)]
    fn f64(&mut self) -> bool {
        self.calls.note(Form::F32, 0);
        let is_wide = self.tape.wide_floats & self.float != 0;
        self.float <<= 1;
        is_wide
    }

    /// The limit keeps a value that contains itself off the stack.
    #[inline(always)]
    fn open(&mut self, form: Form, len: usize) -> Attempt {
        if self.opened >= MAX_PARTS || len > MAX_PARTS {
            return self.fail();
        }
        self.opened += 1;
        self.calls.note(form, len);
        Ok(())
    }

    #[inline(always)]
    fn is_at_end(&self) -> bool {
        self.calls == self.tape.calls
            && self.narrow_floats & self.tape.wide_floats == 0
            && self.opened <= MAX_PARTS
    }
}
