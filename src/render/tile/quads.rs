//! Packs covered quads of many triangles into full vectors, and calls the pixel routines.
//!
//! Order matters only between quads at one position. So a quad joins the first group with room that comes after the
//! last one to hold its position.

use super::buffer::{Tile, word_of};
use super::postponed::{List, Postponed};
use crate::jit::Frame;
use crate::render::draw::DrawCall;
use crate::render::geometry::bins::Bins;
use crate::render::pipeline::Pipeline;
use crate::routine::LANES;
use crate::routine::coverage::{CoverageArguments, Outlines};
use crate::routine::pixel::{PixelArguments, QuadGroup, TILE_SIZE, Triangle};
use crate::runtime::{Worker, address_of};
use std::ops::RangeInclusive;

const GROUPS: usize = 64;
const QUADS: usize = (TILE_SIZE * TILE_SIZE / 4) as usize;

pub struct QuadList {
    groups: [QuadGroup; GROUPS],
    /// The last entry stays zero, and ends searches.
    sizes: [u8; GROUPS + 1],
    first_open: usize,
    /// For each position, one more than the serial number of the last group that held it.
    after: [u64; QUADS],
    /// The serial number of the first group.
    serial: u64,
    blocks: Vec<u8>,
    /// What the routines count, lane by lane: samples that pass, and invocations.
    pub counts: [[u32; LANES]; 2],
    pub postponed: Postponed,
    /// Whether the present draw only hides others for now.
    pub postpones: bool,
}

impl Default for QuadList {
    fn default() -> QuadList {
        let (groups, blocks, counts) = ([QuadGroup::default(); GROUPS], Vec::new(), Default::default());
        QuadList {
            groups,
            sizes: [0; GROUPS + 1],
            first_open: 0,
            after: [0; QUADS],
            serial: 0,
            blocks,
            counts,
            postponed: Postponed::default(),
            postpones: false,
        }
    }
}

/// One draw's work in one tile.
pub struct Shading<'a> {
    worker: &'a Worker,
    frame: &'a mut Frame,
    list: &'a mut QuadList,
    pipeline: &'a Pipeline,
    /// With the present triangle's offsets and facts.
    arguments: PixelArguments,
    /// The layers that the tile takes, if the draw's triangles choose theirs.
    layers: Option<RangeInclusive<u16>>,
    /// A subgroup must not span primitives.
    is_one_at_a_time: bool,
    /// Whether the triangle's blocks lie over quads that are still waiting.
    blocks_overlap: bool,
}

impl<'a> Shading<'a> {
    pub fn new(
        worker: &'a Worker,
        frame: &'a mut Frame,
        list: &'a mut QuadList,
        tile: &mut Tile,
        call: &'a DrawCall,
        bins: &'a Bins,
    ) -> Shading<'a> {
        let arguments = PixelArguments {
            bindings: address_of(&*call.bindings),
            constants: address_of(&call.constants.pixel),
            tile: tile.address(0),
            vertices: address_of(bins.records.as_ptr()),
            triangles: address_of(bins.triangles.as_ptr()),
            origin: tile.origin,
            view: call.view,
            ..PixelArguments::default()
        };
        let pipeline = &*call.pipeline;
        let is_one_at_a_time =
            pipeline.pixel_key().shader.as_ref().is_some_and(|shader| shader.shader().uses_subgroups);
        let first_layer = tile.layer as u16;
        let last_layer = if tile.is_in_last_layer { u16::MAX } else { first_layer };
        let layers = pipeline.rasterization.words.layer.map(|_| first_layer..=last_layer);
        Shading { worker, frame, list, pipeline, arguments, layers, is_one_at_a_time, blocks_overlap: false }
    }

    pub fn find_outlines(&mut self, outlines: &mut Outlines) {
        let PixelArguments { triangles, vertices, origin, .. } = self.arguments;
        let arguments =
            CoverageArguments { outlines: address_of(std::ptr::from_mut(outlines)), triangles, vertices, origin };
        // SAFETY: the rasterizer names triangles of the bins in all lanes, and those name records of the same bins.
        unsafe { self.worker.run(&self.pipeline.coverage, &arguments, self.frame) };
    }

    #[inline]
    pub fn is_other_layer(&self, triangle: &Triangle) -> bool {
        self.layers.as_ref().is_some_and(|layers| !layers.contains(&triangle.layer))
    }

    #[inline]
    pub fn begin_triangle(&mut self, offset: u32, triangle: &Triangle, inverse_area: f32) {
        let [a, b, c] = triangle.vertices;
        (self.arguments.offsets, self.arguments.facts) = ([0, a, b, c], [0, 0, offset, inverse_area.to_bits()]);
    }

    #[inline(always)]
    pub fn add_quad(&mut self, x: usize, y: usize, coverage: u32) {
        let word = word_of(x, y);
        let mut group =
            (self.list.after[word / 4 % QUADS].saturating_sub(self.list.serial) as usize).max(self.list.first_open);
        while self.list.sizes[group] == 4 {
            group += 1;
        }
        if group >= GROUPS {
            self.shade_quads();
            group = 0;
        }
        let (list, [_, a, b, c], [_, _, triangle, area]) =
            (&mut *self.list, self.arguments.offsets, self.arguments.facts);
        let size = usize::from(list.sizes[group]) % 4;
        list.groups[group].offsets[size] = [4 * word as u32, a, b, c];
        list.groups[group].facts[size] = [(x | y << 16) as u32, coverage, triangle, area];
        list.sizes[group] += 1;
        list.after[word / 4 % QUADS] = list.serial + group as u64 + 1;
        list.first_open += usize::from(size == 3 && group == list.first_open);
    }

    /// Adds wholly covered blocks of one row: as they are, or as quads.
    #[inline]
    pub fn add_blocks(&mut self, columns: std::ops::Range<usize>, row: usize, whole: bool) {
        if !whole {
            return (4 * columns.start..4 * columns.end)
                .for_each(|quad| self.add_quad(quad / 4 * 4 + quad % 2 * 2, 4 * row + (quad & 2), u32::MAX));
        }
        let (list, first) = (&mut *self.list, word_of(4 * columns.start, 4 * row) / 16);
        self.blocks_overlap |=
            list.sizes[0] != 0 && list.after[4 * first..][..4 * columns.len()].iter().any(|&after| after > list.serial);
        list.blocks.extend((first..first + columns.len()).map(|block| block as u8));
    }

    #[inline]
    pub fn end_triangle(&mut self) {
        if self.is_one_at_a_time || std::mem::take(&mut self.blocks_overlap) {
            self.shade_quads();
        }
        if !self.list.blocks.is_empty() {
            self.call(None);
            self.list.blocks.clear();
        }
    }

    pub fn shade_quads(&mut self) {
        let list = &mut *self.list;
        let count = list.sizes.iter().position(|&size| size == 0).unwrap_or(GROUPS);
        for (group, size) in list.groups[..count].iter_mut().zip(&mut list.sizes) {
            // An empty place covers nothing, and is stored to the padding after each plane.
            let ([_, a, b, c], [position, _, triangle, area]) = (group.offsets[0], group.facts[0]);
            for place in usize::from(std::mem::take(size))..4 {
                (group.offsets[place], group.facts[place]) =
                    ([16 * QUADS as u32, a, b, c], [position, 0, triangle, area]);
            }
        }
        (list.first_open, list.serial) = (0, list.serial + count as u64);
        if count != 0 {
            self.call(Some(count));
        }
    }

    /// Shades so many groups, or else the blocks.
    fn call(&mut self, group_count: Option<usize>) {
        let QuadList { groups, blocks, counts, postponed, postpones, .. } = &mut *self.list;
        let list = group_count.map_or(List::Blocks(blocks), |count| List::Groups(&groups[..count]));
        let form = list.pass(&mut self.arguments);
        self.arguments.counts = address_of(counts.as_mut_ptr());
        let occluders = self.pipeline.occluders.as_ref().filter(|_| *postpones);
        if occluders.is_some() {
            postponed.add(list, self.arguments);
        }
        // SAFETY: the list names places in the tile, and triangles and records of the bins. The tile has the planes of
        // the target that the key was made for, and the draw owns its bindings and constants.
        unsafe { self.worker.run(&occluders.unwrap_or(&self.pipeline.pixels)[form], &self.arguments, self.frame) };
    }
}
