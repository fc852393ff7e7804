//! Where a shader's resource comes from: a set, a heap, or memory without a descriptor.
//!
//! Heaps and sets are never bound together, so the two heaps take the places of the first two sets, and push data that
//! of the push constants. Offsets into a heap wrap around, and one that lies outside gives a null descriptor.

use super::Span;
use super::bindings::{Binding, Bindings};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ResourceSource {
    /// The layout or the mappings lack it, and it is a null descriptor.
    Absent,
    Set(Binding),
    Heap(HeapDescriptors),
    /// A buffer that is the bytes from this place on.
    Data(DataPlace),
    /// A buffer that starts in the resource heap, at `heap_offset` plus the word at `pushed`.
    HeapData {
        heap_offset: u32,
        pushed: DataPlace,
    },
    /// A buffer of unknown size, whose device address is at this place.
    Address(DataPlace),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Heap {
    Resources,
    Samplers,
}

impl Heap {
    /// The set whose place it takes.
    pub fn set(self) -> usize {
        self as usize
    }

    pub fn bytes(self, bindings: &Bindings) -> Span {
        bindings.set(self.set()).descriptors
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct HeapDescriptors {
    /// Of the buffers or images, if the resource has any.
    pub resources: HeapArray,
    /// Of the samplers, if it has any.
    pub samplers: HeapArray,
    /// The words of a `SamplerDescriptor` that stands for all of `samplers`.
    pub embedded_sampler: Option<[u32; 8]>,
}

impl HeapDescriptors {
    pub fn array(&self, heap: Heap) -> HeapArray {
        match heap {
            Heap::Resources => self.resources,
            Heap::Samplers => self.samplers,
        }
    }
}

/// Element `n` lies at `offset + n * stride`, plus the index times its own stride.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct HeapArray {
    pub offset: u32,
    pub stride: u32,
    pub index: Option<HeapIndex>,
}

/// A number that the application gives when it draws.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct HeapIndex {
    pub place: DataPlace,
    /// Whether each element has a word of its own, from `place` on.
    pub is_per_element: bool,
    /// Which bits of the word it is.
    pub first_bit: u32,
    pub bits: u32,
    pub stride: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DataPlace {
    pub region: DataRegion,
    pub offset: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum DataRegion {
    PushData,
    ShaderRecord,
    /// What the device address at this offset of the push data leads to.
    Indirect {
        push_offset: u32,
    },
}

impl HeapArray {
    /// Where an element lies. `read` gives the word at a place, if it can be known.
    pub fn element_offset(&self, element: u32, read: impl FnOnce(DataPlace) -> Option<u32>) -> Option<u32> {
        let offset = self.offset.wrapping_add(element.wrapping_mul(self.stride));
        let Some(index) = self.index else { return Some(offset) };
        let mut place = index.place;
        if index.is_per_element {
            place.offset = place.offset.wrapping_add(element.wrapping_mul(size_of::<u32>() as u32));
        }
        let number = read(place)? >> index.first_bit & u32::MAX >> (u32::BITS - index.bits);
        Some(offset.wrapping_add(number.wrapping_mul(index.stride)))
    }
}

impl DataPlace {
    /// The word, if it is push data.
    pub fn pushed_word(self, bindings: &Bindings) -> Option<u32> {
        let bytes = bindings.pushed(self.offset)?;
        (self.region == DataRegion::PushData).then_some(u32::from_ne_bytes(bytes))
    }
}

impl ResourceSource {
    /// Its binding in a set, if it has one.
    pub fn binding(&self) -> Option<Binding> {
        if let ResourceSource::Set(binding) = self { Some(*binding) } else { None }
    }

    /// Whether push data chooses its descriptors.
    pub fn has_pushed_index(&self) -> bool {
        matches!(self, ResourceSource::Heap(_)) && self.reads(DataRegion::PushData)
    }

    /// Whether its index, its address or its data lies in a region.
    pub fn reads(&self, region: DataRegion) -> bool {
        match *self {
            ResourceSource::Absent | ResourceSource::Set(_) => false,
            ResourceSource::Heap(HeapDescriptors { resources, samplers, .. }) => {
                [resources.index, samplers.index].iter().flatten().any(|index| index.place.region == region)
            }
            ResourceSource::Data(place)
            | ResourceSource::HeapData { pushed: place, .. }
            | ResourceSource::Address(place) => place.region == region,
        }
    }
}
