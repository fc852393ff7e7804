//! A shader without the stage around it, for an application that asks to see its code. This routine is never run.
//!
//! Each input is read from a row of memory, and each output is written to one.

use super::{Key, Specialized};
use crate::ir::memory::Memory;
use crate::ir::{self, Bool, Int, Param, Ptr, Value};
use crate::spirv::{At, CallMemory, Io, RayMemory, Stage};

#[derive(Hash)]
pub struct AloneKey(pub Specialized);

/// Hands out rows in the order in which they are asked for.
struct Rows {
    memory: Memory,
    used: u32,
}

impl Rows {
    fn next_offset(&mut self) -> u32 {
        self.used += 1;
        self.used * (ir::lanes() * size_of::<u32>()) as u32
    }

    fn read(&mut self) -> Value {
        self.memory.row(self.next_offset())
    }

    fn write(&mut self, word: Value) {
        self.memory.store_row(self.next_offset(), word);
    }
}

impl Stage for Rows {
    fn input(&mut self, _: Io, _: Int, _: At) -> Value {
        self.read()
    }

    fn load_output(&mut self, _: Io, _: Int) -> Value {
        self.read()
    }

    fn store_output(&mut self, _: Io, _: Int, word: Value, _: Bool) {
        self.write(word);
    }

    fn ray_memory(&self) -> Option<RayMemory> {
        let base = Ptr::param(Param::Arguments);
        let offset = Int(self.memory.row(0));
        let calls = CallMemory { calls: base, call: offset, payloads: base, payload: offset };
        let table_bytes = base.constants().word(0);
        Some(RayMemory { incoming: calls, outgoing: calls, table: base, table_bytes, record: offset })
    }

    fn emit_vertex(&mut self, _: u32, outputs: &[(Io, Value)], _: Bool) {
        for &(_, word) in outputs {
            self.write(word);
        }
    }
}

impl Key for AloneKey {
    type Arguments = ();
    const KIND: &'static str = "shader";

    fn shader(&self) -> Option<&Specialized> {
        Some(&self.0)
    }

    fn lanes(&self) -> usize {
        self.0.shader().lanes() as usize
    }

    fn emit(&self) {
        let mut rows = Rows { memory: Ptr::param(Param::Arguments).mutable(), used: 0 };
        let mask = Bool(rows.read());
        let outcome = self.0.emit(&mut rows, mask, false.into());
        for (_, word) in outcome.outputs {
            rows.write(word);
        }
        if self.0.shader().discards {
            rows.write(outcome.discarded.0);
        }
    }
}
