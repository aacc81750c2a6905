//! The story that `keepsight demo` tells.

use super::{Film, Script, Simulation, Thing};
use crate::{Error, Frame, LearnError, Lesson, Library, Settings, Tracker, Vec3, learn_model};
use std::sync::Arc;

/// The names of [`Thing::samples`].
const NAMES: [&str; 4] = ["carton", "can", "mug", "bottle"];
/// The frames of [`Script::Handle`] in which the carton is turned.
const SHOWING: usize = 160;

/// An object is shown once, and known afterwards.
#[derive(Clone, Debug)]
pub struct Demo(Simulation);

impl Demo {
    /// `seed` chooses the noise and the objects' print.
    pub fn new(seed: u64) -> Self {
        Self(Simulation::new(Thing::samples(seed), seed))
    }

    /// The carton, learned by tracking it as a hand turns it; and the other things, from their meshes.
    pub fn library(&self) -> Result<Arc<Library>, Error> {
        let mut tracker = Tracker::new(Settings::default());
        for shot in self.film(Script::Handle).shots((0..SHOWING).step_by(2)) {
            tracker.step(&shot?.frame)?;
        }
        let shown =
            tracker.models().into_iter().max_by_key(|model| model.seen_from.len()).ok_or(LearnError::NoViews)?;
        let mut objects = vec![learn_model(NAMES[0], &shown)?];
        for (thing, name) in self.0.things.iter().zip(NAMES).skip(1) {
            objects.push(Lesson::of_mesh(&thing.meshes, Vec3::z()).finish(name.into())?);
        }
        Ok(Arc::new(Library::new(objects)))
    }

    /// The frames of [`Script::Errand`].
    pub fn frames(&self) -> impl Iterator<Item = Result<Frame, Error>> + Send + use<> {
        // One at a time, so that rendering does not hold up the tracker's threads.
        let film = self.film(Script::Errand);
        (0..Film::FRAMES).map(move |number| Ok(film.shot(number)?.frame))
    }

    fn film(&self, script: Script) -> Film {
        Film { simulation: self.0.clone(), script, odometry: false }
    }
}
