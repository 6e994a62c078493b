#![no_main]

#[path = "../../crates/sinew/tests/it/scenes/sample.rs"]
mod sample;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| sample::check_text(bytes));
