use super::ahead::{Ahead, Workers};
use super::bag::Container;
use super::calibration::Calibration;
use super::capture::{Capture, Darkroom, Developed};
use super::origin::Origin;
use super::slice::Slice;
use super::{cloud, folder};
use crate::error::{FileError, Result};
use crate::ros::survey;
use keepsight_core::Frame;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How to read a recording.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The frames to take.
    pub frames: Slice,
    /// A calibration file, used in place of the input's own.
    pub camera: Option<PathBuf>,
    /// Metres for each unit of the depth images, used in place of the input's own.
    pub depth_scale: Option<f32>,
    /// Frames a second, for a folder without time stamps.
    pub fps: f64,
    /// Leave out the camera poses that the input carries.
    pub ignore_odometry: bool,
    /// The tf frame to give poses in. Without it, the root of the camera's tree.
    pub world_frame: Option<String>,
    /// The topic or subfolder of depth, where there is no one sensible choice.
    #[serde(rename = "depth_topic", alias = "depth_folder")]
    pub depth: Option<String>,
    /// The same for colour; `none` leaves colour out.
    #[serde(rename = "colour_topic", alias = "colour_folder")]
    pub colour: Option<String>,
    /// The topic of the depth camera's calibration.
    #[serde(rename = "depth_info_topic")]
    pub depth_info: Option<String>,
    /// The topic of the colour camera's calibration.
    #[serde(rename = "colour_info_topic")]
    pub colour_info: Option<String>,
    /// Give each frame its mask, where the input has a `masks/` folder or is a cloud of one object.
    pub masks: bool,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            frames: Slice::default(),
            camera: None,
            depth_scale: None,
            fps: 30.0,
            ignore_odometry: false,
            world_frame: None,
            depth: None,
            colour: None,
            depth_info: None,
            colour_info: None,
            masks: false,
        }
    }
}

/// Any input, once it is known how to read it.
pub struct Opened {
    /// Of all its frames.
    pub count: usize,
    /// Those that were asked for.
    pub captures: Box<dyn Iterator<Item = Result<Capture>> + Send>,
    pub origin: Origin,
}

/// The frames of a recording, decoded as they are asked for. It ends after its first error.
///
/// If rayon's current pool has several threads, a few frames are decoded ahead on threads of its own.
pub struct Recording {
    captures: Box<dyn Iterator<Item = Result<Capture>> + Send>,
    darkroom: Arc<Darkroom>,
    developing: Ahead<Result<Developed>>,
    origin: Origin,
    picked: usize,
    given: usize,
    is_unit_checked: bool,
    has_failed: bool,
}

impl Recording {
    /// Opens a ROS or RealSense bag, a folder of images or clouds, or one cloud.
    pub fn open(path: &Path, options: &ReadOptions) -> std::result::Result<Self, FileError> {
        if !(options.fps.is_finite() && options.fps > 0.0) {
            let problem = format!("cannot be read at {} frames a second; give a positive --fps", options.fps);
            return Err(FileError::new(path, problem));
        }
        let (given, workers) = (options.camera.as_deref().map(Calibration::read).transpose()?, Workers::new());
        let bags =
            if path.is_dir() { folder::bags(path)? } else { Vec::from_iter(Container::of(path)?.map(|_| path.into())) };
        let Opened { count, captures, mut origin } = if !bags.is_empty() {
            survey::open(path, &bags, options, given, &workers)?
        } else if path.is_dir() || cloud::is_named_so(path) {
            folder::open(path, options, given)?
        } else {
            let forms = "an MCAP, .db3 or ROS 1 bag, a PCD or PLY cloud, or a folder of such files or of images";
            return Err(FileError::new(path, format!("is not a recording; give {forms}")));
        };
        origin.path = path.into();
        if let Some(file) = &options.camera {
            origin.calibration = vec![file.display().to_string()];
        }
        let picked = options.frames.of(count).count();
        if picked == 0 {
            return Err(FileError::new(path, format!("--frames picks none of its {count} frames")));
        }
        let (darkroom, developing) = (Darkroom::new(path, options.masks).into(), Ahead::new(workers));
        Ok(Self { captures, darkroom, developing, origin, picked, given: 0, is_unit_checked: false, has_failed: false })
    }

    /// How it is read. A clone goes on counting what is lost.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    pub(crate) fn next_developed(&mut self) -> Option<Result<Developed>> {
        if self.has_failed {
            return None;
        }
        while self.developing.has_room()
            && let Some(capture) = self.captures.next()
        {
            let darkroom = self.darkroom.clone();
            self.developing.push(move || darkroom.develop(&capture?));
        }
        // To end quietly without a frame would hide the cause.
        let nothing = || {
            FileError::new(
                &self.origin.path,
                [vec!["has no usable frame".into()], self.origin.warnings()].concat().join("; "),
            )
        };
        let developed = self
            .developing
            .pop()
            .or_else(|| (self.given == 0).then(|| Err(nothing())))?
            .and_then(|developed| developed.checked(&mut self.is_unit_checked));
        self.has_failed = developed.is_err();
        self.given += 1;
        Some(developed)
    }

    /// How many depth images are still to come. Some may prove to be of no use.
    pub fn frames_left(&self) -> usize {
        if self.has_failed { 0 } else { self.picked.saturating_sub(self.given) }
    }
}

impl Iterator for Recording {
    type Item = std::result::Result<Frame, FileError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.next_developed()?.map(|developed| developed.frame))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.frames_left().saturating_add(1)))
    }
}

impl std::fmt::Debug for Recording {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Recording")
            .field("origin", &self.origin)
            .field("frames_left", &self.frames_left())
            .finish()
    }
}
