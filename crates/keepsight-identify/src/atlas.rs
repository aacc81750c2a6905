//! What a library can tell apart, and from where.

mod isomap;

use crate::evidence::{CONVINCING, evidence};
use crate::library::Library;
use crate::object::{Object, gaze};
use crate::published::States;
use crate::search::search;
use crate::verify::Relief;
use keepsight_core::{Atlas, AtlasObject, Bearing, DepthNoise, Image, RingView};
use rayon::prelude::*;

/// Views that are tried in all, within these bounds for each object.
const TRIALS: usize = 3000;
const TRIALS_EACH: (usize, usize) = (6, 60);
const THUMBNAILS: usize = 4;
/// The objects that one matrix and one map can show, and the views round each.
const RINGS: usize = 12;
const RING_VIEWS: usize = 48;
/// A table-top camera looks down about this steeply.
const RING_ELEVATION_DEG: f32 = 35.0;

impl Library {
    /// Tries each object's views against the others. It takes a few milliseconds for each of up to 3,000 views.
    pub fn atlas(&self) -> Atlas {
        let each = (TRIALS / self.objects.len().max(1)).clamp(TRIALS_EACH.0, TRIALS_EACH.1);
        let objects: Vec<AtlasObject> =
            (0..self.objects.len()).into_par_iter().map(|object| self.tried(object, each)).collect();

        // Those that are confused most are the ones worth drawing.
        let mut shown = Vec::from_iter(0..objects.len());
        shown.sort_by_key(|&at| {
            std::cmp::Reverse(objects[at].trials.iter().filter(|(_, rivals)| !rivals.is_empty()).count())
        });
        shown.truncate(RINGS);
        shown.sort();
        let views = Vec::from_iter(
            shown.iter().flat_map(|&at| ring(&self.objects[at], RING_VIEWS).into_iter().map(move |view| (at, view))),
        );
        let states = States::new(self);
        let numbers = Vec::from_iter(views.iter().map(|&(object, view)| states.number(object, view)));
        let rows: Vec<Vec<f32>> = numbers.par_iter().map(|&state| states.confusions_among(state, &numbers)).collect();
        let places = isomap::embed(numbers.len(), |a, b| states.distance(numbers[a], numbers[b]));
        let placed = |(&(object, view), place): (&(usize, usize), _)| RingView {
            object,
            bearing: bearing(&self.objects[object], view),
            place,
        };
        Atlas {
            objects,
            ring: views.iter().zip(places).map(placed).collect(),
            confusion: Image::from_fn(rows.len(), rows.len(), |x, y| rows[y][x]),
        }
    }

    fn tried(&self, number: usize, count: usize) -> AtlasObject {
        let (object, learned) = (&self.objects[number], &self.objects[number].learned);
        let trial = |view: usize| {
            let relief = Relief::of(&learned.views[view].portrait, DepthNoise::default(), None)?;
            let found = search(self, &relief, &object.index.summaries[view]).into_iter();
            let mut rivals = Vec::from_iter(
                found
                    .filter(|(other, found)| *other != number && evidence(&found.mismatch) > CONVINCING / 2.0)
                    .map(|(other, _)| other),
            );
            rivals.sort();
            rivals.dedup();
            Some((bearing(object, view), rivals))
        };
        AtlasObject {
            name: learned.name.clone(),
            size: learned.size(),
            views: learned.views.len(),
            thumbnails: ring(object, THUMBNAILS).into_iter().map(|view| learned.views[view].portrait.clone()).collect(),
            trials: spread(object, count).into_par_iter().filter_map(trial).collect(),
        }
    }
}

fn bearing(object: &Object, view: usize) -> Bearing {
    Bearing::of(&gaze(&object.rotations[view]), &object.learned.up)
}

/// Up to `count` views, each as far as can be from those before it.
fn spread(object: &Object, count: usize) -> Vec<usize> {
    let (mut chosen, mut nearness) = (Vec::new(), vec![f32::MIN; object.rotations.len()]);
    while let Some(next) = (0..nearness.len())
        .min_by(|&a, &b| nearness[a].total_cmp(&nearness[b]))
        .filter(|_| chosen.len() < count.min(nearness.len()))
    {
        let cosines = object.rotations.iter().map(|rotation| gaze(rotation).dot(&gaze(&object.rotations[next])));
        nearness.iter_mut().zip(cosines).for_each(|(most, cosine)| *most = most.max(cosine));
        chosen.push(next);
    }
    chosen
}

/// In each of `sectors` of azimuth that has views near the usual elevation, or near the nearest that was learned, one.
fn ring(object: &Object, sectors: usize) -> Vec<usize> {
    const BAND_DEG: f32 = 12.0;
    let bearings = Vec::from_iter((0..object.rotations.len()).map(|view| bearing(object, view)));
    let off = |view: &usize| (bearings[*view].elevation_deg - RING_ELEVATION_DEG).abs();
    let least = (0..bearings.len()).map(|view| off(&view)).fold(f32::MAX, f32::min);
    let of_sector = |sector: usize| {
        let views = (0..bearings.len())
            .filter(|view| (bearings[*view].azimuth_deg / 360.0 * sectors as f32) as usize == sector);
        let miss = |view: &usize| {
            off(view).hypot(bearings[*view].azimuth_deg - (sector as f32 + 0.5) * 360.0 / sectors as f32)
        };
        views.filter(|view| off(view) < least + BAND_DEG).min_by(|a, b| miss(a).total_cmp(&miss(b)))
    };
    (0..sectors).filter_map(of_sector).collect()
}
