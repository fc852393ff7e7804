//! Descriptor set layouts and pipeline layouts. A set's bindings follow each other in the order of their numbers.

use super::Result;
use crate::abi::descriptor::{COMBINED_SAMPLER_OFFSET, SamplerDescriptor};
use crate::resource::descriptor::{self};
use crate::resource::{BorrowedSpan, MAX_DESCRIPTOR_BYTES, MAX_SETS, OFFSET_ALIGNMENT, ResourceSource};
use crate::routine::Binding;
use ash::vk;
use std::sync::Arc;

pub struct BindingInfo {
    pub number: u32,
    pub kind: vk::DescriptorType,
    pub count: u32,
    /// The types that a mutable descriptor can have.
    pub mutable_kinds: Vec<vk::DescriptorType>,
    pub flags: vk::DescriptorBindingFlags,
    pub immutable_samplers: Vec<SamplerDescriptor>,
}

pub struct SetLayout {
    pub bindings: Vec<(BindingInfo, Binding)>,
    /// With a variable count at its largest.
    pub size: u64,
    pub dynamic_count: u32,
}

impl SetLayout {
    pub fn new(infos: impl Iterator<Item = BindingInfo>) -> Result<SetLayout> {
        use vk::DescriptorBindingFlags as Flags;
        let kind = vk::DescriptorType::default();
        let unplaced = Binding { kind, offset: 0, stride: 0, count: 0, first_dynamic: 0, is_open: false };
        let bindings = infos.map(|info| (info, unplaced)).collect();
        let mut layout = SetLayout { bindings, size: 0, dynamic_count: 0 };
        layout.bindings.sort_by_key(|(info, _)| info.number);
        for (info, binding) in &mut layout.bindings {
            let BindingInfo { kind, count, .. } = *info;
            let is_open = info.flags.intersects(Flags::VARIABLE_DESCRIPTOR_COUNT | Flags::UPDATE_UNUSED_WHILE_PENDING);
            // Applications that fill descriptor buffers work this out for themselves.
            let largest = info.mutable_kinds.iter().map(|&kind| descriptor::size_of_type(kind)).max();
            let stride = largest.unwrap_or(descriptor::size_of_type(kind));
            let offset = layout.size as u32;
            *binding = Binding { kind, offset, stride, count, first_dynamic: layout.dynamic_count, is_open };
            layout.size += bytes_of(*binding, count);
            if layout.size >= MAX_DESCRIPTOR_BYTES {
                return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
            }
            layout.dynamic_count += if descriptor::is_dynamic(kind) { count } else { 0 };
        }
        Ok(layout)
    }

    /// The place of a binding in `bindings`.
    #[inline(always)]
    pub fn place(&self, number: u32) -> Option<usize> {
        // Most layouts number their bindings from zero, without gaps.
        if self.bindings.get(number as usize).is_some_and(|(info, _)| info.number == number) {
            return Some(number as usize);
        }
        self.search(number)
    }

    #[inline(never)]
    fn search(&self, number: u32) -> Option<usize> {
        self.bindings.binary_search_by_key(&number, |(info, _)| info.number).ok()
    }

    pub fn binding(&self, number: u32) -> Option<Binding> {
        Some(self.bindings[self.place(number)?].1)
    }

    pub fn variable_binding(&self) -> Option<Binding> {
        let (info, binding) = self.bindings.last()?;
        info.flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT).then_some(*binding)
    }

    pub fn size_with(&self, variable_count: u32) -> u64 {
        self.variable_binding().map_or(self.size, |last| u64::from(last.offset) + bytes_of(last, variable_count))
    }

    pub fn write_immutable_samplers(&self, set: BorrowedSpan) {
        for (info, binding) in &self.bindings {
            let inside = if info.kind == vk::DescriptorType::SAMPLER { 0 } else { COMBINED_SAMPLER_OFFSET };
            for (element, &sampler) in (0..).zip(&info.immutable_samplers) {
                set.write((binding.offset + element * binding.stride + inside) as usize, sampler);
            }
        }
    }
}

fn bytes_of(binding: Binding, count: u32) -> u64 {
    (u64::from(count) * u64::from(binding.stride)).next_multiple_of(OFFSET_ALIGNMENT)
}

/// A library's layout may lack the sets that its shaders do not use.
#[derive(Clone, Default)]
pub struct PipelineLayout(pub Vec<Option<Arc<SetLayout>>>);

impl PipelineLayout {
    pub fn set(&self, number: u32) -> Option<&Arc<SetLayout>> {
        self.0.get(number as usize)?.as_ref()
    }

    pub fn source_of(&self, set: u32, binding: u32) -> ResourceSource {
        match self.set(set).and_then(|layout| layout.binding(binding)) {
            Some(binding) if (set as usize) < MAX_SETS => ResourceSource::Set(binding),
            _ => ResourceSource::Absent,
        }
    }
}
