//! The same bits, whatever runs the program.

use crate::harness::*;
use crate::scene;

#[test]
fn no_cpu_level_tier_or_worker_count_changes_a_bit() {
    let process = child(scene::alone);
    let usual = process.run("").output;
    for (cpu, tier, threads) in [
        ("sse4.1", "cranelift", "1"),
        ("sse4.1", "auto", "7"),
        ("avx2", "cranelift", "2"),
        ("avx2", "wide", "7"),
        ("avx512", "wide", "1"),
    ] {
        let outcome = process.env("VKILN_CPU", cpu).env("VKILN_TIER", tier).env("VKILN_THREADS", threads).run("");
        assert!(outcome.output == usual, "{cpu}, {tier} and {threads} threads change the result");
    }
}

/// MXCSR: the usual one, and one that flushes subnormals both ways and rounds toward zero.
#[cfg(target_arch = "x86_64")]
const FLOAT_MODES: [u64; 2] = [0x1f80, 0xffc0];
/// FPCR: the usual one, and one that also makes every NaN the default one and has Arm's other format for halves.
#[cfg(target_arch = "aarch64")]
const FLOAT_MODES: [u64; 2] = [0, 0x07c0_0000];

/// Sets the thread's floating-point mode, and gives the one that it had.
///
/// # Safety
/// Until the usual one is back, the thread must do no arithmetic whose result depends on the mode.
unsafe fn swap_float_mode(new: u64) -> u64 {
    let mut old = 0u64;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: both point to a word, and the caller answers for the mode.
    unsafe {
        const STATUS_FLAGS: u64 = 0x3f;
        std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new);
        old &= !STATUS_FLAGS;
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the caller answers for the mode.
    unsafe {
        std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", inout(reg) old, in(reg) new);
    }
    old
}

#[test]
fn the_caller_s_floating_point_mode_changes_nothing_and_is_left_alone() {
    let process = child(|hostile| {
        let inputs: Vec<f32> = (1..65).map(|i| i as f32 / 7.0).collect();
        let vertices =
            [(0.3, 0.7), (31.1, 3.3), (7.7, 30.9)].map(|(x, y)| vertex(x, y, 0.1, [x as u8 * 8, 77, y as u8, 255]));
        let kernel = Kernel::new(
            "float",
            "return i % 2 == 0 ? x * 1e-20 * 1e-19 : sin(x) / 3 + exp(float(gl_WorkGroupSize.x) / 99);",
        );
        // glslang runs, if at all, in the first child and so in the usual mode.
        let mode = FLOAT_MODES[usize::from(!hostile.is_empty())];
        // SAFETY: from here on this process only moves floats, or converts small integers to them.
        unsafe { swap_float_mode(mode) };
        let gpu = Gpu::unvalidated();
        let output = [bytes(&kernel.run(&gpu, &inputs)), bytes(&gpu.picture(Graphics::default(), &vertices).texels)];
        // SAFETY: this is the usual mode.
        assert_eq!(unsafe { swap_float_mode(FLOAT_MODES[0]) }, mode);
        output.concat()
    });
    assert!(process.run("").output == process.run("hostile").output, "the caller's mode changed the result");
}

#[test]
fn deterministic_mode_fixes_the_order_of_atomics() {
    let process = child(|_| {
        let gpu = Gpu::unvalidated();
        let kernel = Kernel::new("uint", "return atomicAdd(counter, 1);")
            .declare("layout(binding = 1) buffer Counter { uint counter; };");
        bytes(&kernel.bind(gpu.buffer(&[0u32]).storage()).run(&gpu, &vec![0u32; 1 << 18]))
    });
    let [one, two, seven] = ["1", "2", "7"]
        .map(|threads| process.env("VKILN_DETERMINISTIC", "1").env("VKILN_THREADS", threads).run("").output);
    assert!(one == two && one == seven, "the tickets depend on the number of workers");
}

/// Machines differ, so this holds the promise across all that the tests run on.
#[test]
fn the_scene_has_one_hash_everywhere() {
    let hash = xxhash_rust::xxh3::xxh3_64(&child(scene::alone).run("").output);
    assert_eq!(
        hash, 0xf905_a417_eb1f_e6ac,
        "{hash:#018x}: if a change was meant to round differently, commit this hash with it"
    );
}
