//! The TUM RGB-D benchmark's lists.

use super::{Stamped, by_time, series::stem};
use crate::error::{About, FileError, Result};
use crate::read::capture::Capture;
use crate::read::lens::{Lens, Rig};
use crate::read::text::{content_lines, read_text};
use std::path::{Path, PathBuf};

const METRES_PER_UNIT: f32 = 1.0 / 5000.0;
/// The benchmark's three cameras, by the names in its folders and lists.
const CAMERAS: [([&str; 2], Lens); 3] = [
    (["freiburg1", "fr1"], Lens::pinhole([517.3, 516.5, 318.6, 255.3])),
    (["freiburg2", "fr2"], Lens::pinhole([520.9, 521.0, 325.1, 249.7])),
    (["freiburg3", "fr3"], Lens::pinhole([535.4, 539.2, 320.1, 247.6])),
];

pub fn captures(folder: &Path, depths: &Path, colours: Option<&PathBuf>) -> Result<Vec<Capture>> {
    let mut captures =
        by_time(list(folder, depths)?, &colours.map(|colours| list(folder, colours)).transpose()?.unwrap_or_default());
    // The list's header names the bag that it came from, whatever the folder has been renamed to.
    let names = [read_text(depths)?.lines().take(3).collect(), stem(&folder.canonicalize().about(folder)?)];
    let camera_in = |text: &String| CAMERAS.iter().find(|(names, _)| names.iter().any(|name| text.contains(name)));
    let rig = names.iter().find_map(camera_in).map(|(_, lens)| Rig::from(*lens));
    captures.iter_mut().for_each(|capture| (capture.rig, capture.unit.stated) = (rig, Some(METRES_PER_UNIT)));
    Ok(captures)
}

fn list(folder: &Path, list: &Path) -> Result<Stamped> {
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
pub fn nanoseconds(seconds: &str) -> Option<i64> {
    let (whole, fraction) = seconds.split_once('.').unwrap_or((seconds, ""));
    let digits = !seconds.is_empty() && whole.chars().chain(fraction.chars()).all(|c| c.is_ascii_digit());
    digits.then(|| format!("{whole}{fraction:0<9.9}").parse().ok()).flatten()
}
