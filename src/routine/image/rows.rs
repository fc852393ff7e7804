//! Loading by rows, where a pass reads an image at its own scale across.
//!
//! The two pixels in each row of a quad then read neighbouring texels, which come with one load, and so do the texels that
//! filtering adds. Whether they do is tested at run time. The rows themselves may be anywhere, so an image may be flipped
//! or stretched downwards.

use super::level::Level;
use crate::ir::{Bool, Int, Value, Word};

/// What `Memory::load_quads` reads for each quad.
const LOAD_BYTES: u32 = 16;
/// The lanes of a quad that start its rows.
const UPPER_LEFT: u8 = 0;
const LOWER_LEFT: u8 = 2;

/// The column of a lane's pixel in its quad.
fn column_of(lane: u32) -> u32 {
    lane % 2
}

impl Level {
    /// Whether `load_rows` is faster than loading texels one by one, or in pairs.
    pub fn gains_by_rows(&self) -> bool {
        let is_small = matches!(self.format.bytes, 1 | 2 | 4 | 8);
        is_small && self.has_plain_rows() && self.size[0].is_uniform() && !self.tests_residency
    }

    /// Whether `load_rows` can load these offsets, which have these columns, and up to `further` texels after each.
    pub fn is_by_rows(&self, offsets: Int, columns: Int, further: u32) -> Bool {
        let bytes = self.format.bytes;
        let starts = offsets - Int::pattern(|lane| column_of(lane) * bytes);
        let are_neighbours = starts.eq(starts.quad_swizzle([UPPER_LEFT, UPPER_LEFT, LOWER_LEFT, LOWER_LEFT]));
        // A load may read more texels than are wanted, and those must be inside too.
        let last_loaded = (LOAD_BYTES / bytes - 1).max(1 + further);
        are_neighbours & (self.size[0] + Int::pattern(|lane| column_of(lane).wrapping_sub(last_loaded))).gt(columns)
    }

    /// The words of the texel `further` columns on from each lane's offset.
    pub fn load_rows(&self, offsets: Int, further: u32) -> Vec<Value> {
        let bytes = self.format.bytes;
        let displacement = if (2 + further) * bytes > LOAD_BYTES { further * bytes } else { 0 };
        let [upper, lower] =
            [UPPER_LEFT, LOWER_LEFT].map(|lane| self.texels.load_quads::<Int>(offsets, lane, displacement));
        let word_at = |byte_in_texel: u32| {
            let byte = |lane: u32| (column_of(lane) + further) * bytes + byte_in_texel - displacement;
            let words = upper.quad_merge(lower, [0, 1, 2, 3].map(|lane| (byte(lane) / 4) as u8));
            (words >> Int::pattern(|lane| 8 * (byte(lane) % 4))).field(0, (8 * bytes).min(32)).0
        };
        (0..bytes).step_by(4).map(word_at).collect()
    }
}
