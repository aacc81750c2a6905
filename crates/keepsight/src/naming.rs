//! Naming and describing the object in a series of frames.

use crate::finder::{Finder, Focus};
use crate::{Belief, Descriptor, FileError, Frame, IdentifyMethod, IdentifySettings, Insight, Library, Unusable};
use keepsight_identify::heat::{Graph, Kernel};
use keepsight_identify::published;
use serde::Serialize;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

/// The times, in units of 1 / λ₂, at which [`Description::heat`] shows the surface.
const HEAT_TIMES: [f64; 3] = [0.1, 0.3, 1.0];

/// Opens a library file for naming.
pub fn open_library(path: impl AsRef<Path>) -> Result<Arc<Library>, FileError> {
    let library = Library::new(keepsight_io::read_library(path.as_ref())?);
    if library.objects().len() == 0 {
        return Err(FileError::new(path.as_ref(), "holds no object; add one with `keepsight learn`"));
    }
    Ok(Arc::new(library))
}

/// Writes the page of a library file: its objects, and which of them can be confused from where.
pub fn write_library_report(library: &Path, page: &Path) -> Result<(), FileError> {
    keepsight_io::check_replaceable(page, keepsight_report::SIGNATURE)?;
    let text = keepsight_report::library_page(&crate::outputs::title(library), &open_library(library)?.atlas());
    std::fs::write(page, text).map_err(|error| FileError::new(page, error))
}

/// One row of the published method's confusion matrix.
#[derive(Clone, Debug, Serialize)]
pub struct Confusion<'a> {
    /// The object of a stored view.
    pub object: &'a str,
    /// Where that was taken from, in the model's frame.
    pub eye: [f64; 3],
    /// The rows whose views it is taken for, with their probabilities.
    pub taken_for: Vec<(usize, f32)>,
}

/// A row for each stored view, object by object.
pub fn confusion(library: &Library) -> impl Iterator<Item = Confusion<'_>> {
    let (states, objects) = (published::States::new(library), Vec::from_iter(library.objects()));
    (0..states.places.len()).map(move |state| {
        let [object, view] = states.places[state];
        let eye = objects[object].views[view].camera_from_model.inverse().translation.vector.into();
        Confusion { object: &objects[object].name, eye, taken_for: states.confusions(state) }
    })
}

/// Names one still object from a series of frames.
///
/// The object is the one that a frame's mask marks, or else the one that stands on the support.
pub struct Identifier {
    finder: Finder,
    identifier: keepsight_identify::Identifier,
}

impl Identifier {
    /// An identifier that has seen nothing yet.
    pub fn new(library: Arc<Library>, settings: IdentifySettings) -> Self {
        Self { finder: Finder::default(), identifier: keepsight_identify::Identifier::new(library, settings) }
    }

    /// The same, for one of several objects in view.
    pub fn with_focus(self, focus: Focus) -> Self {
        Self { finder: Finder::new(focus), ..self }
    }

    /// Takes the next frame. One that cannot be used changes no probability, and [`Belief::skipped`] says why.
    pub fn step(&mut self, frame: &Frame) -> Belief {
        let start = Instant::now();
        let belief = rayon::scope(|_| self.identifier.observe(self.finder.view(frame)));
        Belief { compute_ms: 1e3 * start.elapsed().as_secs_f64(), ..belief }
    }

    /// The last frame's heat kernel beside the best stored view's, and the belief over view angles.
    pub fn insight(&self) -> Option<Insight> {
        self.identifier.insight()
    }
}

/// Describes the object in each of a series of frames.
#[derive(Debug, Default)]
pub struct Describer {
    /// Whose descriptor to give.
    pub method: IdentifyMethod,
    /// Whether to fill in [`Description::heat`].
    pub with_heat: bool,
    finder: Finder,
}

/// One view's descriptor.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    /// Wall time from the object's pixels to its descriptor.
    pub compute_ms: f64,
    /// The default descriptor.
    #[serde(flatten)]
    pub descriptor: Option<Descriptor>,
    /// Or the paper's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pvhk: Option<[f32; 32]>,
    /// For each vertex: x, y and z in the camera frame, and its temperature at 0.1, 0.3 and 1 times 1 / λ₂.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub heat: Vec<[f32; 6]>,
}

impl Describer {
    /// A describer for one method.
    pub fn new(method: IdentifyMethod, focus: Focus) -> Self {
        Self { method, finder: Finder::new(focus), ..Self::default() }
    }

    /// Describes the object in the next frame.
    pub fn step(&mut self, frame: &Frame) -> Result<Description, Unusable> {
        let (view, is_published) = (self.finder.view(frame)?, self.method == IdentifyMethod::Pvhk);
        let start = Instant::now();
        let sitting = view.sit(0)?;
        let descriptor = (!is_published).then(|| Descriptor::of(&sitting.portrait));
        let pvhk = is_published.then(|| published::pvhk(&sitting.portrait));
        let mut description =
            Description { compute_ms: 1e3 * start.elapsed().as_secs_f64(), descriptor, pvhk, heat: Vec::new() };
        if self.with_heat {
            let graph = if is_published { Graph::published(&sitting.portrait) } else { Graph::of(&sitting.portrait) };
            let kernel = Kernel::of(&graph);
            let [early, middle, late] = HEAT_TIMES.map(|time| kernel.temperatures(graph.vertices.len(), time));
            let points = graph.vertices.iter().map(|vertex| sitting.camera_from_portrait * vertex.point).enumerate();
            description.heat =
                points.map(|(at, p)| [p.x, p.y, p.z, early[at] as f32, middle[at] as f32, late[at] as f32]).collect();
        }
        Ok(description)
    }
}
