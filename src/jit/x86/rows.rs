//! Masked loads of consecutive words.

use super::assembler::*;
use super::plan::RowBounds;
use super::{Generator, SCRATCH};
use crate::ir::{Access, Value};

impl Generator<'_> {
    fn prefetch_after(&mut self, row: Address) {
        for distance in self.function.prefetch_distances() {
            self.asm.prefetch(row.plus(distance));
        }
    }

    /// A masked load that needs its mask only at the ends of a buffer.
    pub fn load_in_bounds(&mut self, access: Access, base: Value, bounds: RowBounds) {
        let row = self.start(access, base);
        let [start, limit] = [bounds.start, bounds.limit].map(|word| self.general_operand(word));
        let results: Vec<Vector> = (0..self.parts).map(|part| self.define(self.position, part)).collect();
        let [partly_outside, done] = [(); 2].map(|()| self.asm.mark());
        self.prefetch_after(row);
        self.asm.load(Width::Word, RAX, start);
        self.asm.alu_immediate(Width::Word, Alu::Add, RAX, bounds.furthest);
        self.asm.jump_if(Condition::BELOW, partly_outside);
        self.asm.alu(Width::Word, Alu::Cmp, RAX, limit);
        self.asm.jump_if(!Condition::BELOW, partly_outside);
        for (part, &result) in results.iter().enumerate() {
            self.asm.load_vector(result, self.vector_at(row, part));
        }
        self.asm.place(done);
        self.out_of_line(partly_outside, done, |generator| {
            for (part, &result) in results.iter().enumerate() {
                for (register, word) in [(result, start), (SCRATCH, limit)] {
                    generator.asm.load(Width::Word, RAX, word);
                    generator.asm.load_every_lane(register, RAX);
                }
                let steps = generator.in_memory(bounds.steps, part);
                generator.asm.binary(VPADDD, result, result, steps);
                // An offset is below the limit unless it is their maximum.
                generator.asm.binary(VPMAXUD, SCRATCH, SCRATCH, result);
                generator.asm.binary(VPCMPEQD.into_vector(), result, result, SCRATCH);
                let ones = generator.asm.splat(!0);
                generator.asm.binary(VPXOR, result, result, ones);
                generator.asm.binary(VPMASKMOVD, result, result, generator.vector_at(row, part));
            }
        });
    }

    pub fn load_masked(&mut self, access: Access, args: &[Value], part: usize) {
        let row = self.start(access, args[0]);
        if part == 0 {
            self.prefetch_after(row);
        }
        let source = self.vector_at(row, part);
        if self.has_masks() {
            let mask = self.mask_register(args[1], part);
            let result = self.define(self.position, part);
            self.asm.load_in(Lanes::ZeroOutside(mask), result, source);
        } else {
            let mask = self.vector_register(args[1], part);
            let result = self.define(self.position, part);
            self.asm.binary(VPMASKMOVD, result, mask, source);
        }
    }
}
