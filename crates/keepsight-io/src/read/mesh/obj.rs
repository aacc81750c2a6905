use super::{UNPAINTED, check_lines, rgb};
use crate::error::{About, Result};
use crate::read::{pictures::read_colour, text::read_text};
use keepsight_core::{Mesh, Paint, Vec3};
use std::path::Path;

pub fn read(path: &Path) -> Result<Vec<Mesh>> {
    let corners = |line: &[u8]| line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).count();
    check_lines(path, |line| line.strip_prefix(b"f ").map_or(0, |face| corners(face).saturating_sub(2)))?;
    // Files from Windows name their folders with backslashes.
    let beside = |name: &str| path.with_file_name(name.replace('\\', "/"));
    let read_materials = |name: &Path| {
        let text = read_text(&beside(&name.to_string_lossy())).map_err(|_| tobj::LoadError::OpenFileFailed)?;
        tobj::load_mtl_buf(&mut text.as_bytes())
    };
    let text: String = read_text(path)?.lines().flat_map(mended).collect();
    let (models, materials) =
        tobj::load_obj_buf(&mut text.as_bytes(), &tobj::GPU_LOAD_OPTIONS, read_materials).about(path)?;
    // Meshes often travel without their material file, and then have no colour.
    let materials = materials.unwrap_or_default();
    let part = |tobj::Model { mesh, .. }| {
        let vertices: Vec<Vec3> = mesh.positions.as_chunks().0.iter().copied().map(Vec3::from).collect();
        let material = mesh.material_id.and_then(|index| materials.get(index));
        let paint = match material.and_then(|material| material.diffuse_texture.as_ref()) {
            Some(name) if mesh.texcoords.len() == 2 * vertices.len() => {
                Paint::Texture { uv: mesh.texcoords.as_chunks().0.to_vec(), image: read_colour(&beside(name))? }
            }
            _ if mesh.vertex_color.len() == 3 * vertices.len() => {
                Paint::Vertices(mesh.vertex_color.as_chunks().0.iter().copied().map(rgb).collect())
            }
            _ => material.and_then(|material| material.diffuse).map_or(UNPAINTED, |diffuse| Paint::Plain(rgb(diffuse))),
        };
        Ok(Mesh { vertices, triangles: mesh.indices.as_chunks().0.to_vec(), paint })
    };
    models.into_iter().map(part).collect()
}

/// A line as the crate can read it, and what comes after it.
fn mended(line: &str) -> [&str; 2] {
    match line.trim_end() {
        // Blender writes this for faces without a material.
        "usemtl" => ["usemtl none", "\n"],
        line => line.strip_suffix('\\').map_or([line, "\n"], |continued| [continued, " "]),
    }
}
