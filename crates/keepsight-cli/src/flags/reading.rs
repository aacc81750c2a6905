//! How a recording is read.

use super::positive;
use clap::Args;
use keepsight::{ReadOptions, Slice};
use std::path::PathBuf;

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The frames to take, by position from 0, as in Python
    #[arg(long, value_name = "START:END:STEP", allow_hyphen_values = true)]
    frames: Option<Slice>,
    /// Frames a second, for a folder without time stamps
    #[arg(long, default_value_t = ReadOptions::default().fps, value_parser = positive)]
    fps: f64,
    #[command(flatten)]
    source: Source,
}

/// What also applies to a live camera.
#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Source {
    /// Calibration: a 3x3 matrix as text, ROS or OpenCV YAML, or JSON
    #[arg(long, value_name = "FILE")]
    camera: Option<PathBuf>,
    /// Metres for each unit of the depth images [default: the input's own, else 0.001]
    #[arg(long, value_name = "METRES", value_parser = positive)]
    depth_scale: Option<f64>,
    /// Do not use the camera poses that the input carries
    #[arg(long)]
    ignore_odometry: bool,
    /// The tf frame to give world poses in [default: the root of the camera's tree]
    #[arg(long, value_name = "NAME", conflicts_with = "ignore_odometry")]
    world_frame: Option<String>,
    /// The topic or subfolder of depth, where there is no one sensible choice
    #[arg(long, visible_alias = "depth-folder", value_name = "NAME")]
    depth_topic: Option<String>,
    /// The topic or subfolder of colour; `none` leaves colour out
    #[arg(long, visible_alias = "colour-folder", aliases = ["color-topic", "color-folder"], value_name = "NAME")]
    colour_topic: Option<String>,
    /// The CameraInfo topic of depth
    #[arg(long, value_name = "NAME")]
    depth_info_topic: Option<String>,
    /// The CameraInfo topic of colour
    #[arg(long, alias = "color-info-topic", value_name = "NAME")]
    colour_info_topic: Option<String>,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        ReadOptions { frames: self.frames.unwrap_or_default(), fps: self.fps, ..self.source.options() }
    }
}

impl Source {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            camera: self.camera.clone(),
            depth_scale: self.depth_scale.map(|metres| metres as f32),
            ignore_odometry: self.ignore_odometry,
            world_frame: self.world_frame.clone(),
            depth: self.depth_topic.clone(),
            colour: self.colour_topic.clone(),
            depth_info: self.depth_info_topic.clone(),
            colour_info: self.colour_info_topic.clone(),
            ..ReadOptions::default()
        }
    }
}
