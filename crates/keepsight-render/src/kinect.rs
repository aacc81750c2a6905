//! The first Kinect, after Khoshelham and Elberink, "Accuracy and Resolution of Kinect Depth Data for Indoor Mapping
//! Applications", Sensors 12(2), 2012.
//!
//! The camera measures disparity, in whole levels, with a scatter of half a level. So both the step between possible
//! depths and their noise grow with the square of the distance, to 7 cm and 4 cm at 5 m.

use crate::Rendering;
use keepsight_core::random::Rng;
use keepsight_core::{Camera, Id, Image, Rgb, Vec3, colour};
use rand::RngExt;
use rand_distr::StandardNormal;

/// Inverse metres for each level of disparity.
const INVERSE_DEPTH_PER_LEVEL: f32 = 2.85e-3;
/// With the rounding to whole levels, which has a variance of 1/12, this makes half a level.
const SIGMA_LEVELS: f32 = 0.408;
const RANGE: std::ops::Range<f32> = 0.4..6.0;
/// The projector stands this far to the camera's right, and casts shadows without depth.
const BASELINE: f32 = 0.075;
/// The pattern is lost on surfaces seen at more than about 80 degrees.
const MIN_FACING: f32 = 0.17;
/// Outlines are ragged, because disparity comes from matching whole windows. In radians.
const JITTER: f32 = 0.45 / 525.0;
const COLOUR_SIGMA: f32 = 2.0;

/// The Kinect's camera, scaled to an image `width` pixels wide.
pub fn camera(width: usize) -> Camera {
    Camera::centred(width, width * 3 / 4, 525.0 * width as f32 / 640.0)
}

/// What the Kinect measures of a rendering: each pixel's depth, with 0 for none, and its true label.
pub fn measure(rendering: &Rendering, camera: &Camera, rng: &mut Rng) -> Image<(f32, Id)> {
    let (width, height, lit) = (camera.width, camera.height, lit_by_projector(rendering, camera));
    let jitter_px = JITTER * camera.fx;
    let mut gaussian = |sigma: f32| sigma * rng.sample::<f32, _>(StandardNormal);
    Image::from_fn(width, height, |x, y| {
        let mut jittered = |at: usize, size: usize| ((at as f32 + 0.5 + gaussian(jitter_px)) as usize).min(size - 1);
        let source = (jittered(x, width), jittered(y, height));
        let depth = rendering.depth[source];
        if !(lit[source] && RANGE.contains(&depth) && rendering.facing[source] > MIN_FACING) {
            return (0.0, 0);
        }
        let level = ((depth * INVERSE_DEPTH_PER_LEVEL).recip() + gaussian(SIGMA_LEVELS)).round();
        ((level * INVERSE_DEPTH_PER_LEVEL).recip(), rendering.labels[source])
    })
}

/// What the Kinect reports of a rendering: depth with 0 for none, colour, and the true label of each depth pixel.
pub fn capture(rendering: &Rendering, camera: &Camera, rng: &mut Rng) -> (Image<f32>, Image<Rgb>, Image<Id>) {
    let (width, height, readings) = (camera.width, camera.height, measure(rendering, camera, rng));
    let mut gaussian = |sigma: f32| sigma * rng.sample::<f32, _>(StandardNormal);
    // The lens and the colour filter blur over about a pixel.
    let colour = Image::from_fn(width, height, |x, y| {
        let at = |x: usize, y: usize| colour::levels(rendering.colour[(x.min(width - 1), y.min(height - 1))]);
        let around = at(x.saturating_sub(1), y) + at(x + 1, y) + at(x, y.saturating_sub(1)) + at(x, y + 1);
        let noise = Vec3::new(gaussian(COLOUR_SIGMA), gaussian(COLOUR_SIGMA), gaussian(COLOUR_SIGMA));
        colour::rounded(&(at(x, y) * 0.4 + around * 0.15 + noise))
    });
    (readings.map(|(depth, _)| depth), colour, readings.map(|(_, label)| label))
}

/// A point is in shadow when one further right falls further left in the projector's own image.
fn lit_by_projector(rendering: &Rendering, camera: &Camera) -> Image<bool> {
    let mut lit = Image::filled(camera.width, camera.height, false);
    for y in 0..camera.height {
        let mut leftmost = f32::INFINITY;
        for x in (0..camera.width).rev() {
            let column = x as f32 - camera.fx * BASELINE / rendering.depth[(x, y)];
            lit[(x, y)] = column < leftmost + 0.5;
            leftmost = leftmost.min(column);
        }
    }
    lit
}
