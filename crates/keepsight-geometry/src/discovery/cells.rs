//! The heaps as a grid of smoothed points, each with its normal and how sharply the surface folds inwards there.

use crate::{Cluster, Pixel, Scene};
use keepsight_core::{Image, Rect, Rgb, Vec3};

/// A fold is measured between the points this far to either side: past a camera's rounding of it, and its noise.
const FOLD_REACH: f32 = 0.011;

pub struct Cell {
    pub pixel: Pixel,
    pub point: Vec3,
    pub normal: Vec3,
    pub rgb: Rgb,
    pub heap: usize,
    /// The sharpest inward and outward bend through it, in radians.
    pub crease: f32,
    pub ridge: f32,
}

pub struct Cells<'a> {
    pub scene: &'a Scene<'a>,
    pub heaps: &'a [Cluster],
    pub stride: usize,
    pub list: Vec<Cell>,
    /// Each place's cell, counted from 1.
    places: Image<u32>,
}

/// A step in the grid.
pub type Way = [isize; 2];
pub const ONWARD: [Way; 2] = [[1, 0], [0, 1]];
pub const AROUND: [Way; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];

impl<'a> Cells<'a> {
    pub fn of(scene: &'a Scene, stride: usize, heaps: &'a [Cluster]) -> Self {
        let camera = scene.frame.camera();
        let (mut list, mut places) =
            (Vec::new(), Image::filled(camera.width.div_ceil(stride), camera.height.div_ceil(stride), 0));
        for (heap, cluster) in heaps.iter().enumerate() {
            for (&(x, y), point) in cluster.pixels.iter().zip(&cluster.points) {
                let point = camera.point(x, y, smoothed(scene, (x, y), point.z, stride));
                list.push(Cell {
                    pixel: (x, y),
                    point,
                    normal: -point.normalize(),
                    rgb: scene.rgb((x, y)),
                    heap,
                    crease: 0.0,
                    ridge: 0.0,
                });
                places[(x / stride, y / stride)] = list.len() as u32;
            }
        }
        let mut cells = Self { scene, heaps, stride, list, places };
        (0..cells.list.len()).for_each(|cell| cells.measure(cell));
        cells
    }

    /// The cell `count` steps away.
    #[inline(always)]
    pub fn along(&self, cell: usize, [right, down]: Way, count: usize) -> Option<usize> {
        let (x, y) = self.list[cell].pixel;
        let moved = |at: usize, by: isize| (at as u32 / self.stride as u32) as isize + by * count as isize;
        let (column, row) = (moved(x, right) as usize, moved(y, down) as usize);
        (column < self.places.width() && row < self.places.height())
            .then(|| (self.places[(column, row)] as usize).checked_sub(1))
            .flatten()
    }

    /// Whether two cells `count` steps apart are on one surface, with no step in depth between them.
    #[inline(always)]
    pub fn are_joined(&self, a: usize, b: usize, count: usize) -> bool {
        let (a, b) = (self.list[a].point.z, self.list[b].point.z);
        (a - b).abs()
            < (3 * count * self.stride) as f32 * self.scene.frame.camera().footprint(a) + self.scene.noise.sigma(a)
    }

    /// The cells of one heap.
    pub fn of_heap(&self, heap: usize) -> std::ops::Range<usize> {
        let first = self.list.partition_point(|cell| cell.heap < heap);
        first..first + self.heaps[heap].pixels.len()
    }

    /// The area that a cell covers, seen square on.
    pub fn area(&self, cell: usize) -> f32 {
        (self.stride as f32 * self.scene.frame.camera().footprint(self.list[cell].point.z)).powi(2)
    }

    fn measure(&mut self, cell: usize) {
        let centre = self.list[cell].point;
        let reach = FOLD_REACH + self.scene.noise.sigma(centre.z);
        let steps = ((reach / self.area(cell).sqrt()).round() as usize).clamp(2, 6);
        let arm = |way: Way| {
            let (mut end, mut count) = (cell, 0);
            while let Some(next) =
                self.along(end, way, 1).filter(|&next| count < steps && self.are_joined(end, next, 1))
            {
                (end, count) = (next, count + 1);
            }
            (self.list[end].point - centre, count)
        };
        let arms = [[1, 0], [0, 1], [1, 1], [1, -1]].map(|[right, down]| (arm([right, down]), arm([-right, -down])));
        let chord = |line: usize| arms[line].0.0 - arms[line].1.0;
        let normal = chord(1).cross(&chord(0)).try_normalize(f32::MIN_POSITIVE).unwrap_or(self.list[cell].normal);
        let (mut crease, mut ridge) = (0.0f32, 0.0f32);
        for ((one, one_count), (other, other_count)) in arms {
            if one_count.min(other_count) >= 2 {
                let bend = one.normalize() + other.normalize();
                let sharpest = if bend.dot(&centre) < 0.0 { &mut crease } else { &mut ridge };
                *sharpest = sharpest.max(bend.norm());
            }
        }
        let cell = &mut self.list[cell];
        (cell.normal, cell.crease, cell.ridge) = (normal, crease, ridge);
    }
}

/// The mean depth round a pixel. Pixels count in opposite pairs, so that a slope stays straight beside its edge.
fn smoothed(scene: &Scene, (x, y): Pixel, depth: f32, stride: usize) -> f32 {
    let (depths, radius) = (scene.frame.depth(), stride.min(2));
    let block = Rect::around([(x, y)]).grown(radius).overlap(&scene.frame.camera().rect());
    if block.area() < (2 * radius + 1).pow(2) {
        return depth;
    }
    let (limit, mut sum, mut count) = (radius as f32 * scene.largest_step(depth), depth, 1.0);
    for down in 0..=radius {
        for (one, other) in
            depths.row(y + down)[block.columns()].iter().zip(depths.row(y - down)[block.columns()].iter().rev())
        {
            let joined = f32::from(((one - depth).abs() < limit) & ((other - depth).abs() < limit));
            (sum, count) = (sum + joined * (one + other), count + 2.0 * joined);
        }
    }
    sum / count
}
