//! The stages before rasterization, which start either from vertices or from mesh workgroups.

use super::Ingredients;
use super::mesh_stages::{MeshShaders, MeshStages};
use super::vertex_stages::{VertexShaders, VertexStages};
use crate::render::state::GraphicsState;
use crate::routine::Specialized;
use crate::routine::compute::ComputeKey;
use crate::routine::stages::Output;
use crate::runtime::{Routine, Routines};
use crate::spirv::SpirvShader;

#[expect(clippy::large_enum_variant, reason = "a pipeline has one, and every draw reads it")]
pub enum FrontStages {
    Vertices(VertexStages),
    Meshes(MeshStages),
}

impl FrontStages {
    pub fn vertices(&self) -> Option<&VertexStages> {
        if let FrontStages::Vertices(stages) = self { Some(stages) } else { None }
    }

    pub fn meshes(&self) -> Option<&MeshStages> {
        if let FrontStages::Meshes(stages) = self { Some(stages) } else { None }
    }

    pub fn task(&self) -> Option<&Routine<ComputeKey>> {
        self.meshes()?.task.as_ref()
    }

    pub fn shaders(&self) -> impl Iterator<Item = &Specialized> {
        let of_vertices = self.vertices().into_iter().flat_map(VertexStages::shaders);
        of_vertices.chain(self.meshes().into_iter().flat_map(MeshStages::shaders))
    }

    /// Whether the routine that a job starts with has its code.
    pub fn is_ready(&self) -> bool {
        match self {
            FrontStages::Vertices(stages) => stages.vertex.is_ready(),
            FrontStages::Meshes(stages) => stages.mesh.is_ready(),
        }
    }

    /// Gives that routine its code.
    pub fn prepare(&self, routines: &Routines) {
        match self {
            FrontStages::Vertices(stages) => stages.vertex.executable(routines),
            FrontStages::Meshes(stages) => stages.mesh.executable(routines),
        };
    }
}

/// The stages before they are linked.
pub enum FrontShaders {
    Vertices(VertexShaders),
    Meshes(MeshShaders),
}

impl FrontShaders {
    pub fn new(ingredients: &Ingredients) -> Option<FrontShaders> {
        if ingredients.draws_meshes {
            MeshShaders::new(ingredients).map(FrontShaders::Meshes)
        } else {
            VertexShaders::new(ingredients).map(FrontShaders::Vertices)
        }
    }

    pub fn last(&self) -> &SpirvShader {
        match self {
            FrontShaders::Vertices(shaders) => shaders.last(),
            FrontShaders::Meshes(shaders) => shaders.last(),
        }
    }

    /// Of each primitive that is rasterized.
    pub fn corners(&self) -> usize {
        match self {
            FrontShaders::Vertices(shaders) => shaders.corners(),
            FrontShaders::Meshes(shaders) => shaders.corners(),
        }
    }

    /// `output` is what the last stage must write.
    pub fn link(self, state: &GraphicsState, output: Output) -> FrontStages {
        match self {
            FrontShaders::Vertices(shaders) => FrontStages::Vertices(shaders.link(state, output)),
            FrontShaders::Meshes(shaders) => FrontStages::Meshes(shaders.link(output)),
        }
    }
}
