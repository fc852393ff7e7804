//! A pipeline is programs plus the changes that binding it makes to the state. So is a library, and linking joins them.

use super::binary::PipelineBinary;
use super::executable::Executable;
use crate::name::Name;
use crate::ray::pipeline::RayPipeline;
use crate::render::StateChange;
use crate::routine::Program;
use crate::runtime::RoutineStore;
use crate::spirv::{BindPoint, PerStage, ShaderStage};
use ash::vk::DynamicState as Dynamic;
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};

#[derive(Default)]
pub struct Pipeline {
    pub bind_point: BindPoint,
    programs: PerStage<Option<Arc<Program>>>,
    pub changes: Vec<StateChange>,
    /// A ray tracing pipeline has this in place of programs and changes.
    pub rays: Option<Arc<RayPipeline>>,
    pub name: Name,
    /// The binaries of its own shaders, until the application has taken and released them.
    pub captured: Mutex<Vec<Arc<PipelineBinary>>>,
    /// The routines that came with its binaries. Its programs refer to them weakly.
    pub routines: Vec<Arc<RoutineStore>>,
    executables: OnceLock<Vec<Executable>>,
}

impl Pipeline {
    pub fn of_rays(rays: RayPipeline) -> Pipeline {
        Pipeline { bind_point: BindPoint::RayTracing, rays: Some(Arc::new(rays)), ..Pipeline::default() }
    }

    pub fn set_program(&mut self, program: Arc<Program>) {
        let stage = program.shader.stage;
        self.bind_point = stage.bind_point();
        self.programs[stage] = Some(program);
    }

    /// Pipelines that are linked from one library share its programs, which keep the name that was given last.
    pub fn set_name(&self, name: &str) {
        self.name.set(name);
        for program in self.programs() {
            program.pipeline_name.set(name);
        }
    }

    pub fn has(&self, stage: ShaderStage) -> bool {
        self.programs[stage].is_some()
    }

    pub fn programs(&self) -> impl Iterator<Item = &Arc<Program>> {
        self.programs.0.iter().flatten().chain(self.rays.iter().flat_map(|rays| &rays.programs))
    }

    /// One for each program. They are compiled when this is first called.
    pub fn executables(&self) -> &[Executable] {
        self.executables.get_or_init(|| self.programs().map(Executable::new).collect())
    }

    /// Each stage that binding this pipeline sets or clears.
    pub fn stages(&self) -> impl Iterator<Item = (ShaderStage, Option<&Arc<Program>>)> {
        self.bind_point.stages().iter().map(|&stage| (stage, self.programs[stage].as_ref()))
    }

    pub fn link(&mut self, library: &Pipeline) {
        for (own, other) in self.programs.0.iter_mut().zip(&library.programs.0) {
            *own = own.take().or_else(|| other.clone());
        }
        self.changes.extend_from_slice(&library.changes);
    }

    /// Takes the changes that no dynamic state overrides.
    pub fn add_static(&mut self, changes: Vec<StateChange>, dynamic: &[Dynamic]) {
        let is_static = |change: &StateChange| !overriding(change).iter().any(|state| dynamic.contains(state));
        self.changes.extend(changes.into_iter().filter(is_static));
    }

    /// Whether rasterization is off whatever the dynamic state is.
    pub fn always_discards(&self) -> bool {
        self.changes.iter().any(|change| matches!(change, StateChange::RasterizerDiscard(true)))
    }
}

fn overriding(change: &StateChange) -> &'static [Dynamic] {
    macro_rules! table {
        ($($variant:ident: $($state:ident)*,)*) => {
            match change { $(StateChange::$variant(..) => &[$(Dynamic::$state),*],)* _ => &[] }
        };
    }
    if matches!(change, StateChange::BlendEquation(_, equation) if equation.advanced.is_some()) {
        return &[Dynamic::COLOR_BLEND_ADVANCED_EXT];
    }
    table! {
        VertexInput: VERTEX_INPUT_EXT,
        VertexStride: VERTEX_INPUT_EXT VERTEX_INPUT_BINDING_STRIDE,
        Topology: PRIMITIVE_TOPOLOGY,
        PrimitiveRestart: PRIMITIVE_RESTART_ENABLE,
        PatchControlPoints: PATCH_CONTROL_POINTS_EXT,
        DomainOriginLowerLeft: TESSELLATION_DOMAIN_ORIGIN_EXT,
        ViewportCount: VIEWPORT_WITH_COUNT,
        NegativeOneToOne: DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT,
        RasterizerDiscard: RASTERIZER_DISCARD_ENABLE,
        RasterizationStream: RASTERIZATION_STREAM_EXT,
        DepthClamp: DEPTH_CLAMP_ENABLE_EXT,
        DepthClip: DEPTH_CLIP_ENABLE_EXT,
        PolygonMode: POLYGON_MODE_EXT,
        CullMode: CULL_MODE,
        FrontFace: FRONT_FACE,
        ProvokingLast: PROVOKING_VERTEX_MODE_EXT,
        ConservativeMode: CONSERVATIVE_RASTERIZATION_MODE_EXT,
        ExtraOverestimation: EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT,
        DepthBiasEnable: DEPTH_BIAS_ENABLE,
        DepthBias: DEPTH_BIAS,
        LineWidth: LINE_WIDTH,
        LineMode: LINE_RASTERIZATION_MODE_EXT,
        LineStippleEnable: LINE_STIPPLE_ENABLE_EXT,
        LineStipple: LINE_STIPPLE_KHR,
        Samples: RASTERIZATION_SAMPLES_EXT,
        SampleLocationsEnable: SAMPLE_LOCATIONS_ENABLE_EXT,
        SampleLocations: SAMPLE_LOCATIONS_EXT,
        SampleMask: SAMPLE_MASK_EXT,
        ShadingRate: FRAGMENT_SHADING_RATE_KHR,
        AlphaToCoverage: ALPHA_TO_COVERAGE_ENABLE_EXT,
        AlphaToOne: ALPHA_TO_ONE_ENABLE_EXT,
        DepthTest: DEPTH_TEST_ENABLE,
        DepthWrite: DEPTH_WRITE_ENABLE,
        DepthCompare: DEPTH_COMPARE_OP,
        DepthBoundsTest: DEPTH_BOUNDS_TEST_ENABLE,
        DepthBounds: DEPTH_BOUNDS,
        StencilTest: STENCIL_TEST_ENABLE,
        StencilOps: STENCIL_OP,
        StencilCompareMask: STENCIL_COMPARE_MASK,
        StencilWriteMask: STENCIL_WRITE_MASK,
        StencilReference: STENCIL_REFERENCE,
        LogicOpEnable: LOGIC_OP_ENABLE_EXT,
        LogicOp: LOGIC_OP_EXT,
        BlendConstants: BLEND_CONSTANTS,
        BlendEnable: COLOR_BLEND_ENABLE_EXT,
        BlendEquation: COLOR_BLEND_EQUATION_EXT,
        ColorWriteMask: COLOR_WRITE_MASK_EXT,
        ColorWriteEnable: COLOR_WRITE_ENABLE_EXT,
    }
}
