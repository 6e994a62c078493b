#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    sinew_fuzz::check(bytes);
    // Hardly any mutation passes the integrity check, so the input also gets a true length and hash.
    if let Some(tree) = bytes.get(20..bytes.len().saturating_sub(8)) {
        sinew_fuzz::check(&sinew_fuzz::sample::sealed_as(if bytes[8] == 1 { 1 } else { 2 }, tree));
    }
});
