//! `VK_KHR_pipeline_binary`.

use ash::vk;
use std::ffi::c_void;

pub const PIPELINE_CREATE_CAPTURE_DATA: vk::PipelineCreateFlags2KHR = vk::PipelineCreateFlags2KHR::from_raw(1 << 31);
pub const PIPELINE_BINARY_MISSING: vk::Result = vk::Result::from_raw(1000483000);
pub const ERROR_NOT_ENOUGH_SPACE: vk::Result = vk::Result::from_raw(-1000483000);
pub const MAX_PIPELINE_BINARY_KEY_SIZE: usize = 32;

/// A `VkPipelineBinaryKHR`.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
#[repr(transparent)]
pub struct PipelineBinaryHandle(u64);

impl vk::Handle for PipelineBinaryHandle {
    const TYPE: vk::ObjectType = vk::ObjectType::from_raw(1000483000);

    fn as_raw(self) -> u64 {
        self.0
    }

    fn from_raw(raw: u64) -> Self {
        PipelineBinaryHandle(raw)
    }
}

structures! {
    PipelineBinaryCreateInfo = 1000483001 {
        pub p_keys_and_data_info: *const PipelineBinaryKeysAndData,
        pub pipeline: vk::Pipeline,
        pub p_pipeline_create_info: *const PipelineCreateInfo,
    }

    PipelineBinaryInfo = 1000483002 {
        pub binary_count: u32,
        pub p_pipeline_binaries: *const PipelineBinaryHandle,
    }

    PipelineBinaryKey = 1000483003 {
        pub key_size: u32,
        pub key: [u8; MAX_PIPELINE_BINARY_KEY_SIZE],
    }

    PhysicalDevicePipelineBinaryProperties = 1000483004 {
        pub pipeline_binary_internal_cache: vk::Bool32,
        pub pipeline_binary_internal_cache_control: vk::Bool32,
        pub pipeline_binary_prefers_internal_cache: vk::Bool32,
        pub pipeline_binary_precompiled_internal_cache: vk::Bool32,
        pub pipeline_binary_compressed_data: vk::Bool32,
    }

    ReleaseCapturedPipelineDataInfo = 1000483005 {
        pub pipeline: vk::Pipeline,
    }

    PipelineBinaryDataInfo = 1000483006 {
        pub pipeline_binary: PipelineBinaryHandle,
    }

    PipelineCreateInfo = 1000483007 {}

    PipelineBinaryHandlesInfo = 1000483009 {
        pub pipeline_binary_count: u32,
        pub p_pipeline_binaries: *mut PipelineBinaryHandle,
    }
}

#[repr(C)]
pub struct PipelineBinaryData {
    pub data_size: usize,
    pub p_data: *mut c_void,
}

#[repr(C)]
pub struct PipelineBinaryKeysAndData {
    pub binary_count: u32,
    pub p_pipeline_binary_keys: *const PipelineBinaryKey,
    pub p_pipeline_binary_data: *const PipelineBinaryData,
}

commands! {
    PFN_vkCreatePipelineBinariesKHR(
        vk::Device, *const PipelineBinaryCreateInfo, *const vk::AllocationCallbacks<'_>, *mut PipelineBinaryHandlesInfo
    ) -> vk::Result;
    PFN_vkDestroyPipelineBinaryKHR(vk::Device, PipelineBinaryHandle, *const vk::AllocationCallbacks<'_>);
    PFN_vkGetPipelineBinaryDataKHR(
        vk::Device, *const PipelineBinaryDataInfo, *mut PipelineBinaryKey, *mut usize, *mut c_void
    ) -> vk::Result;
    PFN_vkGetPipelineKeyKHR(vk::Device, *const PipelineCreateInfo, *mut PipelineBinaryKey) -> vk::Result;
    PFN_vkReleaseCapturedPipelineDataKHR(
        vk::Device, *const ReleaseCapturedPipelineDataInfo, *const vk::AllocationCallbacks<'_>
    ) -> vk::Result;
}
