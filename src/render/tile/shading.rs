//! Collects the quads and blocks that one draw covers in one tile, and has them shaded in the order of its triangles.

use super::postponed::Postponed;
use super::quads::{Quad, QuadList};
use super::routines::{DrawRoutines, Pixels, Purpose};
use crate::abi::coverage::Outlines;
use crate::abi::pixel::{CoveringTriangle, Triangle};
use crate::abi::tile::{BLOCK_SIZE, BLOCKS_IN_ROW};
use std::ops::{Range, RangeInclusive};

/// Covered pixels that wait to be shaded. It is empty between draws.
#[derive(Default)]
pub struct Waiting {
    quads: QuadList,
    /// The numbers of the present triangle's whole blocks.
    blocks: Vec<u8>,
}

pub struct Shading<'a> {
    routines: DrawRoutines<'a>,
    /// Holds only quads of `routines`' triangles, and is emptied by `finish`.
    waiting: &'a mut Waiting,
    /// Present if the draw only hides others for now.
    postponed: Option<&'a mut Postponed>,
    triangle: CoveringTriangle,
    /// The layers that the tile takes, if the draw's triangles choose theirs.
    layers: Option<RangeInclusive<u16>>,
    /// A subgroup must not span primitives, and holes must be cleared between them.
    is_one_at_a_time: bool,
    /// Whether the triangle's blocks lie over quads that are still waiting.
    blocks_overlap: bool,
}

impl<'a> Shading<'a> {
    pub fn new(routines: DrawRoutines<'a>, waiting: &'a mut Waiting, postponed: Option<&'a mut Postponed>) -> Self {
        // A draw that panicked may have left some behind.
        waiting.quads.take();
        waiting.blocks.clear();
        let pipeline = &routines.call.pipeline;
        let first_layer = routines.tile().layer as u16;
        let last_layer = if routines.tile().is_in_last_layer { u16::MAX } else { first_layer };
        Shading {
            layers: pipeline.rasterization.words.layer.map(|_| first_layer..=last_layer),
            is_one_at_a_time: pipeline.pixel_key().uses_subgroups() || routines.reads_holes(),
            routines,
            waiting,
            postponed,
            triangle: CoveringTriangle::default(),
            blocks_overlap: false,
        }
    }

    #[inline]
    pub fn find_outlines(&mut self, triangles: &[u32], outlines: &mut Outlines) {
        self.routines.find_outlines(triangles, outlines);
    }

    /// Starts on a triangle of the bins, unless it is for another layer.
    #[inline(always)]
    pub fn begin_triangle(&mut self, number: u32, inverse_area: f32) -> Option<TriangleShading<'_, 'a>> {
        let triangle = &self.routines.bins.triangles[number as usize];
        if self.layers.as_ref().is_some_and(|layers| !layers.contains(&triangle.layer)) {
            return None;
        }
        let offset = number * size_of::<Triangle>() as u32;
        self.triangle = CoveringTriangle { records: triangle.vertices, offset, inverse_area };
        Some(TriangleShading(self))
    }

    pub fn finish(mut self) {
        self.shade_quads();
    }

    #[inline(never)]
    fn shade_quads(&mut self) {
        let groups = self.waiting.quads.take();
        if !groups.is_empty() {
            // SAFETY: the list keeps quads in their plane, and each has a triangle that `begin_triangle` looked up.
            unsafe { shade(&mut self.routines, &mut self.postponed, Pixels::Quads(groups)) };
        }
    }

    #[inline(never)]
    fn shade_blocks(&mut self) {
        let blocks = Pixels::Blocks(&self.waiting.blocks, self.triangle);
        // SAFETY: `begin_triangle` looked the triangle up.
        unsafe { shade(&mut self.routines, &mut self.postponed, blocks) };
        self.waiting.blocks.clear();
    }
}

/// # Safety
/// As for `DrawRoutines::run`.
#[inline]
unsafe fn shade(routines: &mut DrawRoutines, postponed: &mut Option<&mut Postponed>, pixels: Pixels) {
    let mut purpose = Purpose::Shade;
    if let Some(postponed) = postponed {
        postponed.add(pixels);
        purpose = Purpose::Occlude;
    }
    // SAFETY: the caller's promise is passed on.
    unsafe { routines.run(pixels, purpose) };
}

/// Takes what one triangle covers.
pub struct TriangleShading<'s, 'a>(&'s mut Shading<'a>);

impl TriangleShading<'_, '_> {
    #[inline(always)]
    pub fn add_quad(&mut self, quad: Quad) {
        let shading = &mut *self.0;
        let group = shading.waiting.quads.group_for(quad).unwrap_or_else(|| {
            shading.shade_quads();
            0
        });
        shading.waiting.quads.push(group, quad, shading.triangle);
    }

    /// Adds wholly covered blocks of one row, for the routine that takes blocks.
    #[inline]
    pub fn add_blocks(&mut self, columns: Range<usize>, row: usize) {
        let row_start = row * BLOCKS_IN_ROW as usize;
        let blocks = row_start + columns.start..row_start + columns.end;
        self.0.blocks_overlap |= self.0.waiting.quads.has_quads_in(blocks.clone());
        self.0.waiting.blocks.extend(blocks.map(|block| block as u8));
    }

    /// Adds wholly covered blocks of one row as quads, where they are too few to be worth a call of their own.
    #[inline]
    pub fn add_blocks_as_quads(&mut self, columns: Range<usize>, row: usize) {
        let size = BLOCK_SIZE as usize;
        for quad in 4 * columns.start..4 * columns.end {
            let x = quad / 4 * size + quad % 2 * 2;
            let y = row * size + quad % 4 / 2 * 2;
            self.add_quad(Quad { x, y, coverage: u32::MAX });
        }
    }

    #[inline(always)]
    pub fn end(self) {
        let shading = self.0;
        if shading.is_one_at_a_time || std::mem::take(&mut shading.blocks_overlap) {
            shading.shade_quads();
        }
        if !shading.waiting.blocks.is_empty() {
            shading.shade_blocks();
        }
    }
}
