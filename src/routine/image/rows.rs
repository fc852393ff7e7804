//! Loading by rows, where a pass reads an image at its own scale across.
//!
//! Each row of a block of pixels then reads four neighbouring texels, which come with one load in place of four. Whether
//! it does is tested at run time. The rows themselves may be anywhere, so an image may be flipped or stretched downwards.

use super::level::Level;
use crate::abi::tile::{BLOCK_PIXELS, BLOCK_SIZE, QUAD_PIXELS, place_in_block, word_of};
use crate::ir::{Bool, Int, Value, Word};

/// What `Memory::load_quads` reads for each four lanes.
const GROUP_BYTES: u32 = 16;

/// The column or the row of a lane's pixel in its block.
fn place_of(lane: u32, axis: usize) -> u32 {
    place_in_block(lane as usize % BLOCK_PIXELS, axis) as u32
}

/// The first lane of a lane's block.
fn block_of(lane: u32) -> u32 {
    lane - lane % BLOCK_PIXELS as u32
}

/// Gives each lane the value of the first pixel in the row of its block that `row` names.
fn first_in_row(value: Int, row: impl Fn(u32) -> u32) -> Int {
    value.shuffle(Int::pattern(|lane| block_of(lane) + word_of(0, row(lane) as usize) as u32))
}

/// Whether the value grows by `step` from each pixel to the next in its row.
pub fn steps_by(value: Int, step: u32) -> Bool {
    value.eq(first_in_row(value, |lane| place_of(lane, 1)) + Int::pattern(|lane| place_of(lane, 0) * step))
}

impl Level {
    /// Whether `load_rows` is faster than loading texels one by one, or in pairs.
    pub fn gains_by_rows(&self, in_pairs: bool) -> bool {
        let is_small = matches!(self.format.bytes, 1 | 2 | 4) || self.format.bytes == 8 && !in_pairs;
        is_small && self.has_plain_rows() && self.size[0].is_uniform() && !self.tests_residency
    }

    /// Whether all that `load_rows` reads for a lane in this column lies inside the image. It may read past a block's row.
    pub fn has_room_for_rows(&self, column: Int) -> Bool {
        let surplus = (GROUP_BYTES / self.format.bytes).saturating_sub(BLOCK_SIZE);
        if surplus == 0 { true.into() } else { (column + surplus).below(self.size[0]) }
    }

    /// The words of the texel `further` columns on from each lane's offset. The offsets must step by a texel.
    pub fn load_rows(&self, offsets: Int, further: u32) -> Vec<Value> {
        let bytes = self.format.bytes;
        // Each four lanes load one row of their block.
        let rows = first_in_row(offsets, |lane| lane / QUAD_PIXELS as u32 % BLOCK_SIZE);
        let starts = (0..BLOCK_SIZE * bytes).step_by(GROUP_BYTES as usize);
        let loaded: Vec<Int> = starts.map(|start| self.texels.load_quads(rows, 0, further * bytes + start)).collect();
        let word_at = |byte_in_texel: u32| {
            let byte = |lane: u32| place_of(lane, 0) * bytes + byte_in_texel;
            let sources =
                Int::pattern(|lane| block_of(lane) + place_of(lane, 1) * BLOCK_SIZE + byte(lane) % GROUP_BYTES / 4);
            let first = loaded[0].shuffle(sources);
            if let [_, second] = loaded[..] {
                let is_in_second = Int::pattern(|lane| byte(lane) / GROUP_BYTES).ne(0);
                return is_in_second.select(second.shuffle(sources), first).0;
            }
            let shifts = Int::pattern(|lane| 8 * (byte(lane) % 4));
            (first >> shifts).field(0, 8 * bytes).0
        };
        (0..bytes).step_by(4).map(word_at).collect()
    }
}
