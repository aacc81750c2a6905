//! A portrait in polar form, so that rolling the camera is only a shift. It finds the roll, and ranks the shortlist.

use crate::view::centroid;
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use keepsight_core::{Portrait, Vec3, colour};
use nalgebra::Vector2;
use serde::{Deserialize, Serialize};
use std::f32::consts::{PI, TAU};

pub const SPOKES: usize = 32;
/// Depth and colour are averaged within this share of a spoke, and beyond it.
const INNER_RING: f32 = 0.65;
/// Levels for one radius of the view, for one unit of chromaticity, and for the view's mean brightness.
const SHAPE_LEVELS: f32 = 64.0;
const CHROMA_LEVELS: f32 = 40.0;
const BRIGHTNESS_LEVELS: f32 = 12.0;

/// For each spoke from the middle: its length and two depths; and two colours, if there is colour.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thumbnail {
    shape: [[i8; 3]; SPOKES],
    colour: Option<[[i8; 6]; SPOKES]>,
}

impl Thumbnail {
    pub fn of(portrait: &Portrait) -> Self {
        let (camera, middle) = (&portrait.camera, centroid(portrait));
        let levels = |pixel| portrait.colour.as_ref().map_or(Vec3::zeros(), |image| colour::levels(image[pixel]));
        let (count, total) =
            portrait.points().fold((0.0, Vec3::zeros()), |(count, sum), (pixel, _)| (count + 1.0, sum + levels(pixel)));
        let radius = (count / PI).sqrt() * camera.footprint(middle.z);

        // Each pixel is shared between the two spokes that it lies between.
        let (mut lengths, mut spokes) = ([0.0f32; SPOKES], Vec::with_capacity(count as usize));
        for (pixel, point) in portrait.points() {
            let offset = (point.xy() / point.z - middle.xy() / middle.z) * middle.z;
            let angle = offset.y.atan2(offset.x) / TAU * SPOKES as f32 + SPOKES as f32;
            let length = &mut lengths[(angle + 0.5) as usize % SPOKES];
            *length = length.max(offset.norm());
            spokes.push((angle, offset.norm(), point.z - middle.z, levels(pixel)));
        }
        let mut sums = [[(0.0f32, 0.0f32, Vec3::zeros()); 2]; SPOKES];
        for (angle, distance, depth, levels) in spokes {
            for (spoke, weight) in
                [(angle as usize % SPOKES, 1.0 - angle.fract()), ((angle as usize + 1) % SPOKES, angle.fract())]
            {
                let sum = &mut sums[spoke][usize::from(distance > INNER_RING * lengths[spoke])];
                *sum = (sum.0 + weight, sum.1 + weight * depth, sum.2 + levels * weight);
            }
        }
        let shape = |spoke: usize| {
            let [inner, outer] = sums[spoke].map(|(weight, depth, _)| depth / (weight + 0.1));
            [lengths[spoke] - radius, inner, outer].map(|metres| (SHAPE_LEVELS * metres / radius).round() as i8)
        };
        // Only the pattern is kept, against the view's own mean, since that mean depends on the light. Dark pixels have
        // no reliable hue.
        let mean = total / count;
        let hue = |levels: Vec3| {
            Vector2::new(levels.x - levels.y, levels.x.midpoint(levels.y) - levels.z) / (levels.sum() + 40.0)
        };
        let colour = |spoke: usize| {
            let [[a, b, c], [d, e, f]] = sums[spoke].map(|(weight, _, sum)| {
                let levels = (sum + mean * 0.1) / (weight + 0.1);
                let tint = (hue(levels) - hue(mean)) * CHROMA_LEVELS;
                [tint.x, tint.y, BRIGHTNESS_LEVELS * levels.sum() / (mean.sum() + 30.0)]
                    .map(|level| level.round() as i8)
            });
            [a, b, c, d, e, f]
        };
        Self {
            shape: std::array::from_fn(shape),
            colour: portrait.colour.as_ref().map(|_| std::array::from_fn(colour)),
        }
    }

    /// The same view with its content rolled by `spokes` about the optical axis.
    pub fn rolled(&self, spokes: usize) -> Self {
        let mut rolled = self.clone();
        rolled.shape.rotate_right(spokes % SPOKES);
        rolled.colour.iter_mut().for_each(|colour| colour.rotate_right(spokes % SPOKES));
        rolled
    }

    /// The mean squared difference along a spoke.
    #[inline(always)]
    pub fn distance(&self, other: &Self) -> f32 {
        #[inline(always)]
        fn squares(a: &[i8], b: &[i8]) -> i32 {
            a.iter().zip(b).map(|(&a, &b)| i32::from(i16::from(a) - i16::from(b)).pow(2)).sum()
        }
        let colour = match (&self.colour, &other.colour) {
            (Some(own), Some(theirs)) => squares(own.as_flattened(), theirs.as_flattened()),
            _ => 0,
        };
        (squares(self.shape.as_flattened(), other.shape.as_flattened()) + colour) as f32 / SPOKES as f32
    }
}

/// The distance of `stored` from each of a view's rolls.
#[simd]
pub fn distances<S: Simd>(_: S, stored: &Thumbnail, rolls: &[Thumbnail; SPOKES]) -> [f32; SPOKES] {
    let mut distances = [0.0; SPOKES];
    for (distance, roll) in distances.iter_mut().zip(rolls) {
        *distance = stored.distance(roll);
    }
    distances
}
