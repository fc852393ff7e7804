//! Block-compressed formats, and decoding a block.

use super::{Channel, Format, Kind, Numeric};
use ash::vk;

/// Of the largest block.
const MAX_TEXELS: usize = 12 * 12;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Codec {
    Bc1 {
        alpha: bool,
    },
    Bc2,
    Bc3,
    /// BC4 and BC5: one or two channels of eight bytes each.
    Rgtc,
    Bc6,
    Bc7,
    Etc2 {
        alpha_bits: u8,
    },
    Eac,
    Astc,
}

pub(super) fn describe(format: &mut Format, words: &[&str]) {
    use vk::Format as F;
    let color = if format.numeric == Numeric::Srgb { F::R8G8B8A8_SRGB } else { F::R8G8B8A8_UNORM };
    let (red, red_green) = if format.numeric == Numeric::Snorm {
        (F::R16_SNORM, F::R16G16_SNORM)
    } else {
        (F::R16_UNORM, F::R16G16_UNORM)
    };
    let (codec, bytes, decoded, channels) = match (words[0], words[1]) {
        ("BC1", "RGB") => (Codec::Bc1 { alpha: false }, 8, color, 3),
        ("BC1", _) => (Codec::Bc1 { alpha: true }, 8, color, 4),
        ("BC2", _) => (Codec::Bc2, 16, color, 4),
        ("BC3", _) => (Codec::Bc3, 16, color, 4),
        ("BC4", _) => (Codec::Rgtc, 8, red, 1),
        ("BC5", _) => (Codec::Rgtc, 16, red_green, 2),
        ("BC6H", _) => (Codec::Bc6, 16, F::R16G16B16A16_SFLOAT, 3),
        ("BC7", _) => (Codec::Bc7, 16, color, 4),
        ("ETC2", "R8G8B8") => (Codec::Etc2 { alpha_bits: 0 }, 8, color, 3),
        ("ETC2", "R8G8B8A1") => (Codec::Etc2 { alpha_bits: 1 }, 8, color, 4),
        ("ETC2", _) => (Codec::Etc2 { alpha_bits: 8 }, 16, color, 4),
        ("EAC", "R11") => (Codec::Eac, 8, red, 1),
        ("EAC", _) => (Codec::Eac, 16, red_green, 2),
        _ => (Codec::Astc, 16, if format.numeric == Numeric::Srgb { color } else { F::R16G16B16A16_UNORM }, 4),
    };
    let footprint =
        words[1].split_once('X').and_then(|(width, height)| Some([width.parse().ok()?, height.parse().ok()?]));
    format.kind = Kind::Compressed { codec, decoded };
    format.bytes = bytes;
    format.block = footprint.unwrap_or([4; 2]);
    format.channels[..channels].fill(Some(Channel { shift: 0, bits: 8 }));
}

/// The modifiers of the first four selectors of each EAC table. The other four are their complements.
#[rustfmt::skip]
const EAC_MODIFIERS: [[i32; 4]; 16] = [
    [-3, -6, -9, -15], [-3, -7, -10, -13], [-2, -5, -8, -13], [-2, -4, -6, -13], [-3, -6, -8, -12], [-3, -7, -9, -11],
    [-4, -7, -8, -11], [-3, -5, -8, -11], [-2, -6, -8, -10], [-2, -5, -8, -10], [-2, -4, -8, -10], [-2, -5, -7, -10],
    [-3, -4, -7, -10], [-1, -2, -3, -10], [-4, -6, -8, -9], [-3, -5, -7, -9],
];

/// One texel of an 11-bit EAC channel, widened to 16 bits.
fn eac(block: [u8; 8], texel: usize, signed: bool) -> u16 {
    // Selectors have three bits, and go by columns from the highest bits down.
    let place = texel % 4 * 4 + texel / 4;
    let selector = (u64::from_be_bytes(block) >> (45 - 3 * place)) as usize & 7;
    let modifier = EAC_MODIFIERS[usize::from(block[1] & 15)][selector & 3];
    let offset = if selector < 4 { modifier } else { !modifier } * (8 * i32::from(block[1] >> 4)).max(1);
    if signed {
        let value = (8 * i32::from(block[0] as i8).max(-127) + offset).clamp(-1023, 1023);
        ((value.abs() << 5 | value.abs() >> 5) * value.signum()) as u16
    } else {
        let value = (8 * i32::from(block[0]) + 4 + offset).clamp(0, 2047);
        (value << 5 | value >> 6) as u16
    }
}

/// As `f32::round`, which is a call on the oldest CPUs. Adding the float just below a half never carries too far.
fn round(x: f32) -> i32 {
    (x + 0.5f32.next_down().copysign(x)) as i32
}

impl Format {
    /// Decodes one block into its rows of texels, which fill `texels` exactly.
    pub fn decode_block(&self, block: &[u8], texels: &mut [u8]) {
        /// Of four texels with a byte for each component.
        const ROW_BYTES: usize = 16;
        let Kind::Compressed { codec, .. } = self.kind else { return };
        let signed = matches!(self.numeric, Numeric::Snorm | Numeric::Sfloat);
        match codec {
            Codec::Bc1 { alpha: true } => bcdec_rs::bc1(block, texels, ROW_BYTES),
            Codec::Bc1 { alpha: false } => {
                bcdec_rs::bc1(block, texels, ROW_BYTES);
                for [_, _, _, alpha] in texels.as_chunks_mut().0 {
                    *alpha = u8::MAX;
                }
            }
            Codec::Bc2 => bcdec_rs::bc2(block, texels, ROW_BYTES),
            Codec::Bc3 => bcdec_rs::bc3(block, texels, ROW_BYTES),
            Codec::Bc7 => bcdec_rs::bc7(block, texels, ROW_BYTES),
            Codec::Rgtc => decode_channels(block, texels, |half| rgtc(half, signed)),
            Codec::Eac => decode_channels(block, texels, |half| std::array::from_fn(|texel| eac(half, texel, signed))),
            Codec::Bc6 => decode_bc6(block, texels, signed),
            Codec::Etc2 { alpha_bits } => decode_etc2(block, texels, alpha_bits),
            Codec::Astc => self.decode_astc(block, texels),
        }
    }

    fn decode_astc(&self, block: &[u8], texels: &mut [u8]) {
        let block = block.try_into().expect("an ASTC block has 16 bytes");
        let is_srgb = self.numeric == Numeric::Srgb;
        let mut colors = [[0; 4]; MAX_TEXELS];
        super::astc::decode(block, self.block, is_srgb, &mut colors);
        let components = colors.as_flattened();
        if is_srgb {
            // An sRGB component is the high byte.
            for (byte, component) in texels.iter_mut().zip(components) {
                *byte = (component >> 8) as u8;
            }
        } else {
            texels.copy_from_slice(&bytemuck::cast_slice(components)[..texels.len()]);
        }
    }
}

/// For the codecs that store each channel in eight bytes of its own.
fn decode_channels(block: &[u8], texels: &mut [u8], decode: impl Fn([u8; 8]) -> [u16; 16]) {
    let channels = block.as_chunks().0;
    let components = texels.as_chunks_mut().0;
    for (channel, &bytes) in channels.iter().enumerate() {
        for (texel, value) in decode(bytes).into_iter().enumerate() {
            components[texel * channels.len() + channel] = value.to_le_bytes();
        }
    }
}

/// One channel of BC4 or BC5, widened to 16 bits.
fn rgtc(block: [u8; 8], signed: bool) -> [u16; 16] {
    let mut floats = [0.0; 16];
    bcdec_rs::bc4_float(&block, &mut floats, 4, signed);
    let scale = if signed { f32::from(i16::MAX) } else { f32::from(u16::MAX) };
    floats.map(|float| round(float * scale) as u16)
}

fn decode_bc6(block: &[u8], texels: &mut [u8], signed: bool) {
    let mut colors = [[0; 3]; 16];
    bcdec_rs::bc6h_half(block, colors.as_flattened_mut(), 4 * 3, signed);
    for (texel, [red, green, blue]) in texels.chunks_mut(8).zip(colors) {
        texel.copy_from_slice([red, green, blue, half::f16::ONE.to_bits()].map(u16::to_le_bytes).as_flattened());
    }
}

fn decode_etc2(block: &[u8], texels: &mut [u8], alpha_bits: u8) {
    let mut colors = [0; 16];
    match alpha_bits {
        0 => texture2ddecoder::decode_etc2_rgb_block(block, &mut colors),
        1 => texture2ddecoder::decode_etc2_rgba1_block(block, &mut colors),
        _ => texture2ddecoder::decode_etc2_rgba8_block(block, &mut colors),
    }
    for (texel, color) in texels.as_chunks_mut().0.iter_mut().zip(colors) {
        let [blue, green, red, alpha] = color.to_le_bytes();
        let is_punched_through = alpha_bits == 1 && alpha == 0;
        *texel = if is_punched_through { [0; 4] } else { [red, green, blue, alpha] };
    }
}
