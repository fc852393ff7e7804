//! Reads the first layer of an image as numbers.

use crate::format::{Kind, Numeric};
use crate::resource::Surface;

/// Red, green, blue and alpha. Depth and stencil are red, and a channel that the format lacks is zero.
pub type Texel = [f64; 4];

const MAX_TEXEL_BYTES: usize = size_of::<u128>();

pub struct Texels {
    pub image: Surface,
    bytes: Vec<u8>,
    row: Vec<Texel>,
}

impl Texels {
    /// Nothing, if the image has no memory or no plain channels.
    pub fn of(image: Surface) -> Option<Texels> {
        let is_plain = matches!(image.format.kind, Kind::Color | Kind::DepthStencil { .. });
        let width = image.extent[0] as usize;
        let texel_bytes = image.format.bytes as usize;
        if image.extent.contains(&0) || !is_plain || texel_bytes > MAX_TEXEL_BYTES {
            return None;
        }
        // The spare bytes let the last texel be read as a `u128` too.
        Some(Texels { image, bytes: vec![0; width * texel_bytes + MAX_TEXEL_BYTES], row: vec![[0.0; 4]; width] })
    }

    pub fn size(&self) -> [u32; 2] {
        [self.image.extent[0], self.image.extent[1]]
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.image.format.numeric, Numeric::Uint | Numeric::Uscaled | Numeric::Sint | Numeric::Sscaled)
    }

    pub fn row(&mut self, y: u32, sample: u32) -> &[Texel] {
        let format = self.image.format;
        let texel_bytes = format.bytes as usize;
        self.image.part([0, y, 0], [self.image.extent[0], 1, 1]).for_each_piece(|[x, ..], piece| {
            piece.row([0; 3], sample, piece.extent[0]).read_bytes(&mut self.bytes[x as usize * texel_bytes..])
        });
        for (x, texel) in self.row.iter_mut().enumerate() {
            let bits = bytemuck::pod_read_unaligned(&self.bytes[x * texel_bytes..][..MAX_TEXEL_BYTES]);
            *texel = format.unpack(bits);
        }
        &self.row
    }
}
