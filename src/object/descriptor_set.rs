//! Descriptor sets, their pools, and updates to them.

use super::Result;
use super::layout::{BindingInfo, SetLayout};
use crate::abi::descriptor::COMBINED_SAMPLER_OFFSET;
use crate::log::fault;
use crate::resource::descriptor::{self, MAX_DESCRIPTOR_SIZE};
use crate::resource::{BorrowedSpan, DeviceMemory};
use crate::routine::Binding;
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
        layout.write_immutable_samplers(memory.bytes());
        Ok(DescriptorSet { layout, memory })
    }

    pub fn contents(&self) -> SetContents<'_> {
        SetContents { layout: &self.layout, bytes: self.memory.bytes() }
    }
}

/// The descriptors of a set, or pushed ones.
#[derive(Clone, Copy)]
pub struct SetContents<'a> {
    pub layout: &'a SetLayout,
    pub bytes: BorrowedSpan<'a>,
}

/// Consecutive elements of one binding.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// From the first element to the end of the set.
    bytes: BorrowedSpan<'a>,
    pub count: u32,
    stride: u32,
    /// How much of an element an update may change. The rest is an immutable sampler.
    writable: u32,
}

impl<'a> Run<'a> {
    pub fn has_immutable_samplers(&self) -> bool {
        self.writable != self.stride
    }

    /// The part of an element that an update may change.
    pub fn element(&self, index: u32) -> BorrowedSpan<'a> {
        self.bytes.slice(u64::from(index) * u64::from(self.stride), self.writable.into())
    }

    /// Copies the first `count` elements of `source`, and takes them off both runs.
    fn copy_from(&mut self, source: &mut Run, count: u32) {
        if self.stride == source.stride && !self.has_immutable_samplers() {
            self.bytes.slice(0, u64::from(count) * u64::from(self.stride)).copy_from(source.bytes);
        } else {
            for index in 0..count {
                let offset = u64::from(index) * u64::from(source.stride);
                self.element(index).copy_from(source.bytes.slice(offset, source.stride.into()));
            }
        }
        self.skip(count);
        source.skip(count);
    }

    fn skip(&mut self, count: u32) {
        self.bytes = self.bytes.from(u64::from(count) * u64::from(self.stride));
        self.count -= count;
    }
}

/// The elements that an update names. As the specification has it, they run on into the following bindings.
pub struct Runs<'a> {
    bytes: BorrowedSpan<'a>,
    bindings: std::slice::Iter<'a, (BindingInfo, Binding)>,
    first_binding: u32,
    skipped: u32,
    left: u32,
}

#[cold]
fn report_excess(binding: u32) {
    fault!("ignoring descriptors past the end of the set layout, in an update of binding {binding}");
}

impl<'a> Iterator for Runs<'a> {
    type Item = Run<'a>;

    fn next(&mut self) -> Option<Run<'a>> {
        while self.left != 0 {
            let Some((info, binding)) = self.bindings.next() else {
                report_excess(self.first_binding);
                return None;
            };
            if self.skipped >= binding.count {
                self.skipped -= binding.count;
                continue;
            }
            let first = std::mem::take(&mut self.skipped);
            let count = self.left.min(binding.count - first);
            self.left -= count;
            let writable = match (info.immutable_samplers.is_empty(), info.kind) {
                (true, _) => binding.stride,
                (false, vk::DescriptorType::SAMPLER) => 0,
                (false, _) => COMBINED_SAMPLER_OFFSET,
            };
            let bytes = self.bytes.from((binding.offset + first * binding.stride).into());
            return Some(Run { bytes, count, stride: binding.stride, writable });
        }
        None
    }
}

impl Runs<'_> {
    pub fn copy_from(self, mut sources: Runs) {
        let Some(mut source) = sources.next() else { return };
        for mut target in self {
            while target.count != 0 {
                if source.count == 0 {
                    let Some(next) = sources.next() else { return };
                    source = next;
                }
                let count = target.count.min(source.count);
                target.copy_from(&mut source, count);
            }
        }
    }
}

impl<'a> SetContents<'a> {
    /// The bytes and the stride of elements that can be written without more ado, as nearly all can: they lie in one
    /// binding and inside the set, and have no immutable samplers.
    #[inline(always)]
    pub fn plain_elements(self, binding: u32, first_element: u32, count: u32) -> Option<(BorrowedSpan<'a>, usize)> {
        let (info, binding) = self.layout.bindings.get(self.layout.place(binding)?)?;
        let first = first_element as usize;
        let count = count as usize;
        let stride = binding.stride as usize;
        let offset = binding.offset as usize + first * stride;
        if first + count > binding.count as usize || !info.immutable_samplers.is_empty() {
            return None;
        }
        self.bytes.checked(offset, count * stride)?;
        Some((self.bytes.slice(offset as u64, (count * stride) as u64), stride))
    }

    pub fn runs(self, binding: u32, first_element: u32, count: u32) -> Runs<'a> {
        let first = self.layout.place(binding).unwrap_or(self.layout.bindings.len());
        let bindings = self.layout.bindings[first..].iter();
        Runs { bytes: self.bytes, bindings, first_binding: binding, skipped: first_element, left: count }
    }
}
