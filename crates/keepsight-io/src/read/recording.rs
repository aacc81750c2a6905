use super::calibration::Intrinsics;
use super::layouts::{self, Entry};
use super::pictures::{read_colour, read_depth, read_mask};
use super::slice::Slice;
use crate::error::{About, FileError, Result};
use keepsight_core::{Frame, Image};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Where the nearest quarter of a first frame may end, in metres, if the input states its unit and if it does not.
const PLAUSIBLE_IF_STATED: Range<f32> = 0.03..10.0;
const PLAUSIBLE_IF_ASSUMED: Range<f32> = 0.07..3.5;
const MILLIMETRES: f32 = 0.001;

/// How to read a recording.
#[derive(Clone, Debug)]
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
    /// Give each frame its mask, where the input has a `masks/` folder.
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
            masks: false,
        }
    }
}

/// The frames of a recording, decoded one at a time.
#[derive(Debug)]
pub struct Recording {
    entries: std::vec::IntoIter<(Entry, Intrinsics)>,
    warnings: Vec<String>,
    unit_checked: bool,
}

impl Recording {
    /// Opens a BOP scene, a TUM sequence, or a folder with `depth/`, `rgb/` and `cam_K.txt`.
    pub fn open(path: &Path, options: &ReadOptions) -> std::result::Result<Self, FileError> {
        if !(options.fps.is_finite() && options.fps > 0.0) {
            return Err(FileError::new(
                path,
                format!("cannot be read at {} frames a second; give a positive --fps", options.fps),
            ));
        }
        let mut warnings = Vec::new();
        let mut all = layouts::list(path, options.fps, &mut warnings)?;
        if options.masks {
            layouts::add_masks(path, &mut all)?;
        }
        let (count, mut entries) = (all.len(), options.frames.of(all));
        if entries.is_empty() {
            return Err(FileError::new(path, format!("--frames picks none of its {count} frames")));
        }
        let given = options.camera.as_deref().map(Intrinsics::read).transpose()?;
        let beside = Some(path.join("cam_K.txt")).filter(|file| given.is_none() && file.is_file());
        let beside = beside.as_deref().map(Intrinsics::read).transpose()?;

        // Half a path would put the other frames in the wrong world.
        let posed = entries.iter().filter(|entry| entry.world_from_camera.is_some()).count();
        let use_odometry = !options.ignore_odometry && posed == entries.len();
        if !options.ignore_odometry && !use_odometry && posed > 0 {
            warnings.push(format!("only {posed} of {} frames have a camera pose, so none is used", entries.len()));
        }
        let complete = |mut entry: Entry| {
            entry.world_from_camera = entry.world_from_camera.filter(|_| use_odometry);
            entry.metres_per_unit = options.depth_scale.or(entry.metres_per_unit);
            let problem =
                "has no calibration; give --camera FILE, or put cam_K.txt (the 3x3 camera matrix) beside depth/";
            let intrinsics = given.or(entry.intrinsics).or(beside).ok_or(problem).about(&entry.depth)?;
            Ok((entry, intrinsics))
        };
        let entries = entries.drain(..).map(complete).collect::<Result<Vec<_>>>()?.into_iter();
        Ok(Self { entries, warnings, unit_checked: false })
    }

    /// What the user should know of how it is read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn decode(&mut self, entry: &Entry, intrinsics: &Intrinsics) -> Result<Frame> {
        let raw = read_depth(&entry.depth)?;
        if !self.unit_checked {
            self.unit_checked = check_unit(&raw, entry.metres_per_unit).about(&entry.depth)?;
        }
        let scale = entry.metres_per_unit.unwrap_or(MILLIMETRES);
        // Some cameras write the largest value where they have no reading.
        let depth = raw.map(|value| if value == u16::MAX { 0.0 } else { f32::from(value) * scale });
        let frame = Frame::new(intrinsics.camera(raw.width(), raw.height()), depth, entry.stamp_ns);
        let mut frame = frame.map_err(|error| format!("{error}, with --camera FILE")).about(&entry.depth)?;
        if let Some(path) = &entry.colour {
            frame = frame.with_colour(read_colour(path)?).about(path)?;
        }
        if let Some(path) = &entry.mask {
            frame = frame.with_mask(read_mask(path)?).about(path)?;
        }
        match entry.world_from_camera {
            Some(pose) => frame.with_odometry(pose).about(&entry.depth),
            None => Ok(frame),
        }
    }
}

/// Refuses a depth unit that makes the scene absurd. Returns false if the image has too few readings to tell.
fn check_unit(raw: &Image<u16>, stated: Option<f32>) -> std::result::Result<bool, String> {
    let mut readings: Vec<u16> = raw.pixels().iter().copied().filter(|value| (1..u16::MAX).contains(value)).collect();
    if readings.len() * 100 <= raw.pixels().len() {
        return Ok(false);
    }
    let quarter = readings.len() / 4;
    let (value, scale) = (*readings.select_nth_unstable(quarter).1, stated.unwrap_or(MILLIMETRES));
    let metres = f32::from(value) * scale;
    if stated.map_or(PLAUSIBLE_IF_ASSUMED, |_| PLAUSIBLE_IF_STATED).contains(&metres) {
        return Ok(true);
    }
    Err(format!(
        "its nearer surfaces have the value {value}, which at {scale} m a unit puts them {metres:.3} m away; give the \
         depth unit with --depth-scale METRES (0.001 for millimetres, 0.0002 for TUM, 0.0001 for a RealSense D405)"
    ))
}

impl Iterator for Recording {
    type Item = std::result::Result<Frame, FileError>;

    fn next(&mut self) -> Option<Self::Item> {
        let (entry, intrinsics) = self.entries.next()?;
        Some(self.decode(&entry, &intrinsics))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.entries.size_hint()
    }
}
