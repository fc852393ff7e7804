//! Moving words and bytes between lanes.

use super::target::IS_X86;
use super::values::Address;
use super::{Generator, PART_LANES, Parts, flags};
use crate::ir;
use cranelift_codegen::ir::types::{I8X16, I16X8, I32, I32X4, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

/// For `pick_bytes`.
pub const ZERO_BYTE: u8 = 0x80;

/// Orders for `pick`, each of which is one instruction on x86 and on AArch64.
pub const WEAVE_LOW: [u8; 4] = [0, 4, 1, 5];
pub const WEAVE_HIGH: [u8; 4] = [2, 6, 3, 7];
pub const LOW_PAIRS: [u8; 4] = [0, 1, 4, 5];
pub const HIGH_PAIRS: [u8; 4] = [2, 3, 6, 7];
pub const EVEN_WORDS: [u8; 4] = [0, 2, 4, 6];
pub const ODD_WORDS: [u8; 4] = [1, 3, 5, 7];

/// One part of a shuffle, as words of two parts.
pub struct Pick {
    first: usize,
    second: usize,
    order: [u8; PART_LANES],
}

/// A shuffle stays in registers if its lanes are constant, and each part takes from at most two.
pub fn picks_of_shuffle(function: &ir::Function, lanes: ir::Value) -> Option<Vec<Pick>> {
    let pick = |lanes: &[u32; PART_LANES]| {
        let sources = lanes.map(|lane| lane as usize / PART_LANES);
        let first = sources[0];
        let second = sources.into_iter().find(|&source| source != first).unwrap_or(first);
        let order = std::array::from_fn(|at| (lanes[at] % 4) as u8 + if sources[at] == first { 0 } else { 4 });
        sources.iter().all(|&source| source == first || source == second).then_some(Pick { first, second, order })
    };
    function.pattern(lanes)?.as_chunks().0.iter().map(pick).collect()
}

impl Generator<'_> {
    /// A vector of `N` elements, each of which `order` names among the `N` of `a` and then the `N` of `b`.
    pub fn pick<const N: usize>(&mut self, a: Value, b: Value, order: [u8; N]) -> Value {
        let size = (16 / N) as u8;
        let bytes: Vec<u8> = order.into_iter().flat_map(|element| size * element..size * (element + 1)).collect();
        let bytes = self.builder.func.dfg.immediates.push(bytes.into());
        let first = self.cast(I8X16, a);
        let second = if a == b { first } else { self.cast(I8X16, b) };
        self.builder.ins().shuffle(first, second, bytes)
    }

    /// `order` has the number of a byte, or `ZERO_BYTE`.
    pub fn pick_bytes(&mut self, vector: Value, order: [u8; 16]) -> Value {
        let vector = self.cast(I8X16, vector);
        let order = self.vector_constant(I8X16, bytemuck::cast(order));
        if IS_X86 { self.builder.ins().x86_pshufb(vector, order) } else { self.builder.ins().swizzle(vector, order) }
    }

    /// From four words of each lane to a vector for each word, or back.
    pub fn transpose(&mut self, [a, b, c, d]: [Value; 4]) -> [Value; 4] {
        let [[first, second], [third, fourth]] = [WEAVE_LOW, WEAVE_HIGH].map(|order| {
            let left = self.pick(a, b, order);
            let right = self.pick(c, d, order);
            [LOW_PAIRS, HIGH_PAIRS].map(|order| self.pick(left, right, order))
        });
        [first, second, third, fourth]
    }

    /// One word of `Op::Bits`. Sixteen booleans are narrowed to the bytes of one vector, whose signs are taken at once.
    pub fn lane_bits(&mut self, value: ir::Value, word: u8) -> Value {
        const PARTS_PER_WORD: usize = 8;
        let parts = self.vectors(I32X4, value);
        let mut bits = None;
        let sixteens = parts.chunks(PARTS_PER_WORD).nth(word.into()).unwrap_or_default().chunks(4);
        for (number, sixteen) in (0..).zip(sixteens) {
            let low = self.builder.ins().snarrow(sixteen[0], sixteen[1]);
            let high = match *sixteen {
                [_, _, third, fourth] => self.builder.ins().snarrow(third, fourth),
                _ => self.splat(I16X8, 0),
            };
            let bytes = self.builder.ins().snarrow(low, high);
            let signs = self.builder.ins().vhigh_bits(I32, bytes);
            bits = Some(bits.map_or(signs, |lower| {
                let count = self.word(16 * number);
                let placed = self.builder.ins().ishl(signs, count);
                self.builder.ins().bor(lower, placed)
            }));
        }
        bits.unwrap_or_else(|| self.word(0))
    }

    /// The address of the word in a row whose number is the 64-bit `lane`.
    fn word_in_row(&mut self, row: Address, lane: Value) -> Address {
        let two = self.word(2);
        let offset = self.builder.ins().ishl(lane, two);
        Address { base: self.builder.ins().iadd(row.base, offset), ..row }
    }

    pub fn extract(&mut self, result: ir::Value, value: ir::Value, lane: ir::Value) {
        let row = self.lanes_in_memory(value, 0);
        let address = match self.function.constant(lane) {
            Some(lane) => row.word(lane as usize),
            None => {
                let lane = self.scalar(lane);
                let lane = self.builder.ins().uextend(I64, lane);
                self.word_in_row(row, lane)
            }
        };
        self.set_from_memory(result, address);
    }

    /// The first `count` parts of `Op::Shuffle`.
    pub fn shuffle(&mut self, value: ir::Value, lanes: ir::Value, count: usize) -> Parts {
        if let Some(picks) = picks_of_shuffle(self.function, lanes) {
            let parts = self.vectors(I8X16, value);
            return picks.into_iter().map(|it| self.pick(parts[it.first], parts[it.second], it.order)).collect();
        }
        let row = self.lanes_in_memory(value, 0);
        let lanes = self.lanes_in_memory(lanes, 1);
        let gather = |part| {
            let addresses = std::array::from_fn(|lane| {
                let lane = self.builder.ins().uload32(flags(), lanes.base, lanes.part(part).word(lane).offset);
                self.word_in_row(row, lane)
            });
            self.gather(4, addresses)
        };
        (0..count).map(gather).collect()
    }
}
