//! Calibration in ROS messages, and in the strings that the RealSense SDK writes in their place.

use super::{Kind, Message, Topic, Wire};
use crate::error::Parsed;
use crate::read::calibration::rigid_pose;
use crate::read::lens::{Distortion, Lens};
use keepsight_core::Pose;
use nalgebra::{Matrix3, Vector3};

/// What a topic says of a camera.
#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    Lens,
    DepthUnit,
    /// Its pose from a reference that the topic's last word names.
    Extrinsics,
}

impl Fact {
    pub fn on(topic: &Topic) -> Option<Self> {
        let name = topic.realsense_stream().map(|_| topic.name.replace(' ', "_")).unwrap_or_default();
        match topic.kind {
            Kind::CameraInfo => Some(Self::Lens),
            Kind::Text if name.ends_with("/camera_info") => Some(Self::Lens),
            Kind::Text | Kind::Float if name.ends_with("/Depth_Units/value") => Some(Self::DepthUnit),
            Kind::Text | Kind::Transform if name.contains("/tf/") => Some(Self::Extrinsics),
            _ => None,
        }
    }
}

/// A string such as `width=640;height=480;coeffs=0,0,0,0,0`.
struct Pairs<'a>(&'a str);

impl Pairs<'_> {
    fn text(&self, key: &str) -> Parsed<&str> {
        self.0.split(';').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')).ok_or(format!("has no {key}"))
    }

    fn numbers<const N: usize>(&self, key: &str) -> Parsed<[f64; N]> {
        let numbers: Result<Vec<f64>, _> = self.text(key)?.split(',').map(|word| word.trim().parse()).collect();
        numbers.ok().and_then(|numbers| numbers.try_into().ok()).ok_or(format!("has no {N} number(s) for {key}"))
    }
}

/// The camera of a `CameraInfo`, for images as they are published: cropped and binned. `None` if it is uncalibrated.
pub fn lens(message: &Message) -> Parsed<Option<Lens>> {
    if message.topic.kind == Kind::Text {
        let pairs = Pairs(message.wire()?.text()?);
        let [width, height, fx, fy, cx, cy] =
            ["width", "height", "fx", "fy", "ppx", "ppy"].map(|key| pairs.numbers(key).map(|[number]| number as f32));
        let distortion = Distortion::named(pairs.text("model")?, &pairs.numbers::<5>("coeffs")?)?;
        let size = Some([width? as usize, height? as usize]);
        return Lens { size, distortion, ..Lens::pinhole([fx?, fy?, cx?, cy?]) }.checked().map(Some);
    }
    let mut wire = message.open()?.1;
    let (height, width, model, coefficients) = (wire.u32()?, wire.u32()?, wire.text()?, wire.list(Wire::f64)?);
    let (k, _rotation, p) = (wire.several(9, Wire::f64)?, wire.several(9, Wire::f64)?, wire.several(12, Wire::f64)?);
    let (binning, corner) = ([wire.u32()?.max(1), wire.u32()?.max(1)], [wire.u32()?, wire.u32()?]);
    let (crop_height, crop_width) = (wire.u32()?, wire.u32()?);
    if k[0] == 0.0 {
        return Ok(None);
    }
    let published = |[fx, fy, cx, cy]: [f32; 4]| {
        let ([across, down], [left, top]) = (binning.map(|n| n as f32), corner.map(|n| n as f32));
        [fx / across, fy / down, (cx - left) / across, (cy - top) / down]
    };
    let full = if crop_width > 0 && crop_height > 0 { [crop_width, crop_height] } else { [width, height] };
    let lens = Lens {
        size: Some([0, 1].map(|axis| (full[axis] / binning[axis]) as usize)).filter(|size| *size != [0; 2]),
        distortion: Distortion::named(model, &coefficients)?,
        ..Lens::pinhole(published([k[0], k[4], k[2], k[5]].map(|number| number as f32)))
    };
    let lens = lens.with_projection(&p).checked()?;
    Ok(Some(Lens { projection: lens.projection.map(published), ..lens }))
}

pub fn metres_per_unit(message: &Message) -> Parsed<f32> {
    let mut wire = message.wire()?;
    let value = if message.topic.kind == Kind::Text { wire.text()?.trim().parse().ok() } else { Some(wire.f32()?) };
    value.filter(|value| value.is_normal() && *value > 0.0).ok_or("is no depth unit; give --depth-scale METRES".into())
}

/// `stream_from_reference`.
pub fn extrinsics(message: &Message) -> Parsed<Pose> {
    let mut wire = message.wire()?;
    let pose = if message.topic.kind == Kind::Text {
        let pairs = Pairs(wire.text()?);
        rigid_pose(
            Matrix3::from_column_slice(&pairs.numbers::<9>("rotation")?),
            Vector3::from(pairs.numbers("translation")?),
        )
    } else {
        wire.transform()?
    };
    pose.ok_or("is not a pose".into())
}
