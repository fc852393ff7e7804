//! Shader stages and shader objects.

use super::Result;
use super::fields::{FieldReader, FieldWriter};
use super::layout::PipelineLayout;
use super::mapping::{self, ResourceMapping};
use crate::log::fault;
use crate::name::Name;
use crate::routine::Program;
use crate::runtime::RoutineStore;
use crate::spirv::{Module, Refusal, Resource, ShaderStage, SpirvShader};
use ash::vk;
use rspirv::spirv::{BuiltIn, Decoration, Op};
use std::sync::{Arc, OnceLock, Weak};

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
#[derive(Clone)]
pub struct StageSource {
    pub stage: ShaderStage,
    pub module: Arc<Module>,
    pub name: String,
    pub specialization: Vec<(u32, Vec<u8>)>,
    pub subgroup_size: u32,
    /// For a shader that uses descriptor heaps, and so has no layout.
    pub mappings: Option<Vec<ResourceMapping>>,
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
        let find = |resource: &Resource| match &self.mappings {
            Some(mappings) => mapping::source_of(mappings, resource),
            None => layout.source_of(resource.set, resource.binding),
        };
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
        let mut fields = FieldWriter::new();
        self.write(&mut fields);
        fields.finish()
    }

    /// Nothing, if the binary is damaged or from another build.
    pub fn from_binary(binary: &[u8]) -> Option<StageSource> {
        StageSource::read(&mut FieldReader::new(binary)?)
    }

    pub(super) fn write(&self, fields: &mut FieldWriter) {
        fields.number(self.stage.flag().as_raw());
        fields.number(self.subgroup_size);
        fields.bytes(self.name.as_bytes());
        fields.bytes(bytemuck::cast_slice(&self.module.words));
        fields.number(self.mappings.is_some().into());
        fields.bytes(bytemuck::cast_slice(self.mappings.as_deref().unwrap_or_default()));
        fields.number(self.specialization.len() as u32);
        for (id, bytes) in &self.specialization {
            fields.number(*id);
            fields.bytes(bytes);
        }
    }

    pub(super) fn read(fields: &mut FieldReader) -> Option<StageSource> {
        let stage = ShaderStage::from_flag(vk::ShaderStageFlags::from_raw(fields.number()?))?;
        let subgroup_size = fields.number()?;
        let name = str::from_utf8(fields.bytes()?).ok()?.to_owned();
        let module = parse_module(fields.bytes()?).ok()?;
        let uses_heaps = fields.number()? != 0;
        let mappings = uses_heaps.then_some(bytemuck::pod_collect_to_vec(fields.bytes()?));
        let mut specialization = Vec::new();
        for _ in 0..fields.number()? {
            specialization.push((fields.number()?, fields.bytes()?.to_vec()));
        }
        Some(StageSource { stage, module, name, specialization, subgroup_size, mappings })
    }
}

pub struct ShaderObject {
    pub source: StageSource,
    pub program: Arc<Program>,
}
