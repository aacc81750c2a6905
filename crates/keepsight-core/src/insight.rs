//! Why an identifier believes what it does, and what a library can tell apart.

use crate::{Image, Portrait, Pose, Vec3};

/// A portrait with its heat kernel.
#[derive(Clone, Debug)]
pub struct Study {
    /// The picture.
    pub portrait: Portrait,
    /// Each pixel's temperature at t = 1 / λ₂, over the final one; NaN off the object.
    pub heat: Image<f32>,
    /// The same at even steps round the boundary.
    pub profile: Vec<f32>,
}

/// A direction from an object to a camera, about the object's upright axis.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Bearing {
    /// Anticlockwise from the model's x axis, or its y axis if x is up; from 0 to 360.
    pub azimuth_deg: f32,
    /// Upwards.
    pub elevation_deg: f32,
}

impl Bearing {
    /// Of a camera that looks along `gaze`. Both that and `up` are in the model's frame.
    pub fn of(gaze: &Vec3, up: &Vec3) -> Self {
        let north = up.cross(&Vec3::x()).try_normalize(0.1).unwrap_or_else(Vec3::z);
        let azimuth = (-gaze.dot(&north)).atan2(-gaze.dot(&north.cross(up)));
        Self { azimuth_deg: azimuth.to_degrees().rem_euclid(360.0), elevation_deg: gaze.angle(up).to_degrees() - 90.0 }
    }
}

/// The latest view, as the identifier saw it.
#[derive(Clone, Debug)]
pub struct Insight {
    /// The view.
    pub seen: Study,
    /// The likeliest object's stored view that it is nearest to.
    pub stored: Option<Study>,
    /// Where the camera may be: an object's name, the bearing from it, and the probability of both.
    pub bearings: Vec<(String, Bearing, f32)>,
    /// The middle of what was seen, in the world, with z upwards.
    pub world_from_spot: Pose,
}

/// What one library can tell apart.
#[derive(Clone, Debug)]
pub struct Atlas {
    /// Each object, in the library's order.
    pub objects: Vec<AtlasObject>,
    /// Stored views in rings round some of the objects, object by object and by rising azimuth.
    pub ring: Vec<RingView>,
    /// By the published descriptor, how probably the view of each row is taken for that of each column.
    pub confusion: Image<f32>,
}

/// One object of an [`Atlas`].
#[derive(Clone, Debug)]
pub struct AtlasObject {
    /// Its name.
    pub name: String,
    /// The sides of its box.
    pub size: [f32; 3],
    /// How many views are stored.
    pub views: usize,
    /// A few from all round.
    pub thumbnails: Vec<Portrait>,
    /// The views that were tried, and for each the other objects that the default method found to fit it.
    pub trials: Vec<(Bearing, Vec<usize>)>,
}

/// One stored view in an [`Atlas`].
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct RingView {
    /// Its object's place in the library.
    pub object: usize,
    /// Where it was taken from.
    pub bearing: Bearing,
    /// Its descriptor's place in the Isomap.
    pub place: [f32; 2],
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_camera_above_the_y_axis_is_a_quarter_turn_round() {
        let Bearing { azimuth_deg, elevation_deg } = Bearing::of(&Vec3::new(0.0, -1.0, -1.0), &Vec3::z());
        assert!((azimuth_deg - 90.0).abs() < 1e-3 && (elevation_deg - 45.0).abs() < 1e-3);
    }
}
