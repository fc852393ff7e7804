//! All the state of a draw. A pipeline is shaders plus a list of changes to it, and so is a dynamic-state command.

pub use crate::routine::pixel::{AdvancedBlend, BlendEquation, SamplePositions, StencilOps};
pub use crate::routine::stages::VertexAttribute;

use super::pass::{Aspect, MAX_COLOR_TARGETS};
use super::shading_rate::PipelineRate;
use crate::resource::Span;
use ash::vk;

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

/// What is made from a piece of state, and so must be made again when it changes.
#[derive(Clone, Copy)]
pub(super) enum Scope {
    /// Nothing: each draw reads it.
    Draw,
    Buffers,
    Constants,
    /// The pipeline, and the constants too.
    Code,
}

macro_rules! same_code {
    (Code, $own:expr, $other:expr) => {
        $own == $other
    };
    ($scope:ident, $own:expr, $other:expr) => {
        true
    };
}

macro_rules! state {
    (
        whole { $($(#[$doc:meta])* $scope:ident $variant:ident $field:ident: $type:ty = $default:expr,)* }
        indexed { $($(#[$each_doc:meta])* $each_scope:ident $each_variant:ident $each_field:ident: [$each:ty; $count:expr] = $each_default:expr,)* }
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

        impl StateChange {
            pub(super) fn scope(&self) -> Scope {
                match self {
                    $(StateChange::$variant(_) => Scope::$scope,)*
                    $(StateChange::$each_variant(..) => Scope::$each_scope,)*
                }
            }
        }

        impl GraphicsState {
            /// Whether the same routines and fixed stages serve both.
            pub(super) fn has_same_code(&self, other: &GraphicsState) -> bool {
                $(same_code!($scope, self.$field, other.$field))&&* && $(same_code!($each_scope, self.$each_field, other.$each_field))&&*
            }

            pub(super) fn apply(&mut self, change: &StateChange) {
                match change {
                    $(StateChange::$variant(value) => self.$field.clone_from(value),)*
                    $(StateChange::$each_variant(index, value) => {
                        if let Some(element) = self.$each_field.get_mut(*index) {
                            element.clone_from(value);
                        }
                    })*
                }
            }
        }
    };
}

state! {
    whole {
        Code VertexInput attributes: Vec<VertexAttribute> = Vec::new(),
        /// Whether the command buffer has bound more than 2 GiB of a vertex buffer.
        Code LargeVertexBuffers has_large_vertex_buffers: bool = false,
        /// The indices, and the bytes of each.
        Draw IndexBuffer index_buffer: (Span, u32) = (Span::default(), 4),
        Code Topology topology: vk::PrimitiveTopology = vk::PrimitiveTopology::TRIANGLE_LIST,
        Draw PrimitiveRestart primitive_restart: bool = false,
        Draw RestartIndex restart_index: u32 = u32::MAX,
        Code PatchControlPoints patch_control_points: u32 = 1,
        Code DomainOriginLowerLeft domain_origin_lower_left: bool = false,
        Constants ViewportCount viewport_count: u32 = 1,
        Code NegativeOneToOne negative_one_to_one: bool = false,
        Code RasterizerDiscard rasterizer_discard: bool = false,
        Code RasterizationStream rasterization_stream: u32 = 0,
        Code DepthClamp depth_clamp: bool = false,
        /// Where it is not given, it is the opposite of `depth_clamp`.
        Code DepthClip depth_clip: Option<bool> = None,
        Code PolygonMode polygon_mode: vk::PolygonMode = vk::PolygonMode::FILL,
        Code CullMode cull_mode: vk::CullModeFlags = vk::CullModeFlags::NONE,
        Code FrontFace front_face: vk::FrontFace = vk::FrontFace::COUNTER_CLOCKWISE,
        Code ProvokingLast provoking_last: bool = false,
        Code ConservativeMode conservative_mode: vk::ConservativeRasterizationModeEXT = Default::default(),
        /// In pixels.
        Code ExtraOverestimation extra_overestimation: f32 = 0.0,
        Code DepthBiasEnable depth_bias_enable: bool = false,
        Constants DepthBias depth_bias: DepthBias = DepthBias::default(),
        Constants LineWidth line_width: f32 = 1.0,
        Code LineMode line_mode: vk::LineRasterizationModeKHR = vk::LineRasterizationModeKHR::DEFAULT,
        Code LineStippleEnable line_stipple_enable: bool = false,
        /// The factor and the pattern.
        Constants LineStipple line_stipple: (u32, u16) = (1, u16::MAX),
        Code Samples samples: u32 = 1,
        Code SampleLocationsEnable sample_locations_enable: bool = false,
        Code SampleLocations sample_locations: SamplePositions = SamplePositions::default(),
        Code SampleMask sample_mask: u32 = u32::MAX,
        /// `minSampleShading`. It is 0 only where sample shading is off.
        Code SampleShading sample_shading: f32 = 0.0,
        Code ShadingRate shading_rate: PipelineRate = PipelineRate::default(),
        Code AlphaToCoverage alpha_to_coverage: bool = false,
        Code AlphaToOne alpha_to_one: bool = false,
        Code DepthTest depth_test: bool = false,
        Code DepthWrite depth_write: bool = false,
        Code DepthCompare depth_compare: vk::CompareOp = vk::CompareOp::ALWAYS,
        Code DepthBoundsTest depth_bounds_test: bool = false,
        Constants DepthBounds depth_bounds: [f32; 2] = [0.0, 1.0],
        Code StencilTest stencil_test: bool = false,
        Code LogicOpEnable logic_op_enable: bool = false,
        Code LogicOp logic_op: vk::LogicOp = vk::LogicOp::COPY,
        Constants BlendConstants blend_constants: [f32; 4] = [0.0; 4],
        /// The input attachment indices under which the fragment shader reads what is being rendered to.
        Code InputIndices input_indices: Vec<(Option<u32>, Aspect)> = Vec::new(),
        /// Whether such reads see all earlier fragments without a barrier.
        Code OrderedColor ordered_color: bool = false,
        Code OrderedDepthStencil ordered_depth_stencil: bool = false,
        /// For each colour attachment, the output location that is written to it, or `VK_ATTACHMENT_UNUSED`.
        Code ColorLocations color_locations: [u32; MAX_COLOR_TARGETS] = [0, 1, 2, 3, 4, 5, 6, 7],
    }
    indexed {
        Buffers VertexBuffer vertex_buffers: [Span; MAX_VERTEX_BUFFERS] = Span::default(),
        Buffers VertexStride vertex_strides: [u32; MAX_VERTEX_BUFFERS] = 0,
        Constants Viewport viewports: [vk::Viewport; MAX_VIEWPORTS] = vk::Viewport::default(),
        Constants Scissor scissors: [vk::Rect2D; MAX_VIEWPORTS] = vk::Rect2D::default(),
        /// Front, then back, as are the next three.
        Code StencilOps stencil_ops: [StencilOps; 2] = StencilOps::default(),
        Constants StencilCompareMask stencil_compare_masks: [u32; 2] = 0,
        Constants StencilWriteMask stencil_write_masks: [u32; 2] = 0,
        Constants StencilReference stencil_references: [u32; 2] = 0,
        Code BlendEnable blend_enables: [bool; MAX_COLOR_TARGETS] = false,
        Code BlendEquation blend_equations: [BlendEquation; MAX_COLOR_TARGETS] = BlendEquation::default(),
        Code ColorWriteMask color_write_masks: [vk::ColorComponentFlags; MAX_COLOR_TARGETS] = vk::ColorComponentFlags::RGBA,
        Code ColorWriteEnable color_write_enables: [bool; MAX_COLOR_TARGETS] = true,
        Draw FeedbackBuffer feedback_buffers: [Span; MAX_FEEDBACK_BUFFERS] = Span::default(),
    }
}

impl GraphicsState {
    /// Many programs, and all that come through Zink, leave the bias enabled with nothing in it.
    pub fn effective_depth_bias(&self) -> Option<DepthBias> {
        let is_empty = self.depth_bias.slope == 0.0 && self.depth_bias.constant == 0.0;
        (self.depth_bias_enable && !is_empty).then_some(self.depth_bias)
    }
}

/// Binding an index buffer also makes its type's largest index the one that restarts.
pub fn bind_index_buffer(indices: Span, kind: vk::IndexType) -> [StateChange; 2] {
    let bytes = match kind {
        vk::IndexType::UINT8_KHR => 1,
        vk::IndexType::UINT16 => 2,
        _ => 4,
    };
    [StateChange::IndexBuffer((indices, bytes)), StateChange::RestartIndex(u32::MAX >> (32 - 8 * bytes))]
}
