//! The copy of `libvkiln.so` inside the executable, for `cargo install`, which installs no library.
//!
//! Only the command compiles this file. Its directives are those of ELF.

// The assembler reads the file during code generation: after cargo has linked the library, and never under
// `cargo check`. The build's identity is part of the text so that an incremental build cannot reuse an old copy.
#[cfg(feature = "embedded-library")]
std::arch::global_asm!(
    concat!("/* ", env!("VKILN_BUILD_ID"), " */"),
    ".pushsection .rodata.vkiln_library, \"a\"",
    ".globl vkiln_library_start, vkiln_library_end",
    ".hidden vkiln_library_start, vkiln_library_end",
    "vkiln_library_start:",
    concat!(".incbin \"", env!("VKILN_ESCAPED_LIBRARY_PATH"), "\""),
    "vkiln_library_end:",
    ".byte 0",
    ".popsection",
);

#[cfg(feature = "embedded-library")]
pub fn library() -> Option<&'static [u8]> {
    unsafe extern "C" {
        static vkiln_library_start: [u8; 0];
        static vkiln_library_end: [u8; 0];
    }
    let start = &raw const vkiln_library_start;
    let end = &raw const vkiln_library_end;
    // SAFETY: the two labels above enclose read-only bytes of this executable.
    Some(unsafe { std::slice::from_raw_parts(start.cast(), end.addr() - start.addr()) })
}

#[cfg(not(feature = "embedded-library"))]
pub fn library() -> Option<&'static [u8]> {
    None
}
