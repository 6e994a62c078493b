//! Moving a value between two columns, for a caller that lacks its type.

use super::Column;
use std::ptr;

impl Column {
    /// Moves another column's last value to the end of this one. Panics unless it has one, of this type.
    #[inline]
    pub(crate) fn push_last_of(&mut self, other: &mut Column) {
        assert!(other.info == self.info && other.len > 0);
        self.reserve(1);
        // SAFETY: the value is live and of this type, room was made, and the other column forgets it.
        unsafe {
            self.push_from(other.row_ptr(other.len - 1));
            other.forget_row(other.len - 1);
        }
    }

    /// Exchanges a row with another column's first. Panics unless both are there, and of one type.
    pub(crate) fn swap_with_first_of(&mut self, row: usize, other: &mut Column) {
        assert!(other.info == self.info && other.len > 0 && row < self.len);
        self.dirty.mark_mut(row);
        other.dirty.mark_mut(0);
        // SAFETY: both are live values of one type, in different columns.
        unsafe { ptr::swap_nonoverlapping(self.row_ptr(row), other.data, self.size) };
    }
}
