//! Makes views: finds the one object that a frame is about.

use crate::{Frame, Id, Image, Pick, PickError, Pose, Workspace};
use keepsight_core::colour::Blend;
use keepsight_core::random;
use keepsight_geometry::{Absence, Cluster, Scene, find_supports, picked, standing_clusters, support_under_mask};
use keepsight_identify::{Unusable, View};
use nalgebra::Point3;

/// A cluster with this many times the pixels of any other is the object, and the rest are crumbs.
const DOMINANCE: usize = 4;
/// How far drifting odometry may move the object between two views.
const DRIFT: f32 = 0.1;
/// Among several clusters, the object must have this much of its colour and size, and lead the next by this much.
const MIN_LIKENESS: f32 = 0.5;
const LEAD: f32 = 0.15;

/// Which of several objects a recording is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize)]
pub struct Focus {
    /// The one that this marks in the first frame.
    pub pick: Option<Pick>,
    /// The one in this box. Without odometry the world frame is each frame's camera.
    pub workspace: Option<Workspace>,
}

/// A mask of a frame with one object for each pick, numbered from 1. With it a [`Tracker`](crate::Tracker) follows only those.
pub fn mask_of_picks(frame: &Frame, picks: &[Pick]) -> Result<Image<Id>, PickError> {
    let (supports, mut mask) = (find_supports(frame, None, &mut random::stream(0, 0, 0)), frame.depth().map(|_| 0));
    let scene = Scene::new(frame, &supports);
    for (&pick, id) in picks.iter().zip(1..=Id::MAX) {
        keepsight_track::mark(&scene, &picked(&scene, &mask, pick)?, id, &mut mask);
    }
    Ok(mask)
}

/// What a cluster is known by in the next view.
#[derive(Clone, Copy, Debug)]
struct Glimpse {
    /// In the odometry's world.
    place: Option<Point3<f64>>,
    radius: f32,
    blend: Blend,
}

impl Glimpse {
    fn of(scene: &Scene, cluster: &Cluster) -> Self {
        let place = scene.frame.world_from_camera().map(|pose| pose * Point3::from(cluster.centroid().cast()));
        Self { place, radius: cluster.radius(), blend: cluster.blend(scene) }
    }

    /// Up to 1, for how well `now` goes on from this; `None` if it is elsewhere.
    fn likeness(&self, now: &Self) -> Option<f32> {
        let moved = self
            .place
            .zip(now.place)
            .map_or(0.0, |(then, now_at)| (then - now_at).norm() as f32 / (DRIFT + now.radius));
        let size = (self.radius / now.radius).min(now.radius / self.radius).sqrt();
        (moved < 1.0).then(|| self.blend.likeness(&now.blend) * size * (1.0 - moved * moved))
    }
}

/// Stays on one object from frame to frame.
#[derive(Debug, Default)]
pub struct Finder {
    focus: Focus,
    last: Option<Glimpse>,
    /// Whether the object has been seen among others. If not, whatever stands alone is the object.
    has_rivals: bool,
    mask: Image<Id>,
}

impl Finder {
    pub fn new(focus: Focus) -> Self {
        Self { focus, ..Self::default() }
    }

    /// The object that the frame's mask marks, or else the one that stands on a support.
    pub fn view<'a>(&'a mut self, frame: &'a Frame) -> Result<View<'a>, Unusable> {
        let rng = &mut random::stream(0, 0, 0);
        if let Some(mask) = frame.mask() {
            return Ok(View { support: support_under_mask(frame, mask, rng), ..View::new(frame, mask) });
        }
        let supports = find_supports(frame, None, rng);
        let scene = Scene::new(frame, &supports);
        self.mask = frame.depth().map(|_| 0);
        let cluster = match self.focus.pick.filter(|_| self.last.is_none()) {
            Some(pick) => {
                self.has_rivals = true;
                picked(&scene, &self.mask, pick)?
            }
            None => self.choose(&scene)?,
        };
        self.last = Some(Glimpse::of(&scene, &cluster));
        keepsight_track::mark(&scene, &cluster, 1, &mut self.mask);
        Ok(View { support: scene.support_under(&cluster.centroid()).copied(), ..View::new(frame, &self.mask) })
    }

    fn choose(&mut self, scene: &Scene) -> Result<Cluster, Unusable> {
        let (mut clusters, world_from_camera) =
            (standing_clusters(scene, None), scene.frame.world_from_camera().copied().unwrap_or(Pose::identity()));
        clusters.retain(|cluster| {
            self.focus.workspace.is_none_or(|space| space.holds(&world_from_camera, &cluster.centroid()))
        });
        let largest = clusters
            .iter()
            .map(|cluster| cluster.pixels.len())
            .max()
            .ok_or_else(|| Unusable::Absent(Absence::of(scene)))?;
        clusters.retain(|cluster| self.has_rivals || DOMINANCE * cluster.pixels.len() > largest);
        self.has_rivals |= self.last.is_some() && clusters.len() > 1;
        let likeness =
            |cluster: &Cluster| self.last.map_or(Some(1.0), |last| last.likeness(&Glimpse::of(scene, cluster)));
        let mut ranked =
            Vec::from_iter(clusters.into_iter().map(|cluster| (likeness(&cluster).unwrap_or(f32::MIN), cluster)));
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        if ranked[0].0 >= if self.has_rivals { MIN_LIKENESS } else { 0.0 } {
            let best = ranked[0].0;
            ranked.retain(|(likeness, _)| *likeness > best - LEAD);
        } else if self.focus.pick.is_some() || ranked.len() == 1 {
            return Err(Unusable::Gone);
        }
        if ranked.len() > 1 {
            return Err(Unusable::Several(ranked.iter().map(|(_, cluster)| cluster.middle()).collect()));
        }
        Ok(ranked.swap_remove(0).1)
    }
}
