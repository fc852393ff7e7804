//! `OpPhi`. An edge writes its lanes' values to the phi's slots, and the phi reads them when its block runs.

use super::{Call, Emitter, Object, Words};
use crate::ir::Bool;
use crate::spirv::lifetimes::Holder;
use crate::spirv::module::Instruction;
use crate::spirv::{Result, refuse};
use rspirv::spirv::Op;

/// What an edge gives a phi.
struct Incoming {
    phi: u32,
    value: u32,
    words: Words,
}

/// Debug information may stand between the phis at the start of a block.
fn may_lead_a_block(instruction: &&Instruction) -> bool {
    matches!(instruction.op, Op::Phi | Op::Line | Op::NoLine | Op::ExtInst)
}

impl Emitter<'_> {
    /// Gives the phis of the block `to` their values, in the running lanes.
    pub fn pass_to(&mut self, from: u32, to: u32) -> Result<()> {
        self.pass_to_if(from, to, true.into())
    }

    /// The same, in the running lanes for which `condition` holds.
    pub fn pass_to_if(&mut self, from: u32, to: u32, condition: Bool) -> Result<()> {
        self.count_edge(from, to, condition);
        // All are read before any is written, since one phi may feed another.
        let incoming = self.incoming_values(from, to)?;
        let mask = self.mask();
        self.mask.set(mask & condition);
        for Incoming { phi, value, words } in incoming {
            self.pass_maker(value, phi, self.mask());
            self.write_result(Holder::Incoming(phi), &words);
        }
        self.mask.set(mask);
        Ok(())
    }

    /// For each phi of the block `to`, on the edge from the block `from`.
    fn incoming_values(&self, from: u32, to: u32) -> Result<Vec<Incoming>> {
        let module = &self.shader.module;
        let body = &module.instructions[self.shader.functions.block(to)?.body.clone()];
        let mut incoming = Vec::new();
        for phi in body.iter().take_while(may_lead_a_block).filter(|instruction| instruction.op == Op::Phi) {
            let (pairs, _) = module.operands(phi).as_chunks();
            let Some(&[value, _]) = pairs.iter().find(|&&[_, parent]| parent == from) else {
                refuse!("OpPhi %{} has no value for %{from}", phi.id)
            };
            incoming.push(Incoming { phi: phi.id, value, words: self.words(value)? });
        }
        Ok(incoming)
    }

    pub fn phi(&self, call: Call) -> Result<Object> {
        let slots = self.slots.of(Holder::Incoming(call.id));
        if slots.len() != self.ty(call.ty)?.words as usize {
            refuse!("it has no value of its type here");
        }
        Ok(slots.iter().map(|slot| slot.get()).collect())
    }
}
