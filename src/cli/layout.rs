//! A pipeline layout with one filled descriptor set, and the shaders and compute pipelines that use it.

use crate::gpu::Gpu;
use anyhow::Result;
use ash::{Device, vk};

/// Every shader gets one word.
const PUSH_CONSTANTS: vk::PushConstantRange =
    vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: 4 };

pub enum Descriptor {
    Buffer(vk::DescriptorType, vk::DescriptorBufferInfo),
    Image(vk::DescriptorType, vk::DescriptorImageInfo),
    Structure(vk::AccelerationStructureKHR),
}

impl Descriptor {
    pub fn whole_buffer(kind: vk::DescriptorType, buffer: vk::Buffer) -> Descriptor {
        Descriptor::Buffer(kind, vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE })
    }

    fn kind(&self) -> vk::DescriptorType {
        match *self {
            Descriptor::Buffer(kind, _) | Descriptor::Image(kind, _) => kind,
            Descriptor::Structure(_) => vk::DescriptorType::ACCELERATION_STRUCTURE_KHR,
        }
    }

    /// # Safety
    /// The set is the device's, and has a binding of this number and type.
    unsafe fn write(&self, device: &Device, set: vk::DescriptorSet, binding: u32) {
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(self.kind());
        let mut structures = vk::WriteDescriptorSetAccelerationStructureKHR::default();
        let write = match self {
            Descriptor::Buffer(_, info) => write.buffer_info(std::slice::from_ref(info)),
            Descriptor::Image(_, info) => write.image_info(std::slice::from_ref(info)),
            Descriptor::Structure(handle) => {
                structures = structures.acceleration_structures(std::slice::from_ref(handle));
                write.descriptor_count(1).push_next(&mut structures)
            }
        };
        // SAFETY: the caller answers for the set, and a descriptor names live objects.
        unsafe { device.update_descriptor_sets(&[write], &[]) };
    }
}

pub struct Layout<'a> {
    pub gpu: &'a Gpu<'a>,
    pub handle: vk::PipelineLayout,
    pub set: vk::DescriptorSet,
}

impl<'a> Layout<'a> {
    /// Each descriptor's binding is its place in the list.
    pub fn new(gpu: &'a Gpu, descriptors: &[Descriptor]) -> Result<Layout<'a>> {
        let binding =
            vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(vk::ShaderStageFlags::ALL);
        let mut bindings = Vec::new();
        let mut sizes = Vec::new();
        for (descriptor, number) in descriptors.iter().zip(0..) {
            bindings.push(binding.binding(number).descriptor_type(descriptor.kind()));
            sizes.push(vk::DescriptorPoolSize { ty: descriptor.kind(), descriptor_count: 1 });
        }
        let device = &gpu.device;
        // SAFETY: the layout and the pool are both derived from the descriptors.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layouts =
                [gpu.own(device.create_descriptor_set_layout(&info, None), Device::destroy_descriptor_set_layout)?];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = gpu.own(device.create_descriptor_pool(&info, None), Device::destroy_descriptor_pool)?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
            let set = device.allocate_descriptor_sets(&info)?[0];
            for (descriptor, number) in descriptors.iter().zip(0..) {
                descriptor.write(device, set, number);
            }

            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
            let info = info.push_constant_ranges(&[PUSH_CONSTANTS]);
            let handle = gpu.own(device.create_pipeline_layout(&info, None), Device::destroy_pipeline_layout)?;
            Ok(Layout { gpu, handle, set })
        }
    }

    pub fn stage(
        &self,
        stage: vk::ShaderStageFlags,
        spirv: &[u8],
    ) -> Result<vk::PipelineShaderStageCreateInfo<'static>> {
        let words = ash::util::read_spv(&mut std::io::Cursor::new(spirv))?;
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: the command's shaders are valid SPIR-V for Vulkan 1.1.
        let module =
            unsafe { self.gpu.own(self.gpu.device.create_shader_module(&info, None), Device::destroy_shader_module)? };
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"))
    }

    pub fn compute(&self, spirv: &[u8]) -> Result<vk::Pipeline> {
        let stage = self.stage(vk::ShaderStageFlags::COMPUTE, spirv)?;
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.handle);
        // SAFETY: the shader uses only what the layout has.
        unsafe {
            let created = self.gpu.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            self.gpu.own(created.map(|all| all[0]).map_err(|(_, error)| error), Device::destroy_pipeline)
        }
    }
}
