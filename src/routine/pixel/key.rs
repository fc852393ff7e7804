//! All that changes the code of a pixel routine, and what follows from it.

use super::blend::ColorTarget;
use super::depth_stencil::{DepthState, StencilState};
use super::size::FragmentSize;
use super::{Planes, SamplePositions};
use crate::format::Kind;
use crate::routine::coverage::Conservative;
use crate::routine::stages::Layout;
use crate::routine::{Specialized, gains_by_pairs};
use crate::spirv::{BuiltIn, ExecutionMode, SpirvShader};
use ash::vk::CompareOp;

#[derive(Clone, Hash)]
pub struct PixelKey {
    pub shader: Option<Specialized>,
    /// Of the vertex records.
    pub layout: Layout,
    /// Whether the routine takes blocks of one triangle, and not groups of quads.
    pub blocks: bool,
    /// Whether it takes two blocks at a time.
    pub is_paired: bool,
    /// If it is more than a pixel, each entry of the list is a group of quads for each of its parts.
    pub size: FragmentSize,
    pub samples: u32,
    pub positions: SamplePositions,
    pub sample_mask: u32,
    pub conservative: Option<Conservative>,
    /// Whether the shader runs for each sample.
    pub per_sample: bool,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    /// Whether the triangles are those of stippled lines, and of smooth ones.
    pub stipples: bool,
    pub smooths: bool,
    /// Whether triangles choose their viewport.
    pub has_viewports: bool,
    pub has_depth_bias: bool,
    pub is_multiview: bool,
    /// Whether a query needs `PixelCounts`.
    pub counts: bool,
    pub depth: Option<DepthState>,
    pub stencil: Option<StencilState>,
    pub colors: Vec<ColorTarget>,
    /// The input attachments that are read from the tile, by their indices.
    pub fetched: Vec<(Option<u32>, Planes)>,
}

impl PixelKey {
    /// Whether there is a shader, and it passes a test.
    pub(super) fn has(&self, test: impl FnOnce(&SpirvShader) -> bool) -> bool {
        self.shader.as_ref().map(Specialized::shader).is_some_and(test)
    }

    pub(super) fn has_mode(&self, mode: ExecutionMode) -> bool {
        self.has(|shader| shader.has_mode(mode))
    }

    pub fn uses_subgroups(&self) -> bool {
        self.has(|shader| shader.uses_subgroups)
    }

    /// Whether the shader takes long enough for it to pay to spare it fragments, or empty lanes.
    pub fn is_costly(&self) -> bool {
        const COSTLY_OPERATIONS: usize = 200;
        self.has(|shader| shader.cost >= COSTLY_OPERATIONS)
    }

    /// Whether twice the usual lanes would be faster, and nothing can show that they run together.
    pub fn can_pair(&self) -> bool {
        gains_by_pairs(self.shader.as_ref().map(Specialized::shader))
            && !self.has(|shader| shader.uses_subgroups || shader.has_side_effects)
    }

    /// Whether the routine's turns may be strands: a fragment reads nothing that an earlier one writes at a later step.
    pub(super) fn can_overlap(&self) -> bool {
        let can_come_to_pass = self
            .depth
            .is_some_and(|depth| depth.writes && (depth.tests_bounds || depth.compare == CompareOp::NOT_EQUAL));
        let tests_twice = !self.can_test_first() && self.ignores_hidden_fragments();
        self.fetched.is_empty() && !(tests_twice && can_come_to_pass) && !self.has(|shader| !shader.is_pure())
    }

    /// Whether every sample that rasterization covers reaches the tests.
    fn keeps_all_samples(&self) -> bool {
        self.can_test_first() && !self.stipples && self.sample_mask.count_ones() == self.samples
    }

    /// The attachments in which every covered sample gets a value that owes nothing to the old one.
    pub fn replaced_planes(&self) -> impl Iterator<Item = Planes> {
        let always_passes = self.depth.is_none_or(|depth| depth.compare == CompareOp::ALWAYS && !depth.tests_bounds);
        let replaces = always_passes && self.stencil.is_none() && self.fetched.is_empty() && self.keeps_all_samples();
        let colors = self.colors.iter().filter(|target| target.is_opaque()).map(|target| target.planes);
        let depth = self.depth.filter(|depth| depth.writes).map(|depth| depth.planes);
        colors.chain(depth).filter(move |_| replaces)
    }

    /// Whether a fragment whose interpolated depth fails the test has no effect.
    pub fn ignores_hidden_fragments(&self) -> bool {
        !self.shades_hidden_fragments() && self.stencil.is_none()
    }

    /// Whether the shader has to run for fragments that would fail the tests as they are.
    pub(super) fn shades_hidden_fragments(&self) -> bool {
        self.has(|shader| {
            shader.has_side_effects || shader.writes(BuiltIn::FragDepth) || shader.writes(BuiltIn::FragStencilRefEXT)
        })
    }

    /// Whether nothing shows if the tests are done before the shader runs.
    pub(super) fn can_test_first(&self) -> bool {
        let drops_samples =
            self.alpha_to_coverage || self.has(|shader| shader.discards || shader.writes(BuiltIn::SampleMask));
        let reads_depth_or_stencil =
            self.fetched.iter().any(|(_, planes)| matches!(planes.format.kind, Kind::DepthStencil { .. }));
        !self.shades_hidden_fragments() && !drops_samples && !reads_depth_or_stencil
    }

    /// If the nearest fragment at a sample leaves no trace of the others: the routine that only hides them.
    pub fn occluder(&self) -> Option<PixelKey> {
        let depth = self.depth?;
        let compare = if depth.grows_with_distance()? { CompareOp::LESS } else { CompareOp::GREATER };
        let only_keeps_nearest = depth.writes && !depth.tests_bounds && self.stencil.is_none();
        let is_opaque = self.colors.iter().all(ColorTarget::is_opaque) && self.can_test_first() && !self.stipples;
        let sees_others = self.counts
            || self.has(|shader| shader.reads_attachments || shader.uses_subgroups)
            || self.has_mode(ExecutionMode::PostDepthCoverage);
        if !only_keeps_nearest || !is_opaque || sees_others {
            return None;
        }
        Some(PixelKey {
            shader: None,
            layout: Layout::default(),
            per_sample: false,
            depth: Some(DepthState { compare, occludes: true, ..depth }),
            colors: Vec::new(),
            fetched: Vec::new(),
            ..*self
        })
    }
}
