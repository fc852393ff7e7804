//! Recording and submitting.

use super::{Gpu, Image, Pipeline, Rgba, Set, Vertex, floats, vulkan};
use ash::vk;
use bytemuck::Pod;

/// How long a test waits for the device before it calls it hung, in nanoseconds.
pub const PATIENCE: u64 = 120_000_000_000;

fn between([left, top, right, bottom]: [u32; 4]) -> vk::Rect2D {
    let offset = vk::Offset2D { x: left as i32, y: top as i32 };
    vk::Rect2D { offset, extent: vk::Extent2D { width: right - left, height: bottom - top } }
}

/// A command buffer that is being recorded.
pub struct Commands<'gpu> {
    pub gpu: &'gpu Gpu,
    pub handle: vk::CommandBuffer,
}

impl Gpu {
    /// Records `body`, runs it and waits. What `body` creates is destroyed afterwards.
    pub fn run(&self, body: impl FnOnce(&Commands)) {
        self.scope(|| self.wait(self.submit(self.record(body))).expect("the submission completes"));
    }

    /// A primary command buffer, ordered after all earlier work and before the host's reads.
    pub fn record(&self, body: impl FnOnce(&Commands)) -> vk::CommandBuffer {
        self.record_at(vk::CommandBufferLevel::PRIMARY, Default::default(), |commands| {
            commands.barrier();
            body(commands);
            commands.barrier();
        })
    }

    pub fn record_at(
        &self,
        level: vk::CommandBufferLevel,
        begin: vk::CommandBufferBeginInfo,
        body: impl FnOnce(&Commands),
    ) -> vk::CommandBuffer {
        let pool = self.command_pool;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).level(level).command_buffer_count(1);
        let handle = vulkan!(self.allocate_command_buffers(&info)).unwrap()[0];
        self.defer(move |device| vulkan!(device.free_command_buffers(pool, &[handle])));
        vulkan!(self.begin_command_buffer(handle, &begin)).unwrap();
        body(&Commands { gpu: self, handle });
        vulkan!(self.end_command_buffer(handle)).unwrap();
        handle
    }

    /// Submits without waiting.
    pub fn submit(&self, commands: vk::CommandBuffer) -> vk::Fence {
        self.submit_with(vk::SubmitInfo::default().command_buffers(&[commands]))
    }

    pub fn submit_with(&self, info: vk::SubmitInfo) -> vk::Fence {
        let fence = self.fence();
        vulkan!(self.queue_submit(self.queue, &[info], fence)).unwrap();
        fence
    }

    pub fn mesh_shading(&self) -> ash::ext::mesh_shader::Device {
        ash::ext::mesh_shader::Device::new(&self.instance, self)
    }

    pub fn fence(&self) -> vk::Fence {
        self.own(vulkan!(self.create_fence(&Default::default(), None)), ash::Device::destroy_fence)
    }

    pub fn wait(&self, fence: vk::Fence) -> ash::prelude::VkResult<()> {
        vulkan!(self.wait_for_fences(&[fence], true, PATIENCE))
    }
}

impl Commands<'_> {
    /// Orders everything before against everything after.
    pub fn barrier(&self) {
        let stages = vk::PipelineStageFlags::ALL_COMMANDS;
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let (later, flags) = (stages | vk::PipelineStageFlags::HOST, Default::default());
        vulkan!(self.gpu.cmd_pipeline_barrier(self.handle, stages, later, flags, &[barrier], &[], &[]));
    }

    pub fn transition(&self, image: &Image, from: vk::ImageLayout, to: vk::ImageLayout) {
        let stages = vk::PipelineStageFlags::ALL_COMMANDS;
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .old_layout(from)
            .new_layout(to)
            .image(image.handle)
            .subresource_range(image.whole());
        vulkan!(self.gpu.cmd_pipeline_barrier(self.handle, stages, stages, Default::default(), &[], &[], &[barrier]));
    }

    pub fn bind(&self, pipeline: &Pipeline) {
        vulkan!(self.gpu.cmd_bind_pipeline(self.handle, pipeline.bind_point, pipeline.handle));
    }

    pub fn bind_set(&self, pipeline: &Pipeline, set: &Set) {
        let (point, layout) = (pipeline.bind_point, set.layout.pipeline);
        vulkan!(self.gpu.cmd_bind_descriptor_sets(self.handle, point, layout, 0, &[set.handle], &[]));
    }

    pub fn push<T: Pod>(&self, pipeline: &Pipeline, constants: &[T]) {
        let (stages, bytes) = (vk::ShaderStageFlags::ALL, bytemuck::cast_slice(constants));
        vulkan!(self.gpu.cmd_push_constants(self.handle, pipeline.layout.pipeline, stages, 0, bytes));
    }

    /// Clears part of the first colour attachment, inside a pass.
    pub fn clear_box(&self, edges: [u32; 4], color: Rgba) {
        let value = vk::ClearValue { color: vk::ClearColorValue { float32: floats(color) } };
        let clear = vk::ClearAttachment::default().aspect_mask(vk::ImageAspectFlags::COLOR).clear_value(value);
        let rects = [vk::ClearRect::default().rect(between(edges)).layer_count(1)];
        vulkan!(self.gpu.cmd_clear_attachments(self.handle, &[clear], &rects));
    }

    pub fn dispatch(&self, pipeline: &Pipeline, set: &Set, [x, y, z]: [u32; 3]) {
        self.bind(pipeline);
        self.bind_set(pipeline, set);
        vulkan!(self.gpu.cmd_dispatch(self.handle, x, y, z));
        self.barrier();
    }

    pub fn bind_vertices(&self, vertices: &[Vertex]) {
        vulkan!(self.gpu.cmd_bind_vertex_buffers(self.handle, 0, &[self.gpu.buffer(vertices).handle], &[0]));
    }

    pub fn draw(&self, pipeline: &Pipeline, vertices: &[Vertex]) {
        self.bind(pipeline);
        self.bind_vertices(vertices);
        vulkan!(self.gpu.cmd_draw(self.handle, vertices.len() as u32, 1, 0, 0));
    }

    pub fn draw_mesh_tasks(&self, [x, y, z]: [u32; 3]) {
        vulkan!(self.gpu.mesh_shading().cmd_draw_mesh_tasks(self.handle, x, y, z));
    }

    pub fn set_shading_rate(&self, [width, height]: [u32; 2], combiners: [vk::FragmentShadingRateCombinerOpKHR; 2]) {
        let set: vk::PFN_vkCmdSetFragmentShadingRateKHR = self.gpu.command(c"vkCmdSetFragmentShadingRateKHR");
        vulkan!(set(self.handle, &vk::Extent2D { width, height }, &combiners));
    }

    pub fn scissor(&self, edges: [u32; 4]) {
        vulkan!(self.gpu.cmd_set_scissor(self.handle, 0, &[between(edges)]));
    }
}
