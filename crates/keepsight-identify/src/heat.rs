//! Heat spreading over a partial view.

mod cholesky;
mod graph;
mod kernel;

pub use graph::{Graph, STATIONS, Vertex};
pub use kernel::Kernel;
