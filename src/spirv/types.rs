//! Types, with their sizes in registers and their layout in memory.
//!
//! In registers a value is a flat list of words. A scalar of up to 32 bits is one word, extended with zeros, and one
//! of 64 bits is two.

use super::module::{Instruction, Module};
use super::{Dimension, OrRefuse, Result, refuse};
use crate::ir::small_float::SmallFloat;
use crate::numbered::NumberMap;
use crate::resource::descriptor::size_of_type;
use ash::vk::DescriptorType;
use rspirv::spirv::{Decoration, Dim, FPEncoding, ImageFormat, Op, Scope, StorageClass, TensorClampMode};

/// SPIR-V allows 255 levels of structures. This leaves room for an array at each.
const MAX_NESTING: u32 = 512;
/// The most rows or columns of a cooperative matrix.
pub const MAX_MATRIX_SIDE: u32 = 256;
const MAX_TENSOR_DIMENSIONS: usize = 5;
/// Of an image or a sampler.
pub const HANDLE_WORDS: u32 = 4;
/// Of a device address.
pub const ADDRESS_WORDS: u32 = 2;
/// The pointee of an untyped pointer. No type has this id.
pub const UNTYPED: u32 = 0;

/// A device address has two words. Other pointers say where they come from, and have an offset.
pub fn pointer_words(class: StorageClass) -> u32 {
    if class == StorageClass::PhysicalStorageBuffer { ADDRESS_WORDS } else { 4 }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Scalar {
    /// Zero for what is not made of scalars. A boolean counts as 32.
    pub bits: u32,
    pub float: bool,
    pub signed: bool,
    /// The format of a float of fewer than 32 bits.
    pub small: Option<SmallFloat>,
}

impl Scalar {
    pub const FLOAT: Scalar = Scalar { bits: 32, float: true, signed: true, small: None };
    pub const HALF: Scalar = Scalar { bits: 16, small: Some(SmallFloat::Half), ..Scalar::FLOAT };

    /// From the operands of an `OpTypeFloat`.
    fn of_float(bits: u32, encoding: Option<u32>) -> Result<Scalar> {
        let small = match (bits, encoding.map(FPEncoding::from_u32)) {
            (32 | 64, None) => None,
            (16, None) => Some(SmallFloat::Half),
            (16, Some(Some(FPEncoding::BFloat16KHR))) => Some(SmallFloat::BFloat16),
            (8, Some(Some(FPEncoding::Float8E4M3EXT))) => Some(SmallFloat::E4M3),
            (8, Some(Some(FPEncoding::Float8E5M2EXT))) => Some(SmallFloat::E5M2),
            _ => refuse!("floats of {bits} bits in this encoding are not supported"),
        };
        Ok(Scalar { bits, small, ..Scalar::FLOAT })
    }

    pub fn words(self) -> usize {
        if self.bits == 64 { 2 } else { 1 }
    }
}

#[derive(Clone, Copy)]
pub struct ImageType {
    pub dimension: Dimension,
    pub arrayed: bool,
    pub multisampled: bool,
    pub subpass: bool,
    pub storage: bool,
    /// Whether it says that its texels are one 64-bit number.
    pub is_one_long: bool,
}

impl ImageType {
    /// From the operands of an `OpTypeImage`.
    fn new(dim: u32, arrayed: u32, multisampled: u32, sampled: u32, format: u32) -> Result<ImageType> {
        let dimension = match Dim::from_u32(dim) {
            Some(Dim::Dim1D) => Dimension::One,
            Some(Dim::Dim2D | Dim::DimSubpassData) => Dimension::Two,
            Some(Dim::Dim3D) => Dimension::Three,
            Some(Dim::DimCube) => Dimension::Cube,
            Some(Dim::DimBuffer) => Dimension::Buffer,
            _ => refuse!("images of dimensionality {dim} are not supported"),
        };
        Ok(ImageType {
            dimension,
            arrayed: arrayed != 0,
            multisampled: multisampled != 0,
            subpass: dim == Dim::DimSubpassData as u32,
            storage: sampled == 2,
            is_one_long: matches!(ImageFormat::from_u32(format), Some(ImageFormat::R64i | ImageFormat::R64ui)),
        })
    }
}

#[derive(Clone, Copy)]
pub struct TensorView {
    /// Whether it has lengths of its own, and does not take those of the slice.
    pub has_dimensions: bool,
    dimensions: usize,
    order: [u8; MAX_TENSOR_DIMENSIONS],
}

impl TensorView {
    pub fn permutation(&self) -> &[u8] {
        &self.order[..self.dimensions]
    }
}

/// How the decorations of a structure's member lay out the matrices in it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct MatrixLayout {
    pub stride: Option<u32>,
    pub row_major: bool,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub ty: u32,
    pub first_word: u32,
    pub offset: u32,
    pub matrix: MatrixLayout,
}

pub enum Kind {
    /// Void, functions and the descriptors of buffers, none of which is a value.
    Nothing,
    Scalar,
    Vector {
        element: u32,
        count: u32,
    },
    Matrix {
        element: u32,
        count: u32,
    },
    /// `count` is of the components that one invocation has.
    Cooperative {
        element: u32,
        count: u32,
        rows: u32,
        columns: u32,
    },
    /// A runtime array has a count of 0.
    Array {
        element: u32,
        count: u32,
        stride: u32,
    },
    Struct(Vec<Member>),
    Pointer {
        class: StorageClass,
        pointee: u32,
    },
    Image(ImageType),
    Sampler,
    TensorLayout {
        clamp: TensorClampMode,
    },
    TensorView(TensorView),
    SampledImage(ImageType),
    /// The two words of its address.
    AccelerationStructure,
    /// A word that only takes the place of the query in its variable.
    RayQuery,
}

pub struct Type {
    pub kind: Kind,
    /// Of the scalar, vector or matrix.
    pub scalar: Scalar,
    pub words: u32,
    /// In memory: as decorated, or else packed with each scalar aligned to its size.
    pub bytes: u32,
    /// The size of the largest scalar in it.
    pub alignment: u32,
    nesting: u32,
    /// Whether there is an array of no elements in it, which only specialization can make of a valid module.
    pub has_empty_array: bool,
    pub has_ray_query: bool,
    /// Whether it is an image, a sampler or an acceleration structure, or has one in it.
    pub has_handle: bool,
}

impl Type {
    /// One that has no parts.
    fn opaque(kind: Kind, words: u32) -> Type {
        Type {
            kind,
            scalar: Scalar::default(),
            words,
            bytes: 4 * words,
            alignment: 4,
            nesting: 0,
            has_empty_array: false,
            has_ray_query: false,
            has_handle: false,
        }
    }

    /// In memory, which is a heap, it is a descriptor.
    fn handle(kind: Kind, words: u32, descriptor: DescriptorType) -> Type {
        Type { bytes: size_of_type(descriptor), has_handle: true, ..Type::opaque(kind, words) }
    }

    fn scalar(scalar: Scalar) -> Type {
        let bytes = scalar.bits / 8;
        Type { scalar, bytes, alignment: bytes, ..Type::opaque(Kind::Scalar, scalar.words() as u32) }
    }

    fn pointer(class: u32, pointee: u32) -> Result<Type> {
        let class = match StorageClass::from_u32(class) {
            // A task's payload is the start of shared memory.
            Some(StorageClass::TaskPayloadWorkgroupEXT) => StorageClass::Workgroup,
            Some(class) => class,
            None => refuse!("unknown storage class {class}"),
        };
        Ok(Type { alignment: 8, ..Type::opaque(Kind::Pointer { class, pointee }, pointer_words(class)) })
    }

    /// `count` of these, without gaps.
    fn repeated(&self, kind: Kind, count: u32) -> Type {
        Type {
            kind,
            words: self.words.saturating_mul(count),
            bytes: self.bytes.saturating_mul(count),
            nesting: self.nesting + 1,
            ..*self
        }
    }

    /// Makes room for a member of a structure, which ends at `end` in memory.
    fn include(&mut self, member: &Type, end: u32) {
        self.words = self.words.saturating_add(member.words);
        self.bytes = self.bytes.max(end);
        self.alignment = self.alignment.max(member.alignment);
        self.nesting = self.nesting.max(member.nesting + 1);
        self.has_empty_array |= member.has_empty_array;
        self.has_ray_query |= member.has_ray_query;
        self.has_handle |= member.has_handle;
    }
}

/// Saturates.
pub fn round_up(bytes: u32, alignment: u32) -> u32 {
    bytes.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}

/// A step from a composite to one of its parts.
pub struct Part {
    pub ty: u32,
    /// How many parts of this kind there are, if the index is to be multiplied, or 0 if that is unknown.
    pub count: Option<u32>,
    pub words: u32,
    pub bytes: u32,
    pub matrix: MatrixLayout,
}

/// A tensor layout or view, from the values of its operands.
fn tensor_type(op: Op, operands: &[u32]) -> Result<Type> {
    let dimensions = operands[0];
    if !(1..=MAX_TENSOR_DIMENSIONS).contains(&(dimensions as usize)) {
        refuse!("a tensor must have 1 to {MAX_TENSOR_DIMENSIONS} dimensions");
    }
    if op == Op::TypeTensorLayoutNV {
        let Some(clamp) = TensorClampMode::from_u32(operands[1]) else { refuse!("unknown clamp mode {}", operands[1]) };
        // The clamp value, and five words for each dimension.
        return Ok(Type::opaque(Kind::TensorLayout { clamp }, 1 + 5 * dimensions));
    }
    let permutation = &operands[2..];
    if permutation.len() != dimensions as usize || !(0..dimensions).all(|axis| permutation.contains(&axis)) {
        refuse!("the view does not permute its dimensions");
    }
    let order = std::array::from_fn(|place| permutation.get(place).map_or(0, |&axis| axis as u8));
    let view = TensorView { has_dimensions: operands[1] != 0, dimensions: dimensions as usize, order };
    // The clip's four words, and two for each dimension.
    Ok(Type::opaque(Kind::TensorView(view), 4 + 2 * dimensions))
}

#[derive(Default)]
pub struct Types(NumberMap<u32, Type>);

impl Types {
    pub fn get(&self, id: u32) -> Result<&Type> {
        self.0.get(&id).or_not(id, "a type")
    }

    pub fn pointer(&self, id: u32) -> Result<(StorageClass, u32)> {
        let Kind::Pointer { class, pointee } = self.get(id)?.kind else { refuse!("%{id} is not a pointer type") };
        Ok((class, pointee))
    }

    pub fn is_cooperative(&self, id: u32) -> bool {
        self.get(id).is_ok_and(|ty| matches!(ty.kind, Kind::Cooperative { .. }))
    }

    /// The part at `index`. For a structure the sizes are the member's offsets, and for the rest they are strides.
    pub fn part(&self, id: u32, index: Option<u32>, matrix: MatrixLayout) -> Result<Part> {
        let ty = self.get(id)?;
        let scalar_bytes = ty.scalar.bits / 8;
        let (element, count, bytes) = match ty.kind {
            Kind::Struct(ref members) => {
                let Some(member) = index.and_then(|index| members.get(index as usize)) else {
                    refuse!("the structure %{id} has no such member")
                };
                return Ok(Part {
                    ty: member.ty,
                    count: None,
                    words: member.first_word,
                    bytes: member.offset,
                    matrix: member.matrix,
                });
            }
            Kind::Vector { element, count } => {
                (element, count, matrix.stride.filter(|_| matrix.row_major).unwrap_or(scalar_bytes))
            }
            Kind::Matrix { element, count } if matrix.row_major => (element, count, scalar_bytes),
            Kind::Matrix { element, count } => (element, count, matrix.stride.unwrap_or(ty.bytes / count)),
            Kind::Array { element, count, stride } => (element, count, stride),
            Kind::Cooperative { element, count, .. } => (element, count, scalar_bytes),
            _ => refuse!("%{id} is not a composite type"),
        };
        Ok(Part { ty: element, count: Some(count), words: self.get(element)?.words, bytes, matrix })
    }

    /// How many parts a composite has.
    pub fn count(&self, id: u32) -> Result<u32> {
        Ok(match self.get(id)?.kind {
            Kind::Struct(ref members) => members.len() as u32,
            Kind::Vector { count, .. } | Kind::Matrix { count, .. } | Kind::Array { count, .. } => count,
            Kind::Cooperative { count, .. } => count,
            _ => 0,
        })
    }

    /// The bytes that a member takes, whose matrices may be spread out.
    fn extent(&self, id: u32, matrix: MatrixLayout) -> Result<u32> {
        let ty = self.get(id)?;
        Ok(match (&ty.kind, matrix.stride) {
            (&Kind::Matrix { element, .. }, Some(stride)) if matrix.row_major => {
                stride.saturating_mul(self.count(element)?)
            }
            (&Kind::Matrix { count, .. }, Some(stride)) => stride.saturating_mul(count),
            _ => ty.bytes,
        })
    }

    /// Adds the type that an instruction declares. `constant` gives the value of an array's length.
    pub fn declare(
        &mut self,
        module: &Module,
        instruction: &Instruction,
        subgroup_size: u32,
        constant: impl Fn(u32) -> Result<u32>,
    ) -> Result<()> {
        let ty = Declaration { types: self, module, instruction, subgroup_size, constant: &constant }.read()?;
        if ty.nesting > MAX_NESTING {
            refuse!("types nest more than {MAX_NESTING} deep");
        }
        let id =
            if instruction.op == Op::TypeForwardPointer { module.operands(instruction)[0] } else { instruction.id };
        let may_be_announced = matches!(instruction.op, Op::TypePointer | Op::TypeUntypedPointerKHR);
        if self.0.insert(id, ty).is_some() && !may_be_announced {
            refuse!("%{id} is declared twice");
        }
        Ok(())
    }
}

/// An instruction that declares a type, and what it may refer to.
struct Declaration<'a> {
    types: &'a Types,
    module: &'a Module,
    instruction: &'a Instruction,
    subgroup_size: u32,
    constant: &'a dyn Fn(u32) -> Result<u32>,
}

impl Declaration<'_> {
    fn read(&self) -> Result<Type> {
        let op = self.instruction.op;
        let operands = self.module.operands(self.instruction);
        Ok(match (op, operands) {
            (Op::TypeVoid | Op::TypeFunction, _) => Type::opaque(Kind::Nothing, 0),
            (Op::TypeBool, _) => Type::scalar(Scalar { bits: 32, ..Scalar::default() }),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), signed]) => {
                Type::scalar(Scalar { bits, signed: signed != 0, ..Scalar::default() })
            }
            (Op::TypeFloat, _) => Type::scalar(Scalar::of_float(operands[0], operands.get(1).copied())?),
            (Op::TypeVector | Op::TypeMatrix, &[element, count @ 2..=4]) => self.vector_or_matrix(element, count)?,
            (Op::TypeArray, &[element, length, ..]) => self.array(element, self.value(length)?)?,
            (Op::TypeRuntimeArray, &[element]) => self.array(element, 0)?,
            (Op::TypeStruct, _) => self.structure(operands)?,
            (Op::TypeCooperativeMatrixKHR, &[element, scope, rows, columns, _]) => {
                self.cooperative(element, self.value(scope)?, self.value(rows)?, self.value(columns)?)?
            }
            (Op::TypeTensorLayoutNV | Op::TypeTensorViewNV, _) => tensor_type(op, &self.values(operands)?)?,
            (Op::TypePointer, &[class, pointee, ..]) => Type::pointer(class, pointee)?,
            (Op::TypeUntypedPointerKHR, &[class]) => Type::pointer(class, UNTYPED)?,
            // It points to itself until it is declared.
            (Op::TypeForwardPointer, &[pointer, class]) => Type::pointer(class, pointer)?,
            (Op::TypeImage, &[_, dim, _, arrayed, multisampled, sampled, format, ..]) => {
                let image = ImageType::new(dim, arrayed, multisampled, sampled, format)?;
                Type::handle(Kind::Image(image), HANDLE_WORDS, DescriptorType::SAMPLED_IMAGE)
            }
            (Op::TypeSampledImage, &[id]) => {
                let Kind::Image(image) = self.types.get(id)?.kind else { refuse!("%{id} is not an image type") };
                Type::handle(Kind::SampledImage(image), HANDLE_WORDS, DescriptorType::COMBINED_IMAGE_SAMPLER)
            }
            (Op::TypeSampler, _) => Type::handle(Kind::Sampler, HANDLE_WORDS, DescriptorType::SAMPLER),
            (Op::TypeAccelerationStructureKHR, _) => {
                Type::handle(Kind::AccelerationStructure, ADDRESS_WORDS, DescriptorType::ACCELERATION_STRUCTURE_KHR)
            }
            (Op::TypeBufferEXT, _) => {
                Type { bytes: size_of_type(DescriptorType::STORAGE_BUFFER), ..Type::opaque(Kind::Nothing, 0) }
            }
            (Op::TypeRayQueryKHR, _) => Type { has_ray_query: true, ..Type::opaque(Kind::RayQuery, 1) },
            _ => refuse!("this type is not supported"),
        })
    }

    fn value(&self, constant: u32) -> Result<u32> {
        (self.constant)(constant)
    }

    fn values(&self, constants: &[u32]) -> Result<Vec<u32>> {
        constants.iter().map(|&constant| self.value(constant)).collect()
    }

    /// The value of a decoration that has one form with a literal, and another with the id of a constant.
    fn decoration(&self, member: Option<u32>, literal: Decoration, by_id: Decoration) -> Result<Option<u32>> {
        let find = |decoration| self.module.member_decoration(self.instruction.id, member, decoration);
        match find(by_id) {
            Some(id) => self.value(id).map(Some),
            None => Ok(find(literal)),
        }
    }

    fn vector_or_matrix(&self, element: u32, count: u32) -> Result<Type> {
        let part = self.types.get(element)?;
        let kind = match (self.instruction.op, &part.kind) {
            (Op::TypeVector, Kind::Scalar) => Kind::Vector { element, count },
            (Op::TypeMatrix, Kind::Vector { .. }) => Kind::Matrix { element, count },
            _ => refuse!("%{element} cannot be a component of this type"),
        };
        Ok(part.repeated(kind, count))
    }

    fn array(&self, element: u32, count: u32) -> Result<Type> {
        let part = self.types.get(element)?;
        let stride =
            self.decoration(None, Decoration::ArrayStride, Decoration::ArrayStrideIdEXT)?.unwrap_or(part.bytes);
        Ok(Type {
            scalar: Scalar::default(),
            bytes: stride.saturating_mul(count),
            has_empty_array: part.has_empty_array || count == 0 && self.instruction.op == Op::TypeArray,
            ..part.repeated(Kind::Array { element, count, stride }, count)
        })
    }

    fn cooperative(&self, element: u32, scope: u32, rows: u32, columns: u32) -> Result<Type> {
        let part = self.types.get(element)?;
        let lanes = self.subgroup_size;
        let is_side = |length: u32| (4..=MAX_MATRIX_SIDE).contains(&length) && length.is_multiple_of(4);
        if scope != Scope::Subgroup as u32 || !is_side(rows) || !is_side(columns) {
            refuse!(
                "a cooperative matrix must have subgroup scope, and sides of 4, 8, 12 and so on to {MAX_MATRIX_SIDE}"
            );
        }
        if !(rows * columns).is_multiple_of(lanes) {
            refuse!("a cooperative matrix of {rows} by {columns} does not fill a subgroup of {lanes}");
        }
        if !matches!(part.kind, Kind::Scalar) || part.words != 1 {
            refuse!("%{element} cannot be a component of this type");
        }
        let count = rows * columns / lanes;
        Ok(part.repeated(Kind::Cooperative { element, count, rows, columns }, count))
    }

    fn matrix_layout(&self, member: u32) -> MatrixLayout {
        let find = |decoration| self.module.member_decoration(self.instruction.id, Some(member), decoration);
        MatrixLayout { stride: find(Decoration::MatrixStride), row_major: find(Decoration::RowMajor).is_some() }
    }

    fn structure(&self, member_types: &[u32]) -> Result<Type> {
        let mut members = Vec::new();
        let mut whole = Type { alignment: 1, ..Type::opaque(Kind::Nothing, 0) };
        for (number, &ty) in (0..).zip(member_types) {
            let part = self.types.get(ty)?;
            let matrix = self.matrix_layout(number);
            let stated = self.decoration(Some(number), Decoration::Offset, Decoration::OffsetIdEXT)?;
            let offset = stated.unwrap_or(round_up(whole.bytes, part.alignment));
            members.push(Member { ty, first_word: whole.words, offset, matrix });
            whole.include(part, offset.saturating_add(self.types.extent(ty, matrix)?));
        }
        Ok(Type { kind: Kind::Struct(members), bytes: round_up(whole.bytes, whole.alignment), ..whole })
    }
}
