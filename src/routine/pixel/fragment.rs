//! The steps that fragments take from rasterization to the attachments, in order.

use super::Sample;
use super::depth_stencil::Tests;
use super::inputs::Inputs;
use super::interpolation::Interpolator;
use super::key::PixelKey;
use super::outputs::Outputs;
use super::source::Source;
use crate::abi::pixel::{PixelArguments, PixelCounts};
use crate::ir::{self, Bool, Float, Int, Label, Word};
use crate::routine::{Key, Specialized, arguments};
use crate::spirv::{BuiltIn, ExecutionMode};
use std::mem::offset_of;

impl Key for PixelKey {
    type Arguments = PixelArguments;
    const KIND: &'static str = "pixel";

    fn shader(&self) -> Option<&Specialized> {
        self.shader.as_ref()
    }

    fn emit(&self) {
        ir::for_range(0.into(), arguments().field(offset_of!(PixelArguments, count)), &[], |entry| {
            let source = if self.blocks { Source::block(entry) } else { Source::quads(entry) };
            if self.per_sample && self.samples > 1 {
                ir::for_range(0.into(), self.samples.into(), &[], |number| {
                    Fragments::new(self, source, [number]).shade();
                });
            } else {
                Fragments::new(self, source, (0..self.samples).map(Int::from)).shade();
            }
        });
    }
}

/// One fragment in each lane.
struct Fragments<'a> {
    key: &'a PixelKey,
    interpolator: Interpolator<'a>,
    /// Those that one run of the shader is for. Each step may remove some of their coverage.
    samples: Vec<Sample>,
}

impl<'a> Fragments<'a> {
    fn new(key: &'a PixelKey, source: Source, numbers: impl IntoIterator<Item = Int>) -> Fragments<'a> {
        let positions = &key.positions[..key.samples as usize];
        let interpolator = Interpolator {
            source,
            positions,
            has_depth_bias: key.has_depth_bias,
            is_conservative: key.conservative.is_some(),
        };
        let sample = |number: Int| Sample {
            number,
            covered: interpolator.covers(number) & has_bit(key.sample_mask.into(), number),
        };
        Fragments { key, interpolator, samples: numbers.into_iter().map(sample).collect() }
    }

    fn shade(mut self) {
        let key = self.key;
        let done = Label::ahead();
        if key.stipples {
            for sample in &mut self.samples {
                sample.covered = sample.covered & self.interpolator.is_on_dash(&key.layout, sample.number);
            }
        }
        let rasterized = self.samples.clone();
        let tests_early = key.has_mode(ExecutionMode::EarlyFragmentTests) || key.can_test_first();
        if tests_early {
            self.test(&Outputs::default());
        } else if !key.shades_hidden_fragments() && key.stencil.is_none() {
            self.skip_hidden();
        }
        let running = self.samples.iter().fold(Bool::from(false), |any, sample| any | sample.covered);
        done.jump_if_none(running);

        let sees_tests = tests_early && key.has_mode(ExecutionMode::PostDepthCoverage);
        let seen = if sees_tests { self.samples.clone() } else { rasterized };
        let outputs = key.shader.as_ref().map_or_else(Outputs::default, |shader| self.run(shader, seen, running));
        if !tests_early {
            self.test(&outputs);
        }
        for &sample in &self.samples {
            for target in &key.colors {
                target.write(&self.interpolator.source, sample, &outputs, key.alpha_to_one);
            }
        }
        done.bind();
    }

    fn tests<'t>(&self, outputs: &'t Outputs) -> Tests<'t>
    where
        'a: 't,
    {
        let PixelKey { depth, stencil, has_viewports, .. } = *self.key;
        Tests { depth, stencil, has_viewports, interpolator: self.interpolator, outputs }
    }

    /// Counting follows the tests at once, so after early tests it includes what the shader goes on to give up.
    fn test(&mut self, outputs: &Outputs) {
        let tests = self.tests(outputs);
        for sample in &mut self.samples {
            sample.covered = tests.run(*sample);
        }
        for sample in &self.samples {
            self.count(offset_of!(PixelCounts, samples), sample.covered);
        }
    }

    /// Where the tests must follow the shader, it still need not run for what is sure to fail them.
    fn skip_hidden(&mut self) {
        let no_outputs = Outputs::default();
        let mut tests = self.tests(&no_outputs);
        if let Some(depth) = &mut tests.depth {
            depth.writes = false;
        }
        for sample in &mut self.samples {
            sample.covered = tests.run(*sample);
        }
    }

    /// Runs the shader, which sees the coverage of `seen`, and removes the samples that it gives up.
    fn run(&mut self, shader: &Specialized, seen: Vec<Sample>, running: Bool) -> Outputs {
        self.count(offset_of!(PixelCounts, invocations), running);
        let with_helpers = any_in_quad(running);
        let mut inputs = Inputs::new(self.key, self.interpolator, seen);
        let outcome = shader.emit(&mut inputs, with_helpers, !running);
        let mut outputs = Outputs(outcome.outputs);
        if self.key.smooths {
            outputs.scale_alphas(self.interpolator.line_coverage(&self.key.layout));
        }
        let kept = outputs.built_in(BuiltIn::SampleMask).map_or(u32::MAX.into(), Int);
        let alpha = if self.key.alpha_to_coverage { outputs.first_alpha() } else { None };
        for sample in &mut self.samples {
            let is_opaque = alpha.map_or(true.into(), |alpha| alpha.ge(least_alpha(sample.number, self.key.samples)));
            sample.covered = sample.covered & !outcome.discarded & has_bit(kept, sample.number) & is_opaque;
        }
        outputs
    }

    /// Adds one in these lanes of a field of `PixelCounts`.
    fn count(&self, field: usize, lanes: Bool) {
        if self.key.counts {
            let counts = arguments().pointer(offset_of!(PixelArguments, counts)).mutable();
            // A true lane is -1.
            counts.store_row(field as u32, counts.row::<Int>(field as u32) - Int(lanes.0));
        }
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
