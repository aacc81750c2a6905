//! What happens in a simulated scene.

use crate::Thing;
use keepsight_core::{Pose, pose};
use nalgebra::{Point3, UnitQuaternion, Vector3};
use std::f64::consts::TAU;

/// Free table between neighbouring objects.
const GAP: f64 = 0.1;

/// Where everything is at one moment.
#[derive(Clone, Debug)]
pub struct Staging {
    /// The pose of each thing.
    pub world_from_things: Vec<Pose>,
    /// The camera's pose.
    pub world_from_camera: Pose,
    /// The hand, if there is one.
    pub grip: Option<Grip>,
    /// The gripper that the camera rides on, if it does.
    pub gripper: Option<Gripper>,
}

/// Two fingers that reach into the image from below.
#[derive(Clone, Copy, Debug)]
pub struct Gripper {
    /// The place between their tips, in the camera frame.
    pub tip: Vector3<f64>,
    /// The distance between them.
    pub opening: f64,
}

/// A hand on its way to a thing, or on it.
#[derive(Clone, Copy, Debug)]
pub struct Grip {
    /// The thing's index.
    pub thing: usize,
    /// 0 when the hand is out of view, and 1 when it holds the thing.
    pub reach: f64,
}

impl Staging {
    /// The things standing apart in rows, the first at the front right, before a camera that looks down at them.
    pub fn still(things: &[Thing]) -> Self {
        let columns = (things.len() as f64).sqrt().ceil().max(1.0) as usize;
        let pitch = things.iter().map(Thing::extent).map(|(low, high)| (high - low).xy().norm()).fold(0.0, f32::max);
        let (pitch, rows) = (f64::from(pitch) + GAP, things.len().div_ceil(columns));
        let stand = |(index, thing): (usize, &Thing)| {
            let (low, high) = thing.extent();
            let foot = Vector3::new((low.x + high.x) / 2.0, (low.y + high.y) / 2.0, low.z).cast::<f64>();
            let (column, row) = ((index % columns) as f64, (index / columns) as f64);
            // Each row is set off by part of a place, so that it shows between the things in front.
            let x = (columns - 1) as f64 / 2.0 - column + 0.2 - 0.45 * (row % 2.0);
            Pose::from(Vector3::new(x, row - rows.saturating_sub(1) as f64 / 2.0, 0.0) * pitch - foot)
        };
        let eye = Vector3::new(0.0, -0.74, 0.67) * (0.4 + 1.05 * pitch * columns as f64).max(0.85);
        Self {
            world_from_things: things.iter().enumerate().map(stand).collect(),
            world_from_camera: pose::world_from_camera_looking(eye, Vector3::z() * 0.08),
            grip: None,
            gripper: None,
        }
    }
}

/// A ready-made story.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Script {
    /// A hand lifts the first thing, turns it right round, puts it down, and pushes the second along with it.
    Handle,
    /// The camera goes half way round things that stand still.
    Orbit,
    /// Seen from the far side by a moving camera: a hand takes the first thing out of view, brings it back turned, and
    /// pushes the second along with it.
    Errand,
    /// The camera rides on a gripper. It comes nearer to the first thing than it can measure, carries it to another
    /// place, and draws back.
    Fetch,
}

impl Script {
    /// How long the story takes, in seconds.
    pub const DURATION: f64 = 8.0;

    /// Where everything is `time` seconds into the story.
    pub fn staging(self, things: &[Thing], time: f64) -> Staging {
        let mut staging = Staging::still(things);
        let (clock, Some(first)) = (Clock(time), things.first()) else { return staging };
        let orbit = |turns: f64| Pose::rotation(Vector3::z() * TAU * turns) * staging.world_from_camera;
        match self {
            Self::Orbit => staging.world_from_camera = orbit(clock.during(0.0, 8.0) / 2.0),
            Self::Handle => {
                let turn = TAU * clock.during(1.4, 5.0);
                let rotation = UnitQuaternion::from_euler_angles(0.0, 0.35 * turn.sin(), 0.0)
                    * UnitQuaternion::new(Vector3::z() * turn);
                staging.handle(things, clock, rotation, 0.0);
            }
            Self::Errand => {
                staging.world_from_camera = orbit(0.38 - 0.1 * clock.during(0.0, 8.0));
                let rotation =
                    UnitQuaternion::new(Vector3::z() * -0.9 * (clock.during(2.6, 3.2) - clock.during(4.8, 5.5)));
                staging.handle(things, clock, rotation, 1.3 * (clock.during(1.4, 2.8) - clock.during(3.2, 4.8)));
            }
            Self::Fetch => staging.fetch(first, clock),
        }
        staging
    }
}

/// Seconds into a story.
#[derive(Clone, Copy)]
struct Clock(f64);

impl Clock {
    /// Rises smoothly from 0 to 1 between two times.
    fn during(self, start: f64, end: f64) -> f64 {
        let progress = ((self.0 - start) / (end - start)).clamp(0.0, 1.0);
        progress * progress * (3.0 - 2.0 * progress)
    }
}

impl Staging {
    /// A hand lifts the first thing, turns it and takes it `away`; then puts it down and pushes the second with it.
    fn handle(&mut self, things: &[Thing], clock: Clock, rotation: UnitQuaternion<f64>, away: f64) {
        let (poses, (low, high)) = (&mut self.world_from_things, things[0].extent());
        let pushed = Vector3::new(-0.05, -0.02, 0.0) * clock.during(6.3, 7.0);
        let gap = things.get(1).map_or(0.0, |second| {
            poses[0].translation.x + f64::from(low.x) - poses[1].translation.x - f64::from(second.extent().1.x)
        });
        let centre = poses[0] * Point3::from((low + high).cast::<f64>() / 2.0);
        let shift = Vector3::new(
            away - gap * clock.during(5.5, 6.3),
            0.0,
            0.08 * (clock.during(1.0, 1.7) - clock.during(4.8, 5.5)),
        );
        poses[0] = Pose::from(shift + pushed) * Pose::rotation_wrt_point(rotation, centre) * poses[0];
        poses.iter_mut().skip(1).take(1).for_each(|second| *second = Pose::from(pushed) * *second);
        self.grip = Some(Grip { thing: 0, reach: clock.during(0.2, 1.0) - clock.during(7.0, 7.8) });
    }

    fn fetch(&mut self, thing: &Thing, clock: Clock) {
        let ((low, high), tip) = (thing.extent(), Vector3::new(0.0, 0.055, 0.26));
        let grasp = self.world_from_things[0] * Point3::from((low + high).cast::<f64>() / 2.0)
            + Vector3::z() * f64::from(high.z - low.z) / 5.0;
        let at_grasp = Pose::from(grasp - self.world_from_camera * Point3::from(tip)) * self.world_from_camera;
        let backed_off = Vector3::new(0.0, 0.08, -0.6) * (1.0 - clock.during(0.5, 2.3) + clock.during(6.0, 7.5));
        let carried = Vector3::new(0.2, -0.1, 0.0) * clock.during(3.2, 5.0)
            + Vector3::z() * 0.1 * (clock.during(2.8, 3.6) - clock.during(4.6, 5.4));
        self.world_from_camera = Pose::from(carried) * at_grasp * Pose::from(backed_off);
        self.world_from_things[0] = Pose::from(carried) * self.world_from_things[0];
        let opening = f64::from(high.x - low.x) + 0.04 * (1.0 - clock.during(2.3, 2.7) + clock.during(5.5, 5.9));
        self.gripper = Some(Gripper { tip, opening });
    }
}
