//! Seeded random programs: each code generator at each CPU level must equal the interpreter, bit for bit.

#[cfg(windows)]
mod unwinding;

use super::{Backend, Context, Executable, Frame};
use crate::ir::helper::Rows;
use crate::ir::memory::Bounded;
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Float, Function, Helper, Int, Param, Ptr, Var, Word, double::Double, math};
use crate::settings::{CpuLevel, Tier};

const INPUT_BYTES: u32 = 2048;
const OUTPUTS: u32 = 48;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.0 >> 32) * bound as u64) >> 32) as usize
    }

    fn word(&mut self) -> u32 {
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
        let memory = Ptr::param(Param::Arguments).mutable();
        let memory = if self.random.below(2) == 0 { memory.probing() } else { memory };
        (Bounded { memory, size: (INPUT_BYTES - self.random.below(1900) as u32).into() }, 1 << self.random.below(5))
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
                memory
                    .load(a & 0x7f0 | a & 0xf & !(size - 1), size)
                    .into_iter()
                    .chain(memory.load(b, size))
                    .chain(memory.load(near, size))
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
                let quads = Ptr::param(Param::Arguments).mutable().load_quads(a & 0x3f0, 2, 16);
                vec![a.shuffle(b), a.shuffle(Int::lane() ^ 9), a.quad_swizzle([1, 3, 0, 0]), quads]
            }
        };
        choices[self.random.below(choices.len())]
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
                    Ptr::param(Param::Arguments).mutable().add_to(offset, addend, self.condition(false))
                }
                16 if self.random.below(3) == 0 => {
                    Ptr::param(Param::Arguments).mutable().add_to_total(8 * self.random.below(8), self.operand(true))
                }
                16 if self.random.below(2) == 0 => (Ptr::zeros() + self.operand(true)).prefetch(),
                16 => ir::suspend(),
                17 | 18 => ir::when(self.condition(false), || self.block(depth + 1)),
                _ => {
                    let counter = Var::new(Int::from(0));
                    let tests_first = self.random.below(2) == 0;
                    ir::repeat(&[&self.uniform[..], &[counter]].concat(), &self.varying.clone(), |exit| {
                        if tests_first {
                            exit.jump_if_any(counter.get::<Int>().eq(2));
                        }
                        self.block(depth + 1);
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

fn program(seed: u64, lanes: usize) -> Function {
    let (mut function, ()) = ir::build(lanes, || {
        let memory = Ptr::param(Param::Arguments).mutable();
        let mut random = Random(seed);
        let uniform = (0..2 + random.below(14) as u32).map(|number| Var::new(memory.word::<Int>(4 * number))).collect();
        let varying = (0..2 + random.below(24) as u32).map(|number| Var::new(memory.row::<Int>(64 * number))).collect();
        let mut program = Program { random, uniform, varying };
        program.block(0);
        for (number, var) in program.uniform.iter().chain(&program.varying).enumerate() {
            memory.store_row(INPUT_BYTES + (4 * lanes * number) as u32, var.get::<Int>());
        }
    });
    function.optimize(|_, _| {});
    function
}

crate::os::convention::routine_convention! {
    fn helper(_: *const Context, rows: *mut u32, code: u64, lanes: usize) {
        // SAFETY: both generators stage at least eight rows.
        let words = unsafe { std::slice::from_raw_parts_mut(rows, 8 * lanes) };
        Helper::decode(code).evaluate(&mut Rows { words, lanes });
    }
}

fn execute(function: &Function, backend: Backend, memory: &mut [u8]) {
    let executable = Executable::new("test".into(), &backend.compile(function)).expect("executable memory");
    let (mut frame, context) = (Frame::default(), Context { helper });
    let mut resume = 0;
    loop {
        // SAFETY: the programs stay inside `memory`.
        resume = unsafe { executable.call(memory.as_mut_ptr(), &mut frame, &context, resume) };
        if resume == 0 {
            return;
        }
    }
}

/// Runs a function on random memory.
fn expect_interpreters_result(function: &Function, backend: Backend, seed: u64) {
    let mut random = Random(!seed);
    let words = (INPUT_BYTES / 4 + OUTPUTS * function.lanes as u32) as usize;
    let mut expected: Vec<u8> = (0..words).flat_map(|_| random.word().to_le_bytes()).collect();
    let mut actual = expected.clone();
    ir::interpreter::run(function, &mut expected);
    execute(function, backend, &mut actual);
    let difference = expected.iter().zip(&actual).position(|(a, b)| a != b);
    assert!(difference.is_none(), "seed {seed} differs at byte {difference:?} on {backend:?}:\n{function}");
}

fn compare(backend: Backend, seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let lanes = [16, 8, 16, 32, 16, 64][seed as usize % 6];
        expect_interpreters_result(&program(seed, lanes), backend, seed);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_best_generator_equals_the_interpreter() {
    compare(Backend::choose(Tier::Wide, CpuLevel::Avx512), 0..1500);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_generator_for_avx2_equals_the_interpreter() {
    compare(Backend::choose(Tier::Wide, CpuLevel::Avx2), 4000..5000);
}

#[test]
fn cranelift_equals_the_interpreter() {
    compare(Backend::choose(Tier::Cranelift, CpuLevel::Avx512), 2000..2120);
}

#[test]
fn cranelift_without_avx_equals_the_interpreter() {
    compare(Backend::choose(Tier::Cranelift, CpuLevel::Sse41), 3000..3060);
}

/// Straight code that keeps this many values alive, and whose stores reach what other lanes then load.
fn crowded_program(seed: u64, lanes: usize, alive: usize) -> Function {
    let (mut function, ()) = ir::build(lanes, || {
        let memory = Ptr::param(Param::Arguments).mutable();
        let mut random = Random(seed);
        let offsets = |random: &mut Random| {
            let lane = Int::lane();
            [lane * 4, lane * 12, (lane ^ 9) * 4, lane / 4 * 4][random.below(4)] + 4 * random.below(64) as u32
        };
        let mut values: Vec<Int> = (0..alive).map(|_| memory.word(offsets(&mut random))).collect();
        for _ in 0..300 {
            let [a, b] = [(); 2].map(|()| values[random.below(alive)]);
            values[random.below(alive)] = match random.below(100) {
                0 => {
                    memory.store(offsets(&mut random), 4, &[a.0], true.into());
                    b
                }
                1..10 => a ^ memory.word::<Int>(offsets(&mut random)),
                10..20 => a + memory.word::<Int>(4 * random.below(64) as u32),
                20..60 => (a >> 3) ^ b,
                _ => a * 3 + b,
            };
        }
        for (number, &value) in values.iter().enumerate() {
            memory.store_row(INPUT_BYTES + (4 * lanes * number) as u32, value);
        }
    });
    function.optimize(|_, _| {});
    function
}

#[test]
fn cranelift_equals_the_interpreter_however_many_lanes_run_at_once() {
    let backend = Backend::choose(Tier::Cranelift, CpuLevel::Avx2);
    for (seed, alive) in (0..).zip([2, 5, 9, 14, 24, 40]) {
        for lanes in [8, 16, 64] {
            expect_interpreters_result(&crowded_program(seed, lanes, alive), backend, seed);
        }
    }
}

#[test]
fn a_multiply_add_is_rounded_once_on_a_cpu_without_the_instruction() {
    // The product is a little less than half of the addend's last place, and the nearest double to the sum is a tie.
    let factors = [1.0 + f32::EPSILON, (1.0 - f32::EPSILON) * f32::EPSILON / 2.0];
    let addends = [1.0 + f32::EPSILON, 1.0 + 2.0 * f32::EPSILON, 1.0 + 3.0 * f32::EPSILON, 1.5];
    let addends: Vec<f32> = addends.into_iter().flat_map(|addend| [addend, -addend]).collect();
    let (mut function, ()) = ir::build(8, || {
        let memory = Ptr::param(Param::Arguments).mutable();
        let [a, b] = [32, 36].map(|offset| memory.word::<Float>(offset));
        memory.store_row(0, a.mul_add(b, memory.row::<Float>(0)));
    });
    function.optimize(|_, _| {});
    let mut memory = [&addends[..], &factors].concat();
    execute(&function, Backend::choose(Tier::Cranelift, CpuLevel::Sse41), bytemuck::cast_slice_mut(&mut memory));
    assert_eq!(memory[..8], addends);
}

#[test]
fn cranelift_converts_every_half_and_the_floats_between_them() {
    let around = |half: u32| [0, 0xfff, 0x1000, 0x1001].map(|step| ir::Unary::FromHalf.evaluate(half) + step);
    let between = |half: u32| (half::f16::from_bits(half as u16).to_f32() + 2f32.powi(-25)).to_bits();
    let words: Vec<u32> =
        (0..1 << 16).flat_map(|half| around(half).into_iter().chain([half * 0x1_0001, between(half)])).collect();
    let conversions: [fn(Int) -> Int; 4] = [
        |word| word.low_half().as_int(),
        |word| word.high_half().as_int(),
        |word| word.as_float().to_half(),
        |word| word.as_float().to_half().low_half().observe(),
    ];
    let operations = [ir::Unary::FromHalf, ir::Unary::FromHighHalf, ir::Unary::ToHalf, ir::Unary::RoundToHalf];
    for (convert, operation) in conversions.into_iter().zip(operations) {
        let (mut function, ()) = ir::build(16, || {
            let memory = Ptr::param(Param::Arguments).mutable();
            let rows = Int::from(words.len() as u32 / 16);
            ir::for_range(0.into(), rows, &[], |row| memory.store_row(row * 64, convert(memory.row(row * 64))));
        });
        function.optimize(|_, _| {});
        let mut results = words.clone();
        execute(&function, Backend::choose(Tier::Cranelift, CpuLevel::Sse41), bytemuck::cast_slice_mut(&mut results));
        for (&word, result) in words.iter().zip(results) {
            assert_eq!(result, operation.evaluate(word), "{operation:?} of {word:#x}");
        }
    }
}

#[test]
fn simplified_integer_expressions_keep_their_values() {
    let mut random = Random(7);
    for _ in 0..3000 {
        let (input, steps) = (random.word(), [(); 4].map(|()| (random.below(10), random.word() >> random.below(32))));
        let (mut function, ()) = ir::build(8, || {
            let memory = Ptr::param(Param::Arguments).mutable();
            let start = (memory.word::<Int>(0) << 3) + Int::lane();
            let step = |x: Int, (kind, k): (usize, u32)| {
                [x + k, x - k, x * k, x / k, x % k.max(1), x & k, x << k, x >> k, x.umin(k), x.sar(k)][kind]
            };
            memory.store_row(0, steps.into_iter().fold(start, step));
        });
        function.optimize(|_, _| {});
        let mut memory = [input.to_le_bytes(); 8];
        ir::interpreter::run(&function, memory.as_flattened_mut());
        let step = |x: u32, (kind, k): (usize, u32)| {
            let (sum, difference, product, signed) =
                (x.wrapping_add(k), x.wrapping_sub(k), x.wrapping_mul(k), (x as i32).wrapping_shr(k));
            [
                sum,
                difference,
                product,
                x / k.max(1),
                x % k.max(1),
                x & k,
                x.wrapping_shl(k),
                x.wrapping_shr(k),
                x.min(k),
                signed as u32,
            ][kind]
        };
        let expected: [u32; 8] = std::array::from_fn(|lane| steps.into_iter().fold((input << 3) + lane as u32, step));
        assert_eq!(memory.map(u32::from_le_bytes), expected, "{input:#x} {steps:?}");
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_listing_has_the_instructions_and_then_the_constants() {
    for tier in [Tier::Wide, Tier::Cranelift] {
        let (mut function, ()) = ir::build(16, || {
            let memory = Ptr::param(Param::Arguments).mutable();
            memory.store_row(0, memory.row::<Int>(0) * 0x1234_5679);
        });
        function.optimize(|_, _| {});
        let listing = super::disassemble(&Backend::choose(tier, CpuLevel::Avx2).compile(&function).text);
        let (code, constants) = listing.rsplit_once("ret").expect("a routine returns");
        assert!(code.contains("pmulld") && constants.contains("12345679 12345679"), "{listing}");
        assert!(!listing.contains("(bad)"), "{listing}");
    }
}
