//! An image as 8-bit RGB. Values are shown as they are stored, clamped to the range of 0 to 1.
//!
//! Alpha is left out: windows are opaque, and many targets leave it at zero.

use crate::format::{Channel, Kind, Numeric};
use crate::resource::Surface;
use half::f16;

pub struct Picture {
    pub size: [u32; 2],
    pixels: Vec<[u8; 3]>,
}

/// Integers are shown as if they were bytes.
fn level(numeric: Numeric, Channel { shift, bits }: Channel, texel: u128) -> f32 {
    let (unused, raw) = (64 - bits, (texel >> shift) as u64);
    let (unsigned, signed) = (raw << unused >> unused, (raw << unused) as i64 >> unused);
    let value = match (numeric, bits) {
        (Numeric::Unorm | Numeric::Srgb, _) => unsigned as f32 / (u64::MAX >> unused) as f32,
        (Numeric::Snorm, _) => signed as f32 / (i64::MAX >> unused) as f32,
        (Numeric::Uint | Numeric::Uscaled, _) => unsigned as f32 / 255.0,
        (Numeric::Sint | Numeric::Sscaled, _) => signed as f32 / 255.0,
        // These have the exponent of a half, no sign and a shorter mantissa.
        (Numeric::Ufloat, _) => f16::from_bits((unsigned << (15 - bits)) as u16).to_f32(),
        (Numeric::Sfloat, 16) => f16::from_bits(unsigned as u16).to_f32(),
        (Numeric::Sfloat, 32) => f32::from_bits(unsigned as u32),
        (Numeric::Sfloat, _) => f64::from_bits(unsigned) as f32,
    };
    value.clamp(0.0, 1.0)
}

impl Picture {
    /// Of the first layer, with its samples averaged. Nothing, if the image has no memory or no plain colours.
    pub fn of(image: Surface) -> Option<Picture> {
        let (format, [width, height, _]) = (image.format, image.extent);
        if image.extent.contains(&0) || format.kind != Kind::Color || format.bytes > 16 {
            return None;
        }
        let (bytes, scale) = (format.bytes as usize, 255.0 / image.samples as f32);
        // The spare bytes let the last texel be read as a `u128` too.
        let (mut row, mut sums) = (vec![0; width as usize * bytes + 16], vec![[0.0f32; 3]; width as usize]);
        let mut pixels = Vec::new();
        pixels.try_reserve_exact(width as usize * height as usize).ok()?;
        for y in 0..height {
            sums.fill([0.0; 3]);
            for sample in 0..image.samples {
                image.part([0, y, 0], [width, 1, 1]).for_each_piece(|[x, ..], piece| {
                    piece.row([0; 3], sample, piece.extent[0]).read_bytes(&mut row[x as usize * bytes..])
                });
                for (x, sum) in sums.iter_mut().enumerate() {
                    let texel = bytemuck::pod_read_unaligned(&row[x * bytes..][..16]);
                    for (sum, channel) in sum.iter_mut().zip(format.channels) {
                        *sum += channel.map_or(0.0, |channel| level(format.numeric, channel, texel));
                    }
                }
            }
            pixels.extend(sums.iter().map(|sum| sum.map(|sum| (sum * scale + 0.5) as u8)));
        }
        Some(Picture { size: [width, height], pixels })
    }

    /// Averages squares of pixels, so that neither side is longer than `limit`.
    pub fn shrunk(&self, limit: u32) -> Picture {
        let [width, height] = self.size;
        let step = width.max(height).div_ceil(limit);
        let average = |left: u32, top: u32| {
            let (columns, rows) = (left..width.min(left + step), top..height.min(top + step));
            let (count, mut sums) = ((columns.len() * rows.len()) as u32, [0; 3]);
            for pixel in rows.flat_map(|y| columns.clone().map(move |x| self.pixels[(y * width + x) as usize])) {
                sums.iter_mut().zip(pixel).for_each(|(sum, value)| *sum += u32::from(value));
            }
            sums.map(|sum| ((sum + count / 2) / count) as u8)
        };
        let starts = |length: u32| (0..length).step_by(step as usize);
        let pixels = starts(height).flat_map(|top| starts(width).map(move |left| average(left, top))).collect();
        Picture { size: self.size.map(|length| length.div_ceil(step)), pixels }
    }

    pub fn png(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(self.pixels.as_flattened()));
        written.expect("the size matches the pixels, and memory takes any write");
        file
    }
}
