//! Floating point and GLSL.std.450, against `f64` arithmetic and Vulkan's precision rules.

use crate::harness::*;
use half::f16;

/// `expression` of 256 values of `x` in `range` is within `tolerance` of `model`: relatively above 1, else absolutely.
#[track_caller]
fn sweep(gpu: &Gpu, expression: &str, range: [f32; 2], tolerance: f64, model: fn(f64) -> f64) {
    let mut random = Random(7);
    let inputs: Vec<f32> = (0..256).map(|_| random.between(range[0], range[1])).collect();
    let results = Kernel::new("float", &format!("return {expression};")).run(gpu, &inputs);
    for (x, actual) in inputs.into_iter().zip(results) {
        let expected = model(x.into());
        let error = (f64::from(actual) - expected).abs() / expected.abs().max(1.0);
        assert!(error <= tolerance, "`{expression}` of {x} is {actual}, not {expected}");
    }
}

#[test]
fn trigonometry_is_precise_enough() {
    let (gpu, pi, coarse) = (Gpu::new(), std::f32::consts::PI, 2f64.powi(-11));
    sweep(&gpu, "sin(x)", [-pi, pi], coarse, f64::sin);
    sweep(&gpu, "cos(x)", [-pi, pi], coarse, f64::cos);
    sweep(&gpu, "tan(x)", [-1.0, 1.0], 4.0 * coarse, f64::tan);
    sweep(&gpu, "asin(x)", [-0.99, 0.99], coarse, f64::asin);
    sweep(&gpu, "acos(x)", [-0.99, 0.99], coarse, f64::acos);
    sweep(&gpu, "atan(x)", [-20.0, 20.0], coarse, f64::atan);
    sweep(&gpu, "atan(x, -2)", [-20.0, 20.0], coarse, |x| x.atan2(-2.0));
    sweep(&gpu, "radians(x) + degrees(x)", [-9.0, 9.0], 1e-6, |x| x.to_radians() + x.to_degrees());
}

#[test]
fn exponentials_and_roots_are_precise_enough() {
    let gpu = Gpu::new();
    sweep(&gpu, "exp(x)", [-10.0, 10.0], 3e-6, f64::exp);
    sweep(&gpu, "exp2(x)", [-10.0, 10.0], 3e-6, f64::exp2);
    sweep(&gpu, "log(x)", [0.01, 50.0], 5e-7, f64::ln);
    sweep(&gpu, "log2(x)", [0.01, 50.0], 5e-7, f64::log2);
    sweep(&gpu, "pow(x, 2.4)", [0.01, 9.0], 1e-5, |x| x.powf(2.4));
    sweep(&gpu, "sqrt(x)", [0.01, 1000.0], 6e-7, f64::sqrt);
    sweep(&gpu, "inversesqrt(x)", [0.01, 4.0], 3e-7, |x| 1.0 / x.sqrt());
    sweep(&gpu, "1 / x", [0.01, 4.0], 3e-7, f64::recip);
    sweep(&gpu, "sinh(x)", [-4.0, 4.0], 1e-5, f64::sinh);
    sweep(&gpu, "cosh(x)", [-4.0, 4.0], 1e-5, f64::cosh);
    sweep(&gpu, "tanh(x)", [-4.0, 4.0], 1e-5, f64::tanh);
    sweep(&gpu, "asinh(x) + acosh(x + 1) + atanh(x / 4)", [0.5, 3.0], 1e-5, |x| {
        x.asinh() + (x + 1.0).acosh() + (x / 4.0).atanh()
    });
}

#[test]
fn rounding_and_shaping_functions_match_their_definitions() {
    let (gpu, range) = (Gpu::new(), [-9.0, 9.0]);
    sweep(&gpu, "floor(x)", range, 0.0, f64::floor);
    sweep(&gpu, "ceil(x)", range, 0.0, f64::ceil);
    sweep(&gpu, "trunc(x)", range, 0.0, f64::trunc);
    sweep(&gpu, "roundEven(floor(x * 2) / 2)", range, 0.0, |x| ((x * 2.0).floor() / 2.0).round_ties_even());
    sweep(&gpu, "float(int(x)) + float(uint(abs(x) * 4))", range, 0.0, |x| x.trunc() + (x.abs() * 4.0).trunc());
    sweep(&gpu, "sign(x) + step(2, x)", range, 0.0, |x| x.signum() + f64::from(x >= 2.0));
    sweep(&gpu, "clamp(x, -1, 3)", range, 0.0, |x| x.clamp(-1.0, 3.0));
    sweep(&gpu, "ldexp(x, 5)", range, 0.0, |x| x * 32.0);
    sweep(&gpu, "fract(x)", range, 1e-7, |x| x - x.floor());
    sweep(&gpu, "mod(x, 2)", range, 1e-6, |x| x.rem_euclid(2.0));
    sweep(&gpu, "mix(2, 6, x) + fma(x, x, 1)", [0.0, 1.0], 1e-6, |x| 3.0 + 4.0 * x + x * x);
    sweep(&gpu, "smoothstep(0, 2, x)", [0.0, 2.0], 1e-6, |x| x * x * (3.0 - x) / 4.0);
}

#[test]
fn geometry_matrices_and_packing_give_known_answers() {
    let gpu = Gpu::new();
    for (body, expected) in [
        ("return vec4(cross(x.xyz, x.wzy), dot(x, x));", [-5.0, 10.0, -5.0, 30.0]),
        ("return vec4(normalize(x.zw), length(x.zw), distance(x.xx, x.wx));", [0.6, 0.8, 5.0, 3.0]),
        ("return vec4(reflect(x.xy, vec2(0, x.x)), faceforward(x.zw, x.xy, x.xy));", [1.0, -2.0, -3.0, -4.0]),
        (
            "return vec4(refract(x.zw / 5, vec2(0, -1), 4.0 / 3), refract(x.zw / 5, vec2(0, -1), 2));",
            [0.8, 0.6, 0.0, 0.0],
        ),
        ("return vec4(inverse(mat2(x)));", [-2.0, 1.0, 1.5, -0.5]),
        ("return vec4(mat2(x) * transpose(mat2(x)));", [10.0, 14.0, 14.0, 20.0]),
        ("return vec4(mat2(x) * x.xy, x.xy * mat2(x));", [7.0, 10.0, 5.0, 11.0]),
        (
            "mat4 m = mat4(2) + outerProduct(x, x); return inverse(m) * (m * x) + determinant(m) / 256;",
            [2.0, 3.0, 4.0, 5.0],
        ),
        (
            "int e; float whole, m = frexp(x.z * 4, e), f = modf(x.z / -2, whole); return vec4(m, e, f, whole);",
            [0.75, 4.0, -0.5, -1.0],
        ),
        (
            "uint p = packUnorm4x8(x / 3); return vec4(p & 255, p >> 8 & 255, p >> 24, unpackSnorm2x16(packSnorm2x16(-x.xy)).y);",
            [85.0, 170.0, 255.0, -1.0],
        ),
        (
            "return vec4(packHalf2x16(x.xy) >> 16, packHalf2x16(x.xy) & 65535, unpackHalf2x16(uint(x.x) * 0xc2003800u));",
            [16384.0, 15360.0, 0.5, -3.0],
        ),
    ] {
        let actual = Kernel::new("vec4", body).run(&gpu, &[[1f32, 2.0, 3.0, 4.0]])[0];
        assert!(near(&actual, &expected, 1e-4), "`{body}` gives {actual:?}, not {expected:?}");
    }
}

#[test]
fn nan_and_infinity_are_recognised() {
    let data = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, 0.0].map(f32::to_bits);
    let body = "float f = uintBitsToFloat(x); return uint(isnan(f)) + 2 * uint(isinf(f));";
    assert_eq!(Kernel::new("uint", body).run(&Gpu::new(), &data), [1, 2, 2, 0, 0]);
}

#[test]
fn a_precise_multiply_add_is_not_fused() {
    let data: Vec<f32> = (0..64).map(|i| 1.0 + i as f32 / 8191.0).collect();
    let body = "precise float square = x * x, result = square - 1; return result;";
    Kernel::new("float", body).expect(&Gpu::new(), &data, |x, _| x * x - 1.0);
}

/// Near 1 this is exact until it is narrowed. `f32::mul_add` would not do, since MinGW's is sometimes off by one.
fn fused_square_less_one(x: f32) -> f32 {
    (f64::from(x) * f64::from(x) - 1.0) as f32
}

#[test]
fn a_product_fuses_through_casts_unless_it_is_precise() {
    let gpu = Gpu::new();
    let data: Vec<f32> = (0..64).map(|i| 1.0 + i as f32 / 8191.0).collect();
    let body = "float result = uintBitsToFloat(floatBitsToUint(x * x)) - 1; return result;";
    assert!(data.iter().any(|&x| fused_square_less_one(x) != x * x - 1.0));
    Kernel::new("float", body).expect(&gpu, &data, |x, _| fused_square_less_one(x));
    Kernel::new("float", &format!("precise {body}")).expect(&gpu, &data, |x, _| x * x - 1.0);
}

#[test]
fn a_product_fuses_as_a_component_of_a_vector_and_other_components_are_added() {
    let gpu = Gpu::new();
    let data: Vec<f32> = (0..64).map(|i| 1.0 + i as f32 / 8191.0).collect();
    for product in ["vec3(x, vec2(2, x) * x).z", "(vec2(x, 2) * x).yx.y"] {
        let body = format!("precise float result = {product} - 1; return result;");
        Kernel::new("float", &body).expect(&gpu, &data, |x, _| x * x - 1.0);
    }
    for sum in ["(vec3(x, vec2(2, x) * x) - 1).z", "((vec2(x, 2) * x).yx - 1).y", "(vec2(2, x) * x).y - 1"] {
        Kernel::new("float", &format!("return {sum};")).expect(&gpu, &data, |x, _| fused_square_less_one(x));
    }
    Kernel::new("float", "return (vec3(x, vec2(2, x) * x) - 1).x;").expect(&gpu, &data, |x, _| x - 1.0);
}

#[test]
fn a_constant_starts_the_sum_of_a_dot_product_and_anything_else_ends_it() {
    let gpu = Gpu::new();
    let data: Vec<f32> = (0..64).map(|i| 1.0 + i as f32 / 8191.0).collect();
    let square = "dot(vec2(x, 0), vec2(x, 0))";
    for sum in [format!("{square} - 1"), format!("-1 + {square}")] {
        Kernel::new("float", &format!("return {sum};")).expect(&gpu, &data, |x, _| fused_square_less_one(x));
    }
    for body in [format!("precise float sum = {square} - 1; return sum;"), format!("return {square} - floor(x);")] {
        Kernel::new("float", &body).expect(&gpu, &data, |x, _| x * x - 1.0);
    }
}

#[test]
fn a_product_that_is_cast_to_another_type_does_not_fuse() {
    let body = "return float((unpackFloat2x16(floatBitsToUint(x * x)) + 1.0hf).y);";
    // The high half of 4 is the half 2.25.
    assert_eq!(Kernel::new("float", body).run(&Gpu::new(), &[2f32]), [3.25]);
}

#[test]
fn half_floats_load_compute_and_store_with_and_without_f16c() {
    let process = child(|_| {
        // Every result is exact in 16 bits, so the rounding mode does not matter.
        let data: Vec<u16> = (0..64).map(|i| f16::from_f32(i as f32 / 4.0 - 8.0).to_bits()).collect();
        let body = "return max(x * x, 2.0hf) + floor(x) + float16_t(float(x) * 2);";
        Kernel::new("float16_t", body).expect(&Gpu::new(), &data, |bits, _| {
            let x = f16::from_bits(bits).to_f32();
            f16::from_f32((x * x).max(2.0) + x.floor() + x * 2.0).to_bits()
        });
        vec![]
    });
    process.run("");
    process.env("VKILN_CPU", "sse4.1").run("");
}

#[test]
fn exp2_is_precise_up_to_the_largest_float_and_infinite_beyond() {
    let powers = Kernel::new("float", "return exp2(x);").run(&Gpu::new(), &[127.99f32, 128.0, 128.01, -126.0, 3.0]);
    assert!((f64::from(powers[0]) / f64::from(127.99f32).exp2() - 1.0).abs() < 1e-6, "{powers:?}");
    assert_eq!(powers[1..], [f32::INFINITY, f32::INFINITY, f32::MIN_POSITIVE, 8.0]);
}

#[test]
fn the_minimum_and_maximum_of_two_zeros_have_the_right_sign_where_signs_are_preserved() {
    let (zero, minus) = (0u32, 1u32 << 31);
    Kernel::new("uvec2", "vec2 v = uintBitsToFloat(x); return floatBitsToUint(vec2(min(v.x, v.y), max(v.x, v.y)));")
        .declare("spirv_execution_mode(capabilities = [4466], 4461, 32);")
        .expect(&Gpu::new(), &[[zero, minus], [minus, zero]], |_, _| [minus, zero]);
}

#[test]
fn adding_a_constant_zero_changes_the_sign_of_zero_only_where_signs_are_preserved() {
    let gpu = Gpu::new();
    let (zero, minus, one) = (0u32, 1u32 << 31, 1f32.to_bits());
    let sums =
        || Kernel::new("uvec3", "return floatBitsToUint(uintBitsToFloat(x) + vec3(0, 1, uintBitsToFloat(x.y & 0)));");
    assert_eq!(sums().run(&gpu, &[[minus; 3]]), [[minus, one, zero]]);
    let preserving = sums().declare("spirv_execution_mode(capabilities = [4466], 4461, 32);");
    assert_eq!(preserving.run(&gpu, &[[minus; 3]]), [[zero, one, zero]]);
}

#[test]
fn a_part_of_a_constant_is_dropped_from_a_sum_only_if_it_is_zero() {
    let extracts = "spirv_instruction(id = 81) float component(vec2 vector, spirv_literal int index);
                    spirv_instruction(id = 81) vec2 column(mat2 matrix, spirv_literal int index);";
    let addends = "vec4(component(vec2(1, 0), 1), component(vec2(1, 0), 0), column(mat2(0, 0, 2, 3), 1))";
    let body = format!("return floatBitsToUint(uintBitsToFloat(x) + {addends});");
    let sums = Kernel::new("uvec4", &body).declare(extracts);
    let expected = [-0.0, 1.0, 2.0, 3.0].map(f32::to_bits);
    assert_eq!(sums.run(&Gpu::new(), &[[(-0f32).to_bits(); 4]]), [expected]);
}

#[test]
fn doubles_are_rounded_correctly() {
    let mut random = Random(8);
    let pairs: Vec<[f64; 2]> = (0..64).map(|_| [(); 2].map(|()| f64::from(random.word()) / 7.0)).collect();
    Kernel::new("dvec2", "precise double y = x.x / x.y + sqrt(x.x) * x.y; return dvec2(y, floor(min(x.x, x.y)));")
        .expect(&Gpu::new(), &pairs, |[a, b], _| [a / b + a.sqrt() * b, a.min(b).floor()]);
}

#[test]
fn sine_and_cosine_never_pass_one() {
    let near_zero: Vec<f32> = (0..4096).map(|step| step as f32 * 1e-7).collect();
    let peaks = Kernel::new("float", "return max(cos(x), -sin(x - radians(90.0)));").run(&Gpu::new(), &near_zero);
    assert!(peaks.iter().all(|peak| (0.99999..=1.0).contains(peak)));
}

#[test]
fn the_angle_of_two_infinities_is_a_diagonal() {
    let signs = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0f32]];
    let angles = Kernel::new("vec2", "return vec2(atan(x.x, x.y));")
        .run(&Gpu::new(), &signs.map(|pair| pair.map(|sign| sign * f32::INFINITY)));
    for ([y, x], [angle, _]) in signs.into_iter().zip(angles) {
        assert!((angle - y.atan2(x)).abs() < 1e-5, "{angle} for {y}, {x}");
    }
}

#[test]
fn the_sign_of_nan_is_zero() {
    Kernel::new("float", "return sign(x);")
        .expect(&Gpu::new(), &[-3.0, f32::NAN, 0.0, 2.0f32], |_, i| [-1.0, 0.0, 0.0, 1.0][i]);
}

#[test]
fn doubles_convert_to_and_from_words_and_floats() {
    let gpu = Gpu::new();
    let edges = [0.0, 0.999, 1.5, 2_147_483_647.5, 2_147_483_648.5, 4_294_967_295.5, 4_294_967_296.0, 1e300, f64::NAN];
    let mut random = Random(4);
    let numbers: Vec<f64> =
        (0..23).map(|_| f64::from(random.word()) / 3.0).chain(edges).flat_map(|x| [x, -x]).collect();
    let data: Vec<u64> = numbers.iter().map(|x| x.to_bits()).collect();
    let check = |expression: &str, model: fn(f64, u32) -> f64| {
        let body = format!("double y = uint64BitsToDouble(x); return doubleBitsToUint64(double({expression}));");
        Kernel::new("uint64_t", &body).expect(&gpu, &data, |x, _| model(f64::from_bits(x), x as u32).to_bits());
    };
    check("int(y)", |y, _| (y as i32).into());
    check("uint(y)", |y, _| (y as u32).into());
    check("int16_t(y)", |y, _| (y as i16).into());
    check("int(x)", |_, word| (word as i32).into());
    check("uint(x)", |_, word| word.into());
    check("float(y)", |y, _| if y.is_nan() { f64::NAN } else { (y as f32).into() });
}
