//! Each command, as calls of the public API.

mod info;
mod naming;
#[cfg(feature = "ros")]
mod ros;
mod tracking;

use crate::console;
use anyhow::Result;
pub use info::info;
use keepsight::{Origin, ReadOptions, Recording};
pub use naming::{describe, identify, learn, library};
#[cfg(feature = "ros")]
pub use ros::ros;
use std::path::Path;
pub use tracking::{demo, simulate, track};

/// Opens a recording, and tells the user what was chosen for them.
fn open(input: &Path, options: &ReadOptions) -> Result<Recording> {
    let recording = Recording::open(input, options)?;
    introduce(input, recording.origin());
    Ok(recording)
}

fn introduce(input: &Path, origin: &Origin) {
    if origin.camera_frame.is_some() {
        let colour = origin.colour.as_ref().map(|topic| format!(" and {topic}")).unwrap_or_default();
        console::note(&format!("Reading {}{colour}. The world frame is {}.", origin.depth, info::world(origin)));
    }
    console::warn(input, origin.notes());
}
