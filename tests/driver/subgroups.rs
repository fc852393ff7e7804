//! Subgroup operations at every size that a GPU has.

use crate::harness::*;

/// What an expression should give in `lane` of a subgroup whose invocations hold `values`.
type Model = fn(values: &[u32], lane: usize) -> u32;

fn count(values: &[u32], test: fn(u32) -> bool) -> u32 {
    values.iter().filter(|&&value| test(value)).count() as u32
}

const OPERATIONS: &[(&str, Model)] = &[
    ("gl_SubgroupSize * 1000 + gl_NumSubgroups", |v, _| (v.len() * 1000 + 128 / v.len()) as u32),
    ("uint(subgroupElect())", |_, lane| (lane == 0).into()),
    ("uint(subgroupAny(x < 30)) + 2 * uint(subgroupAll(x > 30))", |v, _| {
        u32::from(v.iter().any(|&x| x < 30)) + 2 * u32::from(v.iter().all(|&x| x > 30))
    }),
    ("uint(subgroupAllEqual(x / 980))", |v, _| v.iter().all(|x| x / 980 == v[0] / 980).into()),
    ("subgroupAdd(x)", |v, _| v.iter().sum()),
    ("uint(subgroupAdd(float(x)))", |v, _| v.iter().sum()),
    ("subgroupMul(x | 1)", |v, _| v.iter().fold(1u32, |product, x| product.wrapping_mul(x | 1))),
    ("subgroupMin(x)", |v, _| *v.iter().min().unwrap()),
    ("subgroupXor(x)", |v, _| v.iter().fold(0, |a, b| a ^ b)),
    ("subgroupInclusiveMax(x)", |v, lane| *v[..=lane].iter().max().unwrap()),
    ("subgroupExclusiveAdd(x)", |v, lane| v[..lane].iter().sum()),
    ("subgroupClusteredAdd(x, 4)", |v, lane| v[lane & !3..][..4].iter().sum()),
    ("subgroupBroadcast(x, 3)", |v, _| v[3]),
    ("subgroupShuffle(x, x % gl_SubgroupSize)", |v, lane| v[v[lane] as usize % v.len()]),
    ("subgroupShuffleXor(x, gl_SubgroupSize - 1)", |v, lane| v[v.len() - 1 - lane]),
    ("mix(subgroupShuffleUp(x, 1), 0, lane == 0)", |v, lane| if lane == 0 { 0 } else { v[lane - 1] }),
    ("subgroupQuadSwapDiagonal(x) + subgroupQuadBroadcast(x, 1)", |v, lane| v[lane ^ 3] + v[lane & !3 | 1]),
    ("subgroupBallotBitCount(subgroupBallot(x % 2 == 1))", |v, _| count(v, |x| x % 2 == 1)),
    ("subgroupBallotExclusiveBitCount(subgroupBallot(x > 500))", |v, lane| count(&v[..lane], |x| x > 500)),
    ("subgroupBallotFindMSB(subgroupBallot(true))", |v, _| v.len() as u32 - 1),
    ("subgroupBallotBitCount(gl_SubgroupLeMask)", |_, lane| lane as u32 + 1),
    ("among_its_kind(x)", |v, lane| {
        let mut kind = v.iter().filter(|&x| x % 2 == v[lane] % 2);
        if v[lane] % 2 == 0 { kind.sum() } else { *kind.next().unwrap() }
    }),
];

/// Each invocation takes its value by its place in its subgroup, since Vulkan does not fix which that is.
fn operations_are_right(gpu: &Gpu, size: usize, required: bool) {
    let values: Vec<u32> = Random(size as u64).words(128).iter().map(|word| word % 1000).collect();
    let results = gpu.buffer(&vec![0u32; OPERATIONS.len() * 128]);
    let set = gpu.set(&[gpu.buffer(&values).storage(), results.storage()]);
    let store = |(k, (expression, _)): (usize, &(&str, Model))| format!("results[{k}][place] = {expression};\n");
    let shader = format!(
        "layout(local_size_x = 128) in;
        layout(binding = 0) buffer Values {{ uint values[]; }};
        layout(binding = 1) buffer Results {{ uint results[][128]; }};
        uint among_its_kind(uint x) {{ if (x % 2 == 0) return subgroupAdd(x); return subgroupBroadcastFirst(x); }}
        void main() {{
            uint lane = gl_SubgroupInvocationID, place = gl_SubgroupID * gl_SubgroupSize + lane, x = values[place];
            {}
        }}",
        OPERATIONS.iter().enumerate().map(store).collect::<String>()
    );
    let options = ComputeOptions { subgroup_size: required.then_some(size as u32), ..Default::default() };
    let pipeline = gpu.try_compute(set.layout, &spirv(COMPUTE, &shader), options).unwrap();
    gpu.run(|commands| commands.dispatch(&pipeline, &set, [1, 1, 1]));
    for ((expression, model), actual) in OPERATIONS.iter().zip(results.read().chunks(128)) {
        let expected: Vec<_> = (0..128).map(|i| model(&values[i / size * size..][..size], i % size)).collect();
        assert_eq!(actual, expected, "`{expression}` in subgroups of {size}");
    }
}

fn default_size(gpu: &Gpu) -> u32 {
    gpu.properties_of::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size
}

#[test]
fn operations_are_right_at_the_default_size() {
    let gpu = Gpu::new();
    operations_are_right(&gpu, default_size(&gpu) as usize, false);
}

#[test]
fn operations_are_right_at_every_required_size() {
    let gpu = Gpu::new();
    let control = gpu.properties_of::<vk::PhysicalDeviceSubgroupSizeControlProperties>();
    assert_eq!((control.min_subgroup_size, default_size(&gpu), control.max_subgroup_size), (4, 32, 64));
    for size in [4, 8, 16, 32, 64] {
        operations_are_right(&gpu, size, true);
    }
}

#[test]
fn the_default_size_is_a_setting() {
    let process = child(|size| {
        let gpu = Gpu::new();
        assert_eq!(default_size(&gpu), u32::from(size[0]));
        operations_are_right(&gpu, size[0].into(), false);
        vec![]
    });
    for size in [4, 64] {
        process.env("VKILN_SUBGROUP_SIZE", size.to_string()).run([size]);
    }
}

#[test]
fn a_partial_subgroup_counts_only_real_invocations() {
    let gpu = Gpu::new();
    let total = gpu.buffer(&[0u32]);
    Kernel::new("uint", "uint sum = subgroupAdd(x); if (subgroupElect()) atomicAdd(total, sum); return x;")
        .declare("layout(binding = 1) buffer Total { uint total; };")
        .bind(total.storage())
        .run(&gpu, &[3u32; 37]);
    assert_eq!(total.read(), [111]);
}

#[test]
fn a_fragment_quad_swaps_with_its_neighbours() {
    let body = "result = vec4(subgroupQuadSwapHorizontal(floor(gl_FragCoord.x)), subgroupQuadSwapVertical(floor(gl_FragCoord.y)), 0, 0) / 255;";
    let pixels = Gpu::new().picture(Graphics { fragment: &fragment("", body), ..Default::default() }, &everywhere(RED));
    pixels.expect(|x, y| [x as u8 ^ 1, y as u8 ^ 1, 0, 0]);
}
