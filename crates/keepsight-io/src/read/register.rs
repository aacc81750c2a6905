//! Bringing depth and colour into one pinhole camera.

use super::lens::{Distortion, Lens, Ray};
use keepsight_core::{Camera, Id, Image, Rgb, Rigid, Vec3, pose};

/// Neighbouring readings lie on one surface unless they differ by more than this many pixel widths, plus the noise.
const STEEPEST: f32 = 6.0;
const NOISE: f32 = 0.005;
/// A depth pixel that would cover more colour pixels across than this is all but touching the colour camera.
const MAX_MAGNIFICATION: f32 = 32.0;

/// The tables that take one pair of cameras' raw pictures to the colour camera without its distortion.
pub struct Registration {
    source: Camera,
    pub target: Camera,
    /// The ray of each depth pixel; NaN where it has none.
    rays: Image<Ray>,
    /// Where the raw colour picture shows each pixel, if it is distorted.
    places: Option<Image<[f32; 2]>>,
}

impl Registration {
    pub fn new((depth, source): (&Lens, Camera), (colour, target): (&Lens, Camera)) -> Self {
        let ray = |x, y| depth.distortion.unbend(source.point(x, y, 1.0).xy()).unwrap_or(Ray::repeat(f32::NAN));
        let place = |x, y| {
            let [u, v] = target.project(&colour.distortion.bend(target.point(x, y, 1.0).xy()).push(1.0));
            [u.min(target.width as f32 - 1.001).max(0.0), v.min(target.height as f32 - 1.001).max(0.0)]
        };
        let is_bent = colour.distortion != Distortion::None && target.width.min(target.height) > 1;
        let places = is_bent.then(|| Image::from_fn(target.width, target.height, place));
        Self { source, target, rays: Image::from_fn(source.width, source.height, ray), places }
    }

    /// The depth that the colour camera would have measured. What only it sees has no reading.
    ///
    /// Each square of four readings is drawn as a surface, so a finer colour camera gets neither holes nor steps.
    pub fn depth(&self, depth: &Image<f32>, colour_from_depth: &Rigid) -> Image<f32> {
        let mut canvas = Canvas(Image::filled(self.target.width, self.target.height, f32::INFINITY));
        let (mut above, mut below) = (Vec::new(), Vec::new());
        let (magnification, steepest) = (self.target.fx / self.source.fx, STEEPEST / self.source.fx);
        for y in 0..depth.height() {
            std::mem::swap(&mut above, &mut below);
            below.clear();
            below.extend(self.rays.row(y).iter().zip(depth.row(y)).map(|(ray, &z)| {
                let point = pose::apply(colour_from_depth, &Vec3::new(ray.x * z, ray.y * z, z));
                let [u, v] = self.target.project(&point);
                let is_usable = (z > 0.0) & (point.z * MAX_MAGNIFICATION > z * magnification);
                Vec3::new(u, v, if is_usable { point.z } else { 0.0 })
            }));
            for (top, bottom) in above.windows(2).zip(below.windows(2)) {
                let corners = [top[0], top[1], bottom[0], bottom[1]];
                let (near, far) = span(&corners, 2);
                if near > 0.0 && far - near < NOISE + steepest * near {
                    canvas.square(&corners);
                } else if far > 0.0 {
                    corners.iter().filter(|at| at.z > 0.0).for_each(|at| canvas.dot(at, magnification / 2.0));
                }
            }
        }
        canvas.0
    }

    pub fn colour(&self, raw: Image<Rgb>) -> Image<Rgb> {
        let Some(places) = &self.places else { return raw };
        places.map(|[u, v]| {
            let (x, y) = (u as u32 as usize, v as u32 as usize);
            let (right, down) = (u32::from((256.0 * u) as u32 as u8), u32::from((256.0 * v) as u32 as u8));
            let [a, b, c, d] = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)].map(|at| raw[at].map(u32::from));
            std::array::from_fn(|at| {
                let (top, bottom) = (a[at] * (256 - right) + b[at] * right, c[at] * (256 - right) + d[at] * right);
                ((top * (256 - down) + bottom * down + (1 << 15)) >> 16) as u8
            })
        })
    }

    /// A mask that was drawn on the raw colour picture.
    pub fn mask(&self, raw: Image<Id>) -> Image<Id> {
        // One of another size is left for the frame to refuse.
        let fits = (raw.width(), raw.height()) == (self.target.width, self.target.height);
        let Some(places) = self.places.as_ref().filter(|_| fits) else { return raw };
        places.map(|[u, v]| raw[((u + 0.5) as usize, (v + 0.5) as usize)])
    }
}

#[inline(always)]
fn span([a, b, c, d]: &[Vec3; 4], axis: usize) -> (f32, f32) {
    // Plain comparisons, since `f32::min` spends instructions on NaN.
    let (least, most) = (|a: f32, b: f32| if a < b { a } else { b }, |a: f32, b: f32| if a > b { a } else { b });
    let [a, b, c, d] = [a[axis], b[axis], c[axis], d[axis]];
    (least(least(a, b), least(c, d)), most(most(a, b), most(c, d)))
}

/// The nearest depth drawn at each pixel. Points are given as column, row and depth.
struct Canvas(Image<f32>);

impl Canvas {
    #[inline(always)]
    fn square(&mut self, corners: &[Vec3; 4]) {
        let [a, b, c, d] = corners;
        let (across, down) = ((b - a + d - c) / 2.0, (c - a + d - b) / 2.0);
        let (middle, area) = ((a + b + c + d) / 4.0, across.x * down.y - across.y * down.x);
        // A square that has turned over shows its back, which some other surface hides.
        if area > 0.0 {
            let slope = [across.z * down.y - down.z * across.y, down.z * across.x - across.z * down.x];
            let (per_area, (near, far)) = (area.recip(), span(corners, 2));
            let depth = |u: f32, v: f32| middle.z + (slope[0] * (u - middle.x) + slope[1] * (v - middle.y)) * per_area;
            self.fill(span(corners, 0), span(corners, 1), |u, v| depth(u, v).max(near).min(far));
        }
    }

    #[inline(always)]
    fn dot(&mut self, at: &Vec3, radius: f32) {
        self.fill((at.x - radius, at.x + radius), (at.y - radius, at.y + radius), |_, _| at.z);
    }

    #[inline(always)]
    fn fill(&mut self, columns: (f32, f32), rows: (f32, f32), depth: impl Fn(f32, f32) -> f32) {
        let whole = |(from, to): (f32, f32), size: usize| {
            let first = (from + 1.0) as u32 as usize;
            first..((to + 1.0) as u32 as usize).min(size).min(first + 2 * MAX_MAGNIFICATION as usize)
        };
        let columns = whole(columns, self.0.width());
        for y in whole(rows, self.0.height()) {
            for x in columns.clone() {
                let (nearest, z) = (&mut self.0[(x, y)], depth(x as i32 as f32, y as i32 as f32));
                *nearest = if z < *nearest { z } else { *nearest };
            }
        }
    }
}
