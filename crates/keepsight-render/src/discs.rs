//! Drawing points with normals as a surface.

use crate::Rendering;
use keepsight_core::{Camera, Image, ModelPoint, Pose, Rect, Vec3, colour, pose};

/// Discs are blended if they lie within this many radii of the nearest one.
const THICKNESS: f32 = 2.0;

/// Overlapping discs, one on each point.
#[derive(Clone, Copy, Debug)]
pub struct Discs<'a> {
    points: &'a [ModelPoint],
    radius: f32,
}

impl<'a> Discs<'a> {
    /// Just large enough to leave no gaps.
    pub fn of(points: &'a [ModelPoint]) -> Self {
        Self { points, radius: ModelPoint::spacing(points) }
    }

    /// The sides that face the camera, in the points' own colours.
    pub fn render(&self, camera: &Camera, camera_from_model: &Pose) -> Rendering {
        let mut rendering = Rendering::empty(camera);
        let mut hits = Vec::new();
        let camera_from_model = pose::rigid(camera_from_model);
        for point in self.points {
            let (centre, normal) =
                (pose::apply(&camera_from_model, &point.position), pose::rotate(&camera_from_model, &point.normal));
            let facing = -normal.dot(&centre.normalize());
            let Some(middle) = camera.pixel(&centre).filter(|_| facing > 0.0) else { continue };
            let reach = (self.radius / camera.footprint(centre.z)).ceil() as usize;
            for (x, y) in Rect::around([middle]).grown(reach).overlap(&camera.rect()).pixels(1) {
                let ray = camera.point(x, y, 1.0);
                let depth = normal.dot(&centre) / normal.dot(&ray);
                let weight = 1.0 - (ray * depth - centre).norm() / self.radius;
                if weight > 0.0 {
                    rendering.depth[(x, y)] = rendering.depth[(x, y)].min(depth);
                    hits.push(((x, y), depth, facing, point.rgb, weight * weight));
                }
            }
        }
        let mut sums = Image::filled(camera.width, camera.height, (0.0, 0.0, 0.0, Vec3::zeros()));
        for (pixel, depth, facing, rgb, weight) in hits {
            if depth < rendering.depth[pixel] + THICKNESS * self.radius {
                let sum = sums[pixel];
                sums[pixel] = (
                    sum.0 + weight,
                    sum.1 + weight * depth,
                    sum.2 + weight * facing,
                    sum.3 + colour::levels(rgb) * weight,
                );
            }
        }
        for pixel in camera.rect().pixels(1) {
            // A lone disc's rim would swell the outline.
            let (weight, depth, facing, levels) = sums[pixel];
            rendering.depth[pixel] = if weight > 0.15 { depth / weight } else { f32::INFINITY };
            if rendering.depth[pixel].is_finite() {
                (rendering.facing[pixel], rendering.colour[pixel], rendering.labels[pixel]) =
                    (facing / weight, colour::rounded(&(levels / weight)), 1);
            }
        }
        rendering
    }
}
