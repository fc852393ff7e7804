//! The functions that an entry point reaches: their blocks, and what a scan of their instructions tells.

use super::family::{Family, is_atomic};
use super::module::{Instruction, Module, is_id_operand};
use super::types::Types;
use super::{OrRefuse, Result, refuse};
use crate::numbered::{NumberMap, NumberSet};
use rspirv::spirv::{MemoryAccess, Op, TensorAddressingOperands};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Merge {
    None,
    Selection(u32),
    Loop { merge: u32, continuation: u32 },
}

pub struct Block {
    /// The numbers of the instructions between the label and the merge instruction or terminator.
    pub body: Range<usize>,
    pub terminator: usize,
    pub merge: Merge,
}

pub struct Function {
    pub parameters: Vec<u32>,
    pub entry: u32,
    instructions: Range<usize>,
}

#[derive(Default)]
pub struct Functions {
    functions: NumberMap<u32, Function>,
    blocks: NumberMap<u32, Block>,
    /// The results that are used outside their block, except those of entry blocks, which are there throughout.
    pub crossing: NumberSet<u32>,
    /// The results of atomic operations that nothing uses.
    pub ignored: NumberSet<u32>,
}

/// All that a walk through a module's blocks needs.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub module: &'a Module,
    pub functions: &'a Functions,
    pub types: &'a Types,
}

fn is_terminator(op: Op) -> bool {
    use Op::*;
    matches!(op, Branch | BranchConditional | Switch | Return | ReturnValue | Kill | TerminateInvocation | Unreachable)
        || matches!(op, IgnoreIntersectionKHR | TerminateRayKHR | EmitMeshTasksEXT)
}

impl Function {
    /// Whether this is the function in which an id is defined.
    pub fn defines(&self, module: &Module, id: u32) -> bool {
        module.number_of_definition(id).is_some_and(|number| self.instructions.contains(&number))
    }

    fn starting_at(number: usize) -> Function {
        Function { parameters: Vec::new(), entry: 0, instructions: number..number }
    }
}

impl Block {
    fn starting_at(number: usize) -> Block {
        Block { body: number..number, terminator: 0, merge: Merge::None }
    }
}

/// Cuts a module's instructions into functions and blocks.
#[derive(Default)]
struct Scan {
    complete: Functions,
    /// The function and the block that have begun and not ended, with their ids.
    function: Option<(u32, Function)>,
    block: Option<(u32, Block)>,
    /// The block of each result, except for those of entry blocks.
    homes: NumberMap<u32, u32>,
}

impl Scan {
    fn add(&mut self, number: usize, instruction: &Instruction, operands: &[u32]) -> Result<()> {
        let id = instruction.id;
        match (instruction.op, &mut self.function, &mut self.block) {
            (Op::Function, None, _) => self.function = Some((id, Function::starting_at(number))),
            (Op::FunctionParameter, Some((_, function)), None) => function.parameters.push(id),
            (Op::FunctionEnd, Some((_, function)), None) => {
                function.instructions.end = number;
                self.complete.functions.extend(self.function.take());
            }
            (Op::Label, Some((_, function)), None) => {
                if function.entry == 0 {
                    function.entry = id;
                }
                self.block = Some((id, Block::starting_at(number + 1)));
            }
            (Op::SelectionMerge, _, Some((_, block))) => block.merge = Merge::Selection(operands[0]),
            (Op::LoopMerge, _, Some((_, block))) => {
                block.merge = Merge::Loop { merge: operands[0], continuation: operands[1] };
            }
            (op, _, Some((_, block))) if is_terminator(op) => {
                block.terminator = number;
                self.complete.blocks.extend(self.block.take());
            }
            (_, Some((_, function)), Some((label, block))) => {
                if block.merge == Merge::None {
                    block.body.end = number + 1;
                }
                if id != 0 && *label != function.entry {
                    self.homes.insert(id, *label);
                }
            }
            (Op::Line | Op::NoLine | Op::ExtInst | Op::Nop, ..) | (_, None, _) => {}
            _ => refuse!("it lies outside any block"),
        }
        Ok(())
    }
}

impl Functions {
    pub fn new(module: &Module) -> Result<Functions> {
        let mut scan = Scan::default();
        for (number, instruction) in module.instructions.iter().enumerate() {
            scan.add(number, instruction, module.operands(instruction)).map_err(|refusal| refusal.at(instruction))?;
        }
        scan.complete.note_uses(module, &scan.homes);
        Ok(scan.complete)
    }

    fn note_uses(&mut self, module: &Module, homes: &NumberMap<u32, u32>) {
        let atomics = module.instructions.iter().filter(|instruction| is_atomic(instruction.op));
        self.ignored.extend(atomics.map(|atomic| atomic.id));
        for (label, block) in &self.blocks {
            for user in &module.instructions[block.body.start..=block.terminator] {
                for (number, id) in module.operands(user).iter().enumerate() {
                    let is_from_elsewhere = homes.get(id).is_some_and(|home| home != label);
                    if is_from_elsewhere && !self.crossing.contains(id) && is_id_operand(user.op, number) {
                        self.crossing.insert(*id);
                    }
                    self.ignored.remove(id);
                }
            }
        }
    }

    pub fn function(&self, id: u32) -> Result<&Function> {
        self.functions.get(&id).or_not(id, "a complete function")
    }

    pub fn block(&self, label: u32) -> Result<&Block> {
        self.blocks.get(&label).or_not(label, "a block")
    }

    /// The blocks that a block branches to.
    pub fn successors(&self, module: &Module, types: &Types, label: u32) -> Result<Vec<u32>> {
        let terminator = &module.instructions[self.block(label)?.terminator];
        let operands = module.operands(terminator);
        Ok(match terminator.op {
            Op::Branch => operands.to_vec(),
            Op::BranchConditional => operands[1..3].to_vec(),
            Op::Switch => {
                let literal_words = types.get(module.type_of(operands[0])?)?.scalar.words();
                operands[1..].iter().step_by(literal_words + 1).copied().collect()
            }
            _ => Vec::new(),
        })
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The functions that `entry` reaches, and the numbers of all their instructions.
    pub fn reached(&self, module: &Module, entry: u32) -> (Vec<u32>, Vec<usize>) {
        let mut seen = NumberSet::default();
        let mut pending = vec![entry];
        let mut ids = Vec::new();
        let mut numbers = Vec::new();
        while let Some(id) = pending.pop() {
            if let Some(function) = self.functions.get(&id).filter(|_| seen.insert(id)) {
                let body = &module.instructions[function.instructions.clone()];
                pending.extend(body.iter().filter_map(|caller| callee(caller.op, module.operands(caller))));
                ids.push(id);
                numbers.extend(function.instructions.clone());
            }
        }
        (ids, numbers)
    }
}

/// The function that an instruction runs, if it runs one.
fn callee(op: Op, operands: &[u32]) -> Option<u32> {
    match op {
        Op::FunctionCall => Some(operands[0]),
        Op::CooperativeMatrixPerElementOpNV => Some(operands[1]),
        Op::CooperativeMatrixReduceNV => Some(operands[2]),
        Op::CooperativeMatrixLoadTensorNV => TensorOperands::of(operands)?.decode,
        _ => None,
    }
}

/// The optional operands of a load or store through a tensor layout.
pub struct TensorOperands {
    pub view: Option<u32>,
    pub decode: Option<u32>,
}

impl TensorOperands {
    /// They follow the pointer, the matrix, the layout and the memory operands. Nothing, if some are missing.
    pub fn of(operands: &[u32]) -> Option<TensorOperands> {
        let with_operand =
            MemoryAccess::ALIGNED | MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
        let memory_operands = (operands.get(3)? & with_operand.bits()).count_ones() as usize;
        let mut rest = operands.iter().copied().skip(4 + memory_operands);
        let present = TensorAddressingOperands::from_bits(rest.next()?)?;
        let view = if present.contains(TensorAddressingOperands::TENSOR_VIEW) { Some(rest.next()?) } else { None };
        let decode = if present.contains(TensorAddressingOperands::DECODE_FUNC) { Some(rest.next()?) } else { None };
        Some(TensorOperands { view, decode })
    }
}

/// The operands of any kind of access chain.
pub struct Chain<'a> {
    /// What an untyped chain takes its base to point to.
    pub base_type: Option<u32>,
    pub base: &'a u32,
    pub element: Option<u32>,
    pub indices: &'a [u32],
}

impl Chain<'_> {
    pub fn of(op: Op, operands: &[u32]) -> Option<Chain<'_>> {
        use Op::*;
        let (base, has_element) = match op {
            AccessChain | InBoundsAccessChain => (0, false),
            PtrAccessChain | InBoundsPtrAccessChain => (0, true),
            UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR => (1, false),
            UntypedPtrAccessChainKHR | UntypedInBoundsPtrAccessChainKHR => (1, true),
            _ => return None,
        };
        let (element, indices) = operands[base + 1..].split_at(has_element.into());
        let base_type = operands[..base].first().copied();
        Some(Chain { base_type, base: &operands[base], element: element.first().copied(), indices })
    }
}

/// The operands of an instruction that can be pointers.
pub fn pointer_operands(op: Op, operands: &[u32]) -> &[u32] {
    use Op::*;
    match op {
        _ if let Some(chain) = Chain::of(op, operands) => std::slice::from_ref(chain.base),
        UntypedArrayLengthKHR | UntypedImageTexelPointerEXT => &operands[1..2],
        Load
        | Bitcast
        | ConvertPtrToU
        | CopyObject
        | ArrayLength
        | BufferPointerEXT
        | ImageTexelPointer
        | CooperativeMatrixLoadKHR
        | CooperativeMatrixStoreKHR
        | CooperativeMatrixLoadTensorNV
        | CooperativeMatrixStoreTensorNV
        | ReturnValue => &operands[..1],
        Store | CopyMemory | CopyMemorySized | PtrEqual | PtrNotEqual | PtrDiff => &operands[..2],
        FunctionCall | CooperativeMatrixPerElementOpNV | Select | Phi | CompositeConstruct => operands,
        ExtInst => &operands[2..],
        TraceRayKHR | ExecuteCallableKHR => &operands[operands.len() - 1..],
        _ if Family::of(op) == Some(Family::RayQuery) => &operands[..1],
        EmitMeshTasksEXT => &operands[3..],
        _ if is_atomic(op) => &operands[..1],
        _ => &[],
    }
}
