//! A run as a ROS 2 recording, for Foxglove, Rerun and RViz.

use super::folder::check_replaceable;
use crate::error::{About, FileError};
use crate::ros::bulletin::Bulletin;
use mcap::records::MessageHeader;
use std::collections::HashMap;
use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

/// In the file's header.
const LIBRARY: &str = "keepsight results";

/// Writes each frame's images and results as standard messages.
pub struct McapWriter {
    path: PathBuf,
    writer: mcap::Writer<BufWriter<File>>,
    channels: HashMap<&'static str, u16>,
}

impl McapWriter {
    /// Whether `path` may be written while `input` is read.
    pub fn check(path: &Path, input: &Path) -> Result<(), FileError> {
        let folder = path.with_file_name(".").canonicalize().ok();
        let is_input = |input: PathBuf| path.canonicalize().is_ok_and(|path| path == input) || folder == Some(input);
        if input.canonicalize().is_ok_and(is_input) {
            return Err(FileError::new(
                path,
                "would be part of the recording that is being read; choose another --mcap",
            ));
        }
        check_replaceable(path, LIBRARY)
    }

    /// Starts the file, in place of an earlier one of keepsight's.
    pub fn create(path: &Path) -> Result<Self, FileError> {
        check_replaceable(path, LIBRARY)?;
        std::fs::create_dir_all(path.with_file_name(".")).about(path)?;
        let options =
            mcap::WriteOptions::new().profile("ros2").library(LIBRARY).compression_level(1).compression_threads(0);
        let writer = options.create(BufWriter::new(File::create(path).about(path)?)).about(path)?;
        Ok(Self { path: path.into(), writer, channels: HashMap::new() })
    }

    /// Adds one frame.
    pub fn write(&mut self, bulletin: &Bulletin) -> Result<(), FileError> {
        let (result, time) = (bulletin.result, bulletin.result.stamp_ns.max(0) as u64);
        let messages = [
            (
                "/tf",
                Some(bulletin.transforms(Some((
                    bulletin.world_frame,
                    bulletin.camera_frame,
                    result.world_from_camera,
                )))),
            ),
            ("/camera/color/camera_info", Some(bulletin.camera_info())),
            ("/camera/color/image_raw/compressed", bulletin.colour()),
            ("/camera/depth/camera_info", Some(bulletin.camera_info())),
            ("/camera/depth/image_raw", Some(bulletin.depth())),
            ("/keepsight/labels", Some(bulletin.labels())),
            ("/keepsight/points", Some(bulletin.cloud())),
            ("/keepsight/detections", Some(bulletin.detections())),
            ("/keepsight/markers", Some(bulletin.markers())),
        ];
        for (topic, message) in messages.into_iter().filter_map(|(topic, message)| Some((topic, message?))) {
            if !self.channels.contains_key(topic) {
                let schema = self.writer.add_schema(&message.type_name, "ros2msg", (message.definition)().as_bytes());
                let metadata = [("offered_qos_profiles".into(), String::new())].into();
                let channel = schema.and_then(|schema| self.writer.add_channel(schema, topic, "cdr", &metadata));
                self.channels.insert(topic, channel.about(&self.path)?);
            }
            let header = MessageHeader {
                channel_id: self.channels[topic],
                sequence: result.frame as u32,
                log_time: time,
                publish_time: time,
            };
            self.writer.write_to_known_channel(&header, &message.bytes).about(&self.path)?;
        }
        Ok(())
    }

    /// Writes the index.
    pub fn finish(mut self) -> Result<(), FileError> {
        self.writer.finish().about(&self.path)?;
        std::io::Write::flush(&mut self.writer.into_inner()).about(&self.path)
    }
}
