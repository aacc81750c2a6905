//! Camera calibration files.

use super::lens::{Distortion, Lens, Rig};
use super::text::{content_lines, read_small_text};
use crate::error::{About, Parsed, Result};
use keepsight_core::Pose;
use nalgebra::{Matrix3, Rotation3, UnitQuaternion, Vector3};
use serde_json::Value;
use std::path::Path;

/// What the writers of calibration files call each part, in lower case and without underscores.
const MATRIX: &[&str] = &["cameramatrix", "k", "camk", "intrinsicmatrix", "intrinsics"];
const DISTORTION: &[&str] =
    &["distortioncoefficients", "distortioncoeffs", "distcoeffs", "distcoeff", "distortion", "dist", "coeffs", "d"];
const FORMS: &str = "give a 3x3 camera matrix as text, ROS or OpenCV YAML, or JSON with fx, fy, cx and cy";

/// The content of a calibration file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    pub rig: Rig,
    pub metres_per_unit: Option<f32>,
}

impl Calibration {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_small_text(path)?).about(path)
    }

    pub fn parse(text: &str) -> Parsed<Self> {
        if text.trim().is_empty() {
            return Err(format!("is empty; {FORMS}"));
        }
        let document = if text.trim_start().starts_with('{') {
            serde_json::from_str(text).map_err(|error| error.to_string())?
        } else if content_lines(text).any(|(_, line)| line.contains(':')) {
            yaml(text)?
        } else {
            return Ok(Self { rig: Lens::from_matrix(&bare_numbers(text)?)?.into(), metres_per_unit: None });
        };
        let document = same_for_every_image(&document)?;
        let rig = match (field(document, &["depth"]), field(document, &["colour", "color"])) {
            (Some(depth), Some(colour)) => {
                let pose = numbers(document, &["colourfromdepth", "colorfromdepth"])?.ok_or(
                    "has two cameras but no colour_from_depth; add that 4x4 matrix, in metres, or the identity if the \
                     images differ only in size",
                )?;
                Rig { depth: lens(depth)?, colour: Some((lens(colour)?, pose_of_rows(&pose)?)) }
            }
            _ => lens(document)?.into(),
        };
        let scale = number(field(document, &["depth"]).unwrap_or(document), &["depthscale"])?;
        let metres_per_unit = scale.or(number(document, &["depthscale"])?).map(metres_per_unit).transpose()?;
        Ok(Self { rig, metres_per_unit })
    }
}

/// The first document of a YAML file, without what OpenCV adds to the language.
fn yaml(text: &str) -> Parsed<Value> {
    let is_rule = |line: &&str| line.trim_end() == "---";
    let lines = text.lines().skip_while(|line| line.starts_with(['%', '#']) || line.trim().is_empty() || is_rule(line));
    let first = Vec::from_iter(lines.take_while(|line| !is_rule(line))).join("\n");
    serde_saphyr::from_str(&first.replace("!!opencv-matrix", "")).map_err(|error| format!("{error}\n{FORMS}"))
}

fn bare_numbers(text: &str) -> Parsed<Vec<f64>> {
    let words = content_lines(text).flat_map(|(line, content)| {
        content.split(|c: char| c.is_whitespace() || ",;[]".contains(c)).map(move |word| (line, word))
    });
    let number = |(line, word): (usize, &str)| {
        word.parse().map_err(|_| format!("line {line}: {:?} is not a number; {FORMS}", format!("{word:.40}")))
    };
    words.filter(|(_, word)| !word.is_empty()).map(number).collect()
}

/// One record of BOP's `scene_camera.json`, or else the whole document.
fn same_for_every_image(document: &Value) -> Parsed<&Value> {
    let records = document.as_object().filter(|map| map.keys().all(|key| key.parse::<u64>().is_ok()));
    let Some((first, records)) = records.and_then(|map| map.values().next().zip(records)) else { return Ok(document) };
    let is_same = records.values().all(|record| field(record, MATRIX) == field(first, MATRIX));
    is_same.then_some(first).ok_or("has another cam_K for each image; put it beside depth/ as scene_camera.json".into())
}

fn lens(camera: &Value) -> Parsed<Lens> {
    if let Some(inner) = field(camera, MATRIX).filter(|inner| field(inner, &["fx"]).is_some()) {
        return lens(inner);
    }
    let part = |names| number(camera, names).map(|found| found.map(|number| number as f32));
    let lens = match (
        numbers(camera, MATRIX)?,
        [part(&["fx"])?, part(&["fy"])?, part(&["cx", "ppx"])?, part(&["cy", "ppy"])?],
    ) {
        // Open3D writes the matrix by columns.
        (Some(matrix), _) if field(camera, &["intrinsicmatrix"]).is_some() && matrix.len() == 9 && matrix[2] == 0.0 => {
            Lens::from_matrix(Matrix3::from_row_slice(&matrix).as_slice())?
        }
        (Some(matrix), _) => Lens::from_matrix(&matrix)?,
        (None, [Some(fx), Some(fy), Some(cx), Some(cy)]) => Lens::pinhole([fx, fy, cx, cy]).checked()?,
        (None, _) => return Err(format!("holds neither a camera_matrix nor all of fx, fy, cx and cy; {FORMS}")),
    };
    let size = number(camera, &["imagewidth", "width"])?.zip(number(camera, &["imageheight", "height"])?);
    let model = field(camera, &["distortionmodel", "model"]).and_then(Value::as_str).unwrap_or_default();
    let named =
        ["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"].map(|name| Ok(number(camera, &[name])?.unwrap_or(0.0)));
    let coefficients = numbers(camera, DISTORTION)?.map_or_else(|| Parsed::from_iter(named), Ok)?;
    let lens = Lens {
        size: size.map(|(width, height)| [width as usize, height as usize]).filter(|size| *size != [0; 2]),
        distortion: Distortion::named(model, &coefficients)?,
        ..lens
    };
    Ok(lens.with_projection(&numbers(camera, &["projectionmatrix", "p"])?.unwrap_or_default()))
}

/// `depth_scale` is metres to RealSense, millimetres to BOP and units a metre to Open3D. Their ranges do not meet.
fn metres_per_unit(depth_scale: f64) -> Parsed<f32> {
    match depth_scale {
        1e-6..0.009 => Ok(depth_scale as f32),
        0.02..=10.0 => Ok(depth_scale as f32 / 1000.0),
        100.0..=1e6 => Ok(depth_scale.recip() as f32),
        _ => Err(format!("depth_scale {depth_scale} is no plain depth unit; write metres a unit, such as 0.001")),
    }
}

fn pose_of_rows(numbers: &[f64]) -> Parsed<Pose> {
    let pose = match *numbers {
        [a, b, c, x, d, e, f, y, g, h, i, z, ref last @ ..] if last.is_empty() || last == [0.0, 0.0, 0.0, 1.0] => {
            rigid_pose(Matrix3::new(a, b, c, d, e, f, g, h, i), Vector3::new(x, y, z))
        }
        _ => None,
    };
    pose.filter(|pose| pose.translation.vector.norm() < 2.0)
        .ok_or("colour_from_depth is not four rows that hold a rotation and a shift of under 2 metres".into())
}

/// The pose, if `rotation` is one but for rounding, and `translation` is finite.
pub fn rigid_pose(rotation: Matrix3<f64>, translation: Vector3<f64>) -> Option<Pose> {
    (rotation.is_orthogonal(0.01) && rotation.determinant() > 0.0 && translation.sum().is_finite()).then(|| {
        let rotation = UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(rotation));
        Pose::from_parts(translation.into(), UnitQuaternion::new_normalize(*rotation))
    })
}

fn field<'a>(map: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let is_called = |key: &str, name: &str| key.trim().replace('_', "").eq_ignore_ascii_case(name);
    let found = names.iter().find_map(|name| map.as_object()?.iter().find(|(key, _)| is_called(key, name)));
    found.map(|(_, value)| value).filter(|value| !value.is_null())
}

/// The numbers of a field, whether they stand alone, in lists or under `data`.
fn numbers(map: &Value, names: &[&str]) -> Parsed<Option<Vec<f64>>> {
    fn flat(value: &Value) -> Option<Vec<f64>> {
        match value {
            Value::Array(items) => Some(items.iter().map(flat).collect::<Option<Vec<_>>>()?.concat()),
            Value::Object(_) => flat(field(value, &["data"])?),
            Value::String(text) => Some(vec![text.trim().parse().ok()?]),
            other => Some(vec![other.as_f64()?]),
        }
    }
    field(map, names)
        .map(|value| {
            flat(value).ok_or(format!("has {:.60} where a list of numbers belongs; {FORMS}", value.to_string()))
        })
        .transpose()
}

fn number(map: &Value, names: &[&str]) -> Parsed<Option<f64>> {
    match numbers(map, names)?.as_deref() {
        None => Ok(None),
        Some(&[number]) => Ok(Some(number)),
        Some(_) => Err(format!("{} must be one number", names[0])),
    }
}
