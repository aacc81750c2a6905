use keepsight_core::colour::{self, Ranges};
use keepsight_core::{Rgb, Vec3};

/// The observed points that hypotheses are scored on, in the camera frame.
#[derive(Clone, Debug, Default)]
pub struct Points {
    pub(super) blocks: Vec<Block>,
    count: usize,
}

/// Eight points. Spare lanes have no colour, so they add nothing to a score.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(super) struct Block {
    pub position: [[f32; 8]; 3],
    pub ranges: [Ranges; 8],
}

impl Points {
    /// Number of points.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Each point's position and colour ranges.
    pub fn iter(&self) -> impl Iterator<Item = (Vec3, Ranges)> {
        let lanes = self.blocks.iter().flat_map(|block| (0..8).map(move |lane| (block, lane))).take(self.count);
        lanes.map(|(block, lane)| (Vec3::from_fn(|axis, _| block.position[axis][lane]), block.ranges[lane]))
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }
}

impl FromIterator<(Vec3, Rgb)> for Points {
    fn from_iter<I: IntoIterator<Item = (Vec3, Rgb)>>(coloured: I) -> Self {
        let mut points = Self::default();
        for (position, rgb) in coloured {
            points.blocks.resize(points.count / 8 + 1, Block::default());
            let (block, lane) = (&mut points.blocks[points.count / 8], points.count % 8);
            for axis in 0..3 {
                block.position[axis][lane] = position[axis];
            }
            block.ranges[lane] = colour::ranges(rgb);
            points.count += 1;
        }
        points
    }
}
