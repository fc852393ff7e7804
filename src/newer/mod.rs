//! The structures and the types of commands that are newer than `ash`.
#![allow(non_camel_case_types)]

use ash::vk;

/// Declares structures from their `sType` and the members that follow `pNext`.
macro_rules! structures {
    ($($name:ident = $tag:literal { $($members:tt)* })*) => {$(
        #[repr(C)]
        pub struct $name {
            pub s_type: vk::StructureType,
            pub p_next: *mut std::ffi::c_void,
            $($members)*
        }

        // SAFETY: it has the layout of the structure of this type.
        unsafe impl vk::TaggedStructure for $name {
            const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw($tag);
        }
    )*};
}

/// Declares the `PFN_` types of commands.
macro_rules! commands {
    ($($name:ident($($parameter:ty),*) $(-> $returned:ty)?;)*) => {
        $(pub type $name = unsafe extern "system" fn($($parameter),*) $(-> $returned)?;)*
    };
}

mod address_commands;
mod descriptor_heap;
mod pipeline_binary;

pub use address_commands::*;
pub use descriptor_heap::*;
pub use pipeline_binary::*;

structures! {
    PhysicalDeviceVulkan14Properties = 56 {
        pub line_sub_pixel_precision_bits: u32,
        pub max_vertex_attrib_divisor: u32,
        pub supports_non_zero_first_instance: vk::Bool32,
        pub max_push_descriptors: u32,
        pub dynamic_rendering_local_read_depth_stencil_attachments: vk::Bool32,
        pub dynamic_rendering_local_read_multisampled_attachments: vk::Bool32,
        pub early_fragment_multisample_coverage_after_sample_counting: vk::Bool32,
        pub early_fragment_sample_mask_test_before_sample_counting: vk::Bool32,
        pub depth_stencil_swizzle_one_support: vk::Bool32,
        pub polygon_mode_point_size: vk::Bool32,
        pub non_strict_single_pixel_wide_lines_use_parallelogram: vk::Bool32,
        pub non_strict_wide_lines_use_parallelogram: vk::Bool32,
        pub block_texel_view_compatible_multiple_layers: vk::Bool32,
        pub max_combined_image_sampler_descriptor_count: u32,
        pub fragment_shading_rate_clamp_combiner_inputs: vk::Bool32,
        pub default_robustness_storage_buffers: vk::PipelineRobustnessBufferBehaviorEXT,
        pub default_robustness_uniform_buffers: vk::PipelineRobustnessBufferBehaviorEXT,
        pub default_robustness_vertex_inputs: vk::PipelineRobustnessBufferBehaviorEXT,
        pub default_robustness_images: vk::PipelineRobustnessImageBehaviorEXT,
        pub copy_src_layout_count: u32,
        pub p_copy_src_layouts: *mut vk::ImageLayout,
        pub copy_dst_layout_count: u32,
        pub p_copy_dst_layouts: *mut vk::ImageLayout,
        pub optimal_tiling_layout_uuid: [u8; vk::UUID_SIZE],
        pub identical_memory_type_requirements: vk::Bool32,
    }

    PhysicalDeviceCooperativeMatrix2Properties = 1000593002 {
        pub cooperative_matrix_workgroup_scope_max_workgroup_size: u32,
        pub cooperative_matrix_flexible_dimensions_max_dimension: u32,
        pub cooperative_matrix_workgroup_scope_reserved_shared_memory: u32,
    }

    CooperativeMatrixFlexibleDimensionsProperties = 1000593001 {
        pub m_granularity: u32,
        pub n_granularity: u32,
        pub k_granularity: u32,
        pub a_type: vk::ComponentTypeKHR,
        pub b_type: vk::ComponentTypeKHR,
        pub c_type: vk::ComponentTypeKHR,
        pub result_type: vk::ComponentTypeKHR,
        pub saturating_accumulation: vk::Bool32,
        pub scope: vk::ScopeKHR,
        pub workgroup_invocations: u32,
    }

    PhysicalDeviceMaintenance7Properties = 1000562001 {
        pub robust_fragment_shading_rate_attachment_access: vk::Bool32,
        pub separate_depth_stencil_attachment_access: vk::Bool32,
        pub max_descriptor_set_total_uniform_buffers_dynamic: u32,
        pub max_descriptor_set_total_storage_buffers_dynamic: u32,
        pub max_descriptor_set_total_buffers_dynamic: u32,
        pub max_descriptor_set_update_after_bind_total_uniform_buffers_dynamic: u32,
        pub max_descriptor_set_update_after_bind_total_storage_buffers_dynamic: u32,
        pub max_descriptor_set_update_after_bind_total_buffers_dynamic: u32,
    }

    PhysicalDeviceLayeredApiPropertiesList = 1000562002 {
        pub layered_api_count: u32,
        pub p_layered_apis: *mut std::ffi::c_void,
    }

    PhysicalDeviceMaintenance9Properties = 1000584001 {
        pub image_2d_view_of_3d_sparse: vk::Bool32,
        pub default_vertex_attribute_value: u32,
    }

    PhysicalDeviceMaintenance10Properties = 1000630001 {
        pub rgba4_opaque_black_swizzled: vk::Bool32,
        pub resolve_srgb_format_applies_transfer_function: vk::Bool32,
        pub resolve_srgb_format_supports_transfer_function_control: vk::Bool32,
    }

    ResolveImageModeInfo = 1000630004 {
        pub flags: u32,
        pub resolve_mode: vk::ResolveModeFlags,
        pub stencil_resolve_mode: vk::ResolveModeFlags,
    }

    QueueFamilyOwnershipTransferProperties = 1000584002 {
        pub optimal_image_transfer_to_queue_families: u32,
    }

    QueueFamilyOptimalImageTransferGranularityProperties = 1000657001 {
        pub optimal_image_transfer_granularity: vk::Extent3D,
    }

    PhysicalDeviceComputeShaderDerivativesProperties = 1000511000 {
        pub mesh_and_task_shader_derivatives: vk::Bool32,
    }

    PhysicalDeviceLegacyVertexAttributesProperties = 1000495001 {
        pub native_unaligned_performance: vk::Bool32,
    }

    PhysicalDeviceCopyMemoryIndirectProperties = 1000426001 {
        pub supported_queues: vk::QueueFlags,
    }

    SurfaceCapabilitiesPresentId2 = 1000479000 {
        pub present_id2_supported: vk::Bool32,
    }

    PresentId2 = 1000479001 {
        pub swapchain_count: u32,
        pub p_present_ids: *const u64,
    }

    SurfaceCapabilitiesPresentWait2 = 1000480000 {
        pub present_wait2_supported: vk::Bool32,
    }

    PresentWait2Info = 1000480002 {
        pub present_id: u64,
        pub timeout: u64,
    }

    SwapchainFlagsSurfaceCapabilities = 1000616001 {
        pub swapchain_supported_flags: vk::SwapchainCreateFlagsKHR,
    }

    RenderingEndInfo = 1000619003 {}

    CopyMemoryIndirectInfo = 1000549002 {
        pub src_copy_flags: u32,
        pub dst_copy_flags: u32,
        pub copy_count: u32,
        pub copy_address_range: StridedDeviceAddressRange,
    }

    CopyMemoryToImageIndirectInfo = 1000549003 {
        pub src_copy_flags: u32,
        pub copy_count: u32,
        pub copy_address_range: StridedDeviceAddressRange,
        pub dst_image: vk::Image,
        pub dst_image_layout: vk::ImageLayout,
        pub p_image_subresources: *const vk::ImageSubresourceLayers,
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct StridedDeviceAddressRange {
    pub address: vk::DeviceAddress,
    pub size: u64,
    pub stride: u64,
}

pub const FIFO_LATEST_READY: vk::PresentModeKHR = vk::PresentModeKHR::from_raw(1000361000);
pub const SWAPCHAIN_PRESENT_ID_2: vk::SwapchainCreateFlagsKHR = vk::SwapchainCreateFlagsKHR::from_raw(1 << 6);
pub const SWAPCHAIN_PRESENT_WAIT_2: vk::SwapchainCreateFlagsKHR = vk::SwapchainCreateFlagsKHR::from_raw(1 << 7);
pub const SWAPCHAIN_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED: vk::SwapchainCreateFlagsKHR =
    vk::SwapchainCreateFlagsKHR::from_raw(1 << 8);
#[derive(Clone, Copy)]
#[repr(C)]
pub struct DeviceAddressRange {
    pub address: vk::DeviceAddress,
    pub size: u64,
}

/// A `VkDefaultVertexAttributeValueKHR`.
pub const ZERO_ZERO_ZERO_ZERO: u32 = 0;

commands! {
    PFN_vkWaitForPresent2KHR(vk::Device, vk::SwapchainKHR, *const PresentWait2Info) -> vk::Result;
    PFN_vkCmdCopyMemoryIndirectKHR(vk::CommandBuffer, *const CopyMemoryIndirectInfo);
    PFN_vkCmdCopyMemoryToImageIndirectKHR(vk::CommandBuffer, *const CopyMemoryToImageIndirectInfo);
    PFN_vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV(
        vk::PhysicalDevice, *mut u32, *mut CooperativeMatrixFlexibleDimensionsProperties) -> vk::Result;
    PFN_vkCmdEndRendering2KHR(vk::CommandBuffer, *const RenderingEndInfo);
    PFN_vkCmdSetPrimitiveRestartIndexEXT(vk::CommandBuffer, u32);
}

mod generated_commands;

pub use generated_commands::*;
