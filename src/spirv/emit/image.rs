//! Image instructions, brought to one form for the routine that has the descriptors.

use super::real::Real;
use super::{Call, Emitter, Object, Words, zero};
use crate::ir::{Float, Int, Value};
use crate::spirv::event::Usage;
use crate::spirv::types::{ImageType, Kind, MatrixLayout};
use crate::spirv::{At, BuiltIn, Descriptor, ImageAccess, ImageInstruction, ImageOperation, Io, Lod, Result, refuse};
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
        use Op::*;
        let (call, ty) = match call.op {
            UntypedImageTexelPointerEXT => {
                (Call { op: ImageTexelPointer, args: &call.args[1..], ..call }, call.args[0])
            }
            ImageTexelPointer => (call, self.pointee(call.args[0])?),
            _ => (call, self.shader.type_of(call.args[0])?),
        };
        let Call { op, args, .. } = call;
        let mut handle = self.object(args[0])?;
        if op == ImageTexelPointer {
            handle = self.load(&handle, ty)?;
        }
        let image = self.image_type(ty)?;
        let operation = match op {
            Image => return Ok(handle),
            SampledImage => return self.combine_handles(args[0], args[1]),
            ImageFetch => ImageOperation::Fetch,
            ImageGather | ImageDrefGather => ImageOperation::Gather,
            ImageRead => ImageOperation::Read,
            ImageWrite => ImageOperation::Write,
            ImageTexelPointer => ImageOperation::Address,
            ImageQuerySize | ImageQuerySizeLod => ImageOperation::Size,
            ImageQueryLod => ImageOperation::Lod,
            ImageQueryLevels => ImageOperation::Levels,
            ImageQuerySamples => ImageOperation::Samples,
            _ => ImageOperation::Sample,
        };
        let filters = matches!(operation, ImageOperation::Sample | ImageOperation::Gather | ImageOperation::Lod);
        if filters && image.dimension == crate::spirv::Dimension::Buffer {
            refuse!("%{} cannot be sampled", args[0]);
        }
        let texel_words = if self.has_long_texel(call)? { 8 } else { 4 };
        let count = texel_words + usize::from(has_code);
        let words = self.with_descriptors(&handle, filters, count, |emitter, descriptor, sampler| {
            emitter.access_image(call, image, operation, (descriptor, sampler), has_code)
        })?;
        let (texel, code) = words.split_at(texel_words);
        match op {
            ImageWrite => Ok(Object::nothing()),
            ImageTexelPointer => Ok(Object::memory(StorageClass::Image, [0, 1, 2, 3].map(|word| Int(texel[word])))),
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

    /// The words of the texel, and with `has_code` its residency code.
    fn access_image(
        &mut self,
        call: Call,
        image: ImageType,
        operation: ImageOperation,
        (descriptor, sampler): (Descriptor, Option<Descriptor>),
        has_code: bool,
    ) -> Result<Words> {
        let mask = if call.op == Op::ImageWrite { self.writers() } else { self.mask() };
        let mut access = ImageAccess::new(ImageInstruction::new(operation, image.dimension, image.arrayed), mask);
        let four_offsets = self.image_operands(call, image, &mut access)?;
        let resource = descriptor.resource;
        let (descriptor, sampler) = self.checked_image(&access, image, descriptor, sampler);
        if four_offsets.is_none() {
            self.touch_image(&access, Usage::of_image(image), descriptor, sampler);
        }
        let upper_half = self.has_long_texel(call)?.then(|| self.upper_half(call, access)).transpose()?;
        let run = |access: &ImageAccess| {
            self.resources.image(access, descriptor, sampler, self.stability(StorageClass::UniformConstant))
        };
        let accesses: Vec<ImageAccess> = match &four_offsets {
            Some(offsets) => [0, 2, 4, 6]
                .map(|at| ImageAccess { offset: [offsets[at], offsets[at + 1], zero()].map(Int), ..access })
                .into(),
            None => vec![access],
        };
        // With four offsets, each result is the corner (i0, j0) of a footprint of its own.
        let texel = if four_offsets.is_some() { std::array::from_fn(|at| run(&accesses[at])[3]) } else { run(&access) };
        let blue_and_alpha = upper_half
            .map(|upper| if image.is_one_long { [0, 0, 1, 0].map(|word| Int::from(word).0) } else { run(&upper) });
        let code = accesses.iter().filter(|_| has_code).map(|access| {
            Int(run(&ImageAccess {
                instruction: ImageInstruction { residency: true, ..access.instruction },
                ..*access
            })[0])
        });
        let code = code.reduce(|a, b| a | b).map(|code| code.0);
        let texel = if image.subpass {
            let index = self.shader.resources[resource].attachment_index.map(|first| descriptor.index + first);
            self.stage.attachment_texel(index, self.ty(call.ty)?.scalar.float, Int(access.lod), texel)
        } else {
            texel
        };
        Ok(texel.into_iter().chain(blue_and_alpha.into_iter().flatten()).chain(code).collect())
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
        let (scalar, count) = (self.ty(call.ty)?.scalar, self.shader.words_of(call.ty)?);
        let words: Words = match (scalar.bits, scalar.float) {
            _ if self.has_long_texel(call)? => texel.iter().copied().collect(),
            (_, true) => texel.iter().flat_map(|&x| Float(x).write(scalar)).collect(),
            (bits, false) => texel
                .iter()
                .flat_map(|&x| super::integer::truncate(crate::ir::wide::Long::unsigned(Int(x)), bits))
                .collect(),
        };
        Ok(words.into_iter().take(count).collect())
    }

    /// Fills in the operands. Returns the offsets of a gather that has one for each result.
    fn image_operands(&mut self, call: Call, image: ImageType, access: &mut ImageAccess) -> Result<Option<Words>> {
        use Op::*;
        let fill =
            |target: &mut [Value], words: Words| target.iter_mut().zip(words).for_each(|(target, word)| *target = word);
        let (op, mut rest) = (call.op, call.args[1..].iter().copied());
        let mut next = || rest.next().unwrap_or(0);
        match op {
            ImageQuerySize | ImageQueryLevels | ImageQuerySamples => return Ok(None),
            ImageQuerySizeLod => access.lod = self.widened(next())?[0],
            _ => fill(&mut access.coordinates, self.widened(next())?),
        }
        match op {
            ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageDrefGather => {
                (access.reference, access.instruction.compares) = (Float(self.widened(next())?[0]), true)
            }
            ImageGather => access.instruction.component = self.shader.scalar_constant(next())? & 3,
            ImageTexelPointer => access.lod = self.widened(next())?[0],
            ImageWrite => {
                let texel = next();
                let scalar = self.scalar_of(texel)?;
                fill(
                    &mut access.extra[..4],
                    if scalar.bits == 64 || !scalar.signed { self.words(texel)? } else { self.widened(texel)? },
                );
            }
            _ => {}
        }
        if matches!(
            op,
            ImageSampleProjImplicitLod
                | ImageSampleProjExplicitLod
                | ImageSampleProjDrefImplicitLod
                | ImageSampleProjDrefExplicitLod
        ) {
            let (axes, divisor) = access.coordinates.split_at_mut(access.instruction.axes());
            axes.iter_mut().chain([&mut access.reference.0]).for_each(|x| *x = (Float(*x) / Float(divisor[0])).0);
        }
        if matches!(
            op,
            ImageSampleImplicitLod
                | ImageSampleDrefImplicitLod
                | ImageSampleProjImplicitLod
                | ImageSampleProjDrefImplicitLod
                | ImageQueryLod
        ) {
            access.instruction.lod = Lod::Implicit;
        }
        if image.subpass {
            for axis in 0..2 {
                let position = Float(self.input(Io::built_in(BuiltIn::FragCoord, axis as u32), 0.into(), At::Declared));
                access.coordinates[axis] = (Int(access.coordinates[axis]) + position.to_int()).0;
            }
            (access.coordinates[2], access.instruction.arrayed) = (self.stage.attachment_layer().0, true);
        }

        let (present, mut four_offsets) = (ImageOperands::from_bits_retain(next()), None);
        for operand in
            (0..8).map(|bit| ImageOperands::from_bits_retain(1 << bit)).filter(|&operand| present.contains(operand))
        {
            let words = if operand == ImageOperands::CONST_OFFSETS {
                self.exact_words(next(), 8)?
            } else {
                self.widened(next())?
            };
            match operand {
                ImageOperands::GRAD => {
                    access.instruction.lod = Lod::Gradient;
                    fill(&mut access.extra[..3], words);
                    fill(&mut access.extra[3..], self.widened(next())?);
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    access.instruction.has_offset = true;
                    access.offset.iter_mut().zip(words).for_each(|(target, word)| *target = Int(word));
                }
                ImageOperands::CONST_OFFSETS => (access.instruction.has_offset, four_offsets) = (true, Some(words)),
                ImageOperands::MIN_LOD => (access.min_lod, access.instruction.has_min_lod) = (Float(words[0]), true),
                _ if image.multisampled == (operand == ImageOperands::SAMPLE) => access.lod = words[0],
                _ => {}
            }
        }
        Ok(four_offsets)
    }
}
