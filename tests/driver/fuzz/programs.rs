//! Random structured shaders, against an evaluation of one invocation at a time that shares nothing with the driver.

use super::*;

/// The first two start different in each invocation, and the others the same.
type Variables = [u32; 4];

enum Expression {
    Constant(u32),
    Variable(Box<Expression>),
    Binary(char, Box<[Expression; 2]>),
}

enum Statement {
    Assign(Expression, Expression),
    /// By the lowest bit.
    If(Expression, [Vec<Statement>; 2]),
    /// For up to three turns.
    Loop(Expression, Vec<Statement>),
    /// Cases fall through, and the last is the default.
    Switch(Expression, [Vec<Statement>; 3]),
    Leave(Exit),
}

#[derive(Clone, Copy, Debug)]
enum Exit {
    Return,
    Break,
    Continue,
}

impl Expression {
    fn random(random: &mut Random, depth: u32) -> Self {
        match random.below(if depth == 0 { 3 } else { 7 }) {
            0 => Self::Constant(random.word() >> random.below(32)),
            1..=3 => Self::Variable(Self::index(random, depth).into()),
            _ => {
                let operator = damage::pick(random, &['+', '-', '*', '^', '/', '<']);
                Self::Binary(operator, [(); 2].map(|()| Self::random(random, depth - 1)).into())
            }
        }
    }

    fn index(random: &mut Random, depth: u32) -> Self {
        if depth > 0 && random.below(6) == 0 { Self::random(random, 0) } else { Self::Constant(random.word() % 4) }
    }

    fn glsl(&self) -> String {
        match self {
            Self::Constant(value) => format!("{value}u"),
            Self::Variable(index) => format!("v[{} % 4]", index.glsl()),
            Self::Binary('/', pair) => format!("({} / ({} % 7 + 1))", pair[0].glsl(), pair[1].glsl()),
            Self::Binary(operator, pair) => format!("uint({} {operator} {})", pair[0].glsl(), pair[1].glsl()),
        }
    }

    fn value(&self, variables: &Variables) -> u32 {
        match self {
            Self::Constant(value) => *value,
            Self::Variable(index) => variables[index.value(variables) as usize % 4],
            Self::Binary(operator, pair) => match (operator, pair[0].value(variables), pair[1].value(variables)) {
                ('+', a, b) => a.wrapping_add(b),
                ('-', a, b) => a.wrapping_sub(b),
                ('*', a, b) => a.wrapping_mul(b),
                ('^', a, b) => a ^ b,
                ('/', a, b) => a / (b % 7 + 1),
                (_, a, b) => (a < b).into(),
            },
        }
    }
}

/// `exits` are the ways out that are legal here.
fn block(random: &mut Random, depth: u32, exits: &[Exit]) -> Vec<Statement> {
    let statement = |random: &mut Random| {
        let value = Expression::random(random, 2);
        match random.below(if depth == 0 { 1 } else { 8 }) {
            0..=2 => Statement::Assign(Expression::index(random, 1), value),
            3 | 4 => Statement::If(value, [(); 2].map(|()| block(random, depth - 1, exits))),
            5 | 6 => Statement::Loop(value, block(random, depth - 1, &[Exit::Return, Exit::Break, Exit::Continue])),
            _ => {
                Statement::Switch(value, [(); 3].map(|()| block(random, depth - 1, &[exits, &[Exit::Break]].concat())))
            }
        }
    };
    let mut statements: Vec<_> = (0..1 + random.below(3)).map(|_| statement(random)).collect();
    if random.below(4) == 0 {
        statements.push(Statement::Leave(damage::pick(random, exits)));
    }
    statements
}

fn glsl(statements: &[Statement]) -> String {
    let text = |statement: &Statement| match statement {
        Statement::Assign(index, value) => format!("v[{} % 4] += {};", index.glsl(), value.glsl()),
        Statement::If(test, [odd, even]) => format!("if ({} % 2 == 1) {} else {}", test.glsl(), glsl(odd), glsl(even)),
        Statement::Loop(turns, body) => format!("for (uint k = 0; k < {} % 4; k++) {}", turns.glsl(), glsl(body)),
        Statement::Switch(selector, cases) => {
            let [first, second, rest] = cases.each_ref().map(|case| glsl(case));
            format!("switch ({} % 3) {{ case 0: {first} case 1: {second} default: {rest} }}", selector.glsl())
        }
        Statement::Leave(exit) => format!("{exit:?};").to_lowercase(),
    };
    format!("{{ {} }}\n", statements.iter().map(text).collect::<String>())
}

fn evaluate(statements: &[Statement], variables: &mut Variables) -> Result<(), Exit> {
    for statement in statements {
        match statement {
            Statement::Assign(index, value) => {
                let index = index.value(variables) as usize % 4;
                variables[index] = variables[index].wrapping_add(value.value(variables));
            }
            Statement::If(test, arms) => evaluate(&arms[1 - test.value(variables) as usize % 2], variables)?,
            Statement::Loop(turns, body) => {
                let mut turn = 0;
                while turn < turns.value(variables) % 4 {
                    match evaluate(body, variables) {
                        Err(Exit::Return) => return Err(Exit::Return),
                        Err(Exit::Break) => break,
                        _ => turn += 1,
                    }
                }
            }
            Statement::Switch(selector, cases) => {
                match cases[selector.value(variables) as usize % 3..]
                    .iter()
                    .try_for_each(|case| evaluate(case, variables))
                {
                    Err(Exit::Break) => {}
                    other => other?,
                }
            }
            Statement::Leave(exit) => return Err(*exit),
        }
    }
    Ok(())
}

#[test]
fn random_shaders_agree_with_one_invocation_at_a_time_on_every_tier() {
    let process = child(|batch| {
        let gpu = Gpu::unvalidated();
        for mut random in cases(batch) {
            let (program, shared) = (block(&mut random, 4, &[Exit::Return]), random.word());
            let function = format!("void run(inout uvec4 v) {}", glsl(&program));
            let inputs: Vec<Variables> = (0..64).map(|i| [random.word(), i, shared, 3]).collect();
            // The driver knows that the third is uniform, and that the fourth is constant.
            let uniform = gpu.buffer(&[shared; 4]).uniform();
            let declarations = format!("layout(binding = 1) uniform Same {{ uint same; }}; {function}");
            let kernel =
                Kernel::new("uvec4", "x.z = same; x.w = 3; run(x); return x;").declare(&declarations).bind(uniform);
            kernel.expect(&gpu, &inputs, |mut variables, _| {
                _ = evaluate(&program, &mut variables);
                variables
            });
        }
        vec![]
    });
    for batch in batches(20) {
        for (name, value) in [("VKILN_TIER", "wide"), ("VKILN_TIER", "cranelift"), ("VKILN_CHECK", "1")] {
            assert!(!capped(process.clone()).env(name, value).run(&batch).stderr.contains("vkiln: "));
        }
    }
}
