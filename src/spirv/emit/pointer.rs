//! Pointers and access chains.

use super::object::{ORIGIN_WORD, WORKGROUP_BIAS, tag};
use super::{Call, Emitter, Object, Place, Words, zero};
use crate::ir::wide::Long;
use crate::ir::{Int, Ptr, Value, Word};
use crate::spirv::functions::Chain;
use crate::spirv::shader::Global;
use crate::spirv::types::{Kind, MatrixLayout, UNTYPED};
use crate::spirv::{Descriptor, OrRefuse, ResourceKind, Result, refuse};
use rspirv::spirv::{Decoration, Op, StorageClass};

/// Steps shorter than this always go to a pointer's offset.
const NEAR: u64 = 1 << 24;

impl Emitter<'_> {
    pub fn global(&self, id: u32) -> Result<Object> {
        let global = self.shader.globals.get(&id).or_not(id, "a value that is defined here")?;
        let (class, pointee, _) = self.shader.variable(id)?;
        let memory = |base: Ptr, size: Int, offset: u32| {
            let [low, high] = base.words();
            Object::memory(class, [low, high, size, offset.into()])
        };
        Ok(match *global {
            Global::Resource(resource) => {
                self.descriptor_pointer(class, pointee, Descriptor { resource, index: 0.into() })?
            }
            Global::Workgroup { offset } => {
                memory(self.resources.workgroup_memory(), self.shader.workgroup_bytes.into(), offset)
            }
            Global::ShaderRecord => self.shader_record()?,
            Global::Heap(heap) => {
                let heap = self.resources.heap(heap);
                memory(heap.memory.base, heap.size, 0)
            }
            Global::PushConstants => {
                let (base, size) = self.resources.push_constants();
                memory(base, size.into(), 0)
            }
            _ => Object::variable(id),
        })
    }

    /// A pointer to a block is to the buffer's memory. Others stay with the descriptors.
    fn descriptor_pointer(&self, class: StorageClass, pointee: u32, descriptor: Descriptor) -> Result<Object> {
        if self.shader.resources[descriptor.resource].kind != ResourceKind::Buffer
            || matches!(self.ty(pointee)?.kind, Kind::Array { .. })
        {
            return Ok(Object {
                words: Words::from_slice(&[descriptor.index.0]),
                place: Place::Descriptors(descriptor.resource),
            });
        }
        let is_storage = self.shader.module.decoration(pointee, Decoration::BufferBlock).is_some();
        let class = if is_storage { StorageClass::StorageBuffer } else { class };
        Ok(self.buffer_memory(class, descriptor))
    }

    /// A pointer to the start of a buffer.
    pub fn buffer_memory(&self, class: StorageClass, descriptor: Descriptor) -> Object {
        let [low, high, size] = self.checked_buffer(descriptor, class, self.mask());
        let mut pointer = Object::memory(class, [low, high, size, 0.into()]);
        pointer.words.extend([tag(descriptor.resource), descriptor.index.0]);
        pointer
    }

    /// An origin that names no buffer gives a null pointer.
    fn buffer_pointer(&self, origin: [Value; 2], offset: Value) -> Object {
        let class = StorageClass::StorageBuffer;
        let mut found = [Int::from(0); 3];
        for (resource, declared) in self.shader.resources.iter().enumerate() {
            if declared.kind != ResourceKind::Buffer {
                continue;
            }
            let is_named = Int(origin[0]).eq(Int(tag(resource)));
            let own =
                self.checked_buffer(Descriptor { resource, index: Int(origin[1]) }, class, self.mask() & is_named);
            found = std::array::from_fn(|word| is_named.select(own[word], found[word]));
        }
        let mut pointer = Object::memory(class, [found[0], found[1], found[2], Int(offset)]);
        pointer.words.extend(origin);
        pointer
    }

    /// A pointer, also one that has been through memory, a select or a phi.
    pub fn pointer(&self, id: u32) -> Result<Object> {
        if let Some((_, bounded)) = self.checks.iter().flat_map(|checks| &checks.bounded).find(|entry| entry.0 == id) {
            return Ok(bounded.clone());
        }
        let object = self.object(id)?;
        let (class, _) = self.shader.types.pointer(self.shader.type_of(id)?)?;
        match (object.place, class, &object.words[..]) {
            (Place::None, StorageClass::PhysicalStorageBuffer, &[low, high]) => {
                Ok(Object::memory(class, [low, high, zero(), zero()].map(Int)))
            }
            (Place::None, StorageClass::StorageBuffer | StorageClass::Uniform, &[resource, index, _, offset]) => {
                Ok(self.buffer_pointer([resource, index], offset))
            }
            (Place::None, StorageClass::Workgroup, &[_, _, _, offset]) => {
                let [low, high] = self.resources.workgroup_memory().words();
                Ok(Object::memory(class, [low, high, self.shader.workgroup_bytes.into(), Int(offset) - WORKGROUP_BIAS]))
            }
            // A pointer to a descriptor has the words of a handle to it.
            (Place::None, StorageClass::UniformConstant, [_, _, _, _]) => Ok(object),
            (Place::None | Place::Handle { .. }, ..) => refuse!("%{id} is not a pointer that can be followed"),
            _ => Ok(object),
        }
    }

    /// Whether a pointer may lead into a buffer whose size is not known.
    pub fn may_be_unbounded(&self, pointer: &Object) -> bool {
        let Some(&origin) = pointer.words.get(ORIGIN_WORD) else { return false };
        let may_be_named = |resource: usize| Int(origin).eq(Int(tag(resource))).constant() != Some(0);
        (0..self.shader.resources.len()).any(|resource| self.resources.is_unbounded(resource) && may_be_named(resource))
    }

    /// The type that a pointer's own type says it points to, or `UNTYPED`.
    pub fn pointee(&self, id: u32) -> Result<u32> {
        Ok(self.shader.types.pointer(self.shader.type_of(id)?)?.1)
    }

    /// The type that a load, a store, a copy or an atomic operation moves. Its operands say where its pointer does not.
    pub fn accessed_type(&self, call: Call) -> Result<u32> {
        match (self.pointee(call.args[0])?, call.op) {
            (UNTYPED, Op::Store) => self.shader.type_of(call.args[1]),
            (UNTYPED, Op::AtomicStore) => self.shader.type_of(call.args[3]),
            (UNTYPED, Op::CopyMemory) => self.pointee(call.args[1]),
            (UNTYPED, _) => Ok(call.ty),
            (pointee, _) => Ok(pointee),
        }
    }

    /// An index is signed, whatever its type says.
    pub fn index(&self, id: u32) -> Result<Int> {
        Ok(self.word::<Int>(id)?.signed_field(0, self.scalar_of(id)?.bits.clamp(1, 32)))
    }

    /// How many descriptors an element of this type is.
    fn descriptor_count(&self, ty: u32) -> Result<u32> {
        Ok(match self.ty(ty)?.kind {
            Kind::Array { element, count, .. } => count.saturating_mul(self.descriptor_count(element)?),
            _ => 1,
        })
    }

    fn element_stride(&self, pointer_type: u32, pointee: u32) -> Result<u32> {
        let (class, _) = self.shader.types.pointer(pointer_type)?;
        let is_explicit = class != StorageClass::Workgroup || self.shader.has_workgroup_blocks;
        let stated = self.shader.module.decoration(pointer_type, Decoration::ArrayStride).filter(|_| is_explicit);
        Ok(stated.unwrap_or(if pointee == UNTYPED { 1 } else { self.ty(pointee)?.bytes }))
    }

    /// Moves a pointer to memory on by the index `id` times `stride`.
    ///
    /// That goes to its 32-bit offset, which keeps the base uniform. A device address takes it whole where it may not
    /// fit: when there are buffers past 2 GiB, or when the index itself needs more than 32 bits.
    fn advance(&self, pointer: &mut Object, id: u32, signed: bool, stride: u32) -> Result<()> {
        if let Place::Memory { class: StorageClass::PhysicalStorageBuffer, .. } = pointer.place {
            let index = self.longs(id, signed || self.scalar_of(id)?.bits < 32)?[0];
            let fits_a_word = index.high.constant() == Some(0) || index.high == index.low.sar(31);
            let is_near = u64::from(index.low.known_max()) * u64::from(stride) < NEAR;
            if !fits_a_word || self.resources.reach().by_address && !is_near {
                let base = pointer.base() + index * u64::from(stride).into();
                pointer.words[..2].copy_from_slice(&base.words());
                return Ok(());
            }
        }
        pointer.add_bytes(self.index(id)? * stride);
        Ok(())
    }

    pub fn access_chain(&mut self, chain: Chain, result_type: u32) -> Result<Object> {
        let mut pointer = self.pointer(*chain.base)?;
        let pointer_type = self.shader.type_of(*chain.base)?;
        let (class, pointee) = self.shader.types.pointer(pointer_type)?;
        let mut ty = chain.base_type.unwrap_or(pointee);
        if let Place::Descriptors(resource) = pointer.place {
            // An untyped pointer to an array of blocks points to the first of them too.
            pointer = self.descriptor_pointer(class, ty, Descriptor { resource, index: Int(pointer.words[0]) })?;
        }
        if let (Place::Memory { .. }, Some(element)) = (pointer.place, chain.element) {
            self.advance(&mut pointer, element, true, self.element_stride(pointer_type, ty)?)?;
        }
        for &index in chain.indices {
            ty = self.index_into(&mut pointer, class, ty, index)?;
        }
        let (_, stated) = self.shader.types.pointer(result_type)?;
        if stated != UNTYPED && self.ty(ty)?.words != self.ty(stated)?.words {
            refuse!("the indices do not lead to the result type");
        }
        Ok(pointer)
    }

    /// Moves a pointer to a composite on to the part that the index `id` names, and returns that part's type.
    fn index_into(&self, pointer: &mut Object, class: StorageClass, composite: u32, id: u32) -> Result<u32> {
        let index = self.index(id)?;
        let literal = self.shader.scalar_constant(id).ok();
        let layout = if let Place::Memory { matrix, .. } = pointer.place { matrix } else { MatrixLayout::default() };
        let part = self.shader.types.part(composite, literal, layout)?;
        match &mut pointer.place {
            Place::Memory { matrix, .. } => {
                *matrix = part.matrix;
                match part.count {
                    Some(_) => self.advance(pointer, id, self.scalar_of(id)?.signed, part.bytes)?,
                    None => pointer.add_bytes(part.bytes),
                }
            }
            &mut Place::Descriptors(resource) => {
                let index = Int(pointer.words[0]) + index * self.descriptor_count(part.ty)?;
                *pointer = self.descriptor_pointer(class, part.ty, Descriptor { resource, index })?;
            }
            Place::Variable { variable, offsets, is_whole } => {
                let is_first_index = std::mem::take(is_whole);
                if is_first_index && self.staged(*variable).is_some_and(|staged| staged.interface.arrayed) {
                    // The stage bounds it, by the number of vertices that there really are.
                    pointer.words[1] = index.0;
                    return Ok(part.ty);
                }
                // Clamping keeps every lane inside the variable, the idle ones too. A member's offset is added once.
                let last = part.count.map(|count| count.saturating_sub(1));
                let times = last.map_or(1.into(), |last| index.umin(last));
                match (last, literal) {
                    (Some(last), None) => offsets.spread(last, part.words),
                    _ => offsets.advance(times.constant().unwrap_or(0), part.words),
                }
                pointer.words[0] = (Int(pointer.words[0]) + times * part.words).0;
            }
            _ => refuse!("the base cannot be indexed"),
        }
        Ok(part.ty)
    }

    /// A pointer that must be to a buffer, push constants or shared memory.
    pub fn memory_pointer(&self, id: u32) -> Result<Object> {
        let pointer = self.pointer(id)?;
        if !matches!(pointer.place, Place::Memory { .. }) {
            refuse!("%{id} does not point to a buffer or to shared memory");
        }
        Ok(pointer)
    }

    pub fn array_length(&self, structure: u32, id: u32, member: u32) -> Result<Object> {
        let pointer = self.memory_pointer(id)?;
        let array = self.shader.types.part(structure, Some(member), MatrixLayout::default())?;
        let start = pointer.offset() + array.bytes;
        let stride = self.shader.types.part(array.ty, None, array.matrix)?.bytes;
        Ok(Object::scalar((pointer.size().umax(start) - start) / stride))
    }

    pub fn compare_pointers(&mut self, call: Call) -> Result<Object> {
        let a = self.memory_pointer(call.args[0])?.address();
        let b = self.memory_pointer(call.args[1])?.address();
        if call.op != Op::PtrDiff {
            return Ok(Object::scalar(a.eq(b) ^ (call.op == Op::PtrNotEqual)));
        }
        let bytes = a - b;
        let stride = self.element_stride(self.shader.type_of(call.args[0])?, self.pointee(call.args[0])?)?;
        let (elements, _) = bytes.abs().divide(u64::from(stride).into());
        self.integers(call.ty, [Long::select(bytes.is_negative(), -elements, elements)])
    }
}
