//! The device's identity and core limits.

use crate::abi::tile::MAX_SAMPLES;
use crate::object::BUILD_UUID;
use crate::os::offers::HAS_SPARSE_RESOURCES;
use crate::render::{MAX_COLOR_TARGETS, MAX_VERTEX_BUFFERS, MAX_VIEWPORTS};
use crate::resource::OFFSET_ALIGNMENT;
use crate::routine::{MAX_SETS, PUSH_CONSTANT_BYTES};
use crate::settings::SETTINGS;
use ash::vk;

/// The patch is the revision of the specification that the driver follows. `icd/manifest.json` has it too.
pub const API_VERSION: u32 = vk::make_api_version(0, 1, 4, 348);
pub const MAX_DESCRIPTORS: u32 = 1 << 20;
pub const MAX_DYNAMIC_BUFFERS: u32 = MAX_DESCRIPTORS / 2;
pub const MAX_INLINE_BYTES: u32 = 1 << 20;
pub const MAX_EXTENT: u32 = 16384;
/// Programs size their largest volume by this limit. One may still be as long as any image.
const MAX_EXTENT_3D: u32 = 4096;
pub const MAX_LAYERS: u32 = 2048;
/// Of the memory of a buffer or image: a cache line.
pub const MEMORY_ALIGNMENT: u64 = 64;
pub const HOST_POINTER_ALIGNMENT: u64 = 4096;
pub const SAMPLE_COUNTS: vk::SampleCountFlags = vk::SampleCountFlags::from_raw(2 * MAX_SAMPLES as u32 - 1);

/// Text as a C array, cut to fit.
pub fn c_array<const N: usize>(text: &str) -> [std::ffi::c_char; N] {
    let mut array = [0; N];
    let length = text.len().min(N - 1);
    array[..length].copy_from_slice(bytemuck::cast_slice(&text.as_bytes()[..length]));
    array
}

pub fn properties() -> vk::PhysicalDeviceProperties {
    let version = [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")];
    let [major, minor, patch] = version.map(|number| number.parse().unwrap_or(0));
    vk::PhysicalDeviceProperties {
        api_version: API_VERSION,
        driver_version: vk::make_api_version(0, major, minor, patch),
        device_type: SETTINGS.device_type,
        device_name: c_array("vkiln"),
        pipeline_cache_uuid: BUILD_UUID,
        limits: limits(),
        sparse_properties: vk::PhysicalDeviceSparseProperties::default()
            .residency_standard2_d_block_shape(HAS_SPARSE_RESOURCES)
            .residency_standard2_d_multisample_block_shape(HAS_SPARSE_RESOURCES)
            .residency_standard3_d_block_shape(HAS_SPARSE_RESOURCES)
            .residency_non_resident_strict(HAS_SPARSE_RESOURCES),
        ..Default::default()
    }
}

fn limits() -> vk::PhysicalDeviceLimits {
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: MAX_EXTENT,
        max_image_dimension2_d: MAX_EXTENT,
        max_image_dimension3_d: MAX_EXTENT_3D,
        max_image_dimension_cube: MAX_EXTENT,
        max_image_array_layers: MAX_LAYERS,
        max_texel_buffer_elements: 1 << 27,
        max_uniform_buffer_range: 1 << 30,
        max_storage_buffer_range: u32::MAX,
        max_push_constants_size: PUSH_CONSTANT_BYTES as u32,
        max_memory_allocation_count: u32::MAX,
        max_sampler_allocation_count: 1 << 20,
        buffer_image_granularity: 1,
        sparse_address_space_size: if HAS_SPARSE_RESOURCES { crate::resource::SPARSE_ADDRESS_SPACE } else { 0 },
        max_bound_descriptor_sets: MAX_SETS as u32,
        max_per_stage_descriptor_samplers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_uniform_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_storage_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_sampled_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_storage_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_input_attachments: MAX_DESCRIPTORS,
        max_per_stage_resources: MAX_DESCRIPTORS,
        max_descriptor_set_samplers: MAX_DESCRIPTORS,
        max_descriptor_set_uniform_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_uniform_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_storage_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_sampled_images: MAX_DESCRIPTORS,
        max_descriptor_set_storage_images: MAX_DESCRIPTORS,
        max_descriptor_set_input_attachments: MAX_DESCRIPTORS,
        max_vertex_input_attributes: 32,
        max_vertex_input_bindings: MAX_VERTEX_BUFFERS as u32,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_vertex_output_components: 128,
        max_tessellation_generation_level: 64,
        max_tessellation_patch_size: 32,
        max_tessellation_control_per_vertex_input_components: 128,
        max_tessellation_control_per_vertex_output_components: 128,
        max_tessellation_control_per_patch_output_components: 128,
        max_tessellation_control_total_output_components: 4096,
        max_tessellation_evaluation_input_components: 128,
        max_tessellation_evaluation_output_components: 128,
        max_geometry_shader_invocations: 32,
        max_geometry_input_components: 128,
        max_geometry_output_components: 128,
        max_geometry_output_vertices: 1024,
        max_geometry_total_output_components: 1024,
        max_fragment_input_components: 128,
        max_fragment_output_attachments: MAX_COLOR_TARGETS as u32,
        max_fragment_dual_src_attachments: 1,
        max_fragment_combined_output_resources: MAX_DESCRIPTORS,
        max_compute_shared_memory_size: 64 << 10,
        max_compute_work_group_count: [65535; 3],
        max_compute_work_group_invocations: 1024,
        max_compute_work_group_size: [1024; 3],
        sub_pixel_precision_bits: 8,
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 8,
        max_draw_indexed_index_value: u32::MAX,
        max_draw_indirect_count: u32::MAX,
        max_sampler_lod_bias: 16.0,
        max_sampler_anisotropy: 16.0,
        max_viewports: MAX_VIEWPORTS as u32,
        max_viewport_dimensions: [MAX_EXTENT; 2],
        viewport_bounds_range: [-32768.0, 32768.0],
        viewport_sub_pixel_bits: 8,
        min_memory_map_alignment: MEMORY_ALIGNMENT as usize,
        min_texel_buffer_offset_alignment: OFFSET_ALIGNMENT,
        min_uniform_buffer_offset_alignment: OFFSET_ALIGNMENT,
        min_storage_buffer_offset_alignment: OFFSET_ALIGNMENT,
        min_texel_offset: -32,
        max_texel_offset: 31,
        min_texel_gather_offset: -32,
        max_texel_gather_offset: 31,
        min_interpolation_offset: -2.0,
        max_interpolation_offset: 2.0,
        sub_pixel_interpolation_offset_bits: 8,
        max_framebuffer_width: MAX_EXTENT,
        max_framebuffer_height: MAX_EXTENT,
        max_framebuffer_layers: MAX_LAYERS,
        framebuffer_color_sample_counts: SAMPLE_COUNTS,
        framebuffer_depth_sample_counts: SAMPLE_COUNTS,
        framebuffer_stencil_sample_counts: SAMPLE_COUNTS,
        framebuffer_no_attachments_sample_counts: SAMPLE_COUNTS,
        max_color_attachments: MAX_COLOR_TARGETS as u32,
        sampled_image_color_sample_counts: SAMPLE_COUNTS,
        sampled_image_integer_sample_counts: SAMPLE_COUNTS,
        sampled_image_depth_sample_counts: SAMPLE_COUNTS,
        sampled_image_stencil_sample_counts: SAMPLE_COUNTS,
        storage_image_sample_counts: SAMPLE_COUNTS,
        max_sample_mask_words: 1,
        timestamp_compute_and_graphics: vk::TRUE,
        timestamp_period: 1.0,
        max_clip_distances: 8,
        max_cull_distances: 8,
        max_combined_clip_and_cull_distances: 8,
        discrete_queue_priorities: 2,
        point_size_range: [1.0, 256.0],
        line_width_range: [1.0, 256.0],
        point_size_granularity: 1.0 / 128.0,
        line_width_granularity: 1.0 / 128.0,
        strict_lines: vk::TRUE,
        standard_sample_locations: vk::TRUE,
        optimal_buffer_copy_offset_alignment: OFFSET_ALIGNMENT,
        optimal_buffer_copy_row_pitch_alignment: OFFSET_ALIGNMENT,
        non_coherent_atom_size: MEMORY_ALIGNMENT,
    }
}
