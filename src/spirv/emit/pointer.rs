//! Pointers and access chains.

use super::handles::handle_words;
use super::{Call, Emitter, Object, Words, zero};
use crate::ir::wide::Long;
use crate::ir::{Int, Value, Word};
use crate::spirv::functions::Chain;
use crate::spirv::shader::Global;
use crate::spirv::types::{Kind, MatrixLayout, UNTYPED};
use crate::spirv::{Descriptor, OrRefuse, ResourceKind, Result, refuse};
use rspirv::spirv::{Decoration, Op, StorageClass};

/// Added to an offset in shared memory while it is kept as a value, so that a null pointer is not one to the start.
const WORKGROUP_BIAS: u32 = 1 << 31;
/// Steps shorter than this always go to a pointer's offset.
const NEAR: u64 = 1 << 24;

/// The offsets that a pointer into a variable can have: `first`, and on by `step` for up to `span` more words.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Range {
    first: u32,
    step: u32,
    span: u32,
}

impl Range {
    pub fn places(self, offset: Int) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator {
        let (first, span) = offset.constant().map_or((self.first, self.span), |offset| (offset, 0));
        (first as usize..first as usize + span as usize + 1).step_by(self.step.max(1) as usize)
    }
}

/// What an object's words mean.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// They are the value.
    None,
    /// The offset in words, and the vertex. `is_whole` says that no index has been applied.
    Variable { variable: u32, range: Range, is_whole: bool },
    /// Two words of address, the size, and the offset in bytes. Then, for a buffer, its origin: one more than the
    /// number of its resource, and its index in that.
    Memory { class: StorageClass, matrix: MatrixLayout },
    /// The index into the array of descriptors.
    Descriptors(usize),
    /// The words of a handle, whose resources are known.
    Handle { image: Option<usize>, sampler: Option<usize> },
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Object {
    pub(super) fn variable(variable: u32) -> Object {
        let place = Place::Variable { variable, range: Range::default(), is_whole: true };
        Object { words: Words::from_elem(zero(), 2), place }
    }

    pub(super) fn memory(class: StorageClass, words: [Int; 4]) -> Object {
        Object {
            words: words.iter().map(|word| word.0).collect(),
            place: Place::Memory { class, matrix: MatrixLayout::default() },
        }
    }

    pub(super) fn into_words(self) -> Words {
        match self.place {
            Place::Memory { class: StorageClass::PhysicalStorageBuffer, .. } => {
                let base = Long { low: Int(self.words[0]), high: Int(self.words[1]) };
                Words::from_slice(&(base + Long::signed(Int(self.words[3]))).words())
            }
            Place::Memory { class: StorageClass::Workgroup, .. } => {
                Words::from_slice(&[zero(), zero(), zero(), (Int(self.words[3]) + WORKGROUP_BIAS).0])
            }
            // A shader can compute any words, so an address is never taken back from it. It holds the origin instead.
            Place::Memory { .. } => {
                let [resource, index] = [4, 5].map(|at| self.words.get(at).copied().unwrap_or_else(zero));
                Words::from_slice(&[resource, index, zero(), self.words[3]])
            }
            Place::Descriptors(resource) => handle_words(Descriptor { resource, index: Int(self.words[0]) }),
            _ => self.words,
        }
    }
}

impl Emitter<'_> {
    pub fn global(&self, id: u32) -> Result<Object> {
        let global = self.shader.globals.get(&id).or_not(id, "a value that is defined here")?;
        let (class, pointee, _) = self.shader.variable(id)?;
        let (base, size, offset) = match *global {
            Global::Resource(resource) => {
                return self.descriptor_pointer(class, pointee, Descriptor { resource, index: 0.into() });
            }
            Global::Workgroup { offset } => (self.resources.workgroup_memory(), self.shader.workgroup_bytes, offset),
            Global::PushConstants => (self.resources.push_constants().0, self.resources.push_constants().1, 0),
            _ => return Ok(Object::variable(id)),
        };
        let [low, high] = base.words();
        Ok(Object::memory(class, [low, high, size.into(), offset.into()]))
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
        let [low, high, size] = self.checked_buffer(descriptor, class);
        let mut pointer = Object::memory(class, [low, high, size, 0.into()]);
        pointer.words.extend([Int::from(descriptor.resource as u32 + 1).0, descriptor.index.0]);
        Ok(pointer)
    }

    /// An origin that names no buffer gives a null pointer.
    fn buffer_pointer(&self, origin: [Value; 2], offset: Value) -> Object {
        let (class, mut found) = (StorageClass::StorageBuffer, [Int::from(0); 3]);
        for (resource, _) in self.shader.resources.iter().enumerate().filter(|(_, it)| it.kind == ResourceKind::Buffer)
        {
            let is_named = Int(origin[0]).eq(resource as u32 + 1);
            let own = self.checked_buffer(Descriptor { resource, index: Int(origin[1]) }, class);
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
        let (object, (class, _)) = (self.object(id)?, self.shader.types.pointer(self.shader.type_of(id)?)?);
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
                let base = Long { low: Int(pointer.words[0]), high: Int(pointer.words[1]) };
                pointer.words[..2].copy_from_slice(&(base + index * u64::from(stride).into()).words());
                return Ok(());
            }
        }
        pointer.words[3] = (Int(pointer.words[3]) + self.index(id)? * stride).0;
        Ok(())
    }

    pub fn access_chain(&mut self, chain: Chain, result_type: u32) -> Result<Object> {
        let (mut pointer, pointer_type) = (self.pointer(*chain.base)?, self.shader.type_of(*chain.base)?);
        let (class, pointee) = self.shader.types.pointer(pointer_type)?;
        let mut ty = chain.base_type.unwrap_or(pointee);
        if let Place::Descriptors(resource) = pointer.place {
            // An untyped pointer to an array of blocks points to the first of them too.
            pointer = self.descriptor_pointer(class, ty, Descriptor { resource, index: Int(pointer.words[0]) })?;
        }
        if let (Place::Memory { .. }, Some(element)) = (pointer.place, chain.element) {
            self.advance(&mut pointer, element, true, self.element_stride(pointer_type, ty)?)?;
        }
        for &id in chain.indices {
            let (index, literal) = (self.index(id)?, self.shader.scalar_constant(id).ok());
            let layout =
                if let Place::Memory { matrix, .. } = pointer.place { matrix } else { MatrixLayout::default() };
            let part = self.shader.types.part(ty, literal, layout)?;
            ty = part.ty;
            match &mut pointer.place {
                Place::Memory { matrix, .. } => {
                    *matrix = part.matrix;
                    match part.count {
                        Some(_) => self.advance(&mut pointer, id, self.scalar_of(id)?.signed, part.bytes)?,
                        None => pointer.words[3] = (Int(pointer.words[3]) + part.bytes).0,
                    }
                }
                &mut Place::Descriptors(resource) => {
                    let index = Int(pointer.words[0]) + index * self.descriptor_count(ty)?;
                    pointer = self.descriptor_pointer(class, ty, Descriptor { resource, index })?;
                }
                Place::Variable { variable, range, is_whole } => {
                    // Clamping keeps every lane inside the variable, the idle ones too.
                    let last = part.count.map(|count| count.saturating_sub(1));
                    let index = last.map_or(1.into(), |last| index.umin(last));
                    if std::mem::take(is_whole)
                        && self.staged(*variable).is_some_and(|(interface, _)| interface.arrayed)
                    {
                        // The stage bounds it, by the number of vertices that there really are.
                        pointer.words[1] = self.index(id)?.0;
                        continue;
                    }
                    match last.filter(|_| literal.is_none()) {
                        Some(last) => {
                            (range.step, range.span) =
                                (greatest_common_divisor(range.step, part.words), range.span + last * part.words)
                        }
                        None => range.first += index.constant().unwrap_or(0) * part.words,
                    }
                    pointer.words[0] = (Int(pointer.words[0]) + index * part.words).0;
                }
                _ => refuse!("the base cannot be indexed"),
            }
        }
        let (_, stated) = self.shader.types.pointer(result_type)?;
        if stated != UNTYPED && self.ty(ty)?.words != self.ty(stated)?.words {
            refuse!("the indices do not lead to the result type");
        }
        Ok(pointer)
    }

    pub fn array_length(&self, structure: u32, id: u32, member: u32) -> Result<Object> {
        let (pointer, types) = (self.pointer(id)?, &self.shader.types);
        let (size, offset) = (Int(pointer.words[2]), Int(pointer.words[3]));
        let member = types.part(structure, Some(member), MatrixLayout::default())?;
        let (start, stride) = (offset + member.bytes, types.part(member.ty, None, member.matrix)?.bytes);
        Ok([(size.umax(start) - start) / stride].into_iter().collect())
    }

    pub fn compare_pointers(&mut self, call: Call) -> Result<Object> {
        let (pointer, ty) = (self.pointer(call.args[0])?, self.shader.type_of(call.args[0])?);
        let address = |words: &Words| Long { low: Int(words[0]), high: Int(words[1]) } + Long::signed(Int(words[3]));
        let (a, b) = (address(&pointer.words), address(&self.pointer(call.args[1])?.words));
        if call.op == Op::PtrDiff {
            let (bytes, stride) = (a - b, self.element_stride(ty, self.pointee(call.args[0])?)?);
            let (elements, _) = bytes.abs().divide(u64::from(stride).into());
            return self.integers(call.ty, [Long::select(bytes.is_negative(), -elements, elements)]);
        }
        Ok([a.eq(b) ^ (call.op == Op::PtrNotEqual)].iter().map(|equal| equal.value()).collect())
    }
}
