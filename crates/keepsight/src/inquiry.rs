//! A series of views, from their frames to a result folder.

use crate::outputs::title;
use crate::{Belief, BeliefWriter, Error, Focus, Frame, Identifier, IdentifySettings, Library, Origin};
use keepsight_report::IdentifyReport;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

/// The job of `keepsight identify`.
#[derive(Clone)]
pub struct Inquiry {
    /// How to identify.
    pub settings: IdentifySettings,
    /// The objects that it may be.
    pub library: Arc<Library>,
    /// Which object is meant.
    pub focus: Focus,
    /// Where the frames come from, for the summary.
    pub origin: Origin,
    /// The result folder.
    pub out: PathBuf,
    /// Whether to write `report.html`.
    pub report: bool,
}

impl Inquiry {
    /// Writes the belief after each of `frames`. `progress` hears of each, and may break to end the run.
    ///
    /// Returns the last belief, and what ended the run early. An earlier result in [`Self::out`] is only replaced once
    /// there is a first frame.
    pub fn identify(
        &self,
        mut frames: impl Iterator<Item = Result<Frame, Error>>,
        mut progress: impl FnMut(&Belief) -> ControlFlow<()>,
    ) -> Result<(Belief, Option<Error>), Error> {
        let mut identifier = Identifier::new(self.library.clone(), self.settings.clone()).with_focus(self.focus);
        let first = frames.next().ok_or(Error::NoFrames)??;
        let mut writer = BeliefWriter::create(&self.out, &self.settings)?;
        let (mut report, mut last) = (self.report.then(IdentifyReport::default), None);
        let ended = std::iter::once(Ok(first)).chain(frames).try_for_each(|frame| {
            let frame = frame?;
            let belief = last.insert(identifier.step(&frame));
            writer.write(belief)?;
            report.iter_mut().for_each(|report| report.add(belief, frame.world_from_camera(), || identifier.insight()));
            if progress(belief).is_break() { Err(Error::Interrupted) } else { Ok(()) }
        });
        let stopped_by = ended.as_ref().err().map(Error::to_string);
        writer.finish(stopped_by, &self.origin.warnings(), |summary| {
            Some(report?.page(&title(&self.origin.path), summary))
        })?;
        Ok((last.ok_or(Error::NoFrames)?, ended.err()))
    }
}
