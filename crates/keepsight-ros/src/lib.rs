//! The live ROS 2 node. It speaks DDS itself, so it needs no ROS install.

mod camera;
mod dds;
mod names;
mod node;
mod outlets;
mod services;

pub use names::Names;
pub use node::{Node, Notice};

/// Why the node cannot start or go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The library or the calibration cannot be read.
    #[error(transparent)]
    File(#[from] keepsight::FileError),
    /// The settings cannot be used.
    #[error(transparent)]
    Track(#[from] keepsight::TrackError),
    /// A name, a rule or a variable is wrong.
    #[error("{0}")]
    Setting(String),
    /// The network cannot be used.
    #[error("DDS: {0}")]
    Network(#[from] rustdds::dds::CreateError),
}
