//! Draws with task and mesh shaders.

use super::prelude::*;
use super::resources::buffer_from;

pub unsafe fn cmd_draw_mesh_tasks(buffer: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    buffer.get_mut().push(Command::DrawMeshTasks([x, y, z]));
}

pub unsafe fn cmd_draw_mesh_tasks_indirect(
    buffer: vk::CommandBuffer,
    arguments: vk::Buffer,
    offset: u64,
    count: u32,
    stride: u32,
) {
    cmd_draw_mesh_tasks_indirect_count(buffer, arguments, offset, vk::Buffer::null(), 0, count, stride);
}

pub unsafe fn cmd_draw_mesh_tasks_indirect_count(
    buffer: vk::CommandBuffer,
    arguments: vk::Buffer,
    offset: u64,
    count: vk::Buffer,
    count_offset: u64,
    max_count: u32,
    stride: u32,
) {
    let arguments = buffer_from(arguments, offset);
    let count = count.optional().map(|_| Box::new(buffer_from(count, count_offset)));
    buffer.get_mut().push(Command::DrawMeshTasksIndirect { arguments, stride, max_count, count });
}
