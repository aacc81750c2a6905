//! The thing that a user points at. It need not pass for an object, since the user knows better.

use super::ground::Ground;
use super::{Thing, things_in};
use crate::{Cluster, Scene};
use keepsight_core::{Id, Image, Pick, Rect};

/// How far a point may miss, as at an edge or on a shiny spot.
const SLACK_PX: usize = 8;
/// A thing whose block fills this much of a box is all that the box means.
const FILLS: f32 = 0.7;

/// Why a pick marks no object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PickError {
    /// It is not in the image.
    #[error("{0} is not in the image, which is {1} by {2} pixels")]
    Outside(Pick, usize, usize),
    /// Only a support or missing depth is there.
    #[error("{0} has nothing that rises from the table or wall and has depth; point at the object's middle")]
    Empty(Pick),
    /// Another pick or a track has that object.
    #[error("{0} is on object {1}, which is followed already")]
    Taken(Pick, Id),
}

/// The cluster that `pick` means, among the pixels that have no label.
pub fn picked(scene: &Scene, labels: &Image<Id>, pick: Pick) -> Result<Cluster, PickError> {
    let image = scene.frame.camera().rect();
    let corners = match pick {
        Pick::Point([x, y]) => [(x, y); 2],
        Pick::Box([left, top, right, bottom]) => {
            [(left.min(right), top.min(bottom)), (left.max(right).min(image.right), top.max(bottom).min(image.bottom))]
        }
    };
    if !image.contains(corners[0]) {
        return Err(PickError::Outside(pick, image.right, image.bottom));
    }
    let (rect, ground) = (Rect::around(corners).overlap(&image), Ground::new(scene, Some(labels)));
    let centre = (rect.left.midpoint(rect.right), rect.top.midpoint(rect.bottom));
    if labels[centre] != 0 && matches!(pick, Pick::Point(_)) {
        return Err(PickError::Taken(pick, labels[centre]));
    }
    let things = things_in(&ground, &ground.clusters(Some(labels), |_| true));
    let found = match pick {
        Pick::Point(_) => {
            let distance = |thing: &Thing| {
                thing.sparse.pixels.iter().map(|(x, y)| x.abs_diff(centre.0).max(y.abs_diff(centre.1))).min()
            };
            things
                .iter()
                .min_by_key(|thing| distance(thing))
                .filter(|thing| distance(thing) <= Some(SLACK_PX))
                .map(|thing| thing.cluster(scene))
        }
        Pick::Box(_) => in_box(scene, &things, &rect),
    };
    found.ok_or(if labels[centre] == 0 { PickError::Empty(pick) } else { PickError::Taken(pick, labels[centre]) })
}

/// The largest thing that lies mostly in the box, with its neighbours there if it does not fill it. If none does, the
/// box cuts one out.
fn in_box(scene: &Scene, things: &[Thing], rect: &Rect) -> Option<Cluster> {
    let inside = |thing: &Thing| thing.sparse.pixels.iter().filter(|&&pixel| rect.contains(pixel)).count();
    let is_within = |thing: &Thing, percent: usize| 100 * inside(thing) > percent * thing.sparse.pixels.len();
    let is_large = |thing: &Thing| 10 * inside(thing) * thing.stride.pow(2) > rect.area();
    let main = things.iter().max_by_key(|thing| (is_within(thing, 60) && is_large(thing), inside(thing)))?;
    let fills = main.sparse.rect().overlap(rect).area() as f32 > FILLS * rect.area() as f32;
    let others = things
        .iter()
        .filter(|other| !fills && !std::ptr::eq(*other, main) && other.heap == main.heap && is_within(other, 90));
    let pixels = others.chain([main]).flat_map(|thing| thing.cluster(scene).pixels);
    let is_whole = is_within(main, 90);
    Cluster::of(scene, pixels.filter(|&pixel| is_whole || rect.contains(pixel)))
}
