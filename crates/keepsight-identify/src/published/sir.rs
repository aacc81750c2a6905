//! Sequential importance resampling over objects and view angles: predict, update, resample, restart, stop.

use super::{States, pvhk};
use crate::library::Library;
use crate::object::gaze;
use crate::view::Sitting;
use keepsight_core::random::{self, Rng};
use keepsight_core::{Vec3, pose};
use nalgebra::Rotation3;
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use std::collections::{BTreeMap, HashMap};

/// The paper's example has 60 particles for 360 states.
const STATES_PER_PARTICLE: usize = 6;
/// It restarts when no particle explains the latest view within this many nats of the best state.
const RESTART_NATS: f32 = 15.0;
const MAX_RESTARTS: usize = 3;
/// The views that a restart goes through again.
const MAX_HISTORY: usize = 64;

/// One view: its likelihood in every state, and the change of azimuth and elevation that led to it.
struct Observation {
    log_likelihoods: Vec<f32>,
    odometry: [f32; 2],
}

#[derive(Clone, Copy)]
struct Particle {
    state: usize,
    /// Kept exactly, so that steps smaller than the gap between stored views add up.
    gaze: Vec3,
    log_weight: f32,
}

pub struct Sir {
    states: States,
    confusions: HashMap<usize, Vec<(usize, f32)>>,
    count: usize,
    particles: Vec<Particle>,
    history: Vec<Observation>,
    /// The last view's direction and upward direction, in the world.
    last: Option<(Vec3, Vec3)>,
    rng: Rng,
}

impl Sir {
    pub fn new(library: &Library, particles: Option<usize>, seed: u64) -> Self {
        let states = States::new(library);
        let count = particles.unwrap_or(states.places.len() / STATES_PER_PARTICLE).clamp(1, 1_000_000);
        let rng = random::stream(seed, 0, 0);
        Self { states, confusions: HashMap::new(), count, particles: Vec::new(), history: Vec::new(), last: None, rng }
    }

    /// Returns each object's probability. The caller stops on it.
    pub fn observe(&mut self, library: &Library, sitting: &Sitting) -> BTreeMap<usize, f32> {
        if self.states.places.is_empty() {
            return BTreeMap::new();
        }
        let now = sitting.world_from_camera.map(|odometry| pose::rotation(&odometry) * sitting.camera_from_portrait);
        let now = now.map(|world_from_portrait| (world_from_portrait * Vec3::z(), world_from_portrait * sitting.up));
        let odometry = now.zip(std::mem::replace(&mut self.last, now)).map_or([0.0; 2], |((gaze, up), (before, _))| {
            let azimuth = up.dot(&before.cross(&gaze)).atan2(before.dot(&gaze) - up.dot(&before) * up.dot(&gaze));
            [azimuth, up.angle(&gaze) - up.angle(&before)]
        });
        if self.history.len() == MAX_HISTORY {
            self.history.remove(0);
        }
        self.history
            .push(Observation { log_likelihoods: self.states.log_likelihoods(pvhk(&sitting.portrait)), odometry });

        let mut explained = !self.particles.is_empty() && self.step(library, self.history.len() - 1);
        for _ in 0..MAX_RESTARTS {
            if !explained {
                explained = self.restart(library);
            }
        }
        self.by_object()
    }

    /// Draws new particles for the first view, and takes them through all views.
    fn restart(&mut self, library: &Library) -> bool {
        let states: Vec<usize> = (0..self.count).map(|_| self.rng.random_range(0..self.states.places.len())).collect();
        self.particles = states
            .into_iter()
            .map(|state| Particle { state, gaze: self.gaze(library, state), log_weight: 0.0 })
            .collect();
        (0..self.history.len()).map(|view| self.step(library, view)).last().unwrap_or(false)
    }

    fn gaze(&self, library: &Library, state: usize) -> Vec3 {
        let [object, view] = self.states.places[state];
        gaze(&library.objects[object].rotations[view])
    }

    fn confusions(&mut self, state: usize) -> Vec<(usize, f32)> {
        self.confusions.entry(state).or_insert_with(|| self.states.confusions(state)).clone()
    }

    /// Returns whether any particle explains the view.
    fn step(&mut self, library: &Library, view: usize) -> bool {
        let [azimuth, elevation] = if view == 0 { [0.0; 2] } else { self.history[view].odometry };
        let most = self.history[view].log_likelihoods.iter().copied().fold(f32::MIN, f32::max);
        let mut explained = false;
        for index in 0..self.particles.len() {
            // Odometry moves the view angle about the object's upright axis, without noise.
            let Particle { state, gaze, log_weight } = self.particles[index];
            let [object, _] = self.states.places[state];
            let (stored, up) = (&library.objects[object], library.objects[object].learned.up);
            let tilt = up.cross(&gaze).try_normalize(1e-6).unwrap_or_default();
            let gaze = Rotation3::new(up * azimuth) * Rotation3::new(tilt * elevation) * gaze;
            let moved = self.states.number(object, stored.nearest_gaze(&gaze));

            // The optimal importance density: the states that it is confused with, weighed by the view.
            let row = self.confusions(moved);
            let weights = row.iter().map(|&(other, share)| {
                f64::from(share) * f64::from(self.history[view].log_likelihoods[other] - most).exp()
            });
            let (total, choice) = (weights.clone().sum::<f64>(), WeightedIndex::new(weights));
            let state = choice.map_or(moved, |choice| row[self.rng.sample(choice)].0);
            let gaze = if state == moved { gaze } else { self.gaze(library, state) };
            let gained = total.max(f64::MIN_POSITIVE).ln() as f32;
            explained |= gained > -RESTART_NATS;
            self.particles[index] = Particle { state, gaze, log_weight: log_weight + gained };
        }
        let weights = self.weights();
        if weights.iter().map(|weight| weight * weight).sum::<f32>().recip() < self.count as f32 / 2.0
            && let Ok(choice) = WeightedIndex::new(&weights)
        {
            self.particles = (0..self.count)
                .map(|_| Particle { log_weight: 0.0, ..self.particles[self.rng.sample(&choice)] })
                .collect();
        }
        explained
    }

    fn weights(&self) -> Vec<f32> {
        let most = self.particles.iter().map(|particle| particle.log_weight).fold(f32::MIN, f32::max);
        let sum: f32 = self.particles.iter().map(|particle| (particle.log_weight - most).exp()).sum();
        self.particles.iter().map(|particle| (particle.log_weight - most).exp() / sum).collect()
    }

    /// Each particle spreads its weight over the states that it is confused with; then the view angle is summed out.
    fn by_object(&mut self) -> BTreeMap<usize, f32> {
        let mut probabilities = BTreeMap::new();
        for (index, weight) in self.weights().into_iter().enumerate() {
            for (state, share) in self.confusions(self.particles[index].state) {
                *probabilities.entry(self.states.places[state][0]).or_default() += weight * share;
            }
        }
        probabilities
    }

    /// The object, gaze and weight of each state that has particles.
    pub fn guesses(&self) -> Vec<(usize, Vec3, f32)> {
        let mut states = BTreeMap::new();
        for (particle, weight) in self.particles.iter().zip(self.weights()) {
            states.entry(particle.state).or_insert((self.states.places[particle.state][0], particle.gaze, 0.0)).2 +=
                weight;
        }
        states.into_values().collect()
    }

    pub fn particles(&self) -> Vec<[usize; 2]> {
        self.particles.iter().map(|particle| self.states.places[particle.state]).collect()
    }
}
