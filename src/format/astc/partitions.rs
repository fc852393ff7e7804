//! Which partition each texel is in. A seed gives each partition a sawtooth over the block, and the highest one wins.

use super::MAX_PARTITIONS;

/// A block with fewer texels takes every second point of the pattern.
const SMALL_BLOCK_TEXELS: u32 = 31;

struct Sawtooth {
    along_x: u32,
    along_y: u32,
    start: u32,
}

pub struct Partitioning {
    sawtooths: [Sawtooth; MAX_PARTITIONS],
    count: usize,
}

impl Partitioning {
    #[inline]
    pub fn new(seed: u32, count: u32, footprint: [u32; 2]) -> Partitioning {
        let seed = seed + 1024 * (count - 1);
        let random = hash(seed);
        let mut shifts = [if seed & 2 != 0 { 4 } else { 5 }, if count == 3 { 6 } else { 5 }];
        if seed & 1 == 0 {
            shifts.reverse();
        }
        let spacing = if footprint[0] * footprint[1] < SMALL_BLOCK_TEXELS { 2 } else { 1 };
        let slope = |nibble: u32, shift: u32| ((random >> (4 * nibble) & 15).pow(2) >> shift) * spacing;
        let sawtooths = [0, 1, 2, 3].map(|partition| Sawtooth {
            along_x: slope(2 * partition, shifts[0]),
            along_y: slope(2 * partition + 1, shifts[1]),
            start: random >> (14 - 4 * partition),
        });
        Partitioning { sawtooths, count: count as usize }
    }

    #[inline(always)]
    pub fn partition_of(&self, [x, y]: [u32; 2]) -> usize {
        if self.count == 1 {
            return 0;
        }
        let height = |partition: &usize| {
            let Sawtooth { along_x, along_y, start } = self.sawtooths[*partition];
            (along_x * x + along_y * y + start) % 64
        };
        // The first wins a tie, and `max_by_key` gives the last.
        (0..self.count).rev().max_by_key(height).unwrap_or(0)
    }
}

/// The specification's `hash52`.
fn hash(seed: u32) -> u32 {
    let mut bits = (seed ^ seed >> 15).wrapping_mul(0xeede_0891);
    bits ^= bits >> 5;
    bits = bits.wrapping_add(bits << 16);
    bits ^= bits >> 7;
    bits ^= bits >> 3;
    bits ^= bits << 6;
    bits ^ bits >> 17
}
