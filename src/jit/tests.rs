//! Seeded random programs: each code generator at each CPU level must equal the interpreter, bit for bit.

mod programs;
#[cfg(windows)]
mod unwinding;

use super::{Backend, Context, Executable, Frame};
use crate::ir::helper::Rows;
use crate::ir::{self, Float, Function, Helper, Int, Param, Ptr};
use crate::settings::{CpuLevel, Tier};
use programs::{INPUT_BYTES, Random, program, region_bytes};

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

/// Runs a function on so many regions of random memory.
fn expect_interpreters_result(function: &Function, regions: u32, backend: Backend, seed: u64) {
    let mut random = Random(!seed);
    let words = regions * region_bytes(function.lanes) / 4;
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
        expect_interpreters_result(&program(seed, lanes), 1, backend, seed);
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
fn overlapping_strands_leave_what_one_after_another_would() {
    for seed in 6000..6400 {
        let backend = Backend::choose(Tier::Wide, [CpuLevel::Avx512, CpuLevel::Avx2][seed as usize % 2]);
        if !backend.has_strands() {
            return eprintln!("This CPU has no generator for strands.");
        }
        let lanes = [16, 16, 32][seed as usize % 3];
        let count = [1, 2, 3, 3, 4, 8, 11][seed as usize % 7];
        expect_interpreters_result(&programs::with_strands(seed, lanes, count), 1 + count, backend, seed);
    }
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
            expect_interpreters_result(&crowded_program(seed, lanes, alive), 1, backend, seed);
        }
    }
}

/// A loop that adds an unrolled product of two matrices to its sums, and suspends between its turns.
fn matrix_program(lanes: usize, [rows, columns, depth]: [u32; 3]) -> Function {
    let (mut function, ()) = ir::build(lanes, || {
        let memory = Ptr::param(Param::Arguments).mutable();
        // Whole numbers keep NaNs out.
        for offset in (0..INPUT_BYTES).step_by(4 * lanes) {
            memory.store_row(offset, (memory.row::<Int>(offset) & 15).to_float());
        }
        let sums: Vec<ir::Var> = (0..rows * columns).map(|_| ir::Var::zero()).collect();
        ir::for_range(0.into(), 3.into(), &sums, |turn| {
            ir::suspend();
            for step in 0..depth {
                let across: Vec<Float> =
                    (0..columns).map(|at| memory.row(turn * 4 + (step * columns + at) * 8)).collect();
                for (row, sums) in (0..).zip(sums.chunks(columns as usize)) {
                    let factor: Float = memory.word(turn * 8 + (step * rows + row) * 4);
                    for (sum, &other) in sums.iter().zip(&across) {
                        sum.set(factor.mul_add(other, sum.get::<Float>()));
                    }
                }
            }
        });
        for (number, sum) in sums.iter().enumerate() {
            memory.store_row(INPUT_BYTES + (4 * lanes * number) as u32, sum.get::<Float>());
        }
    });
    function.optimize(|_, _| {});
    function
}

#[test]
fn more_sums_than_there_are_registers_come_out_as_in_the_interpreter() {
    for level in [CpuLevel::Avx2, CpuLevel::Avx512] {
        for (seed, shape) in (0..).zip([[4, 4, 16], [3, 5, 9], [8, 6, 8], [1, 12, 10]]) {
            for lanes in [8, 16, 32] {
                expect_interpreters_result(&matrix_program(lanes, shape), 1, Backend::choose(Tier::Wide, level), seed);
            }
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
