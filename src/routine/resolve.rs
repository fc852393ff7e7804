//! The routines that resolve samples: those of an attachment in a tile, and those of a row of an image.

use super::{Key, arguments, texel};
use crate::abi::LANES;
use crate::abi::tile::{MAX_SAMPLES, PLANE_BYTES, TILE_SIZE};
use crate::format::FormatRef;
use crate::ir::{self, Bool, Float, Int, Stability, Value};
use ash::vk::ResolveModeFlags as Mode;
use std::mem::offset_of;

/// Resolves a tile into the planes of its first sample.
#[derive(Hash)]
pub struct ResolveKey {
    pub format: FormatRef,
    pub samples: u32,
    /// Not `SAMPLE_ZERO`, which needs no routine.
    pub mode: Mode,
}

/// Resolves one row of an image into another image.
#[derive(Hash)]
pub struct RowResolveKey(pub ResolveKey);

#[repr(C)]
pub struct RowResolveArguments {
    /// The address of the row in each sample.
    pub sources: [u64; MAX_SAMPLES],
    pub target: u64,
    pub width: u32,
}

/// The lanes whose samples are not all the same. Most pixels lie inside one primitive, and are none of them.
fn differs(samples: &[Vec<Int>]) -> Bool {
    let differences = samples[1..].iter().flat_map(|words| words.iter().zip(&samples[0]));
    differences.fold(Int::from(0), |all, (&word, &first)| all | (word ^ first)).ne(0)
}

impl ResolveKey {
    /// The words of the resolved texel, from those of each sample.
    fn resolve(&self, samples: &[Vec<Int>], differs: Bool) -> Vec<Value> {
        let combine = |a, b| match (self.mode, self.format.is_integer()) {
            (Mode::MIN, true) => Int(a).umin(Int(b)).0,
            (Mode::MAX, true) => Int(a).umax(Int(b)).0,
            (Mode::MIN, false) => Float(a).min(Float(b)).0,
            (Mode::MAX, false) => Float(a).max(Float(b)).0,
            _ => (Float(a) + Float(b)).0,
        };
        let texels = samples.iter().map(|words| texel::unpack_scaled(self.format, words));
        let combined = texels
            .reduce(|a, b| std::array::from_fn(|component| combine(a[component], b[component])))
            .expect("there are samples");
        let share = if self.mode == Mode::AVERAGE { 1.0 / self.samples as f32 } else { 1.0 };
        let words = texel::pack_scaled(self.format, combined.map(|sum| (Float(sum) * share).0));
        words.into_iter().zip(&samples[0]).map(|(word, &first)| differs.select(word, first).0).collect()
    }
}

impl Key for ResolveKey {
    /// The address of the attachment's first plane.
    type Arguments = u64;
    const KIND: &'static str = "resolve";

    fn emit(&self) {
        let planes = arguments().pointer(0).mutable();
        let words = self.format.words();
        ir::for_range(0.into(), (TILE_SIZE * TILE_SIZE / LANES as u32).into(), &[], |block| {
            let at = |sample: u32, word: usize| {
                block * (4 * LANES as u32) + (sample * words as u32 + word as u32) * PLANE_BYTES
            };
            let load = |sample| (0..words).map(|word| planes.row(at(sample, word))).collect();
            let samples: Vec<Vec<Int>> = (0..self.samples).map(load).collect();
            let differs = differs(&samples);
            ir::when(differs, || {
                for (word, value) in self.resolve(&samples, differs).into_iter().enumerate() {
                    planes.store_row(at(0, word), value);
                }
            });
        });
    }
}

impl RowResolveKey {
    /// Every lane's column must be in the row.
    fn emit_columns(&self, columns: Int) {
        let format = self.0.format;
        let offsets = columns * format.bytes;
        let load = |sample: usize| {
            let row = arguments().pointer(offset_of!(RowResolveArguments, sources) + sample * size_of::<u64>());
            texel::load(row.memory(Stability::ReadOnly), offsets, format)
        };
        let samples: Vec<Vec<Int>> = (0..self.0.samples as usize).map(load).collect();
        let differs = differs(&samples);
        let first = || samples[0].iter().map(|word| word.0).collect();
        let words = ir::choose(differs.any(), || self.0.resolve(&samples, differs), first);
        let target = arguments().pointer(offset_of!(RowResolveArguments, target)).mutable();
        let words: Vec<Int> = words.into_iter().map(Int).collect();
        texel::store(target, offsets, format.bytes, &words, true.into());
    }
}

impl Key for RowResolveKey {
    type Arguments = RowResolveArguments;
    const KIND: &'static str = "resolve_row";

    fn emit(&self) {
        let width: Int = arguments().field(offset_of!(RowResolveArguments, width));
        let whole_chunks = width / LANES as u32;
        ir::when(whole_chunks.ne(0), || {
            ir::for_range(0.into(), whole_chunks, &[], |chunk| self.emit_columns(chunk * LANES as u32 + Int::lane()));
        });
        // Lanes past the end of the row repeat its last texel.
        ir::when((width % LANES as u32).ne(0), || {
            self.emit_columns((whole_chunks * LANES as u32 + Int::lane()).umin(width - 1));
        });
    }
}
