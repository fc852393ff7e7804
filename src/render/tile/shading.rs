//! Collects the quads and blocks that one draw covers in one tile, and has them shaded in the order of its triangles.

use super::band::{BAND_BLOCKS, BAND_ROWS, Band};
use super::coarse::{CoarseList, CoverageMap, Region, RegionSet};
use super::covered::Covered;
use super::farthest::{DepthTest, Farthest, Regions};
use super::postponed::Postponed;
use super::quads::{Quad, QuadList};
use super::routines::{DrawRoutines, Pixels, Purpose};
use crate::abi::coverage::Outlines;
use crate::abi::pixel::{BlockEntry, CoveringTriangle, Triangle};
use crate::abi::tile::{BLOCK_PIXELS, BLOCK_SIZE, BLOCKS_IN_ROW};
use crate::render::shading_rate::REGION_SIZE;
use crate::routine::pixel::FragmentSize;
use std::ops::RangeInclusive;

/// Covered pixels that wait to be shaded. It is empty between draws.
#[derive(Default)]
pub struct Waiting {
    quads: QuadList,
    /// Of the present triangle.
    blocks: Vec<BlockEntry>,
    /// A list for each size that has been used. No region has quads in two lists, `quads` included.
    coarse: Vec<CoarseList>,
}

pub struct Shading<'a> {
    routines: DrawRoutines<'a>,
    /// Holds only quads of `routines`' triangles, and is emptied by `finish`.
    waiting: &'a mut Waiting,
    /// Present if the draw only hides others for now.
    postponed: Option<&'a mut Postponed>,
    farthest: &'a mut Farthest,
    /// Present if hidden triangles can be skipped.
    depth_test: Option<DepthTest>,
    /// Whether the routine for blocks takes two at a time.
    is_paired: bool,
    least_quads_in_block: Option<u32>,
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
    pub fn new(
        routines: DrawRoutines<'a>,
        waiting: &'a mut Waiting,
        postponed: Option<&'a mut Postponed>,
        farthest: &'a mut Farthest,
    ) -> Self {
        let pipeline = &routines.call.pipeline;
        let key = pipeline.pixel_key();
        // A draw that panicked may have left some behind.
        waiting.quads.take();
        waiting.blocks.clear();
        waiting.coarse.retain(|list| list.regions == 0);
        let has_bounds = key.depth.is_some_and(|state| farthest.prepare_for(state));
        // Clearing a hole moves its depth.
        let skips_hidden = has_bounds && pipeline.skips_hidden && !routines.tile().has_holes();
        let range = routines.call.constants.pixel.depth_ranges[0];
        let first_layer = routines.tile().layer as u16;
        let last_layer = if routines.tile().is_in_last_layer { u16::MAX } else { first_layer };
        Shading {
            layers: pipeline.rasterization.words.layer.map(|_| first_layer..=last_layer),
            is_one_at_a_time: key.uses_subgroups() || routines.reads_holes(),
            farthest,
            depth_test: key.depth.filter(|_| skips_hidden).map(|state| DepthTest {
                state,
                samples: key.samples,
                range,
            }),
            is_paired: pipeline.pixels[1].key.is_paired,
            least_quads_in_block: pipeline.least_quads_in_block(),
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

    /// The regions in which a triangle of the bins is hidden, or nothing if it is hidden everywhere.
    #[inline(always)]
    pub fn hidden_regions(&mut self, number: u32, outlines: &Outlines, lane: usize) -> Option<Regions> {
        match self.depth_test {
            Some(test) if self.farthest.may_hide() => {
                let bins = self.routines.bins;
                self.farthest.test(
                    self.routines.tile(),
                    test,
                    (bins, &bins.triangles[number as usize]),
                    (outlines, lane),
                )
            }
            _ => Some(Regions::default()),
        }
    }

    /// Starts on a triangle of the bins, unless it is for another layer.
    #[inline(always)]
    pub fn begin_triangle(&mut self, number: u32, inverse_area: f32) -> Option<TriangleShading<'_, 'a>> {
        let triangle = &self.routines.bins.triangles[number as usize];
        if self.layers.as_ref().is_some_and(|layers| !layers.contains(&triangle.layer)) {
            return None;
        }
        self.triangle = covering(&self.routines.bins.triangles, number, inverse_area);
        Some(TriangleShading(self))
    }

    /// Adds quads whose triangles `covering` has looked up in the draw's bins.
    #[inline(always)]
    fn add_quads(&mut self, quads: impl Iterator<Item = (Quad, CoveringTriangle)>) {
        let Shading { routines, waiting, postponed, farthest, .. } = self;
        // SAFETY: the list has only such triangles.
        waiting.quads.extend(quads, |list| unsafe { shade_quads(routines, postponed, farthest, list) });
    }

    /// Whether nothing is to be done for a triangle but to add its quads.
    #[inline]
    pub fn takes_loose_quads(&self) -> bool {
        let may_skip = self.depth_test.is_some() && self.farthest.may_hide();
        !may_skip && self.layers.is_none() && !self.is_one_at_a_time && !self.is_coarse()
    }

    /// Adds quads, each with the number of its triangle in the bins and its inverse area, if the draw `takes_loose_quads`.
    #[inline(always)]
    pub fn add_loose_quads(&mut self, quads: impl Iterator<Item = (Quad, u32, f32)>) {
        let triangles = &self.routines.bins.triangles[..];
        self.add_quads(quads.map(|(quad, number, inverse_area)| (quad, covering(triangles, number, inverse_area))));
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

    fn shade_quads(&mut self) {
        // SAFETY: the list has only triangles that `covering` looked up.
        unsafe { shade_quads(&mut self.routines, &mut self.postponed, self.farthest, &mut self.waiting.quads) };
    }

    #[inline(never)]
    fn shade_blocks(&mut self) {
        let blocks = Pixels::Blocks(&self.waiting.blocks, self.triangle);
        self.farthest.count_drawn((self.waiting.blocks.len() * BLOCK_PIXELS) << u32::from(self.is_paired));
        // SAFETY: `begin_triangle` looked the triangle up, and a band has only blocks of the tile.
        unsafe { shade(&mut self.routines, &mut self.postponed, blocks) };
        self.waiting.blocks.clear();
    }
}

#[inline(always)]
fn covering(triangles: &[Triangle], number: u32, inverse_area: f32) -> CoveringTriangle {
    let [first, second, third] = triangles[number as usize].vertices;
    CoveringTriangle { records: [first, second, third], offset: number * size_of::<Triangle>() as u32, inverse_area }
}

/// # Safety
/// The list's triangles must be of the routines' bins.
#[inline(never)]
unsafe fn shade_quads(
    routines: &mut DrawRoutines,
    postponed: &mut Option<&mut Postponed>,
    farthest: &mut Farthest,
    list: &mut QuadList,
) {
    let groups = list.take();
    if !groups.is_empty() {
        farthest.count_drawn(groups.len() * BLOCK_PIXELS);
        // SAFETY: the list keeps quads in their plane, and the caller vouches for the triangles.
        unsafe { shade(routines, postponed, Pixels::Quads(groups)) };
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
    fn add_quads(&mut self, quads: &[Quad]) {
        let Shading { routines, waiting, postponed, farthest, triangle, .. } = self.0;
        // SAFETY: the list has only triangles that `covering` looked up.
        let drain = |list: &mut QuadList| unsafe { shade_quads(routines, postponed, farthest, list) };
        waiting.quads.extend_by_triangle(quads, *triangle, drain);
    }

    #[inline(always)]
    fn least_quads_in_block(&self) -> Option<u32> {
        self.0.least_quads_in_block
    }

    #[inline(always)]
    fn add_band(&mut self, band: &Band) {
        /// The first block of each row, which is no neighbour of the one before it.
        const ROW_STARTS: u64 = 0x0001_0001_0001_0001;
        let waiting = &mut *self.0.waiting;
        self.0.blocks_overlap |= waiting.quads.has_quads_in(band.number, band.blocks);
        let entry =
            |block: usize, coverage: u32| BlockEntry { number: (band.number * BAND_BLOCKS + block) as u32, coverage };
        if band.blocks == u64::MAX && self.0.is_paired {
            let pairs = band
                .coverage
                .as_chunks()
                .0
                .iter()
                .map(|&[first, next]| u32::from(first) | u32::from(next) << BLOCK_PIXELS);
            return waiting.blocks.extend(pairs.enumerate().map(|(pair, coverage)| entry(2 * pair, coverage)));
        }
        if band.blocks == u64::MAX {
            return waiting.blocks.extend((0..BAND_BLOCKS).map(|block| entry(block, band.coverage[block].into())));
        }
        if !self.0.is_paired {
            let mut left = band.blocks;
            let next = |_| {
                let block = left.trailing_zeros() as usize % BAND_BLOCKS;
                left &= left - 1;
                entry(block, band.coverage[block].into())
            };
            return waiting.blocks.extend((0..band.blocks.count_ones()).map(next));
        }
        let with_neighbour = (band.blocks & !ROW_STARTS) >> 1;
        let mut left = band.blocks;
        while left != 0 {
            let block = left.trailing_zeros() as usize;
            let takes_next = with_neighbour >> block & 1;
            let next = u32::from(band.coverage[(block + 1) % BAND_BLOCKS]) * takes_next as u32;
            waiting.blocks.push(entry(block, u32::from(band.coverage[block]) | next << BLOCK_PIXELS));
            left &= !((1 | takes_next << 1) << block);
        }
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
            let in_row = |row: usize| ((1 << blocks) - 1) << (row % BAND_ROWS * BLOCKS_IN_ROW as usize + column);
            return self.add_band(&Band::new(row / BAND_ROWS, (row..row + blocks).map(in_row).sum()));
        }
        region.for_each_quad(FragmentSize::ONE_PIXEL, |quad| {
            self.add_quads(&[Quad::at(quad.x, quad.y, quad.parts[0])]);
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
