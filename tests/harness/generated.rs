//! Device-generated commands, which `ash` lacks.

use super::{Commands, Gpu, Layout, vulkan};
use ash::vk::{self, Handle};
use std::ffi::{CStr, c_void};
use std::ptr::{from_ref, null};

pub(super) const GENERATED_COMMANDS: &CStr = c"VK_EXT_device_generated_commands";
pub const INDIRECT_BINDABLE_PIPELINE: vk::PipelineCreateFlags2KHR = vk::PipelineCreateFlags2KHR::from_raw(1 << 38);
pub const INDIRECT_BINDABLE_SHADER: vk::ShaderCreateFlagsEXT = vk::ShaderCreateFlagsEXT::from_raw(1 << 7);
const PREPROCESS_BUFFER: vk::BufferUsageFlags2KHR = vk::BufferUsageFlags2KHR::from_raw(1 << 31);

/// A structure of the extension, by its place among them.
#[repr(C)]
pub(super) struct Tagged<const NUMBER: i32, Members>(vk::StructureType, *const c_void, Members);

impl<const NUMBER: i32, Members> Tagged<NUMBER, Members> {
    fn of(members: Members) -> Self {
        Tagged(vk::StructureType::from_raw(1000572000 + NUMBER), null(), members)
    }

    fn followed_by<Next>(self, next: &Next) -> Self {
        Tagged(self.0, from_ref(next).cast(), self.2)
    }
}

pub(super) type GeneratedCommandsFeatures = Tagged<0, [vk::Bool32; 2]>;

impl Default for GeneratedCommandsFeatures {
    fn default() -> Self {
        Tagged::of([vk::FALSE; 2])
    }
}

// SAFETY: it has the layout of `VkPhysicalDeviceDeviceGeneratedCommandsFeaturesEXT`.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for GeneratedCommandsFeatures {}

#[repr(C)]
struct Pair<First, Second>(First, Second);

#[repr(C)]
struct TokenInfo {
    kind: u32,
    data: *const [u32; 3],
    offset: u32,
}

#[repr(C)]
struct LayoutInfo {
    flags: u32,
    stages: vk::ShaderStageFlags,
    stride: u32,
    pipeline_layout: vk::PipelineLayout,
    token_count: u32,
    tokens: *const Tagged<7, TokenInfo>,
}

#[repr(C)]
struct ShaderSetInfo {
    count: u32,
    shaders: *const vk::ShaderEXT,
    set_layouts: *const Tagged<12, Pair<u32, *const vk::DescriptorSetLayout>>,
    capacity: u32,
    range_count: u32,
    ranges: *const vk::PushConstantRange,
}

#[repr(C)]
struct RequirementsInfo {
    set: u64,
    layout: u64,
    max_sequences: u32,
    max_draws: u32,
}

#[repr(C)]
struct ExecutionInfo {
    stages: vk::ShaderStageFlags,
    set: u64,
    layout: u64,
    sequences: Pair<u64, u64>,
    preprocess: Pair<u64, u64>,
    max_sequences: u32,
    count_address: u64,
    max_draws: u32,
}

/// The data of each follows that of the one before.
#[derive(Clone, Copy)]
pub enum Token {
    Pipeline,
    /// Of one stage.
    Shader,
    /// Each of these two writes the word of push constants at this offset.
    PushWord(u32),
    SequenceIndex(u32),
    IndexBuffer {
        is_dxgi: bool,
    },
    VertexBuffer,
    DrawIndexed,
    Draw,
    DrawCount,
    Dispatch,
    DrawMeshTasks,
    TraceRays,
}

impl Token {
    /// Its `VkIndirectCommandsTokenTypeEXT`, the words of its structure, and the bytes of its data.
    fn describe(self, stages: vk::ShaderStageFlags) -> (u32, [u32; 3], u32) {
        let all = vk::ShaderStageFlags::ALL.as_raw();
        match self {
            Token::Pipeline => (0, [0, stages.as_raw(), 0], 4),
            Token::Shader => (0, [1, stages.as_raw(), 0], 4),
            Token::PushWord(offset) => (1, [all, offset, 4], 4),
            Token::SequenceIndex(offset) => (2, [all, offset, 4], 4),
            Token::IndexBuffer { is_dxgi } => (3, [1 << u32::from(is_dxgi), 0, 0], 16),
            Token::VertexBuffer => (4, [0; 3], 16),
            Token::DrawIndexed => (5, [0; 3], 20),
            Token::Draw => (6, [0; 3], 16),
            Token::DrawCount => (8, [0; 3], 16),
            Token::Dispatch => (9, [0; 3], 12),
            Token::DrawMeshTasks => (1000328000, [0; 3], 12),
            Token::TraceRays => (1000386004, [0; 3], 104),
        }
    }
}

/// What `Commands::execute_generated` runs.
#[derive(Clone, Copy)]
pub struct Generated<'a> {
    pub stages: vk::ShaderStageFlags,
    pub tokens: &'a [Token],
    /// The one that is bound. Without one there must be a set of shaders.
    pub pipeline: vk::Pipeline,
    pub layout: Layout,
    /// An execution set, or 0.
    pub set: u64,
    pub sequences: &'a [u32],
    /// Put in a buffer, if present.
    pub count: Option<u32>,
    pub max_draws: u32,
}

impl Gpu {
    fn create_generated<Info>(&self, noun: &str, info: &Info) -> u64 {
        type Create<Info> = unsafe extern "system" fn(vk::Device, &Info, *const c_void, &mut u64) -> vk::Result;
        type Destroy = unsafe extern "system" fn(vk::Device, u64, *const c_void);
        let name = |verb: &str| std::ffi::CString::new(format!("vk{verb}Indirect{noun}EXT")).unwrap();
        let mut handle = 0;
        vulkan!(self.command::<Create<Info>>(&name("Create"))(self.handle(), info, null(), &mut handle))
            .result()
            .unwrap();
        let destroy = self.command::<Destroy>(&name("Destroy"));
        self.defer(move |device| vulkan!(destroy(device.handle(), handle, null())));
        handle
    }

    /// Writes all members but the first.
    fn fill_execution_set<const NUMBER: i32>(&self, command: &CStr, set: u64, members: &[impl Handle + Copy]) {
        type Update<Write> = unsafe extern "system" fn(vk::Device, u64, u32, &Write);
        for (index, member) in (0u32..).zip(members).skip(1) {
            let write = Tagged::<NUMBER, _>::of(Pair(index, member.as_raw()));
            vulkan!(self.command::<Update<_>>(command)(self.handle(), set, 1, &write));
        }
    }

    pub fn set_of_pipelines(&self, pipelines: &[vk::Pipeline]) -> u64 {
        let info = Tagged::<10, _>::of(Pair(pipelines[0], pipelines.len() as u32));
        let set = self.create_generated("ExecutionSet", &Tagged::<3, _>::of(Pair(0u32, &info)));
        self.fill_execution_set::<8>(c"vkUpdateIndirectExecutionSetPipelineEXT", set, pipelines);
        set
    }

    /// They are all of one stage.
    pub fn set_of_shaders(&self, shaders: &[vk::ShaderEXT], layout: Layout) -> u64 {
        let set_layouts = Tagged::of(Pair(1, from_ref(&layout.set)));
        let info = Tagged::<11, _>::of(ShaderSetInfo {
            count: 1,
            shaders: shaders.as_ptr(),
            set_layouts: &set_layouts,
            capacity: shaders.len() as u32,
            range_count: 1,
            ranges: &super::PUSH_CONSTANTS,
        });
        let set = self.create_generated("ExecutionSet", &Tagged::<3, _>::of(Pair(1u32, &info)));
        self.fill_execution_set::<9>(c"vkUpdateIndirectExecutionSetShaderEXT", set, shaders);
        set
    }

    /// The layout, and its stride.
    fn commands_layout(&self, generated: &Generated) -> (u64, u32) {
        let described: Vec<_> = generated.tokens.iter().map(|token| token.describe(generated.stages)).collect();
        let mut tokens = Vec::new();
        let mut stride = 0;
        for (kind, data, bytes) in &described {
            tokens.push(Tagged::of(TokenInfo { kind: *kind, data, offset: stride }));
            stride += bytes;
        }
        let info = Tagged::<6, _>::of(LayoutInfo {
            flags: 0,
            stages: generated.stages,
            stride,
            pipeline_layout: generated.layout.pipeline,
            token_count: tokens.len() as u32,
            tokens: tokens.as_ptr(),
        });
        (self.create_generated("CommandsLayout", &info), stride)
    }

    /// The address and size of a new buffer that meets the requirements.
    fn preprocess_buffer(&self, info: &Tagged<2, RequirementsInfo>) -> Pair<u64, u64> {
        type Ask<Info> = unsafe extern "system" fn(vk::Device, &Info, &mut vk::MemoryRequirements2);
        let mut needs = vk::MemoryRequirements2::default();
        vulkan!(self.command::<Ask<_>>(c"vkGetGeneratedCommandsMemoryRequirementsEXT")(
            self.handle(),
            info,
            &mut needs
        ));
        let size = needs.memory_requirements.size;
        let usage = PREPROCESS_BUFFER | vk::BufferUsageFlags2KHR::SHADER_DEVICE_ADDRESS;
        let mut usage = vk::BufferUsageFlags2CreateInfoKHR::default().usage(usage);
        let info = vk::BufferCreateInfo::default().size(size).push_next(&mut usage);
        let buffer = self.own(vulkan!(self.create_buffer(&info, None)), ash::Device::destroy_buffer);
        let memory = self.memory(vulkan!(self.get_buffer_memory_requirements(buffer)).size);
        vulkan!(self.bind_buffer_memory(buffer, memory, 0)).unwrap();
        Pair(vulkan!(self.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer))), size)
    }
}

impl Commands<'_> {
    pub fn execute_generated(&self, generated: Generated) {
        type Execute = unsafe extern "system" fn(vk::CommandBuffer, vk::Bool32, &Tagged<4, ExecutionInfo>);
        let Generated { stages, set, max_draws, .. } = generated;
        let gpu = self.gpu;
        let (layout, stride) = gpu.commands_layout(&generated);
        let sequences = gpu.buffer(generated.sequences);
        let max_sequences = sequences.size() as u32 / stride;
        let pipeline = Tagged::<13, _>::of(generated.pipeline);
        let mut needs = Tagged::of(RequirementsInfo { set, layout, max_sequences, max_draws });
        if set == 0 {
            needs = needs.followed_by(&pipeline);
        }
        let mut info = Tagged::of(ExecutionInfo {
            stages,
            set,
            layout,
            sequences: Pair(sequences.address, sequences.size()),
            preprocess: gpu.preprocess_buffer(&needs),
            max_sequences,
            count_address: generated.count.map_or(0, |count| gpu.buffer(&[count]).address),
            max_draws,
        });
        info.1 = needs.1;
        vulkan!(gpu.command::<Execute>(c"vkCmdExecuteGeneratedCommandsEXT")(self.handle, vk::FALSE, &info));
    }
}

impl<'a> Generated<'a> {
    /// With the bound pipeline, and without a set or a count.
    pub fn new(
        pipeline: &super::Pipeline,
        stages: vk::ShaderStageFlags,
        tokens: &'a [Token],
        sequences: &'a [u32],
    ) -> Self {
        let super::Pipeline { handle, layout, .. } = *pipeline;
        Generated { stages, tokens, pipeline: handle, layout, set: 0, sequences, count: None, max_draws: 1 }
    }
}
