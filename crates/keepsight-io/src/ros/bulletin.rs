//! One frame's result as ROS 2 messages.

use super::definitions::{self as msg, Encoded};
use crate::write::pictures::{FINE_JPEG, encode_jpeg};
use keepsight_core::{Frame, FrameResult, Image, ObjectResult, Pose, State, colour};
use nalgebra::{Matrix6, Vector3};

/// `Marker`'s and `PointField`'s constants.
const CUBE: i32 = 1;
const TEXT: i32 = 9;
const DELETE_ALL: i32 = 3;
const UINT32: u8 = 6;
const FLOAT32: u8 = 7;
const TEXT_HEIGHT: f64 = 0.025;

/// A frame and its result, with the names of their frames.
#[derive(Clone, Copy)]
pub struct Bulletin<'a> {
    /// The frame.
    pub frame: &'a Frame,
    /// Its result.
    pub result: &'a FrameResult,
    /// The world's name on tf.
    pub world_frame: &'a str,
    /// The camera's.
    pub camera_frame: &'a str,
    /// An object's frame is called this and its id.
    pub object_prefix: &'a str,
}

fn vector([x, y, z]: [f64; 3]) -> msg::Vector3 {
    msg::Vector3 { x, y, z }
}

fn pose(pose: &Pose) -> msg::Pose {
    let ([x, y, z], turn) = (pose.translation.vector.into(), pose.rotation);
    msg::Pose {
        position: msg::Point { x, y, z },
        orientation: msg::Quaternion { x: turn.i, y: turn.j, z: turn.k, w: turn.w },
    }
}

impl Bulletin<'_> {
    fn header(&self, frame: &str) -> msg::Header {
        let (seconds, nanoseconds) =
            (self.result.stamp_ns.div_euclid(1_000_000_000), self.result.stamp_ns.rem_euclid(1_000_000_000));
        msg::Header { stamp: msg::Time { sec: seconds as i32, nanosec: nanoseconds as u32 }, frame_id: frame.into() }
    }

    /// A lost object's pose is only where it once was, which a robot must not reach for.
    fn objects(&self) -> impl Iterator<Item = (&ObjectResult, Pose)> {
        let present = self.result.objects.iter().filter(|object| object.state != State::Lost);
        present.map(|object| (object, self.result.world_from_camera * object.camera_from_object))
    }

    /// `vision_msgs/Detection3DArray`. A named object's first result has its name and its model's pose. The last result
    /// of every object has no name, and the pose of its own frame.
    pub fn detections(&self) -> Encoded {
        let world_from_camera = &self.result.world_from_camera;
        let detection = |(object, world_from_object): (&ObjectResult, Pose)| {
            let hypothesis = |name: &str, score: f32, camera_from_part: &Pose| {
                // A turn about the object's origin shifts any other point.
                let mut lever = Matrix6::identity();
                let arm = camera_from_part.translation.vector - object.camera_from_object.translation.vector;
                lever.fixed_view_mut::<3, 3>(0, 3).copy_from(&-arm.cross_matrix());
                let jacobian = nalgebra::Matrix2::identity()
                    .kronecker(world_from_camera.rotation.to_rotation_matrix().matrix())
                    * lever;
                let covariance = (jacobian * object.covariance.cast::<f64>() * jacobian.transpose()).into();
                msg::ObjectHypothesisWithPose {
                    hypothesis: msg::ObjectHypothesis { class_id: name.into(), score: score.into() },
                    pose: msg::PoseWithCovariance { pose: pose(&(world_from_camera * camera_from_part)), covariance },
                }
            };
            let named = object
                .identity
                .iter()
                .map(|known| hypothesis(&known.name, known.probability, &known.camera_from_model));
            let unnamed = 1.0 - object.identity.as_ref().map_or(0.0, |known| known.probability);
            msg::Detection3D {
                header: self.header(self.world_frame),
                results: named.chain([hypothesis("", unnamed, &object.camera_from_object)]).collect(),
                bbox: msg::BoundingBox3D {
                    center: pose(&(world_from_object * object.object_from_box)),
                    size: vector(object.size.map(f64::from)),
                },
                id: object.id.to_string(),
            }
        };
        Encoded::of(&msg::Detection3DArray {
            header: self.header(self.world_frame),
            detections: self.objects().map(detection).collect(),
        })
    }

    /// `tf2_msgs/TFMessage`: each object under the world, after `link`, which is a parent, a child and `parent_from_child`.
    pub fn transforms(&self, link: Option<(&str, &str, Pose)>) -> Encoded {
        let transform = |parent: &str, child: String, parent_from_child: &Pose| msg::TransformStamped {
            header: self.header(parent),
            child_frame_id: child,
            transform: msg::Transform {
                translation: vector(parent_from_child.translation.vector.into()),
                rotation: pose(parent_from_child).orientation,
            },
        };
        let link = link
            .filter(|(parent, child, _)| parent != child)
            .map(|(parent, child, pose)| transform(parent, child.into(), &pose));
        let objects = self
            .objects()
            .map(|(object, pose)| transform(self.world_frame, format!("{}{}", self.object_prefix, object.id), &pose));
        Encoded::of(&msg::TFMessage { transforms: link.into_iter().chain(objects).collect() })
    }

    /// `visualization_msgs/MarkerArray`: each object's box and name, in place of all earlier ones.
    pub fn markers(&self) -> Encoded {
        let blank = msg::Marker { header: self.header(self.world_frame), ..Default::default() };
        let markers = self.objects().flat_map(|(object, world_from_object)| {
            let [r, g, b] = colour::of_id(object.id).map(|level| f32::from(level) / 255.0);
            let (world_from_box, size) =
                (world_from_object * object.object_from_box, object.size.map(|side| f64::from(side.max(0.001))));
            let marker = |ns: &str, r#type, place: &Pose, scale, a| msg::Marker {
                ns: ns.into(),
                id: object.id.into(),
                r#type,
                pose: pose(place),
                scale: vector(scale),
                color: msg::ColorRGBA { r, g, b, a },
                ..blank.clone()
            };
            let above = world_from_box * Pose::from(Vector3::z() * (size[2] / 2.0 + TEXT_HEIGHT));
            let text =
                object.identity.as_ref().map_or(object.id.to_string(), |known| format!("{}:{}", object.id, known.name));
            [
                marker("boxes", CUBE, &world_from_box, size, if object.state == State::Tracked { 0.45 } else { 0.15 }),
                msg::Marker { text, ..marker("names", TEXT, &above, [TEXT_HEIGHT; 3], 1.0) },
            ]
        });
        Encoded::of(&msg::MarkerArray {
            markers: [msg::Marker { action: DELETE_ALL, ..blank.clone() }].into_iter().chain(markers).collect(),
        })
    }

    /// `geometry_msgs/PoseStamped`, in the world.
    pub fn pose(&self, world_from_camera: &Pose) -> Encoded {
        Encoded::of(&msg::PoseStamped { header: self.header(self.world_frame), pose: pose(world_from_camera) })
    }

    fn image<T: Copy>(&self, image: &Image<T>, encoding: &str, value: impl Fn(T) -> u16) -> Encoded {
        let (width, height, data) = (
            image.width() as u32,
            image.height() as u32,
            Vec::from_iter(image.pixels().iter().map(|&pixel| value(pixel).to_le_bytes())),
        );
        let (header, encoding) = (self.header(self.camera_frame), encoding.into());
        Encoded::of(&msg::Image {
            header,
            height,
            width,
            encoding,
            is_bigendian: 0,
            step: 2 * width,
            data: data.into_flattened().into(),
        })
    }

    /// `sensor_msgs/Image` of ids.
    pub fn labels(&self) -> Encoded {
        self.image(&self.result.labels, "mono16", |id| id)
    }

    /// `sensor_msgs/Image` in millimetres.
    pub fn depth(&self) -> Encoded {
        self.image(self.frame.depth(), "16UC1", |metres| (1000.0 * metres + 0.5) as u16)
    }

    /// `sensor_msgs/CompressedImage`, if there is colour.
    pub fn colour(&self) -> Option<Encoded> {
        let (data, format) = (encode_jpeg(self.frame.colour()?, FINE_JPEG).into(), "rgb8; jpeg compressed bgr8".into());
        Some(Encoded::of(&msg::CompressedImage { header: self.header(self.camera_frame), format, data }))
    }

    /// `sensor_msgs/CameraInfo`, of all three images.
    pub fn camera_info(&self) -> Encoded {
        let camera = self.frame.camera();
        let [fx, fy, cx, cy] = [camera.fx, camera.fy, camera.cx, camera.cy].map(f64::from);
        Encoded::of(&msg::CameraInfo {
            header: self.header(self.camera_frame),
            height: camera.height as u32,
            width: camera.width as u32,
            distortion_model: "plumb_bob".into(),
            d: vec![0.0; 5],
            k: [fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0],
            r: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
            p: [fx, 0.0, cx, 0.0, 0.0, fy, cy, 0.0, 0.0, 0.0, 1.0, 0.0],
            ..Default::default()
        })
    }

    /// `sensor_msgs/PointCloud2` of the objects' pixels, with each one's `rgb` and `label`.
    pub fn cloud(&self) -> Encoded {
        let (mut data, names) = (Vec::new(), ["x", "y", "z", "rgb", "label"]);
        for y in 0..self.result.labels.height() {
            for (x, &id) in self.result.labels.row(y).iter().enumerate().filter(|(_, id)| **id != 0) {
                let Some(point) = self.frame.point((x, y)) else { continue };
                let [r, g, b] = self.frame.colour().map_or(colour::of_id(id), |colour| colour[(x, y)]);
                data.push([
                    point.x.to_le_bytes(),
                    point.y.to_le_bytes(),
                    point.z.to_le_bytes(),
                    [b, g, r, 0],
                    u32::from(id).to_le_bytes(),
                ]);
            }
        }
        let field = |(name, at): (&str, u32)| msg::PointField {
            name: name.into(),
            offset: 4 * at,
            datatype: if name == "label" { UINT32 } else { FLOAT32 },
            count: 1,
        };
        let (width, point_step) = (data.len() as u32, 4 * names.len() as u32);
        Encoded::of(&msg::PointCloud2 {
            header: self.header(self.camera_frame),
            height: 1,
            width,
            fields: names.into_iter().zip(0..).map(field).collect(),
            is_bigendian: false,
            point_step,
            row_step: width * point_step,
            data: data.into_flattened().into_flattened().into(),
            is_dense: true,
        })
    }
}
