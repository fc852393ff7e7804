//! Decodes a two-dimensional ASTC block in the LDR profile, as the Khronos Data Format Specification defines it.
//!
//! A block has 128 bits. From the lowest they are its *mode*, its *partitions* (up to four sets of texels), and two
//! *endpoint* colours for each partition. From the highest down lies a coarse grid of *weights*, which say where between
//! its endpoints each texel is. A block may have a second *plane* of weights, for one component alone.
//!
//! What is illegal or HDR gives the error colour.

mod endpoints;
mod partitions;
mod sequence;
mod weights;

use endpoints::{EndpointMode, Endpoints};
use partitions::Partitioning;
use sequence::Range;
use weights::{BlockMode, Weights};

/// Red, green, blue and alpha, in 16 bits each.
type Color = [u16; 4];

const ERROR_COLOR: Color = [u16::MAX, 0, u16::MAX, u16::MAX];
/// The low nine bits of a block that has one colour. The specification calls it a void-extent block.
const CONSTANT_COLOR_MODE: u32 = 0x1fc;
const MAX_PARTITIONS: usize = 4;
const MAX_ENDPOINT_VALUES: usize = 18;

/// Fills the footprint's texels, row by row.
pub fn decode(block: [u8; 16], footprint: [u32; 2], is_srgb: bool, texels: &mut [Color]) {
    let block = u128::from_le_bytes(block);
    let texels = &mut texels[..(footprint[0] * footprint[1]) as usize];
    if field(block, 0, 9) == CONSTANT_COLOR_MODE {
        texels.fill(constant_color(block).unwrap_or(ERROR_COLOR));
    } else if interpolate(block, footprint, is_srgb, texels).is_none() {
        texels.fill(ERROR_COLOR);
    }
}

/// `count` bits, from bit `first` up.
fn field(bits: impl Into<u128>, first: u32, count: u32) -> u32 {
    (bits.into() >> first) as u32 & ((1 << count) - 1)
}

fn constant_color(block: u128) -> Option<Color> {
    const NO_EXTENT: u32 = 0x1fff;
    let [low_s, high_s, low_t, high_t] = [12, 25, 38, 51].map(|first| field(block, first, 13));
    let is_extent_legal = (low_s < high_s && low_t < high_t) || low_s & high_s & low_t & high_t == NO_EXTENT;
    let is_hdr = field(block, 9, 1) == 1;
    let has_reserved_bits_set = field(block, 10, 2) == 0b11;
    if !is_extent_legal || is_hdr || !has_reserved_bits_set {
        return None;
    }
    Some([64, 80, 96, 112].map(|first| (block >> first) as u16))
}

/// What the bits between a block's mode and its weights say.
struct Header {
    partition_count: u32,
    modes: [EndpointMode; MAX_PARTITIONS],
    /// The component that the second plane of weights is for, if there is one.
    second_plane_component: usize,
    /// The bits that are left for the endpoints' values.
    value_bits: std::ops::Range<u32>,
}

impl Header {
    fn read(block: u128, mode: &BlockMode) -> Option<Header> {
        let partition_count = field(block, 11, 2) + 1;
        if mode.planes == 2 && partition_count == 4 {
            return None;
        }
        // Fields that only some blocks have lie just below the weights.
        let mut end = 128 - mode.weight_bits();
        let (first_mode, start) = if partition_count == 1 { (13, 17) } else { (25, 29) };
        let mut modes = [field(block, first_mode, 4); MAX_PARTITIONS];
        let selector = field(block, 23, 2);
        if partition_count > 1 && selector != 0 {
            // The modes differ. Each has a bit that picks one of two neighbouring classes, and two for its place there.
            let extra_bits = 3 * partition_count - 4;
            end -= extra_bits;
            let bits = modes[0] | field(block, end, extra_bits) << 4;
            modes = [0, 1, 2, 3].map(|partition| {
                let class = selector - 1 + field(bits, partition, 1);
                class << 2 | field(bits, partition_count + 2 * partition, 2)
            });
        }
        if mode.planes == 2 {
            end -= 2;
        }
        Some(Header {
            partition_count,
            modes: modes.map(EndpointMode),
            second_plane_component: field(block, end, 2) as usize,
            value_bits: start..end,
        })
    }

    /// For each partition. One with an HDR mode has none.
    fn endpoints(&self, block: u128, is_srgb: bool) -> Option<[Option<Endpoints>; MAX_PARTITIONS]> {
        let modes = &self.modes[..self.partition_count as usize];
        let mut values = [0; MAX_ENDPOINT_VALUES];
        let values = values.get_mut(..modes.iter().map(|mode| mode.value_count()).sum())?;
        let range = Range::finest_for_endpoints(values.len() as u32, self.value_bits.len() as u32)?;
        range.read(block >> self.value_bits.start, sequence::ENDPOINT_BITS, values);

        let mut unused = &values[..];
        let mut endpoints = [None; MAX_PARTITIONS];
        for (partition, mode) in modes.iter().enumerate() {
            endpoints[partition] = mode.endpoints(unused.split_off(..mode.value_count())?, is_srgb);
        }
        Some(endpoints)
    }
}

/// Decodes an ordinary block, unless it is illegal.
fn interpolate(block: u128, footprint: [u32; 2], is_srgb: bool, texels: &mut [Color]) -> Option<()> {
    let mode = BlockMode::read(block, footprint)?;
    let header = Header::read(block, &mode)?;
    let endpoints = header.endpoints(block, is_srgb)?;
    let weights = Weights::read(block, &mode, footprint);
    let partitioning = Partitioning::new(field(block, 13, 10), header.partition_count, footprint);
    for (y, row) in (0..).zip(texels.chunks_mut(footprint[0] as usize)) {
        for (x, texel) in (0..).zip(row) {
            let mut component_weights = [weights.at([x, y], 0); 4];
            if mode.planes == 2 {
                component_weights[header.second_plane_component] = weights.at([x, y], 1);
            }
            *texel = match &endpoints[partitioning.partition_of([x, y])] {
                Some(endpoints) => endpoints.mix(component_weights),
                None => ERROR_COLOR,
            };
        }
    }
    Some(())
}
