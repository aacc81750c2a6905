use crate::{Pixel, Support};
use keepsight_core::{DepthNoise, Frame, Rgb, Vec3};

/// Registration leaves a band without depth along an image's sides, up to this share of its width.
const BLIND_BAND: f32 = 0.1;

/// A frame with what has been measured on it as a whole.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a> {
    /// The frame.
    pub frame: &'a Frame,
    /// The planes of the room, of which there may be none. The first is the main one that objects stand on.
    pub supports: &'a [Support],
    /// The camera's depth noise.
    pub noise: DepthNoise,
    /// Columns and rows from a depth pixel to its colour pixel.
    pub colour_offset: [isize; 2],
}

impl<'a> Scene<'a> {
    /// Takes the noise from the first support, and colour to be in register.
    pub fn new(frame: &'a Frame, supports: &'a [Support]) -> Self {
        let noise = supports.first().map_or_else(DepthNoise::default, |support| support.noise);
        Self { frame, supports, noise, colour_offset: [0; 2] }
    }

    /// A depth pixel's colour. Without a colour image everything is one light grey.
    #[inline(always)]
    pub fn rgb(&self, (x, y): Pixel) -> Rgb {
        let Some(colour) = self.frame.colour() else { return [180; 3] };
        let moved =
            |at: usize, axis: usize, size: usize| at.saturating_add_signed(self.colour_offset[axis]).min(size - 1);
        colour[(moved(x, 0, colour.width()), moved(y, 1, colour.height()))]
    }

    /// How far a reading at `depth` may lie from a surface and still be a reading of it.
    #[inline(always)]
    pub fn tolerance(&self, depth: f32) -> f32 {
        0.001 + 3.0 * self.noise.sigma(depth)
    }

    /// The largest step in depth between neighbouring pixels of one surface: a slope of 3, or 72 degrees, and noise.
    #[inline(always)]
    pub fn largest_step(&self, depth: f32) -> f32 {
        3.0 * self.frame.camera().footprint(depth) + 2.5 * self.noise.sigma(depth)
    }

    /// Whether `point` lies on a support.
    #[inline(always)]
    pub fn on_support(&self, point: &Vec3) -> bool {
        self.supports.iter().any(|support| support.holds(point))
    }

    /// The support or wall that `point` is nearest to.
    pub fn support_near(&self, point: &Vec3) -> Option<&'a Support> {
        let near = self.supports.iter().filter(|support| support.is_under(point));
        near.min_by(|a, b| a.height(point).abs().total_cmp(&b.height(point).abs()))
    }

    /// The level support that `point` is least far above, or else the main one.
    pub fn support_under(&self, point: &Vec3) -> Option<&'a Support> {
        let main = self.supports.first()?;
        Support::next_below(self.supports.iter().filter(|support| support.is_parallel(main)), point).or(Some(main))
    }

    /// Whether nothing is measured between a pixel and a side of the image, further than `slack` pixels from it.
    pub(crate) fn is_at_side(&self, (x, y): Pixel, slack: usize) -> bool {
        let depths = self.frame.depth();
        let band = (BLIND_BAND * depths.width() as f32) as usize;
        let is_blind = |room: usize, at: &dyn Fn(usize) -> Pixel| {
            room < band && (slack + 1..=room).all(|count| depths[at(count)] == 0.0)
        };
        is_blind(x, &|n| (x - n, y))
            || is_blind(depths.width() - 1 - x, &|n| (x + n, y))
            || is_blind(y, &|n| (x, y - n))
            || is_blind(depths.height() - 1 - y, &|n| (x, y + n))
    }

    /// Whether a pixel has a step in depth on both sides, and so hangs between two surfaces.
    #[inline(always)]
    pub fn is_flying(&self, (x, y): Pixel) -> bool {
        let (depths, rect) = (self.frame.depth(), self.frame.camera().rect());
        let (depth, limit) = (depths[(x, y)], self.largest_step(depths[(x, y)]));
        let steps = |near: Pixel| rect.contains(near) && depths[near] > 0.0 && (depths[near] - depth).abs() > limit;
        steps((x.wrapping_sub(1), y)) && steps((x + 1, y)) || steps((x, y.wrapping_sub(1))) && steps((x, y + 1))
    }

    /// The unit normal at a pixel, towards the camera, from the pixels `reach` away that are on the same surface.
    #[inline(always)]
    pub fn normal(&self, (x, y): Pixel, reach: usize) -> Option<Vec3> {
        let centre = self.frame.point((x, y))?;
        let (rect, limit) = (self.frame.camera().rect(), reach as f32 * self.largest_step(centre.z));
        let neighbour = |pixel: Pixel| {
            let point = rect.contains(pixel).then(|| self.frame.point(pixel)).flatten();
            point.filter(|point| (point.z - centre.z).abs() < limit).unwrap_or(centre)
        };
        let across = neighbour((x + reach, y)) - neighbour((x.wrapping_sub(reach), y));
        let down = neighbour((x, y + reach)) - neighbour((x, y.wrapping_sub(reach)));
        down.cross(&across).try_normalize(f32::MIN_POSITIVE)
    }
}
