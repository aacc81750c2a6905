use keepsight_core::Model;

/// The first word of a comment that holds one of [`Model::seen_from`].
pub const SEEN_FROM: &str = "seen_from";

/// A model as a binary PLY mesh with normals and colours.
pub fn encode(model: &Model) -> Vec<u8> {
    let floats = ["x", "y", "z", "nx", "ny", "nz"].map(|name| format!("property float {name}\n")).concat();
    let channels = ["red", "green", "blue"].map(|name| format!("property uchar {name}\n")).concat();
    let (id, count, faces) = (model.id, model.points.len(), model.triangles.len());
    let (area, coverage) = (model.mesh().area(), model.coverage());
    let seen_from: String =
        model.seen_from.iter().map(|to| format!("comment {SEEN_FROM} {:.3} {:.3} {:.3}\n", to.x, to.y, to.z)).collect();
    let mut bytes = format!(
        "ply\nformat binary_little_endian 1.0\ncomment keepsight object {id}, in its own frame, in metres\n\
         comment area {area:.5}\ncomment coverage {coverage:.2}\n{seen_from}element vertex {count}\n{floats}{channels}\
         element face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    .into_bytes();
    for point in &model.points {
        bytes.extend(point.position.iter().chain(&point.normal).flat_map(|value| value.to_le_bytes()));
        bytes.extend(point.rgb);
    }
    for triangle in &model.triangles {
        bytes.push(3);
        bytes.extend(triangle.iter().flat_map(|corner| corner.to_le_bytes()));
    }
    bytes
}
