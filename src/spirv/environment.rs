//! What a shader needs from the routine that it is emitted into.

use super::Io;
use crate::ir::memory::Bounded;
use crate::ir::{Bool, Float, Int, Ptr, Stability, Value};
use crate::resource::Heap;
use crate::settings::Checks;
use strum::VariantArray;

/// Where in a pixel an input is interpolated.
#[derive(Clone, Copy)]
pub enum At {
    /// As its decorations say.
    Declared,
    Centroid,
    Sample(Int),
    Offset([Float; 2]),
}

/// The inputs and outputs of one kind of stage. A word of 16-bit float crosses here as a 32-bit one.
pub trait Stage {
    /// `vertex` is the index into an arrayed input.
    fn input(&mut self, io: Io, vertex: Int, at: At) -> Value;

    /// For the tessellation control and mesh stages, whose invocations share their outputs.
    fn load_output(&mut self, _io: Io, _vertex: Int) -> Value {
        Int::from(0).0
    }

    fn store_output(&mut self, _io: Io, _vertex: Int, _word: Value, _mask: Bool) {}

    /// For the task and mesh stages: the operands of `OpEmitMeshTasksEXT` or `OpSetMeshOutputsEXT`.
    fn emit_counts(&mut self, _counts: &[Int], _mask: Bool) {}

    /// Whether each 16 lanes are a block of 4 by 4 pixels.
    fn has_blocks(&self) -> bool {
        false
    }

    /// For stages with workgroups: whether `give_way` may be used.
    fn can_give_way(&self) -> bool {
        false
    }

    /// Lets other invocations run, for which these may be waiting.
    fn give_way(&mut self) {}

    /// For the geometry stage.
    fn emit_vertex(&mut self, _stream: u32, _outputs: &[(Io, Value)], _mask: Bool) {}

    fn end_primitive(&mut self, _stream: u32, _mask: Bool) {}

    /// For the fragment stage: an input attachment's texel, which is `in_memory` unless the stage has a newer one.
    fn attachment_texel(
        &mut self,
        _index: Option<Int>,
        _is_float: bool,
        _sample: Int,
        in_memory: [Value; 4],
    ) -> [Value; 4] {
        in_memory
    }

    /// For the ray tracing stages.
    fn ray_memory(&self) -> Option<RayMemory> {
        None
    }

    /// For the fragment stage: whether an attachment can get anything of this output.
    fn keeps_output(&self, _io: Io) -> bool {
        true
    }

    /// For the fragment stage: the layer that input attachments are read at.
    fn attachment_layer(&mut self) -> Int {
        0.into()
    }
}

/// Each lane's `RayCall` and its payload, as bases and offsets in bytes.
#[derive(Clone, Copy)]
pub struct CallMemory {
    pub calls: Ptr,
    pub call: Int,
    pub payloads: Ptr,
    pub payload: Int,
}

#[derive(Clone, Copy)]
pub struct RayMemory {
    /// The calls that the lanes serve.
    pub incoming: CallMemory,
    /// The calls that they make.
    pub outgoing: CallMemory,
    /// The stage's part of the shader binding table, and where each lane's shader record data starts in it.
    pub table: Ptr,
    pub table_bytes: Int,
    pub record: Int,
}

/// An element of one of `SpirvShader::resources`.
#[derive(Clone, Copy)]
pub struct Descriptor {
    pub resource: usize,
    pub index: Int,
}

/// Which unusual buffers a shader may meet. Their code is slower.
#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub struct Reach {
    /// Those that 31 bits of offset do not cover.
    pub by_descriptor: bool,
    pub by_address: bool,
    /// Sparse ones, whose holes must not be written.
    pub holes: bool,
}

/// What lies outside the invocation.
pub trait Resources {
    /// The two words of the buffer's address, and its size, for the lanes of `mask`.
    fn buffer(&self, descriptor: Descriptor, mask: Bool) -> [Int; 3];

    /// Whether a buffer is known by its address alone. Its size is then the largest that there is.
    fn is_unbounded(&self, _resource: usize) -> bool {
        false
    }

    /// The bytes of a descriptor heap.
    fn heap(&self, heap: Heap) -> Bounded;

    /// How many lanes one of the CPU's registers holds, or 8 if fewer. No result may depend on it.
    fn vector_lanes(&self) -> usize {
        8
    }

    fn reach(&self) -> Reach {
        Reach::default()
    }

    /// The address and size of the push constants.
    fn push_constants(&self) -> (Ptr, u32);

    fn workgroup_memory(&self) -> Ptr;

    /// The four words of the result. `stability` says how freely what a descriptor points to may be read.
    fn image(
        &self,
        access: &ImageAccess,
        image: Descriptor,
        sampler: Option<Descriptor>,
        stability: Stability,
    ) -> [Value; 4];

    /// The sanitizer's checks that the shader gets.
    fn checks(&self) -> Checks {
        Checks::default()
    }

    /// The `Counter`s that the shader's `Profile` numbers.
    fn counters(&self) -> Option<Ptr> {
        None
    }

    /// Whether the work has been called off, if it can be.
    fn is_cancelled(&self) -> Option<Bool>;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, VariantArray)]
pub enum Dimension {
    One,
    Two,
    Three,
    Cube,
    Buffer,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, VariantArray)]
pub enum ImageOperation {
    Sample,
    Gather,
    /// From a sampled or a storage image.
    Fetch,
    Read,
    Write,
    /// A pointer for atomic operations: two words of address, a size and an offset.
    Address,
    Size,
    Lod,
    Levels,
    Samples,
}

/// Where the level of detail comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, VariantArray)]
pub enum Lod {
    /// From derivatives, plus the `lod` operand.
    Implicit,
    Explicit,
    Gradient,
}

/// All of an image instruction that changes its code.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ImageInstruction {
    pub operation: ImageOperation,
    pub dimension: Dimension,
    pub lod: Lod,
    /// The component to gather, or the first of the two that a read or write of 64-bit components is for.
    pub component: u32,
    pub arrayed: bool,
    pub compares: bool,
    pub has_offset: bool,
    pub has_min_lod: bool,
    /// Whether the result is the residency code, and not the texel.
    pub residency: bool,
    /// Whether the result is two words of the texel's address and its size, or a size of 0.
    pub locates: bool,
    /// Whether the shader takes the components of a texel as 64 bits.
    pub has_longs: bool,
}

impl ImageInstruction {
    pub fn new(operation: ImageOperation, dimension: Dimension, arrayed: bool) -> ImageInstruction {
        let [compares, has_offset, has_min_lod, residency, locates, has_longs] = [false; 6];
        ImageInstruction {
            operation,
            dimension,
            lod: Lod::Explicit,
            component: 0,
            arrayed,
            compares,
            has_offset,
            has_min_lod,
            residency,
            locates,
            has_longs,
        }
    }

    pub fn encode(self) -> u32 {
        let flags = [
            self.arrayed,
            self.compares,
            self.has_offset,
            self.has_min_lod,
            self.residency,
            self.locates,
            self.has_longs,
        ];
        let flags = flags.into_iter().rev().fold(0, |code, flag| code << 1 | u32::from(flag));
        let fields = [self.operation as u32, self.dimension as u32, self.lod as u32, self.component];
        fields.into_iter().rev().fold(flags, |code, field| code << 4 | field)
    }

    pub fn decode(code: u32) -> ImageInstruction {
        let field = |number: usize| code as usize >> (4 * number) & 15;
        let [arrayed, compares, has_offset, has_min_lod, residency, locates, has_longs] =
            std::array::from_fn(|flag| code >> (16 + flag) & 1 != 0);
        ImageInstruction {
            operation: ImageOperation::VARIANTS[field(0)],
            dimension: Dimension::VARIANTS[field(1)],
            lod: Lod::VARIANTS[field(2)],
            component: field(3) as u32,
            arrayed,
            compares,
            has_offset,
            has_min_lod,
            residency,
            locates,
            has_longs,
        }
    }

    /// How many coordinates there are before the layer.
    pub fn axes(self) -> usize {
        match self.dimension {
            Dimension::One | Dimension::Buffer => 1,
            Dimension::Two => 2,
            Dimension::Three | Dimension::Cube => 3,
        }
    }
}

/// An image instruction with its operands. Those that it does not have are zero.
#[derive(Clone, Copy)]
pub struct ImageAccess {
    pub instruction: ImageInstruction,
    pub mask: Bool,
    pub coordinates: [Value; 4],
    /// The level or the bias; the sample of a multisampled image.
    pub lod: Value,
    pub reference: Float,
    pub min_lod: Float,
    pub offset: [Int; 3],
    /// The gradients in x and then y, or the texel to write.
    pub extra: [Value; 6],
    /// As `Stage::has_blocks` says. It changes no result.
    pub in_blocks: bool,
    /// Whether all lanes that started are still running. It changes no result either.
    pub is_converged: bool,
}

impl ImageAccess {
    pub const WORDS: usize = 17;

    pub fn new(instruction: ImageInstruction, mask: Bool) -> ImageAccess {
        ImageAccess { mask, ..ImageAccess::from_words(instruction, [Int::from(0).0; ImageAccess::WORDS]) }
    }

    pub fn from_words(instruction: ImageInstruction, words: [Value; ImageAccess::WORDS]) -> ImageAccess {
        let [mask, s, t, r, q, lod, reference, min_lod, x, y, z, extra @ ..] = words;
        let (reference, min_lod, offset) = (Float(reference), Float(min_lod), [x, y, z].map(Int));
        let (mask, coordinates) = (Bool(mask), [s, t, r, q]);
        ImageAccess {
            instruction,
            mask,
            coordinates,
            lod,
            reference,
            min_lod,
            offset,
            extra,
            in_blocks: false,
            is_converged: false,
        }
    }

    pub fn words(&self) -> Vec<Value> {
        let scalars = [self.lod, self.reference.0, self.min_lod.0];
        [&[self.mask.0][..], &self.coordinates, &scalars, &self.offset.map(|word| word.0), &self.extra].concat()
    }
}
