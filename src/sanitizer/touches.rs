//! A shader's accesses to buffers and images, on their way to the checks that follow memory.

use super::barriers::{self, Access, Identity, Origin};
use super::memory::Nearby;
use super::order::{Effect, Operation};
use super::workgroup::Workgroup;
use super::{Raised, races, unwritten};
use crate::settings::{Kind, SETTINGS};
use crate::spirv::event::{Touch, Usage};
use ash::vk::{AccessFlags2 as Accesses, PipelineStageFlags2 as Stages, ShaderStageFlags};
use std::sync::Arc;

#[derive(Default)]
pub struct Touches {
    pub nearby: Nearby,
    barriers: barriers::Tracker,
    races: races::Tracker,
}

fn pipeline_stage(stage: ShaderStageFlags) -> Stages {
    match stage {
        ShaderStageFlags::VERTEX => Stages::VERTEX_SHADER,
        ShaderStageFlags::TESSELLATION_CONTROL => Stages::TESSELLATION_CONTROL_SHADER,
        ShaderStageFlags::TESSELLATION_EVALUATION => Stages::TESSELLATION_EVALUATION_SHADER,
        ShaderStageFlags::GEOMETRY => Stages::GEOMETRY_SHADER,
        ShaderStageFlags::TASK_EXT => Stages::TASK_SHADER_EXT,
        ShaderStageFlags::MESH_EXT => Stages::MESH_SHADER_EXT,
        ShaderStageFlags::FRAGMENT => Stages::FRAGMENT_SHADER,
        ShaderStageFlags::COMPUTE => Stages::COMPUTE_SHADER,
        _ => Stages::RAY_TRACING_SHADER_KHR,
    }
}

fn operation(stage: ShaderStageFlags, touch: Touch) -> Operation {
    let accesses = match touch.usage {
        _ if touch.writes => Accesses::SHADER_STORAGE_WRITE,
        Usage::UniformBuffer => Accesses::UNIFORM_READ,
        Usage::SampledImage | Usage::UniformTexelBuffer => Accesses::SHADER_SAMPLED_READ,
        Usage::InputAttachment => Accesses::INPUT_ATTACHMENT_READ,
        Usage::AccelerationStructure => Accesses::ACCELERATION_STRUCTURE_READ_KHR,
        _ => Accesses::SHADER_STORAGE_READ,
    };
    let effect = match (touch.is_atomic, touch.writes) {
        (false, false) => Effect::Read,
        (false, true) => Effect::Write,
        (true, false) => Effect::AtomicRead,
        (true, true) => Effect::AtomicWrite,
    };
    Operation { stages: pipeline_stage(stage), accesses, effect }
}

impl Touches {
    pub fn answer(&mut self, raised: &Raised, workgroup: &Workgroup) {
        let Some(launch) = raised.launch() else { return };
        let command = &launch.command;
        let [touch] = raised.operands(0);
        let touch = Touch::decode(touch);
        let operation = operation(raised.shader.stage.flag(), touch);
        let describe = || {
            let instruction = raised.instruction(raised.position());
            let origin = Origin::Shader { instruction, orders_itself: touch.hands_off || touch.interlocks };
            Arc::new(Access { command: command.clone(), operation, origin })
        };
        let identity = Identity::of_shader(command, operation, raised.shader, raised.position());
        let mut touching = self.barriers.begin(identity, describe);
        let mut racing = touch.may_race.then(|| self.races.begin(raised, launch, workgroup, touch, operation.effect));
        let checks_contents = touch.uses_contents && SETTINGS.checks.has(Kind::UnwrittenMemory);
        let mut allocation = None;
        let mut previous = 0;
        for lane in raised.real_lanes() {
            let [_, low, high, bytes] = raised.operands(lane);
            let address = super::long(low, high);
            // Only a race can tell the lanes that read one address apart, and it needs just the last of them.
            let is_repeat = std::mem::replace(&mut previous, address) == address;
            if is_repeat && (racing.is_none() || touch.is_read_only) {
                continue;
            }
            if !allocation.is_some_and(|known: &super::memory::Allocation| known.addresses.contains(&address)) {
                allocation = self.nearby.find(command.number, address);
            }
            let Some(allocation) = allocation else { continue };
            let bytes = address..address + u64::from(bytes);
            if !is_repeat {
                touching.touch(allocation, bytes.clone());
                if checks_contents {
                    unwritten::check_read(raised, lane, launch, allocation, bytes.clone());
                }
            }
            if let Some(racing) = &mut racing {
                racing.touch(lane, bytes);
            }
        }
    }
}
