//! A shader together with where its descriptors are.

use super::mixes::Mixes;
use crate::jit::store::RoutineStore;
use crate::name::Name;
use crate::resource::{Binding, MAX_SETS};
use crate::spirv::SpirvShader;
use std::hash::Hash;
use std::sync::{Arc, Weak};

/// One stage of a pipeline, or a shader object.
pub struct Program {
    pub shader: Arc<SpirvShader>,
    /// For each of the shader's resources. One that the layout lacks is a null descriptor.
    pub bindings: Vec<Option<Binding>>,
    pub hash: u128,
    pub pipeline_name: Name,
    /// The pipeline cache that routines made from this program join while it lives.
    pub store: Weak<RoutineStore>,
    pub(super) mixes: Mixes,
}

impl Program {
    /// `layout` finds a binding by its set and number.
    pub fn new(
        shader: Arc<SpirvShader>,
        layout: impl Fn(u32, u32) -> Option<Binding>,
        store: Weak<RoutineStore>,
    ) -> Program {
        let find = |resource: &crate::spirv::Resource| {
            layout(resource.set, resource.binding).filter(|_| (resource.set as usize) < MAX_SETS)
        };
        let bindings: Vec<_> = shader.resources.iter().map(find).collect();
        Program {
            hash: hash(&(shader.hash, &bindings)),
            pipeline_name: Name::default(),
            shader,
            bindings,
            store,
            mixes: Mixes::default(),
        }
    }

    /// The stage with its module's debug name, or else its entry point and the start of its module's hash.
    pub fn short_name(&self) -> String {
        let (shader, module) = (&self.shader, &self.shader.module);
        let name = module.name.get().unwrap_or_else(|| format!("{} #{:08x}", shader.name, module.hash >> 96));
        format!("{:?} {name}", shader.stage.model())
    }
}

/// Names the shader for a message, with the application's names for it where there are any.
impl std::fmt::Display for Program {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "the {:?} shader {:?} of module ", self.shader.stage.model(), self.shader.name)?;
        match self.shader.module.name.get() {
            Some(name) => write!(out, "{name:?}")?,
            None => write!(out, "{:032x}", self.shader.module.hash)?,
        }
        self.pipeline_name.get().map_or(Ok(()), |name| write!(out, " in pipeline {name:?}"))
    }
}

impl Hash for Program {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        hasher.write_u128(self.hash);
    }
}

/// A hash that is the same in every process of this build.
pub fn hash(value: &impl Hash) -> u128 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest128()
}
