//! Shaders that grow in one kind of control flow, timed from SPIR-V to their first result.
//!
//! Each is a function of `x`, which differs between invocations, and has the same function in Rust beside it.

use crate::Load;
use crate::cost::{Cost, measure};
use crate::harness::*;

pub const LOADS: &[Load] = &[
    Load { name: "flow-switch-cases", usual: 100, run: switch_cases },
    Load { name: "flow-else-ifs", usual: 80, run: else_ifs },
    Load { name: "flow-ifs", usual: 100, run: ifs },
    Load { name: "flow-breaks", usual: 150, run: breaks },
    Load { name: "flow-continues", usual: 150, run: continues },
    Load { name: "flow-returns", usual: 150, run: returns },
    Load { name: "flow-loops", usual: 50, run: loops },
    Load { name: "flow-nested-loops", usual: 25, run: nested_loops },
    Load { name: "flow-carried", usual: 80, run: carried_variables },
    Load { name: "flow-calls", usual: 100, run: calls },
    Load { name: "flow-nested-calls", usual: 80, run: nested_calls },
    Load { name: "flow-local-arrays", usual: 30, run: local_arrays },
    Load { name: "flow-array-length", usual: 2000, run: array_length },
];

const INVOCATIONS: u32 = 64;
const STIR: &str = "#define STIR(x, k) ((x) * 1664525u + (k) ^ (x) >> 7)";

fn stir(x: u32, k: u32) -> u32 {
    x.wrapping_mul(1_664_525).wrapping_add(k) ^ x >> 7
}

fn repeat(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|k| line(k) + "\n").collect()
}

fn compile_and_run(declarations: &str, body: &str, model: impl Fn(u32) -> u32) -> Cost {
    let declarations = format!("{STIR}\n{declarations}");
    let code = Kernel::new("uint", body).declare(&declarations).spirv(INVOCATIONS as usize);
    let gpu = Gpu::unvalidated();
    let inputs = Random(1).words(INVOCATIONS as usize);
    // What the driver does once in a process is not part of the cost.
    Kernel::new("uint", "return x;").run(&gpu, &inputs);
    let data = gpu.buffer(&inputs);
    let set = gpu.set(&[data.storage()]);
    let cost = measure(|| {
        let pipeline = gpu.try_compute(set.layout, &code, Default::default()).expect("the shader is accepted");
        gpu.run(|commands| commands.dispatch(&pipeline, &set, [1; 3]));
    });
    assert_eq!(data.read(), Vec::from_iter(inputs.into_iter().map(model)));
    cost
}

fn switch_cases(size: u32) -> Cost {
    let cases = repeat(size, |k| format!("case {k}: x = STIR(x, {k}); break;"));
    compile_and_run("", &format!("switch (x % {size}) {{ {cases} }} return x;"), |x| stir(x, x % size))
}

fn else_ifs(size: u32) -> Cost {
    let chain = repeat(size, |k| format!("if (x % {size} == {k}) x = STIR(x, {k}); else"));
    compile_and_run("", &format!("{chain} x = 0; return x;"), |x| stir(x, x % size))
}

/// Each has a variable of its own.
fn ifs(size: u32) -> Cost {
    let body = repeat(size, |k| format!("uint v{k} = {k}; if (x % 3 == 0) v{k} = x >> 3; x = STIR(x, v{k});"));
    compile_and_run("", &(body + "return x;"), |x| {
        (0..size).fold(x, |x, k| stir(x, if x % 3 == 0 { x >> 3 } else { k }))
    })
}

/// Stirs until a step meets a multiple of `size`, and tells whether none did.
fn stir_until_multiple(x: &mut u32, size: u32) -> bool {
    (0..size).all(|k| {
        *x = stir(*x, k);
        !x.is_multiple_of(size)
    })
}

fn steps_with_exit(size: u32, exit: &str) -> String {
    repeat(size, |k| format!("x = STIR(x, {k}); if (x % {size} == 0) {exit};"))
}

fn loop_with_exits(size: u32, exit: &str) -> String {
    format!("for (uint turns = x % 4; turns != 0; turns--) {{ {} }} return x;", steps_with_exit(size, exit))
}

fn breaks(size: u32) -> Cost {
    compile_and_run("", &loop_with_exits(size, "break"), |mut x| {
        for _ in 0..x % 4 {
            if !stir_until_multiple(&mut x, size) {
                break;
            }
        }
        x
    })
}

fn continues(size: u32) -> Cost {
    compile_and_run("", &loop_with_exits(size, "continue"), |mut x| {
        for _ in 0..x % 4 {
            stir_until_multiple(&mut x, size);
        }
        x
    })
}

fn returns(size: u32) -> Cost {
    let body = steps_with_exit(size, "return x") + "return ~x;";
    compile_and_run("", &body, |mut x| if stir_until_multiple(&mut x, size) { !x } else { x })
}

fn loops(size: u32) -> Cost {
    let body = repeat(size, |k| format!("for (uint turns = x % 4; turns != 0; turns--) x = STIR(x, {k});"));
    compile_and_run("", &(body + "return x;"), |x| (0..size).fold(x, |x, k| (0..x % 4).fold(x, |x, _| stir(x, k))))
}

/// One loop takes two turns, and the others one.
fn nested_loops(size: u32) -> Cost {
    let heads =
        repeat(size, |k| format!("for (uint t{k} = twice == {k} ? 2 : 1; t{k} != 0; t{k}--) {{ x = STIR(x, {k});"));
    let body = format!("uint twice = x % {size}; {heads} {} return x;", "}".repeat(size as usize));
    compile_and_run("", &body, |x| (0..size).chain(x % size..size).fold(x, stir))
}

/// A loop moves each variable's value on to the next, so they turn out to differ between lanes one by one.
fn carried_variables(size: u32) -> Cost {
    let variables = repeat(size, |k| format!("uint v{k} = {k};"));
    let shifts = repeat(size - 1, |k| format!("v{k} = v{};", k + 1));
    let sum = repeat(size, |k| format!("x = STIR(x, v{k});"));
    let last = size - 1;
    let body = format!(
        "{variables} for (uint turns = x % 8; turns != 0; turns--) {{ {shifts} v{last} = x; }} {sum} return x;"
    );
    compile_and_run("", &body, |x| (x % 8..size + x % 8).map(|k| if k < size { k } else { x }).fold(x, stir))
}

fn calls(size: u32) -> Cost {
    let function = "uint advance(uint x, uint k) { if (x % 5 == 0) return x + 1; return STIR(x, k); }";
    let body = repeat(size, |k| format!("x = advance(x, {k});")) + "return x;";
    compile_and_run(function, &body, |x| {
        (0..size).fold(x, |x, k| if x % 5 == 0 { x.wrapping_add(1) } else { stir(x, k) })
    })
}

fn nested_calls(size: u32) -> Cost {
    let chain = repeat(size, |k| format!("uint f{}(uint x) {{ x = f{k}(x); return STIR(x, {k}); }}", k + 1));
    let functions = format!("uint f0(uint x) {{ return x; }}\n{chain}");
    compile_and_run(&functions, &format!("return f{size}(x);"), |x| (0..size).fold(x, stir))
}

/// Each is written and read at indices that differ between lanes.
fn local_arrays(size: u32) -> Cost {
    let body = repeat(size, |k| {
        format!("uint a{k}[4] = uint[](0, 1, 2, 3); a{k}[x % 4] = {k}; x = STIR(x, a{k}[x / 4 % 4]);")
    });
    let step = |x: u32, k| stir(x, if x % 4 == x / 4 % 4 { k } else { x / 4 % 4 });
    compile_and_run("", &(body + "return x;"), |x| (0..size).fold(x, step))
}

fn array_length(size: u32) -> Cost {
    let body = format!(
        "uint table[{size}]; for (uint k = 0; k < {size}; k++) table[k] = STIR(x, k); return table[x % {size}];"
    );
    compile_and_run("", &body, |x| stir(x, x % size))
}
