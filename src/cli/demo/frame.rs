//! The passes of the demo's one frame.

use super::pipelines::{Canvas, Lighting, Pipelines, Rasterizer};
use super::resources::{Image, Resources};
use super::scene::Scene;
use super::structure;
use crate::gpu::Gpu;
use anyhow::Result;
use ash::vk;
use std::ops::Range;

const WORKGROUP_SIDE: u32 = 8;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// Returns the picture as RGBA bytes. A device with ray queries traces so many paths for each pixel.
pub fn render(gpu: &Gpu, scene: &Scene, size: vk::Extent2D, paths: u32) -> Result<Vec<u8>> {
    let resources = &Resources::new(gpu, scene, size)?;
    let structure = gpu.has_ray_queries.then(|| structure::build(gpu, &scene.mesh, resources)).transpose()?;
    let pipelines = &Pipelines::new(gpu, resources, structure)?;
    gpu.submit(|commands| {
        let recorder = Recorder { device: &gpu.device, commands, pipelines };
        recorder.prepare(resources);
        recorder.dispatch(pipelines.materials, 0, resources.materials.size, resources.materials.range.layer_count);
        recorder.make_mipmaps(&resources.materials);
        match pipelines.lighting {
            Lighting::Rasterized(ref rasterizer) => recorder.rasterize(rasterizer, scene),
            Lighting::Traced(pipeline) => recorder.dispatch(pipeline, paths, size, 1),
        }
        for step in 0..3 {
            recorder.dispatch(pipelines.bloom, step, resources.bloom.size, 1);
        }
        recorder.dispatch(pipelines.finish, 0, size, 1);
    })?;
    // SAFETY: `submit` has waited for the device.
    Ok(unsafe { resources.picture.read() })
}

/// Holds a command buffer that is recording, outside a render pass. Each step ends in a barrier.
struct Recorder<'a> {
    device: &'a ash::Device,
    commands: vk::CommandBuffer,
    pipelines: &'a Pipelines,
}

impl Recorder<'_> {
    fn barrier(&self, images: &[vk::ImageMemoryBarrier]) {
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let write = vk::AccessFlags::MEMORY_WRITE;
        let memory =
            [vk::MemoryBarrier::default().src_access_mask(write).dst_access_mask(write | vk::AccessFlags::MEMORY_READ)];
        let waiting = all | vk::PipelineStageFlags::HOST;
        // SAFETY: recording, outside a render pass.
        unsafe {
            self.device.cmd_pipeline_barrier(self.commands, all, waiting, Default::default(), &memory, &[], images)
        };
    }

    fn prepare(&self, resources: &Resources) {
        let Self { device, commands, pipelines } = *self;
        // SAFETY: recording; the buffers have these uses, and the set has this layout.
        unsafe {
            for point in [vk::PipelineBindPoint::GRAPHICS, vk::PipelineBindPoint::COMPUTE] {
                device.cmd_bind_descriptor_sets(commands, point, pipelines.layout, 0, &[pipelines.set], &[]);
            }
            device.cmd_bind_vertex_buffers(commands, 0, &[resources.vertices.handle], &[0]);
            device.cmd_bind_index_buffer(commands, resources.indices.handle, 0, vk::IndexType::UINT32);
        }
        let to_general = vk::ImageMemoryBarrier::default()
            .new_layout(GENERAL)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        self.barrier(&resources.images().map(|image| to_general.image(image.handle).subresource_range(image.range)));
    }

    fn bind(&self, point: vk::PipelineBindPoint, pipeline: vk::Pipeline, step: u32) {
        let Self { device, commands, pipelines } = *self;
        // SAFETY: recording; every pipeline has the shared layout, with its one push constant.
        unsafe {
            device.cmd_bind_pipeline(commands, point, pipeline);
            device.cmd_push_constants(commands, pipelines.layout, vk::ShaderStageFlags::ALL, 0, &step.to_ne_bytes());
        }
    }

    fn dispatch(&self, pipeline: vk::Pipeline, step: u32, size: vk::Extent2D, layers: u32) {
        self.bind(vk::PipelineBindPoint::COMPUTE, pipeline, step);
        let [x, y] = [size.width, size.height].map(|side| side.div_ceil(WORKGROUP_SIDE));
        // SAFETY: recording, with a pipeline and its set bound.
        unsafe { self.device.cmd_dispatch(self.commands, x, y, layers) };
        self.barrier(&[]);
    }

    fn make_mipmaps(&self, Image { handle, size, range, .. }: &Image) {
        let layers =
            vk::ImageSubresourceLayers::default().aspect_mask(range.aspect_mask).layer_count(range.layer_count);
        let corners = |level: u32| {
            [
                vk::Offset3D::default(),
                vk::Offset3D { x: size.width as i32 >> level, y: size.height as i32 >> level, z: 1 },
            ]
        };
        for level in 1..range.level_count {
            let blit = [vk::ImageBlit {
                src_subresource: layers.mip_level(level - 1),
                src_offsets: corners(level - 1),
                dst_subresource: layers.mip_level(level),
                dst_offsets: corners(level),
            }];
            // SAFETY: recording; the image is square and has both levels and both transfer uses.
            unsafe {
                self.device.cmd_blit_image(
                    self.commands,
                    *handle,
                    GENERAL,
                    *handle,
                    GENERAL,
                    &blit,
                    vk::Filter::LINEAR,
                );
            }
            self.barrier(&[]);
        }
    }

    fn rasterize(&self, rasterizer: &Rasterizer, scene: &Scene) {
        for (target, light) in rasterizer.shadow_targets.iter().zip(0..) {
            self.render(target, &[(rasterizer.shadow, light, &scene.solids)]);
        }
        let draws = [
            (rasterizer.upright, 0, &scene.solids),
            (rasterizer.upright, 0, &scene.sparks),
            (rasterizer.mirrored, 1, &scene.solids),
            (rasterizer.floor, 0, &scene.floor),
        ];
        self.render(&rasterizer.scene_target, &draws);
    }

    /// One render pass. A draw is a pipeline, its push constant and a range of indices.
    fn render(&self, target: &Canvas, draws: &[(vk::Pipeline, u32, &Range<u32>)]) {
        let far = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
        let clears = [far, vk::ClearValue::default()];
        let info = vk::RenderPassBeginInfo::default().render_pass(target.pass).framebuffer(target.framebuffer);
        let info = info.render_area(target.size.into()).clear_values(&clears);
        // SAFETY: recording; the pipelines were made for this pass, and the ranges lie in the bound mesh.
        unsafe {
            self.device.cmd_begin_render_pass(self.commands, &info, vk::SubpassContents::INLINE);
            for &(pipeline, step, indices) in draws {
                self.bind(vk::PipelineBindPoint::GRAPHICS, pipeline, step);
                self.device.cmd_draw_indexed(self.commands, indices.len() as u32, 1, indices.start, 0, 0);
            }
            self.device.cmd_end_render_pass(self.commands);
        }
        self.barrier(&[]);
    }
}
