//! The copy of the library inside the executable, for `cargo install`, which installs no library.
//!
//! Only the command compiles this file.

/// The directives that come before the bytes and after them, for ELF.
#[cfg(all(feature = "embedded-library", not(windows)))]
macro_rules! section {
    (enter) => {
        ".pushsection .rodata.vkiln_library, \"a\"\n.hidden vkiln_library_start, vkiln_library_end"
    };
    (leave) => {
        ".popsection"
    };
}

/// The same for COFF.
#[cfg(all(feature = "embedded-library", windows))]
macro_rules! section {
    (enter) => {
        ".section .rdata, \"dr\""
    };
    (leave) => {
        ".text"
    };
}

// The assembler reads the file during code generation: after cargo has linked the library, and never under
// `cargo check`. The build's identity is part of the text so that an incremental build cannot reuse an old copy.
#[cfg(feature = "embedded-library")]
std::arch::global_asm!(
    concat!("/* ", env!("VKILN_BUILD_ID"), " */"),
    section!(enter),
    ".globl vkiln_library_start, vkiln_library_end",
    "vkiln_library_start:",
    concat!(".incbin \"", env!("VKILN_ESCAPED_LIBRARY_PATH"), "\""),
    "vkiln_library_end:",
    ".byte 0",
    section!(leave),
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
