//! What users are told of a track.

use super::Track;
use keepsight_core::{Model, ModelPoint, ObjectResult, Pose, State, colour, pose};
use keepsight_geometry::{Scene, covariance, meshed};
use nalgebra::{Matrix6, Rotation3};

/// How far an unseen object may have gone after one second, in metres and radians; and at most.
const WANDER: (f32, f32) = (0.05, 0.5);
const MAX_WANDER: (f32, f32) = (1.0, 1.8);
/// The visible fraction that gives full confidence.
const AMPLE_VIEW: f32 = 0.4;
/// An occluded object's confidence halves at once, and again with each of these many seconds.
const HALF_LIFE: f32 = 2.0;

/// How sure the last measured pose was.
#[derive(Clone, Copy, Default)]
pub struct Certainty {
    /// Along the object's own axes, so that it turns with the object.
    covariance: Matrix6<f32>,
    confidence: f32,
}

impl Certainty {
    pub fn of(track: &Track, scene: &Scene) -> Self {
        let (fit, pose) = (&track.last_fit, &track.camera_from_object);
        let measured = covariance(&track.model, scene, pose).unwrap_or_else(|| wander(f32::MAX));
        Self {
            covariance: turned(&measured, &pose.rotation.inverse()),
            confidence: fit.quality() * (fit.visible_fraction() / AMPLE_VIEW).min(1.0).sqrt(),
        }
    }
}

fn wander(seconds: f32) -> Matrix6<f32> {
    let variance = |rate: f32, most: f32| (rate * rate * seconds).min(most * most);
    let variances = [variance(WANDER.0, MAX_WANDER.0), variance(WANDER.1, MAX_WANDER.1)];
    Matrix6::from_diagonal(&nalgebra::Vector6::from_fn(|axis, _| variances[axis / 3]))
}

fn turned(covariance: &Matrix6<f32>, rotation: &Rotation3<f32>) -> Matrix6<f32> {
    let both = nalgebra::Matrix2::identity().kronecker(rotation.matrix());
    let turned = both * covariance * both.transpose();
    (turned + turned.transpose()) / 2.0
}

impl Track {
    pub fn result(&self, camera_from_world: &Pose) -> ObjectResult {
        let (bounds, fit, unseen) = (self.model.bounds(), &self.last_fit, self.unseen as f32);
        let (tracked, camera_from_object) =
            (self.state == State::Tracked, camera_from_world * self.motion.world_from_object);
        let (confidence, doubt) = match self.state {
            State::Tracked => (self.certainty.confidence, 0.0),
            State::Occluded => (self.certainty.confidence * (-1.0 - unseen / HALF_LIFE).exp2(), unseen),
            State::Lost => (0.0, f32::MAX),
        };
        ObjectResult {
            id: self.id,
            state: self.state,
            camera_from_object,
            object_from_box: pose::precise(&bounds.object_from_box),
            size: bounds.size.into(),
            visible_fraction: if tracked { fit.visible_fraction() } else { 0.0 },
            fitting_distance: tracked.then(|| fit.fitting_distance()),
            confidence,
            covariance: turned(&self.certainty.covariance, &pose::rotation(&camera_from_object)) + wander(doubt),
            held: self.is_held(),
            touching: self.contact.touching.clone(),
            identity: None,
        }
    }

    pub fn is_held(&self) -> bool {
        let is_carried =
            self.state == State::Occluded && self.carriage.as_ref().is_some_and(|carriage| carriage.is_carried);
        is_carried || self.contact.is_gripped()
    }

    pub fn export(&self) -> Model {
        let points = self.model.established().map(|surfel| ModelPoint {
            position: surfel.position,
            normal: surfel.normal,
            rgb: colour::rounded(&surfel.colour),
        });
        meshed(Model {
            id: self.id,
            points: points.collect(),
            triangles: Vec::new(),
            seen_from: self.keyframes.directions().collect(),
        })
    }
}
