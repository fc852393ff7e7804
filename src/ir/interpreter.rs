//! Runs a function directly. It defines what compiled code must do.

use super::rows::{MAX_ROWS, Rows};
use super::{Access, Form, Function, Op, Param, Value, fused_multiply_add};

/// Every value is held for each lane. Pointers are offsets into the one memory.
struct Machine<'a> {
    function: &'a Function,
    values: Vec<Vec<u32>>,
    memory: Vec<u8>,
    data: u32,
    locals: u32,
}

/// Runs `function` with `arguments` as the memory that its arguments point to.
pub fn run(function: &Function, arguments: &mut [u8]) {
    let mut memory = arguments.to_vec();
    memory.extend(function.data.iter().flat_map(|word| word.to_le_bytes()));
    let (data, locals) = (arguments.len() as u32, memory.len() as u32);
    memory.resize(memory.len() + function.local_bytes as usize, 0);
    let mut machine = Machine { function, values: vec![Vec::new(); function.insts.len()], memory, data, locals };
    let labels = function.label_positions();
    let mut position = Value(0);
    while let Some(inst) = function.insts.get(position.index()) {
        let taken = !matches!(inst.op, Op::JumpIf(_, sense) if (machine.values[inst.args[0].index()][0] != 0) != sense);
        match inst.edge().filter(|_| taken) {
            Some((label, passed)) => {
                position = labels[label as usize];
                let inputs: Vec<_> = passed.iter().map(|input| machine.values[input.index()].clone()).collect();
                for (phi, input) in function.phis(position).zip(inputs) {
                    machine.values[phi.index()] = input;
                }
            }
            None if inst.op == Op::Join => position = machine.next_strand().unwrap_or(position),
            None => machine.step(position),
        }
        position.0 += 1;
    }
    arguments.copy_from_slice(&machine.memory[..arguments.len()]);
}

impl Machine<'_> {
    fn address(access: Access, args: &[Vec<u32>], lane: usize) -> usize {
        let offset = match access.form {
            Form::Scalar | Form::Pointer | Form::Total => 0,
            Form::Lanes { .. } | Form::Sums => args[1][lane],
            Form::Masked => 4 * lane as u32,
            Form::Quads(chosen) => args[1][lane / 4 * 4 + usize::from(chosen)] + 4 * (lane as u32 % 4),
            Form::Halves(chosen) => args[1][lane / 4 * 4 + usize::from(chosen)] + 2 * (lane as u32 % 4),
        };
        args[0][0].wrapping_add(offset).wrapping_add_signed(access.displacement) as usize
    }

    /// Strands run one after another. If there is another, gives the `Fork`, whose value is then its number.
    fn next_strand(&mut self) -> Option<Value> {
        let fork = self.function.forked().start;
        let count = self.values[self.function[fork].args[0].index()][0];
        let number = self.values[fork.index()][0] + 1;
        self.values[fork.index()].fill(number);
        (number < count).then_some(fork)
    }

    fn step(&mut self, position: Value) {
        let (function, lanes) = (self.function, self.function.lanes);
        let args: Vec<Vec<u32>> = function[position].args.iter().map(|arg| self.values[arg.index()].clone()).collect();
        let op = function[position].op;
        match op {
            Op::Load(access) if matches!(access.form, Form::Halves(_)) => {
                for (number, result) in function.results(position) {
                    let read = |lane| {
                        let bytes = &self.memory[Machine::address(access, &args, lane) + 8 * number..][..2];
                        super::Unary::FromHalf.evaluate(bytemuck::pod_read_unaligned::<u16>(bytes).into())
                    };
                    self.values[result.index()] = (0..lanes).map(read).collect();
                }
            }
            Op::Load(access) => {
                for (number, result) in function.results(position) {
                    let read = |lane| {
                        let mut bytes = [0; 4];
                        let size =
                            if access.form == Form::Masked && args[1][lane] == 0 { 0 } else { access.size.min(4) };
                        let start = Machine::address(access, &args, lane) + 4 * number;
                        (0..usize::from(size)).for_each(|byte| bytes[byte] = self.memory[start + byte]);
                        u32::from_le_bytes(bytes)
                    };
                    self.values[result.index()] = (0..lanes).map(read).collect();
                }
            }
            Op::Store(access) if access.form == Form::Total => {
                let bytes = &mut self.memory[Machine::address(access, &args, 0)..][..8];
                let sum = bytemuck::pod_read_unaligned::<u64>(bytes).wrapping_add(args[1][0].into());
                bytes.copy_from_slice(&sum.to_le_bytes());
            }
            Op::Store(access) if access.form == Form::Sums => {
                for lane in 0..lanes {
                    let bytes = &mut self.memory[Machine::address(access, &args, lane)..][..4];
                    let sum = bytemuck::pod_read_unaligned::<u32>(bytes).wrapping_add(args[2][lane]);
                    bytes.copy_from_slice(&sum.to_le_bytes());
                }
            }
            Op::Store(access) => {
                let masked = matches!(access.form, Form::Lanes { .. });
                for lane in (0..lanes).filter(|&lane| !masked || args[2][lane] != 0) {
                    let words = &args[args.len() - access.words()..];
                    let bytes: Vec<u8> = words.iter().flat_map(|word| word[lane].to_le_bytes()).collect();
                    let size = usize::from(access.size);
                    self.memory[Machine::address(access, &args, lane)..][..size].copy_from_slice(&bytes[..size]);
                }
            }
            Op::Call(helper) => {
                let mut words = args.concat();
                words.resize(MAX_ROWS * lanes, 0);
                helper.evaluate(&mut Rows { words: &mut words, lanes });
                for (number, result) in function.results(position) {
                    self.values[result.index()] = words[number * lanes..][..lanes].to_vec();
                }
            }
            Op::Phi
            | Op::Result(_)
            | Op::Label(_)
            | Op::Loop(_)
            | Op::JumpIf(..)
            | Op::Suspend
            | Op::Exclusive(_)
            | Op::Pause
            | Op::Prefetch
            | Op::Nop => {}
            _ => self.values[position.index()] = (0..lanes).map(|lane| self.evaluate(op, &args, lane)).collect(),
        }
    }

    fn evaluate(&self, op: Op, args: &[Vec<u32>], lane: usize) -> u32 {
        let arg = |number: usize| args[number][lane];
        let in_group = |control: u8| lane / 4 * 4 + usize::from(super::quad_sources(control)[lane % 4]);
        match op {
            Op::Const(bits) => bits,
            Op::Pattern(number) => self.function.patterns[number as usize][lane],
            Op::Unary(operation) => operation.evaluate(arg(0)),
            Op::Binary(operation) => operation.evaluate(arg(0), arg(1)),
            Op::Fma => fused_multiply_add(arg(0), arg(1), arg(2)),
            Op::Select => arg(if arg(0) != 0 { 1 } else { 2 }),
            Op::Bits(word) => {
                args[0].iter().skip(32 * usize::from(word)).take(32).rev().fold(0, |bits, lane| bits << 1 | lane & 1)
            }
            Op::Extract | Op::Shuffle => args[0][arg(1) as usize],
            Op::QuadSwizzle(control) => args[0][in_group(control)],
            Op::QuadMerge(control) => args[lane % 4 / 2][in_group(control)],
            Op::Param(Param::Data) => self.data,
            Op::Param(Param::Locals) => self.locals,
            Op::Param(_) | Op::PtrWord(1) | Op::Fork => 0,
            Op::PtrAdd => arg(0).wrapping_add(arg(1)),
            Op::MakePtr | Op::PtrWord(_) => arg(0),
            _ => unreachable!("{op:?} is lowered or handled apart"),
        }
    }
}
