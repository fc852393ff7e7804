//! Every entry point: what it is dispatched on, its function with the number of arguments that it reads, and its names.

use super::lookup::{EntryPoint, Level};
use super::thunk::{inferred, thunk_of};
use super::*;
use ash::vk;

macro_rules! entry_points {
    ($($level:ident $function:path, $arity:tt, $names:literal;)*) => {
        &[$(EntryPoint { level: Level::$level, address: || thunk_of!($arity, $function), names: $names }),*]
    };
}

pub static ENTRY_POINTS: &[EntryPoint] = entry_points! {
    Device command_buffers::allocate_command_buffers, 3, "vkAllocateCommandBuffers:1.0";
    Device command_buffers::begin_command_buffer, 2, "vkBeginCommandBuffer:1.0";
    Device command_buffers::cmd_execute_commands, 3, "vkCmdExecuteCommands:1.0";
    Device command_buffers::create_command_pool, 4, "vkCreateCommandPool:1.0";
    Device command_buffers::destroy_command_pool, 3, "vkDestroyCommandPool:1.0";
    Device command_buffers::end_command_buffer, 1, "vkEndCommandBuffer:1.0";
    Device command_buffers::free_command_buffers, 4, "vkFreeCommandBuffers:1.0";
    Device command_buffers::queue_submit, 4, "vkQueueSubmit:1.0";
    Device command_buffers::queue_submit2, 4, "vkQueueSubmit2:1.3 vkQueueSubmit2KHR:KHR_synchronization2";
    Device command_buffers::reset_command_buffer, 2, "vkResetCommandBuffer:1.0";
    Device command_buffers::reset_command_pool, 3, "vkResetCommandPool:1.0";
    Device copies::cmd_blit_image, 8, "vkCmdBlitImage:1.0";
    Device copies::cmd_blit_image2, 2, "vkCmdBlitImage2:1.3 vkCmdBlitImage2KHR:KHR_copy_commands2";
    Device copies::cmd_clear_color_image, 6, "vkCmdClearColorImage:1.0";
    Device copies::cmd_clear_depth_stencil_image, 6, "vkCmdClearDepthStencilImage:1.0";
    Device copies::cmd_copy_buffer, 5, "vkCmdCopyBuffer:1.0";
    Device copies::cmd_copy_buffer2, 2, "vkCmdCopyBuffer2:1.3 vkCmdCopyBuffer2KHR:KHR_copy_commands2";
    Device copies::cmd_copy_buffer_to_image, 6, "vkCmdCopyBufferToImage:1.0";
    Device copies::cmd_copy_buffer_to_image2, 2,
        "vkCmdCopyBufferToImage2:1.3 vkCmdCopyBufferToImage2KHR:KHR_copy_commands2";
    Device copies::cmd_copy_image, 7, "vkCmdCopyImage:1.0";
    Device copies::cmd_copy_image2, 2, "vkCmdCopyImage2:1.3 vkCmdCopyImage2KHR:KHR_copy_commands2";
    Device copies::cmd_copy_image_to_buffer, 6, "vkCmdCopyImageToBuffer:1.0";
    Device copies::cmd_copy_image_to_buffer2, 2,
        "vkCmdCopyImageToBuffer2:1.3 vkCmdCopyImageToBuffer2KHR:KHR_copy_commands2";
    Device copies::cmd_copy_memory_indirect, 2, "vkCmdCopyMemoryIndirectKHR:KHR_copy_memory_indirect";
    Device copies::cmd_copy_memory_to_image_indirect, 2, "vkCmdCopyMemoryToImageIndirectKHR:KHR_copy_memory_indirect";
    Device copies::cmd_fill_buffer, 5, "vkCmdFillBuffer:1.0";
    Device copies::cmd_resolve_image, 7, "vkCmdResolveImage:1.0";
    Device copies::cmd_resolve_image2, 2, "vkCmdResolveImage2:1.3 vkCmdResolveImage2KHR:KHR_copy_commands2";
    Device copies::cmd_update_buffer, 5, "vkCmdUpdateBuffer:1.0";
    Device copies::copy_image_to_image, 2, "vkCopyImageToImage:1.4 vkCopyImageToImageEXT:EXT_host_image_copy";
    Device copies::copy_image_to_memory, 2, "vkCopyImageToMemory:1.4 vkCopyImageToMemoryEXT:EXT_host_image_copy";
    Device copies::copy_memory_to_image, 2, "vkCopyMemoryToImage:1.4 vkCopyMemoryToImageEXT:EXT_host_image_copy";
    Device copies::transition_image_layout, 3,
        "vkTransitionImageLayout:1.4 vkTransitionImageLayoutEXT:EXT_host_image_copy";
    Device labels::cmd_begin_debug_utils_label, 2, "vkCmdBeginDebugUtilsLabelEXT:EXT_debug_utils";
    Device labels::cmd_end_debug_utils_label, 1, "vkCmdEndDebugUtilsLabelEXT:EXT_debug_utils";
    Device debugging::accept, 1, "vkCmdInsertDebugUtilsLabelEXT:EXT_debug_utils";
    Device debugging::accept, 1, "vkCmdSetAttachmentFeedbackLoopEnableEXT:EXT_attachment_feedback_loop_dynamic_state";
    Device debugging::accept, 1, "vkCmdSetDeviceMask:1.1 vkCmdSetDeviceMaskKHR:KHR_device_group";
    Device debugging::accept, 1,
        "vkCmdSetRenderingInputAttachmentIndices:1.4 \
         vkCmdSetRenderingInputAttachmentIndicesKHR:KHR_dynamic_rendering_local_read";
    Device debugging::accept, 1, "vkFlushMappedMemoryRanges:1.0";
    Device debugging::accept, 1, "vkInvalidateMappedMemoryRanges:1.0";
    Device debugging::accept, 1, "vkQueueBeginDebugUtilsLabelEXT:EXT_debug_utils";
    Device debugging::accept, 1, "vkQueueEndDebugUtilsLabelEXT:EXT_debug_utils";
    Device debugging::accept, 1, "vkQueueInsertDebugUtilsLabelEXT:EXT_debug_utils";
    Device debugging::set_debug_utils_object_name, 2, "vkSetDebugUtilsObjectNameEXT:EXT_debug_utils";
    Device debugging::accept, 1, "vkSetDebugUtilsObjectTagEXT:EXT_debug_utils";
    Device debugging::accept, 1, "vkSetDeviceMemoryPriorityEXT:EXT_pageable_device_local_memory";
    Device debugging::accept, 1, "vkTrimCommandPool:1.1 vkTrimCommandPoolKHR:KHR_maintenance1";
    Device debugging::accept, 1, "vkUnmapMemory:1.0";
    Device debugging::accept, 1, "vkUnmapMemory2:1.4 vkUnmapMemory2KHR:KHR_map_memory2";
    Instance debugging::accept, 1, "vkSubmitDebugUtilsMessageEXT:EXT_debug_utils";
    Instance messengers::create_debug_utils_messenger, 4, "vkCreateDebugUtilsMessengerEXT:EXT_debug_utils";
    Device debugging::create_private_data_slot, 4,
        "vkCreatePrivateDataSlot:1.3 vkCreatePrivateDataSlotEXT:EXT_private_data";
    Physical debugging::get_physical_device_tool_properties, 3,
        "vkGetPhysicalDeviceToolProperties:1.3 vkGetPhysicalDeviceToolPropertiesEXT:EXT_tooling_info";
    Device debugging::get_private_data, 5, "vkGetPrivateData:1.3 vkGetPrivateDataEXT:EXT_private_data";
    Device debugging::set_private_data, 5, "vkSetPrivateData:1.3 vkSetPrivateDataEXT:EXT_private_data";
    Device descriptor_binding::cmd_bind_descriptor_buffer_embedded_samplers, 4,
        "vkCmdBindDescriptorBufferEmbeddedSamplersEXT:EXT_descriptor_buffer";
    Device descriptor_binding::cmd_bind_descriptor_buffer_embedded_samplers2, 2,
        "vkCmdBindDescriptorBufferEmbeddedSamplers2EXT:KHR_maintenance6";
    Device descriptor_binding::cmd_bind_descriptor_buffers, 3, "vkCmdBindDescriptorBuffersEXT:EXT_descriptor_buffer";
    Device descriptor_binding::cmd_bind_descriptor_sets, 8, "vkCmdBindDescriptorSets:1.0";
    Device descriptor_binding::cmd_bind_descriptor_sets2, 2,
        "vkCmdBindDescriptorSets2:1.4 vkCmdBindDescriptorSets2KHR:KHR_maintenance6";
    Device descriptor_binding::cmd_push_constants, 6, "vkCmdPushConstants:1.0";
    Device descriptor_binding::cmd_push_constants2, 2,
        "vkCmdPushConstants2:1.4 vkCmdPushConstants2KHR:KHR_maintenance6";
    Device descriptor_binding::cmd_push_descriptor_set, 6,
        "vkCmdPushDescriptorSet:1.4 vkCmdPushDescriptorSetKHR:KHR_push_descriptor";
    Device descriptor_binding::cmd_push_descriptor_set2, 2,
        "vkCmdPushDescriptorSet2:1.4 vkCmdPushDescriptorSet2KHR:KHR_maintenance6";
    Device descriptor_binding::cmd_push_descriptor_set_with_template, 5,
        "vkCmdPushDescriptorSetWithTemplate:1.4 \
         vkCmdPushDescriptorSetWithTemplateKHR:KHR_descriptor_update_template|KHR_push_descriptor";
    Device descriptor_binding::cmd_push_descriptor_set_with_template2, 2,
        "vkCmdPushDescriptorSetWithTemplate2:1.4 vkCmdPushDescriptorSetWithTemplate2KHR:KHR_maintenance6";
    Device descriptor_binding::cmd_set_descriptor_buffer_offsets, 7,
        "vkCmdSetDescriptorBufferOffsetsEXT:EXT_descriptor_buffer";
    Device descriptor_binding::cmd_set_descriptor_buffer_offsets2, 2,
        "vkCmdSetDescriptorBufferOffsets2EXT:KHR_maintenance6";
    Device descriptor_sets::allocate_descriptor_sets, 3, "vkAllocateDescriptorSets:1.0";
    Device descriptor_sets::create_descriptor_pool, 4, "vkCreateDescriptorPool:1.0";
    Device descriptor_sets::create_descriptor_set_layout, 4, "vkCreateDescriptorSetLayout:1.0";
    Device descriptor_sets::create_descriptor_update_template, 4,
        "vkCreateDescriptorUpdateTemplate:1.1 vkCreateDescriptorUpdateTemplateKHR:KHR_descriptor_update_template";
    Device descriptor_sets::create_pipeline_layout, 4, "vkCreatePipelineLayout:1.0";
    Device descriptor_sets::destroy_descriptor_pool, 3, "vkDestroyDescriptorPool:1.0";
    Device descriptor_sets::free_descriptor_sets, 4, "vkFreeDescriptorSets:1.0";
    Device descriptor_sets::get_descriptor, 4, "vkGetDescriptorEXT:EXT_descriptor_buffer";
    Device descriptor_sets::get_descriptor_set_layout_binding_offset, 4,
        "vkGetDescriptorSetLayoutBindingOffsetEXT:EXT_descriptor_buffer";
    Device descriptor_sets::get_descriptor_set_layout_size, 3, "vkGetDescriptorSetLayoutSizeEXT:EXT_descriptor_buffer";
    Device descriptor_sets::get_descriptor_set_layout_support, 3,
        "vkGetDescriptorSetLayoutSupport:1.1 vkGetDescriptorSetLayoutSupportKHR:KHR_maintenance3";
    Device descriptor_sets::reset_descriptor_pool, 3, "vkResetDescriptorPool:1.0";
    Device descriptor_sets::update_descriptor_set_with_template, 4,
        "vkUpdateDescriptorSetWithTemplate:1.1 vkUpdateDescriptorSetWithTemplateKHR:KHR_descriptor_update_template";
    Device descriptor_sets::update_descriptor_sets, 5, "vkUpdateDescriptorSets:1.0";
    Physical devices::create_device, 4, "vkCreateDevice:1.0";
    Device devices::destroy_device, 2, "vkDestroyDevice:1.0";
    Device devices::get_device_queue, 4, "vkGetDeviceQueue:1.0";
    Device devices::get_device_queue2, 3, "vkGetDeviceQueue2:1.1";
    Physical devices::get_physical_device_features, 2, "vkGetPhysicalDeviceFeatures:1.0";
    Physical devices::get_physical_device_features2, 2,
        "vkGetPhysicalDeviceFeatures2:1.1 vkGetPhysicalDeviceFeatures2KHR:KHR_get_physical_device_properties2";
    Physical devices::get_physical_device_queue_family_properties, 3, "vkGetPhysicalDeviceQueueFamilyProperties:1.0";
    Physical devices::get_physical_device_queue_family_properties2, 3,
        "vkGetPhysicalDeviceQueueFamilyProperties2:1.1 \
         vkGetPhysicalDeviceQueueFamilyProperties2KHR:KHR_get_physical_device_properties2";
    Device drawing::cmd_begin_conditional_rendering, 2, "vkCmdBeginConditionalRenderingEXT:EXT_conditional_rendering";
    Device drawing::cmd_begin_transform_feedback, 5, "vkCmdBeginTransformFeedbackEXT:EXT_transform_feedback";
    Device drawing::cmd_bind_index_buffer, 4, "vkCmdBindIndexBuffer:1.0";
    Device drawing::cmd_bind_index_buffer2, 5, "vkCmdBindIndexBuffer2:1.4 vkCmdBindIndexBuffer2KHR:KHR_maintenance5";
    Device drawing::cmd_bind_transform_feedback_buffers, 6,
        "vkCmdBindTransformFeedbackBuffersEXT:EXT_transform_feedback";
    Device drawing::cmd_bind_vertex_buffers, 5, "vkCmdBindVertexBuffers:1.0";
    Device drawing::cmd_bind_vertex_buffers2, 7,
        "vkCmdBindVertexBuffers2:1.3 vkCmdBindVertexBuffers2EXT:EXT_extended_dynamic_state|EXT_shader_object";
    Device drawing::cmd_dispatch, 4, "vkCmdDispatch:1.0";
    Device drawing::cmd_dispatch_base, 7, "vkCmdDispatchBase:1.1 vkCmdDispatchBaseKHR:KHR_device_group";
    Device drawing::cmd_dispatch_indirect, 3, "vkCmdDispatchIndirect:1.0";
    Device drawing::cmd_draw, 5, "vkCmdDraw:1.0";
    Device drawing::cmd_draw_indexed, 6, "vkCmdDrawIndexed:1.0";
    Device drawing::cmd_draw_indirect::<true>, 5, "vkCmdDrawIndexedIndirect:1.0";
    Device drawing::cmd_draw_indirect_count::<true>, 7,
        "vkCmdDrawIndexedIndirectCount:1.2 vkCmdDrawIndexedIndirectCountKHR:KHR_draw_indirect_count";
    Device drawing::cmd_draw_indirect::<false>, 5, "vkCmdDrawIndirect:1.0";
    Device drawing::cmd_draw_indirect_byte_count, 7, "vkCmdDrawIndirectByteCountEXT:EXT_transform_feedback";
    Device drawing::cmd_draw_indirect_count::<false>, 7,
        "vkCmdDrawIndirectCount:1.2 vkCmdDrawIndirectCountKHR:KHR_draw_indirect_count";
    Device drawing::cmd_draw_multi, 6, "vkCmdDrawMultiEXT:EXT_multi_draw";
    Device drawing::cmd_draw_multi_indexed, 7, "vkCmdDrawMultiIndexedEXT:EXT_multi_draw";
    Device drawing::cmd_end_conditional_rendering, 1, "vkCmdEndConditionalRenderingEXT:EXT_conditional_rendering";
    Device drawing::cmd_end_transform_feedback, 5, "vkCmdEndTransformFeedbackEXT:EXT_transform_feedback";
    Device drawing::cmd_set_primitive_restart_index, 2, "vkCmdSetPrimitiveRestartIndexEXT:EXT_primitive_restart_index";
    Device dynamic_state::cmd_set_color_blend_advanced, 4,
        "vkCmdSetColorBlendAdvancedEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_depth_bias2, 2, "vkCmdSetDepthBias2EXT:EXT_depth_bias_control";
    Device dynamic_state::cmd_set_absent_state, 1,
        "vkCmdSetConservativeRasterizationModeEXT:EXT_extended_dynamic_state3|EXT_shader_object \
         vkCmdSetCoverageModulationModeNV:EXT_extended_dynamic_state3|EXT_shader_object \
         vkCmdSetCoverageModulationTableEnableNV:EXT_extended_dynamic_state3|EXT_shader_object \
         vkCmdSetCoverageModulationTableNV:EXT_extended_dynamic_state3|EXT_shader_object \
         vkCmdSetCoverageReductionModeNV:EXT_extended_dynamic_state3|EXT_shader_object \
         vkCmdSetCoverageToColorEnableNV:EXT_extended_dynamic_state3|EXT_shader_object \
         vkCmdSetCoverageToColorLocationNV:EXT_extended_dynamic_state3|EXT_shader_object \
         vkCmdSetExtraPrimitiveOverestimationSizeEXT:EXT_extended_dynamic_state3|EXT_shader_object \
         vkCmdSetRepresentativeFragmentTestEnableNV:EXT_extended_dynamic_state3|EXT_shader_object \
         vkCmdSetShadingRateImageEnableNV:EXT_extended_dynamic_state3|EXT_shader_object \
         vkCmdSetViewportSwizzleNV:EXT_extended_dynamic_state3|EXT_shader_object \
         vkCmdSetViewportWScalingEnableNV:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_alpha_to_coverage_enable, 2,
        "vkCmdSetAlphaToCoverageEnableEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_alpha_to_one_enable, 2,
        "vkCmdSetAlphaToOneEnableEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_blend_constants, 2, "vkCmdSetBlendConstants:1.0";
    Device dynamic_state::cmd_set_color_blend_enable, 4,
        "vkCmdSetColorBlendEnableEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_color_blend_equation, 4,
        "vkCmdSetColorBlendEquationEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_color_write_enable, 3, "vkCmdSetColorWriteEnableEXT:EXT_color_write_enable";
    Device dynamic_state::cmd_set_color_write_mask, 4,
        "vkCmdSetColorWriteMaskEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_cull_mode, 2,
        "vkCmdSetCullMode:1.3 vkCmdSetCullModeEXT:EXT_extended_dynamic_state|EXT_shader_object";
    Device dynamic_state::cmd_set_depth_bias, 4, "vkCmdSetDepthBias:1.0";
    Device dynamic_state::cmd_set_depth_bias_enable, 2,
        "vkCmdSetDepthBiasEnable:1.3 vkCmdSetDepthBiasEnableEXT:EXT_extended_dynamic_state2|EXT_shader_object";
    Device dynamic_state::cmd_set_depth_bounds, 3, "vkCmdSetDepthBounds:1.0";
    Device dynamic_state::cmd_set_depth_bounds_test_enable, 2,
        "vkCmdSetDepthBoundsTestEnable:1.3 \
         vkCmdSetDepthBoundsTestEnableEXT:EXT_extended_dynamic_state|EXT_shader_object";
    Device dynamic_state::cmd_set_depth_clamp_enable, 2,
        "vkCmdSetDepthClampEnableEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_depth_clip_enable, 2,
        "vkCmdSetDepthClipEnableEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_depth_clip_negative_one_to_one, 2,
        "vkCmdSetDepthClipNegativeOneToOneEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_depth_compare_op, 2,
        "vkCmdSetDepthCompareOp:1.3 vkCmdSetDepthCompareOpEXT:EXT_extended_dynamic_state|EXT_shader_object";
    Device dynamic_state::cmd_set_depth_test_enable, 2,
        "vkCmdSetDepthTestEnable:1.3 vkCmdSetDepthTestEnableEXT:EXT_extended_dynamic_state|EXT_shader_object";
    Device dynamic_state::cmd_set_depth_write_enable, 2,
        "vkCmdSetDepthWriteEnable:1.3 vkCmdSetDepthWriteEnableEXT:EXT_extended_dynamic_state|EXT_shader_object";
    Device dynamic_state::cmd_set_front_face, 2,
        "vkCmdSetFrontFace:1.3 vkCmdSetFrontFaceEXT:EXT_extended_dynamic_state|EXT_shader_object";
    Device dynamic_state::cmd_set_line_rasterization_mode, 2,
        "vkCmdSetLineRasterizationModeEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_line_stipple, 3,
        "vkCmdSetLineStipple:1.4 vkCmdSetLineStippleKHR:KHR_line_rasterization \
         vkCmdSetLineStippleEXT:EXT_line_rasterization";
    Device dynamic_state::cmd_set_line_stipple_enable, 2,
        "vkCmdSetLineStippleEnableEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_line_width, 2, "vkCmdSetLineWidth:1.0";
    Device dynamic_state::cmd_set_logic_op, 2, "vkCmdSetLogicOpEXT:EXT_extended_dynamic_state2|EXT_shader_object";
    Device dynamic_state::cmd_set_logic_op_enable, 2,
        "vkCmdSetLogicOpEnableEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_patch_control_points, 2,
        "vkCmdSetPatchControlPointsEXT:EXT_extended_dynamic_state2|EXT_shader_object";
    Device dynamic_state::cmd_set_polygon_mode, 2,
        "vkCmdSetPolygonModeEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_primitive_restart_enable, 2,
        "vkCmdSetPrimitiveRestartEnable:1.3 \
         vkCmdSetPrimitiveRestartEnableEXT:EXT_extended_dynamic_state2|EXT_shader_object";
    Device dynamic_state::cmd_set_primitive_topology, 2,
        "vkCmdSetPrimitiveTopology:1.3 vkCmdSetPrimitiveTopologyEXT:EXT_extended_dynamic_state|EXT_shader_object";
    Device dynamic_state::cmd_set_provoking_vertex_mode, 2,
        "vkCmdSetProvokingVertexModeEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_rasterization_samples, 2,
        "vkCmdSetRasterizationSamplesEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_rasterization_stream, 2,
        "vkCmdSetRasterizationStreamEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_rasterizer_discard_enable, 2,
        "vkCmdSetRasterizerDiscardEnable:1.3 \
         vkCmdSetRasterizerDiscardEnableEXT:EXT_extended_dynamic_state2|EXT_shader_object";
    Device dynamic_state::cmd_set_rendering_attachment_locations, 2,
        "vkCmdSetRenderingAttachmentLocations:1.4 \
         vkCmdSetRenderingAttachmentLocationsKHR:KHR_dynamic_rendering_local_read";
    Device dynamic_state::cmd_set_sample_locations, 2, "vkCmdSetSampleLocationsEXT:EXT_sample_locations";
    Device dynamic_state::cmd_set_sample_locations_enable, 2,
        "vkCmdSetSampleLocationsEnableEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_sample_mask, 3, "vkCmdSetSampleMaskEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_scissor, 4, "vkCmdSetScissor:1.0";
    Device dynamic_state::cmd_set_scissor_with_count, 3,
        "vkCmdSetScissorWithCount:1.3 vkCmdSetScissorWithCountEXT:EXT_extended_dynamic_state|EXT_shader_object";
    Device dynamic_state::cmd_set_stencil_compare_mask, 3, "vkCmdSetStencilCompareMask:1.0";
    Device dynamic_state::cmd_set_stencil_op, 6,
        "vkCmdSetStencilOp:1.3 vkCmdSetStencilOpEXT:EXT_extended_dynamic_state|EXT_shader_object";
    Device dynamic_state::cmd_set_stencil_reference, 3, "vkCmdSetStencilReference:1.0";
    Device dynamic_state::cmd_set_stencil_test_enable, 2,
        "vkCmdSetStencilTestEnable:1.3 vkCmdSetStencilTestEnableEXT:EXT_extended_dynamic_state|EXT_shader_object";
    Device dynamic_state::cmd_set_stencil_write_mask, 3, "vkCmdSetStencilWriteMask:1.0";
    Device dynamic_state::cmd_set_tessellation_domain_origin, 2,
        "vkCmdSetTessellationDomainOriginEXT:EXT_extended_dynamic_state3|EXT_shader_object";
    Device dynamic_state::cmd_set_vertex_input, 5,
        "vkCmdSetVertexInputEXT:EXT_shader_object|EXT_vertex_input_dynamic_state";
    Device dynamic_state::cmd_set_viewport, 4, "vkCmdSetViewport:1.0";
    Device dynamic_state::cmd_set_viewport_with_count, 3,
        "vkCmdSetViewportWithCount:1.3 vkCmdSetViewportWithCountEXT:EXT_extended_dynamic_state|EXT_shader_object";
    Physical external_sync::get_physical_device_external_fence_properties, 3,
        "vkGetPhysicalDeviceExternalFenceProperties:1.1 \
         vkGetPhysicalDeviceExternalFencePropertiesKHR:KHR_external_fence_capabilities";
    Physical external_sync::get_physical_device_external_semaphore_properties, 3,
        "vkGetPhysicalDeviceExternalSemaphoreProperties:1.1 \
         vkGetPhysicalDeviceExternalSemaphorePropertiesKHR:KHR_external_semaphore_capabilities";
    Device external_sync::get_fence_fd, 3, "vkGetFenceFdKHR:KHR_external_fence_fd";
    Device external_sync::get_semaphore_fd, 3, "vkGetSemaphoreFdKHR:KHR_external_semaphore_fd";
    Device external_sync::import_fence_fd, 2, "vkImportFenceFdKHR:KHR_external_fence_fd";
    Device external_sync::import_semaphore_fd, 2, "vkImportSemaphoreFdKHR:KHR_external_semaphore_fd";
    Physical formats::get_physical_device_external_buffer_properties, 3,
        "vkGetPhysicalDeviceExternalBufferProperties:1.1 \
         vkGetPhysicalDeviceExternalBufferPropertiesKHR:KHR_external_memory_capabilities";
    Physical formats::get_physical_device_format_properties, 3, "vkGetPhysicalDeviceFormatProperties:1.0";
    Physical formats::get_physical_device_format_properties2, 3,
        "vkGetPhysicalDeviceFormatProperties2:1.1 \
         vkGetPhysicalDeviceFormatProperties2KHR:KHR_get_physical_device_properties2";
    Physical formats::get_physical_device_image_format_properties, 7, "vkGetPhysicalDeviceImageFormatProperties:1.0";
    Physical formats::get_physical_device_image_format_properties2, 3,
        "vkGetPhysicalDeviceImageFormatProperties2:1.1 \
         vkGetPhysicalDeviceImageFormatProperties2KHR:KHR_get_physical_device_properties2";
    Global initialization::create_instance, 3, "vkCreateInstance:1.0";
    Instance initialization::destroy_instance, 2, "vkDestroyInstance:1.0";
    Physical initialization::enumerate_device_extension_properties, 4, "vkEnumerateDeviceExtensionProperties:1.0";
    Physical initialization::enumerate_device_layer_properties, 3, "vkEnumerateDeviceLayerProperties:1.0";
    Global initialization::enumerate_instance_extension_properties, 3, "vkEnumerateInstanceExtensionProperties:1.0";
    Global initialization::enumerate_instance_layer_properties, 2, "vkEnumerateInstanceLayerProperties:1.0";
    Global initialization::enumerate_instance_version, 1, "vkEnumerateInstanceVersion:1.1";
    Instance initialization::enumerate_physical_device_groups, 3,
        "vkEnumeratePhysicalDeviceGroups:1.1 vkEnumeratePhysicalDeviceGroupsKHR:KHR_device_group_creation";
    Instance initialization::enumerate_physical_devices, 3, "vkEnumeratePhysicalDevices:1.0";
    Device lookup::get_device_proc_addr, 2, "vkGetDeviceProcAddr:1.0";
    Global lookup::get_instance_proc_addr, 2, "vkGetInstanceProcAddr:1.0";
    Device memory::allocate_memory, 4, "vkAllocateMemory:1.0";
    Device memory::get_device_group_peer_memory_features, 5,
        "vkGetDeviceGroupPeerMemoryFeatures:1.1 vkGetDeviceGroupPeerMemoryFeaturesKHR:KHR_device_group";
    Device memory::get_device_memory_commitment, 3, "vkGetDeviceMemoryCommitment:1.0";
    Device memory::get_memory_fd, 3, "vkGetMemoryFdKHR:KHR_external_memory_fd";
    Device memory::get_memory_fd_properties, 4, "vkGetMemoryFdPropertiesKHR:KHR_external_memory_fd";
    Device memory::get_memory_host_pointer_properties, 4,
        "vkGetMemoryHostPointerPropertiesEXT:EXT_external_memory_host";
    Physical memory::get_physical_device_memory_properties, 2, "vkGetPhysicalDeviceMemoryProperties:1.0";
    Physical memory::get_physical_device_memory_properties2, 2,
        "vkGetPhysicalDeviceMemoryProperties2:1.1 \
         vkGetPhysicalDeviceMemoryProperties2KHR:KHR_get_physical_device_properties2";
    Device memory::map_memory, 6, "vkMapMemory:1.0";
    Device memory::map_memory2, 3, "vkMapMemory2:1.4 vkMapMemory2KHR:KHR_map_memory2";
    Device pipelines::cmd_bind_pipeline, 3, "vkCmdBindPipeline:1.0";
    Device pipelines::create_compute_pipelines, 6, "vkCreateComputePipelines:1.0";
    Device pipelines::create_graphics_pipelines, 6, "vkCreateGraphicsPipelines:1.0";
    Device pipelines::create_pipeline_cache, 4, "vkCreatePipelineCache:1.0";
    Device pipelines::get_pipeline_cache_data, 4, "vkGetPipelineCacheData:1.0";
    Device pipelines::merge_pipeline_caches, 4, "vkMergePipelineCaches:1.0";
    Device prelude::destroy::<vk::Buffer>, 3, "vkDestroyBuffer:1.0";
    Device prelude::destroy::<vk::BufferView>, 3, "vkDestroyBufferView:1.0";
    Instance prelude::destroy::<vk::DebugUtilsMessengerEXT>, 3, "vkDestroyDebugUtilsMessengerEXT:EXT_debug_utils";
    Device prelude::destroy::<vk::DescriptorSetLayout>, 3, "vkDestroyDescriptorSetLayout:1.0";
    Device prelude::destroy::<vk::DescriptorUpdateTemplate>, 3,
        "vkDestroyDescriptorUpdateTemplate:1.1 vkDestroyDescriptorUpdateTemplateKHR:KHR_descriptor_update_template";
    Device prelude::destroy::<vk::DeviceMemory>, 3, "vkFreeMemory:1.0";
    Device prelude::destroy::<vk::Event>, 3, "vkDestroyEvent:1.0";
    Device prelude::destroy::<vk::Fence>, 3, "vkDestroyFence:1.0";
    Device prelude::destroy::<vk::Framebuffer>, 3, "vkDestroyFramebuffer:1.0";
    Device prelude::destroy::<vk::Image>, 3, "vkDestroyImage:1.0";
    Device prelude::destroy::<vk::ImageView>, 3, "vkDestroyImageView:1.0";
    Device prelude::destroy::<vk::Pipeline>, 3, "vkDestroyPipeline:1.0";
    Device prelude::destroy::<vk::PipelineCache>, 3, "vkDestroyPipelineCache:1.0";
    Device prelude::destroy::<vk::PipelineLayout>, 3, "vkDestroyPipelineLayout:1.0";
    Device prelude::destroy::<vk::PrivateDataSlot>, 3,
        "vkDestroyPrivateDataSlot:1.3 vkDestroyPrivateDataSlotEXT:EXT_private_data";
    Device prelude::destroy::<vk::QueryPool>, 3, "vkDestroyQueryPool:1.0";
    Device prelude::destroy::<vk::RenderPass>, 3, "vkDestroyRenderPass:1.0";
    Device prelude::destroy::<vk::Sampler>, 3, "vkDestroySampler:1.0";
    Device prelude::destroy::<vk::SamplerYcbcrConversion>, 3,
        "vkDestroySamplerYcbcrConversion:1.1 vkDestroySamplerYcbcrConversionKHR:KHR_sampler_ycbcr_conversion";
    Device prelude::destroy::<vk::Semaphore>, 3, "vkDestroySemaphore:1.0";
    Device prelude::destroy::<vk::ShaderEXT>, 3, "vkDestroyShaderEXT:EXT_shader_object";
    Device prelude::destroy::<vk::ShaderModule>, 3, "vkDestroyShaderModule:1.0";
    Instance prelude::destroy::<vk::SurfaceKHR>, 3, "vkDestroySurfaceKHR:KHR_surface";
    Physical properties::get_physical_device_cooperative_matrix_properties, 3,
        "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR:KHR_cooperative_matrix";
    Physical properties::get_physical_device_multisample_properties, 3,
        "vkGetPhysicalDeviceMultisamplePropertiesEXT:EXT_sample_locations";
    Physical properties::get_physical_device_properties, 2, "vkGetPhysicalDeviceProperties:1.0";
    Physical properties::get_physical_device_properties2, 2,
        "vkGetPhysicalDeviceProperties2:1.1 vkGetPhysicalDeviceProperties2KHR:KHR_get_physical_device_properties2";
    Device queries::cmd_begin_query, 4, "vkCmdBeginQuery:1.0";
    Device queries::cmd_begin_query_indexed, 5, "vkCmdBeginQueryIndexedEXT:EXT_transform_feedback";
    Device queries::cmd_copy_query_pool_results, 8, "vkCmdCopyQueryPoolResults:1.0";
    Device queries::cmd_end_query, 3, "vkCmdEndQuery:1.0 vkCmdEndQueryIndexedEXT:EXT_transform_feedback";
    Device queries::cmd_reset_query_pool, 4, "vkCmdResetQueryPool:1.0";
    Device queries::cmd_write_timestamp, 4, "vkCmdWriteTimestamp:1.0";
    Device queries::cmd_write_timestamp2, 4, "vkCmdWriteTimestamp2:1.3 vkCmdWriteTimestamp2KHR:KHR_synchronization2";
    Device queries::create_query_pool, 4, "vkCreateQueryPool:1.0";
    Device queries::get_query_pool_results, 8, "vkGetQueryPoolResults:1.0";
    Device queries::reset_query_pool, 4, "vkResetQueryPool:1.2 vkResetQueryPoolEXT:EXT_host_query_reset";
    Device render_passes::cmd_begin_render_pass, 2,
        "vkCmdBeginRenderPass:1.0 vkCmdBeginRenderPass2:1.2 vkCmdBeginRenderPass2KHR:KHR_create_renderpass2";
    Device render_passes::cmd_begin_rendering, 2,
        "vkCmdBeginRendering:1.3 vkCmdBeginRenderingKHR:KHR_dynamic_rendering";
    Device render_passes::cmd_clear_attachments, 5, "vkCmdClearAttachments:1.0";
    Device render_passes::cmd_end_rendering, 1,
        "vkCmdEndRenderPass:1.0 vkCmdEndRenderPass2:1.2 vkCmdEndRendering:1.3 \
         vkCmdEndRenderPass2KHR:KHR_create_renderpass2 vkCmdEndRenderingKHR:KHR_dynamic_rendering \
         vkCmdEndRendering2KHR:KHR_maintenance10";
    Device render_passes::cmd_next_subpass, 1,
        "vkCmdNextSubpass:1.0 vkCmdNextSubpass2:1.2 vkCmdNextSubpass2KHR:KHR_create_renderpass2";
    Device render_passes::create_framebuffer, 4, "vkCreateFramebuffer:1.0";
    Device render_passes::create_render_pass, 4, "vkCreateRenderPass:1.0";
    Device render_passes::create_render_pass2, 4,
        "vkCreateRenderPass2:1.2 vkCreateRenderPass2KHR:KHR_create_renderpass2";
    Device render_passes::get_render_area_granularity, 3,
        "vkGetRenderAreaGranularity:1.0 vkGetRenderingAreaGranularity:1.4 \
         vkGetRenderingAreaGranularityKHR:KHR_maintenance5";
    Device resources::bind_buffer_memory, 4, "vkBindBufferMemory:1.0";
    Device resources::bind_buffer_memory2, 3, "vkBindBufferMemory2:1.1 vkBindBufferMemory2KHR:KHR_bind_memory2";
    Device resources::bind_image_memory, 4, "vkBindImageMemory:1.0";
    Device resources::bind_image_memory2, 3, "vkBindImageMemory2:1.1 vkBindImageMemory2KHR:KHR_bind_memory2";
    Device resources::create_buffer, 4, "vkCreateBuffer:1.0";
    Device resources::create_buffer_view, 4, "vkCreateBufferView:1.0";
    Device resources::create_image, 4, "vkCreateImage:1.0";
    Device resources::create_image_view, 4, "vkCreateImageView:1.0";
    Device resources::get_buffer_device_address, 2,
        "vkGetBufferDeviceAddress:1.2 vkGetBufferDeviceAddressKHR:KHR_buffer_device_address";
    Device resources::get_buffer_memory_requirements, 3, "vkGetBufferMemoryRequirements:1.0";
    Device resources::get_buffer_memory_requirements2, 3,
        "vkGetBufferMemoryRequirements2:1.1 vkGetBufferMemoryRequirements2KHR:KHR_get_memory_requirements2";
    Device resources::get_device_buffer_memory_requirements, 3,
        "vkGetDeviceBufferMemoryRequirements:1.3 vkGetDeviceBufferMemoryRequirementsKHR:KHR_maintenance4";
    Device resources::get_device_image_memory_requirements, 3,
        "vkGetDeviceImageMemoryRequirements:1.3 vkGetDeviceImageMemoryRequirementsKHR:KHR_maintenance4";
    Device resources::get_device_image_subresource_layout, 3,
        "vkGetDeviceImageSubresourceLayout:1.4 vkGetDeviceImageSubresourceLayoutKHR:KHR_maintenance5";
    Device resources::get_image_memory_requirements, 3, "vkGetImageMemoryRequirements:1.0";
    Device resources::get_image_memory_requirements2, 3,
        "vkGetImageMemoryRequirements2:1.1 vkGetImageMemoryRequirements2KHR:KHR_get_memory_requirements2";
    Device resources::get_image_subresource_layout, 4, "vkGetImageSubresourceLayout:1.0";
    Device resources::get_image_subresource_layout2, 4,
        "vkGetImageSubresourceLayout2:1.4 vkGetImageSubresourceLayout2KHR:KHR_maintenance5 \
         vkGetImageSubresourceLayout2EXT:EXT_host_image_copy";
    Device resources::no_capture_address, 2,
        "vkGetBufferOpaqueCaptureAddress:1.2 vkGetDeviceMemoryOpaqueCaptureAddress:1.2 \
         vkGetBufferOpaqueCaptureAddressKHR:KHR_buffer_device_address \
         vkGetDeviceMemoryOpaqueCaptureAddressKHR:KHR_buffer_device_address";
    Device resources::no_capture_data, 3,
        "vkGetBufferOpaqueCaptureDescriptorDataEXT:EXT_descriptor_buffer \
         vkGetImageOpaqueCaptureDescriptorDataEXT:EXT_descriptor_buffer \
         vkGetImageViewOpaqueCaptureDescriptorDataEXT:EXT_descriptor_buffer \
         vkGetSamplerOpaqueCaptureDescriptorDataEXT:EXT_descriptor_buffer";
    Device samplers::create_sampler, 4, "vkCreateSampler:1.0";
    Device samplers::create_sampler_ycbcr_conversion, 4,
        "vkCreateSamplerYcbcrConversion:1.1 vkCreateSamplerYcbcrConversionKHR:KHR_sampler_ycbcr_conversion";
    Device shaders::cmd_bind_shaders, 4, "vkCmdBindShadersEXT:EXT_shader_object";
    Device shaders::create_shader_module, 4, "vkCreateShaderModule:1.0";
    Device shaders::create_shaders, 5, "vkCreateShadersEXT:EXT_shader_object";
    Device shaders::get_shader_binary_data, 4, "vkGetShaderBinaryDataEXT:EXT_shader_object";
    Device sparse::get_device_image_sparse_memory_requirements, 4,
        "vkGetDeviceImageSparseMemoryRequirements:1.3 vkGetDeviceImageSparseMemoryRequirementsKHR:KHR_maintenance4";
    Device sparse::get_image_sparse_memory_requirements, 4, "vkGetImageSparseMemoryRequirements:1.0";
    Device sparse::get_image_sparse_memory_requirements2, 4,
        "vkGetImageSparseMemoryRequirements2:1.1 vkGetImageSparseMemoryRequirements2KHR:KHR_get_memory_requirements2";
    Physical sparse::get_physical_device_sparse_image_format_properties, 8,
        "vkGetPhysicalDeviceSparseImageFormatProperties:1.0";
    Physical sparse::get_physical_device_sparse_image_format_properties2, 4,
        "vkGetPhysicalDeviceSparseImageFormatProperties2:1.1 \
         vkGetPhysicalDeviceSparseImageFormatProperties2KHR:KHR_get_physical_device_properties2";
    Device sparse::queue_bind_sparse, 4, "vkQueueBindSparse:1.0";
    Device surfaces::acquire_next_image, 6, "vkAcquireNextImageKHR:KHR_swapchain";
    Device surfaces::acquire_next_image2, 3, "vkAcquireNextImage2KHR:KHR_swapchain";
    Instance surfaces::create_headless_surface, 4, "vkCreateHeadlessSurfaceEXT:EXT_headless_surface";
    Device surfaces::create_swapchain, 4, "vkCreateSwapchainKHR:KHR_swapchain";
    Instance surfaces::create_wayland_surface, 4, "vkCreateWaylandSurfaceKHR:KHR_wayland_surface";
    Instance surfaces::create_xcb_surface, 4, "vkCreateXcbSurfaceKHR:KHR_xcb_surface";
    Instance surfaces::create_xlib_surface, 4, "vkCreateXlibSurfaceKHR:KHR_xlib_surface";
    Device surfaces::destroy_swapchain, 3, "vkDestroySwapchainKHR:KHR_swapchain";
    Device surfaces::get_device_group_present_capabilities, 2, "vkGetDeviceGroupPresentCapabilitiesKHR:KHR_swapchain";
    Device surfaces::get_device_group_surface_present_modes, 3, "vkGetDeviceGroupSurfacePresentModesKHR:KHR_swapchain";
    Physical surfaces::get_physical_device_present_rectangles, 4,
        "vkGetPhysicalDevicePresentRectanglesKHR:KHR_swapchain";
    Physical surfaces::get_physical_device_surface_capabilities, 3,
        "vkGetPhysicalDeviceSurfaceCapabilitiesKHR:KHR_surface";
    Physical surfaces::get_physical_device_surface_capabilities2, 3,
        "vkGetPhysicalDeviceSurfaceCapabilities2KHR:KHR_get_surface_capabilities2";
    Physical surfaces::get_physical_device_surface_formats, 4, "vkGetPhysicalDeviceSurfaceFormatsKHR:KHR_surface";
    Physical surfaces::get_physical_device_surface_formats2, 4,
        "vkGetPhysicalDeviceSurfaceFormats2KHR:KHR_get_surface_capabilities2";
    Physical surfaces::get_physical_device_surface_present_modes, 4,
        "vkGetPhysicalDeviceSurfacePresentModesKHR:KHR_surface";
    Physical surfaces::get_physical_device_surface_support, 4, "vkGetPhysicalDeviceSurfaceSupportKHR:KHR_surface";
    Physical surfaces::get_wayland_presentation_support, 1,
        "vkGetPhysicalDeviceWaylandPresentationSupportKHR:KHR_wayland_surface";
    Physical surfaces::get_xcb_presentation_support, 4, "vkGetPhysicalDeviceXcbPresentationSupportKHR:KHR_xcb_surface";
    Physical surfaces::get_xlib_presentation_support, 4,
        "vkGetPhysicalDeviceXlibPresentationSupportKHR:KHR_xlib_surface";
    Device surfaces::get_swapchain_images, 4, "vkGetSwapchainImagesKHR:KHR_swapchain";
    Device surfaces::queue_present, 2, "vkQueuePresentKHR:KHR_swapchain";
    Device surfaces::release_swapchain_images, 2,
        "vkReleaseSwapchainImagesKHR:KHR_swapchain_maintenance1 vkReleaseSwapchainImagesEXT:EXT_swapchain_maintenance1";
    Device surfaces::wait_for_present, 4, "vkWaitForPresentKHR:KHR_present_wait";
    Device synchronization::cmd_pipeline_barrier, 10, "vkCmdPipelineBarrier:1.0";
    Device synchronization::cmd_pipeline_barrier2, 2,
        "vkCmdPipelineBarrier2:1.3 vkCmdPipelineBarrier2KHR:KHR_synchronization2";
    Device synchronization::cmd_reset_event, 2,
        "vkCmdResetEvent:1.0 vkCmdResetEvent2:1.3 vkCmdResetEvent2KHR:KHR_synchronization2";
    Device synchronization::cmd_set_event, 2,
        "vkCmdSetEvent:1.0 vkCmdSetEvent2:1.3 vkCmdSetEvent2KHR:KHR_synchronization2";
    Device synchronization::cmd_wait_events, 11, "vkCmdWaitEvents:1.0";
    Device synchronization::cmd_wait_events2, 4, "vkCmdWaitEvents2:1.3 vkCmdWaitEvents2KHR:KHR_synchronization2";
    Device synchronization::create_event, 4, "vkCreateEvent:1.0";
    Device synchronization::create_fence, 4, "vkCreateFence:1.0";
    Device synchronization::create_semaphore, 4, "vkCreateSemaphore:1.0";
    Device synchronization::device_wait_idle, 1, "vkDeviceWaitIdle:1.0";
    Device synchronization::get_calibrated_timestamps, 5,
        "vkGetCalibratedTimestampsKHR:KHR_calibrated_timestamps \
         vkGetCalibratedTimestampsEXT:EXT_calibrated_timestamps";
    Device synchronization::get_event_status, 2, "vkGetEventStatus:1.0";
    Device synchronization::get_fence_status, 2, "vkGetFenceStatus:1.0";
    Physical synchronization::get_physical_device_calibrateable_time_domains, 3,
        "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR:KHR_calibrated_timestamps \
         vkGetPhysicalDeviceCalibrateableTimeDomainsEXT:EXT_calibrated_timestamps";
    Device synchronization::get_semaphore_counter_value, 3,
        "vkGetSemaphoreCounterValue:1.2 vkGetSemaphoreCounterValueKHR:KHR_timeline_semaphore";
    Device synchronization::queue_wait_idle, 1, "vkQueueWaitIdle:1.0";
    Device synchronization::reset_event, 2, "vkResetEvent:1.0";
    Device synchronization::reset_fences, 3, "vkResetFences:1.0";
    Device synchronization::set_event, 2, "vkSetEvent:1.0";
    Device synchronization::signal_semaphore, 2, "vkSignalSemaphore:1.2 vkSignalSemaphoreKHR:KHR_timeline_semaphore";
    Device synchronization::wait_for_fences, 5, "vkWaitForFences:1.0";
    Device synchronization::wait_semaphores, 3, "vkWaitSemaphores:1.2 vkWaitSemaphoresKHR:KHR_timeline_semaphore";
};
