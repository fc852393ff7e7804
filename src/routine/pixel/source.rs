//! Where the pixels in a routine's lanes come from: blocks of one triangle, or quads of any. Both give the same bits.

use crate::abi::pixel::{BlockEntry, PixelArguments, QuadFacts, QuadGroup, QuadOffsets, Triangle};
use crate::abi::tile::{BLOCK_PIXELS, BLOCK_SIZE, BLOCKS_IN_ROW, PLANE_BYTES, place_in_block};
use crate::ir::memory::Memory;
use crate::ir::{Bool, Float, Int, Word};
use crate::routine::arguments;
use std::mem::offset_of;

const BLOCK_BYTES: u32 = 4 * BLOCK_PIXELS as u32;
/// What `Memory::load_quads` reads for each quad.
const ROW_BYTES: usize = 16;

#[derive(Clone, Copy)]
pub enum Source {
    /// The fields of a `BlockEntry`.
    Block { number: Int, coverage: Int },
    /// The two vectors of a `QuadGroup`.
    Quads { offsets: Int, facts: Int },
}

/// What an address in the arguments points to.
fn array(field: usize) -> Memory {
    arguments().pointer(field).constants()
}

/// The tile's first column or row.
fn origin(axis: usize) -> Int {
    arguments().field(offset_of!(PixelArguments, origin) + 4 * axis)
}

/// Those of all vertices in the bins.
pub fn records() -> Memory {
    array(offset_of!(PixelArguments, vertices))
}

/// Which of a quad's four lanes has the word at this byte offset of its row.
const fn lane_of(offset: usize) -> u8 {
    (offset % ROW_BYTES / 4) as u8
}

/// From a row of four words in each quad, gives all its lanes the one at this offset.
fn spread<T: Word>(rows: T, offset: usize) -> T {
    rows.quad_swizzle([lane_of(offset); 4])
}

/// The byte offset of the row of four words that holds this one.
fn row_of(offset: usize) -> u32 {
    (offset / ROW_BYTES * ROW_BYTES) as u32
}

/// The bits of a block's number that say its column or its row, and by how much they grow from one to the next.
fn block_bits(number: Int, axis: usize) -> (Int, u32) {
    if axis == 0 { (number & (BLOCKS_IN_ROW - 1), 1) } else { (number & !(BLOCKS_IN_ROW - 1), BLOCKS_IN_ROW) }
}

impl Source {
    /// An entry of a list of blocks.
    pub fn block(entry: Int) -> Source {
        let list = array(offset_of!(PixelArguments, list));
        let field = |field: usize| list.word(entry * size_of::<BlockEntry>() as u32 + field as u32);
        Source::Block {
            number: field(offset_of!(BlockEntry, number)),
            coverage: field(offset_of!(BlockEntry, coverage)),
        }
    }

    /// An entry of a list of groups.
    pub fn quads(entry: Int) -> Source {
        let list = array(offset_of!(PixelArguments, list));
        let vector = |field: usize| list.row(entry * size_of::<QuadGroup>() as u32 + field as u32);
        Source::Quads { offsets: vector(offset_of!(QuadGroup, offsets)), facts: vector(offset_of!(QuadGroup, facts)) }
    }

    /// For blocks: the column or row in the framebuffer that each pixel would have in the tile's first block.
    fn place_in_first_block(axis: usize) -> Int {
        let further = |lane: u32| if axis == 0 { lane / BLOCK_PIXELS as u32 * BLOCK_SIZE } else { 0 };
        origin(axis) + Int::pattern(|lane| further(lane) + place_in_block(lane as usize, axis) as u32)
    }

    /// How far each pixel's column or row is past a place in the framebuffer. It is exact for a vertex's place.
    pub fn distance(&self, axis: usize, from: Float) -> Float {
        let Source::Block { number, .. } = *self else { return self.position()[axis].to_float() - from };
        // Only the last step differs from turn to turn.
        let (bits, step) = block_bits(number, axis);
        bits.to_float().mul_add(BLOCK_SIZE as f32 / step as f32, Source::place_in_first_block(axis).to_float() - from)
    }

    /// The pixel's column and row in the framebuffer.
    pub fn position(&self) -> [Int; 2] {
        [0, 1].map(|axis| match *self {
            Source::Block { number, .. } => {
                let (bits, step) = block_bits(number, axis);
                bits / step * BLOCK_SIZE + Source::place_in_first_block(axis)
            }
            Source::Quads { facts, .. } => {
                let quad = spread(facts, offset_of!(QuadFacts, position)).field(16 * axis as u32, 16);
                quad + (origin(axis) + Int::pattern(|lane| lane >> axis & 1))
            }
        })
    }

    pub fn covers(&self, sample: Int) -> Bool {
        let (coverage, bit) = match *self {
            Source::Block { coverage, .. } => (coverage, Int::pattern(|lane| 1 << lane)),
            Source::Quads { facts, .. } => {
                (spread(facts, offset_of!(QuadFacts, coverage)), Int::pattern(|lane| 1 << (lane % 4)) << (sample * 4))
            }
        };
        (coverage & bit).eq(bit)
    }

    pub fn inverse_area(&self) -> Float {
        match *self {
            Source::Block { .. } => arguments().field(offset_of!(PixelArguments, triangle.inverse_area)),
            Source::Quads { facts, .. } => spread(facts, offset_of!(QuadFacts, inverse_area)).as_float(),
        }
    }

    /// The word of the `Triangle` at this offset.
    pub fn triangle(&self, field: usize) -> Int {
        let triangles = array(offset_of!(PixelArguments, triangles));
        match *self {
            Source::Block { .. } => {
                triangles.word(arguments().field::<Int>(offset_of!(PixelArguments, triangle.offset)) + field as u32)
            }
            Source::Quads { facts, .. } => {
                spread(triangles.load_quads(facts, lane_of(offset_of!(QuadFacts, triangle)), row_of(field)), field)
            }
        }
    }

    /// The low bits of a field of the `Triangle` that is smaller than a word.
    fn small_field(&self, field: usize, bits: u32) -> Int {
        self.triangle(field / 4 * 4).field(8 * (field % 4) as u32, bits)
    }

    pub fn is_back(&self) -> Bool {
        self.small_field(offset_of!(Triangle, is_back), u8::BITS).ne(0)
    }

    /// Below 16.
    pub fn viewport(&self) -> Int {
        self.small_field(offset_of!(Triangle, viewport), 4)
    }

    pub fn layer(&self) -> Int {
        self.small_field(offset_of!(Triangle, layer), u16::BITS)
    }

    /// What `combine` makes of one word of the three vertices. For quads it works on four words at once.
    pub fn vertices(&self, word: usize, combine: impl Fn([Float; 3]) -> Float) -> Float {
        let records = records();
        let offset = 4 * word;
        match *self {
            Source::Block { .. } => combine([0, 1, 2].map(|corner| {
                let record: Int = arguments().field(offset_of!(PixelArguments, triangle.records) + 4 * corner);
                records.word(record + offset as u32)
            })),
            Source::Quads { offsets, .. } => {
                let rows = [0, 1, 2].map(|corner| {
                    records.load_quads(offsets, lane_of(offset_of!(QuadOffsets, records) + 4 * corner), row_of(offset))
                });
                spread(combine(rows), offset)
            }
        }
    }

    /// The pixel's word in a plane of the tile.
    pub fn load(&self, plane: Int) -> Int {
        match *self {
            Source::Block { number, .. } => tile_plane(plane).row(number * BLOCK_BYTES),
            Source::Quads { offsets, .. } => tile_plane(plane).load_quads(offsets, IN_PLANE, 0),
        }
    }

    /// Writes the lanes of `mask`. The worker owns the tile, so the others get their old words back.
    pub fn store(&self, plane: Int, word: Int, mask: Bool, old: Int) {
        match *self {
            Source::Block { number, .. } => tile_plane(plane).store_row(number * BLOCK_BYTES, mask.select(word, old)),
            Source::Quads { offsets, .. } => {
                tile_plane(plane).store_quads(offsets, IN_PLANE, 0, mask.select(word, old))
            }
        }
    }
}

const IN_PLANE: u8 = lane_of(offset_of!(QuadOffsets, in_plane));

fn tile_plane(number: Int) -> Memory {
    (arguments().pointer(offset_of!(PixelArguments, tile)) + number * PLANE_BYTES).mutable()
}
