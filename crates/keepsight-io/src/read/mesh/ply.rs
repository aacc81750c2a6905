use super::{UNPAINTED, unshared};
use crate::error::{About, Result};
use crate::read::pictures::read_colour;
use keepsight_core::{Mesh, Paint, Rgb, Vec3};
use ply_rs_bw::parser::Parser;
use ply_rs_bw::ply::{DefaultElement, Property};
use std::path::Path;

pub fn numbers<const N: usize>(element: &DefaultElement, names: [&str; N]) -> Option<[f32; N]> {
    names.iter().map(|&name| element.get(name)?.to_f32_lossy()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

pub fn colour(vertex: &DefaultElement) -> Option<Rgb> {
    let channel = |name: &str| vertex.get(name)?.to_u8_color_lossy();
    Some([channel("red")?, channel("green")?, channel("blue")?])
}

/// The triangles of a polygon with this many corners.
fn fan(corners: usize) -> impl Iterator<Item = [usize; 3]> {
    (2..corners).map(|corner| [0, corner - 1, corner])
}

pub fn read(path: &Path) -> Result<Mesh> {
    let ply = Parser::<DefaultElement>::new().read_ply(&mut std::fs::File::open(path).about(path)?).about(path)?;
    let elements = |name: &str| ply.payload.get(name).into_iter().flatten();
    let vertices: Option<Vec<Vec3>> =
        elements("vertex").map(|vertex| numbers(vertex, ["x", "y", "z"]).map(Vec3::from)).collect();
    let vertices = vertices.ok_or("has vertices without x, y and z").about(path)?;
    let corners = |face: &DefaultElement| face.get("vertex_indices").or(face.get("vertex_index"))?.to_u32_list();
    let faces: Vec<Vec<u32>> =
        elements("face").map(corners).collect::<Option<_>>().ok_or("has faces without vertex_indices").about(path)?;
    let triangles: Vec<[u32; 3]> =
        faces.iter().flat_map(|face| fan(face.len()).map(|corners| corners.map(|corner| face[corner]))).collect();

    let texture = ply.header.comments.iter().find_map(|comment| comment.strip_prefix("TextureFile "));
    if let Some(image) = texture.map(|name| read_colour(&path.with_file_name(name.trim()))).transpose()? {
        let by_vertex = |names| elements("vertex").map(|vertex| numbers(vertex, names)).collect::<Option<Vec<_>>>();
        if let Some(uv) = by_vertex(["s", "t"]).or_else(|| by_vertex(["texture_u", "texture_v"])) {
            return Ok(Mesh { vertices, triangles, paint: Paint::Texture { uv, image } });
        }
        // MeshLab gives each face its own places in the picture.
        let places = elements("face").flat_map(|face| match face.get("texcoord") {
            Some(Property::ListFloat(list)) => {
                fan(list.len() / 2).flatten().map(|corner| [list[2 * corner], list[2 * corner + 1]]).collect()
            }
            _ => Vec::new(),
        });
        let uv: Vec<[f32; 2]> = places.collect();
        let corners: Option<Vec<Vec3>> =
            triangles.as_flattened().iter().map(|&index| vertices.get(index as usize).copied()).collect();
        if let Some(vertices) = corners.filter(|corners| corners.len() == uv.len()) {
            return Ok(Mesh { triangles: unshared(vertices.len()), vertices, paint: Paint::Texture { uv, image } });
        }
    }
    // One colour all over is an exporter's default, not the object's paint.
    let colours = elements("vertex")
        .map(colour)
        .collect::<Option<Vec<_>>>()
        .filter(|colours| colours.windows(2).any(|pair| pair[0] != pair[1]));
    Ok(Mesh { vertices, triangles, paint: colours.map_or(UNPAINTED, Paint::Vertices) })
}
