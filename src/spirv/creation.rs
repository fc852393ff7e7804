//! Makes a `SpirvShader`: finds the entry point, declares what it uses, surveys its code, and emits it on trial.

use super::declarations::{Specialization, Use};
use super::family::{Family, is_atomic, reads_sampled_image};
use super::functions::{Code, Functions, pointer_operands};
use super::lifetimes::Lifetimes;
use super::module::{Instruction, Module, string};
use super::profile::Profile;
use super::shader::Global;
use super::{BuiltIn, ExecutionMode, Result, ShaderStage, SpirvShader, guard, probe, refuse, tables};
use crate::numbered::NumberSet;
use crate::settings::SETTINGS;
use rspirv::spirv::{Capability, Decoration, MemoryAccess, Op, Scope, StorageClass};
use std::hash::Hash;
use std::sync::Arc;

const MAX_WORKGROUP_INVOCATIONS: u32 = 1024;
/// Of the vertices of a mesh workgroup, and of its primitives.
pub const MAX_MESH_OUTPUTS: u32 = 256;
const MAX_WORKGROUP_BYTES: u32 = 1 << 20;
const SHARED_VARIABLE_ALIGNMENT: u32 = 16;
/// The operations that the probe does not see.
const SAMPLE_OR_LOOP_COST: usize = 150;

struct EntryPoint {
    function: u32,
    /// The global variables that it lists.
    interface: NumberSet<u32>,
}

impl EntryPoint {
    fn find(module: &Module, stage: ShaderStage, name: &str) -> Result<EntryPoint> {
        let model = stage.model();
        for entry in module.all(Op::EntryPoint) {
            let operands = module.operands(entry);
            let (own_name, interface) = string(&operands[2..]);
            if operands[0] == model as u32 && own_name == name {
                return Ok(EntryPoint { function: operands[1], interface: interface.iter().copied().collect() });
            }
        }
        refuse!("no OpEntryPoint is a {model:?} shader named {name:?}")
    }
}

impl SpirvShader {
    /// Makes every check that can refuse the shader.
    pub fn new(
        module: Arc<Module>,
        stage: ShaderStage,
        name: &str,
        specialization: &Specialization,
        subgroup_size: u32,
    ) -> Result<SpirvShader> {
        let entry = EntryPoint::find(&module, stage, name)?;
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        (module.hash, entry.function, stage.model(), specialization, subgroup_size, SETTINGS.coverage.is_some())
            .hash(&mut hasher);
        let mut shader = SpirvShader {
            name: name.into(),
            hash: hasher.digest128(),
            subgroup_size,
            entry: entry.function,
            functions: Functions::new(&module)?,
            ..SpirvShader::empty(module, stage)
        };
        guard(|| shader.prepare(&entry, specialization))?;

        let trial = probe::run(&shader)?;
        shader.hints = trial.hints;
        shader.inputs = trial.inputs;
        if stage == ShaderStage::Mesh {
            // A block of built-ins declares them all, and each would take room in every workgroup and record.
            let mut stored = trial.stored;
            shader.outputs.retain(|io| stored.remove(&io.key));
        }
        shader.cost += trial.operations;
        if shader.has_side_effects {
            shader.mark_written_resources();
            shader.tallying = shader.find_tallying();
        }
        Ok(shader)
    }

    /// Learns all that emitting the shader needs.
    fn prepare(&mut self, entry: &EntryPoint, specialization: &Specialization) -> Result<()> {
        let module = self.module.clone();
        let (functions, numbers) = self.functions.reached(&module, entry.function);
        let reached: Vec<&Instruction> = numbers.into_iter().map(|number| &module.instructions[number]).collect();
        let used: NumberSet<u32> =
            reached.iter().flat_map(|user| pointer_operands(user.op, module.operands(user))).copied().collect();

        for instruction in module.instructions.iter().take_while(|instruction| instruction.op != Op::Function) {
            let declared = if let Op::Variable | Op::UntypedVariableKHR = instruction.op {
                let id = instruction.id;
                self.declare_variable(id, Use { by_code: used.contains(&id), listed: entry.interface.contains(&id) })
            } else {
                self.declare(instruction, specialization)
            };
            declared.map_err(|refusal| refusal.at(instruction))?;
        }
        if self.stage.has_workgroups() {
            self.workgroup_size = self.find_workgroup_size()?;
        }
        if self.stage == ShaderStage::Mesh && self.mesh_limits().into_iter().any(|count| count > MAX_MESH_OUTPUTS) {
            refuse!("OpExecutionMode: a mesh has at most {MAX_MESH_OUTPUTS} vertices and as many primitives");
        }
        self.place_shared_variables()?;

        self.survey_module();
        for instruction in &reached {
            self.survey(instruction);
            if instruction.op == Op::Variable && used.contains(&instruction.id) {
                self.refuse_empty_arrays(instruction.id).map_err(|refusal| refusal.at(instruction))?;
            }
        }
        let code = Code { module: &module, functions: &self.functions, types: &self.types };
        self.lifetimes = Lifetimes::new(code, &functions)?;
        self.profile = SETTINGS.coverage.is_some().then(|| Arc::new(Profile::new(code)));
        self.tables = tables::find(self, &reached);
        Ok(())
    }

    fn find_workgroup_size(&self) -> Result<[u32; 3]> {
        let is_size = |id: u32| self.module.decoration(id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32);
        let size = if let Some((_, words)) = self.constants.iter().find(|&(&id, _)| is_size(id)) {
            words.clone()
        } else if let Some(ids) = self.mode(ExecutionMode::LocalSizeId) {
            ids.iter().map(|&id| self.scalar_constant(id)).collect::<Result<_>>()?
        } else {
            self.mode(ExecutionMode::LocalSize).unwrap_or_default().to_vec()
        };
        let invocations = size.iter().fold(1, |product: u32, &length| product.saturating_mul(length));
        match size.try_into() {
            Ok(size) if (1..=MAX_WORKGROUP_INVOCATIONS).contains(&invocations) => Ok(size),
            _ => refuse!("OpExecutionMode: a workgroup must have 1 to {MAX_WORKGROUP_INVOCATIONS} invocations"),
        }
    }

    /// Variables follow each other: first the payload, and last those that lie over each other.
    fn place_shared_variables(&mut self) -> Result<()> {
        #[derive(PartialEq, Eq, PartialOrd, Ord)]
        struct Shared {
            follows_payload: bool,
            aliases: bool,
            id: u32,
            bytes: u32,
        }

        let module = self.module.clone();
        // Without this capability, blocks alias whether or not they say so.
        let may_be_apart = module.declares(Capability::UntypedPointersKHR);
        let mut variables = Vec::new();
        for (&id, _) in self.globals.iter().filter(|(_, global)| matches!(global, Global::Workgroup { .. })) {
            let (_, ty, _) = self.variable(id)?;
            let follows_payload = !self.is_payload(id);
            let is_block = follows_payload && module.decoration(ty, Decoration::Block).is_some();
            let aliases = is_block && (!may_be_apart || module.decoration(id, Decoration::Aliased).is_some());
            self.has_workgroup_blocks |= is_block;
            variables.push(Shared { follows_payload, aliases, id, bytes: self.types.get(ty)?.bytes });
        }
        variables.sort();

        let mut offset = 0u32;
        for Shared { follows_payload, aliases, id, bytes } in variables {
            self.globals.insert(id, Global::Workgroup { offset });
            self.workgroup_bytes = self.workgroup_bytes.max(offset.saturating_add(bytes));
            if self.workgroup_bytes > MAX_WORKGROUP_BYTES {
                refuse!("shared memory is larger than {MAX_WORKGROUP_BYTES} bytes");
            }
            if !follows_payload {
                self.payload_bytes = self.workgroup_bytes;
            }
            if !aliases {
                offset = self.workgroup_bytes.next_multiple_of(SHARED_VARIABLE_ALIGNMENT);
            }
        }
        Ok(())
    }

    /// Notes what capabilities, decorations and execution modes tell of the shader.
    fn survey_module(&mut self) {
        let module = &self.module;
        self.uses_device_addresses = module.declares(Capability::PhysicalStorageBufferAddresses);
        self.has_coherent_accesses =
            module.uses_decoration(Decoration::Coherent) || module.uses_decoration(Decoration::Volatile);
        self.uses_subgroups |= self.has_mode(ExecutionMode::DerivativeGroupQuadsKHR)
            || self.has_mode(ExecutionMode::DerivativeGroupLinearKHR);
    }

    /// Notes what an instruction tells of the shader.
    fn survey(&mut self, instruction: &Instruction) {
        let op = instruction.op;
        self.has_side_effects |= self.has_side_effect(instruction);
        self.uses_subgroups |= self.shows_subgroups(instruction);
        self.has_coherent_accesses |= self.is_coherent(instruction);
        self.discards |= matches!(op, Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation);
        self.has_barriers |= op == Op::ControlBarrier;
        let prints = self.printf(instruction).is_some();
        self.shows_order |= is_atomic(op) || prints;
        self.writes_anywhere |= prints;
        self.has_loops |= op == Op::LoopMerge;
        if op == Op::Load {
            self.survey_heap_load(instruction);
        }
        if reads_sampled_image(op) || op == Op::LoopMerge {
            self.cost += SAMPLE_OR_LOOP_COST;
        }
    }

    fn has_side_effect(&self, instruction: &Instruction) -> bool {
        use StorageClass::{Function, Output, Private, Workgroup};
        let op = instruction.op;
        if op != Op::ImageWrite
            && let Some(pointer) = self.written_operand(instruction)
        {
            return !matches!(self.class_of(pointer), Some(Function | Private | Output | Workgroup));
        }
        // The shaders that it has run may write to memory.
        op == Op::ImageWrite || Family::of(op) == Some(Family::RayCall) || self.printf(instruction).is_some()
    }

    /// Whether the instruction can tell which invocations share a subgroup.
    fn shows_subgroups(&self, instruction: &Instruction) -> bool {
        if let Op::ControlBarrier | Op::MemoryBarrier = instruction.op {
            let scope = self.scalar_constant(self.module.operands(instruction)[0]);
            return scope.is_ok_and(|scope| scope == Scope::Subgroup as u32);
        }
        matches!(Family::of(instruction.op), Some(Family::Subgroup | Family::Cooperative))
    }

    fn is_coherent(&self, instruction: &Instruction) -> bool {
        let coherent = MemoryAccess::VOLATILE | MemoryAccess::MAKE_POINTER_VISIBLE | MemoryAccess::NON_PRIVATE_POINTER;
        match (instruction.op, self.module.operands(instruction)) {
            (Op::MemoryBarrier, _) => true,
            (Op::Load, [_, access, ..]) => access & coherent.bits() != 0,
            _ => false,
        }
    }
}
