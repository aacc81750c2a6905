//! Makes views: finds the one object that a frame is about.

use crate::{Frame, Id, Image};
use keepsight_core::random;
use keepsight_geometry::{Cluster, Scene, find_supports, standing_clusters, support_under_mask};
use keepsight_identify::{Unusable, View};
use nalgebra::Point3;

/// A cluster with this many times the pixels of any other is the object, and the rest are crumbs.
const DOMINANCE: usize = 4;
/// How far drifting odometry may move the object between two views.
const DRIFT: f64 = 0.1;

/// Stays on one object from frame to frame.
#[derive(Debug, Default)]
pub struct Finder {
    /// Where the object was last seen, in the odometry's world.
    place: Option<Point3<f64>>,
    mask: Image<Id>,
}

impl Finder {
    /// The object that the frame's mask marks, or else the one that stands on the support.
    pub fn view<'a>(&'a mut self, frame: &'a Frame) -> Result<View<'a>, Unusable> {
        let rng = &mut random::stream(0, 0, 0);
        if let Some(mask) = frame.mask() {
            return Ok(View { support: support_under_mask(frame, mask, rng), ..View::new(frame, mask) });
        }
        let supports = find_supports(frame, None, rng);
        let scene = Scene::new(frame, &supports);
        let place = |cluster: &Cluster| Some(frame.world_from_camera()? * Point3::from(cluster.centroid().cast()));
        let mut clusters = standing_clusters(&scene, None);
        clusters.retain(|cluster| {
            place(cluster)
                .zip(self.place)
                .is_none_or(|(now, before)| (now - before).norm() < DRIFT + f64::from(cluster.radius()))
        });
        let largest = clusters.iter().map(|cluster| cluster.pixels.len()).max().unwrap_or(0);
        clusters.retain(|cluster| DOMINANCE * cluster.pixels.len() > largest);
        let [cluster] = &clusters[..] else {
            return Err(if clusters.is_empty() { Unusable::Absent } else { Unusable::Several(clusters.len()) });
        };
        (self.place, self.mask) = (place(cluster), keepsight_track::mask_of(&scene, cluster));
        Ok(View { support: scene.support_under(&cluster.centroid()).copied(), ..View::new(frame, &self.mask) })
    }
}
