//! Taking views of a mesh or a model with a simulated, perfect camera.

use crate::view::{FAR, View};
use keepsight_core::{Camera, Frame, Image, LearnedView, Mesh, Model, Paint, Pose, Vec3, extent, pose};
use keepsight_render::{Body, Discs, Rendering, render};
use nalgebra::{UnitQuaternion, Vector3};
use rayon::prelude::*;
use std::borrow::Cow;

/// Directions that an object is seen from, about 12 degrees apart.
const DIRECTIONS: usize = 300;
/// The side of those renderings, which are averaged down to portraits.
const RENDERING_PX: usize = 96;
/// A mesh with more has many to a pixel of them, and is coarsened to half a pixel first.
const FINE_TRIANGLES: usize = 100_000;
/// A depth camera loses surfaces that slant more than this.
const MIN_FACING: f32 = 0.2;
/// A model is whole for a camera within this many radians of one that made it.
const SEEN_ARC: f32 = 0.35;

/// From all round. They have colour only if every part has a texture or vertex colours.
pub fn views_of_mesh(meshes: &[Mesh], up: Vec3) -> Vec<LearnedView> {
    let in_colour = meshes.iter().all(|mesh| !matches!(mesh.paint, Paint::Plain(_)));
    let studio = Studio::round(meshes.iter().flat_map(|mesh| mesh.vertices.iter().copied()), up, in_colour);
    let cell = studio.camera.footprint(studio.distance) / 2.0;
    let is_fine = meshes.iter().map(|mesh| mesh.triangles.len()).sum::<usize>() > FINE_TRIANGLES;
    let meshes: Cow<[Mesh]> =
        if is_fine { meshes.iter().map(|mesh| mesh.coarsened(cell)).collect() } else { meshes.into() };
    // The scene is turned so that its light is behind the camera, and every side is lit alike.
    let lit = Pose::from_parts(Default::default(), keepsight_render::world_from_lit_camera());
    let draw = |camera_from_model: &Pose| {
        let bodies = meshes.iter().map(|mesh| Body { mesh, world_from_mesh: lit * camera_from_model, label: 1 });
        render(&Vec::from_iter(bodies), &studio.camera, &lit)
    };
    (0..DIRECTIONS).into_par_iter().filter_map(|index| studio.view(direction(index), FAR, draw)).collect()
}

/// From near the directions in which it was seen. Beyond its outline there is no reading, since it may go on there.
pub fn views_of_model(model: &Model) -> Vec<LearnedView> {
    let in_colour = model.points.windows(2).any(|pair| pair[0].rgb != pair[1].rgb);
    let studio = Studio::round(model.points.iter().map(|point| point.position), Vec3::z(), in_colour);
    let discs = Discs::of(&model.points);
    let was_seen = |eye: &Vector3<f64>| model.seen_from.iter().any(|seen| seen.angle(&eye.cast()) < SEEN_ARC);
    let eyes = (0..DIRECTIONS).into_par_iter().map(direction).filter(was_seen);
    eyes.filter_map(|eye| studio.view(eye, 0.0, |camera_from_model| discs.render(&studio.camera, camera_from_model)))
        .collect()
}

fn direction(index: usize) -> Vector3<f64> {
    pose::spread_direction(index, DIRECTIONS)
}

/// An object stands upright at the world's origin, and just fits the camera's image.
struct Studio {
    camera: Camera,
    distance: f32,
    world_from_model: Pose,
    in_colour: bool,
}

impl Studio {
    fn round(points: impl Iterator<Item = Vec3>, up: Vec3, in_colour: bool) -> Self {
        let (low, high) = extent(points);
        let (centre, radius) = ((low + high) / 2.0, (high - low).norm() / 2.0);
        let distance = (6.0 * radius).clamp(0.5, 0.9).max(4.0 * radius);
        let camera = Camera::centred(RENDERING_PX, RENDERING_PX, 0.48 * RENDERING_PX as f32 * distance / radius);
        let upright = UnitQuaternion::rotation_between(&up, &Vec3::z()).unwrap_or_default().cast::<f64>();
        Self {
            camera,
            distance,
            world_from_model: Pose::from_parts((upright * -centre.cast::<f64>()).into(), upright),
            in_colour,
        }
    }

    /// From the direction `eye`. Pixels that `draw` leaves empty get the depth `empty`.
    fn view(&self, eye: Vector3<f64>, empty: f32, draw: impl Fn(&Pose) -> Rendering) -> Option<LearnedView> {
        let world_from_camera = pose::world_from_camera_looking(eye * f64::from(self.distance), Vector3::zeros());
        let camera_from_model = world_from_camera.inv_mul(&self.world_from_model);
        let seen = draw(&camera_from_model);
        let mask: Image<u16> = seen.facing.map(|facing| u16::from(facing > MIN_FACING));
        let depth = seen.depth.map(|depth| if depth.is_finite() { depth } else { empty });
        let frame = Frame::new(self.camera, depth, 0).and_then(|frame| frame.with_odometry(world_from_camera)).ok()?;
        let frame = if self.in_colour { frame.with_colour(seen.colour).ok()? } else { frame };
        Some(View::new(&frame, &mask).sit(0).ok()?.learned(&camera_from_model))
    }
}
