//! Ways to write much memory without reading it first, as an ordinary store does.

/// Sets `count` quadwords.
///
/// # Safety
/// They must be writable. They need not be aligned.
#[inline]
pub unsafe fn fill_quadwords(start: *mut u64, value: u64, count: usize) {
    /// The string instruction takes a while to start.
    #[cfg(target_arch = "x86_64")]
    const WORTH_A_STRING: usize = 128;
    #[cfg(target_arch = "x86_64")]
    if count >= WORTH_A_STRING {
        // SAFETY: this writes just the caller's quadwords, upwards, since the direction flag is clear between calls.
        return unsafe {
            std::arch::asm!(
                "rep stosq",
                inout("rdi") start => _, inout("rcx") count => _, in("rax") value,
                options(nostack, preserves_flags),
            )
        };
    }
    for number in 0..count {
        // SAFETY: it is one of the caller's.
        unsafe { start.add(number).write_unaligned(value) };
    }
}

/// Writes past the caches, where the CPU can. That pays only if whole lines are written.
///
/// # Safety
/// The place must be writable and aligned. This thread must call `finish_streaming` before anything reads it.
#[inline(always)]
pub unsafe fn stream(place: *mut wide::u32x4, words: wide::u32x4) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the caller's promises are those that the instruction needs.
    unsafe {
        std::arch::x86_64::_mm_stream_si128(place.cast(), bytemuck::cast(words))
    };
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: the caller vouches for the place.
    unsafe {
        place.write(words)
    };
}

/// Puts this thread's streamed stores in order with its later ones.
#[inline]
pub fn finish_streaming() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction.
    unsafe {
        std::arch::x86_64::_mm_sfence()
    };
}
