//! Descriptor sets, whose layouts follow from what is put in them.

use super::{Buffer, FRAGMENT, GENERAL, Gpu, Image, vulkan};
use ash::vk::{self, DescriptorType as Type};
use bytemuck::Pod;

/// The descriptors of one binding. Collecting several of one type makes an array.
#[derive(Clone, Default)]
pub struct Binding {
    kind: Type,
    buffers: Vec<vk::DescriptorBufferInfo>,
    images: Vec<vk::DescriptorImageInfo>,
    texels: Vec<vk::BufferView>,
    structures: Vec<vk::AccelerationStructureKHR>,
    immutable_samplers: Vec<vk::Sampler>,
}

impl Binding {
    pub fn buffer(kind: Type, buffer: vk::Buffer, offset: u64, range: u64) -> Self {
        Self { kind, buffers: vec![vk::DescriptorBufferInfo { buffer, offset, range }], ..Self::default() }
    }

    pub fn image(kind: Type, image_view: vk::ImageView, sampler: vk::Sampler) -> Self {
        Self {
            kind,
            images: vec![vk::DescriptorImageInfo { sampler, image_view, image_layout: GENERAL }],
            ..Self::default()
        }
    }

    pub fn structure(handle: vk::AccelerationStructureKHR) -> Self {
        Self { kind: Type::ACCELERATION_STRUCTURE_KHR, structures: vec![handle], ..Self::default() }
    }

    pub fn texel_buffer(kind: Type, view: vk::BufferView) -> Self {
        Self { kind, texels: vec![view], ..Self::default() }
    }

    fn count(&self) -> u32 {
        (self.buffers.len() + self.images.len() + self.texels.len() + self.structures.len()) as u32
    }

    pub fn write(&self, set: vk::DescriptorSet, binding: u32) -> vk::WriteDescriptorSet<'_> {
        vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(binding)
            .descriptor_type(self.kind)
            .buffer_info(&self.buffers)
            .image_info(&self.images)
            .texel_buffer_view(&self.texels)
            .descriptor_count(self.count())
    }
}

impl FromIterator<Binding> for Binding {
    fn from_iter<I: IntoIterator<Item = Binding>>(elements: I) -> Self {
        elements.into_iter().fold(Self::default(), |mut array, element| {
            array.kind = element.kind;
            array.buffers.extend(element.buffers);
            array.images.extend(element.images);
            array.texels.extend(element.texels);
            array.structures.extend(element.structures);
            array
        })
    }
}

impl<T: Pod> Buffer<'_, T> {
    pub fn storage(&self) -> Binding {
        Binding::buffer(Type::STORAGE_BUFFER, self.handle, 0, vk::WHOLE_SIZE)
    }

    pub fn uniform(&self) -> Binding {
        Binding::buffer(Type::UNIFORM_BUFFER, self.handle, 0, vk::WHOLE_SIZE)
    }

    pub fn texels(&self, gpu: &Gpu, kind: Type, format: vk::Format) -> Binding {
        let info = vk::BufferViewCreateInfo::default().buffer(self.handle).format(format).range(vk::WHOLE_SIZE);
        let view = gpu.own(vulkan!(gpu.create_buffer_view(&info, None)), ash::Device::destroy_buffer_view);
        Binding::texel_buffer(kind, view)
    }
}

impl Image {
    pub fn sampled(&self, sampler: vk::Sampler) -> Binding {
        Binding::image(Type::COMBINED_IMAGE_SAMPLER, self.view, sampler)
    }

    /// With the sampler in the layout.
    pub fn sampled_immutably(&self, sampler: vk::Sampler) -> Binding {
        Binding { immutable_samplers: vec![sampler], ..self.sampled(sampler) }
    }

    pub fn storage(&self) -> Binding {
        self.bound_as(Type::STORAGE_IMAGE)
    }

    pub fn bound_as(&self, kind: Type) -> Binding {
        Binding::image(kind, self.view, vk::Sampler::null())
    }
}

/// The type and count of each binding.
pub type Shape = Vec<(Type, u32)>;

/// Every layout has these push constants.
pub const PUSH_CONSTANTS: vk::PushConstantRange =
    vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: 128 };

/// A set layout, and the pipeline layout that has it as set 0.
#[derive(Clone, Copy)]
pub struct Layout {
    pub set: vk::DescriptorSetLayout,
    pub pipeline: vk::PipelineLayout,
}

#[derive(Clone, Copy)]
pub struct Set {
    pub handle: vk::DescriptorSet,
    pub layout: Layout,
}

impl Gpu {
    /// A set with `bindings` numbered from 0.
    pub fn set(&self, bindings: &[Binding]) -> Set {
        let shape: Shape = bindings.iter().map(|binding| (binding.kind, binding.count())).collect();
        let layout = match bindings.iter().all(|binding| binding.immutable_samplers.is_empty()) {
            true => self.layout(&shape),
            false => self.own_layout(self.create_layout(&shape, bindings, Default::default())),
        };
        let set = self.allocate_set(layout, &shape, Default::default(), None);
        self.rewrite(&set, bindings);
        set
    }

    pub fn rewrite(&self, set: &Set, bindings: &[Binding]) {
        for (binding, number) in bindings.iter().zip(0..) {
            let mut write = binding.write(set.handle, number);
            let mut structures =
                vk::WriteDescriptorSetAccelerationStructureKHR::default().acceleration_structures(&binding.structures);
            if !binding.structures.is_empty() {
                write = write.push_next(&mut structures);
            }
            vulkan!(self.update_descriptor_sets(&[write], &[]));
        }
    }

    /// The plain layout of this shape, made once.
    pub fn layout(&self, shape: &[(Type, u32)]) -> Layout {
        let create = || self.create_layout(shape, &[], Default::default());
        *self.layouts.borrow_mut().entry(shape.to_vec()).or_insert_with(create)
    }

    /// A layout with the flags and `pNext` chain of `info`.
    pub fn layout_with(&self, shape: &[(Type, u32)], info: vk::DescriptorSetLayoutCreateInfo) -> Layout {
        self.own_layout(self.create_layout(shape, &[], info))
    }

    fn own_layout(&self, layout: Layout) -> Layout {
        self.own(Ok(layout.set), ash::Device::destroy_descriptor_set_layout);
        self.own(Ok(layout.pipeline), ash::Device::destroy_pipeline_layout);
        layout
    }

    /// An unwritten set, in a pool of its own.
    pub fn allocate_set(
        &self,
        layout: Layout,
        shape: &[(Type, u32)],
        flags: vk::DescriptorPoolCreateFlags,
        variable_count: Option<u32>,
    ) -> Set {
        let sizes: Vec<_> =
            shape.iter().map(|&(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count }).collect();
        let info = vk::DescriptorPoolCreateInfo::default().flags(flags).max_sets(1).pool_sizes(&sizes);
        let pool = self.own(vulkan!(self.create_descriptor_pool(&info, None)), ash::Device::destroy_descriptor_pool);
        let mut counts = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default()
            .descriptor_counts(variable_count.as_slice());
        let layouts = [layout.set];
        let info =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts).push_next(&mut counts);
        Set { handle: vulkan!(self.allocate_descriptor_sets(&info)).unwrap()[0], layout }
    }

    /// `contents` give their immutable samplers.
    fn create_layout(
        &self,
        shape: &[(Type, u32)],
        contents: &[Binding],
        info: vk::DescriptorSetLayoutCreateInfo,
    ) -> Layout {
        let binding = |(&(kind, count), number): (_, u32)| {
            let samplers = contents.get(number as usize).map(|it| &it.immutable_samplers).filter(|it| !it.is_empty());
            samplers
                .map_or_else(Default::default, |it| vk::DescriptorSetLayoutBinding::default().immutable_samplers(it))
                .binding(number)
                .descriptor_type(kind)
                .descriptor_count(count)
                .stage_flags(if kind == Type::INPUT_ATTACHMENT { FRAGMENT } else { vk::ShaderStageFlags::ALL })
        };
        let bindings: Vec<_> = shape.iter().zip(0..).map(binding).collect();
        let sets = [vulkan!(self.create_descriptor_set_layout(&info.bindings(&bindings), None)).unwrap()];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&[PUSH_CONSTANTS]);
        Layout { set: sets[0], pipeline: vulkan!(self.create_pipeline_layout(&info, None)).unwrap() }
    }
}
