//! Takes the samples of one round.

use std::hint::black_box;
use std::ops::Range;
use std::time::Instant;

use crate::heap;
use crate::workload::Spec;

/// Handed to a case, which sets up its world and then marks the part that counts.
pub struct Clock {
    spec: Spec,
    samples: Vec<f64>,
    fault: Option<String>,
}

impl Clock {
    pub fn new(spec: Spec) -> Self {
        Self { spec, samples: Vec::with_capacity(spec.samples), fault: None }
    }

    /// Times one pass. Its result is dropped by the caller, off the clock.
    #[inline(never)]
    pub fn time<T>(&mut self, pass: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = black_box(black_box(pass)());
        self.samples.push(start.elapsed().as_nanos() as f64 / self.spec.units as f64);
        result
    }

    /// Takes all of the round's samples from a pass that can run again and again.
    #[inline(never)]
    pub fn repeat(&mut self, mut pass: impl FnMut()) {
        let passes = self.spec.passes;
        // The first, unsampled turn fills caches and builds whatever is built lazily.
        for turn in 0..=self.spec.samples {
            let start = Instant::now();
            for _ in 0..passes {
                black_box(&mut pass)();
            }
            if turn > 0 {
                self.samples.push(start.elapsed().as_nanos() as f64 / (passes * self.spec.units) as f64);
            }
        }
    }

    /// One number per sample, for a case that has work to do off the clock between its passes.
    pub fn frames(&self) -> Range<usize> {
        0..self.spec.samples
    }

    /// Samples the heap that `build`'s result holds, in place of a time.
    pub fn weigh<T>(&mut self, build: impl FnOnce() -> T) -> T {
        let before = heap::bytes_in_use();
        let result = black_box(build());
        self.samples.push(heap::bytes_in_use().saturating_sub(before) as f64 / self.spec.units as f64);
        result
    }

    /// Samples an amount, such as a size, in place of a time.
    pub fn count(&mut self, amount: usize) {
        self.samples.push(amount as f64 / self.spec.units as f64);
    }

    /// Fails the run unless a checksum has its known value.
    pub fn expect(&mut self, what: &str, found: u64, expected: u64) {
        if found != expected {
            self.fault = Some(format!("{what} is {found}, not {expected}"));
        }
    }

    pub fn taken(&self) -> usize {
        self.samples.len()
    }

    /// The round's value, or the expectation that failed.
    pub fn finish(mut self) -> Result<f64, String> {
        self.fault.map_or_else(|| Ok(median(&mut self.samples)), Err)
    }
}

pub fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
