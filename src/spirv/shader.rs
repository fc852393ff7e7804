//! One entry point of a module, specialized and checked: all that emitting it needs, and all that a pipeline asks.

use super::functions::{Functions, is_atomic, pointer_operands};
use super::interface::Interface;
use super::lifetimes::Lifetimes;
use super::module::{Instruction, Module, string};
use super::probe::{self, Hints};
use super::types::{Kind, Types};
use super::{BuiltIn, ExecutionMode, Io, Key, OrRefuse, Refusal, Result, ShaderStage, refuse};
use crate::numbered::{NumberMap, NumberSet};
use rspirv::spirv::{Capability, Decoration, MemoryAccess, Op, Scope, StorageClass};
use std::sync::Arc;

/// The most words of one value or variable.
pub(super) const MAX_VALUE_WORDS: u32 = 1 << 18;
/// The most words of all constants together. One in a composite counts again for that.
const MAX_CONSTANT_WORDS: usize = 1 << 26;
/// How many invocations run at once, unless subgroups ask for more.
const USUAL_LANES: u32 = 16;
const MAX_WORKGROUP_INVOCATIONS: u32 = 1024;
const MAX_WORKGROUP_BYTES: u32 = 1 << 20;
/// The operations that the probe does not see.
const SAMPLE_OR_LOOP_COST: usize = 150;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ResourceKind {
    Buffer,
    Image,
    Sampler,
    SampledImage,
}

/// A variable that is bound to a descriptor or an array of them.
#[derive(Clone, Copy, Debug)]
pub struct Resource {
    pub set: u32,
    pub binding: u32,
    pub kind: ResourceKind,
    pub(super) attachment_index: Option<u32>,
}

/// A variable outside all functions.
pub(super) enum Global {
    Private { initializer: Option<u32> },
    Input(Interface),
    Output { interface: Interface, initializer: Option<u32> },
    Workgroup { offset: u32 },
    PushConstants,
    Resource(usize),
}

pub struct SpirvShader {
    pub module: Arc<Module>,
    pub stage: ShaderStage,
    pub name: String,
    /// Covers the module, the entry point, the specialization and the subgroup size.
    pub hash: u128,
    pub subgroup_size: u32,
    pub workgroup_size: [u32; 3],
    pub workgroup_bytes: u32,
    pub has_workgroup_blocks: bool,
    /// Those that the code uses.
    pub resources: Vec<Resource>,
    /// The inputs that the code reads.
    pub inputs: Vec<Io>,
    pub outputs: Vec<Io>,
    /// Whether it writes to buffers or images.
    pub has_side_effects: bool,
    pub discards: bool,
    pub has_barriers: bool,
    /// Whether it can tell which invocations share its subgroup.
    pub uses_subgroups: bool,
    pub uses_device_addresses: bool,
    /// Whether its plain loads may be meant to see what other invocations write meanwhile.
    pub(super) has_coherent_accesses: bool,
    pub reads_attachments: bool,
    /// Whether it has an input that makes it run for each sample.
    pub per_sample: bool,
    /// Roughly how many operations an invocation runs.
    pub cost: usize,
    modes: Vec<(ExecutionMode, Vec<u32>)>,
    pub(super) entry: u32,
    pub(super) types: Types,
    pub(super) constants: NumberMap<u32, Vec<u32>>,
    constant_words: usize,
    pub(super) globals: NumberMap<u32, Global>,
    pub(super) functions: Functions,
    pub(super) lifetimes: Lifetimes,
    /// The variables that only ever hold a constant, each with that constant.
    pub(super) tables: NumberMap<u32, u32>,
    pub(super) hints: Hints,
}

impl SpirvShader {
    /// Makes every check that can refuse the shader. `specialization` has the bytes for each constant id.
    pub fn new(
        module: Arc<Module>,
        stage: ShaderStage,
        name: &str,
        specialization: &[(u32, Vec<u8>)],
        subgroup_size: u32,
    ) -> Result<SpirvShader> {
        let model = stage.model();
        let is_wanted = |operands: &&[u32]| operands[0] == model as u32 && string(&operands[2..]).0 == name;
        let Some(entry) = module.all(Op::EntryPoint).map(|entry| module.operands(entry)).find(is_wanted) else {
            refuse!("no OpEntryPoint is a {model:?} shader named {name:?}")
        };
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        std::hash::Hash::hash(&(module.hash, entry[1], model, specialization, subgroup_size), &mut hasher);
        let mut shader = SpirvShader {
            module: module.clone(),
            stage,
            name: name.into(),
            hash: hasher.digest128(),
            subgroup_size,
            workgroup_size: [1; 3],
            workgroup_bytes: 0,
            has_workgroup_blocks: false,
            resources: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            has_side_effects: false,
            discards: false,
            has_barriers: false,
            uses_subgroups: false,
            uses_device_addresses: false,
            has_coherent_accesses: [Decoration::Coherent, Decoration::Volatile]
                .into_iter()
                .any(|decoration| module.uses_decoration(decoration)),
            reads_attachments: false,
            per_sample: false,
            cost: 0,
            modes: Vec::new(),
            entry: entry[1],
            types: Types::default(),
            constants: NumberMap::default(),
            constant_words: 0,
            globals: NumberMap::default(),
            functions: Functions::new(&module)?,
            lifetimes: Lifetimes::default(),
            tables: NumberMap::default(),
            hints: Hints::default(),
        };
        let (functions, numbers) = shader.functions.reached(&module, entry[1]);
        let reached: Vec<_> = numbers.into_iter().map(|at| &module.instructions[at]).collect();
        let used: NumberSet<u32> =
            reached.iter().flat_map(|user| pointer_operands(user.op, module.operands(user))).copied().collect();
        let listed: NumberSet<u32> = string(&entry[2..]).1.iter().copied().collect();
        for instruction in module.instructions.iter().take_while(|instruction| instruction.op != Op::Function) {
            let (used, listed) = (used.contains(&instruction.id), || listed.contains(&instruction.id));
            let declare = || match instruction.op {
                Op::Variable | Op::UntypedVariableKHR => shader.declare_variable(instruction, used, listed()),
                _ => shader.declare(instruction, specialization),
            };
            probe::guard(declare).map_err(|refusal| refusal.at(instruction))?;
        }
        shader.find_workgroup_size()?;
        shader.place_shared_variables()?;
        shader.uses_subgroups |= [ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR]
            .into_iter()
            .any(|mode| shader.has_mode(mode));
        for instruction in &reached {
            shader.note(instruction);
            if instruction.op == Op::Variable && used.contains(&instruction.id) {
                shader.refuse_empty_arrays(instruction.id).map_err(|refusal| refusal.at(instruction))?;
            }
        }
        shader.lifetimes = probe::guard(|| Lifetimes::new(&shader, &functions))?;
        shader.tables = super::tables::find(&shader, &reached);
        let operations;
        (shader.hints, shader.inputs, operations) = probe::run(&shader)?;
        shader.cost += operations;
        Ok(shader)
    }

    /// Whether it has a loop that may be waiting for another invocation.
    pub fn may_wait(&self) -> bool {
        !self.hints.waiting.is_empty()
    }

    /// The lanes of its compute routine. A subgroup has to run together only if the shader can tell.
    pub fn lanes(&self) -> u32 {
        if self.uses_subgroups { USUAL_LANES.max(self.subgroup_size) } else { USUAL_LANES }
    }

    /// How many invocations of a workgroup run together. Subgroups that may wait for each other do not.
    pub fn chunk_size(&self) -> u32 {
        if self.may_wait() { self.lanes().min(self.subgroup_size) } else { self.lanes() }
    }

    pub fn chunks(&self) -> u32 {
        self.workgroup_size.iter().product::<u32>().div_ceil(self.chunk_size())
    }

    /// The blocks that a block branches to.
    pub(super) fn successors(&self, label: u32) -> Result<Vec<u32>> {
        let last = &self.module.instructions[self.functions.block(label)?.terminator];
        let operands = self.module.operands(last);
        Ok(match last.op {
            Op::Branch => operands.to_vec(),
            Op::BranchConditional => operands[1..3].to_vec(),
            Op::Switch => {
                let literal_words = self.types.get(self.type_of(operands[0])?)?.scalar.words();
                operands[1..].iter().step_by(literal_words + 1).copied().collect()
            }
            _ => Vec::new(),
        })
    }

    fn refuse_empty_arrays(&self, variable: u32) -> Result<()> {
        if self.types.get(self.variable(variable)?.1)?.has_empty_array {
            let name = self.name_of(variable).map_or_else(|| format!("%{variable}"), |name| format!("{name:?}"));
            refuse!("{name} has an array of length 0, which is not valid: check the specialization constants");
        }
        Ok(())
    }

    /// The operands of an execution mode, if the entry point has it.
    pub fn mode(&self, mode: ExecutionMode) -> Option<&[u32]> {
        self.modes(mode).next()
    }

    pub(super) fn modes(&self, mode: ExecutionMode) -> impl Iterator<Item = &[u32]> {
        self.modes.iter().filter(move |(other, _)| *other == mode).map(|(_, operands)| &operands[..])
    }

    pub fn has_mode(&self, mode: ExecutionMode) -> bool {
        self.mode(mode).is_some()
    }

    pub fn writes(&self, built_in: BuiltIn) -> bool {
        self.outputs.iter().any(|io| io.key == Key::BuiltIn(built_in, 0))
    }

    /// The low word of a scalar constant.
    pub(super) fn scalar_constant(&self, id: u32) -> Result<u32> {
        self.constants.get(&id).and_then(|words| words.first().copied()).or_not(id, "a constant")
    }

    pub(super) fn type_of(&self, id: u32) -> Result<u32> {
        Ok(self.module.definition(id).or_not(id, "defined")?.ty)
    }

    /// A variable's storage class, the type that it holds, and its initializer.
    pub(super) fn variable(&self, id: u32) -> Result<(StorageClass, u32, Option<u32>)> {
        let variable = self.module.definition(id).or_not(id, "defined")?;
        let (class, pointee) = self.types.pointer(variable.ty)?;
        let mut rest = self.module.operands(variable).iter().copied().skip(1);
        let held = if variable.op == Op::UntypedVariableKHR { rest.next().unwrap_or(pointee) } else { pointee };
        Ok((class, held, rest.next()))
    }

    pub(super) fn words_of(&self, ty: u32) -> Result<usize> {
        match self.types.get(ty)?.words {
            words @ ..=MAX_VALUE_WORDS => Ok(words as usize),
            _ => refuse!("a value of type %{ty} has more than {MAX_VALUE_WORDS} words"),
        }
    }

    /// The words of a new constant of this type.
    fn constant_words_of(&self, ty: u32) -> Result<usize> {
        let words = self.types.get(ty)?.words as usize;
        if self.constant_words + words > MAX_CONSTANT_WORDS {
            refuse!("the constants have more than {MAX_CONSTANT_WORDS} words");
        }
        Ok(words)
    }

    fn declare(&mut self, instruction: &Instruction, specialization: &[(u32, Vec<u8>)]) -> Result<()> {
        let module = self.module.clone();
        let operands = module.operands(instruction);
        let spec_id = || module.decoration(instruction.id, Decoration::SpecId);
        let given = || spec_id().and_then(|id| specialization.iter().find(|entry| entry.0 == id)).map(|entry| &entry.1);
        let mut words = match instruction.op {
            Op::Capability => {
                self.uses_device_addresses |= operands[0] == Capability::PhysicalStorageBufferAddresses as u32;
                return super::capabilities::check(operands[0]);
            }
            Op::ExecutionMode | Op::ExecutionModeId if operands[0] == self.entry => {
                let Some(mode) = ExecutionMode::from_u32(operands[1]) else {
                    refuse!("unknown execution mode {}", operands[1])
                };
                self.modes.push((mode, operands[2..].to_vec()));
                return Ok(());
            }
            Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                let default = matches!(instruction.op, Op::ConstantTrue | Op::SpecConstantTrue);
                vec![if given().map_or(default, |bytes| bytes.iter().any(|&byte| byte != 0)) { !0 } else { 0 }]
            }
            Op::Constant | Op::SpecConstant => match given() {
                Some(bytes) => bytes
                    .chunks(4)
                    .map(|word| word.iter().rev().fold(0, |all, &byte| all << 8 | u32::from(byte)))
                    .collect(),
                None => operands.to_vec(),
            },
            Op::ConstantNull | Op::Undef => vec![0; self.constant_words_of(instruction.ty)?],
            Op::ConstantComposite | Op::SpecConstantComposite if !self.types.is_cooperative(instruction.ty) => {
                self.concatenate(instruction.ty, operands.iter().copied())?
            }
            Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => {
                self.concatenate(instruction.ty, (0..self.types.count(instruction.ty)?).map(|_| operands[0]))?
            }
            Op::SpecConstantOp => super::emit::evaluate(self, instruction)?,
            op if op == Op::TypeForwardPointer || op.is_type() => {
                let constants = &self.constants;
                let length = |id| constants.get(&id).and_then(|words| words.first().copied()).or_not(id, "a constant");
                return self.types.declare(&module, instruction, self.subgroup_size, length);
            }
            _ => return Ok(()),
        };
        let bits = self.types.get(instruction.ty)?.scalar.bits;
        words.resize(self.constant_words_of(instruction.ty)?, 0);
        self.constant_words += words.len();
        if let 8 | 16 = bits {
            words.iter_mut().for_each(|word| *word &= (1 << bits) - 1);
        }
        self.constants.insert(instruction.id, words);
        Ok(())
    }

    fn concatenate(&self, ty: u32, parts: impl Iterator<Item = u32>) -> Result<Vec<u32>> {
        let (mut words, limit) = (Vec::new(), self.constant_words_of(ty)?);
        for part in parts.take(limit) {
            words.extend(self.constants.get(&part).or_not(part, "a constant")?);
            if words.len() > limit {
                refuse!("the parts do not fit the type");
            }
        }
        Ok(words)
    }

    fn declare_variable(&mut self, instruction: &Instruction, used: bool, listed: bool) -> Result<()> {
        let (module, id) = (&self.module, instruction.id);
        let (class, pointee, initializer) = self.variable(id)?;
        if used && matches!(class, StorageClass::Private | StorageClass::Workgroup) {
            self.refuse_empty_arrays(id)?;
        }
        let interface = |output| Interface::new(module, &self.types, self.stage, id, pointee, output);
        let global = match class {
            StorageClass::Output if listed || used => {
                let interface = interface(true)?;
                self.outputs.extend(&interface.words);
                Global::Output { interface, initializer }
            }
            StorageClass::Input if listed || used => {
                let interface = interface(false)?;
                let is_sample =
                    |io: &Io| matches!(io.key, Key::BuiltIn(BuiltIn::SampleId | BuiltIn::SamplePosition, _));
                self.per_sample |= interface.words.iter().any(|io| io.per_sample || is_sample(io));
                let of_subgroup = |io: &Io| {
                    use BuiltIn::*;
                    matches!(
                        io.key,
                        Key::BuiltIn(
                            SubgroupId
                                | SubgroupLocalInvocationId
                                | SubgroupEqMask
                                | SubgroupGeMask
                                | SubgroupGtMask
                                | SubgroupLeMask
                                | SubgroupLtMask,
                            _
                        )
                    )
                };
                self.uses_subgroups |= used && interface.words.iter().any(of_subgroup);
                Global::Input(interface)
            }
            _ if !used => return Ok(()),
            StorageClass::Private => Global::Private { initializer },
            StorageClass::PushConstant => Global::PushConstants,
            StorageClass::Workgroup => {
                // Code that shares volatile memory without barriers counts on subgroups running in step.
                self.uses_subgroups |= module.decoration(id, Decoration::Volatile).is_some();
                Global::Workgroup { offset: 0 }
            }
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                let mut element = pointee;
                while let Kind::Array { element: inner, .. } = self.types.get(element)?.kind {
                    element = inner;
                }
                let kind = match self.types.get(element)?.kind {
                    Kind::Image(image) => {
                        self.reads_attachments |= image.subpass;
                        ResourceKind::Image
                    }
                    Kind::Sampler => ResourceKind::Sampler,
                    Kind::SampledImage(_) => ResourceKind::SampledImage,
                    _ => ResourceKind::Buffer,
                };
                let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding]
                    .map(|which| module.decoration(id, which).unwrap_or(0));
                let attachment_index = module.decoration(id, Decoration::InputAttachmentIndex);
                self.resources.push(Resource { set, binding, kind, attachment_index });
                Global::Resource(self.resources.len() - 1)
            }
            _ => refuse!("the storage class {class:?} is not supported"),
        };
        self.globals.insert(id, global);
        Ok(())
    }

    /// Variables follow each other, and those that lie over each other come last.
    fn place_shared_variables(&mut self) -> Result<()> {
        let module = self.module.clone();
        // Without this capability, blocks alias whether or not they say so.
        let may_be_apart =
            module.all(Op::Capability).any(|it| module.operands(it)[0] == Capability::UntypedPointersKHR as u32);
        let mut variables = Vec::new();
        for (&id, _) in self.globals.iter().filter(|(_, global)| matches!(global, Global::Workgroup { .. })) {
            let (_, ty, _) = self.variable(id)?;
            let is_block = module.decoration(ty, Decoration::Block).is_some();
            let aliases = is_block && (!may_be_apart || module.decoration(id, Decoration::Aliased).is_some());
            self.has_workgroup_blocks |= is_block;
            variables.push((aliases, id, self.types.get(ty)?.bytes));
        }
        variables.sort();
        let mut offset = 0u32;
        for (aliases, id, bytes) in variables {
            self.globals.insert(id, Global::Workgroup { offset });
            self.workgroup_bytes = self.workgroup_bytes.max(offset.saturating_add(bytes));
            if self.workgroup_bytes > MAX_WORKGROUP_BYTES {
                refuse!("shared memory is larger than {MAX_WORKGROUP_BYTES} bytes");
            }
            offset = if aliases { offset } else { self.workgroup_bytes.next_multiple_of(16) };
        }
        Ok(())
    }

    fn find_workgroup_size(&mut self) -> Result<()> {
        let is_size =
            |id: &&u32| self.module.decoration(**id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
        let size = match (self.constants.keys().find(is_size), self.mode(ExecutionMode::LocalSizeId)) {
            _ if !self.stage.has_workgroups() => return Ok(()),
            (Some(constant), _) => self.constants[constant].clone(),
            (_, Some(ids)) => ids.iter().map(|&id| self.scalar_constant(id)).collect::<Result<_>>()?,
            _ => self.mode(ExecutionMode::LocalSize).unwrap_or_default().to_vec(),
        };
        let invocations = size.iter().fold(1, |product: u32, &length| product.saturating_mul(length));
        let fits = size.try_into().ok().filter(|_| (1..=MAX_WORKGROUP_INVOCATIONS).contains(&invocations));
        let message = || format!("OpExecutionMode: a workgroup must have 1 to {MAX_WORKGROUP_INVOCATIONS} invocations");
        self.workgroup_size = fits.ok_or_else(|| Refusal::new(message()))?;
        Ok(())
    }

    fn note(&mut self, instruction: &Instruction) {
        let op = instruction.op;
        if matches!(op, Op::Store | Op::CopyMemory | Op::CopyMemorySized | Op::CooperativeMatrixStoreKHR)
            || is_atomic(op)
        {
            use StorageClass::*;
            let pointer = self.type_of(self.module.operands(instruction)[0]).and_then(|ty| self.types.pointer(ty));
            self.has_side_effects |= !matches!(pointer, Ok((Function | Private | Output | Workgroup, _)));
        }
        self.has_side_effects |= op == Op::ImageWrite || self.printf(instruction).is_some();
        self.discards |= matches!(op, Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation);
        let is_sampling = (Op::ImageSampleImplicitLod as u32..=Op::ImageDrefGather as u32).contains(&(op as u32));
        self.cost += if is_sampling || op == Op::LoopMerge { SAMPLE_OR_LOOP_COST } else { 0 };
        self.has_barriers |= op == Op::ControlBarrier;
        let operands = self.module.operands(instruction);
        if matches!(op, Op::ControlBarrier | Op::MemoryBarrier) {
            self.uses_subgroups |= self.scalar_constant(operands[0]).is_ok_and(|scope| scope == Scope::Subgroup as u32);
        }
        let coherent = MemoryAccess::VOLATILE | MemoryAccess::MAKE_POINTER_VISIBLE | MemoryAccess::NON_PRIVATE_POINTER;
        self.has_coherent_accesses |= op == Op::MemoryBarrier
            || op == Op::Load && operands.get(1).is_some_and(|access| access & coherent.bits() != 0);
        self.uses_subgroups |= super::emit::is_subgroup_operation(op) || super::emit::is_cooperative(op);
    }
}
