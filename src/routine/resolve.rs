//! The routine that resolves the samples of an attachment in a tile, into the planes of its first sample.

use super::pixel::{PLANE_BYTES, TILE_SIZE};
use super::{Key, LANES, arguments, texel};
use crate::format::FormatRef;
use crate::ir::{self, Float, Int};
use ash::vk::ResolveModeFlags as Mode;

#[derive(Hash)]
pub struct ResolveKey {
    pub format: FormatRef,
    pub samples: u32,
    /// Not `SAMPLE_ZERO`, which needs no work.
    pub mode: Mode,
}

impl Key for ResolveKey {
    /// The address of the attachment's first plane.
    type Arguments = u64;
    const KIND: &'static str = "resolve";

    fn emit(&self) {
        let (planes, format) = (arguments().pointer(0).mutable(), self.format);
        ir::for_range(0.into(), (TILE_SIZE * TILE_SIZE / LANES as u32).into(), &[], |block| {
            let at = |sample: u32, word: usize| {
                block * (4 * LANES as u32) + (sample * format.words() as u32 + word as u32) * PLANE_BYTES
            };
            let samples: Vec<Vec<Int>> = (0..self.samples)
                .map(|sample| (0..format.words()).map(|word| planes.row(at(sample, word))).collect())
                .collect();
            let differences =
                samples[1..].iter().flat_map(|words| words.iter().zip(&samples[0])).map(|(&word, &first)| word ^ first);
            // Most blocks lie inside one primitive, where all samples are the same.
            let differs = differences.fold(Int::from(0), |all, difference| all | difference).ne(0);
            ir::when(differs, || {
                let combine = |a, b| match (self.mode, format.is_integer()) {
                    (Mode::MIN, true) => Int(a).umin(Int(b)).0,
                    (Mode::MAX, true) => Int(a).umax(Int(b)).0,
                    (Mode::MIN, false) => Float(a).min(Float(b)).0,
                    (Mode::MAX, false) => Float(a).max(Float(b)).0,
                    _ => (Float(a) + Float(b)).0,
                };
                let texels = samples.iter().map(|words| texel::unpack_scaled(format, words));
                let combined = texels
                    .reduce(|a, b| std::array::from_fn(|component| combine(a[component], b[component])))
                    .expect("there are samples");
                let share = if self.mode == Mode::AVERAGE { 1.0 / self.samples as f32 } else { 1.0 };
                for (word, value) in
                    texel::pack_scaled(format, combined.map(|sum| (Float(sum) * share).0)).into_iter().enumerate()
                {
                    planes.store_row(at(0, word), differs.select(value, samples[0][word]));
                }
            });
        });
    }
}
