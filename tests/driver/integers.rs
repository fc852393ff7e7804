//! Integer arithmetic at every width.

use crate::harness::*;

/// The exact result for operands `a` and `b` of `bits` bits. It is cut to the type afterwards.
type Model = fn(a: i128, b: i128, bits: u32) -> i128;

const OPERATIONS: &[(&str, Model)] = &[
    ("a + b", |a, b, _| a + b),
    ("a - b", |a, b, _| a - b),
    ("a * b", |a, b, _| a.wrapping_mul(b)),
    ("a / ((b & T(126)) | T(1))", |a, b, _| a / (b & 126 | 1)),
    ("a / T(7)", |a, _, _| a / 7),
    ("(a & ~(T(1) << (BITS - 1))) % ((b & T(126)) | T(1))", |a, b, bits| (a & ((1 << (bits - 1)) - 1)) % (b & 126 | 1)),
    ("a << (b & T(BITS - 1))", |a, b, bits| a << (b & i128::from(bits - 1))),
    ("a >> (b & T(BITS - 1))", |a, b, bits| a >> (b & i128::from(bits - 1))),
    ("~a ^ (a | b)", |a, b, _| !a ^ (a | b)),
    ("-a", |a, _, _| -a),
    ("min(a, b)", |a, b, _| a.min(b)),
    ("clamp(a, T(3), T(99))", |a, _, _| a.clamp(3, 99)),
    ("T(a < b) + T(a >= b) * T(2) + T(a == b) * T(4)", |a, b, _| if a < b { 1 } else { 2 + 4 * i128::from(a == b) }),
    ("T(int64_t(a) >> 40)", |a, _, _| i128::from(a as i64 >> 40)),
    ("T(float(a >> (BITS - 7)) * 0.5)", |a, _, bits| (a >> (bits - 7)) / 2),
];

fn every_width_is_right(gpu: &Gpu) {
    for (bits, signed) in [8, 16, 32, 64].into_iter().flat_map(|bits| [(bits, false), (bits, true)]) {
        let cut = |n: i128| if signed { n << (128 - bits) >> (128 - bits) } else { n & ((1 << bits) - 1) };
        let pack = |numbers: &[i128]| -> Vec<u8> {
            numbers.iter().flat_map(|n| n.to_le_bytes().into_iter().take(bits as usize / 8)).collect()
        };
        let mut random = Random(bits.into());
        let edges = [0, 1, -1, 1 << (bits - 1), (1 << (bits - 1)) - 1];
        let mut operands: Vec<i128> = edges.iter().flat_map(|&a| edges.map(|b| [a, b])).flatten().collect();
        operands.resize_with(128, || i128::from(random.word()) << 32 | i128::from(random.word()));

        let name = format!("{}int{bits}_t", if signed { "" } else { "u" });
        let results = gpu.buffer(&pack(&vec![0; OPERATIONS.len() * 64]));
        let set = gpu.set(&[gpu.buffer(&pack(&operands)).storage(), results.storage()]);
        let store = |(k, (expression, _)): (usize, &(&str, Model))| format!("results[{k}][i] = T({expression});\n");
        let shader = format!(
            "#define T {name}
            #define BITS {bits}
            layout(local_size_x = 64) in;
            layout(binding = 0, scalar) buffer Operands {{ T operands[][2]; }};
            layout(binding = 1, scalar) buffer Results {{ T results[][64]; }};
            void main() {{ uint i = gl_LocalInvocationIndex; T a = operands[i][0], b = operands[i][1]; {} }}",
            OPERATIONS.iter().enumerate().map(store).collect::<String>()
        );
        let pipeline = gpu.compute(set.layout, &shader);
        gpu.run(|commands| commands.dispatch(&pipeline, &set, [1, 1, 1]));
        for ((expression, model), actual) in OPERATIONS.iter().zip(results.read().chunks(8 * bits as usize)) {
            for (pair, actual) in operands.chunks(2).zip(actual.chunks(bits as usize / 8)) {
                let (a, b) = (cut(pair[0]), cut(pair[1]));
                assert_eq!(actual, pack(&[model(a, b, bits)]), "{name} `{expression}` of {a} and {b}");
            }
        }
    }
}

#[test]
fn arithmetic_is_right_at_every_width() {
    every_width_is_right(&Gpu::new());
}

#[test]
fn arithmetic_is_right_on_each_code_generator_and_the_oldest_cpu() {
    let process = child(|_| {
        every_width_is_right(&Gpu::unvalidated());
        vec![]
    });
    process.env("VKILN_TIER", "cranelift").env("VKILN_CPU", "sse4.1").run("");
    process.env("VKILN_TIER", "wide").run("");
}

#[test]
fn bit_instructions_match_their_definitions() {
    let gpu = Gpu::new();
    let data = [&[0, 1, !0, 1 << 31][..], &Random(6).words(60)].concat();
    let check = |body, model: fn(u32, usize) -> u32| Kernel::new("uint", body).expect(&gpu, &data, model);
    check("return bitCount(x);", |x, _| x.count_ones());
    check("return bitfieldReverse(x);", |x, _| x.reverse_bits());
    check("return findLSB(x);", |x, _| if x == 0 { !0 } else { x.trailing_zeros() });
    check("return findMSB(x);", |x, _| x.checked_ilog2().unwrap_or(!0));
    check("return findMSB(int(x));", |x, _| (x ^ (x as i32 >> 31) as u32).checked_ilog2().unwrap_or(!0));
    check("return bitfieldExtract(int(x), int(i % 20), 9);", |x, i| ((x as i32) << (23 - i % 20) >> 23) as u32);
    check("return bitfieldExtract(x, 0, int(i % 33));", |x, i| x & ((1u64 << (i % 33)) - 1) as u32);
    check("return bitfieldInsert(x, i, 8, 4);", |x, i| x & !0xf00 | (i as u32 & 15) << 8);
    check("uint high, low; umulExtended(x, x, high, low); return high;", |x, _| (u64::from(x).pow(2) >> 32) as u32);
    check("uint carry; uaddCarry(x, x, carry); return carry;", |x, _| x >> 31);
    check("return abs(int(x)) * sign(int(x));", |x, _| x);
}

#[test]
fn division_by_zero_and_of_the_lowest_integer_do_not_trap() {
    let gpu = Gpu::new();
    // The quotients are undefined, so the third component shows that the invocation lived on.
    for (lowest, name) in [(i64::MIN, "int64_t"), (i32::MIN.into(), "int"), (i16::MIN.into(), "int16_t")] {
        let body = format!(
            "{name} a = {name}(x.x), b = {name}(x.y), c = {name}(data[0].z);
            return i64vec3(a / b + a % b + c / c, uint(a) / uint(b) + uint(a) % uint(b), x.z);"
        );
        let results = Kernel::new("i64vec3", &body).run(&gpu, &[[5, 0, 0], [lowest, -1, 1], [12, 4, 2]]);
        assert_eq!(results.iter().map(|result| result[2]).collect::<Vec<_>>(), [0, 1, 2]);
        assert_eq!(results[2][1], 3);
    }
}

#[test]
fn a_vector_shifts_by_counts_of_another_width() {
    Kernel::new("uvec4", "return x << (u64vec4(x) & 7ul);").expect(
        &Gpu::new(),
        &[[1u32, 2, 3, 4], [13, 14, 15, 16]],
        |x, _| x.map(|x| x << (x & 7)),
    );
}

#[test]
fn conversions_from_floats_saturate() {
    let body = "return uvec4(uint(uintBitsToFloat(x.x)), int(double(uintBitsToFloat(x.x))), 0, 0);";
    let inputs = [1e30f32, -1e30, 3e9, 7.9].map(|x| [x.to_bits(), 0, 0, 0]);
    let model = |[x, ..]: [u32; 4], _| [f32::from_bits(x) as u32, f32::from_bits(x) as i32 as u32, 0, 0];
    Kernel::new("uvec4", body).expect(&Gpu::new(), &inputs, model);
}

#[test]
fn long_division_is_right_for_constants_and_for_small_and_large_operands() {
    let gpu = Gpu::new();
    let mut random = Random(64);
    let mut long = || u64::from(random.word()) << 32 | u64::from(random.word());
    let edges = [0, 1, 6, 7, u64::MAX - 1, u64::MAX, 1 << 63, 1 << 32];
    let numbers: Vec<u64> = edges.into_iter().chain((8..256).map(|at| long() >> (at / 64 * 13))).collect();
    for divisor in [3, 7, 1_000_000_007, (1 << 32) + 1, 1 << 40, u64::MAX] {
        let body = format!("return x / {divisor}ul * 5 + x % {divisor}ul;");
        let model = |x: u64, _| (x / divisor).wrapping_mul(5).wrapping_add(x % divisor);
        Kernel::new("uint64_t", &body).expect(&gpu, &numbers, model);
    }
    let body = "uint64_t divisor = (x >> 17) + i + 1; return x / divisor * 5 + x % divisor;";
    Kernel::new("uint64_t", body).expect(&gpu, &numbers, |x, i| {
        let divisor = (x >> 17) + i as u64 + 1;
        x / divisor * 5 + x % divisor
    });
}

#[test]
fn packed_dot_products_extend_each_factor_by_its_own_signedness() {
    let mut words = vec![0x8080_8080, 0x8080_8080, u32::MAX, u32::MAX, 0x7f80_01ff, 0x80ff_7f01];
    words.extend(Random(9).words(122));
    let inputs: Vec<[u32; 4]> = words.as_chunks().0.iter().map(|&[a, b]| [a, b, 0, 0]).collect();
    let body = "
        int a = int(x.x), b = int(x.y);
        return uvec4(
            dotPacked4x8EXT(x.x, x.y), dotPacked4x8EXT(a, b), dotPacked4x8EXT(a, x.y),
            dotPacked4x8AccSatEXT(a, b, 0x7fffff00));";
    let dot = |a: u32, b: u32, signed: [bool; 2]| {
        let extend = |byte: u8, signed: bool| if signed { i32::from(byte as i8) } else { i32::from(byte) };
        let products = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
        products.map(|(a, b)| extend(a, signed[0]) * extend(b, signed[1])).sum::<i32>()
    };
    let expected = |&[a, b, ..]: &[u32; 4]| {
        let [unsigned, signed, mixed] = [[false; 2], [true; 2], [true, false]].map(|signed| dot(a, b, signed));
        [unsigned, signed, mixed, signed.saturating_add(0x7fff_ff00)].map(i32::cast_unsigned)
    };
    assert_eq!(Kernel::new("uvec4", body).run(&Gpu::new(), &inputs), inputs.iter().map(expected).collect::<Vec<_>>());
}
