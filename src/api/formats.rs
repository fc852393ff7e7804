//! Format properties, and the capabilities of external memory.

use super::prelude::*;
use crate::device::image_support::{external_memory, image_properties};
use crate::device::queue_families::depth_stencil_copy_features;
use crate::format::Format;

const UNSUPPORTED: vk::Result = vk::Result::ERROR_FORMAT_NOT_SUPPORTED;

fn image_features(format: &Format, tiling: vk::ImageTiling) -> vk::FormatFeatureFlags2 {
    let features = format.image_features(tiling);
    if features.is_empty() { features } else { features | depth_stencil_copy_features(format) }
}

/// Linear, optimal and buffer features.
fn features(format: vk::Format) -> [vk::FormatFeatureFlags2; 3] {
    let of = |format: &Format| {
        [
            image_features(format, vk::ImageTiling::LINEAR),
            image_features(format, vk::ImageTiling::OPTIMAL),
            format.buffer_features(),
        ]
    };
    Format::get(format).map(of).unwrap_or_default()
}

pub unsafe fn get_physical_device_format_properties(
    _: vk::PhysicalDevice,
    format: vk::Format,
    out: &mut vk::FormatProperties,
) {
    [out.linear_tiling_features, out.optimal_tiling_features, out.buffer_features] =
        features(format).map(|features| vk::FormatFeatureFlags::from_raw(features.as_raw() as u32 & 0x7fff_ffff));
}

pub unsafe fn get_physical_device_format_properties2(
    physical: vk::PhysicalDevice,
    format: vk::Format,
    out: &mut vk::FormatProperties2,
) {
    get_physical_device_format_properties(physical, format, &mut out.format_properties);
    fill(out.p_next, |out: &mut vk::FormatProperties3| {
        [out.linear_tiling_features, out.optimal_tiling_features, out.buffer_features] = features(format)
    });
    // Resolving happens in the tile.
    fill(out.p_next, |out: &mut vk::SubpassResolvePerformanceQueryEXT| out.optimal = vk::TRUE);
}

pub unsafe fn get_physical_device_image_format_properties(
    physical: vk::PhysicalDevice,
    format: vk::Format,
    ty: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: vk::ImageUsageFlags,
    flags: vk::ImageCreateFlags,
    out: &mut vk::ImageFormatProperties,
) -> Result {
    let info = vk::PhysicalDeviceImageFormatInfo2 { format, ty, tiling, usage, flags, ..Default::default() };
    let mut properties = Default::default();
    let result = get_physical_device_image_format_properties2(physical, &info, &mut properties);
    *out = properties.image_format_properties;
    result
}

pub unsafe fn get_physical_device_image_format_properties2(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceImageFormatInfo2,
    out: &mut vk::ImageFormatProperties2,
) -> Result {
    out.image_format_properties = Default::default();
    fill(out.p_next, |out: &mut vk::HostImageCopyDevicePerformanceQueryEXT| {
        (out.optimal_device_access, out.identical_memory_layout) = (vk::TRUE, vk::TRUE)
    });
    fill(out.p_next, |out: &mut vk::SamplerYcbcrConversionImageFormatProperties| {
        out.combined_image_sampler_descriptor_count = 1
    });
    let handle_type = find_or_default::<vk::PhysicalDeviceExternalImageFormatInfo>(info.p_next).handle_type;
    if !handle_type.is_empty() {
        let is_sparse = info.flags.contains(vk::ImageCreateFlags::SPARSE_BINDING);
        let external = external_memory(handle_type).filter(|_| !is_sparse).ok_or(UNSUPPORTED)?;
        fill(out.p_next, |out: &mut vk::ExternalImageFormatProperties| out.external_memory_properties = external);
    }
    let usage = info.usage | find_or_default::<vk::ImageStencilUsageCreateInfo>(info.p_next).stencil_usage;
    out.image_format_properties = image_properties(&info.usage(usage)).ok_or(UNSUPPORTED)?;
    Ok(())
}

pub unsafe fn get_physical_device_external_buffer_properties(
    _: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceExternalBufferInfo,
    out: &mut vk::ExternalBufferProperties,
) {
    let nothing = vk::ExternalMemoryProperties::default().compatible_handle_types(info.handle_type);
    out.external_memory_properties =
        external_memory(info.handle_type).filter(|_| info.flags.is_empty()).unwrap_or(nothing);
}
