//! Loads whose lanes read close to each other: packed structures, small strides, repeated elements.
//!
//! Each octet's *window* is the vector of memory that starts at its first lane's address. If every lane's element is in
//! its window, one permutation of that takes the place of eight loads.

use super::assembler::*;
use super::loads::{Addresses, OCTET_LANES};
use super::{Generator, SCRATCH, SCRATCH_MASK, SECOND_SCRATCH};

/// The least size of a page.
const PAGE_BYTES: u32 = 4096;

impl Generator<'_> {
    fn window_bytes(&self) -> u32 {
        self.extension.vector_bytes() as u32
    }

    /// The bits that a lane's distance from the start of its window must not have.
    fn stray_bits(&self, bytes: u8) -> u32 {
        !(self.window_bytes() - u32::from(bytes))
    }

    /// With AVX-512: whether `load_nearby` has a chance.
    pub fn may_be_nearby(&self, addresses: Addresses, bytes: u8) -> bool {
        let stray = self.stray_bits(bytes);
        let is_near = |octet: &[u32]| octet.iter().all(|offset| offset.wrapping_sub(octet[0]) & stray == 0);
        self.has_masks() && addresses.known.is_none_or(|known| known.chunks(OCTET_LANES).all(is_near))
    }

    /// With AVX2. Loads up to a word for each lane, or jumps: to `as_one` if all lanes have one address.
    pub fn load_nearby_octet(&mut self, word: Vector, addresses: Addresses, bytes: u8, [as_one, otherwise]: [Mark; 2]) {
        let distances = SCRATCH;
        self.asm.load_vector(word, addresses.offsets);
        self.asm.unary(VPBROADCASTD, SCRATCH, addresses.offsets);
        self.asm.binary(VPSUBD, distances, word, SCRATCH);
        let stray = self.asm.splat(self.stray_bits(bytes));
        self.asm.unary(VPTEST, distances, stray);
        self.asm.jump_if(Condition::NOT_EQUAL, otherwise);
        self.asm.unary(VPTEST, distances, distances);
        self.asm.jump_if(Condition::EQUAL, as_one);
        let window = self.window(addresses, RCX, otherwise);
        self.asm.shift_words(Shift::Right, word, distances, 2);
        self.asm.binary(VPERMD, word, word, window);
        self.take_from_words(word, distances, bytes);
    }

    /// Leaves each lane only its element, of the word that this lies in.
    fn take_from_words(&mut self, word: Vector, distances: Vector, bytes: u8) {
        if bytes < 4 {
            let bits_within_a_word = self.asm.splat(24);
            self.asm.shift_words(Shift::Left, distances, distances, 3);
            self.asm.binary(VPAND, distances, distances, bits_within_a_word);
            self.asm.binary(VPSRLVD, word, word, distances);
            self.trim(word, bytes);
        }
    }

    /// With AVX-512. Loads up to eight bytes for each lane, or jumps. `SCRATCH` must have the offset of each
    /// lane's window.
    pub fn load_nearby(&mut self, words: &[Vector], addresses: Addresses, bytes: u8, otherwise: Mark) {
        let [distances, indices] = [SCRATCH, SECOND_SCRATCH];
        self.asm.load_vector(indices, addresses.offsets);
        self.asm.binary(VPSUBD, distances, indices, SCRATCH);
        let stray = self.asm.splat(self.stray_bits(bytes));
        self.asm.compare(VPTESTMD, Lanes::All, SCRATCH_MASK, distances, stray);
        self.asm.test_mask(SCRATCH_MASK);
        self.asm.jump_if(Condition::NOT_EQUAL, otherwise);

        let [lower, upper] =
            [(0, RCX), (1, RDX)].map(|(octet, register)| self.window(addresses.octet(octet), register, otherwise));
        let upper_lanes = self.asm.constant_word(0xff << OCTET_LANES);
        self.asm.load_mask(SCRATCH_MASK, upper_lanes);
        self.asm.shift_words(Shift::Right, indices, distances, 2);
        for (number, &word) in words.iter().enumerate() {
            if number > 0 {
                let one = self.asm.splat(1);
                self.asm.binary(VPADDD, indices, indices, one);
            }
            self.asm.binary(VPERMD, word, indices, lower);
            self.asm.binary_in(Lanes::Only(SCRATCH_MASK), VPERMD, word, indices, upper);
        }
        self.take_from_words(words[0], distances, bytes);
    }

    /// Puts the address of an octet's window in a register. Jumps if the window may reach into a page that no lane reads,
    /// which need not exist.
    fn window(&mut self, octet: Addresses, register: Gpr, otherwise: Mark) -> Address {
        let first = self.address(octet, 0);
        self.asm.load_address(register, first);
        self.asm.load(Width::Word, RAX, register);
        self.asm.alu_immediate(Width::Word, Alu::And, RAX, PAGE_BYTES - 1);
        self.asm.compare_immediate(RAX, PAGE_BYTES - self.window_bytes());
        self.asm.jump_if(Condition::ABOVE, otherwise);
        let window = Address::at(register, 0);
        // Such loads mostly stream through memory, but too slowly and from too many places for the CPU to notice.
        self.asm.prefetch(window.plus(PAGE_BYTES as i32));
        window
    }
}
