//! An image as 8-bit RGB. Alpha is left out: windows are opaque, and many targets leave it at zero.

use super::exposure::Exposure;
use super::texels::Texels;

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
