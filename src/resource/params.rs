//! The parameters of a descriptor: all that changes the code that reads it, and no address, extent or identity.
//!
//! They travel as packed bits. Bits that decode to nothing count as a null descriptor.

use super::Tiling;
use crate::format::{Format, FormatRef};
use strum::VariantArray;

/// Takes fields from the low end of a word.
struct Fields(u64);

impl Fields {
    fn take(&mut self, bits: u32) -> usize {
        let field = self.0 & ((1 << bits) - 1);
        self.0 >>= bits;
        field as usize
    }

    fn flag(&mut self) -> bool {
        self.take(1) != 0
    }

    fn one_of<T: Copy>(&mut self, bits: u32, all: &[T]) -> Option<T> {
        all.get(self.take(bits)).copied()
    }
}

/// Packs values with their widths, the first at the low end.
fn pack(fields: &[(u32, u32)]) -> u64 {
    fields.iter().rev().fold(0, |word, &(value, bits)| word << bits | u64::from(value))
}

/// Marks bits as parameters, which stray bytes are unlikely to imitate.
const TAG: u32 = 0x5b;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ViewKind {
    Image,
    Buffer,
}

/// Where a component of a view comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, VariantArray)]
pub enum Source {
    R,
    G,
    B,
    A,
    Zero,
    One,
}

impl Source {
    pub const IDENTITY: [Source; 4] = [Source::R, Source::G, Source::B, Source::A];
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Ycbcr {
    /// A `VkSamplerYcbcrModelConversion`.
    pub model: u32,
    pub narrow: bool,
    pub cosited: [bool; 2],
    pub linear: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ImageParams {
    pub kind: ViewKind,
    pub format: FormatRef,
    pub swizzle: [Source; 4],
    pub mips: bool,
    pub samples: u32,
    pub has_min_lod: bool,
    pub ycbcr: Option<Ycbcr>,
    pub tiling: Tiling,
    /// Whether texels lie 2 GiB or more from the start of their plane.
    pub is_large: bool,
}

impl ImageParams {
    pub fn plain(kind: ViewKind, format: FormatRef) -> ImageParams {
        ImageParams {
            kind,
            format,
            swizzle: Source::IDENTITY,
            mips: false,
            samples: 1,
            has_min_lod: false,
            ycbcr: None,
            tiling: Tiling::Rows,
            is_large: false,
        }
    }

    pub fn pack(self) -> u64 {
        let ([r, g, b, a], ycbcr) = (self.swizzle.map(|source| (source as u32, 3)), self.ycbcr.unwrap_or_default());
        let [mips, min_lod, converts, narrow, x, y, linear] = [
            self.mips,
            self.has_min_lod,
            self.ycbcr.is_some(),
            ycbcr.narrow,
            ycbcr.cosited[0],
            ycbcr.cosited[1],
            ycbcr.linear,
        ]
        .map(|flag| (flag.into(), 1));
        let (kind, format, samples) = ((self.kind as u32, 1), (self.format.number, 9), (self.samples.ilog2(), 2));
        pack(&[
            (TAG, 7),
            kind,
            format,
            r,
            g,
            b,
            a,
            mips,
            samples,
            min_lod,
            converts,
            (ycbcr.model, 3),
            narrow,
            x,
            y,
            linear,
            (self.tiling as u32, 2),
            (self.is_large.into(), 1),
        ])
    }

    pub fn unpack(bits: u64) -> Option<ImageParams> {
        let mut fields = Fields(bits);
        let tagged = fields.take(7) == TAG as usize;
        let kind = fields.one_of(1, &[ViewKind::Image, ViewKind::Buffer])?;
        let format = Format::numbered(fields.take(9) as u32)?;
        let [r, g, b, a] = [(); 4].map(|()| fields.one_of(3, Source::VARIANTS));
        let (mips, samples, has_min_lod, converts) = (fields.flag(), 1 << fields.take(2), fields.flag(), fields.flag());
        let (model, narrow) = (fields.take(3) as u32, fields.flag());
        let ycbcr = Ycbcr { model, narrow, cosited: [fields.flag(), fields.flag()], linear: fields.flag() };
        let (ycbcr, tiling) = (converts.then_some(ycbcr), fields.one_of(2, Tiling::VARIANTS)?);
        let (swizzle, is_large) = ([r?, g?, b?, a?], fields.flag());
        let params = ImageParams { kind, format, swizzle, mips, samples, has_min_lod, ycbcr, tiling, is_large };
        (tagged && fields.0 == 0).then_some(params)
    }
}

/// In the order of `VkSamplerAddressMode`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default, VariantArray)]
pub enum AddressMode {
    Repeat,
    MirroredRepeat,
    #[default]
    ClampToEdge,
    ClampToBorder,
    MirrorClampToEdge,
}

/// In the order of `VkSamplerReductionMode`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default, VariantArray)]
pub enum Reduction {
    #[default]
    Average,
    Min,
    Max,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct SamplerParams {
    pub mag_linear: bool,
    pub min_linear: bool,
    pub mip_linear: bool,
    pub address: [AddressMode; 3],
    /// A `VkCompareOp`.
    pub compare: u32,
    pub unnormalized: bool,
    pub reduction: Reduction,
    /// The most taps along the footprint, up to 16. Zero and one mean isotropic.
    pub anisotropy: u32,
    pub non_seamless: bool,
}

impl SamplerParams {
    pub fn pack(self) -> u32 {
        let [u, v, w] = self.address.map(|mode| (mode as u32, 3));
        let [mag, min, mip, unnormalized, non_seamless] =
            [self.mag_linear, self.min_linear, self.mip_linear, self.unnormalized, self.non_seamless]
                .map(|flag| (flag.into(), 1));
        let (compare, reduction, anisotropy) = ((self.compare, 3), (self.reduction as u32, 2), (self.anisotropy, 5));
        pack(&[(TAG, 7), mag, min, mip, u, v, w, compare, unnormalized, reduction, anisotropy, non_seamless]) as u32
    }

    pub fn unpack(bits: u32) -> Option<SamplerParams> {
        let mut fields = Fields(bits.into());
        (fields.take(7) == TAG as usize).then_some(())?;
        Some(SamplerParams {
            mag_linear: fields.flag(),
            min_linear: fields.flag(),
            mip_linear: fields.flag(),
            address: [
                fields.one_of(3, AddressMode::VARIANTS)?,
                fields.one_of(3, AddressMode::VARIANTS)?,
                fields.one_of(3, AddressMode::VARIANTS)?,
            ],
            compare: fields.take(3) as u32,
            unnormalized: fields.flag(),
            reduction: fields.one_of(2, Reduction::VARIANTS)?,
            anisotropy: fields.take(5) as u32,
            non_seamless: fields.flag(),
        })
    }
}
