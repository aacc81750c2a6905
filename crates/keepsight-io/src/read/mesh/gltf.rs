use super::{check_count, rgb};
use crate::error::{About, FileError, Result};
use gltf::image::{Data, Format};
use keepsight_core::{Image, Mesh, Paint, Rgb, Vec3};
use nalgebra::Matrix4;
use std::path::Path;

pub fn read(path: &Path) -> Result<Vec<Mesh>> {
    // An accessor may state any count with no data behind it, and a node may repeat a mesh, so all is counted first.
    let mut triangles = 0usize;
    for node in gltf::Gltf::open(path).about(path)?.nodes() {
        for primitive in node.mesh().into_iter().flat_map(|mesh| mesh.primitives()) {
            let counts = primitive
                .attributes()
                .map(|(_, values)| values)
                .chain(primitive.indices())
                .map(|values| values.count());
            triangles = triangles.saturating_add(counts.max().unwrap_or(0) / 3);
        }
    }
    check_count(triangles).about(path)?;
    let (document, buffers, images) = gltf::import(path).about(path)?;
    let roots =
        document.default_scene().or_else(|| document.scenes().next()).into_iter().flat_map(|scene| scene.nodes());
    let (mut open, mut parts) = (Vec::from_iter(roots.map(|node| (node, Matrix4::identity()))), Vec::new());
    // A node has one parent, so a file that visits more nodes than it has goes round in a loop.
    for _ in 0..=document.nodes().len() {
        let Some((node, parent)) = open.pop() else { return Ok(parts) };
        let placement = parent * Matrix4::from(node.transform().matrix());
        open.extend(node.children().map(|child| (child, placement)));
        for primitive in node.mesh().into_iter().flat_map(|mesh| mesh.primitives()) {
            let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(|data| &data[..]));
            let positions =
                reader.read_positions().ok_or("has a mesh without positions, or a compressed one").about(path)?;
            let vertices: Vec<Vec3> =
                positions.map(|position| placement.transform_point(&position.into()).coords).collect();
            let indices: Vec<u32> = reader
                .read_indices()
                .map_or_else(|| (0..vertices.len() as u32).collect(), |found| found.into_u32().collect());
            let triangles = match primitive.mode() {
                gltf::mesh::Mode::Triangles => indices.as_chunks().0.to_vec(),
                gltf::mesh::Mode::TriangleStrip => {
                    indices.windows(3).map(|strip| [strip[0], strip[1], strip[2]]).collect()
                }
                gltf::mesh::Mode::TriangleFan => {
                    indices.windows(2).skip(1).map(|side| [indices[0], side[0], side[1]]).collect()
                }
                _ => Vec::new(),
            };
            let material = primitive.material().pbr_metallic_roughness();
            let texture = material.base_color_texture().and_then(|info| {
                let uv = reader.read_tex_coords(info.tex_coord())?.into_f32().map(|[u, v]| [u, 1.0 - v]).collect();
                Some(Paint::Texture { uv, image: picture(images.get(info.texture().source().index())?)? })
            });
            let by_vertex =
                || reader.read_colors(0).map(|colours| Paint::Vertices(colours.into_rgb_f32().map(encoded).collect()));
            let [red, green, blue, _] = material.base_color_factor();
            parts.push(Mesh {
                vertices,
                triangles,
                paint: texture.or_else(by_vertex).unwrap_or(Paint::Plain(encoded([red, green, blue]))),
            });
        }
    }
    Err(FileError::new(path, "has nodes that contain themselves"))
}

/// glTF's colours are linear, and a camera's are not.
fn encoded(linear: [f32; 3]) -> Rgb {
    rgb(linear.map(|share| share.powf(1.0 / 2.2)))
}

fn picture(data: &Data) -> Option<Image<Rgb>> {
    let (stride, channels) = match data.format {
        Format::R8 => (1, [0; 3]),
        Format::R8G8 => (2, [0; 3]),
        Format::R8G8B8 => (3, [0, 1, 2]),
        Format::R8G8B8A8 => (4, [0, 1, 2]),
        _ => return None,
    };
    Image::new(
        data.width as usize,
        data.height as usize,
        data.pixels.chunks_exact(stride).map(|pixel| channels.map(|at| pixel[at])).collect(),
    )
}
