//! Device-generated commands.

use super::prelude::*;
use crate::device::memory_types::requirements;
use crate::newer::{self, token_type};
use crate::object::generated::{CommandsLayout, DrawKind, ExecutionSet, GeneratedCommands, Member, Token, TokenKind};
use crate::ray::Addresses;
use crate::resource::Span;
use crate::routine::PUSH_CONSTANT_BYTES;
use crate::spirv::BindPoint;

/// Nothing is kept there. But programs create a buffer of the size that they are told, which must not be zero.
const PREPROCESS_BYTES: u64 = 256;

impl Handle for newer::IndirectCommandsLayout {
    type Value = Arc<CommandsLayout>;
}

impl Handle for newer::IndirectExecutionSet {
    type Value = Arc<ExecutionSet>;
}

unsafe fn pushed_range(token: &newer::IndirectCommandsLayoutToken) -> Result<vk::PushConstantRange> {
    let range = *token.data.p_update_range;
    if range.offset as usize + range.size as usize > PUSH_CONSTANT_BYTES {
        fault!("a token of generated commands pushes constants past byte {PUSH_CONSTANT_BYTES}");
        return Err(vk::Result::ERROR_UNKNOWN);
    }
    Ok(range)
}

unsafe fn token(token: &newer::IndirectCommandsLayoutToken) -> Result<Token> {
    let kind = match token.kind {
        token_type::EXECUTION_SET => {
            let set = &*token.data.p_execution_set;
            let of_pipelines = set.kind == newer::EXECUTION_SET_OF_PIPELINES;
            TokenKind::ExecutionSet { count: if of_pipelines { 1 } else { set.shader_stages.as_raw().count_ones() } }
        }
        token_type::PUSH_CONSTANT | token_type::PUSH_DATA => {
            let vk::PushConstantRange { offset, size, .. } = pushed_range(token)?;
            TokenKind::PushConstants { offset, size }
        }
        token_type::SEQUENCE_INDEX | token_type::PUSH_DATA_SEQUENCE_INDEX => {
            TokenKind::SequenceIndex { offset: pushed_range(token)?.offset }
        }
        token_type::INDEX_BUFFER => {
            TokenKind::IndexBuffer { is_dxgi: *token.data.p_index_buffer_mode == newer::INPUT_MODE_DXGI_INDEX_BUFFER }
        }
        token_type::VERTEX_BUFFER => TokenKind::VertexBuffer { binding: *token.data.p_vertex_binding_unit },
        token_type::DRAW => TokenKind::Draw(DrawKind::Vertices),
        token_type::DRAW_INDEXED => TokenKind::Draw(DrawKind::Indexed),
        token_type::DRAW_MESH_TASKS => TokenKind::Draw(DrawKind::MeshTasks),
        token_type::DRAW_COUNT => TokenKind::DrawCount(DrawKind::Vertices),
        token_type::DRAW_INDEXED_COUNT => TokenKind::DrawCount(DrawKind::Indexed),
        token_type::DRAW_MESH_TASKS_COUNT => TokenKind::DrawCount(DrawKind::MeshTasks),
        token_type::DISPATCH => TokenKind::Dispatch,
        token_type::TRACE_RAYS => TokenKind::TraceRays(Addresses::of_device()),
        unknown => {
            fault!("generated commands have no token of type {unknown}");
            return Err(vk::Result::ERROR_UNKNOWN);
        }
    };
    Ok(Token { kind, offset: token.offset })
}

pub unsafe fn create_indirect_commands_layout(
    _: vk::Device,
    info: &newer::IndirectCommandsLayoutCreateInfo,
    allocator: Allocator,
    out: &mut newer::IndirectCommandsLayout,
) -> Result {
    let layout = CommandsLayout {
        bind_point: BindPoint::of_stages(info.shader_stages).next().unwrap_or_default(),
        stride: info.indirect_stride,
        tokens: slice(info.p_tokens, info.token_count).iter().map(|it| token(it)).collect::<Result<_>>()?,
    };
    create(allocator, out, Arc::new(layout))
}

unsafe fn pipeline_member(pipeline: vk::Pipeline) -> Member {
    Member::Pipeline(pipeline.get().clone())
}

unsafe fn shader_member(shader: vk::ShaderEXT) -> Member {
    Member::Shader(shader.get().program.clone())
}

pub unsafe fn create_indirect_execution_set(
    _: vk::Device,
    info: &newer::IndirectExecutionSetCreateInfo,
    allocator: Allocator,
    out: &mut newer::IndirectExecutionSet,
) -> Result {
    let set = if info.kind == newer::EXECUTION_SET_OF_PIPELINES {
        let info = &*info.info.p_pipeline_info;
        ExecutionSet::new(info.max_pipeline_count, vec![pipeline_member(info.initial_pipeline)])
    } else {
        let info = &*info.info.p_shader_info;
        let shaders = slice(info.p_initial_shaders, info.shader_count);
        ExecutionSet::new(info.max_shader_count, shaders.iter().map(|&shader| shader_member(shader)).collect())
    };
    create(allocator, out, Arc::new(set))
}

pub unsafe fn update_indirect_execution_set_pipeline(
    _: vk::Device,
    set: newer::IndirectExecutionSet,
    count: u32,
    writes: *const newer::WriteIndirectExecutionSetPipeline,
) {
    for write in slice(writes, count) {
        set.get().write(write.index, pipeline_member(write.pipeline));
    }
}

pub unsafe fn update_indirect_execution_set_shader(
    _: vk::Device,
    set: newer::IndirectExecutionSet,
    count: u32,
    writes: *const newer::WriteIndirectExecutionSetShader,
) {
    for write in slice(writes, count) {
        set.get().write(write.index, shader_member(write.shader));
    }
}

pub unsafe fn get_generated_commands_memory_requirements(
    _: vk::Device,
    _: &newer::GeneratedCommandsMemoryRequirementsInfo,
    out: &mut vk::MemoryRequirements2,
) {
    out.memory_requirements = requirements(PREPROCESS_BYTES, false);
}

pub unsafe fn cmd_execute_generated_commands(
    buffer: vk::CommandBuffer,
    _is_preprocessed: vk::Bool32,
    info: &newer::GeneratedCommandsInfo,
) {
    let count_address = info.sequence_count_address;
    buffer.get_mut().push(Command::Generated(Box::new(GeneratedCommands {
        layout: info.indirect_commands_layout.get().clone(),
        set: info.indirect_execution_set.optional().cloned(),
        sequences: Span::at_address(info.indirect_address, info.indirect_address_size),
        max_sequence_count: info.max_sequence_count,
        sequence_count: (count_address != 0).then(|| Span::at_address(count_address, size_of::<u32>() as u64)),
        max_draw_count: info.max_draw_count,
    })));
}
