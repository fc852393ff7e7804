//! What the bound shaders and state come to: the keys of a draw's routines, and what its fixed stages do.

use super::geometry::assembly::Topology;
use super::geometry::tessellator::Domain;
use super::pass::{Aspect, Target};
use super::state::{GraphicsState, MAX_COLOR_TARGETS};
use crate::format::{FormatRef, Numeric};
use crate::routine::coverage::CoverageKey;
use crate::routine::pixel::{
    ColorTarget, DepthState, LINE_KEYS, MAX_SAMPLES, PixelKey, StencilState, standard_positions,
};
use crate::routine::stages::{
    Clipping, ControlKey, EvaluationKey, GeometryKey, Layout, Output, PatchLayout, VertexKey,
};
use crate::routine::{Bindings, Program, Specialized};
use crate::runtime::Routine;
use crate::spirv::{BuiltIn, ExecutionMode, Io, Key, PerStage, ShaderStage, SpirvShader};
use ash::vk;
use std::sync::Arc;

/// What is bound to the graphics stages.
pub type Programs = PerStage<Option<Arc<Program>>>;

pub struct Tessellation {
    pub control: Routine<ControlKey>,
    pub evaluation: Routine<EvaluationKey>,
    pub domain: Domain,
}

/// The fixed-function state that primitives meet between the last vertex stage and the pixel routine.
#[derive(Clone, Copy)]
pub struct Rasterization {
    pub clipping: Clipping,
    pub polygon_mode: vk::PolygonMode,
    pub cull_mode: vk::CullModeFlags,
    pub front_face: vk::FrontFace,
    pub bresenham: bool,
    pub stream: usize,
    pub depth_format: Option<FormatRef>,
}

pub struct Pipeline {
    pub topology: Topology,
    pub vertex: Routine<VertexKey>,
    pub tessellation: Option<Tessellation>,
    pub geometry: Option<Routine<GeometryKey>>,
    /// Of the last stage's records.
    pub layout: Layout,
    /// The words of a record that are not interpolated, and those that are without perspective.
    pub flat_words: Vec<usize>,
    pub linear_words: Vec<usize>,
    /// The words that say where a primitive goes and what its id is, if the last stage writes them.
    pub layer_word: Option<usize>,
    pub viewport_word: Option<usize>,
    pub id_word: Option<usize>,
    /// The words that the outlines of points and lines fill in.
    pub point_words: [Option<usize>; 2],
    pub first_line_word: Option<usize>,
    /// The outputs that transform feedback takes, if it is active.
    pub captured: Vec<Io>,
    pub discards: bool,
    pub rasterization: Rasterization,
    pub coverage: Routine<CoverageKey>,
    /// For quads, and for blocks.
    pub pixels: [Routine<PixelKey>; 2],
    /// The same two, for opaque draws only. They write a depth that hides what will not be seen.
    pub occluders: Option<[Routine<PixelKey>; 2]>,
    /// Masks of the target's slots.
    pub reads: u32,
    pub writes: u32,
}

fn keys(words: &[Io]) -> impl Iterator<Item = Key> {
    words.iter().map(|io| io.key)
}

/// What `consumer` reads of all that `producer` writes.
fn link(producer: &SpirvShader, consumer: &SpirvShader) -> Layout {
    Layout::new(keys(&producer.outputs).filter(|key| consumer.inputs.binary_search_by_key(key, |io| io.key).is_ok()))
}

fn last_layout(last: &SpirvShader, fragment: Option<&SpirvShader>, captured: &[Io], has_line_words: bool) -> Layout {
    use BuiltIn::*;
    let is_read =
        |key: &Key| matches!(key, Key::Location(_) | Key::BuiltIn(PointCoord | ClipDistance | CullDistance, _));
    let is_acted_on = |key: &Key| matches!(key, Key::BuiltIn(ClipDistance | Layer | ViewportIndex | PrimitiveId, _));
    let read = fragment.into_iter().flat_map(|shader| keys(&shader.inputs)).filter(is_read);
    Layout::new(
        read.chain(keys(&last.outputs).filter(is_acted_on))
            .chain(keys(captured))
            .chain(LINE_KEYS.into_iter().filter(|_| has_line_words)),
    )
}

fn color_target(state: &GraphicsState, target: &Target, shader: &SpirvShader, number: usize) -> Option<ColorTarget> {
    let (slot, location) = (target.slot(Aspect::Color(number))?, state.color_locations[number]);
    let (format, write_mask) = (slot.planes.format, state.color_write_masks[number]);
    let is_written = keys(&shader.outputs).any(|key| matches!(key, Key::Location(place) if place / 4 == location));
    let has_logic =
        state.logic_op_enable && !matches!(format.numeric, Numeric::Sfloat | Numeric::Ufloat | Numeric::Srgb);
    let blends = state.blend_enables[number] && !state.logic_op_enable && !format.is_integer();
    let (blend, logic) = (blends.then_some(state.blend_equations[number]), has_logic.then_some(state.logic_op));
    let is_enabled = is_written
        && state.color_write_enables[number]
        && !write_mask.is_empty()
        && slot.surface.samples >= state.samples;
    is_enabled.then_some(ColorTarget { planes: slot.planes, location, write_mask, blend, logic })
}

impl Pipeline {
    pub fn new(
        programs: &Programs,
        state: &GraphicsState,
        bindings: &Bindings,
        target: &Target,
        captures: bool,
        counts: bool,
    ) -> Option<Pipeline> {
        let [vertex, control, evaluation, geometry, fragment] = ShaderStage::GRAPHICS
            .map(|stage| programs[stage].as_ref().map(|program| Specialized::new(program, bindings)));
        let (vertex, tessellation, fragment) =
            (vertex?, control.zip(evaluation), fragment.filter(|_| !state.rasterizer_discard));
        let last = geometry
            .as_ref()
            .or(tessellation.as_ref().map(|stages| &stages.1))
            .unwrap_or(&vertex)
            .program
            .shader
            .clone();
        let is_captured = |io: &&Io| captures && io.capture.is_some() && last.has_mode(ExecutionMode::Xfb);
        let captured: Vec<Io> = last.outputs.iter().filter(is_captured).copied().collect();
        let topology = Topology::new(state, tessellation.is_some(), geometry.is_some());
        let domain = |(control, evaluation): &(Specialized, Specialized)| {
            Domain::new([control.shader(), evaluation.shader()], state.domain_origin_lower_left)
        };
        let corners = geometry
            .as_ref()
            .map(|shader| GeometryKey::corners(shader.shader()) as usize)
            .or(tessellation.as_ref().map(|stages| domain(stages).corners()))
            .unwrap_or(topology.corners());
        let draws_lines = corners == 2 || corners == 3 && state.polygon_mode == vk::PolygonMode::LINE;
        let (stipples, smooths) = (
            draws_lines && state.line_stipple_enable,
            draws_lines && state.line_mode == vk::LineRasterizationModeKHR::RECTANGULAR_SMOOTH,
        );
        let layout = last_layout(&last, fragment.as_ref().map(Specialized::shader), &captured, stipples || smooths);
        let clipping = Clipping {
            clips_depth: state.depth_clip.unwrap_or(!state.depth_clamp),
            negative_one_to_one: state.negative_one_to_one,
        };
        let output = |producer: &Specialized, consumer: Option<&Specialized>| match consumer {
            Some(consumer) => Output { layout: link(producer.shader(), consumer.shader()), clipping: None },
            None => Output { layout: layout.clone(), clipping: Some(clipping) },
        };

        let vertex_output = output(&vertex, tessellation.as_ref().map(|stages| &stages.0).or(geometry.as_ref()));
        let tessellation = tessellation.map(|stages| {
            let (domain, (control, evaluation)) = (domain(&stages), stages);
            let part = |per_patch: bool| {
                Layout::new(
                    control.shader().outputs.iter().filter(|io| io.is_per_patch() == per_patch).map(|io| io.key),
                )
            };
            let patch = PatchLayout { patch: part(true), vertex: part(false), vertices: domain.vertices };
            let (output, triangles) = (output(&evaluation, geometry.as_ref()), domain.has_triangles());
            let control = ControlKey {
                shader: control,
                input: vertex_output.layout.clone(),
                control_points: topology.corners() as u32,
                output: patch.clone(),
            };
            Tessellation {
                control: Routine::new(control),
                evaluation: Routine::new(EvaluationKey { shader: evaluation, input: patch, triangles, output }),
                domain,
            }
        });
        let geometry = geometry.map(|shader| {
            let earlier = tessellation.as_ref().map(|stages| (&stages.evaluation.key.output, stages.domain.corners()));
            let (input, vertices) = earlier.unwrap_or((&vertex_output, topology.corners()));
            Routine::new(GeometryKey {
                input: input.layout.clone(),
                vertices: vertices as u32,
                output: output(&shader, None),
                shader,
            })
        });
        let is_read = |location| {
            keys(&vertex.shader().inputs).any(|key| matches!(key, Key::Location(place) if place / 4 == location))
        };
        let attributes = state
            .attributes
            .iter()
            .filter(|it| is_read(it.location) && (it.binding as usize) < super::MAX_VERTEX_BUFFERS)
            .copied()
            .collect();

        let words = |test: fn(&Io) -> bool| {
            fragment
                .iter()
                .flat_map(|shader| &shader.shader().inputs)
                .filter(|io| test(io))
                .filter_map(|io| layout.word(io.key))
                .collect()
        };
        let word = |built_in| layout.word(Key::BuiltIn(built_in, 0));
        let (flat_words, linear_words, viewport_word) =
            (words(|io| io.flat), words(|io| io.no_perspective), word(BuiltIn::ViewportIndex));
        let (key, reads, writes) = pixel_key(fragment, state, target, layout.clone(), viewport_word.is_some(), counts);
        let key = PixelKey { stipples, smooths, ..key };
        let both_forms = |key: PixelKey| [key.clone(), PixelKey { blocks: true, ..key }].map(Routine::new);
        let covers_pixels = smooths || draws_lines && state.line_mode == vk::LineRasterizationModeKHR::BRESENHAM;
        let positions = if covers_pixels { [[8; 2]; MAX_SAMPLES] } else { key.positions };
        Some(Pipeline {
            coverage: Routine::new(CoverageKey { samples: key.samples, positions }),
            topology,
            vertex: Routine::new(VertexKey {
                shader: vertex,
                attributes,
                has_large_buffers: state.has_large_vertex_buffers,
                output: vertex_output,
            }),
            tessellation,
            geometry,
            flat_words,
            linear_words,
            layer_word: word(BuiltIn::Layer).filter(|_| target.view_mask == 0),
            viewport_word,
            id_word: word(BuiltIn::PrimitiveId),
            point_words: [0, 1].map(|axis| layout.word(Key::BuiltIn(BuiltIn::PointCoord, axis))),
            first_line_word: layout.word(LINE_KEYS[0]),
            layout,
            captured,
            discards: state.rasterizer_discard,
            rasterization: Rasterization {
                clipping,
                polygon_mode: state.polygon_mode,
                cull_mode: state.cull_mode,
                front_face: state.front_face,
                bresenham: state.line_mode == vk::LineRasterizationModeKHR::BRESENHAM,
                stream: state.rasterization_stream as usize,
                depth_format: target.slot(Aspect::Depth).map(|slot| slot.planes.format),
            },
            occluders: key.occluder().map(both_forms),
            pixels: both_forms(key),
            reads,
            writes,
        })
    }

    /// The shaders before rasterization.
    pub fn front_shaders(&self) -> impl Iterator<Item = &Specialized> {
        let tessellation =
            self.tessellation.iter().flat_map(|stages| [&stages.control.key.shader, &stages.evaluation.key.shader]);
        [&self.vertex.key.shader]
            .into_iter()
            .chain(tessellation)
            .chain(self.geometry.iter().map(|routine| &routine.key.shader))
    }

    /// Whether its routines serve these descriptors.
    pub fn fits(&self, bindings: &Bindings) -> bool {
        self.shaders().all(|shader| shader.fits(bindings))
    }

    pub fn pixel_key(&self) -> &PixelKey {
        &self.pixels[0].key
    }

    pub fn shaders(&self) -> impl Iterator<Item = &Specialized> {
        self.front_shaders().chain(&self.pixel_key().shader)
    }
}

/// The key, and the slots that its routine reads and writes.
fn pixel_key(
    shader: Option<Specialized>,
    state: &GraphicsState,
    target: &Target,
    layout: Layout,
    has_viewports: bool,
    counts: bool,
) -> (PixelKey, u32, u32) {
    let planes =
        |aspect| target.slot(aspect).filter(|slot| slot.surface.samples >= state.samples).map(|slot| slot.planes);
    let depth =
        planes(Aspect::Depth).filter(|_| state.depth_test || state.depth_bounds_test).map(|planes| DepthState {
            planes,
            compare: if state.depth_test { state.depth_compare } else { vk::CompareOp::ALWAYS },
            writes: state.depth_test && state.depth_write,
            tests_bounds: state.depth_bounds_test,
            occludes: false,
        });
    let stencil = planes(Aspect::Stencil)
        .filter(|_| state.stencil_test)
        .map(|planes| StencilState { planes, faces: state.stencil_ops });
    let written = (0..MAX_COLOR_TARGETS)
        .filter_map(|number| Some((number, color_target(state, target, shader.as_ref()?.shader(), number)?)));
    let (numbers, colors): (Vec<usize>, Vec<ColorTarget>) = written.unzip();
    let mask = |depth: bool, stencil: bool| {
        let slots = numbers
            .iter()
            .map(|&number| Aspect::Color(number))
            .chain(depth.then_some(Aspect::Depth))
            .chain(stencil.then_some(Aspect::Stencil));
        slots.fold(0, |mask, aspect| mask | 1 << aspect.slot())
    };
    let (reads, writes) = (
        mask(depth.is_some(), stencil.is_some()),
        mask(depth.is_some_and(|it| it.writes), stencil.is_some_and(|it| it.writes())),
    );
    let is_ordered =
        |aspect| if let Aspect::Color(_) = aspect { state.ordered_color } else { state.ordered_depth_stencil };
    let ordered = || state.input_indices.iter().copied().filter(|&(_, aspect)| is_ordered(aspect));
    let fetched = ordered().filter_map(|(index, aspect)| Some((index, planes(aspect)?))).collect();
    let reads = ordered().fold(reads, |mask, (_, aspect)| mask | 1 << aspect.slot());
    let standard = standard_positions(state.samples);
    let given = if state.sample_locations_enable && standard.len() > 1 { &state.sample_locations } else { standard };
    let (samples, positions) = (standard.len() as u32, std::array::from_fn(|sample| given[sample % standard.len()]));
    let key = PixelKey {
        per_sample: shader
            .as_ref()
            .is_some_and(|shader| shader.shader().per_sample || state.sample_shading * samples as f32 > 1.0),
        shader,
        layout,
        blocks: false,
        stipples: false,
        smooths: false,
        samples,
        positions,
        sample_mask: state.sample_mask & ((1 << samples) - 1),
        alpha_to_coverage: state.alpha_to_coverage,
        alpha_to_one: state.alpha_to_one,
        has_viewports,
        has_depth_bias: state.depth_bias_enable,
        is_multiview: target.view_mask != 0,
        counts,
        depth,
        stencil,
        colors,
        fetched,
    };
    (key, reads, writes)
}
