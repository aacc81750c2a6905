//! Finds, follows, models and names the objects in front of an RGB-D camera, with no CAD model and no first mask.
//!
//! Give a [`Tracker`] the frames of a recording, or [`Frame`]s made from a live camera:
//!
//! ```no_run
//! use keepsight::{Settings, Tracker};
//!
//! let mut tracker = Tracker::new(Settings::default());
//! for frame in keepsight::open("kitchen")? {
//!     for object in tracker.step(&frame?)?.objects() {
//!         println!("{} is {:?} at {}", object.id, object.state, object.camera_from_object.translation);
//!     }
//! }
//! # Ok::<(), keepsight::Error>(())
//! ```
//!
//! To name an object, learn it once and give an [`Identifier`] a few views:
//!
//! ```no_run
//! use keepsight::{Decision, Identifier, IdentifySettings, LearnOptions};
//!
//! let mug = keepsight::learn("mug", &["mug.obj"], &LearnOptions::default())?;
//! keepsight::add_to_library("kitchen.ksl".as_ref(), mug, false)?;
//!
//! let mut identifier = Identifier::new(keepsight::open_library("kitchen.ksl")?, IdentifySettings::default());
//! for frame in keepsight::open("walk")? {
//!     let belief = identifier.step(&frame?);
//!     if belief.decision == Decision::Identified {
//!         println!("{:?} at {:?}", belief.best, belief.camera_from_model);
//!         break;
//!     }
//! }
//! # Ok::<(), keepsight::Error>(())
//! ```
//!
//! [`sim`] makes frames without a camera:
//!
//! ```
//! use keepsight::sim::{Simulation, Staging, Thing};
//! use keepsight::{Settings, Tracker};
//!
//! let simulation = Simulation::new(Thing::samples(0), 0);
//! let shot = simulation.shoot(&Staging::still(&simulation.things), 0.0)?;
//! let result = Tracker::new(Settings::default()).step(&shot.frame)?;
//! assert_eq!(result.objects().len(), 4);
//! # Ok::<(), keepsight::Error>(())
//! ```
//!
//! Lengths are metres and angles radians. The camera frame has x right, y down and z forward.

mod finder;
mod inquiry;
mod learning;
mod naming;
mod outputs;
mod run;
pub mod sim;
mod tracker;

pub use finder::{Focus, mask_of_picks};
pub use inquiry::Inquiry;
pub use keepsight_core::{
    Atlas, AtlasObject, Bearing, Belief, Camera, Decision, Event, Frame, FrameError, FrameResult, Id, Identity, Image,
    Insight, LearnedObject, Mesh, Model, ModelPoint, NextView, ObjectResult, Paint, Pick, Portrait, Pose, Rgb,
    RingView, State, Study, Vec3, Workspace,
};
pub use keepsight_geometry::{Absence, Flaw, PickError};
pub use keepsight_identify::published::States;
pub use keepsight_identify::{
    Descriptor, IdentifyMethod, IdentifySettings, LearnError, Lesson, Library, Reach, Unusable, View,
};
pub use keepsight_io::{
    BeliefWriter, CameraInfo, DepthCameraInfo, FileError, Info, ObjectSummary, Origin, ReadOptions, Recording,
    ResultWriter, Slice, StreamInfo, Summary, inspect, overlay, read_library, read_mask,
};
pub use keepsight_track::{Method, Settings, TrackError};
pub use learning::{LearnOptions, add_to_library, learn, learn_model, remove_from_library, rename_in_library};
pub use naming::{Describer, Description, Identifier, open_library, write_library_report};
pub use run::{Outcome, Run};
use std::path::Path;
pub use tracker::Tracker;

/// Anything that can go wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// The parts given do not make a frame.
    #[error(transparent)]
    Frame(#[from] FrameError),
    /// A frame could not be tracked.
    #[error(transparent)]
    Track(#[from] TrackError),
    /// An object could not be learned.
    #[error(transparent)]
    Learn(#[from] LearnError),
    /// A [`Run`] was given no frame.
    #[error("there is no frame to track")]
    NoFrames,
    /// The caller ended a [`Run`] early.
    #[error("interrupted")]
    Interrupted,
}

/// Opens a recording with the default [`ReadOptions`].
pub fn open(path: impl AsRef<Path>) -> Result<Recording, FileError> {
    Recording::open(path.as_ref(), &ReadOptions::default())
}

/// Reads [`Settings`] or [`IdentifySettings`] from a TOML file. What it leaves out keeps its default.
pub fn read_settings<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    toml::from_str(&keepsight_io::read_small_text(path)?).map_err(|error| FileError::new(path, error))
}
