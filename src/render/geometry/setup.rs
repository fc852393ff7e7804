//! From assembled primitives to binned triangles: rejection, facing, culling and depth bias.

use super::assembly::Primitives;
use super::bins::Bins;
use crate::format::Numeric;
use crate::render::Statistic;
use crate::render::draw::{DrawCall, Viewport};
use crate::render::pass::{Rect, Target};
use crate::render::pipeline::Pipeline;
use crate::render::plane::{MIN_BLOCK_AREA, pair, triple, twice_area};
use crate::routine::pixel::Triangle;
use crate::routine::stages::{Placement, SUBPIXELS, outside};
use ash::vk;

/// A vertex on the screen.
#[derive(Clone, Copy)]
pub struct Placed {
    pub record: u32,
    /// In subpixels.
    pub at: [i32; 2],
}

pub struct Setup<'a> {
    pub call: &'a DrawCall,
    pub pipeline: &'a Pipeline,
    target: &'a Target,
    pub bins: &'a mut Bins,
    pub placements: &'a [Placement],
    first_record: u32,
    record_bytes: u32,
    /// How far into a pixel its first and last samples are along each axis, in subpixels.
    sample_spans: [[i32; 2]; 2],
    pub viewport: Viewport,
    /// The pixels that may be covered. The viewport bounds them too, because the guard band lies beyond it.
    pub bounds: Rect,
    layer: u32,
    /// What all triangles of the present primitive share.
    pub template: Triangle,
    largest_area: i64,
    /// In pixels, along the present strip.
    pub stipple_counter: f32,
}

impl<'a> Setup<'a> {
    pub fn new(
        call: &'a DrawCall,
        target: &'a Target,
        bins: &'a mut Bins,
        placements: &'a [Placement],
        first_record: u32,
    ) -> Setup<'a> {
        let offsets = |axis: usize| call.pipeline.coverage.key.positions.iter().map(move |at| 16 * i32::from(at[axis]));
        let mut setup = Setup {
            call,
            pipeline: &call.pipeline,
            target,
            bins,
            placements,
            first_record,
            record_bytes: call.pipeline.layout.bytes(),
            sample_spans: pair(|axis| [offsets(axis).fold(i32::MAX, i32::min), offsets(axis).fold(0, i32::max)]),
            viewport: call.constants.viewports[0],
            bounds: Rect::default(),
            layer: call.view,
            template: Triangle {
                vertices: [0; 3],
                min: [0; 2],
                max: [0; 2],
                id: 0,
                is_back: 0,
                viewport: 0,
                layer: 0,
                depth_bias: 0.0,
            },
            largest_area: 0,
            stipple_counter: 0.0,
        };
        setup.choose_viewport(0);
        setup
    }

    fn choose_viewport(&mut self, number: usize) {
        let number = if number < self.call.constants.viewports.len() { number } else { 0 };
        (self.viewport, self.template.viewport) = (self.call.constants.viewports[number], number as u8);
        let scissor =
            self.target.area.intersect(if number == 0 { self.call.first_scissor } else { self.viewport.scissor });
        self.bounds = scissor.intersect(self.viewport.bounds);
    }

    pub fn record(&self, vertex: u32) -> u32 {
        self.first_record + vertex * self.record_bytes
    }

    #[inline]
    fn placed(&self, vertex: u32) -> Placed {
        let Placement { x, y, .. } = self.placements[vertex as usize];
        Placed { record: self.record(vertex), at: [x, y] }
    }

    pub fn run(mut self, primitives: &Primitives, corners: usize) {
        let pipeline = self.pipeline;
        let is_routed = pipeline.layer_word.or(pipeline.viewport_word).or(pipeline.id_word).is_some();
        let (fills, mut survivors) = (pipeline.rasterization.polygon_mode == vk::PolygonMode::FILL, 0);
        let has_strips = corners == 2 && (pipeline.geometry.is_some() || pipeline.topology.is_line_strip());
        let mut last_vertex = u32::MAX;
        for (vertices, &id) in primitives.corners.chunks_exact(corners).zip(&primitives.ids) {
            let provoking = vertices[if pipeline.topology.provoking_last { corners - 1 } else { 0 }];
            self.template.id = id;
            if std::mem::replace(&mut last_vertex, vertices[corners - 1]) != vertices[0] || !has_strips {
                self.stipple_counter = 0.0;
            }
            if is_routed {
                self.route(self.record(provoking));
            }
            let (all, any) = match *vertices {
                [a, b, c] => {
                    let [a, b, c] = triple(|corner| self.placements[[a, b, c][corner] as usize].outside);
                    (a & b & c, a | b | c)
                }
                _ => vertices
                    .iter()
                    .map(|&vertex| self.placements[vertex as usize].outside)
                    .fold((!0, 0), |(all, any), bits| (all & bits, any | bits)),
            };
            if all & outside::REJECTS != 0 || self.layer >= self.target.layers {
                continue;
            }
            survivors += 1;
            match *vertices {
                [a, b, c] if any & outside::NEEDS_CLIPPING == 0 && fills && self.template.viewport == 0 => {
                    let placed = |vertex: u32| self.placed(vertex);
                    let corners = if pipeline.topology.provoking_last {
                        [placed(c), placed(a), placed(b)]
                    } else {
                        [placed(a), placed(b), placed(c)]
                    };
                    let area = twice_area(triple(|number| corners[number].at));
                    if area != 0 && self.face(area) {
                        if pipeline.pixel_key().has_depth_bias {
                            self.bias(corners, area);
                        }
                        self.emit(corners, area, self.bounds);
                    }
                }
                [a, b, c] if any == 0 && self.template.viewport == 0 && pipeline.flat_words.is_empty() => {
                    let sizes = triple(|corner| Some(self.placements[vertices[corner] as usize].point_size));
                    self.polygon(&[self.placed(a), self.placed(b), self.placed(c)], &sizes)
                }
                [a] if any == 0 && self.template.viewport == 0 => {
                    self.point(self.placed(a), self.placements[a as usize].point_size)
                }
                [a, b] if any == 0 && self.template.viewport == 0 && pipeline.flat_words.is_empty() => {
                    self.line(self.placed(a), self.placed(b))
                }
                _ => self.clip_and_emit(vertices, provoking),
            }
        }
        self.bins.counters.count(Statistic::ClippingPrimitives, survivors);
        for (blocks, least) in [(false, 1), (true, MIN_BLOCK_AREA)] {
            self.bins.wanted.extend((self.largest_area >= least).then_some((self.bins.item, blocks)));
        }
    }

    /// Reads what the last stage said of the primitive.
    fn route(&mut self, provoking: u32) {
        let [layer, viewport, id] = [self.pipeline.layer_word, self.pipeline.viewport_word, self.pipeline.id_word]
            .map(|word| Some(self.bins.word(provoking, word?)));
        if let Some(layer) = layer {
            // Vulkan leaves a layer past the last undefined. OpenGL on Vulkan relies on its being drawn to the last.
            self.layer = layer.min(self.target.last_layer());
            self.template.layer = u16::try_from(layer).unwrap_or(u16::MAX);
        }
        self.template.id = id.unwrap_or(self.template.id);
        self.choose_viewport(viewport.unwrap_or(0) as usize);
    }

    /// Notes which way a polygon of this signed area faces, and tells whether it survives culling.
    #[inline]
    pub fn face(&mut self, area: i64) -> bool {
        let state = &self.pipeline.rasterization;
        let is_front = if state.front_face == vk::FrontFace::CLOCKWISE { area > 0 } else { area < 0 };
        self.template.is_back = (!is_front).into();
        !state.cull_mode.contains(if is_front { vk::CullModeFlags::FRONT } else { vk::CullModeFlags::BACK })
    }

    pub fn bias(&mut self, corners: [Placed; 3], area: i64) {
        let (Some(bias), Some(format)) = (self.call.constants.depth_bias, self.pipeline.rasterization.depth_format)
        else {
            return;
        };
        let depths = corners.map(|corner| f64::from(self.bins.float(corner.record, 2)));
        let slope = |axis: usize| {
            let across = |corner: usize| f64::from(corners[corner].at[axis] - corners[0].at[axis]);
            ((depths[1] - depths[0]) * across(2) - (depths[2] - depths[0]) * across(1)).abs() * f64::from(SUBPIXELS)
                / area.abs().max(1) as f64
        };
        let resolution = match format.numeric {
            _ if bias.representation == vk::DepthBiasRepresentationEXT::FLOAT => 1.0,
            Numeric::Sfloat if bias.representation != vk::DepthBiasRepresentationEXT::default() => 0.5 * f32::EPSILON,
            Numeric::Sfloat => {
                f32::from_bits(
                    (depths.into_iter().fold(0.0, |most, depth| depth.abs().max(most)) as f32).to_bits() & 0x7f80_0000,
                ) * f32::EPSILON
            }
            _ if format.bytes == 2 => 1.0 / if bias.is_exact { 65536.0 } else { 65535.0 },
            // One step of 24 bits could get lost in the rounding of a float.
            _ => f32::EPSILON * if bias.is_exact { 0.5 } else { 1.0 },
        };
        let offset = slope(0).max(slope(1)) as f32 * bias.slope + resolution * bias.constant;
        self.template.depth_bias = if bias.clamp > 0.0 {
            offset.min(bias.clamp)
        } else if bias.clamp < 0.0 {
            offset.max(bias.clamp)
        } else {
            offset
        };
    }

    /// Bins a triangle whose first corner has the flat varyings, unless its box holds no sample.
    #[inline(always)]
    pub fn emit(&mut self, [a, b, c]: [Placed; 3], area: i64, bounds: Rect) {
        let min = pair(|axis| {
            ((a.at[axis].min(b.at[axis]).min(c.at[axis]) - self.sample_spans[axis][1] + 255) >> 8).max(bounds.min[axis])
        });
        let max = pair(|axis| {
            ((a.at[axis].max(b.at[axis]).max(c.at[axis]) - self.sample_spans[axis][0]) >> 8).min(bounds.max[axis] - 1)
        });
        if (min[0] > max[0]) | (min[1] > max[1]) | (area == 0) {
            return;
        }
        let corners = if area > 0 { [a, b, c] } else { [a, c, b] };
        let (min, max) = (pair(|axis| min[axis] as u16), pair(|axis| max[axis] as u16));
        self.largest_area = self.largest_area.max(area.abs());
        let triangle = Triangle { vertices: triple(|number| corners[number].record), min, max, ..self.template };
        self.bins.add_triangle(self.target, triangle, triple(|number| corners[number].at), self.layer);
    }
}
