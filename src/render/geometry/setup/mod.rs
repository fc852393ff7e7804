//! Set-up: from a batch of primitives to binned triangles.
//!
//! This file rejects, faces and culls primitives, and bins the filled triangles that need nothing more. Those that
//! must be clipped go through `clipped`, and points and lines become triangles in `outline`. Most triangles of a large
//! batch take the quicker way of `sifted`.

mod clipped;
mod corners;
mod depth_bias;
mod outline;
mod sifted;
#[cfg(test)]
mod tests;

pub use sifted::Sieve;

use super::bins::Bins;
use super::primitives::{PrimitiveAttributes, PrimitiveBatch};
use crate::abi::pixel::Triangle;
use crate::abi::vertex::{GUARD_BAND, Placement, SUBPIXEL_BITS, SUBPIXELS, outside};
use crate::render::canvas::Canvas;
use crate::render::constants::{Constants, Viewport};
use crate::render::counters::Statistic;
use crate::render::pipeline::Sizes;
use crate::render::plane::{Edge, MIN_BLOCK_AREA, pair, sides_of, triple, twice_area};
use crate::render::rasterization::Rasterization;
use crate::render::rect::Rect;
use ash::vk::{CullModeFlags, FrontFace, PolygonMode};
use std::ops::Range;

/// In subpixels. There is room beyond the guard band for the widest line and point.
const LOWEST_PLACE: i32 = ((GUARD_BAND[0] - 192.0) * SUBPIXELS) as i32;
const HIGHEST_PLACE: i32 = ((GUARD_BAND[1] + 512.0) * SUBPIXELS) as i32;

/// What set-up needs of a draw.
#[derive(Clone, Copy)]
pub struct SetupState<'a> {
    pub rasterization: &'a Rasterization,
    pub constants: &'a Constants,
    pub canvas: &'a Canvas,
    pub first_scissor: Rect,
    pub view: u32,
}

/// A vertex on the screen.
#[derive(Clone, Copy)]
struct Placed {
    /// The byte offset of its record in the bins.
    record: u32,
    /// In subpixels.
    at: [i32; 2],
}

/// A box with both ends in it.
#[derive(Clone, Copy)]
struct Pixels {
    min: [i32; 2],
    max: [i32; 2],
}

#[inline(always)]
fn area_of(corners: [Placed; 3]) -> i64 {
    twice_area(triple(|number| corners[number].at))
}

struct Setup<'a> {
    state: SetupState<'a>,
    bins: &'a mut Bins,
    placements: &'a [Placement],
    attributes: PrimitiveAttributes<'a>,
    first_record: u32,
    record_bytes: u32,
    /// Those of the present primitive.
    id_in_batch: u32,
    viewport: Viewport,
    layer: u32,
    /// The pixels that it may cover. The viewport bounds them too, because the guard band lies beyond it.
    bounds: Rect,
    /// What all its triangles share.
    template: Triangle,
    /// Of all triangles so far.
    sizes: Sizes,
    /// In pixels, along the present strip.
    stipple_counter: f32,
}

pub fn run(state: SetupState, sieve: Option<Sieve>, batch: &PrimitiveBatch, bins: &mut Bins) -> Sizes {
    let mut setup = Setup {
        state,
        bins,
        placements: batch.placements,
        attributes: batch.attributes,
        id_in_batch: 0,
        first_record: batch.first_record,
        record_bytes: 4 * state.rasterization.words.count as u32,
        viewport: state.constants.viewports[0],
        layer: state.view,
        bounds: Rect::default(),
        template: Triangle::default(),
        sizes: Sizes::default(),
        stipple_counter: 0.0,
    };
    setup.choose_viewport(0);
    let mut first = 0;
    let mut survivors = 0;
    if let Some(sieve) = sieve
        && let count @ 1.. = setup.count_to_sift(batch)
    {
        survivors = setup.sift(sieve, batch, count);
        first = count;
    }
    let rest = first..batch.primitives.ids.len();
    survivors += match batch.primitives.corner_count {
        1 => setup.run::<1>(batch, rest),
        2 => setup.run::<2>(batch, rest),
        _ => setup.run::<3>(batch, rest),
    };
    let sizes = setup.sizes;
    bins.counters.count(Statistic::ClippingPrimitives, survivors);
    sizes
}

impl Setup<'_> {
    /// Whether the last stage says of each primitive where it goes, or what its id is.
    fn is_routed(&self) -> bool {
        let words = &self.state.rasterization.words;
        words.layer.or(words.viewport).or(words.id).is_some()
    }

    /// Sets up the primitives with these numbers, and tells how many were not wholly outside.
    #[inline(never)]
    fn run<const CORNERS: usize>(&mut self, batch: &PrimitiveBatch, numbers: Range<usize>) -> usize {
        let provoking_last = self.state.rasterization.provoking_last;
        let is_routed = self.is_routed();
        let corners = &batch.primitives.corners.as_chunks::<CORNERS>().0[numbers.clone()];
        let mut survivors = 0;
        let mut last_vertex = u32::MAX;
        for (vertices, &id) in corners.iter().zip(&batch.primitives.ids[numbers]) {
            let provoking = if provoking_last { vertices[CORNERS - 1] } else { vertices[0] };
            self.template.id = id;
            self.id_in_batch = id;
            let continues_strip = CORNERS == 2 && batch.has_strips && vertices[0] == last_vertex;
            if !continues_strip {
                self.stipple_counter = 0.0;
            }
            last_vertex = vertices[CORNERS - 1];
            if is_routed {
                self.route(self.record(provoking));
            }
            let mut all_outside = !0;
            let mut any_outside = 0;
            for &vertex in vertices {
                all_outside &= self.placements[vertex as usize].outside;
                any_outside |= self.placements[vertex as usize].outside;
            }
            if all_outside & outside::REJECTS == 0 && self.layer < self.state.canvas.layers {
                survivors += 1;
                self.primitive(vertices, provoking, any_outside);
            }
        }
        survivors
    }

    /// Takes the quickest way that the primitive allows. The last stage placed its vertices in the first viewport.
    #[inline(always)]
    fn primitive(&mut self, vertices: &[u32], provoking: u32, any_outside: u32) {
        let rasterization = self.state.rasterization;
        let is_placed = self.template.viewport == 0;
        let is_inside = is_placed && any_outside == 0 && rasterization.words.corners.is_none();
        let fills = rasterization.polygon_mode == PolygonMode::FILL;
        match *vertices {
            [a, b, c] if is_placed && fills && any_outside & outside::NEEDS_CLIPPING == 0 => {
                self.filled_triangle([a, b, c])
            }
            [a] if is_inside => self.point(self.placed(a), self.point_size(a)),
            [a, b] if is_inside => {
                let [from, to] = [self.with_flat_words(a, provoking), self.with_flat_words(b, provoking)];
                self.line(from, to)
            }
            [a, b, c] if is_inside => {
                let sizes = triple(|number| Some(self.point_size(vertices[number])));
                let corners = [a, b, c].map(|vertex| self.with_flat_words(vertex, provoking));
                self.polygon(&corners, &sizes)
            }
            _ => self.clip_and_emit(vertices, provoking),
        }
    }

    #[inline(always)]
    fn filled_triangle(&mut self, vertices @ [a, b, c]: [u32; 3]) {
        let rasterization = self.state.rasterization;
        let from_provoking = if rasterization.provoking_last { [c, a, b] } else { vertices };
        let mut corners = triple(|number| self.placed(from_provoking[number]));
        let area = area_of(corners);
        if (area != 0 || rasterization.overestimates) && self.face(area) {
            if self.state.constants.depth_bias.is_some() {
                // A triangle without area has the depth of its provoking vertex, and so no slope.
                self.bias(if area == 0 { [corners[0]; 3] } else { corners }, area);
            }
            if let Some(words) = &rasterization.words.corners {
                corners = self.with_corner_words(words, corners, vertices);
            }
            self.emit(corners, area, self.bounds);
        }
    }

    fn record(&self, vertex: u32) -> u32 {
        self.first_record + vertex * self.record_bytes
    }

    #[inline]
    fn placed(&self, vertex: u32) -> Placed {
        let Placement { x, y, .. } = self.placements[vertex as usize];
        Placed { record: self.record(vertex), at: [x, y] }
    }

    /// A vertex, or a copy of it with the flat varyings of another.
    #[inline(always)]
    fn with_flat_words(&mut self, vertex: u32, provoking: u32) -> Placed {
        let words = &self.state.rasterization.words;
        let mut placed = self.placed(vertex);
        if !words.flat.is_empty() && vertex != provoking {
            placed.record = self.bins.duplicate(placed.record, words.count);
            self.copy_flat_words(provoking, placed.record);
        }
        placed
    }

    fn copy_flat_words(&mut self, provoking: u32, record: u32) {
        for &word in &self.state.rasterization.words.flat {
            self.bins.set(record, word, self.bins.word(self.record(provoking), word));
        }
    }

    fn point_size(&self, vertex: u32) -> f32 {
        self.placements[vertex as usize].point_size
    }

    /// Moves a record to a place on the screen, given in subpixels.
    #[inline(always)]
    fn put(&mut self, record: u32, at: [i32; 2]) -> Placed {
        let at = pair(|axis| at[axis].clamp(LOWEST_PLACE, HIGHEST_PLACE));
        for (word, subpixels) in at.into_iter().enumerate() {
            self.bins.set(record, word, (subpixels as f32 / SUBPIXELS).to_bits());
        }
        Placed { record, at }
    }

    /// A number out of range means the first.
    fn choose_viewport(&mut self, number: usize) {
        let viewports = &self.state.constants.viewports;
        let number = if number < viewports.len() { number } else { 0 };
        self.viewport = viewports[number];
        self.template.viewport = number as u8;
        let scissor = if number == 0 { self.state.first_scissor } else { self.viewport.scissor };
        self.bounds = self.state.canvas.area.intersect(scissor).intersect(self.viewport.bounds);
    }

    /// A word of the present primitive, whose provoking vertex has this record.
    fn flat_word(&self, record: u32, word: usize) -> u32 {
        match self.attributes.rows.iter().find(|row| row.word == word) {
            Some(row) => self.attributes.value(row, self.id_in_batch),
            None => self.bins.word(record, word),
        }
    }

    /// This record if it has the present primitive's attributes, and else a copy that has.
    #[inline]
    fn with_attributes(&mut self, record: u32) -> u32 {
        let attributes = self.attributes;
        if attributes.rows.iter().all(|row| self.bins.word(record, row.word) == attributes.value(row, self.id_in_batch))
        {
            return record;
        }
        let copy = self.bins.duplicate(record, self.state.rasterization.words.count);
        for row in attributes.rows {
            self.bins.set(copy, row.word, attributes.value(row, self.id_in_batch));
        }
        copy
    }

    /// Reads what the last stage said of the primitive, whose provoking vertex has this record.
    fn route(&mut self, record: u32) {
        let words = &self.state.rasterization.words;
        if let Some(word) = words.layer {
            let layer = self.flat_word(record, word);
            // Vulkan leaves a layer past the last undefined. OpenGL on Vulkan relies on its being drawn to the last.
            self.layer = layer.min(self.state.canvas.last_layer());
            self.template.layer = u16::try_from(layer).unwrap_or(u16::MAX);
        }
        if let Some(word) = words.id {
            self.template.id = self.flat_word(record, word);
        }
        if let Some(word) = words.viewport {
            self.choose_viewport(self.flat_word(record, word) as usize);
        }
    }

    /// Notes which way a polygon of this signed area faces, and tells whether it survives culling.
    #[inline]
    fn face(&mut self, area: i64) -> bool {
        let rasterization = self.state.rasterization;
        let is_front = if rasterization.front_face == FrontFace::CLOCKWISE { area > 0 } else { area < 0 };
        self.template.is_back = (!is_front).into();
        !rasterization.cull_mode.contains(if is_front { CullModeFlags::FRONT } else { CullModeFlags::BACK })
    }

    /// Those of `bounds` whose samples may lie between two places, if there are any.
    #[inline(always)]
    fn pixels_between(&self, least: [i32; 2], most: [i32; 2], bounds: Rect) -> Option<Pixels> {
        let spans = &self.state.rasterization.sample_spans;
        let min = pair(|axis| {
            ((least[axis] - spans[axis].end() + (SUBPIXELS as i32 - 1)) >> SUBPIXEL_BITS).max(bounds.min[axis])
        });
        let max = pair(|axis| ((most[axis] - spans[axis].start()) >> SUBPIXEL_BITS).min(bounds.max[axis] - 1));
        ((min[0] <= max[0]) & (min[1] <= max[1])).then_some(Pixels { min, max })
    }

    /// Bins a triangle whose first corner has the flat varyings, unless its box holds no sample.
    #[inline(always)]
    fn emit(&mut self, [a, b, c]: [Placed; 3], area: i64, bounds: Rect) {
        let least = pair(|axis| a.at[axis].min(b.at[axis]).min(c.at[axis]));
        let most = pair(|axis| a.at[axis].max(b.at[axis]).max(c.at[axis]));
        let Some(pixels) = self.pixels_between(least, most, bounds) else { return };
        let overestimates = self.state.rasterization.overestimates;
        if (area == 0) & !overestimates {
            return;
        }
        let second = if area > 0 { b.record } else { c.record };
        let third = if area > 0 { c.record } else { b.record };
        let clockwise = || if area > 0 { [a.at, b.at, c.at] } else { [a.at, c.at, b.at] };
        // An overestimate reaches past the edges, so it goes to all tiles of its box.
        self.bin([a.record, second, third], area, pixels, || (!overestimates).then(|| sides_of(clockwise())));
    }

    /// The records are clockwise, and `area` is twice that of their triangle.
    #[inline(always)]
    fn bin(&mut self, [a, b, c]: [u32; 3], area: i64, pixels: Pixels, edges: impl FnOnce() -> Option<[Edge; 3]>) {
        let Pixels { min, max } = pixels;
        let a = if self.attributes.rows.is_empty() { a } else { self.with_attributes(a) };
        if area.abs() < MIN_BLOCK_AREA {
            self.sizes.has_small_triangles = true;
        } else {
            let in_box = i64::from(max[0] - min[0] + 1) * i64::from(max[1] - min[1] + 1);
            self.sizes.pixels_of_large += in_box.min(area.abs() >> (2 * SUBPIXEL_BITS + 1)) as u64;
        }
        let triangle = Triangle {
            vertices: [a, b, c],
            min: pair(|axis| min[axis] as u16),
            max: pair(|axis| max[axis] as u16),
            ..self.template
        };
        self.bins.add_triangle(self.state.canvas, triangle, edges, self.layer);
    }
}
