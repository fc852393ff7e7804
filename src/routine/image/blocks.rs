//! Texels of compressed images, which are decoded when they are sampled.
//!
//! BC1, BC2 and BC3 take so few operations for a texel that the routine does them itself, with the bits that
//! `Format::decode_block` gives. For the other formats it asks its worker's `BlockCache`.

use super::level::{Level, Position};
use crate::format::{Codec, FormatRef, Kind};
use crate::ir::{self, Helper, Int, Value};
use crate::resource::BlockCache;

impl Level {
    /// The words of each of these texels, in the decoded format.
    pub(super) fn decode(&self, format: FormatRef, positions: &[Position]) -> Vec<Value> {
        let Kind::Compressed { codec, .. } = format.kind else { unreachable!("the level has blocks") };
        if matches!(codec, Codec::Bc1 { .. } | Codec::Bc2 | Codec::Bc3) {
            return positions.iter().map(|&position| self.decode_s3tc(format, codec, position).0).collect();
        }
        let keys = positions.iter().map(|&position| self.cache_key(format, position));
        let taps: Vec<_> = positions.iter().map(|&position| self.offset_of(position)).zip(keys).collect();
        let fetch = |base: ir::Ptr, taps: &[(Int, Int)]| {
            let helper = Helper::Texels { format: format.number as u16, taps: taps.len() as u16 };
            let rows = taps.iter().flat_map(|&(offset, key)| [offset, key]).chain(base.words());
            let results = ir::call(helper, &rows.map(|row| row.0).collect::<Vec<_>>(), 2 * taps.len());
            results.chunks(2).flat_map(|words| &words[..self.format.words()]).copied().collect::<Vec<Value>>()
        };
        if self.offset.high.is_none() {
            return fetch(self.texels.base, &taps.iter().map(|&(offset, key)| (offset.low, key)).collect::<Vec<_>>());
        }
        let singly = taps.into_iter().flat_map(|(offset, key)| {
            offset.load(self.texels, self.format.words(), |memory, offset| fetch(memory.base, &[(offset, key)]))
        });
        singly.collect()
    }

    /// Which texel of its block this is, by rows.
    fn number_in_block(&self, format: FormatRef, position @ [x, y, _]: Position) -> Int {
        let ([width, height], [column, row, _]) = (format.block, self.block_of(position));
        let rest = |at: Int, whole: Int, size: u32| if size.is_power_of_two() { at % size } else { at - whole * size };
        rest(y, row, height) * width + rest(x, column, width)
    }

    /// Neighbouring blocks get different slots, and other images, levels and slices start at unrelated ones.
    fn cache_key(&self, format: FormatRef, position: Position) -> Int {
        const GOLDEN_RATIO: u32 = 0x9e37_79b9;
        let [column, row, slice] = self.block_of(position);
        let first = ((self.texels.base.words()[0] + self.offset.low + slice) * GOLDEN_RATIO) >> 12;
        let slot = first + row * BlockCache::ROW_STEP + column;
        (slot << BlockCache::TEXEL_BITS) | self.number_in_block(format, position)
    }

    /// A word of four 8-bit components.
    fn decode_s3tc(&self, format: FormatRef, codec: Codec, position: Position) -> Int {
        let load = |memory: ir::memory::Memory, offset| memory.load(offset, format.bytes);
        let words: Vec<Int> =
            self.offset_of(position).load(self.texels, format.words(), load).into_iter().map(Int).collect();
        let number = self.number_in_block(format, position);
        let (ends, selector) = (words[words.len() - 2], (words[words.len() - 1] >> (number * 2)) & 3);
        let [first, second] = [ends & 0xffff, ends >> 16];
        let has_thirds = first.gt(second) | !matches!(codec, Codec::Bc1 { .. });
        let is_black = !has_thirds & selector.eq(3);
        // The second end's share in sixths, with a hexadecimal digit for each selector.
        let share = (has_thirds.select(Int::from(0x4260), 0x0360.into()) >> (selector * 4)) & 7;
        let color = (!is_black).keep(mix_565(first, second, share));
        let alpha = match codec {
            Codec::Bc1 { alpha: false } => Int::from(255),
            Codec::Bc1 { alpha: true } => (!is_black).keep(Int::from(255)),
            Codec::Bc2 => ((number.lt(8).select(words[0], words[1]) >> (number * 4)) & 15) * 17,
            _ => interpolated_alpha(words[0], words[1], number),
        };
        color | (alpha << 24)
    }
}

/// Mixes two colours of 5, 6 and 5 bits, with `share` sixths of the second, and rounds to a byte each.
fn mix_565(first: Int, second: Int, share: Int) -> Int {
    // With green moved to the high half, each component has room above it for its products.
    let spread = |color: Int| (color | (color << 16)) & 0x07e0_f81f;
    let sixths = spread(first) * (Int::from(6) - share) + spread(second) * share;
    let to_byte = |sum: Int, largest: u32| (sum * (255u32 << 20).div_ceil(6 * largest) + (1 << 19)) >> 20;
    let [red, green, blue] = [to_byte(sixths.field(11, 8), 31), to_byte(sixths >> 21, 63), to_byte(sixths & 0xff, 31)];
    red | (green << 8) | (blue << 16)
}

/// One texel of BC3's alpha block: two ends of a byte each, and then selectors of three bits.
fn interpolated_alpha(low: Int, high: Int, number: Int) -> Int {
    let [first, second] = [low & 0xff, low.field(8, 8)];
    let eight_selectors = number.lt(8).select((low >> 16) | (high << 16), high >> 8);
    let selector = (eight_selectors >> ((number & 7) * 3)) & 7;
    let has_sevenths = first.gt(second);
    let steps = has_sevenths.select(Int::from(7), 5.into());
    let share = selector.eq(1).select(steps, (selector - 1).max(0));
    // These reciprocals give exact quotients for sums of this size.
    let [seventh, fifth] = [7, 5].map(|steps| Int::from((1u32 << 16).div_ceil(steps)));
    let mixed = ((first * (steps - share) + second * share + 1) * has_sevenths.select(seventh, fifth)) >> 16;
    (has_sevenths | selector.lt(6)).select(mixed, selector.eq(7).keep(Int::from(255)))
}
