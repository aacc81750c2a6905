//! How a user says which object is meant.

use crate::{Pose, Vec3};
use serde::{Deserialize, Serialize};

/// One object in one image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "a pick is a pixel (x, y), or a box (left, top, right, bottom), of whole numbers")]
pub enum Pick {
    /// The one at this column and row.
    Point([usize; 2]),
    /// The one in this block: its left column, top row, right column and bottom row.
    Box([usize; 4]),
}

impl std::fmt::Display for Pick {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Point([x, y]) => write!(out, "the point {x},{y}"),
            Self::Box([left, top, right, bottom]) => write!(out, "the box {left},{top},{right},{bottom}"),
        }
    }
}

/// The box in which objects are looked for, along the axes of the world frame.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f64; 6]", into = "[f64; 6]")]
pub struct Workspace([f64; 6]);

impl Workspace {
    /// Whether it holds a point of the camera frame.
    pub fn holds(&self, world_from_camera: &Pose, point: &Vec3) -> bool {
        let place = world_from_camera.transform_point(&point.cast().into());
        (0..3).all(|axis| (self.0[axis]..=self.0[axis + 3]).contains(&place[axis]))
    }
}

impl TryFrom<[f64; 6]> for Workspace {
    type Error = &'static str;

    /// From the least x, y and z, and then the greatest.
    fn try_from(corners: [f64; 6]) -> Result<Self, Self::Error> {
        let is_box = (0..3).all(|axis| corners[axis] < corners[axis + 3]);
        is_box.then_some(Self(corners)).ok_or("a workspace is the least x, y and z, and then the greatest x, y and z")
    }
}

impl From<Workspace> for [f64; 6] {
    fn from(workspace: Workspace) -> Self {
        workspace.0
    }
}
