//! The demo's render passes and pipelines, which all share one descriptor set (see `shaders/common.glsl`).

use super::mesh::Vertex;
use super::resources::{COLOR_FORMAT, Image, Resources, SAMPLES, SHADOW_FORMAT};
use super::scene::LIGHTS;
use crate::gpu::Gpu;
use crate::layout::{Descriptor, Layout};
use anyhow::Result;
use ash::{Device, vk};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const ONE_SAMPLE: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_1;

/// A render pass, with the images that it draws on.
pub struct Canvas {
    pub pass: vk::RenderPass,
    pub framebuffer: vk::Framebuffer,
    pub size: vk::Extent2D,
}

/// What puts the scene's light into the radiance image.
pub enum Lighting {
    Rasterized(Rasterizer),
    Traced(vk::Pipeline),
}

pub struct Pipelines {
    pub layout: vk::PipelineLayout,
    pub set: vk::DescriptorSet,
    pub materials: vk::Pipeline,
    pub lighting: Lighting,
    pub bloom: vk::Pipeline,
    pub finish: vk::Pipeline,
}

impl Pipelines {
    /// With a structure of the scene, the light is traced.
    pub fn new(gpu: &Gpu, resources: &Resources, structure: Option<vk::AccelerationStructureKHR>) -> Result<Self> {
        let layout = Layout::new(gpu, &descriptors(gpu, resources, structure)?)?;
        Ok(Self {
            materials: layout.compute(include_bytes!("shaders/materials.comp.spv"))?,
            lighting: match structure {
                Some(_) => Lighting::Traced(layout.compute(include_bytes!("shaders/paths.comp.spv"))?),
                None => Lighting::Rasterized(Rasterizer::new(&layout, resources)?),
            },
            bloom: layout.compute(include_bytes!("shaders/bloom.comp.spv"))?,
            finish: layout.compute(include_bytes!("shaders/finish.comp.spv"))?,
            layout: layout.handle,
            set: layout.set,
        })
    }
}

pub struct Rasterizer {
    pub shadow_targets: Vec<Canvas>,
    pub scene_target: Canvas,
    pub shadow: vk::Pipeline,
    pub upright: vk::Pipeline,
    pub mirrored: vk::Pipeline,
    pub floor: vk::Pipeline,
}

impl Rasterizer {
    fn new(layout: &Layout, resources: &Resources) -> Result<Self> {
        let shadow_targets = shadow_targets(layout.gpu, &resources.shadows)?;
        let scene_target = scene_target(layout.gpu, resources)?;
        let shadow = [layout.stage(vk::ShaderStageFlags::VERTEX, include_bytes!("shaders/shadow.vert.spv"))?];
        let scene = [
            layout.stage(vk::ShaderStageFlags::VERTEX, include_bytes!("shaders/scene.vert.spv"))?,
            layout.stage(vk::ShaderStageFlags::FRAGMENT, include_bytes!("shaders/scene.frag.spv"))?,
        ];
        let opaque = vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA);
        // The floor's alpha is how much of the mirrored scene beneath it shows.
        let polished = opaque
            .blend_enable(true)
            .src_color_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(vk::BlendFactor::SRC_ALPHA);
        let front = vk::CullModeFlags::FRONT;
        let back = vk::CullModeFlags::BACK;
        Ok(Self {
            shadow: graphics(layout, &shadow_targets[0], &shadow, back, None)?,
            upright: graphics(layout, &scene_target, &scene, back, Some(opaque))?,
            mirrored: graphics(layout, &scene_target, &scene, front, Some(opaque))?,
            floor: graphics(layout, &scene_target, &scene, back, Some(polished))?,
            shadow_targets,
            scene_target,
        })
    }
}

/// In the order of their bindings.
fn descriptors(
    gpu: &Gpu,
    resources: &Resources,
    structure: Option<vk::AccelerationStructureKHR>,
) -> Result<Vec<Descriptor>> {
    use vk::DescriptorType as Type;
    let image = |kind, image: &Image, range, sampler| -> Result<_> {
        let image_view = image.view(gpu, range)?;
        Ok(Descriptor::Image(kind, vk::DescriptorImageInfo { sampler, image_view, image_layout: GENERAL }))
    };
    let sampled = |it: &Image, sampler| image(Type::COMBINED_IMAGE_SAMPLER, it, it.range, sampler);
    let stored = |it: &Image| image(Type::STORAGE_IMAGE, it, it.range.level_count(1), vk::Sampler::null());
    let mut descriptors = vec![
        Descriptor::whole_buffer(Type::UNIFORM_BUFFER, resources.uniforms.handle),
        Descriptor::whole_buffer(Type::STORAGE_BUFFER, resources.picture.handle),
        sampled(&resources.materials, resources.repeating)?,
        sampled(&resources.shadows, resources.comparing)?,
        sampled(&resources.radiance, resources.clamping)?,
        sampled(&resources.bloom, resources.clamping)?,
        stored(&resources.materials)?,
        stored(&resources.bloom)?,
    ];
    if let Some(structure) = structure {
        descriptors.extend([
            stored(&resources.radiance)?,
            Descriptor::Structure(structure),
            Descriptor::whole_buffer(Type::STORAGE_BUFFER, resources.vertices.handle),
            Descriptor::whole_buffer(Type::STORAGE_BUFFER, resources.indices.handle),
        ]);
    }
    Ok(descriptors)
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
) -> Result<Canvas> {
    let depth = reference(0);
    let subpasses = [subpass.depth_stencil_attachment(&depth)];
    // SAFETY: callers give one view of `size` for each attachment, with its format and sample count.
    unsafe {
        let info = vk::RenderPassCreateInfo::default().attachments(attachments).subpasses(&subpasses);
        let pass = gpu.own(gpu.device.create_render_pass(&info, None), Device::destroy_render_pass)?;
        let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(views);
        let info = info.width(size.width).height(size.height).layers(1);
        let framebuffer = gpu.own(gpu.device.create_framebuffer(&info, None), Device::destroy_framebuffer)?;
        Ok(Canvas { pass, framebuffer, size })
    }
}

fn shadow_targets(gpu: &Gpu, shadows: &Image) -> Result<Vec<Canvas>> {
    let for_light = |light| {
        let view = shadows.view(gpu, shadows.range.base_array_layer(light).layer_count(1))?;
        target(gpu, Default::default(), &[attachment(SHADOW_FORMAT, ONE_SAMPLE)], &[view], shadows.size)
    };
    (0..LIGHTS).map(for_light).collect()
}

fn scene_target(gpu: &Gpu, Resources { depth, samples, radiance, .. }: &Resources) -> Result<Canvas> {
    let attachments = [
        attachment(depth.format, SAMPLES),
        attachment(COLOR_FORMAT, SAMPLES),
        attachment(COLOR_FORMAT, ONE_SAMPLE).load_op(vk::AttachmentLoadOp::DONT_CARE),
    ];
    let views = [depth, samples, radiance].iter().map(|it| it.view(gpu, it.range)).collect::<Result<Vec<_>>>()?;
    let color = [reference(1)];
    let resolve = [reference(2)];
    let subpass = vk::SubpassDescription::default().color_attachments(&color).resolve_attachments(&resolve);
    target(gpu, subpass, &attachments, &views, radiance.size)
}

/// With `blend`, a pipeline for the multisampled scene; without, one for depth alone.
fn graphics(
    layout: &Layout,
    target: &Canvas,
    stages: &[vk::PipelineShaderStageCreateInfo],
    cull: vk::CullModeFlags,
    blend: Option<vk::PipelineColorBlendAttachmentState>,
) -> Result<vk::Pipeline> {
    let bindings = [vk::VertexInputBindingDescription::default().stride(size_of::<Vertex>() as u32)];
    let attributes = [0, 1, 2].map(|location| vk::VertexInputAttributeDescription {
        location,
        binding: 0,
        format: vk::Format::R32G32B32_SFLOAT,
        offset: size_of::<[f32; 3]>() as u32 * location,
    });
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(if blend.is_some() { &attributes } else { &attributes[..1] });
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let width = target.size.width as f32;
    let height = target.size.height as f32;
    let viewports = [vk::Viewport { width, height, max_depth: 1.0, ..Default::default() }];
    let scissors = [target.size.into()];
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
        .layout(layout.handle)
        .render_pass(target.pass);
    // SAFETY: the state matches the target's pass, and the shaders use only what the layout has.
    unsafe {
        let created = layout.gpu.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None);
        layout.gpu.own(created.map(|all| all[0]).map_err(|(_, error)| error), Device::destroy_pipeline)
    }
}
