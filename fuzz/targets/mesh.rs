//! PLY, STL and OBJ files.
#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| keepsight_fuzz::files(&["a.ply", "a.stl", "a.obj"], data));
