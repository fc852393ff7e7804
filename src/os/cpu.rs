//! The host's CPU: what it can do, its floating-point mode, and hints to its caches.

/// The instruction set that the driver cannot do without, if this CPU lacks it.
pub fn missing_baseline() -> Option<&'static str> {
    #[cfg(target_arch = "x86_64")]
    if !std::arch::is_x86_feature_detected!("sse4.1") {
        return Some("SSE4.1");
    }
    None
}

/// Whether it has AVX2, and FMA, F16C, BMI1 and BMI2, which came with it.
pub fn has_avx2() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        has!("avx2") && has!("fma") && has!("f16c") && has!("bmi1") && has!("bmi2")
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Rounding to nearest, subnormals kept, and every exception masked.
#[cfg(target_arch = "x86_64")]
const DEFAULT_MXCSR: u32 = 0x1f80;

/// Gives the thread the floating-point mode that all results are defined in. Threads inherit their creator's.
pub fn reset_float_mode() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: this is the default mode, which Rust assumes anyway.
    unsafe {
        std::arch::asm!("ldmxcsr [{}]", in(reg) &DEFAULT_MXCSR, options(nostack, readonly))
    };
}

/// The floating-point mode of one of the application's threads, which gets it back when this is dropped.
struct ForeignFloatMode(u32);

impl Drop for ForeignFloatMode {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: the thread had this mode before.
        unsafe {
            std::arch::asm!("ldmxcsr [{}]", in(reg) &self.0, options(nostack, readonly))
        };
    }
}

/// Does arithmetic on one of the application's threads as the driver's own threads would do it.
pub fn in_default_float_mode(work: impl FnOnce()) {
    let mut foreign = ForeignFloatMode(0);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: this only writes the word.
    unsafe {
        std::arch::asm!("stmxcsr [{}]", in(reg) &mut foreign.0, options(nostack, preserves_flags))
    };
    reset_float_mode();
    work();
}

/// Asks for memory that the CPU would not see coming.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and any address will do.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast())
    };
}

/// Also takes the line from other cores that have read it.
#[inline(always)]
pub fn prefetch_to_write<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as above. The 64-bit CPUs that lack the instruction, and have SSE4.1, skip it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags))
    };
}
