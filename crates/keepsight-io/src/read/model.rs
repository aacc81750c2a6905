//! The models that `track` writes.

use super::mesh::{SIZES, ply};
use crate::error::{About, FileError};
use crate::write::ply::SEEN_FROM;
use keepsight_core::{Model, ModelPoint, Vec3, extent};
use ply_rs_bw::parser::{Parser, Reader};
use ply_rs_bw::ply::DefaultElement;
use std::path::Path;

/// Reads a model, or returns `None` if the file is anything but a PLY file that says where it was seen from.
pub fn read_model(path: &Path) -> Result<Option<Model>, FileError> {
    let mut file = Reader::new(std::io::BufReader::new(std::fs::File::open(path).about(path)?));
    let parser = Parser::<DefaultElement>::new();
    let Ok(header) = parser.read_header(&mut file) else { return Ok(None) };
    let direction = |text: &str| {
        let numbers: Vec<f32> = text.split_whitespace().map(str::parse).collect::<Result<_, _>>().ok()?;
        Vec3::from(<[f32; 3]>::try_from(numbers).ok()?).try_normalize(0.1).filter(|unit| unit.sum().is_finite())
    };
    let seen_from = header.comments.iter().filter_map(|comment| comment.strip_prefix(SEEN_FROM)).map(direction);
    let seen_from: Vec<Vec3> =
        seen_from.collect::<Option<_>>().ok_or("has a seen_from comment that is not a direction").about(path)?;
    if seen_from.is_empty() {
        return Ok(None);
    }
    let point = |vertex: &DefaultElement| {
        let (position, normal) =
            (Vec3::from(ply::numbers(vertex, ["x", "y", "z"])?), Vec3::from(ply::numbers(vertex, ["nx", "ny", "nz"])?));
        (position + normal).sum().is_finite().then_some(ModelPoint { position, normal, rgb: ply::colour(vertex)? })
    };
    let payload = parser.read_payload(&mut file, &header).about(path)?;
    let points = payload.get("vertex").into_iter().flatten().map(point).collect::<Option<Vec<_>>>();
    let points = points.ok_or("has a point without a finite place, a normal and a colour").about(path)?;
    let (low, high) = extent(points.iter().map(|point| point.position));
    if !SIZES.contains(&(high - low).max()) {
        return Err(FileError::new(
            path,
            format!("is not from {} to {} m long; give the model as `track` wrote it", SIZES.start, SIZES.end),
        ));
    }
    Ok(Some(Model { id: 0, points, seen_from }))
}
