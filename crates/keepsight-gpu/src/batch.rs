//! A round's jobs, laid out as `score.wgsl` reads them.

use bytemuck::{Pod, Zeroable};
use keepsight_track::jcsd::{Grid, Job};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Point {
    position: [f32; 4],
    ranges: [f32; 8],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    shape: [u32; 3],
    first_node: u32,
    first_point: u32,
    point_count: u32,
    padding: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Hypothesis {
    rows: [[f32; 4]; 3],
    job: u32,
    padding: [u32; 3],
}

/// All but the grids. It keeps its room from one round to the next.
#[derive(Default)]
pub struct Batch {
    points: Vec<Point>,
    headers: Vec<Header>,
    hypotheses: Vec<Hypothesis>,
}

impl Batch {
    /// The bytes that the largest part would have.
    pub fn largest_part(jobs: &[Job]) -> usize {
        let total = |count: fn(&Job) -> usize| jobs.iter().map(count).sum::<usize>();
        (total(|job| job.points.len()) * size_of::<Point>()).max(total(|job| job.poses.len()) * size_of::<Hypothesis>())
    }

    /// Returns the points, the jobs and the hypotheses.
    pub fn pack(&mut self, jobs: &[Job], first_node: impl Fn(&Grid) -> u32) -> [&[u8]; 3] {
        self.points.clear();
        self.headers.clear();
        self.hypotheses.clear();
        for (number, job) in (0..).zip(jobs) {
            self.headers.push(Header {
                shape: job.grid.shape().map(|nodes| nodes as u32),
                first_node: first_node(job.grid),
                first_point: self.points.len() as u32,
                point_count: job.points.len() as u32,
                padding: [0; 2],
            });
            let points = job.points.iter();
            self.points.extend(points.map(|(at, ranges)| Point { position: at.push(1.0).into(), ranges }));
            self.hypotheses.extend(job.poses.iter().map(|pose| Hypothesis {
                rows: job.grid.cells_from_camera(pose).transpose().into(),
                job: number,
                padding: [0; 3],
            }));
        }
        use bytemuck::cast_slice as bytes;
        [bytes(&self.points), bytes(&self.headers), bytes(&self.hypotheses)]
    }
}
