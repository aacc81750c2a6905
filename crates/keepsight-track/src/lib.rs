//! Model-free 6-DoF tracking: finds objects, follows them, labels their pixels and grows their models.

mod background;
mod births;
mod camera_motion;
mod carriage;
mod closure;
mod contact;
pub mod jcsd;
mod labels;
mod moment;
mod motion;
mod particles;
mod published;
mod recognition;
mod regroup;
mod rescue;
mod roster;
mod search;
mod settings;
mod snapshot;
mod supports;
mod track;
mod tracker;

pub use labels::mark;
pub use settings::{Backend, Method, Settings};
pub use tracker::{TrackError, Tracker};
