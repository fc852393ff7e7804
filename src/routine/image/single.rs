//! The instructions that name one texel by integer coordinates. Outside the image they read zeros and write nothing.

use super::level::{Level, Position};
use super::{Texture, null};
use crate::ir::{self, Bool, Int, Ptr, Stability, Value, Word};
use crate::resource::{Source, ViewKind};
use crate::routine::texel::{self, Offset};
use crate::spirv::{ImageAccess, ImageInstruction, ImageOperation};

/// The texel that each lane names.
#[derive(Clone, Copy)]
struct Named {
    level: Level,
    position: Position,
    sample: Int,
    /// Whether the texel exists if its position does.
    exists: Bool,
}

impl Texture {
    pub(super) fn access_texel(&self, access: &ImageAccess) -> Vec<Value> {
        let mut named = self.named_texel(access);
        let writes = matches!(access.instruction.operation, ImageOperation::Write | ImageOperation::Address);
        if writes && self.params.has_holes {
            named.exists = named.exists & !named.is_hole();
        }
        match access.instruction.operation {
            _ if access.instruction.locates => named.level.whereabouts(named.offset(), named.inside()).into(),
            ImageOperation::Write => {
                named.write(access);
                null()
            }
            ImageOperation::Address => named.address(),
            _ if named.level.format.is_64_bit() => self.of_longs(&named.load(access.in_blocks), access.instruction),
            _ => self.swizzle(texel::unpack(named.level.format, &named.load(access.in_blocks))).into(),
        }
    }

    /// Four words of a texel with 64-bit components: those of the two that the instruction is for. A shader that takes
    /// them as 32 bits breaks Vulkan's rules, and gets the low word of each, as on lavapipe.
    fn of_longs(&self, words: &[Int], instruction: ImageInstruction) -> Vec<Value> {
        let long = |source: Source| match (source, words.as_chunks().0.get(source as usize)) {
            (Source::R | Source::G | Source::B | Source::A, Some(&stored)) => stored,
            (Source::A | Source::One, _) => [1.into(), 0.into()],
            _ => [0.into(); 2],
        };
        if !instruction.has_longs {
            return self.params.swizzle.map(|source| long(source)[0].0).into();
        }
        let sources = self.params.swizzle.as_chunks::<2>().0[instruction.component as usize / 2];
        sources.into_iter().flat_map(long).map(|word: Int| word.0).collect()
    }

    fn named_texel(&self, access: &ImageAccess) -> Named {
        let operation = access.instruction.operation;
        let zero = Int::from(0);
        // One operand is the sample or the level, whichever the image can have several of.
        let is_multisampled = self.params.samples > 1;
        let sample = if is_multisampled { Int(access.lod) } else { zero };
        let number = if is_multisampled || operation == ImageOperation::Address { zero } else { Int(access.lod) };
        let (mut level, mut inside) = self.named_level(number);
        if self.params.has_min_lod && operation == ImageOperation::Fetch {
            inside = inside & number.to_float().ge(self.view_min_lod().floor());
        }
        inside = inside & sample.below(self.params.samples);
        let position = position_of(access);
        let mut base = level.texels.base;
        if self.params.kind == ViewKind::Buffer {
            // An empty texel buffer has not even the first texel, which refused lanes read.
            base = self.count().eq(0).select(Ptr::zeros(), base);
        }
        let stability = if operation == ImageOperation::Fetch { Stability::ReadOnly } else { Stability::Mutable };
        level.texels = base.memory(stability).probing();
        Named { level, position, sample, exists: inside }
    }
}

fn position_of(access: &ImageAccess) -> Position {
    let [x, y, z] = std::array::from_fn(|axis| Int(access.coordinates[axis]) + access.offset[axis]);
    let zero = Int::from(0);
    match (access.instruction.axes(), access.instruction.arrayed) {
        (1, false) => [x, zero, zero],
        (1, true) => [x, zero, y],
        (2, false) => [x, y, zero],
        _ => [x, y, z],
    }
}

impl Named {
    fn offset(&self) -> Offset {
        self.level.offset_of(self.position) + self.level.sample_pitch * self.sample
    }

    fn inside(&self) -> Bool {
        let mut inside = self.exists;
        for (axis, at) in self.position.into_iter().enumerate().rev() {
            // Only a texel buffer can be empty.
            if axis == 0 || at.constant() != Some(0) {
                inside = inside & at.below(self.level.size[axis]);
            }
        }
        inside
    }

    fn is_hole(&self) -> Bool {
        let offset = self.offset().keep(self.inside());
        Bool(offset.load(self.level.texels, 1, |memory, offset| vec![memory.is_hole(offset).0])[0])
    }

    /// Its words.
    fn load(&self, in_blocks: bool) -> Vec<Int> {
        let Named { level, position: [x, y, z], sample, exists } = *self;
        let is_in_one_row = [y.0, z.0, sample.0, exists.0, level.offset.low.0].iter().all(|value| value.is_uniform());
        let may_be_row = is_in_one_row && !x.is_uniform() && level.has_plain_rows() && !level.tests_residency;
        if !may_be_row || !crate::jit::backend().has_cheap_branches() {
            return self.load_by_lanes(in_blocks).into_iter().map(Int).collect();
        }
        // The taps of a filter have their columns in common, and so this test.
        let first = x.extract(0);
        let others = ir::lanes() as u32 - 1;
        let is_row = x.eq(first + Int::lane()).all() & first.below(level.size[0].umax(others) - others);
        let as_row = || {
            let start = Named { position: [first, y, z], ..*self }.offset().low;
            level.load_at(Offset::new(start + Int::lane() * level.format.bytes, false))
        };
        // These are not the comparisons of `inside`, which the usual way would then have to keep for the rare one.
        let [has_row, has_slice] = [1, 2].map(|axis| !self.position[axis].above(level.size[axis] - 1));
        ir::choose_usually(&[is_row & exists, has_row, has_slice], as_row, || self.load_by_lanes(in_blocks))
            .into_iter()
            .map(Int)
            .collect()
    }

    fn load_by_lanes(&self, in_blocks: bool) -> Vec<Value> {
        let Named { level, position, .. } = *self;
        let inside = self.inside();
        let words = match level.blocks {
            Some(_) => level.load(&[position.map(|at| inside.keep(at))]),
            None if in_blocks && level.has_plain_rows() && !position[1].is_uniform() => self.load_in_blocks(),
            None => level.load_at(self.offset().keep(inside)),
        };
        words.into_iter().map(|word| inside.keep(word)).collect()
    }

    /// For pixels that probably read the texels under them.
    fn load_in_blocks(&self) -> Vec<Value> {
        let Named { mut level, position, .. } = *self;
        let offset = self.offset();
        let inside = self.inside();
        level.texels.probe = false;
        level.prefetch_below(offset.low);
        let by_lanes = || level.load_at(offset.keep(inside));
        if !level.gains_by_rows() {
            return by_lanes();
        }
        let is_by_rows = inside & level.is_by_rows(offset.low, position[0], 0);
        ir::choose(is_by_rows.all(), || level.load_rows(offset.low, 0), by_lanes)
    }

    fn write(&self, access: &ImageAccess) {
        let format = self.level.format;
        if self.level.blocks.is_some() || !format.bytes.is_power_of_two() {
            return;
        }
        let words = texel::pack(format, std::array::from_fn(|component| access.extra[component]));
        // The instruction has four words, which are only two of a texel's components if those have 64 bits.
        let first_byte = if format.is_64_bit() { 8 * access.instruction.component } else { 0 };
        let bytes = format.bytes.saturating_sub(first_byte).min(16);
        self.offset().reach(self.level.texels, access.mask & self.inside(), 0, |memory, offset, mask| {
            texel::store(memory, offset + first_byte, bytes, &words, mask);
            Vec::new()
        });
    }

    /// For atomics: the two words of a base, a size, and an offset that is past the size for a texel outside.
    fn address(&self) -> Vec<Value> {
        const SIZE: u32 = 1 << 31;
        if self.level.blocks.is_some() || self.level.format.bytes < 4 {
            return null();
        }
        let (base, offset) = self.offset().keep(self.inside()).split(self.level.texels.base);
        vec![base.low.0, base.high.0, Int::from(SIZE).0, self.inside().select(offset, u32::MAX.into()).0]
    }
}
