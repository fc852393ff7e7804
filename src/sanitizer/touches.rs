//! A shader's accesses to buffers and images, on their way to the checks that follow memory.

use super::barriers::{self, Access, Identity, Origin};
use super::memory::Nearby;
use super::order::{Effect, Operation};
use super::workgroup::Workgroup;
use super::{Launch, Raised, races, unwritten};
use crate::settings::{Kind, SETTINGS};
use crate::spirv::event::{REAL_ROW, Touch, Usage};
use ash::vk::{AccessFlags2 as Accesses, PipelineStageFlags2 as Stages, ShaderStageFlags};
use std::ops::Range;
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

/// The bytes that each lane of an event touches.
#[derive(Clone, Copy)]
struct Lanes<'a> {
    real: &'a [u32],
    low: &'a [u32],
    high: &'a [u32],
    bytes: &'a [u32],
}

impl Lanes<'_> {
    #[inline(always)]
    fn for_each(self, mut visit: impl FnMut(usize, Range<u64>)) {
        let operands = self.low.iter().zip(self.high).zip(self.bytes);
        for (lane, (&real, ((&low, &high), &bytes))) in self.real.iter().zip(operands).enumerate() {
            if real != 0 {
                let address = super::long(low, high);
                visit(lane, address..address.saturating_add(bytes.into()));
            }
        }
    }

    /// From the lowest address to the highest.
    #[inline]
    fn bounds(self) -> Range<u64> {
        let mut all = Range { start: u64::MAX, end: 0 };
        self.for_each(|_, bytes| all = all.start.min(bytes.start)..all.end.max(bytes.end));
        all
    }

    /// Visits fewer and longer ranges, where lanes repeat or continue those before them.
    #[inline(always)]
    fn for_each_run(self, mut visit: impl FnMut(Range<u64>)) {
        let mut run = 0..0;
        self.for_each(|_, bytes| {
            if (run.start..=run.end).contains(&bytes.start) {
                run.end = run.end.max(bytes.end);
                return;
            }
            let finished = std::mem::replace(&mut run, bytes);
            if !finished.is_empty() {
                visit(finished);
            }
        });
        if !run.is_empty() {
            visit(run);
        }
    }
}

impl Touches {
    pub fn answer(&mut self, raised: &Raised, workgroup: &Workgroup) {
        let Some(launch) = raised.launch() else { return };
        let touch = Touch::decode(raised.operand_row(0)[0]);
        let operation = operation(raised.shader.stage.flag(), touch);
        let [low, high, bytes] = [1, 2, 3].map(|operand| raised.operand_row(operand));
        let lanes = Lanes { real: raised.row(REAL_ROW), low, high, bytes };
        self.nearby.enter(launch.command.number);
        if SETTINGS.checks.has(Kind::MissingBarrier) {
            self.find_missing_barriers(raised, launch, touch, operation, lanes);
        }
        if touch.uses_contents {
            lanes.for_each(|lane, bytes| {
                if let Some(allocation) = self.nearby.at(bytes.start) {
                    unwritten::check_read(raised, lane, launch, allocation, bytes);
                }
            });
        }
        // Reads through what the shader never writes are checked against writes, and not noted.
        if touch.may_race && (!touch.is_read_only || launch.races.may_have_any(lanes.bounds())) {
            let mut racing = self.races.begin(raised, launch, workgroup, touch, operation.effect);
            lanes.for_each(|lane, bytes| {
                if self.nearby.at(bytes.start).is_some() {
                    racing.touch(lane, bytes);
                }
            });
        }
    }

    fn find_missing_barriers(
        &mut self,
        raised: &Raised,
        launch: &Launch,
        touch: Touch,
        operation: Operation,
        lanes: Lanes,
    ) {
        let describe = || {
            let instruction = raised.instruction(raised.position());
            let origin = Origin::Shader { instruction, orders_itself: touch.hands_off || touch.interlocks };
            Arc::new(Access { command: launch.command.clone(), operation, origin })
        };
        let identity = Identity::of_shader(&launch.command, operation, raised.shader, raised.position());
        let mut touching = self.barriers.begin(identity, describe);
        lanes.for_each_run(|bytes| {
            if let Some(allocation) = self.nearby.at(bytes.start) {
                touching.touch(allocation, bytes);
            }
        });
    }
}
