//! The few x86-64 encodings that the generator needs, with labels, a cold section and a pool of constants.

use rustc_hash::FxHashMap;

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RBP: u8 = 5;
pub const RSI: u8 = 6;
pub const RDI: u8 = 7;

/// The register or memory operand of an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rm {
    Reg(u8),
    /// `index` is a register and the logarithm of its scale.
    Mem {
        base: u8,
        index: Option<(u8, u8)>,
        displacement: i32,
    },
    /// A byte offset into the pool.
    Pool(u32),
}

impl Rm {
    pub fn at(base: u8, displacement: i32) -> Rm {
        Rm::Mem { base, index: None, displacement }
    }

    pub fn frame(offset: u32) -> Rm {
        Rm::at(RBP, offset as i32)
    }

    pub fn plus(self, bytes: i32) -> Rm {
        match self {
            Rm::Mem { base, index, displacement } => Rm::Mem { base, index, displacement: displacement + bytes },
            Rm::Pool(offset) => Rm::Pool(offset + bytes as u32),
            Rm::Reg(_) => unreachable!("a register has no address"),
        }
    }

    pub fn indexed(self, register: u8, shift: u8) -> Rm {
        let Rm::Mem { base, displacement, .. } = self else { unreachable!("only based addresses take an index") };
        Rm::Mem { base, index: Some((register, shift)), displacement }
    }

    /// The X and B bits of a prefix.
    fn extension(self) -> u8 {
        match self {
            Rm::Reg(register) => register >> 3,
            Rm::Mem { base, index, .. } => index.map_or(0, |(register, _)| register >> 3 << 1) | base >> 3,
            Rm::Pool(_) => 0,
        }
    }
}

/// A VEX instruction: implied prefix, opcode map, opcode, and the W and L bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Vex {
    prefix: u8,
    map: u8,
    opcode: u8,
    w: bool,
    l: bool,
}

impl Vex {
    /// The 128-bit or scalar form.
    pub const fn narrow(self) -> Vex {
        Vex { l: false, ..self }
    }

    pub const fn plus(self, step: u8) -> Vex {
        Vex { opcode: self.opcode + step, ..self }
    }
}

macro_rules! instructions {
    ($($name:ident $prefix:literal $map:literal $opcode:literal),* $(,)?) => {
        $(pub const $name: Vex = Vex { prefix: $prefix, map: $map, opcode: $opcode, w: false, l: true };)*
    };
}
instructions! {
    LOAD 0 1 0x10, STORE 0 1 0x11, UNPCKLPS 0 1 0x14, UNPCKHPS 0 1 0x15, MOVMSKPS 0 1 0x50, SQRTPS 0 1 0x51,
    ADDPS 0 1 0x58, MULPS 0 1 0x59, CVTDQ2PS 0 1 0x5b, SUBPS 0 1 0x5c, MINPS 0 1 0x5d, DIVPS 0 1 0x5e, MAXPS 0 1 0x5f,
    CMPPS 0 1 0xc2, SHUFPS 0 1 0xc6, ADDPD 1 1 0x58, SUBPD 1 1 0x5c, DIVPD 1 1 0x5e, CVTPS2DQ 1 1 0x5b,
    CVTTPS2DQ 2 1 0x5b, CVTDQ2PD 2 1 0xe6, CVTTPD2DQ 1 1 0xe6, PCMPGTD 1 1 0x66, MOVD_IN 1 1 0x6e, PSHUFD 1 1 0x70,
    SHIFT_D 1 1 0x72, SHIFT_Q 1 1 0x73, PCMPEQD 1 1 0x76, MOVD_OUT 1 1 0x7e, MOVQ_OUT 1 1 0xd6,
    PAND 1 1 0xdb, PANDN 1 1 0xdf, POR 1 1 0xeb, PXOR 1 1 0xef, PMULUDQ 1 1 0xf4, PSUBD 1 1 0xfa, PADDD 1 1 0xfe,
    PSHUFB 1 2 0x00, CVTPH2PS 1 2 0x13, BROADCAST_D 1 2 0x58, BROADCAST_Q 1 2 0x59, BROADCAST_B 1 2 0x78,
    BROADCAST_W 1 2 0x79, PMOVZXBD 1 2 0x31, PMOVZXWD 1 2 0x33, PERMD 1 2 0x36, PMINSD 1 2 0x39, PMINUD 1 2 0x3b,
    PMAXSD 1 2 0x3d, PMAXUD 1 2 0x3f, PMULLD 1 2 0x40, PSRLVD 1 2 0x45, PSRAVD 1 2 0x46, PSLLVD 1 2 0x47,
    MASKMOVD 1 2 0x8c, FMADD132 1 2 0x98, FMADD213 1 2 0xa8, FMADD231 1 2 0xb8, PBLENDD 1 3 0x02, ROUNDPS 1 3 0x08,
    MULPD 1 1 0x59, SQRTPD 1 1 0x51, CMPPD 1 1 0xc2, CVTPS2PD 0 1 0x5a, CVTPD2PS 1 1 0x5a,
    ROUNDPD 1 3 0x09, INSERT128 1 3 0x18, EXTRACT128 1 3 0x19, CVTPS2PH 1 3 0x1d, BLENDVPS 1 3 0x4a,
    ADDSS 2 1 0x58, UCOMISS 0 1 0x2e,
    ANDN 0 2 0xf2, BLS 0 2 0xf3, SHLX 1 2 0xf7, SARX 2 2 0xf7, SHRX 3 2 0xf7,
}
pub const PERMQ: Vex = Vex { prefix: 1, map: 3, opcode: 0, w: true, l: true };

/// Condition codes. The lowest bit negates one.
pub mod condition {
    pub const BELOW: u8 = 2;
    pub const EQUAL: u8 = 4;
    pub const NOT_EQUAL: u8 = 5;
    pub const ABOVE: u8 = 7;
    pub const UNORDERED: u8 = 10;
    pub const LESS: u8 = 12;
    pub const GREATER: u8 = 15;
}

/// The classic two-operand instructions, by their opcode extension.
#[derive(Clone, Copy)]
pub enum Alu {
    Add = 0,
    Or = 1,
    AddWithCarry = 2,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy)]
pub struct Mark(pub u32);

#[derive(Clone, Copy, Default)]
struct Place {
    cold: bool,
    offset: usize,
}

enum Goal {
    Mark(Mark),
    /// An offset into the pool, and the immediate bytes that follow the displacement.
    Pool(u32, usize),
}

#[derive(Default)]
pub struct Assembler {
    sections: [Vec<u8>; 2],
    /// Whether code goes to the section for rare paths, which follows the other.
    pub cold: bool,
    marks: Vec<Place>,
    fixups: Vec<(Place, Goal)>,
    pool: FxHashMap<[u32; 8], u32>,
}

impl Assembler {
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.sections[usize::from(self.cold)].extend_from_slice(bytes);
    }

    fn here(&self) -> Place {
        Place { cold: self.cold, offset: self.sections[usize::from(self.cold)].len() }
    }

    pub fn mark(&mut self) -> Mark {
        self.marks.push(Place::default());
        Mark(self.marks.len() as u32 - 1)
    }

    pub fn place(&mut self, mark: Mark) {
        self.marks[mark.0 as usize] = self.here();
    }

    fn relative(&mut self, goal: Goal) {
        self.fixups.push((self.here(), goal));
        self.bytes(&[0; 4]);
    }

    pub fn jump(&mut self, mark: Mark) {
        self.bytes(&[0xe9]);
        self.relative(Goal::Mark(mark));
    }

    pub fn jump_if(&mut self, condition: u8, mark: Mark) {
        self.bytes(&[0x0f, 0x80 | condition]);
        self.relative(Goal::Mark(mark));
    }

    /// Loads the address of a mark into one of the first eight registers.
    pub fn address_of(&mut self, register: u8, mark: Mark) {
        self.bytes(&[0x48, 0x8d, register << 3 | 5]);
        self.relative(Goal::Mark(mark));
    }

    pub fn constant(&mut self, words: [u32; 8]) -> Rm {
        let next = 32 * self.pool.len() as u32;
        Rm::Pool(*self.pool.entry(words).or_insert(next))
    }

    pub fn splat(&mut self, word: u32) -> Rm {
        self.constant([word; 8])
    }

    fn operands(&mut self, register: u8, rm: Rm, immediate: &[u8]) {
        let register = (register & 7) << 3;
        match rm {
            Rm::Reg(other) => self.bytes(&[0xc0 | register | other & 7]),
            Rm::Pool(offset) => {
                self.bytes(&[register | 5]);
                self.relative(Goal::Pool(offset, immediate.len()));
            }
            Rm::Mem { base, index, displacement } => {
                let (mode, length) = match displacement {
                    0 if base & 7 != 5 => (0, 0),
                    -128..128 => (0x40, 1),
                    _ => (0x80, 4),
                };
                match index {
                    Some((index, shift)) => {
                        self.bytes(&[mode | register | 4, shift << 6 | (index & 7) << 3 | base & 7])
                    }
                    None if base & 7 == 4 => self.bytes(&[mode | register | 4, 0x24]),
                    None => self.bytes(&[mode | register | base & 7]),
                }
                self.bytes(&displacement.to_le_bytes()[..length]);
            }
        }
        self.bytes(immediate);
    }

    /// `second` is the register in the prefix, and 0 where there is none.
    pub fn vex_with(&mut self, op: Vex, register: u8, second: u8, rm: Rm, immediate: &[u8]) {
        let extension = register >> 3 << 2 | rm.extension();
        let tail = (!second & 15) << 3 | u8::from(op.l) << 2 | op.prefix;
        if op.map == 1 && !op.w && extension & 3 == 0 {
            self.bytes(&[0xc5, !extension >> 2 << 7 | tail, op.opcode]);
        } else {
            self.bytes(&[0xc4, !extension << 5 | op.map, u8::from(op.w) << 7 | tail, op.opcode]);
        }
        self.operands(register, rm, immediate);
    }

    pub fn vex(&mut self, op: Vex, register: u8, second: u8, rm: Rm) {
        self.vex_with(op, register, second, rm, &[]);
    }

    /// An instruction without a VEX prefix. `quad` selects 64-bit operands.
    pub fn plain_with(&mut self, quad: bool, opcode: &[u8], register: u8, rm: Rm, immediate: &[u8]) {
        let rex = u8::from(quad) << 3 | register >> 3 << 2 | rm.extension();
        let (prefix, opcode) = opcode.split_at(usize::from(matches!(opcode[0], 0x66 | 0xf3)));
        self.bytes(prefix);
        if rex != 0 {
            self.bytes(&[0x40 | rex]);
        }
        self.bytes(opcode);
        self.operands(register, rm, immediate);
    }

    pub fn plain(&mut self, quad: bool, opcode: &[u8], register: u8, rm: Rm) {
        self.plain_with(quad, opcode, register, rm, &[]);
    }

    pub fn load(&mut self, quad: bool, register: u8, source: Rm) {
        if source != Rm::Reg(register) {
            self.plain(quad, &[0x8b], register, source);
        }
    }

    pub fn load_signed(&mut self, register: u8, source: Rm) {
        self.plain(true, &[0x63], register, source);
    }

    /// Loads 1, 2 or 4 bytes, extended with zeros.
    pub fn load_sized(&mut self, size: u8, register: u8, source: Rm) {
        self.plain(
            false,
            if size == 4 {
                &[0x8b]
            } else if size == 2 {
                &[0x0f, 0xb7]
            } else {
                &[0x0f, 0xb6]
            },
            register,
            source,
        );
    }

    /// Stores 1, 2, 4 or 8 bytes. A single byte must come from one of the first four registers.
    pub fn store(&mut self, size: u8, target: Rm, register: u8) {
        self.plain(
            size == 8,
            if size == 1 {
                &[0x88]
            } else if size == 2 {
                &[0x66, 0x89]
            } else {
                &[0x89]
            },
            register,
            target,
        );
    }

    /// Leaves the flags alone.
    pub fn load_immediate(&mut self, register: u8, bits: u32) {
        self.plain_with(false, &[0xc7], 0, Rm::Reg(register), &bits.to_le_bytes());
    }

    pub fn lea(&mut self, quad: bool, register: u8, address: Rm) {
        self.plain(quad, &[0x8d], register, address);
    }

    pub fn alu(&mut self, op: Alu, register: u8, source: Rm) {
        self.plain(false, &[(op as u8) << 3 | 3], register, source);
    }

    pub fn alu_immediate(&mut self, op: Alu, target: Rm, bits: u32) {
        match i8::try_from(bits as i32) {
            Ok(small) => self.plain_with(false, &[0x83], op as u8, target, &[small as u8]),
            Err(_) => self.plain_with(false, &[0x81], op as u8, target, &bits.to_le_bytes()),
        }
    }

    /// `extension` is 4 for left, 5 for right and 7 for arithmetic right.
    pub fn shift(&mut self, quad: bool, extension: u8, register: u8, count: u8) {
        self.plain_with(quad, &[0xc1], extension, Rm::Reg(register), &[count]);
    }

    pub fn load_vector(&mut self, register: u8, source: Rm) {
        if source != Rm::Reg(register) {
            self.vex(LOAD, register, 0, source);
        }
    }

    pub fn store_vector(&mut self, target: Rm, register: u8) {
        self.vex(STORE, register, 0, target);
    }

    pub fn finish(self) -> Vec<u8> {
        let [mut text, cold] = self.sections;
        let cold_start = text.len();
        text.extend(cold);
        let pool_start = text.len().next_multiple_of(32);
        text.resize(pool_start + 32 * self.pool.len(), 0xcc);
        for (words, offset) in self.pool {
            text[pool_start + offset as usize..][..32].copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
        }
        let address = |place: Place| place.offset + if place.cold { cold_start } else { 0 };
        for (place, goal) in self.fixups {
            let target = match goal {
                Goal::Mark(mark) => address(self.marks[mark.0 as usize]),
                Goal::Pool(offset, trailing) => pool_start + offset as usize - trailing,
            };
            let distance = target as i32 - (address(place) + 4) as i32;
            text[address(place)..][..4].copy_from_slice(&distance.to_le_bytes());
        }
        text
    }
}
