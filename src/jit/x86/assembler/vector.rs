//! Instructions on vector registers: AVX2, FMA and F16C. The constants have the names of Intel's manual.

use super::encode::{Map, Prefix, Vex};
use super::operand::{Address, Gpr, Operand, Register, Ymm};
use super::{Assembler, Shift};

/// An instruction with a result and one source.
#[derive(Clone, Copy)]
pub struct OneSource(Vex);

/// An instruction with a result and two sources.
#[derive(Clone, Copy)]
pub struct TwoSources(Vex);

macro_rules! instructions {
    ($kind:ident, $list:ident: $($name:ident = $prefix:ident $map:ident $opcode:literal),* $(,)?) => {
        $(pub const $name: $kind = $kind(Vex::new(Prefix::$prefix, Map::$map, $opcode));)*
        #[cfg(test)]
        pub(super) const $list: &[(&str, $kind)] = &[$((stringify!($name), $name)),*];
    };
}

instructions! { OneSource, ONE_SOURCE:
    VMOVUPS = None X0F 0x10, VSQRTPS = None X0F 0x51, VSQRTPD = X66 X0F 0x51,
    VCVTDQ2PS = None X0F 0x5b, VCVTPS2DQ = X66 X0F 0x5b, VCVTTPS2DQ = XF3 X0F 0x5b,
    VCVTDQ2PD = XF3 X0F 0xe6, VCVTTPD2DQ = X66 X0F 0xe6, VCVTPS2PD = None X0F 0x5a, VCVTPD2PS = X66 X0F 0x5a,
    VCVTPH2PS = X66 X0F38 0x13, VPMOVZXBD = X66 X0F38 0x31, VPMOVZXWD = X66 X0F38 0x33,
    VPBROADCASTB = X66 X0F38 0x78, VPBROADCASTW = X66 X0F38 0x79,
    VPBROADCASTD = X66 X0F38 0x58, VPBROADCASTQ = X66 X0F38 0x59,
}

instructions! { TwoSources, TWO_SOURCES:
    VADDPS = None X0F 0x58, VSUBPS = None X0F 0x5c, VMULPS = None X0F 0x59, VDIVPS = None X0F 0x5e,
    VADDPD = X66 X0F 0x58, VSUBPD = X66 X0F 0x5c, VMULPD = X66 X0F 0x59, VDIVPD = X66 X0F 0x5e,
    VMINPS = None X0F 0x5d, VMAXPS = None X0F 0x5f, VUNPCKLPS = None X0F 0x14, VUNPCKHPS = None X0F 0x15,
    VPADDD = X66 X0F 0xfe, VPSUBD = X66 X0F 0xfa, VPMULLD = X66 X0F38 0x40, VPMULUDQ = X66 X0F 0xf4,
    VPAND = X66 X0F 0xdb, VPANDN = X66 X0F 0xdf, VPOR = X66 X0F 0xeb, VPXOR = X66 X0F 0xef,
    VPCMPEQD = X66 X0F 0x76, VPCMPGTD = X66 X0F 0x66,
    VPMINSD = X66 X0F38 0x39, VPMINUD = X66 X0F38 0x3b, VPMAXSD = X66 X0F38 0x3d, VPMAXUD = X66 X0F38 0x3f,
    VPSLLVD = X66 X0F38 0x47, VPSRLVD = X66 X0F38 0x45, VPSRAVD = X66 X0F38 0x46,
    VPSHUFB = X66 X0F38 0x00, VPERMD = X66 X0F38 0x36,
    VFMADD132PS = X66 X0F38 0x98, VFMADD213PS = X66 X0F38 0xa8, VFMADD231PS = X66 X0F38 0xb8,
}

/// Of the lowest lane only.
pub const VADDSS: TwoSources = TwoSources(Vex::new(Prefix::XF3, Map::X0F, 0x58).short());
/// Compares the lowest lanes of the result register and the source, and sets only the flags.
pub const VUCOMISS: OneSource = OneSource(Vex::new(Prefix::None, Map::X0F, 0x2e).short());
/// The first source, with the lower half of the second as its upper half.
pub const INSERT_UPPER_HALF: TwoSources = TwoSources(Vex::new(Prefix::X66, Map::X0F3A, 0x18).with(1));
/// Loads the lanes in which the first source is negative, and touches no memory for the others.
pub const VPMASKMOVD: TwoSources = TwoSources(Vex::new(Prefix::X66, Map::X0F38, 0x8c));
const STORE: Vex = Vex::new(Prefix::None, Map::X0F, 0x11);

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
    OneSource(Vex::new(Prefix::X66, Map::X0F3A, 0x09).with(rounding as u8))
}

/// `control` has two bits for each lane of a half.
pub const fn vpshufd(control: u8) -> OneSource {
    OneSource(Vex::new(Prefix::X66, Map::X0F, 0x70).with(control))
}

/// Picks quadwords from the whole source.
pub const fn vpermq(quadwords: [u8; 4]) -> OneSource {
    OneSource(Vex { w: true, ..Vex::new(Prefix::X66, Map::X0F3A, 0x00) }.with(selector(quadwords)))
}

pub const fn vcmpps(predicate: Predicate) -> TwoSources {
    TwoSources(Vex::new(Prefix::None, Map::X0F, 0xc2).with(predicate as u8))
}

pub const fn vcmppd(predicate: Predicate) -> TwoSources {
    TwoSources(Vex::new(Prefix::X66, Map::X0F, 0xc2).with(predicate as u8))
}

/// In each half, picks two lanes of the first source and then two of the second.
pub const fn vshufps(lanes: [u8; 4]) -> TwoSources {
    TwoSources(Vex::new(Prefix::None, Map::X0F, 0xc6).with(selector(lanes)))
}

pub const EVEN_LANES: TwoSources = vshufps([0, 2, 0, 2]);
pub const ODD_LANES: TwoSources = vshufps([1, 3, 1, 3]);

/// Takes the second source in the lanes whose bit is set.
pub const fn vpblendd(lanes: u8) -> TwoSources {
    TwoSources(Vex::new(Prefix::X66, Map::X0F3A, 0x02).with(lanes))
}

/// Takes the second source in the lanes in which `mask` is negative.
pub const fn vblendvps(mask: Ymm) -> TwoSources {
    TwoSources(Vex::new(Prefix::X66, Map::X0F3A, 0x4a).with(mask.0 << 4))
}

impl TwoSources {
    /// The variant of a fused multiply-add that negates its product, its addend, or both.
    pub const fn negating(self, product: bool, addend: bool) -> TwoSources {
        let step = if product { 4 } else { 0 } + if addend { 2 } else { 0 };
        TwoSources(Vex { opcode: self.0.opcode + step, ..self.0 })
    }
}

fn rm(operand: impl Into<Operand<Ymm>>) -> Operand<u8> {
    operand.into().map(Ymm::number)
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
    pub fn unary(&mut self, op: OneSource, result: Ymm, source: impl Into<Operand<Ymm>>) {
        self.vex(op.0, result.0, 0, rm(source));
    }

    pub fn binary(&mut self, op: TwoSources, result: Ymm, first: Ymm, second: impl Into<Operand<Ymm>>) {
        self.vex(op.0, result.0, first.0, rm(second));
    }

    /// Does nothing if the register is the source.
    pub fn load_vector(&mut self, register: Ymm, source: impl Into<Operand<Ymm>>) {
        let source = source.into();
        if source != register.into() {
            self.unary(VMOVUPS, register, source);
        }
    }

    pub fn load_lower_half(&mut self, register: Ymm, source: Address) {
        self.vex(VMOVUPS.0.short(), register.0, 0, rm(source));
    }

    pub fn store_vector(&mut self, target: Address, register: Ymm) {
        self.vex(STORE, register.0, 0, rm(target));
    }

    pub fn store_lower_half(&mut self, target: Address, register: Ymm) {
        self.vex(STORE.short(), register.0, 0, rm(target));
    }

    pub fn store_upper_half(&mut self, target: impl Into<Operand<Ymm>>, register: Ymm) {
        self.vex(Vex::new(Prefix::X66, Map::X0F3A, 0x19).with(1), register.0, 0, rm(target));
    }

    pub fn store_lowest_quadword(&mut self, target: Address, register: Ymm) {
        self.vex(Vex::new(Prefix::X66, Map::X0F, 0xd6).short(), register.0, 0, rm(target));
    }

    pub fn store_lowest_lane(&mut self, target: impl Into<Operand<Gpr>>, register: Ymm) {
        self.vex(Vex::new(Prefix::X66, Map::X0F, 0x7e).short(), register.0, 0, target.into().map(Gpr::number));
    }

    /// The other lanes become zero.
    pub fn load_lowest_lane(&mut self, register: Ymm, source: Gpr) {
        self.vex(Vex::new(Prefix::X66, Map::X0F, 0x6e).short(), register.0, 0, Operand::Register(source.0));
    }

    /// One bit for each lane.
    pub fn sign_bits(&mut self, result: Gpr, source: Ymm) {
        self.vex(Vex::new(Prefix::None, Map::X0F, 0x50), result.0, 0, rm(source));
    }

    /// Eight 16-bit floats in the lower half, rounded to the nearest.
    pub fn narrow_to_halves(&mut self, result: Ymm, source: Ymm) {
        self.vex(Vex::new(Prefix::X66, Map::X0F3A, 0x1d).with(0), source.0, 0, rm(result));
    }

    pub fn shift_words(&mut self, shift: Shift, result: Ymm, source: Ymm, count: u8) {
        self.vex(Vex::new(Prefix::X66, Map::X0F, 0x72).with(count), shift_extension(shift), result.0, rm(source));
    }

    /// Moves the high word of each quadword to its low one.
    pub fn high_words(&mut self, result: Ymm, source: Ymm) {
        self.vex(Vex::new(Prefix::X66, Map::X0F, 0x73).with(32), shift_extension(Shift::Right), result.0, rm(source));
    }

    /// Spares code that was compiled without AVX the cost of keeping the upper halves.
    pub fn zero_upper_halves(&mut self) {
        self.bytes(&[0xc5, 0xf8, 0x77]);
    }
}
