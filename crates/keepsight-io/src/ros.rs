//! ROS messages, whether they come from a bag or from the network.

mod assembler;
pub(crate) mod bulletin;
mod calibration;
pub(crate) mod choice;
pub(crate) mod definitions;
pub(crate) mod feed;
pub(crate) mod images;
mod rvl;
pub(crate) mod survey;
mod tf;
mod wire;

use crate::error::Parsed;
use bytes::Bytes;
use std::sync::Arc;
pub(crate) use wire::Wire;

/// How a message is laid out in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    Ros1,
    /// ROS 2.
    Cdr,
}

/// The message types that keepsight reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Image,
    CompressedImage,
    PointCloud,
    CameraInfo,
    Transforms,
    Transform,
    Float,
    Text,
    Other,
}

#[derive(Debug)]
pub struct Topic {
    /// Its place among the topics of its source.
    pub number: usize,
    pub name: String,
    pub kind: Kind,
    pub dialect: Dialect,
}

impl Topic {
    pub fn new(number: usize, name: &str, type_name: &str, dialect: Dialect) -> Self {
        let kind = match type_name.replace("/msg/", "/").as_str() {
            "sensor_msgs/Image" => Kind::Image,
            "sensor_msgs/CompressedImage" => Kind::CompressedImage,
            "sensor_msgs/PointCloud2" => Kind::PointCloud,
            "sensor_msgs/CameraInfo" => Kind::CameraInfo,
            "tf2_msgs/TFMessage" | "tf/tfMessage" => Kind::Transforms,
            "geometry_msgs/Transform" => Kind::Transform,
            "std_msgs/Float32" => Kind::Float,
            "std_msgs/String" => Kind::Text,
            _ => Kind::Other,
        };
        Self { number, name: name.into(), kind, dialect }
    }

    /// The stream, such as `Depth_0`, in a recording by the RealSense SDK. Its frame ids cannot be used.
    fn realsense_stream(&self) -> Option<&str> {
        let mut words = self.name.strip_prefix("/device_")?.split('/').skip(1);
        words.next().filter(|word| word.starts_with("sensor_")).and(words.next())
    }

    /// ROS names the topics of undistorted images so.
    fn is_rectified(&self) -> bool {
        self.name.split(['/', '_']).any(|word| word.starts_with("rect"))
    }
}

#[derive(Clone, Debug)]
pub struct Message {
    pub topic: Arc<Topic>,
    /// When it was recorded or received.
    pub log_ns: i64,
    pub data: Bytes,
}

/// When a message's content was measured, and in which frame.
pub struct Header<'a> {
    pub stamp_ns: i64,
    pub frame: &'a str,
}

impl Message {
    fn wire(&self) -> Parsed<Wire<'_>> {
        Wire::message(&self.data, self.topic.dialect)
    }

    /// The header that it starts with, and the rest.
    fn open(&self) -> Parsed<(Header<'_>, Wire<'_>)> {
        let mut wire = self.wire()?;
        let header = wire.header()?;
        Ok((Header { frame: self.topic.realsense_stream().unwrap_or(header.frame), ..header }, wire))
    }

    /// Names it before a problem that it has.
    pub fn blame(&self, problem: String) -> String {
        format!("the message on {} at {:.3} s {problem}", self.topic.name, self.log_ns as f64 / 1e9)
    }
}
