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
    if class == StorageClass::PhysicalStorageBuffer { 2 } else { 4 }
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

/// A step from a composite to one of its parts.
pub struct Part {
    pub ty: u32,
    /// How many parts of this kind there are, if the index is to be multiplied, or 0 if that is unknown.
    pub count: Option<u32>,
    pub words: u32,
    pub bytes: u32,
    pub matrix: MatrixLayout,
}

/// A tensor layout or view, from the values of its operands, and how many words its state has.
fn tensor_type(op: Op, operands: &[u32]) -> Result<(Kind, u32)> {
    let dimensions = operands[0];
    if !(1..=MAX_TENSOR_DIMENSIONS).contains(&(dimensions as usize)) {
        refuse!("a tensor must have 1 to {MAX_TENSOR_DIMENSIONS} dimensions");
    }
    if op == Op::TypeTensorLayoutNV {
        let Some(clamp) = TensorClampMode::from_u32(operands[1]) else { refuse!("unknown clamp mode {}", operands[1]) };
        // The clamp value, and five words for each dimension.
        return Ok((Kind::TensorLayout { clamp }, 1 + 5 * dimensions));
    }
    let permutation = &operands[2..];
    if permutation.len() != dimensions as usize || !(0..dimensions).all(|axis| permutation.contains(&axis)) {
        refuse!("the view does not permute its dimensions");
    }
    let order = std::array::from_fn(|place| permutation.get(place).map_or(0, |&axis| axis as u8));
    let view = TensorView { has_dimensions: operands[1] != 0, dimensions: dimensions as usize, order };
    // The clip's four words, and two for each dimension.
    Ok((Kind::TensorView(view), 4 + 2 * dimensions))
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
        let operands = module.operands(instruction);
        let opaque = |kind, words| Type {
            kind,
            scalar: Scalar::default(),
            words,
            bytes: 4 * words,
            alignment: 4,
            nesting: 0,
            has_empty_array: false,
            has_ray_query: instruction.op == Op::TypeRayQueryKHR,
            has_handle: false,
        };
        // In memory, which is a heap, it is a descriptor.
        let handle =
            |kind, descriptor| Type { bytes: size_of_type(descriptor), has_handle: true, ..opaque(kind, HANDLE_WORDS) };
        let scalar = |scalar: Scalar| {
            let bytes = scalar.bits / 8;
            Type { scalar, bytes, alignment: bytes, ..opaque(Kind::Scalar, scalar.words() as u32) }
        };
        let repeated = |kind, element: &Type, count: u32, stride: u32| Type {
            scalar: if matches!(kind, Kind::Array { .. }) { Scalar::default() } else { element.scalar },
            kind,
            words: element.words.saturating_mul(count),
            bytes: stride.saturating_mul(count),
            alignment: element.alignment,
            nesting: element.nesting + 1,
            has_empty_array: element.has_empty_array || count == 0 && instruction.op == Op::TypeArray,
            has_ray_query: element.has_ray_query,
            has_handle: element.has_handle,
        };
        let mut id = instruction.id;
        let ty = match (instruction.op, operands) {
            (Op::TypeVoid | Op::TypeFunction, _) => opaque(Kind::Nothing, 0),
            (Op::TypeBool, _) => scalar(Scalar { bits: 32, ..Scalar::default() }),
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), signed]) => {
                scalar(Scalar { bits, signed: signed != 0, ..Scalar::default() })
            }
            (Op::TypeFloat, _) => scalar(Scalar::of_float(operands[0], operands.get(1).copied())?),
            (op @ (Op::TypeVector | Op::TypeMatrix), &[element, count @ 2..=4]) => {
                let part = self.get(element)?;
                match (op, &part.kind) {
                    (Op::TypeVector, Kind::Scalar) => {
                        repeated(Kind::Vector { element, count }, part, count, part.bytes)
                    }
                    (Op::TypeMatrix, Kind::Vector { .. }) => {
                        repeated(Kind::Matrix { element, count }, part, count, part.bytes)
                    }
                    _ => refuse!("%{element} cannot be a component of this type"),
                }
            }
            (Op::TypeArray | Op::TypeRuntimeArray, &[element, ref length @ ..]) => {
                let (part, count) = (self.get(element)?, length.first().map_or(Ok(0), |&length| constant(length))?);
                let stride = match module.decoration(id, Decoration::ArrayStrideIdEXT) {
                    Some(stride) => constant(stride)?,
                    None => module.decoration(id, Decoration::ArrayStride).unwrap_or(part.bytes),
                };
                repeated(Kind::Array { element, count, stride }, part, count, stride)
            }
            (Op::TypeCooperativeMatrixKHR, &[element, scope, rows, columns, _]) => {
                let (part, rows, columns) = (self.get(element)?, constant(rows)?, constant(columns)?);
                let is_side = |length: u32| (4..=MAX_MATRIX_SIDE).contains(&length) && length.is_multiple_of(4);
                if constant(scope)? != Scope::Subgroup as u32 || !is_side(rows) || !is_side(columns) {
                    refuse!(
                        "a cooperative matrix must have subgroup scope, and sides of 4, 8, 12 and so on to {MAX_MATRIX_SIDE}"
                    );
                }
                if !(rows * columns).is_multiple_of(subgroup_size) {
                    refuse!("a cooperative matrix of {rows} by {columns} does not fill a subgroup of {subgroup_size}");
                }
                if !matches!(part.kind, Kind::Scalar) || part.words != 1 {
                    refuse!("%{element} cannot be a component of this type");
                }
                let count = rows * columns / subgroup_size;
                repeated(Kind::Cooperative { element, count, rows, columns }, part, count, part.bytes)
            }
            (Op::TypeTensorLayoutNV | Op::TypeTensorViewNV, _) => {
                let operands = operands.iter().map(|&id| constant(id)).collect::<Result<Vec<_>>>()?;
                let (kind, words) = tensor_type(instruction.op, &operands)?;
                opaque(kind, words)
            }
            (Op::TypeStruct, _) => self.structure(module, id, operands, constant)?,
            (Op::TypePointer | Op::TypeUntypedPointerKHR, &[class, ..]) | (Op::TypeForwardPointer, &[_, class]) => {
                let pointee = operands.get(usize::from(id != 0)).copied().unwrap_or(UNTYPED);
                let Some(class) = StorageClass::from_u32(class) else { refuse!("unknown storage class {class}") };
                // A task's payload is the start of shared memory.
                let class =
                    if class == StorageClass::TaskPayloadWorkgroupEXT { StorageClass::Workgroup } else { class };
                id = if id == 0 { pointee } else { id };
                Type { alignment: 8, ..opaque(Kind::Pointer { class, pointee }, pointer_words(class)) }
            }
            (Op::TypeImage, &[_, dim, _, arrayed, multisampled, sampled, format, ..]) => {
                let dimension = match Dim::from_u32(dim) {
                    Some(Dim::Dim1D) => Dimension::One,
                    Some(Dim::Dim2D | Dim::DimSubpassData) => Dimension::Two,
                    Some(Dim::Dim3D) => Dimension::Three,
                    Some(Dim::DimCube) => Dimension::Cube,
                    Some(Dim::DimBuffer) => Dimension::Buffer,
                    _ => refuse!("images of dimensionality {dim} are not supported"),
                };
                let subpass = dim == Dim::DimSubpassData as u32;
                let image = ImageType {
                    dimension,
                    arrayed: arrayed != 0,
                    multisampled: multisampled != 0,
                    subpass,
                    storage: sampled == 2,
                    is_one_long: matches!(ImageFormat::from_u32(format), Some(ImageFormat::R64i | ImageFormat::R64ui)),
                };
                handle(Kind::Image(image), DescriptorType::SAMPLED_IMAGE)
            }
            (Op::TypeSampler, _) => handle(Kind::Sampler, DescriptorType::SAMPLER),
            (Op::TypeBufferEXT, _) => {
                Type { bytes: size_of_type(DescriptorType::STORAGE_BUFFER), ..opaque(Kind::Nothing, 0) }
            }
            (Op::TypeAccelerationStructureKHR, _) => Type {
                words: ADDRESS_WORDS,
                ..handle(Kind::AccelerationStructure, DescriptorType::ACCELERATION_STRUCTURE_KHR)
            },
            (Op::TypeRayQueryKHR, _) => opaque(Kind::RayQuery, 1),
            (Op::TypeSampledImage, &[image]) => match self.get(image)?.kind {
                Kind::Image(image) => handle(Kind::SampledImage(image), DescriptorType::COMBINED_IMAGE_SAMPLER),
                _ => refuse!("%{image} is not an image type"),
            },
            _ => refuse!("this type is not supported"),
        };
        if ty.nesting > MAX_NESTING {
            refuse!("types nest more than {MAX_NESTING} deep");
        }
        if self.0.insert(id, ty).is_some() && !matches!(instruction.op, Op::TypePointer | Op::TypeUntypedPointerKHR) {
            refuse!("%{id} is declared twice");
        }
        Ok(())
    }

    fn structure(
        &self,
        module: &Module,
        id: u32,
        member_types: &[u32],
        constant: impl Fn(u32) -> Result<u32>,
    ) -> Result<Type> {
        let mut members = Vec::new();
        let (mut words, mut bytes, mut alignment, mut nesting) = (0u32, 0u32, 1, 0);
        let round_up = |bytes: u32, alignment| bytes.checked_next_multiple_of(alignment).unwrap_or(u32::MAX);
        for (number, &ty) in member_types.iter().enumerate() {
            let (part, decoration) = (self.get(ty)?, |which| module.member_decoration(id, Some(number as u32), which));
            let matrix = MatrixLayout {
                stride: decoration(Decoration::MatrixStride),
                row_major: decoration(Decoration::RowMajor).is_some(),
            };
            let offset = match decoration(Decoration::OffsetIdEXT) {
                Some(offset) => constant(offset)?,
                None => decoration(Decoration::Offset).unwrap_or(round_up(bytes, part.alignment)),
            };
            members.push(Member { ty, first_word: words, offset, matrix });
            (words, bytes) =
                (words.saturating_add(part.words), bytes.max(offset.saturating_add(self.extent(ty, matrix)?)));
            (alignment, nesting) = (alignment.max(part.alignment), nesting.max(part.nesting + 1));
        }
        Ok(Type {
            kind: Kind::Struct(members),
            scalar: Scalar::default(),
            words,
            bytes: round_up(bytes, alignment),
            alignment,
            nesting,
            has_empty_array: member_types.iter().any(|ty| self.0[ty].has_empty_array),
            has_ray_query: member_types.iter().any(|ty| self.0[ty].has_ray_query),
            has_handle: member_types.iter().any(|ty| self.0[ty].has_handle),
        })
    }
}
