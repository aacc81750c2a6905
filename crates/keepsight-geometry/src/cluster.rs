//! Euclidean clustering: points belong together when a chain of near neighbours joins them.

use crate::{Kind, Patch, Pixel, Scene};
use keepsight_core::{Rect, Vec3};
use rustc_hash::FxHashMap;

/// Points in the same voxel of this size, or in voxels that touch, are neighbours.
const VOXEL: f32 = 0.008;

type Voxel = [i32; 3];

/// Measured points that hang together in space.
#[derive(Clone, Debug)]
pub struct Cluster {
    /// The pixels that measured them, row by row.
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

    /// The distance from its centroid to its furthest point.
    pub fn radius(&self) -> f32 {
        let centroid = self.centroid();
        self.points.iter().map(|point| (point - centroid).norm_squared()).fold(0.0, f32::max).sqrt()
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

/// Splits measured points into clusters, in the order of their first points.
pub(crate) fn euclidean_clusters(measured: &[(Pixel, Vec3)]) -> Vec<Cluster> {
    let mut numbers = FxHashMap::<Voxel, usize>::default();
    let mut voxels = Vec::new();
    let mut number = |point: &Vec3| {
        // Shifted to positive numbers, where truncation is the floor.
        let voxel = [point.x, point.y, point.z].map(|coordinate| (coordinate / VOXEL + 65536.0) as i32);
        *numbers.entry(voxel).or_insert_with(|| {
            voxels.push(voxel);
            voxels.len() - 1
        })
    };
    let voxel_of_point: Vec<usize> = measured.iter().map(|(_, point)| number(point)).collect();

    let (mut cluster_of_voxel, mut count, mut open) = (vec![None; voxels.len()], 0, Vec::new());
    for first in 0..voxels.len() {
        if cluster_of_voxel[first].is_some() {
            continue;
        }
        cluster_of_voxel[first] = Some(count);
        open.push(voxels[first]);
        while let Some([x, y, z]) = open.pop() {
            for near in (0..27).map(|n| [x + n % 3 - 1, y + n / 3 % 3 - 1, z + n / 9 - 1]) {
                if let Some(&number) = numbers.get(&near)
                    && cluster_of_voxel[number].replace(count).is_none()
                {
                    open.push(near);
                }
            }
        }
        count += 1;
    }

    let mut clusters = vec![Cluster { pixels: Vec::new(), points: Vec::new() }; count];
    for (&(pixel, point), cluster) in measured.iter().zip(voxel_of_point.iter().flat_map(|&v| cluster_of_voxel[v])) {
        clusters[cluster].pixels.push(pixel);
        clusters[cluster].points.push(point);
    }
    clusters
}
