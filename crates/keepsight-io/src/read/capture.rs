//! One moment of any input, and its decoding into a [`Frame`].

use super::cloud::{self, Cloud};
use super::depth::{Depth, Unit};
use super::lens::{Distortion, Lens, Rig};
use super::pictures::{checked_size, read_colour, read_depth, read_mask};
use super::register::Registration;
use crate::error::{FileError, Parsed, Result};
use crate::ros::{Kind, Message, images};
use keepsight_core::{Camera, Frame, Id, Image, Pose, Rgb, pose};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// An image or a cloud that has not been decoded yet.
#[derive(Clone, Debug)]
pub enum Picture {
    File(PathBuf),
    Message(Message),
}

/// What the input says of the camera's pose, as `world_from_camera`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    Unknown,
    Odometry(Pose),
    /// See [`Frame::with_mount`].
    Mount(Pose),
}

#[derive(Clone, Debug)]
pub struct Capture {
    pub stamp_ns: i64,
    pub depth: Picture,
    pub colour: Option<Picture>,
    pub mask: Option<PathBuf>,
    /// A cloud needs none.
    pub rig: Option<Rig>,
    pub unit: Unit,
    pub placement: Placement,
}

impl Capture {
    pub fn new(depth: Picture, stamp_ns: i64) -> Self {
        Self {
            stamp_ns,
            depth,
            colour: None,
            mask: None,
            rig: None,
            unit: Unit::default(),
            placement: Placement::Unknown,
        }
    }
}

/// A capture's pictures, as its cameras took them.
pub struct Exposure {
    pub rig: Rig,
    pub depth: Depth,
    pub colour: Option<Image<Rgb>>,
    pub mask: Option<Image<Id>>,
    /// A cloud's points may have other axes than a camera.
    pub input_from_camera: Option<Pose>,
}

pub struct Developed {
    pub frame: Frame,
    pub rig: Rig,
    pub metres_per_unit: f32,
    /// Whether that unit is believable, if the frame shows enough to tell.
    verdict: Option<Result<()>>,
}

impl Developed {
    /// Refuses an unbelievable unit, until one frame of the input has borne it out.
    pub fn checked(mut self, is_unit_checked: &mut bool) -> Result<Self> {
        if !*is_unit_checked {
            *is_unit_checked = self.verdict.take().transpose()?.is_some();
        }
        Ok(self)
    }
}

type Cameras = [(Lens, Camera); 2];

/// Decodes the captures of one input, on any thread.
pub struct Darkroom {
    input: PathBuf,
    /// Whether a cloud of one object is given its mask.
    masks: bool,
    registration: Mutex<Option<(Cameras, Arc<Registration>)>>,
}

impl Darkroom {
    pub fn new(input: &Path, masks: bool) -> Self {
        // glibc would give each frame's memory back to the system, and pay for every page of the next. Once a large
        // block has been freed, it keeps twice that much (mallopt(3)). Nothing is written, so this costs no memory.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(30 << 20)));
        Self { input: input.into(), masks, registration: Mutex::default() }
    }

    fn blame<T>(&self, picture: &Picture, outcome: Parsed<T>) -> Result<T> {
        outcome.map_err(|problem| match picture {
            Picture::File(path) => FileError::new(path, problem),
            Picture::Message(message) => FileError::new(&self.input, message.blame(problem)),
        })
    }

    pub fn develop(&self, capture: &Capture) -> Result<Developed> {
        self.print(self.decode(capture)?, capture.stamp_ns, capture.placement, &capture.depth)
    }

    /// Makes a frame of pictures that are decoded already. Errors name `source`.
    pub fn print(
        &self,
        exposure: Exposure,
        stamp_ns: i64,
        placement: Placement,
        source: &Picture,
    ) -> Result<Developed> {
        let (rig, metres_per_unit) = (exposure.rig, exposure.depth.scale);
        let verdict = exposure.depth.verdict().map(|verdict| self.blame(source, verdict));
        let frame = self.blame(source, self.frame(exposure, stamp_ns, placement))?;
        Ok(Developed { frame, rig, metres_per_unit, verdict })
    }

    fn decode(&self, capture: &Capture) -> Result<Exposure> {
        let of_cloud = |cloud: Cloud| {
            let exposure = self.blame(&capture.depth, cloud.expose(capture.rig.map(|rig| rig.depth), capture.unit))?;
            Ok(Exposure { mask: exposure.mask.filter(|_| self.masks), ..exposure })
        };
        let depth = match &capture.depth {
            Picture::File(path) if cloud::is_named_so(path) => return of_cloud(cloud::read(path)?),
            Picture::Message(message) if message.topic.kind == Kind::PointCloud => {
                return of_cloud(self.blame(&capture.depth, images::cloud(message))?);
            }
            Picture::File(path) => read_depth(path, capture.unit)?,
            Picture::Message(message) => self.blame(&capture.depth, images::depth(message, capture.unit))?,
        };
        let colour = capture.colour.as_ref().map(|picture| match picture {
            Picture::File(path) => read_colour(path),
            Picture::Message(message) => self.blame(picture, images::colour(message)),
        });
        let problem = "has no calibration; give --camera FILE, or put cam_K.txt (the 3x3 camera matrix) beside depth/";
        Ok(Exposure {
            rig: self.blame(&capture.depth, capture.rig.ok_or(problem.into()))?,
            depth,
            colour: colour.transpose()?,
            mask: capture.mask.as_deref().map(read_mask).transpose()?,
            input_from_camera: None,
        })
    }

    fn frame(&self, exposure: Exposure, stamp_ns: i64, placement: Placement) -> Parsed<Frame> {
        let Exposure { rig, depth: Depth { metres: mut depth, .. }, mut colour, mut mask, input_from_camera } =
            exposure;
        let depth_size = [depth.width(), depth.height()];
        let (lens, colour_from_depth) = rig.colour.unwrap_or((rig.depth, Pose::identity()));
        let is_one_camera = lens == rig.depth && colour_from_depth == Pose::identity();
        let size = colour.as_ref().map(|colour| [colour.width(), colour.height()]);
        if let Some([width, height]) = size.filter(|size| is_one_camera && *size != depth_size) {
            return Err(format!(
                "is {}x{} and its colour image {width}x{height}; give the calibration of both cameras with --camera FILE",
                depth_size[0], depth_size[1]
            ));
        }
        let size = size.or(lens.size).or(is_one_camera.then_some(depth_size));
        let [width, height] =
            size.ok_or("has no colour image; add the colour camera's width and height to the calibration")?;
        let source = rig.depth.camera("depth", depth_size)?;
        let camera = lens.camera("colour", checked_size(width as u64, height as u64)?)?;
        let with_mend = |error| format!("{error}, with --camera FILE");
        [source, camera].iter().try_for_each(|camera| camera.check().map_err(with_mend))?;

        if source != camera
            || colour_from_depth != Pose::identity()
            || [rig.depth, lens].iter().any(|lens| lens.distortion != Distortion::None)
        {
            let registration = self.registration([(rig.depth, source), (lens, camera)]);
            depth = registration.depth(&depth, &pose::rigid(&colour_from_depth));
            colour = colour.map(|colour| registration.colour(colour));
            mask = mask.map(|mask| registration.mask(mask));
        }
        let turned = |pose: Pose| input_from_camera.map_or(pose, |turn| pose * turn);
        let mut frame = Frame::new(camera, depth, stamp_ns);
        frame = colour.into_iter().fold(frame, |frame, colour| frame?.with_colour(colour));
        frame = mask.into_iter().fold(frame, |frame, mask| frame?.with_mask(mask));
        frame
            .and_then(|frame| match placement {
                Placement::Unknown => Ok(frame),
                Placement::Odometry(pose) => frame.with_odometry(turned(pose)),
                Placement::Mount(pose) => frame.with_mount(turned(pose)),
            })
            .map_err(|error| error.to_string())
    }

    fn registration(&self, cameras: Cameras) -> Arc<Registration> {
        let mut cached = self.registration.lock().unwrap_or_else(PoisonError::into_inner);
        cached.take_if(|(known, _)| *known != cameras);
        let [(depth, source), (colour, target)] = cameras;
        cached.get_or_insert_with(|| (cameras, Registration::new((&depth, source), (&colour, target)).into())).1.clone()
    }
}
