//! The default filter: hypotheses of an object at a pose in the world, each held against every distinct view.

use crate::evidence::{CONVINCING, Testimony, WORST_EVIDENCE, evidence};
use crate::library::Library;
use crate::object::{Summary, gaze};
use crate::search::{SAME_POSE, search};
use crate::verify::{Match, Relief, verify};
use crate::view::Sitting;
use keepsight_core::pose;
use nalgebra::Rotation3;
use rayon::prelude::*;
use std::collections::{BTreeMap, VecDeque};

const MAX_HYPOTHESES: usize = 48;
pub const MAX_LOOKS: usize = 12;
/// Neighbouring views repeat each other's errors. A view counts in full this far from all earlier ones, and not at
/// all when nearer than the second angle.
const INDEPENDENT_ARC: f32 = 0.52;
const SAME_ARC: f32 = 0.12;
/// Without odometry the arc is not known, and a view that looks different counts for this much.
const BLIND_WEIGHT: f32 = 0.5;
/// A view that differs from all before it.
struct Look {
    relief: Relief,
    world_from_camera: Option<Rotation3<f32>>,
    weight: f32,
    /// Each object's best evidence in it, at any pose.
    best: BTreeMap<usize, Testimony>,
}

#[derive(Clone)]
pub struct Hypothesis {
    pub object: usize,
    /// In the latest view.
    pub camera_from_model: Rotation3<f32>,
    /// Its verified pose in the latest view, if that shows a side that was learned.
    pub latest: Option<Match>,
    /// For each look.
    testimonies: VecDeque<Testimony>,
    /// The weighted sum of their evidence.
    pub total: f32,
}

#[derive(Default)]
pub struct Filter {
    looks: VecDeque<Look>,
    /// Best first.
    pub hypotheses: Vec<Hypothesis>,
    /// The odometry of the latest view.
    world_from_camera: Option<Rotation3<f32>>,
}

impl Filter {
    pub fn observe(&mut self, library: &Library, sitting: &Sitting) {
        let Some(relief) = Relief::of(&sitting.portrait, sitting.noise, sitting.support) else { return };
        let world_from_camera =
            sitting.world_from_camera.map(|odometry| pose::rotation(&odometry) * sitting.camera_from_portrait);
        let weight = self.novelty(&relief, world_from_camera);
        let moved = world_from_camera.zip(self.world_from_camera).map(|(now, before)| now.inverse() * before);
        self.world_from_camera = world_from_camera;

        // A view that adds nothing only brings the best pose up to date.
        let followed = if weight == 0.0 {
            1
        } else if moved.is_some() {
            MAX_HYPOTHESES
        } else {
            0
        };
        self.hypotheses.par_iter_mut().enumerate().for_each(|(place, hypothesis)| {
            let predicted = moved.unwrap_or_default() * hypothesis.camera_from_model;
            hypothesis.latest =
                (place < followed).then(|| verify(&relief, &library.objects[hypothesis.object], &predicted)).flatten();
            // Where the fit is poor the alignment wanders, and odometry is the better guide.
            hypothesis.camera_from_model = hypothesis
                .latest
                .filter(|found| evidence(&found.mismatch) > 0.0)
                .map_or(predicted, |found| found.rotation());
        });
        if weight == 0.0 {
            return;
        }
        // While a leader that has left all others behind goes on fitting, there is nothing to search for.
        let is_borne_out =
            |leader: &Hypothesis| leader.total > CONVINCING && Testimony::of(leader.latest).evidence > CONVINCING / 2.0;
        let is_settled = !self.is_contested() && self.hypotheses.first().is_some_and(is_borne_out);
        let found = if is_settled { Vec::new() } else { search(library, &relief, &Summary::of(&sitting.portrait)) };
        let best: BTreeMap<usize, Testimony> =
            found.iter().rev().map(|(object, found)| (*object, Testimony::of(Some(*found)))).collect();
        for hypothesis in &mut self.hypotheses {
            let at_any_pose = best.get(&hypothesis.object).copied().unwrap_or(Testimony::ABSENT);
            hypothesis.testimonies.push_back(if moved.is_some() {
                Testimony::of(hypothesis.latest)
            } else {
                at_any_pose
            });
        }
        self.adopt(library, &found);
        self.looks.push_back(Look { relief, world_from_camera, weight, best });
        self.weigh();
    }

    /// Forgets the looks from about this direction, so that a better view from there can take their place.
    pub fn forget(&mut self, world_from_camera: &Rotation3<f32>) {
        let is_near = |look: &Look| {
            look.world_from_camera.is_some_and(|then| arc(&then, world_from_camera) < INDEPENDENT_ARC / 2.0)
        };
        while let Some(place) = self.looks.iter().position(is_near) {
            self.drop_look(place);
        }
        if self.looks.is_empty() {
            self.hypotheses.clear();
        }
        self.weigh();
    }

    fn drop_look(&mut self, place: usize) {
        self.looks.remove(place);
        for hypothesis in &mut self.hypotheses {
            hypothesis.testimonies.remove(place);
        }
    }

    /// How much a view adds to those before it, from 0 to 1.
    fn novelty(&self, relief: &Relief, world_from_camera: Option<Rotation3<f32>>) -> f32 {
        let apart = |look: &Look| match world_from_camera.zip(look.world_from_camera) {
            Some((now, then)) => {
                let arc = arc(&now, &then);
                if arc < SAME_ARC { 0.0 } else { (arc / INDEPENDENT_ARC).min(1.0) }
            }
            None => {
                let (turn, mismatch) = relief.compare(&look.relief, &Rotation3::identity());
                let is_same = evidence(&mismatch) > 0.0
                    && gaze(&turn.rotation).angle(&keepsight_core::Vec3::z()) < INDEPENDENT_ARC / 2.0;
                if is_same { 0.0 } else { BLIND_WEIGHT }
            }
        };
        self.looks.iter().map(apart).fold(1.0, f32::min)
    }

    /// Makes hypotheses of the poses found in the latest view, and holds each against the earlier looks.
    fn adopt(&mut self, library: &Library, found: &[(usize, Match)]) {
        let leading = found.first().map_or(0.0, |(_, found)| evidence(&found.mismatch));
        let mut fresh: Vec<(usize, Match)> = Vec::new();
        for &(object, found) in
            found.iter().take_while(|(_, found)| evidence(&found.mismatch) > leading - 2.0 * CONVINCING)
        {
            let known = self
                .hypotheses
                .iter()
                .filter(|known| known.latest.is_some())
                .map(|known| (known.object, known.camera_from_model));
            let mut others = known.chain(fresh.iter().map(|(object, found)| (*object, found.rotation())));
            let is_new =
                !others.any(|(other, rotation)| other == object && rotation.angle_to(&found.rotation()) < SAME_POSE);
            let is_hopeless =
                evidence(&found.mismatch) <= WORST_EVIDENCE && fresh.iter().any(|(other, _)| *other == object);
            fresh.extend((is_new && !is_hopeless && fresh.len() < MAX_HYPOTHESES / 2).then_some((object, found)));
        }
        let hypothesis = |(object, found): (usize, Match)| {
            // The latest looks first. A pose that two of them refute is not worth holding against the rest.
            let (mut testimonies, mut refutations) = (VecDeque::from([Testimony::of(Some(found))]), 0);
            for look in self.looks.iter().rev() {
                let testimony = match self.world_from_camera.zip(look.world_from_camera) {
                    Some(_) if refutations == 2 => Testimony::ABSENT,
                    Some((now, then)) => Testimony::of(verify(
                        &look.relief,
                        &library.objects[object],
                        &(then.inverse() * now * found.rotation()),
                    )),
                    None => look.best.get(&object).copied().unwrap_or(Testimony::ABSENT),
                };
                refutations = (refutations + usize::from(testimony.evidence <= WORST_EVIDENCE)).min(2);
                testimonies.push_front(testimony);
            }
            Hypothesis { object, camera_from_model: found.rotation(), latest: Some(found), testimonies, total: 0.0 }
        };
        let fresh: Vec<Hypothesis> = fresh.into_par_iter().map(hypothesis).collect();
        // First, so that a pose which was verified in this view wins a tie.
        self.hypotheses.splice(..0, fresh);
    }

    fn weigh(&mut self) {
        if self.looks.len() > MAX_LOOKS {
            self.drop_look(0);
        }
        let best_in = |look: usize| {
            let all = self.hypotheses.iter().map(|hypothesis| hypothesis.testimonies[look]);
            all.max_by(|a, b| a.evidence.total_cmp(&b.evidence)).unwrap_or(Testimony::ABSENT)
        };
        let bests: Vec<Testimony> = (0..self.looks.len()).map(best_in).collect();
        for hypothesis in &mut self.hypotheses {
            let looks = hypothesis.testimonies.iter().zip(&bests).zip(&self.looks);
            hypothesis.total = looks.map(|((own, best), look)| look.weight * own.beside(best)).sum();
        }
        self.hypotheses.sort_by(|a, b| b.total.total_cmp(&a.total));
        // Once one object leads by far, a few of its poses are enough.
        self.hypotheses.truncate(if self.is_contested() { MAX_HYPOTHESES } else { MAX_HYPOTHESES / 6 });
    }

    /// Whether another object is within reach of the leader.
    fn is_contested(&self) -> bool {
        let Some((leader, others)) = self.hypotheses.split_first() else { return false };
        others.iter().any(|other| other.object != leader.object && other.total > leader.total - 2.0 * CONVINCING)
    }

    /// The probability of each object that has a hypothesis. What is left over is that of an unknown object.
    pub fn probabilities(&self, library: &Library) -> BTreeMap<usize, f32> {
        // Before any view, the object is as likely to be unknown as to be any of the library's.
        let unknown = (library.objects.len() as f32).ln();
        let totals: BTreeMap<usize, f32> =
            self.hypotheses.iter().rev().map(|hypothesis| (hypothesis.object, hypothesis.total)).collect();
        let unseen = WORST_EVIDENCE * self.looks.iter().map(|look| look.weight).sum::<f32>();
        let most = totals.values().copied().fold(unknown, f32::max);
        let rest = (unknown - most).exp() + (library.objects.len() - totals.len()) as f32 * (unseen - most).exp();
        let sum = rest + totals.values().map(|total| (total - most).exp()).sum::<f32>();
        (0..library.objects.len())
            .map(|object| (object, (totals.get(&object).unwrap_or(&unseen) - most).exp() / sum))
            .collect()
    }

    /// Each hypothesis's object and gaze, and its likelihood beside that of its object's best.
    pub fn guesses(&self) -> Vec<(usize, keepsight_core::Vec3, f32)> {
        let best = |object| self.hypotheses.iter().find(|other| other.object == object).map_or(0.0, |best| best.total);
        self.hypotheses
            .iter()
            .map(|one| (one.object, gaze(&one.camera_from_model), (one.total - best(one.object)).exp()))
            .collect()
    }

    /// The directions of the looks so far, in the latest portrait's frame.
    pub fn gazes(&self) -> Vec<keepsight_core::Vec3> {
        let seen = self
            .looks
            .iter()
            .filter_map(|look| Some(gaze(&(look.world_from_camera?.inverse() * self.world_from_camera?))));
        seen.chain([keepsight_core::Vec3::z()]).collect()
    }
}

/// The angle between the directions in which two cameras look.
fn arc(world_from_one: &Rotation3<f32>, world_from_other: &Rotation3<f32>) -> f32 {
    gaze(&world_from_one.inverse()).angle(&gaze(&world_from_other.inverse()))
}
