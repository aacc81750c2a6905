//! Wavefront OBJ meshes.

use super::pictures::read_colour;
use super::text::read_text;
use crate::error::{About, FileError};
use keepsight_core::{Mesh, Paint, Rgb, Vec3};
use std::path::Path;

const UNPAINTED: Rgb = [170; 3];

/// Reads an OBJ file as one mesh for each material, with its coordinates multiplied by `metres_per_unit`.
pub fn read_mesh(path: &Path, metres_per_unit: f32) -> Result<Vec<Mesh>, FileError> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("obj")) {
        return Err(FileError::new(path, "is not an .obj file; convert the mesh to Wavefront OBJ"));
    }
    let beside = |name: &Path| path.with_file_name("").join(name);
    let read_materials = |name: &Path| {
        let text = read_text(&beside(name)).map_err(|_| tobj::LoadError::OpenFileFailed)?;
        tobj::load_mtl_buf(&mut text.as_bytes())
    };
    let (models, materials) =
        tobj::load_obj_buf(&mut read_text(path)?.as_bytes(), &tobj::GPU_LOAD_OPTIONS, read_materials).about(path)?;
    // Meshes often travel without their material file, and are then grey.
    let materials = materials.unwrap_or_default();
    let rgb = |colour: [f32; 3]| colour.map(|channel| (255.0 * channel).round() as u8);

    let mut meshes = Vec::new();
    for tobj::Model { mesh, .. } in models.into_iter().filter(|model| !model.mesh.indices.is_empty()) {
        if !mesh.positions.iter().all(|value| value.is_finite()) {
            return Err(FileError::new(path, "has a vertex that is not finite"));
        }
        let vertices: Vec<Vec3> =
            mesh.positions.as_chunks().0.iter().map(|&xyz| Vec3::from(xyz) * metres_per_unit).collect();
        let material = mesh.material_id.and_then(|index| materials.get(index));
        let paint = match material.and_then(|material| material.diffuse_texture.as_ref()) {
            Some(name) if mesh.texcoords.len() == 2 * vertices.len() => Paint::Texture {
                uv: mesh.texcoords.as_chunks().0.to_vec(),
                image: read_colour(&beside(name.as_ref()))?,
            },
            _ if mesh.vertex_color.len() == 3 * vertices.len() => {
                Paint::Vertices(mesh.vertex_color.as_chunks().0.iter().copied().map(rgb).collect())
            }
            _ => Paint::Plain(material.and_then(|material| material.diffuse).map_or(UNPAINTED, rgb)),
        };
        meshes.push(Mesh { vertices, triangles: mesh.indices.as_chunks().0.to_vec(), paint });
    }
    if meshes.is_empty() { Err(FileError::new(path, "has no triangles")) } else { Ok(meshes) }
}
