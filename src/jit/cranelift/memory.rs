//! Loads and stores, lane by lane. A masked-off lane is sent to scratch memory, so there are no branches.

use super::{Generator, Parts, flags};
use crate::ir::{self, Access, Form};
use cranelift_codegen::ir::types::{I32, I32X4, I64};
use cranelift_codegen::ir::{InstBuilder, Value};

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
        match access.form {
            Form::Scalar => return vec![Parts::from_slice(&[self.load_word(access.size, start, 0)])],
            Form::Pointer => return vec![Parts::from_slice(&[self.builder.ins().load(I64, flags(), start, 0)])],
            Form::Lanes { .. } => {
                if let Some(rows) = self.rows(access, args[1]) {
                    return vec![
                        rows.into_iter().map(|row| self.builder.ins().load(I32X4, flags(), start, row)).collect(),
                    ];
                }
            }
            _ => {}
        }
        let operand = self.vectors(args[1]);
        if let Form::Quads(lane) = access.form {
            let quad = |part| {
                let address = self.lane_address(start, &operand, 4 * part + usize::from(lane));
                self.builder.ins().load(I32X4, flags(), address, 0)
            };
            return vec![(0..operand.len()).map(quad).collect()];
        }
        let mut words = vec![operand.clone(); access.words()];
        for lane in 0..self.function.lanes {
            let address = if access.form == Form::Masked {
                let (address, zeros) = (self.offset(start, 4 * lane as i64), self.params.data);
                self.unless_masked(address, &operand, lane, zeros)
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
        if access.form == Form::Scalar {
            let word = self.scalar(args[1]);
            return self.store_word(access.size, word, start, 0);
        }
        if access.form == Form::Total {
            let word = self.scalar(args[1]);
            let addend = self.builder.ins().uextend(I64, word);
            let old = self.builder.ins().load(I64, flags(), start, 0);
            let sum = self.builder.ins().iadd(old, addend);
            self.builder.ins().store(flags(), sum, start, 0);
            return;
        }
        let operands: Vec<Parts> = args[1..].iter().map(|&arg| self.vectors(arg)).collect();
        if let Form::Quads(lane) = access.form {
            for (part, &vector) in operands[1].iter().enumerate() {
                let address = self.lane_address(start, &operands[0], 4 * part + usize::from(lane));
                self.builder.ins().store(flags(), vector, address, 0);
            }
            return;
        }
        if access.form == Form::Sums {
            for lane in 0..self.function.lanes {
                let (address, addend) = (self.lane_address(start, &operands[0], lane), self.lane(&operands[1], lane));
                let old = self.load_word(4, address, 0);
                let sum = self.builder.ins().iadd(old, addend);
                self.store_word(4, sum, address, 0);
            }
            return;
        }
        let all_lanes = self.function.constant(args[2]) == Some(!0);
        if let Some(rows) = self.rows(access, args[1]).filter(|_| all_lanes) {
            for (row, &part) in rows.into_iter().zip(&operands[2]) {
                self.builder.ins().store(flags(), part, start, row);
            }
            return;
        }
        let sink = self.offset(self.frame(), self.staging.into());
        for lane in 0..self.function.lanes {
            let mut address = self.lane_address(start, &operands[0], lane);
            if !all_lanes {
                address = self.unless_masked(address, &operands[1], lane, sink);
            }
            for (number, parts) in operands[2..].iter().enumerate() {
                let word = self.lane(parts, lane);
                self.store_word(access.size, word, address, 4 * number as i32);
            }
        }
    }
}
