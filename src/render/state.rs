//! All the state of a draw. A pipeline is shaders plus a list of changes to it, and so is a dynamic-state command.

pub use crate::routine::pixel::{AdvancedBlend, BlendEquation, SamplePositions, StencilOps};
pub use crate::routine::stages::VertexAttribute;

use super::Aspect;
use crate::resource::Span;
use ash::vk;

pub const MAX_COLOR_TARGETS: usize = 8;
pub const MAX_VERTEX_BUFFERS: usize = 32;
pub const MAX_VIEWPORTS: usize = 16;
pub const MAX_FEEDBACK_BUFFERS: usize = 4;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct DepthBias {
    pub constant: f32,
    pub clamp: f32,
    pub slope: f32,
    pub representation: vk::DepthBiasRepresentationEXT,
    pub is_exact: bool,
}

macro_rules! state {
    (
        whole { $($(#[$doc:meta])* $variant:ident $field:ident: $type:ty = $default:expr,)* }
        indexed { $($(#[$each_doc:meta])* $each_variant:ident $each_field:ident: [$each:ty; $count:expr] = $each_default:expr,)* }
    ) => {
        #[derive(Clone)]
        pub struct GraphicsState {
            $($(#[$doc])* pub $field: $type,)*
            $($(#[$each_doc])* pub $each_field: [$each; $count],)*
        }

        /// A new value for one field, or for one element of one. An index out of range changes nothing.
        #[derive(Clone)]
        pub enum StateChange {
            $($variant($type),)*
            $($each_variant(usize, $each),)*
        }

        impl Default for GraphicsState {
            fn default() -> GraphicsState {
                GraphicsState { $($field: $default,)* $($each_field: [$each_default; $count],)* }
            }
        }

        impl GraphicsState {
            pub(super) fn apply(&mut self, change: &StateChange) {
                match change {
                    $(StateChange::$variant(value) => self.$field.clone_from(value),)*
                    $(StateChange::$each_variant(index, value) => {
                        self.$each_field.get_mut(*index).into_iter().for_each(|element| element.clone_from(value))
                    })*
                }
            }
        }
    };
}

state! {
    whole {
        VertexInput attributes: Vec<VertexAttribute> = Vec::new(),
        /// The indices, and the bytes of each.
        IndexBuffer index_buffer: (Span, u32) = (Span::default(), 4),
        Topology topology: vk::PrimitiveTopology = vk::PrimitiveTopology::TRIANGLE_LIST,
        PrimitiveRestart primitive_restart: bool = false,
        PatchControlPoints patch_control_points: u32 = 1,
        DomainOriginLowerLeft domain_origin_lower_left: bool = false,
        ViewportCount viewport_count: u32 = 1,
        NegativeOneToOne negative_one_to_one: bool = false,
        RasterizerDiscard rasterizer_discard: bool = false,
        RasterizationStream rasterization_stream: u32 = 0,
        DepthClamp depth_clamp: bool = false,
        /// Where it is not given, it is the opposite of `depth_clamp`.
        DepthClip depth_clip: Option<bool> = None,
        PolygonMode polygon_mode: vk::PolygonMode = vk::PolygonMode::FILL,
        CullMode cull_mode: vk::CullModeFlags = vk::CullModeFlags::NONE,
        FrontFace front_face: vk::FrontFace = vk::FrontFace::COUNTER_CLOCKWISE,
        ProvokingLast provoking_last: bool = false,
        DepthBiasEnable depth_bias_enable: bool = false,
        DepthBias depth_bias: DepthBias = DepthBias::default(),
        LineWidth line_width: f32 = 1.0,
        LineMode line_mode: vk::LineRasterizationModeKHR = vk::LineRasterizationModeKHR::DEFAULT,
        LineStippleEnable line_stipple_enable: bool = false,
        /// The factor and the pattern.
        LineStipple line_stipple: (u32, u16) = (1, u16::MAX),
        Samples samples: u32 = 1,
        SampleLocationsEnable sample_locations_enable: bool = false,
        SampleLocations sample_locations: SamplePositions = SamplePositions::default(),
        SampleMask sample_mask: u32 = u32::MAX,
        /// `minSampleShading`, or 0 where sample shading is off.
        SampleShading sample_shading: f32 = 0.0,
        AlphaToCoverage alpha_to_coverage: bool = false,
        AlphaToOne alpha_to_one: bool = false,
        DepthTest depth_test: bool = false,
        DepthWrite depth_write: bool = false,
        DepthCompare depth_compare: vk::CompareOp = vk::CompareOp::ALWAYS,
        DepthBoundsTest depth_bounds_test: bool = false,
        DepthBounds depth_bounds: [f32; 2] = [0.0, 1.0],
        StencilTest stencil_test: bool = false,
        LogicOpEnable logic_op_enable: bool = false,
        LogicOp logic_op: vk::LogicOp = vk::LogicOp::COPY,
        BlendConstants blend_constants: [f32; 4] = [0.0; 4],
        /// The input attachment indices under which the fragment shader reads what is being rendered to.
        InputIndices input_indices: Vec<(Option<u32>, Aspect)> = Vec::new(),
        /// Whether such reads see all earlier fragments without a barrier.
        OrderedColor ordered_color: bool = false,
        OrderedDepthStencil ordered_depth_stencil: bool = false,
        /// For each colour attachment, the output location that is written to it, or `VK_ATTACHMENT_UNUSED`.
        ColorLocations color_locations: [u32; MAX_COLOR_TARGETS] = [0, 1, 2, 3, 4, 5, 6, 7],
    }
    indexed {
        VertexBuffer vertex_buffers: [Span; MAX_VERTEX_BUFFERS] = Span::default(),
        VertexStride vertex_strides: [u32; MAX_VERTEX_BUFFERS] = 0,
        Viewport viewports: [vk::Viewport; MAX_VIEWPORTS] = vk::Viewport::default(),
        Scissor scissors: [vk::Rect2D; MAX_VIEWPORTS] = vk::Rect2D::default(),
        /// Front, then back, as are the next three.
        StencilOps stencil_ops: [StencilOps; 2] = StencilOps::default(),
        StencilCompareMask stencil_compare_masks: [u32; 2] = 0,
        StencilWriteMask stencil_write_masks: [u32; 2] = 0,
        StencilReference stencil_references: [u32; 2] = 0,
        BlendEnable blend_enables: [bool; MAX_COLOR_TARGETS] = false,
        BlendEquation blend_equations: [BlendEquation; MAX_COLOR_TARGETS] = BlendEquation::default(),
        ColorWriteMask color_write_masks: [vk::ColorComponentFlags; MAX_COLOR_TARGETS] = vk::ColorComponentFlags::RGBA,
        ColorWriteEnable color_write_enables: [bool; MAX_COLOR_TARGETS] = true,
        FeedbackBuffer feedback_buffers: [Span; MAX_FEEDBACK_BUFFERS] = Span::default(),
    }
}
