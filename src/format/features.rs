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

    pub fn fits_sparse_blocks(&self) -> bool {
        matches!(self.kind, Kind::Color | Kind::SharedExponent) && self.bytes.is_power_of_two() && self.bytes <= 16
    }

    fn is_writable(&self) -> bool {
        self.kind == Kind::Color && self.bytes.is_power_of_two() && !self.is_scaled()
    }

    /// The features of a storage image or buffer of this format.
    fn storage(&self, basic: Feature, atomic: Feature) -> Feature {
        if !self.is_writable() || self.numeric == Numeric::Srgb {
            return Feature::empty();
        }
        let has_atomics = self.channels[0].is_some_and(|channel| channel.bits >= 32 && channel.bits == 8 * self.bytes);
        let without_format = Feature::STORAGE_READ_WITHOUT_FORMAT | Feature::STORAGE_WRITE_WITHOUT_FORMAT;
        basic | without_format | if has_atomics { atomic } else { Feature::empty() }
    }

    pub fn image_features(&self, tiling: vk::ImageTiling) -> Feature {
        let when = |condition: bool, features: Feature| if condition { features } else { Feature::empty() };
        let basic = Feature::SAMPLED_IMAGE
            | Feature::TRANSFER_SRC
            | Feature::TRANSFER_DST
            | Feature::HOST_IMAGE_TRANSFER_EXT
            | COPY_IMAGE_INDIRECT_DST;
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
            _ if self.is_scaled() => Feature::empty(),
            _ if self.needs_conversion() => convertible,
            _ if self.is_64_bit() => basic | storage,
            Kind::Color | Kind::SharedExponent => {
                let blend = when(!self.is_integer(), Feature::COLOR_ATTACHMENT_BLEND);
                let writable = when(self.is_writable(), Feature::COLOR_ATTACHMENT | Feature::BLIT_DST | blend);
                let rates =
                    when(self == Format::of(vk::Format::R8_UINT), Feature::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR);
                readable | storage | writable | rates
            }
            Kind::DepthStencil { depth, .. } => {
                let compare = when(depth.is_some(), Feature::SAMPLED_IMAGE_DEPTH_COMPARISON);
                when(optimal, readable | compare | Feature::BLIT_DST | Feature::DEPTH_STENCIL_ATTACHMENT)
            }
            Kind::Compressed { .. } => when(optimal, readable),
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
        if self.kind != Kind::Color || self.numeric == Numeric::Srgb || self.needs_conversion() {
            return Feature::empty();
        }
        let storage = self.storage(Feature::STORAGE_TEXEL_BUFFER, Feature::STORAGE_TEXEL_BUFFER_ATOMIC);
        let usual = Feature::VERTEX_BUFFER | Feature::UNIFORM_TEXEL_BUFFER | storage;
        match self.is_64_bit() {
            true => Feature::UNIFORM_TEXEL_BUFFER | storage,
            false if self.is_scaled() => Feature::VERTEX_BUFFER,
            false if self.holds_ray_vertices() => usual | Feature::ACCELERATION_STRUCTURE_VERTEX_BUFFER_KHR,
            false => usual,
        }
    }
}
