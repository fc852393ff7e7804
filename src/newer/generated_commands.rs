//! `VK_EXT_device_generated_commands`.

use ash::vk;

macro_rules! handles {
    ($($name:ident = $object_type:literal;)*) => {$(
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name(u64);

        impl vk::Handle for $name {
            const TYPE: vk::ObjectType = vk::ObjectType::from_raw($object_type);

            fn as_raw(self) -> u64 {
                self.0
            }

            fn from_raw(raw: u64) -> $name {
                $name(raw)
            }
        }
    )*};
}

handles! {
    IndirectCommandsLayout = 1000572000;
    IndirectExecutionSet = 1000572001;
}

/// The values of `VkIndirectCommandsTokenTypeEXT`.
pub mod token_type {
    pub const EXECUTION_SET: u32 = 0;
    pub const PUSH_CONSTANT: u32 = 1;
    pub const SEQUENCE_INDEX: u32 = 2;
    pub const INDEX_BUFFER: u32 = 3;
    pub const VERTEX_BUFFER: u32 = 4;
    pub const DRAW_INDEXED: u32 = 5;
    pub const DRAW: u32 = 6;
    pub const DRAW_INDEXED_COUNT: u32 = 7;
    pub const DRAW_COUNT: u32 = 8;
    pub const DISPATCH: u32 = 9;
    pub const PUSH_DATA: u32 = 1000135000;
    pub const PUSH_DATA_SEQUENCE_INDEX: u32 = 1000135001;
    pub const DRAW_MESH_TASKS: u32 = 1000328000;
    pub const DRAW_MESH_TASKS_COUNT: u32 = 1000328001;
    pub const TRACE_RAYS: u32 = 1000386004;
}

/// A `VkIndirectExecutionSetInfoTypeEXT`. The other is for shader objects.
pub const EXECUTION_SET_OF_PIPELINES: u32 = 0;
/// The bits of `VkIndirectCommandsInputModeFlagsEXT`.
pub const INPUT_MODE_VULKAN_INDEX_BUFFER: u32 = 1;
pub const INPUT_MODE_DXGI_INDEX_BUFFER: u32 = 2;

#[repr(C)]
pub struct IndirectCommandsExecutionSetToken {
    pub kind: u32,
    pub shader_stages: vk::ShaderStageFlags,
}

/// The structures that have one member are given as that member.
#[repr(C)]
pub union IndirectCommandsTokenData {
    pub p_update_range: *const vk::PushConstantRange,
    pub p_vertex_binding_unit: *const u32,
    pub p_index_buffer_mode: *const u32,
    pub p_execution_set: *const IndirectCommandsExecutionSetToken,
}

#[repr(C)]
pub union IndirectExecutionSetInfo {
    pub p_pipeline_info: *const IndirectExecutionSetPipelineInfo,
    pub p_shader_info: *const IndirectExecutionSetShaderInfo,
}

structures! {
    PhysicalDeviceDeviceGeneratedCommandsProperties = 1000572001 {
        pub max_indirect_pipeline_count: u32,
        pub max_indirect_shader_object_count: u32,
        pub max_indirect_sequence_count: u32,
        pub max_indirect_commands_token_count: u32,
        pub max_indirect_commands_token_offset: u32,
        pub max_indirect_commands_indirect_stride: u32,
        pub supported_indirect_commands_input_modes: u32,
        pub supported_indirect_commands_shader_stages: vk::ShaderStageFlags,
        pub supported_indirect_commands_shader_stages_pipeline_binding: vk::ShaderStageFlags,
        pub supported_indirect_commands_shader_stages_shader_binding: vk::ShaderStageFlags,
        pub device_generated_commands_transform_feedback: vk::Bool32,
        pub device_generated_commands_multi_draw_indirect_count: vk::Bool32,
    }

    GeneratedCommandsMemoryRequirementsInfo = 1000572002 {
        pub indirect_execution_set: IndirectExecutionSet,
        pub indirect_commands_layout: IndirectCommandsLayout,
        pub max_sequence_count: u32,
        pub max_draw_count: u32,
    }

    IndirectExecutionSetCreateInfo = 1000572003 {
        pub kind: u32,
        pub info: IndirectExecutionSetInfo,
    }

    GeneratedCommandsInfo = 1000572004 {
        pub shader_stages: vk::ShaderStageFlags,
        pub indirect_execution_set: IndirectExecutionSet,
        pub indirect_commands_layout: IndirectCommandsLayout,
        pub indirect_address: vk::DeviceAddress,
        pub indirect_address_size: u64,
        pub preprocess_address: vk::DeviceAddress,
        pub preprocess_size: u64,
        pub max_sequence_count: u32,
        pub sequence_count_address: vk::DeviceAddress,
        pub max_draw_count: u32,
    }

    IndirectCommandsLayoutCreateInfo = 1000572006 {
        pub flags: u32,
        pub shader_stages: vk::ShaderStageFlags,
        pub indirect_stride: u32,
        pub pipeline_layout: vk::PipelineLayout,
        pub token_count: u32,
        pub p_tokens: *const IndirectCommandsLayoutToken,
    }

    IndirectCommandsLayoutToken = 1000572007 {
        pub kind: u32,
        pub data: IndirectCommandsTokenData,
        pub offset: u32,
    }

    WriteIndirectExecutionSetPipeline = 1000572008 {
        pub index: u32,
        pub pipeline: vk::Pipeline,
    }

    WriteIndirectExecutionSetShader = 1000572009 {
        pub index: u32,
        pub shader: vk::ShaderEXT,
    }

    IndirectExecutionSetPipelineInfo = 1000572010 {
        pub initial_pipeline: vk::Pipeline,
        pub max_pipeline_count: u32,
    }

    IndirectExecutionSetShaderInfo = 1000572011 {
        pub shader_count: u32,
        pub p_initial_shaders: *const vk::ShaderEXT,
        pub p_set_layout_infos: *const std::ffi::c_void,
        pub max_shader_count: u32,
        pub push_constant_range_count: u32,
        pub p_push_constant_ranges: *const vk::PushConstantRange,
    }
}

type Callbacks = *const vk::AllocationCallbacks<'static>;

commands! {
    PFN_vkCmdExecuteGeneratedCommandsEXT(vk::CommandBuffer, vk::Bool32, *const GeneratedCommandsInfo);
    PFN_vkCmdPreprocessGeneratedCommandsEXT(vk::CommandBuffer, *const GeneratedCommandsInfo, vk::CommandBuffer);
    PFN_vkCreateIndirectCommandsLayoutEXT(
        vk::Device, *const IndirectCommandsLayoutCreateInfo, Callbacks, *mut IndirectCommandsLayout
    ) -> vk::Result;
    PFN_vkCreateIndirectExecutionSetEXT(
        vk::Device, *const IndirectExecutionSetCreateInfo, Callbacks, *mut IndirectExecutionSet
    ) -> vk::Result;
    PFN_vkDestroyIndirectCommandsLayoutEXT(vk::Device, IndirectCommandsLayout, Callbacks);
    PFN_vkDestroyIndirectExecutionSetEXT(vk::Device, IndirectExecutionSet, Callbacks);
    PFN_vkGetGeneratedCommandsMemoryRequirementsEXT(
        vk::Device, *const GeneratedCommandsMemoryRequirementsInfo, *mut vk::MemoryRequirements2<'static>
    );
    PFN_vkUpdateIndirectExecutionSetPipelineEXT(
        vk::Device, IndirectExecutionSet, u32, *const WriteIndirectExecutionSetPipeline
    );
    PFN_vkUpdateIndirectExecutionSetShaderEXT(
        vk::Device, IndirectExecutionSet, u32, *const WriteIndirectExecutionSetShader
    );
}
