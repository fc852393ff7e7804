//! Stage and access masks, and the scopes that they stand for.

use ash::vk::{AccessFlags2 as Accesses, PipelineStageFlags2 as Stages};
use std::ops::Range;

/// Stands for what no stage does, and only `ALL_COMMANDS` covers: layout transitions and presenting.
pub const NO_STAGE: Stages = Stages::from_raw(1 << 63);
/// `VK_PIPELINE_STAGE_2_COPY_INDIRECT_BIT_KHR`.
pub const COPY_INDIRECT: Stages = Stages::from_raw(1 << 46);
const EVERY_STAGE: Stages = Stages::from_raw(!Stages::HOST.as_raw());

const PRIMITIVE_PIPELINE: &[Stages] = &[
    Stages::CONDITIONAL_RENDERING_EXT,
    Stages::DRAW_INDIRECT,
    Stages::INDEX_INPUT,
    Stages::VERTEX_ATTRIBUTE_INPUT,
    Stages::VERTEX_SHADER,
    Stages::TESSELLATION_CONTROL_SHADER,
    Stages::TESSELLATION_EVALUATION_SHADER,
    Stages::GEOMETRY_SHADER,
    Stages::TRANSFORM_FEEDBACK_EXT,
    Stages::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR,
    Stages::EARLY_FRAGMENT_TESTS,
    Stages::FRAGMENT_SHADER,
    Stages::LATE_FRAGMENT_TESTS,
    Stages::COLOR_ATTACHMENT_OUTPUT,
];

const MESH_PIPELINE: &[Stages] = &[
    Stages::CONDITIONAL_RENDERING_EXT,
    Stages::DRAW_INDIRECT,
    Stages::TASK_SHADER_EXT,
    Stages::MESH_SHADER_EXT,
    Stages::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR,
    Stages::EARLY_FRAGMENT_TESTS,
    Stages::FRAGMENT_SHADER,
    Stages::LATE_FRAGMENT_TESTS,
    Stages::COLOR_ATTACHMENT_OUTPUT,
];

/// The stages of each kind of pipeline in their logical order.
const PIPELINES: &[&[Stages]] = &[
    PRIMITIVE_PIPELINE,
    MESH_PIPELINE,
    &[Stages::CONDITIONAL_RENDERING_EXT, Stages::DRAW_INDIRECT, Stages::COMPUTE_SHADER],
    &[Stages::DRAW_INDIRECT, Stages::RAY_TRACING_SHADER_KHR],
    &[COPY_INDIRECT, Stages::COPY],
];

/// The flags that stand for several stages.
const GROUPS: &[(Stages, &[Stages])] = &[
    (Stages::ALL_COMMANDS, &[EVERY_STAGE]),
    (Stages::ALL_GRAPHICS, PRIMITIVE_PIPELINE),
    (Stages::ALL_GRAPHICS, MESH_PIPELINE),
    (Stages::VERTEX_INPUT, &[Stages::INDEX_INPUT, Stages::VERTEX_ATTRIBUTE_INPUT]),
    (
        Stages::PRE_RASTERIZATION_SHADERS,
        &[
            Stages::VERTEX_SHADER,
            Stages::TESSELLATION_CONTROL_SHADER,
            Stages::TESSELLATION_EVALUATION_SHADER,
            Stages::GEOMETRY_SHADER,
            Stages::TASK_SHADER_EXT,
            Stages::MESH_SHADER_EXT,
        ],
    ),
    (
        Stages::ALL_TRANSFER,
        &[
            Stages::COPY,
            Stages::BLIT,
            Stages::RESOLVE,
            Stages::CLEAR,
            Stages::ACCELERATION_STRUCTURE_COPY_KHR,
            COPY_INDIRECT,
        ],
    ),
];

fn union(list: &[Stages]) -> Stages {
    list.iter().fold(Stages::NONE, |all, &stage| all | stage)
}

fn expand(mask: Stages) -> Stages {
    let named = GROUPS.iter().filter(|(group, _)| mask.contains(*group));
    named.fold(mask, |all, (_, members)| all | union(members))
}

/// One side of a dependency.
#[derive(Clone, Copy)]
pub struct Scope {
    /// The synchronization scope, which takes in the stages that are logically earlier, or later.
    pub stages: Stages,
    /// The access scope has only the stages that were named.
    access_stages: Stages,
    accesses: Accesses,
}

impl Scope {
    pub fn first(mask: Stages, accesses: Accesses) -> Scope {
        let named = expand(mask);
        let mut stages = if mask.contains(Stages::BOTTOM_OF_PIPE) { EVERY_STAGE } else { named };
        for pipeline in PIPELINES {
            if let Some(last) = pipeline.iter().rposition(|&stage| named.contains(stage)) {
                stages |= union(&pipeline[..last]);
            }
        }
        Scope { stages, access_stages: named, accesses }
    }

    pub fn second(mask: Stages, accesses: Accesses) -> Scope {
        let named = expand(mask);
        let mut stages = if mask.contains(Stages::TOP_OF_PIPE) { EVERY_STAGE } else { named };
        for pipeline in PIPELINES {
            if let Some(first) = pipeline.iter().position(|&stage| named.contains(stage)) {
                stages |= union(&pipeline[first..]);
            }
        }
        Scope { stages, access_stages: named, accesses }
    }

    pub fn has_access(&self, operation: Operation) -> bool {
        self.access_stages.intersects(operation.stages) && self.accesses.intersects(operation.covering_accesses())
    }
}

/// A barrier, or a subpass dependency.
#[derive(Clone)]
pub struct Dependency {
    pub first: Scope,
    pub second: Scope,
    /// The addresses that the access scopes are limited to, if they are.
    pub memory: Option<Vec<Range<u64>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Effect {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
    /// Of an image's layout, by the barrier that comes next on the timeline.
    Transition,
}

impl Effect {
    pub fn writes(self) -> bool {
        !matches!(self, Effect::Read | Effect::AtomicRead)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Effect::AtomicRead | Effect::AtomicWrite)
    }

    pub fn verb(self) -> &'static str {
        match self {
            Effect::Read => "reads",
            Effect::Write => "writes",
            Effect::AtomicRead => "atomically reads",
            Effect::AtomicWrite => "atomically writes",
            Effect::Transition => "changes the layout of",
        }
    }
}

/// A kind of memory access. Where the specification leaves its stage or type open, a scope needs just one of the flags.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operation {
    pub stages: Stages,
    pub accesses: Accesses,
    pub effect: Effect,
}

impl Operation {
    pub const TRANSITION: Operation =
        Operation { stages: NO_STAGE, accesses: Accesses::NONE, effect: Effect::Transition };

    pub const fn read(stages: Stages, accesses: Accesses) -> Operation {
        Operation { stages, accesses, effect: Effect::Read }
    }

    pub const fn write(stages: Stages, accesses: Accesses) -> Operation {
        Operation { stages, accesses, effect: Effect::Write }
    }

    /// Its own flags, and the wider ones that include them.
    fn covering_accesses(self) -> Accesses {
        let shader_reads = Accesses::SHADER_SAMPLED_READ
            | Accesses::SHADER_STORAGE_READ
            | Accesses::UNIFORM_READ
            | Accesses::SHADER_BINDING_TABLE_READ_KHR;
        let mut flags = self.accesses;
        flags |= if self.effect.writes() { Accesses::MEMORY_WRITE } else { Accesses::MEMORY_READ };
        if self.accesses.intersects(shader_reads) {
            flags |= Accesses::SHADER_READ;
        }
        if self.accesses.contains(Accesses::SHADER_STORAGE_WRITE) {
            flags |= Accesses::SHADER_WRITE;
        }
        flags
    }
}
