//! Texel formats. Layout, features, packing and unpacking all derive from one table.
#![forbid(unsafe_code)]

mod astc;
mod compressed;
mod features;
mod table;

pub use compressed::Codec;

use ash::vk;
use std::sync::OnceLock;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Ufloat,
    Sfloat,
    Srgb,
}

/// Where a component lies in a little-endian texel.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Channel {
    pub shift: u32,
    pub bits: u32,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    Color,
    SharedExponent,
    /// Each aspect is a plane of its own.
    DepthStencil {
        depth: Option<vk::Format>,
        stencil: bool,
    },
    /// Blocks, whose texels have the format `decoded` once they are decoded.
    Compressed {
        codec: Codec,
        decoded: vk::Format,
    },
    /// Luma, and then chroma as one plane or two, smaller by these shifts.
    Planar {
        luma: vk::Format,
        chroma: vk::Format,
        planes: usize,
        shifts: [u32; 2],
    },
    /// Two pixels in a block: the luma of each, and between those the chroma of both. It is sampled as two planes that
    /// lie over each other, with a pixel and with a block for a texel.
    Interleaved {
        pixel: vk::Format,
        block: vk::Format,
        /// Which component of a pixel it is.
        luma: usize,
    },
}

#[derive(Debug)]
pub struct Format {
    /// The place in the table, which descriptors store.
    pub number: u32,
    /// Of a texel or a block. Zero for a format of several planes.
    pub bytes: u32,
    pub block: [u32; 2],
    pub numeric: Numeric,
    /// Red or depth or stencil, green, blue, alpha.
    pub channels: [Option<Channel>; 4],
    pub kind: Kind,
}

pub type FormatRef = &'static Format;

impl PartialEq for Format {
    fn eq(&self, other: &Format) -> bool {
        self.number == other.number
    }
}

impl Eq for Format {}

impl std::hash::Hash for Format {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        hasher.write_u32(self.number);
    }
}

static FORMATS: [OnceLock<Format>; table::NAMES.len()] = [const { OnceLock::new() }; table::NAMES.len()];

/// Splits "R10X6G10" into its letters and widths.
fn components(text: &str) -> Vec<(char, u32)> {
    let widths = text.split(char::is_alphabetic).filter_map(|digits| digits.parse().ok());
    text.chars().filter(char::is_ascii_alphabetic).zip(widths).collect()
}

fn numeric(word: &str) -> Option<Numeric> {
    use Numeric::*;
    let all = [Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Ufloat, Sfloat, Srgb];
    let names = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "UFLOAT", "SFLOAT", "SRGB"];
    names.iter().position(|name| *name == word).map(|place| all[place])
}

/// The formats with one, two and four components like those of a Y'CbCr format.
fn with_components_of(name: &str) -> [vk::Format; 3] {
    use vk::Format as F;
    match components(name.split('_').next().unwrap_or(name))[0].1 {
        8 => [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM],
        10 => [F::R10X6_UNORM_PACK16, F::R10X6G10X6_UNORM_2PACK16, F::R10X6G10X6B10X6A10X6_UNORM_4PACK16],
        12 => [F::R12X4_UNORM_PACK16, F::R12X4G12X4_UNORM_2PACK16, F::R12X4G12X4B12X4A12X4_UNORM_4PACK16],
        _ => [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM],
    }
}

impl Format {
    pub fn get(format: vk::Format) -> Option<FormatRef> {
        // The core formats come first, in order, with a few gaps.
        let guess = (format.as_raw() as usize).saturating_sub(12).min(170);
        Format::numbered((guess + table::NAMES[guess..].iter().position(|&(known, _)| known == format)?) as u32)
    }

    /// A format that is known to be in the table.
    pub fn of(format: vk::Format) -> FormatRef {
        Format::get(format).expect("the format is in the table")
    }

    pub fn numbered(number: u32) -> Option<FormatRef> {
        Some(FORMATS.get(number as usize)?.get_or_init(|| Format::parse(number)))
    }

    fn parse(number: u32) -> Format {
        let (_, name) = table::NAMES[number as usize];
        let words: Vec<&str> = name.split('_').collect();
        let layout_words = words.iter().position(|word| numeric(word).is_some()).expect("a name has a numeric format");
        let numeric = numeric(words[layout_words]).expect("it was just found");
        let mut format = Format { number, bytes: 0, block: [1; 2], numeric, channels: [None; 4], kind: Kind::Color };
        if name.ends_with("BLOCK") {
            compressed::describe(&mut format, &words);
        } else if let Some(planes) = words.iter().position(|word| word.ends_with("PLANE")) {
            let [luma, chroma, _] = with_components_of(name);
            let shifts = [words[planes + 1] != "444", words[planes + 1] == "420"].map(u32::from);
            format.kind = Kind::Planar { luma, chroma: if planes == 2 { chroma } else { luma }, planes, shifts };
            format.channels[..3].fill(Format::of(luma).channels[0]);
        } else if words[1] == "422" {
            let [_, pixel, block] = with_components_of(name);
            format.kind = Kind::Interleaved { pixel, block, luma: usize::from(name.starts_with('B')) };
            (format.bytes, format.block) = (Format::of(block).bytes, [2, 1]);
            format.channels[..3].fill(Format::of(pixel).channels[0]);
        } else {
            format.lay_out(components(&words[..layout_words].concat()), name);
        }
        format
    }

    fn lay_out(&mut self, mut components: Vec<(char, u32)>, name: &str) {
        // A packed name starts at the highest bits: of the texel, or of each padded 16-bit word.
        if components.get(1).is_some_and(|&(letter, _)| letter == 'X') {
            components.chunks_mut(2).for_each(<[_]>::reverse);
        } else if name.contains("_PACK") {
            components.reverse();
        }
        let mut shift = 0;
        for &(letter, bits) in &components {
            match letter {
                'D' => {
                    let depth = [vk::Format::D16_UNORM, vk::Format::X8_D24_UNORM_PACK32, vk::Format::D32_SFLOAT];
                    self.kind =
                        Kind::DepthStencil { depth: Some(depth[bits as usize / 8 - 2]), stencil: name.contains("S8") };
                }
                'S' => self.kind = Kind::DepthStencil { depth: None, stencil: true },
                'E' => self.kind = Kind::SharedExponent,
                _ => {}
            }
            if let Some(place) = "RGBADS".find(letter) {
                self.channels[if place < 4 { place } else { 0 }] = Some(Channel { shift, bits });
            }
            shift += bits;
        }
        self.bytes = if self.plane_count() == 1 { shift / 8 } else { 0 };
    }

    /// As the specification spells it, without `VK_FORMAT_`.
    pub fn name(&self) -> &'static str {
        table::NAMES[self.number as usize].1
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.numeric, Numeric::Uint | Numeric::Sint)
    }

    /// How samples are resolved where nothing else is asked for.
    pub fn usual_resolve(&self) -> vk::ResolveModeFlags {
        if self.is_integer() || self.kind != Kind::Color {
            vk::ResolveModeFlags::SAMPLE_ZERO
        } else {
            vk::ResolveModeFlags::AVERAGE
        }
    }

    /// How many 32-bit words hold a texel.
    pub fn words(&self) -> usize {
        self.bytes.div_ceil(4) as usize
    }

    pub fn is_compressed(&self) -> bool {
        matches!(self.kind, Kind::Compressed { .. })
    }

    pub fn has_stencil(&self) -> bool {
        matches!(self.kind, Kind::DepthStencil { stencil: true, .. })
    }

    pub fn plane_count(&self) -> usize {
        match self.kind {
            Kind::DepthStencil { depth: Some(_), stencil: true } => 2,
            Kind::Planar { planes, .. } => planes,
            _ => 1,
        }
    }

    /// A plane's format, and the shifts that give its size.
    #[inline]
    pub fn plane(&'static self, plane: usize) -> (FormatRef, [u32; 2]) {
        match (self.kind, plane) {
            (Kind::DepthStencil { depth: Some(depth), .. }, 0) => (Format::of(depth), [0; 2]),
            (Kind::DepthStencil { .. }, _) => (Format::of(vk::Format::S8_UINT), [0; 2]),
            (Kind::Planar { luma, .. }, 0) => (Format::of(luma), [0; 2]),
            (Kind::Planar { chroma, shifts, .. }, _) => (Format::of(chroma), shifts),
            _ => (self, [0; 2]),
        }
    }

    /// If luma and chroma are sampled apart: from how many planes, and the shifts that give chroma's size.
    pub fn chroma(&self) -> Option<(usize, [u32; 2])> {
        match self.kind {
            Kind::Planar { planes, shifts, .. } => Some((planes, shifts)),
            Kind::Interleaved { .. } => Some((2, [1, 0])),
            _ => None,
        }
    }

    /// What a plane's texels are to a shader.
    pub fn sampled_plane(&'static self, plane: usize) -> FormatRef {
        match self.kind {
            Kind::Interleaved { pixel, block, .. } => Format::of(if plane == 0 { pixel } else { block }),
            Kind::Compressed { decoded, .. } => Format::of(decoded),
            _ => self.plane(plane).0,
        }
    }

    /// The planes that hold these aspects.
    pub fn planes_of(&self, aspects: vk::ImageAspectFlags) -> impl Iterator<Item = usize> + use<> {
        use vk::ImageAspectFlags as Aspect;
        let held = match self.kind {
            Kind::DepthStencil { depth: None, .. } => &[Aspect::STENCIL][..],
            Kind::DepthStencil { stencil, .. } => &[Aspect::DEPTH, Aspect::STENCIL][..1 + usize::from(stencil)],
            Kind::Planar { planes, .. } => &[Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2][..planes],
            _ => &[Aspect::COLOR],
        };
        let whole = aspects.contains(Aspect::COLOR);
        (0..held.len()).filter(move |&plane| whole || aspects.contains(held[plane]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_layouts() {
        let layout = |format| Format::of(format).channels.map(|channel| channel.map(|c| (c.shift, c.bits)));
        assert_eq!(layout(vk::Format::B8G8R8A8_SRGB), [Some((16, 8)), Some((8, 8)), Some((0, 8)), Some((24, 8))]);
        assert_eq!(layout(vk::Format::R5G6B5_UNORM_PACK16), [Some((11, 5)), Some((5, 6)), Some((0, 5)), None]);
        assert_eq!(layout(vk::Format::R10X6G10X6_UNORM_2PACK16), [Some((6, 10)), Some((22, 10)), None, None]);
        assert_eq!(layout(vk::Format::X8_D24_UNORM_PACK32), [Some((0, 24)), None, None, None]);
    }

    #[test]
    fn every_format_is_found() {
        table::NAMES
            .iter()
            .for_each(|&(format, _)| assert_eq!(table::NAMES[Format::of(format).number as usize].0, format));
    }
}
