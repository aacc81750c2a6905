use keepsight_core::Model;

/// A model as a binary PLY point cloud with normals and colours.
pub fn encode(model: &Model) -> Vec<u8> {
    let floats = ["x", "y", "z", "nx", "ny", "nz"].map(|name| format!("property float {name}\n")).concat();
    let channels = ["red", "green", "blue"].map(|name| format!("property uchar {name}\n")).concat();
    let (id, count) = (model.id, model.points.len());
    let mut bytes = format!(
        "ply\nformat binary_little_endian 1.0\ncomment keepsight object {id}, in its own frame, in metres\n\
         element vertex {count}\n{floats}{channels}end_header\n"
    )
    .into_bytes();
    for point in &model.points {
        bytes.extend(point.position.iter().chain(&point.normal).flat_map(|value| value.to_le_bytes()));
        bytes.extend(point.rgb);
    }
    bytes
}
