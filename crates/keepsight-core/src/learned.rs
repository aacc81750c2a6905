//! What a library holds of an object, and what identification says of a view.

use crate::{Camera, Image, Pose, Rgb, Vec3};
use nalgebra::{Point3, Vector3};
use std::collections::BTreeMap;

/// A small picture of one object alone, from a camera that looks straight at it.
#[derive(Clone, Debug, PartialEq)]
pub struct Portrait {
    /// That camera.
    pub camera: Camera,
    /// Depth in [`Self::METRES_PER_UNIT`], or one of the three markers below.
    pub depth: Image<u16>,
    /// The object's colour, if it is known.
    pub colour: Option<Image<Rgb>>,
}

impl Portrait {
    /// The unit of [`Self::depth`].
    pub const METRES_PER_UNIT: f32 = 0.000_25;
    /// The object is not at this pixel.
    pub const BACKGROUND: u16 = 0;
    /// The object is probably not at this pixel: it lies outside the outline, but has no reading to prove it.
    pub const UNMEASURED: u16 = 1;
    /// The object may well be at this pixel: it is covered, or is a hole inside the outline.
    pub const UNKNOWN: u16 = 2;

    /// The point of the object at a pixel.
    #[inline]
    pub fn point(&self, (x, y): (usize, usize)) -> Option<Vec3> {
        let units = self.depth[(x, y)];
        (units > Self::UNKNOWN).then(|| self.camera.point(x, y, f32::from(units) * Self::METRES_PER_UNIT))
    }

    /// Every pixel of the object, with its point.
    pub fn points(&self) -> impl Iterator<Item = ((usize, usize), Vec3)> {
        self.camera.rect().pixels(1).filter_map(|pixel| Some((pixel, self.point(pixel)?)))
    }
}

/// A [`Portrait`] from a known direction.
#[derive(Clone, Debug, PartialEq)]
pub struct LearnedView {
    /// The picture.
    pub portrait: Portrait,
    /// The pose of the object's model before the portrait's camera.
    pub camera_from_model: Pose,
}

/// One object as a library file keeps it.
#[derive(Clone, Debug, PartialEq)]
pub struct LearnedObject {
    /// Its name.
    pub name: String,
    /// The model's upright direction.
    pub up: Vec3,
    /// All that is known of it.
    pub views: Vec<LearnedView>,
    /// The version of the recipe that made `cache`.
    pub recipe: u32,
    /// Descriptors of the views. They are made again if the recipe has changed.
    pub cache: Vec<u8>,
}

impl LearnedObject {
    /// The sides of the box round all that its views show, along the model's axes.
    pub fn size(&self) -> [f32; 3] {
        let points = self.views.iter().flat_map(|view| {
            let model_from_camera = view.camera_from_model.inverse();
            view.portrait.points().map(move |(_, point)| (model_from_camera * Point3::from(point.cast::<f64>())).coords)
        });
        let (low, high) = points.fold((Vector3::repeat(f64::MAX), Vector3::repeat(f64::MIN)), |(low, high), at| {
            (low.inf(&at), high.sup(&at))
        });
        (high - low).map(|side| side.max(0.0) as f32).into()
    }
}

/// Whether the views so far settle what the object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// More views are needed.
    Undecided,
    /// It is [`Belief::best`].
    Identified,
    /// It is not in the library.
    Unknown,
}

/// Where to take the camera next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NextView {
    /// Degrees round the object, anticlockwise about the support's normal.
    pub azimuth_change_deg: f32,
    /// Degrees upwards.
    pub elevation_change_deg: f32,
    /// The camera's pose there. Without odometry the world frame is the present camera's.
    pub world_from_camera: Pose,
}

/// What is believed after one more view.
#[derive(Clone, Debug, PartialEq)]
pub struct Belief {
    /// How many views came before this one.
    pub frame: u64,
    /// Wall time from the decoded frame to this result.
    pub compute_ms: f64,
    /// The likeliest object of the library; `None` until a view could be used.
    pub best: Option<String>,
    /// Its probability.
    pub probability: f32,
    /// Whether that settles it.
    pub decision: Decision,
    /// The probability of every object that has at least one in a million.
    pub probabilities: BTreeMap<String, f32>,
    /// The probability that it is none of them.
    pub unknown_probability: f32,
    /// The pose in this view of the mesh or recording that `best` was learned from.
    pub camera_from_model: Option<Pose>,
    /// `None` once it is decided, or if no reachable view would help.
    pub next_view: Option<NextView>,
    /// Why this view could not be used, if it could not.
    pub skipped: Option<String>,
    /// The published filter's particles, each an object and a view by their places in the library.
    pub particles: Vec<[usize; 2]>,
}
