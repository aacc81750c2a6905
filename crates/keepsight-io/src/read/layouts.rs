//! The ways in which a folder holds a recording. Each becomes a list of [`Entry`].

use super::calibration::Intrinsics;
use super::text::{content_lines, read_text};
use crate::error::{About, FileError, Result};
use keepsight_core::Pose;
use nalgebra::{Matrix3, Rotation3, UnitQuaternion, Vector3};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// The TUM benchmark's own limit for pairing colour with depth.
const TUM_PAIRING_NS: u64 = 20_000_000;
const TUM_METRES_PER_UNIT: f32 = 1.0 / 5000.0;
/// The three cameras of the TUM benchmark, by the names in its folders and lists.
const TUM_CAMERAS: [([&str; 2], Intrinsics); 3] = [
    (["freiburg1", "fr1"], Intrinsics { fx: 517.3, fy: 516.5, cx: 318.6, cy: 255.3 }),
    (["freiburg2", "fr2"], Intrinsics { fx: 520.9, fy: 521.0, cx: 325.1, cy: 249.7 }),
    (["freiburg3", "fr3"], Intrinsics { fx: 535.4, fy: 539.2, cx: 320.1, cy: 247.6 }),
];
/// File names from this number up are times, in some unit, and not counts.
const LEAST_STAMP: u64 = 100_000_000;

/// One frame that has not been decoded yet.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub depth: PathBuf,
    pub colour: Option<PathBuf>,
    pub mask: Option<PathBuf>,
    pub stamp_ns: i64,
    pub intrinsics: Option<Intrinsics>,
    pub metres_per_unit: Option<f32>,
    pub world_from_camera: Option<Pose>,
}

/// The frames of `folder`, in order. What the user should know of how it was read goes into `warnings`.
pub fn list(folder: &Path, fps: f64, warnings: &mut Vec<String>) -> Result<Vec<Entry>> {
    std::fs::metadata(folder).about(folder)?;
    if folder.join("depth.txt").is_file() {
        return tum(folder, warnings);
    }
    if !folder.join("depth").is_dir() {
        let layouts = "a BOP scene, a TUM sequence, or a folder with depth/, rgb/ and cam_K.txt";
        return Err(FileError::new(folder, format!("is not a folder that holds depth/ or depth.txt; give {layouts}")));
    }
    let mut entries = numbered(folder, fps, warnings)?;
    let cameras = folder.join("scene_camera.json");
    if cameras.is_file() {
        add_bop_cameras(&cameras, &mut entries)?;
    }
    Ok(entries)
}

/// The pictures in a folder, in natural order. Hidden files, such as macOS leaves, are passed over.
fn pictures(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in std::fs::read_dir(folder).about(folder)? {
        let path = entry.about(folder)?.path();
        let is_picture =
            path.extension().is_some_and(|end| ["png", "jpg", "jpeg"].iter().any(|e| end.eq_ignore_ascii_case(e)));
        if is_picture && !stem(&path).starts_with('.') {
            paths.push(path);
        }
    }
    alphanumeric_sort::sort_path_slice(&mut paths);
    Ok(paths)
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// The number in a name such as `000012.png` or `depth_12.png`, if it holds just one.
fn number(path: &Path) -> Option<u64> {
    stem(path).trim_matches(|c: char| !c.is_ascii_digit()).parse().ok()
}

/// What pairs a picture with the others of its frame: the number in its name, or else the whole name.
fn frame_name(path: &Path) -> String {
    number(path).map_or_else(|| stem(path), |number| number.to_string())
}

fn by_name(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let mut seen = HashMap::new();
    let named = |path: PathBuf| match seen.insert(frame_name(&path), path.clone()) {
        Some(twin) => Err(FileError::new(&path, format!("is the same frame as {}; remove one", twin.display()))),
        None => Ok((frame_name(&path), path)),
    };
    pictures(folder)?.into_iter().map(named).collect()
}

/// Gives each entry its picture in `masks/`, where there is one.
pub fn add_masks(folder: &Path, entries: &mut [Entry]) -> Result<()> {
    let folder = folder.join("masks");
    let mut masks: HashMap<_, _> =
        if folder.is_dir() { by_name(&folder)?.into_iter().collect() } else { return Ok(()) };
    entries.iter_mut().for_each(|entry| entry.mask = masks.remove(&frame_name(&entry.depth)));
    if entries.iter().all(|entry| entry.mask.is_none()) && !masks.is_empty() {
        return Err(FileError::new(
            &folder,
            "has no image with the name or number of one in depth/; rename them to match",
        ));
    }
    Ok(())
}

/// `depth/` and `rgb/`, paired by [`frame_name`].
fn numbered(folder: &Path, fps: f64, warnings: &mut Vec<String>) -> Result<Vec<Entry>> {
    let (depth_folder, colour_folder) = (folder.join("depth"), ["rgb", "color"].map(|name| folder.join(name)));
    let depths = by_name(&depth_folder)?;
    if depths.is_empty() {
        return Err(FileError::new(&depth_folder, "holds no PNG image"));
    }
    let colour_folder = colour_folder.iter().find(|folder| folder.is_dir());
    let mut colours: HashMap<_, _> =
        colour_folder.map(|folder| by_name(folder)).transpose()?.into_iter().flatten().collect();
    if let Some(colour_folder) = colour_folder.filter(|_| !colours.is_empty())
        && depths.iter().all(|(name, _)| !colours.contains_key(name))
    {
        return Err(FileError::new(
            colour_folder,
            "has no image with the name or number of one in depth/; rename them to match",
        ));
    }

    let numbers: Option<Vec<u64>> = depths.iter().map(|(_, path)| number(path).filter(|&n| n < LEAST_STAMP)).collect();
    let numbers = numbers.filter(|numbers| numbers.is_sorted()).unwrap_or_else(|| (0..depths.len() as u64).collect());
    let entry = |((name, depth), number): ((String, PathBuf), u64)| {
        let stamp_ns = (number as f64 * 1e9 / fps).round() as i64;
        Entry { depth, colour: colours.remove(&name), stamp_ns, ..Entry::default() }
    };
    let entries: Vec<Entry> = depths.into_iter().zip(numbers).map(entry).collect();
    warn_of_missing_colour(&entries, warnings);
    Ok(entries)
}

fn warn_of_missing_colour(entries: &[Entry], warnings: &mut Vec<String>) {
    match entries.iter().filter(|entry| entry.colour.is_none()).count() {
        0 => {}
        all if all == entries.len() => warnings.push("there are no colour images, so only depth is used".into()),
        some => warnings
            .push(format!("{some} of {} depth images have no colour image, and are used without", entries.len())),
    }
}

/// One image's record in BOP's `scene_camera.json`.
#[derive(Serialize, Deserialize)]
pub struct BopCamera {
    #[serde(rename = "cam_K")]
    pub matrix: Option<Vec<f32>>,
    /// Millimetres for each unit of the depth image.
    pub depth_scale: Option<f32>,
    #[serde(rename = "cam_R_w2c", skip_serializing_if = "Option::is_none")]
    pub rotation: Option<[f64; 9]>,
    #[serde(rename = "cam_t_w2c", skip_serializing_if = "Option::is_none")]
    pub translation_mm: Option<[f64; 3]>,
}

fn add_bop_cameras(path: &Path, entries: &mut [Entry]) -> Result<()> {
    let cameras: BTreeMap<u64, BopCamera> = serde_json::from_str(&read_text(path)?)
        .map_err(|error| format!("{error}; it must map each image's number to its cam_K and depth_scale"))
        .about(path)?;
    for entry in entries {
        let Some(camera) = number(&entry.depth).and_then(|number| cameras.get(&number)) else { continue };
        entry.intrinsics = camera.matrix.as_deref().map(Intrinsics::from_matrix).transpose().about(path)?;
        entry.metres_per_unit = camera.depth_scale.map(|millimetres| millimetres / 1000.0);
        if let (Some(rows), Some(translation_mm)) = (camera.rotation, camera.translation_mm) {
            let matrix = Matrix3::from_row_slice(&rows);
            if !(matrix.is_orthogonal(0.01) && matrix.determinant() > 0.0) {
                return Err(FileError::new(
                    path,
                    format!("cam_R_w2c of image {} is not a rotation; mend or remove it", stem(&entry.depth)),
                ));
            }
            let rotation = UnitQuaternion::from_rotation_matrix(&Rotation3::from_matrix_unchecked(matrix));
            let translation = Vector3::from(translation_mm) / 1000.0;
            entry.world_from_camera =
                Some(Pose::from_parts(translation.into(), UnitQuaternion::new_normalize(*rotation)).inverse());
        }
    }
    Ok(())
}

fn tum(folder: &Path, warnings: &mut Vec<String>) -> Result<Vec<Entry>> {
    let (depth_list, colour_list) = (folder.join("depth.txt"), folder.join("rgb.txt"));
    let depths = tum_list(folder, &depth_list)?;
    let colours = if colour_list.is_file() { tum_list(folder, &colour_list)? } else { Vec::new() };

    // The list's header names the bag that it came from, whatever the folder has been renamed to.
    let names = [read_text(&depth_list)?.lines().take(3).collect(), stem(&folder.canonicalize().about(folder)?)];
    let camera_in = |text: &String| TUM_CAMERAS.iter().find(|(names, _)| names.iter().any(|name| text.contains(name)));
    let intrinsics = names.iter().find_map(camera_in).map(|(_, intrinsics)| *intrinsics);

    let entry = |(stamp_ns, depth): (i64, PathBuf)| {
        let next = colours.partition_point(|(other, _)| *other < stamp_ns);
        let nearest =
            colours.iter().skip(next.saturating_sub(1)).take(2).min_by_key(|(other, _)| other.abs_diff(stamp_ns));
        let colour =
            nearest.filter(|(other, _)| other.abs_diff(stamp_ns) <= TUM_PAIRING_NS).map(|(_, path)| path.clone());
        Entry { depth, colour, stamp_ns, intrinsics, metres_per_unit: Some(TUM_METRES_PER_UNIT), ..Entry::default() }
    };
    let entries: Vec<Entry> = depths.into_iter().map(entry).collect();
    warn_of_missing_colour(&entries, warnings);
    Ok(entries)
}

/// The lines of a TUM list, by rising stamp.
fn tum_list(folder: &Path, list: &Path) -> Result<Vec<(i64, PathBuf)>> {
    let parse = |(line, content): (usize, &str)| {
        let fields = content.split_once(char::is_whitespace);
        let parsed = fields.and_then(|(stamp, file)| Some((nanoseconds(stamp)?, folder.join(file.trim()))));
        parsed.ok_or_else(|| FileError::new(list, format!("line {line}: {content:?} is not \"SECONDS FILE\"")))
    };
    let mut stamped = content_lines(&read_text(list)?).map(parse).collect::<Result<Vec<_>>>()?;
    if stamped.is_empty() {
        return Err(FileError::new(list, "lists no image"));
    }
    stamped.sort();
    Ok(stamped)
}

/// Decimal seconds, exactly: a double cannot hold today's date to the nanosecond.
fn nanoseconds(seconds: &str) -> Option<i64> {
    let (whole, fraction) = seconds.split_once('.').unwrap_or((seconds, ""));
    let digits = !seconds.is_empty() && whole.chars().chain(fraction.chars()).all(|c| c.is_ascii_digit());
    digits.then(|| format!("{whole}{fraction:0<9.9}").parse().ok()).flatten()
}
