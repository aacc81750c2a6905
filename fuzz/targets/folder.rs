//! Calibration, TUM lists and NumPy arrays, each beside a frame that then uses it.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| keepsight_fuzz::folder(data));
