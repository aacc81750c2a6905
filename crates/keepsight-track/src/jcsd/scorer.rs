use super::{Grid, Points};
use fearless_simd::{Level, dispatch, f32x8, i32x8, prelude::*};
use fearless_simd_macros::simd;
use keepsight_core::Rigid;
use rayon::prelude::*;

/// Point-hypotheses in one thread's share of a job: some tens of microseconds, which is worth handing over.
const SHARE: usize = 16_384;

/// The hypotheses of one object.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    /// The object's descriptor.
    pub grid: &'a Grid,
    /// What the camera saw near it.
    pub points: &'a Points,
    /// The hypotheses, each a `camera_from_object`.
    pub poses: &'a [Rigid],
}

/// Evaluates pose hypotheses. All objects come in one batch, so that a back end can submit them together.
pub trait Scorer: Send + Sync {
    /// For each job and each of its poses, the sum of the points' likelihoods.
    fn score(&self, jobs: &[Job]) -> Vec<Vec<f32>>;
}

/// Scores on all threads, with the best SIMD that the processor has.
#[derive(Clone, Copy, Debug)]
pub struct CpuScorer {
    /// The instruction set.
    pub level: Level,
}

impl Default for CpuScorer {
    fn default() -> Self {
        Self { level: Level::new() }
    }
}

impl Scorer for CpuScorer {
    fn score(&self, jobs: &[Job]) -> Vec<Vec<f32>> {
        let score_job = |job: &Job| {
            let poses = job.poses.par_iter().with_min_len((SHARE / job.points.len().max(1)).max(1));
            poses.map(|pose| dispatch!(self.level, simd => score(simd, job.grid, job.points, pose))).collect()
        };
        jobs.par_iter().map(score_job).collect()
    }
}

/// Eight points are moved into the grid at once. Then each one's eight colour densities are one vector.
#[simd]
fn score<S: Simd>(simd: S, grid: &Grid, points: &Points, camera_from_object: &Rigid) -> f32 {
    let object_from_camera = camera_from_object.inverse();
    let turn = object_from_camera.rotation.matrix() / grid.cell;
    let shift = object_from_camera.translation.vector / grid.cell - grid.origin;
    let zero = f32x8::splat(simd, 0.0);
    let mut sum = zero;
    for block in &points.blocks {
        let [x, y, z] = &block.position;
        let (x, y, z) =
            (f32x8::load_array_ref(simd, x), f32x8::load_array_ref(simd, y), f32x8::load_array_ref(simd, z));
        let (mut node, mut inside, mut fractions) = (zero, zero.simd_eq(zero), [[0.0; 8]; 3]);
        for axis in [2, 1, 0] {
            let cells = x.mul_add(turn[(axis, 0)], y.mul_add(turn[(axis, 1)], z.mul_add(turn[(axis, 2)], shift[axis])));
            let (whole, nodes) = (cells.floor(), grid.shape[axis] as f32);
            inside &= cells.simd_ge(0.0) & cells.simd_lt(nodes - 1.0);
            node = node.mul_add(nodes, whole);
            fractions[axis] = (cells - whole).to_array();
        }
        let (nodes, mut lanes) = (node.to_int::<i32x8<S>>().to_array(), inside.to_bitmask());
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize % 8;
            lanes &= lanes - 1;
            let fraction = [fractions[0][lane], fractions[1][lane], fractions[2][lane]];
            let densities = grid.interpolate(simd, nodes[lane] as usize, fraction);
            sum = densities.mul_add(f32x8::load_array_ref(simd, &block.ranges[lane]), sum);
        }
    }
    sum.reduce_sum()
}
