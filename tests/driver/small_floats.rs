//! bfloat16 and the two floats of 8 bits.

use crate::harness::*;
use half::bf16;

pub fn gpu() -> Gpu {
    const BFLOAT16_FEATURES: i32 = 1000141000;
    const FLOAT8_FEATURES: i32 = 1000567000;
    const COOPERATIVE_MATRIX_2_FEATURES: i32 = 1000593000;
    Gpu::with(Options {
        newer: &[c"VK_KHR_shader_bfloat16", c"VK_EXT_shader_float8", c"VK_NV_cooperative_matrix2"],
        more_features: &[BFLOAT16_FEATURES, FLOAT8_FEATURES, COOPERATIVE_MATRIX_2_FEATURES],
        ..Options::default()
    })
}

struct Float8 {
    /// As GLSL spells it in its types and functions.
    name: &'static str,
    fraction_bits: u32,
    bias: i32,
    largest: u32,
}

const FORMATS: [Float8; 2] = [
    Float8 { name: "e4m3", fraction_bits: 3, bias: 7, largest: 0x7e },
    Float8 { name: "e5m2", fraction_bits: 2, bias: 15, largest: 0x7b },
];

impl Float8 {
    /// Of a code without a sign, as if every exponent were an ordinary one.
    fn magnitude(&self, code: u32) -> f32 {
        let exponent = (code >> self.fraction_bits) as i32;
        let fraction = (code % (1 << self.fraction_bits)) as f32 / (1 << self.fraction_bits) as f32;
        if exponent == 0 {
            fraction * 2f32.powi(1 - self.bias)
        } else {
            (1.0 + fraction) * 2f32.powi(exponent - self.bias)
        }
    }

    /// The nearest code, or the even one of two, up to `limit`.
    fn nearest(&self, x: f32, limit: u32) -> u32 {
        let below = (0..=limit).rfind(|&code| self.magnitude(code) <= x.abs()).unwrap();
        let middle = (self.magnitude(below) + self.magnitude(below + 1)) / 2.0;
        let goes_up = x.abs() > middle || x.abs() == middle && below % 2 == 1;
        (below + u32::from(goes_up)).min(limit) | u32::from(x.is_sign_negative()) << 7
    }
}

#[test]
fn every_float_of_8_bits_widens_exactly() {
    let gpu = gpu();
    for format in FORMATS {
        let body = format!("return float(uintBitsToFloat{}EXT(uint8_t(i)));", format.name);
        for (code, actual) in (0u32..).zip(Kernel::new("float", &body).run(&gpu, &[0f32; 256])) {
            let magnitude = match (code & 0x7f, format.name) {
                (finite, _) if finite <= format.largest => format.magnitude(finite),
                (0x7c, "e5m2") => f32::INFINITY,
                _ => f32::NAN,
            };
            let expected = if code < 0x80 { magnitude } else { -magnitude };
            assert!(
                actual.to_bits() == expected.to_bits() || actual.is_nan() && expected.is_nan(),
                "{code:#x}: {actual}"
            );
        }
    }
}

#[test]
fn floats_narrow_to_8_bits_by_ties_to_even_and_saturate_on_request() {
    let gpu = gpu();
    for format in FORMATS {
        let name = format.name;
        let middle = |code| (format.magnitude(code) + format.magnitude(code + 1)) / 2.0;
        let around = |code| [format.magnitude(code), middle(code).next_down(), -middle(code), middle(code).next_up()];
        let edges = [f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -0.0, 1e-40, f32::NAN];
        let mut inputs: Vec<u32> = (0..=format.largest).flat_map(around).chain(edges).map(f32::to_bits).collect();
        inputs.resize(inputs.len().next_multiple_of(64), 0);
        let body = format!(
            "float{name}_t saturated;
            saturatedConvertEXT(saturated, uintBitsToFloat(x));
            return uint(float{name}BitsToUintEXT(float{name}_t(uintBitsToFloat(x))))
                | uint(float{name}BitsToUintEXT(saturated)) << 8;"
        );
        Kernel::new("uint", &body).expect(&gpu, &inputs, |bits, _| match f32::from_bits(bits) {
            x if x.is_nan() => 0x7f7f,
            x => format.nearest(x, format.largest + 1) | format.nearest(x, format.largest) << 8,
        });
    }
}

#[test]
fn floats_and_doubles_round_once_to_bfloat16() {
    let gpu = gpu();
    let mut inputs = Random(3).words(248);
    inputs.extend([0x3f80_8000, 0x3f81_8000, 0x3f80_8001, 0x7f7f_ffff, 0xff80_0000, 0x7fff_ffff, 0x8000, 0x8001]);
    let body = "return bfloat16BitsToUintEXT(bfloat16_t(uintBitsToFloat(x)));";
    Kernel::new("uint", body).expect(&gpu, &inputs, |bits, _| match f32::from_bits(bits) {
        x if x.is_nan() => 0x7fc0,
        x => bf16::from_f32(x).to_bits().into(),
    });
    // As a float, this is a tie that goes down.
    let just_past_a_tie = 1.0 + 2f64.powi(-8) + 2f64.powi(-40);
    let rounded = Kernel::new("double", "return double(bfloat16_t(x));").run(&gpu, &[just_past_a_tie]);
    assert_eq!(rounded, [1.0 + 2f64.powi(-7)]);
}

#[test]
fn vectors_of_bfloat16_have_dot_products_and_convert_to_integers() {
    let body = "bf16vec4 v = bf16vec4(x); return vec4(dot(v, v.wzyx), int(v.x), bfloat16_t(int(x.w) * 100), v.y);";
    assert_eq!(Kernel::new("vec4", body).run(&gpu(), &[[-2.5f32, 1.5, 4.0, 3.0]]), [[-3.0, -2.0, 300.0, 1.5]]);
}
