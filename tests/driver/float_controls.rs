//! Rounding toward zero, flushing and preserving subnormal numbers, and powers that Vulkan leaves undefined.

use crate::harness::*;
use half::f16;
use rspirv::spirv::{Capability, ExecutionMode};

fn mode(capability: Capability, mode: ExecutionMode, bits: u32) -> String {
    format!("spirv_execution_mode(capabilities = [{}], {}, {bits});", capability as u32, mode as u32)
}

fn toward_zero(bits: u32) -> String {
    mode(Capability::RoundingModeRTZ, ExecutionMode::RoundingModeRTZ, bits)
}

fn flush(bits: u32) -> String {
    mode(Capability::DenormFlushToZero, ExecutionMode::DenormFlushToZero, bits)
}

fn preserve(bits: u32) -> String {
    mode(Capability::DenormPreserve, ExecutionMode::DenormPreserve, bits)
}

/// The float that is nearest to `exact` among those that are no further from zero.
fn truncate(exact: f64) -> f32 {
    let nearest = exact as f32;
    f32::from_bits(nearest.to_bits() - u32::from(f64::from(nearest).abs() > exact.abs()))
}

#[test]
fn sums_and_products_of_floats_round_toward_zero() {
    let mut random = Random(5);
    let mut pairs: Vec<[f32; 2]> = (0..60).map(|_| [random.between(-9.0, 9.0), random.between(-0.1, 0.1)]).collect();
    pairs.extend([[f32::MAX, f32::MAX], [f32::INFINITY, 1.0], [2.0, 3.0], [-f32::MAX, -f32::MAX]]);
    Kernel::new("vec2", "return vec2(x.x + x.y, x.x * x.y);").declare(&toward_zero(32)).expect(
        &Gpu::new(),
        &pairs,
        |pair, _| {
            let [a, b] = pair.map(f64::from);
            [truncate(a + b), truncate(a * b)]
        },
    );
}

#[test]
fn doubles_and_halves_round_toward_zero_each_by_their_own_mode() {
    let gpu = Gpu::new();
    let step = f64::EPSILON;
    // The exact results are 1.5 - 2^-60, and 2.25 + 2.25 steps, which lies between multiples of two steps.
    let doubles = Kernel::new("dvec2", "return dvec2(x.x + x.y, x.x * (x.x + 2.220446049250313e-16lf));");
    let results = doubles.declare(&toward_zero(64)).run(&gpu, &[[1.5, -(2f64.powi(-60))]]);
    assert_eq!(results, [[1.5 - step, 2.25]]);

    let nearly_two = 1.9999f32;
    let body = "return vec2(float(float16_t(x.x)), x.x * x.y);";
    let results = Kernel::new("vec2", body).declare(&toward_zero(16)).run(&gpu, &[[nearly_two, 0.7]]);
    assert_eq!(results, [[f16::from_bits(f16::from_f32(2.0).to_bits() - 1).to_f32(), nearly_two * 0.7]]);
}

#[test]
fn conversions_round_toward_zero() {
    let gpu = Gpu::new();
    let body = "return ivec2(floatBitsToInt(float(x.x)), floatBitsToInt(float(double(x.y) / 10)));";
    let inputs = [[i32::MAX, 1], [-16_777_219, -1], [7, 5]];
    Kernel::new("ivec2", body).declare(&toward_zero(32)).expect(&gpu, &inputs, |[a, b], _| {
        [f64::from(a), f64::from(b) / 10.0].map(|exact| truncate(exact).to_bits() as i32)
    });
}

#[test]
fn subnormal_operands_and_results_are_flushed_at_the_width_that_asks() {
    let gpu = Gpu::new();
    let tiny = f32::MIN_POSITIVE;
    let kernel = Kernel::new("vec2", "return vec2(x.x * x.y, x.x + x.x);");
    let inputs = [[tiny, 0.5], [-tiny / 2.0, 8.0], [tiny, 2.0]];
    let bits = |results: Vec<[f32; 2]>| results.concat().into_iter().map(f32::to_bits).collect::<Vec<_>>();
    let flushed = vec![[0.0, 2.0 * tiny], [-0.0, -0.0], [2.0 * tiny, 2.0 * tiny]];
    assert_eq!(bits(kernel.clone().declare(&flush(32)).run(&gpu, &inputs)), bits(flushed));
    kernel.declare(&flush(64)).expect(&gpu, &inputs, |[a, b], _| [a * b, a + a]);

    let halved = Kernel::new("double", "return x / 2;");
    assert_eq!(halved.declare(&flush(64)).run(&gpu, &[f64::MIN_POSITIVE, 3.0]), [0.0, 1.5]);
    let narrowed = Kernel::new("float", "return float(float16_t(x));");
    assert_eq!(narrowed.declare(&flush(16)).run(&gpu, &[3e-5f32, 0.5]), [0.0, 0.5]);
    let unpacked = Kernel::new("uint", "return floatBitsToUint(unpackHalf2x16(x).y);");
    assert_eq!(unpacked.declare(&flush(16)).run(&gpu, &[0x03f0_0000u32, 0x3c00_0000]), [0, 1f32.to_bits()]);
}

#[test]
fn each_width_preserves_or_flushes_whatever_the_others_do() {
    let gpu = Gpu::new();
    let body = "return dvec3(float16_t(x.x) * 0.5hf, float(x.y) * 0.5, x.z * 0.5);";
    let least_normal = [f16::MIN_POSITIVE.to_f64(), f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE];
    // glslang keeps one execution mode of each kind, so the third width has none.
    for (flushed, preserved) in [(0, 1), (1, 2), (2, 0), (1, 0)] {
        let modes = flush(16 << flushed) + &preserve(16 << preserved);
        let results = Kernel::new("dvec3", body).declare(&modes).run(&gpu, &[least_normal])[0];
        assert_eq!([results[flushed], results[preserved]], [0.0, least_normal[preserved] / 2.0], "{modes}");
    }
}

#[test]
fn powers_and_logarithms_preserve_subnormal_numbers_on_request() {
    let tiny = f32::from_bits(1 << 9);
    let kernel = Kernel::new("vec4", "return vec4(log2(x.x), exp2(x.y), pow(x.x, x.z), pow(x.w, x.y));");
    let results = kernel.declare(&preserve(32)).run(&Gpu::new(), &[[tiny, -140.0, 0.5, 2.0]]);
    assert_eq!(results, [[-140.0, tiny, 2f32.powi(-70), tiny]]);
}

#[test]
fn the_degrees_of_a_half_are_its_product_with_a_half() {
    let angle = f16::from_bits(0x03f0);
    let kernel = Kernel::new("float", "return float(degrees(float16_t(x)));");
    let results = kernel.declare(&preserve(16)).run(&Gpu::new(), &[angle.to_f32()]);
    assert_eq!(results, [(angle * f16::from_f32(1f32.to_degrees())).to_f32()]);
}

#[test]
fn the_least_of_a_subgroup_is_flushed() {
    let kernel = Kernel::new("float", "return subgroupMin(x);");
    assert_eq!(kernel.declare(&flush(32)).run(&Gpu::new(), &[1e-40f32, 1.0, 2.0, 3.0]), [0.0; 4]);
}

#[test]
fn a_constant_whole_power_keeps_the_sign_of_its_base() {
    let kernel = Kernel::new("vec3", "return pow(x, vec3(1, 2, 3));");
    assert_eq!(kernel.run(&Gpu::new(), &[[-0.5f32; 3]]), [[-0.5, 0.25, -0.125]]);
}

#[test]
fn a_power_that_is_written_with_a_logarithm_takes_zero_to_the_zero_as_one() {
    let kernel = Kernel::new("vec2", "return vec2(exp2(log2(x.x) * x.y), exp(x.y * log(x.x)));");
    let results = kernel.run(&Gpu::new(), &[[0f32, 0.0], [0.0, 2.0], [4.0, 0.5]]);
    assert_eq!(results[..2], [[1.0, 1.0], [0.0, 0.0]]);
    assert!(results[2].iter().all(|root| (root - 2.0).abs() < 1e-5), "{results:?}");
}
