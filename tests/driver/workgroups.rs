//! Dispatches, shared memory, barriers and atomics.

use crate::harness::*;

#[test]
fn every_invocation_of_an_odd_three_dimensional_grid_runs_once() {
    let gpu = Gpu::new();
    let cells = gpu.buffer(&[[0u32; 2]; 6 * 15 * 4]);
    let set = gpu.set(&[cells.storage()]);
    let shader = "
        layout(local_size_x = 3, local_size_y = 5, local_size_z = 2) in;
        layout(binding = 0) buffer Cells { uvec2 cells[]; };
        void main() {
            uvec3 p = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize, group = gl_WorkGroupID;
            cells[(p.z * size.y + p.y) * size.x + p.x] += uvec2(gl_LocalInvocationIndex + 1, group.x + group.y * 10 + group.z * 100);
        }";
    let pipeline = gpu.compute(set.layout, shader);
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [2, 3, 2]));
    let expected = grid(6, 60, |x, row| {
        let (y, z) = (row % 15, row / 15);
        [x % 3 + y % 5 * 3 + z % 2 * 15 + 1, x / 3 + y / 5 * 10 + z / 2 * 100]
    });
    assert_eq!(cells.read(), expected);
}

#[test]
fn an_indirect_dispatch_reads_the_count_that_the_last_dispatch_wrote() {
    let gpu = Gpu::new();
    let words = gpu.buffer(&[0u32, 1, 1, 0]);
    let set = gpu.set(&[words.storage()]);
    let block = "layout(binding = 0) buffer Words { uvec3 groups; uint runs; };";
    let plan = gpu.compute(set.layout, &format!("{block} void main() {{ groups.x = 37; }}"));
    let count = gpu.compute(set.layout, &format!("{block} void main() {{ atomicAdd(runs, 1); }}"));
    gpu.run(|commands| {
        commands.dispatch(&plan, &set, [1, 1, 1]);
        commands.dispatch(&count, &set, [0, 1, 1]);
        vulkan!(gpu.cmd_dispatch_indirect(commands.handle, words.handle, 0));
    });
    assert_eq!(words.read()[3], 37);
}

#[test]
fn a_barrier_publishes_shared_memory_and_keeps_private_values() {
    let gpu = Gpu::new();
    let body =
        "uint me = gl_LocalInvocationIndex; tile[me] = x; barrier(); return tile[gl_WorkGroupSize.x - 1 - me] - x;";
    for size in [1, 7, 100, 1024] {
        let data = Random(1).words(3 * size);
        let kernel = Kernel::new("uint", body).declare("shared uint tile[1024];").workgroup(size);
        kernel.expect(&gpu, &data, |x, i| data[i / size * size + size - 1 - i % size].wrapping_sub(x));
    }
}

#[test]
fn barriers_in_a_loop_make_a_prefix_sum() {
    let scan = "
        uint me = gl_LocalInvocationIndex;
        sums[me] = x;
        for (uint step = 1; step < 256; step *= 2) {
            barrier();
            uint earlier = me >= step ? sums[me - step] : 0;
            barrier();
            sums[me] += earlier;
        }
        return sums[me];";
    let data: Vec<u32> = Random(2).words(1024).iter().map(|word| word % 1000).collect();
    let kernel = Kernel::new("uint", scan).declare("shared uint sums[256];").workgroup(256);
    kernel.expect(&Gpu::new(), &data, |_, i| data[i / 256 * 256..=i].iter().sum());
}

#[test]
fn workgroups_pass_different_numbers_of_barriers() {
    let rotate = "
        shared uint ring[64];
        uint rotate(uint x) { uint me = gl_LocalInvocationIndex; ring[me] = x; barrier(); x = ring[(me + 1) % 64]; barrier(); return x; }";
    let body =
        "if (gl_WorkGroupID.x == 2) return 0; for (uint k = 0; k < gl_WorkGroupID.x; k++) x = rotate(x); return x;";
    let data = Random(3).words(5 * 64);
    Kernel::new("uint", body).declare(rotate).expect(&Gpu::new(), &data, |_, i| match i / 64 {
        2 => 0,
        group => data[group * 64 + (i + group) % 64],
    });
}

#[test]
fn an_atomic_counter_hands_out_each_ticket_once() {
    let gpu = Gpu::new();
    let counter = gpu.buffer(&[0u32]);
    let mut tickets = Kernel::new("uint", "return atomicAdd(counter, 1);")
        .declare("layout(binding = 1) buffer Counter { uint counter; };")
        .bind(counter.storage())
        .run(&gpu, &vec![0u32; 1 << 16]);
    tickets.sort();
    assert!(tickets.into_iter().eq(0..1 << 16));
    assert_eq!(counter.read(), [1 << 16]);
}

#[test]
fn lanes_that_share_a_word_each_see_what_one_other_left() {
    let gpu = Gpu::new();
    let words = gpu.buffer(&[0u32; 2]);
    let body = "return i % 3 == 1 ? uvec2(~0u) : uvec2(atomicExchange(last, i + 1), atomicAdd(total, 1.0));";
    let seen = Kernel::new("uvec2", body)
        .declare("layout(binding = 1) buffer Words { uint last; float total; };")
        .bind(words.storage())
        .run(&gpu, &vec![[0u32; 2]; 3 << 12]);
    let (mut exchanged, mut counts): (Vec<_>, Vec<_>) =
        seen.iter().filter(|it| it[0] != !0).map(|it| (it[0], it[1])).unzip();
    exchanged.push(words.read()[0]);
    exchanged.sort();
    counts.sort();
    assert!(exchanged.into_iter().eq((0..=3 << 12).filter(|value| value % 3 != 2)));
    assert!(counts.into_iter().eq(0..2 << 12));
}

#[test]
fn every_integer_atomic_folds_all_invocations() {
    let gpu = Gpu::new();
    let data = Random(4).words(4096);
    let totals = gpu.buffer(&[!0u32, 0, !0, 0, 0, 0, 0, 0]);
    let body = "
        atomicMin(low, x); atomicMax(high, x); atomicAnd(all_set, x | 0xf0f0u); atomicOr(any_set, x & 0xff00ffu);
        atomicXor(parity, x); atomicMin(signed_low, int(x)); atomicMax(signed_high, int(x));
        uint seen = 0, before;
        while ((before = atomicCompSwap(swapped, seen, seen + 3)) != seen) seen = before;
        return x;";
    Kernel::new("uint", body)
        .declare("layout(binding = 1) buffer Totals { uint low, high, all_set, any_set, parity; int signed_low, signed_high; uint swapped; };")
        .bind(totals.storage())
        .run(&gpu, &data);
    let fold = |operation: fn(u32, u32) -> u32| data.iter().copied().reduce(operation).unwrap();
    let expected = [
        fold(u32::min),
        fold(u32::max),
        fold(|a, b| a & b) | 0xf0f0,
        fold(|a, b| a | b) & 0xff00ff,
        fold(|a, b| a ^ b),
        fold(|a, b| (a as i32).min(b as i32) as u32),
        fold(|a, b| (a as i32).max(b as i32) as u32),
        3 * 4096,
    ];
    assert_eq!(totals.read(), expected);
}

#[test]
fn shared_atomics_make_a_histogram() {
    let body = "
        if (gl_LocalInvocationIndex < 8) bins[gl_LocalInvocationIndex] = 0;
        barrier();
        atomicAdd(bins[x % 8], 1);
        barrier();
        return bins[x % 8];";
    let data = Random(5).words(256);
    Kernel::new("uint", body).declare("shared uint bins[8];").expect(&Gpu::new(), &data, |x, i| {
        data[i / 64 * 64..][..64].iter().filter(|&other| other % 8 == x % 8).count() as u32
    });
}

#[test]
fn wide_float_and_image_atomics_add_up() {
    let gpu = Gpu::new();
    let (wide, float) = (gpu.buffer(&[0u64]), gpu.buffer(&[0f32]));
    let image = gpu.texture(image_2d(vk::Format::R32_UINT, 4, 4), &[1u32; 16]);
    let declarations = "
        layout(binding = 1) buffer Wide { uint64_t wide; };
        layout(binding = 2) buffer Float { float total; };
        layout(binding = 3, r32ui) uniform uimage2D image;";
    let body = "atomicAdd(wide, 0x180000001ul); atomicAdd(total, 0.5); imageAtomicAdd(image, ivec2(i % 4, i / 4 % 4), i % 16); return x;";
    let kernel = Kernel::new("uint", body).declare(declarations);
    kernel.bind(wide.storage()).bind(float.storage()).bind(image.storage()).run(&gpu, &[0u32; 1024]);
    assert_eq!(wide.read(), [0x1_8000_0001 * 1024]);
    assert_eq!(float.read(), [512.0]);
    gpu.read(&image).expect(|x, y| 1 + 64 * (y * 4 + x));
}

#[test]
fn narrow_workgroups_see_their_own_ids() {
    let gpu = Gpu::new();
    for size in [[1u32, 3, 2], [3, 2, 1], [4, 4, 4]] {
        let (counts, [x, y, z]) = ([37, 2, 3], size);
        let [width, height, depth] = [0, 1, 2].map(|axis| size[axis] * counts[axis]);
        let source = format!(
            "layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;
            layout(binding = 0) buffer Ids {{ uint ids[]; }};
            void main() {{
                uvec3 at = gl_GlobalInvocationID;
                ids[(at.z * {height} + at.y) * {width} + at.x] += 1 + gl_LocalInvocationIndex;
            }}"
        );
        let buffer = gpu.buffer(&vec![0u32; (width * height * depth) as usize]);
        let set = gpu.set(&[buffer.storage()]);
        gpu.run(|commands| commands.dispatch(&gpu.compute(set.layout, &source), &set, counts));
        let local = |at: u32| 1 + (at / width / height % z * y + at / width % height % y) * x + at % width % x;
        assert_eq!(buffer.read(), (0..width * height * depth).map(local).collect::<Vec<_>>());
    }
}

#[test]
fn derivatives_in_a_compute_shader_are_over_squares_of_invocations() {
    let gpu = Gpu::new();
    let result = gpu.buffer(&[[0f32; 2]; 36]);
    let shader = "
        layout(local_size_x = 6, local_size_y = 6) in;
        layout(derivative_group_quadsNV) in;
        layout(binding = 0) buffer Result { vec2 result[]; };
        void main() {
            float product = gl_LocalInvocationID.x * gl_LocalInvocationID.y;
            result[gl_LocalInvocationIndex] = vec2(dFdxFine(product), dFdyFine(product));
        }";
    // glslang names the vendor's extension, which has the same instructions as Khronos's.
    let mut code = spirv(COMPUTE, shader);
    let (text, name) = (bytemuck::cast_slice_mut::<u32, u8>(&mut code), b"SPV_KHR_compute_shader_derivatives");
    let start = text.windows(10).position(|window| window == b"SPV_NV_com").unwrap();
    text[start..][..name.len()].copy_from_slice(name);
    let set = gpu.set(&[result.storage()]);
    let pipeline = gpu.try_compute(set.layout, &code, ComputeOptions::default()).unwrap();
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
    assert_eq!(result.read(), grid(6, 6, |x, y| [y as f32, x as f32]));
}

#[test]
fn invocations_that_add_different_amounts_to_one_counter_get_ranges_that_tile_it() {
    let gpu = Gpu::new();
    let (amounts, counter): (Vec<u32>, _) =
        (Random(5).words(4096).iter().map(|word| word % 4).collect(), gpu.buffer(&[0u32]));
    let starts = Kernel::new("uint", "return x == 0 ? ~0u : atomicAdd(counter, x);")
        .declare("layout(binding = 1) buffer Counter { uint counter; };")
        .bind(counter.storage())
        .run(&gpu, &amounts);
    let mut numbers: Vec<u32> =
        starts.iter().zip(&amounts).flat_map(|(&start, amount)| start..start + amount).collect();
    numbers.sort();
    assert!(numbers.into_iter().eq(0..counter.read()[0]));
}

#[test]
fn scattered_float_additions_each_see_the_sum_before_them() {
    let gpu = Gpu::new();
    let sums = gpu.buffer(&[0f32; 64]);
    // Runs of up to four neighbours share a sum, and every fifth invocation stays out.
    let place = |i: usize| i * 7 / 3 / (i / 1024 + 1) % 61;
    let body = "return i % 5 == 0 ? -1.0 : atomicAdd(sums[i * 7 / 3 / (i / 1024 + 1) % 61], x);";
    let kernel = Kernel::new("float", body).declare("layout(binding = 1) buffer Sums { float sums[]; };");
    let seen = kernel.clone().bind(sums.storage()).run(&gpu, &[1f32; 8192]);
    for (number, sum) in sums.read().into_iter().enumerate() {
        let mut before: Vec<f32> = (0..8192).filter(|&i| i % 5 != 0 && place(i) == number).map(|i| seen[i]).collect();
        before.sort_by(f32::total_cmp);
        assert_eq!(before, (0..sum as u32).map(|count| count as f32).collect::<Vec<_>>());
    }
    sums.write(&[f32::INFINITY; 64]);
    kernel.bind(sums.storage()).run(&gpu, &[f32::NEG_INFINITY; 2]);
    assert_eq!(sums.read()[place(1)].to_bits(), 0x7fc0_0000);
}
