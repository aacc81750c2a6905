//! Meshes, in every format.

mod gltf;
mod obj;
pub(super) mod ply;
mod stl;

use crate::error::{About, FileError};
use keepsight_core::{Mesh, Paint, Rgb, Vec3, extent};
use std::ops::Range;
use std::path::Path;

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
    let (mut parts, up, own_unit) = match path.extension().unwrap_or_default().to_ascii_lowercase().as_encoded_bytes() {
        b"obj" => (obj::read(path)?, Vec3::z(), None),
        b"ply" => (vec![ply::read(path)?], Vec3::z(), None),
        b"stl" => (vec![stl::read(path)?], Vec3::z(), None),
        b"gltf" | b"glb" => (gltf::read(path)?, Vec3::y(), Some(1.0)),
        _ => return Err(FileError::new(path, "is not a mesh; give an .obj, .ply, .stl, .gltf or .glb file")),
    };
    parts.retain(|part| !part.triangles.is_empty());
    parts.iter().try_for_each(check).about(path)?;
    let (low, high) = extent(parts.iter().flat_map(|part| part.vertices.iter().copied()));
    let side = (!parts.is_empty())
        .then(|| (high - low).max())
        .ok_or("has no triangles; give a mesh, or a model as `track` wrote it")
        .about(path)?;

    let evident = EVIDENT_UNITS.iter().find(|(sides, _)| sides.contains(&side)).map(|(_, unit)| *unit);
    let Some(unit) = metres_per_unit.or(own_unit).or(evident) else {
        return Err(FileError::new(
            path,
            format!("is {side} units long, which does not make its unit plain; give --unit m, cm, mm or in"),
        ));
    };
    if !SIZES.contains(&(side * unit)) {
        let (least, most) = (SIZES.start, SIZES.end);
        return Err(FileError::new(
            path,
            format!("would be {} m long, and objects are from {least} to {most} m; give its --unit", side * unit),
        ));
    }
    parts.iter_mut().flat_map(|part| &mut part.vertices).for_each(|vertex| *vertex *= unit);
    Ok(MeshFile { parts, up })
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

fn rgb(shares: [f32; 3]) -> Rgb {
    shares.map(|share| (255.0 * share).round() as u8)
}

/// Triangles that each have three vertices of their own, in order.
fn unshared(vertices: usize) -> Vec<[u32; 3]> {
    (0..vertices as u32 / 3).map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner)).collect()
}
