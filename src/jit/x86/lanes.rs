//! Moving words and bytes between lanes.

use super::assembler::*;
use super::{Generator, SCRATCH};
use crate::ir::Value;

// Controls for `VPSHUFB`, which picks bytes within each group, and gives zero for an index past 127.

/// Packs the low byte of each lane at the start of its group.
pub const LOW_BYTES: [u32; 2] = [u32::from_le_bytes([0, 4, 8, 12]); 2];
/// The same for the low two bytes.
pub const LOW_HALVES: [u32; 2] = [u32::from_le_bytes([0, 1, 4, 5]), u32::from_le_bytes([8, 9, 12, 13])];
/// For one lane, once the index of its lowest byte is added.
pub const ZERO_BYTES_ABOVE_THE_LOWEST: u32 = u32::from_le_bytes([0, 128, 128, 128]);

/// A bit for each lane of a part whose source lies in the part `from`.
fn lanes_reading(sources: &[u32], from: usize) -> u32 {
    let reads = |lane: usize| sources[lane] as usize / sources.len() == from;
    (0..sources.len()).fold(0, |bits, lane| bits | u32::from(reads(lane)) << lane)
}

impl<'a> Generator<'a> {
    /// One part's words of a value, if it is a pattern.
    pub fn pattern_part(&self, value: Value, part: usize) -> Option<&'a [u32]> {
        Some(&self.function.pattern(value)?[self.part_lanes() * part..][..self.part_lanes()])
    }

    /// Gives each quadword the one that `source_of` names. It may use `SCRATCH`.
    pub fn permute_quadwords(&mut self, result: Vector, source: Vector, source_of: impl Fn(usize) -> usize) {
        if self.extension == Extension::Avx2 {
            return self.asm.unary(vpermq(std::array::from_fn(|quadword| source_of(quadword) as u8)), result, source);
        }
        let indices = self.asm.constant(|lane| (2 * source_of(lane / 2) + lane % 2) as u32);
        self.asm.load_vector(SCRATCH, indices);
        self.asm.binary(VPERMD, result, SCRATCH, source);
    }

    /// Transposes the 4 by 4 words in each group of four registers. `into` may be the same four.
    pub fn transpose(&mut self, [a, b, c, d]: [Vector; 4], into: [Vector; 4], spare: Vector) {
        self.asm.binary(VUNPCKLPS, SCRATCH, a, b);
        self.asm.binary(VUNPCKHPS, spare, a, b);
        self.asm.binary(VUNPCKLPS, into[1], c, d);
        self.asm.binary(VUNPCKHPS, into[3], c, d);
        for (of_a_and_b, low, high) in [(SCRATCH, into[0], into[1]), (spare, into[2], into[3])] {
            self.asm.binary(vshufps([0, 1, 0, 1]), low, of_a_and_b, high);
            self.asm.binary(vshufps([2, 3, 2, 3]), high, of_a_and_b, high);
        }
    }

    /// Gives the word of one lane to each bank that wants it.
    pub fn extract_known(&mut self, value: Value, lane: usize) {
        let part = lane / self.part_lanes();
        if !lane.is_multiple_of(self.part_lanes()) || !self.is_in_vector_register(value, part) {
            let word = self.lane_in_memory(value, lane);
            return self.load_word(self.position, 4, word);
        }
        let source = self.vector_register(value, part);
        if self.plan.wants(self.position, Bank::General) || self.plan.wants(self.position, Bank::Mask) {
            let result: Gpr = self.define(self.position, 0);
            self.asm.store_lowest_lane(result, source);
        }
        if self.plan.wants(self.position, Bank::Vector) {
            let result = self.define(self.position, 0);
            self.asm.unary(VPBROADCASTD, result, source);
        }
    }

    pub fn shuffle(&mut self, value: Value, sources: Value, part: usize) {
        let Some(pattern) = self.pattern_part(sources, part) else { return self.permute_any(value, sources, part) };
        let first = pattern[0] as usize;
        if pattern.iter().all(|&source| source as usize == first) {
            let word = self.lane_in_memory(value, first);
            let result = self.result(&[], part);
            self.asm.unary(VPBROADCASTD, result, word);
        } else if first.is_multiple_of(self.part_lanes()) && pattern.windows(2).all(|pair| pair[1] == pair[0] + 1) {
            let whole_part = self.vector_operand(value, first / self.part_lanes());
            let result = self.result(&[], part);
            self.asm.load_vector(result, whole_part);
        } else {
            self.permute_known(value, sources, pattern, part);
        }
    }

    /// Permutes each part that is read, and blends the results.
    fn permute_known(&mut self, value: Value, sources: Value, pattern: &[u32], part: usize) {
        let indices = self.vector_register(sources, part);
        let result = self.result(&[], part);
        let read_parts = (0..self.parts).filter(|&from| lanes_reading(pattern, from) != 0);
        for (number, from) in read_parts.enumerate() {
            let source = self.vector_operand(value, from);
            if number == 0 {
                self.asm.binary(VPERMD, result, indices, source);
            } else {
                self.asm.binary(VPERMD, SCRATCH, indices, source);
                self.replace_lanes(lanes_reading(pattern, from), result, SCRATCH);
            }
        }
    }

    /// Permutes every part. A later one replaces the lanes whose index reaches it.
    fn permute_any(&mut self, value: Value, sources: Value, part: usize) {
        let indices = self.vector_register(sources, part);
        let result = self.result(&[], part);
        let spare = self.temporary();
        let source = self.vector_operand(value, 0);
        self.asm.binary(VPERMD, result, indices, source);
        for from in 1..self.parts {
            let source = self.vector_operand(value, from);
            self.asm.binary(VPERMD, SCRATCH, indices, source);
            let last_before = self.asm.splat((self.part_lanes() * from - 1) as u32);
            let reaches = self.ask(VPCMPGTD, spare, indices, last_before);
            self.choose(reaches, result, result, SCRATCH);
        }
    }
}
