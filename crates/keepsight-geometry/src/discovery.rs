//! Finding objects: remove the support, cluster what is left, and keep the clusters that stand on it.

use crate::cluster::euclidean_clusters;
use crate::support::PlaneSamples;
use crate::{Cluster, Pixel, Scene, Support};
use keepsight_core::random::Rng;
use keepsight_core::{Frame, Id, Image, Vec3};

/// A room shows a table, a floor and a wall or two.
const CANDIDATE_PLANES: usize = 4;
/// The distance between the points that are clustered: under a voxel, so that a surface leaves none empty.
const PITCH: f32 = 0.004;
/// Whatever reaches higher above its support, or further from its own centre, is a person or furniture.
const MAX_HEIGHT: f32 = 0.45;
const MAX_RADIUS: f32 = 0.3;
/// With fewer pixels than this, or less area (2 cm by 2 cm), a pose cannot be measured.
const MIN_PIXELS: usize = 100;
const MIN_AREA: f32 = 0.0004;
/// The width of the ring round an object in which its support must show, and the share of it that must.
const SURROUND: f32 = 0.06;
const MIN_SURROUNDED: f32 = 0.2;
/// Registration leaves a band without depth along an image's sides, up to this share of its width.
const BLIND_BAND: f32 = 0.1;

/// The plane in view that has the most objects standing on it, or the largest if none has any.
pub fn find_support(frame: &Frame, labels: Option<&Image<Id>>, rng: &mut Rng) -> Option<Support> {
    // By the root of each object's area: several small things say more than one large one, such as a chair.
    let evidence = |support: &Support| -> f32 {
        let clusters = standing_clusters(&Scene::new(frame, std::slice::from_ref(support)), None);
        clusters.iter().map(|cluster| (cluster.pixels.len() as f32).sqrt()).sum()
    };
    let planes = Support::largest(frame, labels, CANDIDATE_PLANES, rng);
    planes
        .into_iter()
        .rev()
        .map(|plane| (evidence(&plane), plane))
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|best| best.1)
}

/// The things that stand on a support, whole and in view, among the pixels that have no label.
pub fn standing_clusters(scene: &Scene, labels: Option<&Image<Id>>) -> Vec<Cluster> {
    let samples = PlaneSamples::of(scene.frame, labels);
    let mut found = Vec::new();
    for support in scene.supports {
        let ground = Ground::new(scene, support, &samples);
        let Some(stride) = ground.stride() else { continue };
        let mut above = Vec::new();
        scene.frame.camera().rect().pixels(stride).for_each(|pixel| {
            if let Some(point) = scene.frame.point(pixel)
                && ground.is_under(&point)
                && !scene.on_support(&point)
                && labels.is_none_or(|labels| labels[pixel] == 0)
                && !is_edge(scene, pixel)
            {
                above.push((pixel, point));
            }
        });
        let objects = euclidean_clusters(&above).into_iter().filter(|cluster| ground.bears(cluster, stride));
        found.extend(objects.map(|cluster| cluster.filled_in(scene, stride)));
    }
    found
}

/// Pixels beside a step in depth hang between two surfaces, and would chain them into one cluster.
fn is_edge(scene: &Scene, (x, y): Pixel) -> bool {
    let (depths, rect) = (scene.frame.depth(), scene.frame.camera().rect());
    let (depth, limit) = (depths[(x, y)], scene.largest_step(depths[(x, y)]));
    let neighbours = [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)];
    neighbours.into_iter().any(|near| rect.contains(near) && depths[near] > 0.0 && (depths[near] - depth).abs() > limit)
}

/// The part of a support's plane that was really seen.
struct Ground<'a> {
    scene: &'a Scene<'a>,
    support: &'a Support,
    /// Points on it, each with the area that it stands for.
    tiles: Vec<(Vec3, f32)>,
    /// Nothing deeper than this can stand on it.
    reach: f32,
}

impl<'a> Ground<'a> {
    fn new(scene: &'a Scene, support: &'a Support, samples: &PlaneSamples) -> Self {
        let area = |point: &Vec3| {
            (samples.stride as f32 * scene.frame.camera().footprint(point.z)).powi(2) * point.z / support.camera_height
        };
        let tiles: Vec<_> = samples.points.iter().filter(|p| support.holds(p)).map(|p| (*p, area(p))).collect();
        let reach = tiles.iter().map(|(point, _)| point.z).fold(0.0, f32::max) + MAX_RADIUS;
        Self { scene, support, tiles, reach }
    }

    /// Pixels between points that are [`PITCH`] apart at the support's mean depth.
    fn stride(&self) -> Option<usize> {
        let depth = self.tiles.iter().map(|(point, _)| point.z).sum::<f32>() / self.tiles.len() as f32;
        depth.is_finite().then(|| ((PITCH / self.scene.frame.camera().footprint(depth)) as usize).clamp(1, 8))
    }

    /// Keeps a little more than [`MAX_HEIGHT`], so that a cluster which goes on upwards shows it.
    fn is_under(&self, point: &Vec3) -> bool {
        point.z < self.reach && (0.0..1.1 * MAX_HEIGHT).contains(&self.support.height(point))
    }

    fn bears(&self, cluster: &Cluster, stride: usize) -> bool {
        let (pixels, centroid) = (cluster.pixels.len() * stride.pow(2), cluster.centroid());
        if pixels < MIN_PIXELS || pixels as f32 * self.scene.frame.camera().footprint(centroid.z).powi(2) < MIN_AREA {
            return false;
        }
        let heights = cluster.points.iter().map(|point| self.support.height(point));
        let (low, high) = heights.fold((f32::MAX, 0.0f32), |(low, high), height| (low.min(height), high.max(height)));
        let radius = cluster.radius();
        // From above, an object hides its own foot, but by no more than it is wide.
        let stands = low < radius.max(0.02);
        let stands_out = high > 0.004 + 6.0 * self.support.height_sigma(centroid.z);
        stands
            && stands_out
            && high < MAX_HEIGHT
            && radius < MAX_RADIUS
            && !self.leaves_view(cluster, stride)
            && self.surrounds(cluster, &centroid)
    }

    /// Arms and furniture go on beyond the image.
    fn leaves_view(&self, cluster: &Cluster, stride: usize) -> bool {
        let depths = self.scene.frame.depth();
        let (width, height) = (depths.width(), depths.height());
        let band = (BLIND_BAND * width as f32) as usize;
        let near = |pixel: Pixel, room: usize, step: fn(Pixel, usize) -> Pixel| {
            room < band && (stride + 1..=room).all(|count| depths[step(pixel, count)] == 0.0)
        };
        cluster.pixels.iter().any(|&(x, y)| {
            near((x, y), x, |(x, y), n| (x - n, y))
                || near((x, y), width - 1 - x, |(x, y), n| (x + n, y))
                || near((x, y), y, |(x, y), n| (x, y - n))
                || near((x, y), height - 1 - y, |(x, y), n| (x, y + n))
        })
    }

    /// The plane goes on past the table's edge, where it cuts through chairs and walls that it does not bear.
    fn surrounds(&self, cluster: &Cluster, centroid: &Vec3) -> bool {
        let apart = |point: &Vec3| (point - centroid).cross(&self.support.up).norm();
        let inner = cluster.points.iter().map(apart).fold(0.0, f32::max);
        let outer = inner + SURROUND;
        let seen: f32 = self.tiles.iter().filter(|(point, _)| apart(point) < outer).map(|(_, area)| area).sum();
        seen > MIN_SURROUNDED * std::f32::consts::PI * (outer * outer - inner * inner)
    }
}
