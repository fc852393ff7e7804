//! The demo's render passes and pipelines, which all share one descriptor set (see `shaders/common.glsl`).

use super::mesh::Vertex;
use super::resources::{COLOR_FORMAT, Image, Resources, SAMPLES, SHADOW_FORMAT};
use super::scene::LIGHTS;
use crate::gpu::Gpu;
use anyhow::Result;
use ash::{Device, vk};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const ONE_SAMPLE: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_1;

pub struct Target {
    pub pass: vk::RenderPass,
    pub framebuffer: vk::Framebuffer,
    pub size: vk::Extent2D,
}

pub struct Pipelines {
    pub layout: vk::PipelineLayout,
    pub set: vk::DescriptorSet,
    pub shadow_targets: Vec<Target>,
    pub scene_target: Target,
    pub materials: vk::Pipeline,
    pub shadow: vk::Pipeline,
    pub upright: vk::Pipeline,
    pub mirrored: vk::Pipeline,
    pub floor: vk::Pipeline,
    pub bloom: vk::Pipeline,
    pub finish: vk::Pipeline,
}

impl Pipelines {
    pub fn new(gpu: &Gpu, resources: &Resources) -> Result<Self> {
        let (layout, set) = descriptors(gpu, resources)?;
        let builder = Builder { gpu, layout };
        let (shadow_targets, scene_target) = (shadow_targets(gpu, &resources.shadows)?, scene_target(gpu, resources)?);
        let shadow = [builder.stage(vk::ShaderStageFlags::VERTEX, include_bytes!("shaders/shadow.vert.spv"))?];
        let scene = [
            builder.stage(vk::ShaderStageFlags::VERTEX, include_bytes!("shaders/scene.vert.spv"))?,
            builder.stage(vk::ShaderStageFlags::FRAGMENT, include_bytes!("shaders/scene.frag.spv"))?,
        ];
        let opaque = vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA);
        // The floor's alpha is how much of the mirrored scene beneath it shows.
        let polished = opaque
            .blend_enable(true)
            .src_color_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(vk::BlendFactor::SRC_ALPHA);
        let (front, back) = (vk::CullModeFlags::FRONT, vk::CullModeFlags::BACK);
        Ok(Self {
            materials: builder.compute(include_bytes!("shaders/materials.comp.spv"))?,
            shadow: builder.graphics(&shadow_targets[0], &shadow, back, None)?,
            upright: builder.graphics(&scene_target, &scene, back, Some(opaque))?,
            mirrored: builder.graphics(&scene_target, &scene, front, Some(opaque))?,
            floor: builder.graphics(&scene_target, &scene, back, Some(polished))?,
            bloom: builder.compute(include_bytes!("shaders/bloom.comp.spv"))?,
            finish: builder.compute(include_bytes!("shaders/finish.comp.spv"))?,
            layout,
            set,
            shadow_targets,
            scene_target,
        })
    }
}

fn descriptors(gpu: &Gpu, resources: &Resources) -> Result<(vk::PipelineLayout, vk::DescriptorSet)> {
    use vk::DescriptorType as Type;
    let buffer = |kind, buffer| (kind, [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }]);
    let image = |kind, image: &Image, range, sampler| -> Result<_> {
        Ok((kind, [vk::DescriptorImageInfo { sampler, image_view: image.view(gpu, range)?, image_layout: GENERAL }]))
    };
    let sampled = |it: &Image, sampler| image(Type::COMBINED_IMAGE_SAMPLER, it, it.range, sampler);
    let stored = |it: &Image| image(Type::STORAGE_IMAGE, it, it.range.level_count(1), vk::Sampler::null());
    let buffers = [
        buffer(Type::UNIFORM_BUFFER, resources.uniforms.handle),
        buffer(Type::STORAGE_BUFFER, resources.picture.handle),
    ];
    let images = [
        sampled(&resources.materials, resources.repeating)?,
        sampled(&resources.shadows, resources.comparing)?,
        sampled(&resources.radiance, resources.clamping)?,
        sampled(&resources.bloom, resources.clamping)?,
        stored(&resources.materials)?,
        stored(&resources.bloom)?,
    ];
    let write = |kind| vk::WriteDescriptorSet::default().descriptor_type(kind);
    let writes = buffers.iter().map(|(kind, info)| write(*kind).buffer_info(info));
    let writes = writes.chain(images.iter().map(|(kind, info)| write(*kind).image_info(info)));
    let mut writes: Vec<_> = writes.zip(0..).map(|(write, binding)| write.dst_binding(binding)).collect();

    let binding = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(vk::ShaderStageFlags::ALL);
    let (bindings, sizes): (Vec<_>, Vec<_>) = writes
        .iter()
        .map(|write| {
            let size = vk::DescriptorPoolSize { ty: write.descriptor_type, descriptor_count: 1 };
            (binding.binding(write.dst_binding).descriptor_type(size.ty), size)
        })
        .unzip();
    let step = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: 4 }];
    let device = &gpu.device;
    // SAFETY: the layout and the pool are both derived from the writes, which name live objects.
    unsafe {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let layouts =
            [gpu.own(device.create_descriptor_set_layout(&info, None), Device::destroy_descriptor_set_layout)?];
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        let pool = gpu.own(device.create_descriptor_pool(&info, None), Device::destroy_descriptor_pool)?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let set = device.allocate_descriptor_sets(&info)?[0];
        writes.iter_mut().for_each(|write| write.dst_set = set);
        device.update_descriptor_sets(&writes, &[]);
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&step);
        Ok((gpu.own(device.create_pipeline_layout(&info, None), Device::destroy_pipeline_layout)?, set))
    }
}

/// A cleared attachment. Multisampled ones are not kept.
fn attachment(format: vk::Format, samples: vk::SampleCountFlags) -> vk::AttachmentDescription {
    vk::AttachmentDescription::default()
        .format(format)
        .samples(samples)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .store_op(if samples == ONE_SAMPLE { vk::AttachmentStoreOp::STORE } else { vk::AttachmentStoreOp::DONT_CARE })
        .initial_layout(GENERAL)
        .final_layout(GENERAL)
}

fn reference(attachment: u32) -> vk::AttachmentReference {
    vk::AttachmentReference { attachment, layout: GENERAL }
}

/// Attachment 0 is the depth buffer.
fn target(
    gpu: &Gpu,
    subpass: vk::SubpassDescription,
    attachments: &[vk::AttachmentDescription],
    views: &[vk::ImageView],
    size: vk::Extent2D,
) -> Result<Target> {
    let depth = reference(0);
    let subpasses = [subpass.depth_stencil_attachment(&depth)];
    // SAFETY: callers give one view of `size` for each attachment, with its format and sample count.
    unsafe {
        let info = vk::RenderPassCreateInfo::default().attachments(attachments).subpasses(&subpasses);
        let pass = gpu.own(gpu.device.create_render_pass(&info, None), Device::destroy_render_pass)?;
        let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(views);
        let info = info.width(size.width).height(size.height).layers(1);
        let framebuffer = gpu.own(gpu.device.create_framebuffer(&info, None), Device::destroy_framebuffer)?;
        Ok(Target { pass, framebuffer, size })
    }
}

fn shadow_targets(gpu: &Gpu, shadows: &Image) -> Result<Vec<Target>> {
    let for_light = |light| {
        let view = shadows.view(gpu, shadows.range.base_array_layer(light).layer_count(1))?;
        target(gpu, Default::default(), &[attachment(SHADOW_FORMAT, ONE_SAMPLE)], &[view], shadows.size)
    };
    (0..LIGHTS).map(for_light).collect()
}

fn scene_target(gpu: &Gpu, Resources { depth, samples, radiance, .. }: &Resources) -> Result<Target> {
    let attachments = [
        attachment(depth.format, SAMPLES),
        attachment(COLOR_FORMAT, SAMPLES),
        attachment(COLOR_FORMAT, ONE_SAMPLE).load_op(vk::AttachmentLoadOp::DONT_CARE),
    ];
    let views = [depth, samples, radiance].iter().map(|it| it.view(gpu, it.range)).collect::<Result<Vec<_>>>()?;
    let (color, resolve) = ([reference(1)], [reference(2)]);
    let subpass = vk::SubpassDescription::default().color_attachments(&color).resolve_attachments(&resolve);
    target(gpu, subpass, &attachments, &views, radiance.size)
}

struct Builder<'a> {
    gpu: &'a Gpu<'a>,
    layout: vk::PipelineLayout,
}

impl Builder<'_> {
    fn stage(&self, stage: vk::ShaderStageFlags, spirv: &[u8]) -> Result<vk::PipelineShaderStageCreateInfo<'static>> {
        let words = ash::util::read_spv(&mut std::io::Cursor::new(spirv))?;
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: the demo's shaders are valid SPIR-V for Vulkan 1.1.
        let module =
            unsafe { self.gpu.own(self.gpu.device.create_shader_module(&info, None), Device::destroy_shader_module)? };
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"))
    }

    fn compute(&self, spirv: &[u8]) -> Result<vk::Pipeline> {
        let stage = self.stage(vk::ShaderStageFlags::COMPUTE, spirv)?;
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout);
        // SAFETY: the shader uses only what the layout has.
        unsafe {
            let created = self.gpu.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            self.gpu.own(created.map(|all| all[0]).map_err(|(_, error)| error), Device::destroy_pipeline)
        }
    }

    /// With `blend`, a pipeline for the multisampled scene; without, one for depth alone.
    fn graphics(
        &self,
        target: &Target,
        stages: &[vk::PipelineShaderStageCreateInfo],
        cull: vk::CullModeFlags,
        blend: Option<vk::PipelineColorBlendAttachmentState>,
    ) -> Result<vk::Pipeline> {
        let bindings = [vk::VertexInputBindingDescription::default().stride(size_of::<Vertex>() as u32)];
        let attributes = [0, 1, 2].map(|location| vk::VertexInputAttributeDescription {
            location,
            binding: 0,
            format: vk::Format::R32G32B32_SFLOAT,
            offset: 12 * location,
        });
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(if blend.is_some() { &attributes } else { &attributes[..1] });
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let (width, height) = (target.size.width as f32, target.size.height as f32);
        let (viewports, scissors) =
            ([vk::Viewport { width, height, max_depth: 1.0, ..Default::default() }], [target.size.into()]);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().cull_mode(cull).line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(if blend.is_some() {
            SAMPLES
        } else {
            ONE_SAMPLE
        });
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(true)
            .depth_compare_op(vk::CompareOp::LESS);
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(blend.as_slice());
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(self.layout)
            .render_pass(target.pass);
        // SAFETY: the state matches the target's pass, and the shaders use only what the layout has.
        unsafe {
            let created = self.gpu.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
            self.gpu.own(created.map(|all| all[0]).map_err(|(_, error)| error), Device::destroy_pipeline)
        }
    }
}
