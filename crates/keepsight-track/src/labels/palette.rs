//! The colours of an object, against those of whatever comes near it. No skin colour is assumed.

use keepsight_core::{Rgb, colour};
use keepsight_geometry::SurfaceModel;

/// Eight levels of each channel.
const BINS: usize = 512;
/// About how many of the latest foreign pixels are remembered: some frames of a hand.
const MEMORY_PX: f32 = 20_000.0;
/// A colour is foreign when it is this much commoner round the object than on it, and is no rarity there.
const ODDS: f32 = 4.0;
const MIN_SHARE: f32 = 0.005;
const MIN_PIXELS: f32 = 10.0;
/// Fewer foreign pixels than this in a frame are stray ones, not a hand.
const MIN_SIGHTING_PX: usize = 40;

/// Two colour histograms.
#[derive(Clone, Debug)]
pub struct Palette {
    /// Shares of the model's surface.
    own: [f32; BINS],
    /// The revision of the model that `own` describes.
    revision: Option<u32>,
    /// Pixels that were proved not to be the object's.
    foreign: [f32; BINS],
    foreign_total: f32,
}

impl Default for Palette {
    fn default() -> Self {
        Self { own: [0.0; BINS], revision: None, foreign: [0.0; BINS], foreign_total: 0.0 }
    }
}

impl Palette {
    /// Whether a pixel of this colour is more likely the hand's than the object's.
    #[inline]
    pub fn is_foreign(&self, rgb: Rgb) -> bool {
        let bin = bin(rgb);
        self.foreign[bin] > (self.foreign_total * (ODDS * self.own[bin]).max(MIN_SHARE)).max(MIN_PIXELS)
    }

    /// Catches up with the model, and with the colours of pixels that were proved foreign.
    pub fn learn(&mut self, model: &SurfaceModel, foreign: &[Rgb]) {
        if self.revision.replace(model.revision()) != Some(model.revision()) {
            let share = (model.confirmed().count() as f32).recip();
            self.own = [0.0; BINS];
            for surfel in model.confirmed() {
                self.own[bin(colour::rounded(&surfel.colour))] += share;
            }
        }
        if foreign.len() >= MIN_SIGHTING_PX {
            let kept = (-(foreign.len() as f32) / MEMORY_PX).exp();
            self.foreign = self.foreign.map(|count| if count > 1e-3 { count * kept } else { 0.0 });
            foreign.iter().for_each(|&rgb| self.foreign[bin(rgb)] += 1.0);
            self.foreign_total = self.foreign.iter().sum();
        }
    }
}

#[inline]
fn bin(rgb: Rgb) -> usize {
    rgb.iter().fold(0, |bin, &channel| bin * 8 + usize::from(channel / 32))
}
