//! From an object's pixels in a frame to a portrait, which is the same size at any distance and in any camera.

use keepsight_core::{
    Camera, DepthNoise, Frame, Id, Image, LearnedView, Portrait, Pose, Rect, Rigid, Vec3, colour, pose,
};
use keepsight_geometry::{Absence, Cluster, PickError, Pixel, Scene, Support};
use nalgebra::Rotation3;

/// About how many of a portrait's pixels the object covers, and the most that the block round it may have.
const OBJECT_CELLS: f32 = 600.0;
const BLOCK_CELLS: f32 = 1000.0;
const MIN_CELLS: usize = 40;
/// Pixels of the frame that are enough to find the object's place and size.
const SURVEY_PIXELS: usize = 1200;
/// With less depth than this inside its outline, what is left is not the object's shape.
const MIN_MEASURED: f32 = 0.5;
/// Where in a portrait's pixel the frame is sampled.
const SAMPLES: [[f32; 2]; 3] = [[0.0, -0.3], [0.26, 0.15], [-0.26, 0.15]];

/// One object in one frame.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// The frame. Its odometry, if any, is used.
    pub frame: &'a Frame,
    /// Non-zero on the object.
    pub mask: &'a Image<Id>,
    /// The plane that it stands on. It says which way is up, and what covers the object and what does not.
    pub support: Option<Support>,
    /// Columns and rows from a depth pixel to its colour pixel.
    pub colour_offset: [isize; 2],
}

impl<'a> View<'a> {
    /// With no support, and with colour in register.
    pub fn new(frame: &'a Frame, mask: &'a Image<Id>) -> Self {
        Self { frame, mask, support: None, colour_offset: [0; 2] }
    }
}

/// Why a view says nothing of its object.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unusable {
    /// There is no object to look at.
    #[error("no object was found: {0}")]
    Absent(Absence),
    /// The object of the earlier views is not among those in this one, or its mask is empty.
    #[error("no object in this view is the one that the mask or the earlier views mean")]
    Gone,
    /// There is more than one. Each is given as a pixel on it.
    #[error("{} objects are in view; choose one with {}", .0.len(), Vec::from_iter(.0.iter().map(|(x, y)| format!("--init-point {x},{y}"))).join(" or "))]
    Several(Vec<Pixel>),
    /// The user's pick marks nothing.
    #[error(transparent)]
    Pick(#[from] PickError),
    /// It covers too few pixels.
    #[error("the object is too small in the image; move the camera closer")]
    TooSmall,
    /// Its depth is mostly missing.
    #[error("only {0}% of the object has depth, as with clear, shiny or very dark things")]
    MostlyMissing(u8),
}

/// A view's portrait, and where it was taken from.
#[derive(Clone, Debug)]
pub struct Sitting {
    /// The portrait. Where the view says which way is up, that is up in it.
    pub portrait: Portrait,
    /// The portrait's camera shares its place with the real one, and is only turned.
    pub camera_from_portrait: Rotation3<f32>,
    /// The camera's odometry.
    pub world_from_camera: Option<Pose>,
    /// Upwards, in the portrait's frame.
    pub up: Vec3,
    /// The camera's depth noise.
    pub noise: DepthNoise,
    /// The plane that the object stands on, in the portrait's frame.
    pub support: Option<Support>,
}

impl View<'_> {
    /// The support's normal, else the odometry's z axis, else the top of the image.
    fn up(&self) -> Vec3 {
        let by_odometry = self.frame.world_from_camera().map(|pose| pose.rotation.inverse().cast::<f32>() * Vec3::z());
        self.support.map(|support| support.up).or(by_odometry).unwrap_or(-Vec3::y())
    }

    /// Takes the portrait, with `margin` pixels of its surroundings on each side.
    pub fn sit(&self, margin: usize) -> Result<Sitting, Unusable> {
        let (scene, outline) = (
            Scene { colour_offset: self.colour_offset, ..Scene::new(self.frame, self.support.as_slice()) },
            Outline::of(self.mask),
        );
        let stride = outline.rect.stride_for(SURVEY_PIXELS);
        let inside = || outline.rect.rows().flat_map(|y| &self.frame.depth().row(y)[outline.rows[y].clone()]);
        let measured = 1.0 - inside().filter(|&&depth| depth == 0.0).count() as f32 / inside().count().max(1) as f32;
        let marked = outline.rect.pixels(stride).filter(|&pixel| self.mask[pixel] != 0 && !scene.is_flying(pixel));
        let all = Cluster::of(&scene, marked);
        if measured < MIN_MEASURED {
            return Err(Unusable::MostlyMissing((100.0 * measured) as u8));
        }
        let body = all.and_then(|all| all.main_body(&scene)).ok_or(if outline.rect.area() == 0 {
            Unusable::Gone
        } else {
            Unusable::TooSmall
        })?;

        let (centroid, up) = (body.centroid(), self.up());
        let upright = if up.cross(&centroid.normalize()).norm() > 0.1 { up } else { -Vec3::y() };
        let camera_from_portrait = Rotation3::face_towards(&centroid, &-upright);
        let camera = self.portrait_camera(&body, stride, &camera_from_portrait, margin);
        let portrait = self.resample(&scene, &outline, &body, &camera, &camera_from_portrait);
        if portrait.points().count() < MIN_CELLS {
            return Err(Unusable::TooSmall);
        }
        let world_from_camera = self.frame.world_from_camera().copied();
        let support = self
            .support
            .map(|support| support.moved(&Rigid::from_parts(Default::default(), camera_from_portrait.inverse())));
        Ok(Sitting {
            portrait,
            camera_from_portrait,
            world_from_camera,
            up: camera_from_portrait.inverse() * up,
            noise: scene.noise,
            support,
        })
    }

    fn portrait_camera(
        &self,
        body: &Cluster,
        stride: usize,
        camera_from_portrait: &Rotation3<f32>,
        margin: usize,
    ) -> Camera {
        // Places in the image are measured as angles here, which a focal length turns into pixels.
        let portrait_from_camera = camera_from_portrait.inverse();
        let places =
            body.points.iter().map(|point| portrait_from_camera * point).map(|point| point.xy() / point.z.max(0.01));
        let (low, high) =
            places.fold((Vec3::zeros().xy(), Vec3::zeros().xy()), |(low, high), at| (low.inf(&at), high.sup(&at)));
        let step = stride as f32 / self.frame.camera().fx;
        let (low, high) = (low.add_scalar(-step), high.add_scalar(step));
        let focal = (OBJECT_CELLS / body.points.len() as f32).sqrt() / step;
        let focal = focal.min((BLOCK_CELLS / (high - low).product()).sqrt()).min(self.frame.camera().fx);
        let [width, height] = [0, 1].map(|axis| (focal * (high - low)[axis]).ceil() as usize + 1 + 2 * margin);
        Camera {
            width,
            height,
            fx: focal,
            fy: focal,
            cx: margin as f32 - focal * low.x,
            cy: margin as f32 - focal * low.y,
        }
    }

    fn resample(
        &self,
        scene: &Scene,
        outline: &Outline,
        body: &Cluster,
        camera: &Camera,
        turn: &Rotation3<f32>,
    ) -> Portrait {
        let depths = body.points.iter().map(|point| point.z);
        let (near, far) = depths.fold((f32::MAX, 0.0f32), |(near, far), depth| (near.min(depth), far.max(depth)));
        let (belongs, turn) = (near - 0.01..far + 0.01, Rigid::from_parts(Default::default(), *turn));
        // Without a support to tell the table by, only what is nearer than all of the object is known to cover it.
        let covers = |point: &Vec3| match self.support {
            Some(support) => point.z < near.midpoint(far) && support.height(point) > 0.015,
            None => point.z < near - 0.03,
        };
        let cells = Image::from_fn(camera.width, camera.height, |x, y| {
            let (mut found, mut count, mut unknown, mut blank) = ([(0.0, Vec3::zeros()); SAMPLES.len()], 0, 0, 0);
            for [right, down] in SAMPLES {
                let ray = camera.point(x, y, 1.0) + Vec3::new(right, down, 0.0) * camera.fx.recip();
                let ray = pose::rotate(&turn, &ray);
                let Some(pixel) = self.frame.camera().pixel(&ray) else {
                    unknown += 1;
                    continue;
                };
                match (self.frame.point(pixel), self.mask[pixel] != 0) {
                    (Some(point), true) if belongs.contains(&point.z) && !scene.is_flying(pixel) => {
                        found[count] = (point.z / ray.z, colour::levels(scene.rgb(pixel)));
                        count += 1;
                    }
                    (Some(point), false) => unknown += usize::from(covers(&point)),
                    _ if outline.spans(pixel) => unknown += 1,
                    _ => blank += 1,
                }
            }
            if 2 * count < SAMPLES.len() {
                let markers = [(unknown + count, Portrait::UNKNOWN), (blank + unknown + count, Portrait::UNMEASURED)];
                return (
                    markers
                        .iter()
                        .find(|(votes, _)| 2 * votes >= SAMPLES.len())
                        .map_or(Portrait::BACKGROUND, |found| found.1),
                    [0; 3],
                );
            }
            // A pixel that straddles a step in depth takes one side of it.
            let on_one_side =
                found[..count].iter().filter(|(depth, _)| (depth - found[0].0).abs() < 4.0 * camera.footprint(*depth));
            let (depth, levels, count) =
                on_one_side.fold((0.0, Vec3::zeros(), 0.0), |sum, (z, rgb)| (sum.0 + z, sum.1 + rgb, sum.2 + 1.0));
            ((depth / count / Portrait::METRES_PER_UNIT + 0.5) as u16, colour::rounded(&(levels / count)))
        });
        Portrait {
            camera: *camera,
            depth: cells.map(|(depth, _)| depth),
            colour: self.frame.colour().map(|_| cells.map(|(_, rgb)| rgb)),
        }
    }
}

/// The first and last column of a mask in each row. A row that it skips takes those of the row above.
struct Outline {
    rect: Rect,
    rows: Vec<std::ops::Range<usize>>,
}

impl Outline {
    fn of(mask: &Image<Id>) -> Self {
        let span = |y: usize| {
            // Whole runs are tested first, which the compiler does a vector at a time.
            const RUN: usize = 32;
            let (row, any) = (mask.row(y), |run: &[Id]| run.iter().fold(0, |any, id| any | id) != 0);
            let runs = any(row).then(|| row.chunks(RUN).position(any).zip(row.chunks(RUN).rposition(any))).flatten();
            let (first, last) = runs.map(|(first, last)| (RUN * first, row.len().min(RUN * (last + 1))))?;
            Some(first + row[first..].iter().position(|&id| id != 0)?..row[..last].iter().rposition(|&id| id != 0)? + 1)
        };
        let mut rows: Vec<_> = (0..mask.height()).map(|y| span(y).unwrap_or(0..0)).collect();
        let ends = rows.iter().enumerate().filter(|(_, span)| !span.is_empty());
        let rect = Rect::around(ends.flat_map(|(y, span)| [(span.start, y), (span.end - 1, y)]));
        for y in rect.rows() {
            rows[y] = rows[if rows[y].is_empty() { y - 1 } else { y }].clone();
        }
        Self { rect, rows }
    }

    fn spans(&self, (x, y): Pixel) -> bool {
        self.rows[y].contains(&x)
    }
}

impl Sitting {
    /// As a library keeps it, given the model's pose before the real camera.
    pub(crate) fn learned(self, camera_from_model: &Pose) -> LearnedView {
        LearnedView { camera_from_model: self.pose().inv_mul(camera_from_model), portrait: self.portrait }
    }

    /// The pose of the portrait's camera in the real camera's frame.
    pub fn pose(&self) -> Pose {
        pose::precise(&Rigid::from_parts(Default::default(), self.camera_from_portrait))
    }
}

/// The depths that stand for a portrait's background, and for what is only probably background.
pub(crate) const FAR: f32 = 50.0;
pub(crate) const PROBABLY_FAR: f32 = 40.0;

/// A portrait as a frame for the solver: background is far away, and what is unknown has no reading.
pub(crate) fn as_frame(portrait: &Portrait) -> Option<Frame> {
    let depth = portrait.depth.map(|units| match units {
        Portrait::BACKGROUND => FAR,
        Portrait::UNMEASURED => PROBABLY_FAR,
        Portrait::UNKNOWN => 0.0,
        units => f32::from(units) * Portrait::METRES_PER_UNIT,
    });
    let frame = Frame::new(portrait.camera, depth, 0).ok()?;
    match &portrait.colour {
        Some(colour) => frame.with_colour(colour.clone()).ok(),
        None => Some(frame),
    }
}

/// The mean of a portrait's points.
pub(crate) fn centroid(portrait: &Portrait) -> Vec3 {
    let (sum, count) =
        portrait.points().fold((Vec3::zeros(), 0.0f32), |(sum, count), (_, point)| (sum + point, count + 1.0));
    sum / count.max(1.0)
}
