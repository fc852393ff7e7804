//! Texel formats. Layout, features, packing and unpacking all derive from one table.
//!
//! `table` lists the formats, `names` reads each one's layout from its name on first use, and `features` says what each
//! is good for. A *plane* is a part of an image with a format and a size of its own: depth, stencil, luma or chroma.
#![forbid(unsafe_code)]

mod astc;
mod compressed;
mod features;
mod names;
mod table;
mod unpack;

pub use compressed::Codec;

use ash::vk;
use std::sync::OnceLock;

/// What the stored bits of a component mean.
#[derive(Clone, Copy, PartialEq, Eq, Debug, strum::EnumString)]
#[strum(serialize_all = "UPPERCASE")]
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

impl Format {
    pub fn get(format: vk::Format) -> Option<FormatRef> {
        let earliest = table::earliest_place(format);
        let further = table::NAMES[earliest..].iter().position(|&(known, _)| known == format)?;
        Format::numbered((earliest + further) as u32)
    }

    /// A format that is known to be in the table.
    pub fn of(format: vk::Format) -> FormatRef {
        Format::get(format).expect("the format is in the table")
    }

    pub fn numbered(number: u32) -> Option<FormatRef> {
        let format = FORMATS.get(number as usize)?;
        Some(format.get_or_init(|| names::parse(number, table::NAMES[number as usize].1)))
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
            Kind::DepthStencil { stencil: false, .. } => &[Aspect::DEPTH],
            Kind::DepthStencil { .. } => &[Aspect::DEPTH, Aspect::STENCIL],
            Kind::Planar { planes, .. } => &[Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2][..planes],
            _ => &[Aspect::COLOR],
        };
        let names_all_planes = aspects.contains(Aspect::COLOR);
        (0..held.len()).filter(move |&plane| names_all_planes || aspects.contains(held[plane]))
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
        for &(format, name) in table::NAMES {
            assert_eq!(Format::of(format).name(), name);
        }
    }
}
