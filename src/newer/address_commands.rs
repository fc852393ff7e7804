//! `VK_KHR_device_address_commands`.

use super::{DeviceAddressRange, StridedDeviceAddressRange};
use ash::vk;
use std::ffi::c_void;

/// `VkAddressCommandFlagsKHR`, which are hints that this driver has no use for.
pub type AddressCommandFlags = u32;

structures! {
    DeviceMemoryCopy = 1000318000 {
        pub src_range: DeviceAddressRange,
        pub src_flags: AddressCommandFlags,
        pub dst_range: DeviceAddressRange,
        pub dst_flags: AddressCommandFlags,
    }

    CopyDeviceMemoryInfo = 1000318001 {
        pub region_count: u32,
        pub p_regions: *const DeviceMemoryCopy,
    }

    DeviceMemoryImageCopy = 1000318002 {
        pub address_range: DeviceAddressRange,
        pub address_flags: AddressCommandFlags,
        pub address_row_length: u32,
        pub address_image_height: u32,
        pub image_subresource: vk::ImageSubresourceLayers,
        pub image_layout: vk::ImageLayout,
        pub image_offset: vk::Offset3D,
        pub image_extent: vk::Extent3D,
    }

    CopyDeviceMemoryImageInfo = 1000318003 {
        pub image: vk::Image,
        pub region_count: u32,
        pub p_regions: *const DeviceMemoryImageCopy,
    }

    BindIndexBuffer3Info = 1000318007 {
        pub address_range: DeviceAddressRange,
        pub address_flags: AddressCommandFlags,
        pub index_type: vk::IndexType,
    }

    BindVertexBuffer3Info = 1000318008 {
        pub set_stride: vk::Bool32,
        pub address_range: StridedDeviceAddressRange,
        pub address_flags: AddressCommandFlags,
    }

    DrawIndirect2Info = 1000318009 {
        pub address_range: StridedDeviceAddressRange,
        pub address_flags: AddressCommandFlags,
        pub draw_count: u32,
    }

    DrawIndirectCount2Info = 1000318010 {
        pub address_range: StridedDeviceAddressRange,
        pub address_flags: AddressCommandFlags,
        pub count_address_range: DeviceAddressRange,
        pub count_address_flags: AddressCommandFlags,
        pub max_draw_count: u32,
    }

    DispatchIndirect2Info = 1000318011 {
        pub address_range: DeviceAddressRange,
        pub address_flags: AddressCommandFlags,
    }

    ConditionalRenderingBeginInfo2 = 1000318012 {
        pub address_range: DeviceAddressRange,
        pub address_flags: AddressCommandFlags,
        pub flags: vk::ConditionalRenderingFlagsEXT,
    }

    BindTransformFeedbackBuffer2Info = 1000318013 {
        pub address_range: DeviceAddressRange,
        pub address_flags: AddressCommandFlags,
    }

    AccelerationStructureCreateInfo2 = 1000318015 {
        pub create_flags: vk::AccelerationStructureCreateFlagsKHR,
        pub address_range: DeviceAddressRange,
        pub address_flags: AddressCommandFlags,
        pub ty: vk::AccelerationStructureTypeKHR,
    }
}

commands! {
    PFN_vkCmdBeginConditionalRendering2EXT(vk::CommandBuffer, *const ConditionalRenderingBeginInfo2);
    PFN_vkCmdBeginTransformFeedback2EXT(vk::CommandBuffer, u32, u32, *const BindTransformFeedbackBuffer2Info);
    PFN_vkCmdBindIndexBuffer3KHR(vk::CommandBuffer, *const BindIndexBuffer3Info);
    PFN_vkCmdBindTransformFeedbackBuffers2EXT(vk::CommandBuffer, u32, u32, *const BindTransformFeedbackBuffer2Info);
    PFN_vkCmdBindVertexBuffers3KHR(vk::CommandBuffer, u32, u32, *const BindVertexBuffer3Info);
    PFN_vkCmdCopyImageToMemoryKHR(vk::CommandBuffer, *const CopyDeviceMemoryImageInfo);
    PFN_vkCmdCopyMemoryKHR(vk::CommandBuffer, *const CopyDeviceMemoryInfo);
    PFN_vkCmdCopyMemoryToImageKHR(vk::CommandBuffer, *const CopyDeviceMemoryImageInfo);
    PFN_vkCmdCopyQueryPoolResultsToMemoryKHR(
        vk::CommandBuffer, vk::QueryPool, u32, u32, *const StridedDeviceAddressRange, AddressCommandFlags,
        vk::QueryResultFlags
    );
    PFN_vkCmdDispatchIndirect2KHR(vk::CommandBuffer, *const DispatchIndirect2Info);
    PFN_vkCmdDrawIndexedIndirect2KHR(vk::CommandBuffer, *const DrawIndirect2Info);
    PFN_vkCmdDrawIndexedIndirectCount2KHR(vk::CommandBuffer, *const DrawIndirectCount2Info);
    PFN_vkCmdDrawIndirect2KHR(vk::CommandBuffer, *const DrawIndirect2Info);
    PFN_vkCmdDrawIndirectByteCount2EXT(vk::CommandBuffer, u32, u32, *const BindTransformFeedbackBuffer2Info, u32, u32);
    PFN_vkCmdDrawIndirectCount2KHR(vk::CommandBuffer, *const DrawIndirectCount2Info);
    PFN_vkCmdDrawMeshTasksIndirect2EXT(vk::CommandBuffer, *const DrawIndirect2Info);
    PFN_vkCmdDrawMeshTasksIndirectCount2EXT(vk::CommandBuffer, *const DrawIndirectCount2Info);
    PFN_vkCmdEndTransformFeedback2EXT(vk::CommandBuffer, u32, u32, *const BindTransformFeedbackBuffer2Info);
    PFN_vkCmdFillMemoryKHR(vk::CommandBuffer, *const DeviceAddressRange, AddressCommandFlags, u32);
    PFN_vkCmdUpdateMemoryKHR(vk::CommandBuffer, *const DeviceAddressRange, AddressCommandFlags, u64, *const c_void);
    PFN_vkCreateAccelerationStructure2KHR(
        vk::Device, *const AccelerationStructureCreateInfo2, *const vk::AllocationCallbacks<'_>,
        *mut vk::AccelerationStructureKHR
    ) -> vk::Result;
}
