//! BOP's `scene_camera.json`.

use super::{depth_file, series};
use crate::error::{About, Result};
use crate::read::calibration::rigid_pose;
use crate::read::capture::{Capture, Placement};
use crate::read::lens::{Lens, Rig};
use crate::read::text::read_text;
use nalgebra::{Matrix3, Vector3};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

/// One image's record.
#[derive(Serialize, Deserialize)]
pub struct BopCamera {
    #[serde(rename = "cam_K")]
    pub matrix: Option<Vec<f32>>,
    /// Millimetres for each unit of the depth image.
    pub depth_scale: Option<f32>,
    #[serde(rename = "cam_R_w2c", skip_serializing_if = "Option::is_none")]
    pub rotation: Option<[f64; 9]>,
    #[serde(rename = "cam_t_w2c", skip_serializing_if = "Option::is_none")]
    pub translation_mm: Option<[f64; 3]>,
}

pub fn add_cameras(path: &Path, captures: &mut [Capture]) -> Result<()> {
    let cameras: BTreeMap<u64, BopCamera> = serde_json::from_str(&read_text(path)?)
        .map_err(|error| format!("{error}; it must map each image's number to its cam_K and depth_scale"))
        .about(path)?;
    for capture in captures {
        let Some((number, camera)) =
            series::count(depth_file(capture)).and_then(|number| cameras.get_key_value(&number))
        else {
            continue;
        };
        let lens = camera
            .matrix
            .as_ref()
            .map(|matrix| Lens::from_matrix(&Vec::from_iter(matrix.iter().copied().map(f64::from))));
        capture.rig = lens.transpose().about(path)?.map(Rig::from);
        capture.unit.stated = camera.depth_scale.map(|millimetres| millimetres / 1000.0);
        if let (Some(rows), Some(translation_mm)) = (camera.rotation, camera.translation_mm) {
            let pose = rigid_pose(Matrix3::from_row_slice(&rows), Vector3::from(translation_mm) / 1000.0);
            let pose =
                pose.ok_or(format!("cam_R_w2c of image {number} is not a rotation; mend or remove it")).about(path)?;
            capture.placement = Placement::Odometry(pose.inverse());
        }
    }
    Ok(())
}
