//! Seeded properties of each parser: known content comes back, and no damage makes a panic.

mod bags;
mod calibration;
mod clouds;
mod registration;

use keepsight_core::Frame;
use keepsight_io::{FileError, Info, ReadOptions, Recording, inspect};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// A file in a folder of its own.
struct Saved(PathBuf, TempDir);

impl Saved {
    fn new(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join(name), content).unwrap();
        Self(folder.path().join(name), folder)
    }

    fn info(&self) -> Result<Info, FileError> {
        inspect(&self.0, &ReadOptions::default(), true)
    }

    fn frames(&self) -> Result<Vec<Frame>, FileError> {
        Recording::open(&self.0, &ReadOptions { masks: true, ..Default::default() })?.collect()
    }
}

/// The name and the content of each sample file.
fn samples() -> Vec<(String, Vec<u8>)> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples")).unwrap();
    let read =
        |entry: std::fs::DirEntry| (entry.file_name().into_string().unwrap(), std::fs::read(entry.path()).unwrap());
    let mut samples = Vec::from_iter(entries.map(Result::unwrap).map(read));
    samples.sort();
    samples
}

#[test]
fn every_sample_opens() {
    for (name, bytes) in samples() {
        Saved::new(&name, bytes).info().unwrap();
    }
}

proptest! {
    #![proptest_config(config(3000))]

    #[test]
    fn a_damaged_file_is_read_or_is_named_in_the_error(
        sample: Index,
        edits in prop::collection::vec((any::<Index>(), prop_oneof![Just(0), Just(255), Just(b'9'), any::<u8>()], 1..9usize), 1..4),
    ) {
        let (name, mut bytes) = sample.get(&samples()).clone();
        for (place, value, count) in edits {
            let start = place.index(bytes.len());
            bytes.iter_mut().skip(start).take(count).for_each(|byte| *byte = value);
        }
        let file = Saved::new(&name, bytes);
        if let Err(error) = file.info() {
            prop_assert!(error.path.starts_with(file.1.path()) && !error.problem.is_empty());
        }
    }
}
