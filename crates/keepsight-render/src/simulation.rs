use crate::{Body, Staging, Thing, kinect, props, render};
use keepsight_core::{Camera, Frame, FrameError, Id, Image, Mesh, Pose, Rgb, random};

/// The true label of a hand's or a gripper's pixels. Things count from 1.
pub const HAND_LABEL: Id = Id::MAX;

/// A table with things on it, and a Kinect.
#[derive(Clone, Debug)]
pub struct Simulation {
    /// What is on the table.
    pub things: Vec<Thing>,
    /// The Kinect's camera.
    pub camera: Camera,
    /// The colour of the hand or the gripper.
    pub hand_rgb: Rgb,
    seed: u64,
    room: Vec<Mesh>,
}

/// One simulated frame with its truth.
#[derive(Clone, Debug)]
pub struct Shot {
    /// What the camera gives. It has no odometry.
    pub frame: Frame,
    /// What each depth pixel really shows.
    pub labels: Image<Id>,
    /// Where each thing really is.
    pub camera_from_things: Vec<Pose>,
}

impl Simulation {
    /// A VGA camera before `things`. `seed` chooses the noise and the table's grain.
    pub fn new(things: Vec<Thing>, seed: u64) -> Self {
        Self { things, camera: kinect::camera(640), hand_rgb: [200, 145, 120], seed, room: props::room(seed) }
    }

    /// The frame that the camera takes of `staging` at `time` seconds.
    pub fn shoot(&self, staging: &Staging, time: f64) -> Result<Shot, FrameError> {
        let mut bodies = Vec::new();
        let hand = staging.grip.and_then(|grip| {
            let meshes =
                props::hand(self.things.get(grip.thing)?, staging.world_from_things.get(grip.thing)?, self.hand_rgb);
            Some((meshes, Pose::translation(0.8 * (1.0 - grip.reach), 0.0, 0.25 * (1.0 - grip.reach).sqrt())))
        });
        let fingers =
            staging.gripper.map(|gripper| (props::fingers(&gripper, self.hand_rgb), staging.world_from_camera));
        let things = self.things.iter().zip(&staging.world_from_things).zip(1..);
        let groups = things.map(|((thing, pose), label)| (&thing.meshes, *pose, label));
        let hand = hand.iter().chain(&fingers).map(|(meshes, pose)| (meshes, *pose, HAND_LABEL));
        for (meshes, world_from_mesh, label) in groups.chain(hand).chain([(&self.room, Pose::identity(), 0)]) {
            bodies.extend(meshes.iter().map(|mesh| Body { mesh, world_from_mesh, label }));
        }
        let stamp_ns = (time * 1e9).round() as i64;
        let rendering = render(&bodies, &self.camera, &staging.world_from_camera);
        let (depth, colour, labels) =
            kinect::capture(&rendering, &self.camera, &mut random::stream(self.seed, 2, stamp_ns as u64));
        Ok(Shot {
            frame: Frame::new(self.camera, depth, stamp_ns)?.with_colour(colour)?,
            labels,
            camera_from_things: staging
                .world_from_things
                .iter()
                .map(|pose| staging.world_from_camera.inv_mul(pose))
                .collect(),
        })
    }
}
