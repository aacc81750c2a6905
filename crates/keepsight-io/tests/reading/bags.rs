//! The samples' content is stated in `tests/recordings/write_samples.py`, at the repository's root.

use super::{Frame, Index, Saved, config, samples};
use proptest::prelude::*;

const FRAMES: usize = 4;

fn bags() -> Vec<(String, Vec<u8>)> {
    samples().into_iter().filter(|(name, _)| ["mcap", "db3", "bag"].iter().any(|end| name.ends_with(end))).collect()
}

fn assert_true_to(frame: &Frame, n: usize) {
    assert_eq!(frame.stamp_ns(), 1_700_000_000_000_000_000 + n as i64 * 33_000_000);
    assert_eq!([frame.camera().fx, frame.camera().cx, frame.camera().cy], [9.0, 3.5, 2.5]);
    for (x, y) in frame.camera().rect().pixels(1) {
        let millimetres = if x + y == 0 { 0 } else { 1000 + 10 * x + y + n };
        assert!((frame.depth()[(x, y)] - millimetres as f32 / 1000.0).abs() < 1e-6);
        assert!(frame.colour().is_none_or(|colour| colour[(x, y)] == [10 * x as u8, 20 * y as u8, n as u8]));
    }
}

#[test]
fn each_container_and_encoding_gives_what_was_written() {
    for (name, bytes) in bags() {
        let frames = Saved::new(&name, bytes).frames().unwrap();
        assert_eq!(frames.len(), FRAMES, "{name}");
        for (n, frame) in frames.iter().enumerate() {
            assert_true_to(frame, n);
            assert!(frame.colour().is_some());
            assert_eq!(frame.world_from_camera().unwrap().translation.x, n as f64 / 100.0, "{name}");
        }
    }
}

#[test]
fn a_ros_1_bag_that_was_never_closed_gives_all_its_frames() {
    let (name, mut bytes) = bags().into_iter().find(|(name, _)| name == "bag.bag").unwrap();
    let after =
        |bytes: &[u8], text: &[u8]| bytes.windows(text.len()).position(|found| found == text).unwrap() + text.len();
    // The recorder leaves the place of the index and the last chunk's two lengths at zero.
    let (index, size) = (after(&bytes, b"index_pos="), after(&bytes, b"size="));
    let length = u32::from_le_bytes(bytes[size..size + 4].try_into().unwrap()) as usize;
    bytes[index..index + 8].fill(0);
    bytes[size..size + 8].fill(0);
    bytes.truncate(size + 8 + length);
    assert_eq!(Saved::new(&name, bytes).frames().unwrap().len(), FRAMES);
}

proptest! {
    #![proptest_config(config(600))]

    #[test]
    fn a_longer_piece_of_a_bag_gives_no_fewer_frames_and_all_are_true(sample: Index, cuts: [Index; 2]) {
        let (name, bytes) = sample.get(&bags()).clone();
        let mut lengths = cuts.map(|cut| cut.index(bytes.len()));
        lengths.sort();
        let [shorter, longer] = lengths.map(|length| Saved::new(&name, &bytes[..length]).frames().unwrap_or_default());
        prop_assert!(shorter.len() <= longer.len(), "{name} at {lengths:?}");
        longer.iter().enumerate().for_each(|(n, frame)| assert_true_to(frame, n));
    }
}
