//! Simple solids, with the z axis up.

use keepsight_core::{Image, Mesh, Paint, Rgb, Vec3};
use nalgebra::Rotation3;
use std::f32::consts::{FRAC_PI_2, PI, TAU};

/// The surface that `point(u, v)` sweeps as both go from 0 to 1, with `picture` stretched over it.
pub fn surface([columns, rows]: [u32; 2], picture: Image<Rgb>, point: impl Fn(f32, f32) -> Vec3) -> Mesh {
    let places = (0..=rows)
        .flat_map(|row| (0..=columns).map(move |column| [column as f32 / columns as f32, row as f32 / rows as f32]));
    let uv: Vec<[f32; 2]> = places.collect();
    let corners = (0..rows).flat_map(|row| (0..columns).map(move |column| row * (columns + 1) + column));
    let triangles = corners.flat_map(|at| [[at, at + 1, at + columns + 2], [at, at + columns + 2, at + columns + 1]]);
    let vertices = uv.iter().map(|&[u, v]| point(u, v)).collect();
    Mesh { vertices, triangles: triangles.collect(), paint: Paint::Texture { uv, image: picture } }
}

/// A picture of one colour.
pub fn plain(rgb: Rgb) -> Image<Rgb> {
    Image::filled(1, 1, rgb)
}

/// The parallelogram with sides `across` and `along` from `corner`.
pub fn sheet(corner: Vec3, across: Vec3, along: Vec3, picture: Image<Rgb>) -> Mesh {
    // In tiles, because a triangle that reaches behind the camera is not drawn.
    surface([12, 12], picture, |u, v| corner + across * u + along * v)
}

/// A box that stands on the origin, as six faces that each show `picture(face)`.
pub fn cuboid(size: Vec3, mut picture: impl FnMut(usize) -> Image<Rgb>) -> Vec<Mesh> {
    let face = |face: usize| {
        let [out, across, along] = [0, 1, 2].map(|turn| (face + turn) % 3).map(|axis| Vec3::ith(axis, size[axis]));
        sheet(Vec3::new(-size.x, -size.y, 0.0) / 2.0 + out * (face / 3) as f32, across, along, picture(face))
    };
    (0..6).map(face).collect()
}

/// A profile of radii and heights, turned about the z axis.
pub fn lathe(profile: &[[f32; 2]], picture: Image<Rgb>) -> Mesh {
    let rings = profile.len() as u32 - 1;
    surface([40, rings], picture, |u, v| {
        let [radius, height] = profile[(v * rings as f32).round() as usize];
        Vec3::new(radius * (TAU * u).cos(), radius * (TAU * u).sin(), height)
    })
}

/// A rod with round ends.
pub fn capsule(from: Vec3, to: Vec3, radius: f32, rgb: Rgb) -> Mesh {
    let ring = |(step, centre): (u8, f32)| {
        let latitude = FRAC_PI_2 * (f32::from(step) / 4.0 - 1.0);
        [radius * latitude.cos(), centre + radius * latitude.sin()]
    };
    let profile: Vec<_> =
        (0..=4).map(|step| (step, 0.0)).chain((4..=8).map(|step| (step, (to - from).norm()))).map(ring).collect();
    let turn = Rotation3::rotation_between(&Vec3::z(), &(to - from)).unwrap_or_else(|| Rotation3::new(Vec3::x() * PI));
    let mut mesh = lathe(&profile, plain(rgb));
    mesh.vertices.iter_mut().for_each(|vertex| *vertex = from + turn * *vertex);
    mesh
}
