//! The capabilities that a module may declare.

use rspirv::spirv::Capability::{self, *};

#[rustfmt::skip]
const SUPPORTED: &[Capability] = &[
    Matrix, Shader, Geometry, Tessellation, Float16, Float64, Int8, Int16, Int64, Int64Atomics, Int64ImageEXT,
    TessellationPointSize, GeometryPointSize, GeometryStreams, TransformFeedback, MultiViewport, MultiView, DeviceGroup,
    ShaderLayer, ShaderViewportIndex, ShaderViewportIndexLayerEXT, ClipDistance, CullDistance, DrawParameters,
    SampleRateShading, InterpolationFunction, DerivativeControl, InputAttachment, StencilExportEXT,
    SampleMaskPostDepthCoverage, DemoteToHelperInvocation, FragmentShaderSampleInterlockEXT,
    FragmentShaderPixelInterlockEXT, FragmentBarycentricKHR, FragmentFullyCoveredEXT, FragmentShadingRateKHR,
    MeshShadingEXT,
    ImageGatherExtended, StorageImageMultisample, ImageCubeArray, SampledCubeArray, Sampled1D, Image1D, SampledBuffer,
    ImageBuffer, ImageMSArray, StorageImageExtendedFormats, ImageQuery, MinLod, StorageImageReadWithoutFormat,
    StorageImageWriteWithoutFormat, SparseResidency,
    UniformBufferArrayDynamicIndexing, SampledImageArrayDynamicIndexing, StorageBufferArrayDynamicIndexing,
    StorageImageArrayDynamicIndexing, InputAttachmentArrayDynamicIndexing, UniformTexelBufferArrayDynamicIndexing,
    StorageTexelBufferArrayDynamicIndexing, ShaderNonUniform, RuntimeDescriptorArray,
    UniformBufferArrayNonUniformIndexing, SampledImageArrayNonUniformIndexing, StorageBufferArrayNonUniformIndexing,
    StorageImageArrayNonUniformIndexing, InputAttachmentArrayNonUniformIndexing,
    UniformTexelBufferArrayNonUniformIndexing, StorageTexelBufferArrayNonUniformIndexing,
    StorageBuffer16BitAccess, UniformAndStorageBuffer16BitAccess, StoragePushConstant16, StorageInputOutput16,
    StorageBuffer8BitAccess, UniformAndStorageBuffer8BitAccess, StoragePushConstant8, VariablePointersStorageBuffer,
    VariablePointers, PhysicalStorageBufferAddresses, VulkanMemoryModel, VulkanMemoryModelDeviceScope,
    WorkgroupMemoryExplicitLayoutKHR, WorkgroupMemoryExplicitLayout8BitAccessKHR,
    WorkgroupMemoryExplicitLayout16BitAccessKHR,
    GroupNonUniform, GroupNonUniformVote, GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative, GroupNonUniformClustered, GroupNonUniformQuad, GroupNonUniformRotateKHR,
    SubgroupBallotKHR, SubgroupVoteKHR, QuadControlKHR,
    DenormPreserve, DenormFlushToZero, SignedZeroInfNanPreserve, RoundingModeRTE, RoundingModeRTZ, FloatControls2,
    AtomicFloat32AddEXT, AtomicFloat64AddEXT, AtomicFloat32MinMaxEXT, AtomicFloat64MinMaxEXT, DotProduct,
    DotProductInputAll, DotProductInput4x8Bit, DotProductInput4x8BitPacked, ShaderClockKHR, ExpectAssumeKHR,
    ReplicatedCompositesEXT, ComputeDerivativeGroupQuadsKHR, ComputeDerivativeGroupLinearKHR,
    RayQueryKHR, RayTracingKHR, RayTraversalPrimitiveCullingKHR, RayCullMaskKHR, RayTracingPositionFetchKHR,
    RayQueryPositionFetchKHR,
    UntypedPointersKHR, BFloat16TypeKHR, BFloat16DotProductKHR, Float8EXT,
    CooperativeMatrixKHR, BFloat16CooperativeMatrixKHR, Float8CooperativeMatrixEXT, CooperativeMatrixReductionsNV,
    CooperativeMatrixConversionsNV, CooperativeMatrixPerElementOperationsNV, CooperativeMatrixTensorAddressingNV,
    CooperativeMatrixBlockLoadsNV, TensorAddressingNV,
    DescriptorHeapEXT,
];

/// Compilers declare these beside others without using them. An instruction that does use one is refused.
const HARMLESS: &[Capability] = &[Linkage, AtomicFloat16AddEXT, AtomicFloat16MinMaxEXT];

pub fn check(number: u32) -> super::Result<()> {
    match Capability::from_u32(number) {
        Some(capability) if SUPPORTED.contains(&capability) || HARMLESS.contains(&capability) => Ok(()),
        Some(capability) => super::refuse!("the capability {capability:?} is not supported"),
        None => super::refuse!("unknown capability {number}"),
    }
}
