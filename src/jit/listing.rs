//! Machine code as text, whichever generator made it.

use crate::os::unwinding::without_description;
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, Mnemonic};
use std::fmt::Write;

const BYTES_PER_LINE: usize = 32;

/// An instruction on each line, after its offset. Constants, and code for other CPUs than x86-64, are shown as words.
pub fn disassemble(text: &[u8]) -> String {
    let text = without_description(text);
    let mut listing = String::new();
    let code_end = if cfg!(target_arch = "x86_64") { list_instructions(text, &mut listing) } else { 0 };
    for (offset, line) in (code_end..).step_by(BYTES_PER_LINE).zip(text[code_end..].chunks(BYTES_PER_LINE)) {
        _ = write!(listing, "{offset:6x} ");
        for &word in line.as_chunks().0 {
            _ = write!(listing, " {:08x}", u32::from_le_bytes(word));
        }
        listing.push('\n');
    }
    listing
}

/// Returns where the constants start: at the first that an instruction reads.
fn list_instructions(text: &[u8], listing: &mut String) -> usize {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_branch_leading_zeros(false);
    options.set_uppercase_hex(false);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");

    let mut code_end = text.len();
    for instruction in Decoder::new(64, text, DecoderOptions::NONE) {
        let offset = instruction.ip() as usize;
        if offset >= code_end {
            break;
        }
        if instruction.is_ip_rel_memory_operand() && instruction.mnemonic() != Mnemonic::Lea {
            code_end = code_end.min(instruction.ip_rel_memory_address() as usize);
        }
        if instruction.mnemonic() != Mnemonic::Int3 {
            _ = write!(listing, "{offset:6x}  ");
            formatter.format(&instruction, listing);
            listing.push('\n');
        }
    }
    code_end
}
