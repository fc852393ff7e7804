//! Addresses, and loads. Cranelift has no gather, so lanes that do not form a row are loaded one by one.

use super::lanes::{EVEN_WORDS, ODD_WORDS, ZERO_BYTE};
use super::values::Address;
use super::{Generator, PART_BYTES, PART_LANES, Parts, flags};
use crate::ir::{self, Access, Form};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32, F32X4, F64X2, I32, I32X4, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use smallvec::smallvec;

/// Constant offsets below this can be added to any displacement.
const MAX_KNOWN_OFFSET: u32 = 1 << 28;

/// The addresses of the running lanes.
#[derive(Clone, Copy)]
pub enum Addresses<'a> {
    Known {
        start: Address,
        offsets: &'a [u32],
    },
    /// The offsets are read from memory, which takes fewer instructions than taking them out of a vector.
    Computed {
        start: Address,
        offsets: Address,
    },
}

impl Addresses<'_> {
    /// Whether the lanes of each part are known to be this far apart.
    pub fn step_by(self, step: u8) -> bool {
        let Addresses::Known { offsets, .. } = self else { return false };
        let steps = |part: &[u32]| part.windows(2).all(|pair| pair[1] == pair[0] + u32::from(step));
        offsets.chunks(PART_LANES).all(steps)
    }

    /// Whether an access should test at run time for rows.
    pub fn are_probed(self, access: Access) -> bool {
        matches!(self, Addresses::Computed { .. }) && access.form == Form::Lanes { probe: true } && access.size <= 4
    }
}

impl<'a> Generator<'a> {
    pub fn start(&mut self, access: Access, base: ir::Value) -> Address {
        Address { base: self.scalar(base), offset: access.displacement }
    }

    pub fn addresses(&mut self, start: Address, offsets: ir::Value) -> Addresses<'a> {
        self.known_addresses(start, offsets)
            .unwrap_or_else(|| Addresses::Computed { start, offsets: self.lanes_in_memory(offsets, 0) })
    }

    /// In a part loop, constant offsets are known if each turn's lie a fixed distance after those of the one before.
    fn known_addresses(&mut self, start: Address, offsets: ir::Value) -> Option<Addresses<'a>> {
        let all = self.function.pattern(offsets).filter(|all| all.iter().all(|&offset| offset < MAX_KNOWN_OFFSET))?;
        let (offsets, later) = all.split_at(PART_LANES * self.width);
        let Some(turn) = self.turn else { return Some(Addresses::Known { start, offsets }) };
        let distance = later[0].checked_sub(offsets[0])?;
        let turn_bytes = PART_BYTES as u32 * self.width as u32;
        if distance % turn_bytes != 0 || all.iter().zip(later).any(|(&before, &after)| before + distance != after) {
            return None;
        }
        let advance = match distance / turn_bytes {
            1 => turn.offset,
            factor => {
                let factor = self.builder.ins().iconst(I64, i64::from(factor));
                self.builder.ins().imul(turn.offset, factor)
            }
        };
        let base = self.builder.ins().iadd(start.base, advance);
        Some(Addresses::Known { start: Address { base, ..start }, offsets })
    }

    pub fn address(&mut self, addresses: Addresses, part: usize, lane: usize) -> Address {
        match addresses {
            Addresses::Known { start, offsets } => start.plus(offsets[PART_LANES * part + lane] as i32),
            Addresses::Computed { start, offsets } => {
                let offset = self.builder.ins().sload32(flags(), offsets.base, offsets.part(part).word(lane).offset);
                Address { base: self.builder.ins().iadd(start.base, offset), ..start }
            }
        }
    }

    /// `address` if the bit of `lane` is set in `bits`, and otherwise the pointer `spare`.
    pub fn unless_masked(&mut self, address: Address, bits: Value, lane: usize, spare: Value) -> Address {
        let bit = self.word(1 << lane);
        let is_active = self.builder.ins().band(bits, bit);
        let pointer = self.offset(address.base, address.offset);
        Address { base: self.builder.ins().select(is_active, pointer, spare), offset: 0 }
    }

    /// For each running part, which lanes have an offset that is `step` more than the one before.
    pub fn probe(&mut self, offsets: ir::Value, step: u8) -> Parts {
        let steps = self.vector_constant(I32X4, std::array::from_fn(|lane| lane as u32 * u32::from(step)));
        let parts = self.vectors(I32X4, offsets);
        let in_row = |offsets| {
            let first = self.pick(offsets, offsets, [0; PART_LANES]);
            let first = self.cast(I32X4, first);
            let row = self.builder.ins().iadd(first, steps);
            self.builder.ins().icmp(IntCC::Equal, row, offsets)
        };
        parts.into_iter().map(in_row).collect()
    }

    /// Not zero if any lane of these booleans is false.
    pub fn any_false(&mut self, booleans: &[Value]) -> Value {
        let all = booleans[1..].iter().fold(booleans[0], |all, &next| self.builder.ins().band(all, next));
        let bits = self.builder.ins().vhigh_bits(I32, all);
        let all_bits = self.word((1 << PART_LANES) - 1);
        self.builder.ins().icmp(IntCC::NotEqual, bits, all_bits)
    }

    pub fn load(&mut self, position: ir::Value, access: Access, args: &[ir::Value]) {
        let start = self.start(access, args[0]);
        let parts = match access.form {
            Form::Scalar if access.size < 4 => {
                let word = self.load_small(access.size, start);
                return self.set_scalar(position, word);
            }
            Form::Scalar | Form::Pointer => return self.set_from_memory(position, start),
            Form::Masked => self.load_masked(start, args[1]),
            Form::Halves(lane) if access.words() == 1 => self.load_halves(start, args[1], lane.into()),
            Form::Halves(lane) => return self.load_eight_halves(position, start, args[1], lane.into()),
            _ if access.words() > 1 => return self.load_words(position, access, start, args[1]),
            _ => self.load_lanes(access, start, args[1]),
        };
        self.set_vectors(position, parts);
    }

    fn each_part(&mut self, mut emit: impl FnMut(&mut Self, usize) -> Value) -> Parts {
        (0..self.width).map(|part| emit(self, part)).collect()
    }

    fn lane_addresses(&mut self, addresses: Addresses, part: usize) -> [Address; PART_LANES] {
        std::array::from_fn(|lane| self.address(addresses, part, lane))
    }

    fn load_masked(&mut self, start: Address, mask: ir::Value) -> Parts {
        let mask = self.vectors(I32X4, mask);
        let row = self.running(start);
        for distance in self.function.prefetch_distances() {
            let later = self.offset(row.base, row.offset + distance);
            self.prefetch(later);
        }
        let one_by_one = |generator: &mut Self, part: usize| {
            let bits = generator.builder.ins().vhigh_bits(I32, mask[part]);
            // The routine's data starts with zeros.
            let zeros = generator.params.data;
            let addresses =
                std::array::from_fn(|lane| generator.unless_masked(row.part(part).word(lane), bits, lane, zeros));
            generator.gather(4, addresses)
        };
        let is_partial = self.any_false(&mask);
        self.either(
            is_partial,
            |generator| generator.each_part(|generator, part| generator.load_at(I32X4, row.part(part))),
            |generator| generator.each_part(one_by_one),
        )
    }

    /// Two parts share a conversion.
    fn load_halves(&mut self, start: Address, offsets: ir::Value, lane: usize) -> Parts {
        let addresses = self.addresses(start, offsets);
        let mut parts = Parts::new();
        for first in (0..self.width).step_by(2) {
            let both = [first, (first + 1).min(self.width - 1)].map(|part| self.address(addresses, part, lane));
            let halves = self.load_elements(F64X2, &both);
            parts.extend(self.widen_eight_halves(halves));
        }
        parts.truncate(self.width);
        parts
    }

    fn load_eight_halves(&mut self, position: ir::Value, start: Address, offsets: ir::Value, lane: usize) {
        let addresses = self.addresses(start, offsets);
        let width = self.width;
        let widen = |part: usize| {
            let address = self.address(addresses, part, lane);
            let halves = self.load_at(I32X4, address);
            self.widen_eight_halves(halves)
        };
        let parts: Vec<[Value; 2]> = (0..width).map(widen).collect();
        for (number, result) in self.function.results(position) {
            self.set_vectors(result, parts.iter().map(|fours| fours[number]).collect());
        }
    }

    /// Loads up to a word for each lane.
    fn load_lanes(&mut self, access: Access, start: Address, offsets: ir::Value) -> Parts {
        let addresses = self.addresses(start, offsets);
        let as_row = |generator: &mut Self, part: usize| {
            let lane = if let Form::Quads(lane) = access.form { lane.into() } else { 0 };
            let address = generator.address(addresses, part, lane);
            generator.load_row(access.size, address)
        };
        let one_by_one = |generator: &mut Self, part: usize| {
            let addresses = generator.lane_addresses(addresses, part);
            generator.gather(access.size, addresses)
        };
        if matches!(access.form, Form::Quads(_)) || addresses.step_by(access.size) {
            return self.each_part(as_row);
        }
        if access.size == 4 && addresses.step_by(0) {
            return self.each_part(|generator, part| {
                let address = generator.address(addresses, part, 0);
                generator.load_elements(F32X4, &[address])
            });
        }
        if !addresses.are_probed(access) {
            return self.each_part(one_by_one);
        }
        let in_row = self.probe(offsets, access.size);
        let is_scattered = self.any_false(&in_row);
        self.either(is_scattered, |it| it.each_part(as_row), |it| it.each_part(one_by_one))
    }

    /// Loads two or four words for each lane.
    fn load_words(&mut self, position: ir::Value, access: Access, start: Address, offsets: ir::Value) {
        let addresses = self.addresses(start, offsets);
        let mut words = vec![Parts::new(); access.words()];
        for part in 0..self.width {
            let lanes = self.lane_addresses(addresses, part);
            let vectors: Parts = if access.words() == 2 {
                let first = self.load_elements(F64X2, &lanes[..2]);
                let second = self.load_elements(F64X2, &lanes[2..]);
                smallvec![self.pick(first, second, EVEN_WORDS), self.pick(first, second, ODD_WORDS)]
            } else {
                let elements = lanes.map(|address| self.load_at(I32X4, address));
                self.transpose(elements).into()
            };
            for (parts, vector) in words.iter_mut().zip(vectors) {
                parts.push(vector);
            }
        }
        for (number, result) in self.function.results(position) {
            self.set_vectors(result, words[number].clone());
        }
    }

    fn load_small(&mut self, bytes: u8, address: Address) -> Value {
        match bytes {
            1 => self.builder.ins().uload8(I32, flags(), address.base, address.offset),
            _ => self.builder.ins().uload16(I32, flags(), address.base, address.offset),
        }
    }

    /// Four consecutive elements of up to a word.
    fn load_row(&mut self, bytes: u8, address: Address) -> Value {
        match bytes {
            1 => {
                let four = self.load_at(F32, address);
                let vector = self.builder.ins().splat(F32X4, four);
                self.pick_bytes(vector, std::array::from_fn(|at| if at % 4 == 0 { at as u8 / 4 } else { ZERO_BYTE }))
            }
            2 => self.builder.ins().uload16x4(flags(), address.base, address.offset),
            _ => self.load_at(I32X4, address),
        }
    }

    /// Fills a vector of floats, which never pass through a general register. Lanes without an address copy the first.
    fn load_elements(&mut self, kind: Type, addresses: &[Address]) -> Value {
        let first = self.load_at(kind.lane_type(), addresses[0]);
        let mut vector = self.builder.ins().splat(kind, first);
        for (lane, &address) in (1..).zip(&addresses[1..]) {
            let element = self.load_at(kind.lane_type(), address);
            vector = self.builder.ins().insertlane(vector, element, lane);
        }
        vector
    }

    /// Up to a word from each address.
    pub fn gather(&mut self, bytes: u8, addresses: [Address; PART_LANES]) -> Value {
        if bytes == 4 {
            return self.load_elements(F32X4, &addresses);
        }
        let first = self.load_small(bytes, addresses[0]);
        let mut vector = self.builder.ins().scalar_to_vector(I32X4, first);
        for (lane, &address) in (1..).zip(&addresses[1..]) {
            let word = self.load_small(bytes, address);
            vector = self.builder.ins().insertlane(vector, word, lane);
        }
        vector
    }
}
