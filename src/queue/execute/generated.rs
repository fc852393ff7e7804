//! Decodes device-generated commands into those that a command buffer holds, and runs them.
//!
//! Nothing is done beforehand, so preprocessing is empty and its buffer is never touched. The data comes from shaders:
//! counts end at the limits that were recorded, ranges at the end of their allocation, and a sequence that names no
//! member of its set is left out.

use super::Executor;
use crate::log::fault;
use crate::object::Result;
use crate::object::command::{Command, RayCommand};
use crate::object::generated::{DrawKind, GeneratedCommands, Member, Token, TokenKind};
use crate::queue::indirect;
use crate::ray::launch::Source;
use crate::render::{StateChange, bind_index_buffer};
use crate::resource::Span;
use ash::vk;
use smallvec::SmallVec;

/// The values of `DXGI_FORMAT` that indices may have, besides `R32_UINT`.
const DXGI_R16_UINT: u32 = 57;
const DXGI_R8_UINT: u32 = 62;

/// A `VkBindIndexBufferIndirectCommandEXT` or a `VkBindVertexBufferIndirectCommandEXT`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct BufferBinding {
    address: u64,
    size: u32,
    index_type_or_stride: u32,
}

/// A `VkDrawIndirectCountIndirectCommandEXT`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct DrawList {
    address: u64,
    stride: u32,
    count: u32,
}

fn index_type(value: u32, is_dxgi: bool) -> vk::IndexType {
    match value {
        _ if !is_dxgi => vk::IndexType::from_raw(value.cast_signed()),
        DXGI_R8_UINT => vk::IndexType::UINT8_KHR,
        DXGI_R16_UINT => vk::IndexType::UINT16,
        _ => vk::IndexType::UINT32,
    }
}

fn draws(kind: DrawKind, arguments: Span, stride: u32, max_count: u32) -> Command {
    match kind {
        DrawKind::MeshTasks => Command::DrawMeshTasksIndirect { arguments, stride, max_count, count: None },
        _ => Command::DrawIndirect { indexed: kind == DrawKind::Indexed, arguments, stride, max_count, count: None },
    }
}

fn draws_of_list(kind: DrawKind, list: DrawList, max_count: u32) -> Command {
    let each = match kind {
        DrawKind::Vertices => size_of::<vk::DrawIndirectCommand>(),
        DrawKind::Indexed => size_of::<vk::DrawIndexedIndirectCommand>(),
        DrawKind::MeshTasks => size_of::<vk::DrawMeshTasksIndirectCommandEXT>(),
    };
    let count = list.count.min(max_count);
    let bytes = count.checked_sub(1).map_or(0, |last| u64::from(last) * u64::from(list.stride) + each as u64);
    draws(kind, indirect::memory_at(list.address, bytes), list.stride, count)
}

/// One execution of generated commands.
struct Decoder<'a, 'monitor> {
    executor: &'a mut Executor<'monitor>,
    commands: &'a GeneratedCommands,
    /// The indices of the members that are bound.
    bound: SmallVec<[u32; 8]>,
    has_complained: bool,
}

impl Executor<'_> {
    pub(super) fn run_generated(&mut self, commands: &GeneratedCommands) -> Result {
        let mut decoder = Decoder { executor: self, commands, bound: SmallVec::new(), has_complained: false };
        for (number, sequence) in (0..).zip(commands.sequences()) {
            decoder.run_sequence(number, sequence)?;
        }
        if let Some(watcher) = &mut self.watcher {
            watcher.end_generated();
        }
        Ok(())
    }
}

impl Decoder<'_, '_> {
    fn run_sequence(&mut self, number: u32, sequence: Span) -> Result {
        let point = self.commands.layout.bind_point;
        for &Token { kind, offset } in &self.commands.layout.tokens {
            let data = sequence.from(offset.into());
            match kind {
                TokenKind::ExecutionSet { count } => {
                    if !self.bind_members(number, data, count)? {
                        break;
                    }
                }
                TokenKind::PushConstants { offset, size } => {
                    self.executor.step(&Command::PushConstants(point, offset, data.slice(0, size.into())))?
                }
                TokenKind::SequenceIndex { offset } => {
                    let bytes = self.executor.renderer.push_constants_mut(point, offset as usize, size_of_val(&number));
                    if let Some(word) = bytes.first_chunk_mut() {
                        *word = number.to_ne_bytes();
                    }
                }
                TokenKind::IndexBuffer { is_dxgi } => {
                    let BufferBinding { address, size, index_type_or_stride } = data.read(0);
                    let indices = indirect::memory_at(address, size.into());
                    self.change(bind_index_buffer(indices, index_type(index_type_or_stride, is_dxgi)))?
                }
                TokenKind::VertexBuffer { binding } => {
                    let BufferBinding { address, size, index_type_or_stride } = data.read(0);
                    self.change([
                        StateChange::VertexBuffer(binding as usize, indirect::memory_at(address, size.into())),
                        StateChange::VertexStride(binding as usize, index_type_or_stride),
                    ])?
                }
                TokenKind::Draw(kind) => self.executor.step(&draws(kind, data, 0, 1))?,
                TokenKind::DrawCount(kind) => {
                    self.executor.step(&draws_of_list(kind, data.read(0), self.commands.max_draw_count))?
                }
                TokenKind::Dispatch => self.executor.step(&Command::DispatchIndirect(data))?,
                TokenKind::TraceRays(addresses) => {
                    let launch = RayCommand::Launch(Source::Indirect(data.address()), addresses);
                    self.executor.step(&Command::Ray(Box::new(launch)))?
                }
            }
        }
        Ok(())
    }

    fn change(&mut self, changes: [StateChange; 2]) -> Result {
        changes.into_iter().try_for_each(|change| self.executor.step(&Command::Change(change)))
    }

    /// Binds the `count` members that `data` names, and tells whether the set has them all.
    fn bind_members(&mut self, sequence: u32, data: Span, count: u32) -> Result<bool> {
        let indices: SmallVec<[u32; 8]> = (0..count as usize).map(|place| data.read(4 * place)).collect();
        if indices == self.bound {
            return Ok(true);
        }
        self.bound.clear();
        for &index in &indices {
            // A shader knows its stage, so the order of the indices does not matter.
            let command = match self.commands.set.as_ref().and_then(|set| set.get(index)) {
                Some(Member::Pipeline(pipeline)) => Command::BindPipeline(pipeline),
                Some(Member::Shader(program)) => Command::BindProgram(program.shader.stage, Some(program)),
                None => {
                    if !std::mem::replace(&mut self.has_complained, true) {
                        fault!(
                            "leaving out generated sequence {sequence}: its execution set has nothing at index {index}"
                        );
                    }
                    return Ok(false);
                }
            };
            self.executor.step(&command)?;
        }
        self.bound = indices;
        Ok(true)
    }
}
