//! The library file.
//!
//! It is [`MAGIC`], a version as four little-endian bytes, the objects in postcard's encoding, and a CRC-32 of all that.

use crate::error::{About, FileError, Result};
use keepsight_core::{Camera, Image, LearnedObject, LearnedView, Portrait, Pose};
use nalgebra::{Quaternion, UnitQuaternion};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

/// The line ends show a transfer in text mode.
const MAGIC: &[u8] = b"keepsight library\r\n\x1a\n";
const VERSION: u32 = 1;

// These records are the format: a change to them needs a new version, and a reader for the old one.
#[derive(Serialize, Deserialize)]
struct ObjectRecord<'a> {
    name: &'a str,
    up: [f32; 3],
    views: Vec<ViewRecord<'a>>,
    recipe: u32,
    #[serde(with = "serde_bytes")]
    cache: &'a [u8],
}

#[derive(Serialize, Deserialize)]
struct ViewRecord<'a> {
    size: [u32; 2],
    /// fx, fy, cx and cy.
    intrinsics: [f32; 4],
    /// `camera_from_model`, as a translation and the quaternion's x, y, z and w.
    pose: [f64; 7],
    /// Two little-endian bytes a pixel.
    #[serde(borrow, with = "serde_bytes")]
    depth: Cow<'a, [u8]>,
    /// Three bytes a pixel, or none at all.
    #[serde(with = "serde_bytes")]
    colour: &'a [u8],
}

impl<'a> ViewRecord<'a> {
    fn of(LearnedView { portrait, camera_from_model }: &'a LearnedView) -> Self {
        let (camera, shift, turn) = (&portrait.camera, camera_from_model.translation, camera_from_model.rotation);
        Self {
            size: [camera.width as u32, camera.height as u32],
            intrinsics: [camera.fx, camera.fy, camera.cx, camera.cy],
            pose: [shift.x, shift.y, shift.z, turn.i, turn.j, turn.k, turn.w],
            depth: portrait.depth.pixels().iter().flat_map(|units| units.to_le_bytes()).collect(),
            colour: portrait.colour.as_ref().map_or(&[], |colour| colour.pixels().as_flattened()),
        }
    }

    fn view(&self) -> Option<LearnedView> {
        let ([width, height], [fx, fy, cx, cy], [x, y, z, i, j, k, w]) =
            (self.size.map(|side| side as usize), self.intrinsics, self.pose);
        let depth = Image::new(
            width,
            height,
            self.depth.as_chunks().0.iter().map(|&bytes| u16::from_le_bytes(bytes)).collect(),
        )?;
        let colour = if self.colour.is_empty() {
            None
        } else {
            Some(Image::new(width, height, self.colour.as_chunks().0.to_vec())?)
        };
        Some(LearnedView {
            portrait: Portrait { camera: Camera { width, height, fx, fy, cx, cy }, depth, colour },
            camera_from_model: Pose::from_parts(
                [x, y, z].into(),
                UnitQuaternion::new_unchecked(Quaternion::new(w, i, j, k)),
            ),
        })
    }
}

/// Whether a file starts as a library does.
pub fn is_library(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == MAGIC
}

/// Reads every object of a library file.
pub fn read_library(path: &Path) -> std::result::Result<Vec<LearnedObject>, FileError> {
    let (mut file, mut bytes) = (File::open(path).about(path)?, Vec::new());
    Read::take(&mut file, MAGIC.len() as u64 + 4).read_to_end(&mut bytes).about(path)?;
    let version = bytes.strip_prefix(MAGIC).and_then(|rest| Some(u32::from_le_bytes(rest.try_into().ok()?)));
    match version.ok_or("is not a keepsight library; `keepsight learn` makes one").about(path)? {
        VERSION => file.read_to_end(&mut bytes).about(path)?,
        other => {
            return Err(FileError::new(
                path,
                format!("has format version {other}, and this keepsight reads version {VERSION}; upgrade it"),
            ));
        }
    };
    let objects = || {
        let (content, checksum) =
            bytes.split_last_chunk().filter(|(content, sum)| crc32fast::hash(content).to_le_bytes() == **sum)?;
        let records: Vec<ObjectRecord> = postcard::from_bytes(content.get(MAGIC.len() + checksum.len()..)?).ok()?;
        let object = |record: ObjectRecord| {
            let views = record.views.iter().map(ViewRecord::view).collect::<Option<_>>()?;
            Some(LearnedObject {
                name: record.name.into(),
                up: record.up.into(),
                views,
                recipe: record.recipe,
                cache: record.cache.into(),
            })
        };
        records.into_iter().map(object).collect::<Option<Vec<_>>>()
    };
    objects().ok_or("is damaged or cut off; restore it from a copy, or learn its objects again").about(path)
}

/// Changes a library file, which is created if need be.
///
/// Other editors wait their turn. The old file stays whole until the new one is safely on disk.
pub fn edit_library(
    path: &Path,
    edit: impl FnOnce(&mut Vec<LearnedObject>) -> std::result::Result<(), String>,
) -> std::result::Result<(), FileError> {
    // Through any link, so that the file is replaced and not the link.
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).about(path)?;
    let beside =
        |suffix: &str| target.with_file_name(format!(".{}.{suffix}", target.file_name().unwrap_or_default().display()));
    let lock = File::options().create(true).append(true).open(beside("lock")).about(path)?;
    lock.lock().about(path)?;

    let permissions =
        target.exists().then(|| fs::metadata(&target).about(path)).transpose()?.map(|metadata| metadata.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(FileError::new(path, "is read-only"));
    }
    let mut objects = if permissions.is_some() { read_library(path)? } else { Vec::new() };
    edit(&mut objects).about(path)?;

    // The lock makes this name safe, and the next edit takes over one that a killed run left.
    let draft = beside("new");
    let replace = || -> Result<()> {
        let mut file = File::create(&draft).about(path)?;
        permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions)).about(path)?;
        file.write_all(&encode(&objects).about(path)?).and_then(|()| file.sync_all()).about(path)?;
        fs::rename(&draft, &target).about(path)
    };
    replace().inspect_err(|_| drop(fs::remove_file(&draft)))
}

fn encode(objects: &[LearnedObject]) -> postcard::Result<Vec<u8>> {
    let records: Vec<_> = (objects.iter())
        .map(|object| ObjectRecord {
            name: &object.name,
            up: object.up.into(),
            views: object.views.iter().map(ViewRecord::of).collect(),
            recipe: object.recipe,
            cache: &object.cache,
        })
        .collect();
    let mut bytes = postcard::to_extend(&records, [MAGIC, &VERSION.to_le_bytes()].concat())?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}
