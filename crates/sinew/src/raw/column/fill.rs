//! Appending many values at once, as a load does.

use super::Column;

impl Column {
    /// Appends what `next` gives, until there are `count` or it fails.
    #[inline(always)]
    pub(crate) fn try_extend<T: 'static, E>(
        &mut self,
        count: usize,
        mut next: impl FnMut() -> Result<T, E>,
    ) -> Result<(), E> {
        self.check_type::<T>();
        self.reserve(count);
        let (data, rows) = (self.data.cast::<T>(), self.len..self.len + count);
        for row in rows {
            let value = next()?;
            // SAFETY: the type was checked, and room was made for `count` values.
            unsafe { data.add(row).write(value) };
            self.len = row + 1;
        }
        Ok(())
    }

    /// Appends values of a struct without fields. Panics on any other type.
    pub(crate) fn push_fieldless(&mut self, count: usize) {
        let (info, end) = (self.info, self.len.checked_add(count).expect("capacity overflow"));
        assert!(info.impls.fieldless);
        // A tag has no bytes and no drop, so one value stands for any number.
        let made = if info.is_tag() { count.min(1) } else { count };
        (0..made).for_each(|_| info.functions.push_fieldless(self));
        if info.is_tag() && self.len > 0 {
            self.len = end;
        }
    }
}
