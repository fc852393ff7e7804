//! Labels, jumps, suspensions and part loops. A uniform phi is a parameter of its label's block, and a varying one is
//! its home, which each jump fills.

use super::stretches::PartLoop;
use super::values::Address;
use super::{Generator, PART_BYTES, Parts};
use crate::ir::{self, Class, Op};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32X4, I64};
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};
use rustc_hash::FxHashSet;

/// Where a part loop is.
#[derive(Clone, Copy)]
pub struct Turn {
    /// Of the first running part in a row, in bytes.
    pub offset: Value,
    /// The frame's address plus that.
    pub frame: Value,
}

/// A value that a jump must put in the home of a phi.
struct Move {
    input: ir::Value,
    home: i32,
}

fn block_args(values: &[Value]) -> Vec<BlockArg> {
    values.iter().copied().map(BlockArg::from).collect()
}

impl Generator<'_> {
    pub fn body(&mut self, entry: Block, loops: &[PartLoop]) {
        let function = self.function;
        self.declare_phis();
        self.builder.switch_to_block(entry);
        let mut resumptions = (1..).zip(self.jump_to_resumptions());
        let mut loops = loops.iter().peekable();
        let mut is_open = true;
        let mut position = ir::Value(0);
        while let Some(inst) = function.insts.get(position.index()) {
            if let Some(part_loop) = loops.next_if(|part_loop| part_loop.positions.start == position) {
                self.part_loop(part_loop);
                position = part_loop.positions.end;
                continue;
            }
            match inst.op {
                Op::Label(label) | Op::Loop(label) => {
                    is_open = true;
                    self.arrive(label, position);
                }
                Op::Jump(label) => {
                    is_open = false;
                    self.jump(label, &inst.args);
                }
                Op::JumpIf(label, sense) => self.jump_if(inst.args[0], sense, label, &inst.args[1..]),
                Op::Suspend => {
                    let (token, block) = resumptions.next().expect("each suspension has a block");
                    self.finish(token);
                    self.enter(block);
                }
                _ => self.instruction(position),
            }
            position.0 += 1;
        }
        if is_open {
            self.finish(0);
        }
    }

    /// Goes on in a block that can be reached without the code just before it.
    fn enter(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.forget();
    }

    fn finish(&mut self, token: u32) {
        let token = self.word(token);
        self.builder.ins().return_(&[token]);
    }

    fn uniform_phis(&self, label: ir::Value) -> Vec<ir::Value> {
        self.function.phis(label).filter(|&phi| self.function[phi].class != Class::Varying).collect()
    }

    fn declare_phis(&mut self) {
        for position in self.function.values() {
            if let Op::Label(label) | Op::Loop(label) = self.function[position].op {
                for phi in self.uniform_phis(position) {
                    self.builder.append_block_param(self.blocks[label as usize], self.scalar_type(phi));
                }
            }
        }
    }

    /// Returns the block that follows each suspension.
    fn jump_to_resumptions(&mut self) -> Vec<Block> {
        let suspensions = self.function.insts.iter().filter(|inst| inst.op == Op::Suspend).count();
        let blocks: Vec<Block> = (0..suspensions).map(|_| self.builder.create_block()).collect();
        for (token, &block) in (1..).zip(&blocks) {
            let token = self.word(token);
            let is_here = self.builder.ins().icmp(IntCC::Equal, self.params.resume, token);
            let next = self.branch(is_here, true, block, &[]);
            self.builder.switch_to_block(next);
        }
        blocks
    }

    /// Jumps to `target` if the truth of `condition` is `sense`, and otherwise to the new block that it returns.
    fn branch(&mut self, condition: Value, sense: bool, target: Block, args: &[Value]) -> Block {
        let next = self.builder.create_block();
        let args = block_args(args);
        match sense {
            true => self.builder.ins().brif(condition, target, &args, next, &[]),
            false => self.builder.ins().brif(condition, next, &[], target, &args),
        };
        next
    }

    fn arrive(&mut self, label: u32, position: ir::Value) {
        let block = self.blocks[label as usize];
        self.enter(block);
        let params = self.builder.block_params(block).to_vec();
        for (phi, param) in self.uniform_phis(position).into_iter().zip(params) {
            self.set_scalar(phi, param);
        }
    }

    /// The arguments of the label's block, and the inputs that are not yet in their phis' homes.
    fn edge(&mut self, label: u32, passed: &[ir::Value]) -> (Vec<Value>, Vec<Move>) {
        let function = self.function;
        let mut args = Vec::new();
        let mut moves = Vec::new();
        for (phi, &input) in function.phis(self.banks.labels[label as usize]).zip(passed) {
            let home = self.homes.vectors[phi.index()];
            if function[phi].class != Class::Varying {
                args.push(self.scalar(input));
            } else if home != self.homes.vectors[input.index()] {
                moves.push(Move { input, home: home.expect("a varying phi has a home") });
            }
        }
        (args, moves)
    }

    /// The moves happen at once, so an input is read first if another takes its home.
    fn fill_homes(&mut self, moves: &[Move]) {
        let targets: FxHashSet<i32> = moves.iter().map(|it| it.home).collect();
        let read_early = |it: &Move| {
            let is_overwritten = self.homes.vectors[it.input.index()].is_some_and(|home| targets.contains(&home));
            is_overwritten.then(|| self.vectors(I32X4, it.input))
        };
        let early: Vec<Option<Parts>> = moves.iter().map(read_early).collect();
        for (&Move { input, home }, parts) in moves.iter().zip(early) {
            let home = Address { base: self.params.frame, offset: home };
            for (number, part) in parts.unwrap_or_else(|| self.vectors(I32X4, input)).into_iter().enumerate() {
                self.store_at(home.part(number), part);
            }
        }
    }

    fn jump(&mut self, label: u32, passed: &[ir::Value]) {
        let (args, moves) = self.edge(label, passed);
        self.fill_homes(&moves);
        self.builder.ins().jump(self.blocks[label as usize], &block_args(&args));
    }

    fn jump_if(&mut self, condition: ir::Value, sense: bool, label: u32, passed: &[ir::Value]) {
        let target = self.blocks[label as usize];
        let condition = self.condition(condition);
        let (args, moves) = self.edge(label, passed);
        if moves.is_empty() {
            let next = self.branch(condition, sense, target, &args);
            return self.builder.switch_to_block(next);
        }
        let taken = self.builder.create_block();
        let next = self.branch(condition, sense, taken, &[]);
        self.enter(taken);
        self.fill_homes(&moves);
        self.builder.ins().jump(target, &block_args(&args));
        self.enter(next);
    }

    fn part_loop(&mut self, part_loop: &PartLoop) {
        let header = self.builder.create_block();
        let offset = self.builder.append_block_param(header, I64);
        let frame = self.builder.append_block_param(header, I64);
        let zero = self.builder.ins().iconst(I64, 0);
        self.builder.ins().jump(header, &block_args(&[zero, self.params.frame]));
        self.enter(header);

        let all_parts = std::mem::replace(&mut self.width, part_loop.width);
        self.turn = Some(Turn { offset, frame });
        for position in part_loop.positions.start.0..part_loop.positions.end.0 {
            self.instruction(ir::Value(position));
        }
        self.turn = None;
        self.width = all_parts;

        let next = [offset, frame].map(|it| self.offset(it, PART_BYTES * part_loop.width as i32));
        let end = self.builder.ins().iconst(I64, i64::from(PART_BYTES) * all_parts as i64);
        let is_done = self.builder.ins().icmp(IntCC::Equal, next[0], end);
        let after = self.branch(is_done, false, header, &next);
        self.enter(after);
    }

    /// Runs `usual`, or `rare` if `is_rare` is not zero. Both give the same number of vectors, and define no value.
    pub fn either(
        &mut self,
        is_rare: Value,
        usual: impl FnOnce(&mut Self) -> Parts,
        rare: impl FnOnce(&mut Self) -> Parts,
    ) -> Parts {
        let rare_block = self.builder.create_block();
        let done = self.builder.create_block();
        self.builder.set_cold_block(rare_block);
        let usual_block = self.branch(is_rare, true, rare_block, &[]);
        let count = self.arm(usual_block, usual, done);
        self.arm(rare_block, rare, done);
        let results = (0..count).map(|_| self.builder.append_block_param(done, I32X4)).collect();
        self.enter(done);
        results
    }

    /// Returns the number of vectors that it passes to `done`.
    fn arm(&mut self, block: Block, emit: impl FnOnce(&mut Self) -> Parts, done: Block) -> usize {
        self.enter(block);
        let parts: Parts = emit(self).into_iter().map(|part| self.cast(I32X4, part)).collect();
        self.builder.ins().jump(done, &block_args(&parts));
        parts.len()
    }
}
