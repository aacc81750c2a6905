/// How far a depth reading scatters. Triangulating cameras lose precision with the square of the distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthNoise {
    /// Standard deviation at one metre, less [`Self::FLOOR`].
    pub quadratic: f32,
}

impl DepthNoise {
    /// What rounding to millimetres and calibration leave at any distance.
    pub const FLOOR: f32 = 0.0006;

    /// The standard deviation of a reading at `depth`.
    #[inline(always)]
    pub fn sigma(&self, depth: f32) -> f32 {
        Self::FLOOR + self.quadratic * depth * depth
    }
}

impl Default for DepthNoise {
    /// A middling consumer camera, for when there is no plane to measure the noise on.
    fn default() -> Self {
        Self { quadratic: 0.002 }
    }
}
