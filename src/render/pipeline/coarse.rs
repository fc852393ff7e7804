//! The pixel routines of a pipeline whose fragments may have more than one pixel.

use crate::render::shading_rate::RateCombiner;
use crate::render::state::GraphicsState;
use crate::routine::pixel::{FragmentSize, PixelKey};
use crate::runtime::Routine;

pub struct CoarseShading {
    pub combiner: RateCombiner,
    /// For each of `FragmentSize::COARSE`. Only those that are used get compiled.
    routines: [Routine<PixelKey>; FragmentSize::COARSE.len()],
}

impl CoarseShading {
    /// `key` is for fragments of one pixel.
    pub fn new(state: &GraphicsState, key: &PixelKey, has_primitive_rates: bool) -> Option<CoarseShading> {
        // Sample shading overrides every rate, and without a shader there is nothing to save.
        if key.per_sample || state.sample_shading > 0.0 || key.shader.is_none() {
            return None;
        }
        Some(CoarseShading {
            combiner: RateCombiner::new(state.shading_rate, key.samples, has_primitive_rates)?,
            routines: FragmentSize::COARSE.map(|size| Routine::new(PixelKey { size, ..key.clone() })),
        })
    }

    pub fn routine(&self, size: FragmentSize) -> Option<&Routine<PixelKey>> {
        self.routines.iter().find(|routine| routine.key.size == size)
    }
}
