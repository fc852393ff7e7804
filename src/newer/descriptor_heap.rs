//! `VK_EXT_descriptor_heap`.

use super::DeviceAddressRange;
use ash::vk;
use std::ffi::c_void;

pub const PIPELINE_CREATE_DESCRIPTOR_HEAP: vk::PipelineCreateFlags2KHR = vk::PipelineCreateFlags2KHR::from_raw(1 << 36);
pub const SHADER_CREATE_DESCRIPTOR_HEAP: vk::ShaderCreateFlagsEXT = vk::ShaderCreateFlagsEXT::from_raw(1 << 10);

/// The values of `VkDescriptorMappingSourceEXT`.
pub mod mapping_source {
    pub const HEAP_WITH_CONSTANT_OFFSET: u32 = 0;
    pub const HEAP_WITH_PUSH_INDEX: u32 = 1;
    pub const HEAP_WITH_INDIRECT_INDEX: u32 = 2;
    pub const HEAP_WITH_INDIRECT_INDEX_ARRAY: u32 = 3;
    pub const RESOURCE_HEAP_DATA: u32 = 4;
    pub const PUSH_DATA: u32 = 5;
    pub const PUSH_ADDRESS: u32 = 6;
    pub const INDIRECT_ADDRESS: u32 = 7;
    pub const HEAP_WITH_SHADER_RECORD_INDEX: u32 = 8;
    pub const SHADER_RECORD_DATA: u32 = 9;
    pub const SHADER_RECORD_ADDRESS: u32 = 10;
}

/// The bits of `VkSpirvResourceTypeFlagsEXT`.
pub mod resource_type {
    pub const SAMPLER: u32 = 1 << 0;
    pub const SAMPLED_IMAGE: u32 = 1 << 1;
    pub const READ_ONLY_IMAGE: u32 = 1 << 2;
    pub const READ_WRITE_IMAGE: u32 = 1 << 3;
    pub const COMBINED_SAMPLED_IMAGE: u32 = 1 << 4;
    pub const UNIFORM_BUFFER: u32 = 1 << 5;
    pub const READ_ONLY_STORAGE_BUFFER: u32 = 1 << 6;
    pub const READ_WRITE_STORAGE_BUFFER: u32 = 1 << 7;
    pub const ACCELERATION_STRUCTURE: u32 = 1 << 8;
}

structures! {
    TexelBufferDescriptorInfo = 1000135000 {
        pub format: vk::Format,
        pub address_range: DeviceAddressRange,
    }

    ImageDescriptorInfo = 1000135001 {
        pub p_view: *const vk::ImageViewCreateInfo<'static>,
        pub layout: vk::ImageLayout,
    }

    ResourceDescriptorInfo = 1000135002 {
        pub ty: vk::DescriptorType,
        pub data: ResourceDescriptorData,
    }

    BindHeapInfo = 1000135003 {
        pub heap_range: DeviceAddressRange,
        pub reserved_range_offset: u64,
        pub reserved_range_size: u64,
    }

    PushDataInfo = 1000135004 {
        pub offset: u32,
        pub data: HostAddressRange,
    }

    DescriptorSetAndBindingMapping = 1000135005 {
        pub descriptor_set: u32,
        pub first_binding: u32,
        pub binding_count: u32,
        pub resource_mask: u32,
        pub source: u32,
        pub source_data: MappingSourceData,
    }

    ShaderDescriptorSetAndBindingMappingInfo = 1000135006 {
        pub mapping_count: u32,
        pub p_mappings: *const DescriptorSetAndBindingMapping,
    }

    PhysicalDeviceDescriptorHeapProperties = 1000135008 {
        pub sampler_heap_alignment: u64,
        pub resource_heap_alignment: u64,
        pub max_sampler_heap_size: u64,
        pub max_resource_heap_size: u64,
        pub min_sampler_heap_reserved_range: u64,
        pub min_sampler_heap_reserved_range_with_embedded: u64,
        pub min_resource_heap_reserved_range: u64,
        pub sampler_descriptor_size: u64,
        pub image_descriptor_size: u64,
        pub buffer_descriptor_size: u64,
        pub sampler_descriptor_alignment: u64,
        pub image_descriptor_alignment: u64,
        pub buffer_descriptor_alignment: u64,
        pub max_push_data_size: u64,
        pub image_capture_replay_opaque_data_size: usize,
        pub max_descriptor_heap_embedded_samplers: u32,
        pub sampler_ycbcr_conversion_count: u32,
        pub sparse_descriptor_heaps: vk::Bool32,
        pub protected_descriptor_heaps: vk::Bool32,
    }

    CommandBufferInheritanceDescriptorHeapInfo = 1000135010 {
        pub p_sampler_heap_bind_info: *const BindHeapInfo,
        pub p_resource_heap_bind_info: *const BindHeapInfo,
    }
}

#[repr(C)]
pub struct HostAddressRange {
    pub address: *mut c_void,
    pub size: usize,
}

#[repr(C)]
pub union ResourceDescriptorData {
    pub p_image: *const ImageDescriptorInfo,
    pub p_texel_buffer: *const TexelBufferDescriptorInfo,
    pub p_address_range: *const DeviceAddressRange,
}

#[repr(C)]
pub union MappingSourceData {
    pub constant_offset: MappingSourceConstantOffset,
    /// `shaderRecordIndex` too, whose offsets are into the shader record.
    pub push_index: MappingSourcePushIndex,
    pub indirect_index: MappingSourceIndirectIndex,
    pub indirect_index_array: MappingSourceIndirectIndexArray,
    pub heap_data: MappingSourceHeapData,
    pub indirect_address: MappingSourceIndirectAddress,
    /// Each member that is one offset into push data or the shader record.
    pub offset: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MappingSourceConstantOffset {
    pub heap_offset: u32,
    pub heap_array_stride: u32,
    pub p_embedded_sampler: *const vk::SamplerCreateInfo<'static>,
    pub sampler_heap_offset: u32,
    pub sampler_heap_array_stride: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MappingSourcePushIndex {
    pub heap_offset: u32,
    pub push_offset: u32,
    pub heap_index_stride: u32,
    pub heap_array_stride: u32,
    pub p_embedded_sampler: *const vk::SamplerCreateInfo<'static>,
    pub use_combined_image_sampler_index: vk::Bool32,
    pub sampler_heap_offset: u32,
    pub sampler_push_offset: u32,
    pub sampler_heap_index_stride: u32,
    pub sampler_heap_array_stride: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MappingSourceIndirectIndex {
    pub heap_offset: u32,
    pub push_offset: u32,
    pub address_offset: u32,
    pub heap_index_stride: u32,
    pub heap_array_stride: u32,
    pub p_embedded_sampler: *const vk::SamplerCreateInfo<'static>,
    pub use_combined_image_sampler_index: vk::Bool32,
    pub sampler_heap_offset: u32,
    pub sampler_push_offset: u32,
    pub sampler_address_offset: u32,
    pub sampler_heap_index_stride: u32,
    pub sampler_heap_array_stride: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MappingSourceIndirectIndexArray {
    pub heap_offset: u32,
    pub push_offset: u32,
    pub address_offset: u32,
    pub heap_index_stride: u32,
    pub p_embedded_sampler: *const vk::SamplerCreateInfo<'static>,
    pub use_combined_image_sampler_index: vk::Bool32,
    pub sampler_heap_offset: u32,
    pub sampler_push_offset: u32,
    pub sampler_address_offset: u32,
    pub sampler_heap_index_stride: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MappingSourceHeapData {
    pub heap_offset: u32,
    pub push_offset: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MappingSourceIndirectAddress {
    pub push_offset: u32,
    pub address_offset: u32,
}

commands! {
    PFN_vkCmdBindResourceHeapEXT(vk::CommandBuffer, *const BindHeapInfo);
    PFN_vkCmdBindSamplerHeapEXT(vk::CommandBuffer, *const BindHeapInfo);
    PFN_vkCmdPushDataEXT(vk::CommandBuffer, *const PushDataInfo);
    PFN_vkGetImageOpaqueCaptureDataEXT(vk::Device, u32, *const vk::Image, *mut HostAddressRange) -> vk::Result;
    PFN_vkGetPhysicalDeviceDescriptorSizeEXT(vk::PhysicalDevice, vk::DescriptorType) -> u64;
    PFN_vkRegisterCustomBorderColorEXT(
        vk::Device, *const vk::SamplerCustomBorderColorCreateInfoEXT<'_>, vk::Bool32, *mut u32
    ) -> vk::Result;
    PFN_vkUnregisterCustomBorderColorEXT(vk::Device, u32);
    PFN_vkWriteResourceDescriptorsEXT(
        vk::Device, u32, *const ResourceDescriptorInfo, *const HostAddressRange
    ) -> vk::Result;
    PFN_vkWriteSamplerDescriptorsEXT(
        vk::Device, u32, *const vk::SamplerCreateInfo<'_>, *const HostAddressRange
    ) -> vk::Result;
}
