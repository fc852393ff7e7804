//! One entry point of a module, specialized and checked: all that emitting it needs, and all that a pipeline asks.

use super::functions::Functions;
use super::hints::Hints;
use super::interface::Interface;
use super::lifetimes::Lifetimes;
use super::module::Module;
use super::profile::Profile;
use super::types::Types;
use super::{BuiltIn, ExecutionMode, Io, Key, OrRefuse, Result, ShaderStage, refuse};
use crate::numbered::NumberMap;
use crate::resource::Heap;
use rspirv::spirv::{Op, StorageClass};
use std::sync::Arc;

/// The most words of one value or variable.
pub(super) const MAX_VALUE_WORDS: u32 = 1 << 18;
/// How many invocations run at once, unless subgroups ask for more.
pub(super) const USUAL_LANES: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ResourceKind {
    Buffer,
    Image,
    Sampler,
    SampledImage,
    AccelerationStructure,
}

/// A variable that is bound to a descriptor or an array of them.
#[derive(Clone, Copy, Debug)]
pub struct Resource {
    pub set: u32,
    pub binding: u32,
    pub kind: ResourceKind,
    /// How many descriptors it has, unless it is a runtime array.
    pub count: Option<u32>,
    /// The bit of `VkSpirvResourceTypeFlagsEXT` that its declaration has.
    pub resource_type: u32,
    /// For descriptors that the shader itself finds in a heap. They have no set and binding.
    pub heap_place: Option<HeapPlace>,
    /// Whether the shader may write through it.
    pub is_written: bool,
    pub(super) attachment_index: Option<u32>,
}

impl Resource {
    pub(super) fn of_kind(kind: ResourceKind) -> Resource {
        Resource {
            set: 0,
            binding: 0,
            kind,
            count: None,
            resource_type: 0,
            heap_place: None,
            is_written: false,
            attachment_index: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum HeapPlace {
    /// An element's index is its offset in bytes.
    Anywhere,
    /// There is one element, at `offset` plus the pushed index times its stride.
    Known { offset: u32, pushed: Option<PushedIndex> },
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct PushedIndex {
    pub push_offset: u32,
    pub stride: u32,
}

/// A variable outside all functions.
pub(super) enum Global {
    Private { initializer: Option<u32> },
    Input(Interface),
    Output { interface: Interface, initializer: Option<u32> },
    Workgroup { offset: u32 },
    PushConstants,
    ShaderRecord,
    Resource(usize),
    Heap(Heap),
}

pub struct SpirvShader {
    pub module: Arc<Module>,
    pub stage: ShaderStage,
    pub name: String,
    /// Covers the module, the entry point, the specialization, the subgroup size and whether it counts.
    pub hash: u128,
    pub subgroup_size: u32,
    pub workgroup_size: [u32; 3],
    pub workgroup_bytes: u32,
    /// How many of those, from the start, are the payload that a task workgroup passes to its mesh workgroups.
    pub payload_bytes: u32,
    pub has_workgroup_blocks: bool,
    /// Of its largest ray payload or callable data.
    pub payload_words: u32,
    /// Those that the code uses.
    pub resources: Vec<Resource>,
    /// The inputs that the code reads.
    pub inputs: Vec<Io>,
    pub outputs: Vec<Io>,
    /// Whether it writes to buffers or images.
    pub has_side_effects: bool,
    /// Whether it may write elsewhere than to the resources that are marked as written, or prints.
    pub writes_anywhere: bool,
    pub discards: bool,
    pub has_barriers: bool,
    /// Whether it has atomic operations or prints, which show the order that invocations run in.
    pub shows_order: bool,
    /// The instructions that add to tallies, by their results.
    pub(super) tallying: crate::numbered::NumberSet<u32>,
    pub has_loops: bool,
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
    /// Where it counts its invocations, if it is to.
    pub profile: Option<Arc<Profile>>,
    pub(super) modes: Vec<(ExecutionMode, Vec<u32>)>,
    pub(super) entry: u32,
    pub(super) types: Types,
    pub(super) constants: NumberMap<u32, Vec<u32>>,
    pub(super) constant_words: usize,
    pub(super) globals: NumberMap<u32, Global>,
    pub(super) functions: Functions,
    pub(super) lifetimes: Lifetimes,
    /// The variables that only ever hold a constant, each with that constant.
    pub(super) tables: NumberMap<u32, u32>,
    /// The loads from a heap whose descriptor is a resource of its own, each with that resource.
    pub(super) known_heap_loads: NumberMap<u32, usize>,
    pub(super) hints: Hints,
}

impl SpirvShader {
    /// A shader of which nothing is known yet.
    pub(super) fn empty(module: Arc<Module>, stage: ShaderStage) -> SpirvShader {
        SpirvShader {
            module,
            stage,
            name: String::new(),
            hash: 0,
            subgroup_size: USUAL_LANES,
            workgroup_size: [1; 3],
            workgroup_bytes: 0,
            payload_bytes: 0,
            has_workgroup_blocks: false,
            payload_words: 0,
            resources: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            has_side_effects: false,
            writes_anywhere: false,
            discards: false,
            has_barriers: false,
            shows_order: false,
            tallying: Default::default(),
            has_loops: false,
            uses_subgroups: false,
            uses_device_addresses: false,
            has_coherent_accesses: false,
            reads_attachments: false,
            per_sample: false,
            cost: 0,
            profile: None,
            modes: Vec::new(),
            entry: 0,
            types: Types::default(),
            constants: NumberMap::default(),
            constant_words: 0,
            globals: NumberMap::default(),
            functions: Functions::default(),
            lifetimes: Lifetimes::default(),
            tables: NumberMap::default(),
            known_heap_loads: NumberMap::default(),
            hints: Hints::default(),
        }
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

    /// Of a workgroup.
    pub fn invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    /// How many vertices and how many primitives a mesh workgroup may emit.
    pub fn mesh_limits(&self) -> [u32; 2] {
        [ExecutionMode::OutputVertices, ExecutionMode::OutputPrimitivesEXT]
            .map(|mode| self.mode(mode).and_then(<[u32]>::first).copied().unwrap_or(0))
    }

    pub(super) fn is_payload(&self, variable: u32) -> bool {
        let class = self.module.definition(variable).and_then(|variable| self.module.operands(variable).first());
        class == Some(&(StorageClass::TaskPayloadWorkgroupEXT as u32))
    }

    pub fn chunks(&self) -> u32 {
        self.invocations().div_ceil(self.chunk_size())
    }

    /// The operands of an execution mode, if the entry point has it.
    pub fn mode(&self, mode: ExecutionMode) -> Option<&[u32]> {
        self.modes(mode).next()
    }

    pub(super) fn modes(&self, mode: ExecutionMode) -> impl Iterator<Item = &[u32]> {
        self.modes.iter().filter(move |(other, _)| *other == mode).map(|(_, operands)| &operands[..])
    }

    /// Whether it leaves nothing but its outputs, so that the order of its invocations cannot show.
    pub fn is_pure(&self) -> bool {
        !self.has_side_effects && !self.shows_order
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
        self.module.type_of(id)
    }

    /// The storage class of a value, if it is a pointer.
    pub(super) fn class_of(&self, id: u32) -> Option<StorageClass> {
        let (class, _) = self.types.pointer(self.type_of(id).ok()?).ok()?;
        Some(class)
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
}
