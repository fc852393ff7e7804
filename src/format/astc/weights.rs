//! A block's mode, and its grid of weights, which is scaled up to the texels.

use super::field;
use super::sequence::{Range, WEIGHT_BITS};

const MAX_WEIGHTS: u32 = 64;
/// The last texels also read the row and the column after the grid, with no share.
const WEIGHTS_WITH_MARGIN: usize = 2 * MAX_WEIGHTS as usize;

/// What the low eleven bits of a block say of its weights.
pub struct BlockMode {
    grid: [u32; 2],
    range: Range,
    pub planes: u32,
}

impl BlockMode {
    /// Nothing, if the mode is reserved, or its weights do not suit a block of this footprint.
    pub fn read(block: u128, footprint: [u32; 2]) -> Option<BlockMode> {
        // `a` and `b` are named as in the specification's table of layouts.
        let a = field(block, 5, 2);
        let b = field(block, 7, 2);
        let mut is_precise = field(block, 9, 1) == 1;
        let mut planes = 1 + field(block, 10, 1);
        let (range_high_bits, grid) = match (field(block, 0, 2), field(block, 2, 2)) {
            (0, 0) => return None,
            (0, range) => match (b, a) {
                (0, _) => (range, [12, a + 2]),
                (1, _) => (range, [a + 2, 12]),
                (2, _) => {
                    // The height takes the place of both flags.
                    is_precise = false;
                    planes = 1;
                    (range, [a + 6, field(block, 9, 2) + 6])
                }
                (_, 0) => (range, [6, 10]),
                (_, 1) => (range, [10, 6]),
                _ => return None,
            },
            (range, 0) => (range, [b + 4, a + 2]),
            (range, 1) => (range, [b + 8, a + 2]),
            (range, 2) => (range, [a + 2, b + 8]),
            (range, _) if b < 2 => (range, [a + 2, b + 6]),
            (range, _) => (range, [b, a + 2]),
        };
        let coarse_range = (range_high_bits << 1 | field(block, 4, 1)) - 2;
        let range = Range::numbered(if is_precise { coarse_range + 6 } else { coarse_range });
        let mode = BlockMode { grid, range, planes };
        let fits_footprint = grid[0] <= footprint[0] && grid[1] <= footprint[1];
        let fits_block = mode.weight_count() <= MAX_WEIGHTS && (24..=96).contains(&mode.weight_bits());
        (fits_footprint && fits_block).then_some(mode)
    }

    fn weight_count(&self) -> u32 {
        self.grid[0] * self.grid[1] * self.planes
    }

    pub fn weight_bits(&self) -> u32 {
        self.range.bits_for(self.weight_count())
    }
}

pub struct Weights {
    /// From 0 to 64, by rows. The planes alternate.
    values: [u32; WEIGHTS_WITH_MARGIN],
    grid_width: u32,
    planes: u32,
    /// From one texel to the next along each axis, in 1024ths of the grid's spacing.
    steps: [u32; 2],
}

impl Weights {
    #[inline]
    pub fn read(block: u128, mode: &BlockMode, footprint: [u32; 2]) -> Weights {
        let mut values = [0; WEIGHTS_WITH_MARGIN];
        let stored = &mut values[..mode.weight_count() as usize];
        mode.range.read(block.reverse_bits(), WEIGHT_BITS, stored);
        for weight in stored {
            *weight += u32::from(*weight > 32);
        }
        let steps = [0, 1].map(|axis| (1024 + footprint[axis] / 2) / (footprint[axis] - 1) * (mode.grid[axis] - 1));
        Weights { values, grid_width: mode.grid[0], planes: mode.planes, steps }
    }

    /// A texel's weight: a bilinear mix of the four around it, with shares in sixteenths.
    #[inline(always)]
    pub fn at(&self, [x, y]: [u32; 2], plane: u32) -> u32 {
        let s = (self.steps[0] * x + 32) >> 6;
        let t = (self.steps[1] * y + 32) >> 6;
        let first = t / 16 * self.grid_width + s / 16;
        let stored = |step: u32| self.values[((first + step) * self.planes + plane) as usize % WEIGHTS_WITH_MARGIN];

        let diagonal_share = (s % 16 * (t % 16) + 8) / 16;
        let right_share = s % 16 - diagonal_share;
        let lower_share = t % 16 - diagonal_share;
        let own_share = 16 + diagonal_share - s % 16 - t % 16;
        let upper = stored(0) * own_share + stored(1) * right_share;
        let lower = stored(self.grid_width) * lower_share + stored(self.grid_width + 1) * diagonal_share;
        (upper + lower + 8) / 16
    }
}
