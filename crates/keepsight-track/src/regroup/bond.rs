//! Whether two tracks that touch are one body.

use crate::moment::Moment;
use crate::track::Track;
use keepsight_core::{Id, Rigid, Vec3, pose};

/// Two bodies that slip by more than this are not one.
const SLIP: f32 = 0.006;
/// Loose things do not stay together through this many radians of tilt, nor side by side this far above their place.
const TIPPED: f32 = 0.7;
const LIFTED: f32 = 0.04;

/// Two tracks that have touched without slipping, as they were when that began.
#[derive(Clone, Copy, Debug)]
pub struct Bond {
    pub other: Id,
    own_from_other: Rigid,
    /// Upwards, in the object frame.
    up: Vec3,
    heights: [f32; 2],
}

impl Bond {
    pub fn between(own: &Track, other: &Track, moment: &Moment) -> Option<Self> {
        let (poses, support) = ([own, other].map(|track| track.camera_from_object), moment.scene.supports.first()?);
        Some(Self {
            other: other.id,
            own_from_other: poses[0].inv_mul(&poses[1]),
            up: pose::rotate(&poses[0].inverse(), &support.up),
            heights: poses.map(|pose| support.height(&pose.translation.vector)),
        })
    }

    /// Each one's origin is judged from the other, since a round part's own spin cannot be measured.
    pub fn holds(&self, now: &Self) -> bool {
        let slip = |then: Rigid, now: Rigid| (then.translation.vector - now.translation.vector).norm();
        slip(self.own_from_other, now.own_from_other)
            .max(slip(self.own_from_other.inverse(), now.own_from_other.inverse()))
            < SLIP
    }

    pub fn is_proven(&self, now: &Self) -> bool {
        let is_beside = self.own_from_other.translation.vector.normalize().dot(&self.up).abs() < 0.4;
        self.up.angle(&now.up) > TIPPED
            || is_beside && (0..2).all(|which| now.heights[which] - self.heights[which] > LIFTED)
    }
}
