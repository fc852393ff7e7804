//! Makes random programs. One reads and writes the input of a *region* of memory, and leaves its variables after that.

use crate::ir::memory::{Bounded, Memory};
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Float, Function, Int, Param, Ptr, Var, Word, double::Double, math, strands};

pub const INPUT_BYTES: u32 = 2048;
const OUTPUTS: u32 = 48;
const LOCAL_BYTES: u32 = 256;

pub fn region_bytes(lanes: usize) -> u32 {
    INPUT_BYTES + OUTPUTS * 4 * lanes as u32
}

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.0 >> 32) * bound as u64) >> 32) as usize
    }

    pub fn word(&mut self) -> u32 {
        const EDGES: [u32; 10] =
            [0, 1, !0, 1 << 31, 0x7f80_0000, 0x7fc1_2345, 0xff80_0001, 0x3f80_0000, 0x4f00_0000, 7];
        match self.below(4) {
            0 => EDGES[self.below(EDGES.len())],
            1 => self.below(64) as u32,
            2 => (self.below(4000) as f32 / 16.0 - 125.0).to_bits(),
            _ => self.below(1 << 32) as u32,
        }
    }
}

/// Variables hold words that have been observed, so no result depends on the payload of a NaN.
struct Program {
    random: Random,
    uniform: Vec<Var>,
    varying: Vec<Var>,
    region: Memory,
    strand: Option<Strand>,
    /// How many loops the present statement is in.
    loops: usize,
}

struct Strand {
    locals: Memory,
    /// How many rows of the first region have been given to exclusive stretches.
    shared_rows: u32,
}

impl Program {
    fn operand(&mut self, uniform: bool) -> Int {
        match self.random.below(if uniform { 4 } else { 10 }) {
            0 => self.random.word().into(),
            1..4 => self.uniform[self.random.below(self.uniform.len())].get(),
            4 => (self.operand(true) & 0xfc) + Int::lane() * [1, 2, 4, 16][self.random.below(4)],
            _ => self.varying[self.random.below(self.varying.len())].get(),
        }
    }

    fn condition(&mut self, uniform: bool) -> Bool {
        let (a, b) = (self.operand(uniform), self.operand(uniform));
        let (x, y) = (a.as_float(), b.as_float());
        [a.gt(b), a.above(b), (a & 3).eq(b & 3), x.lt(y), x.le(y), !x.eq(y), x.unordered(y)][self.random.below(7)]
    }

    fn memory(&mut self) -> (Bounded, u32) {
        let memory = if self.random.below(2) == 0 { self.region.probing() } else { self.region };
        let known = Int::from(INPUT_BYTES - self.random.below(1900) as u32);
        let size = if self.random.below(2) == 0 { known } else { self.operand(true).umin(known) };
        (Bounded { memory, size }, 1 << self.random.below(5))
    }

    fn expression(&mut self, uniform: bool) -> Int {
        let [a, b, c] = [(); 3].map(|()| self.operand(uniform));
        let [x, y, z] = [a, b, c].map(Int::as_float);
        let long = Long { low: a, high: b };
        let choices: Vec<Int> = match self.random.below(9) {
            0 => [a + b, a - b, a * b, a.mul_high(b), a / b, a % b, a & b, a & !b, a | b, a ^ b]
                .into_iter()
                .chain([a.dot_halves(b), a.bytes_as_halves(true)[0]])
                .collect(),
            1 => vec![a << b, a >> b, a.sar(b), a.min(b), a.max(b), a.umin(b), a.umax(b), a.field(8, 8)],
            2 => [x + y, x - y, x * y, x / y, x.min(y), x.max(y), x.mul_add(y, z), (-x).mul_add(y, -z)]
                .map(Float::observe)
                .into(),
            3 => [x.abs(), -x, x.sqrt(), x.floor(), x.ceil(), x.trunc(), x.round(), a.to_float()]
                .map(Float::observe)
                .into(),
            4 => vec![
                x.to_int(),
                x.round_to_int(),
                x.to_half(),
                (x * y).to_half().low_half().observe(),
                a.low_half().observe(),
                a.high_half().observe(),
                (a.low_half() - a.high_half()).observe(),
                (a & 0x7fff) * (b >> 17) + a.field(8, 8) * (b & 0xffff),
            ],
            5 => vec![self.condition(uniform).select(a, b), self.condition(uniform).select(x * y, z).observe()],
            6 => {
                let other = Long { low: b, high: c };
                let binary = [Double::Add, Double::Sub, Double::Mul, Double::Div].map(|op| op.apply(&[long, other]));
                let chain = Double::Sub.apply(&[Double::Sqrt.apply(&[binary[2]]), binary[self.random.below(4)]]);
                let unary =
                    [Double::Sqrt, Double::Floor, Double::RoundEven, Double::ToFloat].map(|op| op.apply(&[long]));
                let widened = ir::double::from_float(x);
                let narrowed = Double::ToFloat.apply(&[Double::Mul.apply(&[ir::double::from_float(y), other])]);
                let doubles = binary
                    .into_iter()
                    .chain(unary)
                    .chain([chain, widened, narrowed].repeat(3))
                    .flat_map(|result| [result.low, result.high]);
                let order = ir::double::compare([long, binary[0]][self.random.below(2)], other);
                let order = [order.less, order.equal, order.unordered].map(|answer| Int(answer.0));
                doubles.chain(order).chain([math::sin(x).observe(), math::pow(x, y).observe()]).collect()
            }
            7 => {
                let (memory, size) = self.memory();
                let a = if !uniform && self.random.below(4) == 0 { a.quad_swizzle([2; 4]) } else { a };
                // Lanes lie close to the first of their eight, and sometimes just too far.
                let spread = [0x1f, 0x3f, 0x3f, 0x7f][self.random.below(4)];
                let distance = (Int::lane() & 7).eq(0).select(Int::from(0), c & spread & !(size - 1));
                let first = b.shuffle(Int::lane() & !7) & 0x3ff & !(size.min(4) - 1);
                let near = if uniform { c } else { first + distance };
                // It may start before the memory, or end after it.
                let start = (self.operand(true) & 0x1fc) + [Int::from(-64), memory.size - 256][self.random.below(2)];
                let row = if uniform { start } else { start + Int::lane() * 4 };
                memory
                    .load(a & 0x7f0 | a & 0xf & !(size - 1), size)
                    .into_iter()
                    .chain(memory.load(b, size))
                    .chain(memory.load(near, size))
                    .chain(memory.load(row, 4).repeat(3))
                    .map(Int)
                    .collect()
            }
            _ if uniform => {
                vec![
                    self.operand(false).extract(a),
                    self.condition(false).bits(0),
                    self.condition(false).first_lane(),
                    self.condition(false).count(),
                ]
            }
            _ => {
                let [first_halves, next_halves] = self.region.load_halves(a & 0x3f8, 1);
                let quads = self.region.load_quads(a & 0x3f0, 2, 16);
                vec![
                    a.shuffle(b),
                    a.shuffle(Int::lane() ^ 9),
                    a.quad_swizzle([1, 3, 0, 0]),
                    a.quad_merge(b, [3, 0, 2, 1]),
                    quads,
                    self.region.load_halves::<1>(b & 0x3fe, 3)[0].as_int(),
                    first_halves.as_int() - next_halves.as_int(),
                ]
            }
        };
        choices[self.random.below(choices.len())]
    }

    /// A choice whose rare arm has another in it.
    fn choose(&mut self) {
        let [outer, second, inner] = [self.condition(true), self.condition(true), !self.condition(false).all()];
        let [a, b] = [(); 2].map(|()| self.operand(false));
        let (memory, size) = self.memory();
        let rare = || ir::choose_usually(&[inner], || vec![memory.load(a, size)[0]], || vec![(a / b).0]);
        let chosen = ir::choose_usually(&[outer, second], || vec![(a * b).0], rare)[0];
        self.varying[self.random.below(self.varying.len())].set(Int(chosen));
    }

    /// Uses the strand's locals, and where its order is defined a row that all strands share.
    fn use_strands_memory(&mut self) {
        let [offset, mut value] = [(); 2].map(|()| self.operand(false));
        let Some(Strand { locals, shared_rows }) = &mut self.strand else { return };
        locals.store(offset & (LOCAL_BYTES - 4), 4, &[value.0], true.into());
        value = locals.word(value & (LOCAL_BYTES - 4));
        if self.loops == 0 && *shared_rows < OUTPUTS {
            let row = INPUT_BYTES + *shared_rows * 4 * ir::lanes() as u32;
            *shared_rows += 1;
            let shared = Ptr::param(Param::Arguments).mutable();
            value = strands::exclusive(|| {
                let sum = math::sin(shared.row::<Int>(row).to_float()).observe() + value;
                shared.store_row(row, sum);
                sum
            });
        }
        self.varying[self.random.below(self.varying.len())].set(value);
    }

    /// Emits all of a program, whose variables start with these values.
    fn emit(random: Random, [uniform, varying]: [Vec<Int>; 2], region: Memory, strand: Option<Strand>) {
        let [uniform, varying] = [uniform, varying].map(|values| values.into_iter().map(Var::new).collect());
        let mut program = Program { random, uniform, varying, region, strand, loops: 0 };
        program.block(0);
        for (number, var) in program.uniform.iter().chain(&program.varying).enumerate() {
            region.store_row(INPUT_BYTES + (4 * ir::lanes() * number) as u32, var.get::<Int>());
        }
    }

    fn block(&mut self, depth: usize) {
        for _ in 0..self.random.below(24) {
            match self.random.below(if depth < 3 { 20 } else { 17 }) {
                0..4 => self.uniform[self.random.below(self.uniform.len())].set(self.expression(true)),
                4..14 => self.varying[self.random.below(self.varying.len())].set(self.expression(false)),
                14 | 15 => {
                    let (memory, size) = self.memory();
                    let words: Vec<_> = (0..size.div_ceil(4)).map(|_| self.operand(false).0).collect();
                    let offset = match self.random.below(3) {
                        0 => (self.operand(true) & 0x3f0) + Int::lane() * size,
                        1 => (self.operand(false) & 0x10) + Int::lane() * size,
                        _ => self.operand(false) & 0x7f0,
                    };
                    let mask = self.condition(false) | self.condition(true);
                    memory.store(offset, size, &words, mask);
                }
                16 if self.random.below(3) == 0 => {
                    let (offset, addend) = (self.operand(false) & 0x3c, self.operand(false));
                    self.region.add_to(offset, addend, self.condition(false))
                }
                16 if self.random.below(3) == 0 => {
                    self.region.add_to_total(8 * self.random.below(8), self.operand(true))
                }
                16 if self.random.below(2) == 0 => (Ptr::zeros() + self.operand(true)).prefetch(),
                16 if self.strand.is_some() => self.use_strands_memory(),
                16 => ir::suspend(),
                17 if self.random.below(2) == 0 => self.choose(),
                17 | 18 => ir::when(self.condition(false), || self.block(depth + 1)),
                _ => {
                    let counter = Var::new(Int::from(0));
                    let tests_first = self.random.below(2) == 0;
                    ir::repeat(&[&self.uniform[..], &[counter]].concat(), &self.varying.clone(), |exit| {
                        if tests_first {
                            exit.jump_if_any(counter.get::<Int>().eq(2));
                        }
                        self.loops += 1;
                        self.block(depth + 1);
                        self.loops -= 1;
                        counter.set(counter.get::<Int>() + 1);
                        if tests_first {
                            return;
                        }
                        exit.jump_if_any(counter.get::<Int>().eq(3));
                        exit.jump_if_none(self.condition(false));
                    });
                }
            }
        }
    }
}

/// Uniform ones, and varying ones.
fn first_values(random: &mut Random, memory: Memory) -> [Vec<Int>; 2] {
    let uniform = (0..2 + random.below(14) as u32).map(|number| memory.word(4 * number)).collect();
    [uniform, (0..2 + random.below(24) as u32).map(|number| memory.row(64 * number)).collect()]
}

pub fn program(seed: u64, lanes: usize) -> Function {
    let (mut function, ()) = ir::build(lanes, || {
        let memory = Ptr::param(Param::Arguments).mutable();
        let mut random = Random(seed);
        let values = first_values(&mut random, memory);
        if seed.is_multiple_of(2) {
            ir::lookahead::expect_long_strides();
        }
        Program::emit(random, values, memory, None);
    });
    function.optimize(|_, _| {});
    function
}

/// Each strand has a region of its own, after one that they share.
pub fn with_strands(seed: u64, lanes: usize, count: u32) -> Function {
    let (mut function, ()) = ir::build(lanes, || {
        let first = Ptr::param(Param::Arguments);
        let mut random = Random(seed);
        let invariants = first_values(&mut random, first.mutable());
        // With the most of these, strands no longer overlap.
        ir::reserve_local([0, 64, 64, 4096, 1 << 15][random.below(5)]);
        strands::for_each(count.into(), |number| {
            let region = (first + (number + 1) * region_bytes(lanes)).mutable();
            let locals = (Ptr::param(Param::Locals) + ir::reserve_local(LOCAL_BYTES)).mutable();
            for offset in (0..LOCAL_BYTES).step_by(4 * lanes) {
                locals.store_row(offset, region.row::<Int>(offset));
            }
            let mut values = first_values(&mut random, region);
            for (own, invariant) in values.iter_mut().zip(invariants) {
                for (own, invariant) in own.iter_mut().zip(invariant).step_by(3) {
                    *own = invariant;
                }
            }
            Program::emit(random, values, region, Some(Strand { locals, shared_rows: 0 }));
        });
    });
    function.optimize(|_, _| {});
    function
}
