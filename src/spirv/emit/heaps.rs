//! Instructions that take descriptors from a heap. `spirv/heaps.rs` tells how those are named.

use super::{Call, Emitter, Object, Place, Words};
use crate::spirv::types::{Kind, MatrixLayout};
use crate::spirv::{Descriptor, ResourceKind, Result, refuse};
use rspirv::spirv::StorageClass;

/// Of the memory that pointers into a heap have.
pub const HEAP_CLASS: StorageClass = StorageClass::UniformConstant;

impl Emitter<'_> {
    fn heap_descriptor(&self, pointer: &Object, kind: ResourceKind) -> Result<Descriptor> {
        match (pointer.place, self.shader.whole_heap(kind)) {
            (Place::Memory { class: HEAP_CLASS, .. }, Some(resource)) => {
                Ok(Descriptor { resource, index: pointer.offset() })
            }
            _ => refuse!("the pointer does not lead into the heap that has such a descriptor"),
        }
    }

    /// `OpLoad`.
    pub fn load_instruction(&mut self, call: Call) -> Result<Object> {
        match self.shader.known_heap_loads.get(&call.id) {
            Some(&resource) => self.load_handles(Descriptor { resource, index: 0.into() }, call.ty),
            None => self.load(&self.pointer(call.args[0])?, call.ty),
        }
    }

    /// Loads a type that has a handle in it.
    pub fn load_from_heap(&mut self, pointer: &Object, ty: u32) -> Result<Object> {
        let kind = match self.ty(ty)?.kind {
            Kind::Image(_) => ResourceKind::Image,
            Kind::Sampler => ResourceKind::Sampler,
            Kind::AccelerationStructure => ResourceKind::AccelerationStructure,
            Kind::Struct(_) | Kind::Array { .. } => return self.load_parts_from_heap(pointer, ty),
            _ => refuse!("a heap cannot hold a value of type %{ty}"),
        };
        self.load_handles(self.heap_descriptor(pointer, kind)?, ty)
    }

    fn load_parts_from_heap(&mut self, pointer: &Object, ty: u32) -> Result<Object> {
        let mut words = Words::new();
        for index in 0..self.shader.types.count(ty)? {
            let part = self.shader.types.part(ty, Some(index), MatrixLayout::default())?;
            let mut inner =
                Object { place: Place::Memory { class: HEAP_CLASS, matrix: part.matrix }, ..pointer.clone() };
            inner.add_bytes(if part.count.is_some() { index.wrapping_mul(part.bytes) } else { part.bytes });
            let loaded = self.load(&inner, part.ty)?;
            self.note_escape(loaded.place);
            words.extend(loaded.words);
        }
        Ok(Object::value(words))
    }

    /// `OpBufferPointerEXT`.
    pub fn buffer_from_heap(&self, call: Call) -> Result<Object> {
        let descriptor = self.heap_descriptor(&self.pointer(call.args[0])?, ResourceKind::Buffer)?;
        let (class, _) = self.shader.types.pointer(call.ty)?;
        if !matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer) {
            refuse!("a buffer cannot have the storage class {class:?}");
        }
        Ok(self.buffer_memory(class, descriptor))
    }
}
