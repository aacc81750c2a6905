//! Where a recording's frames come from, and what was lost on the way.

use serde::Serialize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// How a recording is read. Its clones share the counts of what is lost.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Origin {
    /// The file or folder.
    #[serde(skip)]
    pub path: PathBuf,
    /// The container or folder layout.
    pub format: &'static str,
    /// The topic or the files of depth.
    pub depth: String,
    /// Those of colour, if it is apart from the depth.
    pub colour: Option<String>,
    /// The topics or files that the calibration comes from.
    pub calibration: Vec<String>,
    /// The name of the camera's frame, where the input has one.
    pub camera_frame: Option<String>,
    /// The name of the world frame, where it comes from tf.
    pub world_frame: Option<String>,
    /// Whether the camera's motion is the input's, and is not found from the images.
    pub has_odometry: bool,
    #[serde(skip)]
    pub(crate) notes: Vec<String>,
    #[serde(skip)]
    pub(crate) tally: Tally,
}

impl Origin {
    /// What was noticed on opening.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What has been lost in the frames that were read so far.
    pub fn losses(&self) -> Vec<String> {
        let counts = self.tally.0.iter().map(|count| count.load(Ordering::Relaxed));
        let lines = counts.zip(Loss::WORDS).filter(|(count, _)| *count > 0);
        lines
            .map(|(count, words)| format!("{count} depth image{} {words}", if count == 1 { "" } else { "s" }))
            .collect()
    }

    /// The notes and the losses.
    pub fn warnings(&self) -> Vec<String> {
        [self.notes.clone(), self.losses()].concat()
    }
}

#[derive(Clone, Copy)]
pub enum Loss {
    NoColour,
    NoPose,
    OutOfOrder,
    Overtaken,
    NotReceived,
}

impl Loss {
    const WORDS: [&str; 5] = [
        "had no colour image near in time, and went without",
        "had no pose on tf, and could not be used; --ignore-odometry reads those too",
        "came after a later one, and could not be used",
        "had to be dropped for a newer one",
        "went missing on the network; if that goes on, raise net.core.rmem_max or use compressed topics",
    ];
}

#[derive(Clone, Debug, Default)]
pub struct Tally(Arc<[AtomicU64; Loss::WORDS.len()]>);

impl Tally {
    pub fn add(&self, loss: Loss) {
        self.add_several(loss, 1);
    }

    pub fn add_several(&self, loss: Loss, count: u64) {
        self.0[loss as usize].fetch_add(count, Ordering::Relaxed);
    }
}
