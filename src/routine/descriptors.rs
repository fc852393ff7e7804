//! A program specialised on the parameters of its bound descriptors, and the code that reads those descriptors.

use super::image::{self, Texture};
use super::mixes::Trial;
use super::{Binding, Bindings, BoundSet, PUSH_CONSTANT_BYTES, Program, WorkerContext, arguments, hash};
use crate::abi::descriptor::{BufferDescriptor, COMBINED_SAMPLER_OFFSET, ImageDescriptor, SamplerDescriptor};
use crate::ir::memory::Bounded;
use crate::ir::wide::Long;
use crate::ir::{self, Bool, Int, Param, Ptr, Stability, Value, Word};
use crate::resource::{ImageParams, SamplerParams, Span};
use crate::resource::{descriptor, residency};
use crate::settings::{Checks, SETTINGS};
use crate::spirv::{self, Descriptor, ImageAccess, Invocation, Outcome, Reach, ResourceKind, Resources, Stage};
use ash::vk::DescriptorType;
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};
use std::mem::offset_of;
use std::sync::Arc;

/// Longer arrays are not searched for their parameters.
const MAX_SEARCHED: u32 = 64;
/// The most kinds of descriptor in one array, and pairs of them in one instruction, that get inlined code.
const MAX_KINDS: usize = 3;

/// The distinct packed parameters of an array's valid descriptors. Without them, access takes the indirect path.
type Kinds = Option<SmallVec<[u64; MAX_KINDS]>>;

/// The most bytes of a buffer that ordinary code reaches.
const MAX_SMALL_BUFFER: u32 = 1 << 31;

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
    if binding.kind == DescriptorType::COMBINED_IMAGE_SAMPLER || kind == ResourceKind::SampledImage {
        COMBINED_SAMPLER_OFFSET
    } else {
        0
    }
}

fn find_kinds(program: &Program, bindings: &Bindings, resource: usize) -> [Kinds; 2] {
    let (spirv::Resource { set, kind, .. }, none) = (program.shader.resources[resource], || Some(SmallVec::new()));
    let Some(binding) = program.bindings[resource].filter(|_| kind.has_parameters()) else {
        return [none(), none()];
    };
    if binding.is_open || binding.count > MAX_SEARCHED {
        return [None, None];
    }
    let (bytes, stride) = (bindings.sets[set as usize].descriptors, binding.stride);
    let search = |read: &dyn Fn(usize) -> Option<u64>| {
        let mut kinds = SmallVec::<[u64; MAX_KINDS]>::new();
        for bits in (0..binding.count).filter_map(|element| read((binding.offset + element * stride) as usize)) {
            if let Err(place) = kinds.binary_search(&bits) {
                kinds.insert(place, bits);
            }
        }
        Some(kinds).filter(|kinds| kinds.len() <= MAX_KINDS)
    };
    let image = |at| {
        Some(bytes.read(at + offset_of!(ImageDescriptor, params))).filter(|&bits| ImageParams::unpack(bits).is_some())
    };
    let sampler = |at| {
        let bits = bytes.read(at + sampler_offset(binding, kind) as usize + offset_of!(SamplerDescriptor, params));
        SamplerParams::unpack(bits).map(|_| bits.into())
    };
    [
        if kind == ResourceKind::Sampler { none() } else { search(&image) },
        if kind == ResourceKind::Image { none() } else { search(&sampler) },
    ]
}

/// Whether a resource may have a buffer that passes a test.
fn may_have(program: &Program, bindings: &Bindings, resource: usize, test: fn(BufferDescriptor) -> bool) -> bool {
    let spirv::Resource { set, kind, .. } = program.shader.resources[resource];
    let Some(binding) = program.bindings[resource] else { return false };
    if kind != ResourceKind::Buffer || binding.kind == DescriptorType::INLINE_UNIFORM_BLOCK {
        return false;
    }
    let bytes = bindings.sets[set as usize].descriptors;
    let descriptor = |element| bytes.read::<BufferDescriptor>((binding.offset + element * binding.stride) as usize);
    binding.is_open || binding.count > MAX_SEARCHED || (0..binding.count).any(|element| test(descriptor(element)))
}

fn find_reach(program: &Program, bindings: &Bindings) -> Reach {
    let any_buffer = |test| (0..program.bindings.len()).any(|resource| may_have(program, bindings, resource, test));
    let mut reach = Reach::default();
    if crate::resource::has_large_buffers() {
        reach.by_descriptor = any_buffer(|buffer| buffer.size > MAX_SMALL_BUFFER);
        reach.by_address = program.shader.uses_device_addresses;
    }
    if crate::resource::has_sparse_buffers() && program.shader.has_side_effects {
        reach.holes_by_descriptor = any_buffer(|buffer| residency::is_sparse(buffer.address));
        reach.holes_by_address = program.shader.uses_device_addresses;
    }
    reach
}

impl Specialized {
    pub fn new(program: &Arc<Program>, bindings: &Bindings) -> Specialized {
        let kinds: Vec<_> =
            (0..program.bindings.len()).map(|resource| find_kinds(program, bindings, resource)).collect();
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

    /// Whether `new` would give the same for these bindings.
    pub fn fits(&self, bindings: &Bindings) -> bool {
        let is_bound =
            |(resource, kinds): (usize, &[Kinds; 2])| *kinds == find_kinds(&self.program, bindings, resource);
        self.kinds.iter().enumerate().all(is_bound)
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

    /// One of the spans of a resource's set.
    fn span(&self, resource: usize, field: usize) -> Bounded {
        let at =
            offset_of!(Bindings, sets) + self.shader().resources[resource].set as usize * size_of::<BoundSet>() + field;
        let bindings = arguments().pointer(0).constants();
        Bounded { memory: bindings.pointer(at).constants(), size: bindings.field(at + Span::LENGTH_OFFSET) }
    }

    /// The set, and the offset of an element in it. An index out of range leads outside the set.
    fn locate(&self, Descriptor { resource, index }: Descriptor, binding: Binding) -> (Bounded, Int) {
        let offset = index * binding.stride + binding.offset;
        let in_range = index.below(binding.count.min(1 << 25));
        (self.span(resource, offset_of!(BoundSet, descriptors)), in_range.select(offset, i32::MAX.into()))
    }

    /// The address of an image's or a sampler's descriptor, or of a null one.
    fn address(&self, descriptor: Descriptor, is_sampler: bool) -> Ptr {
        let Some(binding) = self.program.bindings[descriptor.resource] else { return Ptr::zeros() };
        let (set, offset) = self.locate(descriptor, binding);
        let offset = offset
            + if is_sampler { sampler_offset(binding, self.shader().resources[descriptor.resource].kind) } else { 0 };
        set.contains(offset, size_of::<ImageDescriptor>() as u32).select(set.memory.base + offset, Ptr::zeros())
    }

    /// Runs an image instruction on descriptors with uniform indices.
    fn access(
        &self,
        access: &ImageAccess,
        image: Descriptor,
        sampler: Option<Descriptor>,
        stability: Stability,
    ) -> Vec<Value> {
        let addresses =
            (self.address(image, false), sampler.map_or(Ptr::zeros(), |sampler| self.address(sampler, true)));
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
            at.index.constant() == Some(0)
                && self.program.bindings[at.resource].is_some_and(|binding| binding.count == 1)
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
    fn buffer(&self, descriptor: Descriptor) -> [Int; 3] {
        let Some(binding) = self.program.bindings[descriptor.resource] else { return [0.into(); 3] };
        let (set, offset) = self.locate(descriptor, binding);
        if binding.kind == DescriptorType::INLINE_UNIFORM_BLOCK {
            let [low, high] = (set.memory.base + offset).words();
            return [low, high, (set.size.umax(offset) - offset).umin(binding.count)];
        }
        let size = size_of::<BufferDescriptor>() as u32;
        let [low, high, size] = if offset.is_uniform() {
            let at = set.contains(offset, size).select(set.memory.base + offset, Ptr::zeros()).constants();
            let [low, high] = at.pointer(offset_of!(BufferDescriptor, address)).words();
            [low, high, at.field(offset_of!(BufferDescriptor, size))]
        } else {
            let words = set.load(offset, size);
            std::array::from_fn(|word| Int(words[word]))
        };
        // A descriptor that was written after the routine was chosen must not lead it astray.
        let size = if self.reach.by_descriptor { size } else { size.umin(MAX_SMALL_BUFFER) };
        if !descriptor::is_dynamic(binding.kind) {
            return [low, high, size];
        }
        let offsets = self.span(descriptor.resource, offset_of!(BoundSet, dynamic_offsets));
        let address = Long { low, high }
            + Long::unsigned(Int(offsets.load((descriptor.index + binding.first_dynamic) * 4, 4)[0]));
        [address.low, address.high, size]
    }

    fn reach(&self) -> Reach {
        self.reach
    }

    fn push_constants(&self) -> (Ptr, u32) {
        (arguments().pointer(0) + offset_of!(Bindings, push_constants) as u32, PUSH_CONSTANT_BYTES as u32)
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
        let indices = [image.index, sampler.map_or(image.index, |sampler| sampler.index)];
        let words = ir::in_turns(&indices, access.mask, 4, |indices, mask| {
            let sampler = sampler.map(|sampler| Descriptor { index: indices[1], ..sampler });
            self.access(&ImageAccess { mask, ..*access }, Descriptor { index: indices[0], ..image }, sampler, stability)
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
