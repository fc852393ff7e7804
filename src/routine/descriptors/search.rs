//! Looks at the bound descriptors for what a program's routines are specialised on.

use crate::abi::descriptor::{BufferDescriptor, ImageDescriptor, SamplerDescriptor};
use crate::resource::{Binding, Bindings, Heap, ImageParams, ResourceSource, SamplerParams, Span, residency};
use crate::routine::Program;
use crate::spirv::{Reach, ResourceKind};
use ash::vk::DescriptorType;
use smallvec::SmallVec;
use std::mem::offset_of;

/// Longer arrays are not searched for their parameters.
const MAX_SEARCHED: u32 = 64;
/// The most kinds of descriptor in one array, and pairs of them in one instruction, that get inlined code.
pub const MAX_KINDS: usize = 3;
/// The most bytes of a buffer that ordinary code reaches.
pub const MAX_SMALL_BUFFER: u32 = 1 << 31;

/// The distinct packed parameters of an array's valid descriptors. Without them, access takes the indirect path.
pub type Kinds = Option<SmallVec<[u64; MAX_KINDS]>>;

/// The descriptors of an array that is short enough to search.
#[derive(Clone, Copy)]
pub struct Elements {
    bytes: Span,
    first: u32,
    stride: u32,
    count: u32,
}

impl Elements {
    /// A resource's samplers, or else its images or buffers. Nothing, if they are many or cannot be known yet.
    #[inline]
    pub fn of(program: &Program, bindings: &Bindings, resource: usize, heap: Heap) -> Option<Elements> {
        let declared = &program.shader.resources[resource];
        let elements = match &program.sources[resource] {
            ResourceSource::Set(binding) if binding.is_open => return None,
            ResourceSource::Set(binding) => {
                let inside = if heap == Heap::Samplers { super::sampler_offset(*binding, declared.kind) } else { 0 };
                let bytes = bindings.set(declared.set as usize).descriptors;
                Elements { bytes, first: binding.offset + inside, stride: binding.stride, count: binding.count }
            }
            ResourceSource::Heap(descriptors) => {
                let array = descriptors.array(heap);
                let first = array.element_offset(0, |place| place.pushed_word(bindings))?;
                Elements { bytes: heap.bytes(bindings), first, stride: array.stride, count: declared.count? }
            }
            _ => Elements { bytes: Span::default(), first: 0, stride: 0, count: 0 },
        };
        (elements.count <= MAX_SEARCHED).then_some(elements)
    }

    /// One field of each element.
    pub fn fields<T: bytemuck::Pod>(self, field: usize) -> impl Iterator<Item = T> {
        (0..self.count).map(move |element| {
            let offset = self.first.wrapping_add(element.wrapping_mul(self.stride));
            self.bytes.read(offset as usize + field)
        })
    }
}

fn distinct(all: impl Iterator<Item = u64>) -> Kinds {
    let mut kinds = SmallVec::<[u64; MAX_KINDS]>::new();
    for bits in all {
        if let Err(place) = kinds.binary_search(&bits) {
            kinds.insert(place, bits);
        }
    }
    (kinds.len() <= MAX_KINDS).then_some(kinds)
}

fn image_kinds(program: &Program, bindings: &Bindings, resource: usize) -> Kinds {
    let images = Elements::of(program, bindings, resource, Heap::Resources)?;
    distinct(images.fields(offset_of!(ImageDescriptor, params)).filter(|&bits| ImageParams::unpack(bits).is_some()))
}

fn sampler_kinds(program: &Program, bindings: &Bindings, resource: usize) -> Kinds {
    if let ResourceSource::Heap(descriptors) = &program.sources[resource]
        && let Some(words) = descriptors.embedded_sampler
    {
        return distinct(std::iter::once(bytemuck::cast::<_, SamplerDescriptor>(words).params.into()));
    }
    let samplers = Elements::of(program, bindings, resource, Heap::Samplers)?;
    let all = samplers.fields::<u32>(offset_of!(SamplerDescriptor, params));
    distinct(all.filter(|&bits| SamplerParams::unpack(bits).is_some()).map(u64::from))
}

/// Of a resource's images, and of its samplers.
pub fn find_kinds(program: &Program, bindings: &Bindings, resource: usize) -> [Kinds; 2] {
    let kind = program.shader.resources[resource].kind;
    let has_images = matches!(kind, ResourceKind::Image | ResourceKind::SampledImage);
    let has_samplers = matches!(kind, ResourceKind::Sampler | ResourceKind::SampledImage);
    [
        if has_images { image_kinds(program, bindings, resource) } else { Some(SmallVec::new()) },
        if has_samplers { sampler_kinds(program, bindings, resource) } else { Some(SmallVec::new()) },
    ]
}

/// Whether `find_kinds` would give these. For a buffer, and for one valid descriptor in a set, that needs no search.
#[inline]
pub fn has_kinds(program: &Program, bindings: &Bindings, resource: usize, kinds: &[Kinds; 2]) -> bool {
    let declared = &program.shader.resources[resource];
    let is_same_as_lone = |binding: Binding| {
        let descriptors = bindings.set(declared.set as usize).descriptors;
        let image = binding.offset as usize + offset_of!(ImageDescriptor, params);
        let sampler = (binding.offset + super::sampler_offset(binding, declared.kind)) as usize;
        let has_image = |kind: u64| kind == descriptors.read::<u64>(image);
        let has_sampler =
            |kind: u64| kind == u64::from(descriptors.read::<u32>(sampler + offset_of!(SamplerDescriptor, params)));
        match (declared.kind, kinds.each_ref().map(Option::as_deref)) {
            (ResourceKind::Image, [Some(&[image]), _]) => has_image(image),
            (ResourceKind::Sampler, [_, Some(&[sampler])]) => has_sampler(sampler),
            (ResourceKind::SampledImage, [Some(&[image]), Some(&[sampler])]) => {
                has_image(image) && has_sampler(sampler)
            }
            _ => false,
        }
    };
    declared.kind == ResourceKind::Buffer
        || program.sources[resource].binding().is_some_and(|binding| binding.count == 1 && is_same_as_lone(binding))
        || *kinds == find_kinds(program, bindings, resource)
}

/// Whether `test` may hold for one of a resource's buffers.
fn may_have(program: &Program, bindings: &Bindings, resource: usize, test: fn(BufferDescriptor) -> bool) -> bool {
    match program.sources[resource] {
        _ if program.shader.resources[resource].kind != ResourceKind::Buffer => false,
        ResourceSource::Set(binding) if binding.kind == DescriptorType::INLINE_UNIFORM_BLOCK => false,
        ResourceSource::Address(_) => true,
        _ => Elements::of(program, bindings, resource, Heap::Resources).is_none_or(|all| all.fields(0).any(test)),
    }
}

#[inline]
pub fn find_reach(program: &Program, bindings: &Bindings) -> Reach {
    let any_buffer = |test| (0..program.sources.len()).any(|resource| may_have(program, bindings, resource, test));
    let mut reach = Reach::default();
    if crate::resource::has_large_buffers() {
        reach.by_descriptor = any_buffer(|buffer| buffer.size > MAX_SMALL_BUFFER);
        reach.by_address = program.shader.uses_device_addresses;
    }
    if crate::resource::has_sparse_buffers() && program.shader.has_side_effects {
        reach.holes = program.shader.uses_device_addresses || any_buffer(|buffer| residency::is_sparse(buffer.address));
    }
    reach
}
