//! Stores. Lanes that do not form a row are staged as *elements*, each lane's bytes together, and stored one by one.
//!
//! While a part is stored under a mask, `RCX` has a bit for each of its lanes.

use super::assembler::Width::{Quad, Word};
use super::assembler::*;
use super::lanes::{LOW_BYTES, LOW_HALVES};
use super::loads::{ALL_LANE_BITS, Addresses};
use super::{Generator, SCRATCH};
use crate::ir::{Access, Class, Form, Value};

/// Of the staged elements of 16 bytes.
const ELEMENT_OFFSETS: [u32; VECTOR_LANES] = [0, 16, 32, 48, 64, 80, 96, 112];

/// The store of one part.
#[derive(Clone, Copy)]
struct Store<'a> {
    addresses: Addresses<'a>,
    /// For each lane.
    bytes: u8,
    is_masked: bool,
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
                    let register = self.ymm(args[2], part);
                    self.store_halves(register, addresses, lane.into());
                }
                Form::Sums => self.add_to_words(addresses, args[2], part),
                _ => self.store_part(access, addresses, args[2], &args[3..], part),
            }
        }
    }

    fn staged_elements(&self) -> Address {
        self.staging.vector(1)
    }

    /// Stores a register's lower half at the address of `lane`, and its upper half at that of the lane four further.
    fn store_halves(&mut self, register: Ymm, addresses: Addresses, lane: usize) {
        let low = self.address(addresses, lane);
        self.asm.store_lower_half(low, register);
        let high = self.address(addresses, lane + 4);
        self.asm.store_upper_half(high, register);
    }

    fn add_to_words(&mut self, addresses: Addresses, addends: Value, part: usize) {
        let staged = self.in_memory(addends, part);
        for lane in 0..VECTOR_LANES {
            if lane == 0 || self.function[addends].class == Class::Varying {
                self.asm.load(Word, RCX, staged.word(lane));
            }
            let target = self.address(addresses, lane);
            self.asm.add_to_memory(Word, target, RCX);
        }
    }

    fn store_part(&mut self, access: Access, addresses: Addresses, mask: Value, words: &[Value], part: usize) {
        let store = Store { addresses, bytes: access.size, is_masked: self.function.constant(mask) != Some(!0) };
        if store.is_masked {
            let mask = self.ymm(mask, part);
            self.asm.sign_bits(RCX, mask);
        }
        let registers: Vec<Ymm> = words.iter().map(|&word| self.ymm(word, part)).collect();
        match registers[..] {
            [word] => self.store_small(store, word, access.form == Form::Lanes { probe: true }),
            [low, high] => self.store_pairs(store, low, high),
            [a, b, c, d] => self.store_fours(store, [a, b, c, d]),
            _ => unreachable!("a store has one, two or four words"),
        }
    }

    fn store_pairs(&mut self, store: Store, low: Ymm, high: Ymm) {
        let elements = self.staged_elements();
        for (weave, first) in [(VUNPCKLPS, elements), (VUNPCKHPS, elements.word(4))] {
            self.asm.binary(weave, SCRATCH, low, high);
            self.asm.store_lower_half(first, SCRATCH);
            self.asm.store_upper_half(first.vector(1), SCRATCH);
        }
        self.scatter(store);
    }

    fn store_fours(&mut self, store: Store, words: [Ymm; 4]) {
        let elements = [(); 4].map(|()| self.temporary());
        self.transpose(words, elements);
        // `store_halves` takes lanes out of order, which would show if they collided.
        let lie_apart = |known: &[u32]| known.windows(2).all(|pair| pair[0] + u32::from(store.bytes) <= pair[1]);
        let is_direct = !store.is_masked && store.addresses.known.is_some_and(lie_apart);
        let staged = Addresses { start: self.staged_elements(), known: Some(&ELEMENT_OFFSETS), ..store.addresses };
        for (lane, register) in elements.into_iter().enumerate() {
            self.store_halves(register, if is_direct { store.addresses } else { staged }, lane);
        }
        if !is_direct {
            self.scatter(store);
        }
    }

    /// Stores up to a word for each lane: as a row if all lanes are in it, and else one by one.
    fn store_small(&mut self, store: Store, words: Ymm, probe: bool) {
        let one_by_one = |generator: &mut Self| {
            generator.asm.store_vector(generator.staged_elements(), words);
            generator.scatter(store);
        };
        let probe = probe && store.addresses.known.is_none();
        if !probe && !store.addresses.step_by(store.bytes) {
            return one_by_one(self);
        }
        let [not_a_row, done] = [(); 2].map(|()| self.asm.mark());
        if store.is_masked {
            self.asm.compare_immediate(RCX, ALL_LANE_BITS);
            self.asm.jump_if(Condition::NOT_EQUAL, not_a_row);
        }
        if probe {
            self.probe(store.addresses, store.bytes, not_a_row);
        }
        self.store_row(store, words);
        self.asm.place(done);
        if probe || store.is_masked {
            self.out_of_line(not_a_row, done, one_by_one);
        }
    }

    fn store_row(&mut self, store: Store, words: Ymm) {
        let target = self.address(store.addresses, 0);
        match store.bytes {
            1 => {
                self.pack(words, LOW_BYTES, [0, 4, 0, 0, 0, 0, 0, 0]);
                self.asm.store_lowest_quadword(target, SCRATCH);
            }
            2 => {
                self.pack(words, LOW_HALVES, [0, 1, 4, 5, 0, 0, 0, 0]);
                self.asm.store_lower_half(target, SCRATCH);
            }
            _ => self.asm.store_vector(target, words),
        }
    }

    /// Picks `bytes` within each half, and then `lanes` across the halves, into `SCRATCH`.
    fn pack(&mut self, words: Ymm, bytes: [u32; VECTOR_LANES], lanes: [u32; VECTOR_LANES]) {
        let bytes = self.asm.constant(bytes);
        let lanes = self.asm.constant(lanes);
        // Allocating here would spill on one path only, so the picked bytes pass through memory.
        self.asm.binary(VPSHUFB, SCRATCH, words, bytes);
        self.asm.store_vector(self.staging, SCRATCH);
        self.asm.load_vector(SCRATCH, lanes);
        self.asm.binary(VPERMD, SCRATCH, SCRATCH, self.staging);
    }

    /// Stores the staged elements, in the order of the lanes.
    fn scatter(&mut self, store: Store) {
        let width = if store.bytes == 8 { Quad } else { Word };
        let element_bytes = store.bytes.max(4);
        if store.is_masked {
            return self.scatter_by_bits(store, width);
        }
        if store.bytes == 16 {
            self.asm.load_immediate(RCX, ALL_LANE_BITS);
            return self.scatter_by_bits(store, width);
        }
        for lane in 0..VECTOR_LANES {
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
            self.asm.load_lower_half(SCRATCH, elements.indexed(RAX, 8));
            self.asm.store_lower_half(target, SCRATCH);
        } else {
            self.asm.load(width, RAX, elements.indexed(RAX, store.bytes.max(4)));
            self.asm.store_bytes(store.bytes, target, RAX);
        }
        self.asm.clear_lowest_bit(RCX);
        self.asm.jump_if(Condition::NOT_EQUAL, next_lane);
        self.asm.place(done);
    }
}
