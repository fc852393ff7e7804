//! Reads the channels of a plain texel as numbers.

use super::{Channel, Format, Numeric};
use half::f16;

fn number(numeric: Numeric, Channel { shift, bits }: Channel, texel: u128) -> f64 {
    // Shifting the channel to the top of a word and back drops its neighbours, and extends its sign.
    let unused = 64 - bits;
    let at_top = ((texel >> shift) as u64) << unused;
    let unsigned = at_top >> unused;
    let signed = at_top as i64 >> unused;
    match (numeric, bits) {
        (Numeric::Unorm | Numeric::Srgb, _) => unsigned as f64 / (u64::MAX >> unused) as f64,
        (Numeric::Snorm, _) => (signed as f64 / (i64::MAX >> unused) as f64).max(-1.0),
        (Numeric::Uint | Numeric::Uscaled, _) => unsigned as f64,
        (Numeric::Sint | Numeric::Sscaled, _) => signed as f64,
        // These have the exponent of a half, no sign and a shorter mantissa.
        (Numeric::Ufloat, _) => f16::from_bits((unsigned << (15 - bits)) as u16).to_f64(),
        (Numeric::Sfloat, 16) => f16::from_bits(unsigned as u16).to_f64(),
        (Numeric::Sfloat, 32) => f32::from_bits(unsigned as u32).into(),
        (Numeric::Sfloat, _) => f64::from_bits(unsigned),
    }
}

impl Format {
    /// Red, green, blue and alpha. Depth and stencil are red, and a channel that the format lacks is zero.
    pub fn unpack(&self, texel: u128) -> [f64; 4] {
        self.channels.map(|channel| channel.map_or(0.0, |channel| number(self.numeric, channel, texel)))
    }
}
