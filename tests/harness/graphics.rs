//! Graphics pipelines.

use super::{
    CONTROL, EVALUATION, FRAGMENT, GEOMETRY, Gpu, Layout, MESH, Pipeline, TASK, Target, VERTEX, Vertex, spirv, vulkan,
};
use ash::vk;

/// Passes a [`Vertex`] through.
pub const PASS_VERTEX: &str = "
    layout(location = 0) in vec4 position;
    layout(location = 1) in vec4 in_color;
    layout(location = 0) out vec4 color;
    void main() { gl_Position = position; gl_PointSize = 1; color = in_color; }";

/// Writes the interpolated colour.
pub const PASS_COLOR: &str = "
    layout(location = 0) in vec4 color;
    layout(location = 0) out vec4 result;
    void main() { result = color; }";
/// Writes one of 15 varyings, by its column. So all of them take room in the bins.
pub const PICK_PART: &str = "
    layout(location = 0) in vec4 parts[15];
    layout(location = 0) out vec4 result;
    void main() { result = parts[int(gl_FragCoord.x) % 15]; }";

/// A fragment shader whose `body` computes `result` from `color`.
pub fn fragment(declarations: &str, body: &str) -> String {
    format!(
        "layout(location = 0) in vec4 color;
        layout(location = 0) out vec4 result;
        {declarations}
        void main() {{ {body} }}"
    )
}

/// Vertex shaders cannot enable this extension, so it is not among the usual ones.
pub fn with_mesh_extension(source: &str) -> String {
    format!("#extension GL_EXT_mesh_shader : require\n{source}")
}

/// Blending off, every component written.
pub fn opaque() -> vk::PipelineColorBlendAttachmentState {
    vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)
}

pub fn blend(
    source: vk::BlendFactor,
    operation: vk::BlendOp,
    destination: vk::BlendFactor,
) -> vk::PipelineColorBlendAttachmentState {
    opaque()
        .blend_enable(true)
        .src_color_blend_factor(source)
        .src_alpha_blend_factor(source)
        .color_blend_op(operation)
        .alpha_blend_op(operation)
        .dst_color_blend_factor(destination)
        .dst_alpha_blend_factor(destination)
}

/// Adds each fragment to its pixel, which shows a pixel that is drawn twice.
pub fn additive() -> vk::PipelineColorBlendAttachmentState {
    blend(vk::BlendFactor::ONE, vk::BlendOp::ADD, vk::BlendFactor::ONE)
}

pub fn depth_test(compare: vk::CompareOp) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_write_enable(true)
        .depth_compare_op(compare)
}

/// The state of a graphics pipeline. The default draws triangles in their vertices' colours.
#[derive(Clone, Copy)]
pub struct Graphics<'a> {
    pub vertex: &'a str,
    /// The vertices of a patch, and the control and evaluation shaders.
    pub tessellation: Option<(u32, &'a str, &'a str)>,
    pub geometry: &'a str,
    pub task: &'a str,
    /// Takes the place of the vertex shader.
    pub mesh: &'a str,
    /// Empty for a pipeline without a fragment shader.
    pub fragment: &'a str,
    /// Whether the vertex and fragment shaders tell their source lines.
    pub lines: bool,
    pub layout: Option<Layout>,
    pub vertex_input: vk::PipelineVertexInputStateCreateInfo<'a>,
    pub topology: vk::PrimitiveTopology,
    pub primitive_restart: bool,
    pub rasterization: vk::PipelineRasterizationStateCreateInfo<'a>,
    /// The sample count is the target's.
    pub multisample: vk::PipelineMultisampleStateCreateInfo<'a>,
    pub depth_stencil: vk::PipelineDepthStencilStateCreateInfo<'a>,
    /// One for each colour attachment. The missing ones are [`opaque`].
    pub blend: &'a [vk::PipelineColorBlendAttachmentState],
    pub blend_constants: [f32; 4],
    pub blend_flags: vk::PipelineColorBlendStateCreateFlags,
    /// Besides the viewport and the scissor.
    pub dynamic: &'a [vk::DynamicState],
    pub subpass: (vk::RenderPass, u32),
    pub cache: vk::PipelineCache,
    pub flags: vk::PipelineCreateFlags,
    /// They take the place of `flags`, unless they are empty.
    pub flags2: vk::PipelineCreateFlags2KHR,
    /// Makes a pipeline library of these parts.
    pub library: vk::GraphicsPipelineLibraryFlagsEXT,
    /// More structures for the create info, and for that of each stage.
    pub chain: *const std::ffi::c_void,
    pub stage_chain: *const std::ffi::c_void,
}

pub fn rasterization() -> vk::PipelineRasterizationStateCreateInfo<'static> {
    vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0)
}

impl Default for Graphics<'_> {
    fn default() -> Self {
        use vk::VertexInputAttributeDescription as Attribute;
        const BINDINGS: &[vk::VertexInputBindingDescription] = &[vk::VertexInputBindingDescription {
            binding: 0,
            stride: size_of::<Vertex>() as u32,
            input_rate: vk::VertexInputRate::VERTEX,
        }];
        const ATTRIBUTES: &[Attribute] = &[
            Attribute { location: 0, binding: 0, format: super::RGBA32F, offset: 0 },
            Attribute { location: 1, binding: 0, format: super::RGBA32F, offset: 16 },
        ];
        Self {
            vertex: PASS_VERTEX,
            tessellation: None,
            geometry: "",
            task: "",
            mesh: "",
            fragment: PASS_COLOR,
            lines: false,
            layout: None,
            vertex_input: vk::PipelineVertexInputStateCreateInfo::default()
                .vertex_binding_descriptions(BINDINGS)
                .vertex_attribute_descriptions(ATTRIBUTES),
            topology: vk::PrimitiveTopology::TRIANGLE_LIST,
            primitive_restart: false,
            rasterization: rasterization(),
            multisample: Default::default(),
            depth_stencil: Default::default(),
            blend: &[],
            blend_constants: [0.0; 4],
            blend_flags: Default::default(),
            dynamic: &[],
            subpass: Default::default(),
            cache: Default::default(),
            flags: Default::default(),
            flags2: Default::default(),
            library: Default::default(),
            chain: std::ptr::null(),
            stage_chain: std::ptr::null(),
        }
    }
}

impl Gpu {
    /// A pipeline that draws to `target`, or to any target of the same formats.
    pub fn graphics(&self, target: &Target, state: Graphics) -> Pipeline {
        use vk::GraphicsPipelineLibraryFlagsEXT as Part;
        let (patch_size, control, evaluation) = state.tessellation.unwrap_or_default();
        let patches = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(patch_size);
        let shaders = [
            (Part::PRE_RASTERIZATION_SHADERS, VERTEX, if state.mesh.is_empty() { state.vertex } else { "" }),
            (Part::PRE_RASTERIZATION_SHADERS, TASK, state.task),
            (Part::PRE_RASTERIZATION_SHADERS, MESH, state.mesh),
            (Part::PRE_RASTERIZATION_SHADERS, CONTROL, control),
            (Part::PRE_RASTERIZATION_SHADERS, EVALUATION, evaluation),
            (Part::PRE_RASTERIZATION_SHADERS, GEOMETRY, state.geometry),
            (Part::FRAGMENT_SHADER, FRAGMENT, state.fragment),
        ];
        let stages: Vec<_> = shaders
            .into_iter()
            .filter(|(part, _, source)| {
                !source.is_empty() && (state.library.is_empty() || state.library.contains(*part))
            })
            .map(|(_, stage, source)| {
                let code = if state.lines {
                    super::spirv_with_lines(stage, source, super::Lines::OpLine)
                } else {
                    spirv(stage, source)
                };
                vk::PipelineShaderStageCreateInfo { p_next: state.stage_chain, ..self.try_stage(stage, &code).unwrap() }
            })
            .collect();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(if patch_size == 0 { state.topology } else { vk::PrimitiveTopology::PATCH_LIST })
            .primitive_restart_enable(state.primitive_restart);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let multisample = state.multisample.rasterization_samples(target.samples.unwrap_or(target.any().info.samples));
        let mut attachments = state.blend.to_vec();
        attachments.resize(target.colors.len(), opaque());
        let blend = vk::PipelineColorBlendStateCreateInfo::default()
            .flags(state.blend_flags)
            .attachments(&attachments)
            .blend_constants(state.blend_constants);
        let dynamic = [&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR], state.dynamic].concat();
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
        let formats: Vec<_> = target.colors.iter().map(|image| image.info.format).collect();
        let format = |aspect| target.attachment(aspect).map_or(vk::Format::UNDEFINED, |image| image.info.format);
        let mut rendering = vk::PipelineRenderingCreateInfo::default()
            .view_mask(target.view_mask)
            .color_attachment_formats(&formats)
            .depth_attachment_format(format(vk::ImageAspectFlags::DEPTH))
            .stencil_attachment_format(format(vk::ImageAspectFlags::STENCIL));
        let mut library = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(state.library);
        let mut info = vk::GraphicsPipelineCreateInfo { p_next: state.chain, ..Default::default() }
            .flags(state.flags)
            .stages(&stages)
            .vertex_input_state(&state.vertex_input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&state.rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&state.depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .render_pass(state.subpass.0)
            .subpass(state.subpass.1)
            .push_next(&mut rendering);
        if patch_size != 0 {
            info = info.tessellation_state(&patches);
        }
        let mut flags2 = vk::PipelineCreateFlags2CreateInfoKHR::default().flags(state.flags2);
        if !state.flags2.is_empty() {
            info = info.push_next(&mut flags2);
        }
        if !state.library.is_empty() {
            info = info.flags(state.flags | vk::PipelineCreateFlags::LIBRARY_KHR).push_next(&mut library);
        }
        self.graphics_from(info, state.layout.unwrap_or_else(|| self.layout(&[])), state.cache)
    }

    /// The pipeline that `libraries` make together.
    pub fn link(&self, libraries: &[Pipeline]) -> Pipeline {
        let handles: Vec<_> = libraries.iter().map(|library| library.handle).collect();
        let mut parts = vk::PipelineLibraryCreateInfoKHR::default().libraries(&handles);
        let info = vk::GraphicsPipelineCreateInfo::default().push_next(&mut parts);
        self.graphics_from(info, libraries[0].layout, vk::PipelineCache::null())
    }

    /// A new target, with `vertices` drawn on it.
    pub fn picture(&self, state: Graphics, vertices: &[Vertex]) -> super::Pixels<super::Rgba> {
        let target = self.target();
        target.draw(self, state, vertices);
        self.read(&target.colors[0])
    }

    fn graphics_from(
        &self,
        info: vk::GraphicsPipelineCreateInfo,
        layout: Layout,
        cache: vk::PipelineCache,
    ) -> Pipeline {
        let created = vulkan!(self.create_graphics_pipelines(cache, &[info.layout(layout.pipeline)], None));
        let created = created.map(|pipelines| pipelines[0]).map_err(|(_, error)| error);
        let handle = self.own(created, ash::Device::destroy_pipeline);
        Pipeline { handle, bind_point: vk::PipelineBindPoint::GRAPHICS, layout }
    }
}
