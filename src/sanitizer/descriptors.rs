//! Descriptors that are out of range, unwritten, destroyed or of the wrong type.

use super::{Kind, Raised};
use crate::abi::descriptor::{COMBINED_SAMPLER_OFFSET, SamplerDescriptor};
use crate::resource::{SamplerParams, Span};
use crate::sanitizer::live::{LIVE, Live, Stamp};
use crate::spirv::event::Usage;
use ash::vk::DescriptorType as Type;

enum Fault {
    NotInLayout,
    NoSet,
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
    }
}

/// The type that the layout gives an element, and its bytes.
fn locate(raised: &Raised, resource: usize, index: u32) -> Result<(Type, Span), Fault> {
    let binding = raised.layout[resource].ok_or(Fault::NotInLayout)?;
    let set = raised.bindings.sets[raised.shader.resources[resource].set as usize].descriptors;
    let size = u64::from(binding.stride);
    let bytes = set.from(binding.offset.into());
    let count = u64::from(binding.count).min(bytes.len() as u64 / size) as u32;
    match index {
        _ if set.len() == 0 => Err(Fault::NoSet),
        _ if index >= count => Err(Fault::OutOfRange(count)),
        _ => Ok((binding.kind, bytes.slice(u64::from(index) * size, size))),
    }
}

fn diagnose(raised: &Raised, live: &Live, resource: usize, usage: Usage, index: u32) -> Result<(), Fault> {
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
    let variable = raised.describe_variable(raised.shader.variable_of(resource));
    let is_lone = index == 0 && raised.layout[resource].is_none_or(|binding| binding.count == 1);
    let is_inline = raised.layout[resource].is_some_and(|binding| binding.kind == Type::INLINE_UNIFORM_BLOCK);
    if is_lone || is_inline { variable } else { format!("element {} of {variable}", index as i32) }
}

/// Names a good image descriptor, and what it refers to.
pub fn describe_image(raised: &Raised, resource: usize, index: u32) -> String {
    let stamp = locate(raised, resource, index).ok().and_then(|(_, bytes)| Stamp::read(bytes, Stamp::IN_IMAGE));
    let object = LIVE.read_recursive().describe(stamp.map_or(0, |stamp| stamp.serial));
    format!("{}, {object}", describe(raised, resource, index))
}

pub fn report(raised: &Raised, lane: usize, resource: usize, usage: Usage, index: u32) {
    let live = LIVE.read_recursive();
    let Err(fault) = diagnose(raised, &live, resource, usage, index) else { return };
    let kind = match fault {
        Fault::OutOfRange(_) => Kind::OutOfRange,
        Fault::NoSet | Fault::Unwritten => Kind::UnwrittenDescriptor,
        Fault::NotInLayout | Fault::Declared(_) | Fault::Written(_) => Kind::WrongDescriptorType,
        Fault::Dead(..) | Fault::DeadSampler => Kind::DestroyedDescriptor,
    };
    raised.report(kind, lane, || {
        let reason = match fault {
            Fault::NotInLayout => "the pipeline layout has no such binding".into(),
            Fault::NoSet => "no descriptor set is bound there".into(),
            Fault::OutOfRange(count) => format!("the binding has {count} descriptors"),
            Fault::Unwritten => "the descriptor was never written".into(),
            Fault::Declared(kind) => format!("the layout makes it a {kind:?}"),
            Fault::Written(kind) => format!("it was written as a {kind:?}"),
            Fault::Dead(culprit, fate) => format!("{} {fate}", live.describe(culprit)),
            Fault::DeadSampler => "its sampler has been destroyed".into(),
        };
        format!("uses {} as a {:?}, but {reason}", describe(raised, resource, index), types(usage)[0])
    });
}
