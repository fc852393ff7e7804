//! The routine of all six ray tracing stages. Each lane serves the call at one *place*, and may make one there.

use super::{Key, Specialized, arguments};
use crate::abi::ray::{Hit, InstanceFacts, QUERY_BYTES, QueryFacts, RayArguments, RayCall, RayCalls};
use crate::ir::{Int, Stability, Value};
use crate::spirv::{self, At, BuiltIn, CallMemory, Io, RayMemory, ShaderStage, Stage};
use std::mem::offset_of;

/// Four words are loaded at the price of little more than one.
const GROUP_BYTES: usize = 16;

#[derive(Hash)]
pub struct RayKey(pub Specialized);

impl Key for RayKey {
    type Arguments = RayArguments;
    const KIND: &'static str = "ray tracing";

    fn shader(&self) -> Option<&Specialized> {
        Some(&self.0)
    }

    fn lanes(&self) -> usize {
        self.0.shader().lanes() as usize
    }

    fn emit(&self) {
        let places = arguments().row(offset_of!(RayArguments, places) as u32);
        let mask = Int::lane().below(arguments().field::<Int>(offset_of!(RayArguments, count)));
        self.0.emit(&mut Lanes { stage: self.0.shader().stage, places }, mask, false.into());
    }
}

struct Lanes {
    stage: ShaderStage,
    places: Int,
}

impl Lanes {
    /// `calls` is the offset of a `RayCalls` in the arguments.
    fn call_memory(&self, calls: usize) -> CallMemory {
        CallMemory {
            calls: arguments().pointer(calls + offset_of!(RayCalls, calls)),
            call: self.places * size_of::<RayCall>() as u32,
            payloads: arguments().pointer(calls + offset_of!(RayCalls, payloads)),
            payload: self.places * arguments().field::<Int>(offset_of!(RayArguments, payload_bytes)),
        }
    }

    /// Where the first word of a built-in lies in the `QueryFacts`, and how many words it has.
    fn fact(&self, built_in: BuiltIn) -> Option<(usize, u32)> {
        let hit = match self.stage {
            ShaderStage::RayGeneration | ShaderStage::Callable => return None,
            ShaderStage::ClosestHit => offset_of!(QueryFacts, committed),
            _ => offset_of!(QueryFacts, candidate),
        };
        let instance = hit + offset_of!(Hit, instance);
        Some(match built_in {
            BuiltIn::WorldRayOriginKHR => (offset_of!(QueryFacts, ray.origin), 3),
            BuiltIn::WorldRayDirectionKHR => (offset_of!(QueryFacts, ray.direction), 3),
            BuiltIn::RayTminKHR => (offset_of!(QueryFacts, ray.t_min), 1),
            BuiltIn::RayTmaxKHR if self.stage == ShaderStage::AnyHit => (hit + offset_of!(Hit, t), 1),
            BuiltIn::RayTmaxKHR => (offset_of!(QueryFacts, ray.t_max), 1),
            BuiltIn::IncomingRayFlagsKHR => (offset_of!(QueryFacts, ray.flags), 1),
            BuiltIn::CullMaskKHR => (offset_of!(QueryFacts, ray.cull_mask), 1),
            BuiltIn::ObjectRayOriginKHR => (hit + offset_of!(Hit, object_origin), 3),
            BuiltIn::ObjectRayDirectionKHR => (hit + offset_of!(Hit, object_direction), 3),
            BuiltIn::HitKindKHR => (hit + offset_of!(Hit, kind), 1),
            BuiltIn::PrimitiveId => (hit + offset_of!(Hit, primitive), 1),
            BuiltIn::RayGeometryIndexKHR => (hit + offset_of!(Hit, geometry), 1),
            BuiltIn::HitTriangleVertexPositionsKHR => (hit + offset_of!(Hit, positions), 9),
            BuiltIn::InstanceId => (instance + offset_of!(InstanceFacts, id), 1),
            BuiltIn::InstanceCustomIndexKHR => (instance + offset_of!(InstanceFacts, custom_index), 1),
            BuiltIn::ObjectToWorldKHR => (instance + offset_of!(InstanceFacts, object_to_world), 12),
            BuiltIn::WorldToObjectKHR => (instance + offset_of!(InstanceFacts, world_to_object), 12),
            _ => return None,
        })
    }

    fn read_fact(&self, built_in: BuiltIn, component: u32) -> Option<Value> {
        let (first, count) = self.fact(built_in).filter(|&(_, count)| component < count)?;
        // Each hit that an intersection shader reports shortens its ray.
        let changes = built_in == BuiltIn::RayTmaxKHR && self.stage == ShaderStage::Intersection;
        let queries = arguments().pointer(offset_of!(RayArguments, incoming.queries));
        let queries = queries.memory(if changes { Stability::Mutable } else { Stability::ReadOnly });
        let start = self.places * QUERY_BYTES as u32 + first as u32;
        if count == 1 {
            return Some(queries.word(start));
        }
        Some(queries.load(start + component / 4 * GROUP_BYTES as u32, GROUP_BYTES as u32)[component as usize % 4])
    }
}

impl Stage for Lanes {
    fn input(&mut self, io: Io, _: Int, _: At) -> Value {
        let zero = Int::from(0).0;
        match io.key {
            spirv::Key::BuiltIn(BuiltIn::LaunchSizeKHR, axis @ 0..3) => {
                arguments().field(offset_of!(RayArguments, launch_size) + 4 * axis as usize)
            }
            spirv::Key::BuiltIn(BuiltIn::LaunchIdKHR, axis @ 0..3) => {
                let ids = arguments().pointer(offset_of!(RayArguments, launch_ids)).constants().probing();
                ids.load(self.places * GROUP_BYTES as u32, GROUP_BYTES as u32)[axis as usize]
            }
            spirv::Key::BuiltIn(built_in, component) => self.read_fact(built_in, component).unwrap_or(zero),
            _ => zero,
        }
    }

    fn ray_memory(&self) -> Option<RayMemory> {
        Some(RayMemory {
            incoming: self.call_memory(offset_of!(RayArguments, incoming)),
            outgoing: self.call_memory(offset_of!(RayArguments, outgoing)),
            table: arguments().pointer(offset_of!(RayArguments, table)),
            table_bytes: arguments().field(offset_of!(RayArguments, table_bytes)),
            record: arguments().row(offset_of!(RayArguments, records) as u32),
        })
    }
}
