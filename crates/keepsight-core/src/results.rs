use crate::{Id, Image, Pose, Rgb, Vec3};
use std::sync::Arc;

/// How much an object's pose can be trusted in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Measured in this frame.
    Tracked,
    /// Something stands in front of where it should be. The pose is a prediction.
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
