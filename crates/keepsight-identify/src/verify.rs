//! Whether a stored view really is the query: the two are aligned, and each must explain the other.

use crate::object::Object;
use crate::view::{PROBABLY_FAR, as_frame, centroid};
use keepsight_core::{DepthNoise, Frame, Portrait, Pose, Rigid, Vec3, colour, pose};
use keepsight_geometry::{Prior, Scene, Sightings, Support, SurfaceModel, Verdict, align};
use nalgebra::Rotation3;

/// Cosine of 40 degrees. From further off than that, a stored view shows another side.
const SAME_SIDE: f32 = 0.766;
/// Cosine of 70 degrees: cameras lose surfaces that slant more, and smear the rest.
const MIN_FACING: f32 = 0.35;
/// What two true views of one surface differ by, besides the camera's noise.
const SHAPE_SIGMA: f32 = 0.002;
const COLOUR_SIGMA: f32 = 32.0;
/// Two portraits differ in light and sharpness, so colour guides their alignment less than a tracker's.
const COLOUR_TRUST: f32 = 0.25;
/// How far exposure may differ between two views, and shading between two parts of one.
const EXPOSURE: f32 = 1.8;
const SHADING: f32 = 1.35;
/// How far the logarithm of red may rise, and that of blue fall, between two lights; and what each unit of that costs.
const MAX_WARMTH: f32 = 0.45;
const WARMTH_COST: f32 = 0.2;
/// How far errors may put a point of the model under the support: this much, and this share of its distance.
const SINKING: (f32, f32) = (0.01, 0.12);
/// Views this many radians apart differ by twice as much as views from one direction. More is not allowed for.
const DOUBLING_ANGLE: f32 = 0.36;
const MAX_ALLOWED_ANGLE: f32 = 0.26;

/// A portrait with its surfels, in a frame at its centroid.
pub struct Relief {
    frame: Frame,
    surfels: SurfaceModel,
    pub centroid: Vec3,
    noise: DepthNoise,
    support: Option<Support>,
}

impl Relief {
    pub fn of(portrait: &Portrait, noise: DepthNoise, support: Option<Support>) -> Option<Self> {
        let (frame, centroid) = (as_frame(portrait)?, centroid(portrait));
        let pixels: Vec<_> = portrait.points().map(|(pixel, _)| pixel).filter(|(x, y)| (x + 2 * y) % 3 == 0).collect();
        let surfels =
            SurfaceModel::snapshot(&Scene { noise, ..Scene::new(&frame, &[]) }, &Rigid::from(centroid), &pixels, 2);
        Some(Self { frame, surfels: surfels.trusting_colour(COLOUR_TRUST), centroid, noise, support })
    }

    fn scene(&self) -> Scene<'_> {
        Scene { noise: self.noise, ..Scene::new(&self.frame, &[]) }
    }

    /// Aligns `other` to this view, starting turned by `turn`. Returns its camera's pose in this one's, and the mismatch.
    pub fn compare(&self, other: &Self, turn: &Rotation3<f32>) -> (Rigid, Mismatch) {
        let start = Rigid::from_parts(self.centroid.into(), *turn);
        let prior = Prior { camera_from_object: start, shift_sigma: 0.02, turn_sigma: 0.15, resting: None };
        let placed = align(&other.surfels, &self.scene(), &start, &prior);
        let this_from_other = placed * Rigid::from(-other.centroid);

        let sigma = SHAPE_SIGMA
            .hypot(self.noise.sigma(self.centroid.z))
            .hypot(0.4 * self.frame.camera().footprint(self.centroid.z));
        let there = Sightings::of(&other.surfels, &self.scene(), &placed);
        let back =
            Sightings::of(&self.surfels, &other.scene(), &(this_from_other.inverse() * Rigid::from(self.centroid)));
        let [(one_way, one_stray), (other_way, other_stray)] =
            [shape_cost(&there, &self.frame, sigma), shape_cost(&back, &other.frame, sigma)];
        let (shape, stray) = (one_way.midpoint(other_way), one_stray + other_stray);
        let in_colour = self.frame.colour().and(other.frame.colour());
        (
            this_from_other,
            Mismatch { shape, stray, colour: in_colour.map(|_| colour_cost(&there, &other.surfels, &self.scene())) },
        )
    }
}

/// How badly two views agree, each from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub struct Mismatch {
    pub shape: f32,
    pub colour: Option<f32>,
    /// The share of either view that lies plainly outside the other, as a handle does.
    pub stray: f32,
}

/// One object at one pose, held against the query.
#[derive(Clone, Copy, Debug)]
pub struct Match {
    pub camera_from_model: Pose,
    pub mismatch: Mismatch,
}

impl Match {
    pub fn rotation(&self) -> Rotation3<f32> {
        pose::rotation(&self.camera_from_model)
    }
}

/// Tries `object`, turned about as `camera_from_model` says. `None` if that side of it was never learned.
pub fn verify(query: &Relief, object: &Object, camera_from_model: &Rotation3<f32>) -> Option<Match> {
    let (view, cosine) = object.nearest_view(camera_from_model);
    let stored = object.learned.views.get(view).filter(|_| cosine > SAME_SIDE)?;
    let turn = camera_from_model * object.rotations[view].inverse();
    let (query_from_stored, mut mismatch) = query.compare(&Relief::of(&stored.portrait, query.noise, None)?, &turn);
    let camera_from_model = pose::precise(&query_from_stored) * stored.camera_from_model;
    let placed = pose::rigid(&camera_from_model);
    // Where the stored views are sparse, even the right object agrees less well.
    let apart = object.nearest_view(&placed.rotation).1.min(1.0).acos();
    let allowance = 1.0 + (apart.min(MAX_ALLOWED_ANGLE) / DOUBLING_ANGLE).powi(2);
    mismatch = Mismatch {
        shape: mismatch.shape / allowance,
        colour: mismatch.colour.map(|cost| cost / allowance),
        ..mismatch
    };
    // A long block seen end on fits a flat tin, but only by going through the table.
    let depth_under = |support: Support| {
        let sunk = |corner: &[f32; 3]| {
            let corner = pose::apply(&placed, &Vec3::from(*corner));
            -support.height(&corner) - SINKING.0 - SINKING.1 * (corner - query.centroid).norm()
        };
        object.index.hull.iter().map(sunk).fold(0.0, f32::max)
    };
    mismatch.shape += (1.0 - mismatch.shape) * 0.5 * robust(query.support.map_or(0.0, depth_under) / 0.02);
    Some(Match { camera_from_model, mismatch })
}

fn robust(error: f32) -> f32 {
    error * error / (1.0 + error * error)
}

/// A surfel costs up to 1 by its distance from the other view's surface, and nothing where that view is covered.
/// Returns the mean cost, and the share that is stray.
fn shape_cost(sightings: &Sightings, other: &Frame, sigma: f32) -> (f32, f32) {
    let in_image = sightings.list.iter().filter(|seen| seen.is_evidence()).count();
    let outside = sightings.fit.facing as f32 - in_image as f32;
    let (mut cost, mut count, mut stray) = (outside, outside, outside);
    for seen in sightings.list.iter().filter(|seen| seen.facing > MIN_FACING && seen.verdict != Verdict::Unmeasured) {
        // Outlines are only good to a pixel. What lies behind a surface, or where there is no reading, may be a part
        // that the other view missed.
        let at_outline = || {
            let around = keepsight_core::Rect::around([seen.pixel()]).grown(1).overlap(&other.camera().rect());
            around.pixels(1).any(|pixel| (other.depth()[pixel] - seen.depth).abs() < 4.0 * sigma)
        };
        let far_off = seen.gap.abs() > 4.0 * sigma;
        let unproven = seen.gap > 0.0 || other.depth()[seen.pixel()] == PROBABLY_FAR;
        let share = match far_off {
            true if at_outline() => 0.3,
            true if unproven => 0.5,
            _ => 1.0,
        };
        stray += f32::from(far_off && seen.gap < 0.0 && share > 0.3);
        // Slanted surfaces are the ones that a real camera drops or bends.
        cost += seen.facing.powi(2) * share * robust(seen.gap / sigma);
        count += seen.facing.powi(2);
    }
    // A handful of surfels proves nothing.
    ((cost + 2.0) / (count + 2.0), stray / sightings.fit.facing.max(1) as f32)
}

fn colour_cost(sightings: &Sightings, surfels: &SurfaceModel, scene: &Scene) -> f32 {
    let on_surface = sightings
        .list
        .iter()
        .filter(|seen| seen.facing > MIN_FACING && matches!(seen.verdict, Verdict::Match | Verdict::WrongColour));
    let pairs = on_surface
        .map(|seen| (colour::levels(scene.rgb(seen.pixel())), surfels.surfels()[seen.surfel as usize].colour));
    let gain = |seen: f32, stored: f32, limit: f32| (seen / (stored + 1.0)).clamp(limit.recip(), limit);
    let (seen, stored) = pairs
        .clone()
        .fold((Vec3::repeat(1.0), Vec3::repeat(1.0)), |sums, (seen, stored)| (sums.0 + seen, sums.1 + stored));
    // Lamps and automatic white balance trade red against blue. The trade is chosen that best keeps the mean colour.
    let balanced = |warmth: f32| {
        let balance = Vec3::new(warmth.exp(), 1.0, (-warmth).exp());
        balance * gain(seen.sum(), stored.dot(&balance), EXPOSURE)
    };
    let error = |warmth: f32| {
        (seen - stored.component_mul(&balanced(warmth))).norm() / seen.norm() + WARMTH_COST * warmth.abs()
    };
    let warmth = (-8..=8)
        .map(|step| step as f32 / 8.0 * MAX_WARMTH)
        .min_by(|a, b| error(*a).total_cmp(&error(*b)))
        .unwrap_or(0.0);
    let lighting = balanced(warmth);
    let (cost, count) = pairs.fold((3.0, 3.0), |(cost, count), (seen, stored)| {
        let expected = stored.component_mul(&lighting);
        (
            cost + robust((seen - expected * gain(seen.sum(), expected.sum(), SHADING)).norm() / COLOUR_SIGMA),
            count + 1.0,
        )
    });
    cost / count + WARMTH_COST * warmth.abs()
}
