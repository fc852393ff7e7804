//! Instructions on vector registers. The constants have the names of Intel's manual, and AVX-512 has them all unless they
//! say otherwise.

use super::encode::{Elements, Map, Prefix, Vex};
use super::operand::{Address, Extension, Gpr, Operand, Register, Vector};
use super::{Assembler, Shift};

/// The assembler's own register, for a repeated word that an instruction cannot read as such.
pub const SPREAD: Vector = Vector(31);

/// An instruction with a result and one source.
#[derive(Clone, Copy)]
pub struct OneSource(pub(super) Vex);

/// An instruction with a result and two sources.
#[derive(Clone, Copy)]
pub struct TwoSources(pub(super) Vex);

/// An instruction that compares two sources. AVX2 gives its answer in a vector, and AVX-512 in a mask.
#[derive(Clone, Copy)]
pub struct Comparison(pub(super) Vex);

macro_rules! instructions {
    ($kind:ident, $list:ident: $($name:ident = $prefix:ident $map:ident $opcode:literal $elements:expr),* $(,)?) => {
        $(pub const $name: $kind = {
            use Elements::*;
            $kind(Vex::new(Prefix::$prefix, Map::$map, $opcode).on($elements))
        };)*
        #[cfg(test)]
        pub(super) const $list: &[(&str, $kind)] = &[$((stringify!($name), $name)),*];
    };
}

instructions! { OneSource, ONE_SOURCE:
    VMOVUPS = None X0F 0x10 Plain, VSQRTPS = None X0F 0x51 Words, VSQRTPD = X66 X0F 0x51 Quadwords,
    VCVTDQ2PS = None X0F 0x5b Words, VCVTPS2DQ = X66 X0F 0x5b Words, VCVTTPS2DQ = XF3 X0F 0x5b Words,
    VCVTDQ2PD = XF3 X0F 0xe6 HalfVector, VCVTTPD2DQ = X66 X0F 0xe6 Quadwords,
    VCVTPS2PD = None X0F 0x5a HalfVector, VCVTPD2PS = X66 X0F 0x5a Quadwords, VCVTPH2PS = X66 X0F38 0x13 HalfVector,
    VPMOVZXBD = X66 X0F38 0x31 QuarterVector, VPMOVZXWD = X66 X0F38 0x33 HalfVector,
    VPBROADCASTB = X66 X0F38 0x78 Bytes(1), VPBROADCASTW = X66 X0F38 0x79 Bytes(2),
    VPBROADCASTD = X66 X0F38 0x58 Bytes(4), VPBROADCASTQ = X66 X0F38 0x59 Bytes(8),
}

instructions! { TwoSources, TWO_SOURCES:
    VADDPS = None X0F 0x58 Words, VSUBPS = None X0F 0x5c Words,
    VMULPS = None X0F 0x59 Words, VDIVPS = None X0F 0x5e Words,
    VADDPD = X66 X0F 0x58 Quadwords, VSUBPD = X66 X0F 0x5c Quadwords,
    VMULPD = X66 X0F 0x59 Quadwords, VDIVPD = X66 X0F 0x5e Quadwords,
    VMINPS = None X0F 0x5d Words, VMAXPS = None X0F 0x5f Words,
    VUNPCKLPS = None X0F 0x14 Words, VUNPCKHPS = None X0F 0x15 Words,
    VPADDD = X66 X0F 0xfe Words, VPSUBD = X66 X0F 0xfa Words,
    VPMULLD = X66 X0F38 0x40 Words, VPMULUDQ = X66 X0F 0xf4 Quadwords,
    VPMADDWD = X66 X0F 0xf5 Plain,
    VPAND = X66 X0F 0xdb Words, VPANDN = X66 X0F 0xdf Words, VPOR = X66 X0F 0xeb Words, VPXOR = X66 X0F 0xef Words,
    VPMINSD = X66 X0F38 0x39 Words, VPMINUD = X66 X0F38 0x3b Words,
    VPMAXSD = X66 X0F38 0x3d Words, VPMAXUD = X66 X0F38 0x3f Words,
    VPSLLVD = X66 X0F38 0x47 Words, VPSRLVD = X66 X0F38 0x45 Words, VPSRAVD = X66 X0F38 0x46 Words,
    VPSHUFB = X66 X0F38 0x00 Plain, VPERMD = X66 X0F38 0x36 Words,
    VFMADD132PS = X66 X0F38 0x98 Words, VFMADD213PS = X66 X0F38 0xa8 Words, VFMADD231PS = X66 X0F38 0xb8 Words,
}

instructions! { Comparison, COMPARISONS: VPCMPEQD = X66 X0F 0x76 Words, VPCMPGTD = X66 X0F 0x66 Words }

const ONE_WORD: Elements = Elements::Bytes(4);
const GROUP: Elements = Elements::Bytes(16);

/// Of the lowest lane only.
pub const VADDSS: TwoSources = TwoSources(Vex::new(Prefix::XF3, Map::X0F, 0x58).short().on(ONE_WORD));
/// Compares the lowest lanes of the result register and the source, and sets only the flags.
pub const VUCOMISS: OneSource = OneSource(Vex::new(Prefix::None, Map::X0F, 0x2e).short().on(ONE_WORD));
/// Loads the lowest lane, and clears the rest. AVX2 only.
pub const VMOVSS: OneSource = OneSource(Vex::new(Prefix::XF3, Map::X0F, 0x10).short().on(ONE_WORD));
/// Loads the lowest quadword, and clears the rest. AVX2 only.
pub const VMOVQ: OneSource = OneSource(Vex::new(Prefix::XF3, Map::X0F, 0x7e).short().on(Elements::Bytes(8)));
/// The first source's lowest quadword, and above it the one in memory. AVX2 only.
pub const VMOVHPS: TwoSources = TwoSources(Vex::new(Prefix::None, Map::X0F, 0x16).short().on(Elements::Bytes(8)));
/// The upper groups of both sources. AVX2 only.
pub const UPPER_GROUPS: TwoSources = TwoSources(Vex::new(Prefix::X66, Map::X0F3A, 0x06).with(0x31));
/// Sets only the flags: equal, if the result register and the source have no bit in common. AVX2 only.
pub const VPTEST: OneSource = OneSource(Vex::new(Prefix::X66, Map::X0F38, 0x17));
/// Loads the lanes in which the first source is negative, and touches no memory for the others. AVX2 only.
pub const VPMASKMOVD: TwoSources = TwoSources(Vex::new(Prefix::X66, Map::X0F38, 0x8c));
pub(super) const STORE: Vex = Vex::new(Prefix::None, Map::X0F, 0x11).on(Elements::Plain);

/// By its immediate byte, which also suppresses exceptions.
#[derive(Clone, Copy)]
pub enum Rounding {
    Nearest = 8,
    Down,
    Up,
    TowardZero,
}

/// By its immediate byte. All but `Unordered` are false for a NaN.
#[derive(Clone, Copy)]
pub enum Predicate {
    Equal = 0,
    Less = 1,
    LessOrEqual = 2,
    Unordered = 3,
    GreaterOrEqual = 13,
    Greater = 14,
}

/// The immediate byte that picks four of four elements.
const fn selector([first, second, third, fourth]: [u8; 4]) -> u8 {
    first | second << 2 | third << 4 | fourth << 6
}

pub const fn vroundps(rounding: Rounding) -> OneSource {
    OneSource(Vex::new(Prefix::X66, Map::X0F3A, 0x08).with(rounding as u8))
}

pub const fn vroundpd(rounding: Rounding) -> OneSource {
    OneSource(Vex::new(Prefix::X66, Map::X0F3A, 0x09).on(Elements::Quadwords).with(rounding as u8))
}

/// `control` has two bits for each lane of a group.
pub const fn vpshufd(control: u8) -> OneSource {
    OneSource(Vex::new(Prefix::X66, Map::X0F, 0x70).with(control))
}

/// Picks quadwords from the whole source. AVX2 only.
pub const fn vpermq(quadwords: [u8; 4]) -> OneSource {
    OneSource(Vex { w: true, ..Vex::new(Prefix::X66, Map::X0F3A, 0x00) }.with(selector(quadwords)))
}

pub const fn vcmpps(predicate: Predicate) -> Comparison {
    Comparison(Vex::new(Prefix::None, Map::X0F, 0xc2).with(predicate as u8))
}

pub const fn vcmppd(predicate: Predicate) -> Comparison {
    Comparison(Vex::new(Prefix::X66, Map::X0F, 0xc2).on(Elements::Quadwords).with(predicate as u8))
}

/// The first source, with the lowest group of the second in the place of this group.
pub const fn insert_group(group: usize) -> TwoSources {
    TwoSources(Vex::new(Prefix::X66, Map::X0F3A, 0x18).on(GROUP).with(group as u8))
}

/// In each group, picks two lanes of the first source and then two of the second.
pub const fn vshufps(lanes: [u8; 4]) -> TwoSources {
    TwoSources(Vex::new(Prefix::None, Map::X0F, 0xc6).with(selector(lanes)))
}

pub const EVEN_LANES: TwoSources = vshufps([0, 2, 0, 2]);
pub const ODD_LANES: TwoSources = vshufps([1, 3, 1, 3]);

/// Takes the second source in the lanes whose bit is set. AVX2 only.
pub const fn vpblendd(lanes: u8) -> TwoSources {
    TwoSources(Vex::new(Prefix::X66, Map::X0F3A, 0x02).with(lanes))
}

/// The first source's lowest group, with 1, 2 or 4 bytes from memory at the start of a lane. AVX2 only.
pub const fn insert_in_lane(bytes: u8, lane: u8) -> TwoSources {
    let (map, opcode, place) = match bytes {
        1 => (Map::X0F3A, 0x20, 4 * lane),
        2 => (Map::X0F, 0xc4, 2 * lane),
        _ => (Map::X0F3A, 0x21, lane << 4),
    };
    TwoSources(Vex::new(Prefix::X66, map, opcode).short().on(Elements::Bytes(bytes)).with(place))
}

/// Takes the second source in the lanes in which `mask` is negative. AVX2 only.
pub const fn vblendvps(mask: Vector) -> TwoSources {
    TwoSources(Vex::new(Prefix::X66, Map::X0F3A, 0x4a).with(mask.0 << 4))
}

impl Comparison {
    /// AVX2's form.
    pub const fn into_vector(self) -> TwoSources {
        TwoSources(self.0)
    }
}

impl TwoSources {
    /// The variant of a fused multiply-add that negates its product, its addend, or both.
    pub const fn negating(self, product: bool, addend: bool) -> TwoSources {
        let step = if product { 4 } else { 0 } + if addend { 2 } else { 0 };
        TwoSources(Vex { opcode: self.0.opcode + step, ..self.0 })
    }
}

pub(super) fn rm(operand: impl Into<Operand<Vector>>) -> Operand<u8> {
    operand.into().map(Vector::number)
}

/// The opcode extension of a shift of lanes by an immediate count.
fn shift_extension(shift: Shift) -> u8 {
    match shift {
        Shift::Left => 6,
        Shift::Right => 2,
        Shift::ArithmeticRight => 4,
    }
}

impl Assembler {
    /// The operand in a form that the instruction can read.
    pub(super) fn readable(&mut self, op: Vex, source: impl Into<Operand<Vector>>) -> Operand<u8> {
        match source.into() {
            repeated @ Operand::Repeated(_) if op.elements != Elements::Words => {
                self.load_vector(SPREAD, repeated);
                rm(SPREAD)
            }
            source => rm(source),
        }
    }

    pub fn unary(&mut self, op: OneSource, result: Vector, source: impl Into<Operand<Vector>>) {
        let source = self.readable(op.0, source);
        self.either_prefix(op.0, result.0, 0, source);
    }

    pub fn binary(&mut self, op: TwoSources, result: Vector, first: Vector, second: impl Into<Operand<Vector>>) {
        let second = self.readable(op.0, second);
        self.either_prefix(op.0, result.0, first.0, second);
    }

    /// Does nothing if the register is the source.
    pub fn load_vector(&mut self, register: Vector, source: impl Into<Operand<Vector>>) {
        match source.into() {
            Operand::Repeated(word) => self.unary(VPBROADCASTD, register, word),
            source if source != register.into() => self.unary(VMOVUPS, register, source),
            _ => {}
        }
    }

    pub fn store_vector(&mut self, target: Address, register: Vector) {
        self.either_prefix(STORE, register.0, 0, rm(target));
    }

    /// Loads four lanes. Group 0 must come first, since it clears the others.
    pub fn load_group(&mut self, register: Vector, group: usize, source: Address) {
        match group {
            0 => self.either_prefix(VMOVUPS.0.short(), register.0, 0, rm(source)),
            _ => self.binary(insert_group(group), register, register, source),
        }
    }

    pub fn store_group(&mut self, target: Address, register: Vector, group: usize) {
        let extract = Vex::new(Prefix::X66, Map::X0F3A, 0x19).on(GROUP).with(group as u8);
        self.either_prefix(if group == 0 { STORE.short() } else { extract }, register.0, 0, rm(target));
    }

    /// The opcode of an instruction on the upper half of a vector, given that of AVX2's.
    fn on_upper_half(&self, opcode: u8) -> Vex {
        let step = if self.extension == Extension::Avx512 { 2 } else { 0 };
        Vex::new(Prefix::X66, Map::X0F3A, opcode + step).on(Elements::HalfVector).with(1)
    }

    /// `lower`, with the lower half of `upper` as its upper half.
    pub fn join_halves(&mut self, result: Vector, lower: Vector, upper: impl Into<Operand<Vector>>) {
        self.binary(TwoSources(self.on_upper_half(0x18)), result, lower, upper);
    }

    pub fn upper_half(&mut self, result: Vector, source: Vector) {
        self.either_prefix(self.on_upper_half(0x19), source.0, 0, rm(result));
    }

    pub fn store_lowest_quadword(&mut self, target: Address, register: Vector) {
        let op = Vex::new(Prefix::X66, Map::X0F, 0xd6).short().on(Elements::Bytes(8));
        self.either_prefix(op, register.0, 0, rm(target));
    }

    pub fn store_lowest_lane(&mut self, target: impl Into<Operand<Gpr>>, register: Vector) {
        let op = Vex::new(Prefix::X66, Map::X0F, 0x7e).short().on(ONE_WORD);
        self.either_prefix(op, register.0, 0, target.into().map(Gpr::number));
    }

    /// The other lanes become zero.
    pub fn load_lowest_lane(&mut self, register: Vector, source: Gpr) {
        self.either_prefix(Vex::new(Prefix::X66, Map::X0F, 0x6e).short(), register.0, 0, Operand::Register(source.0));
    }

    pub fn load_every_lane(&mut self, register: Vector, source: Gpr) {
        if self.extension == Extension::Avx512 {
            return self.either_prefix(
                Vex::new(Prefix::X66, Map::X0F38, 0x7c),
                register.0,
                0,
                Operand::Register(source.0),
            );
        }
        self.load_lowest_lane(register, source);
        self.unary(VPBROADCASTD, register, register);
    }

    /// One bit for each lane. AVX2 only.
    pub fn sign_bits(&mut self, result: Gpr, source: Vector) {
        self.vex(Vex::new(Prefix::None, Map::X0F, 0x50), result.0, 0, rm(source));
    }

    /// 16-bit floats in the lower half, rounded to the nearest.
    pub fn narrow_to_halves(&mut self, result: Vector, source: Vector) {
        self.either_prefix(Vex::new(Prefix::X66, Map::X0F3A, 0x1d).with(0), source.0, 0, rm(result));
    }

    pub fn shift_words(&mut self, shift: Shift, result: Vector, source: Vector, count: u8) {
        let op = Vex::new(Prefix::X66, Map::X0F, 0x72).with(count);
        self.either_prefix(op, shift_extension(shift), result.0, rm(source));
    }

    /// Moves the high byte of each 16 bits to their low one, and extends it by its sign.
    pub fn high_bytes(&mut self, result: Vector, source: Vector) {
        let op = Vex::new(Prefix::X66, Map::X0F, 0x71).on(Elements::Plain).with(8);
        self.either_prefix(op, shift_extension(Shift::ArithmeticRight), result.0, rm(source));
    }

    /// Moves the high word of each quadword to its low one.
    pub fn high_words(&mut self, result: Vector, source: Vector) {
        let op = Vex::new(Prefix::X66, Map::X0F, 0x73).on(Elements::Quadwords).with(32);
        self.either_prefix(op, shift_extension(Shift::Right), result.0, rm(source));
    }

    /// Spares code that was compiled without AVX the cost of keeping the upper halves.
    pub fn zero_upper_halves(&mut self) {
        self.bytes(&[0xc5, 0xf8, 0x77]);
    }
}
