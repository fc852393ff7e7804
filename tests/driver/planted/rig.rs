//! The resources that the planted programs share, and their commands without the harness's barriers.

use crate::harness::*;
use std::ffi::CStr;
use vk::{AccessFlags2 as Access, DescriptorType as Type, PipelineStageFlags2 as Stage};

/// One side of a barrier.
pub type Side = (Stage, Access);

pub const COMPUTE_READ: Side = (Stage::COMPUTE_SHADER, Access::SHADER_READ);
pub const COMPUTE_WRITE: Side = (Stage::COMPUTE_SHADER, Access::SHADER_WRITE);
pub const TRANSFER_READ: Side = (Stage::TRANSFER, Access::TRANSFER_READ);
pub const TRANSFER_WRITE: Side = (Stage::TRANSFER, Access::TRANSFER_WRITE);
pub const COLOR_WRITE: Side = (Stage::COLOR_ATTACHMENT_OUTPUT, Access::COLOR_ATTACHMENT_WRITE);
pub const FRAGMENT_READ: Side = (Stage::FRAGMENT_SHADER, Access::SHADER_READ);

/// Of each buffer.
pub const WORDS: usize = 256;

const DECLARATIONS: &str = "
    layout(binding = 0) coherent buffer Data { uint data[]; };
    layout(binding = 0) buffer Bytes { uint8_t bytes[]; };
    layout(binding = 0) readonly buffer Alias { uint alias[]; };
    layout(binding = 1) coherent buffer Other { uint other[]; };
    layout(binding = 2) buffer Fresh { uint fresh[]; };
    layout(binding = 2) buffer FreshVectors { uvec4 vectors[]; };
    layout(binding = 2) buffer FreshHalves { uint16_t halves[]; };
    struct Item { uint count; bool is_on; };
    layout(binding = 2) buffer FreshItems { Item items[]; };
    layout(binding = 3, rgba8) uniform image2D canvas;
    layout(binding = 4) uniform sampler2D painting;
    layout(binding = 5) buffer Table { uint words[]; } table[];
    layout(binding = 6) uniform Constants { uvec4 constants; };
    layout(buffer_reference) buffer Words { uint words[]; };
    layout(push_constant) uniform Push { Words pointer; };";

pub struct Rig<'gpu> {
    pub gpu: &'gpu Gpu,
    /// Zeros. It is also `bytes`, `alias`, `table[0]`, `constants` and `pointer`.
    pub data: Buffer<'gpu, u32>,
    /// Zeros, and also `table[1]`.
    pub other: Buffer<'gpu, u32>,
    /// Never written.
    pub fresh: Buffer<'gpu, u32>,
    /// White. Shaders sample it as `painting`.
    pub canvas: Image,
    /// Never written.
    pub screen: Image,
    pub set: Set,
}

impl<'gpu> Rig<'gpu> {
    pub fn new(gpu: &'gpu Gpu) -> Self {
        let [data, other] = [(); 2].map(|()| gpu.buffer(&[0; WORDS]));
        let fresh = gpu.unwritten_buffer(Gpu::CORE_USAGES, WORDS);
        let canvas = gpu.texture(image_2d(RGBA8, SIZE, SIZE), &[WHITE; (SIZE * SIZE) as usize]);
        let screen = gpu.image(image_2d(RGBA8, SIZE, SIZE));
        for (buffer, name) in [(data, c"data"), (other, c"other"), (fresh, c"fresh")] {
            gpu.name(buffer.handle, name);
        }
        gpu.name(canvas.handle, c"canvas");
        gpu.name(screen.handle, c"screen");
        let set = gpu.set(&[
            data.storage(),
            other.storage(),
            fresh.storage(),
            canvas.storage(),
            canvas.sampled(gpu.sampler(linear())),
            [data.storage(), other.storage()].into_iter().collect(),
            Binding::buffer(Type::UNIFORM_BUFFER, data.handle, 0, 16),
        ]);
        Rig { gpu, data, other, fresh, canvas, screen, set }
    }

    /// A command buffer with no barrier but those of `body`.
    pub fn record(&self, body: impl FnOnce(&Commands)) -> vk::CommandBuffer {
        self.gpu.record_at(vk::CommandBufferLevel::PRIMARY, Default::default(), body)
    }

    pub fn run(&self, body: impl FnOnce(&Commands)) {
        self.gpu.wait(self.gpu.submit(self.record(body))).unwrap();
    }

    /// Two workgroups of 64 run `code`, which is on this line. `i` is the global index, and `l` the local one.
    pub fn dispatch(&self, commands: &Commands, line: u32, code: &str) {
        self.bind_compute(commands, line, code);
        vulkan!(self.gpu.cmd_dispatch(commands.handle, 2, 1, 1));
    }

    pub fn bind_compute(&self, commands: &Commands, line: u32, code: &str) {
        let source = format!(
            "layout(local_size_x = 64) in; shared uint tile[64]; shared uint8_t small[64]; {DECLARATIONS}
            void main() {{ uint i = gl_GlobalInvocationID.x, l = gl_LocalInvocationIndex;
            #line {line}
            {code} }}"
        );
        let code = spirv_with_lines(COMPUTE, &source, Lines::OpLine);
        let pipeline = self.gpu.try_compute(self.set.layout, &code, Default::default()).unwrap();
        commands.bind(&pipeline);
        commands.bind_set(&pipeline, &self.set);
        commands.push(&pipeline, &[self.data.address]);
    }

    /// Binds a pipeline whose fragment shader runs `code`, which is on this line, and vertices that cover the target.
    pub fn bind_graphics(&self, commands: &Commands, target: &Target, state: Graphics, line: u32, code: &str) {
        let source =
            fragment(DECLARATIONS, &format!("result = color; ivec2 at = ivec2(gl_FragCoord);\n#line {line}\n{code}"));
        let state = Graphics { fragment: &source, layout: Some(self.set.layout), lines: true, ..state };
        let pipeline = self.gpu.graphics(target, state);
        commands.cover(target);
        commands.bind(&pipeline);
        commands.bind_set(&pipeline, &self.set);
        commands.bind_vertices(&everywhere(RED));
    }

    pub fn draw(&self, commands: &Commands, target: &Target, line: u32, code: &str) {
        self.bind_graphics(commands, target, Graphics::default(), line, code);
        vulkan!(self.gpu.cmd_draw(commands.handle, 6, 1, 0, 0));
    }

    /// Dynamic rendering to one colour attachment.
    pub fn render(&self, commands: &Commands, attachment: vk::RenderingAttachmentInfo, body: impl FnOnce()) {
        let colors = [attachment];
        self.render_with(commands, vk::RenderingInfo::default().color_attachments(&colors), body);
    }

    pub fn render_with(&self, commands: &Commands, info: vk::RenderingInfo, body: impl FnOnce()) {
        let info = info.render_area(Target::of(self.screen).area()).layer_count(1);
        vulkan!(self.gpu.cmd_begin_rendering(commands.handle, &info));
        body();
        vulkan!(self.gpu.cmd_end_rendering(commands.handle));
    }

    /// Clears the screen, and draws on it with `code`.
    pub fn paint(&self, commands: &Commands, line: u32, code: &str) {
        self.render(commands, cleared(&self.screen), || self.draw(commands, &Target::of(self.screen), line, code));
    }

    pub fn fill(&self, commands: &Commands, buffer: Buffer<u32>, word: u32) {
        vulkan!(self.gpu.cmd_fill_buffer(commands.handle, buffer.handle, 0, vk::WHOLE_SIZE, word));
    }

    pub fn copy(&self, commands: &Commands, source: Buffer<u32>, target: Buffer<u32>) {
        let region = vk::BufferCopy::default().size(source.size());
        vulkan!(self.gpu.cmd_copy_buffer(commands.handle, source.handle, target.handle, &[region]));
    }

    pub fn clear(&self, commands: &Commands, image: &Image) {
        vulkan!(self.gpu.cmd_clear_color_image(
            commands.handle,
            image.handle,
            GENERAL,
            &Default::default(),
            &[image.whole()]
        ));
    }

    pub fn download(&self, commands: &Commands, image: &Image) {
        let buffer = self.gpu.buffer(&[0u32; (SIZE * SIZE) as usize]).handle;
        let regions = [image.region(image.level(0))];
        vulkan!(self.gpu.cmd_copy_image_to_buffer(commands.handle, image.handle, GENERAL, buffer, &regions));
    }

    pub fn labelled(&self, commands: &Commands, label: &CStr, body: impl FnOnce()) {
        let debug = ash::ext::debug_utils::Device::new(&self.gpu.instance, self.gpu);
        vulkan!(
            debug.cmd_begin_debug_utils_label(commands.handle, &vk::DebugUtilsLabelEXT::default().label_name(label))
        );
        body();
        vulkan!(debug.cmd_end_debug_utils_label(commands.handle));
    }
}

pub fn attached(image: &Image, load: vk::AttachmentLoadOp) -> vk::RenderingAttachmentInfo<'static> {
    vk::RenderingAttachmentInfo::default().image_view(image.view).image_layout(GENERAL).load_op(load)
}

pub fn cleared(image: &Image) -> vk::RenderingAttachmentInfo<'static> {
    attached(image, vk::AttachmentLoadOp::CLEAR)
}

/// Any barrier of the second version, between two sides.
macro_rules! between {
    ($kind:ident, $source:expr, $target:expr) => {
        vk::$kind::default()
            .src_stage_mask($source.0)
            .src_access_mask($source.1)
            .dst_stage_mask($target.0)
            .dst_access_mask($target.1)
    };
}
pub(super) use between;

pub fn depend(commands: &Commands, info: vk::DependencyInfo) {
    vulkan!(commands.gpu.cmd_pipeline_barrier2(commands.handle, &info));
}

pub fn barrier(commands: &Commands, source: Side, target: Side) {
    depend(commands, vk::DependencyInfo::default().memory_barriers(&[between!(MemoryBarrier2, source, target)]));
}

/// The barrier that the bug leaves out.
pub fn barrier_unless(has_bug: bool, commands: &Commands, source: Side, target: Side) {
    if !has_bug {
        barrier(commands, source, target);
    }
}

/// From `old` to `GENERAL`.
pub fn transition(commands: &Commands, image: &Image, old: vk::ImageLayout, source: Side, target: Side) {
    let barrier = between!(ImageMemoryBarrier2, source, target).image(image.handle).subresource_range(image.whole());
    depend(
        commands,
        vk::DependencyInfo::default().image_memory_barriers(&[barrier.old_layout(old).new_layout(GENERAL)]),
    );
}

/// The first of two alternatives has the bug.
pub fn pick<T>(has_bug: bool, wrong: T, right: T) -> T {
    if has_bug { wrong } else { right }
}
