//! Finding objects: take away the room's planes, cut what is left at its creases and steps, put back together what
//! could not stand by itself, and keep what stands on a support.

mod bodies;
mod bridges;
mod cells;
mod ground;
mod parts;
mod pieces;
mod planes;
mod verdict;

use crate::{Cluster, Scene};
use bodies::Bodies;
use cells::Cells;
use ground::Ground;
use keepsight_core::{Id, Image};
pub use planes::{find_supports, further_supports, support_under_mask};

/// Why something in view is not taken for an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flaw {
    /// It goes on past the side of the image.
    LeavesView,
    /// It is the size of a person or of furniture.
    TooLarge,
    /// It is too small or too low to measure.
    TooSmall,
    /// Nothing bears it.
    Floats,
}

/// One connected thing in view that is not a plane of the room.
#[derive(Clone, Debug)]
pub struct Thing {
    /// Its surface, at every `stride`-th pixel.
    sparse: Cluster,
    stride: usize,
    /// `None` if it is an object.
    pub flaw: Option<Flaw>,
}

impl Thing {
    /// Its surface, at every pixel.
    pub fn cluster(&self, scene: &Scene) -> Cluster {
        self.sparse.filled_in(scene, self.stride)
    }

    /// About how many pixels it covers.
    pub fn pixels(&self) -> usize {
        self.sparse.pixels.len() * self.stride.pow(2)
    }
}

/// Everything among the pixels that have no label, objects or not.
pub fn things(scene: &Scene, labels: Option<&Image<Id>>) -> Vec<Thing> {
    let ground = Ground::new(scene, labels);
    let heaps = ground.heaps(labels);
    let cells = Cells::of(scene, ground.stride, &heaps);
    let mut bodies = Bodies::new(&cells, &ground, &pieces::cut(&cells));
    bodies.join_occluded();
    bodies.attach_parts();
    bodies.into_things()
}

/// The things that stand on a support, whole and in view, among the pixels that have no label.
pub fn standing_clusters(scene: &Scene, labels: Option<&Image<Id>>) -> Vec<Cluster> {
    things(scene, labels).iter().filter(|thing| thing.flaw.is_none()).map(|thing| thing.cluster(scene)).collect()
}
