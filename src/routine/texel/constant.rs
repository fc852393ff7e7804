//! The stored bytes of a clear value: what a routine would store for it.

use super::pack;
use crate::format::{Channel, FormatRef, Kind, Numeric};
use crate::ir::{self, Int, Word};

/// A texel of more than 16 bytes has these twice.
pub fn pack_texel(format: FormatRef, value: [u32; 4]) -> [u8; 16] {
    // A stencil value wraps, where a colour saturates.
    let value = value.map(|word| if format.has_stencil() { word & 0xff } else { word });
    computed(format, value).unwrap_or_else(|| folded(format, value))
}

/// Serves every format, but takes microseconds.
fn folded(format: FormatRef, value: [u32; 4]) -> [u8; 16] {
    let mut bytes = [0; 16];
    ir::build(8, || {
        let words = pack(format, value.map(|word| Int::from(word).0));
        for (word, target) in words.into_iter().zip(bytes.as_chunks_mut().0) {
            *target = word.constant().expect("constants fold").to_le_bytes();
        }
    });
    bytes
}

/// Serves the common formats and values.
fn computed(format: FormatRef, value: [u32; 4]) -> Option<[u8; 16]> {
    if format.kind == Kind::SharedExponent || format.is_64_bit() {
        return None;
    }
    let mut texel = 0u128;
    for (component, (channel, word)) in format.channels.into_iter().zip(value).enumerate() {
        let Some(Channel { shift, bits }) = channel else { continue };
        let (x, ones) = (f32::from_bits(word), u32::MAX >> (32 - bits));
        let normalized = || (x.clamp(0.0, 1.0) * ones as f32).round_ties_even() as u32;
        let field = match (format.numeric, bits) {
            _ if word == 0 => 0,
            (Numeric::Unorm, _) => normalized(),
            (Numeric::Srgb, _) if component == 3 || x == 1.0 => normalized(),
            (Numeric::Uint, _) => word.min(ones),
            (Numeric::Sint, _) => (word as i32).clamp(!(ones >> 1) as i32, (ones >> 1) as i32) as u32 & ones,
            (Numeric::Sfloat, 16) if !x.is_nan() => half::f16::from_f32(x).to_bits().into(),
            (Numeric::Sfloat, 32) => word,
            _ => return None,
        };
        texel |= u128::from(field) << shift;
    }
    Some(texel.to_le_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::Format;

    #[test]
    fn computing_a_clear_value_gives_what_folding_does() {
        let floats = [0.0, -0.0, 1.0, 0.5, 0.1, 2.5 / 255.0, -3.0, 7e4, 1e-7, f32::INFINITY, f32::NAN];
        let words: Vec<u32> =
            floats.map(f32::to_bits).into_iter().chain([1, 127, 128, 300, 70_000, !0, !200]).collect();
        let mut served = 0;
        for format in (0..).map_while(Format::numbered) {
            if format.bytes == 0 || !matches!(format.kind, Kind::Color | Kind::DepthStencil { .. }) {
                continue;
            }
            for value in words.iter().flat_map(|&word| [[word; 4], [word, 0, words[2], words[3]]]) {
                let Some(bytes) = computed(format, value) else { continue };
                assert_eq!(bytes, folded(format, value), "{} with {value:x?}", format.name());
                served += 1;
            }
        }
        assert!(served > 2000);
    }
}
