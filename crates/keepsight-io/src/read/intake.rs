//! Frames from images that a program holds in memory.

use super::calibration::Calibration;
use super::capture::{Darkroom, Exposure, Picture, Placement};
use super::depth::Unit;
use crate::error::FileError;
use crate::ros::images::Raster;
use keepsight_core::{Frame, Id, Image, Pose};
use std::path::Path;

/// An image as a camera's driver gives it.
#[derive(Clone, Copy, Debug)]
pub struct RawImage<'a> {
    /// Its columns.
    pub width: usize,
    /// Its rows, which lie evenly through `bytes`.
    pub height: usize,
    /// As ROS names it, such as `16UC1`, `32FC1`, `rgb8` or `bgra8`. Numbers are little-endian.
    pub encoding: &'a str,
    /// Its pixels.
    pub bytes: &'a [u8],
}

/// Makes frames of one camera's raw images: it checks their unit, registers depth to colour and takes out distortion.
pub struct Intake {
    calibration: Calibration,
    depth_scale: Option<f32>,
    darkroom: Darkroom,
    is_unit_checked: bool,
}

impl Intake {
    /// `calibration` is the text of a calibration file. `depth_scale` is metres a unit, where that is not the custom.
    pub fn new(calibration: &str, depth_scale: Option<f32>) -> Result<Self, FileError> {
        let calibration =
            Calibration::parse(calibration).map_err(|problem| FileError::new(Path::new("camera"), problem))?;
        Ok(Self { calibration, depth_scale, darkroom: Darkroom::new(Path::new(""), false), is_unit_checked: false })
    }

    /// The next frame. A mask is drawn on the raw colour image.
    pub fn frame(
        &mut self,
        depth: RawImage,
        colour: Option<RawImage>,
        mask: Option<Image<Id>>,
        stamp_ns: i64,
        world_from_camera: Option<Pose>,
    ) -> Result<Frame, FileError> {
        let named = |name: &'static str| move |problem| FileError::new(Path::new(name), problem);
        let unit = Unit { given: self.depth_scale, stated: self.calibration.metres_per_unit };
        let exposure = Exposure {
            rig: self.calibration.rig,
            depth: Raster::of_raw(depth).and_then(|raster| raster.depth(unit)).map_err(named("depth"))?,
            colour: colour.map(|colour| Raster::of_raw(colour)?.colour()).transpose().map_err(named("colour"))?,
            mask,
            input_from_camera: None,
        };
        let placement = world_from_camera.map_or(Placement::Unknown, Placement::Odometry);
        let developed = self.darkroom.print(exposure, stamp_ns, placement, &Picture::File("depth".into()))?;
        Ok(developed.checked(&mut self.is_unit_checked)?.frame)
    }
}
