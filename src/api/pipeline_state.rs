//! Reads the fixed-function state of a graphics pipeline as a list of changes.

use super::prelude::*;
use super::resources::known_format;
use crate::render::shading_rate::PipelineRate;
use crate::render::{self, Aspect, MAX_COLOR_TARGETS, StateChange, StateChange::*, VertexAttribute};
use crate::routine::pixel::FragmentSize;
use vk::{DynamicState as Dynamic, GraphicsPipelineCreateInfo as Info};

pub unsafe fn vertex_input(info: &Info, dynamic: &[Dynamic]) -> Vec<StateChange> {
    let mut changes = Vec::new();
    if let Some(assembly) = info.p_input_assembly_state.as_ref() {
        changes.extend([Topology(assembly.topology), PrimitiveRestart(assembly.primitive_restart_enable != 0)]);
    }
    if dynamic.contains(&Dynamic::VERTEX_INPUT_EXT) {
        return changes;
    }
    let input = info.p_vertex_input_state.as_ref().copied().unwrap_or_default();
    let bindings = slice(input.p_vertex_binding_descriptions, input.vertex_binding_description_count);
    let divisors = find_or_default::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>(input.p_next);
    let divisors = slice(divisors.p_vertex_binding_divisors, divisors.vertex_binding_divisor_count);
    let attributes = slice(input.p_vertex_attribute_descriptions, input.vertex_attribute_description_count)
        .iter()
        .filter_map(|attribute| {
            let vk::VertexInputAttributeDescription { location, binding, format, offset } = *attribute;
            let by_instance =
                bindings.iter().find(|known| known.binding == binding)?.input_rate == vk::VertexInputRate::INSTANCE;
            let divisor = by_instance
                .then(|| divisors.iter().find(|known| known.binding == binding).map_or(1, |known| known.divisor));
            Some(VertexAttribute { location, binding, format: known_format(format).ok()?, offset, divisor })
        });
    changes.push(VertexInput(attributes.collect()));
    changes.extend(bindings.iter().map(|binding| VertexStride(binding.binding as usize, binding.stride)));
    changes
}

pub unsafe fn tessellation(info: &Info) -> Vec<StateChange> {
    let tessellates = slice(info.p_stages, info.stage_count)
        .iter()
        .any(|stage| stage.stage == vk::ShaderStageFlags::TESSELLATION_CONTROL);
    if !tessellates {
        return Vec::new();
    }
    let state = info.p_tessellation_state.as_ref().copied().unwrap_or_default();
    let origin = find_or_default::<vk::PipelineTessellationDomainOriginStateCreateInfo>(state.p_next).domain_origin;
    vec![
        PatchControlPoints(state.patch_control_points),
        DomainOriginLowerLeft(origin == vk::TessellationDomainOrigin::LOWER_LEFT),
    ]
}

pub unsafe fn depth_bias_units(chain: *const std::ffi::c_void) -> render::DepthBias {
    let units = find_or_default::<vk::DepthBiasRepresentationInfoEXT>(chain);
    render::DepthBias {
        representation: units.depth_bias_representation,
        is_exact: units.depth_bias_exact != 0,
        ..Default::default()
    }
}

pub fn shading_rate(size: vk::Extent2D, combiners: [vk::FragmentShadingRateCombinerOpKHR; 2]) -> StateChange {
    ShadingRate(PipelineRate { size: FragmentSize::of(size.width, size.height), combiners })
}

pub unsafe fn rasterization(info: &Info) -> Vec<StateChange> {
    let state = info.p_rasterization_state.as_ref().copied().unwrap_or_default();
    let line = find_or_default::<vk::PipelineRasterizationLineStateCreateInfoKHR>(state.p_next);
    let provoking = find_or_default::<vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT>(state.p_next);
    let conservative = find_or_default::<vk::PipelineRasterizationConservativeStateCreateInfoEXT>(state.p_next);
    let rate = find_or_default::<vk::PipelineFragmentShadingRateStateCreateInfoKHR>(info.p_next);
    vec![
        shading_rate(rate.fragment_size, rate.combiner_ops),
        RasterizerDiscard(state.rasterizer_discard_enable != 0),
        RasterizationStream(
            find_or_default::<vk::PipelineRasterizationStateStreamCreateInfoEXT>(state.p_next).rasterization_stream,
        ),
        DepthClamp(state.depth_clamp_enable != 0),
        DepthClip(
            find::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>(state.p_next)
                .map(|clip| clip.depth_clip_enable != 0),
        ),
        PolygonMode(state.polygon_mode),
        CullMode(state.cull_mode),
        FrontFace(state.front_face),
        ProvokingLast(provoking.provoking_vertex_mode == vk::ProvokingVertexModeEXT::LAST_VERTEX),
        ConservativeMode(conservative.conservative_rasterization_mode),
        ExtraOverestimation(conservative.extra_primitive_overestimation_size),
        DepthBiasEnable(state.depth_bias_enable != 0),
        DepthBias(render::DepthBias {
            constant: state.depth_bias_constant_factor,
            clamp: state.depth_bias_clamp,
            slope: state.depth_bias_slope_factor,
            ..depth_bias_units(state.p_next)
        }),
        LineWidth(state.line_width),
        LineMode(line.line_rasterization_mode),
        LineStippleEnable(line.stippled_line_enable != 0),
        LineStipple((line.line_stipple_factor.max(1), line.line_stipple_pattern)),
    ]
}

pub unsafe fn viewports(info: &Info, dynamic: &[Dynamic]) -> Vec<StateChange> {
    let state = info.p_viewport_state.as_ref().copied().unwrap_or_default();
    let control = find_or_default::<vk::PipelineViewportDepthClipControlCreateInfoEXT>(state.p_next);
    let mut changes = vec![ViewportCount(state.viewport_count), NegativeOneToOne(control.negative_one_to_one != 0)];
    if !dynamic.contains(&Dynamic::VIEWPORT) && !dynamic.contains(&Dynamic::VIEWPORT_WITH_COUNT) {
        changes.extend(
            slice(state.p_viewports, state.viewport_count)
                .iter()
                .enumerate()
                .map(|(index, &viewport)| Viewport(index, viewport)),
        );
    }
    if !dynamic.contains(&Dynamic::SCISSOR) && !dynamic.contains(&Dynamic::SCISSOR_WITH_COUNT) {
        changes.extend(
            slice(state.p_scissors, state.scissor_count)
                .iter()
                .enumerate()
                .map(|(index, &scissor)| Scissor(index, scissor)),
        );
    }
    changes
}

/// Whether the pipeline renders to colour, and to depth or stencil. Only the output interface may read the formats.
unsafe fn attachments(info: &Info) -> (bool, bool) {
    if let Some(render_pass) = info.render_pass.optional() {
        let subpass = &render_pass.subpasses[info.subpass as usize];
        return (
            subpass.colors.iter().any(|&color| color != vk::ATTACHMENT_UNUSED),
            subpass.depth_stencil != vk::ATTACHMENT_UNUSED,
        );
    }
    let rendering = find_or_default::<vk::PipelineRenderingCreateInfo>(info.p_next);
    (
        rendering.color_attachment_count > 0,
        [rendering.depth_attachment_format, rendering.stencil_attachment_format] != [vk::Format::UNDEFINED; 2],
    )
}

/// Depth and stencil may be read without an index.
unsafe fn input_indices(info: &Info) -> Vec<(Option<u32>, Aspect)> {
    if let Some(render_pass) = info.render_pass.optional() {
        let subpass = &render_pass.subpasses[info.subpass as usize];
        let colors = subpass.colors.iter().enumerate().map(|(place, &number)| (number, Aspect::Color(place)));
        let outputs = colors.chain([Aspect::Depth, Aspect::Stencil].map(|aspect| (subpass.depth_stencil, aspect)));
        let indices = |(number, aspect): (u32, Aspect)| {
            (0..).zip(&subpass.inputs).filter(move |input| *input.1 == number).map(move |input| (Some(input.0), aspect))
        };
        return outputs.flat_map(indices).collect();
    }
    let given = find_or_default::<vk::RenderingInputAttachmentIndexInfoKHR>(info.p_next);
    let colors = slice(given.p_color_attachment_input_indices, given.color_attachment_count);
    let color = |place: usize| if colors.is_empty() { Some(place as u32) } else { colors.get(place).copied() };
    let others = [
        (given.p_depth_input_attachment_index, Aspect::Depth),
        (given.p_stencil_input_attachment_index, Aspect::Stencil),
    ];
    (0..MAX_COLOR_TARGETS)
        .filter_map(|place| Some((Some(color(place)?), Aspect::Color(place))))
        .chain(others.map(|(index, aspect)| (index.as_ref().copied(), aspect)))
        .collect()
}

pub unsafe fn fragment_shader(info: &Info, has_output_interface: bool) -> Vec<StateChange> {
    let knows_attachments = has_output_interface || info.render_pass.optional().is_some();
    let state =
        if knows_attachments && !attachments(info).1 { None } else { info.p_depth_stencil_state.as_ref().copied() }
            .unwrap_or_default();
    let shading = info.p_multisample_state.as_ref().filter(|state| state.sample_shading_enable != 0);
    let mut changes = vec![
        SampleShading(shading.map_or(0.0, |state| state.min_sample_shading.max(f32::MIN_POSITIVE))),
        InputIndices(input_indices(info)),
        OrderedDepthStencil(!state.flags.is_empty()),
        DepthTest(state.depth_test_enable != 0),
        DepthWrite(state.depth_write_enable != 0),
        DepthCompare(state.depth_compare_op),
        DepthBoundsTest(state.depth_bounds_test_enable != 0),
        DepthBounds([state.min_depth_bounds, state.max_depth_bounds]),
        StencilTest(state.stencil_test_enable != 0),
    ];
    for (side, face) in [state.front, state.back].into_iter().enumerate() {
        changes.extend([
            StencilOps(
                side,
                render::StencilOps {
                    fail: face.fail_op,
                    pass: face.pass_op,
                    depth_fail: face.depth_fail_op,
                    compare: face.compare_op,
                },
            ),
            StencilCompareMask(side, face.compare_mask),
            StencilWriteMask(side, face.write_mask),
            StencilReference(side, face.reference),
        ]);
    }
    changes
}

/// The grid is one pixel.
pub unsafe fn sample_locations(info: &vk::SampleLocationsInfoEXT) -> StateChange {
    let given = slice(info.p_sample_locations, info.sample_locations_count);
    let sixteenths = |at: &vk::SampleLocationEXT| [at.x, at.y].map(|along| ((16.0 * along).round() as u8).min(15));
    SampleLocations(std::array::from_fn(|sample| given.get(sample).map_or([8; 2], sixteenths)))
}

pub unsafe fn multisampling(info: &Info, dynamic: &[Dynamic]) -> Vec<StateChange> {
    let state = info.p_multisample_state.as_ref().copied().unwrap_or_default();
    let mask = if dynamic.contains(&Dynamic::SAMPLE_MASK_EXT) { None } else { state.p_sample_mask.as_ref().copied() };
    let locations = find_or_default::<vk::PipelineSampleLocationsStateCreateInfoEXT>(state.p_next);
    let may_use_locations = !dynamic.contains(&Dynamic::SAMPLE_LOCATIONS_EXT)
        && (locations.sample_locations_enable != 0 || dynamic.contains(&Dynamic::SAMPLE_LOCATIONS_ENABLE_EXT));
    vec![
        SampleLocationsEnable(locations.sample_locations_enable != 0),
        sample_locations(&if may_use_locations { locations.sample_locations_info } else { Default::default() }),
        Samples(state.rasterization_samples.as_raw().max(1)),
        SampleMask(mask.unwrap_or(u32::MAX)),
        AlphaToCoverage(state.alpha_to_coverage_enable != 0),
        AlphaToOne(state.alpha_to_one_enable != 0),
    ]
}

pub unsafe fn blending(info: &Info, dynamic: &[Dynamic]) -> Vec<StateChange> {
    let state = if attachments(info).0 { info.p_color_blend_state.as_ref().copied() } else { None }.unwrap_or_default();
    let mut changes = vec![
        LogicOpEnable(state.logic_op_enable != 0),
        LogicOp(state.logic_op),
        BlendConstants(state.blend_constants),
        OrderedColor(!state.flags.is_empty()),
    ];
    let per_attachment =
        [Dynamic::COLOR_BLEND_ENABLE_EXT, Dynamic::COLOR_BLEND_EQUATION_EXT, Dynamic::COLOR_WRITE_MASK_EXT];
    if !per_attachment.iter().all(|state| dynamic.contains(state)) {
        let blends = slice(state.p_attachments, state.attachment_count);
        for (index, blend) in blends.iter().enumerate() {
            let given = find::<vk::PipelineColorBlendAdvancedStateCreateInfoEXT>(state.p_next);
            let advanced = render::AdvancedBlend {
                operation: blend.color_blend_op,
                premultiplied: given.map_or([true; 2], |it| [it.src_premultiplied != 0, it.dst_premultiplied != 0]),
                overlap: given.map(|it| it.blend_overlap).unwrap_or_default(),
            };
            let equation = render::BlendEquation {
                advanced: (blend.color_blend_op.as_raw() > vk::BlendOp::MAX.as_raw()).then_some(advanced),
                source: [blend.src_color_blend_factor, blend.src_alpha_blend_factor],
                destination: [blend.dst_color_blend_factor, blend.dst_alpha_blend_factor],
                operation: [blend.color_blend_op, blend.alpha_blend_op],
            };
            changes.extend([
                BlendEnable(index, blend.blend_enable != 0),
                BlendEquation(index, equation),
                ColorWriteMask(index, blend.color_write_mask),
            ]);
        }
        // Attachments that the pipeline does not know of are left alone.
        changes.extend(
            (blends.len()..MAX_COLOR_TARGETS).map(|index| ColorWriteMask(index, vk::ColorComponentFlags::empty())),
        );
    }
    if !dynamic.contains(&Dynamic::COLOR_WRITE_ENABLE_EXT) {
        let enables = find_or_default::<vk::PipelineColorWriteCreateInfoEXT>(state.p_next);
        let enables = slice(enables.p_color_write_enables, enables.attachment_count);
        changes.extend(
            (0..MAX_COLOR_TARGETS).map(|index| ColorWriteEnable(index, enables.get(index) != Some(&vk::FALSE))),
        );
    }
    changes
}
