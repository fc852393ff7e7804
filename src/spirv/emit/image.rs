//! Image instructions, brought to one form for the routine that has the descriptors.

use super::integer::truncate;
use super::real::Real;
use super::{Call, Emitter, Object, Words, zero};
use crate::ir::wide::Long;
use crate::ir::{Float, Int, Value};
use crate::spirv::event::Usage;
use crate::spirv::types::{ImageType, Kind, MatrixLayout};
use crate::spirv::{
    At, BuiltIn, Descriptor, Dimension, ImageAccess, ImageInstruction, ImageOperation, Io, Lod, Result, refuse,
};
use rspirv::spirv::{ImageOperands, Op, StorageClass};

/// The instruction that does the same as a sparse one, but gives no residency code.
fn without_residency(op: Op) -> Op {
    match op {
        Op::ImageSparseSampleImplicitLod => Op::ImageSampleImplicitLod,
        Op::ImageSparseSampleExplicitLod => Op::ImageSampleExplicitLod,
        Op::ImageSparseSampleDrefImplicitLod => Op::ImageSampleDrefImplicitLod,
        Op::ImageSparseSampleDrefExplicitLod => Op::ImageSampleDrefExplicitLod,
        Op::ImageSparseFetch => Op::ImageFetch,
        Op::ImageSparseGather => Op::ImageGather,
        Op::ImageSparseDrefGather => Op::ImageDrefGather,
        Op::ImageSparseRead => Op::ImageRead,
        _ => op,
    }
}

fn operation_of(op: Op) -> ImageOperation {
    match op {
        Op::ImageFetch => ImageOperation::Fetch,
        Op::ImageGather | Op::ImageDrefGather => ImageOperation::Gather,
        Op::ImageRead => ImageOperation::Read,
        Op::ImageWrite => ImageOperation::Write,
        Op::ImageTexelPointer => ImageOperation::Address,
        Op::ImageQuerySize | Op::ImageQuerySizeLod => ImageOperation::Size,
        Op::ImageQueryLod => ImageOperation::Lod,
        Op::ImageQueryLevels => ImageOperation::Levels,
        Op::ImageQuerySamples => ImageOperation::Samples,
        _ => ImageOperation::Sample,
    }
}

fn compares(op: Op) -> bool {
    matches!(
        op,
        Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageDrefGather
    )
}

fn projects(op: Op) -> bool {
    matches!(
        op,
        Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjExplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod
    )
}

fn has_implicit_lod(op: Op) -> bool {
    matches!(
        op,
        Op::ImageSampleImplicitLod
            | Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleProjImplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageQueryLod
    )
}

/// The optional operands that matter here, in the order in which they follow their mask. The others come after them.
const OPTIONAL_OPERANDS: [ImageOperands; 8] = [
    ImageOperands::BIAS,
    ImageOperands::LOD,
    ImageOperands::GRAD,
    ImageOperands::CONST_OFFSET,
    ImageOperands::OFFSET,
    ImageOperands::CONST_OFFSETS,
    ImageOperands::SAMPLE,
    ImageOperands::MIN_LOD,
];

/// The operands that are still to be read.
struct Operands<'a>(std::slice::Iter<'a, u32>);

impl Operands<'_> {
    /// Past the end it is zero, which is no id and an empty mask.
    fn take(&mut self) -> u32 {
        self.0.next().copied().unwrap_or(0)
    }
}

/// An image instruction, and what it accesses.
#[derive(Clone, Copy)]
struct Request<'a> {
    call: Call<'a>,
    image: ImageType,
    /// Whether it gives a residency code too.
    has_code: bool,
}

fn fill(target: &mut [Value], words: Words) {
    for (target, word) in target.iter_mut().zip(words) {
        *target = word;
    }
}

/// Divides the coordinates and the reference by the coordinate that follows the axes.
fn project(access: &mut ImageAccess) {
    let (axes, rest) = access.coordinates.split_at_mut(access.instruction.axes());
    let divisor = Float(rest[0]);
    for axis in axes {
        *axis = (Float(*axis) / divisor).0;
    }
    access.reference = access.reference / divisor;
}

/// The accesses of a gather that has an offset for each of its results.
fn footprints(access: ImageAccess, offsets: &[Value]) -> Vec<ImageAccess> {
    offsets.chunks(2).map(|offset| ImageAccess { offset: [offset[0], offset[1], zero()].map(Int), ..access }).collect()
}

fn for_residency(access: &ImageAccess) -> ImageAccess {
    ImageAccess { instruction: ImageInstruction { residency: true, ..access.instruction }, ..*access }
}

impl Emitter<'_> {
    fn image_type(&self, ty: u32) -> Result<ImageType> {
        match self.ty(ty)?.kind {
            Kind::Image(image) | Kind::SampledImage(image) => Ok(image),
            _ => refuse!("%{ty} is not an image type"),
        }
    }

    /// A value's components as 32-bit floats or signed integers.
    fn widened(&self, id: u32) -> Result<Words> {
        Ok(match self.scalar_of(id)?.float {
            true => self.reals::<Float>(id)?.iter().map(|x| x.0).collect(),
            false => self.longs(id, true)?.iter().map(|x| x.low.0).collect(),
        })
    }

    /// The result type is a structure of the residency code and the texel.
    pub fn sparse_image(&mut self, call: Call) -> Result<Object> {
        let ty = self.shader.types.part(call.ty, Some(1), MatrixLayout::default())?.ty;
        self.image(Call { op: without_residency(call.op), ty, ..call }, true)
    }

    /// With `has_code`, the texel follows a residency code.
    pub fn image(&mut self, call: Call, has_code: bool) -> Result<Object> {
        let (call, ty) = match call.op {
            Op::UntypedImageTexelPointerEXT => {
                (Call { op: Op::ImageTexelPointer, args: &call.args[1..], ..call }, call.args[0])
            }
            Op::ImageTexelPointer => (call, self.pointee(call.args[0])?),
            _ => (call, self.shader.type_of(call.args[0])?),
        };
        let mut handle = self.object(call.args[0])?;
        if call.op == Op::ImageTexelPointer {
            handle = self.load(&handle, ty)?;
        }
        let image = self.image_type(ty)?;
        match call.op {
            Op::Image => Ok(handle),
            Op::SampledImage => self.combine_handles(call.args[0], call.args[1]),
            _ => self.access_handle(&handle, Request { call, image, has_code }),
        }
    }

    fn access_handle(&mut self, handle: &Object, request: Request) -> Result<Object> {
        let Request { call, image, has_code } = request;
        let filters =
            matches!(operation_of(call.op), ImageOperation::Sample | ImageOperation::Gather | ImageOperation::Lod);
        if filters && image.dimension == Dimension::Buffer {
            refuse!("%{} cannot be sampled", call.args[0]);
        }
        let texel_words = if self.has_long_texel(call)? { 8 } else { 4 };
        let count = texel_words + usize::from(has_code);
        let words = self.with_descriptors(handle, filters, count, |emitter, descriptor, sampler| {
            emitter.access_image(request, descriptor, sampler)
        })?;
        let (texel, code) = words.split_at(texel_words);
        match call.op {
            Op::ImageWrite => Ok(Object::nothing()),
            Op::ImageTexelPointer => Ok(Object::memory(StorageClass::Image, [0, 1, 2, 3].map(|word| Int(texel[word])))),
            _ => Ok(code.iter().copied().chain(self.texel_result(call, texel)?.words).collect()),
        }
    }

    /// Whether the instruction reads or writes components of 64 bits.
    fn has_long_texel(&self, call: Call) -> Result<bool> {
        Ok(match call.op {
            Op::ImageRead | Op::ImageFetch => self.ty(call.ty)?.scalar.bits == 64,
            Op::ImageWrite => self.scalar_of(call.arg(2)?)?.bits == 64,
            _ => false,
        })
    }

    /// The words of the texel, and then any residency code.
    fn access_image(&mut self, request: Request, descriptor: Descriptor, sampler: Option<Descriptor>) -> Result<Words> {
        let Request { call, image, has_code } = request;
        let mask = if call.op == Op::ImageWrite { self.writers() } else { self.mask() };
        let mut instruction = ImageInstruction::new(operation_of(call.op), image.dimension, image.arrayed);
        instruction.has_longs = self.has_long_texel(call)?;
        let mut access = ImageAccess {
            in_blocks: self.stage.has_blocks(),
            is_converged: self.is_converged(),
            ..ImageAccess::new(instruction, mask)
        };
        let four_offsets = self.image_operands(call, image, &mut access)?;
        let resource = descriptor.resource;
        let (descriptor, sampler) = self.checked_image(&access, image, descriptor, sampler);
        let accesses = match four_offsets {
            Some(offsets) => footprints(access, &offsets),
            None => {
                self.touch_image(&access, Usage::of_image(image), descriptor, sampler);
                vec![access]
            }
        };
        let upper_half = instruction.has_longs.then(|| self.upper_half(call, access)).transpose()?;

        let stability = self.stability(StorageClass::UniformConstant);
        let run = |access: &ImageAccess| self.resources.image(access, descriptor, sampler, stability);
        let mut texel = match &accesses[..] {
            [only] => run(only),
            // Each result is the corner (i0, j0) of a footprint of its own.
            four => std::array::from_fn(|result| run(&four[result])[3]),
        };
        let blue_and_alpha = upper_half
            .map(|upper| if image.is_one_long { [0, 0, 1, 0].map(|word| Int::from(word).0) } else { run(&upper) });
        let codes = accesses.iter().map(|access| Int(run(&for_residency(access))[0]));
        let code = if has_code { codes.reduce(|a, b| a | b) } else { None };
        if image.subpass {
            let index = self.shader.resources[resource].attachment_index.map(|first| descriptor.index + first);
            texel = self.stage.attachment_texel(index, self.ty(call.ty)?.scalar.float, Int(access.lod), texel);
        }
        Ok(texel.into_iter().chain(blue_and_alpha.into_iter().flatten()).chain(code.map(|code| code.0)).collect())
    }

    /// An access moves four words, so a texel of 64-bit components takes a second one.
    fn upper_half(&mut self, call: Call, mut access: ImageAccess) -> Result<ImageAccess> {
        access.instruction.component = 2;
        if call.op == Op::ImageWrite {
            let words = self.words(call.arg(2)?)?;
            for (place, target) in access.extra[..4].iter_mut().enumerate() {
                *target = words.get(4 + place).copied().unwrap_or_else(zero);
            }
        }
        Ok(access)
    }

    fn texel_result(&self, call: Call, texel: &[Value]) -> Result<Object> {
        let scalar = self.ty(call.ty)?.scalar;
        let words: Words = match (scalar.bits, scalar.float) {
            _ if self.has_long_texel(call)? => texel.iter().copied().collect(),
            (_, true) => texel.iter().flat_map(|&x| Float(x).write(scalar)).collect(),
            (bits, false) => texel.iter().flat_map(|&x| truncate(Long::unsigned(Int(x)), bits)).collect(),
        };
        Ok(words.into_iter().take(self.shader.words_of(call.ty)?).collect())
    }

    /// Fills in the operands. Returns the offsets of a gather that has one for each result.
    fn image_operands(&mut self, call: Call, image: ImageType, access: &mut ImageAccess) -> Result<Option<Words>> {
        if matches!(call.op, Op::ImageQuerySize | Op::ImageQueryLevels | Op::ImageQuerySamples) {
            return Ok(None);
        }
        let mut operands = Operands(call.args[1..].iter());
        self.required_image_operands(call.op, &mut operands, access)?;
        if projects(call.op) {
            project(access);
        }
        if has_implicit_lod(call.op) {
            access.instruction.lod = Lod::Implicit;
        }
        if image.subpass {
            self.move_to_fragment(access);
        }
        self.optional_image_operands(image, &mut operands, access)
    }

    fn required_image_operands(&self, op: Op, operands: &mut Operands, access: &mut ImageAccess) -> Result<()> {
        if op != Op::ImageQuerySizeLod {
            fill(&mut access.coordinates, self.widened(operands.take())?);
        }
        match op {
            Op::ImageQuerySizeLod | Op::ImageTexelPointer => access.lod = self.widened(operands.take())?[0],
            Op::ImageGather => access.instruction.component = self.shader.scalar_constant(operands.take())? & 3,
            Op::ImageWrite => fill(&mut access.extra[..4], self.texel_to_write(operands.take())?),
            _ if compares(op) => {
                access.instruction.compares = true;
                access.reference = Float(self.widened(operands.take())?[0]);
            }
            _ => {}
        }
        Ok(())
    }

    fn texel_to_write(&self, id: u32) -> Result<Words> {
        let scalar = self.scalar_of(id)?;
        if scalar.bits == 64 || !scalar.signed { self.words(id) } else { self.widened(id) }
    }

    /// The coordinates of an input attachment count from the fragment.
    fn move_to_fragment(&mut self, access: &mut ImageAccess) {
        for axis in 0..2 {
            let position = Float(self.input(Io::built_in(BuiltIn::FragCoord, axis as u32), 0.into(), At::Declared));
            access.coordinates[axis] = (Int(access.coordinates[axis]) + position.to_int()).0;
        }
        access.coordinates[2] = self.stage.attachment_layer().0;
        access.instruction.arrayed = true;
    }

    fn optional_image_operands(
        &self,
        image: ImageType,
        operands: &mut Operands,
        access: &mut ImageAccess,
    ) -> Result<Option<Words>> {
        let present = ImageOperands::from_bits_retain(operands.take());
        let mut four_offsets = None;
        for operand in OPTIONAL_OPERANDS.into_iter().filter(|&operand| present.contains(operand)) {
            let id = operands.take();
            match operand {
                ImageOperands::GRAD => {
                    access.instruction.lod = Lod::Gradient;
                    fill(&mut access.extra[..3], self.widened(id)?);
                    fill(&mut access.extra[3..], self.widened(operands.take())?);
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    access.instruction.has_offset = true;
                    for (axis, word) in access.offset.iter_mut().zip(self.widened(id)?) {
                        *axis = Int(word);
                    }
                }
                ImageOperands::CONST_OFFSETS => {
                    access.instruction.has_offset = true;
                    four_offsets = Some(self.exact_words(id, 8)?);
                }
                ImageOperands::MIN_LOD => {
                    access.instruction.has_min_lod = true;
                    access.min_lod = Float(self.widened(id)?[0]);
                }
                // One field holds the sample of a multisampled image, and the level or the bias of any other.
                _ if image.multisampled == (operand == ImageOperands::SAMPLE) => access.lod = self.widened(id)?[0],
                _ => {}
            }
        }
        Ok(four_offsets)
    }
}
