//! What the bound shaders and state come to: the keys of a draw's routines, and what its fixed stages do.

mod coarse;
mod forms;
mod fragment;
mod front;
mod mesh_stages;
mod recent;
mod vertex_stages;

pub use coarse::CoarseShading;
pub use forms::Sizes;
pub use front::FrontStages;
pub use mesh_stages::MeshStages;
pub use recent::RecentPipelines;
pub use vertex_stages::{Tessellation, VertexStages};

use super::framebuffer::{Framebuffer, TiledAttachment};
use super::rasterization::{self, LineStyle, Rasterization, RecordWords};
use super::state::GraphicsState;
use crate::abi::tile::MAX_SAMPLES;
use crate::routine::coverage::CoverageKey;
use crate::routine::pixel::{CORNER_KEYS, LINE_KEYS, PixelKey};
use crate::routine::sieve::SieveKey;
use crate::routine::stages::{Layout, Output};
use crate::routine::{Bindings, Program, Specialized};
use crate::runtime::Routine;
use crate::spirv::{BuiltIn, ExecutionMode, Io, Key, PerStage, ShaderStage, SpirvShader};
use front::FrontShaders;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

/// In sixteenths.
const PIXEL_CENTRE: [u8; 2] = [8, 8];

/// What is bound to the graphics stages.
pub type Programs = PerStage<Option<Arc<Program>>>;

/// All that a pipeline is made from.
pub struct Ingredients<'a> {
    pub programs: &'a Programs,
    pub state: &'a GraphicsState,
    pub bindings: &'a Bindings,
    pub framebuffer: &'a Framebuffer,
    /// Whether the draw is one of mesh tasks.
    pub draws_meshes: bool,
    /// Whether transform feedback is active.
    pub captures: bool,
    /// Whether a query counts samples and invocations.
    pub counts: bool,
}

impl Ingredients<'_> {
    fn shader(&self, stage: ShaderStage) -> Option<Specialized> {
        self.programs[stage].as_ref().map(|program| Specialized::new(program, self.bindings))
    }

    /// The outputs of the last stage that transform feedback takes.
    fn captured(&self, last: &SpirvShader) -> Vec<Io> {
        if !self.captures || !last.has_mode(ExecutionMode::Xfb) {
            return Vec::new();
        }
        last.outputs.iter().filter(|io| io.capture.is_some()).copied().collect()
    }
}

pub struct Pipeline {
    /// The stages before rasterization.
    pub front: FrontStages,
    /// Up to the last that an attribute reads.
    pub vertex_buffer_count: usize,
    /// Of the last stage's records.
    pub layout: Layout,
    /// The outputs that transform feedback takes, if it is active.
    pub captured: Vec<Io>,
    pub rasterization: Rasterization,
    pub sieve: Routine<SieveKey>,
    pub coverage: Routine<CoverageKey>,
    /// For quads, and for blocks.
    pub pixels: [Routine<PixelKey>; 2],
    /// Of the large triangles that it has drawn while it lacked one of the two.
    pixels_of_large: AtomicU64,
    /// The same two, for opaque draws only. They write a depth that hides what will not be seen.
    pub occluders: Option<[Routine<PixelKey>; 2]>,
    /// Present if fragments may have more than one pixel.
    pub coarse: Option<Box<CoarseShading>>,
    /// Masks of the framebuffer's slots.
    pub reads: u32,
    pub writes: u32,
    /// Those of which nothing old remains where a triangle covers them.
    pub replaces: u32,
    /// Whether a triangle that lies behind all that has been drawn can be skipped.
    pub skips_hidden: bool,
    /// Whether any of its shaders has.
    pub has_side_effects: bool,
}

fn keys(words: &[Io]) -> impl Iterator<Item = Key> {
    words.iter().map(|io| io.key)
}

/// The last stage's records hold what the fragment shader reads, what set-up acts on, and what is captured.
fn last_layout(last: &SpirvShader, fragment_inputs: &[Io], captured: &[Io], lines: LineStyle) -> Layout {
    use BuiltIn::*;
    let is_varying = |key: &Key| match key {
        Key::BuiltIn(built_in, _) => {
            matches!(built_in, PointCoord | ClipDistance | CullDistance | BaryCoordKHR | BaryCoordNoPerspKHR)
        }
        key => matches!(key, Key::Location(_)),
    };
    let is_acted_on = |key: &Key| {
        matches!(key, Key::BuiltIn(ClipDistance | Layer | ViewportIndex | PrimitiveId | PrimitiveShadingRateKHR, _))
    };
    let mut all: Vec<Key> = keys(fragment_inputs).filter(is_varying).collect();
    all.extend(keys(&last.outputs).filter(is_acted_on));
    all.extend(keys(captured));
    if lines.has_varyings() {
        all.extend(LINE_KEYS);
    }
    if fragment_inputs.iter().any(|io| io.per_vertex) {
        all.extend(CORNER_KEYS);
    }
    Layout::new(all)
}

fn for_quads_and_blocks(key: PixelKey, is_paired: bool) -> [Routine<PixelKey>; 2] {
    [key.clone(), PixelKey { blocks: true, is_paired, ..key }].map(Routine::new)
}

impl Pipeline {
    /// Nothing, if no shader that makes vertices is bound.
    pub fn new(ingredients: &Ingredients) -> Option<Pipeline> {
        let &Ingredients { state, framebuffer, .. } = ingredients;
        let front = FrontShaders::new(ingredients)?;
        let fragment = if state.rasterizer_discard { None } else { ingredients.shader(ShaderStage::Fragment) };
        let fragment_inputs = fragment.as_ref().map_or(&[][..], |fragment| &fragment.shader().inputs);

        let lines = LineStyle::new(state, front.corners());
        let captured = ingredients.captured(front.last());
        let layout = last_layout(front.last(), fragment_inputs, &captured, lines);
        let words = RecordWords::new(&layout, fragment_inputs, framebuffer.canvas.view_mask != 0);
        let output = Output { layout: layout.clone(), clipping: Some(rasterization::clipping(state)) };

        let conservative = rasterization::conservative(state, front.corners());
        let (key, access) = fragment::pixel_key(ingredients, fragment, layout.clone(), lines, conservative);
        let positions = if lines.covers_whole_pixels() { [PIXEL_CENTRE; MAX_SAMPLES] } else { key.positions };
        let coarse = CoarseShading::new(state, &key, words.shading_rate.is_some()).map(Box::new);
        let can_pair = coarse.is_none() && key.can_pair();
        // Otherwise a fragment may lie outside its triangle, or in another layer than the tile's.
        let is_plain = conservative.is_none() && !lines.covers_whole_pixels() && words.layer.is_none();
        // A subgroup or a coarse fragment can tell what else was rasterized beside it.
        let shows_grouping = key.uses_subgroups() || coarse.is_some();
        let is_replaced = |slot: &TiledAttachment| {
            slot.surface.samples == key.samples && key.replaced_planes().any(|planes| planes == slot.planes)
        };
        let coverage = CoverageKey { samples: key.samples, positions, conservative, has_ribbons: lines.is_bresenham };
        let mut rasterization = Rasterization::new(state, framebuffer, words, lines, &coverage);
        if ingredients.draws_meshes {
            rasterization.stream = 0;
        }
        let front = front.link(state, output);
        let has_side_effects = front.shaders().chain(&key.shader).any(|shader| shader.shader().has_side_effects);
        let attributes = front.vertices().into_iter().flat_map(|stages| &stages.vertex.key.attributes);
        Some(Pipeline {
            vertex_buffer_count: attributes.map(|attribute| attribute.binding as usize + 1).max().unwrap_or(0),
            front,
            has_side_effects,
            layout,
            captured,
            rasterization,
            sieve: Routine::new(SieveKey { large_area: super::plane::MIN_BLOCK_AREA as u32 }),
            coverage: Routine::new(coverage),
            occluders: if coarse.is_some() {
                None
            } else {
                key.occluder().map(|key| for_quads_and_blocks(key, can_pair))
            },
            replaces: if is_plain { framebuffer.mask(is_replaced) } else { 0 },
            skips_hidden: is_plain && key.ignores_hidden_fragments() && !key.has_viewports && !shows_grouping,
            coarse,
            pixels: for_quads_and_blocks(key, can_pair),
            pixels_of_large: AtomicU64::new(0),
            reads: access.reads,
            writes: access.writes,
        })
    }

    /// Whether its routines serve these descriptors.
    pub fn fits(&self, bindings: &Bindings) -> bool {
        self.shaders().all(|shader| shader.fits(bindings))
    }

    pub fn pixel_key(&self) -> &PixelKey {
        &self.pixels[0].key
    }

    pub fn shaders(&self) -> impl Iterator<Item = &Specialized> {
        self.front.shaders().chain(&self.pixel_key().shader)
    }
}
