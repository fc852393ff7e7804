//! The properties of the physical device. A row names the structures that share its members.

use super::limits::{self, HOST_POINTER_ALIGNMENT, MAX_DESCRIPTORS, MAX_DYNAMIC_BUFFERS, MAX_INLINE_BYTES, c_array};
use crate::abi::ray::MAX_HIT_ATTRIBUTE_BYTES;
use crate::newer::*;
use crate::object::BUILD_UUID;
use crate::object::generated::MAX_EXECUTION_SET_SIZE;
use crate::ray::{
    self,
    pipeline::{GroupHandle, MAX_RECURSION_DEPTH},
};
use crate::render::shading_rate::REGION_SIZE;
use crate::render::{MAX_FEEDBACK_BUFFERS, MAX_GRID_WORKGROUPS};
use crate::resource::descriptor::size_of_type;
use crate::resource::{MAX_DESCRIPTOR_BYTES, OFFSET_ALIGNMENT, PUSH_CONSTANT_BYTES, max_resource_size};
use crate::routine::MAX_SETS;
use crate::routine::coverage::Conservative;
use crate::routine::pixel::{FragmentSize, MAX_FRAGMENT_SAMPLES};
use crate::settings::SETTINGS;
use crate::spirv::{BindPoint, MAX_MESH_OUTPUTS};
use ash::vk::*;

/// The structures that an application has chained to a query.
pub trait OutputChain: Copy {
    /// Does nothing if the chain lacks the structure.
    fn fill<T: TaggedStructure>(self, write: impl FnOnce(&mut T));
}

macro_rules! properties {
    (@row $chain:expr, $($structure:ident)+, $members:tt) => {
        $($chain.fill(|out: &mut $structure| properties!(@assign out $members));)+
    };
    ($chain:expr; $($($structure:ident)|+ { $($members:tt)* })*) => {
        $(properties!(@row $chain, $($structure)+, { $($members)* });)*
    };
    (@assign $out:ident { $($($member:ident)|+: $value:expr,)* }) => {{
        $($($out.$member = $value;)+)*
    }};
}

/// Fills every structure of the chain, but for the lists that they point to.
pub fn describe(chain: impl OutputChain) {
    version_1_1(chain);
    version_1_2(chain);
    version_1_3(chain);
    version_1_4(chain);
    extensions(chain);
}

/// A single sample is always at the centre.
const MOVABLE_SAMPLES: SampleCountFlags = SampleCountFlags::from_raw(limits::SAMPLE_COUNTS.as_raw() & !1);
const ONE_PIXEL: Extent2D = Extent2D { width: 1, height: 1 };

pub fn sample_location_grid(samples: SampleCountFlags) -> Extent2D {
    if MOVABLE_SAMPLES.intersects(samples) { ONE_PIXEL } else { Extent2D::default() }
}

/// The types of the factors and of the sums, for each product of cooperative matrices that is offered.
const FACTORS_AND_SUMS: &[(ComponentTypeKHR, ComponentTypeKHR)] = {
    use ComponentTypeKHR as Type;
    const BFLOAT16: Type = Type::from_raw(1000141000);
    const E4M3: Type = Type::from_raw(1000491002);
    const E5M2: Type = Type::from_raw(1000491003);
    &[
        (Type::FLOAT16, Type::FLOAT32),
        (Type::FLOAT16, Type::FLOAT16),
        (Type::FLOAT32, Type::FLOAT32),
        (Type::SINT8, Type::SINT32),
        (Type::UINT8, Type::UINT32),
        (BFLOAT16, Type::FLOAT32),
        (BFLOAT16, BFLOAT16),
        (E4M3, Type::FLOAT32),
        (E4M3, Type::FLOAT16),
        (E5M2, Type::FLOAT32),
        (E5M2, Type::FLOAT16),
    ]
};

/// Other shapes would work. But programs size their tiles by the subgroup, and take no matrix to be wider than that.
pub fn cooperative_matrices() -> impl Iterator<Item = CooperativeMatrixPropertiesKHR<'static>> {
    let side = SETTINGS.subgroup_size.min(16);
    FACTORS_AND_SUMS.iter().map(move |&(factors, sums)| CooperativeMatrixPropertiesKHR {
        m_size: side,
        n_size: side,
        k_size: side,
        a_type: factors,
        b_type: factors,
        c_type: sums,
        result_type: sums,
        scope: ScopeKHR::SUBGROUP,
        ..Default::default()
    })
}

const WORKGROUP_STAGES: ShaderStageFlags = ShaderStageFlags::from_raw(
    ShaderStageFlags::COMPUTE.as_raw() | ShaderStageFlags::TASK_EXT.as_raw() | ShaderStageFlags::MESH_EXT.as_raw(),
);

fn version_1_1(chain: impl OutputChain) {
    let stages = ShaderStageFlags::ALL_GRAPHICS | WORKGROUP_STAGES | BindPoint::RayTracing.flags();
    let operations = SubgroupFeatureFlags::BASIC
        | SubgroupFeatureFlags::VOTE
        | SubgroupFeatureFlags::ARITHMETIC
        | SubgroupFeatureFlags::BALLOT
        | SubgroupFeatureFlags::SHUFFLE
        | SubgroupFeatureFlags::SHUFFLE_RELATIVE
        | SubgroupFeatureFlags::CLUSTERED
        | SubgroupFeatureFlags::QUAD
        | SubgroupFeatureFlags::ROTATE_KHR
        | SubgroupFeatureFlags::ROTATE_CLUSTERED_KHR;
    properties! { chain;
        PhysicalDeviceVulkan11Properties | PhysicalDeviceIDProperties {
            device_uuid: *b"vkiln CPU device",
            driver_uuid: BUILD_UUID,
            device_luid: [0; 8],
            device_node_mask | device_luid_valid: 0,
        }
        PhysicalDeviceVulkan11Properties {
            subgroup_size: SETTINGS.subgroup_size,
            subgroup_supported_stages: stages,
            subgroup_supported_operations: operations,
            subgroup_quad_operations_in_all_stages: TRUE,
        }
        PhysicalDeviceSubgroupProperties {
            subgroup_size: SETTINGS.subgroup_size,
            supported_stages: stages,
            supported_operations: operations,
            quad_operations_in_all_stages: TRUE,
        }
        PhysicalDeviceVulkan11Properties | PhysicalDevicePointClippingProperties {
            point_clipping_behavior: PointClippingBehavior::ALL_CLIP_PLANES,
        }
        PhysicalDeviceVulkan11Properties | PhysicalDeviceMultiviewProperties {
            max_multiview_view_count: 16,
            max_multiview_instance_index: i32::MAX as u32,
        }
        PhysicalDeviceVulkan11Properties | PhysicalDeviceProtectedMemoryProperties { protected_no_fault: FALSE, }
        PhysicalDeviceVulkan11Properties | PhysicalDeviceMaintenance3Properties {
            max_per_set_descriptors: MAX_DESCRIPTORS,
            max_memory_allocation_size: max_resource_size(),
        }
    }
}

fn version_1_2(chain: impl OutputChain) {
    let [major, minor, subminor, patch] = SETTINGS.conformance_version;
    let resolve_modes = ResolveModeFlags::SAMPLE_ZERO | ResolveModeFlags::MIN | ResolveModeFlags::MAX;
    properties! { chain;
        PhysicalDeviceVulkan12Properties | PhysicalDeviceDriverProperties {
            driver_id: DriverId::from_raw(0),
            driver_name: c_array("vkiln"),
            driver_info: c_array(&format!("{} ({})", env!("CARGO_PKG_VERSION"), crate::jit::describe())),
            conformance_version: ConformanceVersion { major, minor, subminor, patch },
        }
        PhysicalDeviceVulkan12Properties | PhysicalDeviceFloatControlsProperties {
            denorm_behavior_independence | rounding_mode_independence: ShaderFloatControlsIndependence::ALL,
            shader_signed_zero_inf_nan_preserve_float16 | shader_signed_zero_inf_nan_preserve_float32
                | shader_signed_zero_inf_nan_preserve_float64: TRUE,
            shader_rounding_mode_rte_float16 | shader_rounding_mode_rte_float32 | shader_rounding_mode_rte_float64: TRUE,
            shader_rounding_mode_rtz_float16 | shader_rounding_mode_rtz_float32 | shader_rounding_mode_rtz_float64: TRUE,
            shader_denorm_preserve_float16 | shader_denorm_preserve_float32 | shader_denorm_preserve_float64: TRUE,
            shader_denorm_flush_to_zero_float16 | shader_denorm_flush_to_zero_float32
                | shader_denorm_flush_to_zero_float64: TRUE,
        }
        PhysicalDeviceVulkan12Properties | PhysicalDeviceDescriptorIndexingProperties {
            max_update_after_bind_descriptors_in_all_pools: u32::MAX,
            shader_uniform_buffer_array_non_uniform_indexing_native | shader_sampled_image_array_non_uniform_indexing_native
                | shader_storage_buffer_array_non_uniform_indexing_native
                | shader_storage_image_array_non_uniform_indexing_native
                | shader_input_attachment_array_non_uniform_indexing_native | quad_divergent_implicit_lod: FALSE,
            robust_buffer_access_update_after_bind: TRUE,
            max_per_stage_descriptor_update_after_bind_samplers | max_per_stage_descriptor_update_after_bind_uniform_buffers
                | max_per_stage_descriptor_update_after_bind_storage_buffers
                | max_per_stage_descriptor_update_after_bind_sampled_images
                | max_per_stage_descriptor_update_after_bind_storage_images
                | max_per_stage_descriptor_update_after_bind_input_attachments | max_per_stage_update_after_bind_resources
                | max_descriptor_set_update_after_bind_samplers | max_descriptor_set_update_after_bind_uniform_buffers
                | max_descriptor_set_update_after_bind_storage_buffers | max_descriptor_set_update_after_bind_sampled_images
                | max_descriptor_set_update_after_bind_storage_images
                | max_descriptor_set_update_after_bind_input_attachments: MAX_DESCRIPTORS,
            max_descriptor_set_update_after_bind_uniform_buffers_dynamic
                | max_descriptor_set_update_after_bind_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        }
        PhysicalDeviceVulkan12Properties | PhysicalDeviceDepthStencilResolveProperties {
            supported_depth_resolve_modes: resolve_modes | ResolveModeFlags::AVERAGE,
            supported_stencil_resolve_modes: resolve_modes,
            independent_resolve_none | independent_resolve: TRUE,
        }
        PhysicalDeviceVulkan12Properties | PhysicalDeviceSamplerFilterMinmaxProperties {
            filter_minmax_single_component_formats | filter_minmax_image_component_mapping: TRUE,
        }
        PhysicalDeviceVulkan12Properties | PhysicalDeviceTimelineSemaphoreProperties {
            max_timeline_semaphore_value_difference: u64::MAX,
        }
        PhysicalDeviceVulkan12Properties { framebuffer_integer_color_sample_counts: limits::SAMPLE_COUNTS, }
    }
}

fn version_1_3(chain: impl OutputChain) {
    properties! { chain;
        PhysicalDeviceVulkan13Properties | PhysicalDeviceSubgroupSizeControlProperties {
            min_subgroup_size: 4,
            max_subgroup_size: 64,
            max_compute_workgroup_subgroups: 256,
            required_subgroup_size_stages: WORKGROUP_STAGES,
        }
        PhysicalDeviceVulkan13Properties | PhysicalDeviceInlineUniformBlockProperties {
            max_inline_uniform_block_size: MAX_INLINE_BYTES,
            max_per_stage_descriptor_inline_uniform_blocks | max_per_stage_descriptor_update_after_bind_inline_uniform_blocks
                | max_descriptor_set_inline_uniform_blocks | max_descriptor_set_update_after_bind_inline_uniform_blocks: 32,
        }
        PhysicalDeviceVulkan13Properties | PhysicalDeviceShaderIntegerDotProductProperties {
            integer_dot_product8_bit_unsigned_accelerated
                | integer_dot_product8_bit_signed_accelerated
                | integer_dot_product8_bit_mixed_signedness_accelerated
                | integer_dot_product4x8_bit_packed_unsigned_accelerated
                | integer_dot_product4x8_bit_packed_signed_accelerated
                | integer_dot_product4x8_bit_packed_mixed_signedness_accelerated
                | integer_dot_product16_bit_unsigned_accelerated
                | integer_dot_product16_bit_signed_accelerated
                | integer_dot_product16_bit_mixed_signedness_accelerated
                | integer_dot_product32_bit_unsigned_accelerated
                | integer_dot_product32_bit_signed_accelerated
                | integer_dot_product32_bit_mixed_signedness_accelerated
                | integer_dot_product64_bit_unsigned_accelerated
                | integer_dot_product64_bit_signed_accelerated
                | integer_dot_product64_bit_mixed_signedness_accelerated
                | integer_dot_product_accumulating_saturating8_bit_unsigned_accelerated
                | integer_dot_product_accumulating_saturating8_bit_signed_accelerated
                | integer_dot_product_accumulating_saturating8_bit_mixed_signedness_accelerated
                | integer_dot_product_accumulating_saturating4x8_bit_packed_unsigned_accelerated
                | integer_dot_product_accumulating_saturating4x8_bit_packed_signed_accelerated
                | integer_dot_product_accumulating_saturating4x8_bit_packed_mixed_signedness_accelerated
                | integer_dot_product_accumulating_saturating16_bit_unsigned_accelerated
                | integer_dot_product_accumulating_saturating16_bit_signed_accelerated
                | integer_dot_product_accumulating_saturating16_bit_mixed_signedness_accelerated
                | integer_dot_product_accumulating_saturating32_bit_unsigned_accelerated
                | integer_dot_product_accumulating_saturating32_bit_signed_accelerated
                | integer_dot_product_accumulating_saturating32_bit_mixed_signedness_accelerated
                | integer_dot_product_accumulating_saturating64_bit_unsigned_accelerated
                | integer_dot_product_accumulating_saturating64_bit_signed_accelerated
                | integer_dot_product_accumulating_saturating64_bit_mixed_signedness_accelerated: FALSE,
        }
        PhysicalDeviceVulkan13Properties { max_inline_uniform_total_size: 64 * MAX_INLINE_BYTES, }
        PhysicalDeviceVulkan13Properties | PhysicalDeviceTexelBufferAlignmentProperties {
            storage_texel_buffer_offset_alignment_bytes | uniform_texel_buffer_offset_alignment_bytes: OFFSET_ALIGNMENT,
            storage_texel_buffer_offset_single_texel_alignment | uniform_texel_buffer_offset_single_texel_alignment: TRUE,
        }
        PhysicalDeviceVulkan13Properties | PhysicalDeviceMaintenance4Properties { max_buffer_size: max_resource_size(), }
    }
}

/// A layout changes nothing in an image's memory, so the host can copy in any.
pub const HOST_COPY_LAYOUTS: &[ImageLayout] = &[
    ImageLayout::GENERAL,
    ImageLayout::COLOR_ATTACHMENT_OPTIMAL,
    ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    ImageLayout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
    ImageLayout::SHADER_READ_ONLY_OPTIMAL,
    ImageLayout::TRANSFER_SRC_OPTIMAL,
    ImageLayout::TRANSFER_DST_OPTIMAL,
    ImageLayout::PREINITIALIZED,
    ImageLayout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
    ImageLayout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL,
    ImageLayout::DEPTH_ATTACHMENT_OPTIMAL,
    ImageLayout::DEPTH_READ_ONLY_OPTIMAL,
    ImageLayout::STENCIL_ATTACHMENT_OPTIMAL,
    ImageLayout::STENCIL_READ_ONLY_OPTIMAL,
    ImageLayout::READ_ONLY_OPTIMAL,
    ImageLayout::ATTACHMENT_OPTIMAL,
    ImageLayout::ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT,
    ImageLayout::RENDERING_LOCAL_READ_KHR,
    ImageLayout::FRAGMENT_SHADING_RATE_ATTACHMENT_OPTIMAL_KHR,
    ImageLayout::PRESENT_SRC_KHR,
];

fn version_1_4(chain: impl OutputChain) {
    properties! { chain;
        PhysicalDeviceVulkan14Properties | PhysicalDeviceLineRasterizationPropertiesKHR { line_sub_pixel_precision_bits: 8, }
        PhysicalDeviceVulkan14Properties | PhysicalDeviceVertexAttributeDivisorPropertiesKHR {
            max_vertex_attrib_divisor: u32::MAX,
            supports_non_zero_first_instance: TRUE,
        }
        PhysicalDeviceVulkan14Properties | PhysicalDevicePushDescriptorPropertiesKHR { max_push_descriptors: 32, }
        PhysicalDeviceVulkan14Properties {
            dynamic_rendering_local_read_depth_stencil_attachments | dynamic_rendering_local_read_multisampled_attachments: TRUE,
        }
        PhysicalDeviceVulkan14Properties | PhysicalDeviceMaintenance5PropertiesKHR {
            early_fragment_multisample_coverage_after_sample_counting
                | early_fragment_sample_mask_test_before_sample_counting: TRUE,
            non_strict_single_pixel_wide_lines_use_parallelogram | non_strict_wide_lines_use_parallelogram: FALSE,
            depth_stencil_swizzle_one_support | polygon_mode_point_size: TRUE,
        }
        PhysicalDeviceVulkan14Properties | PhysicalDeviceMaintenance6PropertiesKHR {
            block_texel_view_compatible_multiple_layers: TRUE,
            max_combined_image_sampler_descriptor_count: 1,
            fragment_shading_rate_clamp_combiner_inputs: TRUE,
        }
        PhysicalDeviceVulkan14Properties | PhysicalDevicePipelineRobustnessPropertiesEXT {
            default_robustness_storage_buffers | default_robustness_uniform_buffers
                | default_robustness_vertex_inputs: PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS_2,
            default_robustness_images: PipelineRobustnessImageBehaviorEXT::ROBUST_IMAGE_ACCESS_2,
        }
        PhysicalDeviceVulkan14Properties | PhysicalDeviceHostImageCopyPropertiesEXT {
            optimal_tiling_layout_uuid: BUILD_UUID,
            identical_memory_type_requirements: TRUE,
        }
    }
}

fn extensions(chain: impl OutputChain) {
    let size = |kind| size_of_type(kind) as usize;
    properties! { chain;
        PhysicalDeviceVertexAttributeDivisorPropertiesEXT { max_vertex_attrib_divisor: u32::MAX, }
        PhysicalDeviceMaintenance7Properties {
            robust_fragment_shading_rate_attachment_access: TRUE,
            separate_depth_stencil_attachment_access: TRUE,
            max_descriptor_set_total_uniform_buffers_dynamic | max_descriptor_set_total_storage_buffers_dynamic
                | max_descriptor_set_update_after_bind_total_uniform_buffers_dynamic
                | max_descriptor_set_update_after_bind_total_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
            max_descriptor_set_total_buffers_dynamic
                | max_descriptor_set_update_after_bind_total_buffers_dynamic: 2 * MAX_DYNAMIC_BUFFERS,
        }
        PhysicalDeviceLayeredApiPropertiesList { layered_api_count: 0, }
        PhysicalDeviceMaintenance9Properties {
            image_2d_view_of_3d_sparse: FALSE,
            default_vertex_attribute_value: ZERO_ZERO_ZERO_ZERO,
        }
        PhysicalDeviceMaintenance10Properties {
            rgba4_opaque_black_swizzled | resolve_srgb_format_applies_transfer_function: TRUE,
            resolve_srgb_format_supports_transfer_function_control: FALSE,
        }
        PhysicalDeviceCooperativeMatrix2Properties {
            cooperative_matrix_workgroup_scope_max_workgroup_size: 0,
            cooperative_matrix_flexible_dimensions_max_dimension: crate::spirv::MAX_MATRIX_SIDE,
            cooperative_matrix_workgroup_scope_reserved_shared_memory: 0,
        }
        PhysicalDeviceComputeShaderDerivativesProperties { mesh_and_task_shader_derivatives: TRUE, }
        PhysicalDeviceDeviceGeneratedCommandsProperties {
            max_indirect_pipeline_count | max_indirect_shader_object_count: MAX_EXECUTION_SET_SIZE,
            max_indirect_sequence_count: 1 << 20,
            max_indirect_commands_token_count: 128,
            max_indirect_commands_token_offset: (64 << 10) - 1,
            max_indirect_commands_indirect_stride: 64 << 10,
            supported_indirect_commands_input_modes: INPUT_MODE_VULKAN_INDEX_BUFFER | INPUT_MODE_DXGI_INDEX_BUFFER,
            supported_indirect_commands_shader_stages | supported_indirect_commands_shader_stages_pipeline_binding:
                ShaderStageFlags::ALL_GRAPHICS | WORKGROUP_STAGES | BindPoint::RayTracing.flags(),
            supported_indirect_commands_shader_stages_shader_binding: ShaderStageFlags::ALL_GRAPHICS | WORKGROUP_STAGES,
            device_generated_commands_transform_feedback | device_generated_commands_multi_draw_indirect_count: TRUE,
        }
        PhysicalDeviceMeshShaderPropertiesEXT {
            max_task_work_group_total_count | max_mesh_work_group_total_count: MAX_GRID_WORKGROUPS,
            max_task_work_group_count | max_mesh_work_group_count: [65536; 3],
            max_task_work_group_invocations | max_mesh_work_group_invocations: 1024,
            max_task_work_group_size | max_mesh_work_group_size: [1024; 3],
            max_task_payload_size: 16 << 10,
            max_task_shared_memory_size | max_mesh_shared_memory_size | max_mesh_output_memory_size: 32 << 10,
            max_task_payload_and_shared_memory_size
                | max_mesh_payload_and_shared_memory_size
                | max_mesh_payload_and_output_memory_size: 48 << 10,
            max_mesh_output_components: 128,
            max_mesh_output_vertices | max_mesh_output_primitives: MAX_MESH_OUTPUTS,
            max_mesh_output_layers: 2048,
            max_mesh_multiview_view_count: 16,
            mesh_output_per_vertex_granularity | mesh_output_per_primitive_granularity: 1,
            max_preferred_task_work_group_invocations: 64,
            max_preferred_mesh_work_group_invocations: 128,
            prefers_local_invocation_vertex_output | prefers_local_invocation_primitive_output: TRUE,
            prefers_compact_vertex_output: TRUE,
            prefers_compact_primitive_output: FALSE,
        }
        PhysicalDeviceCooperativeMatrixPropertiesKHR { cooperative_matrix_supported_stages: ShaderStageFlags::COMPUTE, }
        PhysicalDeviceLegacyVertexAttributesProperties { native_unaligned_performance: TRUE, }
        PhysicalDeviceCopyMemoryIndirectProperties {
            supported_queues: QueueFlags::GRAPHICS | QueueFlags::COMPUTE | QueueFlags::TRANSFER,
        }
        PhysicalDeviceRobustness2PropertiesEXT {
            robust_storage_buffer_access_size_alignment | robust_uniform_buffer_access_size_alignment: 4,
        }
        PhysicalDeviceShaderObjectPropertiesEXT { shader_binary_uuid: BUILD_UUID, shader_binary_version: 1, }
        PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT {
            graphics_pipeline_library_fast_linking | graphics_pipeline_library_independent_interpolation_decoration: TRUE,
        }
        PhysicalDeviceExtendedDynamicState3PropertiesEXT { dynamic_primitive_topology_unrestricted: TRUE, }
        PhysicalDeviceExternalMemoryHostPropertiesEXT { min_imported_host_pointer_alignment: HOST_POINTER_ALIGNMENT, }
        PhysicalDeviceProvokingVertexPropertiesEXT {
            provoking_vertex_mode_per_pipeline | transform_feedback_preserves_triangle_fan_provoking_vertex: TRUE,
        }
        PhysicalDeviceCustomBorderColorPropertiesEXT { max_custom_border_color_samplers: 1 << 20, }
        PhysicalDeviceBlendOperationAdvancedPropertiesEXT {
            advanced_blend_max_color_attachments: 8,
            advanced_blend_independent_blend | advanced_blend_correlated_overlap: TRUE,
            advanced_blend_non_premultiplied_src_color | advanced_blend_non_premultiplied_dst_color: TRUE,
            advanced_blend_all_operations: TRUE,
        }
        PhysicalDeviceFragmentShaderBarycentricPropertiesKHR {
            tri_strip_vertex_order_independent_of_provoking_vertex: FALSE,
        }
        PhysicalDeviceConservativeRasterizationPropertiesEXT {
            primitive_overestimation_size: 0.0,
            max_extra_primitive_overestimation_size: Conservative::MAX_EXTRA_SIZE,
            extra_primitive_overestimation_size_granularity: Conservative::EXTRA_SIZE_STEP,
            primitive_underestimation | degenerate_triangles_rasterized: TRUE,
            fully_covered_fragment_shader_input_variable | conservative_rasterization_post_depth_coverage: TRUE,
            conservative_point_and_line_rasterization | degenerate_lines_rasterized: FALSE,
        }
        PhysicalDeviceFragmentShadingRatePropertiesKHR {
            min_fragment_shading_rate_attachment_texel_size: Extent2D { width: REGION_SIZE, height: REGION_SIZE },
            max_fragment_shading_rate_attachment_texel_size: Extent2D { width: 32, height: 32 },
            max_fragment_shading_rate_attachment_texel_size_aspect_ratio: 32 / REGION_SIZE,
            max_fragment_size: extent_of(FragmentSize::LARGEST),
            max_fragment_size_aspect_ratio: 2,
            max_fragment_shading_rate_coverage_samples: MAX_FRAGMENT_SAMPLES,
            max_fragment_shading_rate_rasterization_samples: SampleCountFlags::TYPE_8,
            primitive_fragment_shading_rate_with_multiple_viewports | layered_shading_rate_attachments: TRUE,
            fragment_shading_rate_non_trivial_combiner_ops | fragment_shading_rate_strict_multiply_combiner: TRUE,
            fragment_shading_rate_with_shader_depth_stencil_writes | fragment_shading_rate_with_sample_mask
                | fragment_shading_rate_with_shader_sample_mask | fragment_shading_rate_with_conservative_rasterization
                | fragment_shading_rate_with_fragment_shader_interlock
                | fragment_shading_rate_with_custom_sample_locations: TRUE,
        }
        PhysicalDeviceSampleLocationsPropertiesEXT {
            sample_location_sample_counts: MOVABLE_SAMPLES,
            max_sample_location_grid_size: ONE_PIXEL,
            sample_location_coordinate_range: [0.0, 15.0 / 16.0],
            sample_location_sub_pixel_bits: 4,
            variable_sample_locations: TRUE,
        }
        PhysicalDeviceAccelerationStructurePropertiesKHR {
            max_geometry_count | max_instance_count: (1 << 24) - 1,
            max_primitive_count: (1 << 29) - 1,
            max_per_stage_descriptor_acceleration_structures | max_descriptor_set_acceleration_structures
                | max_per_stage_descriptor_update_after_bind_acceleration_structures
                | max_descriptor_set_update_after_bind_acceleration_structures: MAX_DESCRIPTORS,
            min_acceleration_structure_scratch_offset_alignment: ray::build::SCRATCH_ALIGNMENT,
        }
        PhysicalDeviceRayTracingPipelinePropertiesKHR {
            shader_group_handle_size | shader_group_handle_capture_replay_size: size_of::<GroupHandle>() as u32,
            max_ray_recursion_depth: MAX_RECURSION_DEPTH,
            max_shader_group_stride: 1 << 20,
            shader_group_base_alignment: 32,
            shader_group_handle_alignment: 16,
            max_ray_dispatch_invocation_count: ray::launch::MAX_INVOCATIONS,
            max_ray_hit_attribute_size: MAX_HIT_ATTRIBUTE_BYTES as u32,
        }
        PhysicalDeviceMultiDrawPropertiesEXT { max_multi_draw_count: 2048, }
        PhysicalDeviceNestedCommandBufferPropertiesEXT { max_command_buffer_nesting_level: 64, }
        PhysicalDeviceTransformFeedbackPropertiesEXT {
            max_transform_feedback_streams | max_transform_feedback_buffers: MAX_FEEDBACK_BUFFERS as u32,
            max_transform_feedback_buffer_size: 1 << 30,
            max_transform_feedback_stream_data_size | max_transform_feedback_buffer_data_size: 512,
            max_transform_feedback_buffer_data_stride: 2048,
            transform_feedback_queries | transform_feedback_streams_lines_triangles
                | transform_feedback_rasterization_stream_select | transform_feedback_draw: TRUE,
        }
        PhysicalDevicePipelineBinaryProperties {
            pipeline_binary_internal_cache | pipeline_binary_internal_cache_control
                | pipeline_binary_prefers_internal_cache | pipeline_binary_precompiled_internal_cache
                | pipeline_binary_compressed_data: FALSE,
        }
        PhysicalDeviceDescriptorHeapProperties {
            sampler_heap_alignment | resource_heap_alignment | sampler_descriptor_alignment | image_descriptor_alignment
                | buffer_descriptor_alignment: OFFSET_ALIGNMENT,
            max_sampler_heap_size | max_resource_heap_size: MAX_DESCRIPTOR_BYTES,
            min_sampler_heap_reserved_range | min_sampler_heap_reserved_range_with_embedded
                | min_resource_heap_reserved_range | image_capture_replay_opaque_data_size: 0,
            sampler_descriptor_size: size_of_type(DescriptorType::SAMPLER).into(),
            image_descriptor_size: size_of_type(DescriptorType::SAMPLED_IMAGE).into(),
            buffer_descriptor_size: size_of_type(DescriptorType::STORAGE_BUFFER).into(),
            max_push_data_size: PUSH_CONSTANT_BYTES as u64,
            max_descriptor_heap_embedded_samplers: MAX_DESCRIPTORS,
            sampler_ycbcr_conversion_count: 1,
            sparse_descriptor_heaps: crate::os::offers::HAS_SPARSE_RESOURCES.into(),
            protected_descriptor_heaps: FALSE,
        }
        PhysicalDeviceDescriptorBufferPropertiesEXT {
            combined_image_sampler_descriptor_single_array | bufferless_push_descriptors
                | allow_sampler_image_view_post_submit_creation: TRUE,
            descriptor_buffer_offset_alignment: OFFSET_ALIGNMENT,
            max_descriptor_buffer_bindings | max_resource_descriptor_buffer_bindings
                | max_sampler_descriptor_buffer_bindings | max_embedded_immutable_sampler_bindings: MAX_SETS as u32,
            max_embedded_immutable_samplers: MAX_DESCRIPTORS,
            buffer_capture_replay_descriptor_data_size | image_capture_replay_descriptor_data_size
                | image_view_capture_replay_descriptor_data_size | sampler_capture_replay_descriptor_data_size
                | acceleration_structure_capture_replay_descriptor_data_size: 0,
            acceleration_structure_descriptor_size: size(DescriptorType::ACCELERATION_STRUCTURE_KHR),
            sampler_descriptor_size: size(DescriptorType::SAMPLER),
            combined_image_sampler_descriptor_size: size(DescriptorType::COMBINED_IMAGE_SAMPLER),
            sampled_image_descriptor_size | storage_image_descriptor_size | input_attachment_descriptor_size
                | uniform_texel_buffer_descriptor_size | robust_uniform_texel_buffer_descriptor_size
                | storage_texel_buffer_descriptor_size
                | robust_storage_texel_buffer_descriptor_size: size(DescriptorType::SAMPLED_IMAGE),
            uniform_buffer_descriptor_size | robust_uniform_buffer_descriptor_size | storage_buffer_descriptor_size
                | robust_storage_buffer_descriptor_size: size(DescriptorType::STORAGE_BUFFER),
            max_sampler_descriptor_buffer_range | max_resource_descriptor_buffer_range
                | sampler_descriptor_buffer_address_space_size | resource_descriptor_buffer_address_space_size
                | descriptor_buffer_address_space_size: MAX_DESCRIPTOR_BYTES,
        }
    }
}

fn extent_of(size: FragmentSize) -> Extent2D {
    let [width, height] = size.extent();
    Extent2D { width, height }
}

/// Each fragment size, with the sample counts that it takes.
pub fn shading_rates() -> Vec<(Extent2D, SampleCountFlags)> {
    let with_samples = |size: FragmentSize| {
        let up_to_most = SampleCountFlags::from_raw(2 * MAX_FRAGMENT_SAMPLES / size.pixels() - 1);
        (extent_of(size), up_to_most & limits::SAMPLE_COUNTS)
    };
    let one_pixel = (extent_of(FragmentSize::ONE_PIXEL), SampleCountFlags::from_raw(!0));
    FragmentSize::COARSE.map(with_samples).into_iter().chain([one_pixel]).collect()
}
