//! The ROS 2 messages that keepsight writes. Each is stated once, which gives its bytes and its `.msg` text.

use serde::Serialize;
use serde_bytes::ByteBuf;
use std::collections::BTreeMap;

pub trait Field: Serialize {
    /// As a `.msg` file writes the type.
    fn type_name() -> String;

    /// Adds the fields of each message type that it consists of.
    fn define(_: &mut BTreeMap<String, String>) {}
}

macro_rules! plain {
    ($($rust:ty => $ros:literal),*) => {$(
        impl Field for $rust {
            fn type_name() -> String {
                $ros.into()
            }
        }
    )*};
}

plain!(bool => "bool", u8 => "uint8", i32 => "int32", u32 => "uint32", f32 => "float32", f64 => "float64", String => "string");
plain!(ByteBuf => "uint8[]", [f64; 9] => "float64[9]", [f64; 12] => "float64[12]", [[f64; 6]; 6] => "float64[36]");

impl<T: Field> Field for Vec<T> {
    fn type_name() -> String {
        T::type_name() + "[]"
    }

    fn define(all: &mut BTreeMap<String, String>) {
        T::define(all);
    }
}

macro_rules! messages {
    ($($package:ident / $name:ident { $($field:ident: $kind:ty),* })*) => {$(
        #[derive(Clone, Default, Serialize)]
        pub struct $name {
            $(pub $field: $kind),*
        }

        impl Field for $name {
            fn type_name() -> String {
                concat!(stringify!($package), "/", stringify!($name)).into()
            }

            fn define(all: &mut BTreeMap<String, String>) {
                let fields = [$(format!("{} {}\n", <$kind>::type_name(), stringify!($field).trim_start_matches("r#"))),*];
                all.insert(Self::type_name(), fields.concat());
                $(<$kind>::define(all);)*
            }
        }
    )*};
}

messages! {
    builtin_interfaces/Time { sec: i32, nanosec: u32 }
    builtin_interfaces/Duration { sec: i32, nanosec: u32 }
    std_msgs/Header { stamp: Time, frame_id: String }
    std_msgs/ColorRGBA { r: f32, g: f32, b: f32, a: f32 }
    geometry_msgs/Point { x: f64, y: f64, z: f64 }
    geometry_msgs/Vector3 { x: f64, y: f64, z: f64 }
    geometry_msgs/Quaternion { x: f64, y: f64, z: f64, w: f64 }
    geometry_msgs/Pose { position: Point, orientation: Quaternion }
    geometry_msgs/PoseStamped { header: Header, pose: Pose }
    geometry_msgs/PoseWithCovariance { pose: Pose, covariance: [[f64; 6]; 6] }
    geometry_msgs/Transform { translation: Vector3, rotation: Quaternion }
    geometry_msgs/TransformStamped { header: Header, child_frame_id: String, transform: Transform }
    tf2_msgs/TFMessage { transforms: Vec<TransformStamped> }
    sensor_msgs/Image { header: Header, height: u32, width: u32, encoding: String, is_bigendian: u8, step: u32, data: ByteBuf }
    sensor_msgs/CompressedImage { header: Header, format: String, data: ByteBuf }
    sensor_msgs/RegionOfInterest { x_offset: u32, y_offset: u32, height: u32, width: u32, do_rectify: bool }
    sensor_msgs/CameraInfo {
        header: Header, height: u32, width: u32, distortion_model: String, d: Vec<f64>, k: [f64; 9], r: [f64; 9],
        p: [f64; 12], binning_x: u32, binning_y: u32, roi: RegionOfInterest
    }
    sensor_msgs/PointField { name: String, offset: u32, datatype: u8, count: u32 }
    sensor_msgs/PointCloud2 {
        header: Header, height: u32, width: u32, fields: Vec<PointField>, is_bigendian: bool, point_step: u32,
        row_step: u32, data: ByteBuf, is_dense: bool
    }
    vision_msgs/ObjectHypothesis { class_id: String, score: f64 }
    vision_msgs/ObjectHypothesisWithPose { hypothesis: ObjectHypothesis, pose: PoseWithCovariance }
    vision_msgs/BoundingBox3D { center: Pose, size: Vector3 }
    vision_msgs/Detection3D { header: Header, results: Vec<ObjectHypothesisWithPose>, bbox: BoundingBox3D, id: String }
    vision_msgs/Detection3DArray { header: Header, detections: Vec<Detection3D> }
    visualization_msgs/UVCoordinate { u: f32, v: f32 }
    visualization_msgs/MeshFile { filename: String, data: ByteBuf }
    visualization_msgs/Marker {
        header: Header, ns: String, id: i32, r#type: i32, action: i32, pose: Pose, scale: Vector3, color: ColorRGBA,
        lifetime: Duration, frame_locked: bool, points: Vec<Point>, colors: Vec<ColorRGBA>, texture_resource: String,
        texture: CompressedImage, uv_coordinates: Vec<UVCoordinate>, text: String, mesh_resource: String,
        mesh_file: MeshFile, mesh_use_embedded_materials: bool
    }
    visualization_msgs/MarkerArray { markers: Vec<Marker> }
}

/// A message, ready to be written or sent.
pub struct Encoded {
    /// Such as `sensor_msgs/msg/Image`.
    pub type_name: String,
    /// Its `.msg` text, and that of each type in it.
    pub definition: fn() -> String,
    /// In little-endian CDR, with the four bytes that say so.
    pub bytes: Vec<u8>,
}

impl Encoded {
    pub(super) fn of<T: Field>(message: &T) -> Self {
        Self { type_name: T::type_name().replace('/', "/msg/"), definition: definition::<T>, bytes: cdr(message) }
    }
}

fn definition<T: Field>() -> String {
    let mut all = BTreeMap::new();
    T::define(&mut all);
    let own = all.remove(&T::type_name()).unwrap_or_default();
    all.iter().fold(own, |text, (name, fields)| format!("{text}{}\nMSG: {name}\n{fields}", "=".repeat(80)))
}

/// A value in little-endian CDR, with the four bytes that say so. Its lists must know their lengths.
pub fn cdr(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = vec![0, 1, 0, 0];
    drop(cdr_encoding::to_writer::<_, byteorder::LittleEndian, _>(&mut bytes, value));
    bytes
}
