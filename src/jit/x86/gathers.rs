//! Loads lanes one by one, which beats the gather instruction on most CPUs.
//!
//! What limits this is how many loads the CPU can start, so the offsets of two neighbouring lanes come with one.

use super::assembler::*;
use super::loads::Addresses;
use super::{Generator, SCRATCH};

impl Generator<'_> {
    /// Fills an octet from the addresses of eight lanes, or with eight bytes each from those of four. AVX2 only.
    pub fn gather(&mut self, register: Vector, addresses: Addresses, bytes: u8, lanes: &[usize]) {
        for (group, lanes) in [register, SCRATCH].into_iter().zip(lanes.chunks(lanes.len() / 2)) {
            self.gather_group(group, addresses, bytes, lanes);
        }
        self.asm.join_halves(register, register, SCRATCH);
    }

    /// The same for the lowest group of a register, from half as many lanes.
    pub fn gather_group(&mut self, group: Vector, addresses: Addresses, bytes: u8, lanes: &[usize]) {
        for (first_place, &pair) in (0..).step_by(2).zip(lanes.as_chunks().0) {
            for (place, source) in (first_place..).zip(self.two_addresses(addresses, pair)) {
                self.load_element(group, place, bytes, source);
            }
        }
    }

    /// They may use `RAX` and `RCX`.
    fn two_addresses(&mut self, addresses: Addresses, [first, second]: [usize; 2]) -> [Address; 2] {
        match addresses.offsets {
            _ if addresses.known.is_some() => return [first, second].map(|lane| self.address(addresses, lane)),
            Operand::Memory(offsets) if second == first + 1 => {
                self.asm.load(Width::Quad, RCX, offsets.word(first));
                self.asm.load_signed(RAX, RCX);
                self.asm.shift(Width::Quad, Shift::ArithmeticRight, RCX, 32);
            }
            offsets => {
                self.asm.load_signed(RAX, offsets.lane(first));
                self.asm.load_signed(RCX, offsets.lane(second));
            }
        }
        [RAX, RCX].map(|offset| addresses.start.indexed(offset, 1))
    }

    /// Into the lowest group of a register. Place 0 must come first, since it clears the others.
    fn load_element(&mut self, group: Vector, place: u8, bytes: u8, source: Address) {
        match (bytes, place) {
            (8, 0) => self.asm.unary(VMOVQ, group, source),
            (8, _) => self.asm.binary(VMOVHPS, group, group, source),
            (4, 0) => self.asm.unary(VMOVSS, group, source),
            _ => {
                if place == 0 {
                    self.asm.binary(VPXOR, group, group, group);
                }
                self.asm.binary(insert_in_lane(bytes, place), group, group, source);
            }
        }
    }
}
