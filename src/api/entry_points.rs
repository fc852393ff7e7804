//! Every entry point: its function, its C type, and its names.
//!
//! A row reads `function => PFN_vkName "gates", vkAlias "gates";`. The compiler checks the function against the C type,
//! which also gives the first name. A gate is a core version or an extension without its `VK_`, and a name is found if
//! any of its gates, which `|` divides, is open.

use super::thunk::{EntryPoint, entry_points};
use super::*;
use crate::object::Result;
use ash::vk;

pub static ENTRY_POINTS: &[EntryPoint] = entry_points! { passing_arguments:
    address_commands::cmd_begin_conditional_rendering2 =>
        PFN_vkCmdBeginConditionalRendering2EXT "KHR_device_address_commands";
    address_commands::cmd_begin_transform_feedback2 =>
        PFN_vkCmdBeginTransformFeedback2EXT "KHR_device_address_commands";
    address_commands::cmd_bind_index_buffer3 => PFN_vkCmdBindIndexBuffer3KHR "KHR_device_address_commands";
    address_commands::cmd_bind_transform_feedback_buffers2 =>
        PFN_vkCmdBindTransformFeedbackBuffers2EXT "KHR_device_address_commands";
    address_commands::cmd_bind_vertex_buffers3 => PFN_vkCmdBindVertexBuffers3KHR "KHR_device_address_commands";
    address_commands::cmd_copy_image_to_memory => PFN_vkCmdCopyImageToMemoryKHR "KHR_device_address_commands";
    address_commands::cmd_copy_memory => PFN_vkCmdCopyMemoryKHR "KHR_device_address_commands";
    address_commands::cmd_copy_memory_to_image => PFN_vkCmdCopyMemoryToImageKHR "KHR_device_address_commands";
    address_commands::cmd_copy_query_pool_results_to_memory =>
        PFN_vkCmdCopyQueryPoolResultsToMemoryKHR "KHR_device_address_commands";
    address_commands::cmd_dispatch_indirect2 => PFN_vkCmdDispatchIndirect2KHR "KHR_device_address_commands";
    address_commands::cmd_draw_indirect2::<false> => PFN_vkCmdDrawIndirect2KHR "KHR_device_address_commands";
    address_commands::cmd_draw_indirect2::<true> => PFN_vkCmdDrawIndexedIndirect2KHR "KHR_device_address_commands";
    address_commands::cmd_draw_indirect_byte_count2 => PFN_vkCmdDrawIndirectByteCount2EXT "KHR_device_address_commands";
    address_commands::cmd_draw_indirect_count2::<false> => PFN_vkCmdDrawIndirectCount2KHR "KHR_device_address_commands";
    address_commands::cmd_draw_indirect_count2::<true> =>
        PFN_vkCmdDrawIndexedIndirectCount2KHR "KHR_device_address_commands";
    address_commands::cmd_draw_mesh_tasks_indirect2 => PFN_vkCmdDrawMeshTasksIndirect2EXT "KHR_device_address_commands";
    address_commands::cmd_draw_mesh_tasks_indirect_count2 =>
        PFN_vkCmdDrawMeshTasksIndirectCount2EXT "KHR_device_address_commands";
    address_commands::cmd_end_transform_feedback2 => PFN_vkCmdEndTransformFeedback2EXT "KHR_device_address_commands";
    address_commands::cmd_fill_memory => PFN_vkCmdFillMemoryKHR "KHR_device_address_commands";
    address_commands::cmd_update_memory => PFN_vkCmdUpdateMemoryKHR "KHR_device_address_commands";
    address_commands::create_acceleration_structure2 =>
        PFN_vkCreateAccelerationStructure2KHR "KHR_device_address_commands";
    acceleration_structures::build_on_host => PFN_vkBuildAccelerationStructuresKHR "KHR_acceleration_structure";
    acceleration_structures::cmd_build => PFN_vkCmdBuildAccelerationStructuresKHR "KHR_acceleration_structure";
    acceleration_structures::cmd_build_indirect =>
        PFN_vkCmdBuildAccelerationStructuresIndirectKHR "KHR_acceleration_structure";
    acceleration_structures::cmd_copy => PFN_vkCmdCopyAccelerationStructureKHR "KHR_acceleration_structure";
    acceleration_structures::cmd_deserialize =>
        PFN_vkCmdCopyMemoryToAccelerationStructureKHR "KHR_acceleration_structure";
    acceleration_structures::cmd_serialize =>
        PFN_vkCmdCopyAccelerationStructureToMemoryKHR "KHR_acceleration_structure";
    acceleration_structures::cmd_write_properties =>
        PFN_vkCmdWriteAccelerationStructuresPropertiesKHR "KHR_acceleration_structure";
    acceleration_structures::copy_on_host => PFN_vkCopyAccelerationStructureKHR "KHR_acceleration_structure";
    acceleration_structures::create_acceleration_structure =>
        PFN_vkCreateAccelerationStructureKHR "KHR_acceleration_structure";
    acceleration_structures::deserialize_on_host =>
        PFN_vkCopyMemoryToAccelerationStructureKHR "KHR_acceleration_structure";
    acceleration_structures::get_build_sizes =>
        PFN_vkGetAccelerationStructureBuildSizesKHR "KHR_acceleration_structure";
    acceleration_structures::get_compatibility =>
        PFN_vkGetDeviceAccelerationStructureCompatibilityKHR "KHR_acceleration_structure";
    acceleration_structures::get_device_address =>
        PFN_vkGetAccelerationStructureDeviceAddressKHR "KHR_acceleration_structure";
    acceleration_structures::serialize_on_host =>
        PFN_vkCopyAccelerationStructureToMemoryKHR "KHR_acceleration_structure";
    acceleration_structures::write_properties_on_host =>
        PFN_vkWriteAccelerationStructuresPropertiesKHR "KHR_acceleration_structure";
    command_buffers::allocate_command_buffers => PFN_vkAllocateCommandBuffers "1.0";
    command_buffers::begin_command_buffer => PFN_vkBeginCommandBuffer "1.0";
    command_buffers::cmd_execute_commands => PFN_vkCmdExecuteCommands "1.0";
    command_buffers::create_command_pool => PFN_vkCreateCommandPool "1.0";
    command_buffers::destroy_command_pool => PFN_vkDestroyCommandPool "1.0";
    command_buffers::end_command_buffer => PFN_vkEndCommandBuffer "1.0";
    command_buffers::free_command_buffers => PFN_vkFreeCommandBuffers "1.0";
    command_buffers::queue_submit => PFN_vkQueueSubmit "1.0";
    command_buffers::queue_submit2 => PFN_vkQueueSubmit2 "1.3", vkQueueSubmit2KHR "KHR_synchronization2";
    command_buffers::reset_command_buffer => PFN_vkResetCommandBuffer "1.0";
    command_buffers::reset_command_pool => PFN_vkResetCommandPool "1.0";
    copies::cmd_blit_image => PFN_vkCmdBlitImage "1.0";
    copies::cmd_blit_image2 => PFN_vkCmdBlitImage2 "1.3", vkCmdBlitImage2KHR "KHR_copy_commands2";
    copies::cmd_clear_color_image => PFN_vkCmdClearColorImage "1.0";
    copies::cmd_clear_depth_stencil_image => PFN_vkCmdClearDepthStencilImage "1.0";
    copies::cmd_copy_buffer => PFN_vkCmdCopyBuffer "1.0";
    copies::cmd_copy_buffer2 => PFN_vkCmdCopyBuffer2 "1.3", vkCmdCopyBuffer2KHR "KHR_copy_commands2";
    copies::cmd_copy_buffer_to_image => PFN_vkCmdCopyBufferToImage "1.0";
    copies::cmd_copy_buffer_to_image2 => PFN_vkCmdCopyBufferToImage2 "1.3",
        vkCmdCopyBufferToImage2KHR "KHR_copy_commands2";
    copies::cmd_copy_image => PFN_vkCmdCopyImage "1.0";
    copies::cmd_copy_image2 => PFN_vkCmdCopyImage2 "1.3", vkCmdCopyImage2KHR "KHR_copy_commands2";
    copies::cmd_copy_image_to_buffer => PFN_vkCmdCopyImageToBuffer "1.0";
    copies::cmd_copy_image_to_buffer2 => PFN_vkCmdCopyImageToBuffer2 "1.3",
        vkCmdCopyImageToBuffer2KHR "KHR_copy_commands2";
    copies::cmd_copy_memory_indirect => PFN_vkCmdCopyMemoryIndirectKHR "KHR_copy_memory_indirect";
    copies::cmd_copy_memory_to_image_indirect => PFN_vkCmdCopyMemoryToImageIndirectKHR "KHR_copy_memory_indirect";
    copies::cmd_fill_buffer => PFN_vkCmdFillBuffer "1.0";
    copies::cmd_resolve_image => PFN_vkCmdResolveImage "1.0";
    copies::cmd_resolve_image2 => PFN_vkCmdResolveImage2 "1.3", vkCmdResolveImage2KHR "KHR_copy_commands2";
    copies::cmd_update_buffer => PFN_vkCmdUpdateBuffer "1.0";
    copies::copy_image_to_image => PFN_vkCopyImageToImageEXT "EXT_host_image_copy", vkCopyImageToImage "1.4";
    copies::copy_image_to_memory => PFN_vkCopyImageToMemoryEXT "EXT_host_image_copy", vkCopyImageToMemory "1.4";
    copies::copy_memory_to_image => PFN_vkCopyMemoryToImageEXT "EXT_host_image_copy", vkCopyMemoryToImage "1.4";
    copies::transition_image_layout => PFN_vkTransitionImageLayoutEXT "EXT_host_image_copy",
        vkTransitionImageLayout "1.4";
    debugging::create_private_data_slot => PFN_vkCreatePrivateDataSlot "1.3",
        vkCreatePrivateDataSlotEXT "EXT_private_data";
    debugging::debug_marker_set_object_name => PFN_vkDebugMarkerSetObjectNameEXT "EXT_debug_marker";
    debugging::get_physical_device_tool_properties => PFN_vkGetPhysicalDeviceToolProperties "1.3",
        vkGetPhysicalDeviceToolPropertiesEXT "EXT_tooling_info";
    debugging::get_private_data => PFN_vkGetPrivateData "1.3", vkGetPrivateDataEXT "EXT_private_data";
    debugging::set_debug_utils_object_name => PFN_vkSetDebugUtilsObjectNameEXT "EXT_debug_utils";
    debugging::set_private_data => PFN_vkSetPrivateData "1.3", vkSetPrivateDataEXT "EXT_private_data";
    deferred_operations::create_deferred_operation => PFN_vkCreateDeferredOperationKHR "KHR_deferred_host_operations";
    deferred_operations::get_max_concurrency =>
        PFN_vkGetDeferredOperationMaxConcurrencyKHR "KHR_deferred_host_operations";
    descriptor_binding::cmd_bind_descriptor_buffer_embedded_samplers =>
        PFN_vkCmdBindDescriptorBufferEmbeddedSamplersEXT "EXT_descriptor_buffer";
    descriptor_binding::cmd_bind_descriptor_buffer_embedded_samplers2 =>
        PFN_vkCmdBindDescriptorBufferEmbeddedSamplers2EXT "KHR_maintenance6";
    descriptor_binding::cmd_bind_descriptor_buffers => PFN_vkCmdBindDescriptorBuffersEXT "EXT_descriptor_buffer";
    descriptor_binding::cmd_bind_descriptor_sets => PFN_vkCmdBindDescriptorSets "1.0";
    descriptor_binding::cmd_bind_descriptor_sets2 => PFN_vkCmdBindDescriptorSets2KHR "KHR_maintenance6",
        vkCmdBindDescriptorSets2 "1.4";
    descriptor_binding::cmd_push_constants => PFN_vkCmdPushConstants "1.0";
    descriptor_binding::cmd_push_constants2 => PFN_vkCmdPushConstants2KHR "KHR_maintenance6", vkCmdPushConstants2 "1.4";
    descriptor_binding::cmd_push_descriptor_set => PFN_vkCmdPushDescriptorSetKHR "KHR_push_descriptor",
        vkCmdPushDescriptorSet "1.4";
    descriptor_binding::cmd_push_descriptor_set2 => PFN_vkCmdPushDescriptorSet2KHR "KHR_maintenance6",
        vkCmdPushDescriptorSet2 "1.4";
    descriptor_binding::cmd_push_descriptor_set_with_template =>
        PFN_vkCmdPushDescriptorSetWithTemplateKHR "KHR_descriptor_update_template|KHR_push_descriptor",
        vkCmdPushDescriptorSetWithTemplate "1.4";
    descriptor_binding::cmd_push_descriptor_set_with_template2 =>
        PFN_vkCmdPushDescriptorSetWithTemplate2KHR "KHR_maintenance6", vkCmdPushDescriptorSetWithTemplate2 "1.4";
    descriptor_binding::cmd_set_descriptor_buffer_offsets =>
        PFN_vkCmdSetDescriptorBufferOffsetsEXT "EXT_descriptor_buffer";
    descriptor_binding::cmd_set_descriptor_buffer_offsets2 =>
        PFN_vkCmdSetDescriptorBufferOffsets2EXT "KHR_maintenance6";
    descriptor_heaps::cmd_bind_resource_heap => PFN_vkCmdBindResourceHeapEXT "EXT_descriptor_heap";
    descriptor_heaps::cmd_bind_sampler_heap => PFN_vkCmdBindSamplerHeapEXT "EXT_descriptor_heap";
    descriptor_heaps::cmd_push_data => PFN_vkCmdPushDataEXT "EXT_descriptor_heap";
    descriptor_heaps::get_physical_device_descriptor_size =>
        PFN_vkGetPhysicalDeviceDescriptorSizeEXT "EXT_descriptor_heap";
    descriptor_heaps::register_custom_border_color => PFN_vkRegisterCustomBorderColorEXT "EXT_descriptor_heap";
    descriptor_heaps::write_resource_descriptors => PFN_vkWriteResourceDescriptorsEXT "EXT_descriptor_heap";
    descriptor_heaps::write_sampler_descriptors => PFN_vkWriteSamplerDescriptorsEXT "EXT_descriptor_heap";
    descriptor_sets::allocate_descriptor_sets => PFN_vkAllocateDescriptorSets "1.0";
    descriptor_sets::create_descriptor_pool => PFN_vkCreateDescriptorPool "1.0";
    descriptor_sets::create_descriptor_set_layout => PFN_vkCreateDescriptorSetLayout "1.0";
    descriptor_updates::create_descriptor_update_template => PFN_vkCreateDescriptorUpdateTemplate "1.1",
        vkCreateDescriptorUpdateTemplateKHR "KHR_descriptor_update_template";
    descriptor_sets::create_pipeline_layout => PFN_vkCreatePipelineLayout "1.0";
    descriptor_sets::destroy_descriptor_pool => PFN_vkDestroyDescriptorPool "1.0";
    descriptor_sets::free_descriptor_sets => PFN_vkFreeDescriptorSets "1.0";
    descriptor_updates::get_descriptor => PFN_vkGetDescriptorEXT "EXT_descriptor_buffer";
    descriptor_sets::get_descriptor_set_layout_binding_offset =>
        PFN_vkGetDescriptorSetLayoutBindingOffsetEXT "EXT_descriptor_buffer";
    descriptor_sets::get_descriptor_set_layout_size => PFN_vkGetDescriptorSetLayoutSizeEXT "EXT_descriptor_buffer";
    descriptor_sets::get_descriptor_set_layout_support => PFN_vkGetDescriptorSetLayoutSupport "1.1",
        vkGetDescriptorSetLayoutSupportKHR "KHR_maintenance3";
    descriptor_sets::reset_descriptor_pool => PFN_vkResetDescriptorPool "1.0";
    descriptor_updates::update_descriptor_set_with_template => PFN_vkUpdateDescriptorSetWithTemplate "1.1",
        vkUpdateDescriptorSetWithTemplateKHR "KHR_descriptor_update_template";
    descriptor_updates::update_descriptor_sets => PFN_vkUpdateDescriptorSets "1.0";
    devices::create_device => PFN_vkCreateDevice "1.0";
    devices::destroy_device => PFN_vkDestroyDevice "1.0";
    devices::get_device_fault_info => PFN_vkGetDeviceFaultInfoEXT "EXT_device_fault";
    devices::get_device_queue => PFN_vkGetDeviceQueue "1.0";
    devices::get_device_queue2 => PFN_vkGetDeviceQueue2 "1.1";
    devices::get_physical_device_features => PFN_vkGetPhysicalDeviceFeatures "1.0";
    devices::get_physical_device_features2 => PFN_vkGetPhysicalDeviceFeatures2 "1.1",
        vkGetPhysicalDeviceFeatures2KHR "KHR_get_physical_device_properties2";
    devices::get_physical_device_queue_family_properties => PFN_vkGetPhysicalDeviceQueueFamilyProperties "1.0";
    devices::get_physical_device_queue_family_properties2 => PFN_vkGetPhysicalDeviceQueueFamilyProperties2 "1.1",
        vkGetPhysicalDeviceQueueFamilyProperties2KHR "KHR_get_physical_device_properties2";
    drawing::cmd_begin_conditional_rendering => PFN_vkCmdBeginConditionalRenderingEXT "EXT_conditional_rendering";
    drawing::cmd_begin_transform_feedback => PFN_vkCmdBeginTransformFeedbackEXT "EXT_transform_feedback";
    drawing::cmd_bind_index_buffer => PFN_vkCmdBindIndexBuffer "1.0";
    drawing::cmd_bind_index_buffer2 => PFN_vkCmdBindIndexBuffer2KHR "KHR_maintenance5", vkCmdBindIndexBuffer2 "1.4";
    drawing::cmd_bind_transform_feedback_buffers => PFN_vkCmdBindTransformFeedbackBuffersEXT "EXT_transform_feedback";
    drawing::cmd_bind_vertex_buffers => PFN_vkCmdBindVertexBuffers "1.0";
    drawing::cmd_bind_vertex_buffers2 => PFN_vkCmdBindVertexBuffers2 "1.3",
        vkCmdBindVertexBuffers2EXT "EXT_extended_dynamic_state|EXT_shader_object";
    drawing::cmd_dispatch => PFN_vkCmdDispatch "1.0";
    drawing::cmd_dispatch_base => PFN_vkCmdDispatchBase "1.1", vkCmdDispatchBaseKHR "KHR_device_group";
    drawing::cmd_dispatch_indirect => PFN_vkCmdDispatchIndirect "1.0";
    drawing::cmd_draw => PFN_vkCmdDraw "1.0";
    drawing::cmd_draw_indexed => PFN_vkCmdDrawIndexed "1.0";
    drawing::cmd_draw_indirect::<false> => PFN_vkCmdDrawIndirect "1.0";
    drawing::cmd_draw_indirect::<true> => PFN_vkCmdDrawIndexedIndirect "1.0";
    drawing::cmd_draw_indirect_byte_count => PFN_vkCmdDrawIndirectByteCountEXT "EXT_transform_feedback";
    drawing::cmd_draw_indirect_count::<false> => PFN_vkCmdDrawIndirectCount "1.2",
        vkCmdDrawIndirectCountKHR "KHR_draw_indirect_count";
    drawing::cmd_draw_indirect_count::<true> => PFN_vkCmdDrawIndexedIndirectCount "1.2",
        vkCmdDrawIndexedIndirectCountKHR "KHR_draw_indirect_count";
    mesh_shading::cmd_draw_mesh_tasks => PFN_vkCmdDrawMeshTasksEXT "EXT_mesh_shader";
    mesh_shading::cmd_draw_mesh_tasks_indirect => PFN_vkCmdDrawMeshTasksIndirectEXT "EXT_mesh_shader";
    mesh_shading::cmd_draw_mesh_tasks_indirect_count => PFN_vkCmdDrawMeshTasksIndirectCountEXT "EXT_mesh_shader";
    drawing::cmd_draw_multi => PFN_vkCmdDrawMultiEXT "EXT_multi_draw";
    drawing::cmd_draw_multi_indexed => PFN_vkCmdDrawMultiIndexedEXT "EXT_multi_draw";
    drawing::cmd_end_conditional_rendering => PFN_vkCmdEndConditionalRenderingEXT "EXT_conditional_rendering";
    drawing::cmd_end_transform_feedback => PFN_vkCmdEndTransformFeedbackEXT "EXT_transform_feedback";
    drawing::cmd_set_primitive_restart_index => PFN_vkCmdSetPrimitiveRestartIndexEXT "EXT_primitive_restart_index";
    dynamic_state::cmd_set_alpha_to_coverage_enable =>
        PFN_vkCmdSetAlphaToCoverageEnableEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_alpha_to_one_enable =>
        PFN_vkCmdSetAlphaToOneEnableEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_blend_constants => PFN_vkCmdSetBlendConstants "1.0";
    dynamic_state::cmd_set_color_blend_advanced =>
        PFN_vkCmdSetColorBlendAdvancedEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_color_blend_enable =>
        PFN_vkCmdSetColorBlendEnableEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_color_blend_equation =>
        PFN_vkCmdSetColorBlendEquationEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_color_write_enable => PFN_vkCmdSetColorWriteEnableEXT "EXT_color_write_enable";
    dynamic_state::cmd_set_color_write_mask =>
        PFN_vkCmdSetColorWriteMaskEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_conservative_rasterization_mode =>
        PFN_vkCmdSetConservativeRasterizationModeEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_cull_mode => PFN_vkCmdSetCullMode "1.3",
        vkCmdSetCullModeEXT "EXT_extended_dynamic_state|EXT_shader_object";
    dynamic_state::cmd_set_depth_bias => PFN_vkCmdSetDepthBias "1.0";
    dynamic_state::cmd_set_depth_bias2 => PFN_vkCmdSetDepthBias2EXT "EXT_depth_bias_control";
    dynamic_state::cmd_set_depth_bias_enable => PFN_vkCmdSetDepthBiasEnable "1.3",
        vkCmdSetDepthBiasEnableEXT "EXT_extended_dynamic_state2|EXT_shader_object";
    dynamic_state::cmd_set_depth_bounds => PFN_vkCmdSetDepthBounds "1.0";
    dynamic_state::cmd_set_depth_bounds_test_enable => PFN_vkCmdSetDepthBoundsTestEnable "1.3",
        vkCmdSetDepthBoundsTestEnableEXT "EXT_extended_dynamic_state|EXT_shader_object";
    dynamic_state::cmd_set_depth_clamp_enable =>
        PFN_vkCmdSetDepthClampEnableEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_depth_clip_enable =>
        PFN_vkCmdSetDepthClipEnableEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_depth_clip_negative_one_to_one =>
        PFN_vkCmdSetDepthClipNegativeOneToOneEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_depth_compare_op => PFN_vkCmdSetDepthCompareOp "1.3",
        vkCmdSetDepthCompareOpEXT "EXT_extended_dynamic_state|EXT_shader_object";
    dynamic_state::cmd_set_depth_test_enable => PFN_vkCmdSetDepthTestEnable "1.3",
        vkCmdSetDepthTestEnableEXT "EXT_extended_dynamic_state|EXT_shader_object";
    dynamic_state::cmd_set_depth_write_enable => PFN_vkCmdSetDepthWriteEnable "1.3",
        vkCmdSetDepthWriteEnableEXT "EXT_extended_dynamic_state|EXT_shader_object";
    dynamic_state::cmd_set_extra_primitive_overestimation_size =>
        PFN_vkCmdSetExtraPrimitiveOverestimationSizeEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_fragment_shading_rate => PFN_vkCmdSetFragmentShadingRateKHR "KHR_fragment_shading_rate";
    dynamic_state::cmd_set_front_face => PFN_vkCmdSetFrontFace "1.3",
        vkCmdSetFrontFaceEXT "EXT_extended_dynamic_state|EXT_shader_object";
    dynamic_state::cmd_set_line_rasterization_mode =>
        PFN_vkCmdSetLineRasterizationModeEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_line_stipple => PFN_vkCmdSetLineStippleKHR "KHR_line_rasterization",
        vkCmdSetLineStipple "1.4", vkCmdSetLineStippleEXT "EXT_line_rasterization";
    dynamic_state::cmd_set_line_stipple_enable =>
        PFN_vkCmdSetLineStippleEnableEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_line_width => PFN_vkCmdSetLineWidth "1.0";
    dynamic_state::cmd_set_logic_op => PFN_vkCmdSetLogicOpEXT "EXT_extended_dynamic_state2|EXT_shader_object";
    dynamic_state::cmd_set_logic_op_enable =>
        PFN_vkCmdSetLogicOpEnableEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_patch_control_points =>
        PFN_vkCmdSetPatchControlPointsEXT "EXT_extended_dynamic_state2|EXT_shader_object";
    dynamic_state::cmd_set_polygon_mode => PFN_vkCmdSetPolygonModeEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_primitive_restart_enable => PFN_vkCmdSetPrimitiveRestartEnable "1.3",
        vkCmdSetPrimitiveRestartEnableEXT "EXT_extended_dynamic_state2|EXT_shader_object";
    dynamic_state::cmd_set_primitive_topology => PFN_vkCmdSetPrimitiveTopology "1.3",
        vkCmdSetPrimitiveTopologyEXT "EXT_extended_dynamic_state|EXT_shader_object";
    dynamic_state::cmd_set_provoking_vertex_mode =>
        PFN_vkCmdSetProvokingVertexModeEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_rasterization_samples =>
        PFN_vkCmdSetRasterizationSamplesEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_rasterization_stream =>
        PFN_vkCmdSetRasterizationStreamEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_rasterizer_discard_enable => PFN_vkCmdSetRasterizerDiscardEnable "1.3",
        vkCmdSetRasterizerDiscardEnableEXT "EXT_extended_dynamic_state2|EXT_shader_object";
    dynamic_state::cmd_set_rendering_attachment_locations =>
        PFN_vkCmdSetRenderingAttachmentLocationsKHR "KHR_dynamic_rendering_local_read",
        vkCmdSetRenderingAttachmentLocations "1.4";
    dynamic_state::cmd_set_sample_locations => PFN_vkCmdSetSampleLocationsEXT "EXT_sample_locations";
    dynamic_state::cmd_set_sample_locations_enable =>
        PFN_vkCmdSetSampleLocationsEnableEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_sample_mask => PFN_vkCmdSetSampleMaskEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_scissor => PFN_vkCmdSetScissor "1.0";
    dynamic_state::cmd_set_scissor_with_count => PFN_vkCmdSetScissorWithCount "1.3",
        vkCmdSetScissorWithCountEXT "EXT_extended_dynamic_state|EXT_shader_object";
    dynamic_state::cmd_set_stencil_compare_mask => PFN_vkCmdSetStencilCompareMask "1.0";
    dynamic_state::cmd_set_stencil_op => PFN_vkCmdSetStencilOp "1.3",
        vkCmdSetStencilOpEXT "EXT_extended_dynamic_state|EXT_shader_object";
    dynamic_state::cmd_set_stencil_reference => PFN_vkCmdSetStencilReference "1.0";
    dynamic_state::cmd_set_stencil_test_enable => PFN_vkCmdSetStencilTestEnable "1.3",
        vkCmdSetStencilTestEnableEXT "EXT_extended_dynamic_state|EXT_shader_object";
    dynamic_state::cmd_set_stencil_write_mask => PFN_vkCmdSetStencilWriteMask "1.0";
    dynamic_state::cmd_set_tessellation_domain_origin =>
        PFN_vkCmdSetTessellationDomainOriginEXT "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_vertex_input =>
        PFN_vkCmdSetVertexInputEXT "EXT_shader_object|EXT_vertex_input_dynamic_state";
    dynamic_state::cmd_set_viewport => PFN_vkCmdSetViewport "1.0";
    dynamic_state::cmd_set_viewport_with_count => PFN_vkCmdSetViewportWithCount "1.3",
        vkCmdSetViewportWithCountEXT "EXT_extended_dynamic_state|EXT_shader_object";
    external_sync::get_physical_device_external_fence_properties =>
        PFN_vkGetPhysicalDeviceExternalFenceProperties "1.1",
        vkGetPhysicalDeviceExternalFencePropertiesKHR "KHR_external_fence_capabilities";
    external_sync::get_physical_device_external_semaphore_properties =>
        PFN_vkGetPhysicalDeviceExternalSemaphoreProperties "1.1",
        vkGetPhysicalDeviceExternalSemaphorePropertiesKHR "KHR_external_semaphore_capabilities";
    formats::get_physical_device_external_buffer_properties => PFN_vkGetPhysicalDeviceExternalBufferProperties "1.1",
        vkGetPhysicalDeviceExternalBufferPropertiesKHR "KHR_external_memory_capabilities";
    formats::get_physical_device_format_properties => PFN_vkGetPhysicalDeviceFormatProperties "1.0";
    formats::get_physical_device_format_properties2 => PFN_vkGetPhysicalDeviceFormatProperties2 "1.1",
        vkGetPhysicalDeviceFormatProperties2KHR "KHR_get_physical_device_properties2";
    formats::get_physical_device_image_format_properties => PFN_vkGetPhysicalDeviceImageFormatProperties "1.0";
    formats::get_physical_device_image_format_properties2 => PFN_vkGetPhysicalDeviceImageFormatProperties2 "1.1",
        vkGetPhysicalDeviceImageFormatProperties2KHR "KHR_get_physical_device_properties2";
    handle::destroy::<vk::AccelerationStructureKHR> =>
        PFN_vkDestroyAccelerationStructureKHR "KHR_acceleration_structure";
    handle::destroy::<vk::DeferredOperationKHR> => PFN_vkDestroyDeferredOperationKHR "KHR_deferred_host_operations";
    generated_commands::cmd_execute_generated_commands =>
        PFN_vkCmdExecuteGeneratedCommandsEXT "EXT_device_generated_commands";
    generated_commands::create_indirect_commands_layout =>
        PFN_vkCreateIndirectCommandsLayoutEXT "EXT_device_generated_commands";
    generated_commands::create_indirect_execution_set =>
        PFN_vkCreateIndirectExecutionSetEXT "EXT_device_generated_commands";
    generated_commands::get_generated_commands_memory_requirements =>
        PFN_vkGetGeneratedCommandsMemoryRequirementsEXT "EXT_device_generated_commands";
    generated_commands::update_indirect_execution_set_pipeline =>
        PFN_vkUpdateIndirectExecutionSetPipelineEXT "EXT_device_generated_commands";
    generated_commands::update_indirect_execution_set_shader =>
        PFN_vkUpdateIndirectExecutionSetShaderEXT "EXT_device_generated_commands";
    handle::destroy::<crate::newer::IndirectCommandsLayout> =>
        PFN_vkDestroyIndirectCommandsLayoutEXT "EXT_device_generated_commands";
    handle::destroy::<crate::newer::IndirectExecutionSet> =>
        PFN_vkDestroyIndirectExecutionSetEXT "EXT_device_generated_commands";
    handle::destroy::<vk::Buffer> => PFN_vkDestroyBuffer "1.0";
    handle::destroy::<vk::BufferView> => PFN_vkDestroyBufferView "1.0";
    handle::destroy::<vk::DescriptorSetLayout> => PFN_vkDestroyDescriptorSetLayout "1.0";
    handle::destroy::<vk::DescriptorUpdateTemplate> => PFN_vkDestroyDescriptorUpdateTemplate "1.1",
        vkDestroyDescriptorUpdateTemplateKHR "KHR_descriptor_update_template";
    handle::destroy::<vk::DeviceMemory> => PFN_vkFreeMemory "1.0";
    handle::destroy::<vk::Event> => PFN_vkDestroyEvent "1.0";
    handle::destroy::<vk::Fence> => PFN_vkDestroyFence "1.0";
    handle::destroy::<vk::Framebuffer> => PFN_vkDestroyFramebuffer "1.0";
    handle::destroy::<vk::Image> => PFN_vkDestroyImage "1.0";
    handle::destroy::<vk::ImageView> => PFN_vkDestroyImageView "1.0";
    handle::destroy::<vk::Pipeline> => PFN_vkDestroyPipeline "1.0";
    handle::destroy::<crate::newer::PipelineBinaryHandle> => PFN_vkDestroyPipelineBinaryKHR "KHR_pipeline_binary";
    handle::destroy::<vk::PipelineCache> => PFN_vkDestroyPipelineCache "1.0";
    handle::destroy::<vk::PipelineLayout> => PFN_vkDestroyPipelineLayout "1.0";
    handle::destroy::<vk::PrivateDataSlot> => PFN_vkDestroyPrivateDataSlot "1.3",
        vkDestroyPrivateDataSlotEXT "EXT_private_data";
    handle::destroy::<vk::QueryPool> => PFN_vkDestroyQueryPool "1.0";
    handle::destroy::<vk::RenderPass> => PFN_vkDestroyRenderPass "1.0";
    handle::destroy::<vk::Sampler> => PFN_vkDestroySampler "1.0";
    handle::destroy::<vk::SamplerYcbcrConversion> => PFN_vkDestroySamplerYcbcrConversion "1.1",
        vkDestroySamplerYcbcrConversionKHR "KHR_sampler_ycbcr_conversion";
    handle::destroy::<vk::Semaphore> => PFN_vkDestroySemaphore "1.0";
    handle::destroy::<vk::ShaderEXT> => PFN_vkDestroyShaderEXT "EXT_shader_object";
    handle::destroy::<vk::ShaderModule> => PFN_vkDestroyShaderModule "1.0";
    handle::destroy_in_instance::<vk::DebugReportCallbackEXT> => PFN_vkDestroyDebugReportCallbackEXT "EXT_debug_report";
    handle::destroy_in_instance::<vk::DebugUtilsMessengerEXT> => PFN_vkDestroyDebugUtilsMessengerEXT "EXT_debug_utils";
    handle::destroy_in_instance::<vk::SurfaceKHR> => PFN_vkDestroySurfaceKHR "KHR_surface";
    initialization::create_instance => PFN_vkCreateInstance "1.0";
    initialization::destroy_instance => PFN_vkDestroyInstance "1.0";
    initialization::enumerate_device_extension_properties => PFN_vkEnumerateDeviceExtensionProperties "1.0";
    initialization::enumerate_device_layer_properties => PFN_vkEnumerateDeviceLayerProperties "1.0";
    initialization::enumerate_instance_extension_properties => PFN_vkEnumerateInstanceExtensionProperties "1.0";
    initialization::enumerate_instance_layer_properties => PFN_vkEnumerateInstanceLayerProperties "1.0";
    initialization::enumerate_instance_version => PFN_vkEnumerateInstanceVersion "1.1";
    initialization::enumerate_physical_device_groups => PFN_vkEnumeratePhysicalDeviceGroups "1.1",
        vkEnumeratePhysicalDeviceGroupsKHR "KHR_device_group_creation";
    initialization::enumerate_physical_devices => PFN_vkEnumeratePhysicalDevices "1.0";
    labels::cmd_begin_debug_utils_label => PFN_vkCmdBeginDebugUtilsLabelEXT "EXT_debug_utils";
    labels::cmd_debug_marker_begin => PFN_vkCmdDebugMarkerBeginEXT "EXT_debug_marker";
    labels::cmd_end_debug_utils_label => PFN_vkCmdDebugMarkerEndEXT "EXT_debug_marker";
    labels::cmd_end_debug_utils_label => PFN_vkCmdEndDebugUtilsLabelEXT "EXT_debug_utils";
    memory::allocate_memory => PFN_vkAllocateMemory "1.0";
    memory::get_device_group_peer_memory_features => PFN_vkGetDeviceGroupPeerMemoryFeatures "1.1",
        vkGetDeviceGroupPeerMemoryFeaturesKHR "KHR_device_group";
    memory::get_device_memory_commitment => PFN_vkGetDeviceMemoryCommitment "1.0";
    memory::get_memory_host_pointer_properties => PFN_vkGetMemoryHostPointerPropertiesEXT "EXT_external_memory_host";
    memory::get_physical_device_memory_properties => PFN_vkGetPhysicalDeviceMemoryProperties "1.0";
    memory::get_physical_device_memory_properties2 => PFN_vkGetPhysicalDeviceMemoryProperties2 "1.1",
        vkGetPhysicalDeviceMemoryProperties2KHR "KHR_get_physical_device_properties2";
    memory::map_memory => PFN_vkMapMemory "1.0";
    memory::map_memory2 => PFN_vkMapMemory2KHR "KHR_map_memory2", vkMapMemory2 "1.4";
    messengers::create_debug_report_callback => PFN_vkCreateDebugReportCallbackEXT "EXT_debug_report";
    messengers::create_debug_utils_messenger => PFN_vkCreateDebugUtilsMessengerEXT "EXT_debug_utils";
    pipeline_binaries::create_pipeline_binaries => PFN_vkCreatePipelineBinariesKHR "KHR_pipeline_binary";
    pipeline_binaries::get_pipeline_binary_data => PFN_vkGetPipelineBinaryDataKHR "KHR_pipeline_binary";
    pipeline_binaries::get_pipeline_key => PFN_vkGetPipelineKeyKHR "KHR_pipeline_binary";
    pipeline_binaries::release_captured_pipeline_data => PFN_vkReleaseCapturedPipelineDataKHR "KHR_pipeline_binary";
    pipeline_executables::get_pipeline_executable_internal_representations =>
        PFN_vkGetPipelineExecutableInternalRepresentationsKHR "KHR_pipeline_executable_properties";
    pipeline_executables::get_pipeline_executable_properties =>
        PFN_vkGetPipelineExecutablePropertiesKHR "KHR_pipeline_executable_properties";
    pipeline_executables::get_pipeline_executable_statistics =>
        PFN_vkGetPipelineExecutableStatisticsKHR "KHR_pipeline_executable_properties";
    pipelines::cmd_bind_pipeline => PFN_vkCmdBindPipeline "1.0";
    pipelines::create_compute_pipelines => PFN_vkCreateComputePipelines "1.0";
    pipelines::create_graphics_pipelines => PFN_vkCreateGraphicsPipelines "1.0";
    pipelines::create_pipeline_cache => PFN_vkCreatePipelineCache "1.0";
    pipelines::get_pipeline_cache_data => PFN_vkGetPipelineCacheData "1.0";
    pipelines::merge_pipeline_caches => PFN_vkMergePipelineCaches "1.0";
    properties::get_physical_device_cooperative_matrix_flexible_dimensions_properties =>
        PFN_vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV "NV_cooperative_matrix2";
    properties::get_physical_device_cooperative_matrix_properties =>
        PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR "KHR_cooperative_matrix";
    properties::get_physical_device_fragment_shading_rates =>
        PFN_vkGetPhysicalDeviceFragmentShadingRatesKHR "KHR_fragment_shading_rate";
    properties::get_physical_device_multisample_properties =>
        PFN_vkGetPhysicalDeviceMultisamplePropertiesEXT "EXT_sample_locations";
    properties::get_physical_device_properties => PFN_vkGetPhysicalDeviceProperties "1.0";
    properties::get_physical_device_properties2 => PFN_vkGetPhysicalDeviceProperties2 "1.1",
        vkGetPhysicalDeviceProperties2KHR "KHR_get_physical_device_properties2";
    queries::cmd_begin_query => PFN_vkCmdBeginQuery "1.0";
    queries::cmd_begin_query_indexed => PFN_vkCmdBeginQueryIndexedEXT "EXT_transform_feedback";
    queries::cmd_copy_query_pool_results => PFN_vkCmdCopyQueryPoolResults "1.0";
    queries::cmd_end_query => PFN_vkCmdEndQuery "1.0";
    queries::cmd_end_query_indexed => PFN_vkCmdEndQueryIndexedEXT "EXT_transform_feedback";
    queries::cmd_reset_query_pool => PFN_vkCmdResetQueryPool "1.0";
    queries::cmd_write_timestamp => PFN_vkCmdWriteTimestamp "1.0";
    queries::cmd_write_timestamp2 => PFN_vkCmdWriteTimestamp2 "1.3", vkCmdWriteTimestamp2KHR "KHR_synchronization2";
    queries::create_query_pool => PFN_vkCreateQueryPool "1.0";
    queries::get_query_pool_results => PFN_vkGetQueryPoolResults "1.0";
    queries::reset_query_pool => PFN_vkResetQueryPool "1.2", vkResetQueryPoolEXT "EXT_host_query_reset";
    ray_tracing::cmd_trace_rays => PFN_vkCmdTraceRaysKHR "KHR_ray_tracing_pipeline";
    ray_tracing::cmd_trace_rays_indirect => PFN_vkCmdTraceRaysIndirectKHR "KHR_ray_tracing_pipeline";
    ray_tracing::cmd_trace_rays_indirect2 => PFN_vkCmdTraceRaysIndirect2KHR "KHR_ray_tracing_maintenance1";
    ray_tracing::create_ray_tracing_pipelines => PFN_vkCreateRayTracingPipelinesKHR "KHR_ray_tracing_pipeline";
    ray_tracing::get_shader_group_handles =>
        PFN_vkGetRayTracingCaptureReplayShaderGroupHandlesKHR "KHR_ray_tracing_pipeline";
    ray_tracing::get_shader_group_handles => PFN_vkGetRayTracingShaderGroupHandlesKHR "KHR_ray_tracing_pipeline";
    ray_tracing::get_shader_group_stack_size => PFN_vkGetRayTracingShaderGroupStackSizeKHR "KHR_ray_tracing_pipeline";
    render_passes::cmd_begin_render_pass => PFN_vkCmdBeginRenderPass "1.0";
    render_passes::cmd_begin_render_pass2 => PFN_vkCmdBeginRenderPass2 "1.2",
        vkCmdBeginRenderPass2KHR "KHR_create_renderpass2";
    render_passes::cmd_begin_rendering => PFN_vkCmdBeginRendering "1.3", vkCmdBeginRenderingKHR "KHR_dynamic_rendering";
    render_passes::cmd_clear_attachments => PFN_vkCmdClearAttachments "1.0";
    render_passes::cmd_end_render_pass2 => PFN_vkCmdEndRenderPass2 "1.2",
        vkCmdEndRenderPass2KHR "KHR_create_renderpass2";
    render_passes::cmd_end_rendering => PFN_vkCmdEndRenderPass "1.0";
    render_passes::cmd_end_rendering => PFN_vkCmdEndRendering "1.3", vkCmdEndRenderingKHR "KHR_dynamic_rendering";
    render_passes::cmd_end_rendering2 => PFN_vkCmdEndRendering2KHR "KHR_maintenance10";
    render_passes::cmd_next_subpass => PFN_vkCmdNextSubpass "1.0";
    render_passes::cmd_next_subpass2 => PFN_vkCmdNextSubpass2 "1.2", vkCmdNextSubpass2KHR "KHR_create_renderpass2";
    render_passes::create_framebuffer => PFN_vkCreateFramebuffer "1.0";
    render_passes::create_render_pass => PFN_vkCreateRenderPass "1.0";
    render_passes::create_render_pass2 => PFN_vkCreateRenderPass2 "1.2",
        vkCreateRenderPass2KHR "KHR_create_renderpass2";
    render_passes::get_render_area_granularity => PFN_vkGetRenderAreaGranularity "1.0";
    render_passes::get_rendering_area_granularity => PFN_vkGetRenderingAreaGranularityKHR "KHR_maintenance5",
        vkGetRenderingAreaGranularity "1.4";
    resources::bind_buffer_memory => PFN_vkBindBufferMemory "1.0";
    resources::bind_buffer_memory2 => PFN_vkBindBufferMemory2 "1.1", vkBindBufferMemory2KHR "KHR_bind_memory2";
    resources::bind_image_memory => PFN_vkBindImageMemory "1.0";
    resources::bind_image_memory2 => PFN_vkBindImageMemory2 "1.1", vkBindImageMemory2KHR "KHR_bind_memory2";
    resources::create_buffer => PFN_vkCreateBuffer "1.0";
    resources::create_buffer_view => PFN_vkCreateBufferView "1.0";
    resources::create_image => PFN_vkCreateImage "1.0";
    resources::create_image_view => PFN_vkCreateImageView "1.0";
    resources::get_buffer_device_address => PFN_vkGetBufferDeviceAddress "1.2",
        vkGetBufferDeviceAddressKHR "KHR_buffer_device_address";
    resources::get_buffer_memory_requirements => PFN_vkGetBufferMemoryRequirements "1.0";
    resources::get_buffer_memory_requirements2 => PFN_vkGetBufferMemoryRequirements2 "1.1",
        vkGetBufferMemoryRequirements2KHR "KHR_get_memory_requirements2";
    resources::get_device_buffer_memory_requirements => PFN_vkGetDeviceBufferMemoryRequirements "1.3",
        vkGetDeviceBufferMemoryRequirementsKHR "KHR_maintenance4";
    resources::get_device_image_memory_requirements => PFN_vkGetDeviceImageMemoryRequirements "1.3",
        vkGetDeviceImageMemoryRequirementsKHR "KHR_maintenance4";
    resources::get_device_image_subresource_layout => PFN_vkGetDeviceImageSubresourceLayoutKHR "KHR_maintenance5",
        vkGetDeviceImageSubresourceLayout "1.4";
    resources::get_image_memory_requirements => PFN_vkGetImageMemoryRequirements "1.0";
    resources::get_image_memory_requirements2 => PFN_vkGetImageMemoryRequirements2 "1.1",
        vkGetImageMemoryRequirements2KHR "KHR_get_memory_requirements2";
    resources::get_image_subresource_layout => PFN_vkGetImageSubresourceLayout "1.0";
    resources::get_image_subresource_layout2 => PFN_vkGetImageSubresourceLayout2KHR "KHR_maintenance5",
        vkGetImageSubresourceLayout2 "1.4", vkGetImageSubresourceLayout2EXT "EXT_host_image_copy";
    samplers::create_sampler => PFN_vkCreateSampler "1.0";
    samplers::create_sampler_ycbcr_conversion => PFN_vkCreateSamplerYcbcrConversion "1.1",
        vkCreateSamplerYcbcrConversionKHR "KHR_sampler_ycbcr_conversion";
    shaders::cmd_bind_shaders => PFN_vkCmdBindShadersEXT "EXT_shader_object";
    shaders::create_shader_module => PFN_vkCreateShaderModule "1.0";
    shaders::create_shaders => PFN_vkCreateShadersEXT "EXT_shader_object";
    shaders::get_shader_binary_data => PFN_vkGetShaderBinaryDataEXT "EXT_shader_object";
    sparse::get_device_image_sparse_memory_requirements => PFN_vkGetDeviceImageSparseMemoryRequirements "1.3",
        vkGetDeviceImageSparseMemoryRequirementsKHR "KHR_maintenance4";
    sparse::get_image_sparse_memory_requirements => PFN_vkGetImageSparseMemoryRequirements "1.0";
    sparse::get_image_sparse_memory_requirements2 => PFN_vkGetImageSparseMemoryRequirements2 "1.1",
        vkGetImageSparseMemoryRequirements2KHR "KHR_get_memory_requirements2";
    sparse::get_physical_device_sparse_image_format_properties =>
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties "1.0";
    sparse::get_physical_device_sparse_image_format_properties2 =>
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties2 "1.1",
        vkGetPhysicalDeviceSparseImageFormatProperties2KHR "KHR_get_physical_device_properties2";
    sparse::queue_bind_sparse => PFN_vkQueueBindSparse "1.0";
    surfaces::create_headless_surface => PFN_vkCreateHeadlessSurfaceEXT "EXT_headless_surface";
    surfaces::get_device_group_present_capabilities => PFN_vkGetDeviceGroupPresentCapabilitiesKHR "KHR_swapchain";
    surfaces::get_device_group_surface_present_modes => PFN_vkGetDeviceGroupSurfacePresentModesKHR "KHR_swapchain";
    surfaces::get_physical_device_present_rectangles => PFN_vkGetPhysicalDevicePresentRectanglesKHR "KHR_swapchain";
    surfaces::get_physical_device_surface_capabilities => PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR "KHR_surface";
    surfaces::get_physical_device_surface_capabilities2 =>
        PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR "KHR_get_surface_capabilities2";
    surfaces::get_physical_device_surface_formats => PFN_vkGetPhysicalDeviceSurfaceFormatsKHR "KHR_surface";
    surfaces::get_physical_device_surface_formats2 =>
        PFN_vkGetPhysicalDeviceSurfaceFormats2KHR "KHR_get_surface_capabilities2";
    surfaces::get_physical_device_surface_present_modes => PFN_vkGetPhysicalDeviceSurfacePresentModesKHR "KHR_surface";
    surfaces::get_physical_device_surface_support => PFN_vkGetPhysicalDeviceSurfaceSupportKHR "KHR_surface";
    swapchains::acquire_next_image => PFN_vkAcquireNextImageKHR "KHR_swapchain";
    swapchains::acquire_next_image2 => PFN_vkAcquireNextImage2KHR "KHR_swapchain";
    swapchains::create_swapchain => PFN_vkCreateSwapchainKHR "KHR_swapchain";
    swapchains::destroy_swapchain => PFN_vkDestroySwapchainKHR "KHR_swapchain";
    swapchains::get_swapchain_images => PFN_vkGetSwapchainImagesKHR "KHR_swapchain";
    swapchains::queue_present => PFN_vkQueuePresentKHR "KHR_swapchain";
    swapchains::release_swapchain_images => PFN_vkReleaseSwapchainImagesEXT "EXT_swapchain_maintenance1",
        vkReleaseSwapchainImagesKHR "KHR_swapchain_maintenance1";
    swapchains::wait_for_present => PFN_vkWaitForPresentKHR "KHR_present_wait";
    swapchains::wait_for_present2 => PFN_vkWaitForPresent2KHR "KHR_present_wait2";
    synchronization::cmd_pipeline_barrier => PFN_vkCmdPipelineBarrier "1.0";
    synchronization::cmd_pipeline_barrier2 => PFN_vkCmdPipelineBarrier2 "1.3",
        vkCmdPipelineBarrier2KHR "KHR_synchronization2";
    synchronization::cmd_reset_event => PFN_vkCmdResetEvent "1.0";
    synchronization::cmd_reset_event2 => PFN_vkCmdResetEvent2 "1.3", vkCmdResetEvent2KHR "KHR_synchronization2";
    synchronization::cmd_set_event => PFN_vkCmdSetEvent "1.0";
    synchronization::cmd_set_event2 => PFN_vkCmdSetEvent2 "1.3", vkCmdSetEvent2KHR "KHR_synchronization2";
    synchronization::cmd_wait_events => PFN_vkCmdWaitEvents "1.0";
    synchronization::cmd_wait_events2 => PFN_vkCmdWaitEvents2 "1.3", vkCmdWaitEvents2KHR "KHR_synchronization2";
    synchronization::create_event => PFN_vkCreateEvent "1.0";
    synchronization::create_fence => PFN_vkCreateFence "1.0";
    synchronization::create_semaphore => PFN_vkCreateSemaphore "1.0";
    synchronization::device_wait_idle => PFN_vkDeviceWaitIdle "1.0";
    synchronization::get_calibrated_timestamps => PFN_vkGetCalibratedTimestampsKHR "KHR_calibrated_timestamps",
        vkGetCalibratedTimestampsEXT "EXT_calibrated_timestamps";
    synchronization::get_event_status => PFN_vkGetEventStatus "1.0";
    synchronization::get_fence_status => PFN_vkGetFenceStatus "1.0";
    synchronization::get_physical_device_calibrateable_time_domains =>
        PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsKHR "KHR_calibrated_timestamps",
        vkGetPhysicalDeviceCalibrateableTimeDomainsEXT "EXT_calibrated_timestamps";
    synchronization::get_semaphore_counter_value => PFN_vkGetSemaphoreCounterValue "1.2",
        vkGetSemaphoreCounterValueKHR "KHR_timeline_semaphore";
    synchronization::queue_wait_idle => PFN_vkQueueWaitIdle "1.0";
    synchronization::reset_event => PFN_vkResetEvent "1.0";
    synchronization::reset_fences => PFN_vkResetFences "1.0";
    synchronization::set_event => PFN_vkSetEvent "1.0";
    synchronization::signal_semaphore => PFN_vkSignalSemaphore "1.2", vkSignalSemaphoreKHR "KHR_timeline_semaphore";
    synchronization::wait_for_fences => PFN_vkWaitForFences "1.0";
    synchronization::wait_semaphores => PFN_vkWaitSemaphores "1.2", vkWaitSemaphoresKHR "KHR_timeline_semaphore";
};

/// Commands whose answer on this device is the same for any arguments.
pub static CONSTANT_ENTRY_POINTS: &[EntryPoint] = entry_points! { ignoring_arguments:
    do_nothing => PFN_vkCmdDebugMarkerInsertEXT "EXT_debug_marker";
    do_nothing => PFN_vkCmdInsertDebugUtilsLabelEXT "EXT_debug_utils";
    do_nothing => PFN_vkCmdPreprocessGeneratedCommandsEXT "EXT_device_generated_commands";
    do_nothing => PFN_vkCmdSetAttachmentFeedbackLoopEnableEXT "EXT_attachment_feedback_loop_dynamic_state";
    do_nothing => PFN_vkCmdSetDeviceMask "1.1", vkCmdSetDeviceMaskKHR "KHR_device_group";
    do_nothing => PFN_vkCmdSetRayTracingPipelineStackSizeKHR "KHR_ray_tracing_pipeline";
    do_nothing => PFN_vkCmdSetRenderingInputAttachmentIndicesKHR "KHR_dynamic_rendering_local_read",
        vkCmdSetRenderingInputAttachmentIndices "1.4";
    do_nothing => PFN_vkDebugReportMessageEXT "EXT_debug_report";
    do_nothing => PFN_vkQueueBeginDebugUtilsLabelEXT "EXT_debug_utils";
    do_nothing => PFN_vkQueueEndDebugUtilsLabelEXT "EXT_debug_utils";
    do_nothing => PFN_vkQueueInsertDebugUtilsLabelEXT "EXT_debug_utils";
    do_nothing => PFN_vkSetDeviceMemoryPriorityEXT "EXT_pageable_device_local_memory";
    do_nothing => PFN_vkSetHdrMetadataEXT "EXT_hdr_metadata";
    do_nothing => PFN_vkSubmitDebugUtilsMessageEXT "EXT_debug_utils";
    do_nothing => PFN_vkTrimCommandPool "1.1", vkTrimCommandPoolKHR "KHR_maintenance1";
    do_nothing => PFN_vkUnmapMemory "1.0";
    do_nothing => PFN_vkUnregisterCustomBorderColorEXT "EXT_descriptor_heap";
    dynamic_state::cmd_set_absent_state =>
        PFN_vkCmdSetCoverageModulationModeNV "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_absent_state =>
        PFN_vkCmdSetCoverageModulationTableEnableNV "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_absent_state =>
        PFN_vkCmdSetCoverageModulationTableNV "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_absent_state =>
        PFN_vkCmdSetCoverageReductionModeNV "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_absent_state =>
        PFN_vkCmdSetCoverageToColorEnableNV "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_absent_state =>
        PFN_vkCmdSetCoverageToColorLocationNV "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_absent_state =>
        PFN_vkCmdSetRepresentativeFragmentTestEnableNV "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_absent_state =>
        PFN_vkCmdSetShadingRateImageEnableNV "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_absent_state =>
        PFN_vkCmdSetViewportSwizzleNV "EXT_extended_dynamic_state3|EXT_shader_object";
    dynamic_state::cmd_set_absent_state =>
        PFN_vkCmdSetViewportWScalingEnableNV "EXT_extended_dynamic_state3|EXT_shader_object";
    resources::no_capture_address => PFN_vkGetBufferOpaqueCaptureAddress "1.2",
        vkGetBufferOpaqueCaptureAddressKHR "KHR_buffer_device_address";
    resources::no_capture_address => PFN_vkGetDeviceMemoryOpaqueCaptureAddress "1.2",
        vkGetDeviceMemoryOpaqueCaptureAddressKHR "KHR_buffer_device_address";
    resources::no_capture_data => PFN_vkGetAccelerationStructureOpaqueCaptureDescriptorDataEXT "EXT_descriptor_buffer";
    resources::no_capture_data => PFN_vkGetImageOpaqueCaptureDataEXT "EXT_descriptor_heap";
    resources::no_capture_data => PFN_vkGetBufferOpaqueCaptureDescriptorDataEXT "EXT_descriptor_buffer";
    resources::no_capture_data => PFN_vkGetImageOpaqueCaptureDescriptorDataEXT "EXT_descriptor_buffer";
    resources::no_capture_data => PFN_vkGetImageViewOpaqueCaptureDescriptorDataEXT "EXT_descriptor_buffer";
    resources::no_capture_data => PFN_vkGetSamplerOpaqueCaptureDescriptorDataEXT "EXT_descriptor_buffer";
    succeed => PFN_vkDeferredOperationJoinKHR "KHR_deferred_host_operations";
    succeed => PFN_vkGetDeferredOperationResultKHR "KHR_deferred_host_operations";
    succeed => PFN_vkFlushMappedMemoryRanges "1.0";
    succeed => PFN_vkInvalidateMappedMemoryRanges "1.0";
    succeed => PFN_vkDebugMarkerSetObjectTagEXT "EXT_debug_marker";
    succeed => PFN_vkSetDebugUtilsObjectTagEXT "EXT_debug_utils";
    succeed => PFN_vkUnmapMemory2KHR "KHR_map_memory2", vkUnmapMemory2 "1.4";
};

fn do_nothing() {}

fn succeed() -> Result {
    Ok(())
}
