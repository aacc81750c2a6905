//! Whether a pose that a missing object might have is proof that it is there.

use crate::moment::Moment;
use crate::track::Track;
use keepsight_core::{Rigid, colour, pose};
use keepsight_geometry::{Likeness, Sightings, Verdict};

/// The least quality, as a share of the object's usual one, and the least visible fraction.
const MIN_QUALITY: f32 = 0.85;
const MIN_VISIBLE: f32 = 0.25;
const PROMISING_QUALITY: f32 = 0.75;
/// The least correlation of its print, where it was expected and anywhere else.
const MIN_CORRELATION: (f32, f32) = (0.55, 0.7);
/// A pattern that is this much print, and correlates, is proof by itself.
const TELLING_PRINT: f32 = 0.6;
/// A plain object that turns up elsewhere must show this much of itself, since a small part would fit many things.
const MIN_PLAIN_VISIBLE: f32 = 0.6;
/// Its shape may fit this many times worse than when it was last tracked.
const MAX_MISFIT: f32 = 1.6;
/// How far round a plain object more of its colour is looked for, and how much there may be beside its own area.
const SURROUND: f32 = 0.03;
const MAX_OVERHANG: f32 = 0.2;

/// The mismatch that noise gives anyway.
const NOISE: f32 = 0.1;

/// One pose of a missing object, held against the frame.
pub struct Candidate {
    pub camera_from_object: Rigid,
    pub sightings: Sightings,
    likeness: Likeness,
    /// For choosing between the poses of one object.
    pub merit: f32,
}

impl Candidate {
    pub fn at(track: &Track, moment: &Moment, camera_from_object: Rigid) -> Self {
        let mut sightings = Sightings::default();
        sightings.observe(&track.model, &moment.scene, &camera_from_object);
        let likeness = Likeness::of(&track.model, &moment.scene, &sightings);
        // The right pose may show little of the side that is known, so how well it agrees counts for more than how much.
        let mismatch = NOISE + 1.0 - sightings.fit.quality() * likeness.correlation;
        let merit = track.score(moment, &sightings).max(0.0).powf(0.5) / mismatch;
        Self { camera_from_object, sightings, likeness, merit }
    }

    /// Whether the object may be here, at this rotation or another.
    pub fn is_promising(&self, track: &Track) -> bool {
        track.is_borne_out(&self.sightings.fit, PROMISING_QUALITY, MIN_VISIBLE)
    }

    /// Whether this is the object, and not a newcomer or an arm that is much like it.
    pub fn is_proof(&self, track: &Track, moment: &Moment) -> bool {
        let (fit, Likeness { correlation, print }) = (&self.sightings.fit, self.likeness);
        let (shift, turn) =
            pose::nudge_between(&moment.camera_from(&track.motion.world_from_object), &self.camera_from_object);
        let is_expected = shift.norm() < track.model.bounds().radius() / 2.0 && turn.norm() < 0.5;
        let fits = self.merit > 0.0
            && track.is_borne_out(fit, MIN_QUALITY, MIN_VISIBLE)
            && correlation > if is_expected { MIN_CORRELATION.0 } else { MIN_CORRELATION.1 };
        let has_its_shape = || {
            (is_expected || fit.visible_fraction() > MIN_PLAIN_VISIBLE)
                && fit.fitting_distance() < MAX_MISFIT * track.usual_distance
                && self.overhang(track, moment) < MAX_OVERHANG
        };
        fits && (print > TELLING_PRINT || has_its_shape())
    }

    /// The area of the object's own colour where it is known not to reach, as a share of the area that it covers.
    fn overhang(&self, track: &Track, moment: &Moment) -> f32 {
        let (scene, bounds, object_from_camera) =
            (&moment.scene, track.model.bounds(), self.camera_from_object.inverse());
        let matches = self.sightings.list.iter().filter(|seen| seen.verdict == Verdict::Match);
        let colour = matches.clone().map(|seen| colour::levels(scene.rgb(seen.pixel()))).sum::<keepsight_core::Vec3>()
            / matches.count().max(1) as f32;
        let near = track.pixels_near(moment, &self.camera_from_object, SURROUND, 600);
        let (mut outside, mut inside) = (0, 1);
        for (_, point) in
            near.iter().filter(|(pixel, _)| colour::difference(&colour, scene.rgb(*pixel)) < colour::SAME_PAINT / 2.0)
        {
            let position = pose::apply(&object_from_camera, point);
            *if track.keyframes.rule_out(&position, &bounds.object_from_box.translation.vector) {
                &mut outside
            } else {
                &mut inside
            } += 1;
        }
        outside as f32 / inside as f32
    }
}
