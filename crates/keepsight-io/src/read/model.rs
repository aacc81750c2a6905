//! The models that `track` writes.

use super::mesh::{SIZES, ply};
use super::text::ends_in;
use crate::error::{About, FileError};
use crate::write::ply::SEEN_FROM;
use keepsight_core::{Model, ModelPoint, Vec3, extent};
use std::path::Path;

/// Reads a model, or returns `None` if the file is anything but a PLY file that says where it was seen from.
pub fn read_model(path: &Path) -> Result<Option<Model>, FileError> {
    let Some(Ok((_, header))) = ends_in(path, &["ply"]).then(|| ply::open(path)) else { return Ok(None) };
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
    let ply::Contents { positions, normals, colours, mut triangles, .. } = ply::Contents::read(path)?;
    let point = |(at, &position): (usize, &Vec3)| {
        let (normal, rgb) = (*normals.get(at)?, *colours.get(at)?);
        (position + normal).sum().is_finite().then_some(ModelPoint { position, normal, rgb })
    };
    let points = positions.iter().enumerate().map(point).collect::<Option<Vec<_>>>();
    let points = points.ok_or("has a point without a finite place, a normal and a colour").about(path)?;
    triangles.retain(|triangle| triangle.iter().all(|&corner| (corner as usize) < points.len()));
    let (low, high) = extent(points.iter().map(|point| point.position));
    if !SIZES.contains(&(high - low).max()) {
        return Err(FileError::new(
            path,
            format!("is not from {} to {} m long; give the model as `track` wrote it", SIZES.start, SIZES.end),
        ));
    }
    Ok(Some(Model { id: 0, points, triangles, seen_from }))
}
