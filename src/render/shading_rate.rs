//! How large fragments are, from the three rates that Vulkan combines: the pipeline's, the primitive's and the attachment's.

use crate::abi::tile::TILE_SIZE;
use crate::resource::{ImageView, Surface};
use crate::routine::pixel::FragmentSize;
use ash::vk::{self, FragmentShadingRateCombinerOpKHR as Combiner};

/// A tile is cut into square *regions* of this many pixels a side. Each lies under one texel of a rate attachment, and
/// holds whole quads of fragments of any size.
pub const REGION_SIZE: u32 = 8;
pub const REGIONS_IN_ROW: u32 = TILE_SIZE / REGION_SIZE;

/// An attachment's texel for each region of a tile, by rows.
#[derive(Clone, Copy)]
pub struct RegionRates(pub [u8; (REGIONS_IN_ROW * REGIONS_IN_ROW) as usize]);

impl Default for RegionRates {
    fn default() -> RegionRates {
        RegionRates([0; _])
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct PipelineRate {
    pub size: FragmentSize,
    /// With the primitive's rate, and then with the attachment's.
    pub combiners: [Combiner; 2],
}

#[derive(Clone, Copy)]
pub struct RateAttachment {
    pub surface: Surface,
    /// In pixels of the framebuffer.
    texel_size: [u32; 2],
}

impl RateAttachment {
    pub fn new(view: &ImageView, texel_size: vk::Extent2D) -> Option<RateAttachment> {
        let surface = view.attachment(vk::ImageAspectFlags::COLOR)?;
        Some(RateAttachment { surface, texel_size: [texel_size.width, texel_size.height].map(|side| side.max(1)) })
    }

    /// Those of the first layer.
    pub fn texels_under(&self, vk::Rect2D { offset, extent }: vk::Rect2D) -> Surface {
        let [width, height] = self.texel_size;
        let start = [offset.x as u32 / width, offset.y as u32 / height, 0];
        self.surface.part(start, [extent.width.div_ceil(width), extent.height.div_ceil(height), 1])
    }

    /// For the tile with this first pixel. Outside the attachment, fragments have one pixel.
    pub fn rates_of_tile(&self, origin: [u32; 2], layer: u32) -> RegionRates {
        let layer = if self.surface.extent[2] > 1 { layer } else { 0 };
        RegionRates(std::array::from_fn(|region| {
            let place = [region as u32 % REGIONS_IN_ROW, region as u32 / REGIONS_IN_ROW];
            let [x, y] = [0, 1].map(|axis| (origin[axis] + place[axis] * REGION_SIZE) / self.texel_size[axis]);
            self.texel([x, y, layer])
        }))
    }

    fn texel(&self, at: [u32; 3]) -> u8 {
        let mut texel = 0;
        self.surface.part(at, [1; 3]).for_each_piece(|_, piece| {
            if piece.extent == [1; 3] {
                texel = piece.span.read(0);
            }
        });
        texel
    }
}

/// How many values the bits of an encoded size have.
const ENCODINGS: u32 = 16;

/// Combines a pipeline's rate with the others.
pub struct RateCombiner {
    pipeline: PipelineRate,
    /// For each encoded size, the nearest that the pipeline's samples allow.
    clamped: [FragmentSize; ENCODINGS as usize],
}

/// The largest supported size that fits in this one, and of those the squarest.
fn clamp(size: FragmentSize, samples: u32) -> FragmentSize {
    let [width, height] = size.extent();
    let fits = |other: &FragmentSize| other.takes(samples) && other.extent()[0] <= width && other.extent()[1] <= height;
    // They are listed from the largest, and the only ones with equal areas are each other's transpose.
    FragmentSize::COARSE.into_iter().find(fits).unwrap_or(FragmentSize::ONE_PIXEL)
}

impl RateCombiner {
    /// Nothing, if every fragment has one pixel. `has_primitive_rates` says whether the last stage writes any.
    pub fn new(pipeline: PipelineRate, samples: u32, has_primitive_rates: bool) -> Option<RateCombiner> {
        if pipeline == PipelineRate::default() {
            return None;
        }
        let clamped = std::array::from_fn(|bits| clamp(FragmentSize::decode(bits as u32), samples));
        let combiner = RateCombiner { pipeline, clamped };
        let mut primitives = 0..if has_primitive_rates { ENCODINGS } else { 1 };
        let is_coarse = |primitive, attachment| combiner.size(primitive, attachment) != FragmentSize::ONE_PIXEL;
        primitives
            .any(|primitive| (0..ENCODINGS).any(|attachment| is_coarse(primitive, attachment)))
            .then_some(combiner)
    }

    /// From the two encoded rates.
    pub fn size(&self, primitive: u32, attachment: u32) -> FragmentSize {
        let [with_primitive, with_attachment] = self.pipeline.combiners;
        let size = self.combine(with_primitive, self.clamp(self.pipeline.size.encode()), self.clamp(primitive));
        self.combine(with_attachment, size, self.clamp(attachment))
    }

    fn clamp(&self, encoded: u32) -> FragmentSize {
        self.clamped[(encoded % ENCODINGS) as usize]
    }

    fn combine(&self, combiner: Combiner, first: FragmentSize, second: FragmentSize) -> FragmentSize {
        let operation: fn(u32, u32) -> u32 = match combiner {
            Combiner::REPLACE => return second,
            Combiner::MIN => u32::min,
            Combiner::MAX => u32::max,
            Combiner::MUL => std::ops::Mul::mul,
            _ => return first,
        };
        let [width, height] = [0, 1].map(|axis| operation(first.extent()[axis], second.extent()[axis]));
        self.clamp(FragmentSize::of(width, height).encode())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_that_is_not_supported_becomes_the_largest_inside_it() {
        let clamped = |width, height, samples| clamp(FragmentSize::of(width, height), samples).extent();
        assert_eq!([clamped(4, 1, 1), clamped(1, 4, 1), clamped(4, 4, 1)], [[2, 1], [1, 2], [4, 4]]);
        assert_eq!([clamped(4, 4, 2), clamped(2, 4, 4), clamped(2, 2, 8)], [[4, 2], [2, 2], [2, 1]]);
    }

    #[test]
    fn a_pipeline_whose_fragments_cannot_grow_needs_no_combiner() {
        let one_pixel = |combiners| PipelineRate { size: FragmentSize::ONE_PIXEL, combiners };
        assert!(RateCombiner::new(one_pixel([Combiner::MIN; 2]), 1, true).is_none());
        assert!(RateCombiner::new(one_pixel([Combiner::REPLACE, Combiner::KEEP]), 1, false).is_none());
        assert!(RateCombiner::new(one_pixel([Combiner::REPLACE, Combiner::KEEP]), 1, true).is_some());
    }
}
