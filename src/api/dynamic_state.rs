//! Commands that set state.

use super::prelude::*;
use super::resources::known_format;
use crate::render::{self, StateChange, StateChange::*, VertexAttribute};

macro_rules! setters {
    ($($name:ident($($argument:ident: $type:ty),*) => $change:expr;)*) => {$(
        pub unsafe fn $name(buffer: vk::CommandBuffer, $($argument: $type),*) {
            buffer.get_mut().push(Command::Change($change));
        }
    )*};
}

setters! {
    cmd_set_primitive_topology(topology: vk::PrimitiveTopology) => Topology(topology);
    cmd_set_primitive_restart_enable(on: vk::Bool32) => PrimitiveRestart(on != 0);
    cmd_set_patch_control_points(count: u32) => PatchControlPoints(count);
    cmd_set_tessellation_domain_origin(origin: vk::TessellationDomainOrigin)
        => DomainOriginLowerLeft(origin == vk::TessellationDomainOrigin::LOWER_LEFT);
    cmd_set_depth_clip_negative_one_to_one(on: vk::Bool32) => NegativeOneToOne(on != 0);
    cmd_set_rasterizer_discard_enable(on: vk::Bool32) => RasterizerDiscard(on != 0);
    cmd_set_rasterization_stream(stream: u32) => RasterizationStream(stream);
    cmd_set_depth_clamp_enable(on: vk::Bool32) => DepthClamp(on != 0);
    cmd_set_depth_clip_enable(on: vk::Bool32) => DepthClip(Some(on != 0));
    cmd_set_polygon_mode(mode: vk::PolygonMode) => PolygonMode(mode);
    cmd_set_cull_mode(mode: vk::CullModeFlags) => CullMode(mode);
    cmd_set_front_face(face: vk::FrontFace) => FrontFace(face);
    cmd_set_provoking_vertex_mode(mode: vk::ProvokingVertexModeEXT)
        => ProvokingLast(mode == vk::ProvokingVertexModeEXT::LAST_VERTEX);
    cmd_set_conservative_rasterization_mode(mode: vk::ConservativeRasterizationModeEXT) => ConservativeMode(mode);
    cmd_set_extra_primitive_overestimation_size(size: f32) => ExtraOverestimation(size);
    cmd_set_depth_bias_enable(on: vk::Bool32) => DepthBiasEnable(on != 0);
    cmd_set_depth_bias(constant: f32, clamp: f32, slope: f32) => DepthBias(render::DepthBias { constant, clamp, slope, ..Default::default() });
    cmd_set_line_width(width: f32) => LineWidth(width);
    cmd_set_line_rasterization_mode(mode: vk::LineRasterizationModeKHR) => LineMode(mode);
    cmd_set_line_stipple_enable(on: vk::Bool32) => LineStippleEnable(on != 0);
    cmd_set_line_stipple(factor: u32, pattern: u16) => LineStipple((factor, pattern));
    cmd_set_rasterization_samples(samples: vk::SampleCountFlags) => Samples(samples.as_raw());
    cmd_set_sample_mask(_samples: vk::SampleCountFlags, mask: Option<&u32>) => SampleMask(*mask.unwrap_or(&u32::MAX));
    cmd_set_sample_locations_enable(on: vk::Bool32) => SampleLocationsEnable(on != 0);
    cmd_set_sample_locations(info: &vk::SampleLocationsInfoEXT) => super::pipeline_state::sample_locations(info);
    cmd_set_fragment_shading_rate(size: &vk::Extent2D, combiners: &[vk::FragmentShadingRateCombinerOpKHR; 2])
        => super::pipeline_state::shading_rate(*size, *combiners);
    cmd_set_alpha_to_coverage_enable(on: vk::Bool32) => AlphaToCoverage(on != 0);
    cmd_set_alpha_to_one_enable(on: vk::Bool32) => AlphaToOne(on != 0);
    cmd_set_depth_test_enable(on: vk::Bool32) => DepthTest(on != 0);
    cmd_set_depth_write_enable(on: vk::Bool32) => DepthWrite(on != 0);
    cmd_set_depth_compare_op(operation: vk::CompareOp) => DepthCompare(operation);
    cmd_set_depth_bounds_test_enable(on: vk::Bool32) => DepthBoundsTest(on != 0);
    cmd_set_depth_bounds(min: f32, max: f32) => DepthBounds([min, max]);
    cmd_set_stencil_test_enable(on: vk::Bool32) => StencilTest(on != 0);
    cmd_set_logic_op_enable(on: vk::Bool32) => LogicOpEnable(on != 0);
    cmd_set_logic_op(operation: vk::LogicOp) => LogicOp(operation);
    cmd_set_blend_constants(constants: &[f32; 4]) => BlendConstants(*constants);
}

unsafe fn set_each<T: Copy>(
    buffer: vk::CommandBuffer,
    first: u32,
    values: &[T],
    change: impl Fn(usize, T) -> StateChange,
) {
    buffer.get_mut().change((first as usize..).zip(values).map(|(index, &value)| change(index, value)));
}

pub unsafe fn cmd_set_viewport(buffer: vk::CommandBuffer, first: u32, count: u32, viewports: *const vk::Viewport) {
    set_each(buffer, first, slice(viewports, count), Viewport);
}

pub unsafe fn cmd_set_viewport_with_count(buffer: vk::CommandBuffer, count: u32, viewports: *const vk::Viewport) {
    buffer.get_mut().change([ViewportCount(count)]);
    cmd_set_viewport(buffer, 0, count, viewports);
}

pub unsafe fn cmd_set_scissor(buffer: vk::CommandBuffer, first: u32, count: u32, scissors: *const vk::Rect2D) {
    set_each(buffer, first, slice(scissors, count), Scissor);
}

pub unsafe fn cmd_set_scissor_with_count(buffer: vk::CommandBuffer, count: u32, scissors: *const vk::Rect2D) {
    cmd_set_scissor(buffer, 0, count, scissors);
}

pub unsafe fn cmd_set_color_blend_enable(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    enables: *const vk::Bool32,
) {
    set_each(buffer, first, slice(enables, count), |index, on| BlendEnable(index, on != 0));
}

pub unsafe fn cmd_set_color_blend_equation(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    equations: *const vk::ColorBlendEquationEXT,
) {
    set_each(buffer, first, slice(equations, count), |index, blend| {
        let source = [blend.src_color_blend_factor, blend.src_alpha_blend_factor];
        let destination = [blend.dst_color_blend_factor, blend.dst_alpha_blend_factor];
        BlendEquation(
            index,
            render::BlendEquation {
                source,
                destination,
                operation: [blend.color_blend_op, blend.alpha_blend_op],
                advanced: None,
            },
        )
    });
}

pub unsafe fn cmd_set_color_blend_advanced(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    blends: *const vk::ColorBlendAdvancedEXT,
) {
    set_each(buffer, first, slice(blends, count), |index, blend| {
        let premultiplied = [blend.src_premultiplied != 0, blend.dst_premultiplied != 0];
        let advanced =
            render::AdvancedBlend { operation: blend.advanced_blend_op, premultiplied, overlap: blend.blend_overlap };
        BlendEquation(index, render::BlendEquation { advanced: Some(advanced), ..Default::default() })
    });
}

pub unsafe fn cmd_set_depth_bias2(buffer: vk::CommandBuffer, info: &vk::DepthBiasInfoEXT) {
    let constant = info.depth_bias_constant_factor;
    let clamp = info.depth_bias_clamp;
    let slope = info.depth_bias_slope_factor;
    buffer.get_mut().change([DepthBias(render::DepthBias {
        constant,
        clamp,
        slope,
        ..super::pipeline_state::depth_bias_units(info.p_next)
    })]);
}

pub unsafe fn cmd_set_color_write_mask(
    buffer: vk::CommandBuffer,
    first: u32,
    count: u32,
    masks: *const vk::ColorComponentFlags,
) {
    set_each(buffer, first, slice(masks, count), ColorWriteMask);
}

pub unsafe fn cmd_set_color_write_enable(buffer: vk::CommandBuffer, count: u32, enables: *const vk::Bool32) {
    set_each(buffer, 0, slice(enables, count), |index, on| ColorWriteEnable(index, on != 0));
}

unsafe fn set_faces<T: Copy>(
    buffer: vk::CommandBuffer,
    faces: vk::StencilFaceFlags,
    value: T,
    change: fn(usize, T) -> StateChange,
) {
    buffer.get_mut().change((0..2).filter(|side| faces.as_raw() >> side & 1 != 0).map(|side| change(side, value)));
}

pub unsafe fn cmd_set_stencil_op(
    buffer: vk::CommandBuffer,
    faces: vk::StencilFaceFlags,
    fail: vk::StencilOp,
    pass: vk::StencilOp,
    depth_fail: vk::StencilOp,
    compare: vk::CompareOp,
) {
    set_faces(buffer, faces, render::StencilOps { fail, pass, depth_fail, compare }, StencilOps);
}

pub unsafe fn cmd_set_stencil_compare_mask(buffer: vk::CommandBuffer, faces: vk::StencilFaceFlags, mask: u32) {
    set_faces(buffer, faces, mask, StencilCompareMask);
}

pub unsafe fn cmd_set_stencil_write_mask(buffer: vk::CommandBuffer, faces: vk::StencilFaceFlags, mask: u32) {
    set_faces(buffer, faces, mask, StencilWriteMask);
}

pub unsafe fn cmd_set_stencil_reference(buffer: vk::CommandBuffer, faces: vk::StencilFaceFlags, reference: u32) {
    set_faces(buffer, faces, reference, StencilReference);
}

pub unsafe fn cmd_set_vertex_input(
    buffer: vk::CommandBuffer,
    binding_count: u32,
    bindings: *const vk::VertexInputBindingDescription2EXT,
    attribute_count: u32,
    attributes: *const vk::VertexInputAttributeDescription2EXT,
) {
    let bindings = slice(bindings, binding_count);
    let attributes = slice(attributes, attribute_count).iter().filter_map(|attribute| {
        let vk::VertexInputAttributeDescription2EXT { location, binding, format, offset, .. } = *attribute;
        let source = bindings.iter().find(|known| known.binding == binding)?;
        let divisor = (source.input_rate == vk::VertexInputRate::INSTANCE).then_some(source.divisor);
        Some(VertexAttribute { location, binding, format: known_format(format).ok()?, offset, divisor })
    });
    buffer.get_mut().change([VertexInput(attributes.collect())]);
    buffer.get_mut().change(bindings.iter().map(|binding| VertexStride(binding.binding as usize, binding.stride)));
}

pub unsafe fn cmd_set_rendering_attachment_locations(
    buffer: vk::CommandBuffer,
    info: &vk::RenderingAttachmentLocationInfoKHR,
) {
    let given = slice(info.p_color_attachment_locations, info.color_attachment_count);
    let default = |index: usize| if given.is_empty() { index as u32 } else { vk::ATTACHMENT_UNUSED };
    buffer
        .get_mut()
        .change([ColorLocations(std::array::from_fn(|index| given.get(index).copied().unwrap_or(default(index))))]);
}

/// `VK_EXT_shader_object` has commands for the state of extensions that the device lacks, and they must be found.
pub fn cmd_set_absent_state() {
    fault!("ignoring dynamic state of an extension that is not supported");
}
