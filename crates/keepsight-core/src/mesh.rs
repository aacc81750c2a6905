use crate::{Image, Rgb, Vec3};
use rustc_hash::FxHashMap;

/// A triangle mesh in metres.
#[derive(Clone, Debug)]
pub struct Mesh {
    /// Corner positions.
    pub vertices: Vec<Vec3>,
    /// Three indices into `vertices` for each triangle.
    pub triangles: Vec<[u32; 3]>,
    /// How its surface is coloured.
    pub paint: Paint,
}

/// The colouring of a [`Mesh`].
#[derive(Clone, Debug)]
pub enum Paint {
    /// One colour all over.
    Plain(Rgb),
    /// A colour for each vertex.
    Vertices(Vec<Rgb>),
    /// A picture that repeats beyond its edges.
    Texture {
        /// Each vertex's place in the picture, from (0, 0) at the bottom left to (1, 1) at the top right.
        uv: Vec<[f32; 2]>,
        /// The picture.
        image: Image<Rgb>,
    },
}

/// The least and the greatest corner of the box round `points`.
pub fn extent(points: impl IntoIterator<Item = Vec3>) -> (Vec3, Vec3) {
    let nothing = (Vec3::repeat(f32::MAX), Vec3::repeat(f32::MIN));
    points.into_iter().fold(nothing, |(low, high), point| (low.inf(&point), high.sup(&point)))
}

impl Mesh {
    /// The same surface with the vertices in each cube of side `cell` drawn together, and without the triangles that
    /// this flattens. No point moves out of its cube.
    pub fn coarsened(&self, cell: f32) -> Self {
        let (mut cubes, mut sums) = (FxHashMap::default(), Vec::<(Vec3, f32, u32)>::new());
        let cube_of = Vec::from_iter(self.vertices.iter().zip(0..).map(|(vertex, number)| {
            let cube = *cubes.entry(vertex.map(|value| (value / cell).floor() as i32)).or_insert(sums.len());
            sums.resize(sums.len().max(cube + 1), (Vec3::zeros(), 0.0, number));
            (sums[cube].0, sums[cube].1) = (sums[cube].0 + vertex, sums[cube].1 + 1.0);
            cube
        }));
        // A picture's seams run through cubes, so there each corner keeps its own place in it.
        let is_textured = matches!(self.paint, Paint::Texture { .. });
        let (mut numbers, mut kept) = (FxHashMap::default(), Vec::new());
        let mut renumber = |vertex: u32| {
            let vertex = if is_textured { vertex } else { sums[cube_of[vertex as usize]].2 };
            *numbers.entry(vertex).or_insert_with(|| {
                kept.push(vertex as usize);
                kept.len() as u32 - 1
            })
        };
        let spans = |triangle: &&[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| cube_of[vertex as usize]);
            a != b && b != c && c != a
        };
        let triangles = self.triangles.iter().filter(spans).map(|triangle| triangle.map(&mut renumber)).collect();
        let paint = match &self.paint {
            Paint::Plain(rgb) => Paint::Plain(*rgb),
            Paint::Vertices(colours) => Paint::Vertices(kept.iter().map(|&at| colours[at]).collect()),
            Paint::Texture { uv, image } => {
                Paint::Texture { uv: kept.iter().map(|&at| uv[at]).collect(), image: image.clone() }
            }
        };
        Self { vertices: kept.iter().map(|&at| sums[cube_of[at]].0 / sums[cube_of[at]].1).collect(), triangles, paint }
    }

    /// The area of its triangles.
    pub fn area(&self) -> f32 {
        let corners = self.triangles.iter().map(|triangle| triangle.map(|vertex| self.vertices[vertex as usize]));
        corners.map(|[a, b, c]| (b - a).cross(&(c - a)).norm() / 2.0).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_coarsened_sheet_keeps_its_plane_and_all_but_its_rim() {
        let vertices = Vec::from_iter((0..101 * 101).map(|at| Vec3::new((at % 101) as f32, (at / 101) as f32, 7.5)));
        let corners = (0..100 * 101).filter(|at| at % 101 < 100);
        let triangles = corners.flat_map(|at| [[at, at + 1, at + 101], [at + 1, at + 102, at + 101]]).collect();
        let coarse = Mesh { vertices, triangles, paint: Paint::Plain([0; 3]) }.coarsened(5.0);
        assert_eq!((coarse.vertices.len(), coarse.triangles.len()), (21 * 21, 2 * 20 * 20));
        assert!((coarse.area() - 98.0 * 98.0).abs() < 1.0 && coarse.vertices.iter().all(|vertex| vertex.z == 7.5));
    }
}
