//! Loads and stores, lane by lane. A masked-off lane is sent to scratch memory, so there are no branches.

use super::{Generator, Parts, flags};
use crate::ir::{self, Access, Form};
use cranelift_codegen::ir::types::{I32, I32X4, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use smallvec::smallvec;

impl Generator<'_> {
    pub fn index(&mut self, base: Value, offset: Value) -> Value {
        let offset = self.builder.ins().sextend(I64, offset);
        self.builder.ins().iadd(base, offset)
    }

    fn lane(&mut self, parts: &[Value], lane: usize) -> Value {
        self.builder.ins().extractlane(parts[lane / 4], lane as u8 % 4)
    }

    fn lane_address(&mut self, start: Value, offsets: &[Value], lane: usize) -> Value {
        let offset = self.lane(offsets, lane);
        self.index(start, offset)
    }

    fn unless_masked(&mut self, address: Value, mask: &[Value], lane: usize, otherwise: Value) -> Value {
        let active = self.lane(mask, lane);
        self.builder.ins().select(active, address, otherwise)
    }

    fn load_word(&mut self, size: u8, address: Value, offset: i32) -> Value {
        match size {
            1 => self.builder.ins().uload8(I32, flags(), address, offset),
            2 => self.builder.ins().uload16(I32, flags(), address, offset),
            _ => self.builder.ins().load(I32, flags(), address, offset),
        }
    }

    fn store_word(&mut self, size: u8, word: Value, address: Value, offset: i32) {
        match size {
            1 => self.builder.ins().istore8(flags(), word, address, offset),
            2 => self.builder.ins().istore16(flags(), word, address, offset),
            _ => self.builder.ins().store(flags(), word, address, offset),
        };
    }

    fn start(&mut self, access: Access, base: ir::Value) -> Value {
        let base = self.scalar(base);
        self.offset(base, access.displacement.into())
    }

    /// The offset of each part, if the lanes of each have consecutive words.
    fn rows(&self, access: Access, offsets: ir::Value) -> Option<Vec<i32>> {
        let row =
            |four: &[u32]| four.windows(2).all(|pair| pair[1] == pair[0].wrapping_add(4)).then_some(four[0] as i32);
        self.function.pattern(offsets).filter(|_| access.size == 4)?.chunks(4).map(row).collect()
    }

    /// The parts of each word.
    pub fn load(&mut self, access: Access, args: &[ir::Value]) -> Vec<Parts> {
        let start = self.start(access, args[0]);
        let only = match access.form {
            Form::Scalar => smallvec![self.load_word(access.size, start, 0)],
            Form::Pointer => smallvec![self.builder.ins().load(I64, flags(), start, 0)],
            Form::Quads(lane) => {
                let addresses = self.quad_addresses(start, args[1], lane);
                addresses.into_iter().map(|address| self.builder.ins().load(I32X4, flags(), address, 0)).collect()
            }
            Form::Lanes { .. } if let Some(rows) = self.rows(access, args[1]) => {
                rows.into_iter().map(|row| self.builder.ins().load(I32X4, flags(), start, row)).collect()
            }
            _ => return self.load_by_lane(access, start, args[1]),
        };
        vec![only]
    }

    /// The address of each part, from the offset that one lane of it has.
    fn quad_addresses(&mut self, start: Value, offsets: ir::Value, lane: u8) -> Parts {
        let offsets = self.vectors(offsets);
        (0..offsets.len()).map(|part| self.lane_address(start, &offsets, 4 * part + usize::from(lane))).collect()
    }

    /// `operand` is the mask of a masked row, and otherwise the offsets.
    fn load_by_lane(&mut self, access: Access, start: Value, operand: ir::Value) -> Vec<Parts> {
        let operand = self.vectors(operand);
        let mut words = vec![operand.clone(); access.words()];
        for lane in 0..self.function.lanes {
            let address = if access.form == Form::Masked {
                let address = self.offset(start, 4 * lane as i64);
                // The routine's data starts with zeros.
                self.unless_masked(address, &operand, lane, self.params.data)
            } else {
                self.lane_address(start, &operand, lane)
            };
            for (number, parts) in words.iter_mut().enumerate() {
                let word = self.load_word(access.size, address, 4 * number as i32);
                parts[lane / 4] = self.builder.ins().insertlane(parts[lane / 4], word, lane as u8 % 4);
            }
        }
        words
    }

    pub fn store(&mut self, access: Access, args: &[ir::Value]) {
        let start = self.start(access, args[0]);
        match access.form {
            Form::Scalar => {
                let word = self.scalar(args[1]);
                self.store_word(access.size, word, start, 0);
            }
            Form::Total => {
                let word = self.scalar(args[1]);
                let addend = self.builder.ins().uextend(I64, word);
                self.add_at(start, I64, addend);
            }
            Form::Quads(lane) => {
                let addresses = self.quad_addresses(start, args[1], lane);
                for (address, part) in addresses.into_iter().zip(self.vectors(args[2])) {
                    self.builder.ins().store(flags(), part, address, 0);
                }
            }
            Form::Sums => self.add_by_lane(start, args[1], args[2]),
            _ => self.store_lanes(access, start, args[1], args[2], &args[3..]),
        }
    }

    fn add_at(&mut self, address: Value, kind: Type, addend: Value) {
        let old = self.builder.ins().load(kind, flags(), address, 0);
        let sum = self.builder.ins().iadd(old, addend);
        self.builder.ins().store(flags(), sum, address, 0);
    }

    fn add_by_lane(&mut self, start: Value, offsets: ir::Value, addends: ir::Value) {
        let offsets = self.vectors(offsets);
        let addends = self.vectors(addends);
        for lane in 0..self.function.lanes {
            let address = self.lane_address(start, &offsets, lane);
            let addend = self.lane(&addends, lane);
            self.add_at(address, I32, addend);
        }
    }

    fn store_lanes(&mut self, access: Access, start: Value, offsets: ir::Value, mask: ir::Value, words: &[ir::Value]) {
        let all_lanes = self.function.constant(mask) == Some(!0);
        let words: Vec<Parts> = words.iter().map(|&word| self.vectors(word)).collect();
        if all_lanes && let Some(rows) = self.rows(access, offsets) {
            for (row, &part) in rows.into_iter().zip(&words[0]) {
                self.builder.ins().store(flags(), part, start, row);
            }
            return;
        }
        let offsets = self.vectors(offsets);
        let mask = self.vectors(mask);
        let sink = self.offset(self.frame(), self.staging.into());
        for lane in 0..self.function.lanes {
            let mut address = self.lane_address(start, &offsets, lane);
            if !all_lanes {
                address = self.unless_masked(address, &mask, lane, sink);
            }
            for (number, parts) in words.iter().enumerate() {
                let word = self.lane(parts, lane);
                self.store_word(access.size, word, address, 4 * number as i32);
            }
        }
    }
}
