//! Samplers.

use super::prelude::*;
use crate::abi::descriptor::SamplerDescriptor;
use crate::object::sampler::{YcbcrConversion, sampler};

pub unsafe fn sampler_descriptor(info: &vk::SamplerCreateInfo) -> SamplerDescriptor {
    let reduction = find_or_default::<vk::SamplerReductionModeCreateInfo>(info.p_next).reduction_mode;
    let border = find_or_default::<vk::SamplerCustomBorderColorCreateInfoEXT>(info.p_next).custom_border_color.uint32;
    sampler(info, reduction, border)
}

pub unsafe fn create_sampler(
    _: vk::Device,
    info: &vk::SamplerCreateInfo,
    allocator: Allocator,
    out: &mut vk::Sampler,
) -> Result {
    create(allocator, out, sampler_descriptor(info)).map(|()| super::tracking::sampler(*out))
}

pub unsafe fn create_sampler_ycbcr_conversion(
    _: vk::Device,
    info: &vk::SamplerYcbcrConversionCreateInfo,
    allocator: Allocator,
    out: &mut vk::SamplerYcbcrConversion,
) -> Result {
    create(allocator, out, YcbcrConversion::new(info))
}
