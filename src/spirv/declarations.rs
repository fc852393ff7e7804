//! What stands before the functions: capabilities, execution modes, types, constants and global variables.

use super::interface::Interface;
use super::module::Instruction;
use super::shader::Global;
use super::types::Kind;
use super::{
    BuiltIn, ExecutionMode, Io, Key, OrRefuse, Resource, ResourceKind, Result, SpirvShader, capabilities, probe, refuse,
};
use crate::newer::resource_type;
use rspirv::spirv::{Decoration, Op, StorageClass};

/// The most words of all constants together. One in a composite counts again for that.
const MAX_CONSTANT_WORDS: usize = 1 << 26;

/// The bytes that the application gives for each constant id.
pub type Specialization = [(u32, Vec<u8>)];

/// How an entry point uses a global variable.
#[derive(Clone, Copy)]
pub struct Use {
    pub by_code: bool,
    /// In the `OpEntryPoint`.
    pub listed: bool,
}

fn little_endian_words(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks(4).map(|word| word.iter().rev().fold(0, |all, &byte| all << 8 | u32::from(byte))).collect()
}

fn is_per_sample(io: &Io) -> bool {
    io.per_sample || matches!(io.key, Key::BuiltIn(BuiltIn::SampleId | BuiltIn::SamplePosition, _))
}

fn tells_place_in_subgroup(io: &Io) -> bool {
    use BuiltIn::*;
    let Key::BuiltIn(built_in, _) = io.key else { return false };
    matches!(built_in, SubgroupId | SubgroupLocalInvocationId)
        || matches!(built_in, SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask)
}

impl SpirvShader {
    /// Takes in any declaration but a variable.
    pub(super) fn declare(&mut self, instruction: &Instruction, specialization: &Specialization) -> Result<()> {
        let module = self.module.clone();
        let operands = module.operands(instruction);
        match instruction.op {
            Op::Capability => capabilities::check(operands[0])?,
            Op::ExecutionMode | Op::ExecutionModeId if operands[0] == self.entry => {
                let Some(mode) = ExecutionMode::from_u32(operands[1]) else {
                    refuse!("unknown execution mode {}", operands[1])
                };
                self.modes.push((mode, operands[2..].to_vec()));
            }
            op if op.is_type()
                || matches!(op, Op::TypeForwardPointer | Op::TypeTensorLayoutNV | Op::TypeTensorViewNV) =>
            {
                let constants = &self.constants;
                let scalar = |id| constants.get(&id).and_then(|words| words.first().copied()).or_not(id, "a constant");
                self.types.declare(&module, instruction, self.subgroup_size, scalar)?;
            }
            _ => {
                if let Some(words) = self.constant_value(instruction, specialization)? {
                    self.add_constant(instruction, words)?;
                }
            }
        }
        Ok(())
    }

    /// The words of the constant that an instruction declares, if it declares one. Those left out are zero.
    fn constant_value(&self, instruction: &Instruction, specialization: &Specialization) -> Result<Option<Vec<u32>>> {
        let operands = self.module.operands(instruction);
        let given = || {
            let spec_id = self.module.decoration(instruction.id, Decoration::SpecId)?;
            specialization.iter().find(|(id, _)| *id == spec_id).map(|(_, bytes)| &bytes[..])
        };
        let boolean = |default: bool| {
            let truth = given().map_or(default, |bytes| bytes.iter().any(|&byte| byte != 0));
            vec![if truth { !0 } else { 0 }]
        };
        Ok(Some(match instruction.op {
            Op::ConstantTrue | Op::SpecConstantTrue => boolean(true),
            Op::ConstantFalse | Op::SpecConstantFalse => boolean(false),
            Op::Constant | Op::SpecConstant => given().map_or_else(|| operands.to_vec(), little_endian_words),
            Op::ConstantNull | Op::Undef => Vec::new(),
            Op::ConstantComposite | Op::SpecConstantComposite if !self.types.is_cooperative(instruction.ty) => {
                self.concatenate(instruction.ty, operands.iter().copied())?
            }
            Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => {
                let Some(&part) = operands.first() else { refuse!("an operand is missing") };
                let count = self.types.count(instruction.ty)? as usize;
                self.concatenate(instruction.ty, std::iter::repeat_n(part, count))?
            }
            Op::ConstantSizeOfEXT => vec![self.types.get(operands[0])?.bytes],
            Op::SpecConstantOp => probe::evaluate(self, instruction)?,
            _ => return Ok(None),
        }))
    }

    /// Keeps a constant, with as many words as its type has, and with a narrow number extended by zeros.
    fn add_constant(&mut self, instruction: &Instruction, mut words: Vec<u32>) -> Result<()> {
        words.resize(self.constant_words_of(instruction.ty)?, 0);
        if let bits @ (8 | 16) = self.types.get(instruction.ty)?.scalar.bits {
            for word in &mut words {
                *word &= (1 << bits) - 1;
            }
        }
        self.constant_words += words.len();
        self.constants.insert(instruction.id, words);
        Ok(())
    }

    /// The words of a new constant of this type.
    fn constant_words_of(&self, ty: u32) -> Result<usize> {
        let words = self.types.get(ty)?.words as usize;
        if self.constant_words + words > MAX_CONSTANT_WORDS {
            refuse!("the constants have more than {MAX_CONSTANT_WORDS} words");
        }
        Ok(words)
    }

    fn concatenate(&self, ty: u32, parts: impl Iterator<Item = u32>) -> Result<Vec<u32>> {
        let limit = self.constant_words_of(ty)?;
        let mut words = Vec::new();
        for part in parts.take(limit) {
            words.extend(self.constants.get(&part).or_not(part, "a constant")?);
            if words.len() > limit {
                refuse!("the parts do not fit the type");
            }
        }
        Ok(words)
    }

    pub(super) fn declare_variable(&mut self, id: u32, usage: Use) -> Result<()> {
        let (class, held, initializer) = self.variable(id)?;
        let is_interface = usage.listed && matches!(class, StorageClass::Input | StorageClass::Output);
        if !usage.by_code && !is_interface {
            return Ok(());
        }
        let global = match class {
            StorageClass::Output => {
                let interface = Interface::new(&self.module, &self.types, self.stage, id, held, true)?;
                self.outputs.extend(&interface.words);
                Global::Output { interface, initializer }
            }
            StorageClass::Input => {
                let interface = Interface::new(&self.module, &self.types, self.stage, id, held, false)?;
                self.per_sample |= interface.words.iter().any(is_per_sample);
                self.uses_subgroups |= usage.by_code && interface.words.iter().any(tells_place_in_subgroup);
                Global::Input(interface)
            }
            StorageClass::Private => {
                self.refuse_empty_arrays(id)?;
                Global::Private { initializer }
            }
            StorageClass::HitAttributeKHR => Global::Private { initializer: None },
            StorageClass::RayPayloadKHR
            | StorageClass::IncomingRayPayloadKHR
            | StorageClass::CallableDataKHR
            | StorageClass::IncomingCallableDataKHR => {
                self.payload_words = self.payload_words.max(self.words_of(held)? as u32);
                Global::Private { initializer }
            }
            StorageClass::ShaderRecordBufferKHR => Global::ShaderRecord,
            StorageClass::Workgroup => {
                self.refuse_empty_arrays(id)?;
                // Code that shares volatile memory without barriers counts on subgroups running in step.
                self.uses_subgroups |= self.module.decoration(id, Decoration::Volatile).is_some();
                Global::Workgroup { offset: 0 }
            }
            StorageClass::PushConstant => Global::PushConstants,
            StorageClass::UniformConstant if let Some(heap) = self.heap_of(id) => self.declare_heap(heap),
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                Global::Resource(self.add_resource(id, class, held)?)
            }
            _ => refuse!("the storage class {class:?} is not supported"),
        };
        self.globals.insert(id, global);
        Ok(())
    }

    /// Returns the resource's number.
    fn add_resource(&mut self, variable: u32, class: StorageClass, mut ty: u32) -> Result<usize> {
        let mut elements = 1u32;
        while let Kind::Array { element, count, .. } = self.types.get(ty)?.kind {
            elements = elements.saturating_mul(count);
            ty = element;
        }
        let kind = match self.types.get(ty)?.kind {
            Kind::Image(image) => {
                self.reads_attachments |= image.subpass;
                ResourceKind::Image
            }
            Kind::Sampler => ResourceKind::Sampler,
            Kind::SampledImage(_) => ResourceKind::SampledImage,
            Kind::AccelerationStructure => ResourceKind::AccelerationStructure,
            _ => ResourceKind::Buffer,
        };
        let decoration = |which| self.module.decoration(variable, which);
        let resource = Resource {
            set: decoration(Decoration::DescriptorSet).unwrap_or(0),
            binding: decoration(Decoration::Binding).unwrap_or(0),
            kind,
            count: (elements != 0).then_some(elements),
            resource_type: self.resource_type(variable, class, ty)?,
            heap_place: None,
            is_written: false,
            attachment_index: decoration(Decoration::InputAttachmentIndex),
        };
        self.resources.push(resource);
        Ok(self.resources.len() - 1)
    }

    /// The bit by which mappings choose a variable. `ty` is that of one descriptor.
    fn resource_type(&self, variable: u32, class: StorageClass, ty: u32) -> Result<u32> {
        let module = &self.module;
        let is_read_only = module.decoration(variable, Decoration::NonWritable).is_some();
        // Compilers may say it of a buffer by saying it of every member.
        let has_read_only_members = |count: usize| {
            (0..count as u32)
                .all(|member| module.member_decoration(ty, Some(member), Decoration::NonWritable).is_some())
        };
        let is_uniform = class == StorageClass::Uniform && module.decoration(ty, Decoration::BufferBlock).is_none();
        Ok(match &self.types.get(ty)?.kind {
            Kind::Sampler => resource_type::SAMPLER,
            Kind::SampledImage(_) => resource_type::COMBINED_SAMPLED_IMAGE,
            Kind::AccelerationStructure => resource_type::ACCELERATION_STRUCTURE,
            Kind::Image(image) if !image.storage => resource_type::SAMPLED_IMAGE,
            Kind::Image(_) if is_read_only => resource_type::READ_ONLY_IMAGE,
            Kind::Image(_) => resource_type::READ_WRITE_IMAGE,
            _ if is_uniform => resource_type::UNIFORM_BUFFER,
            _ if is_read_only => resource_type::READ_ONLY_STORAGE_BUFFER,
            Kind::Struct(members) if has_read_only_members(members.len()) => resource_type::READ_ONLY_STORAGE_BUFFER,
            _ => resource_type::READ_WRITE_STORAGE_BUFFER,
        })
    }

    pub(super) fn refuse_empty_arrays(&self, variable: u32) -> Result<()> {
        let (_, held, _) = self.variable(variable)?;
        if self.types.get(held)?.has_empty_array {
            let name = self.name_of(variable).map_or_else(|| format!("%{variable}"), |name| format!("{name:?}"));
            refuse!("{name} has an array of length 0, which is not valid: check the specialization constants");
        }
        Ok(())
    }
}
