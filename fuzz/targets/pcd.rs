//! PCD files, and the fitting of their cameras.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| keepsight_fuzz::files(&["a.pcd"], data));
