//! Where to look next: the reachable view that is expected to say most about which object it is.

use crate::belief::Filter;
use crate::library::Library;
use crate::thumbnail::{SPOKES, Thumbnail};
use crate::view::{Sitting, centroid};
use keepsight_core::{NextView, Rigid, Vec3, pose};
use nalgebra::Rotation3;
use serde::{Deserialize, Serialize};
use std::f32::consts::TAU;

const AZIMUTH_STEP_DEG: usize = 30;
const ELEVATION_CHANGES_DEG: [f32; 3] = [0.0, -20.0, 20.0];
/// Lower than this the support hides the object's foot; higher, going round it shows nothing new.
const ELEVATIONS_DEG: std::ops::RangeInclusive<f32> = 15.0..=75.0;
/// The likeliest hypotheses that are planned for.
const HYPOTHESES: usize = 32;
/// Thumbnails this far apart are told apart about two times in three; the same view of one shape differs by less.
const TELLING_DISTANCE: f32 = 120.0;
/// What a wholly new direction is worth by itself, in nats, and what a radian of driving costs.
const NOVELTY: f32 = 0.1;
const DRIVING: f32 = 0.005;

/// Where the camera can be taken.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reach {
    /// The camera can only move level with the support.
    pub fixed_height: bool,
    /// The least and greatest distance from the object, in metres.
    pub range: Option<[f32; 2]>,
    /// Arcs that the camera cannot stand in. Each runs anticlockwise between two azimuths about the support's normal,
    /// in degrees from where the first view was taken. Without odometry they are from the present view.
    pub blocked_deg: Vec<[f32; 2]>,
}

impl Reach {
    fn blocks(&self, azimuth_deg: f32) -> bool {
        let inside = |&[from, to]: &[f32; 2]| {
            to - from >= 360.0 || (azimuth_deg - from).rem_euclid(360.0) <= (to - from).rem_euclid(360.0)
        };
        self.blocked_deg.iter().any(inside)
    }
}

/// `first_eye` is where the first view was taken from, in the portrait's frame.
pub fn next_view(
    library: &Library,
    filter: &Filter,
    sitting: &Sitting,
    first_eye: &Vec3,
    reach: &Reach,
) -> Option<NextView> {
    let (object, up, gazes) = (centroid(&sitting.portrait), sitting.up, filter.gazes());
    let level = |direction: Vec3| direction - up * up.dot(&direction);
    let (outward, first) = (level(-object).try_normalize(1e-6)?, level(first_eye - object));
    let azimuth_deg = up.dot(&first.cross(&outward)).atan2(first.dot(&outward)).to_degrees();
    let (height, distance) = (up.dot(&-object), object.norm());
    let range = reach.range.map_or(distance, |[least, most]| distance.max(least).min(most));

    let turns =
        (0..360).step_by(AZIMUTH_STEP_DEG).map(|turn| if turn > 180 { turn as f32 - 360.0 } else { turn as f32 });
    let climbs = &ELEVATION_CHANGES_DEG[..if reach.fixed_height { 1 } else { 3 }];
    let moves = turns
        .filter(|turn| !reach.blocks(azimuth_deg + turn))
        .flat_map(|turn| climbs.iter().map(move |&climb| (turn, climb)));
    let worth = |(turn_deg, climb_deg): (f32, f32)| {
        let before = (height / distance).asin();
        let elevation = if reach.fixed_height { (height / range).asin() } else { before + climb_deg.to_radians() };
        if !(elevation.is_finite() && (climb_deg == 0.0 || ELEVATIONS_DEG.contains(&elevation.to_degrees()))) {
            return None;
        }
        // The camera swings about the object, which so keeps its place in the image.
        let swing =
            Rotation3::new(up * turn_deg.to_radians()) * Rotation3::new(outward.cross(&up) * (elevation - before));
        let novelty = gazes.iter().map(|gaze| gaze.angle(&(swing * Vec3::z()))).fold(f32::MAX, f32::min);
        let gain =
            information_gain(library, filter, &swing.inverse()) + NOVELTY * novelty.min(1.0) - DRIVING * swing.angle();
        let eye = object - swing * object * (range / distance);
        let camera_from_next =
            sitting.pose() * pose::precise(&Rigid::from_parts(eye.into(), swing)) * sitting.pose().inverse();
        let world_from_camera = sitting.world_from_camera.unwrap_or_default() * camera_from_next;
        let next = NextView {
            azimuth_change_deg: turn_deg,
            elevation_change_deg: (elevation - before).to_degrees(),
            world_from_camera,
        };
        (novelty > 0.25).then_some((gain, next))
    };
    moves.filter_map(worth).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, next)| next)
}

/// How much the entropy of "which object" is expected to fall, if each hypothesis shows what its stored views say.
fn information_gain(library: &Library, filter: &Filter, next_from_now: &Rotation3<f32>) -> f32 {
    let hypotheses = &filter.hypotheses[..filter.hypotheses.len().min(HYPOTHESES)];
    let Some(leader) = hypotheses.first() else { return 0.0 };
    let odds: Vec<f32> = hypotheses.iter().map(|hypothesis| (hypothesis.total - leader.total).exp()).collect();
    let thumbnail = |hypothesis: &crate::belief::Hypothesis| {
        let (object, rotation) = (&library.objects[hypothesis.object], next_from_now * hypothesis.camera_from_model);
        let (view, _) = object.nearest_view(&rotation);
        let turn = rotation * object.rotations[view].inverse();
        let roll = (turn[(1, 0)] - turn[(0, 1)]).atan2(turn[(0, 0)] + turn[(1, 1)]);
        object.index.summaries[view].thumbnail.rolled(((roll / TAU + 1.0) * SPOKES as f32).round() as usize)
    };
    let thumbnails: Vec<Thumbnail> = hypotheses.iter().map(thumbnail).collect();

    // As in the filter, an object is as likely as its best pose.
    let by_object = |weights: &mut dyn Iterator<Item = f32>| {
        let mut best = std::collections::BTreeMap::<usize, f32>::new();
        for (hypothesis, weight) in hypotheses.iter().zip(weights) {
            best.entry(hypothesis.object).and_modify(|best| *best = best.max(weight)).or_insert(weight);
        }
        best
    };
    let entropy = |weights: &std::collections::BTreeMap<usize, f32>| {
        let sum: f32 = weights.values().sum();
        -weights
            .values()
            .map(|weight| weight / sum)
            .filter(|&share| share > 0.0)
            .map(|share| share * share.ln())
            .sum::<f32>()
    };
    let now = by_object(&mut odds.iter().copied());
    let expected = hypotheses.iter().zip(&odds).zip(&thumbnails).map(|((truth, weight), seen)| {
        let poses: f32 = hypotheses
            .iter()
            .zip(&odds)
            .filter(|(other, _)| other.object == truth.object)
            .map(|(_, weight)| weight)
            .sum();
        let mut after = odds
            .iter()
            .zip(&thumbnails)
            .map(|(weight, other)| weight * (-seen.distance(other) / TELLING_DISTANCE).exp());
        if *weight < 1e-6 { 0.0 } else { now[&truth.object] * weight / poses * entropy(&by_object(&mut after)) }
    });
    entropy(&now) - expected.sum::<f32>() / now.values().sum::<f32>()
}
