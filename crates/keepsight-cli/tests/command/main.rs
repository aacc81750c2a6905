//! The command as users call it, on folders that the tests write.

mod inputs;
mod naming;
mod outputs;
mod pointing;
mod simulator;

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const FRAMES: usize = 6;
const CAM_K: &str = "525 0 319.5\n0 525 239.5\n0 0 1\n";

/// A scratch folder to run in, with a short simulated BOP scene in `scene`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.succeeds(&format!("simulate --out scene --script orbit --odometry --count {FRAMES}"));
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Returns the exit code and standard error.
    fn run(&self, line: &str) -> (i32, String) {
        let output =
            assert_cmd::cargo::cargo_bin_cmd!("keepsight").current_dir(&self.0).args(line.split(' ')).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
    }

    fn succeeds(&self, line: &str) -> String {
        let (code, errors) = self.run(line);
        assert_eq!(code, 0, "{line}: {errors}");
        errors
    }

    fn fails(&self, line: &str, code: i32, words: &[&str]) {
        let (found, errors) = self.run(line);
        assert!(found == code && words.iter().all(|word| errors.contains(word)), "{line} gave {found}: {errors}");
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    fn lines(&self, name: &str) -> Vec<Value> {
        serde_json::Deserializer::from_slice(&self.read(name)).into_iter().map(Result::unwrap).collect()
    }

    /// Runs `track` into `out`, and returns the lines of `tracks.jsonl`.
    fn track(&self, words: &str) -> Vec<Value> {
        self.succeeds(&format!("track {words} --out out"));
        self.lines("out/tracks.jsonl")
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

fn grey16(path: &Path) -> image::ImageBuffer<image::Luma<u16>, Vec<u16>> {
    image::open(path).unwrap().as_luma16().unwrap().clone()
}

fn numbers(nested: &Value) -> Vec<f64> {
    nested.as_array().map_or_else(|| vec![nested.as_f64().unwrap()], |items| items.iter().flat_map(numbers).collect())
}
