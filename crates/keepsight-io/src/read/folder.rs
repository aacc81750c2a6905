//! Recordings that are folders of images or clouds.

pub mod bop;
mod series;
mod tum;

use super::calibration::Calibration;
use super::capture::{Capture, Picture, Placement};
use super::choose::NONE;
use super::depth::Unit;
use super::origin::Origin;
use super::recording::{Opened, ReadOptions};
use super::text::ends_in;
use crate::error::{About, FileError, Result};
use series::{Series, stem};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The TUM benchmark's own limit for pairing colour with depth.
const PAIRING_NS: u64 = 20_000_000;

/// Files with their times, by rising time.
type Stamped = Vec<(i64, PathBuf)>;

/// What a folder holds, in natural order. Hidden files, such as macOS leaves, are passed over.
fn listing(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = entries.about(folder)?;
    paths.retain(|path| !stem(path).starts_with('.'));
    alphanumeric_sort::sort_path_slice(&mut paths);
    Ok(paths)
}

fn named<'a>(paths: &'a [PathBuf], name: &str) -> Option<&'a PathBuf> {
    paths.iter().find(|path| path.file_name().is_some_and(|own| own.eq_ignore_ascii_case(name)))
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The files of the bag that a folder is. Images come first, since a bag is often kept beside what was taken from it.
pub fn bags(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = listing(folder)?;
    let is_bag = |path: &&PathBuf| ends_in(path, &["mcap", "db3", "bag", "zstd", "active"]) && path.is_file();
    // A file that is there both packed and unpacked is read once.
    let is_twin = |path: &&PathBuf| ends_in(path, &["zstd"]) && paths.contains(&path.with_extension(""));
    let bags = Vec::from_iter(paths.iter().filter(is_bag).filter(|path| !is_twin(path)).cloned());
    if bags.is_empty() || paths.iter().any(|path| stem(path).eq_ignore_ascii_case("depth") && !bags.contains(path)) {
        return Ok(Vec::new());
    }
    // A recorder numbers the parts of one recording at the end of their names.
    let recording = |path: &PathBuf| {
        let name = file_name(path);
        let stem = name
            .split_once(".db3")
            .or(name.split_once(".mcap"))
            .or(name.split_once(".bag"))
            .map_or(&*name, |(stem, _)| stem);
        stem.rsplit_once('_')
            .filter(|(_, part)| part.parse::<u32>().is_ok())
            .map_or(stem, |(start, _)| start)
            .to_owned()
    };
    match bags.windows(2).find(|pair| recording(&pair[0]) != recording(&pair[1])) {
        Some([a, b]) if named(&paths, "metadata.yaml").is_none() => Err(FileError::new(
            folder,
            format!("holds several recordings, such as {} and {}; name one", file_name(a), file_name(b)),
        )),
        _ => Ok(bags),
    }
}

/// Opens a folder, or one cloud.
pub fn open(path: &Path, options: &ReadOptions, given: Option<Calibration>) -> Result<Opened> {
    if let Some(frame) = options.world_frame.as_ref().filter(|_| !options.ignore_odometry) {
        return Err(FileError::new(
            path,
            format!("has no tf, so there is no frame {frame:?}; leave out --world-frame"),
        ));
    }
    let paths = if path.is_dir() { listing(path)? } else { vec![path.into()] };
    let (all, mut origin) = (Series::all(&paths)?, Origin { format: "folder", ..Origin::default() });
    let mut captures = match named(&paths, "depth.txt").filter(|_| options.depth.is_none()) {
        Some(list) => {
            let colours = named(&paths, "rgb.txt").filter(|_| options.colour.as_deref() != Some(NONE));
            (origin.format, origin.depth, origin.colour) =
                ("TUM", file_name(list), colours.map(|list| file_name(list)));
            tum::captures(path, list, colours)?
        }
        None => {
            let depth = series::depth(&all, options.depth.as_deref()).about(path)?;
            let colour = series::colour(&all, options.colour.as_deref(), depth).about(path)?;
            (origin.depth, origin.colour) = (depth.name.clone(), colour.map(|colour| colour.name.clone()));
            origin.format = if depth.is_of_clouds() { "clouds" } else { origin.format };
            paired(path, depth, colour, options.fps)?
        }
    };
    if let Some(masks) = all.iter().find(|series| options.masks && series.name.eq_ignore_ascii_case("masks")) {
        by_name(path, &mut captures, masks, |capture, mask| capture.mask = mask)?;
    }
    if let Some(file) = named(&paths, "scene_camera.json") {
        origin.format = "BOP";
        bop::add_cameras(file, &mut captures)?;
    }
    let is_calibrated = captures.iter().all(|capture| capture.rig.is_some());
    origin.calibration.extend(
        is_calibrated.then(|| if origin.format == "BOP" { "scene_camera.json" } else { "the benchmark's" }.into()),
    );
    let beside = (given.is_none() && !is_calibrated && origin.format != "clouds").then(|| calibration_in(path, &paths));
    let beside = beside.transpose()?.flatten().map(|(name, calibration)| {
        origin.calibration.push(name);
        calibration
    });

    let (count, picks) = (captures.len(), options.frames.of(captures.len()));
    let mut position = 0..;
    captures.retain(|_| position.next().is_some_and(|position| picks.contains(position)));
    // Half a path would put the other frames in the wrong world.
    let posed =
        captures.iter().filter(|capture| capture.placement != Placement::Unknown && !options.ignore_odometry).count();
    origin.has_odometry = posed == captures.len();
    if !origin.has_odometry && posed > 0 {
        origin.notes.push(format!("only {posed} of {} frames have a camera pose, so none is used", captures.len()));
    }
    match captures.iter().filter(|capture| capture.colour.is_none()).count() {
        missing if missing == 0 || origin.format == "clouds" || options.colour.as_deref() == Some(NONE) => {}
        all if all == captures.len() => origin.notes.push("there are no colour images, so only depth is used".into()),
        some => origin
            .notes
            .push(format!("{some} of {} depth images have no colour image, and are used without", captures.len())),
    }
    for capture in &mut captures {
        let rig = given.map(|file| file.rig).or(capture.rig).or(beside.map(|file| file.rig));
        capture.rig = rig.map(|rig| if origin.colour.is_some() { rig } else { rig.depth.into() });
        let stated = capture.unit.stated.or(given.or(beside).and_then(|file| file.metres_per_unit));
        capture.unit = Unit { given: options.depth_scale, stated };
        capture.placement = if origin.has_odometry { capture.placement } else { Placement::Unknown };
    }
    Ok(Opened { count, captures: Box::new(captures.into_iter().map(Ok)), origin })
}

/// The calibration file among `paths`, and its name.
fn calibration_in(folder: &Path, paths: &[PathBuf]) -> Result<Option<(String, Calibration)>> {
    let is_likely = |path: &&PathBuf| {
        let name = stem(path).to_lowercase();
        let is_named_so = name == "k" || ["cam", "intrin", "calib"].iter().any(|word| name.contains(word));
        is_named_so && name != "scene_camera" && ends_in(path, &["txt", "json", "yaml", "yml"])
    };
    let files = named(paths, "cam_K.txt").map_or_else(|| paths.iter().filter(is_likely).collect(), |file| vec![file]);
    let (read, unread): (Vec<_>, Vec<_>) =
        files.into_iter().map(|file| Ok((file_name(file), Calibration::read(file)?))).partition(Result::is_ok);
    let read = Vec::from_iter(read.into_iter().flatten());
    if read.windows(2).any(|pair| pair[0].1.rig != pair[1].1.rig) {
        let names = Vec::from_iter(read.into_iter().map(|(name, _)| name)).join(", ");
        return Err(FileError::new(
            folder,
            format!("holds different calibrations ({names}); give one with --camera FILE, which may hold both cameras"),
        ));
    }
    read.into_iter().map(Ok).chain(unread).next().transpose()
}

fn paired(folder: &Path, depth: &Series, colour: Option<&Series>, fps: f64) -> Result<Vec<Capture>> {
    if let Some(depths) = depth.stamped()
        && let Some(colours) = colour.map_or(Some(Vec::new()), Series::stamped)
    {
        return Ok(by_time(depths, &colours));
    }
    depth.by_frame()?;
    let numbers: Option<Vec<u64>> = depth.files.iter().map(|path| series::count(path)).collect();
    let numbers =
        numbers.filter(|numbers| numbers.is_sorted()).unwrap_or_else(|| (0..depth.files.len() as u64).collect());
    let capture = |(path, number): (&PathBuf, u64)| {
        Capture::new(Picture::File(path.clone()), (number as f64 * 1e9 / fps).round() as i64)
    };
    let mut captures = Vec::from_iter(depth.files.iter().zip(numbers).map(capture));
    if let Some(colour) = colour {
        by_name(folder, &mut captures, colour, |capture, file| capture.colour = file.map(Picture::File))?;
    }
    Ok(captures)
}

fn depth_file(capture: &Capture) -> &Path {
    match &capture.depth {
        Picture::File(path) => path,
        Picture::Message(_) => Path::new(""),
    }
}

/// Offers each capture the file of `series` that is named for the same frame.
fn by_name(
    folder: &Path,
    captures: &mut [Capture],
    series: &Series,
    put: impl Fn(&mut Capture, Option<PathBuf>),
) -> Result<()> {
    let mut files: HashMap<_, _> = series.by_frame()?;
    for capture in captures {
        put(capture, files.remove(&series::frame_name(depth_file(capture))).cloned());
    }
    let problem = "has no image with the name or number of a depth image; rename them to match";
    (files.len() < series.files.len()).then_some(()).ok_or(problem).about(&folder.join(&series.name))
}

fn by_time(depths: Stamped, colours: &Stamped) -> Vec<Capture> {
    let capture = |(stamp_ns, depth): (i64, PathBuf)| {
        let next = colours.partition_point(|(other, _)| *other < stamp_ns);
        let nearest =
            colours.iter().skip(next.saturating_sub(1)).take(2).min_by_key(|(other, _)| other.abs_diff(stamp_ns));
        let colour = nearest
            .filter(|(other, _)| other.abs_diff(stamp_ns) <= PAIRING_NS)
            .map(|(_, path)| Picture::File(path.clone()));
        Capture { colour, ..Capture::new(Picture::File(depth), stamp_ns) }
    };
    depths.into_iter().map(capture).collect()
}
