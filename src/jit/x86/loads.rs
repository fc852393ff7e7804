//! Addresses, and loads.
//!
//! Rows are looked for in each *octet* of eight lanes, however wide a part is, because many workgroups are eight wide.

use super::assembler::*;
use super::{Generator, SCRATCH, SCRATCH_MASK, SECOND_SCRATCH};
use crate::ir::{Access, Form, Value};

pub const OCTET_LANES: usize = 8;
const ALL_LANES: [usize; OCTET_LANES] = [0, 1, 2, 3, 4, 5, 6, 7];
/// Constant offsets below this can be added to any displacement.
const MAX_KNOWN_OFFSET: u32 = 1 << 28;

/// The addresses of one part's lanes.
#[derive(Clone, Copy)]
pub struct Addresses<'a> {
    pub start: Address,
    /// The offsets, in memory.
    pub offsets: Operand<Vector>,
    /// The offsets, if they are constants.
    pub known: Option<&'a [u32]>,
}

impl Addresses<'_> {
    /// Whether the offsets are constants this far apart.
    pub fn step_by(&self, step: u8) -> bool {
        self.known.is_some_and(|known| known.windows(2).all(|pair| pair[1] == pair[0].wrapping_add(step.into())))
    }

    /// The addresses of eight of the lanes.
    pub fn octet(self, number: usize) -> Self {
        let first = OCTET_LANES * number;
        let offsets =
            if let Operand::Memory(offsets) = self.offsets { offsets.word(first).into() } else { self.offsets };
        Addresses { offsets, known: self.known.map(|known| &known[first..][..OCTET_LANES]), ..self }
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

/// Gives all lanes of each group the word of one of them.
fn spread_in_groups(lane: u8) -> OneSource {
    vpshufd(lane * 0b0101_0101)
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

    /// Offsets are read from memory, one by one. Storing them at once lets other work hide the time that this takes.
    pub fn stage_if_offsets(&mut self, value: Value) {
        if self.plan.is_offsets[value.index()] {
            for part in 0..self.parts_of(value) {
                self.in_memory(value, part);
            }
        }
    }

    /// One lane's address, which may use `RAX`.
    pub fn address(&mut self, addresses: Addresses, lane: usize) -> Address {
        if let Some(known) = addresses.known {
            return addresses.start.plus(known[lane] as i32);
        }
        self.asm.load_signed(RAX, addresses.offsets.lane(lane));
        addresses.start.indexed(RAX, 1)
    }

    /// Gives each lane of `SCRATCH` the offset of its octet's first lane.
    fn spread_first_offsets(&mut self, addresses: Addresses) {
        if self.has_masks() {
            let firsts = self.asm.constant(|lane| (lane - lane % OCTET_LANES) as u32);
            self.asm.load_vector(SCRATCH, firsts);
            self.asm.binary(VPERMD, SCRATCH, SCRATCH, addresses.offsets);
        } else {
            self.asm.unary(VPBROADCASTD, SCRATCH, addresses.offsets);
        }
    }

    /// Jumps unless, within each octet, each lane's offset is `step` more than the one before. With AVX-512, only the
    /// offsets of `lanes` must be, and `SCRATCH` is left with what they were compared with.
    pub fn probe(&mut self, addresses: Addresses, step: u8, lanes: Lanes, otherwise: Mark) {
        self.spread_first_offsets(addresses);
        if step != 0 {
            let steps = self.asm.constant(|lane| (lane % OCTET_LANES) as u32 * u32::from(step));
            self.asm.binary(VPADDD, SCRATCH, SCRATCH, steps);
        }
        if self.has_masks() {
            self.asm.compare(vpcmpd(Order::NotEqual), lanes, SCRATCH_MASK, SCRATCH, addresses.offsets);
            self.asm.test_mask(SCRATCH_MASK);
        } else {
            self.asm.binary(VPCMPEQD.into_vector(), SCRATCH, SCRATCH, addresses.offsets);
            self.asm.sign_bits(RAX, SCRATCH);
            self.asm.compare_immediate(RAX, self.all_lane_bits());
        }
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
            Form::Masked if let Some(bounds) = self.plan.row_bounds(args[1]) => {
                self.load_in_bounds(access, args[0], bounds)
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
        if self.plan.wants(value, Bank::General) || self.plan.wants(value, Bank::Mask) {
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
    pub fn trim(&mut self, register: Vector, bytes: u8) {
        if bytes < 4 {
            let mask = self.asm.splat((1 << (8 * bytes)) - 1);
            self.asm.binary(VPAND, register, register, mask);
        }
    }

    fn load_lanes(&mut self, access: Access, args: &[Value], part: usize) {
        let addresses = self.addresses(access, args, part);
        self.release(&args[1..], Bank::Vector, part);
        let mut words = [SCRATCH; 4];
        words[..access.words()].fill_with(|| self.temporary());
        let probe = access.form == Form::Lanes { probe: true };
        match (access.form, access.size) {
            (Form::Quads(lane), _) => self.load_groups(words[0], addresses, lane.into()),
            (Form::Halves(lane), 4) => self.load_halves(words[0], addresses, lane.into()),
            (Form::Halves(lane), _) => self.load_eight_halves([words[0], words[1]], addresses, lane.into()),
            (_, 16) => self.load_fours(words, addresses, probe),
            (_, 8) => self.load_pairs([words[0], words[1]], addresses, probe),
            (_, size) => self.load_small(words[0], addresses, size, probe),
        }
        let function = self.function;
        for (number, result) in function.results(self.position) {
            if self.plan.is_wanted(result) {
                self.assign(words[number], result, part);
            }
        }
    }

    /// Fills each group of a register with the 16 bytes at the address of its own lane of this number.
    pub fn load_groups(&mut self, register: Vector, addresses: Addresses, lane: usize) {
        for group in 0..self.part_lanes() / GROUP_LANES {
            let source = self.address(addresses, GROUP_LANES * group + lane);
            self.asm.load_group(register, group, source);
        }
    }

    /// Loads 16 bytes for each lane. An index from a flat varying or an instance is the same in each group of lanes.
    fn load_fours(&mut self, words: [Vector; 4], addresses: Addresses, probe: bool) {
        let spare = self.temporary();
        let [by_groups, done] = [(); 2].map(|()| self.asm.mark());
        if probe && addresses.known.is_none() {
            self.asm.unary(spread_in_groups(0), SCRATCH, addresses.offsets);
            let same = self.ask(VPCMPEQD, SCRATCH, SCRATCH, addresses.offsets);
            self.bits_of_answer(RAX, same);
            self.asm.compare_immediate(RAX, self.all_lane_bits());
            self.asm.jump_if(Condition::EQUAL, by_groups);
            self.out_of_line(by_groups, done, |generator| {
                generator.load_groups(spare, addresses, 0);
                for (word, register) in (0..).zip(words) {
                    generator.asm.unary(spread_in_groups(word), register, spare);
                }
            });
        }
        for (lane, register) in words.into_iter().enumerate() {
            self.load_groups(register, addresses, lane);
        }
        self.transpose(words, words, spare);
        self.asm.place(done);
    }

    /// Fills a register an octet at a time. `fill` is given AVX2's instructions, whose blends need no mask register.
    fn by_octets(&mut self, register: Vector, addresses: Addresses, fill: impl Fn(&mut Self, Vector, Addresses)) {
        if self.extension == Extension::Avx2 {
            return fill(self, register, addresses);
        }
        let lower = if register.0 < VEX_REGISTERS { register } else { SECOND_SCRATCH };
        for (number, target) in [lower, SECOND_SCRATCH].into_iter().enumerate() {
            self.asm.extension = Extension::Avx2;
            fill(self, target, addresses.octet(number));
            self.asm.extension = self.extension;
            if number == 0 {
                self.asm.load_vector(register, lower);
            }
        }
        self.asm.join_halves(register, register, SECOND_SCRATCH);
    }

    /// Loads eight bytes for each lane.
    fn load_pairs(&mut self, words: [Vector; 2], addresses: Addresses, probe: bool) {
        let spare = self.temporary();
        if addresses.step_by(8) {
            return self.load_row_of_pairs(words, spare, addresses);
        }
        if !probe || !self.may_be_nearby(addresses, 8) {
            return self.gather_pairs(words, spare, addresses);
        }
        let [scattered, done] = [(); 2].map(|()| self.asm.mark());
        self.spread_first_offsets(addresses);
        self.load_nearby(&words, addresses, 8, scattered);
        self.asm.place(done);
        self.out_of_line(scattered, done, |generator| generator.gather_pairs(words, spare, addresses));
    }

    fn load_row_of_pairs(&mut self, words: [Vector; 2], spare: Vector, addresses: Addresses) {
        let start = self.address(addresses, 0);
        let groups = self.part_lanes() / GROUP_LANES;
        self.asm.load_vector(spare, start);
        for (word, lanes) in words.into_iter().zip([EVEN_LANES, ODD_LANES]) {
            // This leaves the two vectors' shares of each group side by side.
            self.asm.binary(lanes, word, spare, self.vector_at(start, 1));
            self.permute_quadwords(word, word, |quadword| quadword % groups * 2 + quadword / groups);
        }
    }

    /// Loads them in the order that leaves the lanes in theirs once the words are parted.
    fn gather_pairs(&mut self, [low, high]: [Vector; 2], first: Vector, addresses: Addresses) {
        for (register, lanes) in [(first, [0, 1, 4, 5]), (high, [2, 3, 6, 7])] {
            self.by_octets(register, addresses, |generator, octet, from| generator.gather(octet, from, 8, &lanes));
        }
        self.asm.binary(EVEN_LANES, low, first, high);
        self.asm.binary(ODD_LANES, high, first, high);
    }

    /// Loads up to a word for each lane: as a row, as one word for all, from a window, or one by one.
    fn load_small(&mut self, register: Vector, addresses: Addresses, bytes: u8, probe: bool) {
        if addresses.step_by(bytes) {
            return self.load_row(register, addresses, bytes);
        }
        if addresses.step_by(0) {
            return self.load_one(register, addresses, bytes);
        }
        let as_rows = |generator: &mut Self, octet, from: Addresses| generator.load_row(octet, from, bytes);
        let as_one = |generator: &mut Self, octet, from: Addresses| generator.load_one(octet, from, bytes);
        let as_known = |generator: &mut Self, octet, from: Addresses| match from {
            _ if from.step_by(bytes) => as_rows(generator, octet, from),
            _ if from.step_by(0) => as_one(generator, octet, from),
            _ => generator.gather(octet, from, bytes, &ALL_LANES),
        };
        if !probe || addresses.known.is_some() {
            return self.by_octets(register, addresses, as_known);
        }
        let [not_rows, one, not_one, scattered, done] = [(); 5].map(|()| self.asm.mark());
        self.probe(addresses, bytes, Lanes::All, not_rows);
        self.by_octets(register, addresses, as_rows);
        self.asm.place(done);
        if self.has_masks() {
            self.out_of_line(not_rows, done, |generator| {
                generator.probe(addresses, 0, Lanes::All, not_one);
                generator.by_octets(register, addresses, as_one);
            });
            self.out_of_line(not_one, done, |generator| {
                generator.load_nearby(&[register], addresses, bytes, scattered)
            });
        } else {
            self.out_of_line(not_rows, done, |generator| {
                generator.load_nearby_octet(register, addresses, bytes, [one, scattered])
            });
            self.out_of_line(one, done, |generator| as_one(generator, register, addresses));
        }
        self.out_of_line(scattered, done, |generator| generator.by_octets(register, addresses, as_known));
    }

    fn load_row(&mut self, register: Vector, addresses: Addresses, bytes: u8) {
        let op = match bytes {
            1 => VPMOVZXBD,
            2 => VPMOVZXWD,
            _ => VMOVUPS,
        };
        let source = self.address(addresses, 0);
        self.asm.unary(op, register, source);
    }

    /// Gives all lanes what the first one's address has.
    fn load_one(&mut self, register: Vector, addresses: Addresses, bytes: u8) {
        let source = self.address(addresses, 0);
        self.asm.unary(broadcast(bytes), register, source);
        self.trim(register, bytes);
    }
}
