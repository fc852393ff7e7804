//! The pixel routine: interpolation, the fragment shader, the tests and blending, on a tile that one worker owns.
//!
//! A tile is planes of one word for each pixel: for each attachment, for each sample, for each word of its texel. In a
//! plane, blocks of 4 by 4 pixels follow each other by rows, and in a block its four quads do, so a quad is 16 bytes.

mod advanced;
mod blend;
mod depth_stencil;
mod inputs;
mod source;

pub use advanced::AdvancedBlend;
pub use blend::{BlendEquation, ColorTarget};
pub use depth_stencil::{DepthState, StencilOps, StencilState, compare_floats};

use super::stages::Layout;
use super::{Key, LANES, Specialized, arguments};
use crate::format::{FormatRef, Kind};
use crate::ir::{self, Bool, Float, Int, Label, Value, memory::Memory};
use crate::spirv::{self, BuiltIn, ExecutionMode, Io};
use ash::vk::CompareOp;
use inputs::Inputs;
use source::Source;
use std::mem::offset_of;

pub const TILE_SIZE: u32 = 64;
/// The padding spreads the planes over the cache's sets.
pub const PLANE_BYTES: u32 = 4 * TILE_SIZE * TILE_SIZE + 320;

/// Varyings that the outline of a line has: the stipple counter, and how far inside each end and to one side it is.
pub const LINE_KEYS: [spirv::Key; 4] =
    [spirv::Key::Line(0), spirv::Key::Line(1), spirv::Key::Line(2), spirv::Key::Line(3)];

pub const MAX_SAMPLES: usize = 8;

/// Where in a pixel each sample is, in sixteenths. Those past the number of samples mean nothing.
pub type SamplePositions = [[u8; 2]; MAX_SAMPLES];

/// The standard positions. A count that is not supported has one.
pub fn standard_positions(samples: u32) -> &'static [[u8; 2]] {
    match samples {
        2 => &[[12, 12], [4, 4]],
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        8 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
        _ => &[[8, 8]],
    }
}

/// Four quads, no two at one position.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct QuadGroup {
    /// For each: the byte offsets of the quad in a plane, and of its triangle's vertex records.
    pub offsets: [[u32; 4]; 4],
    /// For each: x and y in the tile as two halves; four bits of coverage for each sample; the byte offset of the
    /// `Triangle`; and the reciprocal of twice its signed area.
    pub facts: [[u32; 4]; 4],
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Triangle {
    /// The byte offsets of the records, in clockwise order. The first has the flat varyings.
    pub vertices: [u32; 3],
    /// The first and last pixel that it may cover.
    pub min: [u16; 2],
    pub max: [u16; 2],
    pub id: u32,
    pub is_back: u8,
    pub viewport: u8,
    pub layer: u16,
    pub depth_bias: f32,
}

/// The dynamic state that the routine reads.
#[derive(Clone, Default)]
#[repr(C)]
pub struct PixelConstants {
    pub blend: [f32; 4],
    pub depth_bounds: [f32; 2],
    pub stipple_pattern: u32,
    pub line_width: f32,
    /// The reference, compare mask and write mask, each for the front and the back.
    pub stencil: [[u32; 2]; 3],
    /// What depth is clamped to, for each viewport.
    pub depth_ranges: [[f32; 2]; 16],
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct PixelArguments {
    pub bindings: u64,
    pub constants: u64,
    pub tile: u64,
    pub vertices: u64,
    pub triangles: u64,
    /// `count` of `QuadGroup`, or of bytes that number blocks.
    pub list: u64,
    /// One row of counts of samples that pass, and one of invocations.
    pub counts: u64,
    pub count: u32,
    pub origin: [u32; 2],
    pub view: u32,
    /// For blocks: the words that each quad of a group would have.
    pub offsets: [u32; 4],
    pub facts: [u32; 4],
}

/// An attachment's place in a tile.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Planes {
    pub format: FormatRef,
    pub first: u32,
}

impl Planes {
    fn number(self, sample: Int, word: usize) -> Int {
        sample * self.format.words() as u32 + (self.first + word as u32)
    }
}

#[derive(Clone, Hash)]
pub struct PixelKey {
    pub shader: Option<Specialized>,
    pub layout: Layout,
    /// Whether the routine takes wholly covered blocks of one triangle, and not groups of quads.
    pub blocks: bool,
    pub samples: u32,
    pub positions: SamplePositions,
    pub sample_mask: u32,
    pub per_sample: bool,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    pub stipples: bool,
    pub smooths: bool,
    pub has_viewports: bool,
    pub has_depth_bias: bool,
    pub is_multiview: bool,
    pub counts: bool,
    pub depth: Option<DepthState>,
    pub stencil: Option<StencilState>,
    pub colors: Vec<ColorTarget>,
    /// The input attachments that are read from the tile, by their indices.
    pub fetched: Vec<(Option<u32>, Planes)>,
}

/// One sample of each lane's pixel.
#[derive(Clone, Copy)]
struct Sample {
    number: Int,
    covered: Bool,
}

fn constants() -> Memory {
    arguments().pointer(offset_of!(PixelArguments, constants)).constants()
}

fn any_covered(samples: &[Sample]) -> Bool {
    samples.iter().fold(false.into(), |any: Bool, sample| any | sample.covered)
}

fn find(outputs: &[(Io, Value)], key: spirv::Key) -> Option<Value> {
    outputs.iter().find(|(io, _)| io.key == key).map(|&(_, word)| word)
}

impl Key for PixelKey {
    type Arguments = PixelArguments;
    const KIND: &'static str = "pixel";

    fn shader(&self) -> Option<&Specialized> {
        self.shader.as_ref()
    }

    fn emit(&self) {
        ir::for_range(0.into(), arguments().field(offset_of!(PixelArguments, count)), &[], |entry| {
            let source = Source::new(self.blocks, entry);
            let sample = |number: Int| Sample {
                number,
                covered: source.covers(number) & (Int::from(self.sample_mask) >> number & 1).ne(0),
            };
            if self.per_sample && self.samples > 1 {
                ir::for_range(0.into(), self.samples.into(), &[], |number| self.shade(&source, vec![sample(number)]));
            } else {
                self.shade(&source, (0..self.samples).map(|number| sample(number.into())).collect());
            }
        });
    }
}

impl PixelKey {
    fn has(&self, test: impl FnOnce(&spirv::SpirvShader) -> bool) -> bool {
        self.shader.as_ref().map(Specialized::shader).is_some_and(test)
    }

    fn replaces_depth_or_stencil(&self) -> bool {
        self.has(|shader| shader.writes(BuiltIn::FragDepth) || shader.writes(BuiltIn::FragStencilRefEXT))
    }

    /// Whether nothing shows if the tests are done before the shader runs.
    fn can_test_first(&self) -> bool {
        let drops = self.alpha_to_coverage || self.has(|shader| shader.discards || shader.writes(BuiltIn::SampleMask));
        let reads_old_tests =
            self.fetched.iter().any(|(_, planes)| matches!(planes.format.kind, Kind::DepthStencil { .. }));
        !(self.replaces_depth_or_stencil() || drops || reads_old_tests || self.has(|shader| shader.has_side_effects))
    }

    /// If the nearest fragment at a sample leaves no trace of the others: the routine that only hides them.
    pub fn occluder(&self) -> Option<PixelKey> {
        let depth = self.depth.filter(|depth| depth.writes && !depth.tests_bounds)?;
        let compare = if depth.grows_with_distance()? { CompareOp::LESS } else { CompareOp::GREATER };
        let sees_others = self.has(|shader| {
            shader.reads_attachments || shader.uses_subgroups || shader.has_mode(ExecutionMode::PostDepthCoverage)
        });
        let is_opaque = self.colors.iter().all(ColorTarget::is_opaque) && self.stencil.is_none();
        (is_opaque && self.can_test_first() && !sees_others && !self.stipples && !self.counts).then(|| PixelKey {
            shader: None,
            layout: Layout::new(std::iter::empty()),
            per_sample: false,
            depth: Some(DepthState { compare, occludes: true, ..depth }),
            colors: Vec::new(),
            fetched: Vec::new(),
            ..*self
        })
    }

    fn count(&self, row: u32, lanes: Bool) {
        if self.counts {
            let (counts, at) =
                (arguments().pointer(offset_of!(PixelArguments, counts)).mutable(), row * 4 * LANES as u32);
            counts.store_row(at, counts.row::<Int>(at) - Int(lanes.0));
        }
    }

    /// Counting follows the tests at once, so after early tests it includes what the shader goes on to give up.
    fn count_samples(&self, samples: &[Sample]) {
        for sample in samples {
            self.count(0, sample.covered);
        }
    }

    /// Takes the fragments of these samples from the tests to the attachments.
    fn shade(&self, source: &Source, mut samples: Vec<Sample>) {
        let done = Label::ahead();
        let (replaces, must_run) = (self.replaces_depth_or_stencil(), self.has(|shader| shader.has_side_effects));
        let early = self.has(|shader| shader.has_mode(ExecutionMode::EarlyFragmentTests)) || self.can_test_first();

        let mut inputs = Inputs::new(self, source, samples.clone());
        if self.stipples {
            samples.iter_mut().for_each(|sample| sample.covered = sample.covered & inputs.is_on_dash(sample.number));
            inputs.samples.clone_from(&samples);
        }
        if early {
            self.test(&inputs, &mut samples, &[], true);
            self.count_samples(&samples);
            if self.has(|shader| shader.has_mode(ExecutionMode::PostDepthCoverage)) {
                inputs.samples.clone_from(&samples);
            }
        } else if !replaces && !must_run && self.stencil.is_none() {
            self.test(&inputs, &mut samples, &[], false);
        }
        let running = any_covered(&samples);
        done.jump_if_none(running);

        let mut outputs = Vec::new();
        if let Some(shader) = &self.shader {
            self.count(1, running);
            // Helper lanes complete the quads that have a fragment.
            let mask = in_quad(running);
            inputs.prepare();
            let outcome = shader.emit(&mut inputs, mask, !running);
            outputs = outcome.outputs;
            let is_alpha = |io: &Io| matches!(io.key, spirv::Key::Location(place) if place % 4 == 3 && !io.flat);
            for (_, alpha) in outputs.iter_mut().filter(|(io, _)| self.smooths && is_alpha(io)) {
                *alpha = (Float(*alpha) * inputs.line_coverage()).0;
            }
            self.narrow(&mut samples, &outputs, outcome.discarded);
        }
        if !early {
            self.test(&inputs, &mut samples, &outputs, true);
            self.count_samples(&samples);
        }
        for &sample in &samples {
            self.colors.iter().for_each(|target| target.write(source, sample, &outputs, self.alpha_to_one));
        }
        done.bind();
    }

    /// Removes the samples that the shader gave up.
    fn narrow(&self, samples: &mut [Sample], outputs: &[(Io, Value)], discarded: Bool) {
        let kept = find(outputs, spirv::Key::BuiltIn(BuiltIn::SampleMask, 0)).map_or(u32::MAX.into(), Int);
        // An integer output is flat, and its alpha gives no coverage.
        let alpha =
            outputs.iter().find(|(io, _)| self.alpha_to_coverage && io.key == spirv::Key::Location(3) && !io.flat);
        for sample in samples {
            let opaque = alpha.map_or(true.into(), |&(_, alpha)| Float(alpha).ge(self.least_alpha(sample.number)));
            sample.covered = sample.covered & !discarded & (kept >> sample.number & 1).ne(0) & opaque;
        }
    }

    /// The alpha from which a sample is covered.
    ///
    /// The four pixels of a quad gain each sample one after another, so together they show four times as many levels as
    /// one can. An alpha that is a whole number of samples gives all of them that number.
    fn least_alpha(&self, sample: Int) -> Float {
        // Diagonal pixels come first, so that a half step is a chequerboard.
        const TURNS: [u32; 4] = [0, 2, 3, 1];
        let step = sample * 4 + Int::pattern(|lane| TURNS[lane as usize % 4]);
        (step.to_float() + 0.5) * (0.25 / self.samples as f32)
    }
}

/// Whether any lane of each lane's quad is true.
fn in_quad(lanes: Bool) -> Bool {
    use crate::ir::Word;
    let pairs = lanes | lanes.quad_swizzle([1, 0, 3, 2]);
    pairs | pairs.quad_swizzle([2, 3, 0, 1])
}
