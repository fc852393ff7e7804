//! Descriptor heaps that a shader reaches by their built-in variables, and not by bindings.
//!
//! A pointer into a heap is a pointer to memory. Loading an image or a sampler through it gives a handle to an element
//! of a resource that stands for the whole heap, and whose index is the offset in bytes. But where that offset follows
//! from constants and one word of push data, the descriptor is a resource of its own, so that routines are specialised
//! on it as on any binding.

use super::functions::Chain;
use super::module::Instruction;
use super::shader::{Global, HeapPlace, PushedIndex};
use super::types::{Kind, MatrixLayout};
use super::{BuiltIn, Resource, ResourceKind, SpirvShader};
use crate::resource::Heap;
use rspirv::spirv::{Decoration, Op};

/// The most resources that known descriptors may bring a shader to. Each is looked at when descriptors change.
const MAX_RESOURCES: usize = 256;
/// How many instructions an index is followed through.
const MAX_STEPS: u32 = 8;

/// A constant, plus perhaps the word at an offset of the push data.
#[derive(Clone, Copy)]
struct KnownIndex {
    constant: u32,
    push_offset: Option<u32>,
}

impl SpirvShader {
    /// The heap that a variable is, if any.
    pub(super) fn heap_of(&self, variable: u32) -> Option<Heap> {
        match BuiltIn::from_u32(self.module.decoration(variable, Decoration::BuiltIn)?)? {
            BuiltIn::ResourceHeapEXT => Some(Heap::Resources),
            BuiltIn::SamplerHeapEXT => Some(Heap::Samplers),
            _ => None,
        }
    }

    /// Adds the resources that stand for a whole heap.
    pub(super) fn declare_heap(&mut self, heap: Heap) -> Global {
        let kinds: &[ResourceKind] = match heap {
            Heap::Resources => &[ResourceKind::Buffer, ResourceKind::Image, ResourceKind::AccelerationStructure],
            Heap::Samplers => &[ResourceKind::Sampler],
        };
        for &kind in kinds {
            self.heap_resource(kind, HeapPlace::Anywhere);
        }
        Global::Heap(heap)
    }

    /// The resource that stands for every descriptor of a kind in its heap, if the shader uses that heap.
    pub(super) fn whole_heap(&self, kind: ResourceKind) -> Option<usize> {
        self.find_heap_resource(kind, HeapPlace::Anywhere)
    }

    fn find_heap_resource(&self, kind: ResourceKind, place: HeapPlace) -> Option<usize> {
        self.resources.iter().position(|resource| resource.kind == kind && resource.heap_place == Some(place))
    }

    fn heap_resource(&mut self, kind: ResourceKind, place: HeapPlace) -> usize {
        self.find_heap_resource(kind, place).unwrap_or_else(|| {
            let count = (place != HeapPlace::Anywhere).then_some(1);
            self.resources.push(Resource { count, heap_place: Some(place), ..Resource::of_kind(kind) });
            self.resources.len() - 1
        })
    }

    /// Notes what an `OpLoad` of an image or a sampler from a heap tells.
    pub(super) fn survey_heap_load(&mut self, load: &Instruction) {
        let Ok(loaded) = self.types.get(load.ty) else { return };
        let (kind, heap) = match loaded.kind {
            Kind::Image(_) => (ResourceKind::Image, Heap::Resources),
            Kind::Sampler => (ResourceKind::Sampler, Heap::Samplers),
            _ => return,
        };
        if self.whole_heap(kind).is_none() {
            return;
        }
        self.reads_attachments |= matches!(loaded.kind, Kind::Image(image) if image.subpass);
        if let Some(place) = self.known_place(self.module.operands(load)[0], heap)
            && self.resources.len() < MAX_RESOURCES
        {
            let resource = self.heap_resource(kind, place);
            self.known_heap_loads.insert(load.id, resource);
        }
    }

    fn known_place(&self, pointer: u32, heap: Heap) -> Option<HeapPlace> {
        let (variable, offset, pushed) = self.follow_chain(pointer, MAX_STEPS)?;
        matches!(self.globals.get(&variable)?, Global::Heap(own) if *own == heap)
            .then_some(HeapPlace::Known { offset, pushed })
    }

    /// The base of an access chain and its offset in bytes, if at most one index is not constant, and that is pushed.
    fn follow_chain(&self, pointer: u32, steps: u32) -> Option<(u32, u32, Option<PushedIndex>)> {
        let definition = self.module.definition(pointer)?;
        let chain = Chain::of(definition.op, self.module.operands(definition))?;
        if chain.element.is_some() {
            return None;
        }
        let (_, pointee) = self.types.pointer(self.type_of(*chain.base).ok()?).ok()?;
        let mut ty = chain.base_type.unwrap_or(pointee);
        let mut offset = 0u32;
        let mut pushed = None;
        for &id in chain.indices {
            if !matches!(self.types.get(ty).ok()?.kind, Kind::Struct(_) | Kind::Array { .. } | Kind::Vector { .. }) {
                return None;
            }
            let index = self.known_index(id, steps)?;
            let part = self.types.part(ty, Some(index.constant), MatrixLayout::default()).ok()?;
            let times = if part.count.is_some() { index.constant } else { 1 };
            offset = offset.wrapping_add(times.wrapping_mul(part.bytes));
            if let Some(push_offset) = index.push_offset
                && pushed.replace(PushedIndex { push_offset, stride: part.bytes }).is_some()
            {
                return None;
            }
            ty = part.ty;
        }
        Some((*chain.base, offset, pushed))
    }

    fn known_index(&self, id: u32, steps: u32) -> Option<KnownIndex> {
        let steps = steps.checked_sub(1)?;
        let definition = self.module.definition(id)?;
        let ty = self.types.get(definition.ty).ok()?;
        if !matches!(ty.kind, Kind::Scalar) || ty.scalar.bits != u32::BITS {
            return None;
        }
        if let Ok(constant) = self.scalar_constant(id) {
            return Some(KnownIndex { constant, push_offset: None });
        }
        match (definition.op, self.module.operands(definition)) {
            (Op::CopyObject | Op::Bitcast, &[operand]) => self.known_index(operand, steps),
            (Op::IAdd, &[left, right]) => {
                let left = self.known_index(left, steps)?;
                let right = self.known_index(right, steps)?;
                if left.push_offset.is_some() && right.push_offset.is_some() {
                    return None;
                }
                let constant = left.constant.wrapping_add(right.constant);
                Some(KnownIndex { constant, push_offset: left.push_offset.or(right.push_offset) })
            }
            (Op::Load, &[pointer, ..]) => {
                let (variable, offset, None) = self.follow_chain(pointer, steps)? else { return None };
                matches!(self.globals.get(&variable)?, Global::PushConstants)
                    .then_some(KnownIndex { constant: 0, push_offset: Some(offset) })
            }
            _ => None,
        }
    }
}
