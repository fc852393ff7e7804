//! A shader together with where its descriptors are.

use super::mixes::Mixes;
use crate::jit::store::RoutineStore;
use crate::name::Name;
use crate::resource::{DataPlace, DataRegion, HeapArray, HeapDescriptors, HeapIndex, ResourceSource};
use crate::spirv::{HeapPlace, Resource, SpirvShader};
use std::hash::Hash;
use std::sync::{Arc, Weak};

/// One stage of a pipeline, or a shader object.
pub struct Program {
    pub shader: Arc<SpirvShader>,
    /// For each of the shader's resources.
    pub sources: Vec<ResourceSource>,
    /// Whether its routines depend on push data, which chooses descriptors for it.
    pub follows_push_data: bool,
    pub hash: u128,
    pub pipeline_name: Name,
    /// The pipeline cache that routines made from this program join while it lives.
    pub store: Weak<RoutineStore>,
    pub(super) mixes: Mixes,
}

/// The source of descriptors that a shader finds in a heap by itself.
fn source_in_heap(place: HeapPlace) -> ResourceSource {
    let array = match place {
        HeapPlace::Anywhere => HeapArray { offset: 0, stride: 1, index: None },
        HeapPlace::Known { offset, pushed } => {
            let index = pushed.map(|pushed| HeapIndex {
                place: DataPlace { region: DataRegion::PushData, offset: pushed.push_offset },
                is_per_element: false,
                first_bit: 0,
                bits: u32::BITS,
                stride: pushed.stride,
            });
            HeapArray { offset, stride: 0, index }
        }
    };
    ResourceSource::Heap(HeapDescriptors { resources: array, samplers: array, embedded_sampler: None })
}

impl Program {
    /// `source_of` finds the resources that have a set and a binding.
    pub fn new(
        shader: Arc<SpirvShader>,
        source_of: impl Fn(&Resource) -> ResourceSource,
        store: Weak<RoutineStore>,
    ) -> Program {
        let find = |resource: &Resource| resource.heap_place.map_or_else(|| source_of(resource), source_in_heap);
        let sources: Vec<_> = shader.resources.iter().map(find).collect();
        Program {
            hash: hash(&(shader.hash, &sources)),
            follows_push_data: sources.iter().any(ResourceSource::has_pushed_index),
            pipeline_name: Name::default(),
            shader,
            sources,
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
