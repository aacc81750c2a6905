//! Geometry on RGB-D frames: supports, clusters, the surface model and the one pose solver.

mod bounds;
mod cluster;
mod discovery;
mod likeness;
mod meshing;
mod patch;
mod ransac;
mod registration;
mod room;
mod scene;
mod sighting;
mod solver;
mod support;
mod surface;

pub use bounds::OrientedBox;
pub use cluster::Cluster;
pub use discovery::{
    Absence, Flaw, PickError, find_supports, further_supports, picked, standing_clusters, support_under_mask,
};
pub use likeness::Likeness;
pub use meshing::meshed;
pub use patch::{Kind, Patch};
pub use registration::Registration;
pub use scene::Scene;
pub use sighting::{Fit, Sighting, Sightings, Verdict};
pub use solver::{Prior, Resting, align, covariance};
pub use support::Support;
pub use surface::{SurfaceModel, Surfel};

/// A column and a row.
pub type Pixel = (usize, usize);
