//! ROS 2 bags in SQLite.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| keepsight_fuzz::files(&["a.db3"], data));
