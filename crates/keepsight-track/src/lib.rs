//! Model-free 6-DoF tracking: finds objects, follows them, labels their pixels and grows their models.

mod births;
mod camera_motion;
pub mod jcsd;
mod labels;
mod motion;
mod particles;
mod published;
mod rescue;
mod search;
mod settings;
mod track;
mod tracker;

pub use labels::mask_of;
pub use settings::{Method, Settings};
pub use tracker::{TrackError, Tracker};
