//! Collects the quads and blocks that one draw covers in one tile, and has them shaded in the order of its triangles.

use super::coarse::{CoarseList, CoverageMap, Region, RegionSet};
use super::covered::Covered;
use super::postponed::Postponed;
use super::quads::{Quad, QuadList};
use super::routines::{DrawRoutines, Pixels, Purpose};
use crate::abi::coverage::Outlines;
use crate::abi::pixel::{CoveringTriangle, Triangle};
use crate::abi::tile::{BLOCK_SIZE, BLOCKS_IN_ROW};
use crate::render::shading_rate::REGION_SIZE;
use crate::routine::pixel::FragmentSize;
use std::ops::{Range, RangeInclusive};

/// Covered pixels that wait to be shaded. It is empty between draws.
#[derive(Default)]
pub struct Waiting {
    quads: QuadList,
    /// The numbers of the present triangle's whole blocks.
    blocks: Vec<u8>,
    /// A list for each size that has been used. No region has quads in two lists, `quads` included.
    coarse: Vec<CoarseList>,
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
    /// For a draw with coarse fragments: the regions in which fragments of one pixel may be waiting.
    fine_regions: RegionSet,
}

impl<'a> Shading<'a> {
    pub fn new(routines: DrawRoutines<'a>, waiting: &'a mut Waiting, postponed: Option<&'a mut Postponed>) -> Self {
        // A draw that panicked may have left some behind.
        waiting.quads.take();
        waiting.blocks.clear();
        waiting.coarse.retain(|list| list.regions == 0);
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
            fine_regions: 0,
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

    /// Whether triangles must come as maps.
    #[inline]
    pub fn is_coarse(&self) -> bool {
        self.routines.call.pipeline.coarse.is_some()
    }

    pub fn finish(mut self) {
        self.shade_all_quads();
    }

    fn shade_all_quads(&mut self) {
        self.shade_quads();
        for list in &mut self.waiting.coarse {
            // SAFETY: the list has only triangles that `begin_triangle` looked up.
            unsafe { shade_coarse(&mut self.routines, list) };
        }
    }

    /// Before a region gets fragments of one size, those of other sizes must have been shaded.
    fn make_way(&mut self, region: &Region, size: FragmentSize) {
        let bit = 1 << region.number;
        if size != FragmentSize::ONE_PIXEL && self.fine_regions & bit != 0 {
            self.shade_quads();
            self.fine_regions = 0;
        }
        for list in &mut self.waiting.coarse {
            if list.size != size && list.regions & bit != 0 {
                // SAFETY: the list has only triangles that `begin_triangle` looked up.
                unsafe { shade_coarse(&mut self.routines, list) };
            }
        }
    }

    fn add_coarse_region(&mut self, region: &Region, size: FragmentSize) {
        let lists = &mut self.waiting.coarse;
        let place = lists.iter().position(|list| list.size == size).unwrap_or_else(|| {
            lists.push(CoarseList::new(size));
            lists.len() - 1
        });
        region.for_each_quad(size, |quad| {
            while !lists[place].push(region, quad, self.triangle) {
                // SAFETY: the list has only triangles that `begin_triangle` looked up.
                unsafe { shade_coarse(&mut self.routines, &mut lists[place]) };
            }
        });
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

/// # Safety
/// The list's triangles must be of the routines' bins.
unsafe fn shade_coarse(routines: &mut DrawRoutines, list: &mut CoarseList) {
    if list.regions != 0 {
        let size = list.size;
        // SAFETY: the list keeps quads in their plane, and the caller vouches for the triangles.
        unsafe { routines.run_coarse(list.take(), size) };
    }
}

/// Takes what one triangle covers.
pub struct TriangleShading<'s, 'a>(&'s mut Shading<'a>);

impl Covered for TriangleShading<'_, '_> {
    #[inline(always)]
    fn add_quad(&mut self, quad: Quad) {
        let shading = &mut *self.0;
        let group = shading.waiting.quads.group_for(quad).unwrap_or_else(|| {
            shading.shade_quads();
            0
        });
        shading.waiting.quads.push(group, quad, shading.triangle);
    }

    #[inline]
    fn add_blocks(&mut self, columns: Range<usize>, row: usize) {
        let row_start = row * BLOCKS_IN_ROW as usize;
        let blocks = row_start + columns.start..row_start + columns.end;
        self.0.blocks_overlap |= self.0.waiting.quads.has_quads_in(blocks.clone());
        self.0.waiting.blocks.extend(blocks.map(|block| block as u8));
    }
}

impl TriangleShading<'_, '_> {
    /// Empties the map of a draw with coarse fragments, each region at its own size.
    pub fn add_map(&mut self, map: &mut CoverageMap) {
        let DrawRoutines { call, bins, .. } = self.0.routines;
        let Some(coarse) = &call.pipeline.coarse else { return };
        let provoking = self.0.triangle.records[0];
        let primitive_rate =
            call.pipeline.rasterization.words.shading_rate.map_or(0, |word| bins.word(provoking, word));
        while let Some(region) = map.pop() {
            let size = coarse.combiner.size(primitive_rate, self.0.routines.tile().rates.0[region.number].into());
            self.0.make_way(&region, size);
            if size == FragmentSize::ONE_PIXEL {
                self.add_fine_region(&region);
            } else {
                self.0.add_coarse_region(&region, size);
            }
        }
    }

    fn add_fine_region(&mut self, region: &Region) {
        self.0.fine_regions |= 1 << region.number;
        if region.is_whole() {
            let blocks = (REGION_SIZE / BLOCK_SIZE) as usize;
            let [column, row] = region.origin().map(|at| at / BLOCK_SIZE as usize);
            for row in row..row + blocks {
                self.add_blocks(column..column + blocks, row);
            }
            return;
        }
        region.for_each_quad(FragmentSize::ONE_PIXEL, |quad| {
            self.add_quad(Quad { x: quad.x, y: quad.y, coverage: quad.parts[0] });
        });
    }

    #[inline(always)]
    pub fn end(self) {
        let shading = self.0;
        if shading.is_one_at_a_time {
            shading.shade_all_quads();
        } else if std::mem::take(&mut shading.blocks_overlap) {
            shading.shade_quads();
        }
        if !shading.waiting.blocks.is_empty() {
            shading.shade_blocks();
        }
    }
}
