//! Stores. Lanes that do not form a whole row are stored one by one, and a masked-off lane goes to scratch memory, so
//! that needs no branch.

use super::lanes::{WEAVE_HIGH, WEAVE_LOW, ZERO_BYTE};
use super::loads::Addresses;
use super::values::Address;
use super::{Generator, PART_LANES, Parts, flags};
use crate::ir::{self, Access, Form};
use cranelift_codegen::ir::types::{F32X4, F64X2, I8X16, I16X8, I32, I32X4, I64, I64X2};
use cranelift_codegen::ir::{InstBuilder, Type, Value};

/// A store of the running lanes.
struct Store<'a> {
    addresses: Addresses<'a>,
    /// For each lane.
    bytes: u8,
    /// Unless all lanes are stored.
    mask: Option<Parts>,
    words: Vec<Parts>,
}

impl Generator<'_> {
    pub fn store(&mut self, access: Access, args: &[ir::Value]) {
        let start = self.start(access, args[0]);
        match access.form {
            Form::Scalar => {
                let word = self.scalar(args[1]);
                match access.size {
                    1 => self.builder.ins().istore8(flags(), word, start.base, start.offset),
                    2 => self.builder.ins().istore16(flags(), word, start.base, start.offset),
                    _ => self.builder.ins().store(flags(), word, start.base, start.offset),
                };
            }
            Form::Total => {
                let word = self.scalar(args[1]);
                let addend = self.builder.ins().uextend(I64, word);
                self.add_at(start, I64, addend);
            }
            Form::Quads(lane) => {
                let addresses = self.addresses(start, args[1]);
                for (part, vector) in self.vectors(I32X4, args[2]).into_iter().enumerate() {
                    let address = self.address(addresses, part, lane.into());
                    self.store_at(address, vector);
                }
            }
            Form::Sums => self.add_by_lane(start, args[1], args[2]),
            _ => self.store_lanes(access, start, args[1], args[2], &args[3..]),
        }
    }

    fn add_at(&mut self, address: Address, kind: Type, addend: Value) {
        let old = self.load_at(kind, address);
        let sum = self.builder.ins().iadd(old, addend);
        self.store_at(address, sum);
    }

    fn add_by_lane(&mut self, start: Address, offsets: ir::Value, addends: ir::Value) {
        let addresses = self.addresses(start, offsets);
        let constant = self.function.constant(addends);
        for (part, vector) in self.vectors(I32X4, addends).into_iter().enumerate() {
            for lane in 0..PART_LANES {
                let address = self.address(addresses, part, lane);
                let addend = match constant {
                    Some(bits) => self.word(bits),
                    None => self.builder.ins().extractlane(vector, lane as u8),
                };
                self.add_at(address, I32, addend);
            }
        }
    }

    fn store_lanes(
        &mut self,
        access: Access,
        start: Address,
        offsets: ir::Value,
        mask: ir::Value,
        words: &[ir::Value],
    ) {
        let store = Store {
            addresses: self.addresses(start, offsets),
            bytes: access.size,
            mask: (self.function.constant(mask) != Some(!0)).then(|| self.vectors(I32X4, mask)),
            words: words.iter().map(|&word| self.vectors(I32X4, word)).collect(),
        };
        let mut conditions = store.mask.clone().unwrap_or_default();
        if store.addresses.are_probed(access) {
            conditions.extend(self.probe(offsets, store.bytes));
        } else if access.words() > 1 || !store.addresses.step_by(store.bytes) {
            return self.scatter(&store);
        }
        if conditions.is_empty() {
            return self.store_rows(&store);
        }
        let is_broken = self.any_false(&conditions);
        let as_rows = |generator: &mut Self| {
            generator.store_rows(&store);
            Parts::new()
        };
        self.either(is_broken, as_rows, |generator| {
            generator.scatter(&store);
            Parts::new()
        });
    }

    /// Each part's four elements of up to a word, together.
    fn store_rows(&mut self, store: &Store) {
        let bytes = store.bytes;
        for (part, &words) in store.words[0].iter().enumerate() {
            let address = self.address(store.addresses, part, 0);
            if bytes == 4 {
                self.store_at(address, words);
                continue;
            }
            let source = |at: u8| if at < 4 * bytes { 4 * (at / bytes) + at % bytes } else { ZERO_BYTE };
            let packed = self.pick_bytes(words, std::array::from_fn(|at| source(at as u8)));
            let row = self.element(if bytes == 1 { F32X4 } else { F64X2 }, packed, 0);
            self.store_at(address, row);
        }
    }

    fn element(&mut self, kind: Type, vector: Value, number: usize) -> Value {
        let vector = self.cast(kind, vector);
        self.builder.ins().extractlane(vector, number as u8)
    }

    /// Each lane's bytes, as one value.
    fn elements(&mut self, store: &Store, part: usize) -> [Value; PART_LANES] {
        let word = |number: usize| store.words[number][part];
        match store.bytes {
            1 => std::array::from_fn(|lane| self.element(I8X16, word(0), 4 * lane)),
            2 => std::array::from_fn(|lane| self.element(I16X8, word(0), 2 * lane)),
            4 => std::array::from_fn(|lane| self.element(I32X4, word(0), lane)),
            8 => {
                let woven = [WEAVE_LOW, WEAVE_HIGH].map(|order| self.pick(word(0), word(1), order));
                std::array::from_fn(|lane| self.element(I64X2, woven[lane / 2], lane % 2))
            }
            _ => self.transpose(std::array::from_fn(word)),
        }
    }

    /// In the order of the lanes.
    fn scatter(&mut self, store: &Store) {
        // The first row may have the offsets.
        let scratch = self.staging_row(1);
        let scratch = self.offset(scratch.base, scratch.offset);
        for part in 0..self.width {
            let bits = store.mask.as_ref().map(|mask| self.builder.ins().vhigh_bits(I32, mask[part]));
            for (lane, element) in self.elements(store, part).into_iter().enumerate() {
                let address = self.address(store.addresses, part, lane);
                let address = bits.map_or(address, |bits| self.unless_masked(address, bits, lane, scratch));
                self.store_at(address, element);
            }
        }
    }
}
