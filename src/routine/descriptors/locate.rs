//! The code that finds a descriptor or a buffer, wherever its resource comes from.

use super::Specialized;
use crate::abi::descriptor::{BufferDescriptor, ImageDescriptor};
use crate::abi::ray::RayArguments;
use crate::ir::memory::Bounded;
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Int, Param, Ptr, Stability, Value, Word};
use crate::resource::{
    Binding, Bindings, BoundSet, DataPlace, DataRegion, Heap, HeapArray, PUSH_CONSTANT_BYTES, ResourceSource, Span,
    descriptor,
};
use crate::routine::arguments;
use crate::spirv::{BindPoint, Descriptor};
use ash::vk::DescriptorType;
use std::mem::offset_of;

/// An offset that lies outside every set and heap.
const OUTSIDE: u32 = i32::MAX as u32;
/// With any stride of a set, so many elements have offsets that do not wrap around.
const MAX_ELEMENTS: u32 = 1 << 25;
const WORD_BYTES: u32 = size_of::<u32>() as u32;
const ADDRESS_BYTES: u32 = size_of::<u64>() as u32;

/// A place in a set or a heap.
#[derive(Clone, Copy)]
pub struct Located {
    bytes: Bounded,
    offset: Int,
}

impl Located {
    /// The address of so many bytes there, or of zeros. The offset must be uniform.
    fn pointer(self, size: u32) -> Ptr {
        self.bytes.contains(self.offset, size).select(self.bytes.memory.base + self.offset, Ptr::zeros())
    }

    /// The address and the size that a buffer's descriptor has.
    fn read_buffer(self) -> [Int; 3] {
        let size = size_of::<BufferDescriptor>() as u32;
        if !self.offset.is_uniform() {
            let words = self.bytes.load(self.offset, size);
            return std::array::from_fn(|word| Int(words[word]));
        }
        let at = self.pointer(size).constants();
        let [low, high] = at.pointer(offset_of!(BufferDescriptor, address)).words();
        [low, high, at.field(offset_of!(BufferDescriptor, size))]
    }

    /// The address and the size of all the bytes from here on.
    fn rest(self) -> [Int; 3] {
        let [low, high] = if self.offset.is_uniform() {
            (self.bytes.memory.base + self.offset).words()
        } else {
            let [low, high] = self.bytes.memory.base.words();
            (Long { low, high } + Long::unsigned(self.offset)).words().map(Int)
        };
        [low, high, self.bytes.size.umax(self.offset) - self.offset]
    }
}

/// One of the spans of a bound set.
fn set_span(set: usize, field: usize) -> Bounded {
    let at = Bindings::SETS_OFFSET + set * size_of::<BoundSet>() + field;
    let bindings = arguments().pointer(0).constants();
    Bounded { memory: bindings.pointer(at).constants(), size: bindings.field(at + Span::LENGTH_OFFSET) }
}

pub fn heap_bytes(heap: Heap) -> Bounded {
    set_span(heap.set(), offset_of!(BoundSet, descriptors))
}

pub fn push_data() -> Bounded {
    let start = arguments().pointer(0) + Bindings::PUSH_CONSTANTS_OFFSET as u32;
    Bounded { memory: start.constants(), size: (PUSH_CONSTANT_BYTES as u32).into() }
}

/// Reads memory of unknown size, at an address from the push data. Only what the lanes of `mask` ask for is touched.
fn read_indirect(push_offset: u32, start: u32, step: Int, size: u32, mask: Bool) -> Vec<Value> {
    let words = push_data().load(push_offset.into(), ADDRESS_BYTES);
    let [low, high] = [Int(words[0]), Int(words[1])];
    let is_reached = (low | high).ne(0) & mask.any();
    let base = is_reached.select(Ptr::from_words(low, high) + start, Ptr::zeros());
    let step = if step.is_uniform() { is_reached.keep(step) } else { (mask & is_reached).keep(step) };
    base.memory(Stability::ReadOnly).load(step, size)
}

/// The lanes that ask for a descriptor.
#[derive(Clone, Copy)]
pub struct Askers {
    pub mask: Bool,
    /// Where their shader record data starts in the shader binding table, or zero if no mapping reads that.
    pub record: Int,
}

impl Specialized {
    pub(super) fn askers(&self, mask: Bool, descriptors: &[Descriptor]) -> Askers {
        let reads_record = |it: &Descriptor| self.program.sources[it.resource].reads(DataRegion::ShaderRecord);
        let has_record = self.has_records() && descriptors.iter().any(reads_record);
        let record = if has_record { arguments().row(offset_of!(RayArguments, records) as u32) } else { 0.into() };
        Askers { mask, record }
    }

    fn has_records(&self) -> bool {
        self.shader().stage.bind_point() == BindPoint::RayTracing
    }

    /// The bytes from a place in the askers' shader records on. Only ray tracing stages have any.
    fn in_record(&self, offset: Int, askers: Askers) -> Located {
        let bytes = if self.has_records() {
            let table = arguments().pointer(offset_of!(RayArguments, table));
            Bounded {
                memory: table.memory(Stability::ReadOnly),
                size: arguments().field(offset_of!(RayArguments, table_bytes)),
            }
        } else {
            Bounded { memory: Ptr::zeros().constants(), size: 0.into() }
        };
        Located { bytes, offset: askers.record + offset }
    }

    /// The words of `size` bytes that lie `step` bytes after a place.
    fn read(&self, place: DataPlace, step: Int, size: u32, askers: Askers) -> Vec<Value> {
        match place.region {
            DataRegion::PushData => push_data().load(step + place.offset, size),
            DataRegion::ShaderRecord => {
                let Located { bytes, offset } = self.in_record(step + place.offset, askers);
                bytes.load(offset, size)
            }
            DataRegion::Indirect { push_offset } => read_indirect(push_offset, place.offset, step, size, askers.mask),
        }
    }

    /// An index out of range leads outside the set.
    fn in_set(&self, Descriptor { resource, index }: Descriptor, binding: Binding) -> Located {
        let offset = index * binding.stride + binding.offset;
        let in_range = index.below(binding.count.min(MAX_ELEMENTS));
        let bytes = set_span(self.shader().resources[resource].set as usize, offset_of!(BoundSet, descriptors));
        Located { bytes, offset: in_range.select(offset, OUTSIDE.into()) }
    }

    /// Only the heap's size bounds an array in it. A negative element leads outside.
    fn in_heap(&self, heap: Heap, array: HeapArray, element: Int, askers: Askers) -> Located {
        let in_range = element.below(OUTSIDE);
        let mut offset = element * array.stride + array.offset;
        if let Some(index) = array.index {
            let step = if index.is_per_element { in_range.keep(element) * WORD_BYTES } else { 0.into() };
            let word = Int(self.read(index.place, step, WORD_BYTES, askers)[0]);
            offset = offset + word.field(index.first_bit, index.bits) * index.stride;
        }
        Located { bytes: heap_bytes(heap), offset: in_range.select(offset, OUTSIDE.into()) }
    }

    /// The address of a sampler's descriptor, or else of an image's, or of a null one. The index and the record must be uniform.
    pub(super) fn descriptor_address(&self, descriptor: Descriptor, heap: Heap, askers: Askers) -> Ptr {
        let located = match self.program.sources[descriptor.resource] {
            ResourceSource::Set(binding) => {
                let kind = self.shader().resources[descriptor.resource].kind;
                let inside = if heap == Heap::Samplers { super::sampler_offset(binding, kind) } else { 0 };
                let element = self.in_set(descriptor, binding);
                Located { offset: element.offset + inside, ..element }
            }
            ResourceSource::Heap(descriptors) => match (heap, descriptors.embedded_sampler) {
                (Heap::Samplers, Some(words)) => return Ptr::param(Param::Data) + ir::add_data(&words),
                _ => self.in_heap(heap, descriptors.array(heap), descriptor.index, askers),
            },
            _ => return Ptr::zeros(),
        };
        // A sampler's descriptor is as large.
        located.pointer(size_of::<ImageDescriptor>() as u32)
    }

    /// The two words of a buffer's address, and its size.
    pub(super) fn find_buffer(&self, descriptor: Descriptor, askers: Askers) -> [Int; 3] {
        match self.program.sources[descriptor.resource] {
            ResourceSource::Absent => [0.into(); 3],
            ResourceSource::Set(binding) => self.buffer_in_set(descriptor, binding),
            ResourceSource::Heap(descriptors) => {
                self.in_heap(Heap::Resources, descriptors.resources, descriptor.index, askers).read_buffer()
            }
            ResourceSource::Data(DataPlace { region: DataRegion::ShaderRecord, offset }) => {
                self.in_record(offset.into(), askers).rest()
            }
            ResourceSource::Data(place) => Located { bytes: push_data(), offset: place.offset.into() }.rest(),
            ResourceSource::HeapData { heap_offset, pushed } => {
                let offset = Int(self.read(pushed, 0.into(), WORD_BYTES, askers)[0]) + heap_offset;
                Located { bytes: heap_bytes(Heap::Resources), offset }.rest()
            }
            ResourceSource::Address(place) => {
                let words = self.read(place, 0.into(), ADDRESS_BYTES, askers);
                let [low, high] = [Int(words[0]), Int(words[1])];
                [low, high, (low | high).ne(0).keep(Int::from(u32::MAX))]
            }
        }
    }

    fn buffer_in_set(&self, descriptor: Descriptor, binding: Binding) -> [Int; 3] {
        let element = self.in_set(descriptor, binding);
        if binding.kind == DescriptorType::INLINE_UNIFORM_BLOCK {
            let [low, high, size] = element.rest();
            return [low, high, size.umin(binding.count)];
        }
        let [low, high, size] = element.read_buffer();
        if !descriptor::is_dynamic(binding.kind) {
            return [low, high, size];
        }
        let set = self.shader().resources[descriptor.resource].set as usize;
        let offsets = set_span(set, offset_of!(BoundSet, dynamic_offsets));
        let offset = offsets.load((descriptor.index + binding.first_dynamic) * WORD_BYTES, WORD_BYTES)[0];
        let address = Long { low, high } + Long::unsigned(Int(offset));
        [address.low, address.high, size]
    }
}
