//! The CPU that Cranelift compiles for.

use crate::settings::CpuLevel;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use std::sync::OnceLock;

/// Cranelift has a few instructions for x86 alone. Each use of one has a portable form with the same bits.
pub const IS_X86: bool = cfg!(target_arch = "x86_64");
pub const VECTOR_REGISTERS: usize = if IS_X86 { 16 } else { 32 };

/// Cranelift's names for what each level of x86-64 has.
const BASELINE_FEATURES: &[&str] = &["has_sse3", "has_ssse3", "has_sse41"];
const AVX2_FEATURES: &[&str] = &["has_sse42", "has_avx", "has_avx2", "has_fma", "has_bmi1", "has_bmi2"];

pub fn has_fma(level: CpuLevel) -> bool {
    !IS_X86 || level >= CpuLevel::Avx2
}

/// Cranelift's description of the host, within a level.
pub fn isa(level: CpuLevel) -> OwnedTargetIsa {
    static BASELINE: OnceLock<OwnedTargetIsa> = OnceLock::new();
    static AVX2: OnceLock<OwnedTargetIsa> = OnceLock::new();
    let shared = if level >= CpuLevel::Avx2 { &AVX2 } else { &BASELINE };
    shared.get_or_init(|| build_isa(level)).clone()
}

fn build_isa(level: CpuLevel) -> OwnedTargetIsa {
    let mut flags = settings::builder();
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [("enable_verifier", verify), ("enable_probestack", "true"), ("probestack_strategy", "inline")]
    {
        flags.set(name, value).expect("Cranelift knows this setting");
    }
    let mut isa = cranelift_native::builder_with_options(false).expect("Cranelift supports this CPU");
    if IS_X86 {
        let later = if level >= CpuLevel::Avx2 { AVX2_FEATURES } else { &[] };
        for feature in BASELINE_FEATURES.iter().chain(later) {
            isa.enable(feature).expect("Cranelift knows this feature");
        }
    }
    isa.finish(settings::Flags::new(flags)).expect("the settings agree")
}
