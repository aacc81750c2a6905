//! What the node publishes.

use crate::dds::{Delivery, Network, Writer};
use crate::{Error, Names};
use keepsight::{Frame, FrameResult, Origin, Pose, Tracker};
use keepsight_io::Bulletin;

pub struct Outlets {
    detections: Writer,
    transforms: Writer,
    markers: Writer,
    labels: Writer,
    next_view: Writer,
    pub has_label_reader: bool,
}

impl Outlets {
    pub fn new(network: &mut Network, names: &Names) -> Result<Self, Error> {
        let mut writer =
            |name, kind, kept| network.writer(&format!("rt{}", names.resolve(name)), kind, Delivery::Reliable(kept));
        Ok(Self {
            detections: writer("~/detections", "vision_msgs/msg/Detection3DArray", 10)?,
            transforms: writer("/tf", "tf2_msgs/msg/TFMessage", 100)?,
            markers: writer("~/markers", "visualization_msgs/msg/MarkerArray", 10)?,
            labels: writer("~/labels", "sensor_msgs/msg/Image", 3)?,
            next_view: writer("~/next_view", "geometry_msgs/msg/PoseStamped", 10)?,
            has_label_reader: false,
        })
    }

    pub fn publish(&self, frame: &Frame, mut result: FrameResult, tracker: &Tracker, origin: &Origin, prefix: &str) {
        // Poses in a frame of tf must agree with tf, even where the images say that the camera was carried.
        result.world_from_camera = frame.mount().copied().unwrap_or(result.world_from_camera);
        let (own_world, object_prefix) = (format!("{prefix}world"), &format!("{prefix}object_"));
        let (world_frame, camera_frame) =
            (origin.world_frame.as_deref().unwrap_or(&own_world), origin.camera_frame.as_deref().unwrap_or("camera"));
        let bulletin = Bulletin { frame, result: &result, world_frame, camera_frame, object_prefix };
        // A frame can have only one parent, and the camera's may have one. So a world of our own hangs under it.
        let link: Option<(_, _, Pose)> =
            origin.world_frame.is_none().then(|| (camera_frame, world_frame, result.world_from_camera.inverse()));
        self.detections.send(bulletin.detections().bytes, None);
        self.transforms.send(bulletin.transforms(link).bytes, None);
        self.markers.send(bulletin.markers().bytes, None);
        if let Some((_, next)) = tracker.next_view(&result) {
            self.next_view.send(bulletin.pose(&next.world_from_camera).bytes, None);
        }
        if self.has_label_reader {
            self.labels.send(bulletin.labels().bytes, None);
        }
    }
}
