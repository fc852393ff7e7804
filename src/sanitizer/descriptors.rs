//! Descriptors that are out of range, unwritten, destroyed or of the wrong type.

use super::{Kind, Raised};
use crate::abi::descriptor::{BufferDescriptor, COMBINED_SAMPLER_OFFSET, ImageDescriptor, SamplerDescriptor};
use crate::resource::{DataPlace, DataRegion, Heap, HeapArray, HeapDescriptors, ResourceSource, SamplerParams, Span};
use crate::sanitizer::live::{LIVE, Live, Stamp};
use crate::spirv::HeapPlace;
use crate::spirv::event::Usage;
use ash::vk::DescriptorType as Type;

enum Fault {
    NotInLayout,
    NoSet,
    /// With the offset, and the size of the heap.
    OutsideHeap(u32, usize),
    /// With the number of elements that there are.
    OutOfRange(u32),
    Unwritten,
    Declared(Type),
    Written(Type),
    Dead(u32, &'static str),
    DeadSampler,
}

/// The types that serve a usage, the plain one first.
fn types(usage: Usage) -> &'static [Type] {
    match usage {
        Usage::UniformBuffer => &[Type::UNIFORM_BUFFER, Type::UNIFORM_BUFFER_DYNAMIC, Type::INLINE_UNIFORM_BLOCK],
        Usage::StorageBuffer => &[Type::STORAGE_BUFFER, Type::STORAGE_BUFFER_DYNAMIC],
        Usage::Sampler => &[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER],
        Usage::SampledImage => &[Type::SAMPLED_IMAGE, Type::COMBINED_IMAGE_SAMPLER],
        Usage::StorageImage => &[Type::STORAGE_IMAGE],
        Usage::UniformTexelBuffer => &[Type::UNIFORM_TEXEL_BUFFER],
        Usage::StorageTexelBuffer => &[Type::STORAGE_TEXEL_BUFFER],
        Usage::InputAttachment => &[Type::INPUT_ATTACHMENT],
        Usage::AccelerationStructure => &[Type::ACCELERATION_STRUCTURE_KHR],
    }
}

/// The type that the layout gives an element, and its bytes.
fn locate(raised: &Raised, resource: usize, index: u32) -> Result<(Type, Span), Fault> {
    let binding = raised.sources[resource].binding().ok_or(Fault::NotInLayout)?;
    let set = raised.bindings.set(raised.shader.resources[resource].set as usize).descriptors;
    let size = u64::from(binding.stride);
    let bytes = set.from(binding.offset.into());
    let count = u64::from(binding.count).min(bytes.len() as u64 / size) as u32;
    match index {
        _ if set.len() == 0 => Err(Fault::NoSet),
        _ if index >= count => Err(Fault::OutOfRange(count)),
        _ => Ok((binding.kind, bytes.slice(u64::from(index) * size, size))),
    }
}

/// The bytes from an element of a heap on, unless its index lies where the sanitizer cannot read it.
fn locate_in_heap(
    raised: &Raised,
    live: &Live,
    heap: Heap,
    array: HeapArray,
    index: u32,
) -> Option<Result<Span, Fault>> {
    let offset = array.element_offset(index, |place| read_index(raised, live, place))?;
    let whole = heap.bytes(raised.bindings);
    let bytes = whole.slice(offset.into(), size_of::<ImageDescriptor>() as u64);
    let is_inside = bytes.len() >= size_of::<BufferDescriptor>();
    Some(if is_inside { Ok(bytes) } else { Err(Fault::OutsideHeap(offset, whole.len())) })
}

fn read_index(raised: &Raised, live: &Live, place: DataPlace) -> Option<u32> {
    let DataRegion::Indirect { push_offset } = place.region else { return place.pushed_word(raised.bindings) };
    let address = u64::from_ne_bytes(raised.bindings.pushed(push_offset)?).checked_add(place.offset.into())?;
    let size = size_of::<u32>() as u64;
    live.buffer_at(address, size)?;
    // SAFETY: a live buffer has these bytes, and `live` is locked.
    Some(unsafe { Span::at_address(address, size) }.read(0))
}

/// A heap has no types, and its samplers belong to no object.
fn diagnose_in_heap(
    raised: &Raised,
    live: &Live,
    source: &HeapDescriptors,
    usage: Usage,
    index: u32,
) -> Result<(), Fault> {
    let heap = if usage == Usage::Sampler { Heap::Samplers } else { Heap::Resources };
    if heap == Heap::Samplers && source.embedded_sampler.is_some() {
        return Ok(());
    }
    let Some(bytes) = locate_in_heap(raised, live, heap, source.array(heap), index).transpose()? else { return Ok(()) };
    if heap == Heap::Samplers {
        return SamplerParams::unpack(bytes.read::<SamplerDescriptor>(0).params).map(drop).ok_or(Fault::Unwritten);
    }
    let stamp = Stamp::read(bytes, Stamp::IN_BUFFER).filter(|stamp| types(usage).contains(&stamp.kind));
    match stamp.or_else(|| Stamp::read(bytes, Stamp::IN_IMAGE)).or_else(|| Stamp::read(bytes, Stamp::IN_BUFFER)) {
        None => Err(Fault::Unwritten),
        Some(stamp) if !types(usage).contains(&stamp.kind) => Err(Fault::Written(stamp.kind)),
        Some(Stamp { serial: 0, .. }) => Ok(()),
        Some(stamp) => live.fate(stamp.serial).map_or(Ok(()), |(culprit, fate)| Err(Fault::Dead(culprit, fate))),
    }
}

fn diagnose(raised: &Raised, live: &Live, resource: usize, usage: Usage, index: u32) -> Result<(), Fault> {
    match &raised.sources[resource] {
        ResourceSource::Absent | ResourceSource::Set(_) => diagnose_in_set(raised, live, resource, usage, index),
        ResourceSource::Heap(source) => diagnose_in_heap(raised, live, source, usage, index),
        // These have no descriptor.
        ResourceSource::Data(_) | ResourceSource::HeapData { .. } | ResourceSource::Address(_) => Ok(()),
    }
}

fn diagnose_in_set(raised: &Raised, live: &Live, resource: usize, usage: Usage, index: u32) -> Result<(), Fault> {
    let (declared, bytes) = locate(raised, resource, index)?;
    let wanted = types(usage);
    if declared != Type::MUTABLE_EXT && !wanted.contains(&declared) {
        return Err(Fault::Declared(declared));
    }
    if declared == Type::INLINE_UNIFORM_BLOCK {
        return Ok(());
    }
    let stamps = [Stamp::IN_IMAGE, Stamp::IN_BUFFER].map(|place| Stamp::read(bytes, place));
    let fitting = stamps.into_iter().flatten().find(|stamp| wanted.contains(&stamp.kind));
    let is_combined = declared == Type::COMBINED_IMAGE_SAMPLER || declared == Type::MUTABLE_EXT && fitting.is_some();
    let at = if usage == Usage::Sampler && is_combined { COMBINED_SAMPLER_OFFSET } else { 0 };
    let sampler: SamplerDescriptor = bytes.read(at as usize);
    match (fitting, stamps[0].or(stamps[1])) {
        _ if usage == Usage::Sampler && live.has_sampler(sampler) => Ok(()),
        (Some(Stamp { serial: 0, .. }), _) => Ok(()),
        (Some(Stamp { serial, .. }), _) if usage != Usage::Sampler => {
            live.fate(serial).map_or(Ok(()), |(culprit, fate)| Err(Fault::Dead(culprit, fate)))
        }
        (None, Some(other)) => Err(Fault::Written(other.kind)),
        _ if SamplerParams::unpack(sampler.params).is_none() => Err(Fault::Unwritten),
        _ if usage == Usage::Sampler => Err(Fault::DeadSampler),
        _ => Err(Fault::Written(Type::SAMPLER)),
    }
}

/// Answers for every lane whether its descriptor is good.
pub fn test(raised: &mut Raised) {
    let live = LIVE.read_recursive();
    let mut last_index = None;
    let mut is_good = false;
    for lane in 0..raised.rows.lanes {
        let [resource, usage, index] = raised.operands(lane);
        if last_index.replace(index) != Some(index) {
            is_good = diagnose(raised, &live, resource as usize, Usage::decode(usage), index).is_ok();
        }
        raised.rows.set(0, lane, is_good.into());
    }
}

pub fn bad_descriptor(raised: &Raised) {
    for lane in raised.real_lanes() {
        let [resource, usage, index] = raised.operands(lane);
        report(raised, lane, resource as usize, Usage::decode(usage), index);
    }
}

fn describe(raised: &Raised, resource: usize, index: u32) -> String {
    let declared = &raised.shader.resources[resource];
    match declared.heap_place {
        Some(HeapPlace::Anywhere) => return format!("the descriptor at byte {index} of a heap"),
        Some(HeapPlace::Known { .. }) => return "a descriptor of a heap".into(),
        None => {}
    }
    let variable = raised.describe_variable(raised.shader.variable_of(resource));
    let binding = raised.sources[resource].binding();
    let is_lone = index == 0 && binding.map_or(declared.count, |binding| Some(binding.count)) == Some(1);
    let is_inline = binding.is_some_and(|binding| binding.kind == Type::INLINE_UNIFORM_BLOCK);
    if is_lone || is_inline { variable } else { format!("element {} of {variable}", index as i32) }
}

/// Names a good image descriptor, and what it refers to.
pub fn describe_image(raised: &Raised, resource: usize, index: u32) -> String {
    let live = LIVE.read_recursive();
    let bytes = match &raised.sources[resource] {
        ResourceSource::Heap(source) => {
            locate_in_heap(raised, &live, Heap::Resources, source.resources, index).and_then(Result::ok)
        }
        _ => locate(raised, resource, index).ok().map(|(_, bytes)| bytes),
    };
    let stamp = bytes.and_then(|bytes| Stamp::read(bytes, Stamp::IN_IMAGE));
    let object = live.describe(stamp.map_or(0, |stamp| stamp.serial));
    format!("{}, {object}", describe(raised, resource, index))
}

pub fn report(raised: &Raised, lane: usize, resource: usize, usage: Usage, index: u32) {
    let live = LIVE.read_recursive();
    let Err(fault) = diagnose(raised, &live, resource, usage, index) else { return };
    let kind = match fault {
        Fault::OutOfRange(_) | Fault::OutsideHeap(..) => Kind::OutOfRange,
        Fault::NoSet | Fault::Unwritten => Kind::UnwrittenDescriptor,
        Fault::NotInLayout | Fault::Declared(_) | Fault::Written(_) => Kind::WrongDescriptorType,
        Fault::Dead(..) | Fault::DeadSampler => Kind::DestroyedDescriptor,
    };
    raised.report(kind, lane, || {
        let reason = match fault {
            Fault::NotInLayout => "the pipeline layout has no such binding".into(),
            Fault::NoSet => "no descriptor set is bound there".into(),
            Fault::OutOfRange(count) => format!("the binding has {count} descriptors"),
            Fault::OutsideHeap(offset, size) => format!("it would lie at byte {offset} of a heap of {size} bytes"),
            Fault::Unwritten => "the descriptor was never written".into(),
            Fault::Declared(kind) => format!("the layout makes it a {kind:?}"),
            Fault::Written(kind) => format!("it was written as a {kind:?}"),
            Fault::Dead(culprit, fate) => format!("{} {fate}", live.describe(culprit)),
            Fault::DeadSampler => "its sampler has been destroyed".into(),
        };
        format!("uses {} as a {:?}, but {reason}", describe(raised, resource, index), types(usage)[0])
    });
}
