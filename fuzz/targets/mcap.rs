//! MCAP files, and the CDR messages in them.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| keepsight_fuzz::files(&["a.mcap"], data));
