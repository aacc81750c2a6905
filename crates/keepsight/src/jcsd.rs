//! The tracking paper's descriptor, by itself.

use crate::{Pose, Rgb, Vec3};
use keepsight_core::{ModelPoint, colour, extent, pose};
use keepsight_track::jcsd::{CpuScorer, Grid, Job, Scorer};

/// Larger objects would need cells that are too coarse to mean anything.
const MAX_SIDE: f32 = 100.0;

/// A Joint Color-Spatial Descriptor: the density of an object's points over space and eight colour ranges.
///
/// ```
/// use keepsight::{Jcsd, Pose, Vec3};
///
/// let red = Vec::from_iter((0..900).map(|n| (Vec3::new((n % 30) as f32, (n / 30) as f32, 0.0) * 0.003, [200, 0, 0])));
/// let scores = Jcsd::new(&red).unwrap().score(&red, &[Pose::identity(), Pose::translation(0.0, 0.0, 0.03)]);
/// assert!(scores[0] > 100.0 && scores[1] == 0.0);
/// ```
#[derive(Clone, Debug)]
pub struct Jcsd(Grid);

impl Jcsd {
    /// Of coloured points in the object's frame. `None` if none is finite, or if they reach beyond 100 m of its origin.
    pub fn new(points: &[(Vec3, Rgb)]) -> Option<Self> {
        let finite = points.iter().filter(|(position, _)| position.sum().is_finite());
        let points = Vec::from_iter(finite.map(|&(position, rgb)| ModelPoint { position, normal: Vec3::z(), rgb }));
        let (low, high) = extent(points.iter().map(|point| point.position));
        let mut grid = (low.amax().max(high.amax()) < MAX_SIDE).then(|| Grid::covering(low, high))?;
        let area = ModelPoint::spacing(&points).max(0.001).powi(2);
        grid.accumulate(points.iter().map(|point| (point.position, colour::ranges(point.rgb), area)));
        Some(Self(grid))
    }

    /// For each `camera_from_object`, the sum of the likelihoods of coloured points in the camera's frame.
    pub fn score(&self, points: &[(Vec3, Rgb)], poses: &[Pose]) -> Vec<f32> {
        let (points, poses) = (points.iter().copied().collect(), Vec::from_iter(poses.iter().map(pose::rigid)));
        CpuScorer::default().score(&[Job { grid: &self.0, points: &points, poses: &poses }]).concat()
    }

    /// The side of a cell, and the place of the first node.
    pub fn layout(&self) -> (f32, Vec3) {
        self.0.layout()
    }

    /// The nodes along x, y and z, and each one's eight densities, with x varying fastest.
    pub fn densities(&self) -> ([usize; 3], &[[f32; 8]]) {
        (self.0.shape(), self.0.densities())
    }
}
