//! A program specialised on the parameters of its bound descriptors, and the code that reads those descriptors.

mod accesses;
mod locate;
mod search;

use super::image::{self, Texture};
use super::mixes::Trial;
use super::{Binding, Bindings, PUSH_CONSTANT_BYTES, Program, WorkerContext, arguments, hash};
use crate::abi::descriptor::{COMBINED_SAMPLER_OFFSET, ImageDescriptor, SamplerDescriptor};
use crate::ir::memory::Bounded;
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Int, Param, Ptr, Stability, Value, Word};
use crate::resource::{Heap, ResourceSource};
use crate::settings::{Checks, SETTINGS};
use crate::spirv::{self, Descriptor, ImageAccess, Invocation, Outcome, Reach, ResourceKind, Resources, Stage};
use ash::vk::DescriptorType;
use locate::Askers;
use search::{Kinds, MAX_KINDS, MAX_SMALL_BUFFER, find_kinds, find_reach, has_kinds};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::mem::offset_of;
use std::sync::Arc;

#[derive(Clone)]
pub struct Specialized {
    pub program: Arc<Program>,
    /// The mix that is bound. For each resource: of its images, and of its samplers.
    kinds: Vec<[Kinds; 2]>,
    /// While there is one, the code is the same for every mix.
    trial: Option<Arc<Trial>>,
    reach: Reach,
    /// Whether the routine polls for being called off.
    polls: bool,
    /// The sanitizer's checks that it has.
    checks: Checks,
}

impl Hash for Specialized {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Specialized { program, kinds, trial, reach, polls, checks } = self;
        (program, trial.is_none().then_some(kinds), reach, polls, checks).hash(hasher);
    }
}

/// Where a binding's elements have their sampler.
fn sampler_offset(binding: Binding, kind: ResourceKind) -> u32 {
    let is_combined = binding.kind == DescriptorType::COMBINED_IMAGE_SAMPLER || kind == ResourceKind::SampledImage;
    if is_combined { COMBINED_SAMPLER_OFFSET } else { 0 }
}

impl Specialized {
    pub fn new(program: &Arc<Program>, bindings: &Bindings) -> Specialized {
        let kinds: Vec<_> =
            (0..program.sources.len()).map(|resource| find_kinds(program, bindings, resource)).collect();
        let has_inlined_images = kinds.iter().flatten().flatten().any(|kinds| !kinds.is_empty());
        let trial = has_inlined_images.then(|| program.mixes.trial(hash(&kinds), program.shader.cost)).flatten();
        Specialized {
            program: program.clone(),
            kinds,
            trial,
            reach: find_reach(program, bindings),
            polls: SETTINGS.timeout.is_some(),
            checks: SETTINGS.checks,
        }
    }

    /// The form that takes the indirect path for every image, without any of the settings' checks.
    pub fn for_any_bindings(program: &Arc<Program>) -> Specialized {
        let kinds = vec![[None, None]; program.sources.len()];
        Specialized {
            program: program.clone(),
            kinds,
            trial: None,
            reach: Reach::default(),
            polls: false,
            checks: Checks::default(),
        }
    }

    /// Whether `new` would give the same for these bindings.
    pub fn fits(&self, bindings: &Bindings) -> bool {
        self.kinds.iter().enumerate().all(|(resource, kinds)| has_kinds(&self.program, bindings, resource, kinds))
            && self.reach == find_reach(&self.program, bindings)
            && self.trial.as_ref().is_none_or(|trial| !trial.is_over())
    }

    /// Notes image instructions that took the indirect path.
    pub fn charge(&self, accesses: u64) {
        if let Some(trial) = &self.trial {
            trial.charge(accesses);
        }
    }

    /// Notes that this many chunks are about to run. Gives the form with inlined images, if the mix has now earned it.
    pub fn foresee(&self, chunks: u64) -> Option<Specialized> {
        self.charge(chunks);
        self.trial.as_ref().filter(|trial| trial.is_over()).map(|_| Specialized { trial: None, ..self.clone() })
    }

    pub fn shader(&self) -> &spirv::SpirvShader {
        &self.program.shader
    }

    pub(super) fn emit(&self, stage: &mut dyn Stage, mask: Bool, helpers: Bool) -> Outcome {
        spirv::emit(self.shader(), self, stage, Invocation { mask, helpers })
    }

    /// Runs an image instruction on descriptors with uniform indices.
    fn access(
        &self,
        access: &ImageAccess,
        image: Descriptor,
        sampler: Option<Descriptor>,
        record: Int,
        stability: Stability,
    ) -> Vec<Value> {
        let askers = Askers { mask: access.mask, record };
        let addresses = (
            self.descriptor_address(image, Heap::Resources, askers),
            sampler.map_or(Ptr::zeros(), |sampler| self.descriptor_address(sampler, Heap::Samplers, askers)),
        );
        let samplers =
            sampler.map_or(Some(SmallVec::from_slice(&[0])), |sampler| self.kinds[sampler.resource][1].clone());
        let kinds = self.kinds[image.resource][0]
            .as_ref()
            .zip(samplers)
            .filter(|(images, samplers)| self.trial.is_none() && images.len() * samplers.len() <= MAX_KINDS);
        let Some((images, samplers)) = kinds else { return image::shared::call(access, addresses.0, addresses.1) };
        let pairs: Vec<(u64, u32)> =
            images.iter().flat_map(|&image| samplers.iter().map(move |&sampler| (image, sampler as u32))).collect();

        // The key says what a lone descriptor is. Which kind an element of an array has shows only at run time.
        let is_lone = |at: Descriptor| {
            let count = match self.program.sources[at.resource] {
                ResourceSource::Set(binding) => Some(binding.count),
                _ => self.shader().resources[at.resource].count,
            };
            at.index.constant() == Some(0) && count == Some(1)
        };
        let is_certain = is_lone(image) && sampler.is_none_or(is_lone);
        let stability = if is_certain { stability } else { Stability::ReadOnly };
        let matches = |(image, sampler): (u64, u32)| {
            let [low, high] =
                [0, 4].map(|word| addresses.0.constants().field(offset_of!(ImageDescriptor, params) + word));
            let same_sampler = addresses.1.constants().field::<Int>(offset_of!(SamplerDescriptor, params)).eq(sampler);
            (Long { low, high }.eq(image.into()) & same_sampler) | is_certain
        };
        let run = |(image, sampler): (u64, u32)| {
            Texture::new(addresses, image, sampler, stability)
                .map_or_else(image::null, |texture| texture.access(access))
        };
        first_match(&pairs, &matches, &run)
    }
}

fn first_match<T: Copy>(choices: &[T], matches: &dyn Fn(T) -> Bool, run: &dyn Fn(T) -> Vec<Value>) -> Vec<Value> {
    let Some((&first, rest)) = choices.split_first() else { return image::null() };
    ir::choose(matches(first), || run(first), || first_match(rest, matches, run))
}

impl Resources for Specialized {
    fn buffer(&self, descriptor: Descriptor, mask: Bool) -> [Int; 3] {
        let [low, high, size] = self.find_buffer(descriptor, self.askers(mask, &[descriptor]));
        // A descriptor that was written after the routine was chosen must not lead it astray.
        [low, high, if self.reach.by_descriptor { size } else { size.umin(MAX_SMALL_BUFFER) }]
    }

    fn is_unbounded(&self, resource: usize) -> bool {
        matches!(self.program.sources[resource], ResourceSource::Address(_))
    }

    fn heap(&self, heap: Heap) -> Bounded {
        locate::heap_bytes(heap)
    }

    fn vector_lanes(&self) -> usize {
        if crate::jit::backend().has_room_for_pairs() { 16 } else { 8 }
    }

    fn reach(&self) -> Reach {
        self.reach
    }

    fn push_constants(&self) -> (Ptr, u32) {
        (locate::push_data().memory.base, PUSH_CONSTANT_BYTES as u32)
    }

    fn workgroup_memory(&self) -> Ptr {
        if self.shader().stage.has_workgroups() {
            arguments().pointer(offset_of!(crate::abi::compute::ComputeArguments, shared))
        } else {
            Ptr::param(Param::Locals) + ir::reserve_local(self.shader().workgroup_bytes)
        }
    }

    fn image(
        &self,
        access: &ImageAccess,
        image: Descriptor,
        sampler: Option<Descriptor>,
        stability: Stability,
    ) -> [Value; 4] {
        let other = sampler.unwrap_or(image);
        let indices = [image.index, other.index, self.askers(access.mask, &[image, other]).record];
        let words = ir::in_turns(&indices, access.mask, 4, |indices, mask| {
            let sampler = sampler.map(|sampler| Descriptor { index: indices[1], ..sampler });
            self.access(
                &ImageAccess { mask, ..*access },
                Descriptor { index: indices[0], ..image },
                sampler,
                indices[2],
                stability,
            )
        });
        std::array::from_fn(|word| words[word])
    }

    fn checks(&self) -> Checks {
        self.checks
    }

    fn counters(&self) -> Option<Ptr> {
        Some(Ptr::param(Param::Context).constants().pointer(offset_of!(WorkerContext, counters)))
    }

    fn is_cancelled(&self) -> Option<Bool> {
        let flag = || {
            Ptr::param(Param::Context)
                .constants()
                .pointer(offset_of!(WorkerContext, cancelled))
                .mutable()
                .word::<Int>(0)
        };
        self.polls.then(|| flag().ne(0))
    }
}
