use super::{UNPAINTED, check_count, check_lines, unshared};
use crate::error::{About, Result};
use keepsight_core::{Mesh, Vec3};
use std::io::{Cursor, Read};
use std::path::Path;

const HEADER: usize = 84;
const TRIANGLE: usize = 50;

pub fn read(path: &Path) -> Result<Mesh> {
    let (mut file, mut bytes) = (std::fs::File::open(path).about(path)?, Vec::new());
    file.by_ref().take(HEADER as u64).read_to_end(&mut bytes).about(path)?;
    // Many binary files start with "solid", as text ones must, so they are known by their length.
    let count = (file.metadata().about(path)?.len() as usize).saturating_sub(HEADER) / TRIANGLE;
    let is_binary = bytes.get(HEADER - 4..) == Some(&(count as u32).to_le_bytes()) || bytes.contains(&0);
    if is_binary {
        check_count(count).about(path)?;
    } else {
        check_lines(path, |line| usize::from(line.starts_with(b"facet")))?;
    }
    file.read_to_end(&mut bytes).about(path)?;
    let vertices: Vec<Vec3> = if is_binary {
        bytes[0] = 0;
        let mut bytes = Cursor::new(bytes);
        let triangles: Vec<_> = stl_io::create_stl_reader(&mut bytes).and_then(Iterator::collect).about(path)?;
        triangles.iter().flat_map(|triangle| triangle.vertices.map(|vertex| Vec3::from(vertex.0))).collect()
    } else {
        // The crate stops after the first of several solids.
        let text = String::from_utf8_lossy(&bytes);
        let vertex = |numbers: &str| {
            Some(Vec3::from(
                <[f32; 3]>::try_from(numbers.split_whitespace().flat_map(str::parse).collect::<Vec<_>>()).ok()?,
            ))
        };
        let vertices =
            text.lines().filter_map(|line| line.trim_start().strip_prefix("vertex")).map(vertex).collect::<Option<_>>();
        vertices
            .filter(|_| text.contains("endsolid"))
            .ok_or("is cut off, or has a vertex that is not three numbers")
            .about(path)?
    };
    Ok(Mesh { triangles: unshared(vertices.len()), vertices, paint: UNPAINTED })
}
