//! Looking for missing objects among the clusters that nothing explains.

use crate::jcsd::{Points, Scorer};
use crate::motion::Motion;
use crate::particles::{self, Filter, Particle, Spread};
use crate::track::Track;
use crate::tracker::Moment;
use keepsight_core::{Rigid, State, Vec3, pose};
use keepsight_geometry::{Cluster, Prior, Sightings, Verdict, align};
use std::f32::consts::TAU;

/// The object is tried standing as it first stood, at this many headings, and the best few are polished.
const HEADINGS: usize = 16;
const POLISHED: usize = 4;
/// Each heading's particle filter.
const PARTICLES: usize = 32;
const ROUNDS: usize = 3;
const SPREAD: Spread = Spread { shift: 0.012, turn: 0.08 };
const POINTS: usize = 96;
/// The share of a cluster's extent that the model must cover, so that a small object is not found on a large one.
const MIN_COVER: f32 = 0.6;
/// The share of the model that must be seen. A small part of it would fit many things.
const MIN_VISIBLE: f32 = 0.7;

/// Moves each missing track to a cluster that it explains, where the next frame can take it up.
pub fn search(tracks: &mut [Track], clusters: &[Cluster], moment: &Moment, scorer: &dyn Scorer) {
    for cluster in clusters {
        let missing = tracks.iter_mut().filter(|track| track.state != State::Tracked);
        let found = missing.filter_map(|track| Some((best_pose(track, cluster, moment, scorer)?, track)));
        if let Some(((_, camera_from_object), track)) = found.max_by(|a, b| a.0.0.total_cmp(&b.0.0)) {
            (track.motion, track.unseen) = (Motion::at_rest(moment.world_from(&camera_from_object)), 0.0);
        }
    }
}

/// The pose at which the track explains the cluster, with the quality of its fit.
fn best_pose(track: &mut Track, cluster: &Cluster, moment: &Moment, scorer: &dyn Scorer) -> Option<(f32, Rigid)> {
    let (scene, centroid, bounds) = (&moment.scene, cluster.centroid(), *track.model.bounds());
    let (resting, support) = track.resting.zip(scene.support_under(&centroid))?;
    if !(0.3..2.0).contains(&(cluster.radius() / bounds.radius())) {
        return None;
    }
    track.refresh_descriptor();
    let (grid, _) = track.descriptor.as_ref()?;
    let seen = cluster.points.iter().zip(&cluster.pixels).step_by(cluster.points.len().div_ceil(POINTS));
    let points: Points = seen.map(|(point, pixel)| (*point, scene.rgb(*pixel))).collect();
    let filter = |heading: usize| {
        let at = |place: &Vec3| resting.pose_over(support, place, heading as f32 * TAU / HEADINGS as f32);
        let off_centre = pose::rotate(&at(&centroid), &bounds.object_from_box.translation.vector);
        let (centre, particles) = (at(&(centroid - off_centre)), vec![Particle::default(); PARTICLES]);
        Filter {
            grid,
            points: points.clone(),
            centre,
            particles,
            spread: SPREAD,
            rng: moment.rng(track.id, 2 + heading),
            best_score: 0.0,
        }
    };
    let mut filters: Vec<Filter> = (0..HEADINGS).map(filter).collect();
    particles::advance(&mut filters, ROUNDS, scorer);
    filters.sort_by(|a, b| b.best_score.total_cmp(&a.best_score));

    let polished = filters[..POLISHED].iter().filter_map(|filter| {
        let prior =
            Prior { camera_from_object: filter.centre, shift_sigma: 0.02, turn_sigma: 0.2, resting: Some(resting) };
        let (pose, mut sightings) = (align(&track.model, scene, &filter.centre, &prior), Sightings::default());
        sightings.observe(&track.model, scene, &pose);
        let matched = sightings.list.iter().filter(|seen| seen.verdict == Verdict::Match).map(|seen| seen.pixel());
        let covered = keepsight_core::Rect::around(matched).overlap(&cluster.rect()).area() as f32;
        (track.accepts(&sightings, scene)
            && sightings.fit.visible_fraction() > MIN_VISIBLE
            && covered > MIN_COVER * cluster.rect().area() as f32)
            .then(|| (sightings.fit.quality(), pose))
    });
    polished.max_by(|a, b| a.0.total_cmp(&b.0))
}
