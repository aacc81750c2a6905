//! A z-buffer rasteriser with one distant light.

use keepsight_core::colour::levels;
use keepsight_core::{Camera, Id, Image, Mesh, Paint, Pose, Rgb, Vec3, pose};

/// Triangles that come nearer to the camera than this are left out.
const NEAR: f32 = 0.02;
/// Towards the light, in the world frame.
const LIGHT: Vec3 = Vec3::new(-0.36, -0.48, 0.8);
const AMBIENT: f32 = 0.55;

/// A mesh in its place.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    /// Its shape and colour.
    pub mesh: &'a Mesh,
    /// Where it is.
    pub world_from_mesh: Pose,
    /// The value of its pixels in [`Rendering::labels`].
    pub label: Id,
}

/// What a perfect camera sees.
#[derive(Clone, Debug)]
pub struct Rendering {
    /// Metres along the optical axis; infinite where there is nothing.
    pub depth: Image<f32>,
    /// The lit colour.
    pub colour: Image<Rgb>,
    /// Each pixel's body.
    pub labels: Image<Id>,
    /// Cosine of the angle between the surface's normal and the line of sight.
    pub facing: Image<f32>,
}

/// The attitude of a camera that has the light right behind it.
pub fn world_from_lit_camera() -> nalgebra::UnitQuaternion<f64> {
    nalgebra::UnitQuaternion::face_towards(&-LIGHT.cast(), &nalgebra::Vector3::z())
}

/// Draws both sides of every triangle.
pub fn render(bodies: &[Body], camera: &Camera, world_from_camera: &Pose) -> Rendering {
    let mut rendering = Rendering::empty(camera);
    let light = world_from_camera.rotation.inverse().cast::<f32>() * LIGHT;
    for body in bodies {
        let camera_from_mesh = pose::rigid(&world_from_camera.inv_mul(&body.world_from_mesh));
        let points: Vec<Vec3> =
            body.mesh.vertices.iter().map(|vertex| pose::apply(&camera_from_mesh, vertex)).collect();
        for triangle in body.mesh.triangles.iter().map(|triangle| triangle.map(|index| index as usize)) {
            rendering.draw(camera, &light, body, triangle, triangle.map(|index| points[index]));
        }
    }
    rendering
}

impl Rendering {
    pub(crate) fn empty(&Camera { width, height, .. }: &Camera) -> Self {
        Self {
            depth: Image::filled(width, height, f32::INFINITY),
            colour: Image::filled(width, height, [0; 3]),
            labels: Image::filled(width, height, 0),
            facing: Image::filled(width, height, 0.0),
        }
    }

    fn draw(&mut self, camera: &Camera, light: &Vec3, body: &Body, triangle: [usize; 3], [a, b, c]: [Vec3; 3]) {
        if a.z.min(b.z).min(c.z) < NEAR {
            return;
        }
        let corners = [a, b, c].map(|corner| camera.project(&corner));
        let span = |axis: usize, size: usize| {
            let [p, q, r] = corners.map(|corner| corner[axis]);
            p.min(q).min(r).ceil() as usize..((p.max(q).max(r) + 1.0) as usize).min(size)
        };
        let (columns, rows) = (span(0, camera.width), span(1, camera.height));
        if columns.is_empty() || rows.is_empty() {
            return;
        }
        let Some(normal) = (b - a).cross(&(c - a)).try_normalize(0.0) else { return };
        let normal = normal * -normal.dot(&a).signum();
        let brightness = AMBIENT + (1.0 - AMBIENT) * normal.dot(light).max(0.0);
        // A ray's dot product with each of these is proportional to the weight of the opposite corner where it meets
        // the triangle. Two triangles get exactly opposite values on the side that they share, so no ray slips between.
        let sides = [b.cross(&c), c.cross(&a), a.cross(&b)];
        for y in rows {
            for x in columns.clone() {
                let ray = camera.point(x, y, 1.0);
                let weights = Vec3::new(dot(&sides[0], &ray), dot(&sides[1], &ray), dot(&sides[2], &ray));
                if weights.iter().any(|weight| *weight < 0.0) && weights.iter().any(|weight| *weight > 0.0) {
                    continue;
                }
                let weights = weights / weights.sum();
                let depth = weights.dot(&Vec3::new(a.z, b.z, c.z));
                if depth < self.depth[(x, y)] {
                    self.depth[(x, y)] = depth;
                    self.labels[(x, y)] = body.label;
                    self.facing[(x, y)] = -normal.dot(&ray) / ray.norm();
                    let lit = albedo(&body.mesh.paint, triangle, &weights) * brightness;
                    self.colour[(x, y)] = [lit.x as u8, lit.y as u8, lit.z as u8];
                }
            }
        }
    }
}

/// Unlike nalgebra's, this is inlined into the loop that calls it.
#[inline(always)]
fn dot(a: &Vec3, b: &Vec3) -> f32 {
    a.x * b.x + a.y * b.y + a.z * b.z
}

#[inline(always)]
fn albedo(paint: &Paint, [a, b, c]: [usize; 3], weights: &Vec3) -> Vec3 {
    match paint {
        Paint::Plain(rgb) => levels(*rgb),
        Paint::Vertices(colours) => {
            levels(colours[a]) * weights.x + levels(colours[b]) * weights.y + levels(colours[c]) * weights.z
        }
        Paint::Texture { uv, image } => {
            let texel = |axis: usize, size: usize| {
                let place = dot(weights, &Vec3::new(uv[a][axis], uv[b][axis], uv[c][axis]));
                (((place - place.floor()) * size as f32) as usize).min(size - 1)
            };
            levels(image[(texel(0, image.width()), image.height() - 1 - texel(1, image.height()))])
        }
    }
}
