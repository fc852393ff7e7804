//! The task and mesh stages of a pipeline.

use super::Ingredients;
use crate::render::geometry::primitives::AttributeRow;
use crate::routine::Specialized;
use crate::routine::compute::{ComputeKey, Walk};
use crate::routine::stages::{MeshOutputs, MeshVerticesKey, Output};
use crate::runtime::Routine;
use crate::spirv::{BuiltIn, Key, ShaderStage, SpirvShader};

pub struct MeshStages {
    pub task: Option<Routine<ComputeKey>>,
    pub mesh: Routine<ComputeKey>,
    pub vertices: Routine<MeshVerticesKey>,
    /// Where in a workgroup's outputs the rows of each corner's vertices start, and that of the culled primitives.
    pub corner_rows: [Option<usize>; 3],
    pub cull_row: Option<usize>,
    /// The per-primitive outputs that records have a word for.
    pub attributes: Vec<AttributeRow>,
}

impl MeshStages {
    pub fn outputs(&self) -> &MeshOutputs {
        &self.vertices.key.input
    }

    pub fn shaders(&self) -> impl Iterator<Item = &Specialized> {
        self.task.iter().chain([&self.mesh]).map(|routine| &routine.key.0)
    }
}

/// The stages before they are linked.
pub struct MeshShaders {
    task: Option<Specialized>,
    mesh: Specialized,
    outputs: MeshOutputs,
}

impl MeshShaders {
    pub fn new(ingredients: &Ingredients) -> Option<MeshShaders> {
        let mesh = ingredients.shader(ShaderStage::Mesh)?;
        Some(MeshShaders {
            task: ingredients.shader(ShaderStage::Task),
            outputs: MeshOutputs::new(mesh.shader()),
            mesh,
        })
    }

    pub fn last(&self) -> &SpirvShader {
        self.mesh.shader()
    }

    /// Of each primitive that is rasterized.
    pub fn corners(&self) -> usize {
        self.outputs.corners
    }

    /// `output` is what the records must hold.
    pub fn link(self, output: Output) -> MeshStages {
        let MeshShaders { task, mesh, outputs } = self;
        let in_workgroups = |shader| Routine::new(ComputeKey(shader, Walk::Workgroups));
        let per_primitive = outputs.rows.iter().filter(|row| row.io.per_primitive);
        MeshStages {
            task: task.map(in_workgroups),
            mesh: in_workgroups(mesh),
            corner_rows: [0, 1, 2].map(|corner| outputs.corner_row(corner).map(|row| row.start)),
            cull_row: per_primitive
                .clone()
                .find(|row| row.io.key == Key::BuiltIn(BuiltIn::CullPrimitiveEXT, 0))
                .map(|row| row.start),
            attributes: per_primitive
                .filter_map(|row| Some(AttributeRow { word: output.layout.word(row.io.key)?, start: row.start }))
                .collect(),
            vertices: Routine::new(MeshVerticesKey { input: outputs, output }),
        }
    }
}
