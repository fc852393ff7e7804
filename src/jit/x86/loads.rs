//! Addresses, and loads. Gathers are scalar loads and blends, which beat the gather instruction on most CPUs.

use super::assembler::*;
use super::{Generator, SCRATCH};
use crate::ir::{Access, Form, Value};

/// The sign bits of a part in which every lane is true.
pub const ALL_LANE_BITS: u32 = (1 << VECTOR_LANES) - 1;
const ALL_LANES: [usize; VECTOR_LANES] = [0, 1, 2, 3, 4, 5, 6, 7];
/// Constant offsets below this can be added to any displacement.
const MAX_KNOWN_OFFSET: u32 = 1 << 28;

/// The addresses of one part's lanes.
#[derive(Clone, Copy)]
pub struct Addresses<'a> {
    pub start: Address,
    /// The offsets, in memory.
    pub offsets: Address,
    /// The offsets, if they are constants.
    pub known: Option<&'a [u32]>,
}

impl Addresses<'_> {
    /// Whether the offsets are constants this far apart.
    pub fn step_by(&self, step: u8) -> bool {
        self.known.is_some_and(|known| known.windows(2).all(|pair| pair[1] == pair[0].wrapping_add(step.into())))
    }
}

fn broadcast(bytes: u8) -> OneSource {
    match bytes {
        1 => VPBROADCASTB,
        2 => VPBROADCASTW,
        4 => VPBROADCASTD,
        _ => VPBROADCASTQ,
    }
}

impl<'a> Generator<'a> {
    pub fn start(&mut self, access: Access, base: Value) -> Address {
        Address::at(self.gpr(base), access.displacement)
    }

    pub fn addresses(&mut self, access: Access, args: &[Value], part: usize) -> Addresses<'a> {
        let are_small = |offsets: &&[u32]| offsets.iter().all(|&offset| offset < MAX_KNOWN_OFFSET);
        let known = self.pattern_part(args[1], part).filter(are_small);
        Addresses { start: self.start(access, args[0]), offsets: self.in_memory(args[1], part), known }
    }

    /// One lane's address, which may use `RAX`.
    pub fn address(&mut self, addresses: Addresses, lane: usize) -> Address {
        if let Some(known) = addresses.known {
            return addresses.start.plus(known[lane] as i32);
        }
        self.asm.load_signed(RAX, addresses.offsets.word(lane));
        addresses.start.indexed(RAX, 1)
    }

    /// Jumps unless each lane's offset is `step` more than the one before.
    pub fn probe(&mut self, addresses: Addresses, step: u8, otherwise: Mark) {
        self.asm.unary(VPBROADCASTD, SCRATCH, addresses.offsets);
        if step != 0 {
            let steps = self.asm.constant(std::array::from_fn(|lane| lane as u32 * u32::from(step)));
            self.asm.binary(VPADDD, SCRATCH, SCRATCH, steps);
        }
        self.asm.binary(VPCMPEQD, SCRATCH, SCRATCH, addresses.offsets);
        self.asm.sign_bits(RAX, SCRATCH);
        self.asm.compare_immediate(RAX, ALL_LANE_BITS);
        self.asm.jump_if(Condition::NOT_EQUAL, otherwise);
    }

    pub fn load(&mut self, access: Access, args: &[Value]) {
        match access.form {
            Form::Scalar => {
                let source = self.start(access, args[0]);
                self.load_word(self.position, access.size, source);
            }
            Form::Pointer => {
                let source = self.start(access, args[0]);
                let result = self.result(args, 0);
                self.asm.load(Width::Quad, result, source);
            }
            form => {
                for part in 0..self.parts {
                    self.unlock();
                    if form == Form::Masked {
                        self.load_masked(access, args, part);
                    } else {
                        self.load_lanes(access, args, part);
                    }
                }
            }
        }
    }

    /// Loads a uniform word into each bank that wants it.
    pub fn load_word(&mut self, value: Value, bytes: u8, source: Address) {
        if self.plan.wants(value, Bank::General) {
            let register = self.define(value, 0);
            self.asm.load_bytes(bytes, register, source);
        }
        if self.plan.wants(value, Bank::Vector) {
            let register = self.define(value, 0);
            self.asm.unary(broadcast(bytes), register, source);
            self.trim(register, bytes);
        }
    }

    /// Clears all but the low bytes of each lane.
    fn trim(&mut self, register: Ymm, bytes: u8) {
        if bytes < 4 {
            let mask = self.asm.splat((1 << (8 * bytes)) - 1);
            self.asm.binary(VPAND, register, register, mask);
        }
    }

    fn load_masked(&mut self, access: Access, args: &[Value], part: usize) {
        let row = self.start(access, args[0]);
        let mask = self.ymm(args[1], part);
        let result = self.define(self.position, part);
        if part == 0 {
            // The lanes that follow will want the next rows, often after a stride that the CPU does not see through.
            self.asm.prefetch(row.vector(2 * self.parts));
        }
        self.asm.binary(VPMASKMOVD, result, mask, row.vector(part));
    }

    fn load_lanes(&mut self, access: Access, args: &[Value], part: usize) {
        let addresses = self.addresses(access, args, part);
        self.release(&args[1..], Bank::Vector, part);
        let mut words = [SCRATCH; 4];
        words[..access.words()].fill_with(|| self.temporary());
        match (access.form, access.size) {
            (Form::Quads(lane), _) => self.load_halves(words[0], addresses, lane.into()),
            (_, 16) => {
                for (lane, register) in words.into_iter().enumerate() {
                    self.load_halves(register, addresses, lane);
                }
                self.transpose(words, words);
            }
            (_, 8) => self.load_pairs(words[0], words[1], addresses),
            (form, size) => self.load_small(words[0], addresses, size, form == Form::Lanes { probe: true }),
        }
        let function = self.function;
        for (number, result) in function.results(self.position) {
            if self.plan.is_wanted(result) {
                self.assign(words[number], result, part);
            }
        }
    }

    /// Fills a register with 16 bytes from the address of `lane`, and 16 from that of the lane four further.
    fn load_halves(&mut self, register: Ymm, addresses: Addresses, lane: usize) {
        let low = self.address(addresses, lane);
        self.asm.load_lower_half(register, low);
        let high = self.address(addresses, lane + 4);
        self.asm.binary(INSERT_UPPER_HALF, register, register, high);
    }

    /// Loads eight bytes for each lane, in the order that leaves the lanes in theirs once the words are parted.
    fn load_pairs(&mut self, low: Ymm, high: Ymm, addresses: Addresses) {
        let first = self.temporary();
        self.gather(first, addresses, 8, &[0, 1, 4, 5]);
        self.gather(high, addresses, 8, &[2, 3, 6, 7]);
        self.asm.binary(EVEN_LANES, low, first, high);
        self.asm.binary(ODD_LANES, high, first, high);
    }

    /// Loads up to a word for each lane: as a row, as one word for all, or one by one.
    fn load_small(&mut self, register: Ymm, addresses: Addresses, bytes: u8, probe: bool) {
        if addresses.step_by(bytes) {
            return self.load_row(register, addresses, bytes);
        }
        if addresses.step_by(0) {
            return self.gather(register, addresses, bytes, &[0]);
        }
        if !probe || addresses.known.is_some() {
            return self.gather(register, addresses, bytes, &ALL_LANES);
        }
        let [not_a_row, scattered, done] = [(); 3].map(|()| self.asm.mark());
        self.probe(addresses, bytes, not_a_row);
        self.load_row(register, addresses, bytes);
        self.asm.place(done);
        self.out_of_line(not_a_row, done, |generator| {
            generator.probe(addresses, 0, scattered);
            generator.gather(register, addresses, bytes, &[0]);
        });
        self.out_of_line(scattered, done, |generator| generator.gather(register, addresses, bytes, &ALL_LANES));
    }

    fn load_row(&mut self, register: Ymm, addresses: Addresses, bytes: u8) {
        let op = match bytes {
            1 => VPMOVZXBD,
            2 => VPMOVZXWD,
            _ => VMOVUPS,
        };
        let source = self.address(addresses, 0);
        self.asm.unary(op, register, source);
    }

    /// Fills a register evenly from these lanes' addresses, with elements of up to eight bytes.
    fn gather(&mut self, register: Ymm, addresses: Addresses, bytes: u8, lanes: &[usize]) {
        let words_each = VECTOR_LANES / lanes.len();
        let source = self.address(addresses, lanes[0]);
        self.asm.unary(broadcast(bytes), register, source);
        for (number, &lane) in lanes.iter().enumerate().skip(1) {
            let source = self.address(addresses, lane);
            self.asm.unary(broadcast(bytes), SCRATCH, source);
            let own_words = ((1 << words_each) - 1) << (words_each * number);
            self.asm.binary(vpblendd(own_words), register, register, SCRATCH);
        }
        self.trim(register, bytes);
    }
}
