//! The parameters of a descriptor: all that changes the code that reads it, and no address, extent or identity.
//!
//! They travel as packed bits. Bits that decode to nothing count as a null descriptor.

use super::Tiling;
use crate::format::{Format, FormatRef};
use strum::VariantArray;

/// Puts fields into a word, the first at the low end.
#[derive(Default)]
struct Packer {
    word: u64,
    used_bits: u32,
}

impl Packer {
    fn put(&mut self, bits: u32, value: u32) {
        self.word |= u64::from(value) << self.used_bits;
        self.used_bits += bits;
    }

    fn flag(&mut self, flag: bool) {
        self.put(1, flag.into());
    }
}

/// Takes fields from a word, in the order that a `Packer` put them.
struct Unpacker {
    rest: u64,
}

impl Unpacker {
    fn take(&mut self, bits: u32) -> u32 {
        let field = self.rest & ((1 << bits) - 1);
        self.rest >>= bits;
        field as u32
    }

    fn flag(&mut self) -> bool {
        self.take(1) != 0
    }

    fn variant<T: VariantArray + Copy>(&mut self, bits: u32) -> Option<T> {
        T::VARIANTS.get(self.take(bits) as usize).copied()
    }
}

// The widths of the fields.
const TAG_BITS: u32 = 7;
const KIND_BITS: u32 = 1;
const FORMAT_BITS: u32 = 9;
const SOURCE_BITS: u32 = 3;
const SAMPLE_LOGARITHM_BITS: u32 = 2;
const MODEL_BITS: u32 = 3;
const TILING_BITS: u32 = 2;
const ADDRESS_MODE_BITS: u32 = 3;
const COMPARE_BITS: u32 = 3;
const REDUCTION_BITS: u32 = 2;
const ANISOTROPY_BITS: u32 = 5;

/// Marks bits as parameters, which stray bytes are unlikely to imitate.
const TAG: u32 = 0x5b;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, VariantArray)]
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

impl Ycbcr {
    fn pack(self, fields: &mut Packer) {
        fields.put(MODEL_BITS, self.model);
        fields.flag(self.narrow);
        fields.flag(self.cosited[0]);
        fields.flag(self.cosited[1]);
        fields.flag(self.linear);
    }

    fn unpack(fields: &mut Unpacker) -> Ycbcr {
        Ycbcr {
            model: fields.take(MODEL_BITS),
            narrow: fields.flag(),
            cosited: [fields.flag(), fields.flag()],
            linear: fields.flag(),
        }
    }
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
    /// Whether texels may lie in holes.
    pub has_holes: bool,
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
            has_holes: false,
        }
    }

    pub fn pack(self) -> u64 {
        let mut fields = Packer::default();
        fields.put(TAG_BITS, TAG);
        fields.put(KIND_BITS, self.kind as u32);
        fields.put(FORMAT_BITS, self.format.number);
        for source in self.swizzle {
            fields.put(SOURCE_BITS, source as u32);
        }
        fields.flag(self.mips);
        fields.put(SAMPLE_LOGARITHM_BITS, self.samples.ilog2());
        fields.flag(self.has_min_lod);
        fields.flag(self.ycbcr.is_some());
        self.ycbcr.unwrap_or_default().pack(&mut fields);
        fields.put(TILING_BITS, self.tiling as u32);
        fields.flag(self.is_large);
        fields.flag(self.has_holes);
        fields.word
    }

    pub fn unpack(bits: u64) -> Option<ImageParams> {
        let mut fields = Unpacker { rest: bits };
        if fields.take(TAG_BITS) != TAG {
            return None;
        }
        let params = ImageParams {
            kind: fields.variant(KIND_BITS)?,
            format: Format::numbered(fields.take(FORMAT_BITS))?,
            swizzle: [
                fields.variant(SOURCE_BITS)?,
                fields.variant(SOURCE_BITS)?,
                fields.variant(SOURCE_BITS)?,
                fields.variant(SOURCE_BITS)?,
            ],
            mips: fields.flag(),
            samples: 1 << fields.take(SAMPLE_LOGARITHM_BITS),
            has_min_lod: fields.flag(),
            ycbcr: fields.flag().then_some(Ycbcr::unpack(&mut fields)),
            tiling: fields.variant(TILING_BITS)?,
            is_large: fields.flag(),
            has_holes: fields.flag(),
        };
        (fields.rest == 0).then_some(params)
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
        let mut fields = Packer::default();
        fields.put(TAG_BITS, TAG);
        fields.flag(self.mag_linear);
        fields.flag(self.min_linear);
        fields.flag(self.mip_linear);
        for mode in self.address {
            fields.put(ADDRESS_MODE_BITS, mode as u32);
        }
        fields.put(COMPARE_BITS, self.compare);
        fields.flag(self.unnormalized);
        fields.put(REDUCTION_BITS, self.reduction as u32);
        fields.put(ANISOTROPY_BITS, self.anisotropy);
        fields.flag(self.non_seamless);
        fields.word as u32
    }

    pub fn unpack(bits: u32) -> Option<SamplerParams> {
        let mut fields = Unpacker { rest: bits.into() };
        if fields.take(TAG_BITS) != TAG {
            return None;
        }
        Some(SamplerParams {
            mag_linear: fields.flag(),
            min_linear: fields.flag(),
            mip_linear: fields.flag(),
            address: [
                fields.variant(ADDRESS_MODE_BITS)?,
                fields.variant(ADDRESS_MODE_BITS)?,
                fields.variant(ADDRESS_MODE_BITS)?,
            ],
            compare: fields.take(COMPARE_BITS),
            unnormalized: fields.flag(),
            reduction: fields.variant(REDUCTION_BITS)?,
            anisotropy: fields.take(ANISOTROPY_BITS),
            non_seamless: fields.flag(),
        })
    }
}
