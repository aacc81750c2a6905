//! A simulated RGB-D camera: a rasteriser, the Kinect's noise, and table-top scenes to point it at.

mod discs;
pub mod kinect;
mod props;
mod raster;
mod script;
pub mod shapes;
mod simulation;

pub use discs::Discs;
pub use props::Thing;
pub use raster::{Body, Rendering, render, world_from_lit_camera};
pub use script::{Grip, Gripper, Script, Staging};
pub use simulation::{HAND_LABEL, Shot, Simulation};
