//! Euclidean clustering: points belong together when a chain of near neighbours joins them.

use crate::{Kind, Patch, Pixel, Scene};
use disjoint::DisjointSet;
use keepsight_core::colour::Blend;
use keepsight_core::{Rect, Vec3};
use rustc_hash::FxHashMap;

/// Points in the same voxel of this size, or in voxels that touch, are neighbours.
const VOXEL: f32 = 0.01;

/// Straight up, neighbours may be this many times further apart: from above, a bottle's shoulder hides its waist.
const UPRIGHT_REACH: f32 = 3.0;

/// Measured points that hang together in space.
#[derive(Clone, Debug)]
pub struct Cluster {
    /// The pixels that measured them.
    pub pixels: Vec<Pixel>,
    /// The points, in the camera frame.
    pub points: Vec<Vec3>,
}

impl Cluster {
    /// The points that `pixels` measured; `None` if they measured none.
    pub fn of(scene: &Scene, pixels: impl IntoIterator<Item = Pixel>) -> Option<Self> {
        let measured = pixels.into_iter().filter_map(|pixel| Some((pixel, scene.frame.point(pixel)?)));
        let (pixels, points): (Vec<_>, _) = measured.unzip();
        (!pixels.is_empty()).then_some(Self { pixels, points })
    }

    /// The mean of its points.
    pub fn centroid(&self) -> Vec3 {
        (self.points.iter().map(|point| point.cast::<f64>()).sum::<nalgebra::Vector3<f64>>() / self.points.len() as f64)
            .cast()
    }

    /// The one of its pixels that is nearest to its centroid.
    pub fn middle(&self) -> Pixel {
        let centroid = self.centroid();
        let distances = self.points.iter().map(|point| (point - centroid).norm_squared());
        distances.zip(&self.pixels).min_by(|a, b| a.0.total_cmp(&b.0)).map_or((0, 0), |(_, pixel)| *pixel)
    }

    /// The distance from its centroid to its furthest point.
    pub fn radius(&self) -> f32 {
        let centroid = self.centroid();
        self.points.iter().map(|point| (point - centroid).norm_squared()).fold(0.0, f32::max).sqrt()
    }

    /// Its colours.
    pub fn blend(&self, scene: &Scene) -> Blend {
        Blend::of(self.pixels.iter().map(|&pixel| scene.rgb(pixel)))
    }

    /// The block of pixels that holds it.
    pub fn rect(&self) -> Rect {
        Rect::around(self.pixels.iter().copied())
    }

    /// Without the stray points that a hand-drawn mask takes in from the background or the foreground.
    pub fn main_body(&self, scene: &Scene) -> Option<Self> {
        let mut depths: Vec<f32> = self.points.iter().map(|point| point.z).collect();
        let median = *depths.select_nth_unstable_by(self.points.len() / 2, f32::total_cmp).1;
        // An object is taken to be no deeper than its outline is long.
        let rect = self.rect();
        let reach = (rect.width() as f32).hypot(rect.height() as f32) * scene.frame.camera().footprint(median);
        let belongs = |point: &Vec3| (point.z - median).abs() < reach && !scene.on_support(point);
        Self::of(
            scene,
            self.pixels.iter().zip(&self.points).filter(|(_, point)| belongs(point)).map(|(&pixel, _)| pixel),
        )
    }

    /// A cluster of every `stride`-th pixel, with the pixels between them filled in.
    pub(crate) fn filled_in(&self, scene: &Scene, stride: usize) -> Self {
        let mut patch = Patch::default();
        patch.cut(scene, self.rect().grown(2 * stride));
        let mut member = vec![false; patch.kinds().len()];
        for (&pixel, point) in self.pixels.iter().zip(&self.points) {
            let limit = stride as f32 * scene.largest_step(point.z);
            for near in Rect::around([pixel]).grown(stride - 1).overlap(patch.rect()).pixels(1) {
                let cell = patch.cell(near);
                member[cell] |= patch.kinds()[cell] == Kind::Smooth && (patch.depths()[cell] - point.z).abs() < limit;
            }
        }
        Self::of(scene, patch.rect().pixels(1).filter(|&pixel| member[patch.cell(pixel)]))
            .unwrap_or_else(|| self.clone())
    }
}

/// Splits points that were measured at every `stride`-th pixel, row by row, into clusters.
pub(crate) fn euclidean_clusters(scene: &Scene, up: &Vec3, stride: usize, measured: &[(Pixel, Vec3)]) -> Vec<Cluster> {
    let mut sets = DisjointSet::with_len(measured.len());
    // Most neighbours in space are neighbours in the image, where they are found without a search.
    let mut links = vec![0u8; measured.len()];
    let mut last_in_column = vec![0; scene.frame.camera().width];
    for (index, &((x, y), point)) in measured.iter().enumerate() {
        let reach = (stride as f32 * scene.largest_step(point.z)).min(VOXEL + scene.tolerance(point.z));
        let above = std::mem::replace(&mut last_in_column[x], index);
        for (other, pixel) in
            [(index.saturating_sub(1), (x.wrapping_sub(stride), y)), (above, (x, y.wrapping_sub(stride)))]
        {
            if measured[other].0 == pixel && (measured[other].1.z - point.z).abs() < reach {
                sets.join(other, index);
                links[index] += 1;
                links[other] += 1;
            }
        }
    }
    // The rest meet at the rims of those pieces: across a hole, or where a mug's inside comes round to its outside.
    let mut voxels = FxHashMap::<[i32; 3], usize>::default();
    for (index, (_, point)) in measured.iter().enumerate().filter(|&(index, _)| links[index] < 4) {
        let point = point - up * (up.dot(point) * (1.0 - UPRIGHT_REACH.recip()));
        let [x, y, z] = [point.x, point.y, point.z].map(|coordinate| (coordinate / VOXEL).floor() as i32);
        if let Some(other) = voxels.insert([x, y, z], index) {
            sets.join(other, index);
            continue;
        }
        for &other in (0..27).filter_map(|n| voxels.get(&[x + n % 3 - 1, y + n / 3 % 3 - 1, z + n / 9 - 1])) {
            sets.join(other, index);
        }
    }
    let cluster = |members: Vec<usize>| {
        let (pixels, points) = members.into_iter().map(|index| measured[index]).unzip();
        Cluster { pixels, points }
    };
    sets.sets().into_iter().map(cluster).collect()
}
