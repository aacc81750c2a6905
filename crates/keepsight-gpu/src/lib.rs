//! Scores pose hypotheses on any vendor's GPU, through wgpu.
//!
//! [`Gpu`] runs one batch, and may fail. [`Switch`] is the tracker's scorer: it gives each batch to the GPU or the CPU.

mod batch;
mod device;
mod switch;

pub use device::{Adapters, Gpu};
pub use switch::Switch;

/// Why the GPU gave no scores.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is none to use.
    #[error("no GPU could be opened; install its Vulkan driver, or use the backend cpu: {0}")]
    NoDevice(String),
    /// The batch is past the device's limits. Smaller ones still work.
    #[error("the batch is too large for the GPU")]
    TooLarge,
    /// The device is of no more use.
    #[error("the GPU failed: {0}")]
    Lost(String),
}
