//! The steps that fragments take from rasterization to the attachments, in order.

use super::Sample;
use super::depth_stencil::Tests;
use super::inputs::Inputs;
use super::interpolation::Interpolator;
use super::key::PixelKey;
use super::outputs::Outputs;
use super::part::{self, Part};
use super::size::FragmentSize;
use super::source::Source;
use crate::abi::LANES;
use crate::abi::pixel::{PixelArguments, PixelCounts};
use crate::ir::{self, Bool, Float, Int, Label, Word, strands};
use crate::routine::{Key, Specialized, arguments, for_each_turn};
use crate::spirv::{BuiltIn, ExecutionMode};
use std::mem::offset_of;

impl Key for PixelKey {
    type Arguments = PixelArguments;
    const KIND: &'static str = "pixel";

    fn shader(&self) -> Option<&Specialized> {
        self.shader.as_ref()
    }

    fn lanes(&self) -> usize {
        if self.is_paired { 2 * LANES } else { LANES }
    }

    fn emit(&self) {
        for_each_turn(arguments().field(offset_of!(PixelArguments, count)), self.can_overlap(), |entry| {
            let parts = self.size.pixels();
            let source =
                |part: u32| if self.blocks { Source::block(entry) } else { Source::quads(entry * parts + part) };
            let sources: Vec<Source> = (0..parts).map(source).collect();
            if self.per_sample && self.samples > 1 {
                ir::for_range(0.into(), self.samples.into(), &[], |number| {
                    Fragments::new(self, &sources, &[number]).shade();
                });
            } else {
                let all_samples: Vec<Int> = (0..self.samples).map(Int::from).collect();
                Fragments::new(self, &sources, &all_samples).shade();
            }
        });
    }
}

/// One fragment in each lane.
struct Fragments<'a> {
    key: &'a PixelKey,
    /// Their pixels.
    parts: Vec<Part<'a>>,
}

impl<'a> Fragments<'a> {
    /// `samples` are the numbers of those that one run of the shader is for.
    fn new(key: &'a PixelKey, sources: &[Source], samples: &[Int]) -> Fragments<'a> {
        let part = |(number, &source): (u32, &Source)| {
            let interpolator = Interpolator {
                source,
                size: FragmentSize::ONE_PIXEL,
                positions: &key.positions[..key.samples as usize],
                has_depth_bias: key.has_depth_bias,
                is_conservative: key.conservative.is_some(),
            };
            let sample = |&number: &Int| {
                let mut covered = interpolator.covers(number) & has_bit(key.sample_mask.into(), number);
                if key.stipples {
                    covered = covered & interpolator.is_on_dash(&key.layout, number);
                }
                Sample { number, covered }
            };
            Part { size: key.size, number, interpolator, samples: samples.iter().map(sample).collect() }
        };
        Fragments { key, parts: (0..).zip(sources).map(part).collect() }
    }

    fn shade(mut self) {
        let key = self.key;
        let done = Label::ahead();
        let rasterized = self.parts.clone();
        let tests_early = key.has_mode(ExecutionMode::EarlyFragmentTests) || key.can_test_first();
        for part in &mut self.parts {
            if tests_early {
                test(key, part, &Outputs::default());
            } else if key.ignores_hidden_fragments() {
                skip_hidden(key, part);
            }
        }
        let is_covered = |part: &Part| part.samples.iter().fold(Bool::from(false), |any, sample| any | sample.covered);
        let running = part::any(&self.parts, is_covered);
        // The list has no entry without coverage.
        if running != self.parts[0].interpolator.covers(0.into()) || key.samples > 1 {
            done.jump_if_none(running);
        }

        let sees_tests = tests_early && key.has_mode(ExecutionMode::PostDepthCoverage);
        let seen = if sees_tests { self.parts.clone() } else { rasterized };
        let (outputs, discarded) = self.run_shader(seen, running);
        for part in &mut self.parts {
            let mut outputs = outputs.map(|word| part.to_pixels(word));
            if key.smooths {
                outputs.scale_alphas(part.interpolator.line_coverage(&key.layout));
            }
            remove_given_up(key, part, &outputs, part.to_pixels(discarded));
            if !tests_early {
                test(key, part, &outputs);
            }
            for &sample in &part.samples {
                for target in &key.colors {
                    target.write(&part.interpolator.source, sample, &outputs, key.alpha_to_one);
                }
            }
        }
        done.bind();
    }

    /// The shader sees the coverage of `seen`. Gives its outputs, and the lanes that it discards.
    fn run_shader(&self, seen: Vec<Part>, running: Bool) -> (Outputs, Bool) {
        let Some(shader) = &self.key.shader else { return (Outputs::default(), false.into()) };
        count(self.key, offset_of!(PixelCounts, invocations), running);
        let with_helpers = any_in_quad(running);
        let outcome = shader.emit(&mut Inputs::new(self.key, seen), with_helpers, !running);
        (Outputs(outcome.outputs), outcome.discarded)
    }
}

fn tests<'a>(key: &PixelKey, part: &Part<'a>, outputs: &'a Outputs) -> Tests<'a> {
    let PixelKey { depth, stencil, has_viewports, .. } = *key;
    Tests { depth, stencil, has_viewports, interpolator: part.interpolator, outputs }
}

/// Counting follows the tests at once, so after early tests it includes what the shader goes on to give up.
fn test(key: &PixelKey, part: &mut Part, outputs: &Outputs) {
    let tests = tests(key, part, outputs);
    for sample in &mut part.samples {
        sample.covered = tests.run(*sample);
    }
    for sample in &part.samples {
        count(key, offset_of!(PixelCounts, samples), sample.covered);
    }
}

/// Where the tests must follow the shader, it still need not run for what is sure to fail them.
fn skip_hidden(key: &PixelKey, part: &mut Part) {
    let no_outputs = Outputs::default();
    let mut tests = tests(key, part, &no_outputs);
    if let Some(depth) = &mut tests.depth {
        depth.writes = false;
    }
    for sample in &mut part.samples {
        sample.covered = tests.run(*sample);
    }
}

/// Removes the samples that the shader has discarded, masked, or made too transparent.
fn remove_given_up(key: &PixelKey, part: &mut Part, outputs: &Outputs, discarded: Bool) {
    let mask = outputs.built_in(BuiltIn::SampleMask);
    let alpha = if key.alpha_to_coverage { outputs.first_alpha() } else { None };
    for place in 0..part.samples.len() {
        let Sample { number, covered } = part.samples[place];
        let is_kept = mask.map_or(true.into(), |mask| has_bit(Int(mask), part.coverage_index(number)));
        let is_opaque = alpha.map_or(true.into(), |alpha| alpha.ge(least_alpha(number, key.samples)));
        part.samples[place].covered = covered & !discarded & is_kept & is_opaque;
    }
}

/// Adds one in these lanes of a field of `PixelCounts`.
fn count(key: &PixelKey, field: usize, lanes: Bool) {
    if key.counts {
        let counts = arguments().pointer(offset_of!(PixelArguments, counts)).mutable();
        // A true lane is -1.
        strands::exclusive(|| counts.store_row(field as u32, counts.row::<Int>(field as u32) - Int(lanes.0)));
    }
}

fn has_bit(bits: Int, number: Int) -> Bool {
    (bits >> number & 1).ne(0)
}

/// The alpha from which a sample is covered.
///
/// The four pixels of a quad gain each sample one after another, so together they show four times as many levels as
/// one can. An alpha that is a whole number of samples gives all of them that number.
fn least_alpha(sample: Int, samples: u32) -> Float {
    // Diagonal pixels come first, so that a half step is a chequerboard.
    const TURNS: [u32; 4] = [0, 2, 3, 1];
    let step = sample * 4 + Int::pattern(|lane| TURNS[lane as usize % 4]);
    (step.to_float() + 0.5) * (0.25 / samples as f32)
}

/// Whether any lane of each lane's quad is true.
fn any_in_quad(lanes: Bool) -> Bool {
    let pairs = lanes | lanes.quad_swizzle([1, 0, 3, 2]);
    pairs | pairs.quad_swizzle([2, 3, 0, 1])
}
