//! Runs the tracker on simulated video, and holds its results against the truth.

use keepsight_core::{Frame, FrameResult, Id, ObjectResult};
use keepsight_render::{Shot, Simulation, Staging, Thing};
use keepsight_track::{Settings, Tracker};
use rayon::prelude::*;

pub fn simulation(seed: u64) -> Simulation {
    Simulation::new(Thing::samples(seed), seed)
}

/// `seconds` of video at 30 frames a second.
pub fn film(simulation: &Simulation, seconds: f64, staging: impl Fn(f64) -> Staging + Sync) -> Vec<Shot> {
    let times = (0..(30.0 * seconds) as usize).into_par_iter().map(|frame| frame as f64 / 30.0);
    times.map(|time| simulation.shoot(&staging(time), time).unwrap()).collect()
}

pub fn without_colour(frame: &Frame) -> Frame {
    Frame::new(*frame.camera(), frame.depth().clone(), frame.stamp_ns()).unwrap()
}

pub struct Run<'a> {
    pub shots: &'a [Shot],
    pub results: Vec<FrameResult>,
    pub tracker: Tracker,
}

impl<'a> Run<'a> {
    pub fn new(shots: &'a [Shot], settings: Settings) -> Self {
        let mut tracker = Tracker::new(settings);
        Self { shots, results: shots.iter().map(|shot| tracker.step(&shot.frame).unwrap()).collect(), tracker }
    }

    /// The track's label on each pixel with this true label.
    pub fn labels_on(&self, label: Id, frame: usize) -> impl Iterator<Item = Id> {
        let pairs = self.shots[frame].labels.pixels().iter().zip(self.results[frame].labels.pixels());
        pairs.filter(move |(truth, _)| **truth == label).map(|(_, id)| *id)
    }

    /// The id of the thing with this index, from the first frame.
    pub fn id(&self, thing: usize) -> Id {
        let mut ids: Vec<Id> = self.labels_on(thing as Id + 1, 0).collect();
        ids.sort_unstable();
        ids[ids.len() / 2]
    }

    pub fn object(&self, id: Id, frame: usize) -> &ObjectResult {
        self.results[frame].objects().iter().find(|object| object.id == id).unwrap()
    }

    /// The worst error of a thing's pose over the run, in metres and degrees. The first frame fixes its object frame.
    pub fn worst_error(&self, thing: usize) -> (f64, f64) {
        let errors = (0..self.shots.len()).map(|frame| self.error(thing, frame));
        errors.fold((0.0, 0.0), |worst, error| (worst.0.max(error.0), worst.1.max(error.1)))
    }

    /// The same in one frame.
    pub fn error(&self, thing: usize, frame: usize) -> (f64, f64) {
        let id = self.id(thing);
        let offset = |frame: usize| {
            self.shots[frame].camera_from_things[thing].inv_mul(&self.object(id, frame).camera_from_object)
        };
        let error = offset(0).inv_mul(&offset(frame));
        (error.translation.vector.norm(), error.rotation.angle().to_degrees())
    }

    /// The overlap of a thing's labels with the truth, over every fifth frame.
    pub fn iou(&self, thing: usize) -> f64 {
        let (id, label, mut both, mut either) = (self.id(thing), thing as Id + 1, 0.0, 0.0);
        for (shot, result) in self.shots.iter().zip(&self.results).step_by(5) {
            for (&truth, &found) in shot.labels.pixels().iter().zip(result.labels.pixels()) {
                both += f64::from(truth == label && found == id);
                either += f64::from(truth == label || found == id);
            }
        }
        both / either
    }
}

/// What a frame would be with this stamp.
pub fn restamped(frame: &Frame, stamp_ns: i64) -> Frame {
    Frame::new(*frame.camera(), frame.depth().clone(), stamp_ns)
        .unwrap()
        .with_colour(frame.colour().unwrap().clone())
        .unwrap()
}
