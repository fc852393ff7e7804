//! Shader stages and bind points, and all that follows from which one a shader has.
//!
//! A new stage is a variant and a row in `ShaderStage::row`. A new bind point is a variant and a row in `BindPoint::row`.

use ash::vk::{PipelineBindPoint, ShaderStageFlags};
use rspirv::spirv::ExecutionModel;
use std::ops::{Index, IndexMut};
use strum::VariantArray;

/// The graphics stages come in the order in which they run.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, VariantArray)]
pub enum ShaderStage {
    Vertex,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Task,
    Mesh,
    Fragment,
    Compute,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

struct StageRow {
    flag: ShaderStageFlags,
    model: ExecutionModel,
    /// The logical OR of the constants below.
    traits: u32,
}

/// Its invocations form workgroups, with shared memory and barriers.
const WORKGROUPS: u32 = 1;
/// Its inputs are arrays with an element for each vertex.
const ARRAYED_INPUTS: u32 = 2;
/// Its outputs are such arrays, which all invocations share.
const SHARED_OUTPUTS: u32 = 4;

impl ShaderStage {
    pub const GRAPHICS: [ShaderStage; 7] = [
        ShaderStage::Vertex,
        ShaderStage::TessellationControl,
        ShaderStage::TessellationEvaluation,
        ShaderStage::Geometry,
        ShaderStage::Task,
        ShaderStage::Mesh,
        ShaderStage::Fragment,
    ];

    pub const RAY_TRACING: [ShaderStage; 6] = [
        ShaderStage::RayGeneration,
        ShaderStage::Intersection,
        ShaderStage::AnyHit,
        ShaderStage::ClosestHit,
        ShaderStage::Miss,
        ShaderStage::Callable,
    ];

    #[inline]
    const fn row(self) -> StageRow {
        use {ExecutionModel as Model, ShaderStage::*, ShaderStageFlags as Flag};
        let (flag, model, traits) = match self {
            Vertex => (Flag::VERTEX, Model::Vertex, 0),
            TessellationControl => {
                (Flag::TESSELLATION_CONTROL, Model::TessellationControl, ARRAYED_INPUTS | SHARED_OUTPUTS)
            }
            TessellationEvaluation => (Flag::TESSELLATION_EVALUATION, Model::TessellationEvaluation, ARRAYED_INPUTS),
            Geometry => (Flag::GEOMETRY, Model::Geometry, ARRAYED_INPUTS),
            Task => (Flag::TASK_EXT, Model::TaskEXT, WORKGROUPS),
            Mesh => (Flag::MESH_EXT, Model::MeshEXT, WORKGROUPS | SHARED_OUTPUTS),
            Fragment => (Flag::FRAGMENT, Model::Fragment, 0),
            Compute => (Flag::COMPUTE, Model::GLCompute, WORKGROUPS),
            RayGeneration => (Flag::RAYGEN_KHR, Model::RayGenerationKHR, 0),
            Intersection => (Flag::INTERSECTION_KHR, Model::IntersectionKHR, 0),
            AnyHit => (Flag::ANY_HIT_KHR, Model::AnyHitKHR, 0),
            ClosestHit => (Flag::CLOSEST_HIT_KHR, Model::ClosestHitKHR, 0),
            Miss => (Flag::MISS_KHR, Model::MissKHR, 0),
            Callable => (Flag::CALLABLE_KHR, Model::CallableKHR, 0),
        };
        StageRow { flag, model, traits }
    }

    /// Nothing, unless `flag` is exactly one stage that the driver has.
    pub fn from_flag(flag: ShaderStageFlags) -> Option<ShaderStage> {
        ShaderStage::VARIANTS.iter().copied().find(|stage| stage.flag() == flag)
    }

    pub const fn flag(self) -> ShaderStageFlags {
        self.row().flag
    }

    pub fn model(self) -> ExecutionModel {
        self.row().model
    }

    pub fn bind_point(self) -> BindPoint {
        BindPoint::of_stages(self.flag()).next().expect("every stage is in the row of a bind point")
    }

    pub fn has_workgroups(self) -> bool {
        self.row().traits & WORKGROUPS != 0
    }

    pub fn has_arrayed_inputs(self) -> bool {
        self.row().traits & ARRAYED_INPUTS != 0
    }

    pub fn shares_outputs(self) -> bool {
        self.row().traits & SHARED_OUTPUTS != 0
    }
}

/// Each bind point has its own pipeline, descriptors and push constants.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, VariantArray)]
pub enum BindPoint {
    #[default]
    Graphics,
    Compute,
    RayTracing,
}

impl BindPoint {
    /// Its name in Vulkan, and its stages.
    #[inline]
    const fn row(self) -> (PipelineBindPoint, &'static [ShaderStage]) {
        match self {
            BindPoint::Graphics => (PipelineBindPoint::GRAPHICS, &ShaderStage::GRAPHICS),
            BindPoint::Compute => (PipelineBindPoint::COMPUTE, &[ShaderStage::Compute]),
            BindPoint::RayTracing => (PipelineBindPoint::RAY_TRACING_KHR, &ShaderStage::RAY_TRACING),
        }
    }

    /// The bind points that have any of these stages.
    #[inline]
    pub fn of_stages(flags: ShaderStageFlags) -> impl Iterator<Item = BindPoint> {
        BindPoint::VARIANTS.iter().copied().filter(move |point| point.flags().intersects(flags))
    }

    #[inline]
    pub fn stages(self) -> &'static [ShaderStage] {
        self.row().1
    }

    #[inline]
    pub fn flags(self) -> ShaderStageFlags {
        self.stages().iter().fold(ShaderStageFlags::empty(), |flags, stage| flags | stage.flag())
    }
}

/// One that the driver does not have counts as graphics.
impl From<PipelineBindPoint> for BindPoint {
    #[inline]
    fn from(name: PipelineBindPoint) -> BindPoint {
        BindPoint::VARIANTS.iter().copied().find(|point| point.row().0 == name).unwrap_or_default()
    }
}

macro_rules! array_by_variant {
    ($(#[$doc:meta])* $name:ident, $key:ident) => {
        $(#[$doc])*
        #[derive(Clone, Default)]
        pub struct $name<T>(pub [T; $key::VARIANTS.len()]);

        impl<T> Index<$key> for $name<T> {
            type Output = T;

            #[inline]
            fn index(&self, key: $key) -> &T {
                &self.0[key as usize]
            }
        }

        impl<T> IndexMut<$key> for $name<T> {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut T {
                &mut self.0[key as usize]
            }
        }
    };
}

array_by_variant!(
    /// One value for each stage.
    PerStage,
    ShaderStage
);
array_by_variant!(
    /// One value for each bind point.
    PerBindPoint,
    BindPoint
);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stage_has_a_flag_of_its_own_and_one_bind_point() {
        for &stage in ShaderStage::VARIANTS {
            assert_eq!(ShaderStage::from_flag(stage.flag()), Some(stage));
            assert_eq!(BindPoint::of_stages(stage.flag()).count(), 1, "{stage:?}");
        }
        assert_eq!(ShaderStage::from_flag(ShaderStageFlags::ALL_GRAPHICS), None);
    }
}
