//! The identification paper's method: its descriptor, a Gaussian for each object and view, and its particle filter.

mod gaussians;
mod sir;

use crate::heat::{Graph, Kernel, STATIONS};
pub(crate) use gaussians::Gaussians;
pub use gaussians::States;
use keepsight_core::Portrait;
pub(crate) use sir::Sir;

/// The Partial View Heat Kernel: the boundary's temperature at t = 1 / λ₂, at even steps of its length.
///
/// It is multiplied by the number of vertices, so that it does not depend on how finely the view was sampled.
pub fn pvhk(portrait: &Portrait) -> [f32; STATIONS] {
    let graph = Graph::published(portrait);
    graph.along_boundary(&Kernel::of(&graph).temperatures(graph.vertices.len(), 1.0), |a, b| (a.point - b.point).norm())
}
