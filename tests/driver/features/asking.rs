//! Asks the device for its features, with names that do not come from the driver: `ash`'s, and for newer structures
//! the specification's.

use crate::harness::*;
use std::collections::BTreeMap;

/// The type and the members of each feature structure that is newer than `ash`.
#[rustfmt::skip]
const NEWER_STRUCTURES: &[(i32, &str)] = &[
    (55, "globalPriorityQuery shaderSubgroupRotate shaderSubgroupRotateClustered shaderFloatControls2 shaderExpectAssume
        rectangularLines bresenhamLines smoothLines stippledRectangularLines stippledBresenhamLines stippledSmoothLines
        vertexAttributeInstanceRateDivisor vertexAttributeInstanceRateZeroDivisor indexTypeUint8
        dynamicRenderingLocalRead maintenance5 maintenance6 pipelineProtectedAccess pipelineRobustness hostImageCopy
        pushDescriptor"),
    (1000318006, "deviceAddressCommands"),
    (1000361000, "presentModeFifoLatestReady"),
    (1000141000, "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix"),
    (1000135009, "descriptorHeap descriptorHeapCaptureReplay"),
    (1000387000, "shaderUntypedPointers"),
    (1000479002, "presentId2"),
    (1000480001, "presentWait2"),
    (1000483000, "pipelineBinaries"),
    (1000495000, "legacyVertexAttributes"),
    (1000527000, "unifiedImageLayouts unifiedImageLayoutsVideo"),
    (1000549000, "indirectMemoryCopy indirectMemoryToImageCopy"),
    (1000572000, "deviceGeneratedCommands dynamicGeneratedPipelineLayout"),
    (1000558000, "shaderRelaxedExtendedInstruction"),
    (1000562000, "maintenance7"),
    (1000564000, "shaderReplicatedComposites"),
    (1000567000, "shaderFloat8 shaderFloat8CooperativeMatrix"),
    (1000574000, "maintenance8"),
    (1000584000, "maintenance9"),
    (1000616000, "multisampledRenderToSwapchain"),
    (1000593000, "cooperativeMatrixWorkgroupScope cooperativeMatrixFlexibleDimensions cooperativeMatrixReductions
        cooperativeMatrixConversions cooperativeMatrixPerElementOperations cooperativeMatrixTensorAddressing
        cooperativeMatrixBlockLoads"),
    (1000620000, "zeroInitializeDeviceMemory"),
    (1000630000, "maintenance10"),
    (1000657000, "maintenance11"),
    (1000678000, "primitiveRestartIndex"),
];

/// A structure's type, and the names of its members in order.
struct Structure {
    s_type: vk::StructureType,
    members: Vec<String>,
}

macro_rules! structures_of_ash {
    ($($name:ident)*) => {
        vec![$(structure(vk::$name::default())),*]
    };
}

fn structures() -> Vec<Structure> {
    let mut structures = structures_of_ash! {
        PhysicalDeviceFeatures2
        PhysicalDevice16BitStorageFeatures
        PhysicalDevice4444FormatsFeaturesEXT
        PhysicalDevice8BitStorageFeatures
        PhysicalDeviceAccelerationStructureFeaturesKHR
        PhysicalDeviceAttachmentFeedbackLoopDynamicStateFeaturesEXT
        PhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT
        PhysicalDeviceBlendOperationAdvancedFeaturesEXT
        PhysicalDeviceBorderColorSwizzleFeaturesEXT
        PhysicalDeviceBufferDeviceAddressFeatures
        PhysicalDeviceColorWriteEnableFeaturesEXT
        PhysicalDeviceComputeShaderDerivativesFeaturesNV
        PhysicalDeviceConditionalRenderingFeaturesEXT
        PhysicalDeviceCooperativeMatrixFeaturesKHR
        PhysicalDeviceCustomBorderColorFeaturesEXT
        PhysicalDeviceDepthBiasControlFeaturesEXT
        PhysicalDeviceDepthClampZeroOneFeaturesEXT
        PhysicalDeviceDepthClipControlFeaturesEXT
        PhysicalDeviceDepthClipEnableFeaturesEXT
        PhysicalDeviceDescriptorBufferFeaturesEXT
        PhysicalDeviceDescriptorIndexingFeatures
        PhysicalDeviceDynamicRenderingFeatures
        PhysicalDeviceDynamicRenderingLocalReadFeaturesKHR
        PhysicalDeviceDynamicRenderingUnusedAttachmentsFeaturesEXT
        PhysicalDeviceExtendedDynamicState2FeaturesEXT
        PhysicalDeviceExtendedDynamicState3FeaturesEXT
        PhysicalDeviceExtendedDynamicStateFeaturesEXT
        PhysicalDeviceFaultFeaturesEXT
        PhysicalDeviceFragmentShaderBarycentricFeaturesKHR
        PhysicalDeviceFragmentShaderInterlockFeaturesEXT
        PhysicalDeviceFragmentShadingRateFeaturesKHR
        PhysicalDeviceGlobalPriorityQueryFeaturesKHR
        PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT
        PhysicalDeviceHostImageCopyFeaturesEXT
        PhysicalDeviceHostQueryResetFeatures
        PhysicalDeviceImage2DViewOf3DFeaturesEXT
        PhysicalDeviceImageRobustnessFeatures
        PhysicalDeviceImageSlicedViewOf3DFeaturesEXT
        PhysicalDeviceImageViewMinLodFeaturesEXT
        PhysicalDeviceImagelessFramebufferFeatures
        PhysicalDeviceIndexTypeUint8FeaturesKHR
        PhysicalDeviceInlineUniformBlockFeatures
        PhysicalDeviceLineRasterizationFeaturesKHR
        PhysicalDeviceMaintenance4Features
        PhysicalDeviceMaintenance5FeaturesKHR
        PhysicalDeviceMaintenance6FeaturesKHR
        PhysicalDeviceMemoryPriorityFeaturesEXT
        PhysicalDeviceMeshShaderFeaturesEXT
        PhysicalDeviceMultiDrawFeaturesEXT
        PhysicalDeviceMultisampledRenderToSingleSampledFeaturesEXT
        PhysicalDeviceMultiviewFeatures
        PhysicalDeviceMutableDescriptorTypeFeaturesEXT
        PhysicalDeviceNestedCommandBufferFeaturesEXT
        PhysicalDeviceNonSeamlessCubeMapFeaturesEXT
        PhysicalDevicePageableDeviceLocalMemoryFeaturesEXT
        PhysicalDevicePipelineCreationCacheControlFeatures
        PhysicalDevicePipelineExecutablePropertiesFeaturesKHR
        PhysicalDevicePipelineLibraryGroupHandlesFeaturesEXT
        PhysicalDevicePipelineProtectedAccessFeaturesEXT
        PhysicalDevicePipelineRobustnessFeaturesEXT
        PhysicalDevicePresentIdFeaturesKHR
        PhysicalDevicePresentWaitFeaturesKHR
        PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT
        PhysicalDevicePrimitivesGeneratedQueryFeaturesEXT
        PhysicalDevicePrivateDataFeatures
        PhysicalDeviceProtectedMemoryFeatures
        PhysicalDeviceProvokingVertexFeaturesEXT
        PhysicalDeviceRasterizationOrderAttachmentAccessFeaturesEXT
        PhysicalDeviceRayQueryFeaturesKHR
        PhysicalDeviceRayTracingMaintenance1FeaturesKHR
        PhysicalDeviceRayTracingPipelineFeaturesKHR
        PhysicalDeviceRayTracingPositionFetchFeaturesKHR
        PhysicalDeviceRobustness2FeaturesEXT
        PhysicalDeviceSamplerYcbcrConversionFeatures
        PhysicalDeviceScalarBlockLayoutFeatures
        PhysicalDeviceSeparateDepthStencilLayoutsFeatures
        PhysicalDeviceShaderAtomicFloat2FeaturesEXT
        PhysicalDeviceShaderAtomicFloatFeaturesEXT
        PhysicalDeviceShaderAtomicInt64Features
        PhysicalDeviceShaderClockFeaturesKHR
        PhysicalDeviceShaderDemoteToHelperInvocationFeatures
        PhysicalDeviceShaderDrawParametersFeatures
        PhysicalDeviceShaderExpectAssumeFeaturesKHR
        PhysicalDeviceShaderFloat16Int8Features
        PhysicalDeviceShaderFloatControls2FeaturesKHR
        PhysicalDeviceShaderImageAtomicInt64FeaturesEXT
        PhysicalDeviceShaderIntegerDotProductFeatures
        PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR
        PhysicalDeviceShaderObjectFeaturesEXT
        PhysicalDeviceShaderQuadControlFeaturesKHR
        PhysicalDeviceShaderSubgroupExtendedTypesFeatures
        PhysicalDeviceShaderSubgroupRotateFeaturesKHR
        PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR
        PhysicalDeviceShaderTerminateInvocationFeatures
        PhysicalDeviceSubgroupSizeControlFeatures
        PhysicalDeviceSwapchainMaintenance1FeaturesEXT
        PhysicalDeviceSynchronization2Features
        PhysicalDeviceTexelBufferAlignmentFeaturesEXT
        PhysicalDeviceTextureCompressionASTCHDRFeatures
        PhysicalDeviceTimelineSemaphoreFeatures
        PhysicalDeviceTransformFeedbackFeaturesEXT
        PhysicalDeviceUniformBufferStandardLayoutFeatures
        PhysicalDeviceVariablePointersFeatures
        PhysicalDeviceVertexAttributeDivisorFeaturesKHR
        PhysicalDeviceVertexInputDynamicStateFeaturesEXT
        PhysicalDeviceVulkan11Features
        PhysicalDeviceVulkan12Features
        PhysicalDeviceVulkan13Features
        PhysicalDeviceVulkanMemoryModelFeatures
        PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR
        PhysicalDeviceYcbcr2Plane444FormatsFeaturesEXT
        PhysicalDeviceYcbcrImageArraysFeaturesEXT
        PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures
    };
    for &(s_type, members) in NEWER_STRUCTURES {
        let members = members.split_whitespace().map(str::to_owned).collect();
        structures.push(Structure { s_type: vk::StructureType::from_raw(s_type), members });
    }
    structures
}

fn structure<T: vk::TaggedStructure + std::fmt::Debug>(cleared: T) -> Structure {
    let text = format!("{cleared:#?}");
    let members = text.lines().filter_map(|line| line.trim().strip_suffix(": 0,"));
    Structure { s_type: T::STRUCTURE_TYPE, members: members.map(specification_name).collect() }
}

/// Turns `shader_float64` into `shaderFloat64`.
fn specification_name(field: &str) -> String {
    const IN_CAPITALS: [&str; 6] = ["etc2", "astc_ldr", "astc_hdr", "bc", "a4r4g4b4", "a4b4g4r4"];
    let ending = IN_CAPITALS.into_iter().find(|ending| field.ends_with(&format!("_{ending}"))).unwrap_or_default();
    let mut words = field[..field.len() - ending.len()].split_terminator('_');
    let mut name = words.next().unwrap().to_owned();
    for word in words {
        name += &word[..1].to_uppercase();
        name += &word[1..];
    }
    name + &ending.to_uppercase()
}

/// The values that the device writes into a structure of this type. There are none if it does not know the type.
fn ask(gpu: &Gpu, s_type: vk::StructureType) -> Vec<bool> {
    const UNWRITTEN: vk::Bool32 = 0xdead;
    #[repr(C)]
    struct Answer(vk::BaseOutStructure<'static>, [vk::Bool32; 64]);
    let mut answer = Answer(vk::BaseOutStructure { s_type, ..Default::default() }, [UNWRITTEN; 64]);
    let mut chained = vk::PhysicalDeviceFeatures2 { p_next: (&raw mut answer).cast(), ..Default::default() };
    let head = if s_type == chained.s_type { chained.p_next.cast() } else { &raw mut chained };
    vulkan!((gpu.instance.fp_v1_1().get_physical_device_features2)(gpu.physical, head));
    answer.1.into_iter().take_while(|&value| value != UNWRITTEN).map(|value| value == vk::TRUE).collect()
}

/// Every feature that the device knows of, and whether it is supported.
pub fn features(gpu: &Gpu) -> BTreeMap<String, bool> {
    let mut features = BTreeMap::new();
    for Structure { s_type, members } in structures() {
        let values = ask(gpu, s_type);
        assert!(values.is_empty() || values.len() == members.len(), "{s_type:?} has {} members", members.len());
        for (name, value) in members.into_iter().zip(values) {
            let elsewhere = features.insert(name.clone(), value);
            assert!(elsewhere.is_none_or(|elsewhere| elsewhere == value), "two structures differ on {name}");
        }
    }
    features
}

#[test]
fn the_device_fills_no_structure_that_these_lists_lack() {
    let gpu = Gpu::unvalidated();
    let listed: Vec<_> = structures().iter().map(|structure| structure.s_type).collect();
    // Each extension has a block of a thousand numbers, and uses the first few.
    let of_extensions =
        (0..1000).flat_map(|extension| (0..32).map(move |offset| 1_000_000_000 + 1000 * extension + offset));
    for s_type in (0..100).chain(of_extensions).map(vk::StructureType::from_raw) {
        assert!(listed.contains(&s_type) || ask(&gpu, s_type).is_empty(), "{s_type:?} is not listed");
    }
}
