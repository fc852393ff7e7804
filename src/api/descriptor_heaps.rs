//! Descriptor heaps: writing their descriptors, binding them, push data, and the mappings of shaders.

use super::descriptor_binding::{bind_descriptors, push_bytes};
use super::descriptor_updates::{padded, structure_descriptor};
use super::prelude::*;
use super::resources::{address_range, known_format, view_info};
use super::samplers::sampler_descriptor;
use super::tracking;
use crate::abi::descriptor::BufferDescriptor;
use crate::newer::*;
use crate::object::descriptor_set::DescriptorBytes;
use crate::object::mapping::{ResourceMapping, Route};
use crate::resource::descriptor::size_of_type;
use crate::resource::{BufferView, Heap, MAX_DESCRIPTOR_BYTES, descriptor_without_view};
use crate::spirv::BindPoint;
use strum::VariantArray;
use vk::DescriptorType as Type;

pub unsafe fn get_physical_device_descriptor_size(_: vk::PhysicalDevice, kind: Type) -> u64 {
    size_of_type(kind).into()
}

/// Writes no more than a descriptor of the type has, so that descriptors may lie close together.
unsafe fn write_descriptor(out: &HostAddressRange, kind: Type, descriptor: &[u8]) {
    host_span(out.address, out.size).write_bytes(&descriptor[..size_of_type(kind) as usize]);
}

pub unsafe fn write_sampler_descriptors(
    _: vk::Device,
    count: u32,
    infos: *const vk::SamplerCreateInfo,
    out: *const HostAddressRange,
) -> Result {
    for (info, out) in slice(infos, count).iter().zip(slice(out, count)) {
        write_descriptor(out, Type::SAMPLER, bytemuck::bytes_of(&sampler_descriptor(info)));
    }
    Ok(())
}

unsafe fn resource_descriptor(info: &ResourceDescriptorInfo) -> Result<DescriptorBytes> {
    let kind = info.ty;
    // Every member of the union is a pointer.
    if info.data.p_image.is_null() {
        return Ok(tracking::of_address(padded(0u8), kind, 0, 0));
    }
    Ok(match kind {
        Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE | Type::INPUT_ATTACHMENT => {
            let view = &*(*info.data.p_image).p_view;
            let descriptor = descriptor_without_view(view.image.get(), &view_info(view)?, kind == Type::STORAGE_IMAGE);
            tracking::of_image(padded(descriptor), kind, view.image)
        }
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => {
            let texels = &*info.data.p_texel_buffer;
            let range = texels.address_range;
            let view = BufferView::new(address_range(range), known_format(texels.format)?);
            tracking::of_address(padded(view.0), kind, range.address, range.size)
        }
        Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => {
            let range = *info.data.p_address_range;
            tracking::of_address(padded(BufferDescriptor::from(address_range(range))), kind, range.address, range.size)
        }
        Type::ACCELERATION_STRUCTURE_KHR => padded(structure_descriptor((*info.data.p_address_range).address)),
        _ => {
            fault!("a resource heap cannot hold a {kind:?}");
            return Err(vk::Result::ERROR_UNKNOWN);
        }
    })
}

pub unsafe fn write_resource_descriptors(
    _: vk::Device,
    count: u32,
    infos: *const ResourceDescriptorInfo,
    out: *const HostAddressRange,
) -> Result {
    for (info, out) in slice(infos, count).iter().zip(slice(out, count)) {
        write_descriptor(out, info.ty, &resource_descriptor(info)?);
    }
    Ok(())
}

/// A sampler's descriptor holds the colour itself, so any index serves any number of them.
pub unsafe fn register_custom_border_color(
    _: vk::Device,
    _: *const vk::SamplerCustomBorderColorCreateInfoEXT,
    is_index_requested: vk::Bool32,
    index: &mut u32,
) -> Result {
    if is_index_requested == vk::FALSE {
        *index = 0;
    }
    Ok(())
}

unsafe fn bind_heap(buffer: vk::CommandBuffer, heap: Heap, info: &BindHeapInfo) {
    let bytes = address_range(info.heap_range).slice(0, MAX_DESCRIPTOR_BYTES);
    for &point in BindPoint::VARIANTS {
        bind_descriptors(buffer, point, heap.set() as u32, bytes);
    }
}

pub unsafe fn cmd_bind_resource_heap(buffer: vk::CommandBuffer, info: &BindHeapInfo) {
    bind_heap(buffer, Heap::Resources, info);
}

pub unsafe fn cmd_bind_sampler_heap(buffer: vk::CommandBuffer, info: &BindHeapInfo) {
    bind_heap(buffer, Heap::Samplers, info);
}

/// A secondary command buffer binds what it inherits, which also leaves the same heaps bound after it.
pub unsafe fn inherit_heaps(buffer: vk::CommandBuffer, inheritance: &vk::CommandBufferInheritanceInfo) {
    let Some(heaps) = find::<CommandBufferInheritanceDescriptorHeapInfo>(inheritance.p_next) else { return };
    if let Some(info) = heaps.p_resource_heap_bind_info.as_ref() {
        cmd_bind_resource_heap(buffer, info);
    }
    if let Some(info) = heaps.p_sampler_heap_bind_info.as_ref() {
        cmd_bind_sampler_heap(buffer, info);
    }
}

pub unsafe fn cmd_push_data(buffer: vk::CommandBuffer, info: &PushDataInfo) {
    push_bytes(buffer, vk::ShaderStageFlags::ALL, info.offset, bytes(info.data.address, info.data.size));
}

/// The mappings in the chain of a shader's create info.
pub unsafe fn mappings(chain: *const c_void) -> Vec<ResourceMapping> {
    let Some(info) = find::<ShaderDescriptorSetAndBindingMappingInfo>(chain) else { return Vec::new() };
    slice(info.p_mappings, info.mapping_count).iter().map(|given| mapping(given)).collect()
}

unsafe fn mapping(given: &DescriptorSetAndBindingMapping) -> ResourceMapping {
    let mut mapping = ResourceMapping {
        set: given.descriptor_set,
        first_binding: given.first_binding,
        binding_count: given.binding_count,
        resource_mask: given.resource_mask,
        source: given.source,
        ..Default::default()
    };
    let embedded_sampler = read_routes(&given.source_data, &mut mapping);
    if given.resource_mask & (resource_type::SAMPLER | resource_type::COMBINED_SAMPLED_IMAGE) != 0
        && let Some(info) = embedded_sampler.as_ref()
    {
        mapping.embedded_sampler = sampler_descriptor(info);
    }
    mapping
}

/// Fills in the numbers of a mapping's source, and gives its embedded sampler.
unsafe fn read_routes(
    data: &MappingSourceData,
    mapping: &mut ResourceMapping,
) -> *const vk::SamplerCreateInfo<'static> {
    use mapping_source::*;
    // Each field of a route, with the members that it is for the resource and for a combined sampler.
    macro_rules! in_heap {
        ($source:expr, $($field:ident: $member:ident $sampler_member:ident),*) => {{
            mapping.route = Route { $($field: $source.$member,)* ..mapping.route };
            mapping.sampler_route = Route { $($field: $source.$sampler_member,)* ..mapping.sampler_route };
        }};
    }
    macro_rules! with_index {
        ($source:expr, $($more:tt)*) => {{
            in_heap!($source, heap_offset: heap_offset sampler_heap_offset);
            in_heap!($source, data_offset: push_offset sampler_push_offset);
            in_heap!($source, index_stride: heap_index_stride sampler_heap_index_stride, $($more)*);
            mapping.has_combined_index = $source.use_combined_image_sampler_index;
            return $source.p_embedded_sampler;
        }};
    }
    match mapping.source {
        HEAP_WITH_CONSTANT_OFFSET => {
            in_heap!(data.constant_offset, heap_offset: heap_offset sampler_heap_offset);
            in_heap!(data.constant_offset, array_stride: heap_array_stride sampler_heap_array_stride);
            return data.constant_offset.p_embedded_sampler;
        }
        HEAP_WITH_PUSH_INDEX | HEAP_WITH_SHADER_RECORD_INDEX => {
            with_index!(data.push_index, array_stride: heap_array_stride sampler_heap_array_stride)
        }
        HEAP_WITH_INDIRECT_INDEX => {
            in_heap!(data.indirect_index, address_offset: address_offset sampler_address_offset);
            with_index!(data.indirect_index, array_stride: heap_array_stride sampler_heap_array_stride)
        }
        HEAP_WITH_INDIRECT_INDEX_ARRAY => {
            with_index!(data.indirect_index_array, address_offset: address_offset sampler_address_offset)
        }
        RESOURCE_HEAP_DATA => {
            mapping.route.heap_offset = data.heap_data.heap_offset;
            mapping.route.data_offset = data.heap_data.push_offset;
        }
        INDIRECT_ADDRESS => {
            mapping.route.data_offset = data.indirect_address.push_offset;
            mapping.route.address_offset = data.indirect_address.address_offset;
        }
        _ => mapping.route.data_offset = data.offset,
    }
    std::ptr::null()
}
