//! Looks at the bound descriptors for the memory that a program may read and write.

use super::search::Elements;
use crate::abi::descriptor::{BufferDescriptor, ImageDescriptor};
use crate::resource::{Binding, Bindings, Heap, MemoryAccess, ResourceSource, descriptor};
use crate::routine::Program;
use crate::spirv::ResourceKind;
use ash::vk::DescriptorType;

impl Program {
    /// Visits all that it may access when it runs with these bindings, but for the descriptors themselves.
    pub fn visit_accesses(&self, bindings: &Bindings, visit: &mut impl FnMut(MemoryAccess)) {
        let shader = &self.shader;
        if shader.writes_anywhere || shader.uses_device_addresses {
            visit(MemoryAccess::anywhere(shader.writes_anywhere));
        }
        for (number, resource) in shader.resources.iter().enumerate() {
            match self.sources[number] {
                _ if resource.kind == ResourceKind::Sampler => {}
                ResourceSource::Absent => {}
                ResourceSource::Set(binding) => self.visit_binding(bindings, number, binding, visit),
                _ => visit(MemoryAccess::anywhere(shader.has_side_effects)),
            }
        }
    }

    fn visit_binding(
        &self,
        bindings: &Bindings,
        number: usize,
        binding: Binding,
        visit: &mut impl FnMut(MemoryAccess),
    ) {
        if binding.kind == DescriptorType::INLINE_UNIFORM_BLOCK {
            return;
        }
        let resource = &self.shader.resources[number];
        let writes = resource.is_written;
        match (resource.kind, Elements::of(self, bindings, number, Heap::Resources)) {
            (ResourceKind::Buffer, Some(elements)) => {
                let dynamic_offsets = bindings.set(resource.set as usize).dynamic_offsets;
                for (element, buffer) in elements.fields::<BufferDescriptor>(0).enumerate() {
                    let place = size_of::<u32>() * (binding.first_dynamic as usize + element);
                    let offset: u32 =
                        if descriptor::is_dynamic(binding.kind) { dynamic_offsets.read(place) } else { 0 };
                    visit(MemoryAccess::at(buffer.address.wrapping_add(offset.into()), buffer.size.into(), writes));
                }
            }
            (ResourceKind::Image | ResourceKind::SampledImage, Some(elements)) => {
                for access in elements.fields::<ImageDescriptor>(0).filter_map(|image| image.access(writes)) {
                    visit(access);
                }
            }
            // An acceleration structure leads to others, and a long array is not searched.
            _ => visit(MemoryAccess::anywhere(writes)),
        }
    }
}
