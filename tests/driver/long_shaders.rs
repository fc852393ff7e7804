//! Shaders with much of one thing: cases, exits, variables, levels and calls.

use crate::harness::*;

fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

/// Runs a kernel twice: with another `x` in each invocation, and with an `x` that the compiler knows to be the same in
/// all, which takes real jumps instead of masks.
#[track_caller]
fn expect_divergent_and_uniform(declarations: &str, body: &str, inputs: &[u32], model: impl Fn(u32) -> u32) {
    // The validation layer needs minutes for the deepest of these.
    let gpu = Gpu::unvalidated();
    Kernel::new("uint", body).declare(declarations).expect(&gpu, inputs, |x, _| model(x));
    let uniform_body = format!("x = data[gl_WorkGroupID.x]; {body}");
    Kernel::new("uint", &uniform_body).declare(declarations).workgroup(1).expect(&gpu, inputs, |x, _| model(x));
}

fn spread(limit: u32) -> Vec<u32> {
    (0..128).map(|number| number * limit / 120).collect()
}

#[test]
fn a_switch_has_hundreds_of_cases_of_which_some_fall_through() {
    let case = |n| format!("case {n}: {{ uint t = x * 3 + {n}; sum += t; }} {}", if n % 5 < 2 { "" } else { "break;" });
    let body = format!("uint sum = 1; switch (x) {{ default: sum = 9; {} }} return sum;", lines(300, case));
    expect_divergent_and_uniform("", &body, &spread(300), |x| {
        let (start, first) = if x < 300 { (1, x) } else { (9, 0) };
        let last = (first..).find(|n| n % 5 >= 2).unwrap();
        start + (first..=last).map(|n| x * 3 + n).sum::<u32>()
    });
}

#[test]
fn each_of_many_breaks_leaves_its_own_values_behind() {
    let variables = lines(100, |n| format!("uint v{n} = 1;"));
    let steps = lines(100, |n| format!("v{n} += turn + {n}; if (x == turn * 100 + {n}) break;"));
    let sum = lines(100, |n| format!("+ v{n} * {}", n + 1));
    let body = format!("{variables} for (uint turn = 0; ; turn++) {{ {steps} }} return 0 {sum};");
    expect_divergent_and_uniform("", &body, &spread(290), |x| {
        (0..=x).map(|step| (step / 100 + step % 100) * (step % 100 + 1)).sum::<u32>() + (1..=100).sum::<u32>()
    });
}

#[test]
fn each_of_many_returns_gives_its_own_result() {
    let body = lines(200, |n| format!("uint t{n} = x + {n}; if (x == {n}) return t{n} * t{n};")) + "return 1;";
    expect_divergent_and_uniform("", &body, &spread(200), |x| if x < 200 { 4 * x * x } else { 1 });
}

#[test]
fn a_value_is_shifted_through_hundreds_of_variables() {
    let variables = lines(301, |n| format!("uint v{n} = 0;"));
    let shifts = lines(300, |n| format!("v{} = v{};", 300 - n, 299 - n));
    let body = format!("{variables} for (uint t = 0; t < x; t++) {{ {shifts} v0 = i + t; }} return v300 - i;");
    let turns: Vec<u32> = (0..64).map(|n| 400 + n).collect();
    Kernel::new("uint", &body).expect(&Gpu::new(), &turns, |x, _| x - 301);
}

#[test]
fn variables_that_each_decide_the_next_come_to_differ_by_lane() {
    let variables = lines(41, |n| format!("uint v{n} = 0;"));
    let steps = lines(40, |n| format!("if (v{} > 0) v{} += 1;", 39 - n, 40 - n));
    let body =
        format!("{variables} for (uint t = 0; t < data.length(); t++) {{ {steps} v0 = uint(t >= x); }} return v40;");
    Kernel::new("uint", &body).expect(&Gpu::new(), &(0..64).collect::<Vec<u32>>(), |x, _| 24u32.saturating_sub(x));
}

#[test]
fn selections_nest_a_thousand_deep() {
    let body = lines(1000, |n| format!("if (x == {n}) {{ uint t = x * {n}; x = t + 3; }} else")) + "x = 1; return x;";
    // The compiler of the tests recurses on the caller's stack.
    let test = move || expect_divergent_and_uniform("", &body, &spread(1000), |x| if x < 1000 { x * x + 3 } else { 1 });
    std::thread::Builder::new().stack_size(256 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn loops_nest_three_hundred_deep() {
    let headers = lines(300, |n| format!("for (uint k{n} = 0; k{n} < (x == {n} ? 3 : 1); k{n}++) {{ sum += k{n} + 1;"));
    let body = format!("uint sum = 0; {headers} {} return sum;", "}".repeat(300));
    let model = |x| if x < 300 { x + 6 + 3 * (299 - x) } else { 300 };
    let test = move || expect_divergent_and_uniform("", &body, &spread(300), model);
    std::thread::Builder::new().stack_size(256 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn calls_nest_a_thousand_deep() {
    let links = lines(1000, |n| format!("uint f{}(uint x) {{ return f{n}(x + 1) + 2; }}", n + 1));
    let functions = format!("uint f0(uint x) {{ return x; }} {links}");
    Kernel::new("uint", "return f1000(x);").declare(&functions).expect(&Gpu::new(), &spread(99), |x, _| x + 3000);
}

#[test]
fn a_variable_that_a_turn_does_not_write_keeps_what_an_earlier_turn_left() {
    let body = "
        uint sum = 0;
        for (uint turn = 0; turn < x % 9; turn++) {
            if (turn % 2 == 0) {
                uint kept;
                if (turn % 4 == 0) kept = turn + 10;
                sum += kept;
            }
        }
        return sum;";
    expect_divergent_and_uniform("", body, &spread(120), |x| (0..x % 9).step_by(2).map(|turn| turn / 4 * 4 + 10).sum());
}
