//! Each command, as calls of the public API.

mod naming;
mod tracking;

use crate::console;
use anyhow::Result;
use keepsight::{ReadOptions, Recording};
pub use naming::{describe, identify, learn, library};
use std::path::Path;
pub use tracking::{demo, simulate, track};

fn open(input: &Path, options: &ReadOptions) -> Result<Recording> {
    let recording = Recording::open(input, options)?;
    for warning in recording.warnings() {
        console::note(&format!("warning: {}: {warning}", input.display()));
    }
    Ok(recording)
}
