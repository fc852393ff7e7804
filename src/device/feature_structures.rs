//! The members of each feature structure that the driver knows, in order.

use ash::vk::StructureType as Type;

/// What `ash` lacks.
mod newer {
    use super::Type;

    pub const PHYSICAL_DEVICE_COPY_MEMORY_INDIRECT_FEATURES_KHR: Type = Type::from_raw(1000549000);
    pub const PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV: Type = Type::from_raw(1000593000);
    pub const PHYSICAL_DEVICE_DEVICE_ADDRESS_COMMANDS_FEATURES_KHR: Type = Type::from_raw(1000318006);
    pub const PHYSICAL_DEVICE_MAINTENANCE_11_FEATURES_KHR: Type = Type::from_raw(1000657000);
    pub const PHYSICAL_DEVICE_PIPELINE_BINARY_FEATURES_KHR: Type = Type::from_raw(1000483000);
    pub const PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR: Type = Type::from_raw(1000141000);
    pub const PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT: Type = Type::from_raw(1000567000);
    pub const PHYSICAL_DEVICE_DEVICE_GENERATED_COMMANDS_FEATURES_EXT: Type = Type::from_raw(1000572000);
    pub const PHYSICAL_DEVICE_DESCRIPTOR_HEAP_FEATURES_EXT: Type = Type::from_raw(1000135009);
    pub const PHYSICAL_DEVICE_LEGACY_VERTEX_ATTRIBUTES_FEATURES_EXT: Type = Type::from_raw(1000495000);
    pub const PHYSICAL_DEVICE_MAINTENANCE_7_FEATURES_KHR: Type = Type::from_raw(1000562000);
    pub const PHYSICAL_DEVICE_MAINTENANCE_8_FEATURES_KHR: Type = Type::from_raw(1000574000);
    pub const PHYSICAL_DEVICE_MAINTENANCE_9_FEATURES_KHR: Type = Type::from_raw(1000584000);
    pub const PHYSICAL_DEVICE_MAINTENANCE_10_FEATURES_KHR: Type = Type::from_raw(1000630000);
    pub const PHYSICAL_DEVICE_MULTISAMPLED_RENDER_TO_SWAPCHAIN_FEATURES_EXT: Type = Type::from_raw(1000616000);
    pub const PHYSICAL_DEVICE_PRESENT_ID_2_FEATURES_KHR: Type = Type::from_raw(1000479002);
    pub const PHYSICAL_DEVICE_PRESENT_MODE_FIFO_LATEST_READY_FEATURES_KHR: Type = Type::from_raw(1000361000);
    pub const PHYSICAL_DEVICE_PRESENT_WAIT_2_FEATURES_KHR: Type = Type::from_raw(1000480001);
    pub const PHYSICAL_DEVICE_PRIMITIVE_RESTART_INDEX_FEATURES_EXT: Type = Type::from_raw(1000678000);
    pub const PHYSICAL_DEVICE_SHADER_RELAXED_EXTENDED_INSTRUCTION_FEATURES_KHR: Type = Type::from_raw(1000558000);
    pub const PHYSICAL_DEVICE_SHADER_REPLICATED_COMPOSITES_FEATURES_EXT: Type = Type::from_raw(1000564000);
    pub const PHYSICAL_DEVICE_SHADER_UNTYPED_POINTERS_FEATURES_KHR: Type = Type::from_raw(1000387000);
    pub const PHYSICAL_DEVICE_UNIFIED_IMAGE_LAYOUTS_FEATURES_KHR: Type = Type::from_raw(1000527000);
    pub const PHYSICAL_DEVICE_VULKAN_1_4_FEATURES: Type = Type::from_raw(55);
    pub const PHYSICAL_DEVICE_ZERO_INITIALIZE_DEVICE_MEMORY_FEATURES_EXT: Type = Type::from_raw(1000620000);
}

#[rustfmt::skip]
pub const STRUCTURES: &[(Type, &str)] = &[
    (Type::PHYSICAL_DEVICE_FEATURES_2, "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend
        geometryShader tessellationShader sampleRateShading dualSrcBlend logicOp multiDrawIndirect
        drawIndirectFirstInstance depthClamp depthBiasClamp fillModeNonSolid depthBounds wideLines largePoints
        alphaToOne multiViewport samplerAnisotropy textureCompressionETC2 textureCompressionASTC_LDR
        textureCompressionBC occlusionQueryPrecise pipelineStatisticsQuery vertexPipelineStoresAndAtomics
        fragmentStoresAndAtomics shaderTessellationAndGeometryPointSize shaderImageGatherExtended
        shaderStorageImageExtendedFormats shaderStorageImageMultisample shaderStorageImageReadWithoutFormat
        shaderStorageImageWriteWithoutFormat shaderUniformBufferArrayDynamicIndexing
        shaderSampledImageArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing
        shaderStorageImageArrayDynamicIndexing shaderClipDistance shaderCullDistance shaderFloat64 shaderInt64
        shaderInt16 shaderResourceResidency shaderResourceMinLod sparseBinding sparseResidencyBuffer
        sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples sparseResidency4Samples
        sparseResidency8Samples sparseResidency16Samples sparseResidencyAliased variableMultisampleRate
        inheritedQueries"),
    (Type::PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES, "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess
        storagePushConstant16 storageInputOutput16"),
    (Type::PHYSICAL_DEVICE_4444_FORMATS_FEATURES_EXT, "formatA4R4G4B4 formatA4B4G4R4"),
    (Type::PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES, "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess
        storagePushConstant8"),
    (Type::PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, "accelerationStructure
        accelerationStructureCaptureReplay accelerationStructureIndirectBuild accelerationStructureHostCommands
        descriptorBindingAccelerationStructureUpdateAfterBind"),
    (Type::PHYSICAL_DEVICE_ATTACHMENT_FEEDBACK_LOOP_DYNAMIC_STATE_FEATURES_EXT, "attachmentFeedbackLoopDynamicState"),
    (Type::PHYSICAL_DEVICE_ATTACHMENT_FEEDBACK_LOOP_LAYOUT_FEATURES_EXT, "attachmentFeedbackLoopLayout"),
    (Type::PHYSICAL_DEVICE_BORDER_COLOR_SWIZZLE_FEATURES_EXT, "borderColorSwizzle borderColorSwizzleFromImage"),
    (Type::PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES, "bufferDeviceAddress bufferDeviceAddressCaptureReplay
        bufferDeviceAddressMultiDevice"),
    (Type::PHYSICAL_DEVICE_COLOR_WRITE_ENABLE_FEATURES_EXT, "colorWriteEnable"),
    (Type::PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV, "computeDerivativeGroupQuads
        computeDerivativeGroupLinear"),
    (Type::PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT, "conditionalRendering inheritedConditionalRendering"),
    (newer::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV,
        "cooperativeMatrixWorkgroupScope cooperativeMatrixFlexibleDimensions cooperativeMatrixReductions
        cooperativeMatrixConversions cooperativeMatrixPerElementOperations cooperativeMatrixTensorAddressing
        cooperativeMatrixBlockLoads"),
    (newer::PHYSICAL_DEVICE_DEVICE_ADDRESS_COMMANDS_FEATURES_KHR, "deviceAddressCommands"),
    (newer::PHYSICAL_DEVICE_MAINTENANCE_11_FEATURES_KHR, "maintenance11"),
    (newer::PHYSICAL_DEVICE_PIPELINE_BINARY_FEATURES_KHR, "pipelineBinaries"),
    (Type::PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, "pipelineExecutableInfo"),
    (newer::PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR,
        "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix"),
    (newer::PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT, "shaderFloat8 shaderFloat8CooperativeMatrix"),
    (Type::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, "cooperativeMatrix cooperativeMatrixRobustBufferAccess"),
    (newer::PHYSICAL_DEVICE_COPY_MEMORY_INDIRECT_FEATURES_KHR, "indirectMemoryCopy indirectMemoryToImageCopy"),
    (Type::PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_FEATURES_EXT, "customBorderColors customBorderColorWithoutFormat"),
    (Type::PHYSICAL_DEVICE_BLEND_OPERATION_ADVANCED_FEATURES_EXT, "advancedBlendCoherentOperations"),
    (Type::PHYSICAL_DEVICE_DEPTH_BIAS_CONTROL_FEATURES_EXT, "depthBiasControl
        leastRepresentableValueForceUnormRepresentation floatRepresentation depthBiasExact"),
    (Type::PHYSICAL_DEVICE_DEPTH_CLAMP_ZERO_ONE_FEATURES_EXT, "depthClampZeroOne"),
    (Type::PHYSICAL_DEVICE_DEPTH_CLIP_CONTROL_FEATURES_EXT, "depthClipControl"),
    (Type::PHYSICAL_DEVICE_DEPTH_CLIP_ENABLE_FEATURES_EXT, "depthClipEnable"),
    (Type::PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT, "descriptorBuffer descriptorBufferCaptureReplay
        descriptorBufferImageLayoutIgnored descriptorBufferPushDescriptors"),
    (newer::PHYSICAL_DEVICE_DESCRIPTOR_HEAP_FEATURES_EXT, "descriptorHeap descriptorHeapCaptureReplay"),
    (Type::PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES, "shaderInputAttachmentArrayDynamicIndexing
        shaderUniformTexelBufferArrayDynamicIndexing shaderStorageTexelBufferArrayDynamicIndexing
        shaderUniformBufferArrayNonUniformIndexing shaderSampledImageArrayNonUniformIndexing
        shaderStorageBufferArrayNonUniformIndexing shaderStorageImageArrayNonUniformIndexing
        shaderInputAttachmentArrayNonUniformIndexing shaderUniformTexelBufferArrayNonUniformIndexing
        shaderStorageTexelBufferArrayNonUniformIndexing descriptorBindingUniformBufferUpdateAfterBind
        descriptorBindingSampledImageUpdateAfterBind descriptorBindingStorageImageUpdateAfterBind
        descriptorBindingStorageBufferUpdateAfterBind descriptorBindingUniformTexelBufferUpdateAfterBind
        descriptorBindingStorageTexelBufferUpdateAfterBind descriptorBindingUpdateUnusedWhilePending
        descriptorBindingPartiallyBound descriptorBindingVariableDescriptorCount runtimeDescriptorArray"),
    (Type::PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES, "dynamicRendering"),
    (Type::PHYSICAL_DEVICE_DYNAMIC_RENDERING_LOCAL_READ_FEATURES_KHR, "dynamicRenderingLocalRead"),
    (Type::PHYSICAL_DEVICE_DYNAMIC_RENDERING_UNUSED_ATTACHMENTS_FEATURES_EXT, "dynamicRenderingUnusedAttachments"),
    (Type::PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_2_FEATURES_EXT, "extendedDynamicState2 extendedDynamicState2LogicOp
        extendedDynamicState2PatchControlPoints"),
    (Type::PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_3_FEATURES_EXT, "extendedDynamicState3TessellationDomainOrigin
        extendedDynamicState3DepthClampEnable extendedDynamicState3PolygonMode extendedDynamicState3RasterizationSamples
        extendedDynamicState3SampleMask extendedDynamicState3AlphaToCoverageEnable extendedDynamicState3AlphaToOneEnable
        extendedDynamicState3LogicOpEnable extendedDynamicState3ColorBlendEnable extendedDynamicState3ColorBlendEquation
        extendedDynamicState3ColorWriteMask extendedDynamicState3RasterizationStream
        extendedDynamicState3ConservativeRasterizationMode extendedDynamicState3ExtraPrimitiveOverestimationSize
        extendedDynamicState3DepthClipEnable extendedDynamicState3SampleLocationsEnable
        extendedDynamicState3ColorBlendAdvanced extendedDynamicState3ProvokingVertexMode
        extendedDynamicState3LineRasterizationMode extendedDynamicState3LineStippleEnable
        extendedDynamicState3DepthClipNegativeOneToOne extendedDynamicState3ViewportWScalingEnable
        extendedDynamicState3ViewportSwizzle extendedDynamicState3CoverageToColorEnable
        extendedDynamicState3CoverageToColorLocation extendedDynamicState3CoverageModulationMode
        extendedDynamicState3CoverageModulationTableEnable extendedDynamicState3CoverageModulationTable
        extendedDynamicState3CoverageReductionMode extendedDynamicState3RepresentativeFragmentTestEnable
        extendedDynamicState3ShadingRateImageEnable"),
    (Type::PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_FEATURES_EXT, "extendedDynamicState"),
    (Type::PHYSICAL_DEVICE_FAULT_FEATURES_EXT, "deviceFault deviceFaultVendorBinary"),
    (Type::PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR, "fragmentShaderBarycentric"),
    (Type::PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT, "fragmentShaderSampleInterlock
        fragmentShaderPixelInterlock fragmentShaderShadingRateInterlock"),
    (Type::PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR, "pipelineFragmentShadingRate
        primitiveFragmentShadingRate attachmentFragmentShadingRate"),
    (Type::PHYSICAL_DEVICE_GLOBAL_PRIORITY_QUERY_FEATURES_KHR, "globalPriorityQuery"),
    (Type::PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, "graphicsPipelineLibrary"),
    (Type::PHYSICAL_DEVICE_HOST_IMAGE_COPY_FEATURES_EXT, "hostImageCopy"),
    (Type::PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES, "hostQueryReset"),
    (Type::PHYSICAL_DEVICE_IMAGE_2D_VIEW_OF_3D_FEATURES_EXT, "image2DViewOf3D sampler2DViewOf3D"),
    (Type::PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES, "robustImageAccess"),
    (Type::PHYSICAL_DEVICE_IMAGE_SLICED_VIEW_OF_3D_FEATURES_EXT, "imageSlicedViewOf3D"),
    (Type::PHYSICAL_DEVICE_IMAGE_VIEW_MIN_LOD_FEATURES_EXT, "minLod"),
    (Type::PHYSICAL_DEVICE_IMAGELESS_FRAMEBUFFER_FEATURES, "imagelessFramebuffer"),
    (Type::PHYSICAL_DEVICE_INDEX_TYPE_UINT8_FEATURES_KHR, "indexTypeUint8"),
    (Type::PHYSICAL_DEVICE_INLINE_UNIFORM_BLOCK_FEATURES, "inlineUniformBlock
        descriptorBindingInlineUniformBlockUpdateAfterBind"),
    (newer::PHYSICAL_DEVICE_LEGACY_VERTEX_ATTRIBUTES_FEATURES_EXT, "legacyVertexAttributes"),
    (Type::PHYSICAL_DEVICE_LINE_RASTERIZATION_FEATURES_KHR, "rectangularLines bresenhamLines smoothLines
        stippledRectangularLines stippledBresenhamLines stippledSmoothLines"),
    (Type::PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES, "maintenance4"),
    (Type::PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES_KHR, "maintenance5"),
    (Type::PHYSICAL_DEVICE_MAINTENANCE_6_FEATURES_KHR, "maintenance6"),
    (newer::PHYSICAL_DEVICE_MAINTENANCE_7_FEATURES_KHR, "maintenance7"),
    (newer::PHYSICAL_DEVICE_MAINTENANCE_8_FEATURES_KHR, "maintenance8"),
    (newer::PHYSICAL_DEVICE_MAINTENANCE_9_FEATURES_KHR, "maintenance9"),
    (newer::PHYSICAL_DEVICE_MAINTENANCE_10_FEATURES_KHR, "maintenance10"),
    (Type::PHYSICAL_DEVICE_MEMORY_PRIORITY_FEATURES_EXT, "memoryPriority"),
    (newer::PHYSICAL_DEVICE_MULTISAMPLED_RENDER_TO_SWAPCHAIN_FEATURES_EXT, "multisampledRenderToSwapchain"),
    (Type::PHYSICAL_DEVICE_MULTI_DRAW_FEATURES_EXT, "multiDraw"),
    (Type::PHYSICAL_DEVICE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_FEATURES_EXT, "multisampledRenderToSingleSampled"),
    (Type::PHYSICAL_DEVICE_MULTIVIEW_FEATURES, "multiview multiviewGeometryShader multiviewTessellationShader"),
    (Type::PHYSICAL_DEVICE_MUTABLE_DESCRIPTOR_TYPE_FEATURES_EXT, "mutableDescriptorType"),
    (Type::PHYSICAL_DEVICE_NESTED_COMMAND_BUFFER_FEATURES_EXT, "nestedCommandBuffer nestedCommandBufferRendering
        nestedCommandBufferSimultaneousUse"),
    (Type::PHYSICAL_DEVICE_NON_SEAMLESS_CUBE_MAP_FEATURES_EXT, "nonSeamlessCubeMap"),
    (Type::PHYSICAL_DEVICE_PAGEABLE_DEVICE_LOCAL_MEMORY_FEATURES_EXT, "pageableDeviceLocalMemory"),
    (Type::PHYSICAL_DEVICE_PIPELINE_CREATION_CACHE_CONTROL_FEATURES, "pipelineCreationCacheControl"),
    (Type::PHYSICAL_DEVICE_PIPELINE_LIBRARY_GROUP_HANDLES_FEATURES_EXT, "pipelineLibraryGroupHandles"),
    (Type::PHYSICAL_DEVICE_PIPELINE_PROTECTED_ACCESS_FEATURES_EXT, "pipelineProtectedAccess"),
    (Type::PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT, "pipelineRobustness"),
    (newer::PHYSICAL_DEVICE_PRESENT_ID_2_FEATURES_KHR, "presentId2"),
    (Type::PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR, "presentId"),
    (newer::PHYSICAL_DEVICE_PRESENT_MODE_FIFO_LATEST_READY_FEATURES_KHR, "presentModeFifoLatestReady"),
    (newer::PHYSICAL_DEVICE_PRESENT_WAIT_2_FEATURES_KHR, "presentWait2"),
    (Type::PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR, "presentWait"),
    (newer::PHYSICAL_DEVICE_PRIMITIVE_RESTART_INDEX_FEATURES_EXT, "primitiveRestartIndex"),
    (Type::PHYSICAL_DEVICE_PRIMITIVE_TOPOLOGY_LIST_RESTART_FEATURES_EXT, "primitiveTopologyListRestart
        primitiveTopologyPatchListRestart"),
    (newer::PHYSICAL_DEVICE_DEVICE_GENERATED_COMMANDS_FEATURES_EXT, "deviceGeneratedCommands
        dynamicGeneratedPipelineLayout"),
    (Type::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT, "taskShader meshShader multiviewMeshShader
        primitiveFragmentShadingRateMeshShader meshShaderQueries"),
    (Type::PHYSICAL_DEVICE_PRIMITIVES_GENERATED_QUERY_FEATURES_EXT, "primitivesGeneratedQuery
        primitivesGeneratedQueryWithRasterizerDiscard primitivesGeneratedQueryWithNonZeroStreams"),
    (Type::PHYSICAL_DEVICE_PRIVATE_DATA_FEATURES, "privateData"),
    (Type::PHYSICAL_DEVICE_PROTECTED_MEMORY_FEATURES, "protectedMemory"),
    (Type::PHYSICAL_DEVICE_PROVOKING_VERTEX_FEATURES_EXT, "provokingVertexLast
        transformFeedbackPreservesProvokingVertex"),
    (Type::PHYSICAL_DEVICE_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_FEATURES_EXT, "rasterizationOrderColorAttachmentAccess
        rasterizationOrderDepthAttachmentAccess rasterizationOrderStencilAttachmentAccess"),
    (Type::PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR, "rayQuery"),
    (Type::PHYSICAL_DEVICE_RAY_TRACING_MAINTENANCE_1_FEATURES_KHR, "rayTracingMaintenance1
        rayTracingPipelineTraceRaysIndirect2"),
    (Type::PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, "rayTracingPipeline
        rayTracingPipelineShaderGroupHandleCaptureReplay rayTracingPipelineShaderGroupHandleCaptureReplayMixed
        rayTracingPipelineTraceRaysIndirect rayTraversalPrimitiveCulling"),
    (Type::PHYSICAL_DEVICE_RAY_TRACING_POSITION_FETCH_FEATURES_KHR, "rayTracingPositionFetch"),
    (Type::PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT, "robustBufferAccess2 robustImageAccess2 nullDescriptor"),
    (Type::PHYSICAL_DEVICE_SAMPLER_YCBCR_CONVERSION_FEATURES, "samplerYcbcrConversion"),
    (Type::PHYSICAL_DEVICE_SCALAR_BLOCK_LAYOUT_FEATURES, "scalarBlockLayout"),
    (Type::PHYSICAL_DEVICE_SEPARATE_DEPTH_STENCIL_LAYOUTS_FEATURES, "separateDepthStencilLayouts"),
    (Type::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT, "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd
        shaderBufferFloat16AtomicMinMax shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax
        shaderSharedFloat16Atomics shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax
        shaderSharedFloat32AtomicMinMax shaderSharedFloat64AtomicMinMax shaderImageFloat32AtomicMinMax
        sparseImageFloat32AtomicMinMax"),
    (Type::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT, "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd
        shaderBufferFloat64Atomics shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd
        shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics shaderImageFloat32AtomicAdd
        sparseImageFloat32Atomics sparseImageFloat32AtomicAdd"),
    (Type::PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES, "shaderBufferInt64Atomics shaderSharedInt64Atomics"),
    (Type::PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR, "shaderSubgroupClock shaderDeviceClock"),
    (Type::PHYSICAL_DEVICE_SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES, "shaderDemoteToHelperInvocation"),
    (Type::PHYSICAL_DEVICE_SHADER_DRAW_PARAMETERS_FEATURES, "shaderDrawParameters"),
    (Type::PHYSICAL_DEVICE_SHADER_EXPECT_ASSUME_FEATURES_KHR, "shaderExpectAssume"),
    (Type::PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES, "shaderFloat16 shaderInt8"),
    (Type::PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES_KHR, "shaderFloatControls2"),
    (Type::PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT, "shaderImageInt64Atomics sparseImageInt64Atomics"),
    (Type::PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES, "shaderIntegerDotProduct"),
    (Type::PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR, "shaderMaximalReconvergence"),
    (Type::PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, "shaderObject"),
    (Type::PHYSICAL_DEVICE_SHADER_QUAD_CONTROL_FEATURES_KHR, "shaderQuadControl"),
    (newer::PHYSICAL_DEVICE_SHADER_RELAXED_EXTENDED_INSTRUCTION_FEATURES_KHR, "shaderRelaxedExtendedInstruction"),
    (newer::PHYSICAL_DEVICE_SHADER_REPLICATED_COMPOSITES_FEATURES_EXT, "shaderReplicatedComposites"),
    (Type::PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES, "shaderSubgroupExtendedTypes"),
    (Type::PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES_KHR, "shaderSubgroupRotate shaderSubgroupRotateClustered"),
    (Type::PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR, "shaderSubgroupUniformControlFlow"),
    (Type::PHYSICAL_DEVICE_SHADER_TERMINATE_INVOCATION_FEATURES, "shaderTerminateInvocation"),
    (newer::PHYSICAL_DEVICE_SHADER_UNTYPED_POINTERS_FEATURES_KHR, "shaderUntypedPointers"),
    (Type::PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES, "subgroupSizeControl computeFullSubgroups"),
    (Type::PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT, "swapchainMaintenance1"),
    (Type::PHYSICAL_DEVICE_SYNCHRONIZATION_2_FEATURES, "synchronization2"),
    (Type::PHYSICAL_DEVICE_TEXEL_BUFFER_ALIGNMENT_FEATURES_EXT, "texelBufferAlignment"),
    (Type::PHYSICAL_DEVICE_TEXTURE_COMPRESSION_ASTC_HDR_FEATURES, "textureCompressionASTC_HDR"),
    (Type::PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, "timelineSemaphore"),
    (Type::PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT, "transformFeedback geometryStreams"),
    (newer::PHYSICAL_DEVICE_UNIFIED_IMAGE_LAYOUTS_FEATURES_KHR, "unifiedImageLayouts unifiedImageLayoutsVideo"),
    (Type::PHYSICAL_DEVICE_UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES, "uniformBufferStandardLayout"),
    (Type::PHYSICAL_DEVICE_VARIABLE_POINTERS_FEATURES, "variablePointersStorageBuffer variablePointers"),
    (Type::PHYSICAL_DEVICE_VERTEX_ATTRIBUTE_DIVISOR_FEATURES_KHR, "vertexAttributeInstanceRateDivisor
        vertexAttributeInstanceRateZeroDivisor"),
    (Type::PHYSICAL_DEVICE_VERTEX_INPUT_DYNAMIC_STATE_FEATURES_EXT, "vertexInputDynamicState"),
    (Type::PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess
        storagePushConstant16 storageInputOutput16 multiview multiviewGeometryShader multiviewTessellationShader
        variablePointersStorageBuffer variablePointers protectedMemory samplerYcbcrConversion shaderDrawParameters"),
    (Type::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, "samplerMirrorClampToEdge drawIndirectCount storageBuffer8BitAccess
        uniformAndStorageBuffer8BitAccess storagePushConstant8 shaderBufferInt64Atomics shaderSharedInt64Atomics
        shaderFloat16 shaderInt8 descriptorIndexing shaderInputAttachmentArrayDynamicIndexing
        shaderUniformTexelBufferArrayDynamicIndexing shaderStorageTexelBufferArrayDynamicIndexing
        shaderUniformBufferArrayNonUniformIndexing shaderSampledImageArrayNonUniformIndexing
        shaderStorageBufferArrayNonUniformIndexing shaderStorageImageArrayNonUniformIndexing
        shaderInputAttachmentArrayNonUniformIndexing shaderUniformTexelBufferArrayNonUniformIndexing
        shaderStorageTexelBufferArrayNonUniformIndexing descriptorBindingUniformBufferUpdateAfterBind
        descriptorBindingSampledImageUpdateAfterBind descriptorBindingStorageImageUpdateAfterBind
        descriptorBindingStorageBufferUpdateAfterBind descriptorBindingUniformTexelBufferUpdateAfterBind
        descriptorBindingStorageTexelBufferUpdateAfterBind descriptorBindingUpdateUnusedWhilePending
        descriptorBindingPartiallyBound descriptorBindingVariableDescriptorCount runtimeDescriptorArray
        samplerFilterMinmax scalarBlockLayout imagelessFramebuffer uniformBufferStandardLayout
        shaderSubgroupExtendedTypes separateDepthStencilLayouts hostQueryReset timelineSemaphore bufferDeviceAddress
        bufferDeviceAddressCaptureReplay bufferDeviceAddressMultiDevice vulkanMemoryModel vulkanMemoryModelDeviceScope
        vulkanMemoryModelAvailabilityVisibilityChains shaderOutputViewportIndex shaderOutputLayer
        subgroupBroadcastDynamicId"),
    (Type::PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, "robustImageAccess inlineUniformBlock
        descriptorBindingInlineUniformBlockUpdateAfterBind pipelineCreationCacheControl privateData
        shaderDemoteToHelperInvocation shaderTerminateInvocation subgroupSizeControl computeFullSubgroups
        synchronization2 textureCompressionASTC_HDR shaderZeroInitializeWorkgroupMemory dynamicRendering
        shaderIntegerDotProduct maintenance4"),
    (newer::PHYSICAL_DEVICE_VULKAN_1_4_FEATURES, "globalPriorityQuery shaderSubgroupRotate shaderSubgroupRotateClustered
        shaderFloatControls2 shaderExpectAssume rectangularLines bresenhamLines smoothLines stippledRectangularLines
        stippledBresenhamLines stippledSmoothLines vertexAttributeInstanceRateDivisor
        vertexAttributeInstanceRateZeroDivisor indexTypeUint8 dynamicRenderingLocalRead maintenance5 maintenance6
        pipelineProtectedAccess pipelineRobustness hostImageCopy pushDescriptor"),
    (Type::PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES, "vulkanMemoryModel vulkanMemoryModelDeviceScope
        vulkanMemoryModelAvailabilityVisibilityChains"),
    (Type::PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR, "workgroupMemoryExplicitLayout
        workgroupMemoryExplicitLayoutScalarBlockLayout workgroupMemoryExplicitLayout8BitAccess
        workgroupMemoryExplicitLayout16BitAccess"),
    (Type::PHYSICAL_DEVICE_YCBCR_2_PLANE_444_FORMATS_FEATURES_EXT, "ycbcr2plane444Formats"),
    (Type::PHYSICAL_DEVICE_YCBCR_IMAGE_ARRAYS_FEATURES_EXT, "ycbcrImageArrays"),
    (newer::PHYSICAL_DEVICE_ZERO_INITIALIZE_DEVICE_MEMORY_FEATURES_EXT, "zeroInitializeDeviceMemory"),
    (Type::PHYSICAL_DEVICE_ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES, "shaderZeroInitializeWorkgroupMemory"),
];
