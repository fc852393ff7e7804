//! The layout of a tile: the square of the framebuffer that one worker draws at a time.
//!
//! A tile is *planes* of one word for each pixel: for each attachment, for each sample, for each word of its texel. In a
//! plane, *blocks* of 4 by 4 pixels follow each other by rows, and in a block its four *quads* of 2 by 2 do. So a block
//! is one vector of a routine's lanes, and a quad is 16 bytes.

/// In pixels along each side.
pub const TILE_SIZE: u32 = 64;
pub const BLOCK_SIZE: u32 = 4;

pub const QUAD_PIXELS: usize = 4;
pub const BLOCK_PIXELS: usize = (BLOCK_SIZE * BLOCK_SIZE) as usize;
pub const TILE_PIXELS: usize = (TILE_SIZE * TILE_SIZE) as usize;
pub const BLOCKS_IN_ROW: u32 = TILE_SIZE / BLOCK_SIZE;

/// Where the padding after a plane's pixels starts, in bytes. Routines may write anything to its first block.
pub const PLANE_PADDING: u32 = 4 * TILE_PIXELS as u32;
/// The padding spreads the planes over the cache's sets.
pub const PLANE_BYTES: u32 = PLANE_PADDING + 320;

pub const MAX_SAMPLES: usize = 8;

/// Where in a pixel each sample is, in sixteenths. Those past the number of samples mean nothing.
pub type SamplePositions = [[u8; 2]; MAX_SAMPLES];

/// Which word of a plane a pixel is.
#[inline]
pub fn word_of(x: usize, y: usize) -> usize {
    let block = y / 4 * 4 * TILE_SIZE as usize + x / 4 * BLOCK_PIXELS;
    let quad = (y & 2) * 4 + (x & 2) * 2;
    block + quad + (y & 1) * 2 + (x & 1)
}

/// The column (for axis 0) or the row (for axis 1) of a word of a block. It undoes `word_of`.
pub const fn place_in_block(word: usize, axis: usize) -> usize {
    let in_quad = word >> axis & 1;
    let quad = (word / QUAD_PIXELS) >> axis & 1;
    2 * quad + in_quad
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_of_a_block_leads_back_to_itself() {
        for word in 0..BLOCK_PIXELS {
            assert_eq!(word_of(place_in_block(word, 0), place_in_block(word, 1)), word);
        }
        assert_eq!(word_of(4, 0), BLOCK_PIXELS);
        assert_eq!(word_of(63, 63), TILE_PIXELS - 1);
    }
}
