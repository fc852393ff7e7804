//! Texels between their stored words and four components, derived from the format table.

mod constant;
mod offset;

pub use constant::pack_texel;
pub use offset::Offset;

use crate::format::{Channel, FormatRef, Kind, Numeric};
use crate::ir::memory::Memory;
use crate::ir::{Bool, Float, Int, Value, math};

/// Floats, or integers for an integer format.
pub type Texel = [Value; 4];

/// With this shared exponent, a mantissa's last place is 1: the bias of 15, and its nine bits.
const SHARED_EXPONENT_OF_ONE: u32 = 24;
const MAX_SHARED_EXPONENT_VALUE: f32 = 65408.0;
const MAX_HALF: f32 = 65504.0;

fn power_of_two(exponent: Int) -> Float {
    ((exponent + 127) << 23).as_float()
}

/// The accesses that cover a texel and never go beyond it: the first byte and the size of each.
fn pieces(bytes: u32) -> impl Iterator<Item = (u32, u32)> {
    const LARGEST: u32 = 16;
    let mut done = 0;
    std::iter::from_fn(move || {
        let size = 1 << (bytes - done).min(LARGEST).checked_ilog2()?;
        done += size;
        Some((done - size, size))
    })
}

/// The words of the texel at each lane's offset.
pub fn load(memory: Memory, offset: Int, format: FormatRef) -> Vec<Int> {
    let mut words: Vec<Int> = Vec::new();
    for (first, size) in pieces(format.bytes) {
        let loaded = Memory { base: memory.base + first, ..memory }.load(offset, size);
        match words.last_mut() {
            Some(last) if first % 4 != 0 => *last = *last | (Int(loaded[0]) << (8 * (first % 4))),
            _ => words.extend(loaded.into_iter().map(Int)),
        }
    }
    words
}

/// Stores the first `bytes` of these words at the offset of each lane of `mask`.
pub fn store(memory: Memory, offset: Int, bytes: u32, words: &[Int], mask: Bool) {
    for (first, size) in pieces(bytes) {
        let own = &words[first as usize / 4..][..size.div_ceil(4) as usize];
        let own: Vec<Value> = own.iter().map(|&word| (word >> (8 * (first % 4))).0).collect();
        Memory { base: memory.base + first, ..memory }.store(offset, size, &own, mask);
    }
}

/// What a component that the format lacks reads as.
pub fn absent(format: FormatRef, component: usize) -> Value {
    if component < 3 {
        Int::from(0).0
    } else if format.is_integer() {
        Int::from(1).0
    } else {
        Float::from(1.0).0
    }
}

fn largest(channel: Channel, numeric: Numeric) -> f32 {
    ((1u64 << (channel.bits - u32::from(numeric == Numeric::Snorm))) - 1) as f32
}

/// Divides by `largest`, exactly at both ends of the range.
pub fn normalize(x: Float, largest: f32) -> Float {
    if largest * largest.recip() == 1.0 && largest < 65536.0 { x * largest.recip() } else { x / largest }
}

/// From a stored value of 0 to 255. The curve is a polynomial that is fitted to the power function, and
/// takes 255 to exactly 1.
fn srgb_to_linear(stored: Float) -> Float {
    const CURVE: [f32; 6] = [0.000_898_955_5, 0.033_320_12, 0.514_193_7, 0.683_883_4, -0.328_308_34, 0.096_012_1];
    let curve: [f32; 6] =
        std::array::from_fn(|power| (f64::from(CURVE[power]) / 255u64.pow(power as u32) as f64) as f32);
    stored.lt(10.5).select(stored * (1.0 / 255.0 / 12.92), math::polynomial(stored, &curve))
}

/// To a stored value of 0 to 255, not yet rounded. The curve is a polynomial in the fourth root.
fn linear_to_srgb(x: Float) -> Float {
    const CURVE: [f32; 5] = [-0.064_611_554, 0.196_136, 1.122_681_4, -0.335_501_25, 0.081_329_875];
    x.lt(0.003_130_8).select(x * (12.92 * 255.0), math::polynomial(x.sqrt().sqrt(), &CURVE.map(|term| 255.0 * term)))
}

/// What each component of `unpack_scaled` is too large by. Filtering and blending can divide once, at the end.
pub fn scales(format: FormatRef) -> [f32; 4] {
    std::array::from_fn(|component| match (format.channels[component], format.numeric) {
        (Some(channel), Numeric::Unorm) => largest(channel, Numeric::Unorm),
        (Some(_), Numeric::Srgb) if component == 3 => 255.0,
        _ => 1.0,
    })
}

pub fn unpack_scaled(format: FormatRef, words: &[Int]) -> Texel {
    if format.is_64_bit() {
        // Only the instructions that name a texel read these as numbers. To all else they are words.
        return std::array::from_fn(|word| words.get(word).map_or_else(|| absent(format, word), |word| word.0));
    }
    std::array::from_fn(|component| {
        let Some(channel @ Channel { shift, bits }) = format.channels[component] else {
            return absent(format, component);
        };
        let word = words[shift as usize / 32];
        let shift = shift % 32;
        let unsigned = word.field(shift, bits);
        let signed = word.signed_field(shift, bits);
        match (format.numeric, bits) {
            _ if format.kind == Kind::SharedExponent => {
                (unsigned.to_float() * power_of_two((word >> 27) - SHARED_EXPONENT_OF_ONE)).0
            }
            (Numeric::Srgb, _) if component < 3 => srgb_to_linear(unsigned.to_float()).0,
            (Numeric::Unorm | Numeric::Srgb | Numeric::Uscaled, _) => unsigned.to_float().0,
            (Numeric::Snorm, _) => normalize(signed.to_float(), largest(channel, Numeric::Snorm)).max(-1.0).0,
            (Numeric::Sscaled, _) => signed.to_float().0,
            (Numeric::Sint, _) => signed.0,
            (Numeric::Sfloat, 16) => if shift == 0 { word.low_half() } else { word.high_half() }.0,
            (Numeric::Ufloat, _) => (unsigned << (15 - bits)).low_half().0,
            (Numeric::Uint | Numeric::Sfloat, _) => unsigned.0,
        }
    })
}

pub fn unscale(format: FormatRef, texel: Texel) -> Texel {
    let scales = scales(format);
    std::array::from_fn(|at| if scales[at] == 1.0 { texel[at] } else { normalize(Float(texel[at]), scales[at]).0 })
}

pub fn unpack(format: FormatRef, words: &[Int]) -> Texel {
    unscale(format, unpack_scaled(format, words))
}

/// Brings a float into the range of a normalized format.
pub fn clamp(format: FormatRef, x: Float) -> Float {
    match format.numeric {
        Numeric::Unorm | Numeric::Srgb => x.clamp(0.0, 1.0),
        Numeric::Snorm => (!x.is_nan()).keep(x).clamp(-1.0, 1.0),
        _ => x,
    }
}

fn pack_shared_exponent(texel: Texel) -> Int {
    let [r, g, b] = [0, 1, 2].map(|component| Float(texel[component]).clamp(0.0, MAX_SHARED_EXPONENT_VALUE));
    // Adding half of the last place carries into the exponent where rounding would.
    let exponent = (((r.max(g).max(b).as_int() + 0x4000) >> 23) - 111).max(0);
    let scale = power_of_two(Int::from(SHARED_EXPONENT_OF_ONE) - exponent);
    [b, g, r].into_iter().fold(exponent, |word, x| (word << 9) | x.mul_add(scale, 0.5).to_int())
}

/// Packs components that are in the format's range and multiplied by `scales`.
pub fn pack_scaled(format: FormatRef, texel: Texel) -> Vec<Int> {
    if format.kind == Kind::SharedExponent {
        return vec![pack_shared_exponent(texel)];
    }
    if format.is_64_bit() {
        return texel.into_iter().cycle().take(format.words()).map(Int).collect();
    }
    let mut words = vec![Int::from(0); format.words()];
    for (component, channel) in format.channels.into_iter().enumerate() {
        let Some(channel @ Channel { shift, bits }) = channel else { continue };
        let x = Float(texel[component]);
        let integer = Int(texel[component]);
        let ones = u32::MAX >> (32 - bits);
        let field = match (format.numeric, bits) {
            (Numeric::Srgb, _) if component < 3 => linear_to_srgb(x).round_to_int(),
            (Numeric::Unorm | Numeric::Srgb, _) => x.round_to_int(),
            (Numeric::Uscaled, _) => x.clamp(0.0, ones as f32).round_to_int(),
            (Numeric::Snorm, _) => (x * largest(channel, Numeric::Snorm)).round_to_int() & ones,
            (Numeric::Sscaled, _) => x.clamp(-1.0 - (ones >> 1) as f32, (ones >> 1) as f32).round_to_int() & ones,
            (Numeric::Uint | Numeric::Sint, 32) => integer,
            (Numeric::Uint, _) => integer.umin(ones),
            (Numeric::Sint, _) => integer.clamp(!(ones >> 1), ones >> 1) & ones,
            (Numeric::Sfloat, 16) => x.to_half(),
            (Numeric::Sfloat, _) => x.observe(),
            (Numeric::Ufloat, _) => {
                let finite = x.lt(f32::INFINITY).select(x.clamp(0.0, MAX_HALF), x);
                (finite.to_half() >> (15 - bits)) & ones
            }
        };
        words[shift as usize / 32] = words[shift as usize / 32] | (field << (shift % 32));
    }
    words
}

pub fn pack(format: FormatRef, texel: Texel) -> Vec<Int> {
    let scales = scales(format);
    let scale = |x: Float, by: f32| if by == 1.0 { x } else { x * by };
    pack_scaled(format, std::array::from_fn(|at| scale(clamp(format, Float(texel[at])), scales[at]).0))
}
