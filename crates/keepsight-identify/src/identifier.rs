mod insight;

use crate::belief::Filter;
use crate::library::Library;
use crate::next_view::{Reach, next_view};
use crate::published::Sir;
use crate::view::{Sitting, Unusable, View};
use keepsight_core::{Belief, Decision, Pose};
use nalgebra::Point3;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

/// Pixels round a query's portrait, in which a stored view that is too large shows as such.
pub(crate) const MARGIN: usize = 5;
const LEAST_LISTED: f32 = 1e-6;

/// How views are compared and combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum IdentifyMethod {
    /// A shortlist by heat kernel and size, verified in depth and colour, with evidence counted by arc.
    #[default]
    Verified,
    /// The paper's: the Partial View Heat Kernel, and sequential importance resampling.
    Pvhk,
}

/// What a user may choose for identification.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IdentifySettings {
    /// How views are compared and combined.
    pub method: IdentifyMethod,
    /// The probability at which it decides.
    pub confidence: f32,
    /// For [`IdentifyMethod::Pvhk`]. The default is one for every six stored views.
    pub particles: Option<usize>,
    /// Chooses the random numbers of [`IdentifyMethod::Pvhk`].
    pub seed: u64,
    /// Limits on the next view.
    pub reach: Reach,
}

impl Default for IdentifySettings {
    fn default() -> Self {
        Self { method: IdentifyMethod::default(), confidence: 0.99, particles: None, seed: 0, reach: Reach::default() }
    }
}

impl IdentifySettings {
    /// Says what is wrong with them, if anything is.
    pub fn check(&self) -> Result<(), String> {
        match self.reach.range {
            _ if !(self.confidence > 0.5 && self.confidence < 1.0) => {
                Err(format!("confidence is {}; it must be above 0.5 and below 1", self.confidence))
            }
            Some([least, most]) if !(0.0 <= least && least <= most && most > 0.0) => {
                Err(format!("range is {least} to {most}; write the lesser distance first"))
            }
            _ => Ok(()),
        }
    }
}

enum Estimator {
    Verified(Filter),
    Published(Box<Sir>),
}

/// Names one still object from a series of views.
pub struct Identifier {
    library: Arc<Library>,
    settings: IdentifySettings,
    estimator: Estimator,
    first_pose: Option<Pose>,
    frames: u64,
    latest: Option<Sitting>,
    /// Of each object, after the last view that could be used.
    probabilities: BTreeMap<usize, f32>,
}

impl Identifier {
    /// An identifier that has seen nothing yet.
    pub fn new(library: Arc<Library>, settings: IdentifySettings) -> Self {
        let estimator = match settings.method {
            IdentifyMethod::Verified => Estimator::Verified(Filter::default()),
            IdentifyMethod::Pvhk => {
                Estimator::Published(Box::new(Sir::new(&library, settings.particles, settings.seed)))
            }
        };
        Self { library, settings, estimator, first_pose: None, frames: 0, latest: None, probabilities: BTreeMap::new() }
    }

    /// Takes the next view, or the reason why there is none, which leaves the probabilities as they were.
    pub fn observe(&mut self, view: Result<View, Unusable>) -> Belief {
        let start = Instant::now();
        let sitting = view.and_then(|view| view.sit(MARGIN));
        if let Ok(sitting) = &sitting {
            self.first_pose = self.first_pose.or(sitting.world_from_camera);
            self.probabilities = match &mut self.estimator {
                Estimator::Verified(filter) => {
                    filter.observe(&self.library, sitting);
                    filter.probabilities(&self.library)
                }
                Estimator::Published(sir) => sir.observe(&self.library, sitting),
            };
        }
        let mut belief = self.belief(sitting.as_ref().ok());
        (belief.skipped, belief.compute_ms) =
            (sitting.as_ref().err().map(|why| why.to_string()), 1e3 * start.elapsed().as_secs_f64());
        (self.frames, self.latest) = (self.frames + 1, sitting.ok());
        belief
    }

    fn best(&self) -> Option<usize> {
        match &self.estimator {
            Estimator::Verified(Filter { hypotheses, .. }) if !hypotheses.is_empty() => Some(hypotheses[0].object),
            _ => self.probabilities.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(object, _)| *object),
        }
    }

    fn belief(&self, sitting: Option<&Sitting>) -> Belief {
        let name = |object: usize| self.library.objects[object].learned.name.clone();
        let (filter, particles) = match &self.estimator {
            Estimator::Verified(filter) => (Some(filter), Vec::new()),
            Estimator::Published(sir) => (None, sir.particles()),
        };
        let leader = filter.and_then(|filter| filter.hypotheses.first());
        let best = self.best();
        let probability = best.and_then(|best| self.probabilities.get(&best)).copied().unwrap_or(0.0);
        let unknown_probability = best.map_or(0.5, |_| (1.0 - self.probabilities.values().sum::<f32>()).max(0.0));
        let decision = if best.is_some() && probability >= self.settings.confidence {
            Decision::Identified
        } else if best.is_some() && unknown_probability >= self.settings.confidence {
            Decision::Unknown
        } else {
            Decision::Undecided
        };
        let next_view =
            filter.zip(sitting).filter(|_| decision == Decision::Undecided).and_then(|(filter, sitting)| {
                let portrait_from_first = sitting
                    .world_from_camera
                    .zip(self.first_pose)
                    .map(|(now, first)| (now * sitting.pose()).inv_mul(&first));
                let first_eye = (portrait_from_first.unwrap_or_default() * Point3::origin()).coords.cast();
                next_view(&self.library, filter, sitting, &first_eye, &self.settings.reach)
            });
        let listed = self.probabilities.iter().filter(|(_, probability)| **probability >= LEAST_LISTED);
        let pose = leader.and_then(|leader| Some(sitting?.pose() * leader.latest?.camera_from_model));
        Belief {
            frame: self.frames,
            compute_ms: 0.0,
            best: best.map(name),
            probability,
            decision,
            probabilities: listed.map(|(object, probability)| (name(*object), *probability)).collect(),
            unknown_probability,
            camera_from_model: pose.filter(|_| decision != Decision::Unknown),
            next_view,
            skipped: None,
            particles,
        }
    }
}
