use super::folder::{OutputFile, OutputFolder};
use super::records::{FORMAT_VERSION, rounded};
use super::results::{BELIEFS, CONTENTS, REPORT, SUMMARY};
use crate::error::{About, FileError};
use keepsight_core::Belief;
use serde_json::{Value, json};
use std::path::Path;

/// Writes the result folder of an identification, a line for each view.
#[derive(Debug)]
pub struct BeliefWriter {
    folder: OutputFolder,
    lines: OutputFile,
    settings: Value,
    frames: u64,
}

impl BeliefWriter {
    /// Starts a result in `folder`, in place of any earlier one. `settings` are recorded in the summary.
    pub fn create(folder: &Path, settings: &impl serde::Serialize) -> Result<Self, FileError> {
        let settings = serde_json::to_value(settings).about(folder)?;
        let folder = OutputFolder::claim(folder, &CONTENTS)?;
        Ok(Self { lines: folder.create(BELIEFS)?, folder, settings, frames: 0 })
    }

    /// Adds the belief after one view.
    pub fn write(&mut self, belief: &Belief) -> Result<(), FileError> {
        self.lines.append(format!("{}\n", belief_record(belief)).as_bytes())?;
        self.frames += 1;
        Ok(())
    }

    /// Writes the page that `report` makes of the summary if it makes one, and then the summary. `stopped_by` says why the run ended early, if it did.
    pub fn finish(
        self,
        stopped_by: Option<String>,
        warnings: &[String],
        report: impl FnOnce(&Value) -> Option<String>,
    ) -> Result<(), FileError> {
        let summary = json!({
            "format_version": FORMAT_VERSION,
            "complete": stopped_by.is_none(),
            "stopped_by": stopped_by,
            "warnings": warnings,
            "settings": self.settings,
            "frames": self.frames,
        });
        report(&summary).map(|page| self.folder.write(REPORT, page.as_bytes())).transpose()?;
        self.folder.write(SUMMARY, format!("{summary:#}\n").as_bytes())
    }
}

/// One line of `beliefs.jsonl`.
pub fn belief_record(belief: &Belief) -> Value {
    let next_view = belief.next_view.map(|next| {
        json!({
            "azimuth_change_deg": next.azimuth_change_deg,
            "elevation_change_deg": next.elevation_change_deg,
            "world_from_camera": rounded(&next.world_from_camera),
        })
    });
    let mut line = json!({
        "frame": belief.frame,
        "compute_ms": belief.compute_ms,
        "best": belief.best,
        "probability": belief.probability,
        "decision": belief.decision,
        "probabilities": belief.probabilities,
        "unknown_probability": belief.unknown_probability,
        "camera_from_model": belief.camera_from_model.as_ref().map(rounded),
        "next_view": next_view,
        "skipped": belief.skipped,
    });
    if !belief.particles.is_empty() {
        line["particles"] = json!(belief.particles);
    }
    line
}
