//! Simulated scenes in the BOP layout.

use super::folder::{Contents, OutputFolder};
use crate::error::{About, FileError};
use crate::read::folder::bop::BopCamera;
use keepsight_core::{Frame, Id, Image, Pose};
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;

const CAMERAS: &str = "scene_camera.json";
const POSES: &str = "scene_gt.json";
const CONTENTS: Contents = Contents {
    marker: ".keepsight-simulation",
    files: &[CAMERAS, POSES],
    numbered: &[("depth", "png"), ("rgb", "jpg"), ("true_labels", "png")],
};

/// What a simulated frame really shows.
#[derive(Clone, Copy, Debug)]
pub struct Truth<'a> {
    /// Each pixel's object, counted from 1.
    pub labels: &'a Image<Id>,
    /// The pose of each object's mesh.
    pub camera_from_models: &'a [Pose],
}

#[derive(Serialize)]
struct BopPose {
    obj_id: usize,
    #[serde(rename = "cam_R_m2c")]
    rotation: [f64; 9],
    #[serde(rename = "cam_t_m2c")]
    translation_mm: [f64; 3],
}

/// Writes frames and their truth as a BOP scene.
pub struct BopWriter {
    folder: OutputFolder,
    cameras: BTreeMap<usize, BopCamera>,
    poses: BTreeMap<usize, Vec<BopPose>>,
}

impl BopWriter {
    /// Starts a scene in `folder`, in place of any earlier simulated one.
    pub fn create(folder: &Path) -> Result<Self, FileError> {
        Ok(Self { folder: OutputFolder::claim(folder, &CONTENTS)?, cameras: BTreeMap::new(), poses: BTreeMap::new() })
    }

    /// Adds the next image.
    pub fn write(&mut self, frame: &Frame, truth: Truth) -> Result<(), FileError> {
        let (number, camera) = (self.cameras.len(), frame.camera());
        self.folder.write_png(
            &format!("depth/{number:06}.png"),
            &frame.depth().map(|metres| (1000.0 * metres).round() as u16),
        )?;
        self.folder.write_png(&format!("true_labels/{number:06}.png"), truth.labels)?;
        if let Some(colour) = frame.colour() {
            self.folder.write_jpeg(&format!("rgb/{number:06}.jpg"), colour)?;
        }
        let (rotation, translation_mm) = frame.world_from_camera().map(|pose| in_bop_form(&pose.inverse())).unzip();
        let matrix = Some(vec![camera.fx, 0.0, camera.cx, 0.0, camera.fy, camera.cy, 0.0, 0.0, 1.0]);
        self.cameras.insert(number, BopCamera { matrix, depth_scale: Some(1.0), rotation, translation_mm });
        let poses = (1..).zip(truth.camera_from_models.iter().map(in_bop_form));
        let poses = poses.map(|(obj_id, (rotation, translation_mm))| BopPose { obj_id, rotation, translation_mm });
        self.poses.insert(number, poses.collect());
        Ok(())
    }

    /// Writes the calibration and the true poses.
    pub fn finish(self) -> Result<(), FileError> {
        self.folder.write(POSES, &serde_json::to_vec(&self.poses).about(POSES.as_ref())?)?;
        self.folder.write(CAMERAS, &serde_json::to_vec(&self.cameras).about(CAMERAS.as_ref())?)
    }
}

/// The rotation row by row, and the translation in millimetres.
fn in_bop_form(pose: &Pose) -> ([f64; 9], [f64; 3]) {
    let rotation = pose.rotation.to_rotation_matrix();
    (std::array::from_fn(|index| rotation[(index / 3, index % 3)]), (1000.0 * pose.translation.vector).into())
}
