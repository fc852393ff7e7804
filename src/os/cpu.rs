//! The host's CPU: what it can do, its floating-point mode, and hints to its caches.

/// The vector instructions that every supported CPU of this family has.
pub const BASELINE: &str = if cfg!(target_arch = "aarch64") { "neon" } else { "sse4.1" };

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

/// Whether it has the four parts of AVX-512 that every server and desktop CPU with any of it has.
pub fn has_avx512() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        has!("avx512f") && has!("avx512vl") && has!("avx512bw") && has!("avx512dq")
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The register that says how floats are rounded, whether subnormals are kept, and which exceptions trap.
#[cfg(target_arch = "x86_64")]
mod float_mode {
    pub type Mode = u32;
    /// MXCSR for rounding to nearest, with subnormals kept and every exception masked.
    pub const DEFAULT: Mode = 0x1f80;

    pub fn get() -> Mode {
        let mut mode = 0;
        // SAFETY: this only writes the word.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &mut mode, options(nostack, preserves_flags)) };
        mode
    }

    /// # Safety
    /// It must be the default, which Rust assumes, or one that the thread had before.
    pub unsafe fn set(mode: Mode) {
        // SAFETY: passed on to the caller.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod float_mode {
    pub type Mode = u64;
    /// FPCR for rounding to nearest, with subnormals and the payloads of NaNs kept, IEEE halves, and no traps.
    pub const DEFAULT: Mode = 0;

    pub fn get() -> Mode {
        let mode;
        // SAFETY: this only reads the register.
        unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) mode, options(nostack, preserves_flags)) };
        mode
    }

    /// # Safety
    /// It must be the default, which Rust assumes, or one that the thread had before.
    pub unsafe fn set(mode: Mode) {
        // SAFETY: passed on to the caller.
        unsafe { std::arch::asm!("msr fpcr, {}", in(reg) mode, options(nostack, preserves_flags)) };
    }
}

/// Gives the thread the floating-point mode that all results are defined in. Threads inherit their creator's.
pub fn reset_float_mode() {
    // SAFETY: it is the default.
    unsafe { float_mode::set(float_mode::DEFAULT) };
}

/// The floating-point mode of one of the application's threads, which gets it back when this is dropped.
struct ForeignFloatMode(float_mode::Mode);

impl Drop for ForeignFloatMode {
    fn drop(&mut self) {
        // SAFETY: the thread had this mode before.
        unsafe { float_mode::set(self.0) };
    }
}

/// Does arithmetic on one of the application's threads as the driver's own threads would do it.
pub fn in_default_float_mode(work: impl FnOnce()) {
    let _foreign = ForeignFloatMode(float_mode::get());
    reset_float_mode();
    work();
}

pub const CACHE_LINE_BYTES: usize = 64;

/// Asks for memory that the CPU would not see coming.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and any address will do.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast())
    };
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags))
    };
}

/// Also takes the line from other cores that have read it, but on Zen 2 not if this one has it too.
#[inline(always)]
pub fn prefetch_to_write<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: as above. The 64-bit CPUs that lack the instruction, and have SSE4.1, skip it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags))
    };
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch reads nothing, and any address will do.
    unsafe {
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags))
    };
}
