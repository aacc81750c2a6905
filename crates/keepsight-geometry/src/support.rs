//! Planes that objects stand on.
//!
//! A plane is linear in inverse depth, where a triangulating camera's noise is the same at every distance. So the
//! fits here are plain least squares on rays and inverse depths, and their residuals measure the camera's noise.

use keepsight_core::random::Rng;
use keepsight_core::{DepthNoise, Frame, Id, Image, Rigid, Vec3, pose};
use nalgebra::{Matrix3, Vector3};
use rand::seq::IndexedRandom;

/// Points taken from a frame to fit planes on.
const SAMPLES: usize = 2000;
/// Beyond this depth a camera's noise is larger than things on a table.
const MAX_DEPTH: f32 = 4.0;
/// A plane that fills less of the image than this is an object's face, or chance.
const MIN_IMAGE_SHARE: f32 = 0.03;
/// Finds a plane that holds a quarter of the points 99 times in 100.
const RANSAC_TRIES: usize = 300;
/// Allowance for a table that is not quite flat, or that the lens bends.
const UNEVENNESS: f32 = 0.0025;
/// The refit's successive extra allowances: a hand-held camera moves the plane by centimetres between frames.
const REFIT_SLACK: [f32; 5] = [0.04, 0.015, 0.005, 0.0, 0.0];
/// Turns the median absolute residual of a Gaussian into its standard deviation.
const SIGMAS_PER_MEDIAN: f32 = 1.4826;

/// A plane that objects stand on, in the camera frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Support {
    /// Unit normal, towards the camera's side.
    pub up: Vec3,
    /// The camera's height above it.
    pub camera_height: f32,
    /// The depth noise measured on it.
    pub noise: DepthNoise,
}

impl Support {
    /// How far `point` is above the plane.
    #[inline(always)]
    pub fn height(&self, point: &Vec3) -> f32 {
        self.up.x * point.x + self.up.y * point.y + self.up.z * point.z + self.camera_height
    }

    /// The standard deviation of a height measured on the plane at `depth`. Noise runs along the line of sight, so
    /// less of it shows in the height when the plane is seen from low down.
    #[inline(always)]
    pub fn height_sigma(&self, depth: f32) -> f32 {
        self.noise.sigma(depth) * self.camera_height / depth
    }

    /// Whether `point` cannot be told from the plane.
    #[inline(always)]
    pub fn holds(&self, point: &Vec3) -> bool {
        self.holds_within(point, 0.0)
    }

    #[inline(always)]
    fn holds_within(&self, point: &Vec3, slack: f32) -> bool {
        // Multiplied through by the depth, which spares a division for every pixel.
        (self.height(point).abs() - UNEVENNESS - slack) * point.z < 3.0 * self.noise.sigma(point.z) * self.camera_height
    }

    /// The same plane after the camera has moved.
    pub fn moved(&self, new_from_old: &Rigid) -> Self {
        let up = pose::rotate(new_from_old, &self.up);
        Self { up, camera_height: self.camera_height - up.dot(&new_from_old.translation.vector), ..*self }
    }

    /// This plane as a later frame shows it, or `None` if too little of it is left. Labelled pixels are ignored.
    pub fn refitted(&self, frame: &Frame, labels: Option<&Image<Id>>) -> Option<Self> {
        self.refined(&PlaneSamples::of(frame, labels), &REFIT_SLACK)
    }

    fn refined(&self, samples: &PlaneSamples, slacks: &[f32]) -> Option<Self> {
        let mut plane = *self;
        let mut inliers = Vec::with_capacity(samples.points.len());
        for &slack in slacks {
            inliers.clear();
            inliers.extend(samples.points.iter().filter(|point| plane.holds_within(point, slack)));
            if inliers.len() < samples.fewest_inliers {
                return None;
            }
            plane = Self::through(&inliers, self.noise)?;
        }
        Some(Self { noise: plane.measure_noise(&inliers), ..plane })
    }

    /// The least-squares plane `w . point = 1`.
    fn through(points: &[Vec3], noise: DepthNoise) -> Option<Self> {
        let (mut lhs, mut rhs) = (Matrix3::<f64>::zeros(), Vector3::<f64>::zeros());
        for point in points {
            let inverse_depth = f64::from(point.z.recip());
            let ray = point.cast::<f64>() * inverse_depth;
            lhs += ray * ray.transpose();
            rhs += ray * inverse_depth;
        }
        let w = lhs.cholesky()?.solve(&rhs).cast::<f32>();
        let camera_height = w.norm().recip();
        camera_height.is_normal().then(|| Self { up: -w * camera_height, camera_height, noise })
    }

    fn measure_noise(&self, inliers: &[Vec3]) -> DepthNoise {
        let quadratic = |point: &Vec3| {
            let depth_error = self.height(point).abs() * point.z / self.camera_height;
            (SIGMAS_PER_MEDIAN * depth_error - DepthNoise::FLOOR) / (point.z * point.z)
        };
        let mut estimates: Vec<f32> = inliers.iter().map(quadratic).collect();
        let median = *estimates.select_nth_unstable_by(inliers.len() / 2, f32::total_cmp).1;
        // The bounds are a better camera than any sold for robots, and a worse one.
        DepthNoise { quadratic: median.clamp(0.0005, 0.01) }
    }

    /// Up to `count` of the largest planes in view, largest first, by RANSAC. Labelled pixels are ignored.
    pub fn largest(frame: &Frame, labels: Option<&Image<Id>>, count: usize, rng: &mut Rng) -> Vec<Self> {
        let mut samples = PlaneSamples::of(frame, labels);
        let next = || {
            let guesses = (0..RANSAC_TRIES)
                .filter_map(|_| Self::through(&samples.points.sample_array::<_, 3>(rng)?, DepthNoise::default()));
            let votes = |plane: &Self| samples.points.iter().step_by(3).filter(|point| plane.holds(point)).count();
            // Twice, so that the second fit takes its inliers by the measured noise.
            let plane = guesses.max_by_key(votes)?.refined(&samples, &[0.0; 3])?.refined(&samples, &[0.0; 2])?;
            samples.points.retain(|point| !plane.holds_within(point, UNEVENNESS));
            Some(plane)
        };
        std::iter::from_fn(next).take(count).collect()
    }
}

/// An even spread of a frame's points.
pub(crate) struct PlaneSamples {
    pub points: Vec<Vec3>,
    /// Pixels between neighbouring samples.
    pub stride: usize,
    fewest_inliers: usize,
}

impl PlaneSamples {
    pub fn of(frame: &Frame, labels: Option<&Image<Id>>) -> Self {
        let rect = frame.camera().rect();
        let stride = rect.stride_for(SAMPLES);
        let unlabelled = rect.pixels(stride).filter(|&pixel| labels.is_none_or(|labels| labels[pixel] == 0));
        let mut points = Vec::with_capacity(SAMPLES);
        unlabelled
            .filter_map(|pixel| frame.point(pixel))
            .filter(|point| point.z < MAX_DEPTH)
            .for_each(|p| points.push(p));
        let fewest_inliers = ((MIN_IMAGE_SHARE * (rect.area() / stride.pow(2)) as f32) as usize).max(8);
        Self { points, stride, fewest_inliers }
    }
}
