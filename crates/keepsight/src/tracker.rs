//! Tracking, and naming what is tracked.

use crate::{Frame, FrameResult, Library, Model, Settings, TrackError};
use keepsight_identify::Namer;
use std::sync::Arc;
use std::time::Instant;

/// Finds the objects in a stream of frames, follows each in 6 DoF, and names those that are in its library.
///
/// It works on rayon's current thread pool, and gives the same result on any number of threads.
pub struct Tracker {
    tracker: keepsight_track::Tracker,
    namer: Option<Namer>,
}

impl Tracker {
    /// A tracker that has seen nothing yet, and names nothing.
    pub fn new(settings: Settings) -> Self {
        Self { tracker: keepsight_track::Tracker::new(settings), namer: None }
    }

    /// Names objects from this library from now on.
    pub fn set_library(&mut self, library: Option<Arc<Library>>) {
        self.namer = library.map(Namer::new);
    }

    /// Takes the next frame. If the first one carries a mask, only the objects in it are followed, with its values as ids.
    pub fn step(&mut self, frame: &Frame) -> Result<FrameResult, TrackError> {
        let start = Instant::now();
        rayon::scope(|_| {
            let mut result = self.tracker.step(frame)?;
            if let Some(namer) = &mut self.namer {
                namer.name(&self.tracker.scene(frame), &mut result);
            }
            Ok(FrameResult { compute_ms: 1e3 * start.elapsed().as_secs_f64(), ..result })
        })
    }

    /// The surface seen so far of each object, by rising id.
    pub fn models(&self) -> Vec<Model> {
        self.tracker.models()
    }

    /// Whether the latest frame showed a plane for objects to stand on.
    pub fn sees_support(&self) -> bool {
        self.tracker.sees_support()
    }
}
