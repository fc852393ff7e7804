//! The key of a pipeline's pixel routine: its fragment shader, its tests and its blending.

use super::{Ingredients, keys};
use crate::format::Numeric;
use crate::render::pass::{Aspect, MAX_COLOR_TARGETS};
use crate::render::rasterization::LineStyle;
use crate::render::state::GraphicsState;
use crate::routine::Specialized;
use crate::routine::coverage::Conservative;
use crate::routine::pixel::{
    ColorTarget, DepthState, FragmentSize, PixelKey, Planes, SamplePositions, StencilState, standard_positions,
};
use crate::routine::stages::Layout;
use crate::spirv::{BuiltIn, Key, SpirvShader};
use ash::vk;

/// Masks of the slots that a routine uses.
#[derive(Default)]
pub struct Access {
    pub reads: u32,
    pub writes: u32,
}

impl Access {
    fn add(&mut self, aspect: Aspect, writes: bool) {
        self.reads |= 1 << aspect.slot();
        self.writes |= u32::from(writes) << aspect.slot();
    }
}

impl Ingredients<'_> {
    /// An attachment with too few samples counts as absent.
    fn planes(&self, aspect: Aspect) -> Option<Planes> {
        let attachment = self.framebuffer.slot(aspect)?;
        (attachment.surface.samples >= self.state.samples).then_some(attachment.planes)
    }

    fn depth(&self, access: &mut Access) -> Option<DepthState> {
        let state = self.state;
        if !state.depth_test && !state.depth_bounds_test {
            return None;
        }
        let depth = DepthState {
            planes: self.planes(Aspect::Depth)?,
            compare: if state.depth_test { state.depth_compare } else { vk::CompareOp::ALWAYS },
            writes: state.depth_test && state.depth_write,
            tests_bounds: state.depth_bounds_test,
            occludes: false,
        };
        access.add(Aspect::Depth, depth.writes);
        Some(depth)
    }

    fn stencil(&self, access: &mut Access) -> Option<StencilState> {
        if !self.state.stencil_test {
            return None;
        }
        let stencil = StencilState { planes: self.planes(Aspect::Stencil)?, faces: self.state.stencil_ops };
        access.add(Aspect::Stencil, stencil.writes());
        Some(stencil)
    }

    fn color(&self, shader: &SpirvShader, number: usize, access: &mut Access) -> Option<ColorTarget> {
        let state = self.state;
        let planes = self.planes(Aspect::Color(number))?;
        let location = state.color_locations[number];
        let write_mask = state.color_write_masks[number];
        let is_output = keys(&shader.outputs).any(|key| matches!(key, Key::Location(place) if place / 4 == location));
        if !is_output || !state.color_write_enables[number] || write_mask.is_empty() {
            return None;
        }
        let takes_logic = !matches!(planes.format.numeric, Numeric::Sfloat | Numeric::Ufloat | Numeric::Srgb);
        let blends = state.blend_enables[number] && !state.logic_op_enable && !planes.format.is_integer();
        access.add(Aspect::Color(number), true);
        Some(ColorTarget {
            planes,
            location,
            write_mask,
            blend: blends.then_some(state.blend_equations[number]),
            logic: (state.logic_op_enable && takes_logic).then_some(state.logic_op),
        })
    }

    /// The input attachments that must show all earlier fragments, and so are read from the tile.
    fn fetched(&self, access: &mut Access) -> Vec<(Option<u32>, Planes)> {
        let mut fetched = Vec::new();
        for &(index, aspect) in &self.state.input_indices {
            let is_ordered = match aspect {
                Aspect::Color(_) => self.state.ordered_color,
                Aspect::Depth | Aspect::Stencil => self.state.ordered_depth_stencil,
            };
            if is_ordered {
                access.add(aspect, false);
                fetched.extend(self.planes(aspect).map(|planes| (index, planes)));
            }
        }
        fetched
    }
}

/// The positions of this many samples, repeated to fill the array.
fn sample_positions(state: &GraphicsState, samples: usize) -> SamplePositions {
    let is_custom = state.sample_locations_enable && samples > 1;
    let given = if is_custom { &state.sample_locations } else { standard_positions(state.samples) };
    std::array::from_fn(|sample| given[sample % samples])
}

pub fn pixel_key(
    ingredients: &Ingredients,
    shader: Option<Specialized>,
    layout: Layout,
    lines: LineStyle,
    conservative: Option<Conservative>,
) -> (PixelKey, Access) {
    let state = ingredients.state;
    let samples = standard_positions(state.samples).len() as u32;
    let mut access = Access::default();
    let mut colors = Vec::new();
    let mut per_sample = false;
    if let Some(shader) = shader.as_ref().map(Specialized::shader) {
        colors.extend((0..MAX_COLOR_TARGETS).filter_map(|number| ingredients.color(shader, number, &mut access)));
        per_sample = shader.per_sample || state.sample_shading * samples as f32 > 1.0;
    }
    let key = PixelKey {
        shader,
        has_viewports: layout.word(Key::BuiltIn(BuiltIn::ViewportIndex, 0)).is_some(),
        layout,
        blocks: false,
        is_paired: false,
        size: FragmentSize::ONE_PIXEL,
        stipples: lines.stipples,
        smooths: lines.smooths,
        samples,
        positions: sample_positions(state, samples as usize),
        sample_mask: state.sample_mask & ((1 << samples) - 1),
        conservative,
        per_sample,
        alpha_to_coverage: state.alpha_to_coverage,
        alpha_to_one: state.alpha_to_one,
        has_depth_bias: state.depth_bias_enable,
        is_multiview: ingredients.framebuffer.canvas.view_mask != 0,
        counts: ingredients.counts,
        depth: ingredients.depth(&mut access),
        stencil: ingredients.stencil(&mut access),
        colors,
        fetched: ingredients.fetched(&mut access),
    };
    (key, access)
}
