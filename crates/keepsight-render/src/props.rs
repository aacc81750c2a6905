//! What stands in a simulated scene: objects, the room and a hand.

use crate::Gripper;
use crate::shapes::{capsule, cuboid, lathe, plain, sheet, surface};
use keepsight_core::random::{self, Rng};
use keepsight_core::{Image, Mesh, Pose, Rect, Rgb, Vec3, extent, pose};
use rand::RngExt;
use std::f32::consts::{PI, TAU};

const FINGER_RADIUS: f32 = 0.009;

/// A rigid object whose z axis is up when it stands.
#[derive(Clone, Debug)]
pub struct Thing {
    /// Its parts.
    pub meshes: Vec<Mesh>,
}

impl Thing {
    /// A printed carton, a can, a mug and a bottle. `seed` chooses their print.
    pub fn samples(seed: u64) -> Vec<Self> {
        let rng = &mut random::stream(seed, 0, 0);
        let carton = cuboid(Vec3::new(0.1, 0.055, 0.15), |_| print([215, 60, 45], rng));
        let can = lathe(
            &[[0.0, 0.0], [0.04, 0.0], [0.04, 0.035], [0.04, 0.07], [0.04, 0.11], [0.0, 0.11]],
            print([50, 90, 190], rng),
        );
        let cup = lathe(
            &[[0.0, 0.0], [0.04, 0.0], [0.043, 0.09], [0.038, 0.09], [0.035, 0.012], [0.0, 0.012]],
            plain([60, 160, 90]),
        );
        let handle = surface([12, 12], plain([60, 160, 90]), |u, v| {
            let (radius, arc) = (0.028 + 0.007 * (TAU * u).cos(), PI * (v - 0.5));
            Vec3::new(0.04 + radius * arc.cos(), 0.008 * (TAU * u).sin(), 0.047 + radius * arc.sin())
        });
        let outline =
            [[0.0, 0.0], [0.034, 0.0], [0.036, 0.06], [0.034, 0.11], [0.014, 0.15], [0.014, 0.18], [0.0, 0.18]];
        let bottle = lathe(&outline, print([235, 200, 50], rng));
        [carton, vec![can], vec![cup, handle], vec![bottle]].map(|meshes| Self { meshes }).into()
    }

    /// The least and the greatest corner of its bounding box.
    pub fn extent(&self) -> (Vec3, Vec3) {
        extent(self.vertices())
    }

    fn vertices(&self) -> impl Iterator<Item = Vec3> {
        self.meshes.iter().flat_map(|mesh| mesh.vertices.iter().copied())
    }
}

/// Blocks of colour on a ground, as on packaging.
fn print(ground: Rgb, rng: &mut Rng) -> Image<Rgb> {
    const SIDE: usize = 64;
    let mut picture = Image::filled(SIDE, SIDE, ground);
    for _ in 0..14 {
        let [left, top, width, height] = [SIDE - 4, SIDE - 4, 14, 14].map(|most| rng.random_range(0..most));
        let ink = [[245; 3], [30; 3], rng.random()][rng.random_range(0..3)];
        let block = Rect { left, top, right: (left + 3 + width).min(SIDE), bottom: (top + 3 + height).min(SIDE) };
        block.pixels(1).for_each(|pixel| picture[pixel] = ink);
    }
    picture
}

/// A wooden table top at z = 0, and the floor below it.
pub fn room(seed: u64) -> Vec<Mesh> {
    let rng = &mut random::stream(seed, 1, 0);
    let mut mottled = |rgb: Rgb, width: usize, height: usize| {
        Image::from_fn(width, height, |_, _| {
            let shade = rng.random_range(0.88..1.0);
            rgb.map(|level| (f32::from(level) * shade) as u8)
        })
    };
    vec![
        sheet(Vec3::new(-0.7, -0.5, 0.0), Vec3::x() * 1.4, Vec3::y(), mottled([205, 175, 135], 7, 40)),
        sheet(Vec3::new(-4.0, -4.0, -0.72), Vec3::x() * 8.0, Vec3::y() * 8.0, mottled([125, 130, 135], 24, 24)),
    ]
}

/// An arm from the world's +x side, whose thumb and fingers pinch the top of `thing`. In the world frame.
pub fn hand(thing: &Thing, world_from_thing: &Pose, rgb: Rgb) -> Vec<Mesh> {
    let world_from_thing = pose::rigid(world_from_thing);
    let points: Vec<Vec3> = thing.vertices().map(|vertex| pose::apply(&world_from_thing, &vertex)).collect();
    let (low, high) = extent(points.iter().copied());
    let middle = (low + high) / 2.0;
    let palm = Vec3::new(middle.x + 0.04, middle.y, high.z + 0.04);
    let wrist = palm + Vec3::new(0.06, 0.0, 0.02);
    let mut parts = vec![capsule(palm, wrist, 0.028, rgb), capsule(wrist, wrist + Vec3::new(0.8, 0.1, 0.2), 0.03, rgb)];
    for (along, side) in [(0.0, -1.0), (-0.02, 1.0), (0.0, 1.0), (0.02, 1.0)] {
        // Each tip comes in level from its own side, and stops at the point of the surface that it meets first.
        let start = Vec3::new(middle.x + along, middle.y + side * (high.y - low.y), high.z - 0.2 * (high.z - low.z));
        let distance = |point: &Vec3| (point - start).component_mul(&Vec3::new(3.0, 1.0, 3.0)).norm();
        let touch = points.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(&start);
        let tip = touch + Vec3::y() * side * FINGER_RADIUS;
        let knuckle = Vec3::new(tip.x + 0.015, tip.y + side * 0.01, palm.z - 0.008);
        parts.extend([capsule(palm, knuckle, 1.2 * FINGER_RADIUS, rgb), capsule(knuckle, tip, FINGER_RADIUS, rgb)]);
    }
    parts
}

/// A gripper's two fingers, in the camera frame.
pub fn fingers(gripper: &Gripper, rgb: Rgb) -> Vec<Mesh> {
    let finger = |side: f32| {
        let tip = gripper.tip.cast() + Vec3::x() * side * (gripper.opening as f32 / 2.0 + FINGER_RADIUS);
        capsule(Vec3::new(tip.x, 0.08, 0.06), tip, FINGER_RADIUS, rgb)
    };
    [-1.0, 1.0].map(finger).into()
}
