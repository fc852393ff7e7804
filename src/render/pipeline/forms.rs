//! Which forms of a pixel routine are worth compiling: that for quads, that for blocks, or both.
//!
//! Both give the same bits, and the one for quads can draw anything. A second form saves about a quarter of the time on
//! the pixels that suit it, so a pipeline gets one only when it has drawn enough of them.

use super::Pipeline;
use crate::routine::pixel::PixelKey;
use crate::runtime::Routine;
use crate::settings::SETTINGS;
use std::sync::atomic::Ordering::Relaxed;

/// Shading so many pixels takes a few times as long as compiling.
const PIXELS_FOR_BOTH_FORMS: u64 = 1 << 17;
/// A costly shader takes a block as such only if this many of its quads have coverage. A cheap one takes any, since
/// packing their quads would cost more than the empty lanes do.
const QUADS_FOR_A_COSTLY_BLOCK: u32 = 3;

/// What a job has binned for one pipeline.
#[derive(Clone, Copy, Default)]
pub struct Sizes {
    pub has_small_triangles: bool,
    /// About how many pixels its other triangles have.
    pub pixels_of_large: u64,
}

impl Pipeline {
    /// Whether it could show, if not in pixels, which fragments are shaded together.
    fn needs_both_forms(&self) -> bool {
        let shader = self.pixel_key().shader.as_ref().map(|shader| shader.shader());
        let can_tell =
            shader.is_some_and(|shader| !shader.is_pure() || shader.uses_subgroups || shader.profile.is_some());
        can_tell || self.coarse.is_some() || SETTINGS.check
    }

    /// The routines to compile before these triangles are drawn.
    pub fn forms_wanted(&self, sizes: Sizes) -> impl Iterator<Item = &Routine<PixelKey>> {
        let [for_quads, for_blocks] = &self.pixels;
        let mut wanted = [false; 2];
        // A draw with coarse fragments may never need either.
        if !(for_quads.is_ready() && for_blocks.is_ready()) && self.coarse.is_none() {
            let drawn = self.pixels_of_large.fetch_add(sizes.pixels_of_large, Relaxed) + sizes.pixels_of_large;
            let earns_both = drawn >= PIXELS_FOR_BOTH_FORMS;
            let has_use_for_quads = self.needs_both_forms() || earns_both && self.pixel_key().is_costly();
            // A block's coverage cannot differ by sample.
            let needs_quads = sizes.has_small_triangles || self.coverage.key.tests() > 1 || has_use_for_quads;
            let is_only_form = !needs_quads && !for_quads.is_ready();
            wanted =
                [needs_quads, sizes.pixels_of_large > 0 && (earns_both || self.needs_both_forms() || is_only_form)];
        }
        self.pixels.iter().zip(wanted).filter(|(form, is_wanted)| *is_wanted && !form.is_ready()).map(|(form, _)| form)
    }

    /// In how many of its quads a block of a large triangle needs coverage to be shaded as a block, if any may be.
    pub fn least_quads_in_block(&self) -> Option<u32> {
        let [has_quads, has_blocks] = self.pixels.each_ref().map(|form| form.is_ready() || self.needs_both_forms());
        has_blocks.then_some(if has_quads && self.pixel_key().is_costly() { QUADS_FOR_A_COSTLY_BLOCK } else { 1 })
    }
}
