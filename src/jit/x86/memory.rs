//! Loads and stores. Gathers are scalar loads and blends, which beat the gather instruction on most CPUs.

use super::Generator;
use super::encode::*;
use super::plan::Bank::{General, Vector};
use super::registers::SCRATCH;
use crate::ir::{Access, Class, Form, Value};

/// The addresses of one part's lanes.
#[derive(Clone, Copy)]
struct Addresses<'a> {
    start: Rm,
    /// The offsets, in memory.
    offsets: Rm,
    /// The offsets, if they are constants.
    known: Option<&'a [u32]>,
}

impl Addresses<'_> {
    /// Whether the offsets are constants this far apart.
    fn step_by(&self, step: u8) -> bool {
        self.known.is_some_and(|known| known.windows(2).all(|pair| pair[1] == pair[0].wrapping_add(step.into())))
    }
}

fn broadcast(size: u8) -> Vex {
    match size {
        1 => BROADCAST_B,
        2 => BROADCAST_W,
        4 => BROADCAST_D,
        _ => BROADCAST_Q,
    }
}

impl<'a> Generator<'a> {
    fn start(&mut self, access: Access, base: Value) -> Rm {
        Rm::at(self.register(base, General, 0), access.displacement)
    }

    fn addresses(&mut self, access: Access, args: &[Value], part: usize) -> Addresses<'a> {
        let small = |offsets: &&[u32]| offsets.iter().all(|&offset| offset < 1 << 28);
        let known = self.function.pattern(args[1]).map(|pattern| &pattern[8 * part..][..8]).filter(small);
        Addresses { start: self.start(access, args[0]), offsets: self.in_memory(args[1], part), known }
    }

    /// One lane's address, which may use `RAX`.
    fn address(&mut self, addresses: Addresses, lane: usize) -> Rm {
        if let Some(known) = addresses.known {
            return addresses.start.plus(known[lane] as i32);
        }
        self.asm.load_signed(RAX, addresses.offsets.plus(4 * lane as i32));
        addresses.start.indexed(RAX, 0)
    }

    /// Jumps unless each lane's offset is `step` more than the one before.
    fn probe(&mut self, addresses: Addresses, step: u8, otherwise: Mark) {
        self.asm.vex(BROADCAST_D, SCRATCH, 0, addresses.offsets);
        if step != 0 {
            let steps = self.asm.constant(std::array::from_fn(|lane| lane as u32 * u32::from(step)));
            self.asm.vex(PADDD, SCRATCH, SCRATCH, steps);
        }
        self.asm.vex(PCMPEQD, SCRATCH, SCRATCH, addresses.offsets);
        self.asm.vex(MOVMSKPS, RAX, 0, Rm::Reg(SCRATCH));
        self.asm.alu_immediate(Alu::Cmp, Rm::Reg(RAX), 0xff);
        self.asm.jump_if(condition::NOT_EQUAL, otherwise);
    }

    /// Loads a uniform word into each bank that wants it.
    pub fn load_word(&mut self, value: Value, size: u8, source: Rm) {
        if self.plan.wants(value, General) {
            let register = self.define(value, General, 0);
            self.asm.load_sized(size, register, source);
        }
        if self.plan.wants(value, Vector) {
            let register = self.define(value, Vector, 0);
            self.asm.vex(broadcast(size), register, 0, source);
            self.trim(register, size);
        }
    }

    /// Clears all but the low `size` bytes of each lane.
    fn trim(&mut self, register: u8, size: u8) {
        if size < 4 {
            let mask = self.asm.splat((1 << (8 * size)) - 1);
            self.asm.vex(PAND, register, register, mask);
        }
    }

    pub fn load_scalar(&mut self, access: Access, base: Value) {
        let source = self.start(access, base);
        if access.form == Form::Pointer {
            self.release(&[base], General, 0);
            let register = self.define(self.position, General, 0);
            return self.asm.load(true, register, source);
        }
        self.load_word(self.position, access.size, source);
    }

    pub fn store_scalar(&mut self, access: Access, args: &[Value]) {
        let (target, word) = (self.start(access, args[0]), self.operand(args[1], General, 0));
        self.asm.load(false, RAX, word);
        self.asm.store(access.size, target, RAX);
    }

    /// Fills a register from these lanes' addresses, with elements of up to eight bytes.
    fn gather(&mut self, register: u8, addresses: Addresses, size: u8, lanes: &[usize]) {
        let words = 8 / lanes.len();
        for (number, &lane) in lanes.iter().enumerate() {
            let source = self.address(addresses, lane);
            self.asm.vex(broadcast(size), if number == 0 { register } else { SCRATCH }, 0, source);
            if number != 0 {
                self.asm.vex_with(
                    PBLENDD,
                    register,
                    register,
                    Rm::Reg(SCRATCH),
                    &[((1 << words) - 1) << (words * number)],
                );
            }
        }
        self.trim(register, size);
    }

    /// Fills a register with 16 bytes from the address of `lane`, and 16 from that of the lane four further.
    fn load_halves(&mut self, register: u8, addresses: Addresses, lane: usize) {
        let low = self.address(addresses, lane);
        self.asm.vex(LOAD.narrow(), register, 0, low);
        let high = self.address(addresses, lane + 4);
        self.asm.vex_with(INSERT128, register, register, high, &[1]);
    }

    fn store_halves(&mut self, register: u8, addresses: Addresses, lane: usize) {
        let low = self.address(addresses, lane);
        self.asm.vex(STORE.narrow(), register, 0, low);
        let high = self.address(addresses, lane + 4);
        self.asm.vex_with(EXTRACT128, register, 0, high, &[1]);
    }

    /// Transposes the 4 by 4 words in each half of four registers. `into` may be the same four.
    fn transpose(&mut self, [a, b, c, d]: [u8; 4], into: [u8; 4]) {
        let spare = self.temporary(Vector);
        self.asm.vex(UNPCKLPS, SCRATCH, a, Rm::Reg(b));
        self.asm.vex(UNPCKHPS, spare, a, Rm::Reg(b));
        self.asm.vex(UNPCKLPS, into[1], c, Rm::Reg(d));
        self.asm.vex(UNPCKHPS, into[3], c, Rm::Reg(d));
        for (ab, low, high) in [(SCRATCH, into[0], into[1]), (spare, into[2], into[3])] {
            self.asm.vex_with(SHUFPS, low, ab, Rm::Reg(high), &[0x44]);
            self.asm.vex_with(SHUFPS, high, ab, Rm::Reg(high), &[0xee]);
        }
    }

    pub fn load_lanes(&mut self, access: Access, args: &[Value], part: usize) {
        self.unlock();
        let function = self.function;
        if access.form == Form::Masked {
            let (source, mask) = (self.start(access, args[0]), self.register(args[1], Vector, part));
            let result = self.define(self.position, Vector, part);
            if part == 0 {
                // The lanes that follow will want the next row, often after a stride that the CPU does not see through.
                self.asm.plain(false, &[0x0f, 0x18], 1, source.plus(64 * self.parts as i32));
            }
            return self.asm.vex(MASKMOVD, result, mask, source.plus(32 * part as i32));
        }
        let addresses = self.addresses(access, args, part);
        self.release(&args[1..], Vector, part);
        let mut words = [0; 4];
        words[..access.words()].fill_with(|| self.temporary(Vector));
        match (access.form, access.size) {
            (Form::Quads(lane), _) => self.load_halves(words[0], addresses, lane.into()),
            (_, 16) => {
                (0..4).for_each(|lane| self.load_halves(words[lane], addresses, lane));
                self.transpose(words, words);
            }
            (_, 8) => {
                let first = self.temporary(Vector);
                self.gather(first, addresses, 8, &[0, 1, 4, 5]);
                self.gather(words[1], addresses, 8, &[2, 3, 6, 7]);
                self.asm.vex_with(SHUFPS, words[0], first, Rm::Reg(words[1]), &[0x88]);
                self.asm.vex_with(SHUFPS, words[1], first, Rm::Reg(words[1]), &[0xdd]);
            }
            (form, size) => self.load_small(words[0], addresses, size, form == Form::Lanes { probe: true }),
        }
        for (number, result) in function.results(self.position) {
            if self.plan.is_wanted(result) {
                self.assign(words[number], result, Vector, part);
            }
        }
    }

    fn load_small(&mut self, register: u8, addresses: Addresses, size: u8, probe: bool) {
        const ALL: [usize; 8] = [0, 1, 2, 3, 4, 5, 6, 7];
        let load_row = |generator: &mut Self| {
            let source = generator.address(addresses, 0);
            generator.asm.vex(
                if size == 1 {
                    PMOVZXBD
                } else if size == 2 {
                    PMOVZXWD
                } else {
                    LOAD
                },
                register,
                0,
                source,
            );
        };
        if addresses.step_by(size) {
            return load_row(self);
        }
        if !probe || addresses.known.is_some() {
            return self.gather(register, addresses, size, if addresses.step_by(0) { &ALL[..1] } else { &ALL });
        }
        let [not_a_row, scattered, done] = [(); 3].map(|()| self.asm.mark());
        self.probe(addresses, size, not_a_row);
        load_row(self);
        self.asm.place(done);
        self.out_of_line(not_a_row, done, |generator| {
            generator.probe(addresses, 0, scattered);
            generator.gather(register, addresses, size, &ALL[..1]);
        });
        self.out_of_line(scattered, done, |generator| generator.gather(register, addresses, size, &ALL));
    }

    pub fn store_lanes(&mut self, access: Access, args: &[Value], part: usize) {
        self.unlock();
        let addresses = self.addresses(access, args, part);
        if let Form::Quads(lane) = access.form {
            let register = self.register(args[2], Vector, part);
            return self.store_halves(register, addresses, lane.into());
        }
        if access.form == Form::Sums {
            let addends = self.in_memory(args[2], part);
            for lane in 0..8 {
                if lane == 0 || self.function[args[2]].class == Class::Varying {
                    self.asm.load(false, RCX, addends.plus(4 * lane as i32));
                }
                let target = self.address(addresses, lane);
                self.asm.plain(false, &[0x01], RCX, target);
            }
            return;
        }
        let all_lanes = self.function.constant(args[2]) == Some(!0);
        if !all_lanes {
            let mask = self.register(args[2], Vector, part);
            self.asm.vex(MOVMSKPS, RCX, 0, Rm::Reg(mask));
        }
        let words: Vec<u8> = args[3..].iter().map(|&word| self.register(word, Vector, part)).collect();
        let elements = self.staging.plus(32);
        match words[..] {
            [word] => return self.store_small(word, addresses, access, all_lanes),
            [low, high] => {
                for (op, offset) in [(UNPCKLPS, 0), (UNPCKHPS, 16)] {
                    self.asm.vex(op, SCRATCH, low, Rm::Reg(high));
                    self.asm.vex(STORE.narrow(), SCRATCH, 0, elements.plus(offset));
                    self.asm.vex_with(EXTRACT128, SCRATCH, 0, elements.plus(offset + 32), &[1]);
                }
            }
            _ => {
                let rows = [(); 4].map(|()| self.temporary(Vector));
                self.transpose([words[0], words[1], words[2], words[3]], rows);
                let staged = Addresses { start: elements, known: Some(&[0, 16, 32, 48, 64, 80, 96, 112]), ..addresses };
                // Lanes are stored out of order here, which shows only where they collide.
                let direct = all_lanes
                    && addresses.known.is_some_and(|known| known.windows(2).all(|pair| pair[0] + 16 <= pair[1]));
                (0..4).for_each(|lane| self.store_halves(rows[lane], if direct { addresses } else { staged }, lane));
                if direct {
                    return;
                }
            }
        }
        self.scatter(addresses, access.size, all_lanes);
    }

    fn store_small(&mut self, word: u8, addresses: Addresses, access: Access, all_lanes: bool) {
        let size = access.size;
        let scatter = |generator: &mut Self| {
            generator.asm.store_vector(generator.staging.plus(32), word);
            generator.scatter(addresses, size, all_lanes);
        };
        let probe = access.form == Form::Lanes { probe: true } && addresses.known.is_none();
        if !probe && !addresses.step_by(size) {
            return scatter(self);
        }
        let [partial, done] = [(); 2].map(|()| self.asm.mark());
        if !all_lanes {
            self.asm.alu_immediate(Alu::Cmp, Rm::Reg(RCX), 0xff);
            self.asm.jump_if(condition::NOT_EQUAL, partial);
        }
        if probe {
            self.probe(addresses, size, partial);
        }
        let target = self.address(addresses, 0);
        if size == 4 {
            self.asm.store_vector(target, word);
        } else {
            let (bytes, order) = match size {
                1 => ([0x0c08_0400; 8], [0, 4, 0, 0, 0, 0, 0, 0]),
                _ => (std::array::from_fn(|lane| [0x0504_0100, 0x0d0c_0908][lane % 2]), [0, 1, 4, 5, 0, 0, 0, 0]),
            };
            let (bytes, order) = (self.asm.constant(bytes), self.asm.constant(order));
            // Allocating here would spill on one path only, so the packed lanes pass through memory.
            self.asm.vex(PSHUFB, SCRATCH, word, bytes);
            self.asm.store_vector(self.staging, SCRATCH);
            self.asm.load_vector(SCRATCH, order);
            self.asm.vex(PERMD, SCRATCH, SCRATCH, self.staging);
            self.asm.vex(if size == 1 { MOVQ_OUT } else { STORE }.narrow(), SCRATCH, 0, target);
        }
        self.asm.place(done);
        if probe || !all_lanes {
            self.out_of_line(partial, done, scatter);
        }
    }

    /// Stores the staged element of each lane whose bit is set in `RCX`.
    fn scatter(&mut self, addresses: Addresses, size: u8, all_lanes: bool) {
        let (offsets, elements) = (self.staging, self.staging.plus(32));
        if all_lanes && size <= 8 {
            for lane in 0..8 {
                self.asm.load(size == 8, RCX, elements.plus(lane * i32::from(size.max(4))));
                let target = self.address(addresses, lane as usize);
                self.asm.store(size, target, RCX);
            }
            return;
        }
        if all_lanes {
            self.asm.load_immediate(RCX, 0xff);
        }
        let [next, done] = [(); 2].map(|()| self.asm.mark());
        self.asm.alu_immediate(Alu::Cmp, Rm::Reg(RCX), 0);
        self.asm.jump_if(condition::EQUAL, done);
        self.asm.load_vector(SCRATCH, addresses.offsets);
        self.asm.store_vector(offsets, SCRATCH);
        self.asm.place(next);
        self.asm.plain(false, &[0xf3, 0x0f, 0xbc], RAX, Rm::Reg(RCX));
        self.asm.load_signed(RDX, offsets.indexed(RAX, 2));
        let target = addresses.start.indexed(RDX, 0);
        if size == 16 {
            self.asm.alu(Alu::Add, RAX, Rm::Reg(RAX));
            self.asm.vex(LOAD.narrow(), SCRATCH, 0, elements.indexed(RAX, 3));
            self.asm.vex(STORE.narrow(), SCRATCH, 0, target);
        } else {
            self.asm.load(size == 8, RAX, elements.indexed(RAX, if size == 8 { 3 } else { 2 }));
            self.asm.store(size, target, RAX);
        }
        self.asm.vex(BLS.narrow(), 1, RCX, Rm::Reg(RCX));
        self.asm.jump_if(condition::NOT_EQUAL, next);
        self.asm.place(done);
    }
}
