use crate::{Id, Image, Mesh, Paint, Pose, Rgb, Vec3, pose};
use nalgebra::Matrix6;
use std::sync::Arc;

/// How much an object's pose can be trusted in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Measured in this frame.
    Tracked,
    /// Something stands in front of where it should be, or it is too near to measure. The pose is a prediction.
    Occluded,
    /// It is not where it should be, or is out of view. The pose is the last one known.
    Lost,
}

/// One object in one frame.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectResult {
    /// Its number, which is also its value in the labels.
    pub id: Id,
    /// Whether the pose was measured.
    pub state: State,
    /// Its pose. The object frame is fixed for the life of the id.
    pub camera_from_object: Pose,
    /// Centre and axes of the tight box round what has been seen of it.
    pub object_from_box: Pose,
    /// That box's side lengths.
    pub size: [f32; 3],
    /// The share of the model's camera-facing surface that was seen.
    pub visible_fraction: f32,
    /// Mean distance from the model's unhidden points to the measured surface; `None` unless it is tracked.
    pub fitting_distance: Option<f32>,
    /// How far the pose can be relied on, from 0 to 1. It is a score, not a probability.
    pub confidence: f32,
    /// Of a shift of its origin and then a turn about that, along the camera's axes.
    pub covariance: Matrix6<f32>,
    /// Whether a hand or a gripper is on it.
    pub held: bool,
    /// The objects that it touches, by rising id.
    pub touching: Vec<Id>,
    /// What it is; `None` without a library, until that is settled, and for what is not in the library.
    pub identity: Option<Identity>,
}

/// The object of a library that a track has been found to be.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    /// Its name.
    pub name: String,
    /// The probability that this is right.
    pub probability: f32,
    /// The pose of the mesh or model that it was learned from, in that source's own origin and axes.
    pub camera_from_model: Pose,
}

/// A change in which surfaces make one object, which their motion has shown.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Event {
    /// An object came apart.
    Split {
        /// The larger part keeps this id and its object frame.
        id: Id,
        /// The new id of the other.
        part: Id,
    },
    /// Two objects proved to be one.
    Merge {
        /// The larger one, whose id and object frame go on.
        id: Id,
        /// The other, which is not reported again.
        part: Id,
    },
}

/// Everything found in one frame.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameResult {
    /// How many frames came before it.
    pub frame: u64,
    /// The frame's own stamp.
    pub stamp_ns: i64,
    /// Wall time from the decoded frame to this result.
    pub compute_ms: f64,
    /// The camera's pose: the odometry, or else its motion against the background since the first frame.
    pub world_from_camera: Pose,
    /// Every object found so far, by rising id.
    pub objects: Vec<ObjectResult>,
    /// What was split or merged in this frame.
    pub events: Vec<Event>,
    /// Each pixel's object id, or 0.
    pub labels: Arc<Image<Id>>,
}

impl FrameResult {
    /// Every object found so far, by rising id.
    pub fn objects(&self) -> &[ObjectResult] {
        &self.objects
    }

    /// The frame's stamp in seconds.
    pub fn time(&self) -> f64 {
        self.stamp_ns as f64 / 1e9
    }
}

/// The surface that has been seen of one object, in its own frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The object's number.
    pub id: Id,
    /// Points a few millimetres apart.
    pub points: Vec<ModelPoint>,
    /// The surface between them, as places in `points`, anticlockwise from outside. It is open where nothing was seen.
    pub triangles: Vec<[u32; 3]>,
    /// The unit directions from its origin to the cameras that saw it.
    pub seen_from: Vec<Vec3>,
}

impl Model {
    /// Its triangles, with their colours.
    pub fn mesh(&self) -> Mesh {
        Mesh {
            vertices: self.points.iter().map(|point| point.position).collect(),
            triangles: self.triangles.clone(),
            paint: Paint::Vertices(self.points.iter().map(|point| point.rgb).collect()),
        }
    }

    /// The share of all directions that lay within 70 degrees of a camera that saw it: a third after one view.
    ///
    /// It estimates how much of the whole surface the model has, without knowing what a hand or a neighbour covered.
    pub fn coverage(&self) -> f32 {
        const DIRECTIONS: usize = 500;
        let least = 70f32.to_radians().cos();
        let is_seen = |side: &Vec3| self.seen_from.iter().any(|eye| eye.dot(side) > least);
        (0..DIRECTIONS).map(|index| pose::spread_direction(index, DIRECTIONS).cast()).filter(is_seen).count() as f32
            / DIRECTIONS as f32
    }
}

/// One point of a [`Model`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModelPoint {
    /// Where it is.
    pub position: Vec3,
    /// The outward unit normal.
    pub normal: Vec3,
    /// Its colour as last lit.
    pub rgb: Rgb,
}

impl ModelPoint {
    /// The usual distance from one of `points` to its fourth nearest, which is their spacing if they lie on a grid.
    pub fn spacing(points: &[Self]) -> f32 {
        const SAMPLES: usize = 64;
        const NEIGHBOUR: usize = 4;
        let nth = |mut values: Vec<f32>, n: usize| {
            (n < values.len()).then(|| *values.select_nth_unstable_by(n, f32::total_cmp).1)
        };
        let reach = |point: &Self| {
            nth(points.iter().map(|other| (other.position - point.position).norm()).collect(), NEIGHBOUR)
        };
        let reaches: Vec<f32> = points.iter().step_by(points.len() / SAMPLES + 1).filter_map(reach).collect();
        let middle = reaches.len() / 2;
        nth(reaches, middle).unwrap_or(0.0)
    }
}
