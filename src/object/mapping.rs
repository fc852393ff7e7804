//! The mappings by which a shader that uses descriptor heaps finds the resources that have a set and a binding.

use crate::abi::descriptor::SamplerDescriptor;
use crate::log::fault;
use crate::newer::{mapping_source, resource_type};
use crate::resource::{DataPlace, DataRegion, HeapArray, HeapDescriptors, HeapIndex, ResourceSource};
use crate::spirv::{Resource, ResourceKind};
use bytemuck::{Pod, Zeroable};

/// In a combined index, the image's has so many bits, and the sampler's the rest.
const IMAGE_INDEX_BITS: u32 = 20;

/// A `VkDescriptorSetAndBindingMappingEXT` as plain words, which is how a binary stores it.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct ResourceMapping {
    pub set: u32,
    pub first_binding: u32,
    pub binding_count: u32,
    /// Of the bits in `resource_type`.
    pub resource_mask: u32,
    /// One of `mapping_source`.
    pub source: u32,
    pub route: Route,
    /// For the sampler of a combined image and sampler.
    pub sampler_route: Route,
    /// Not zero if one word has the indices of both.
    pub has_combined_index: u32,
    /// All zeros if there is none.
    pub embedded_sampler: SamplerDescriptor,
}

/// The numbers of a mapping. Those that its source lacks are zero.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Route {
    pub heap_offset: u32,
    /// Into the push data or the shader record.
    pub data_offset: u32,
    pub address_offset: u32,
    pub index_stride: u32,
    pub array_stride: u32,
}

/// Reports a resource that no mapping has.
pub fn source_of(mappings: &[ResourceMapping], resource: &Resource) -> ResourceSource {
    let find =
        |types: u32| mappings.iter().find(|mapping| mapping.covers(resource) && mapping.resource_mask & types != 0);
    // A buffer whose members alone are read-only is not so by the letter of the specification.
    let is_read_only_buffer = resource.resource_type == resource_type::READ_ONLY_STORAGE_BUFFER;
    let other_types = if is_read_only_buffer { resource_type::READ_WRITE_STORAGE_BUFFER } else { 0 };
    let Some(mapping) = find(resource.resource_type).or_else(|| find(other_types)) else {
        fault!("no mapping has set {}, binding {} of a shader, which reads it as null", resource.set, resource.binding);
        return ResourceSource::Absent;
    };
    mapping.source_of(resource)
}

impl ResourceMapping {
    fn covers(&self, resource: &Resource) -> bool {
        let place = resource.binding.checked_sub(self.first_binding);
        self.set == resource.set && place.is_some_and(|place| place < self.binding_count)
    }

    /// Where the index, the address or the data lies.
    fn place(&self, route: Route) -> DataPlace {
        use mapping_source::*;
        match self.source {
            HEAP_WITH_INDIRECT_INDEX | HEAP_WITH_INDIRECT_INDEX_ARRAY | INDIRECT_ADDRESS => DataPlace {
                region: DataRegion::Indirect { push_offset: route.data_offset },
                offset: route.address_offset,
            },
            HEAP_WITH_SHADER_RECORD_INDEX | SHADER_RECORD_DATA | SHADER_RECORD_ADDRESS => {
                DataPlace { region: DataRegion::ShaderRecord, offset: route.data_offset }
            }
            _ => DataPlace { region: DataRegion::PushData, offset: route.data_offset },
        }
    }

    fn source_of(&self, resource: &Resource) -> ResourceSource {
        use mapping_source::*;
        let place = self.place(self.route);
        match self.source {
            PUSH_DATA | SHADER_RECORD_DATA => ResourceSource::Data(place),
            RESOURCE_HEAP_DATA => ResourceSource::HeapData { heap_offset: self.route.heap_offset, pushed: place },
            PUSH_ADDRESS | INDIRECT_ADDRESS | SHADER_RECORD_ADDRESS => ResourceSource::Address(place),
            _ => ResourceSource::Heap(self.descriptors_of(resource)),
        }
    }

    fn descriptors_of(&self, resource: &Resource) -> HeapDescriptors {
        let skipped = resource.binding - self.first_binding;
        let mut resources = self.array(self.route, skipped);
        let mut samplers = resources;
        if resource.kind == ResourceKind::SampledImage {
            samplers = self.array(self.sampler_route, skipped);
            if let (Some(image), Some(sampler)) = (&mut resources.index, &mut samplers.index)
                && self.has_combined_index != 0
            {
                image.bits = IMAGE_INDEX_BITS;
                sampler.place = image.place;
                sampler.first_bit = IMAGE_INDEX_BITS;
                sampler.bits = u32::BITS - IMAGE_INDEX_BITS;
            }
        }
        let has_sampler = matches!(resource.kind, ResourceKind::Sampler | ResourceKind::SampledImage);
        let is_embedded = has_sampler && self.embedded_sampler.params != 0;
        HeapDescriptors {
            resources,
            samplers,
            embedded_sampler: is_embedded.then(|| bytemuck::cast(self.embedded_sampler)),
        }
    }

    /// Each binding after the first starts one element later, so `skipped` elements come before this one's.
    fn array(&self, route: Route, skipped: u32) -> HeapArray {
        let is_per_element = self.source == mapping_source::HEAP_WITH_INDIRECT_INDEX_ARRAY;
        let mut place = self.place(route);
        if is_per_element {
            place.offset = place.offset.wrapping_add(skipped.wrapping_mul(size_of::<u32>() as u32));
        }
        let index = HeapIndex { place, is_per_element, first_bit: 0, bits: u32::BITS, stride: route.index_stride };
        HeapArray {
            offset: route.heap_offset.wrapping_add(skipped.wrapping_mul(route.array_stride)),
            stride: route.array_stride,
            index: (self.source != mapping_source::HEAP_WITH_CONSTANT_OFFSET).then_some(index),
        }
    }
}
