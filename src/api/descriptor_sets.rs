//! Descriptor set layouts, pipeline layouts, descriptor pools and their sets.

use super::prelude::*;
use crate::device::limits::{MAX_DESCRIPTORS, MAX_INLINE_BYTES};
use crate::object::descriptor_set::DescriptorPool;
use crate::object::layout::{BindingInfo, PipelineLayout, SetLayout};
use vk::DescriptorType as Type;

unsafe fn set_layout(info: &vk::DescriptorSetLayoutCreateInfo) -> Result<SetLayout> {
    let flags = find_or_default::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
    let flags = slice(flags.p_binding_flags, flags.binding_count);
    let lists = find_or_default::<vk::MutableDescriptorTypeCreateInfoEXT>(info.p_next);
    let lists = slice(lists.p_mutable_descriptor_type_lists, lists.mutable_descriptor_type_list_count);
    let sampler = |sampler: &vk::Sampler| {
        sampler.optional().copied().unwrap_or_else(|| {
            fault!("an immutable sampler is null");
            Default::default()
        })
    };
    let bindings = slice(info.p_bindings, info.binding_count).iter().enumerate().map(|(place, binding)| {
        let kind = binding.descriptor_type;
        let count = binding.descriptor_count;
        let has_samplers = matches!(kind, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER);
        let immutable_samplers =
            slice(binding.p_immutable_samplers, if has_samplers { count } else { 0 }).iter().map(sampler).collect();
        let list = lists.get(place).filter(|_| kind == Type::MUTABLE_EXT).copied().unwrap_or_default();
        BindingInfo {
            mutable_kinds: slice(list.p_descriptor_types, list.descriptor_type_count).to_vec(),
            number: binding.binding,
            kind,
            count,
            flags: flags.get(place).copied().unwrap_or_default(),
            immutable_samplers,
        }
    });
    SetLayout::new(bindings)
}

pub unsafe fn create_descriptor_set_layout(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    allocator: Allocator,
    out: &mut vk::DescriptorSetLayout,
) -> Result {
    create(allocator, out, Arc::new(set_layout(info)?))
}

pub unsafe fn get_descriptor_set_layout_support(
    _: vk::Device,
    info: &vk::DescriptorSetLayoutCreateInfo,
    out: &mut vk::DescriptorSetLayoutSupport,
) {
    let layout = set_layout(info).ok();
    out.supported = layout.is_some().into();
    fill(out.p_next, |out: &mut vk::DescriptorSetVariableDescriptorCountLayoutSupport| {
        out.max_variable_descriptor_count =
            match layout.and_then(|layout| layout.variable_binding()).map(|binding| binding.kind) {
                None => 0,
                Some(Type::INLINE_UNIFORM_BLOCK) => MAX_INLINE_BYTES,
                Some(_) => MAX_DESCRIPTORS,
            };
    });
}

pub unsafe fn get_descriptor_set_layout_size(_: vk::Device, layout: vk::DescriptorSetLayout, out: &mut u64) {
    *out = layout.get().size;
}

pub unsafe fn get_descriptor_set_layout_binding_offset(
    _: vk::Device,
    layout: vk::DescriptorSetLayout,
    number: u32,
    out: &mut u64,
) {
    *out = layout.get().binding(number).map_or(0, |binding| binding.offset.into());
}

pub unsafe fn pipeline_layout(sets: *const vk::DescriptorSetLayout, count: u32) -> PipelineLayout {
    PipelineLayout(slice(sets, count).iter().map(|set| set.optional().cloned()).collect())
}

pub unsafe fn create_pipeline_layout(
    _: vk::Device,
    info: &vk::PipelineLayoutCreateInfo,
    allocator: Allocator,
    out: &mut vk::PipelineLayout,
) -> Result {
    create(allocator, out, pipeline_layout(info.p_set_layouts, info.set_layout_count))
}

pub unsafe fn create_descriptor_pool(
    _: vk::Device,
    info: &vk::DescriptorPoolCreateInfo,
    allocator: Allocator,
    out: &mut vk::DescriptorPool,
) -> Result {
    create(allocator, out, DescriptorPool::new(info.max_sets, slice(info.p_pool_sizes, info.pool_size_count)))
}

pub unsafe fn destroy_descriptor_pool(_: vk::Device, pool: vk::DescriptorPool, _: Allocator) {
    if let Some(mut pool) = pool.take() {
        free_all_sets(&mut pool);
    }
}

pub unsafe fn reset_descriptor_pool(
    _: vk::Device,
    pool: vk::DescriptorPool,
    _: vk::DescriptorPoolResetFlags,
) -> Result {
    free_all_sets(pool.get_mut());
    Ok(())
}

unsafe fn free_all_sets(pool: &mut DescriptorPool) {
    for set in pool.release_all() {
        set.free();
    }
}

pub unsafe fn allocate_descriptor_sets(
    device: vk::Device,
    info: &vk::DescriptorSetAllocateInfo,
    out: *mut vk::DescriptorSet,
) -> Result {
    let pool = info.descriptor_pool;
    let allocator = pool.allocator();
    let variable = find_or_default::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>(info.p_next);
    let variable_counts = slice(variable.p_descriptor_counts, variable.descriptor_set_count);
    let sets = slice_mut(out, info.descriptor_set_count);
    sets.fill(vk::DescriptorSet::null());
    for (place, layout) in slice(info.p_set_layouts, info.descriptor_set_count).iter().enumerate() {
        let variable_count = variable_counts.get(place).copied().unwrap_or(0);
        match pool.get_mut().allocate(layout.get(), variable_count, |set| Handle::allocate(allocator, set)) {
            Ok(set) => sets[place] = set,
            Err(error) => {
                free_descriptor_sets(device, pool, place as u32, sets.as_ptr())?;
                sets.fill(vk::DescriptorSet::null());
                return Err(error);
            }
        }
    }
    Ok(())
}

pub unsafe fn free_descriptor_sets(
    _: vk::Device,
    pool: vk::DescriptorPool,
    count: u32,
    sets: *const vk::DescriptorSet,
) -> Result {
    for &set in slice(sets, count) {
        if pool.get_mut().release(set) {
            set.free();
        }
    }
    Ok(())
}
