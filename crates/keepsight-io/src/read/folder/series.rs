//! The runs of images in a folder, and what their names say.

use super::tum::nanoseconds;
use super::{Stamped, ends_in, file_name, listing};
use crate::error::{FileError, Parsed, Result};
use crate::read::choose::{NONE, best, flags};
use crate::read::cloud;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// File names from this number up are times, in some unit, and not counts.
const LEAST_STAMP: u64 = 100_000_000;
const COLOUR: [&str; 5] = ["rgb", "color", "colour", "image", "img"];
/// In the names of images that are about depth or colour, but are neither.
const DERIVED: [&str; 8] = ["vis", "mask", "label", "seg", "colormap", "colorized", "preview", "conf"];

/// The images in one subfolder, or those beside each other whose names differ only in their numbers.
pub struct Series {
    pub name: String,
    pub files: Vec<PathBuf>,
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// From the first digit of a name such as `000012.png` or `depth_12.png` to its last.
fn digits(path: &Path) -> String {
    stem(path).trim_matches(|c: char| !c.is_ascii_digit()).into()
}

/// The image's number, if its name holds just one.
pub fn count(path: &Path) -> Option<u64> {
    digits(path).parse().ok().filter(|&number| number < LEAST_STAMP)
}

/// What pairs a picture with the others of its frame: the numbers in its name, or else the name without its kind.
pub fn frame_name(path: &Path) -> String {
    let name = stem(path).to_lowercase();
    let numbers = name.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    let numbers = Vec::from_iter(numbers.map(|digits| digits.trim_start_matches('0')));
    match numbers.len() {
        0 => COLOUR.iter().chain(&["depth"]).fold(name.clone(), |name, kind| name.replace(kind, "")),
        _ => numbers.join("-"),
    }
}

impl Series {
    pub fn all(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let is_frame = |path: &PathBuf| ends_in(path, &["png", "jpg", "jpeg", "npy", "pcd", "ply"]);
        let mut all = BTreeMap::<String, Vec<PathBuf>>::new();
        for path in paths {
            if is_frame(path) && cloud::is_named_so(path) {
                all.entry(format!("*.{}", path.extension().unwrap_or_default().display()))
                    .or_default()
                    .push(path.clone());
            } else if is_frame(path) {
                let mut pattern =
                    Vec::from_iter(file_name(path).chars().map(|c| if c.is_ascii_digit() { '*' } else { c }));
                pattern.dedup_by(|a, b| (*a, *b) == ('*', '*'));
                all.entry(String::from_iter(pattern)).or_default().push(path.clone());
            } else if let Some(Ok(mut files)) = path.is_dir().then(|| listing(path)) {
                files.retain(is_frame);
                // A stray picture among numbered ones is no frame, and nor is a preview beside each array.
                if 2 * files.iter().filter(|file| !digits(file).is_empty()).count() > files.len() {
                    files.retain(|file| !digits(file).is_empty());
                }
                if files.iter().filter(|file| ends_in(file, &["npy"])).count() * 2 >= files.len() {
                    files.retain(|file| ends_in(file, &["npy"]));
                }
                all.extend((!files.is_empty()).then(|| (file_name(path), files)));
            }
        }
        Ok(all.into_iter().map(|(name, files)| Self { name, files }).collect())
    }

    pub fn is_of_clouds(&self) -> bool {
        self.files.iter().all(|file| cloud::is_named_so(file))
    }

    fn says(&self, any: &[&str]) -> bool {
        any.iter().any(|word| self.name.to_lowercase().contains(word))
    }

    /// A name that is no more than one of these words, or its plural.
    fn is_called(&self, any: &[&str]) -> bool {
        any.contains(&self.name.to_lowercase().trim_end_matches('s'))
    }

    pub fn by_frame(&self) -> Result<HashMap<String, &PathBuf>> {
        let mut files = HashMap::new();
        for path in &self.files {
            if let Some(twin) = files.insert(frame_name(path), path).filter(|_| !self.is_of_clouds()) {
                return Err(FileError::new(path, format!("is the same frame as {}; remove one", twin.display())));
            }
        }
        Ok(files)
    }

    /// Its files by time, if each is named for a date since 1973: in seconds, or in a thousandth or less of one.
    pub fn stamped(&self) -> Option<Stamped> {
        let stamp = |path: &PathBuf| {
            let digits = digits(path);
            let stamp_ns = match digits.split('.').next()?.trim_start_matches('0').len() {
                9 | 10 if digits.contains('.') => nanoseconds(&digits)?,
                length @ (13 | 16 | 19) => digits.parse::<i64>().ok()?.checked_mul(10i64.pow(19 - length as u32))?,
                _ => return None,
            };
            Some((stamp_ns, path.clone()))
        };
        let mut stamped = self.files.iter().map(stamp).collect::<Option<Stamped>>()?;
        stamped.sort();
        Some(stamped)
    }
}

fn name<'a>(series: &&'a Series) -> &'a str {
    &series.name
}

fn called<'a>(all: &'a [Series], flag: &str, wanted: &str) -> Parsed<&'a Series> {
    let found = all.iter().find(|series| series.name == wanted.trim_end_matches(['/', '\\']));
    found.ok_or_else(|| format!("has no images in {wanted}; {}", flags(flag, all.iter().map(|series| name(&series)))))
}

pub fn depth<'a>(all: &'a [Series], wanted: Option<&str>) -> Parsed<&'a Series> {
    const FLAG: &str = "--depth-folder";
    if let Some(wanted) = wanted {
        return called(all, FLAG, wanted);
    }
    let rank = |series: &&Series| {
        let is_images =
            series.says(&["depth"]) && !series.says(&DERIVED) && !ends_in(&series.files[0], &["jpg", "jpeg"]);
        let is_registered = series.says(&["aligned", "registered"]) && !series.says(&["unaligned", "unregistered"]);
        (is_images || series.is_of_clouds()).then_some((
            is_images,
            is_registered,
            series.is_called(&["depth"]),
            series.files.len() > 1,
        ))
    };
    best(all, rank, name, "folder of depth", FLAG)?.ok_or_else(|| {
        let layouts = "a bag, a BOP scene, a TUM sequence, or a folder with depth/ (PNG or .npy), rgb/ and cam_K.txt";
        let others = (!all.is_empty()).then(|| format!(", or {}", flags(FLAG, all.iter().map(|series| name(&series)))));
        format!("holds nothing that is named as depth; give {layouts}{}", others.unwrap_or_default())
    })
}

pub fn colour<'a>(all: &'a [Series], wanted: Option<&str>, depth: &Series) -> Parsed<Option<&'a Series>> {
    const FLAG: &str = "--colour-folder";
    let rank = |series: &&Series| {
        let is_colour =
            series.says(&COLOUR) && !series.says(&["depth"]) && !series.says(&DERIVED) && series.name != depth.name;
        is_colour.then_some((
            series.is_called(&COLOUR[..3]),
            series.is_called(&COLOUR),
            series.says(&COLOUR[..3]),
            series.files.len() > 1,
        ))
    };
    match wanted {
        _ if depth.is_of_clouds() => Ok(None),
        Some(NONE) => Ok(None),
        Some(wanted) => called(all, FLAG, wanted).map(Some),
        None => best(all, rank, name, "folder of colour", FLAG),
    }
}
