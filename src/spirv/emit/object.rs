//! The results of instructions, and the ways to read them as operands.
//!
//! A result that is used outside its block is kept in slots, since lanes may reach the use at different times.

use super::{Call, Emitter, zero};
use crate::ir::wide::Long;
use crate::ir::{Int, Value, Word};
use crate::spirv::lifetimes::Holder;
use crate::spirv::types::{HANDLE_WORDS, MatrixLayout, Scalar, Type, pointer_words};
use crate::spirv::{Descriptor, OrRefuse, Result, refuse};
use rspirv::spirv::StorageClass;
use smallvec::SmallVec;

pub type Words = SmallVec<[Value; 4]>;

/// Added to an offset in shared memory while it is kept as a value, so that a null pointer is not one to the start.
pub const WORKGROUP_BIAS: u32 = 1 << 31;
/// The word of a pointer to memory that has its offset.
const OFFSET_WORD: usize = 3;
/// Where the origin of a pointer into a buffer starts.
pub const ORIGIN_WORD: usize = 4;

/// A result: its words, and for a pointer or an image what they refer to.
#[derive(Clone)]
pub struct Object {
    pub words: Words,
    pub place: Place,
}

/// What an object's words mean.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// They are the value.
    None,
    /// The offset in words, and the vertex. `is_whole` says that no index has been applied.
    Variable { variable: u32, offsets: Offsets, is_whole: bool },
    /// Two words of address, the size, and the offset in bytes. Then, for a buffer, its *origin*: the tag of its
    /// resource, and its index in that.
    Memory { class: StorageClass, matrix: MatrixLayout },
    /// The index into the array of descriptors of this resource.
    Descriptors(usize),
    /// The words of a handle, whose resources are known.
    Handle { image: Option<usize>, sampler: Option<usize> },
}

/// The offsets that a pointer into a variable can have: `first`, and on by `step` for up to `span` more words.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Offsets {
    first: u32,
    step: u32,
    span: u32,
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Offsets {
    /// Goes on to the element with this index, of elements of `stride` words.
    pub fn advance(&mut self, index: u32, stride: u32) {
        self.first = self.first.saturating_add(index.saturating_mul(stride));
    }

    /// Goes on to any element up to the one with the index `last`.
    pub fn spread(&mut self, last: u32, stride: u32) {
        self.step = greatest_common_divisor(self.step, stride);
        self.span = self.span.saturating_add(last.saturating_mul(stride));
    }

    /// The values that `offset` can have.
    pub fn candidates(self, offset: Int) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator {
        let (first, span) = offset.constant().map_or((self.first, self.span), |offset| (offset, 0));
        (first as usize..first as usize + span as usize + 1).step_by(self.step.max(1) as usize)
    }
}

/// The number by which a resource is known at run time. Zero names none.
pub fn tag(resource: usize) -> Value {
    Int::from(resource as u32 + 1).0
}

/// The words of a handle to one descriptor, as an image and as a sampler.
pub fn handle_words(Descriptor { resource, index }: Descriptor) -> Words {
    Words::from_slice(&[index.0, index.0, tag(resource), tag(resource)])
}

impl<W: Word> FromIterator<W> for Object {
    fn from_iter<I: IntoIterator<Item = W>>(words: I) -> Object {
        Object::value(words.into_iter().map(Word::value).collect())
    }
}

impl Object {
    pub fn value(words: Words) -> Object {
        Object { words, place: Place::None }
    }

    pub fn scalar(word: impl Word) -> Object {
        Object::value(Words::from_elem(word.value(), 1))
    }

    /// What an instruction without a result gives.
    pub fn nothing() -> Object {
        Object::value(Words::new())
    }

    /// A pointer to a whole variable.
    pub fn variable(variable: u32) -> Object {
        let place = Place::Variable { variable, offsets: Offsets::default(), is_whole: true };
        Object { words: Words::from_elem(zero(), 2), place }
    }

    /// A pointer to memory, from the words that `Place::Memory` lists.
    pub fn memory(class: StorageClass, words: [Int; 4]) -> Object {
        let place = Place::Memory { class, matrix: MatrixLayout::default() };
        Object { words: words.iter().map(|word| word.0).collect(), place }
    }

    /// Of a pointer to memory: the address that its offset counts from.
    pub fn base(&self) -> Long {
        Long { low: Int(self.words[0]), high: Int(self.words[1]) }
    }

    /// Of a pointer to memory: how many bytes there are from its base on.
    pub fn size(&self) -> Int {
        Int(self.words[2])
    }

    /// Of a pointer to memory.
    pub fn offset(&self) -> Int {
        Int(self.words[OFFSET_WORD])
    }

    /// Of a pointer to memory.
    pub fn address(&self) -> Long {
        self.base() + Long::signed(self.offset())
    }

    /// Moves a pointer to memory on.
    pub fn add_bytes(&mut self, bytes: impl Into<Int>) {
        self.words[OFFSET_WORD] = (self.offset() + bytes).0;
    }

    /// How many words `into_words` gives.
    fn stored_words(&self) -> u32 {
        match self.place {
            Place::None => self.words.len() as u32,
            Place::Memory { class, .. } => pointer_words(class),
            Place::Variable { .. } => pointer_words(StorageClass::Function),
            Place::Descriptors(_) | Place::Handle { .. } => HANDLE_WORDS,
        }
    }

    /// The object as it would be stored, which has to do without its place.
    pub fn into_words(self) -> Words {
        match self.place {
            Place::None | Place::Handle { .. } => self.words,
            // Such a pointer cannot be followed afterwards.
            Place::Variable { .. } => Words::from_elem(zero(), self.stored_words() as usize),
            Place::Memory { class: StorageClass::PhysicalStorageBuffer, .. } => {
                Words::from_slice(&self.address().words())
            }
            Place::Memory { class: StorageClass::Workgroup, .. } => {
                Words::from_slice(&[zero(), zero(), zero(), (self.offset() + WORKGROUP_BIAS).0])
            }
            // A shader can compute any words, so an address is never taken back from it. It holds the origin instead.
            Place::Memory { .. } => {
                let origin = |word: usize| self.words.get(ORIGIN_WORD + word).copied().unwrap_or_else(zero);
                Words::from_slice(&[origin(0), origin(1), zero(), self.offset().0])
            }
            Place::Descriptors(resource) => handle_words(Descriptor { resource, index: Int(self.words[0]) }),
        }
    }
}

impl<'a> Emitter<'a> {
    pub fn ty(&self, id: u32) -> Result<&'a Type> {
        self.shader.types.get(id)
    }

    /// The scalar type of a value's components.
    pub fn scalar_of(&self, id: u32) -> Result<Scalar> {
        Ok(self.ty(self.shader.type_of(id)?)?.scalar)
    }

    /// The components' type of a scalar, vector or matrix type. A value of it has at least one.
    pub fn numeric_type(&self, ty: u32) -> Result<Scalar> {
        let scalar = self.ty(ty)?.scalar;
        if scalar.bits == 0 {
            refuse!("%{ty} is not a scalar, vector or matrix type");
        }
        Ok(scalar)
    }

    /// The same, of a value.
    pub fn number_of(&self, id: u32) -> Result<Scalar> {
        self.numeric_type(self.shader.type_of(id)?)
    }

    pub fn object(&self, id: u32) -> Result<Object> {
        if let Some(object) = self.objects.get(&id) {
            let Some(slots) = self.slots.get(Holder::Result(id)) else { return Ok(object.clone()) };
            let words = slots[..object.words.len()].iter().map(|slot| slot.get()).collect();
            return Ok(Object { words, place: object.place });
        }
        match self.shader.constants.get(&id) {
            Some(words) => Ok(words.iter().map(|&bits| Int::from(bits)).collect()),
            None if self.is_probe || self.shader.globals.contains_key(&id) => self.global(id),
            None => self.undefined(self.shader.type_of(id)?),
        }
    }

    pub fn undefined(&self, ty: u32) -> Result<Object> {
        Ok((0..self.shader.words_of(ty)?).map(|_| zero()).collect())
    }

    /// A value as it would be stored. It has as many words as its type.
    pub fn words(&self, id: u32) -> Result<Words> {
        let object = self.object(id)?;
        self.note_escape(object.place);
        Ok(object.into_words())
    }

    /// The words of a value that must have `count` of them.
    pub fn exact_words(&self, id: u32, count: usize) -> Result<Words> {
        let words = self.words(id)?;
        if words.len() != count {
            refuse!("%{id} does not have the type that is needed here");
        }
        Ok(words)
    }

    /// The first word of a value.
    pub fn word<W: Word>(&self, id: u32) -> Result<W> {
        self.words(id)?.first().map(|&word| W::of(word)).or_not(id, "a scalar")
    }

    pub fn fits(&self, object: &Object, ty: u32) -> Result<bool> {
        Ok(object.stored_words() == self.ty(ty)?.words)
    }

    /// Gives an instruction its result.
    pub fn define(&mut self, call: Call, object: Object) -> Result<()> {
        if !self.fits(&object, call.ty)? {
            refuse!("the operands do not give a value of the result type");
        }
        if self.shader.functions.crossing.contains(&call.id) {
            self.write_result(Holder::Result(call.id), &object.words);
        }
        self.objects.insert(call.id, object);
        Ok(())
    }
}
