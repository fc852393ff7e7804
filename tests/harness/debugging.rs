//! Shaders with source lines, object names, and a messenger.

use super::{FRAGMENT, Gpu, LOADER, Layout, Pipeline, RGBA8, VERTEX, opaque, rasterization, vulkan};
use ash::{ext, prelude::VkResult, vk};
use glslang_sys as sys;
use std::ffi::{CStr, CString, c_void};
use std::sync::Mutex;

/// How a module tells its source lines.
#[derive(Clone, Copy, PartialEq)]
pub enum Lines {
    OpLine,
    NonSemantic,
}

/// Like [`super::spirv`], as the file `test.glsl` and with debug information. Only glslang's C interface offers that.
pub fn spirv_with_lines(stage: vk::ShaderStageFlags, source: &str, lines: Lines) -> Vec<u32> {
    let text = CString::new(super::glsl::with_preamble(source)).unwrap();
    let stage = match stage {
        VERTEX => sys::glslang_stage_t::Vertex,
        FRAGMENT => sys::glslang_stage_t::Fragment,
        super::RAY_GENERATION => sys::glslang_stage_t::RayGeneration,
        super::CLOSEST_HIT => sys::glslang_stage_t::ClosestHit,
        super::MISS => sys::glslang_stage_t::Miss,
        _ => sys::glslang_stage_t::Compute,
    };
    let (messages, limits) = (sys::glslang_messages_t::DEBUG_INFO, glslang::limits::DEFAULT_LIMITS);
    let input = sys::glslang_input_t {
        language: sys::glslang_source_t::GLSL,
        stage,
        client: sys::glslang_client_t::Vulkan,
        client_version: sys::glslang_target_client_version_t::Vulkan1_3,
        target_language: sys::glslang_target_language_t::SPIRV,
        target_language_version: sys::glslang_target_language_version_t::SPIRV1_6,
        code: text.as_ptr(),
        default_version: 460,
        default_profile: sys::glslang_profile_t::None,
        force_default_version_and_profile: 0,
        forward_compatible: 0,
        messages,
        resource: std::ptr::from_ref(&limits).cast(),
        callbacks: sys::glsl_include_callbacks_t {
            include_system: None,
            include_local: None,
            free_include_result: None,
        },
        callbacks_ctx: std::ptr::null_mut(),
    };
    glslang::Compiler::acquire().expect("glslang starts");
    // SAFETY: the input outlives the shader, `ResourceLimits` is transparent, and zeros are valid options.
    unsafe {
        let (shader, program) = (sys::glslang_shader_create(&input), sys::glslang_program_create());
        let parsed =
            sys::glslang_shader_preprocess(shader, &input) != 0 && sys::glslang_shader_parse(shader, &input) != 0;
        assert!(parsed, "{:?}\n{source}", CStr::from_ptr(sys::glslang_shader_get_info_log(shader)));
        sys::glslang_program_add_shader(program, shader);
        assert_ne!(sys::glslang_program_link(program, messages.0), 0);
        sys::glslang_program_set_source_file(program, stage, c"test.glsl".as_ptr());
        sys::glslang_program_add_source_text(program, stage, text.as_ptr(), text.as_bytes().len());
        let mut options = sys::glslang_spv_options_s {
            generate_debug_info: true,
            disable_optimizer: true,
            emit_nonsemantic_shader_debug_info: lines == Lines::NonSemantic,
            emit_nonsemantic_shader_debug_source: lines == Lines::NonSemantic,
            ..std::mem::zeroed()
        };
        sys::glslang_program_SPIRV_generate_with_options(program, stage, &mut options);
        let mut words = vec![0; sys::glslang_program_SPIRV_get_size(program)];
        sys::glslang_program_SPIRV_get(program, words.as_mut_ptr());
        sys::glslang_program_delete(program);
        sys::glslang_shader_delete(shader);
        words
    }
}

/// The severity, id and text of each message that [`Gpu::listen`] has heard in this process.
pub static HEARD: Mutex<Vec<(vk::DebugUtilsMessageSeverityFlagsEXT, String, String)>> = Mutex::new(Vec::new());

unsafe extern "system" fn hear(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the caller passes a valid message.
    let texts = unsafe { [(*data).message_id_name_as_c_str(), (*data).message_as_c_str()] };
    let [id, text] = texts.map(|text| text.unwrap_or_default().to_string_lossy().into_owned());
    HEARD.lock().unwrap().push((severity, id, text));
    vk::FALSE
}

impl Gpu {
    /// Without the validation layer, and with `VK_EXT_debug_utils`.
    pub fn debugged() -> Self {
        Self::with(super::Options { unvalidated: true, debug_utils: true, ..Default::default() })
    }

    pub fn name(&self, handle: impl vk::Handle, name: &CStr) {
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(handle).object_name(name);
        vulkan!(ext::debug_utils::Device::new(&self.instance, self).set_debug_utils_object_name(&info)).unwrap();
    }

    /// Adds messages of these severities to [`HEARD`], until the end of the scope.
    pub fn listen(&self, severities: vk::DebugUtilsMessageSeverityFlagsEXT) {
        use vk::DebugUtilsMessageTypeFlagsEXT as Types;
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(severities)
            .message_type(Types::GENERAL | Types::VALIDATION)
            .pfn_user_callback(Some(hear));
        let debug = ext::debug_utils::Instance::new(&LOADER, &self.instance);
        let messenger = vulkan!(debug.create_debug_utils_messenger(&info, None)).unwrap();
        self.defer(move |_| vulkan!(debug.destroy_debug_utils_messenger(messenger, None)));
    }

    /// A pipeline from a vertex and a fragment module, without vertex input, for [`Gpu::target`].
    pub fn try_graphics(&self, layout: Layout, vertex: &[u32], fragment: &[u32]) -> VkResult<Pipeline> {
        self.try_stages(layout, &[(VERTEX, vertex), (FRAGMENT, fragment)])
    }

    /// The same with any graphics stages.
    pub fn try_stages(&self, layout: Layout, codes: &[(vk::ShaderStageFlags, &[u32])]) -> VkResult<Pipeline> {
        let stages: Vec<_> = codes.iter().map(|&(stage, code)| self.try_stage(stage, code)).collect::<VkResult<_>>()?;
        let (input, rasterization, attachments) = (Default::default(), rasterization(), [opaque()]);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let multisample =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let mut rendering = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[RGBA8]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout.pipeline)
            .push_next(&mut rendering);
        let created = vulkan!(self.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None));
        let handle = self.own(Ok(created.map_err(|(_, error)| error)?[0]), ash::Device::destroy_pipeline);
        Ok(Pipeline { handle, bind_point: vk::PipelineBindPoint::GRAPHICS, layout })
    }
}
