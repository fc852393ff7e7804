//! Invocations that wait for each other. Vulkan does not promise that they finish, but on GPUs they do.

use crate::harness::*;

const STATE: &str = "layout(binding = 0) coherent buffer State { uint sum, lock, flags[]; };";

/// Runs a shader, and returns its sum.
fn sum(gpu: &Gpu, workgroup: u32, groups: u32, subgroup_size: Option<u32>, code: &str) -> u32 {
    let state = gpu.buffer(&[0u32; 256]);
    let set = gpu.set(&[state.storage()]);
    let code = spirv(COMPUTE, &format!("layout(local_size_x = {workgroup}) in; {STATE} {code}"));
    let options = ComputeOptions { subgroup_size, ..Default::default() };
    let pipeline = gpu.try_compute(set.layout, &code, options).unwrap();
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [groups, 1, 1]));
    state.read()[0]
}

/// A time limit turns a hang into a failure.
fn run_with_any_workers(process: Child) {
    let settings = [
        ("VKILN_THREADS", "1"),
        ("VKILN_THREADS", "7"),
        ("VKILN_DETERMINISTIC", "1"),
        ("VKILN_TIER", "cranelift"),
        ("VKILN_CHECK", "1"),
    ];
    for (name, value) in settings {
        let outcome = process.env("VKILN_TIMEOUT", "20").env(name, value).run("");
        assert!(!outcome.stderr.contains("vkiln:"), "{name}={value}: {}", outcome.stderr);
    }
}

const ADD_UNDER_LOCK: &str = "
    void add(uint number) {
        while (atomicCompSwap(lock, 0, 1) != 0) {}
        memoryBarrierBuffer();
        sum += number;
        memoryBarrierBuffer();
        atomicExchange(lock, 0);
    }";

#[test]
fn small_workgroups_take_turns_at_a_lock() {
    run_with_any_workers(child(|_| {
        let gpu = Gpu::new();
        let code =
            format!("{ADD_UNDER_LOCK} void main() {{ if (gl_LocalInvocationIndex == 0) add(gl_WorkGroupID.x); }}");
        for workgroup in [1, 4] {
            assert_eq!(sum(&gpu, workgroup, 100, None, &code), 4950);
        }
        vec![]
    }));
}

#[test]
fn a_workgroup_waits_for_the_one_before_it() {
    run_with_any_workers(child(|_| {
        let gpu = Gpu::new();
        for read in ["flags[own - 1]", "atomicOr(flags[own - 1], 0)"] {
            let code = format!(
                "void main() {{
                    uint own = gl_GlobalInvocationID.x, before = 0;
                    while (own > 0 && before == 0) before = {read};
                    atomicExchange(flags[own], before + own + 1);
                    atomicMax(sum, before + own + 1);
                }}"
            );
            assert_eq!(sum(&gpu, 1, 100, None, &code), 5050);
        }
        vec![]
    }));
}

#[test]
fn subgroups_take_turns_at_a_lock() {
    run_with_any_workers(child(|_| {
        let gpu = Gpu::new();
        let code = format!("{ADD_UNDER_LOCK} void main() {{ if (subgroupElect()) add(gl_SubgroupSize); }}");
        for size in [4, 8, 32] {
            assert_eq!(sum(&gpu, 128, 3, Some(size), &code), 384);
        }
        vec![]
    }));
}

#[test]
fn a_subgroup_waits_for_a_later_one_and_a_barrier_waits_for_both() {
    run_with_any_workers(child(|_| {
        let gpu = Gpu::new();
        let code = "
            shared uint turn, order;
            void main() {
                if (gl_LocalInvocationIndex == 0) { turn = gl_NumSubgroups - 1; order = 0; }
                barrier();
                if (subgroupElect()) {
                    while (atomicOr(turn, 0) != gl_SubgroupID) {}
                    atomicExchange(order, atomicOr(order, 0) * 10 + gl_SubgroupID + 1);
                    atomicAdd(turn, -1);
                }
                barrier();
                if (gl_SubgroupID == gl_NumSubgroups - 1 && subgroupElect()) sum = order;
            }";
        for size in [4, 16, 32] {
            assert_eq!(sum(&gpu, 4 * size, 1, Some(size), code), 4321);
        }
        vec![]
    }));
}
