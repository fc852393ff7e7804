//! Finds the variables that only ever hold a constant, so that they are read in place and never copied.
//!
//! SPIR-V cannot index a constant at run time. Compilers put it in a variable first: by an initializer, by a store
//! before each use, or by copying another such variable.

use super::SpirvShader;
use super::functions::{Chain, pointer_operands};
use super::module::Instruction;
use crate::numbered::{NumberMap, NumberSet};
use rspirv::spirv::{GlslStd450Op, Op, StorageClass};

/// Smaller variables are as cheap in registers.
const LEAST_WORDS: u32 = 17;
/// How many copies from table to table are followed.
const MAX_COPIES: usize = 8;

/// How the instructions use pointers.
#[derive(Default)]
struct Writes<'a> {
    /// The stores straight to each variable.
    stores: NumberMap<u32, Vec<&'a Instruction>>,
    /// The pointers through which anything else may be written.
    written: NumberSet<u32>,
}

fn find_writes<'a>(shader: &SpirvShader, reached: &[&'a Instruction]) -> Writes<'a> {
    let module = &shader.module;
    let mut writes = Writes::default();
    let mut bases = NumberMap::<u32, Vec<u32>>::default();
    let mut pending = Vec::new();
    let is_variable = |id| module.definition(id).is_some_and(|definition| definition.op == Op::Variable);
    let has_out_operand =
        |number| matches!(GlslStd450Op::from_u32(number), Some(GlslStd450Op::Modf | GlslStd450Op::Frexp));
    for &instruction in reached {
        let operands = module.operands(instruction);
        match instruction.op {
            Op::Load => {}
            Op::ExtInst if !has_out_operand(operands[1]) => {}
            Op::Store if is_variable(operands[0]) => writes.stores.entry(operands[0]).or_default().push(instruction),
            Op::CopyMemory => pending.push(operands[0]),
            Op::FunctionCall if let Ok(function) = shader.functions.function(operands[0]) => {
                for (&parameter, &argument) in function.parameters.iter().zip(&operands[1..]) {
                    bases.entry(parameter).or_default().push(argument);
                }
            }
            op if let Some(chain) = Chain::of(op, operands) => {
                bases.entry(instruction.id).or_default().push(*chain.base)
            }
            op => pending.extend(pointer_operands(op, operands)),
        }
    }
    while let Some(pointer) = pending.pop() {
        if writes.written.insert(pointer) {
            pending.extend(bases.get(&pointer).into_iter().flatten());
        }
    }
    writes
}

/// The value that a variable holds whenever it is read, if there is only one.
fn only_value(shader: &SpirvShader, writes: &Writes, variable: u32) -> Option<u32> {
    let module = &shader.module;
    module.definition(variable).filter(|definition| definition.op == Op::Variable)?;
    let (class, _, initializer) = shader.variable(variable).ok()?;
    if writes.written.contains(&variable) {
        return None;
    }
    let start = shader.functions.block(shader.functions.function(shader.entry).ok()?.entry).ok()?;
    let runs_first = |store: &Instruction| {
        let [first, end] = [start.body.start, start.terminator].map(|number| module.instructions[number].position);
        (first..end).contains(&store.position)
    };
    match (class, initializer, writes.stores.get(&variable).map_or(&[][..], |stores| stores)) {
        (StorageClass::Function | StorageClass::Private, _, []) => initializer,
        (StorageClass::Function, None, [store]) if shader.lifetimes.is_defining(store) => {
            Some(module.operands(store)[1])
        }
        (StorageClass::Private, None, [store]) if runs_first(store) => Some(module.operands(store)[1]),
        _ => None,
    }
}

fn only_constant(shader: &SpirvShader, writes: &Writes, mut variable: u32) -> Option<u32> {
    for _ in 0..MAX_COPIES {
        let value = only_value(shader, writes, variable)?;
        if shader.constants.contains_key(&value) {
            return Some(value);
        }
        let load = shader.module.definition(value).filter(|definition| definition.op == Op::Load)?;
        variable = shader.module.operands(load)[0];
    }
    None
}

/// For each variable that is a table, the constant that it holds.
pub fn find(shader: &SpirvShader, reached: &[&Instruction]) -> NumberMap<u32, u32> {
    let words = |variable| Some(shader.types.get(shader.variable(variable).ok()?.1).ok()?.words);
    let locals = reached.iter().filter(|instruction| instruction.op == Op::Variable).map(|variable| variable.id);
    let variables = locals.chain(shader.globals.keys().copied());
    let large: Vec<u32> = variables.filter(|&variable| words(variable) >= Some(LEAST_WORDS)).collect();
    if large.is_empty() {
        return NumberMap::default();
    }
    let writes = find_writes(shader, reached);
    let table = |variable| {
        let constant = only_constant(shader, &writes, variable)?;
        (words(variable)? as usize == shader.constants[&constant].len()).then_some((variable, constant))
    };
    large.into_iter().filter_map(table).collect()
}
