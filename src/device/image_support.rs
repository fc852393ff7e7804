//! Which images can be made, and how their memory can be shared.

use super::limits::{MAX_EXTENT, MAX_LAYERS, SAMPLE_COUNTS};
use crate::format::{Format, Kind};
use crate::os::offers::{HAS_SPARSE_RESOURCES, OPAQUE_MEMORY};
use crate::resource::max_resource_size;
use ash::vk::{self, FormatFeatureFlags2 as Feature, ImageCreateFlags as Create, ImageUsageFlags as Usage};

const ATTACHMENT: Feature =
    Feature::from_raw(Feature::COLOR_ATTACHMENT.as_raw() | Feature::DEPTH_STENCIL_ATTACHMENT.as_raw());

/// Each usage needs one of these features.
const NEEDS: [(Usage, Feature); 9] = [
    (Usage::TRANSFER_SRC, Feature::TRANSFER_SRC),
    (Usage::TRANSFER_DST, Feature::TRANSFER_DST),
    (Usage::SAMPLED, Feature::SAMPLED_IMAGE),
    (Usage::STORAGE, Feature::STORAGE_IMAGE),
    (Usage::COLOR_ATTACHMENT, Feature::COLOR_ATTACHMENT),
    (Usage::DEPTH_STENCIL_ATTACHMENT, Feature::DEPTH_STENCIL_ATTACHMENT),
    (Usage::INPUT_ATTACHMENT, ATTACHMENT),
    (Usage::TRANSIENT_ATTACHMENT, ATTACHMENT),
    (Usage::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR, Feature::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR),
];

pub fn image_properties(info: &vk::PhysicalDeviceImageFormatInfo2) -> Option<vk::ImageFormatProperties> {
    let format = Format::get(info.format)?;
    let features = format.image_features(info.tiling);
    let mut usable = features;
    if info.flags.contains(Create::EXTENDED_USAGE) && !matches!(format.kind, Kind::DepthStencil { .. }) {
        // A view may have any format of the same size.
        let all = (0..).map_while(Format::numbered).filter(|other| other.bytes == format.plane(0).0.bytes);
        let views = all.filter(|other| !matches!(other.kind, Kind::DepthStencil { .. }));
        usable = views.fold(features, |union, other| union | other.image_features(info.tiling));
    }
    let has_type = match format.kind {
        Kind::Planar { .. } | Kind::Interleaved { .. } => info.ty == vk::ImageType::TYPE_2D,
        Kind::Compressed { .. } => info.ty != vk::ImageType::TYPE_1D,
        _ => true,
    };
    let has_usage = NEEDS.iter().all(|&(usage, needed)| !info.usage.contains(usage) || usable.intersects(needed));
    // Vulkan forbids linear tiling here. The host cannot see a sparse image's layout, so it is forgiven, as by lavapipe.
    let can_have_tiles = format.fits_sparse_blocks() && info.ty != vk::ImageType::TYPE_1D;
    let has_flags = !info.flags.contains(Create::PROTECTED)
        && (HAS_SPARSE_RESOURCES || !info.flags.contains(Create::SPARSE_BINDING))
        && (can_have_tiles || !info.flags.contains(Create::SPARSE_RESIDENCY))
        && !info.flags.contains(Create::SPARSE_BINDING | Create::DISJOINT);
    if features.is_empty() || !has_type || !has_usage || !has_flags {
        return None;
    }
    let ([width, height, depth], max_array_layers) = match info.ty {
        vk::ImageType::TYPE_1D => ([MAX_EXTENT, 1, 1], MAX_LAYERS),
        vk::ImageType::TYPE_2D => ([MAX_EXTENT, MAX_EXTENT, 1], MAX_LAYERS),
        _ => ([MAX_EXTENT; 3], 1),
    };
    let multisampled = info.ty == vk::ImageType::TYPE_2D
        && info.tiling == vk::ImageTiling::OPTIMAL
        && !info.flags.contains(Create::CUBE_COMPATIBLE)
        && features.intersects(ATTACHMENT);
    Some(vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: if format.chroma().is_some() { 1 } else { width.ilog2() + 1 },
        max_array_layers,
        sample_counts: if multisampled { SAMPLE_COUNTS } else { vk::SampleCountFlags::TYPE_1 },
        max_resource_size: max_resource_size(),
    })
}

pub fn external_memory(kind: vk::ExternalMemoryHandleTypeFlags) -> Option<vk::ExternalMemoryProperties> {
    use vk::{ExternalMemoryFeatureFlags as Can, ExternalMemoryHandleTypeFlags as Handle};
    let (external_memory_features, export_from_imported_handle_types) = match kind {
        OPAQUE_MEMORY => (Can::IMPORTABLE | Can::EXPORTABLE, kind),
        Handle::HOST_ALLOCATION_EXT => (Can::IMPORTABLE, Handle::empty()),
        _ => return None,
    };
    Some(vk::ExternalMemoryProperties {
        external_memory_features,
        export_from_imported_handle_types,
        compatible_handle_types: kind,
    })
}
