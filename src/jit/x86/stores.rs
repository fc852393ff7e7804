//! Stores. Lanes that do not form a row are staged as *elements*, each lane's bytes together, and stored one by one.
//!
//! While they are, under a mask, `RCX` has a bit for each lane that is left.

use super::assembler::Width::{Quad, Word};
use super::assembler::*;
use super::lanes::{LOW_BYTES, LOW_HALVES};
use super::loads::{Addresses, OCTET_LANES};
use super::masks::Answer;
use super::{Generator, SCRATCH, SCRATCH_MASK};
use crate::ir::{Access, Class, Form, Value};

/// Of the staged elements of 16 bytes.
const ELEMENT_OFFSETS: [u32; Extension::Avx512.lanes()] =
    [0, 16, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240];

/// The store of one part.
#[derive(Clone, Copy)]
struct Store<'a> {
    addresses: Addresses<'a>,
    /// For each lane.
    bytes: u8,
    /// The lanes to store, unless that is all of them.
    mask: Option<Answer>,
}

impl Generator<'_> {
    pub fn store_scalar(&mut self, access: Access, args: &[Value]) {
        let target = self.start(access, args[0]);
        let word = self.general_operand(args[1]);
        self.asm.load(Word, RAX, word);
        if access.form == Form::Total {
            self.asm.add_to_memory(Quad, target, RAX);
        } else {
            self.asm.store_bytes(access.size, target, RAX);
        }
    }

    pub fn store_lanes(&mut self, access: Access, args: &[Value]) {
        for part in 0..self.parts {
            self.unlock();
            let addresses = self.addresses(access, args, part);
            match access.form {
                Form::Quads(lane) => {
                    let register = self.vector_register(args[2], part);
                    self.store_groups(register, addresses, lane.into());
                }
                Form::Sums => self.add_to_words(addresses, args[2], part),
                _ => self.store_part(access, addresses, args[2], &args[3..], part),
            }
        }
    }

    fn staged_elements(&self) -> Address {
        self.vector_at(self.staging, 1)
    }

    /// Stores each group of a register at the address of its own lane of this number.
    fn store_groups(&mut self, register: Vector, addresses: Addresses, lane: usize) {
        for group in 0..self.part_lanes() / GROUP_LANES {
            let target = self.address(addresses, GROUP_LANES * group + lane);
            self.asm.store_group(target, register, group);
        }
    }

    fn add_to_words(&mut self, addresses: Addresses, addends: Value, part: usize) {
        let staged = self.in_memory(addends, part);
        for lane in 0..self.part_lanes() {
            if lane == 0 || self.function[addends].class == Class::Varying {
                self.asm.load(Word, RCX, staged.lane(lane));
            }
            let target = self.address(addresses, lane);
            self.asm.add_to_memory(Word, target, RCX);
        }
    }

    fn store_part(&mut self, access: Access, addresses: Addresses, mask: Value, words: &[Value], part: usize) {
        let mask = match self.function.constant(mask) {
            Some(u32::MAX) => None,
            _ if self.has_masks() => Some(Answer::Mask(self.mask_register(mask, part))),
            _ => Some(Answer::Vector(self.vector_register(mask, part))),
        };
        let store = Store { addresses, bytes: access.size, mask };
        let registers: Vec<Vector> = words.iter().map(|&word| self.vector_register(word, part)).collect();
        match registers[..] {
            [word] => self.store_small(store, word, access.form == Form::Lanes { probe: true }),
            [low, high] => self.store_pairs(store, low, high),
            [a, b, c, d] => self.store_fours(store, [a, b, c, d]),
            _ => unreachable!("a store has one, two or four words"),
        }
    }

    fn store_pairs(&mut self, store: Store, low: Vector, high: Vector) {
        let elements = self.staged_elements();
        for (weave, first) in [(VUNPCKLPS, elements), (VUNPCKHPS, elements.word(4))] {
            self.asm.binary(weave, SCRATCH, low, high);
            for group in 0..self.part_lanes() / GROUP_LANES {
                self.asm.store_group(first.word(2 * GROUP_LANES * group), SCRATCH, group);
            }
        }
        self.scatter(store);
    }

    fn store_fours(&mut self, store: Store, words: [Vector; 4]) {
        let elements = [(); 4].map(|()| self.temporary());
        let spare = self.temporary();
        self.transpose(words, elements, spare);
        // `store_groups` takes lanes out of order, which would show if they collided.
        let lie_apart = |known: &[u32]| known.windows(2).all(|pair| pair[0] + u32::from(store.bytes) <= pair[1]);
        let is_direct = store.mask.is_none() && store.addresses.known.is_some_and(lie_apart);
        let staged = Addresses { start: self.staged_elements(), known: Some(&ELEMENT_OFFSETS), ..store.addresses };
        for (lane, register) in elements.into_iter().enumerate() {
            self.store_groups(register, if is_direct { store.addresses } else { staged }, lane);
        }
        if !is_direct {
            self.scatter(store);
        }
    }

    /// Stores up to a word for each lane: as a row if all lanes are in it, and else one by one.
    fn store_small(&mut self, store: Store, words: Vector, probe: bool) {
        let one_by_one = |generator: &mut Self| {
            generator.asm.store_vector(generator.staged_elements(), words);
            generator.scatter(store);
        };
        let probe = probe && store.addresses.known.is_none();
        let mut octets = (0..self.part_lanes() / OCTET_LANES).map(|number| store.addresses.octet(number));
        if !probe && !octets.all(|octet| octet.step_by(store.bytes)) {
            return one_by_one(self);
        }
        let [not_rows, done] = [(); 2].map(|()| self.asm.mark());
        let mut may_fail = probe;
        let lanes = match store.mask {
            None => Lanes::All,
            Some(Answer::Mask(mask)) => Lanes::Only(mask),
            // AVX2's masked store is slow on many CPUs, and has no form for bytes.
            Some(mask) => {
                may_fail = true;
                self.bits_of_answer(RAX, mask);
                self.asm.compare_immediate(RAX, self.all_lane_bits());
                self.asm.jump_if(Condition::NOT_EQUAL, not_rows);
                Lanes::All
            }
        };
        if probe {
            self.probe(store.addresses, store.bytes, lanes, not_rows);
        }
        if self.has_masks() {
            self.store_rows_in(lanes, store, words);
        } else {
            self.store_row(store, words);
        }
        self.asm.place(done);
        if may_fail {
            self.out_of_line(not_rows, done, one_by_one);
        }
    }

    /// With AVX-512: one row, or else one for each octet.
    fn store_rows_in(&mut self, mut lanes: Lanes, store: Store, words: Vector) {
        let lower = self.address(store.addresses, 0);
        if store.addresses.step_by(store.bytes) {
            return self.asm.store_in(lanes, Length::Whole, store.bytes, lower, words);
        }
        self.asm.store_in(lanes, Length::Bits256, store.bytes, lower, words);
        if let Lanes::Only(mask) = lanes {
            self.asm.shift_mask_down(SCRATCH_MASK, mask, OCTET_LANES as u8);
            lanes = Lanes::Only(SCRATCH_MASK);
        }
        self.asm.upper_half(SCRATCH, words);
        let upper = self.address(store.addresses, OCTET_LANES);
        self.asm.store_in(lanes, Length::Bits256, store.bytes, upper, SCRATCH);
    }

    /// With AVX2.
    fn store_row(&mut self, store: Store, words: Vector) {
        let target = self.address(store.addresses, 0);
        if store.bytes == 4 {
            return self.asm.store_vector(target, words);
        }
        // Each group is packed and stored by itself.
        let picks = if store.bytes == 1 { LOW_BYTES } else { LOW_HALVES };
        let picks = self.asm.constant(|lane| picks[lane % picks.len()]);
        self.asm.binary(VPSHUFB, SCRATCH, words, picks);
        for group in 0..self.part_lanes() / GROUP_LANES {
            if group > 0 {
                self.asm.upper_half(SCRATCH, SCRATCH);
            }
            let target = target.word(group * usize::from(store.bytes));
            if store.bytes == 1 {
                self.asm.store_lowest_lane(target, SCRATCH);
            } else {
                self.asm.store_lowest_quadword(target, SCRATCH);
            }
        }
    }

    /// Stores the staged elements, in the order of the lanes.
    fn scatter(&mut self, store: Store) {
        let width = if store.bytes == 8 { Quad } else { Word };
        let element_bytes = store.bytes.max(4);
        if let Some(mask) = store.mask {
            self.bits_of_answer(RCX, mask);
            return self.scatter_by_bits(store, width);
        }
        if store.bytes == 16 {
            self.asm.load_immediate(RCX, self.all_lane_bits());
            return self.scatter_by_bits(store, width);
        }
        for lane in 0..self.part_lanes() {
            self.asm.load(width, RCX, self.staged_elements().plus(lane as i32 * i32::from(element_bytes)));
            let target = self.address(store.addresses, lane);
            self.asm.store_bytes(store.bytes, target, RCX);
        }
    }

    /// A loop over the bits of `RCX`.
    fn scatter_by_bits(&mut self, store: Store, width: Width) {
        let offsets = self.staging;
        let elements = self.staged_elements();
        let [next_lane, done] = [(); 2].map(|()| self.asm.mark());
        self.asm.compare_immediate(RCX, 0);
        self.asm.jump_if(Condition::EQUAL, done);
        self.asm.load_vector(SCRATCH, store.addresses.offsets);
        self.asm.store_vector(offsets, SCRATCH);

        self.asm.place(next_lane);
        self.asm.count_trailing_zeros(RAX, RCX);
        self.asm.load_signed(RDX, offsets.indexed(RAX, 4));
        let target = store.addresses.start.indexed(RDX, 1);
        if store.bytes == 16 {
            // No scale is larger than eight.
            self.asm.alu(Word, Alu::Add, RAX, RAX);
            self.asm.load_group(SCRATCH, 0, elements.indexed(RAX, 8));
            self.asm.store_group(target, SCRATCH, 0);
        } else {
            self.asm.load(width, RAX, elements.indexed(RAX, store.bytes.max(4)));
            self.asm.store_bytes(store.bytes, target, RAX);
        }
        self.asm.clear_lowest_bit(RCX);
        self.asm.jump_if(Condition::NOT_EQUAL, next_lane);
        self.asm.place(done);
    }
}
