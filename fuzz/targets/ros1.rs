//! ROS 1 bags, and the messages in them.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| keepsight_fuzz::files(&["a.bag"], data));
