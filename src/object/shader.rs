//! Shader stages and shader objects.
//!
//! A binary is a checksum of the rest, the build's UUID, and then fields that each start with their length: the stage
//! and subgroup size, the entry point's name, the SPIR-V, and for each specialization constant its id and bytes.

use super::layout::PipelineLayout;
use super::{BUILD_UUID, Result};
use crate::log::fault;
use crate::name::Name;
use crate::routine::Program;
use crate::runtime::RoutineStore;
use crate::spirv::{Module, Refusal, ShaderStage, SpirvShader};
use ash::vk;
use rspirv::spirv::{BuiltIn, Decoration, Op};
use std::sync::{Arc, OnceLock, Weak};
use xxhash_rust::xxh3::xxh3_128;

const HEADER_WORDS: usize = 5;

fn refused(refusal: Refusal) -> vk::Result {
    fault!("cannot use a shader: {refusal}");
    vk::Result::ERROR_UNKNOWN
}

pub fn stage_of(flag: vk::ShaderStageFlags) -> Result<ShaderStage> {
    ShaderStage::from_flag(flag).ok_or_else(|| {
        fault!("cannot use a shader of stage {flag:?}");
        vk::Result::ERROR_UNKNOWN
    })
}

fn words_of(code: &[u8]) -> Vec<u32> {
    code.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect()
}

pub fn parse_module(code: &[u8]) -> Result<Arc<Module>> {
    Module::parse(&words_of(code)).map(Arc::new).map_err(refused)
}

/// A `VkShaderModule`. Programs create many that they never use, so it is parsed when a pipeline first needs it.
pub struct ShaderModule {
    words: Vec<u32>,
    pub name: Name,
    parsed: OnceLock<Arc<Module>>,
}

impl ShaderModule {
    pub fn new(code: &[u8]) -> Result<ShaderModule> {
        let words = words_of(code);
        Module::check_header(&words).map_err(refused)?;
        Ok(ShaderModule { words, name: Name::default(), parsed: OnceLock::new() })
    }

    pub fn parsed(&self) -> Result<Arc<Module>> {
        if let Some(module) = self.parsed.get() {
            return Ok(module.clone());
        }
        let mut module = Module::parse(&self.words).map_err(refused)?;
        module.name = self.name.clone();
        Ok(self.parsed.get_or_init(|| Arc::new(module)).clone())
    }
}

/// All that a program is made from, but for its layout.
pub struct StageSource {
    pub stage: ShaderStage,
    pub module: Arc<Module>,
    pub name: String,
    pub specialization: Vec<(u32, Vec<u8>)>,
    pub subgroup_size: u32,
}

impl StageSource {
    pub fn program(&self, layout: &PipelineLayout, store: Weak<RoutineStore>) -> Result<Arc<Program>> {
        if !matches!(self.subgroup_size, 4 | 8 | 16 | 32 | 64) {
            fault!("cannot use a shader of stage {:?} with subgroups of {}", self.stage.flag(), self.subgroup_size);
            return Err(vk::Result::ERROR_UNKNOWN);
        }
        let shader =
            SpirvShader::new(self.module.clone(), self.stage, &self.name, &self.specialization, self.subgroup_size)
                .map_err(refused)?;
        crate::record::profile::note_shader(&shader);
        let find = |set, number| layout.set(set)?.binding(number);
        Ok(Arc::new(Program::new(Arc::new(shader), find, store)))
    }

    /// Makes the shader read the device's index wherever it asks for the view's.
    pub fn take_view_index_from_device(&mut self) -> Result {
        let mut words = self.module.words.to_vec();
        let mut start = HEADER_WORDS;
        while let Some(&first) = words.get(start) {
            let end = start + (first >> 16) as usize;
            if [Op::Decorate as u32, Op::MemberDecorate as u32].contains(&(first & 0xffff))
                && words[start + 1..end].ends_with(&[Decoration::BuiltIn as u32, BuiltIn::ViewIndex as u32])
            {
                words[end - 1] = BuiltIn::DeviceIndex as u32;
            }
            start = end;
        }
        self.module = parse_module(bytemuck::cast_slice(&words))?;
        Ok(())
    }

    pub fn binary(&self) -> Vec<u8> {
        let mut body = BUILD_UUID.to_vec();
        let mut field = |bytes: &[u8]| {
            body.extend((bytes.len() as u32).to_le_bytes());
            body.extend(bytes);
        };
        field([self.stage.flag().as_raw(), self.subgroup_size].map(u32::to_le_bytes).as_flattened());
        field(self.name.as_bytes());
        field(bytemuck::cast_slice(&self.module.words));
        for (id, bytes) in &self.specialization {
            field(&[&id.to_le_bytes(), &bytes[..]].concat());
        }
        [&xxh3_128(&body).to_le_bytes(), &body[..]].concat()
    }

    /// Nothing, if the binary is damaged or from another build.
    pub fn from_binary(binary: &[u8]) -> Option<StageSource> {
        fn word(bytes: &[u8]) -> Option<(u32, &[u8])> {
            bytes.split_first_chunk().map(|(word, rest)| (u32::from_le_bytes(*word), rest))
        }
        let (checksum, body) = binary.split_first_chunk()?;
        let mut rest = body.strip_prefix(&BUILD_UUID).filter(|_| u128::from_le_bytes(*checksum) == xxh3_128(body))?;
        let mut fields = std::iter::from_fn(|| {
            let (length, tail) = word(rest)?;
            let field;
            (field, rest) = tail.split_at_checked(length as usize)?;
            Some(field)
        });
        let (stage, subgroup_size) = word(fields.next()?)?;
        Some(StageSource {
            stage: ShaderStage::from_flag(vk::ShaderStageFlags::from_raw(stage))?,
            subgroup_size: word(subgroup_size)?.0,
            name: str::from_utf8(fields.next()?).ok()?.to_owned(),
            module: parse_module(fields.next()?).ok()?,
            specialization: fields
                .map(|field| word(field).map(|(id, bytes)| (id, bytes.to_vec())))
                .collect::<Option<_>>()?,
        })
    }
}

pub struct ShaderObject {
    pub source: StageSource,
    pub program: Arc<Program>,
}
