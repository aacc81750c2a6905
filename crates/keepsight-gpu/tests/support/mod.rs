//! Seeded random jobs.

use keepsight_core::{Rgb, Rigid, Vec3, colour, pose, random};
use keepsight_track::jcsd::{Grid, Job, Points};
use rand::RngExt;

pub struct Case {
    pub grid: Grid,
    pub points: Points,
    pub poses: Vec<Rigid>,
}

impl Case {
    /// An egg of random size and place, half a metre from the camera. One point in eight is a stray, often off the grid.
    pub fn new(seed: u64, point_count: usize, pose_count: usize) -> Self {
        let mut rng = random::stream(seed, 0, 0);
        let mut within = |reach: f32| Vec3::from_fn(|_, _| rng.random_range(-reach..reach));
        let (radii, middle) = (within(0.03).add_scalar(0.07), within(0.05));
        let truth = pose::nudged(&Rigid::identity(), &Vec3::new(0.1, 0.0, 0.5), &within(2.0));
        let on_egg = |direction: Vec3| -> (Vec3, Rgb) {
            let direction = direction.normalize();
            (middle + direction.component_mul(&radii), colour::rounded(&(direction * 127.0).add_scalar(128.0)))
        };
        let mut grid = Grid::covering(middle - radii, middle + radii);
        grid.accumulate((0..4096).map(|_| on_egg(within(1.0))).map(|(at, rgb)| (at, colour::ranges(rgb), 2e-5)));
        let points = (0..point_count).map(|number| {
            let (at, rgb) = on_egg(within(1.0));
            (pose::apply(&truth, &(at + within(if number % 8 == 7 { 0.3 } else { 0.002 }))), rgb)
        });
        let points = points.collect();
        let poses = (0..pose_count).map(|_| pose::nudged(&truth, &within(0.01), &within(0.1))).collect();
        Self { grid, points, poses }
    }

    pub fn job(&self) -> Job<'_> {
        Job { grid: &self.grid, points: &self.points, poses: &self.poses }
    }
}
