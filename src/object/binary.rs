//! Pipeline binaries. A pipeline has one for each of its own shaders, in the order of its stages.
//!
//! A binary has the form of `fields.rs`. Its fields are the version, the shader with its specialization and mappings,
//! and the records of its routines. Most routines depend on what a draw binds, and a binary must follow from the create
//! info alone. So only a compute shader without images has any.

use super::fields::{FieldReader, FieldWriter};
use super::shader::StageSource;
use crate::routine::compute::{ComputeKey, Walk};
use crate::routine::{Bindings, Program, Specialized};
use crate::runtime::{RoutineStore, compile_into};
use crate::spirv::{ResourceKind, ShaderStage};
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_128;

const FORMAT_VERSION: u32 = 1;

pub struct PipelineBinary {
    pub data: Vec<u8>,
    pub source: StageSource,
    pub routines: Arc<RoutineStore>,
}

impl PipelineBinary {
    /// Compiles the routines of a program that are known before anything is bound, and adds them to `routines`.
    pub fn capture(source: StageSource, program: &Arc<Program>, routines: Arc<RoutineStore>) -> PipelineBinary {
        for key in known_routines(program) {
            compile_into(&routines, &key);
        }
        let mut fields = FieldWriter::new();
        fields.number(FORMAT_VERSION);
        source.write(&mut fields);
        fields.bytes(&routines.records().concat());
        PipelineBinary { data: fields.finish(), source, routines }
    }

    /// Nothing, if the data is damaged, or from another build or version.
    pub fn from_data(data: &[u8]) -> Option<PipelineBinary> {
        let mut fields = FieldReader::new(data)?;
        if fields.number()? != FORMAT_VERSION {
            return None;
        }
        let source = StageSource::read(&mut fields)?;
        let routines = Arc::new(RoutineStore::load(fields.bytes()?));
        Some(PipelineBinary { data: data.to_vec(), source, routines })
    }

    pub fn key(&self) -> [u8; 16] {
        xxh3_128(&self.data).to_le_bytes()
    }
}

fn known_routines(program: &Arc<Program>) -> Vec<ComputeKey> {
    let shader = &program.shader;
    let has_images =
        shader.resources.iter().any(|it| matches!(it.kind, ResourceKind::Image | ResourceKind::SampledImage));
    if shader.stage != ShaderStage::Compute || has_images {
        return Vec::new();
    }
    // The way through a dispatch depends on its width, and each way's widths lie together.
    let mut walks = [1, 2, 4, 8, 16, u16::MAX.into()].map(|groups| Walk::choose(shader, groups)).to_vec();
    walks.dedup();
    walks.into_iter().map(|walk| ComputeKey(Specialized::new(program, &Bindings::default()), walk)).collect()
}
