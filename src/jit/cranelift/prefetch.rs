//! Prefetches, for which Cranelift has no instruction.
//!
//! Each is compiled as a load of one byte that may trap. Cranelift keeps such a load although nothing uses it, and
//! lists where it is in the machine code. On both CPUs a prefetch differs from it in a few bits, which are then
//! changed.

use super::Generator;
use super::target::IS_X86;
use cranelift_codegen::MachTrap;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, TrapCode, Value};

const MARK: TrapCode = TrapCode::unwrap_user(1);

impl Generator<'_> {
    pub fn prefetch(&mut self, pointer: Value) {
        self.builder.ins().uload8(I32, MemFlagsData::new().with_trap_code(Some(MARK)), pointer, 0);
    }
}

/// Turns the marked loads into prefetches.
pub fn patch(text: &mut [u8], traps: &[MachTrap]) {
    for trap in traps.iter().filter(|trap| trap.code == MARK) {
        let load = &mut text[trap.offset as usize..];
        if IS_X86 { patch_x86(load) } else { patch_aarch64(load) }
    }
}

/// From `movzx` to `prefetcht0`, whose register field is part of its opcode.
fn patch_x86(load: &mut [u8]) {
    const REGISTER_FIELD: u8 = 0b111 << 3;
    let ([0x40..=0x4f, 0x0f, opcode @ 0xb6, operands, ..] | [0x0f, opcode @ 0xb6, operands, ..]) = load else {
        unreachable!("a byte is loaded by movzx")
    };
    *opcode = 0x18;
    *operands = *operands & !REGISTER_FIELD | 1 << 3;
}

/// From any form of `ldrb` to that of `prfm pldl1keep`.
fn patch_aarch64(load: &mut [u8]) {
    /// The size, the class of instruction and the operation.
    const OPCODE_FIELDS: u32 = 0xfec0_0000;
    const REGISTER_FIELD: u32 = 0x1f;
    const HAS_SCALED_OFFSET: u32 = 1 << 24;
    const OFFSET_FIELD: u32 = 0xfff << 10;
    const LOAD_BYTE: u32 = 0x3840_0000;
    const PREFETCH: u32 = 0xf880_0000;
    let bytes = load.first_chunk_mut().expect("an instruction has four bytes");
    let word = u32::from_le_bytes(*bytes);
    assert_eq!(word & OPCODE_FIELDS, LOAD_BYTE, "a byte is loaded by ldrb");
    let mut prefetch = word & !OPCODE_FIELDS & !REGISTER_FIELD | PREFETCH;
    if word & HAS_SCALED_OFFSET != 0 {
        // It counts bytes for the load, and eights of bytes for the prefetch.
        prefetch = prefetch & !OFFSET_FIELD | (word & OFFSET_FIELD) >> 3 & OFFSET_FIELD;
    }
    *bytes = prefetch.to_le_bytes();
}
