//! A small moving picture of a run.

use super::folder::{OutputFile, OutputFolder};
use super::overlay::Still;
use crate::error::{About, Result};
use keepsight_core::{Frame, FrameResult};

pub const NAME: &str = "animation.gif";
const SIDE: usize = 400;
const PERIOD_CENTISECONDS: u16 = 13;
/// The colours are chosen on every twentieth pixel.
const SAMPLING: i32 = 20;
/// A pixel that has changed by less than this is left as it was, or the camera's noise would fill the file.
const NOISE_LEVELS: u8 = 14;
const TRAILER: u8 = 0x3B;

pub struct Animation {
    file: OutputFile,
    encoder: Option<gif::Encoder<Vec<u8>>>,
    /// What is on show, as red, green, blue and alpha.
    shown: Vec<[u8; 4]>,
    due_ns: i64,
}

impl Animation {
    pub fn create(folder: &OutputFolder) -> Result<Self> {
        Ok(Self { file: folder.create(NAME)?, encoder: None, shown: Vec::new(), due_ns: i64::MIN })
    }

    pub fn write(&mut self, frame: &Frame, result: &FrameResult) -> Result<()> {
        if result.stamp_ns < self.due_ns {
            return Ok(());
        }
        self.due_ns = result.stamp_ns.saturating_add(i64::from(PERIOD_CENTISECONDS) * 10_000_000);
        let picture = Still::of(frame, result, SIDE).annotated(result);
        let (width, height) = (picture.width() as u16, picture.height() as u16);
        let encoder = match &mut self.encoder {
            Some(encoder) => encoder,
            None => {
                let encoder =
                    self.encoder.insert(gif::Encoder::new(Vec::new(), width, height, &[]).about(NAME.as_ref())?);
                encoder.set_repeat(gif::Repeat::Infinite).about(NAME.as_ref())?;
                encoder
            }
        };
        self.shown.resize(picture.pixels().len(), [0; 4]);
        let changes = self.shown.iter_mut().zip(picture.pixels()).flat_map(|(shown, &[r, g, b])| {
            let is_same = shown.iter().zip([r, g, b, 255]).all(|(old, new)| old.abs_diff(new) < NOISE_LEVELS);
            *shown = if is_same { *shown } else { [r, g, b, 255] };
            if is_same { [0; 4] } else { *shown }
        });
        let changes = gif::Frame::from_rgba_speed(width, height, &mut Vec::from_iter(changes), SAMPLING);
        encoder.write_frame(&gif::Frame { delay: PERIOD_CENTISECONDS, ..changes }).about(NAME.as_ref())?;
        self.file.append(&std::mem::take(encoder.get_mut()))
    }

    pub fn finish(mut self) -> Result<()> {
        self.file.append(&[TRAILER])
    }
}
