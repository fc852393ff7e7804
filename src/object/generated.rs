//! Device-generated commands: how the application's buffer is laid out, and what it may bind.
//!
//! The buffer holds *sequences*, each with the data of the same *tokens*: some changes of state, and then one action.

use super::pipeline::Pipeline;
use crate::log::fault;
use crate::ray::Addresses;
use crate::resource::Span;
use crate::routine::Program;
use crate::spirv::BindPoint;
use parking_lot::RwLock;
use std::sync::Arc;

/// As `maxIndirectPipelineCount` and `maxIndirectShaderObjectCount` say.
pub const MAX_EXECUTION_SET_SIZE: u32 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum DrawKind {
    Vertices,
    Indexed,
    MeshTasks,
}

#[derive(Clone, Copy)]
pub enum TokenKind {
    /// This many indices into the execution set: one of a pipeline, or one for each stage of shader objects.
    ExecutionSet {
        count: u32,
    },
    PushConstants {
        offset: u32,
        size: u32,
    },
    /// It has no data, and pushes the sequence's number.
    SequenceIndex {
        offset: u32,
    },
    /// The type of its indices is a `DXGI_FORMAT`, or else a `VkIndexType`.
    IndexBuffer {
        is_dxgi: bool,
    },
    VertexBuffer {
        binding: u32,
    },
    Draw(DrawKind),
    /// The address, stride and number of the arguments of several draws.
    DrawCount(DrawKind),
    Dispatch,
    TraceRays(Addresses),
}

pub struct Token {
    pub kind: TokenKind,
    /// Of its data, in bytes from the start of a sequence.
    pub offset: u32,
}

pub struct CommandsLayout {
    pub bind_point: BindPoint,
    /// Of the sequences, in bytes.
    pub stride: u32,
    pub tokens: Vec<Token>,
}

/// What an execution set holds.
#[derive(Clone)]
pub enum Member {
    Pipeline(Arc<Pipeline>),
    Shader(Arc<Program>),
}

/// The application may change members that are not in use while commands that use the set are running.
pub struct ExecutionSet {
    capacity: u32,
    /// It ends with the last that was written.
    members: RwLock<Vec<Option<Member>>>,
}

impl ExecutionSet {
    pub fn new(capacity: u32, first_members: Vec<Member>) -> ExecutionSet {
        let members = RwLock::new(first_members.into_iter().map(Some).collect());
        ExecutionSet { capacity: capacity.min(MAX_EXECUTION_SET_SIZE), members }
    }

    pub fn write(&self, index: u32, member: Member) {
        if index >= self.capacity {
            return fault!("ignoring a write to index {index} of an indirect execution set of {}", self.capacity);
        }
        let mut members = self.members.write();
        if members.len() <= index as usize {
            members.resize(index as usize + 1, None);
        }
        members[index as usize] = Some(member);
    }

    pub fn get(&self, index: u32) -> Option<Member> {
        self.members.read().get(index as usize)?.clone()
    }
}

/// What `vkCmdExecuteGeneratedCommandsEXT` records.
pub struct GeneratedCommands {
    pub layout: Arc<CommandsLayout>,
    pub set: Option<Arc<ExecutionSet>>,
    pub sequences: Span,
    pub max_sequence_count: u32,
    pub sequence_count: Option<Span>,
    /// For each `DrawCount` token.
    pub max_draw_count: u32,
}

impl GeneratedCommands {
    /// The data of each sequence that is to run, as the buffers are now.
    pub fn sequences(&self) -> impl Iterator<Item = Span> {
        let count = self.sequence_count.map_or(u32::MAX, |count| count.read(0)).min(self.max_sequence_count);
        let all = (0..u64::from(count)).map(|number| self.sequences.from(number * u64::from(self.layout.stride)));
        all.take_while(|sequence| sequence.len() != 0)
    }
}
