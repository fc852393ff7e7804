//! Samplers.

use super::prelude::*;
use crate::object::sampler::{YcbcrConversion, sampler};

pub unsafe fn create_sampler(
    _: vk::Device,
    info: &vk::SamplerCreateInfo,
    allocator: Allocator,
    out: &mut vk::Sampler,
) -> Result {
    let reduction = find_or_default::<vk::SamplerReductionModeCreateInfo>(info.p_next).reduction_mode;
    let border = find_or_default::<vk::SamplerCustomBorderColorCreateInfoEXT>(info.p_next).custom_border_color.uint32;
    create(allocator, out, sampler(info, reduction, border)).map(|()| super::tracking::sampler(*out))
}

pub unsafe fn create_sampler_ycbcr_conversion(
    _: vk::Device,
    info: &vk::SamplerYcbcrConversionCreateInfo,
    allocator: Allocator,
    out: &mut vk::SamplerYcbcrConversion,
) -> Result {
    create(allocator, out, YcbcrConversion::new(info))
}
