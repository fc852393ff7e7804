//! Invocations that take different paths through one shader.

use crate::harness::*;

fn counting(count: u32) -> Vec<u32> {
    (0..count).collect()
}

#[test]
fn nested_branches_diverge_and_meet_again() {
    let body = "if (x % 2 == 0) { if (x % 3 == 0) x *= 5; else x += 100; } else if (x > 90) return 7; return x + 1;";
    Kernel::new("uint", body).expect(&Gpu::new(), &counting(128), |x, _| match x {
        _ if x % 6 == 0 => x * 5 + 1,
        _ if x % 2 == 0 => x + 101,
        91.. => 7,
        _ => x + 1,
    });
}

#[test]
fn each_invocation_leaves_a_loop_at_its_own_turn() {
    let collatz = "uint steps = 0; for (x += 1; x != 1; steps++) x = x % 2 == 0 ? x / 2 : 3 * x + 1; return steps;";
    Kernel::new("uint", collatz).expect(&Gpu::new(), &counting(101), |x, _| {
        let next = |&n: &u32| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
        std::iter::successors(Some(x + 1), next).count() as u32 - 1
    });
}

#[test]
fn a_uniform_counter_is_varying_once_it_leaves_a_divergent_loop() {
    let body = "uint k = 0, last = 0; for (;; k++) { last = k * 3; if (k * k >= x) break; } return last + k;";
    Kernel::new("uint", body).expect(&Gpu::new(), &counting(128), |x, _| 4 * f64::from(x).sqrt().ceil() as u32);
}

#[test]
fn break_continue_and_return_in_nested_loops() {
    let body = "
        uint sum = 0;
        for (uint a = 0; a < x % 7; a++) {
            if (a == x % 3) continue;
            for (uint b = 0; b < 9; b++) {
                if (b > a + x % 4) break;
                if ((b ^ x) % 5 == 0) continue;
                sum += a * 10 + b;
                if (sum > 400) return sum + 10000;
            }
        }
        return sum;";
    Kernel::new("uint", body).expect(&Gpu::new(), &counting(256), |x, _| {
        let mut sum = 0;
        for a in (0..x % 7).filter(|&a| a != x % 3) {
            for b in (0..9.min(a + x % 4 + 1)).filter(|b| (b ^ x) % 5 != 0) {
                sum += a * 10 + b;
                if sum > 400 {
                    return sum + 10000;
                }
            }
        }
        sum
    });
}

#[test]
fn switch_cases_fall_through_and_continue_the_enclosing_loop() {
    let body = "
        uint sum = 0;
        for (uint k = 0; k < 3; k++) {
            switch ((x + k) % 7) {
                case 0: sum += 1;
                case 1: case 5: sum += 10; break;
                case 2: continue;
                default: sum += 100;
                case 3: sum += 1000;
            }
            sum *= 2;
        }
        return sum;";
    Kernel::new("uint", body).expect(&Gpu::new(), &counting(64), |x, _| {
        let cases = (x..x + 3).map(|n| n % 7).filter(|&case| case != 2);
        cases.fold(0, |sum, case| 2 * (sum + [11, 10, 0, 1000, 1100, 10, 1100][case as usize]))
    });
}

#[test]
fn functions_return_early_and_write_their_arguments() {
    let functions = "
        uint calls = 0;
        bool halve(inout uint n, out uint before) { calls++; before = n; if (n % 2 == 1) return false; n /= 2; return true; }";
    let body = "uint before; do { } while (x > 0 && halve(x, before)); return x * 100 + calls;";
    Kernel::new("uint", body).declare(functions).expect(&Gpu::new(), &counting(128), |x, _| match x {
        0 => 0,
        _ => (x >> x.trailing_zeros()) * 100 + x.trailing_zeros() + 1,
    });
}

#[test]
fn local_arrays_take_a_different_index_in_each_invocation() {
    let body = "
        Item items[8];
        for (uint k = 0; k < 8; k++) items[(k + x) % 8] = Item(k, uvec3(x, k * 2, 5));
        items[x % 5].vector[x % 3] += 1000;
        Item copy = items[x % 5];
        return copy.tag + copy.vector.x + copy.vector.y + copy.vector.z;";
    let kernel = Kernel::new("uint", body).declare("struct Item { uint tag; uvec3 vector; };");
    kernel.expect(&Gpu::new(), &counting(64), |x, _| 3 * ((x % 5 + 64 - x) % 8) + x + 1005);
}

#[test]
fn inactive_invocations_store_nothing() {
    let gpu = Gpu::new();
    let marks = gpu.buffer(&[9u8; 64]);
    Kernel::new("uint", "if (x % 3 == 0) marks[i] = uint8_t(1); return x;")
        .declare("layout(binding = 1) buffer Marks { uint8_t marks[]; };")
        .bind(marks.storage())
        .run(&gpu, &counting(64));
    assert_eq!(marks.read(), (0..64).map(|i| if i % 3 == 0 { 1 } else { 9 }).collect::<Vec<_>>());
}

#[test]
fn loops_count_to_a_million_flat_and_nested() {
    let gpu = Gpu::new();
    let step = |state: u32, _| state.wrapping_mul(1_664_525) ^ 12345;
    let flat = "uint s = 1; for (uint k = 0; k < x; k++) s = s * 1664525u ^ 12345u; return s;";
    Kernel::new("uint", flat).expect(&gpu, &[1_000_000u32, 999_999, 65_536], |x, _| (0..x).fold(1, step));
    let nested =
        "uint s = 1; for (uint a = 0; a < x; a++) for (uint b = 0; b < x; b++) s = s * 1664525u ^ 12345u; return s;";
    Kernel::new("uint", nested).expect(&gpu, &[1000u32, 999, 256], |x, _| (0..x * x).fold(1, step));
}

#[test]
fn specialization_constants_choose_branches_and_array_sizes() {
    let gpu = Gpu::new();
    let constants = "
        layout(constant_id = 0) const uint COUNT = 1;
        layout(constant_id = 1) const bool SQUARE = false;
        layout(constant_id = 9) const uint UNSET = 1000;
        const uint TWICE = COUNT * 2;";
    let body = "uint a[TWICE]; a[TWICE - 1] = SQUARE ? x * x : x; return a[TWICE - 1] + a.length() + UNSET;";
    for (count, square) in [(3, 0), (3, 1), (5, 1)] {
        Kernel::new("uint", body)
            .declare(constants)
            .options(ComputeOptions { constants: &[count, square], ..Default::default() })
            .expect(&gpu, &counting(20), |x, _| x.pow(1 + square) + 2 * count + 1000);
    }
}

#[test]
fn forty_nested_loops_that_lanes_leave_apart_compile() {
    let body = format!(
        "uint turns = 0; {} if (x == 5) return 0; {} return turns;",
        "while (turns < x) { turns++;".repeat(40),
        "}".repeat(40)
    );
    Kernel::new("uint", &body).expect(&Gpu::new(), &counting(64), |x, _| x);
}
