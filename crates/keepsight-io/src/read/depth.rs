//! From the numbers in a depth image to metres.

use crate::error::Parsed;
use keepsight_core::Image;
use std::ops::Range;

/// Where the nearest quarter of a first frame may end, in metres, if its unit is known and if it is only the custom.
const PLAUSIBLE_IF_STATED: Range<f32> = 0.03..10.0;
const PLAUSIBLE_IF_ASSUMED: Range<f32> = 0.07..3.5;
const MILLIMETRES: f32 = 0.001;
/// Readings that are enough to judge a frame's unit by.
const SAMPLES: usize = 2000;

/// Metres for each unit of a depth image.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unit {
    /// By the user, for any image.
    pub given: Option<f32>,
    /// By the input, for its images of whole numbers.
    pub stated: Option<f32>,
}

/// A depth image in metres, and how it came to be so.
pub struct Depth {
    pub metres: Image<f32>,
    pub scale: f32,
    is_assumed: bool,
}

impl Unit {
    /// Whole numbers are millimetres by custom. Some cameras write the largest where they have no reading.
    pub fn integers<Row>(self, size: [usize; 2], rows: impl Iterator<Item = Row>) -> Parsed<Depth>
    where
        Row: Iterator<Item = u16>,
    {
        let known = self.given.or(self.stated);
        let scale = known.unwrap_or(MILLIMETRES);
        let rows = rows.map(|row| row.map(move |value| if value == u16::MAX { 0.0 } else { f32::from(value) * scale }));
        Ok(Depth { metres: image(size, rows)?, scale, is_assumed: known.is_none() })
    }

    /// Fractions are metres.
    pub fn floats<Row>(self, size: [usize; 2], rows: impl Iterator<Item = Row>) -> Parsed<Depth>
    where
        Row: Iterator<Item = f32>,
    {
        let scale = self.given.unwrap_or(1.0);
        Ok(Depth {
            metres: image(size, rows.map(|row| row.map(move |value| value * scale)))?,
            scale,
            is_assumed: false,
        })
    }
}

/// Gathers rows into an image. The caller has made sure that its data could hold one of that size.
pub fn image<T: Copy, Row>([width, height]: [usize; 2], rows: impl Iterator<Item = Row>) -> Parsed<Image<T>>
where
    Row: Iterator<Item = T>,
{
    let mut pixels = Vec::with_capacity(width * height);
    rows.for_each(|row| pixels.extend(row));
    Image::new(width, height, pixels).ok_or("has fewer pixels than its header states".into())
}

impl Depth {
    /// Whether the unit makes a believable scene; `None` if there are too few readings to tell.
    pub fn verdict(&self) -> Option<Parsed<()>> {
        // An odd stride, so that it does not stay in one column.
        let samples = self.metres.pixels().iter().step_by((self.metres.pixels().len() / SAMPLES) | 1);
        let (count, scale) = (samples.len(), self.scale);
        let mut readings = Vec::from_iter(samples.copied().filter(|depth| depth.is_finite() && *depth > 0.0));
        let quarter = (readings.len() * 100 > count).then_some(readings.len() / 4)?;
        let metres = *readings.select_nth_unstable_by(quarter, f32::total_cmp).1;
        let plausible = if self.is_assumed { PLAUSIBLE_IF_ASSUMED } else { PLAUSIBLE_IF_STATED };
        Some(plausible.contains(&metres).then_some(()).ok_or_else(|| {
            format!(
                "its nearer surfaces have the value {}, which at {scale} m a unit puts them {metres:.3} m away; give \
                 the depth unit with --depth-scale METRES (0.001 for millimetres, 0.0002 for TUM, 0.0001 for a \
                 RealSense D405)",
                (1e3 * metres / scale).round() / 1e3
            )
        }))
    }
}
