//! What each format can be used for.

use super::{Format, Kind, Numeric};
use ash::vk::{self, FormatFeatureFlags2 as Feature};

const COPY_IMAGE_INDIRECT_DST: Feature = Feature::from_raw(1 << 59);

impl Format {
    fn is_scaled(&self) -> bool {
        matches!(self.numeric, Numeric::Uscaled | Numeric::Sscaled)
    }

    pub fn is_64_bit(&self) -> bool {
        self.channels[0].is_some_and(|channel| channel.bits == 64)
    }

    /// The formats of four padded channels have one plane, yet are sampled only through a Y'CbCr conversion.
    fn needs_conversion(&self) -> bool {
        self.kind == Kind::Color && self.channels[3].is_some_and(|channel| matches!(channel.bits, 10 | 12))
    }

    fn is_bc(&self) -> bool {
        self.name().starts_with("BC")
    }

    /// Blocks of zeros are black in the BC formats, and not in the other compressed ones.
    pub fn fits_sparse_blocks(&self) -> bool {
        matches!(self.kind, Kind::Color | Kind::SharedExponent) || self.is_bc()
    }

    /// Whether a tile can hold its texels: they are whole words, up to four, or a power of two that is less.
    pub fn fits_tiles(&self) -> bool {
        matches!(self.bytes, 1 | 2 | 4 | 8 | 12 | 16)
    }

    /// The features of a storage image or buffer of this format.
    fn storage(&self, basic: Feature, atomic: Feature) -> Feature {
        let is_storable = self.kind == Kind::Color && self.bytes.is_power_of_two() && !self.is_scaled();
        if !is_storable || self.numeric == Numeric::Srgb {
            return Feature::empty();
        }
        let has_atomics = self.channels[0].is_some_and(|channel| channel.bits >= 32 && channel.bits == 8 * self.bytes);
        let without_format = Feature::STORAGE_READ_WITHOUT_FORMAT | Feature::STORAGE_WRITE_WITHOUT_FORMAT;
        basic | without_format | if has_atomics { atomic } else { Feature::empty() }
    }

    pub fn image_features(&self, tiling: vk::ImageTiling) -> Feature {
        let when = |condition: bool, features: Feature| if condition { features } else { Feature::empty() };
        let transfers =
            Feature::TRANSFER_SRC | Feature::TRANSFER_DST | Feature::HOST_IMAGE_TRANSFER_EXT | COPY_IMAGE_INDIRECT_DST;
        let basic = Feature::SAMPLED_IMAGE | transfers;
        let filters =
            when(!self.is_integer(), Feature::SAMPLED_IMAGE_FILTER_LINEAR | Feature::SAMPLED_IMAGE_FILTER_MINMAX);
        let readable = basic | filters | Feature::BLIT_SRC;
        let storage = self.storage(Feature::STORAGE_IMAGE, Feature::STORAGE_IMAGE_ATOMIC);
        let optimal = tiling == vk::ImageTiling::OPTIMAL;
        let convertible = basic
            | Feature::SAMPLED_IMAGE_FILTER_LINEAR
            | Feature::MIDPOINT_CHROMA_SAMPLES
            | Feature::COSITED_CHROMA_SAMPLES
            | Feature::SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER;
        match self.kind {
            // Without the transfer features, a blit needs an image with extended usage.
            _ if self.is_scaled() => when(
                self.bytes.is_power_of_two(),
                Feature::HOST_IMAGE_TRANSFER_EXT | Feature::BLIT_SRC | Feature::BLIT_DST,
            ),
            _ if self.needs_conversion() => convertible,
            _ if self.is_64_bit() && self.bytes == 8 => basic | storage,
            _ if self.is_64_bit() => when(self.bytes.is_power_of_two(), transfers | storage),
            Kind::Color | Kind::SharedExponent => {
                let blend = when(!self.is_integer(), Feature::COLOR_ATTACHMENT_BLEND);
                let is_writable = self.kind == Kind::Color && self.fits_tiles();
                let writable = when(is_writable, Feature::COLOR_ATTACHMENT | Feature::BLIT_DST | blend);
                let rates =
                    when(self == Format::of(vk::Format::R8_UINT), Feature::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR);
                readable | storage | writable | rates
            }
            Kind::DepthStencil { depth, .. } => {
                let compare = when(depth.is_some(), Feature::SAMPLED_IMAGE_DEPTH_COMPARISON);
                when(optimal, readable | compare | Feature::BLIT_DST | Feature::DEPTH_STENCIL_ATTACHMENT)
            }
            Kind::Compressed { .. } => when(optimal || self.is_bc(), readable),
            Kind::Planar { .. } => convertible | Feature::DISJOINT,
            Kind::Interleaved { .. } => convertible,
        }
    }

    /// Whether acceleration structures can be built from vertices of this format.
    pub fn holds_ray_vertices(&self) -> bool {
        let is_real = matches!(self.numeric, Numeric::Unorm | Numeric::Snorm | Numeric::Sfloat);
        self.kind == Kind::Color
            && is_real
            && self.channels[1].is_some()
            && !self.is_64_bit()
            && !self.needs_conversion()
    }

    pub fn buffer_features(&self) -> Feature {
        if !matches!(self.kind, Kind::Color | Kind::SharedExponent) || self.needs_conversion() {
            return Feature::empty();
        }
        let storage = self.storage(Feature::STORAGE_TEXEL_BUFFER, Feature::STORAGE_TEXEL_BUFFER_ATOMIC);
        let usual = Feature::VERTEX_BUFFER | Feature::UNIFORM_TEXEL_BUFFER | storage;
        if self.is_64_bit() || self.numeric == Numeric::Srgb {
            Feature::UNIFORM_TEXEL_BUFFER | storage
        } else if self.is_scaled() {
            Feature::VERTEX_BUFFER
        } else if self.holds_ray_vertices() {
            usual | Feature::ACCELERATION_STRUCTURE_VERTEX_BUFFER_KHR
        } else {
            usual
        }
    }
}
