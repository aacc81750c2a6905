//! What the camera has been seeing for a while, so that what has just arrived stands out.

use keepsight_core::{Camera, Image, Pose, Rect, Rigid, Vec3, pose};
use keepsight_geometry::{Pixel, Scene};

/// About how many pixels of a frame are remembered.
const CELLS: usize = 20_000;
/// How far before the background a point must lie to be something else, besides the noise.
const CLEARANCE: f32 = 0.012;
/// The share of a camera's motion by which its pose may be off, what with blur and a rolling shutter.
const MOTION_ERROR: f32 = 0.15;
/// Seconds over which the background closes in on something that stays before it.
const SETTLING: f64 = 2.0;

/// Whether a point is part of the background.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// It was there before, or lies behind what was.
    Settled,
    /// The camera saw through its place a moment ago.
    Arrived,
    /// Its place was not in view.
    Unknown,
}

/// A coarse depth image of the background, from where the camera was at the last sweep.
pub struct Background {
    camera: Camera,
    world_from_camera: Pose,
    /// Infinite where there was no reading.
    depths: Image<f32>,
    /// The least depth round each cell, since outlines flicker and the camera's pose is not exact.
    nearest: Image<f32>,
}

/// The background as the present camera sees it.
#[derive(Clone, Copy)]
pub struct Lookout<'a> {
    /// With the motion from this camera to that one.
    view: Option<(&'a Background, Rigid)>,
    /// Cells by which a look-up may miss.
    slack: usize,
}

impl<'a> Lookout<'a> {
    pub fn new(background: Option<&'a Background>, world_from_camera: &Pose) -> Self {
        let view = background.map(|then| (then, pose::rigid(&then.world_from_camera.inv_mul(world_from_camera))));
        let flow = |(then, motion): (&Background, Rigid)| {
            let (shift, turn) = pose::nudge_between(&Rigid::identity(), &motion);
            (shift.norm() + turn.norm()) * then.camera.fx
        };
        Self { view, slack: (MOTION_ERROR * view.map_or(0.0, flow)).min(12.0) as usize }
    }

    #[inline]
    pub fn presence(&self, scene: &Scene, point: &Vec3) -> Presence {
        match self.look_up(point) {
            Some((then, cell, depth)) if then.nearest[cell].is_finite() => {
                let is_behind = |cell: Pixel| then.nearest[cell] - depth > margin(scene, depth);
                let around = || Rect::around([cell]).grown(self.slack).overlap(&then.camera.rect()).pixels(2);
                if is_behind(cell) && (self.slack == 0 || around().all(is_behind)) {
                    Presence::Arrived
                } else {
                    Presence::Settled
                }
            }
            _ => Presence::Unknown,
        }
    }

    pub fn is_new_in_view(&self, point: &Vec3) -> bool {
        self.look_up(point).is_none()
    }

    #[inline]
    fn look_up(&self, point: &Vec3) -> Option<(&'a Background, Pixel, f32)> {
        let (then, then_from_now) = self.view.as_ref()?;
        let point = pose::apply(then_from_now, point);
        Some((then, then.camera.pixel(&point)?, point.z))
    }

    /// The background with this frame taken in, `seconds` after the last. Pixels that are `passing` never settle.
    pub fn renewed(
        &self,
        scene: &Scene,
        world_from_camera: Pose,
        seconds: f64,
        is_object: impl Fn(Pixel) -> bool,
        is_passing: impl Fn(&Vec3) -> bool,
    ) -> Background {
        let (full, kept) = (scene.frame.camera(), (-seconds / SETTLING).exp() as f32);
        let stride = stride(full);
        let camera = Camera {
            width: full.width.div_ceil(stride),
            height: full.height.div_ceil(stride),
            fx: full.fx / stride as f32,
            fy: full.fy / stride as f32,
            cx: full.cx / stride as f32,
            cy: full.cy / stride as f32,
        };
        let depths = Image::from_fn(camera.width, camera.height, |x, y| {
            let pixel = (x * stride, y * stride);
            let Some(point) = scene.frame.point(pixel) else {
                return self
                    .look_up(&camera.point(x, y, 1.0))
                    .map_or(f32::INFINITY, |(then, cell, _)| then.depths[cell]);
            };
            let arrived = self.look_up(&point).filter(|_| self.presence(scene, &point) == Presence::Arrived);
            let room = arrived.map_or(0.0, |(then, cell, depth)| {
                let behind = if then.depths[cell].is_finite() { then.depths[cell] } else { then.nearest[cell] };
                (behind - depth) * if is_passing(&point) { 1.0 } else { kept }
            });
            // An object is no part of the background, so that it stands out should its track be lost.
            point.z + if is_object(pixel) { room.max(2.0 * margin(scene, point.z)) } else { room }
        });
        Background { camera, world_from_camera, nearest: depths.clone().eroded(1), depths }
    }
}

/// Pixels between the cells of the background.
pub fn stride(camera: &Camera) -> usize {
    camera.rect().stride_for(CELLS)
}

#[inline]
fn margin(scene: &Scene, depth: f32) -> f32 {
    CLEARANCE + scene.tolerance(depth)
}
