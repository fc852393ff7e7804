//! Damaged and unsupported SPIR-V gets an error and a message.

use crate::harness::*;
use ash::prelude::VkResult;

const OP_CAPABILITY: u32 = 17;
const OP_F_ADD: u32 = 129;

fn module() -> Vec<u32> {
    let body = "
        vec4 sum = vec4(0);
        for (uint k = 0; k < i % 4; k++) { if (x.y > 0.5) sum += sin(x) * mat4(x.z); else break; }
        tile[i] = sum.x;
        barrier();
        switch (i) { case 1: return sum.wzyx; default: return sum + subgroupAdd(tile[63 - i]); }";
    Kernel::new("vec4", body).declare("shared float tile[64];").spirv(64)
}

/// Where the first instruction with `opcode` starts.
fn find(code: &[u32], opcode: u32) -> usize {
    std::iter::successors(Some(5), |&at| Some(at + (code[at] >> 16) as usize))
        .find(|&at| code[at] & 0xffff == opcode)
        .unwrap()
}

/// Creates the pipeline and, if that succeeds, has it compiled by dispatching it.
fn try_to_run(gpu: &Gpu, code: &[u32]) -> VkResult<()> {
    gpu.scope(|| {
        let set = gpu.set(&[gpu.buffer(&[[1f32; 4]; 64]).storage()]);
        let pipeline = gpu.try_compute(set.layout, code, ComputeOptions::default())?;
        gpu.wait(gpu.submit(gpu.record(|commands| commands.dispatch(&pipeline, &set, [1, 1, 1]))))
    })
}

#[test]
fn the_message_names_the_instruction_at_fault() {
    let process = child(|code| {
        let gpu = Gpu::unvalidated();
        assert_eq!(try_to_run(&gpu, &bytemuck::pod_collect_to_vec(code)), Err(vk::Result::ERROR_UNKNOWN));
        assert_eq!(try_to_run(&gpu, &module()), Ok(()));
        vec![]
    });
    let good = module();
    let (add, capability) = (find(&good, OP_F_ADD), find(&good, OP_CAPABILITY));
    let with = |at: usize, word| [&good[..at], &[word], &good[at + 1..]].concat();
    let (undefined_id, kernel_capability) = (good[3] + 9, 6);
    for (code, words) in [
        (with(add + 3, undefined_id), &["OpFAdd"][..]),
        (with(add + 4, good[add + 1]), &["OpFAdd"]),
        (good[..add + 2].to_vec(), &["OpFAdd"]),
        (with(capability + 1, kernel_capability), &["OpCapability"]),
        (with(0, 0x1234_5678), &[]),
        (good[..3].to_vec(), &[]),
    ] {
        process.run(bytes(&code)).expect_message(words);
    }
}

#[test]
fn randomly_damaged_modules_are_refused_or_run() {
    let process = child(|_| {
        let (mut gpu, mut random, good) = (Gpu::unvalidated(), Random(22), module());
        let mut refused = 0u32;
        for case in 0..300 {
            let mut code = good.clone();
            let at = random.below(code.len());
            match case % 5 {
                0 => code[at] = random.word(),
                1 => code[at] ^= 1 << random.below(32),
                2 => code[at] = random.below(good[3] as usize) as u32,
                3 => code.swap(at, random.below(good.len())),
                _ => code.truncate(at.max(1)),
            }
            eprintln!("case {case}, word {at}");
            match try_to_run(&gpu, &code) {
                Ok(()) => {}
                Err(vk::Result::ERROR_UNKNOWN) => refused += 1,
                // Damage can make a loop endless.
                Err(vk::Result::ERROR_DEVICE_LOST) => gpu = Gpu::unvalidated(),
                Err(error) => panic!("{error:?}"),
            }
        }
        refused.to_le_bytes().to_vec()
    });
    let outcome = process.env("VKILN_TIMEOUT", "2").env("VKILN_CACHE", "off").run("");
    let refused = u32::from_le_bytes(outcome.output.try_into().unwrap()) as usize;
    assert!(refused >= 60, "only {refused} modules were refused, though 60 were cut short");
    assert!(outcome.stderr.lines().filter(|line| line.starts_with("vkiln: ")).count() >= refused);
    assert!(!outcome.stderr.contains("panicked"), "{}", outcome.stderr);
}

/// Instructions as their opcodes and operands, after those that declare a compute shader %1 with a buffer %2 of words.
fn assemble(declarations: &[&[u32]], body: &[&[u32]]) -> Vec<u32> {
    const STORAGE_BUFFER: u32 = 12;
    let head: [&[u32]; 20] = [
        &[OP_CAPABILITY, 1],
        &[OP_CAPABILITY, 4441],
        &[14, 0, 1],
        &[15, 5, 1, u32::from_le_bytes(*b"main"), 0],
        &[16, 1, 17, 1, 1, 1],
        &[71, 2, 34, 0],
        &[71, 2, 33, 0],
        &[71, 7, 2],
        &[72, 7, 0, 35, 0],
        &[19, 3],
        &[33, 4, 3],
        &[21, 5, 32, 0],
        &[23, 6, 5, 4],
        &[30, 7, 6],
        &[32, 8, STORAGE_BUFFER, 7],
        &[32, 9, STORAGE_BUFFER, 6],
        &[59, 8, 2, STORAGE_BUFFER],
        &[43, 5, 10, 0],
        &[20, 11],
        &[41, 11, 12],
    ];
    let all = [&head, declarations, &[&[54, 3, 1, 0, 4], &[248, 13]], body, &[&[253], &[56]]].concat();
    let words = all.iter().flat_map(|words| [&[words[0] | (words.len() as u32) << 16], &words[1..]].concat());
    [0x0723_0203, 0x0001_0300, 0, 99, 0].into_iter().chain(words).collect()
}

#[test]
fn a_pointer_survives_a_select_but_cannot_be_made_from_data() {
    const ACCESS_CHAIN: u32 = 65;
    const LOAD: u32 = 61;
    const STORE: u32 = 62;
    const SELECT: u32 = 169;
    let process = child(|chosen| {
        let (gpu, chosen) = (Gpu::unvalidated(), chosen[0].into());
        let data = gpu.buffer(&[0x4000_0000u32; 4]);
        let body: [&[u32]; 4] =
            [&[ACCESS_CHAIN, 9, 21, 2, 10], &[LOAD, 6, 22, 21], &[SELECT, 9, 23, 12, chosen, chosen], &[STORE, 23, 20]];
        let (set, null_vector) = (gpu.set(&[data.storage()]), [46, 6, 20]);
        let pipeline = gpu.try_compute(set.layout, &assemble(&[&null_vector], &body), Default::default()).unwrap();
        gpu.run(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
        bytes(&data.read())
    });
    assert_eq!(process.run([21]).output, [0; 16]);
    assert_eq!(process.run([22]).output, bytes(&[0x4000_0000u32; 4]));
}

#[test]
fn a_stride_on_shared_memory_without_a_layout_is_ignored() {
    let (workgroup, array_stride, seven) = (4, 6, 22);
    let (constant, pointer, access_chain, step, load, store, construct) = (43, 32, 65, 67, 61, 62, 80);
    let declarations: [&[u32]; 7] = [
        &[71, 25, array_stride, 8],
        &[constant, 5, 21, 1],
        &[constant, 5, seven, 7],
        &[28, 23, 5, seven],
        &[pointer, 24, workgroup, 23],
        &[pointer, 25, workgroup, 5],
        &[59, 24, 26, workgroup],
    ];
    let body: [&[u32]; 8] = [
        &[access_chain, 25, 30, 26, 21],
        &[store, 30, seven],
        &[access_chain, 25, 31, 26, 10],
        &[step, 25, 32, 31, 21],
        &[load, 5, 33, 32],
        &[construct, 6, 34, 33, 33, 33, 33],
        &[access_chain, 9, 35, 2, 10],
        &[store, 35, 34],
    ];
    let gpu = Gpu::unvalidated();
    let data = gpu.buffer(&[0u32; 4]);
    let set = gpu.set(&[data.storage()]);
    let pipeline = gpu.try_compute(set.layout, &assemble(&declarations, &body), Default::default()).unwrap();
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
    assert_eq!(data.read(), [7; 4]);
}

#[test]
fn a_loop_whose_phi_is_given_values_of_different_sizes_is_refused() {
    let (label, branch, phi, loop_merge) = (248, 249, 245, 246);
    let body: [&[u32]; 8] = [
        &[branch, 30],
        &[label, 30],
        &[phi, 5, 31, 10, 13, 20, 32],
        &[loop_merge, 33, 32, 0],
        &[branch, 32],
        &[label, 32],
        &[branch, 30],
        &[label, 33],
    ];
    let gpu = Gpu::unvalidated();
    let created = gpu.try_compute(gpu.layout(&[]), &assemble(&[&[46, 6, 20]], &body), Default::default());
    assert_eq!(created.err(), Some(vk::Result::ERROR_UNKNOWN));
}
