//! Meshes, in every format.

mod gltf;
mod obj;
pub(super) mod ply;
mod stl;

use super::text::ends_in;
use crate::error::{About, FileError, Parsed};
use keepsight_core::{Mesh, Paint, Rgb, Vec3, extent};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

/// The most triangles of one file.
const MAX_TRIANGLES: usize = 12_000_000;
const EXTENSIONS: [&str; 5] = ["obj", "ply", "stl", "gltf", "glb"];
const UNPAINTED: Paint = Paint::Plain([170; 3]);
/// The longest side, in metres, of anything that keepsight works with.
pub(super) const SIZES: Range<f32> = 0.005..2.5;
/// Longest sides that make a file's unit plain, because in any other unit they would be absurd for an object.
const EVIDENT_UNITS: [(Range<f32>, f32); 2] = [(0.015..0.8, 1.0), (80.0..800.0, 0.001)];

/// What a mesh file holds, in metres.
#[derive(Clone, Debug)]
pub struct MeshFile {
    /// One mesh for each material.
    pub parts: Vec<Mesh>,
    /// The upright direction: y for glTF, which says so, and z for the rest.
    pub up: Vec3,
}

/// Reads an OBJ, PLY, STL or glTF file. Without `metres_per_unit`, the format or the object's size must make the unit plain.
pub fn read_mesh(path: &Path, metres_per_unit: Option<f32>) -> Result<MeshFile, FileError> {
    let mut raw = RawMesh::read(path)?;
    let unit = raw.unit(metres_per_unit).about(path)?;
    raw.file.parts.iter_mut().flat_map(|part| &mut part.vertices).for_each(|vertex| *vertex *= unit);
    Ok(raw.file)
}

/// A mesh in its file's own units.
pub(super) struct RawMesh {
    pub file: MeshFile,
    /// The least and the greatest corner of its triangles.
    pub extent: (Vec3, Vec3),
    own_unit: Option<f32>,
}

impl RawMesh {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let (mut parts, up, own_unit) =
            match path.extension().unwrap_or_default().to_ascii_lowercase().as_encoded_bytes() {
                b"obj" => (obj::read(path)?, Vec3::z(), None),
                b"ply" => (vec![ply::read(path)?], Vec3::z(), None),
                b"stl" => (vec![stl::read(path)?], Vec3::z(), None),
                b"gltf" | b"glb" => (gltf::read(path)?, Vec3::y(), Some(1.0)),
                _ => return Err(FileError::new(path, "is not a mesh; give an .obj, .ply, .stl, .gltf or .glb file")),
            };
        parts.retain(|part| !part.triangles.is_empty());
        parts.iter().try_for_each(check).about(path)?;
        if parts.is_empty() {
            return Err(FileError::new(path, "has no triangles; give a mesh, or a model as `track` wrote it"));
        }
        let corners =
            parts.iter().flat_map(|part| part.triangles.as_flattened().iter().map(|&at| part.vertices[at as usize]));
        Ok(Self { extent: extent(corners), file: MeshFile { parts, up }, own_unit })
    }

    /// Metres for each of its units.
    pub fn unit(&self, given: Option<f32>) -> Parsed<f32> {
        let side = (self.extent.1 - self.extent.0).max();
        let evident = EVIDENT_UNITS.iter().find(|(sides, _)| sides.contains(&side)).map(|(_, unit)| *unit);
        let unit = given.or(self.own_unit).or(evident);
        let unit = unit
            .ok_or(format!("is {side} units long, which does not make its unit plain; give --unit m, cm, mm or in"))?;
        let (least, most) = (SIZES.start, SIZES.end);
        SIZES.contains(&(side * unit)).then_some(unit).ok_or(format!(
            "would be {} m long, and objects are from {least} to {most} m; give its --unit",
            side * unit
        ))
    }
}

/// Whether a file is named as a mesh, and is not a PLY file of points alone.
pub fn is_mesh(path: &Path) -> bool {
    let has_faces =
        |(_, header): (_, ply_rs_bw::ply::Header)| header.elements.get("face").is_some_and(|faces| faces.count > 0);
    ends_in(path, &EXTENSIONS) && !path.is_dir() && (!ends_in(path, &["ply"]) || ply::open(path).is_ok_and(has_faces))
}

fn check_count(triangles: usize) -> Parsed<()> {
    let problem = || format!("has over {MAX_TRIANGLES} triangles, which is the limit; simplify it");
    (triangles <= MAX_TRIANGLES).then_some(()).ok_or_else(problem)
}

fn check(mesh: &Mesh) -> Result<(), &'static str> {
    let painted = match &mesh.paint {
        Paint::Plain(_) => mesh.vertices.len(),
        Paint::Vertices(colours) => colours.len(),
        Paint::Texture { uv, .. } => uv.len(),
    };
    if !mesh.vertices.iter().flatten().all(|value| value.is_finite()) {
        Err("has a vertex that is not finite")
    } else if mesh.triangles.as_flattened().iter().any(|&index| index as usize >= mesh.vertices.len().min(painted)) {
        Err("has a face that names a vertex which is not there")
    } else {
        Ok(())
    }
}

/// Refuses a text mesh that is past the limit before it is held in memory. `triangles` counts those of one line.
fn check_lines(path: &Path, triangles: impl Fn(&[u8]) -> usize) -> Result<(), FileError> {
    /// Longer than any line of a mesh.
    const LINE_BYTES: u64 = 1 << 20;
    const MAX_BYTES: u64 = 200 * MAX_TRIANGLES as u64;
    let (file, mut line, mut count) = (File::open(path).about(path)?, Vec::new(), 0);
    if file.metadata().about(path)?.len() > MAX_BYTES {
        return check_count(usize::MAX).about(path);
    }
    let mut file = BufReader::new(file);
    while file.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).about(path)? > 0 {
        count += triangles(line.trim_ascii());
        check_count(count).about(path)?;
        line.clear();
    }
    Ok(())
}

fn rgb(shares: [f32; 3]) -> Rgb {
    shares.map(|share| (255.0 * share).round() as u8)
}

/// Triangles that each have three vertices of their own, in order.
fn unshared(vertices: usize) -> Vec<[u32; 3]> {
    (0..vertices as u32 / 3).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner)).collect()
}
