//! Camera calibration files.

use super::text::{content_lines, read_text};
use crate::error::{About, FileError, Result};
use keepsight_core::Camera;
use serde::Deserialize;
use std::path::Path;

/// A pinhole calibration, before the image's size is known.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Intrinsics {
    pub fx: f32,
    pub fy: f32,
    pub cx: f32,
    pub cy: f32,
}

impl Intrinsics {
    /// From a 3x3 camera matrix, row by row.
    pub fn from_matrix(numbers: &[f32]) -> std::result::Result<Self, String> {
        match *numbers {
            [fx, _, cx, 0.0, fy, cy, 0.0, 0.0, 1.0] => Ok(Self { fx, fy, cx, cy }),
            _ => Err(format!(
                "{numbers:?} is not a camera matrix; write its three rows as \"fx 0 cx\", \"0 fy cy\" and \"0 0 1\""
            )),
        }
    }

    /// Reads a `cam_K.txt`, or a JSON object with fx, fy, cx and cy such as BOP's `camera.json`.
    pub fn read(path: &Path) -> Result<Self> {
        let text = read_text(path)?;
        if text.trim_start().starts_with('{') {
            return serde_json::from_str(&text)
                .map_err(|error| format!("{error}; it must hold fx, fy, cx and cy"))
                .about(path);
        }
        let mut numbers = Vec::new();
        for (line, content) in content_lines(&text) {
            for word in content.split(|c: char| c.is_whitespace() || ",;[]".contains(c)).filter(|word| !word.is_empty())
            {
                let problem =
                    || format!("line {line}: {word:?} is not a number; the file must hold a 3x3 camera matrix");
                numbers.push(word.parse().map_err(|_| FileError::new(path, problem()))?);
            }
        }
        Self::from_matrix(&numbers).about(path)
    }

    pub fn camera(&self, width: usize, height: usize) -> Camera {
        Camera { width, height, fx: self.fx, fy: self.fy, cx: self.cx, cy: self.cy }
    }
}
