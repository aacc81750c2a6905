//! Finding objects: remove the support, cluster what is left, and keep the clusters that stand on it.

use crate::cluster::euclidean_clusters;
use crate::ransac::largest_planes;
use crate::support::PlaneSamples;
use crate::{Cluster, Pixel, Scene, Support};
use keepsight_core::random::Rng;
use keepsight_core::{Frame, Id, Image, Vec3};
use nalgebra::Rotation3;
use std::f32::consts::TAU;

/// A plane that fills this much of the image and bears something leaves no room for a better one.
const DOMINANT_SHARE: f32 = 0.4;
/// The distance between the points that are clustered: under a voxel, so that a surface leaves none empty.
const PITCH: f32 = 0.004;
/// Whatever reaches higher above its support, or further from its own centre, is a person or furniture.
const MAX_HEIGHT: f32 = 0.45;
const MAX_RADIUS: f32 = 0.3;
/// With fewer pixels than this, or less area (2 cm by 2 cm), a pose cannot be measured.
const MIN_PIXELS: usize = 100;
const MIN_AREA: f32 = 0.0004;
/// How far outside an object its support is looked for.
const SURROUND: [f32; 3] = [0.0, 0.02, 0.05];
/// A surface this near the support, such as a mat or a notebook, bears objects as well.
const MAT: f32 = 0.02;
/// Points must be this much clear of the support to be clustered, or its own bumps would chain objects together.
const CLEARANCE: f32 = 0.003;
/// Registration leaves a band without depth along an image's sides, up to this share of its width.
const BLIND_BAND: f32 = 0.1;

/// The plane in view that has the most objects standing on it, or the largest if none has any.
pub fn find_support(frame: &Frame, labels: Option<&Image<Id>>, rng: &mut Rng) -> Option<Support> {
    // By the root of each object's area: several small things say more than one large one, such as a chair.
    let evidence = |support: &Support| -> f32 {
        let clusters = standing_clusters(&Scene::new(frame, std::slice::from_ref(support)), None);
        clusters.iter().map(|cluster| (cluster.pixels.len() as f32).sqrt()).sum()
    };
    let mut planes = largest_planes(frame, labels, rng).map(|plane| (evidence(&plane), plane));
    let first = planes.next()?;
    if first.0 > 0.0 && first.1.share() > DOMINANT_SHARE {
        return Some(first.1);
    }
    Some(planes.fold(first, |best, other| if other.0 > best.0 { other } else { best }).1)
}

/// The plane that the masked object stands on, if it is in view.
pub fn support_under_mask(frame: &Frame, mask: &Image<Id>, rng: &mut Rng) -> Option<Support> {
    let points: Vec<Vec3> = frame
        .camera()
        .rect()
        .pixels(4)
        .filter(|&pixel| mask[pixel] != 0)
        .filter_map(|pixel| frame.point(pixel))
        .collect();
    let share_below = |plane: &Support, height: f32| {
        points.iter().filter(|point| plane.height(point) < height).count() as f32 / points.len() as f32
    };
    // A few stray points of a mask may lie anywhere.
    let bears = |plane: &Support| share_below(plane, -MAT) < 0.05 && share_below(plane, 2.5 * MAT) > 0.02;
    largest_planes(frame, Some(mask), rng).find(bears)
}

/// The things that stand on a support, whole and in view, among the pixels that have no label.
pub fn standing_clusters(scene: &Scene, labels: Option<&Image<Id>>) -> Vec<Cluster> {
    let samples = PlaneSamples::of(scene.frame, labels);
    let mut found = Vec::new();
    for support in scene.supports {
        let Some(ground @ Ground { stride, .. }) = Ground::new(scene, support, &samples) else { continue };
        let (mut above, camera) = (Vec::new(), scene.frame.camera());
        for y in (0..camera.height).step_by(stride) {
            for (x, &depth) in scene.frame.depth().row(y).iter().enumerate().step_by(stride) {
                let (pixel, point) = ((x, y), camera.point(x, y, depth));
                if ground.is_under(&point) && labels.is_none_or(|labels| labels[pixel] == 0) && !scene.is_flying(pixel)
                {
                    above.push((pixel, point));
                }
            }
        }
        let objects =
            euclidean_clusters(scene, &support.up, stride, &above).into_iter().filter(|cluster| ground.bears(cluster));
        found.extend(objects.map(|cluster| cluster.filled_in(scene, stride)));
    }
    found
}

/// The part of a support's plane that was really seen.
struct Ground<'a> {
    scene: &'a Scene<'a>,
    support: &'a Support,
    /// Pixels between points that are [`PITCH`] apart at its median depth.
    stride: usize,
    /// Nothing deeper than this can stand on it.
    reach: f32,
}

impl<'a> Ground<'a> {
    fn new(scene: &'a Scene, support: &'a Support, samples: &PlaneSamples) -> Option<Self> {
        let mut depths: Vec<f32> =
            samples.points.iter().filter(|point| support.holds(point)).map(|point| point.z).collect();
        depths.sort_by(f32::total_cmp);
        let stride = (PITCH / scene.frame.camera().footprint(*depths.get(depths.len() / 2)?)) as usize;
        Some(Self {
            scene,
            support,
            stride: stride.clamp(2, 6),
            reach: depths[depths.len() * 95 / 100] + 2.0 * MAX_RADIUS,
        })
    }

    /// Keeps a little more than [`MAX_HEIGHT`], so that a cluster which goes on upwards shows it.
    #[inline(always)]
    fn is_under(&self, point: &Vec3) -> bool {
        let height = self.support.height(point);
        point.z > 0.0
            && point.z < self.reach
            && height > 0.0
            && height < 1.1 * MAX_HEIGHT
            && !self.support.holds_within(point, CLEARANCE)
    }

    fn bears(&self, cluster: &Cluster) -> bool {
        let (pixels, centroid) = (cluster.pixels.len() * self.stride.pow(2), cluster.centroid());
        if pixels < MIN_PIXELS || pixels as f32 * self.scene.frame.camera().footprint(centroid.z).powi(2) < MIN_AREA {
            return false;
        }
        let top = cluster.points.iter().map(|point| self.support.height(point)).fold(0.0, f32::max);
        // Its pose can only be measured if most of it is clear of the support.
        self.support.height(&centroid) > 0.004 + 4.0 * self.support.height_sigma(centroid.z)
            && top < MAX_HEIGHT
            && cluster.radius() < MAX_RADIUS
            && !self.leaves_view(cluster)
            && !self.floats(cluster)
            && self.surrounds(cluster, &centroid, top)
    }

    /// The height of what the camera saw in the direction of `place`.
    fn height_seen_at(&self, place: &Vec3) -> Option<f32> {
        Some(self.support.height(&self.scene.frame.point(self.scene.frame.camera().pixel(place)?)?))
    }

    /// An object hides the space below itself, even when it hides its own foot. Under an arm the camera sees the table.
    fn floats(&self, cluster: &Cluster) -> bool {
        let over_air = |point: &&Vec3| {
            let height = self.support.height(point);
            height > 2.0 * MAT
                && self.height_seen_at(&(*point - self.support.up * height / 2.0)).is_some_and(|seen| seen < MAT / 2.0)
        };
        let low = cluster.points.iter().map(|point| self.support.height(point)).fold(f32::MAX, f32::min);
        low > 3.0 * cluster.radius() || 2 * cluster.points.iter().filter(over_air).count() > cluster.points.len()
    }

    /// Arms and furniture go on beyond the image.
    fn leaves_view(&self, cluster: &Cluster) -> bool {
        let depths = self.scene.frame.depth();
        let (width, height) = (depths.width(), depths.height());
        let band = (BLIND_BAND * width as f32) as usize;
        let near = |pixel: Pixel, room: usize, step: fn(Pixel, usize) -> Pixel| {
            room < band && (self.stride + 1..=room).all(|count| depths[step(pixel, count)] == 0.0)
        };
        cluster.pixels.iter().any(|&(x, y)| {
            near((x, y), x, |(x, y), n| (x - n, y))
                || near((x, y), width - 1 - x, |(x, y), n| (x + n, y))
                || near((x, y), y, |(x, y), n| (x, y - n))
                || near((x, y), height - 1 - y, |(x, y), n| (x, y + n))
        })
    }

    /// The plane goes on past the table's edge, where it cuts through chairs and walls that it does not bear.
    fn surrounds(&self, cluster: &Cluster, centroid: &Vec3, top: f32) -> bool {
        let up = self.support.up;
        let radius = cluster.points.iter().map(|point| (point - centroid).cross(&up).norm()).fold(0.0, f32::max);
        let (foot, outward) =
            (centroid - up * self.support.height(centroid), up.cross(&Vec3::ith(up.iamin(), 1.0)).normalize());
        let (mut places, mut solid, mut void) = (0, 0, 0);
        for (step, margin) in (0..16).flat_map(|step| SURROUND.map(|margin| (step, margin))) {
            let place = foot + Rotation3::new(up * step as f32 * TAU / 16.0) * outward * (radius + margin);
            let seen = self.height_seen_at(&place);
            places += 1;
            solid += usize::from(seen.is_some_and(|height| height.abs() < MAT));
            void += usize::from(seen.is_some_and(|height| height < -MAT));
        }
        // At a table's corner a quarter of the ring is solid, and in clutter most of it is hidden. But stereo cameras
        // raise a low ridge along a table's edge, so something flat has to be well away from it.
        8 * solid >= places && if top > 1.5 * MAT { 3 * solid >= void } else { solid >= 4 * void }
    }
}
