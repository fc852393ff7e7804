//! The families of instructions. Each has a file in `emit/`, and an opcode that is in none is handled by itself.

use rspirv::spirv::Op;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    /// Takes composites apart, puts them together, or chooses among their components.
    Composite,
    Conversion,
    Float,
    Derivative,
    /// Integer and logical instructions.
    Integer,
    DotProduct,
    Image,
    /// Gives a residency code beside the texel.
    SparseImage,
    Cooperative,
    /// Makes the layouts and views through which cooperative matrices are loaded and stored.
    Tensor,
    Atomic,
    Subgroup,
    RayQuery,
    /// Has another ray tracing shader run.
    RayCall,
}

impl Family {
    #[rustfmt::skip]
    pub fn of(op: Op) -> Option<Family> {
        use Op::*;
        Some(match op {
            CompositeConstruct | CompositeConstructReplicateEXT | CompositeExtract | CompositeInsert | VectorShuffle
            | VectorExtractDynamic | VectorInsertDynamic | Transpose | Select | Any | All => Family::Composite,

            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert | QuantizeToF16
            | ConvertPtrToU | ConvertUToPtr | Bitcast => Family::Conversion,

            FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | IsNan | IsInf
            | VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
            | OuterProduct | Dot
            | FOrdEqual | FOrdNotEqual | FOrdLessThan | FOrdGreaterThan | FOrdLessThanEqual | FOrdGreaterThanEqual
            | FUnordEqual | FUnordNotEqual | FUnordLessThan | FUnordGreaterThan | FUnordLessThanEqual
            | FUnordGreaterThanEqual => Family::Float,

            DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse
            | FwidthCoarse => Family::Derivative,

            SNegate | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod
            | IAddCarry | ISubBorrow | UMulExtended | SMulExtended
            | LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot
            | IEqual | INotEqual | UGreaterThan | SGreaterThan | UGreaterThanEqual | SGreaterThanEqual
            | ULessThan | SLessThan | ULessThanEqual | SLessThanEqual
            | ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical | BitwiseOr | BitwiseXor | BitwiseAnd | Not
            | BitFieldInsert | BitFieldSExtract | BitFieldUExtract | BitReverse | BitCount => Family::Integer,

            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => Family::DotProduct,

            SampledImage | Image | ImageTexelPointer | UntypedImageTexelPointerEXT | ImageRead | ImageWrite
            | ImageQuerySizeLod | ImageQuerySize | ImageQueryLod | ImageQueryLevels | ImageQuerySamples => Family::Image,
            _ if reads_sampled_image(op) => Family::Image,

            ImageSparseSampleImplicitLod | ImageSparseSampleExplicitLod | ImageSparseSampleDrefImplicitLod
            | ImageSparseSampleDrefExplicitLod | ImageSparseFetch | ImageSparseGather | ImageSparseDrefGather
            | ImageSparseRead => Family::SparseImage,

            CooperativeMatrixLoadKHR | CooperativeMatrixStoreKHR | CooperativeMatrixMulAddKHR
            | CooperativeMatrixLengthKHR | CooperativeMatrixLoadTensorNV | CooperativeMatrixStoreTensorNV
            | CooperativeMatrixConvertNV | CooperativeMatrixTransposeNV | CooperativeMatrixReduceNV
            | CooperativeMatrixPerElementOpNV => Family::Cooperative,

            CreateTensorLayoutNV | TensorLayoutSetBlockSizeNV | TensorLayoutSetDimensionNV | TensorLayoutSetStrideNV
            | TensorLayoutSliceNV | TensorLayoutSetClampValueNV | CreateTensorViewNV | TensorViewSetDimensionNV
            | TensorViewSetStrideNV | TensorViewSetClipNV => Family::Tensor,

            AtomicLoad | AtomicStore | AtomicExchange | AtomicCompareExchange | AtomicIIncrement | AtomicIDecrement
            | AtomicIAdd | AtomicISub | AtomicSMin | AtomicUMin | AtomicSMax | AtomicUMax | AtomicAnd | AtomicOr
            | AtomicXor | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => Family::Atomic,

            GroupNonUniformElect | GroupNonUniformAll | GroupNonUniformAny | GroupNonUniformAllEqual
            | GroupNonUniformBroadcast | GroupNonUniformBroadcastFirst | GroupNonUniformBallot
            | GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract | GroupNonUniformBallotBitCount
            | GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB
            | GroupNonUniformShuffle | GroupNonUniformShuffleXor | GroupNonUniformShuffleUp | GroupNonUniformShuffleDown
            | GroupNonUniformIAdd | GroupNonUniformFAdd | GroupNonUniformIMul | GroupNonUniformFMul
            | GroupNonUniformSMin | GroupNonUniformUMin | GroupNonUniformFMin
            | GroupNonUniformSMax | GroupNonUniformUMax | GroupNonUniformFMax
            | GroupNonUniformBitwiseAnd | GroupNonUniformBitwiseOr | GroupNonUniformBitwiseXor
            | GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr | GroupNonUniformLogicalXor
            | GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap | GroupNonUniformRotateKHR => Family::Subgroup,
            _ if is_unscoped_subgroup_operation(op) => Family::Subgroup,

            RayQueryInitializeKHR | RayQueryProceedKHR | RayQueryConfirmIntersectionKHR | RayQueryTerminateKHR
            | RayQueryGenerateIntersectionKHR | RayQueryGetRayTMinKHR | RayQueryGetRayFlagsKHR
            | RayQueryGetWorldRayOriginKHR | RayQueryGetWorldRayDirectionKHR | RayQueryGetIntersectionTypeKHR
            | RayQueryGetIntersectionTKHR | RayQueryGetIntersectionInstanceCustomIndexKHR
            | RayQueryGetIntersectionInstanceIdKHR | RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
            | RayQueryGetIntersectionGeometryIndexKHR | RayQueryGetIntersectionPrimitiveIndexKHR
            | RayQueryGetIntersectionBarycentricsKHR | RayQueryGetIntersectionFrontFaceKHR
            | RayQueryGetIntersectionCandidateAABBOpaqueKHR | RayQueryGetIntersectionObjectRayOriginKHR
            | RayQueryGetIntersectionObjectRayDirectionKHR | RayQueryGetIntersectionObjectToWorldKHR
            | RayQueryGetIntersectionWorldToObjectKHR
            | RayQueryGetIntersectionTriangleVertexPositionsKHR => Family::RayQuery,

            TraceRayKHR | ExecuteCallableKHR | ReportIntersectionKHR => Family::RayCall,

            _ => return None,
        })
    }

    /// Whether a result follows from the same invocation's operands alone, and nothing else happens.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Family::Composite | Family::Conversion | Family::Float | Family::Integer)
    }
}

pub fn is_atomic(op: Op) -> bool {
    Family::of(op) == Some(Family::Atomic)
}

/// Whether the instruction samples, gathers or fetches, without a residency code.
#[rustfmt::skip]
pub fn reads_sampled_image(op: Op) -> bool {
    use Op::*;
    matches!(op,
        ImageSampleImplicitLod | ImageSampleExplicitLod | ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod
        | ImageSampleProjImplicitLod | ImageSampleProjExplicitLod | ImageSampleProjDrefImplicitLod
        | ImageSampleProjDrefExplicitLod | ImageFetch | ImageGather | ImageDrefGather
    )
}

/// The subgroup operations whose operands do not start with a scope.
#[rustfmt::skip]
pub fn is_unscoped_subgroup_operation(op: Op) -> bool {
    use Op::*;
    matches!(op,
        GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR | SubgroupBallotKHR | SubgroupFirstInvocationKHR
        | SubgroupReadInvocationKHR | SubgroupAllKHR | SubgroupAnyKHR | SubgroupAllEqualKHR
    )
}
