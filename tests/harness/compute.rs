//! Compute pipelines.

use super::{Binding, COMPUTE, Gpu, Layout, spirv, vulkan};
use ash::{prelude::VkResult, vk};
use bytemuck::Pod;

#[derive(Clone, Copy)]
pub struct Pipeline {
    pub handle: vk::Pipeline,
    pub bind_point: vk::PipelineBindPoint,
    pub layout: Layout,
}

/// What a compute pipeline may have besides its shader and layout.
#[derive(Clone, Copy, Default)]
pub struct ComputeOptions<'a> {
    pub cache: vk::PipelineCache,
    pub subgroup_size: Option<u32>,
    /// The 32-bit specialization constants, numbered from 0.
    pub constants: &'a [u32],
    /// More structures for the create info, and for that of the stage.
    pub chain: *const std::ffi::c_void,
    pub stage_chain: *const std::ffi::c_void,
}

impl Gpu {
    pub fn compute(&self, layout: Layout, source: &str) -> Pipeline {
        self.try_compute(layout, &spirv(COMPUTE, source), ComputeOptions::default()).unwrap()
    }

    pub fn try_compute(&self, layout: Layout, code: &[u32], options: ComputeOptions) -> VkResult<Pipeline> {
        let entry = |id: u32| vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 };
        let entries: Vec<_> = (0..options.constants.len() as u32).map(entry).collect();
        let constants =
            vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::cast_slice(options.constants));
        let mut stage = self.try_stage(COMPUTE, code)?.specialization_info(&constants);
        stage.p_next = options.stage_chain;
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(size) = options.subgroup_size {
            required.required_subgroup_size = size;
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS).push_next(&mut required);
        }
        let info = vk::ComputePipelineCreateInfo { p_next: options.chain, ..Default::default() };
        let info = info.stage(stage).layout(layout.pipeline);
        let handle =
            vulkan!(self.create_compute_pipelines(options.cache, &[info], None)).map_err(|(_, error)| error)?[0];
        self.own(Ok(handle), ash::Device::destroy_pipeline);
        Ok(Pipeline { handle, bind_point: vk::PipelineBindPoint::COMPUTE, layout })
    }

    pub(super) fn try_stage(
        &self,
        stage: vk::ShaderStageFlags,
        code: &[u32],
    ) -> VkResult<vk::PipelineShaderStageCreateInfo<'static>> {
        let module = vulkan!(self.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None))?;
        self.own(Ok(module), ash::Device::destroy_shader_module);
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"))
    }
}

/// A GLSL function from `x`, element `i` of an array, to the element's new value, run with one invocation each.
#[derive(Clone, Default)]
pub struct Kernel<'a> {
    element: &'a str,
    body: &'a str,
    declarations: &'a str,
    bindings: Vec<Binding>,
    workgroup: Option<usize>,
    options: ComputeOptions<'a>,
}

impl<'a> Kernel<'a> {
    pub fn new(element: &'a str, body: &'a str) -> Self {
        Self { element, body, ..Self::default() }
    }

    pub fn declare(self, declarations: &'a str) -> Self {
        Self { declarations, ..self }
    }

    /// Adds a binding. They are numbered from 1, after the array.
    pub fn bind(mut self, binding: Binding) -> Self {
        self.bindings.push(binding);
        self
    }

    /// Sets the workgroup size, which is otherwise 64, or the array's length if that is no multiple of 64.
    pub fn workgroup(self, size: usize) -> Self {
        Self { workgroup: Some(size), ..self }
    }

    pub fn options(self, options: ComputeOptions<'a>) -> Self {
        Self { options, ..self }
    }

    pub fn spirv(&self, workgroup: usize) -> Vec<u32> {
        let Self { element, body, declarations, .. } = self;
        let source = format!(
            "layout(local_size_x = {workgroup}) in;
            layout(binding = 0, scalar) buffer Data {{ {element} data[]; }};
            {declarations}
            {element} kernel({element} x, uint i) {{ {body} }}
            void main() {{ uint i = gl_GlobalInvocationID.x; data[i] = kernel(data[i], i); }}"
        );
        spirv(COMPUTE, &source)
    }

    pub fn run<T: Pod>(&self, gpu: &Gpu, data: &[T]) -> Vec<T> {
        let workgroup = self.workgroup.unwrap_or(if data.len().is_multiple_of(64) { 64 } else { data.len() });
        assert!(data.len().is_multiple_of(workgroup));
        gpu.scope(|| {
            let buffer = gpu.buffer(data);
            let set = gpu.set(&[&[buffer.storage()], &self.bindings[..]].concat());
            let pipeline = gpu.try_compute(set.layout, &self.spirv(workgroup), self.options).unwrap();
            gpu.run(|commands| commands.dispatch(&pipeline, &set, [(data.len() / workgroup) as u32, 1, 1]));
            buffer.read()
        })
    }

    /// Runs the kernel, and compares each element with what `model` makes of `x` and `i`.
    #[track_caller]
    pub fn expect<T: Pod + PartialEq + std::fmt::Debug>(&self, gpu: &Gpu, data: &[T], model: impl Fn(T, usize) -> T) {
        for (i, (actual, &x)) in self.run(gpu, data).into_iter().zip(data).enumerate() {
            assert_eq!(actual, model(x, i), "element {i}, {x:?}, through `{}`", self.body);
        }
    }
}
