//! The vertex, tessellation and geometry stages of a pipeline, each linked to the next by the layout of its records.

use super::{Ingredients, keys};
use crate::render::geometry::tessellator::Domain;
use crate::render::geometry::topology::Topology;
use crate::render::state::{GraphicsState, MAX_VERTEX_BUFFERS, VertexAttribute};
use crate::routine::Specialized;
use crate::routine::stages::{ControlKey, EvaluationKey, GeometryKey, Layout, Output, PatchLayout, VertexKey};
use crate::runtime::Routine;
use crate::spirv::{Key, ShaderStage, SpirvShader};

pub struct Tessellation {
    pub control: Routine<ControlKey>,
    pub evaluation: Routine<EvaluationKey>,
    pub domain: Domain,
}

pub struct VertexStages {
    pub topology: Topology,
    pub vertex: Routine<VertexKey>,
    pub tessellation: Option<Tessellation>,
    pub geometry: Option<Routine<GeometryKey>>,
}

impl VertexStages {
    pub fn shaders(&self) -> impl Iterator<Item = &Specialized> {
        let tessellation =
            self.tessellation.iter().flat_map(|stages| [&stages.control.key.shader, &stages.evaluation.key.shader]);
        let geometry = self.geometry.iter().map(|routine| &routine.key.shader);
        [&self.vertex.key.shader].into_iter().chain(tessellation).chain(geometry)
    }
}

struct TessellationShaders {
    control: Specialized,
    evaluation: Specialized,
    domain: Domain,
}

/// The stages before they are linked.
pub struct VertexShaders {
    topology: Topology,
    vertex: Specialized,
    tessellation: Option<TessellationShaders>,
    geometry: Option<Specialized>,
}

/// What `consumer` reads of all that `producer` writes.
fn between(producer: &Specialized, consumer: &Specialized) -> Output {
    let is_read = |key: &Key| consumer.shader().inputs.binary_search_by_key(key, |io| io.key).is_ok();
    Output { layout: Layout::new(keys(&producer.shader().outputs).filter(is_read)), clipping: None }
}

/// Those that the shader reads, from a binding that exists.
fn attributes_of(shader: &SpirvShader, state: &GraphicsState) -> Vec<VertexAttribute> {
    let is_read =
        |location| keys(&shader.inputs).any(|key| matches!(key, Key::Location(place) if place / 4 == location));
    let is_used = |it: &&VertexAttribute| is_read(it.location) && (it.binding as usize) < MAX_VERTEX_BUFFERS;
    state.attributes.iter().filter(is_used).copied().collect()
}

impl TessellationShaders {
    fn new(ingredients: &Ingredients) -> Option<TessellationShaders> {
        let control = ingredients.shader(ShaderStage::TessellationControl)?;
        let evaluation = ingredients.shader(ShaderStage::TessellationEvaluation)?;
        let domain = Domain::new([control.shader(), evaluation.shader()], ingredients.state.domain_origin_lower_left);
        Some(TessellationShaders { control, evaluation, domain })
    }

    fn link(self, input: Layout, control_points: u32, output: Output) -> Tessellation {
        let TessellationShaders { control, evaluation, domain } = self;
        let outputs = |per_patch: bool| {
            Layout::new(control.shader().outputs.iter().filter(|io| io.is_per_patch() == per_patch).map(|io| io.key))
        };
        let patch = PatchLayout { patch: outputs(true), vertex: outputs(false), vertices: domain.vertices };
        let triangles = domain.has_triangles();
        Tessellation {
            control: Routine::new(ControlKey { shader: control, input, control_points, output: patch.clone() }),
            evaluation: Routine::new(EvaluationKey { shader: evaluation, input: patch, triangles, output }),
            domain,
        }
    }
}

impl VertexShaders {
    pub fn new(ingredients: &Ingredients) -> Option<VertexShaders> {
        let vertex = ingredients.shader(ShaderStage::Vertex)?;
        let tessellation = TessellationShaders::new(ingredients);
        let geometry = ingredients.shader(ShaderStage::Geometry);
        let topology = Topology::new(ingredients.state, tessellation.is_some(), geometry.is_some());
        Some(VertexShaders { topology, vertex, tessellation, geometry })
    }

    fn before_geometry(&self) -> &Specialized {
        self.tessellation.as_ref().map_or(&self.vertex, |stages| &stages.evaluation)
    }

    fn corners_before_geometry(&self) -> usize {
        self.tessellation.as_ref().map_or(self.topology.corners(), |stages| stages.domain.corners())
    }

    pub fn last(&self) -> &SpirvShader {
        self.geometry.as_ref().unwrap_or(self.before_geometry()).shader()
    }

    /// Of each primitive that is rasterized.
    pub fn corners(&self) -> usize {
        match &self.geometry {
            Some(geometry) => GeometryKey::corners(geometry.shader()) as usize,
            None => self.corners_before_geometry(),
        }
    }

    /// Works backwards from `output`, which is what the last stage must write.
    pub fn link(mut self, state: &GraphicsState, mut output: Output) -> VertexStages {
        let geometry = self.geometry.take().map(|shader| {
            let input = between(self.before_geometry(), &shader);
            let vertices = self.corners_before_geometry() as u32;
            let own_output = std::mem::replace(&mut output, input);
            Routine::new(GeometryKey { shader, input: output.layout.clone(), vertices, output: own_output })
        });
        let tessellation = self.tessellation.map(|stages| {
            let own_output = std::mem::replace(&mut output, between(&self.vertex, &stages.control));
            stages.link(output.layout.clone(), self.topology.corners() as u32, own_output)
        });
        let vertex = Routine::new(VertexKey {
            attributes: attributes_of(self.vertex.shader(), state),
            shader: self.vertex,
            has_large_buffers: state.has_large_vertex_buffers,
            output,
        });
        VertexStages { topology: self.topology, vertex, tessellation, geometry }
    }
}
