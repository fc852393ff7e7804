//! Descriptor sets, their pools, and updates to them.

use super::Result;
use super::layout::{BindingInfo, SetLayout};
use crate::log::fault;
use crate::resource::descriptor::{self, COMBINED_SAMPLER_OFFSET, MAX_DESCRIPTOR_SIZE};
use crate::resource::{DeviceMemory, Span};
use ash::vk;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// One array element of any type, padded with zeros.
pub type DescriptorBytes = [u8; MAX_DESCRIPTOR_SIZE];

/// Sets own their memory, so a pool never fragments. It counts them, and the bytes of their descriptors of any type.
pub struct DescriptorPool {
    max_sets: usize,
    free_bytes: u64,
    /// With the bytes that each has taken.
    sets: FxHashMap<vk::DescriptorSet, u64>,
}

fn pool_bytes(kind: vk::DescriptorType, count: u32) -> u64 {
    u64::from(descriptor::size_of_type(kind)) * u64::from(count)
}

impl DescriptorPool {
    pub fn new(max_sets: u32, sizes: &[vk::DescriptorPoolSize]) -> DescriptorPool {
        let free_bytes = sizes.iter().map(|size| pool_bytes(size.ty, size.descriptor_count)).sum();
        DescriptorPool { max_sets: max_sets as usize, free_bytes, sets: FxHashMap::default() }
    }

    /// If there is room, makes a set and has `create` give it a handle.
    pub fn allocate(
        &mut self,
        layout: &Arc<SetLayout>,
        variable_count: u32,
        create: impl FnOnce(DescriptorSet) -> Result<vk::DescriptorSet>,
    ) -> Result<vk::DescriptorSet> {
        let taken = |(info, _): &(BindingInfo, _)| match info.kind {
            vk::DescriptorType::SAMPLER if !info.immutable_samplers.is_empty() => 0,
            kind if info.flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT) => {
                pool_bytes(kind, variable_count)
            }
            kind => pool_bytes(kind, info.count),
        };
        let bytes = layout.bindings.iter().map(taken).sum();
        if self.sets.len() == self.max_sets || bytes > self.free_bytes {
            return Err(vk::Result::ERROR_OUT_OF_POOL_MEMORY);
        }
        let handle = create(DescriptorSet::new(layout.clone(), variable_count)?)?;
        self.free_bytes -= bytes;
        self.sets.insert(handle, bytes);
        Ok(handle)
    }

    /// Returns whether the set was from this pool.
    pub fn release(&mut self, set: vk::DescriptorSet) -> bool {
        self.sets.remove(&set).inspect(|bytes| self.free_bytes += bytes).is_some()
    }

    pub fn release_all(&mut self) -> impl Iterator<Item = vk::DescriptorSet> {
        self.free_bytes += self.sets.values().sum::<u64>();
        self.sets.drain().map(|(set, _)| set)
    }
}

pub struct UpdateTemplate {
    pub entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    pub bind_point: vk::PipelineBindPoint,
}

pub struct DescriptorSet {
    pub layout: Arc<SetLayout>,
    pub memory: DeviceMemory,
}

impl DescriptorSet {
    pub fn new(layout: Arc<SetLayout>, variable_count: u32) -> Result<DescriptorSet> {
        let memory = DeviceMemory::new(layout.size_with(variable_count))?;
        layout.write_immutable_samplers(memory.span);
        Ok(DescriptorSet { layout, memory })
    }

    pub fn contents(&self) -> SetContents<'_> {
        SetContents { layout: &self.layout, bytes: self.memory.span }
    }
}

/// The descriptors of a set, or pushed ones.
#[derive(Clone, Copy)]
pub struct SetContents<'a> {
    pub layout: &'a SetLayout,
    pub bytes: Span,
}

/// An array element.
pub struct Slot {
    pub whole: Span,
    /// The part that an update may change.
    pub bytes: Span,
    pub has_immutable_sampler: bool,
}

impl SetContents<'_> {
    /// `count` elements from one on. As the specification has it, they run on into the following bindings.
    pub fn slots(self, binding: u32, mut skipped: u32, count: u32) -> impl Iterator<Item = Slot> {
        let first = self.layout.place(binding).unwrap_or(self.layout.bindings.len());
        let mut slots = self.layout.bindings[first..].iter().flat_map(move |(info, binding)| {
            let start = skipped.min(binding.count);
            skipped -= start;
            let (size, has_immutable_sampler) = (binding.stride, !info.immutable_samplers.is_empty());
            let writable = match (has_immutable_sampler, info.kind) {
                (false, _) => size,
                (true, vk::DescriptorType::SAMPLER) => 0,
                (true, _) => COMBINED_SAMPLER_OFFSET,
            };
            (start..binding.count).map(move |element| Slot {
                whole: self.bytes.slice((binding.offset + element * size).into(), size.into()),
                bytes: self.bytes.slice((binding.offset + element * size).into(), writable.into()),
                has_immutable_sampler,
            })
        });
        (0..count).map_while(move |_| {
            let slot = slots.next();
            if slot.is_none() {
                fault!("ignoring descriptors past the end of the set layout, in an update of binding {binding}");
            }
            slot
        })
    }
}
