//! The pipelines of recent draws, so that going back to one builds, hashes and locks nothing.
//!
//! An entry keeps its shaders alive, so few are kept at first. An application that comes back to shaders whose entry
//! was dropped earns room for more.

use super::{Ingredients, Pipeline, Programs};
use crate::render::pass::MAX_ATTACHMENTS;
use crate::render::state::GraphicsState;
use crate::routine::Program;
use crate::routine::pixel::Planes;
use crate::spirv::ShaderStage;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Weak};

/// An entry is dropped when between one and two generations of others have been used after it.
const GENERATION: usize = 256;
const MAX_EARNED: usize = 16384;
/// For one `Context`.
const MAX_VARIANTS: usize = 32;

/// Of the program of each graphics stage, or zero.
type Addresses = [usize; ShaderStage::GRAPHICS.len()];

/// What a pipeline depends on, but for the state and the descriptors.
#[derive(PartialEq, Eq, Hash)]
struct Context {
    /// An entry keeps its programs alive, so their addresses stay unique.
    programs: Addresses,
    /// With their samples.
    attachments: [Option<(Planes, u32)>; MAX_ATTACHMENTS],
    is_multiview: bool,
    draws_meshes: bool,
    captures: bool,
    counts: bool,
}

struct Variant {
    programs: Programs,
    state: GraphicsState,
    pipeline: Arc<Pipeline>,
}

#[derive(Default)]
pub struct RecentPipelines {
    newer: FxHashMap<Context, Vec<Variant>>,
    older: FxHashMap<Context, Vec<Variant>>,
    /// The programs of dropped entries, by their addresses, which the weak references keep unique.
    dropped: FxHashMap<Addresses, Vec<Weak<Program>>>,
    /// How many entries a generation has beyond `GENERATION`.
    earned: usize,
}

impl RecentPipelines {
    /// What `Pipeline::new` would give.
    pub fn get(&mut self, ingredients: &Ingredients) -> Option<Arc<Pipeline>> {
        let &Ingredients { programs, state, bindings, framebuffer, draws_meshes, captures, counts } = ingredients;
        let context = Context {
            programs: ShaderStage::GRAPHICS
                .map(|stage| programs[stage].as_ref().map_or(0, |it| Arc::as_ptr(it).addr())),
            attachments: framebuffer
                .slots
                .each_ref()
                .map(|slot| slot.as_ref().map(|it| (it.planes, it.surface.samples))),
            is_multiview: framebuffer.canvas.view_mask != 0,
            draws_meshes,
            captures,
            counts,
        };
        if self.newer.len() >= GENERATION + self.earned {
            self.drop_older();
        }
        let variants = self.newer.entry(context).or_insert_with_key(|context| {
            if self.dropped.remove(&context.programs).is_some() {
                self.earned = MAX_EARNED.min(self.earned + 1);
            }
            self.older.remove(context).unwrap_or_default()
        });
        if let Some(known) = variants.iter().find(|it| it.state.has_same_code(state) && it.pipeline.fits(bindings)) {
            return Some(known.pipeline.clone());
        }
        let pipeline = Arc::new(Pipeline::new(ingredients)?);
        variants.truncate(MAX_VARIANTS - 1);
        variants.reserve_exact(1);
        variants.insert(0, Variant { programs: programs.clone(), state: state.clone(), pipeline: pipeline.clone() });
        Some(pipeline)
    }

    fn drop_older(&mut self) {
        let newer = std::mem::take(&mut self.newer);
        for (context, variants) in std::mem::replace(&mut self.older, newer) {
            if let Some(variant) = variants.first() {
                self.dropped
                    .insert(context.programs, variant.programs.0.iter().flatten().map(Arc::downgrade).collect());
            }
        }
        self.dropped.retain(|_, programs| programs.iter().all(|program| program.strong_count() != 0));
    }
}
