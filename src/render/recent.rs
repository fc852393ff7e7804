//! The pipelines of recent draws, so that going back to one builds, hashes and locks nothing.

use super::pass::Target;
use super::pipeline::{Pipeline, Programs};
use super::state::{GraphicsState, MAX_COLOR_TARGETS};
use crate::routine::Bindings;
use crate::routine::pixel::Planes;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// An entry is dropped when between one and two times this many others have been used after it.
const GENERATION: usize = 256;
/// For one `Context`.
const MAX_VARIANTS: usize = 8;

/// What a pipeline depends on, but for the state and the descriptors.
#[derive(PartialEq, Eq, Hash)]
struct Context {
    /// Addresses. An entry keeps its programs alive, so they stay unique.
    programs: [usize; 5],
    /// With their samples.
    attachments: [Option<(Planes, u32)>; 2 + MAX_COLOR_TARGETS],
    is_multiview: bool,
    captures: bool,
    counts: bool,
}

struct Variant {
    _programs: Programs,
    state: GraphicsState,
    pipeline: Arc<Pipeline>,
}

#[derive(Default)]
pub struct RecentPipelines {
    newer: FxHashMap<Context, Vec<Variant>>,
    older: FxHashMap<Context, Vec<Variant>>,
}

impl RecentPipelines {
    /// What `Pipeline::new` would give.
    pub fn get(
        &mut self,
        programs: &Programs,
        state: &GraphicsState,
        bindings: &Bindings,
        target: &Target,
        captures: bool,
        counts: bool,
    ) -> Option<Arc<Pipeline>> {
        let context = Context {
            programs: programs.each_ref().map(|program| program.as_ref().map_or(0, |it| Arc::as_ptr(it).addr())),
            attachments: target.slots.each_ref().map(|slot| slot.as_ref().map(|it| (it.planes, it.surface.samples))),
            is_multiview: target.view_mask != 0,
            captures,
            counts,
        };
        if self.newer.len() >= GENERATION {
            self.older = std::mem::take(&mut self.newer);
        }
        let variants =
            self.newer.entry(context).or_insert_with_key(|context| self.older.remove(context).unwrap_or_default());
        if let Some(known) = variants.iter().find(|it| it.state.has_same_code(state) && it.pipeline.fits(bindings)) {
            return Some(known.pipeline.clone());
        }
        let pipeline = Arc::new(Pipeline::new(programs, state, bindings, target, captures, counts)?);
        variants.truncate(MAX_VARIANTS - 1);
        variants.reserve_exact(1);
        variants.insert(0, Variant { _programs: programs.clone(), state: state.clone(), pipeline: pipeline.clone() });
        Some(pipeline)
    }
}
