//! Smoothed Color Ranging: a colour as eight weights that sum to one.

use crate::{Id, Rgb, Vec3};

/// Weights of red, yellow, green, cyan, blue, purple, light grey and dark grey.
pub type Ranges = [f32; 8];

/// The [`difference`] beyond which two colours are different paint.
pub const SAME_PAINT: f32 = 75.0;
/// How much brighter or darker turning or a shadow may make a surface.
const GAIN_LIMIT: f32 = 1.5;

const LIGHT_GREY: usize = 6;
const DARK_GREY: usize = 7;

/// The colour that an object is drawn in.
pub fn of_id(id: Id) -> Rgb {
    /// Colours that stay apart for most kinds of colour blindness.
    const PALETTE: [Rgb; 8] = [
        [0, 190, 255],
        [255, 160, 0],
        [0, 220, 140],
        [255, 110, 200],
        [250, 240, 60],
        [130, 120, 255],
        [255, 80, 40],
        [190, 255, 210],
    ];
    PALETTE[usize::from(id.wrapping_sub(1)) % PALETTE.len()]
}

/// A colour as a vector of three levels.
#[inline(always)]
pub fn levels([red, green, blue]: Rgb) -> Vec3 {
    Vec3::new(f32::from(red), f32::from(green), f32::from(blue))
}

/// The colour nearest to three levels.
#[inline(always)]
pub fn rounded(levels: &Vec3) -> Rgb {
    [(levels.x + 0.5) as u8, (levels.y + 0.5) as u8, (levels.z + 0.5) as u8]
}

/// The sum over channels of how two colours differ, once lighting has been allowed for.
#[inline(always)]
pub fn difference(remembered: &Vec3, seen: Rgb) -> f32 {
    let seen = levels(seen);
    let gain = (seen.sum() / (remembered.sum() + 1.0)).clamp(GAIN_LIMIT.recip(), GAIN_LIMIT);
    let difference = seen - remembered * gain;
    difference.x.abs() + difference.y.abs() + difference.z.abs()
}

/// Whether two colours are different paint.
#[inline(always)]
pub fn differ(remembered: &Vec3, seen: Rgb) -> bool {
    difference(remembered, seen) > SAME_PAINT
}

/// Shares a colour between its two nearest hues and the two greys.
///
/// Hue means little in pale or dark pixels, so these pass their weight smoothly to the greys.
#[inline(always)]
pub fn ranges(rgb: Rgb) -> Ranges {
    let [red, green, blue] = [f32::from(rgb[0]), f32::from(rgb[1]), f32::from(rgb[2])];
    let value = f32::from(rgb[0].max(rgb[1]).max(rgb[2]));
    let chroma = value - f32::from(rgb[0].min(rgb[1]).min(rgb[2]));
    let ramp = |x: f32, start: f32, length: f32| ((x - start) * length.recip()).clamp(0.0, 1.0);
    let coloured = ramp(chroma / (value + f32::EPSILON), 0.12, 0.25) * ramp(value, 20.0, 40.0);
    let light = ramp(value, 60.0, 100.0);

    // On the hue hexagon a primary's weight is its lead over both other channels, and a secondary's is the
    // lead of its weaker channel over the third. The six leads sum to the chroma.
    let scale = coloured / (chroma + f32::EPSILON);
    let lead = |ahead: f32, behind: f32| (ahead - behind).max(0.0) * scale;
    let mut weights = [
        lead(red, green.max(blue)),
        lead(red.min(green), blue),
        lead(green, red.max(blue)),
        lead(green.min(blue), red),
        lead(blue, red.max(green)),
        lead(red.min(blue), green),
        0.0,
        0.0,
    ];
    weights[LIGHT_GREY] = (1.0 - coloured) * light;
    weights[DARK_GREY] = (1.0 - coloured) * (1.0 - light);
    weights
}

/// The mean [`ranges`] of a surface.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Blend(nalgebra::SVector<f32, 8>);

impl Blend {
    /// From an even spread of `colours`.
    pub fn of(colours: impl ExactSizeIterator<Item = Rgb>) -> Self {
        let step = colours.len() / 128 + 1;
        let some = colours.step_by(step);
        let share = (some.len() as f32).recip();
        Self(some.map(|rgb| nalgebra::SVector::from(ranges(rgb)) * share).sum())
    }

    /// How much two have in common, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f32 {
        self.0.inf(&other.0).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pure_colour_fills_its_own_range() {
        let (on, off) = (255, 0);
        let pure = [
            [on, off, off],
            [on, on, off],
            [off, on, off],
            [off, on, on],
            [off, off, on],
            [on, off, on],
            [on; 3],
            [off; 3],
        ];
        for (range, rgb) in pure.into_iter().enumerate() {
            assert!((ranges(rgb)[range] - 1.0).abs() < 1e-6, "{rgb:?}");
        }
    }

    #[test]
    fn a_hue_of_fifteen_degrees_is_three_quarters_red() {
        let weights = ranges([240, 60, 0]);
        assert!((weights[0] - 0.75).abs() < 1e-6 && (weights[1] - 0.25).abs() < 1e-6);
    }

    #[test]
    fn weights_are_shares_of_one() {
        for code in (0..1u32 << 24).step_by(1009) {
            let [red, green, blue, _] = code.to_le_bytes();
            let weights = ranges([red, green, blue]);
            assert!(weights.iter().all(|&weight| weight >= 0.0));
            assert!((weights.iter().sum::<f32>() - 1.0).abs() < 1e-5);
        }
    }
}
