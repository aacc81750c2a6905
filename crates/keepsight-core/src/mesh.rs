use crate::{Image, Rgb, Vec3};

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
