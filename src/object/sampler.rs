//! Samplers, Y'CbCr conversions and component mappings.

use crate::abi::descriptor::SamplerDescriptor;
use crate::resource::{AddressMode, Reduction, SamplerParams, Source, Ycbcr};
use ash::vk;
use strum::VariantArray;

pub struct YcbcrConversion {
    pub params: Ycbcr,
    pub swizzle: [Source; 4],
}

impl YcbcrConversion {
    pub fn new(info: &vk::SamplerYcbcrConversionCreateInfo) -> YcbcrConversion {
        let params = Ycbcr {
            model: info.ycbcr_model.as_raw() as u32,
            narrow: info.ycbcr_range == vk::SamplerYcbcrRange::ITU_NARROW,
            cosited: [info.x_chroma_offset, info.y_chroma_offset]
                .map(|offset| offset == vk::ChromaLocation::COSITED_EVEN),
            linear: info.chroma_filter == vk::Filter::LINEAR,
        };
        YcbcrConversion { params, swizzle: swizzle(info.components) }
    }
}

pub fn swizzle(mapping: vk::ComponentMapping) -> [Source; 4] {
    let components = [mapping.r, mapping.g, mapping.b, mapping.a];
    std::array::from_fn(|place| {
        use Source::*;
        [Source::IDENTITY[place], Zero, One, R, G, B, A][components[place].as_raw() as usize]
    })
}

pub fn sampler(
    info: &vk::SamplerCreateInfo,
    reduction: vk::SamplerReductionMode,
    custom_border: [u32; 4],
) -> SamplerDescriptor {
    const ONE: u32 = 1f32.to_bits();
    let params = SamplerParams {
        mag_linear: info.mag_filter == vk::Filter::LINEAR,
        min_linear: info.min_filter == vk::Filter::LINEAR,
        mip_linear: info.mipmap_mode == vk::SamplerMipmapMode::LINEAR,
        address: [info.address_mode_u, info.address_mode_v, info.address_mode_w]
            .map(|mode| AddressMode::VARIANTS[mode.as_raw() as usize]),
        compare: if info.compare_enable != 0 { info.compare_op.as_raw() as u32 & 7 } else { 0 },
        unnormalized: info.unnormalized_coordinates != 0,
        reduction: Reduction::VARIANTS[reduction.as_raw() as usize],
        anisotropy: if info.anisotropy_enable != 0 { (info.max_anisotropy as u32).min(16) } else { 0 },
        non_seamless: info.flags.contains(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT),
    };
    // In the order of `VkBorderColor`.
    let borders = [[0; 4], [0; 4], [0, 0, 0, ONE], [0, 0, 0, 1], [ONE; 4], [1; 4]];
    let border = borders.get(info.border_color.as_raw() as usize).copied().unwrap_or(custom_border);
    SamplerDescriptor {
        params: params.pack(),
        bias: info.mip_lod_bias,
        min_lod: info.min_lod,
        max_lod: info.max_lod,
        border,
    }
}
