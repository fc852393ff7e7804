//! An image as 8-bit RGB. Alpha is left out: windows are opaque, and many targets leave it at zero.

use super::exposure::Exposure;
use super::texels::Texels;
use std::ops::Range;

pub struct Picture {
    size: [u32; 2],
    pixels: Vec<[u8; 3]>,
}

impl Picture {
    /// Samples are averaged. Nothing, if there is no memory for it.
    pub fn of(texels: &mut Texels, exposure: &Exposure) -> Option<Picture> {
        let [width, height] = texels.size();
        let samples = texels.image.samples;
        let scale = 255.0 / f64::from(samples);
        let mut sums = vec![[0.0; 3]; width as usize];
        let mut pixels = Vec::new();
        pixels.try_reserve_exact(width as usize * height as usize).ok()?;
        for y in 0..height {
            sums.fill([0.0; 3]);
            for sample in 0..samples {
                for (sum, texel) in sums.iter_mut().zip(texels.row(y, sample)) {
                    for (sum, level) in sum.iter_mut().zip(exposure.color(texel)) {
                        *sum += level;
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
        let mut pixels = Vec::new();
        for top in (0..height).step_by(step as usize) {
            for left in (0..width).step_by(step as usize) {
                pixels.push(self.average(left..width.min(left + step), top..height.min(top + step)));
            }
        }
        Picture { size: self.size.map(|length| length.div_ceil(step)), pixels }
    }

    fn average(&self, columns: Range<u32>, rows: Range<u32>) -> [u8; 3] {
        let count = (columns.len() * rows.len()) as u32;
        let mut sums = [0; 3];
        for y in rows {
            for x in columns.clone() {
                let pixel = self.pixels[(y * self.size[0] + x) as usize];
                for (sum, value) in sums.iter_mut().zip(pixel) {
                    *sum += u32::from(value);
                }
            }
        }
        sums.map(|sum| ((sum + count / 2) / count) as u8)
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
